"""The page around the records. An empty list stands in its usual frame; an outage page does not."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from rapidfuzz import fuzz

from islm_watch.candidates.markup import is_aside
from islm_watch.candidates.paths import element_path
from islm_watch.identity import bare_text
from islm_watch.page.selectors import select
from islm_watch.page.text import UNSHOWN, collapse, is_hidden
from islm_watch.page.tree import Element, Page
from islm_watch.rules.extract import Extraction
from islm_watch.verify.layout import place_of
from islm_watch.verify.model import Digests, Frame, digest_of, digests, split

_MOST_TEXTS = 600
_ENDING = 8  # texts
_WHOLE = 0.9  # of the texts; a few, such as the day of the week, always move
_USUAL_FRAME = 0.7  # of its texts are still there
_MAY_BE_HIDDEN = ("descendant::*/@hidden/..", "descendant::*/@style/..")  # quicker than a test
_NUMBERS = re.compile(r"\d+")
_LONGEST_HEADING = 300
_FIRST_RANK = 30  # what being an h1 adds to a heading's likeness to the title, out of 100


@dataclass(frozen=True)
class FrameMatch:
    kept: float  # the share of the frame's texts that are still there
    same_title: bool
    new_texts: list[tuple[str, Element]]

    @property
    def is_usual(self) -> bool:
        return self.kept >= _USUAL_FRAME


def learn_frame(extraction: Extraction, page: Page) -> Frame:
    """`page` is the whole first page, whatever the watch's scope."""
    own = {cell.text for hits in extraction.hits for cells in hits.values() for cell in cells}
    is_list = extraction.rules.records is not None
    texts = [text for text, _ in shown_texts(page.body, extraction.heads if is_list else ())]
    around = frame_digests(text for text in texts[: 2 * _MOST_TEXTS] if text not in own)
    shown = (f.name for f in extraction.rules.fields if f.type not in ("url", "image"))
    inside = sum(len(text) for name in shown for text in extraction.texts(name))
    parent = extraction.heads[0].getparent() if is_list and extraction.heads else None
    return Frame(
        title=page.title,
        texts="".join(split(around)[:_MOST_TEXTS]),
        size=sum(map(len, texts)) + inside * is_list,
        container=None if parent is None else element_path(extraction.pages[0], parent),
        distances=_distances(extraction) if extraction.rules.is_single else {},
        ending=_ending(extraction, page, texts),
        language=page.language,
    )


def _ending(extraction: Extraction, page: Page, texts: list[str]) -> Digests:
    """Texts after the data that stand nowhere else. A pager's links come and go, so not those."""
    after = texts_after(extraction, page)[-_ENDING:]
    counts = Counter(texts)
    return frame_digests(
        text
        for text, element in after
        if counts[text] == 1 and (not is_in_link(element) or is_aside(element, None))
    )


def texts_after(extraction: Extraction, page: Page) -> list[tuple[str, Element]]:
    """What the whole page shows after the last thing that was read from it."""
    read = extraction.heads_on(extraction.pages[0])[-1:]
    if extraction.rules.is_single:
        cells = (cell for rule in extraction.rules.fields for cell in extraction.cells(rule.name))
        read = [cell.element for cell in cells if cell.element is not None]
    if not read or page.kind != "html":
        return []
    last = page.root
    for index in max(map(place_of, read)):
        last = last[index]
    after: list[tuple[str, Element]] = []
    for element in (last, *last.iterancestors()):
        for sibling in (element, *element.itersiblings()):
            if sibling is not element and not is_hidden(sibling):
                after += shown_texts(sibling)
            if (parent := sibling.getparent()) is not None and (sibling.tail or "").strip():
                after.append((collapse(sibling.tail or ""), parent))
    return after


