"""What one text is, taken as a whole."""

import re
from functools import lru_cache

from islm_watch.values.amounts import find_amounts
from islm_watch.values.availability import is_stock_phrase
from islm_watch.values.date_words import NAMED_MOMENTS
from islm_watch.values.dates import is_date
from islm_watch.values.folding import CACHED_TEXTS, fold, plain
from islm_watch.values.model import FieldType
from islm_watch.values.numbers import is_free
from islm_watch.values.separators import possible_marks

LONGEST_TYPED = 48  # "Wednesday, 30 September 2026 at 10:30 am CEST" is about the longest
_ADDRESS = re.compile(r"(?:https?:)?//\S+")
_IMAGE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|svg)(?:$|[?#])", re.IGNORECASE)
_DIGIT = re.compile(r"\d")
_CODE = re.compile(r"0\d+")  # a number has no leading zero


def text_kind(text: str, language: str | None = None) -> FieldType:
    """Strict: words around a value make it text, so "SKU 12345" is no number."""
    if text.startswith(("http", "//")) and _ADDRESS.fullmatch(text):
        if "schema.org/" in text and is_stock_phrase(text):
            return "availability"
        return "image" if _IMAGE.search(text) else "url"
    return _short_kind(text, language) if len(text) <= LONGEST_TYPED else "text"


@lru_cache(maxsize=CACHED_TEXTS)
def _short_kind(text: str, language: str | None) -> FieldType:
    if _DIGIT.search(text):
        if kind := _amount_kind(plain(text)):
            return kind
        if is_date(text, language):
            return "date"
    elif is_free(text):
        return "price"
    elif (folded := fold(text)).removeprefix("the ") in NAMED_MOMENTS or (
        folded.endswith(" ago") and is_date(text, language)
    ):
        return "date"
    return "availability" if is_stock_phrase(text) else "text"


def _amount_kind(text: str) -> FieldType | None:
    amounts = find_amounts(text)
    if len(amounts) != 1:
        return None
    amount = amounts[0]
    if text[: amount.start].strip("(~≈ ") or text[amount.end :].strip(")%*+ –"):
        return None
    if not possible_marks(amount.digits) or _CODE.fullmatch(amount.digits):
        return None
    return "price" if amount.sign else "number"
