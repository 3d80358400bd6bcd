"""`islm-watch rules`."""

import re
from collections.abc import Iterator

import click

from islm_watch.cli.options import SERIAL_NUMBER, watch_argument, with_workspace
from islm_watch.cli.output import screen_width, standard_output
from islm_watch.cli.table import table_lines
from islm_watch.harmless import harmless
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.serial import to_json
from islm_watch.service.repairs import VersionEntry, rule_versions
from islm_watch.service.workspace import Workspace
from islm_watch.tables import json_line

_ENDS_IN_TEXT = re.compile(r"(@[\w:.-]+|text\(\))(\[[^]]*\])*$")  # an attribute or a text node
_GIVES_TEXT = re.compile(r"(?!text\(|node\(|id\()[\w-]+\(")  # a call of a string function


@click.command()
@watch_argument("name")
@click.option("--version", "number", type=SERIAL_NUMBER, help="Else the active one.")
@click.option("--versions", "list_all", is_flag=True, help="List all the versions.")
@click.option("--json", "as_json", is_flag=True, help="Print only JSON.")
@with_workspace
def rules(
    workspace: Workspace, name: str, number: int | None, list_all: bool, as_json: bool
) -> None:
    """Print a watch's rule tree, and its plain XPath for Scrapy or lxml."""
    shown = rule_versions(workspace, name, number, every=list_all)
    lines: Iterator[str]
    if as_json:
        lines = (json_line(entry._asdict()) for entry in shown)
    elif list_all:
        rows = ([entry.version, entry.created_at, entry.origin, entry.state] for entry in shown)
        lines = table_lines(["version", "made", "origin", "state"], rows, screen_width())
    else:
        lines = map(harmless, _readable(shown[0]))
    with standard_output(data=as_json) as out:
        out.writelines(line + "\n" for line in lines)


def _readable(entry: VersionEntry) -> Iterator[str]:
    yield (
        f"{entry.watch}, rule version {entry.version} "
        f"({entry.state}; origin: {entry.origin}; made {entry.created_at})\n"
    )
    yield to_json(entry.rules, indent=2)
    yield "\nXPath 1.0, for Scrapy or lxml:"
    yield from path_lines(entry.rules)
    if any("stated(" in field.path for field in entry.rules.live_fields):
        yield "stated() is islm-watch's own function: it reads the page's metadata."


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
    yield from _field_paths(tree.fields_from("list"))
    if followed := tree.fields_from("page"):
        yield "its own page", "/html"
        yield from _field_paths(followed)


def _field_paths(fields: list[FieldRule]) -> Iterator[tuple[str, str]]:
    for field in fields:
        if field.path and not field.lost:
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
