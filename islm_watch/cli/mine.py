"""`islm-watch mine`."""

import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from islm_watch.candidates.contour import contour_of
from islm_watch.candidates.waves import THRESHOLD, Wave, find_waves
from islm_watch.check.reach import Follow
from islm_watch.cli.options import PATH, with_workspace
from islm_watch.cli.output import standard_output
from islm_watch.cli.preview import (
    INDENT,
    PageOptions,
    headline,
    preview_lines,
    reading_page,
    with_page_options,
)
from islm_watch.config.load import watch_from
from islm_watch.config.model import Watch
from islm_watch.config.paths import sessions_folder
from islm_watch.config.problems import ConfigError
from islm_watch.config.secrets import redact
from islm_watch.errors import PageError, RuleError
from islm_watch.fetch.client import fetch_once
from islm_watch.harmless import harmless_line
from islm_watch.page.document import Document
from islm_watch.page.tree import Element, Page
from islm_watch.rules.spec import RuleSpec
from islm_watch.scoring.ranking import Method, MinedList, find_lists
from islm_watch.serial import to_json
from islm_watch.service.preview import Preview, preview_lists, preview_spec, scoped_page
from islm_watch.service.sampling import sample
from islm_watch.service.workspace import Workspace

_LISTS, _ROWS = 5, 5  # enough to judge a list by

Shown = list[tuple[MinedList, Preview]]
Json = dict[str, Any]


@click.command()
@click.argument("source", metavar="URL|FILE|WATCH", type=PATH)
@click.option(
    "--top", type=click.IntRange(1, 1000), default=_LISTS, show_default=True, help="Lists to show."
)
@click.option(
    "--rows", type=click.IntRange(1), default=_ROWS, show_default=True, help="Records of each."
)
@click.option("--follow", is_flag=True, help="Show the main list with its records' own fields.")
@click.option("--xpath", "with_xpath", is_flag=True, help="Also show the selectors.")
@click.option("--json", "as_json", is_flag=True, help="Print the lists in full, and every wave.")
@click.option(
    "--method",
    type=click.Choice(["full", "published"]),
    default="full",
    help="`published` is the bare indent-shape method, as a baseline.",
)
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    default=THRESHOLD,
    show_default=True,
    help="The least self-similarity of a wave.",
)
@with_page_options
@with_workspace
def mine(
    workspace: Workspace,
    source: str,
    page_options: PageOptions,
    top: int,
    rows: int,
    follow: bool,
    with_xpath: bool,
    as_json: bool,
    method: Method,
    threshold: float,
) -> None:
    """Show the lists on a page, best first, with a preview of their fields."""
    watch = _watch_for(workspace, source, page_options, follow=follow)
    sessions = sessions_folder(workspace.db_path)
    with reading_page():
        documents = fetch_once(watch.request, sessions)
        page = scoped_page(documents[0], watch.spec)
        pool = find_lists(page, method=method, threshold=threshold)
        shown = list(islice(preview_lists(page, pool), top))
        default = _by_url_alone(documents, watch.spec, has_lists=bool(shown))
        if watch.follow:
            default = sample(watch, sessions)
    if as_json:
        report = {
            "url": redact(page.url),
            "method": method,
            "threshold": threshold,
            "default": default and preview_json(default),
            "lists": [list_json(rank, *pair) for rank, pair in enumerate(shown, 1)],
            "waves": waves_json(page, [found for found, _ in shown], pool, threshold),
        }
        lines = [to_json(report)]
    else:
        lines = [*_readable(default, shown, rows, with_xpath)]
        if (method, threshold) == ("full", THRESHOLD):  # else `add` numbers the lists otherwise
            lines += _next_steps(watch, source, page_options, default, shown)
    with standard_output(data=as_json) as out:
        out.writelines(line + "\n" for line in lines)


def _watch_for(workspace: Workspace, source: str, options: PageOptions, *, follow: bool) -> Watch:
    """A watch's name stands for its page, reached with its login and its steps."""
    is_name = workspace.has_config and not re.search(r"[/:]", source) and not Path(source).exists()
    named = None
    with suppress(ConfigError):
        named = workspace.config().find(source) if is_name else None
    watch = watch_from("mine", options.settings(source if named is None else "http://localhost/"))
    watch = replace(watch, name=named.name, request=named.request) if named else watch
    return replace(watch, follow=Follow()) if follow else watch


