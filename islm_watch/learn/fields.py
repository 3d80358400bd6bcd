"""The clean, named and typed fields of a list: the useful ones in front, the rest behind."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from islm_watch.candidates.alignment import Column, element_of
from islm_watch.candidates.columns import ADDRESS_TYPES, Table, distinct, odd_rows, spread_rows
from islm_watch.candidates.contour import Block
from islm_watch.candidates.labels import LABEL_TAGS, LONGEST_LABEL, header_of
from islm_watch.candidates.markup import FORMER, PLAIN, anchor_of, are_nested, innermost
from islm_watch.learn.names import is_volatile, name_columns, unit_of
from islm_watch.lexicon.fields import INVITATION
from islm_watch.lexicon.markup import FOR_SCREEN_READERS
from islm_watch.page.cells import Cell, first_cells
from islm_watch.page.text import BLOCKS, is_hidden, visible_text
from islm_watch.page.tree import Page
from islm_watch.rules.tree import FieldRule
from islm_watch.scoring.fields import field_features, mean_length, title_features
from islm_watch.scoring.model import Features, model, probabilities
from islm_watch.scoring.readings import agreement, is_control, is_heading, series_of
from islm_watch.values.infer import infer_type
from islm_watch.values.kind import text_kind
from islm_watch.values.model import FieldType
from islm_watch.verify.profile import roles_of

MOST_FIELDS = 40
_ROWS_ALIGNED = 36
_MOST_WEIGHED = 250  # columns
_IN_FRONT = 8  # fields at most, unless they are the columns of a table
# The probabilities that someone would ask for a column, from which it is offered at all, stands
# in front, and is offered although another field reads the same place.
_OFFERED, _USEFUL, _SECOND_READING = 0.002, 0.03, 0.3
_SAID = 0.6  # of a column's values, and it is another path to what better columns hold
_LABEL = re.compile(r"[^\W\d_][^\d:：]{0,30}(?:：|:(?=\s))|(?:Posted )?[Bb]y(?=\s)")
_BULLET = re.compile(r"[·•]|\s\|\s")
_WORD = re.compile(r"[^\W_]")
_NOWHERE = re.compile(r"\s*(?:#\s*$|javascript:|mailto:\?)", re.IGNORECASE)


@dataclass(frozen=True)
class MinedField:
    name: str
    path: str  # XPath from the block's head
    regex: str | None
    type: FieldType
    texts: tuple[str | None, ...]  # one for each block
    volatile: bool  # a counter, rank or relative time
    extra: bool

    @property
    def rule(self) -> FieldRule:
        name, path, regex = self.name, self.path, self.regex
        return FieldRule(name, path, self.type, regex, volatile=self.volatile, extra=self.extra)


def choose_fields(page: Page, blocks: Sequence[Block]) -> list[MinedField]:
    """The title and its link first, then the useful ones and the others, each in reading order."""
    if not blocks:
        return []
    table, weights = table_of(page, blocks), model("field")
    features = offered_columns(table)
    chances = {c: probabilities([weights.score(features[c])])[0] for c in features}
    types = _chosen(table, features, chances)
    firsts = [c for n, c in enumerate(types) if _said_by(c, [*types][:n])[1] < _SAID]
    front = [c for c in firsts if chances[c] >= _USEFUL or types[c] in ("availability", "price")]
    front = [column for column in front if types[column] != "image"][:_IN_FRONT]
    front += [c for c in types if _is_cell(features[c])]
    in_order = sorted(types, key=lambda c: (c not in front, features[c]["late"]))
    titles = title_features({c: features[c] for c in types if types[c] == "text"})
    title = max(titles, key=lambda column: model("title").score(titles[column]), default=None)
    names = name_columns({column: types[column] for column in in_order}, chances, title)
    heads, fields = [block[0] for block in blocks], []
    for column, name in names.items():
        # "Weekly notes 2026-03-01" is a title today, and the next one need not hold a date.
        kind = "text" if name == "title" and types[column] == "date" else types[column]
        cells = first_cells(heads, column.path, kind, column.regex, page.base_url)
        read = replace(column, cells=cells)
        if read.filled:
            volatile = is_volatile(read, kind, page.language)
            extra = column not in front and name not in ("title", "link")
            fields.append(
                MinedField(name, read.path, read.regex, kind, read.texts, volatile, extra)
            )
    return fields


def table_of(page: Page, blocks: Sequence[Block]) -> Table:
    return Table(
        page, blocks, spread_rows(len(blocks), _ROWS_ALIGNED, odd_rows(blocks)), at_words=False
    )


def offered_columns(table: Table) -> dict[Column, Features]:
    """All but the template's own wording."""
    kinds: tuple[FieldType, ...] = ("price", "date", "url", "image")
    columns = distinct(column for kind in kinds for column in table.columns(kind))
    fullest = sorted(filter(_is_data, columns), key=lambda c: -len(c.filled))[:_MOST_WEIGHED]
    spelt_out = [c for c in fullest if c.attribute == "title"]
    whole = [
        c for c in fullest if not _is_cut_short(c, spelt_out) and not _is_one_of_many(c, table)
    ]
    single = [c for c in whole if not _comes_apart(c, whole) and not _mixes_prices(c, table)]
    return field_features(table, single)


