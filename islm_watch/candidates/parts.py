"""Columns that are a part of a text: between labels or separators, or where a value stands."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TypeAlias

from islm_watch.candidates.alignment import Column
from islm_watch.candidates.labels import spread
from islm_watch.identity import packed, plain_text
from islm_watch.lexicon.fields import BYLINES
from islm_watch.page.cells import Cell
from islm_watch.values.amounts import find_amounts
from islm_watch.values.dates import sole_date
from islm_watch.values.folding import fold, plain
from islm_watch.values.kind import text_kind
from islm_watch.values.model import FieldType

LONGEST_WHOLE = 250  # characters; longer texts are prose, whose commas separate nothing
_SAMPLED = 12
_SHARED = 0.8  # of the sampled texts must have a separator or label
_MOST_PARTS = 4
_PART_COST = 1.0
_SEPARATORS = (r"\s[-–—]\s", r"\|", "[·•]", r"\s/\s", r"(?:：|:\s)", r"(?:，|,\s)", "[»›]")
_BRACKETS = (
    r"\(([^()]+)\)",
    r"^([^(]+)\(",
    r"[\[【]([^\]】]+)[\]】]",
    r"^[\[【][^\]】]+[\]】](.+)",
)
_TOKEN = re.compile(r"[^\W\d_]+|\d+|\S")
_JOINING_WORD = re.compile(r"(?<=\s)[^\W\d_]{2,9}(?=:?\s)")
_EDGE = r"[\s\-–—|·•,:;/]*"
_NUMBER = r"[-−+]?\d+(?:[.,']\d+|\s\d{3}(?!\d))*"
_AMOUNT = re.compile(_NUMBER)
_CONTEXT = 2  # tokens on either side that a pattern may hold on to
_MOST_SHAPED = 12  # tokens; a longer value is free text, which has no shape
_PATTERNS_TRIED = 12
_FIGURES_CUT = 3

Span: TypeAlias = tuple[int, int]


def parts_of(column: Column, *, at_words: bool = True) -> Iterator[Column]:
    """`at_words` also cuts at any word that the texts share, as only a sought field justifies."""
    texts = [cell.text for cell in spread(column.filled, _SAMPLED)]
    if not texts or sorted(map(len, texts))[len(texts) // 2] > LONGEST_WHOLE:
        return
    if len(texts) > 1 and len(set(texts)) == 1:
        return
    for pattern in dict.fromkeys(_patterns(texts, at_words)):
        part = cut(column, pattern)
        if len(part.filled) >= _SHARED * len(column.filled) and part.texts != column.texts:
            yield part


def typed_parts(column: Column, kind: FieldType, language: str | None) -> Iterator[Column]:
    """The date, price or number that stands among other words."""
    text = column.filled[len(column.filled) // 2].text
    for span in _typed_spans(text, kind, language):
        yield from _best_cut(column, {column.texts.index(text): span}, kind, language)


def known_part(column: Column, known: Sequence[str | None], kind: FieldType) -> Iterator[Column]:
    """The part where most records show their known value among other words."""
    pairs = enumerate(zip(column.texts, known, strict=True))
    both = [(row, text, value) for row, (text, value) in pairs if text and value][:_SAMPLED]
    spans = {
        row: span
        for row, text, value in both
        if len(value) < len(text) and (span := span_of(value, text))
    }
    if 2 * len(spans) > len(both):
        yield from _best_cut(column, spans, kind, None)


def span_of(value: str, text: str) -> Span | None:
    """Where a value stands in a text, in any case or spacing, but not inside a word or number."""
    wanted = plain_text(value)
    if wanted not in packed(text):
        return None
    letters = [plain_text(character) for character in text]
    places = [place for place, letter in enumerate(letters) for _ in letter]
    for found in re.finditer(re.escape(wanted), "".join(letters)) if wanted else ():
        start, end = places[found.start()], places[found.end() - 1] + 1
        if not _is_inside_token(text, start) and not _is_inside_token(text, end):
            return start, end
    return None


def _is_inside_token(text: str, place: int) -> bool:
    if not 0 < place < len(text):
        return False
    pair = text[place - 1 : place + 1]
    is_new_word = pair[0].islower() and pair[1].isupper()
    is_word = re.fullmatch(r"[A-Za-zÀ-ӿ]{2}", pair) and not is_new_word
    around = text[max(0, place - 2) : place + 1], text[place - 1 : place + 2]
    return bool(is_word or pair.isdigit() or any(re.fullmatch(r"\d[.,]\d", s) for s in around))


def _typed_spans(text: str, kind: FieldType, language: str | None) -> list[Span]:
    if len(text) > LONGEST_WHOLE or not any(map(str.isdigit, text)):
        return []
    if text_kind(text, language) != "text":
        return []
    if kind == "date":
        date = sole_date(fold(text), language) if len(fold(text)) == len(text) else None
        return [(date.start, date.end)] if date else []
    amounts = find_amounts(plain(text)) if len(plain(text)) == len(text) else []
    figures = [(a.start, a.end) for a in amounts if bool(a.sign) == (kind == "price")]
    return figures if len(amounts) <= _FIGURES_CUT else []


def _best_cut(
    column: Column, spans: dict[int, Span], kind: FieldType, language: str | None
) -> Iterator[Column]:
    """The pattern that gives the wanted spans, and a value in the most other records."""
    wanted = {i: plain_text((column.texts[i] or "")[slice(*span)]) for i, span in spans.items()}
    first = next(iter(spans))
    best, most = None, (0, 0)
    text = column.texts[first] or ""
    tried = _PATTERNS_TRIED if len(text) <= LONGEST_WHOLE else 1  # patterns backtrack
    for pattern in islice(patterns_for(text, spans[first], kind), tried):
        part = cut(column, pattern)
        agreed = sum(plain_text(part.texts[row] or "") == value for row, value in wanted.items())
        typed = sum(kind == "text" or kind == text_kind(c.text, language) for c in part.filled)
        if (agreed, typed) > most:
            best, most = part, (agreed, typed)
        if most == (len(wanted), len(column.filled)):
            break
    if best:
        yield best


def cut(column: Column, pattern: str) -> Column:
    """The column as it reads with a pattern whose first group is the value."""
    search = re.compile(pattern).search
    longest = 4 * LONGEST_WHOLE if len(column.cells) > 1 else len(column.filled[0].text)
    cells: list[Cell | None] = []
    for cell in column.cells:
        found = cell and len(cell.text) <= longest and search(cell.text)
        text = found[1].strip() if found else ""
        cells.append(Cell(text, cell.element) if cell and text else None)
    return Column(column.path, cells, "part", column.cost + _PART_COST, pattern, whole=column)


def _patterns(texts: list[str], at_words: bool) -> Iterator[str]:
    if len(texts) > 1:
        yield from _between_labels(texts, at_words)
        for word in (word for word in _joining_words(texts) if at_words or word in BYLINES):
            yield rf"^(.+?){_EDGE}\s{word}:?\s"
            yield rf"\s{word}:?\s(.+)$"
    for separator in _SEPARATORS:
        counts = sorted(len(re.findall(separator, text)) for text in texts)
        if usual := counts[int((1 - _SHARED) * len(counts))]:
            yield rf"^{_EDGE}(.+?){separator}"
            yield rf"{separator}(.+?){_EDGE}$"
            yield rf"^.*{separator}(.+)$"
            yield rf"^{_EDGE}(.+){separator}"
            for skipped in range(1, min(usual, _MOST_PARTS)):
                yield rf"^(?:.*?{separator}){{{skipped}}}(.+?){separator}"
    for pattern in _BRACKETS:
        if sum(bool(re.search(pattern, text)) for text in texts) >= _SHARED * len(texts):
            yield pattern


def _between_labels(texts: list[str], at_words: bool) -> Iterator[str]:
    tokens = [_TOKEN.findall(text) for text in texts]
    before = _shared_start(tokens)
    after = _shared_start([row[len(before) :][::-1] for row in tokens])[::-1]
    prefix, suffix = (r"\s*".join(map(re.escape, label)) for label in (before, after))
    is_label = "".join(before[-1:]) in (*":：|·•-–—",) or " ".join(before).lower() in BYLINES
    if prefix and (at_words or is_label):
        yield rf"^{prefix}(.+)$"
    if suffix and at_words:
        yield rf"^{prefix}(.+?){suffix}$"


def _shared_start(rows: Sequence[list[str]]) -> list[str]:
    """The tokens that nearly every text starts with. A digit is data, even where it is shared."""
    shared: list[str] = []
    least = max(2, _SHARED * len(rows))
    while True:
        position = len(shared)
        starts = Counter(row[position] for row in rows if len(row) > position + 1)
        token, count = starts.most_common(1)[0] if starts else ("", 0)
        if count < least or token.isdigit():
            return shared
        shared.append(token)
        rows = [row for row in rows if len(row) > position and row[position] == token]


def _joining_words(texts: list[str]) -> list[str]:
    """Words such as "by" and "on" that stand inside every text."""
    shared = set.intersection(*(set(_JOINING_WORD.findall(text)) for text in texts))
    return sorted(shared)[:_MOST_PARTS]


def patterns_for(text: str, span: Span, kind: FieldType) -> Iterator[str]:
    """Those that give exactly the span, the likeliest to hold on other texts first."""
    value = text[slice(*span)]
    lefts = _contexts(_TOKEN.findall(text[: span[0]]), is_left=True)
    rights = _contexts(_TOKEN.findall(text[span[1] :]), is_left=False)
    patterns = []
    for shape in _shapes(value, kind):
        patterns += [f"{left}({shape})" for left in lefts]
        patterns += [f"({shape}){right}" for right in rights] + [f"({shape})"]
    patterns += [f"{left}(.+?){right}" for left in lefts for right in rights]
    patterns += [f"^.*{left}(.+?){right}" for left in lefts if left != "^" for right in rights]
    patterns += [f"^(.+){right}" for right in rights]
    patterns += [f"{left}(\\S+)" for left in lefts] + [f"(\\S+){right}" for right in rights]
    return (p for p in patterns if (found := re.search(p, text)) and found[1].strip() == value)


def _contexts(tokens: list[str], *, is_left: bool) -> list[str]:
    if not tokens:
        return ["^" if is_left else "$"]
    contexts = []
    for size in range(1, min(_CONTEXT, len(tokens)) + 1):
        near = tokens[-size:] if is_left else tokens[:size]
        body = r"\s*".join(r"\d+" if token.isdigit() else _literal(token) for token in near)
        spaced = [rf"\s{body}\s"] if near in (["-"], ["/"]) else []  # also inside words and dates
        contexts += [*spaced, rf"{body}\s*" if is_left else rf"\s*{body}"]
    if len(tokens) <= _MOST_SHAPED and any(map(str.isdigit, tokens)):
        shape = r"\s*".join(map(_token_shape, tokens))
        contexts.append(rf"^{shape}\s*" if is_left else rf"\s*{shape}$")
    return contexts


def _literal(token: str) -> str:
    return rf"\b{token}\b" if token.isascii() and token.isalpha() else re.escape(token)


def _shapes(value: str, kind: FieldType) -> Iterator[str]:
    if kind in ("number", "price") and (amount := _AMOUNT.search(value)):
        before, after = value[: amount.start()].strip(), value[amount.end() :].strip()
        yield r"\s*".join(filter(None, [re.escape(before), _NUMBER, re.escape(after)]))
    elif any(map(str.isdigit, value)) and len(tokens := _TOKEN.findall(value)) <= _MOST_SHAPED:
        yield r"\s*".join(map(_token_shape, tokens)).replace(r"\s*\.", r"\.")
        if kind == "date":  # "May" is never shortened, so it has no full stop
            yield r"\.?\s*".join(_token_shape(token) for token in tokens if token != ".")


def _token_shape(token: str) -> str:
    return r"\d+" if token.isdigit() else r"[^\W\d_]+" if token.isalpha() else re.escape(token)
