"""Name each column as a person would, in a form that SQL takes without quotes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping

from islm_watch.mining.annotation import header_of, spread
from islm_watch.mining.column_model import Column
from islm_watch.mining.field_noise import SAMPLED, element_of, lineage
from islm_watch.mining.hooks import UTILITY, hooks_of
from islm_watch.page.tree import Element
from islm_watch.values.model import FieldType

_LONGEST_NAME = 30
_PROSE_LENGTH = 60  # characters, from which a nameless text is called a summary
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_UNIT = re.compile(r"\(?\d[\d.,\s]*[kKmM]?\+?\s*([^\W\d_]{1,20}(?: [^\W\d_]{2,12})?)\)?")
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
# Words of markup that tell where a thing stands or how it looks, not what it is.
_VAGUE = frozenset(
    """a b c s l u js el ui is has item items list card post entry product result results row col
    column cell field views box block wrap wrapper container inner outer content contents body main
    text txt link links value label data meta info detail details header footer top bottom left right
    primary secondary small large medium mini base default normal muted bold light dark size color
    style font span div line inline icon btn button section element component module teaser article
    hidden visible mobile desktop only sm md lg xl xs ellipsis nowrap clearfix true false test id
    http https schema org no not with and of the""".split()  # noqa: SIM905
)
_SPELLED_OUT = {"desc": "description", "cat": "category", "img": "image", "num": "number"}
_TITLE_WORDS = frozenset({"title", "name", "headline", "heading", "subject"})
_OLD_WORDS = frozenset({"old", "was", "original", "regular", "strike", "strikethrough", "rrp"})


def name_columns(types: Mapping[Column, FieldType]) -> dict[Column, str]:
    """Names in reading order, but for the title and its link, which lead."""
    title = _title_of([column for column in types if types[column] == "text"])
    links = [column for column in types if column.source == "link"]
    link = max(links, key=lambda column: _link_merit(column, title), default=None)
    leading = [column for column in (title, link) if column]
    names: dict[Column, str] = {}
    # A link is named after its text, and the first price that is not struck out is the price.
    for column in dict.fromkeys(
        [
            *leading,
            *sorted(
                types, key=lambda c: (c.source == "link", -round(2 * len(c.filled) / len(c.cells)))
            ),
        ]
    ):
        if column is link:
            wishes = ["link"]
        elif column.source == "link":
            wishes = [
                f"{name}_link"
                for c, name in names.items()
                if not c.is_address and _is_on(c, column)
            ]
            wishes += [f"{name}_link" for name in _stated_names(column)] + ["link"]
        else:
            wishes = list(_wishes(column, types[column], column is title))
        names[column] = _first_free(wishes, set(names.values()))
    return {column: names[column] for column in (*leading, *types)}


def identifier(label: str) -> str:
    """Lower case words joined by `_`; letters of any script are names to SQLite."""
    text = unicodedata.normalize("NFKC", _SIGNS.get(label, label)).replace("%", " percent ")
    name = ""
    for word in re.findall(r"[^\W_]+", text.lower()):
        if name and len(name) + len(word) >= _LONGEST_NAME:
            break
        name = f"{name}_{word}" if name else word[:_LONGEST_NAME]
    if name[:1].isdigit():
        return f"n_{name}"
    return f"{name}_value" if name in _RESERVED or name.endswith("_currency") else name


def unit_of(column: Column) -> str | None:
    """The word after the number, as in "12 comments", if nearly all cells are of that form."""
    found = [_UNIT.fullmatch(cell.text) for cell in spread(column.filled, SAMPLED)]
    units = Counter(match[1].lower() for match in found if match)
    is_one_word = len({unit[:3] for unit in units}) == 1  # singular and plural start alike
    return units.most_common(1)[0][0] if is_one_word and units.total() >= 0.8 * len(found) else None


def markup_names(column: Column) -> list[str]:
    """What the markup calls the column's elements, nearest first."""
    cells = spread(column.filled, 4)
    names = [[n for e in _named_holders(element_of(cell)) for n in _names_of(e)] for cell in cells]
    counts = Counter(name for own in names for name in dict.fromkeys(own))
    return [name for name, count in counts.items() if 2 * count > len(cells)]


