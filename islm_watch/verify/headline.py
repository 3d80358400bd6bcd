"""How far a value stands from the page's headline: a page's own facts stand near it."""

from bisect import bisect_left
from functools import cached_property

from rapidfuzz import fuzz

from islm_watch.identity.spelling import bare_text
from islm_watch.page.tree import Element, Page

_LONGEST_HEADING = 300
_FIRST_RANK = 30  # what being an h1 adds to a heading's likeness to the title, out of 100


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