def _mixes_prices(column: Column, table: Table) -> bool:
    """Whether it reads the price to pay in some records, and the former price in those on sale."""
    is_price = not column.is_address and text_kind(column.filled[0].text) == "price"
    return is_price and {PLAIN, FORMER} <= roles_of(column.filled, frozenset(table.heads)).keys()


def _comes_apart(whole: Column, columns: Sequence[Column]) -> bool:
    """Whether it is only another column with its label, or several between bullets."""
    cell = whole.filled[0]
    label = _LABEL.match(cell.text)
    if not (label or _BULLET.search(cell.text)) or whole.is_address or whole.attribute:
        return False
    if is_heading(cell) or anchor_of(cell) is not None:
        return False
    if label and all(one.text.startswith(label[0]) for one in whole.filled):
        bare = tuple(text and text[label.end() :].strip() for text in whole.texts)
        return any(column.texts == bare for column in columns)
    counts = {len(_BULLET.findall(one.text)) for one in whole.filled}
    return len(counts) == 1 and counts != {0} and any(c.whole is whole for c in columns)


def _is_cut_short(column: Column, spelt_out: Sequence[Column]) -> bool:
    for row, text in enumerate(column.texts):
        if text and text.endswith(("...", "…")):
            others = (c.texts[row] or "" for c in spelt_out if c.fill >= column.fill)
            return any(other.startswith(text.rstrip(".… ")) and other != text for other in others)
    return False


def _is_one_of_many(column: Column, table: Table) -> bool:
    """Tags, and a text's later paragraphs, line up by chance: now there are more, now fewer."""
    cells = column.sample
    if column.source == "image" or not {innermost(cell).tag for cell in cells} <= {"a", "p"}:
        return False
    series = [series_of(element_of(cell), table.heads) for cell in cells]
    is_irregular = agreement(count for _, count in series) < 0.7 or column.fill < 0.7
    is_later = any(place for place, _ in series)
    is_tag = (
        innermost(cells[0]).tag == "a"
        and not column.is_address
        and min(count for _, count in series) < 3
    )
    is_one_series = is_tag and max(count for _, count in series) > 2
    return is_irregular and (is_later or is_one_series)


def _chosen(
    table: Table, features: dict[Column, Features], chances: dict[Column, float]
) -> dict[Column, FieldType]:
    """The likeliest first, each column that says what no likelier one does."""
    types: dict[Column, FieldType] = {}
    for column in sorted(chances, key=lambda column: (-chances[column], column.cost)):
        is_first_image = column.source == "image" and "image" not in types.values()
        is_wanted = (chances[column] >= _OFFERED and column.source != "image") or _is_cell(
            features[column]
        )
        if not (is_wanted or is_first_image or _is_stock(column)) or len(types) == MOST_FIELDS:
            continue
        same, overlapping = _said_by(column, list(types))
        is_clutter = any(map(features[column].get, ("wraps a value", "sum", "fragment")))
        is_likely = chances[column] >= _SECOND_READING and not is_clutter
        is_second = (is_likely or _is_cell(features[column])) and _adds_to(column, types)
        is_icon = features[column].get("on nothing") and "url" in types.values()
        is_spare = is_icon or (features[column].get("echo") and column.attribute)
        if same < _SAID and (overlapping < _SAID or is_second) and not is_spare:
            kind = _type_of(column, table.page.language)
            if table.as_read(column, kind) is column:
                types[column] = kind
    return types