def _by_url_alone(documents: Sequence[Document], spec: RuleSpec, has_lists: bool) -> Preview | None:
    """A page that no watch would trust, such as a login page, may still have lists to show."""
    try:
        return preview_spec(documents, spec)
    except (PageError, RuleError) as error:
        if not has_lists:
            raise
        click.echo(f"Warning: {harmless_line(str(error))}", err=True)
        return None


def _readable(default: Preview | None, shown: Shown, rows: int, with_xpath: bool) -> Iterator[str]:
    sections = [(f"{number}. {headline(p)}", p) for number, (_, p) in enumerate(shown, 1)]
    if default is not None and not _is_first_list(default, shown):
        sections.insert(0, (f"{headline(default)}, which the URL alone would watch", default))
    for title, preview in sections:
        yield click.style(title, bold=True) if sys.stdout.isatty() else title
        yield from preview_lines(preview, rows)
        if with_xpath:
            yield from _selectors(preview)
        yield ""


def _is_first_list(default: Preview | None, shown: Shown) -> bool:
    return bool(default and shown and default.rows == shown[0][1].rows)


def _selectors(preview: Preview) -> Iterator[str]:
    rules = preview.rules
    paths = [("within", rules.within), ("records", rules.records)]
    paths += [(f.name, f.path + (f"   regex: {f.regex}" if f.regex else "")) for f in rules.fields]
    yield ""
    yield from (INDENT + harmless_line(f"{name}: {path}") for name, path in paths if path)


def _next_steps(
    watch: Watch, source: str, options: PageOptions, default: Preview | None, shown: Shown
) -> Iterator[str]:
    if watch.name.casefold() == source.casefold():
        return
    arguments = [redact(source), *options.arguments, *(["--follow"] if watch.follow else [])]
    command = harmless_line(shlex.join(["islm-watch", "add", *arguments]))
    if default is None:
        yield f"To watch one: {command} --list 1"
        return
    yield f"To watch the first: {command}"
    if len(shown) > _is_first_list(default, shown):
        yield "For another, add --list and its number."


def preview_json(preview: Preview) -> Json:
    return {
        "kind": preview.kind,
        "count": len(preview.rows),
        "xpath": preview.rules.records,
        "fields": [
            {
                "name": f.name,
                "type": f.type,
                "xpath": f.path,
                "regex": f.regex,
                "volatile": f.volatile,
            }
            for f in preview.rules.fields
        ],
        "records": preview.rows,
    }


def list_json(rank: int, found: MinedList, preview: Preview) -> Json:
    return {"rank": rank, "score": round(found.score, 2), **preview_json(preview)}


def waves_json(
    page: Page, shown: Sequence[MinedList], pool: Sequence[MinedList], threshold: float
) -> list[Json]:
    """First the waves of the shown lists, then the rest by the best list that each gave."""
    plain = find_waves(contour_of(page.body), threshold)
    greatest = {_identity(wave) for wave in plain if wave.greatest}
    places: dict[Element | None, int] = {}
    for place, found in enumerate(pool):
        for head in found.heads:
            places.setdefault(head.getparent(), place)
    plain.sort(key=lambda wave: places.get(wave.segments[0].block[0].getparent(), len(pool)))
    numbered: list[tuple[Wave, int | None]]
    numbered = [(w, n) for n, found in enumerate(shown, 1) for w in found.waves if w.similarities]
    taken = {_identity(wave) for wave, _ in numbered}
    numbered += [(wave, None) for wave in plain if _identity(wave) not in taken]
    return [
        {
            "rank": rank,
            "list": number,
            "depth": wave.depth,
            "span": wave.span,
            "segments": len(wave.segments),
            "self_similarity": round(wave.self_similarity, 4),
            "greatest": _identity(wave) in greatest,
        }
        for rank, (wave, number) in enumerate(numbered, 1)
    ]


def _identity(wave: Wave) -> tuple[int, tuple[int, int], int]:
    return wave.depth, wave.span, len(wave.segments)
