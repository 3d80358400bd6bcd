"""`islm-watch add`."""

import shlex
from collections.abc import Sequence
from typing import Any, get_args

import click

from islm_watch.cli.options import PATH, given_locations, with_workspace
from islm_watch.cli.output import standard_output
from islm_watch.cli.preview import (
    PageOptions,
    headline,
    preview_lines,
    reading_page,
    with_page_options,
)
from islm_watch.config.edit import watch_yaml
from islm_watch.config.paths import absolute
from islm_watch.config.problems import BadValueError, suggestion
from islm_watch.config.secrets import UnsetVariableError, redact, resolve
from islm_watch.config.settings.alerts import check_apprise
from islm_watch.harmless import harmless
from islm_watch.service import adding
from islm_watch.service.workspace import Workspace
from islm_watch.values.model import FieldType

_ROWS = 5


def _types(_context: object, _option: object, pairs: Sequence[str]) -> dict[str, str]:
    types = {}
    for pair in pairs:
        name, _, kind = (part.strip() for part in pair.rpartition("="))
        if not name:
            raise click.BadParameter(f"write {pair!r} as FIELD=TYPE, such as area=number")
        if kind.lower() not in get_args(FieldType):
            raise click.BadParameter(f"{kind!r} is no type{suggestion(kind, get_args(FieldType))}")
        types[name] = kind.lower()
    return types


@click.command()
@click.argument("source", metavar="URL", type=PATH)
@click.option("--name", help="Made from the URL when left out.")
@click.option(
    "--list",
    "number",
    type=click.IntRange(1, 1000),
    metavar="N",
    help="Watch the list that `mine` numbers N.",
)
@click.option(
    "--example",
    "examples",
    metavar="FIELD=VALUE",
    multiple=True,
    help="A value of one record, as the page shows it. Once for each field.",
)
@click.option(
    "--type",
    "types",
    metavar="FIELD=TYPE",
    multiple=True,
    callback=_types,
    help=f"Read a field as one of {', '.join(get_args(FieldType))}.",
)
@click.option("--text", "as_text", is_flag=True, help="Watch the page's text, not a list.")
@click.option("--every", metavar="DURATION", help="How often to check, such as 30m.")
@click.option(
    "--pages", type=click.IntRange(1), metavar="N", help="Follow the list over up to N pages."
)
@click.option("--notify", metavar="URL", multiple=True, help="Send alerts to this Apprise URL.")
@click.option("--webhook", "webhooks", metavar="URL", multiple=True, help="Post alerts as JSON.")
@click.option(
    "--when",
    type=click.Choice(["added", "changed", "removed", "returned"], case_sensitive=False),
    multiple=True,
    help="Alert only on this kind of change.",
)
@click.option("--where", metavar="SQL", help='Alert only on such records, as in "price < 20".')
@click.option(
    "--feed", metavar="FILE", type=PATH, help="Keep an Atom feed of the changes in this file."
)
@click.option("--dry-run", is_flag=True, help="Show the watch without writing it.")
@with_page_options
@with_workspace
def add(
    workspace: Workspace,
    source: str,
    page_options: PageOptions,
    name: str | None,
    number: int | None,
    examples: tuple[str, ...],
    types: dict[str, str],
    as_text: bool,
    every: str | None,
    pages: int | None,
    dry_run: bool,
    **alerting: Any,
) -> None:
    """Preview a page, and write a watch for it into the config."""
    if sum(map(bool, (number, examples, as_text))) > 1:
        raise click.UsageError("give only one of --list, --example and --text")
    chosen: dict[str, Any]
    chosen = {"every": every, "pages": pages, "text": as_text, "fields": _fields(examples)}
    settings = page_options.settings(source) | _given(chosen | _alert_settings(**alerting))
    if name is None:
        name = adding.name_for(workspace, settings["url"])
    _refuse_unusable(alerting["notify"])
    try:
        with reading_page():
            watch, settings, preview, file = adding.draft(workspace, name, settings, number, types)
    except adding.NoSuchListError as error:
        raise click.BadParameter(str(error), param_hint="--list") from error
    except (adding.UnusableAlertError, adding.UnusableTypeError) as error:
        raise click.UsageError(harmless(str(error))) from error
    if not dry_run:
        file = adding.add(workspace, name, settings)
    lines = [headline(preview), *preview_lines(preview, _ROWS), ""]
    lines += [f"{'Would add' if dry_run else 'Added'} to {file}:", ""]
    lines += [f"  {line}" for line in redact(watch_yaml(name, settings)).splitlines()]
    with standard_output() as out:
        out.writelines(harmless(line) + "\n" for line in lines)
    if "alerts" in settings and not watch.notify:
        click.echo("\nWarning: the alert goes nowhere until the watch has a `notify`.", err=True)
    if not dry_run:
        click.echo(f"\n{_next_step(workspace, name, bool(examples))}", err=True)


def _given(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value}


def _alert_settings(
    notify: Sequence[str],
    webhooks: Sequence[str],
    when: Sequence[str],
    where: str | None,
    feed: str | None,
) -> dict[str, Any]:
    alert = _given({"when": when[0] if len(when) == 1 else list(when), "where": where})
    return {
        "notify": [*notify, *({"webhook": url} for url in webhooks)],
        "alerts": alert and [alert],
        "feed": feed and str(absolute(feed)),  # the config counts paths from its own folder
    }


def _refuse_unusable(apprise_urls: Sequence[str]) -> None:
    """A variable may be set only where the daemon runs, so that is left to `validate`."""
    for url in apprise_urls:
        try:
            check_apprise(resolve(url))
        except UnsetVariableError:
            continue
        except BadValueError as error:
            problem = str(error).replace("`webhook: URL`", "--webhook URL")
            raise click.BadParameter(problem, param_hint="--notify") from error


def _fields(examples: Sequence[str]) -> dict[str, Any]:
    fields = {}
    for example in examples:
        name, _, value = (part.strip() for part in example.partition("="))
        if not name or not value:
            problem = f"write {example!r} as FIELD=VALUE, such as 'title=The Salt Road'"
            raise click.BadParameter(problem, param_hint="--example")
        if name in fields:
            problem = f"{name} is given twice; one record's value is enough"
            raise click.BadParameter(problem, param_hint="--example")
        fields[name] = {"example": value}
    return fields


def _next_step(workspace: Workspace, name: str, has_examples: bool) -> str:
    flags = [
        word
        for pair in given_locations()._asdict().items()
        if pair[1]
        for word in (f"--{pair[0]}", pair[1])
    ]
    if workspace.daemon():
        return "The running daemon checks it from now on."
    command = shlex.join(["islm-watch", *flags, "check", name])
    when = "now, while the examples are on the page" if has_examples else "to take its baseline"
    daemon = shlex.join(["islm-watch", *flags, "daemon", "--detach"])
    return harmless(f"Check it {when}: {command}\nTo keep watching: {daemon}")
