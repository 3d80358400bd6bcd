"""Run a rule tree on the pages of one list."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from islm_watch.errors import PageError
from islm_watch.identity import Raw
from islm_watch.page.cells import Cell, keep_part, read_cells
from islm_watch.page.selectors import select
from islm_watch.page.tree import Element, Page
from islm_watch.rules.paragraphs import paragraphs_of
from islm_watch.rules.scope import in_scope, is_emptied
from islm_watch.rules.tree import FieldRule, RuleTree

MOST_RECORDS = 50_000  # on one page

Hits = dict[str, list[Cell]]  # all that each field's path found in one block


@dataclass
class Extraction:
    rules: RuleTree
    pages: list[Page]  # narrowed to the watch's scope
    heads: list[Element] = field(default_factory=list)
    hits: list[Hits] = field(default_factory=list)
    rows: list[Raw] = field(default_factory=list)
    skipped: int = 0  # blocks that were no records: blank, or without a required field

    def cells(self, name: str) -> list[Cell]:
        """The values that a field has, with their elements."""
        return [hits[name][0] for hits in self.hits if hits[name]]

    def texts(self, name: str) -> list[str]:
        return [cell.text for cell in self.cells(name)]


def extract(pages: Sequence[Page], rules: RuleTree) -> Extraction:
    extraction = Extraction(rules, [in_scope(page, rules) for page in pages])
    required = [rule.name for rule in rules.live_fields if rule.required]
    for page in extraction.pages[: 1 if rules.is_single else None]:
        # An item may slide onto the next page between two requests, and so come twice.
        on_earlier_pages = {repr(row) for row in extraction.rows}
        for head, hits in _blocks(page, rules):
            row = _row(hits, rules)
            if not _is_record(row, required):
                extraction.skipped += 1
            elif not on_earlier_pages or repr(row) not in on_earlier_pages:
                extraction.heads.append(head)
                extraction.hits.append(hits)
                extraction.rows.append(row)
    return extraction


def read_block(page: Page, head: Element, rules: RuleTree) -> tuple[Raw, Hits]:
    """One block of a list, whether it is a record or not."""
    hits = _hits(page, head, rules)
    return _row(hits, rules), hits


def _blocks(page: Page, rules: RuleTree) -> Iterator[tuple[Element, Hits]]:
    if rules.text:
        yield from _paragraph_blocks(page, rules.fields[0])
        return
    heads = [page.root] if rules.records is None else select(rules.records, page.root)
    _refuse_too_many(len(heads))
    for head in heads:
        if not is_emptied(head):
            yield head, _hits(page, head, rules)


def _paragraph_blocks(page: Page, rule: FieldRule) -> Iterator[tuple[Element, Hits]]:
    paragraphs = list(paragraphs_of(page.body))
    _refuse_too_many(len(paragraphs))
    for text, element in paragraphs:
        kept = keep_part(text, rule.regex) if rule.regex else text
        if kept and element is not None:
            yield element, {rule.name: [Cell(kept, element)]}


def _refuse_too_many(count: int) -> None:
    if count > MOST_RECORDS:
        raise PageError(f"the page holds {count:,} records; the limit is {MOST_RECORDS:,}")


def _hits(page: Page, head: Element, rules: RuleTree) -> Hits:
    return {rule.name: _read(head, rule, page) for rule in rules.fields}


def _row(hits: Hits, rules: RuleTree) -> Raw:
    return {rule.name: _raw(rule, hits[rule.name]) for rule in rules.fields}


def _read(head: Element, rule: FieldRule, page: Page) -> list[Cell]:
    if rule.lost or rule.source != "list":
        return []
    return read_cells(head, rule.path, rule.type, rule.regex, page.base_url)


def _raw(rule: FieldRule, cells: list[Cell]) -> str | list[str] | None:
    if not cells:
        return None
    return [cell.text for cell in cells] if rule.many else cells[0].text


def _is_record(row: Raw, required: list[str]) -> bool:
    return any(row.values()) and all(map(row.get, required))