def _said_by(column: Column, chosen: list[Column]) -> tuple[float, float]:
    """The shares of its values that chosen columns repeat, and that they overlap with."""
    rows = [(row, cell) for row, cell in enumerate(column.cells) if cell]
    rows = rows[:: len(rows) // 12 + 1]
    others = [other for other in chosen if other.is_address == column.is_address]
    same = overlapping = 0
    for row, cell in rows:
        cells = [(other, theirs) for other in others if (theirs := other.cells[row])]
        same += any(_repeats(column, cell, other, theirs) for other, theirs in cells)
        overlapping += any(_overlaps(column, cell, other, theirs) for other, theirs in cells)
    return same / len(rows), overlapping / len(rows)


def _adds_to(column: Column, chosen: dict[Column, FieldType]) -> bool:
    """Of a second reading: a value out of a longer text, or a whole with more to it than labels."""
    rests = set()
    for row, cell in [(row, cell) for row, cell in enumerate(column.cells) if cell][:6]:
        rest = cell.text
        for other, kind in chosen.items():
            if (theirs := other.cells[row]) and _overlaps(column, cell, other, theirs):
                if cell.text in theirs.text and (kind != "text" or column.attribute):
                    return False
                rest = rest.replace(theirs.text, "")
        rests.add(rest)
    return len(rests) > 1 and not column.is_address


def _repeats(column: Column, cell: Cell, other: Column, theirs: Cell) -> bool:
    """Two columns may agree by chance, unless they are one place or agree all the way down."""
    if cell.text != theirs.text:
        return False
    if column.is_address or are_nested(cell, theirs):
        return True
    is_labelled_apart = column.annotation and other.annotation not in (None, column.annotation)
    pairs = [(a, b) for a, b in zip(column.texts, other.texts, strict=True) if a]
    return not is_labelled_apart and sum(a == b for a, b in pairs) >= 0.8 * len(pairs)


def _overlaps(column: Column, cell: Cell, other: Column, theirs: Cell) -> bool:
    one, two = cell.text.rstrip(".… "), theirs.text.rstrip(".… ")
    if column.is_address:
        return one.partition("#")[0] == two.partition("#")[0]
    if column.attribute or other.attribute:  # these echo what is shown, wherever they stand
        return (one in two or two in one) and min(len(one), len(two)) > 3
    if not are_nested(cell, theirs):
        return False
    is_cut = column.regex or other.regex
    return (
        one in two or two in one or bool(is_cut and set(one.split()[:40]) & set(two.split()[:40]))
    )


def _type_of(column: Column, language: str | None) -> FieldType:
    if column.is_address:
        return ADDRESS_TYPES[column.source]
    kind = infer_type(column.texts, language)
    if kind in ("url", "image") or (kind == "number" and column.element.tag == "time"):
        return "text"  # an address that is shown may be cut short, and "3.29" is a day
    return "number" if kind == "text" and unit_of(column) else kind


def _is_cell(features: Features) -> bool:
    """A table keeps all its columns."""
    return bool(features.get("cell") and features["header"] and not features["slips"])


def _is_stock(column: Column) -> bool:
    return column.fill > 0.5 and all(text_kind(c.text) == "availability" for c in column.sample)


def _is_data(column: Column) -> bool:
    """Labels, captions and icons are the template's own. "In stock" in every record is data."""
    cells = column.sample
    is_constant = len(column.filled) > 1 and agreement(c.text for c in column.filled) >= 0.9
    if column.whole and text_kind(column.whole.filled[0].text) != "text":
        return False  # a piece of a date or a price
    if is_hidden(column.element) or "data-" in (column.attribute or ""):
        return False
    if column.is_address:
        is_button = (
            column.source == "link"
            and _is_caption(Cell("", column.element))
            and "?" in cells[0].text
        )
        return (
            not is_button and not is_constant and not _NOWHERE.match(column.element.get("href", ""))
        )
    if 2 * sum(not _WORD.search(c.text) or c.text.endswith((":", "：")) for c in cells) > len(
        cells
    ):
        return False
    if text_kind(cells[0].text) in ("price", "date", "availability") and not column.attribute:
        return True
    if is_constant and (column.source in ("attribute", "part") or _is_label(column)):
        return False
    is_repetitive = 2 * len({cell.text for cell in cells}) <= len(cells)
    return not (is_repetitive and 2 * sum(map(_is_caption, cells)) > len(cells))


def _is_caption(cell: Cell) -> bool:
    if any(map(str.isdigit, cell.text)):
        return False
    return bool(INVITATION.fullmatch(cell.text)) or is_control(innermost(cell))


def _is_label(column: Column) -> bool:
    """Of a constant: a bare word in a line labels that line, and a caption leads ever elsewhere."""
    cell, outer = column.filled[0], column.element
    inner, parent = innermost(cell), outer.getparent()
    if outer.tag == "td" and visible_text(outer) == cell.text and header_of(outer):
        return False
    addresses = {a.get("href") for one in column.sample if (a := anchor_of(one)) is not None}
    if len(addresses) > 1 or mean_length(column) > LONGEST_LABEL or inner.tag in LABEL_TAGS:
        return True
    if visible_text(element_of(cell)) != cell.text or FOR_SCREEN_READERS.search(
        inner.get("class", "")
    ):
        return True
    is_bare = inner.tag not in BLOCKS and inner.tag != "a" and not inner.get("class")
    return is_bare and parent is not None and visible_text(parent) != cell.text
