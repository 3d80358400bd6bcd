"""`islm-watch add`."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

import click

from islm_watch.cli.options import PATH, given_locations, with_workspace
from islm_watch.cli.output import Progress, screen_width, standard_output
from islm_watch.cli.preview import (
    PageOptions,
    headline,
    preview_lines,
    reading_page,
    with_page_options,
)
from islm_watch.cli.table import table_lines
from islm_watch.config.edit import watch_yaml
from islm_watch.config.paths import absolute
from islm_watch.config.problems import BadValueError, suggestion
from islm_watch.config.secrets import UnsetVariableError, redact, resolve
from islm_watch.config.settings.alerts import check_apprise
from islm_watch.harmless import harmless, harmless_line
from islm_watch.service import adding
from islm_watch.service.workspace import Workspace
from islm_watch.values.model import FieldType
from islm_watch.wording import counted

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
@click.argument("sources", metavar="URL...", type=PATH, nargs=-1)
@click.option(
    "--from", "file", metavar="FILE", type=PATH, help="Take the URLs from a file, one a line."
)
@click.option("--name", help="Made up when left out. With several URLs: one watch for them all.")
@click.option("--tag", "tags", multiple=True, help="Label the watch.")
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
@click.option("--follow", is_flag=True, help="Take more fields from each record's own page.")
@click.option(
    "--follow-example",
    "followed",
    metavar="FIELD=VALUE",
    multiple=True,
    help="A value on one record's own page. Once for each field.",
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
    sources: tuple[str, ...],
    file: str | None,
    tags: tuple[str, ...],
    follow: bool,
    followed: tuple[str, ...],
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
    """Preview a page, and write a watch for it into the config.

    Several URLs give a watch each, named after its page; with --name they give one watch.
    """
    if sum(map(bool, (number, examples, as_text))) > 1:
        raise click.UsageError("give only one of --list, --example and --text")
    addresses = _addresses(sources, file)
    _refuse_unusable(alerting["notify"])
    chosen: dict[str, Any]
    chosen = {"every": every, "pages": pages, "text": as_text, "fields": _fields(examples)}
    chosen |= {"follow": _follow(followed, types) or follow, **_alert_settings(**alerting)}
    each = [
        page_options.settings(url) | _given(chosen | {"tags": list(dict.fromkeys([*tags, *own]))})
        for url, own in addresses.items()
    ]
    if name is None and (file or len(each) > 1):
        if number or examples or followed:
            advice = "add them one by one, or as one watch with --name"
            raise click.UsageError(f"--list and examples fit a single page; {advice}")
        _add_each(workspace, each, types, dry_run=dry_run)
        return
    settings = each[0] | ({"url": [one["url"] for one in each]} if len(each) > 1 else {})
    name = adding.name_for(workspace, each[0]["url"]) if name is None else name
    _add_one(workspace, name, settings, number, types, dry_run=dry_run)


def _add_one(
    workspace: Workspace,
    name: str,
    settings: dict[str, Any],
    number: int | None,
    types: dict[str, str],
    *,
    dry_run: bool,
) -> None:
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
        fields = (*watch.spec.fields, *(watch.follow.fields if watch.follow else ()))
        has_examples = any(field.example for field in fields)
        click.echo(f"\n{_next_step(workspace, [name], has_examples)}", err=True)


def _add_each(
    workspace: Workspace, each: list[dict[str, Any]], types: dict[str, str], *, dry_run: bool
) -> None:
    """Ends with status 1 if any page could not be added."""
    with Progress(f"Reading {counted(len(each), 'page')}"):
        attempts = list(adding.draft_each(workspace, each, types))
    drafts = [attempt.draft for attempt in attempts if attempt.draft]
    if drafts and not dry_run:
        adding.add_all(workspace, drafts)
    rows = [(one.watch.name, headline(one.preview), redact(one.settings["url"])) for one in drafts]
    lines = list(table_lines(["watch", "reads", "url"], rows, screen_width())) if drafts else []
    if drafts:
        verb = "Would add" if dry_run else "Added"
        lines += ["", f"{verb} {counted(len(drafts), 'watch')} to {drafts[0].file}."]
    with standard_output() as out:
        out.writelines(harmless(line) + "\n" for line in lines)
    for attempt in attempts:
        if not attempt.draft:
            click.echo(
                harmless_line(redact(f"Not added: {attempt.url}: {attempt.reason}")), err=True
            )
    if drafts and not dry_run:
        click.echo(f"\n{_next_step(workspace, [], False)}", err=True)
    if not all(attempt.draft or attempt.is_watched for attempt in attempts):
        raise click.exceptions.Exit(1)


def _addresses(sources: Sequence[str], file: str | None) -> dict[str, list[str]]:
    """Each with the tags that the file gives it."""
    addresses: dict[str, list[str]] = {source: [] for source in sources}
    if file:
        listed = adding.listed_addresses(Path(file))
        addresses |= {one.url: one.settings.get("tags", []) for one in listed.drafts}
        for note in listed.left:
            click.echo(harmless_line(f"Skipped in {file}: {note}"), err=True)
    if not addresses:
        raise click.UsageError(f"{file} holds no URL" if file else "give a URL, or --from FILE")
    return addresses


def _follow(examples: Sequence[str], types: dict[str, str]) -> dict[str, Any]:
    """Takes the followed fields' types out of `types`."""
    fields = _fields(examples, "--follow-example")
    for name in fields.keys() & types.keys():
        fields[name]["type"] = types.pop(name)
    return _given({"fields": fields})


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


def _fields(examples: Sequence[str], option: str = "--example") -> dict[str, Any]:
    fields = {}
    for example in examples:
        name, _, value = (part.strip() for part in example.partition("="))
        if not name or not value:
            problem = f"write {example!r} as FIELD=VALUE, such as 'title=The Salt Road'"
            raise click.BadParameter(problem, param_hint=option)
        if name in fields:
            problem = f"{name} is given twice; one record's value is enough"
            raise click.BadParameter(problem, param_hint=option)
        fields[name] = {"example": value}
    return fields


def _next_step(workspace: Workspace, names: Sequence[str], has_examples: bool) -> str:
    flags = [
        word
        for pair in given_locations()._asdict().items()
        if pair[1]
        for word in (f"--{pair[0]}", pair[1])
    ]
    it, its = ("it", "its") if names else ("them", "their")
    if workspace.daemon():
        return f"The running daemon checks {it} from now on."
    command = shlex.join(["islm-watch", *flags, "check", *names])
    when = "now, while the examples are on the page" if has_examples else f"to take {its} baseline"
    daemon = shlex.join(["islm-watch", *flags, "daemon", "--detach"])
    return harmless(f"Check {it} {when}: {command}\nTo keep watching: {daemon}")