def begins_as_usual(frame: Frame, page: Page) -> bool:
    """The frame is whole up to some point, and there the page stops, shorter than usual."""
    shown = set(split(frame_digests(text for text, _ in shown_texts(page.body))))
    kept = [digest in shown for digest in split(frame.texts)]
    start = kept[: len(kept) - kept[::-1].index(True)] if any(kept) else []
    is_whole = bool(start) and sum(start) >= _WHOLE * len(start)
    size = sum(len(text) for text, _ in shown_texts(page.body))
    return is_whole and size < frame.size and shown.isdisjoint(split(frame.ending))


def notes_on(page: Page, frame: Frame) -> list[str]:
    """What the page newly says in words, outside its menus and links."""
    heading = page.body.find(".//h1")
    return [
        text
        for text, element in match_frame(frame, page).new_texts
        if any(map(str.isalpha, text))
        and not is_in_link(element)
        and not is_aside(element, heading)
    ]


def is_in_link(element: Element) -> bool:
    return element.tag == "a" or next(element.iterancestors("a"), None) is not None


def frame_digests(texts: Iterable[str]) -> Digests:
    """Without their numbers, which move while the frame stays."""
    return digests(_NUMBERS.sub("", text) for text in texts)


def _distances(extraction: Extraction) -> dict[str, int]:
    headline = Headline(extraction.pages[0])
    firsts = {
        name: cells[0].element for hits in extraction.hits for name, cells in hits.items() if cells
    }
    return {name: headline.distance(e) for name, e in firsts.items() if e is not None}


def match_frame(frame: Frame, page: Page) -> FrameMatch:
    known = set(split(frame.texts))
    texts = [(_digest(text), text, element) for text, element in shown_texts(page.body)]
    kept = known.intersection(digest for digest, _, _ in texts)
    return FrameMatch(
        kept=len(kept) / len(known) if known else 1.0,
        same_title=is_same_title(frame, page),
        new_texts=[(text, element) for digest, text, element in texts if digest not in known],
    )


def share_in_frame(frame: Frame, texts: Collection[str]) -> float:
    known = set(split(frame.texts))
    return sum(_digest(text) in known for text in texts) / max(1, len(texts))


def is_same_title(frame: Frame, page: Page) -> bool:
    return _NUMBERS.sub("", frame.title) == _NUMBERS.sub("", page.title)


def shown_texts(root: Element, without: Collection[Element] = ()) -> Iterator[tuple[str, Element]]:
    """Each text node that the markup does not hide, with the element that holds it."""
    hidden = [e for path in _MAY_BE_HIDDEN for e in select(path, root) if is_hidden(e)]
    skipped = {inner for top in (*hidden, *root.iter(*UNSHOWN), *without) for inner in top.iter()}
    for element in root.iter():
        if (text := element.text) and not text.isspace() and element not in skipped:
            yield collapse(text), element
        if (tail := element.tail) and not tail.isspace() and element is not root:
            parent = element.getparent()
            if parent is not None and parent not in skipped:
                yield collapse(tail), parent


def _digest(text: str) -> str:
    return digest_of(_NUMBERS.sub("", text))


class Headline:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._order = {element: index for index, element in enumerate(page.root.iter())}
        self._texts = [
            index for element, index in self._order.items() if (element.text or "").strip()
        ]

    def distance(self, element: Element) -> int:
        """In texts."""
        return abs(self._position(element) - self._own_position)

    def between(self, one: Element, other: Element) -> int:
        return abs(self._position(one) - self._position(other))

    def _position(self, element: Element) -> int:
        return bisect_left(self._texts, self._order.get(element, 0))

    @cached_property
    def _own_position(self) -> int:
        title = bare_text(self._page.title)

        def likeness(heading: Element) -> float:
            text = bare_text(" ".join("".join(heading.itertext()).split())[:_LONGEST_HEADING])
            return fuzz.ratio(text, title) + _FIRST_RANK * (heading.tag == "h1") if text else 0

        heading = max(self._page.body.iter("h1", "h2"), key=likeness, default=None)
        return 0 if heading is None else self._position(heading)
