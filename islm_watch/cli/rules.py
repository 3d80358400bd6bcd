"""`islm-watch rules`."""

import re
from collections.abc import Iterator

import click

from islm_watch.cli.options import SERIAL_NUMBER, Locations, watch_argument, with_locations
from islm_watch.cli.output import screen_width, standard_output
from islm_watch.cli.table import table_lines
from islm_watch.config.paths import database_path
from islm_watch.harmless import harmless
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.serial import to_json
from islm_watch.store.database import open_database
from islm_watch.store.versions import StoredVersion, all_versions, get_version
from islm_watch.store.watches import WatchRow, get_watch
from islm_watch.tables import json_line

_ENDS_IN_TEXT = re.compile(r"(@[\w:.-]+|text\(\))(\[[^]]*\])*$")  # an attribute or a text node
_GIVES_TEXT = re.compile(r"(?!text\(|node\(|id\()[\w-]+\(")  # a call of a string function


@click.command()
@watch_argument("name")
@click.option("--version", "number", type=SERIAL_NUMBER, help="Else the active one.")
@click.option("--versions", "list_all", is_flag=True, help="List all the versions.")
@click.option("--json", "as_json", is_flag=True, help="Print only JSON.")
@with_locations
def rules(
    locations: Locations, name: str, number: int | None, list_all: bool, as_json: bool
) -> None:
    """Print a watch's rule tree, and its plain XPath for Scrapy or lxml."""
    with open_database(database_path(*locations), create=False) as db:
        watch = get_watch(db, name)
        one = get_version(db, watch, number)
        shown = all_versions(db, watch.id) if list_all else [one]
    lines: Iterator[str]
    if as_json:
        lines = (json_line(_as_json(watch, stored)) for stored in shown)
    elif list_all:
        rows = ([s.version.number, s.created_at, s.version.origin, _state(watch, s)] for s in shown)
        lines = table_lines(["version", "made", "origin", "state"], rows, screen_width())
    else:
        lines = map(harmless, _readable(watch, one))
    with standard_output(data=as_json) as out:
        out.writelines(line + "\n" for line in lines)


def _state(watch: WatchRow, stored: StoredVersion) -> str:
    if stored.rolled_back:
        return "rolled back"
    return "active" if stored.version.number == watch.rule_version else "earlier"


def _as_json(watch: WatchRow, stored: StoredVersion) -> dict[str, object]:
    return {
        "watch": watch.name,
        "version": stored.version.number,
        "state": _state(watch, stored),
        "origin": stored.version.origin,
        "created_at": stored.created_at,
        "rules": stored.version.rules,
    }


def _readable(watch: WatchRow, stored: StoredVersion) -> Iterator[str]:
    version = stored.version
    yield (
        f"{watch.name}, rule version {version.number} "
        f"({_state(watch, stored)}; origin: {version.origin}; made {stored.created_at})\n"
    )
    yield to_json(version.rules, indent=2)
    yield "\nXPath 1.0, for Scrapy or lxml:"
    yield from path_lines(version.rules)


def path_lines(tree: RuleTree) -> Iterator[str]:
    """Each label and its XPath, aligned."""
    paths = list(_paths(tree))
    width = max(len(label) for label, _ in paths)
    return (harmless(f"  {label:<{width}}  {path}") for label, path in paths)


def _paths(tree: RuleTree) -> Iterator[tuple[str, str]]:
    if tree.within:
        yield "only within", tree.within
    yield from (("leave out", path) for path in tree.exclude)
    if tree.text:
        yield "records", "each paragraph of the text"
        return
    yield "records", tree.records or "/html"
    for field in tree.live_fields:
        yield f"  {field.name}", plain_xpath(field)
        if field.regex:
            yield "    regex", field.regex


def plain_xpath(field: FieldRule) -> str:
    """A rule's path may end at an element. This spells out the reading, so that it gives text."""
    path = field.path
    if not (_ENDS_IN_TEXT.search(path) or _GIVES_TEXT.match(path)):
        if field.type == "url":
            path = f"({path})/ancestor-or-self::*/@href | ({path})//a/@href"
        elif field.type == "image":
            path = f"({path})/descendant-or-self::img/@src"
    if field.many or _GIVES_TEXT.match(path):
        return path
    return f"normalize-space(({path})[normalize-space()])"  # the first hit that is not blank
