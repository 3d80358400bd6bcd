"""A preview of records, as `mine` and `add` print it."""

from collections.abc import Iterator

from islm_watch.cli.formats import screen_width
from islm_watch.cli.table import GAP, NARROWEST, cut, table_lines, wrapped
from islm_watch.harmless import harmless_line
from islm_watch.rules.tree import FieldRule
from islm_watch.runner.preview import Preview
from islm_watch.wording import counted

INDENT = "   "
_PIPE_WIDTH = 120
_ROOM_PER_COLUMN = 20  # cells; with less, a preview shows only the start of every value
# People watch prices and stock above all, and the start of an address says little.
_PLACES = {"price": -2, "availability": -1, "url": 1, "image": 1}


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
