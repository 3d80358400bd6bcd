"""Name each column as a person would, in a form that SQL takes without quotes."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from itertools import chain

from islm_watch.candidates.labels import header_of
from islm_watch.mining.column_model import Column
from islm_watch.mining.field_cells import (
    HEADINGS,
    anchor_of,
    element_of,
    fill,
    is_written_on,
    lineage,
    mean_length,
    most_cells,
    variety,
    wrappers,
)
from islm_watch.mining.field_markup import (
    is_struck_out,
    link_word,
    nearby_words,
    own_names,
    unit_of,
)
from islm_watch.values.kind import text_kind
from islm_watch.values.model import FieldType

_LONGEST_NAME = 30
_PROSE_LENGTH = 70  # characters, from which a nameless text is called a summary
_NAME_LIKE = re.compile(r"(?![a-z]$)[^\d\s,]+(?: [^\d\s,]+){0,2}")  # up to three words
_SHIPPING = re.compile(r"shipping|delivery|postage|versand|livraison|envío", re.IGNORECASE)
_SIGNS = {"#": "rank", "%": "percent"}
# SQLite's keywords that cannot be bare names, and the words that `where` and exports keep.
_RESERVED = frozenset(
    """add all alter and as autoincrement between case cast check collate commit constraint create
    cross current_date current_time current_timestamp default deferrable delete distinct drop else
    escape except exists false foreign from full glob group having in index indexed inner insert
    intersect into is isnull join key left like limit match natural not nothing notnull null old on
    or order outer primary raise references regexp returning right rowid select set table then to
    transaction true union unique update using values when where""".split()  # noqa: SIM905
)
_COMMON_NAMES = """author brand category comments company description discount duration language
    location rank rating replies reviews salary score seller shipping source status subtitle summary
    tags type views votes"""
_NAME_OF_WORD = {name: name for name in _COMMON_NAMES.split()} | {
    **dict.fromkeys(("excerpt", "snippet", "abstract", "intro", "lede"), "summary"),
    **dict.fromkeys(("byline", "user", "username"), "author"),
    **dict.fromkeys(("categories", "cat"), "category"),
    **{"desc": "description", "tag": "tags", "ship": "shipping", "delivery": "shipping"},
}
_BYLINES = frozenset({"by", "posted by", "written by", "von", "de", "par", "por"})
_PREPOSITIONS = frozenset({"in", "on", "at", "from", "to", "of", "for", "and", "am", "um", "le"})
_TITLE_WORDS = frozenset({"title", "name", "headline", "heading", "subject"})
_OLD_WORDS = frozenset({"old", "was", "original", "strike", "strikethrough", "rrp", "msrp"})


def name_columns(types: Mapping[Column, FieldType]) -> dict[Column, str]:
    """Names in reading order, but for the title and its link, which lead."""
    links = [column for column in types if column.source == "link"]
    texts = [column for column, kind in types.items() if kind == "text" and variety(column) > 0.5]
    title = max(texts, key=_title_merit, default=None)
    title = title and _in_full(title, texts)
    link = max(links, key=lambda column: _link_merit(column, title), default=None)
    values = {column.filled[0].text for column in types}
    names = {link: "link"} if link else {}
    for column in sorted(types, key=lambda c: (c is not title, c in links, _claim(c, types[c]))):
        if column not in names:
            is_link = column.source == "link"
            wishes = (
                _link_wishes(column, names)
                if is_link
                else _wishes(column, types[column], column is title, values)
            )
            names[column] = _first_free(wishes, set(names.values()))
    return {column: names[column] for column in (title, link, *types) if column}


def identifier(label: str) -> str:
    """Lower case words joined by `_`; letters of any script are names to SQLite."""
    text = unicodedata.normalize("NFKC", _SIGNS.get(label, label)).replace("%", " percent ")
    name = ""
    for word in re.findall(r"[^\W_]+", text.lower()):
        if name and len(name) + len(word) >= _LONGEST_NAME:
            break
        name = f"{name}_{word}" if name else word[:_LONGEST_NAME]
    if name and not name[0].isalpha():
        name = f"n_{name}"
    return f"{name}_value" if name in _RESERVED or name.endswith("_currency") else name


def _claim(column: Column, kind: FieldType) -> tuple[int, bool, bool]:
    """`price` goes to a full column of bare prices that the markup calls so; then to the first."""
    is_contested = kind in ("price", "date")
    is_bare = is_contested and most_cells(column, lambda cell: text_kind(cell.text) == kind)
    is_called_so = kind == "price" and "price" in nearby_words(column)
    return -round(2 * fill(column)), not is_bare, not is_called_so


def _wishes(column: Column, kind: FieldType, is_title: bool, values: set[str]) -> Iterator[str]:
    """The names that would suit, best first. A label that is among the values is no label."""
    if kind != "image":
        yield identifier(header_of(column.filled[0].element) or "")
    if is_title:
        yield "title"
    words = nearby_words(column)
    if kind == "price" and (is_struck_out(column) or _OLD_WORDS.intersection(words)):
        yield "old_price"
    if kind == "price" and _SHIPPING.search(f"{column.filled[0].text} {' '.join(words[:1])}"):
        yield "shipping"
    if kind in ("price", "date", "availability", "image"):
        yield kind
    if column.attribute == "datetime":
        yield "datetime"
    if kind == "number":
        yield identifier(unit_of(column) or link_word(column) or "")
    label = "" if column.annotation in values else (column.annotation or "").lower()
    if _NAME_LIKE.fullmatch(label) and label not in _PREPOSITIONS:
        yield "author" if label in _BYLINES else identifier(label)
    yield from (_NAME_OF_WORD[word] for word in words if word in _NAME_OF_WORD)
    if kind == "text" and mean_length(column) >= _PROSE_LENGTH:
        yield "summary"
    yield from map(identifier, own_names(column))
    yield kind


def _link_wishes(link: Column, names: Mapping[Column, str]) -> Iterator[str]:
    stems = [
        name for text, name in names.items() if not text.is_address and is_written_on(text, link)
    ]
    stems += [identifier(header_of(link.filled[0].element) or ""), *own_names(link)]
    yield from (f"{stem}_link" for stem in stems if stem)
    yield "link"


def _first_free(wishes: Iterator[str], taken: set[str]) -> str:
    """Later wishes are dear to work out, and seldom needed."""
    first = next(filter(None, wishes))
    numbered = (f"{first}_{number}" for number in range(2, len(taken) + 3))
    return next(name for name in chain([first], wishes, numbered) if name and name not in taken)


def _title_merit(column: Column) -> float:
    """Signs are counted coarsely, so that ties go to the first: a title leads its record."""
    cell = column.filled[0]
    tags = {holder.tag for holder in (*wrappers(element_of(cell)), *lineage(element_of(cell)))}
    length = mean_length(column)
    return (
        4 * min(0.8, round(variety(column), 1))
        + 2 * (not tags.isdisjoint(HEADINGS))
        + 1.5 * (anchor_of(column, cell) is not None)
        + (not _TITLE_WORDS.isdisjoint(nearby_words(column)))
        + (length >= 4)
        + 0.5 * (length >= 20)
        - 2 * (length > 3 * _PROSE_LENGTH)
        - (column.source == "attribute")
        - 3 * most_cells(column, lambda cell: _is_code(cell.text))
    )


def _is_code(text: str) -> bool:
    return 2 * sum(map(str.isdigit, text)) > len(text)


def _in_full(title: Column, texts: list[Column]) -> Column:
    """A title that is cut short gives way to the attribute that spells it out."""
    for row, text in enumerate(title.texts):
        if text and text.endswith(("...", "…")):
            start = text.rstrip(".… ")
            fuller = (c for c in texts if c is not title and (c.texts[row] or "").startswith(start))
            return next(fuller, title)
    return title


def _link_merit(link: Column, title: Column | None) -> float:
    return round(variety(link), 1) + 0.5 * (title is not None and is_written_on(title, link))
