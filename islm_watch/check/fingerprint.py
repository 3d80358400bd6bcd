"""Digests of all the markup that a list's extraction and verification depend on.

While they stay the same, so would the results: a page whose clock or advert moved needs no more,
and of a list with one new price only that record is read.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from hashlib import sha1

from lxml import etree

from islm_watch.identity import Record
from islm_watch.page.selectors import select
from islm_watch.page.tree import Element, Page
from islm_watch.rules.tree import RuleTree
from islm_watch.serial import to_json
from islm_watch.verify.model import Fingerprint
from islm_watch.verify.wave_extent import neighbours

# A path that may reach beyond the record's siblings: upwards, onwards, or from the root.
_REACHES_OUT = re.compile(r"\.\.|ancestor|parent::|preceding::|following::|\bid\(|(?<![\w.)\]*/])/")
_DIGEST_LENGTH = 16


class ListMarkup:
    """A fingerprint's `markup` is the digest of the whole, and then that of each block."""

    def __init__(self, pages: Sequence[Page], records_path: str, *, by_block: bool) -> None:
        found = [(page, select(records_path, page.root)) for page in pages]
        self.blocks = [(page, head) for page, heads in found for head in heads] if by_block else []
        self._markup = b"\0".join(part for page, heads in found for part in _markup(page, heads))
        self._whole = _digest(self._markup)

    def is_as(self, before: Fingerprint) -> bool:
        return before.markup.startswith(self._whole)

    def has_shape_of(self, before: Fingerprint) -> bool:
        """Whether at most digits have moved."""
        return self._shape == before.shape

    def moved_blocks(self, before: Fingerprint) -> list[int] | None:
        """The places that hold other markup than they did, if there are as many as there were."""
        were = before.markup.split()[1:]
        if not were or len(were) != len(self._digests):
            return None
        return [place for place, was in enumerate(were) if was != self._digests[place]]

    def first_new_block(self, before: Fingerprint) -> int | None:
        were = set(before.markup.split())
        return next((place for place, now in enumerate(self._digests) if now not in were), None)

    def fingerprint(self, records: Sequence[Record]) -> Fingerprint:
        return Fingerprint(" ".join([self._whole, *self._digests]), self._shape, digest_of(records))

    @cached_property
    def _shape(self) -> str:
        return _digest(self._markup.translate(None, b"0123456789"))

    @cached_property
    def _digests(self) -> list[str]:
        return [_block_digest(page, head) for page, head in self.blocks]


def markup_of(pages: Sequence[Page], rules: RuleTree) -> ListMarkup | None:
    """None for rules that read more than the list's own region."""
    paths = [rule.path for rule in rules.fields]
    if not rules.records or rules.within or rules.exclude or any(map(_reaches_out, paths)):
        return None
    return ListMarkup(pages, rules.records, by_block=not any("-sibling" in p for p in paths))


def digest_of(records: Sequence[Record]) -> str:
    """A fingerprint is tied to what was read: it vouches for no list that a rollback left."""
    return _digest(to_json([record.raw for record in records]).encode())


@lru_cache(maxsize=2048)
def _reaches_out(path: str) -> bool:
    return bool(_REACHES_OUT.search(path))


def _markup(page: Page, heads: list[Element]) -> Iterator[bytes]:
    yield f"{page.base_url} {page.language} {len(heads)}".encode()
    if not heads:
        return
    region = _region(heads)
    yield repr([(above.tag, above.items()) for above in region.iterancestors()]).encode()
    yield from map(_written, (region, *neighbours(page, heads)))


def _region(heads: list[Element]) -> Element:
    """The smallest element around all the records, with a table's header."""
    around_last = set(heads[-1].iterancestors())
    region = next((above for above in heads[0].iterancestors() if above in around_last), heads[0])
    parent = region.getparent()
    return parent if parent is not None and region.tag == "tbody" else region


def _block_digest(page: Page, head: Element) -> str:
    """With what a link takes from outside the block."""
    around = [link.get("href") for link in head.iterancestors("a")]
    return _digest(f"{page.base_url} {around}".encode() + _written(head))


def _written(element: Element) -> bytes:
    return etree.tostring(element, encoding="utf-8", with_tail=False)


def _digest(data: bytes) -> str:
    return sha1(data, usedforsecurity=False).hexdigest()[:_DIGEST_LENGTH]
