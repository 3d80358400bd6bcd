"""Whether a column reads one value cleanly, whichever field it may be."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cache, cached_property, lru_cache
from itertools import islice
from math import log, sqrt

from islm_watch.candidates.alignment import Column, element_of
from islm_watch.candidates.columns import Table
from islm_watch.candidates.markup import innermost, is_hyperlink, is_out_of_sight
from islm_watch.lexicon import markup as names
from islm_watch.page.cells import Cell
from islm_watch.page.text import BLOCKS, HEADINGS, visible_text
from islm_watch.page.tree import Element
from islm_watch.scoring.model import Feature, Features
from islm_watch.values.kind import text_kind

READING = {
    "gaps": Feature(0, "some records lack it"),
    "few gaps": Feature(-1, "just a few records lack it"),
    "constant": Feature(0, "it is the same in every record"),
    "slips": Feature(-1, "in some records its path slips onto another element"),
    "mixed": Feature(-1, "its values are of mixed kinds"),
    "odd one": Feature(-1, "among its dates or figures there is something else"),
    "uneven": Feature(-1, "its values differ greatly in length"),
    "attribute": Feature(-1, "it is an attribute, which no reader sees"),
    "data attribute": Feature(-1, "it is an attribute for scripts"),
    "machine date": Feature(0, "it is a date stated for machines"),
    "text node": Feature(0, "it is one of an element's texts"),
    "part": Feature(-1, "it is cut out of a longer text"),
    "typed part": Feature(+1, "what is cut out is a date or a figure"),
    "part of a value": Feature(-1, "it is cut out of a date, a figure, a heading or a link's text"),
    "merged": Feature(-1, "it stands at two places"),
    "brittle": Feature(-1, "its path goes by position"),
    "out of sight": Feature(-1, "it is hidden, or in a pop-up"),
    "labelled": Feature(-1, "each value begins with the same label"),
    "ends alike": Feature(0, "each value ends with the same word"),
    "is a label": Feature(-1, "it ends with a colon"),
    "ragged": Feature(-1, "it begins or ends with a separator"),
    "lines": Feature(-1, "it strings several lines together"),
    "joined": Feature(-1, "it strings together several named elements"),
    "fragment": Feature(-1, "it is a piece of a line"),
    "emphasis": Feature(-1, "it is a highlighted word"),
    "later of a series": Feature(-1, "it follows others of its kind"),
    "cut short": Feature(-1, "some values end in an ellipsis"),
    "heading": Feature(0, "it is a heading"),
    "above": Feature(0, "it is the heading of a group of records"),
    "control": Feature(-1, "it is the caption of a button"),
}

_NUMBERS = re.compile(r"\d+")
_LABEL = re.compile(r"[^\d:：]{1,24}[:：](?!//)|[^\W\d_]{2,12}(?= )")
_LAST_WORD = re.compile(r"[^\W\d_]+\W*$")
_SEPARATORS = "-–—|·•,:;/"
_EMPHASIS = frozenset({"b", "i", "u", "em", "strong", "mark", "code", "font", "sup", "sub"})
_TYPED = ("date", "price", "number")
_ELEMENTS_READ = 3  # markup repeats from record to record
_PIECES_READ = 30
_BRITTLE = 5.0  # a path's cost; where no class lasts, every path is dearer than this


class Readings:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._language = table.page.language
        self.features, self.kind = cache(self._features), cache(self._kind)

    def _features(self, column: Column) -> Features:
        gaps, source = 1 - column.fill, column.source
        features = {
            "gaps": gaps,
            "few gaps": float(0 < gaps < 0.25),
            "constant": agreement(c.text for c in column.filled) ** 4 * (len(column.filled) > 2),
            "slips": sqrt(self._slips(column)),
            "merged": float(column.merged),
            "brittle": brittleness(column.cost),
            "out of sight": float(is_out_of_sight(column.element)),
            "control": float(is_control(column.element)),
            "later of a series": self._later(column),
        }
        if column.is_address:
            return features
        features |= self._of_texts(column)
        if source == "attribute":
            name = "machine date" if column.attribute in ("datetime", "content") else "attribute"
            return features | {name: 1.0, "data attribute": float("data-" in str(column.attribute))}
        cells = column.sample[:: len(column.sample) // _ELEMENTS_READ + 1]
        for cell in cells:
            for name, holds in _of_markup(column.whole or column, cell).items():
                features[name] = features.get(name, 0) + holds / len(cells)
        features["text node"] = float(source == "text node")
        features["above"] = float(column.path.startswith("preceding"))
        return features | (self._of_part(column, column.whole) if column.whole else {})

    def _kind(self, column: Column) -> tuple[str, float]:
        """What most of its values are, and their share."""
        kind, count = Counter(map(self._kind_of, column.sample)).most_common(1)[0]
        return kind, count / len(column.sample)

    def _kind_of(self, cell: Cell) -> str:
        return text_kind(cell.text, self._language)

    def _of_texts(self, column: Column) -> Features:
        texts = [cell.text for cell in column.sample]
        count, varies = len(texts), len(set(texts)) > 1
        logs = [log(3 + len(text)) for text in texts]
        ends = [found and found[0] for text in texts for found in [_LAST_WORD.search(text[-12:])]]
        is_typed = self.kind(column)[0] in _TYPED
        return {
            "mixed": 1 - self.kind(column)[1],
            "odd one": float(
                is_typed and any(self._kind_of(c) != self.kind(column)[0] for c in column.filled)
            ),
            "uneven": (max(logs) - min(logs)) / 3,
            "labelled": float(begin_with_a_label(texts) and not is_typed),
            "ends alike": float(bool(ends[0]) and varies and len(set(ends)) == 1 and not is_typed),
            "is a label": sum([text[-1] in ":：" for text in texts]) / count,
            "ragged": sum([t[0] in _SEPARATORS or t[-1] in _SEPARATORS for t in texts]) / count,
            "cut short": float(any(text.endswith(("...", "…")) for text in texts)),
        }

    def _of_part(self, part: Column, whole: Column) -> Features:
        is_typed = self.kind(part)[0] in ("date", "price")
        is_title = is_heading(whole.filled[0]) or is_hyperlink(whole.filled[0])
        is_one_value = self.kind(whole)[0] != "text" or (is_title and not is_typed)
        return {"part": 1.0, "typed part": float(is_typed), "part of a value": float(is_one_value)}

    def _slips(self, column: Column) -> float:
        """The share of cells in another role than the usual, where some record has both.

        Two roles that never meet in a record are variants of one field.
        """
        roles = {row: _role(element_of(cell)) for row, cell in enumerate(column.cells) if cell}
        counts = Counter(roles.values())
        if len(counts) == 1:
            return 0.0
        usual, rows = counts.most_common(1)[0][0], self._rows_with_role
        usual_rows = {row for row, role in roles.items() if role == usual}
        rivals = {role for role in counts if not usual_rows.isdisjoint(rows[role])}
        strays = (row for row, role in roles.items() if role != usual)
        return sum(row in rows[usual] or roles[row] in rivals for row in strays) / len(roles)

    @cached_property
    def _rows_with_role(self) -> dict[object, set[int]]:
        rows: dict[object, set[int]] = defaultdict(set)
        for row, block in enumerate(self._table.blocks):
            for element in (inner for top in block for inner in top.iter()):
                rows[_role(element)].add(row)
        return rows

    def _later(self, column: Column) -> float:
        """A second tag or paragraph lines up by chance, where their number varies."""
        series = [series_of(element_of(cell), self._table.heads) for cell in column.sample]
        is_irregular = column.fill < 1 or len({count for _, count in series}) > 1
        return is_irregular * sum(place > 0 for place, _ in series) / len(series)


def brittleness(cost: float) -> float:
    return log(min(_BRITTLE, max(1.0, cost)))


def begin_with_a_label(texts: Sequence[str]) -> bool:
    starts = [found[0] if found else "" for found in map(_LABEL.match, texts)]
    is_label = starts[0] and (len(set(texts)) > 1 or starts[0][-1] in ":：")
    return bool(is_label) and agreement(starts) > 0.8


def agreement(values: Iterable[Hashable]) -> float:
    """The share of the commonest value."""
    counts = Counter(values)
    return max(counts.values()) / counts.total()


def is_heading(cell: Cell) -> bool:
    inner = innermost(cell)
    return any(holder.tag in HEADINGS for holder in (inner, *islice(inner.iterancestors(), 2)))


def is_control(element: Element) -> bool:
    return any(
        holder.tag in ("button", "summary")
        or holder.get("role") == "button"
        or (holder.tag == "label" and (holder.get("for") or holder.find("input") is not None))
        or names.CONTROL.search(holder.get("class", ""))
        for holder in (element, *islice(element.iterancestors(), 2))
    )


def _of_markup(column: Column, cell: Cell) -> dict[str, float]:
    inner = innermost(cell)
    if column.source == "text node":
        is_alone = visible_text(element_of(cell)) == cell.text
        beside = {child.tag for child in element_of(cell)}
        in_line = not is_alone and beside <= _EMPHASIS | {"span", "wbr"}
        return {"fragment": in_line, "heading": is_heading(cell)}
    pieces = [e for e in islice(inner.iterdescendants(), _PIECES_READ) if (e.text or "").strip()]
    is_lined = len(pieces) + bool(inner.text) > 1 and any(child.tag in BLOCKS for child in inner)
    named = {_role(piece) for piece in pieces if piece.get("class") or piece.tag not in _EMPHASIS}
    outer, parent = element_of(cell), element_of(cell).getparent()
    before = outer.getprevious()
    around = (parent.text if before is None else before.tail) if parent is not None else ""
    in_line = outer.tag not in BLOCKS and any(map(str.isalnum, f"{around or ''}{outer.tail or ''}"))
    return {
        "lines": is_lined,
        "joined": min(1.0, log(1 + len(named)) / 1.5),
        "fragment": in_line,
        "emphasis": in_line and outer.tag in _EMPHASIS,
        "heading": is_heading(cell),
    }


def _role(element: Element) -> object:
    """A tag with its classes, under those of its parent."""
    parent = element.getparent()
    if element.tag == "td" or parent is None:
        return element.tag
    above = None if parent.tag in ("td", "tr", "li", "article") else parent.get("class")
    return element.tag, _unnumbered(element.get("class")), parent.tag, _unnumbered(above)


@lru_cache(maxsize=2048)
def _unnumbered(classes: str | None) -> str | None:
    return classes and _NUMBERS.sub("", classes).strip()


def series_of(element: Element, heads: list[Element]) -> tuple[int, int]:
    """Its place among like siblings, or that of its wrapper, and their number."""
    for holder in (element, *islice(element.iterancestors(), 1)):
        parent = holder.getparent()
        if parent is None or holder.tag in ("td", "th", "tr") or holder in heads:
            break
        look = holder.tag, holder.get("class")
        like = [e for e in islice(parent, _PIECES_READ) if (e.tag, e.get("class")) == look]
        if len(like) > 1 and holder in like:
            return like.index(holder), len(like)
    return 0, 1
