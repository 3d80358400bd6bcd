"""A digest of each record's markup. A block with a known digest need not be read again."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from hashlib import sha1

from lxml import etree

from islm_watch import __version__
from islm_watch.identity import Raw, Record
from islm_watch.page.tree import Element, Page
from islm_watch.rules.extract import Extraction
from islm_watch.rules.tree import RuleTree
from islm_watch.serial import to_json
from islm_watch.verify.model import Fingerprint

# A path that may reach beyond the record's siblings: upwards, onwards, or from the root,
# which a slash means after anything but a step, such as the operators `*` and `div`.
_REACHES_OUT = re.compile(
    r"\.\.|ancestor|(?:parent|preceding|following)\s*::|\b(?:id|lang|stated)\s*\("
    r"|(?<![\w.)\]*/])/|(?:[\w.)\]*]\s*\*|[\w.*]\s+[a-z]+|[)\]\d]\s*[a-z]+)/"
)
_DIGEST_LENGTH = 16
_UNMEASURED = 0.25  # of the records; a column's features are those of most of its values


def take_fingerprint(extraction: Extraction) -> Fingerprint:
    """Of a list whose columns have just been measured. Empty where a field may read anywhere."""
    rules, pages = extraction.rules, extraction.pages
    is_list = rules.records is not None and pages[0].format == "html"
    if not is_list or any(_reaches_out(rule.path) for rule in rules.fields):
        return Fingerprint()
    digests = [d for page in pages for d in block_digests(page, extraction.heads_on(page), rules)]
    return fingerprint_of(extraction, digests, int(_UNMEASURED * len(digests)))


def fingerprint_of(extraction: Extraction, digests: Sequence[str], allowance: int) -> Fingerprint:
    return Fingerprint(" ".join(digests), _reading(extraction.rules, extraction.rows), allowance)


def known_rows(before: Fingerprint, rules: RuleTree, records: Sequence[Record]) -> dict[str, Raw]:
    """By their blocks' digests. Empty after a rollback or an upgrade, or for other rules."""
    rows = [record.raw for record in records]
    if not before.blocks or before.reading != _reading(rules, rows):
        return {}
    return dict(zip(before.blocks.split(), rows, strict=True))


def block_digests(page: Page, heads: Sequence[Element], rules: RuleTree) -> Iterator[str]:
    """Of all that the fields can read: the block or its siblings too, and a link around it."""
    reads_siblings = any("-sibling" in rule.path for rule in rules.fields)
    outsides: dict[Element | None, bytes] = {}
    places: dict[Element, int] = {}
    for head in heads:
        parent = head.getparent()
        if parent not in outsides:
            around = [link.get("href") for link in head.iterancestors("a")]
            outsides[parent] = f"{page.base_url} {around}".encode(errors="replace")
            if reads_siblings and parent is not None:
                outsides[parent] += digest(_written(parent)).encode()
                places |= {child: place for place, child in enumerate(parent)}
        own = b"%d" % places[head] if head in places else _written(head)
        yield digest(outsides[parent] + own)


def digest(data: bytes) -> str:
    return sha1(data, usedforsecurity=False).hexdigest()[:_DIGEST_LENGTH]


def _reading(rules: RuleTree, rows: Sequence[Raw]) -> str:
    return digest(to_json([__version__, rules, rows]).encode())


@lru_cache(maxsize=2048)
def _reaches_out(path: str) -> bool:
    return bool(_REACHES_OUT.search(path))


def _written(element: Element) -> bytes:
    return etree.tostring(element, encoding="utf-8", with_tail=False)
