"""Run a rule tree on the pages of one list."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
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

Hits = Mapping[str, list[Cell]]  # all that each field's path found in one block
_Read = tuple[Element, Raw, Hits]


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
        values = filter(None, [row[name] for row in self.rows])
        return [value[0] if isinstance(value, list) else value for value in values]

    def heads_on(self, page: Page) -> list[Element]:
        if len(self.pages) == 1:
            return self.heads
        return [head for head in self.heads if head.getroottree().getroot() is page.root]


def extract(pages: Sequence[Page], rules: RuleTree) -> Extraction:
    scoped = [in_scope(page, rules) for page in pages]
    if rules.text:
        return _gathered(rules, scoped, (_paragraph_blocks(page, rules) for page in scoped))
    read = scoped[: 1 if rules.is_single else None]
    return _gathered(rules, scoped, (_blocks(p, blocks_of(p, rules), rules, {}) for p in read))


def blocks_of(page: Page, rules: RuleTree) -> list[Element]:
    """The first element of each, on a page that is narrowed to the rules' scope."""
    heads = [page.root] if rules.records is None else select(rules.records, page.root)
    _refuse_too_many(len(heads))
    return [head for head in heads if not is_emptied(head)]


def read_blocks(
    rules: RuleTree, blocks: Mapping[Page, Sequence[Element]], known: Mapping[Element, Raw]
) -> Extraction:
    """As `extract`, but a block whose row is `known` is read only if its cells are asked for."""
    by_page = (_blocks(page, heads, rules, known) for page, heads in blocks.items())
    return _gathered(rules, list(blocks), by_page)


def read_block(page: Page, head: Element, rules: RuleTree) -> tuple[Raw, Hits]:
    """One block of a list, whether it is a record or not."""
    hits = {rule.name: _read(head, rule, page) for rule in rules.fields}
    return _row(hits, rules), hits


def _gathered(rules: RuleTree, pages: list[Page], by_page: Iterable[Iterable[_Read]]) -> Extraction:
    extraction = Extraction(rules, pages)
    required = [rule.name for rule in rules.live_fields if rule.required]
    for blocks in by_page:
        # An item may slide onto the next page between two requests, and so come twice.
        on_earlier_pages = {repr(row) for row in extraction.rows}
        for head, row, hits in blocks:
            if not _is_record(row, required):
                extraction.skipped += 1
            elif not on_earlier_pages or repr(row) not in on_earlier_pages:
                extraction.heads.append(head)
                extraction.hits.append(hits)
                extraction.rows.append(row)
    return extraction


def _blocks(
    page: Page, heads: Sequence[Element], rules: RuleTree, known: Mapping[Element, Raw]
) -> Iterator[_Read]:
    fields = {rule.name: rule for rule in rules.fields}
    for head in heads:
        if head in known:
            yield head, known[head], _Unread(page, head, fields)
        else:
            yield head, *read_block(page, head, rules)


@dataclass(slots=True)
class _Unread(Hits):
    page: Page
    head: Element
    fields: dict[str, FieldRule]

    def __getitem__(self, name: str) -> list[Cell]:
        return _read(self.head, self.fields[name], self.page)

    def __iter__(self) -> Iterator[str]:
        return iter(self.fields)

    def __len__(self) -> int:
        return len(self.fields)


def _paragraph_blocks(page: Page, rules: RuleTree) -> Iterator[_Read]:
    rule, paragraphs = rules.fields[0], list(paragraphs_of(page.body))
    _refuse_too_many(len(paragraphs))
    for text, element in paragraphs:
        kept = keep_part(text, rule.regex) if rule.regex else text
        if kept and element is not None:
            hits = {rule.name: [Cell(kept, element)]}
            yield element, _row(hits, rules), hits


def _refuse_too_many(count: int) -> None:
    if count > MOST_RECORDS:
        raise PageError(f"the page holds {count:,} records; the limit is {MOST_RECORDS:,}")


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