def _named_holders(element: Element) -> list[Element]:
    inner = [element]
    while len(inner[-1]) == 1 and not (inner[-1].text or "").strip():
        inner.append(inner[-1][0])
    return inner + lineage(element)[1:3]


def _names_of(element: Element) -> Iterator[str]:
    for hook in hooks_of(element):
        if hook.cost < UTILITY:
            words = [
                word.lower()
                for word in _WORD.findall(
                    hook.name.partition("--")[0].rpartition("__")[2] or hook.name
                )
            ]
            telling = [_SPELLED_OUT.get(w, w) for w in words if w not in _VAGUE and len(w) > 2]
            if telling:
                yield "_".join(telling[-2:])


def _stated_names(column: Column) -> Iterator[str]:
    if column.annotation and (name := identifier(column.annotation)):
        yield name
    yield from map(identifier, markup_names(column))


def _wishes(column: Column, kind: FieldType, is_title: bool) -> Iterator[str]:
    if kind == "image":
        yield "image"
    if header := identifier(header_of(column.filled[0].element) or ""):
        yield header
    if is_title:
        yield "title"
    if kind == "price" and _is_struck_out(column):
        yield "old_price"
    if kind in ("price", "date", "availability"):
        yield kind
    if column.attribute == "datetime":
        yield "datetime"
    if kind == "number" and (unit := unit_of(column)):
        yield identifier(unit)
    if column.annotation and column.annotation.lower() in ("by", "von", "par", "por", "posted by"):
        yield "author"
    yield from _stated_names(column)
    yield "summary" if kind == "text" and _mean_length(column) >= _PROSE_LENGTH else kind


def _first_free(wishes: list[str], taken: set[str]) -> str:
    wishes = [wish for wish in wishes if wish]
    numbered = (f"{wishes[0]}_{number}" for number in range(2, len(taken) + 3))
    return next(name for name in (*wishes, *numbered) if name not in taken)


def _is_struck_out(column: Column) -> bool:
    holders = _named_holders(element_of(column.filled[0]))
    words = {word for name in markup_names(column) for word in name.split("_")}
    return bool(words & _OLD_WORDS) or any(e.tag in ("del", "s", "strike") for e in holders)


def _title_of(columns: list[Column]) -> Column | None:
    named = [column for column in columns if 2 * _variety(column) > 1]
    return max(named, key=_title_merit, default=None)


def _title_merit(column: Column) -> float:
    """Ties go to the first, since a title leads its record."""
    element = element_of(column.filled[0])
    tags = {holder.tag for holder in (*_named_holders(element), *element[:2])}
    words = {word for name in markup_names(column)[:2] for word in name.split("_")}
    length = _mean_length(column)
    return (
        4 * round(_variety(column), 1)
        + 2 * (not tags.isdisjoint(_HEADINGS))
        + 1.5 * ("a" in tags)
        + bool(words & _TITLE_WORDS)
        + min(length, 20) // 5 / 2
        - 2 * (length > 3 * _PROSE_LENGTH)
        - (column.source == "attribute")
    )


def _link_merit(link: Column, title: Column | None) -> float:
    return round(_variety(link), 1) + 0.5 * (title is not None and _is_on(title, link))


def _is_on(text: Column, link: Column) -> bool:
    for one, other in zip(text.cells, link.cells, strict=True):
        if one and other:
            return element_of(other) in lineage(element_of(one)) or element_of(one) in lineage(
                element_of(other)
            )
    return False


def _variety(column: Column) -> float:
    return len({cell.text for cell in column.filled}) / len(column.cells)


def _mean_length(column: Column) -> float:
    return sum(len(cell.text) for cell in column.filled) / len(column.filled)
