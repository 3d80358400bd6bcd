"""Learn from a whole column what its type is, and how it writes its values."""

from collections import Counter
from collections.abc import Iterable

from islm_watch.values.dates import learn_date_format, sole_date
from islm_watch.values.folding import LONGEST_VALUE, fold, plain
from islm_watch.values.kind import text_kind
from islm_watch.values.model import FieldType, ValueFormat
from islm_watch.values.numbers import sole_number, sole_price
from islm_watch.values.separators import learn_mark

_AGREEMENT = 0.8  # of a column; the rest may be "on request" or "TBA"
_SAMPLE = 60  # texts that decide a type; a format is learned from all
_LONGEST_WORDING = 24  # characters around a value, as in "Last updated on"
_BLANKS = frozenset({"", "-", "--", "–", "—", "?", "n/a", "na", "none", "null", "tba", "tbd"})


def infer_type(texts: Iterable[str | None], language: str | None = None) -> FieldType:
    filled = [text for text in texts if text and text.lower() not in _BLANKS]
    sample = filled[:: len(filled) // _SAMPLE + 1]
    if not sample:
        return "text"
    kinds = Counter(text_kind(text, language) for text in sample)
    if kinds["price"] >= kinds["number"]:
        kinds["price"] += kinds.pop("number", 0)
    if kinds["url"] > kinds["image"]:
        kinds["url"] += kinds.pop("image", 0)
    elif kinds["image"]:
        kinds["image"] += kinds.pop("url", 0)
    kind, count = kinds.most_common(1)[0]
    if kind != "text" and count >= _AGREEMENT * len(sample):
        return kind
    return _type_among_words(sample, language)


def learn_format(
    field_type: FieldType,
    texts: Iterable[str | None],
    language: str | None = None,
    locale: str | None = None,
) -> ValueFormat:
    """The data decides; `locale`, and after it the page's language, settle what it cannot."""
    if field_type not in ("number", "price", "date"):
        return ValueFormat()
    filled = [text for text in dict.fromkeys(texts) if text and len(text) <= LONGEST_VALUE]
    if field_type == "date":
        return learn_date_format(filled, language, locale)
    find = sole_price if field_type == "price" else sole_number
    amounts = [amount for text in filled if (amount := find(plain(text)))]
    return ValueFormat(decimal=learn_mark(amounts, language, locale), language=locale or language)


def _type_among_words(texts: list[str], language: str | None) -> FieldType:
    """A price or date, if nearly every text has one and the few words around it repeat."""
    needed = _AGREEMENT * len(texts)
    short = [t for t in texts if len(t) <= 3 * _LONGEST_WORDING and any(map(str.isdigit, t))]
    if len(short) < needed:
        return "text"
    prices = [
        text[: price.start] + text[price.end :]
        for text in map(plain, short)
        if (price := sole_price(text)) and price.sign
    ]
    if len(prices) >= needed and _is_wording(prices):
        return "price"
    dates = [
        text[: found.start] + text[found.end :]
        for text in map(fold, short)
        if (found := sole_date(text, language)) and not text[: found.start].endswith("v")
    ]
    is_dated = len(dates) >= needed and any(map(str.strip, dates)) and _is_wording(dates)
    return "date" if is_dated else "text"


def _is_wording(rests: list[str]) -> bool:
    variants = {rest.strip() for rest in rests} - {""}
    return len(variants) <= max(1, len(rests) // 3) and all(
        len(variant) <= _LONGEST_WORDING for variant in variants
    )
