"""What `mine` and `add` share: the options that get at a page, and the preview of its records."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, NamedTuple

import click

from islm_watch.cli.output import Progress, screen_width
from islm_watch.cli.table import GAP, NARROWEST, cut, table_lines, wrapped
from islm_watch.config.secrets import redact
from islm_watch.errors import PageError, RuleError
from islm_watch.fetch.client import source_url
from islm_watch.fetch.model import FetchError
from islm_watch.harmless import harmless, harmless_line
from islm_watch.rules.tree import FieldRule
from islm_watch.service.preview import Preview
from islm_watch.wording import counted

_XPATH = re.compile(r"\(*\.?/")
INDENT = "   "
_PIPE_WIDTH = 120
_ROOM_PER_COLUMN = 20  # cells; with less, a preview shows only the start of every value
# People watch prices and stock above all, and the start of an address says little.
_PLACES = {"price": -2, "availability": -1, "url": 1, "image": 1}


class PageOptions(NamedTuple):
    within: str | None
    exclude: tuple[str, ...]
    headers: tuple[str, ...]
    render: bool
    encoding: str | None

    def settings(self, source: str) -> dict[str, Any]:
        """In the shape of a watch's YAML."""
        settings = {
            "url": source_url(source),
            "headers": dict(map(_header, self.headers)),
            "render": self.render,
            "encoding": self.encoding,
            "within": self.within and selector_setting(self.within),
            "exclude": list(map(selector_setting, self.exclude)),
        }
        return {key: value for key, value in settings.items() if value}

    @property
    def arguments(self) -> list[str]:
        """As they would be typed again, less any secret."""
        pairs = [("--within", self.within), ("--encoding", self.encoding)]
        pairs += [("--exclude", selector) for selector in self.exclude]
        pairs += [("--header", redact(header)) for header in self.headers]
        words = [word for flag, value in pairs if value for word in (flag, value)]
        return [*words, "--render"] if self.render else words


def with_page_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command these options, and pass them as its `page_options`."""

    @click.option("--within", metavar="SELECTOR", help="Look only in this region: CSS, or XPath.")
    @click.option("--exclude", metavar="SELECTOR", multiple=True, help="Leave this part out.")
    @click.option("--header", "headers", metavar="NAME:VALUE", multiple=True, help="Send a header.")
    @click.option("--render", is_flag=True, help="Load the page in a browser.")
    @click.option("--encoding", help="Override the page's own label.")
    @wraps(command)
    def wrapper(**options: Any) -> Any:
        chosen = PageOptions(*(options.pop(name) for name in PageOptions._fields))
        return command(page_options=chosen, **options)

    return wrapper


@contextmanager
def reading_page() -> Iterator[None]:
    """What is wrong with the page is no wrong usage, so it ends the command with status 1."""
    try:
        with Progress("Reading the page"):
            yield
    except (FetchError, PageError, RuleError) as error:
        raise click.ClickException(harmless(redact(str(error)))) from error


def selector_setting(text: str) -> str | dict[str, str]:
    return {"xpath": text} if _XPATH.match(text) else text


def _header(text: str) -> tuple[str, str]:
    name, colon, value = text.partition(":")
    if not colon:
        raise click.BadParameter("write it as NAME:VALUE", param_hint="--header")
    return name.strip(), value.strip()


def headline(preview: Preview) -> str:
    if preview.kind == "text":
        return f"A text of {counted(len(preview.rows), 'paragraph')}"
    if preview.kind == "one item":
        return "One item"
    return f"A list of {counted(len(preview.rows), 'record')}"


def preview_lines(preview: Preview, rows: int) -> Iterator[str]:
    width = max(2 * NARROWEST, (screen_width() or _PIPE_WIDTH) - len(INDENT))
    if preview.kind == "one item":
        lines = _item_lines(preview, width)
    elif preview.kind == "text":
        lines = (cut(harmless_line(str(row["text"])), width) for row in preview.rows[:rows])
    else:
        lines = _list_lines(preview, rows, width)
    note = ["", *wrapped(harmless_line(f"Note: {preview.note}"), width)] if preview.note else []
    return (INDENT + line if line else line for line in [*lines, *note])


def _item_lines(preview: Preview, width: int) -> Iterator[str]:
    rows = [(rule.name, rule.type, preview.rows[0][rule.name]) for rule in preview.rules.fields]
    return table_lines(["field", "type", "value"], rows, width, wrap=True)


def _list_lines(preview: Preview, rows: int, width: int) -> Iterator[str]:
    fields = preview.rules.fields
    yield from wrapped(harmless_line(f"Fields: {', '.join(map(_described, fields))}"), width)
    yield ""
    names = _columns(preview, rows, width)
    yield from table_lines(names, ([row[n] for n in names] for row in preview.rows[:rows]), width)
    if len(preview.rows) > rows:
        yield f"… and {len(preview.rows) - rows:,} more"


def _described(rule: FieldRule) -> str:
    notes = [rule.type] if rule.type not in ("text", rule.name) else []
    remarks = ", ".join([*notes, "not a change"] if rule.volatile else notes)
    return f"{rule.name} ({remarks})" if remarks else rule.name


def _columns(preview: Preview, rows: int, width: int) -> list[str]:
    """As many as fit. The first field leads, since it names the record."""
    first, *others = preview.rules.fields
    names: list[str] = []
    for rule in [first, *sorted(others, key=lambda rule: _PLACES.get(rule.type, 0))]:
        longest = max(
            len(rule.name), *(len(str(row[rule.name] or "")) for row in preview.rows[:rows])
        )
        width -= max(NARROWEST, min(longest, _ROOM_PER_COLUMN * (1 if names else 2))) + len(GAP)
        if names and width < 0:
            break
        names.append(rule.name)
    return names
