"""What each segment of a contour is made of, measured once so that any list is cheap to judge."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate

from islm_watch.candidates.contour import Contour, bit_for
from islm_watch.candidates.markup import is_boilerplate_landmark, is_named_boilerplate
from islm_watch.page.text import UNSHOWN, collapse, is_hidden
from islm_watch.page.tree import Element

# Traits are the lowest bits of a signature; tags and classes take the others.
_TRAIT_BITS = 10
TEXT, LINK, IMAGE, DIGIT, HEADING, LINKED_HEADING, DATA_CELL = map(bit_for, range(7))
DATE, PRICE, CONTROL = map(bit_for, range(7, _TRAIT_BITS))
LANDMARK, NAMED, HIDDEN = 1, 2, 4  # how the markup sets an element apart from the content
_CONTENT = TEXT | LINK | IMAGE
_TRAIT_OF_TAG = {"img": IMAGE, "td": DATA_CELL, "time": DATE, "input": CONTROL, "select": CONTROL}
_TRAIT_OF_TAG |= {f"h{level}": HEADING for level in range(1, 7)}

_NO_CONTENT = UNSHOWN | {"svg", "select", "datalist", "textarea", "iframe"}
_MOST_SLOTS = 120  # only their number in one record matters, and that is small
_NEAR = 12  # elements into a link, within which its heading stands
_DIGIT = re.compile(r"\d")
_DATE = re.compile(r"\d[-/.:年月]\d\d?[-/.月日 ]|\b\d\d[-/:]\d\d\b|\b(?:19|20)\d\d\b")
_PRICE = re.compile(r"[$€£¥₹₽₩₺￥元円원]|\d[.,]\d\d\b(?![./-])")
_SHORT = 60  # characters; a figure in a longer text is no field
_LAYOUT_SHARE = 0.6  # of the page's text: on an element this large, "sidebar" names the layout
_WIDE_SCRIPTS_FROM = "\u2e80"  # Chinese, Japanese and Korean say as much in half the characters


@dataclass(eq=False)
class Survey:
    """Lists indexed by node. From a running total, a subtree has `total[end] - total[node]`."""

    contour: Contour
    shown: list[int]  # the nodes that hold something to see
    classes: list[tuple[str, ...]]  # less those that only one element has
    paths: list[int]  # the same for elements with the same tags from the root down
    signatures: list[int]  # the subtree's traits, tags and classes, as a bit set
    slots: list[int]  # the kinds of place in which the subtree has text, as a bit set
    boilerplate: list[int]  # LANDMARK, NAMED and HIDDEN, where an ancestor is
    links: list[str | None]  # where the first link in the subtree leads
    text: list[int]  # running total of characters
    novel_text: list[float]  # the same, with a repeated text shared among its occurrences
    pieces: list[int]  # running total of text nodes


def survey_of(contour: Contour) -> Survey:
    classes, marks = _names(contour)
    paths, texts = _paths(contour), _texts(contour)
    for _, holder, text in texts:
        marks[holder] |= _figures(text) if _DIGIT.search(text) else TEXT
    signatures = contour.gathered(marks)
    sizes, novel_text, pieces = _totals(texts, len(marks))
    shown = [node for node in range(1, len(marks)) if signatures[node] & _CONTENT]
    containers = [node for node in shown if pieces[contour.ends[node]] - pieces[node] > 1]
    return Survey(
        contour,
        shown=shown,
        classes=classes,
        paths=paths,
        signatures=signatures,
        slots=_slots(contour, [holder for _, holder, _ in texts], paths, classes),
        boilerplate=_boilerplate(contour, containers, sizes),
        links=_first_links(contour),
        text=sizes,
        novel_text=novel_text,
        pieces=pieces,
    )


def _figures(text: str) -> int:
    if len(text) > _SHORT:
        return TEXT | DIGIT
    return TEXT | DIGIT | (DATE if _DATE.search(text) else PRICE if _PRICE.search(text) else 0)


def _boilerplate(contour: Contour, containers: list[int], text: list[int]) -> list[int]:
    ends, elements = contour.ends, contour.elements
    flags = [0] * len(ends)
    for node in containers:
        if flags[node] & (LANDMARK | HIDDEN):
            continue
        element, end = elements[node], ends[node]
        is_small = text[end] - text[node] <= _LAYOUT_SHARE * text[-1]
        if is_small and _hides(element):
            start = _outermost_wrapper(contour, node)
            flags[start:end] = [HIDDEN] * (end - start)
        # A name speaks only of what is inside: a "recommended" card stays in its list.
        elif is_boilerplate_landmark(element):
            flags[node + 1 : end] = [LANDMARK] * (end - node - 1)
        elif not flags[node] and is_small and is_named_boilerplate(element):
            flags[node + 1 : end] = [NAMED] * (end - node - 1)
    return flags


def _hides(element: Element) -> bool:
    """Decoys and a slider's clones are hidden from screen readers, if not from the markup."""
    return element.get("aria-hidden") == "true" or is_hidden(element)


