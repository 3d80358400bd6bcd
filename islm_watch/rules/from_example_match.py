"""Where an example stands on a page, though it was typed with other spacing or case."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from enum import IntEnum
from functools import cache, lru_cache
from typing import TypeAlias
from urllib.parse import unquote

from islm_watch.errors import RuleError
from islm_watch.mining.column_model import Source
from islm_watch.mining.columns import readings_of, source_of
from islm_watch.page.cells import keep_part
from islm_watch.page.links import absolute
from islm_watch.page.text import UNSHOWN, collapse
from islm_watch.page.tree import Element, Page
from islm_watch.rules.spec import FieldSpec
from islm_watch.values.folding import fold
from islm_watch.values.infer import infer_type, learn_format
from islm_watch.values.kind import LONGEST_TYPED, text_kind
from islm_watch.values.model import FieldType, Value
from islm_watch.values.read import read_value

_LONGEST_HOLDER = 1500  # characters beside the example, in a text that it is said to be a part of
_LONGEST_PARAGRAPH = 50_000  # these are read though longer, as they seldom nest
_PARAGRAPHS = ("p", "pre", "blockquote")
_LOOKALIKES = str.maketrans("‘`´“”„«»–—", '\'\'\'"""""--')
_EDGES = "-·•|:,;.›*"
_ANY_TIME = datetime(2000, 1, 1, tzinfo=UTC)  # relative dates are only compared with each other
_TYPED = ("number", "price", "date")


class Match(IntEnum):
    NONE = 0
    PART = 1  # among other words
    VALUE = 2  # the same number or date, written otherwise
    TRIMMED = 3  # bar punctuation or a currency at its ends
    SAME = 4  # bar spacing and case


Hits: TypeAlias = dict[Element, Match]


@lru_cache(maxsize=4096)
def packed(text: str) -> str:
    return "".join(fold(text).casefold().translate(_LOOKALIKES).split())


class Example:
    """One field's example, and how well a text matches it."""

    def __init__(self, page: Page, field: FieldSpec) -> None:
        self.field, self.text = field, collapse(field.example or "")
        self._page = page
        self.kind: FieldType = field.type or text_kind(self.text, page.language)
        self._packed = packed(self.text)
        if not self._packed:
            raise RuleError(f"the example of `{field.name}` has no visible text")
        self._address = self._as_address(self.text)
        self._value = self._value_of(self.text) if self.kind in _TYPED else None

    def match(self, text: str, *, is_address: bool = False) -> Match:
        if is_address:
            return self._match_address(text)
        if self.kind in ("url", "image"):
            return Match.NONE if " " in text or "/" not in text else self._match_address(text)
        other = packed(text)
        if other == self._packed:
            return Match.SAME
        if other.strip(_EDGES) == (self._packed.strip(_EDGES) or None):
            return Match.TRIMMED
        if self._value is not None and self._is_same_value(text):
            is_price = self.kind != "date" and self._packed in other  # typed without its currency
            return Match.TRIMMED if is_price else Match.VALUE
        return Match.PART if self._packed in other and self.span_in(text) else Match.NONE

    def match_reading(self, suffix: str, text: str) -> Match:
        """For what an element offers, which the user's own pattern has yet to cut."""
        if self.field.regex:
            text = keep_part(text, self.field.regex)
        match = self.match(text, is_address=source_of(suffix) in ("link", "image"))
        return Match.NONE if self.field.regex and match == Match.PART else match

    def type_in(self, source: Source, texts: Sequence[str]) -> FieldType:
        """The type that the user gave, else that of the column where the example was found."""
        addresses: dict[Source, FieldType] = {"link": "url", "image": "image"}
        return self.field.type or addresses.get(source) or infer_type(texts, self._page.language)

    def span_in(self, text: str) -> tuple[int, int] | None:
        """Where the example stands in a text, other than inside a word or a number."""
        letters = [packed(character) for character in text]
        places = [place for place, letter in enumerate(letters) for _ in letter]
        for found in re.finditer(re.escape(self._packed), "".join(letters)):
            start, end = places[found.start()], places[found.end() - 1] + 1
            if not _is_inside_token(text, start) and not _is_inside_token(text, end):
                return start, end
        return None

    def _match_address(self, text: str) -> Match:
        if self.kind not in ("url", "image", "text") or (self.field.type == "text"):
            return Match.NONE
        if self.kind == "text" and not re.search(r"[/?]|\.\w", self.text):
            return Match.NONE
        address = self._as_address(text)
        if address == self._address:
            return Match.SAME
        return Match.VALUE if address.partition("?")[0] == self._address else Match.NONE

    def _as_address(self, text: str) -> str:
        address = absolute(text, self._page.base_url)
        return "".join(unquote(address).split()).partition("//")[2].rstrip("/") or address

    def _is_same_value(self, text: str) -> bool:
        if len(text) > LONGEST_TYPED or not any(map(str.isdigit, text)):
            return False
        kind = text_kind(text, self._page.language)
        is_alike = kind == self.kind or {kind, self.kind} == {"number", "price"}
        return is_alike and bool(self._value_of(text, kind) == self._value)

    def _value_of(self, text: str, kind: FieldType | None = None) -> Value:
        form = learn_format(kind or self.kind, [text], self._page.language)
        value = read_value(text, kind or self.kind, form, _ANY_TIME).value
        return value.partition("T")[0] if isinstance(value, str) else value


class PageTexts:
    """Every value that the page's elements offer, read once for all examples."""

    def __init__(self, page: Page, longest: int) -> None:
        self.readings = [
            (element, suffix, text)
            for element in _small_elements(page.root, 2 * longest + _LONGEST_HOLDER)
            for suffix, text in readings_of(element)
            if text
        ]

    def hits(self, example: Example) -> Hits:
        """The elements that offer the example; of those that hold it as a part, the inmost."""
        found: Hits = {}
        match_of = cache(example.match_reading)
        for element, suffix, text in self.readings:
            match = match_of(suffix, text)
            if match > found.get(element, Match.NONE):
                found[element] = match
        parents = {element.getparent() for element in found}
        return {e: match for e, match in found.items() if match > Match.PART or e not in parents}


def _small_elements(root: Element, longest: int) -> list[Element]:
    """In page order. Reading every ancestor's text as well would be quadratic on a deep page."""
    sizes: dict[Element, int] = {}
    for element in reversed(list(root.iter())):
        own = 0 if element.tag in UNSHOWN else len((element.text or "").strip())
        sizes[element] = own + sum(sizes[c] + len((c.tail or "").strip()) + 1 for c in element)
    return [
        element
        for element, size in reversed(sizes.items())
        if element.tag not in UNSHOWN
        and size
        <= (_LONGEST_PARAGRAPH if element.tag in _PARAGRAPHS or not len(element) else longest)
    ]


def _is_inside_token(text: str, place: int) -> bool:
    if not 0 < place < len(text):
        return False
    pair = text[place - 1 : place + 1]
    is_word = re.fullmatch(r"[A-Za-zÀ-ӿ]{2}", pair) and not (
        pair[0].islower() and pair[1].isupper()
    )
    around = text[max(0, place - 2) : place + 1], text[place - 1 : place + 2]
    return bool(is_word or pair.isdigit() or any(re.fullmatch(r"\d[.,]\d", s) for s in around))
