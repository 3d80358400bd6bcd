"""A figure's text as a reader takes it: without a former price, with cents and notes set off."""

import re
from copy import deepcopy

from islm_watch.page.text import visible_text
from islm_watch.page.tree import Element

_STRUCK_TAGS = frozenset({"del", "s", "strike"})
_STRUCK_CLASS = re.compile(r"(?<!no-)(?<!non-)(?<!not-)(?:(?<![a-z])s|S)trike(?!r)")
_FORMER = re.compile(
    r"line-through|strike|(?<![a-z])(?:old|was|compare|original)(?![a-z])", re.IGNORECASE
)
_CENTS = re.compile(r"\s*\d\d(?:\s?[^\d\s%.,]{1,3})?[\s*]*")
_NAMES_CENTS = re.compile(r"cent(?!er|r)|decimal|fraction|minor|penn(?:y|ies)|pence|sup", re.I)
_RAISED, _APART = "\ue000", "\ue001"  # private characters that mark where such an element starts
_NOTE = "\ue002"  # and where raised digits start that are no cents
_NOTED = re.compile(rf"(?P<figure>\d[\d.,]*+ ?%?)?{_NOTE}(?P<digits>\d+)")
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_SPLIT = re.compile(
    r"(?<![\d.,])(?P<whole>\d{1,3}(?:[.,' ]\d{3})+|\d+)"
    rf"(?:[.,]?(?P<sign> ?[€$£])? ?{_RAISED}|{_APART})(?P<cents>\d\d)(?!\d)"
)


def is_struck(element: Element) -> bool:
    if element.tag in _STRUCK_TAGS:
        return True
    return any(
        "line-through" in value or name.endswith("strike") or (name == "class" and _is_cut(value))
        for name, value in element.items()
    )


def _is_cut(classes: str) -> bool:
    return "trike" in classes and bool(_STRUCK_CLASS.search(classes))


def figure_text(element: Element, *, is_price: bool) -> str:
    """`384<sup>1</sup>` is 384 with a footnote, and not 3841."""
    read = price_text if is_price else visible_text
    if not len(element) or element.find(".//sup") is None:
        return read(element)
    marked = deepcopy(element)
    for raised in list(marked.iterdescendants("sup")):
        digits = visible_text(raised)
        if digits.isdecimal() and not (is_price and len(digits) == 2):
            raised[:], raised.text = [], _NOTE + digits
    return _NOTED.sub(_set_off, read(marked))


def _set_off(found: re.Match[str]) -> str:
    """What may as well be a power or decimals stays raised, and is not read as a value."""
    figure, digits = found["figure"] or "", found["digits"]
    if not figure:
        return digits
    is_note = len(digits) == 1 and figure != "10"
    return f"{figure.rstrip()} [{digits}]" if is_note else figure + digits.translate(_SUPERSCRIPTS)


def price_text(element: Element) -> str:
    """All of the text where nothing else is left: the field may be the former price itself."""
    if not len(element):
        return visible_text(element)
    if any(map(_is_former, element.iterdescendants())):
        current = deepcopy(element)
        for former in list(filter(_is_former, current.iterdescendants())):
            former.clear(keep_tail=True)
        if any(map(str.isdigit, text := _with_cents(current))):
            return text
    return _with_cents(element)


def _with_cents(element: Element) -> str:
    """`$159<sup>98</sup>` is $159.98: the style sheet draws the decimal mark, or nothing does."""
    if not any(_CENTS.fullmatch(part.text or "") for part in element.iterdescendants()):
        return visible_text(element)
    marked = deepcopy(element)
    for part in marked.iterdescendants():
        if _CENTS.fullmatch(part.text or ""):
            is_set_off = part.tag in ("sup", "small") or _NAMES_CENTS.search(part.get("class", ""))
            part.text = (_RAISED if is_set_off else _APART) + (part.text or "").lstrip()
    text = _SPLIT.sub(_joined, visible_text(marked))
    text = re.sub(rf"(?<=\d){_RAISED}", " ", text)  # a footnote's number is no further decimal
    return text.replace(_RAISED, "").replace(_APART, "")


def _joined(found: re.Match[str]) -> str:
    """Without thousands marks, so that all of a column has one decimal mark."""
    whole = re.sub(r"\D", "", found["whole"])
    return f"{whole}.{found['cents']}{found['sign'] or ''}"


def _is_former(element: Element) -> bool:
    return is_struck(element) or bool(_FORMER.search(element.get("class", "")))
