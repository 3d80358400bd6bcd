"""Selector hints: an element's classes and naming attributes, by how well they last."""

import re
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from islm_watch.page.selectors import has_class, literal
from islm_watch.page.tree import Element

# What it costs a path to rely on a hint: the likelier it is to change, the dearer.
NAMED, CLASS, STEM, UTILITY, HASHED = 0.9, 1.0, 1.3, 2.2, 6.0

_NAMING = frozenset({"id", "itemprop", "itemtype", "property", "role", "rel", "name", "headers"})
_NAME_LIKE = re.compile(r"[A-Za-z][A-Za-z_:./ -]{1,59}")
_GENERATOR = re.compile(r"(css|sc|jsx|jss|svelte|astro|emotion|styled|makeStyles|ng-tns)-")
_STYLED_COMPONENT = re.compile(r"(?<![^\s-])sc-")
_LETTER_HASH = re.compile(r"(?=[a-z]+[A-Z])[A-Za-z]{5,7}")
_BROKEN_AD = re.compile(r"(?<=a)-(?=d)", re.IGNORECASE)  # so that advert blockers let it be
_SAYABLE = re.compile(r"(?=.{3}).*[aeiouy]", re.IGNORECASE)
_SEGMENT = re.compile(r"[^_-]+")
_MIXED = re.compile(r"\d[A-Za-z]+\d|[A-Za-z]\d+[A-Za-z]|^\d+[A-Za-z]{3}|\d{3}|[+=]")
_WORDS = re.compile(
    r"[A-Z]?[a-z]{2,}(?:[A-Z][a-z]+)*(?:[A-Z]{2,4})?\d?|[A-Z]+\d?|[a-z][A-Z][a-z]{3,}"
)
_STATE = re.compile(
    r"(?:^|[-_])(?:odd|even|first|last|active|selected|current|open|loaded|lazyloaded)$"
    r"|^(?:tag|category|is|has)-|^(?:row|alt|bg)-?\d$",
    re.IGNORECASE,
)
_UTILITY = re.compile(
    r"[:\[/!]|^-?(?:[mp][trblxyse]?|[whdzfg]|gap|space|min|max|col|span|offset|order|top|left|right"
    r"|inset|text|font|leading|tracking|bg|border|rounded|shadow|flex|grid|items|justify|align"
    r"|self|overflow|float|pull|opacity|transition|duration|object|line|color|fw|fs|lh)-"
    r"|^(?:flex|grid|block|inline|inline-block|inline-flex|hidden|relative|absolute|row|col|left"
    r"|right|clearfix|container|truncate|border|rounded|shadow|group|uppercase|underline|grow"
    r"|center|small|bold|span\d+|f\d)$"
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_a-zA-Z]+")
_cost = attrgetter("cost")


class Hint(NamedTuple):
    cost: float
    predicate: str  # XPath, without the brackets
    name: str  # the class, stem or attribute value


def hints_of(element: Element) -> tuple[Hint, ...]:
    """The element's hints, most lasting first."""
    found: tuple[Hint, ...] = ()
    for name, value in element.items():
        if name == "class":
            hints = _ranked_class_hints(value)
        elif (name in _NAMING or name.startswith("data-")) and len(value) < 64:
            hints = _attribute_hints(name, value)
        else:
            continue
        if hints:
            found = tuple(sorted(found + hints, key=_cost)) if found else hints
    return found


def stable_classes(element: Element) -> tuple[str, ...]:
    """The class names, less hashed, numbered and passing ones; a hashed name gives its stem."""
    return _stable_classes(element.get("class", ""))


def markup_words(element: Element) -> frozenset[str]:
    """The words in which the page's author named the element: `postDate` gives post and date."""
    return _markup_words(hints_of(element))


@lru_cache(maxsize=2048)
def _markup_words(hints: tuple[Hint, ...]) -> frozenset[str]:
    return frozenset().union(*(words_of(hint.name) for hint in hints if hint.cost < UTILITY))


@lru_cache(maxsize=2048)
def words_of(name: str) -> frozenset[str]:
    return frozenset(word.lower() for word in _WORD.findall(name) if len(word) > 1)


@lru_cache(maxsize=2048)
def _stable_classes(classes: str) -> tuple[str, ...]:
    return tuple(hint.name for hint in _class_hints(classes) if hint.cost < HASHED)


@lru_cache(maxsize=2048)
def _ranked_class_hints(classes: str) -> tuple[Hint, ...]:
    return tuple(sorted(_class_hints(classes), key=_cost))


@lru_cache(maxsize=2048)
def _attribute_hints(name: str, value: str) -> tuple[Hint, ...]:
    if not _NAME_LIKE.fullmatch(value) or not re.fullmatch(r"[a-z][a-z-]*", name):
        return ()
    if _hash_start(value) is not None:
        return ()
    says_little = name in ("role", "rel") or " " in value or value in ("true", "false")
    cost = UTILITY if says_little else NAMED if name in _NAMING or "test" in name else STEM
    return (Hint(cost, f"@{name}={literal(value)}", value.rpartition("/")[2]),)


@lru_cache(maxsize=2048)
def _class_hints(classes: str) -> tuple[Hint, ...]:
    names = dict.fromkeys(re.findall(r"[^ \t\r\n]+", classes))
    is_styled = bool(_STYLED_COMPONENT.search(classes))
    return tuple(hint for name in names for hint in _hints_of_class(name, is_styled))


@lru_cache(maxsize=2048)
def _hints_of_class(name: str, is_styled: bool) -> tuple[Hint, ...]:
    if _UTILITY.search(name):
        return (Hint(UTILITY, has_class(name), name),)
    exact = Hint(HASHED, has_class(name), name)
    if _STATE.search(name) or _is_letter_hash(name, is_styled):
        return (exact,)
    start = _hash_start(name)
    if start is None:
        return (Hint(CLASS, has_class(name), name),)
    stem = name[:start]
    if sum(map(str.isalpha, stem)) < 4 or _SEGMENT.findall(name)[-1].isdigit() > ("sc-" in name):
        return (exact,)
    return Hint(STEM, f"contains(concat(' ',@class),{literal(f' {stem}')})", stem), exact


def _is_letter_hash(name: str, is_styled: bool) -> bool:
    """styled-components writes a few letters of any case, which may fall like `camelCase`."""
    if not _LETTER_HASH.fullmatch(_BROKEN_AD.sub("", name)):
        return False
    pieces = _WORD.findall(name)
    return is_styled or (len(pieces) > 2 and not any(map(_SAYABLE.match, pieces)))


def _hash_start(name: str) -> int | None:
    """Where the generated part of a name begins, if it has one."""
    if _GENERATOR.match(name):
        return 0
    for segment in _SEGMENT.finditer(name):
        text = segment[0]
        if len(text) >= 3 and (
            _MIXED.search(text) or (len(text) > 3 and not _WORDS.fullmatch(text))
        ):
            return segment.start()
    return None
