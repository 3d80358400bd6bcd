"""Name each column as a person would, in a form that SQL takes without quotes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain, islice, pairwise

from islm_watch.candidates.alignment import Column, element_of
from islm_watch.candidates.hints import UTILITY, Hint, hints_of
from islm_watch.candidates.labels import header_of, label_element
from islm_watch.candidates.markup import anchor_of, holders, innermost, role_of
from islm_watch.lexicon import fields as lexicon
from islm_watch.page.text import visible_text
from islm_watch.scoring.fields import mean_length
from islm_watch.values.dates import is_relative
from islm_watch.values.model import FieldType

UNNAMED = re.compile(r"text|number|[a-z]+_\d+")  # what is left where nothing names a column
_LONGEST_NAME = 30
_PROSE_LENGTH = 70  # characters, from which a nameless text is called a summary
_NAME_LIKE = re.compile(r"(?![a-z]$)[^\d\s,]+(?: [^\d\s,]+){0,2}")  # up to three words
_SIGNS = {"#": "rank", "%": "percent"}
_ROLE_NAMES = {"former price": "old_price", "shipping": "shipping", "saving": "discount"}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LAST_WORD = re.compile(r"[/#]([a-z]{4,20})/?$")
_COUNT = re.compile(r"\(?\d[\d.,\s]*(?:[kKmM]\b)?\+?\s*([^\W\d_]{2,20}(?: [^\W\d_]{2,12})?)\)?")
_RANK = re.compile(r"[#№(]?\s*(\d{1,6})\s*[.):]?")
_FRACTION = re.compile(r"\d[.,]\d\d?(?!\d|\s?[kKmM万千]\b|[万千])")  # a rating is no count
_ONE_DIGIT = str.maketrans("0123456789", "2" * 10)  # which digits they are makes no difference
_LONGEST_COUNTER = 30  # characters
_NEARLY_ALL = 0.8
_CELLS_READ = 3
# SQLite's keywords that cannot be bare names, and the words that `where` and exports keep.
_RESERVED = frozenset(
    """add all alter and as autoincrement between case cast check collate commit constraint create
    cross current_date current_time current_timestamp default deferrable delete distinct drop else
    escape except exists false foreign from full glob group having in index indexed inner insert
    intersect into is isnull join key left like limit match natural not nothing notnull null old on
    or order outer primary raise references regexp returning right rowid select set table then to
    transaction true union unique update using values when where""".split()  # noqa: SIM905
)


def name_columns(
    types: Mapping[Column, FieldType], chances: Mapping[Column, float], title: Column | None
) -> dict[Column, str]:
    """In the order given, but for the title and its link, which lead.

    A contested name such as `price` goes to the column that is likeliest to be asked for.
    """
    links = [column for column in types if column.source == "link"]
    link = max(links, key=lambda c: chances[c] + _is_written_on(title, c), default=None)
    names = {link: "link"} if link else {}
    for column in sorted(types, key=lambda c: (c is not title, c in links, -chances[c])):
        if column not in names:
            is_link = column.source == "link"
            wishes = (
                _link_wishes(column, names) if is_link else _wishes(column, types[column], title)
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


def unit_of(column: Column) -> str | None:
    """The word after the number, as in "12 comments", if nearly all cells are of that form."""
    found = [_COUNT.fullmatch(cell.text) for cell in column.sample]
    units = Counter(match[1].lower() for match in found if match)
    is_one_word = len({unit[:3] for unit in units}) == 1  # singular and plural start alike
    return (
        max(units, key=len) if is_one_word and units.total() >= _NEARLY_ALL * len(found) else None
    )


def is_volatile(column: Column, kind: FieldType, language: str | None) -> bool:
    """Ranks, counters and relative times move by themselves."""
    if kind not in ("text", "number", "date"):
        return False
    return _is_rank(column) or _is_counter(column, kind) or _is_relative(column, kind, language)


def _wishes(column: Column, kind: FieldType, title: Column | None) -> Iterator[str]:
    """The names that would suit, best first."""
    if kind != "image":
        yield identifier(header_of(column.element) or "")
    if column is title:
        yield "title"
    if kind == "price":
        yield _ROLE_NAMES.get(role_of(column.filled[0], frozenset()), "")
    if kind in ("price", "date", "availability", "image"):
        yield kind
    if column.attribute == "datetime":
        yield "datetime"
    label = _label_of(column).lower()
    if _NAME_LIKE.fullmatch(label):
        yield "author" if label in lexicon.BYLINES else identifier(label)
    yield from (lexicon.NAMES[word] for word in _markup_words(column) if word in lexicon.NAMES)
    for name, form in lexicon.FORMS.items() if kind in ("text", "number") else ():
        least = 0.3 if name == "company" else 0.6  # only some firms give their legal form
        if sum(bool(form.search(c.text[:100])) for c in column.sample) >= least * len(
            column.sample
        ):
            yield name
    if kind == "number":
        yield (
            "rank" if _is_rank(column) else identifier(unit_of(column) or _link_word(column) or "")
        )
    yield from (lexicon.NAMES[word] for word in _link_words(column) if word in lexicon.NAMES)
    if kind == "text" and mean_length(column) >= _PROSE_LENGTH:
        yield "summary"
    yield from map(identifier, _own_names(column))
    yield kind


def _label_of(column: Column) -> str:
    """Only what is marked as a label names a field: any word may happen to stand before one."""
    label, cell = column.annotation, column.filled[0]
    if not label or label.lower() in lexicon.BYLINES:
        return label or ""
    inner = innermost(cell)
    line = [inner, *islice(inner.iterancestors(), 2)]
    has_colon = re.search(rf"{re.escape(label)}\s*[:：]", visible_text(line[-1]))
    return label if has_colon or any(label_element(e) is not None for e in line) else ""


def _link_wishes(link: Column, names: Mapping[Column, str]) -> Iterator[str]:
    stems = [name for text, name in names.items() if _is_written_on(text, link)]
    stems += [identifier(header_of(link.element) or ""), *_own_names(link)]
    yield from (f"{stem}_link" for stem in stems if stem)
    yield "link"


def _first_free(wishes: Iterator[str], taken: set[str]) -> str:
    """Later wishes are dear to work out, and seldom needed."""
    first = next(filter(None, wishes))
    numbered = (f"{first}_{number}" for number in range(2, len(taken) + 3))
    return next(name for name in chain([first], wishes, numbered) if name and name not in taken)


def _is_written_on(text: Column | None, link: Column) -> bool:
    """By address, since a card often links its picture and its title to one place."""
    if text is None or text.is_address:
        return False
    pairs = [(a, b) for a, b in zip(text.cells, link.cells, strict=True) if a and b][:_CELLS_READ]
    anchors = ((anchor_of(a), element_of(b)) for a, b in pairs)
    return bool(pairs) and all(a is not None and a.get("href") == b.get("href") for a, b in anchors)


def _own_names(column: Column, least: float = 1.0) -> list[str]:
    """The names on the elements that hold this value and, at a weight of 1, nothing else."""
    cells = column.sample[:_CELLS_READ]
    counts: Counter[str] = Counter()
    for cell in cells:
        line = (element for element, weight in holders(cell, frozenset()) if weight >= least)
        found = (_names(hints_of(e), "sc-" in e.get("class", "")) for e in line)
        counts.update(dict.fromkeys(chain.from_iterable(found), 1))
    return [name for name, count in counts.items() if 2 * count > len(cells)]


def _markup_words(column: Column) -> list[str]:
    """The words in its own names, and after them those of the element around it."""
    return [word for name in _own_names(column, 0.5) for word in reversed(name.split("_"))]


@lru_cache(maxsize=2048)
def _names(hints: tuple[Hint, ...], is_styled: bool) -> tuple[str, ...]:
    """`card__post-date--small` gives `date`. A styled component's other class is a hash."""
    names = []
    for hint in hints:
        is_generated = is_styled and hint.name.isalnum()
        if (hint.cost < UTILITY and not is_generated) or hint.name == "author":
            part = hint.name.partition("--")[0].strip("_").rpartition("__")[2]
            words = [word.lower() for word in _WORD.findall(part.removeprefix("views-"))]
            if telling := [word for word in words if word not in lexicon.VAGUE and len(word) > 2]:
                names.append("_".join(telling[-2:]))
    return tuple(names)