def _outermost_wrapper(contour: Contour, node: int) -> int:
    parents, ends = contour.parents, contour.ends
    while node and parents[node] == node - 1 and ends[node - 1] == ends[node]:
        node -= 1
    return node


def _first_links(contour: Contour) -> list[str | None]:
    links: list[str | None] = [None] * len(contour.tags)
    for start in [node for node, tag in enumerate(contour.tags) if tag == "a"]:
        href, node = contour.elements[start].get("href", ""), start
        while node >= 0 and links[node] is None and len(href) > 1 and href[:11] != "javascript:":
            links[node], node = href, contour.parents[node]
    return links


def _names(contour: Contour) -> tuple[list[tuple[str, ...]], list[int]]:
    """Each element's shared classes, and its tag and those classes as a bit set.

    Within one page a hashed class that recurs is as good a witness as any. It is paths that must
    not rely on one.
    """
    written = [element.get("class") or "" for element in contour.elements]
    shared = _shared_classes(written)
    kinds = list(zip(contour.tags, written, strict=True))
    numbers: dict[str, int] = {}
    marks = {}
    for tag, attribute in dict.fromkeys(kinds):
        mark = _TRAIT_OF_TAG.get(tag, 0)
        for name in (f"<{tag}>", *shared[attribute]):
            mark |= bit_for(numbers.setdefault(name, len(numbers))) << _TRAIT_BITS
        marks[tag, attribute] = mark
    own = list(map(marks.__getitem__, kinds))
    _mark_links(contour, own)
    return list(map(shared.__getitem__, written)), own


def _mark_links(contour: Contour, marks: list[int]) -> None:
    for node in [node for node, tag in enumerate(contour.tags) if tag == "a"]:
        if href := contour.elements[node].get("href"):
            near = marks[contour.parents[node]]
            for inner in range(node + 1, min(contour.ends[node], node + _NEAR)):
                near |= marks[inner]
            marks[node] |= LINK | LINKED_HEADING if near & HEADING and href[0] != "#" else LINK


def _shared_classes(attributes: list[str]) -> dict[str, tuple[str, ...]]:
    counts = Counter(attributes)
    uses: dict[str, int] = {}
    for attribute, count in counts.items():
        for name in attribute.split():
            uses[name] = uses.get(name, 0) + count
    return {text: tuple([name for name in text.split() if uses[name] > 1]) for text in counts}


def _paths(contour: Contour) -> list[int]:
    numbers: dict[tuple[int, str], int] = {}
    paths = [0] * len(contour.tags)
    for node, (parent, tag) in enumerate(zip(contour.parents, contour.tags, strict=True)):
        paths[node] = numbers.setdefault((paths[parent], tag), len(numbers) + 1)
    return paths


def _texts(contour: Contour) -> list[tuple[int, int, str]]:
    """Each text node, after the element that it counts for and the one that holds it.

    Text that follows an element counts for that element: in a flat list it is the record's.
    """
    texts = []
    tags, parents, ends = contour.tags, contour.parents, contour.ends
    skip_until = 0
    for node, element in enumerate(contour.elements):
        if node < skip_until:
            continue
        if tags[node] in _NO_CONTENT:
            skip_until = ends[node]
        elif (text := element.text) and not text.isspace():
            texts.append((node, node, collapse(text)))
        if (text := element.tail) and node and not text.isspace():
            texts.append((node, parents[node], collapse(text)))
    return texts


def _totals(
    texts: list[tuple[int, int, str]], count: int
) -> tuple[list[int], list[float], list[int]]:
    sizes, novel, pieces = [0] * (count + 1), [0.0] * (count + 1), [0] * (count + 1)
    occurrences = Counter([text for _, _, text in texts])
    for node, _, text in texts:
        size = len(text)
        if text[size // 2] >= _WIDE_SCRIPTS_FROM:
            size *= 2
        sizes[node + 1] += size
        novel[node + 1] += size / occurrences[text]
        pieces[node + 1] += 1
    return list(accumulate(sizes)), list(accumulate(novel)), list(accumulate(pieces))


def _slots(
    contour: Contour, holders: list[int], paths: list[int], classes: list[tuple[str, ...]]
) -> list[int]:
    """A place is known by its tags and classes; a table's cell is also a place by its column."""
    numbers: dict[object, int] = {}
    slots = [0] * len(paths)
    for holder in holders:
        number = numbers.setdefault((paths[holder], classes[holder]), len(numbers))
        slots[holder] = 1 << number % _MOST_SLOTS
    slots = contour.gathered(slots)
    for row in [node for node, tag in enumerate(contour.tags) if tag == "tr"]:
        cells = [cell for cell in contour.children(row) if slots[cell]]
        if len(cells) > slots[row].bit_count():
            slots[row] = (1 << min(len(cells), _MOST_SLOTS)) - 1
    return slots
