"""Digests of all the markup that a list's extraction and verification depend on.

While they stay the same, so would the results: a page whose clock or advert moved needs no more.
"""

import re
from collections.abc import Iterator, Sequence
from hashlib import sha1

from lxml import etree
from msgspec.structs import replace

from islm_watch.identity.record import Record
from islm_watch.page.selectors import select
from islm_watch.page.tree import Element, Page
from islm_watch.rules.tree import RuleTree
from islm_watch.serial import to_json
from islm_watch.verify.model import Imprint
from islm_watch.verify.wave_extent import neighbours

# A path that may reach beyond the record's siblings: upwards, onwards, or from the root.
_REACHES_OUT = re.compile(r"\.\.|ancestor|parent::|preceding::|following::|\bid\(|(?<![\w.)\]*/])/")


def imprint_of(pages: Sequence[Page], rules: RuleTree) -> Imprint | None:
    """None for rules that read more than the list's own region."""
    paths = (rule.path for rule in rules.fields)
    if not rules.records or rules.within or rules.exclude or any(map(_REACHES_OUT.search, paths)):
        return None
    markup = b"\0".join(part for page in pages for part in _markup(page, rules.records))
    return Imprint(_digest(markup), _digest(markup.translate(None, b"0123456789")))


def of_records(imprint: Imprint, records: Sequence[Record]) -> Imprint:
    """Tied to what was read, so that it vouches for no other list, as after a rollback."""
    return replace(imprint, records=_digest(to_json([record.raw for record in records]).encode()))


def _markup(page: Page, records_path: str) -> Iterator[bytes]:
    heads = select(records_path, page.root)
    yield f"{page.base_url} {page.language} {len(heads)}".encode()
    if not heads:
        return
    region = _region(heads)
    yield repr([(above.tag, above.items()) for above in region.iterancestors()]).encode()
    for element in (region, *neighbours(page, heads)):
        yield etree.tostring(element, encoding="utf-8", with_tail=False)


def _region(heads: list[Element]) -> Element:
    """The smallest element around all the records, with a table's header."""
    around_last = set(heads[-1].iterancestors())
    region = next((above for above in heads[0].iterancestors() if above in around_last), heads[0])
    parent = region.getparent()
    return parent if parent is not None and region.tag == "tbody" else region


def _digest(data: bytes) -> str:
    return sha1(data, usedforsecurity=False).hexdigest()[:20]