def _addresses(column: Column) -> list[str]:
    anchors = map(anchor_of, column.sample[:_CELLS_READ])
    return ["" if anchor is None else anchor.get("href", "") for anchor in anchors]


def _link_word(column: Column) -> str | None:
    """The word that ends every link on the column, as `#comments` does on a number."""
    ends = [_LAST_WORD.search(address) for address in _addresses(column)]
    words = {end and end[1] for end in ends}
    return words.pop() if len(words) == 1 and len(ends) > 1 else None


def _link_words(column: Column) -> Iterable[str]:
    """The words that every link on the column has in its path, such as `user` or `tag`."""
    paths = [re.findall(r"(?<=/)[a-z]+(?=[/.?])", address) for address in _addresses(column)]
    return [word for word in paths[0][::-1] if all(word in path for path in paths)]


def _is_rank(column: Column) -> bool:
    """Numbers that count up with the rows. Those that count down are ids, newest first."""
    found = [_RANK.fullmatch(cell.text) for cell in column.filled]
    numbers = [int(match[1]) for match in found if match]
    steps = [after - before for before, after in pairwise(numbers)]
    if len(numbers) < _NEARLY_ALL * len(found) or not steps or numbers[0] % 5 > 1:
        return False
    return numbers[0] <= 1001 and min(steps) >= 0 and 2 * steps.count(1) > len(steps)


def _is_counter(column: Column, kind: FieldType) -> bool:
    texts = [cell.text for cell in column.sample]
    counts = [t for t in texts if len(t) <= _LONGEST_COUNTER and any(map(str.isdigit, t))]
    if kind == "date" or 2 * len(counts) <= len(texts) or any(map(_FRACTION.search, counts)):
        return False
    if 2 * sum(bool(lexicon.COUNTED.search(text)) for text in counts) > len(counts):
        return True
    label = lexicon.RESULTS.sub("", column.annotation or "")
    clues = [label, unit_of(column) or "", _link_word(column) or "", *_markup_words(column)]
    return kind == "number" and bool(lexicon.COUNTED.search(" ".join(clues)))


def _is_relative(column: Column, kind: FieldType, language: str | None) -> bool:
    """One relative time marks a date, as lists write "2 hours ago" only for their newest."""
    texts = [cell.text for cell in column.sample[: None if kind == "date" else _CELLS_READ]]
    if kind == "number" and all(text[-1].isdigit() for text in texts):
        return False
    forms = Counter(t.translate(_ONE_DIGIT) for t in texts if len(t) <= 3 * _LONGEST_COUNTER)
    relative = sum(count for form, count in forms.items() if is_relative(form, language))
    return relative > (0 if kind == "date" else len(texts) / 2)
