"""Read one list, or one page, for the sought fields: a column is chosen for each."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from islm_watch.candidates.columns import Table, odd_rows, spread_rows
from islm_watch.candidates.contour import Block
from islm_watch.candidates.lists import Candidate
from islm_watch.page.cells import Cell, read_cells
from islm_watch.page.selectors import select
from islm_watch.page.tree import Element
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.rules.typed import FORMATTED
from islm_watch.scoring.assign import Choice, assign, is_figure, placed_rule
from islm_watch.scoring.columns import NAMING, Evidence
from islm_watch.scoring.sought import Sought
from islm_watch.verify.checks import is_expected

# Rows aligned, unless they have more elements than this; and columns measured for each field.
_ROUGH, _CLOSE = (7, 400, 5), (36, 2500, 20)
_OF_A_PAGE = 50  # columns measured for each field
_FOUND = 0.3  # the probability from which a column is read while lists compete


@dataclass(eq=False)
class Reading:
    """A table, with a column chosen for each field."""

    evidence: Evidence
    choices: list[Choice]
    recognised: int = 0  # known records in the whole list
    _cells: dict[tuple[str, Element], list[Cell]] = field(default_factory=dict)

    @cached_property
    def rules(self) -> dict[str, FieldRule]:
        found = (c for c in self.choices if c.best and 1 - c.gone > _FOUND)
        return {c.field.name: placed_rule(self.evidence, c.best) for c in found if c.best}

    def cells(self, name: str, head: Element) -> list[Cell]:
        if (name, head) not in self._cells:
            rule, base_url = self.rules[name], self.evidence.table.page.base_url
            self._cells[name, head] = read_cells(head, rule.path, rule.type, rule.regex, base_url)
        return self._cells[name, head]


def read_page(sought: Sought) -> Reading:
    seeded = [*dict.fromkeys(seed.element for seed in sought.seeds)] * sought.is_example
    evidence = Evidence(sought, Table.of_page(sought.page, seeded), sought.known[:1] or [None])
    return Reading(evidence, assign(evidence, sought.fields, _OF_A_PAGE))


def read_list(sought: Sought, candidate: Candidate, *, closely: bool = True) -> Reading:
    return _read_blocks(sought, candidate.blocks, closely=closely)


def read_old_list(sought: Sought) -> Reading | None:
    """No list competes with the old one while that is in order and holds all its usual fields."""
    rules = sought.rules
    if rules is None or None in sought.suspects or not sought.old_heads or runs_on(rules):
        return None
    heads = select(rules.records or ".", sought.page.root)
    reading = _read_blocks(sought, [(h,) for h in heads if h in sought.old_heads], closely=True)
    usual = (choice for choice in reading.choices if expects(sought, choice.field))
    return reading if all(choice.gone < _FOUND for choice in usual) else None


def _read_blocks(sought: Sought, blocks: Sequence[Block], *, closely: bool) -> Reading:
    """The sample has known records in it, and records of every make."""
    most, elements, columns = _CLOSE if closely else _ROUGH
    size = sum([1 for top in blocks[len(blocks) // 2] for _ in top.iter()])
    rows = max(most // 3, min(most, elements // size))
    records = sought.records_of(blocks)
    known = [row for row, record in enumerate(records) if record]
    also = [*known[:: 3 * len(known) // rows + 1], *(odd_rows(blocks) if closely else ())]
    sample = spread_rows(len(blocks), rows, also)
    table = Table(sought.page, blocks, sample, is_thorough=closely)
    evidence = Evidence(sought, table, [records[row] for row in sample])
    fields = [f for f in sought.fields if closely or f.name not in sought.extras]
    recognised = len({record.key for record in records if record})
    return Reading(evidence, assign(evidence, fields, columns), recognised)


def expects(sought: Sought, rule: FieldRule) -> bool:
    is_usual = is_expected(sought.learned(rule.name)) and not rule.lost
    return sought.is_example or (is_usual and rule.name not in sought.extras)


def runs_on(rules: RuleTree) -> bool:
    return any(rule.path.startswith(("following", "./following")) for rule in rules.fields)


def naming_field(sought: Sought, reading: Reading) -> str | None:
    """The field that best tells records apart; a text before a link."""
    seen = {c.field.name: c.best.seen for c in reading.choices if c.best}
    unique = {
        name: sought.learned(name).unique * sought.learned(name).fill or seen[name].unique
        for name in reading.rules
    }
    return max(
        reading.rules,
        key=lambda name: (unique[name] >= NAMING, reading.rules[name].type == "text", unique[name]),
        default=None,
    )


def holds(reading: Reading, name: str, head: Element) -> bool | None:
    """None for a missing value; False for a word where a figure belongs, as in a header row."""
    cells = reading.cells(name, head)
    if not cells:
        return None
    return reading.rules[name].type not in FORMATTED or is_figure(cells[0].text)
