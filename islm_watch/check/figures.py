"""A few figures moved in a list that is otherwise as it last verified.

So few values hardly move a distribution, and a sample would miss them. Each is verified on its
own instead: against the figure that it replaces, and against what the field has learned.
"""

from collections.abc import Sequence
from decimal import Decimal

from islm_watch.candidates.markup import role_of
from islm_watch.changes.compare import Comparison
from islm_watch.check.model import Job, Learned, Outcome
from islm_watch.identity.record import Raw, Record
from islm_watch.page.cells import Cell
from islm_watch.page.tree import Element, Page
from islm_watch.rules.extract import Extraction, read_block
from islm_watch.rules.pairing import pair_records
from islm_watch.rules.tree import FieldRule
from islm_watch.rules.typed import ANY_MOMENT
from islm_watch.values.read import read_value
from islm_watch.verify.model import FieldProfile, Profile
from islm_watch.verify.text_features import token_pattern

FIGURES = ("price", "number")
_FEW = 0.1  # of the records; where more have moved, the whole field is measured
_STEP = 2  # a figure that is multiplied or divided by more may be another figure


def with_moved_figures(
    job: Job, active: Learned, blocks: Sequence[tuple[Page, Element]], moved: list[int]
) -> Outcome | None:
    """Reads the `moved` blocks alone. None unless all that is new in them is plainly ordinary."""
    rules, known = active.version.rules, job.memory.records
    if len(blocks) != len(known) or len(moved) > _FEW * len(known):
        return None
    rows = [record.raw for record in known]
    for place in moved:
        if (row := _ordinary_row(*blocks[place], known[place], active)) is None:
            return None
        rows[place] = row
    pairs = pair_records(Extraction(rules, [], rows=rows), known)
    if any(pairs.get(place) is not record for place, record in enumerate(known)):
        return None
    were = [known[place] for place in moved]
    comparison = Comparison(rules, were, (), job.now, job.ignore)
    renewed = comparison.records([rows[place] for place in moved], dict(enumerate(were)))
    changes = comparison.changes(renewed, dict(enumerate(were)))
    by_place = dict(zip(moved, renewed, strict=True))
    records = [by_place.get(place, record) for place, record in enumerate(known)]
    return Outcome("ok", rule_version=active.version.number, records=records, changes=changes)


def _ordinary_row(page: Page, head: Element, before: Record, active: Learned) -> Raw | None:
    row, hits = read_block(page, head, active.version.rules)
    moved = [r for r in active.version.rules.fields if row[r.name] != before.raw.get(r.name)]
    is_ordinary = all(
        hits[rule.name]
        and _is_a_step(rule, before.raw.get(rule.name), hits[rule.name][0].text)
        and _has_usual_role(rule, hits[rule.name][0], head, active.profile)
        for rule in moved
    )
    return row if is_ordinary else None


def _is_a_step(rule: FieldRule, before: object, text: str) -> bool:
    """Whether both are figures, written alike and of much the same size."""
    if rule.type not in FIGURES or not isinstance(before, str):
        return False
    old, new = (read_value(t, rule.type, rule.format, ANY_MOMENT).value for t in (before, text))
    if not (isinstance(old, Decimal) and isinstance(new, Decimal) and old * new > 0):
        return False
    return max(old / new, new / old) <= _STEP and token_pattern(before) == token_pattern(text)


def _has_usual_role(rule: FieldRule, cell: Cell, head: Element, profile: Profile) -> bool:
    roles = profile.fields.get(rule.name, FieldProfile()).roles
    return rule.type != "price" or role_of(cell, frozenset({head})) in roles
