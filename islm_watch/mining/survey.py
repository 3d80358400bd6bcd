"""What each segment of a contour is made of, measured once so that any list is cheap to judge."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate

from islm_watch.mining.contour import Contour
from islm_watch.page.text import UNSHOWN

# Bit sets wrap around at this width, so that a page of ever new names still costs linear time.
_BITS = [1 << place for place in range(1021)]
_WIDTH = len(_BITS)
_NO_CONTENT = UNSHOWN | {"svg", "select", "datalist", "textarea", "iframe"}
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_DIGIT = re.compile(r"\d")
_WIDE_SCRIPT_FROM = "\u2e80"  # Chinese, Japanese and Korean say as much in half the characters

# Traits are the lowest bits of a signature.
TEXT, LINK, IMAGE, DIGIT, HEADING, CONTROL, DATA_CELL = _BITS[:7]
CONTENT = TEXT | LINK | IMAGE
_TRAITS_OF_TAG = {"img": IMAGE, "input": CONTROL, "select": CONTROL, "td": DATA_CELL}
_TRAITS_OF_TAG |= dict.fromkeys(_HEADINGS, HEADING)
_FIRST_NAME_BIT = 7


@dataclass(eq=False)
class Survey:
    """Lists indexed by node. A running total gives a subtree's sum as `total[end] - total[node]`."""

    contour: Contour
    shown: list[int]  # the nodes that hold something to see
    classes: list[tuple[str, ...]]  # less those that only one element has
    paths: list[int]  # the same for elements with the same tags from the root down
    signatures: list[int]  # the subtree's traits, tags and classes
    slots: list[int]  # the kinds of place in which the subtree has text
    text: list[int]  # running total of characters
    novel_text: list[float]  # the same, with a repeated text shared among its occurrences
    link_text: list[int]
    pieces: list[int]  # running total of text nodes


def survey_of(contour: Contour) -> Survey:
    classes, marks = _names(contour)
    paths = _paths(contour)
    texts = _texts(contour)
    count = len(marks)
    sizes, novel, pieces, slots = [0] * count, [0.0] * count, [0] * count, [0] * count
    occurrences = Counter([text for _, _, text in texts])
    kinds: dict[tuple[int, tuple[str, ...]], int] = {}
    for node, holder, text in texts:
        size = len(text) * (2 if text[len(text) // 2] >= _WIDE_SCRIPT_FROM else 1)
        sizes[node] += size
        novel[node] += size / occurrences[text]
        pieces[node] += 1
        marks[holder] |= TEXT | DIGIT if _DIGIT.search(text) else TEXT
        kind = kinds.setdefault((paths[holder], classes[holder]), len(kinds))
        slots[holder] |= _BITS[kind % _WIDTH]
    link_sizes = [0] * count
    text = list(accumulate(sizes, initial=0))
    for node, tag in enumerate(contour.tags):
        if tag == "a" and contour.elements[node].get("href"):
            marks[node] |= LINK
            link_sizes[node] = text[contour.ends[node]] - text[node]
    signatures = contour.gathered(marks)
    return Survey(
        contour,
        shown=[node for node in range(1, count) if signatures[node] & CONTENT],
        classes=classes,
        paths=paths,
        signatures=signatures,
        slots=contour.gathered(slots),
        text=text,
        novel_text=list(accumulate(novel, initial=0.0)),
        link_text=list(accumulate(link_sizes, initial=0)),
        pieces=list(accumulate(pieces, initial=0)),
    )


def _names(contour: Contour) -> tuple[list[tuple[str, ...]], list[int]]:
    """Each element's shared classes, and its tag and those classes as a bit set."""
    written = [element.get("class") or "" for element in contour.elements]
    uses: Counter[str] = Counter()
    for attribute, count in Counter(written).items():
        for name in attribute.split():
            uses[name] += count
    shared = {
        text: tuple([name for name in text.split() if uses[name] > 1]) for text in set(written)
    }
    places: dict[str, int] = {}
    marks = {}
    for tag, attribute in dict.fromkeys(zip(contour.tags, written, strict=True)):
        mark = _TRAITS_OF_TAG.get(tag, 0)
        for name in (f"<{tag}", *shared[attribute]):
            place = places.setdefault(name, len(places))
            mark |= _BITS[_FIRST_NAME_BIT + place % (_WIDTH - _FIRST_NAME_BIT)]
        marks[tag, attribute] = mark
    return (
        [shared[attribute] for attribute in written],
        [marks[kind] for kind in zip(contour.tags, written, strict=True)],
    )


def _paths(contour: Contour) -> list[int]:
    numbers: dict[tuple[int, str], int] = {}
    paths = [0] * len(contour.tags)
    for node, (parent, tag) in enumerate(zip(contour.parents, contour.tags, strict=True)):
        paths[node] = numbers.setdefault((paths[parent], tag), len(numbers) + 1)
    return paths


def _texts(contour: Contour) -> list[tuple[int, int, str]]:
    """Each text node, with the element that it is counted for and the one that holds it.

    Text after an element counts for that element: in a flat list it belongs to the record.
    """
    texts = []
    tags, parents, ends = contour.tags, contour.parents, contour.ends
    skip_until = 0
    for node, element in enumerate(contour.elements):
        if node < skip_until:
            continue
        if tags[node] in _NO_CONTENT:
            skip_until = ends[node]
        elif (text := element.text) and (text := text.strip()):
            texts.append((node, node, text if "  " not in text else " ".join(text.split())))
        if (text := element.tail) and node and (text := text.strip()):
            texts.append(
                (node, parents[node], text if "  " not in text else " ".join(text.split()))
            )
    return texts
