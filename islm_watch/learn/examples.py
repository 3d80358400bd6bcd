"""Where an example stands on a page, though it was typed with other spacing or case."""

import re
from datetime import UTC, datetime
from enum import IntEnum
from functools import cache, lru_cache
from typing import NamedTuple, TypeAlias
from urllib.parse import unquote

from rapidfuzz import fuzz

from islm_watch.candidates.alignment import Source, readings_of, source_of
from islm_watch.candidates.columns import ADDRESS_TYPES
from islm_watch.candidates.parts import span_of
from islm_watch.errors import RuleError
from islm_watch.page.cells import keep_part
from islm_watch.page.links import absolute
from islm_watch.page.text import UNSHOWN, collapse
from islm_watch.page.tree import Element, Page
from islm_watch.rules.spec import FieldSpec
from islm_watch.values.folding import fold
from islm_watch.values.infer import learn_format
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
_NEAREST = 3  # texts that are named in place of an example that is missing
_SHOWN = 100  # characters of each
_SAME_KIND = 30  # out of 100: for a price that has changed, another price is nearer than a word


class Match(IntEnum):
    NONE = 0
    PART = 1  # among other words
    VALUE = 2  # the same number or date, written otherwise
    TRIMMED = 3  # bar punctuation or a currency at its ends
    SAME = 4  # bar spacing and case


class Hit(NamedTuple):
    match: Match
    source: Source
    text: str


Hits: TypeAlias = dict[Element, Hit]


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
        return Match.PART if self._packed in other and span_of(self.text, text) else Match.NONE

    def match_reading(self, suffix: str, text: str) -> Match:
        """For what an element offers, which the user's own pattern has yet to cut."""
        if self.field.regex:
            text = keep_part(text, self.field.regex)
        match = self.match(text, is_address=source_of(suffix) in ("link", "image"))
        return Match.NONE if self.field.regex and match == Match.PART else match

    def as_shown(self, hits: Hits) -> tuple[FieldType, str]:
        """Its type and its text, as the page writes it where it matches best."""
        hit = max(hits.values(), key=lambda hit: (hit.match, hit.source != "attribute"))
        if hit.source in ADDRESS_TYPES or self.kind in ("url", "image"):
            kind = self.field.type or ADDRESS_TYPES.get(hit.source, "text")
            return kind, hit.text if kind == "text" else absolute(hit.text, self._page.base_url)
        if hit.match == Match.PART:
            return self.kind, self.text
        text = keep_part(hit.text, self.field.regex) if self.field.regex else hit.text
        return self.field.type or text_kind(text, self._page.language), text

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
            if match and (element not in found or match > found[element].match):
                found[element] = Hit(match, source_of(suffix), text)
        parents = {element.getparent() for element in found}
        return {e: hit for e, hit in found.items() if hit.match > Match.PART or e not in parents}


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


def missing_example(page: Page, example: Example, texts: PageTexts) -> str:
    wants_address = example.kind in ("url", "image")
    offered = dict.fromkeys(
        absolute(text, page.base_url) if wants_address else text
        for _, suffix, text in texts.readings
        if (source_of(suffix) in ("link", "image")) == wants_address
    )
    best = sorted(offered, key=lambda text: -_nearness(example, text))[: 4 * _NEAREST]
    # The text of the record around a near value is near too, and says nothing new.
    nearest = [t for n, t in enumerate(best) if not any(b in t for b in best[:n])][:_NEAREST]
    reason = f"the example of `{example.field.name}`, {_quoted(example.text)}, is not on the page"
    return f"{reason} (nearest: {', '.join(map(_quoted, nearest))})" if nearest else reason


def _nearness(example: Example, text: str) -> float:
    is_same_kind = example.kind != "text" and text_kind(text) == example.kind
    return fuzz.ratio(example.text.casefold(), text.casefold()) + _SAME_KIND * is_same_kind


def _quoted(text: str) -> str:
    return f'"{text}"' if len(text) <= _SHOWN else f'"{text[: _SHOWN - 1]}…"'
