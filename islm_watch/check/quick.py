"""An ordinary check, on the quick parser's tree. Whatever is not plainly ordinary is passed on."""

from collections.abc import Sequence
from decimal import Decimal

from msgspec.structs import replace

from islm_watch.candidates.markup import role_of
from islm_watch.changes import Comparison
from islm_watch.check.conclude import Trusted
from islm_watch.check.fingerprint import ListMarkup, digest_of, markup_of
from islm_watch.check.model import Job, Learned, Outcome
from islm_watch.check.pages import fast_pages, is_framed_as_before
from islm_watch.identity import Raw, Record
from islm_watch.page.cells import Cell
from islm_watch.page.tree import Element, Page
from islm_watch.rules.extract import Extraction, extract, read_block
from islm_watch.rules.pairing import pair_records
from islm_watch.rules.sameness import Sameness
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.rules.typed import ANY_MOMENT, FORMATTED, with_better_formats
from islm_watch.values.read import read_value
from islm_watch.verify.checks import verify
from islm_watch.verify.layout import without_strays
from islm_watch.verify.model import FieldProfile, Profile
from islm_watch.verify.profile import token_pattern

FIGURES = ("price", "number")
_FEW = 0.1  # of the records; where more have moved, the whole field is measured
_STEP = 2  # a figure that is multiplied or divided by more may be another figure


def quick_check(job: Job) -> Outcome | None:
    """The quick parser is trusted only with what it cannot have got wrong unnoticed."""
    active, known = job.memory.active, job.memory.records
    if job.adopt or active is None or active.version.spec_digest != job.spec.digest:
        return None
    rules, profile = active.version.rules, active.profile
    pages = fast_pages(job) if profile.fast_tree and not job.missed_fields(rules) else None
    if pages is None or not is_framed_as_before(job, pages[0], profile.frame):
        return None
    markup = markup_of(pages, rules)
    if markup is None:
        return _verified(job, active, pages, same_shape=False)
    is_of_known = profile.fingerprint.records == digest_of(known)
    if is_of_known and markup.is_as(profile.fingerprint):
        return Outcome("ok", rule_version=active.version.number, records=known)
    if is_of_known and markup.has_shape_of(profile.fingerprint):
        outcome = _with_new_digits(job, active, pages, markup)
    elif _has_other_count(job, profile, markup) or _shows_new_words(job, active, markup):
        return None
    else:
        outcome = _verified(job, active, pages, same_shape=False)
    if outcome is None:
        return None
    learned = replace(outcome.profile or profile, fingerprint=markup.fingerprint(outcome.records))
    return replace(outcome, profile=learned)


def _with_new_digits(
    job: Job, active: Learned, pages: Sequence[Page], markup: ListMarkup
) -> Outcome | None:
    moved = markup.moved_blocks(active.profile.fingerprint)
    outcome = None if moved is None else with_moved_figures(job, active, markup.blocks, moved)
    return outcome or _verified(job, active, pages, same_shape=True)


def _has_other_count(job: Job, profile: Profile, markup: ListMarkup) -> bool:
    """A record came or went. Several pages may repeat one, so their blocks say nothing."""
    usual = len(job.memory.records) + profile.skipped
    return len(job.documents) == 1 and len(markup.blocks) not in (0, usual)


def _shows_new_words(job: Job, active: Learned, markup: ListMarkup) -> bool:
    """A new record needs the browser's tree, and one block is enough to find that out."""
    rules, place = active.version.rules, markup.first_new_block(active.profile.fingerprint)
    if place is None:
        return False
    row, _ = read_block(*markup.blocks[place], rules)
    names = [n for n, kind in rules.types.items() if kind == "text" and n not in job.ignore]
    known = job.memory.records
    return any(row[n] and all(row[n] != old.raw.get(n) for old in known) for n in names)


def _verified(
    job: Job, active: Learned, pages: Sequence[Page], *, same_shape: bool
) -> Outcome | None:
    """Where only digits have moved, a field that kept its values has kept its features too."""
    rules, known = active.version.rules, job.memory.records
    current = Trusted(job, pages[0], extract(pages, rules))
    rows = current.extraction.rows
    if without_strays(current.extraction, active.profile):
        return None
    if not len(rows) == len(known) == len(current.pairs):
        return None
    moved = _moved_fields(rows, known) if same_shape else None
    verdict = verify(current.extraction, active.profile, current.pairs, known, moved)
    if verdict.findings:
        return None
    outcome = current.under_version(active.version.number, active.profile, verdict)
    if not _only_figures_changed(outcome, rules):
        return None
    if _has_unread_values(outcome.records, rules):
        return (
            outcome if with_better_formats(current.extraction, job.spec.locale) == rules else None
        )
    return outcome


def _moved_fields(rows: Sequence[Raw], known: Sequence[Record]) -> set[str]:
    changed = [(row, old.raw) for row, old in zip(rows, known, strict=True) if row != old.raw]
    return {name for row, old in changed for name in row if row[name] != old.get(name)}


def _only_figures_changed(outcome: Outcome, rules: RuleTree) -> bool:
    """A figure that came or went may be the quick parser's reading of faulty markup."""
    figures = {rule.name for rule in rules.fields if rule.type in FIGURES}
    return all(
        change.kind == "changed"
        and all(
            name in figures and old and change.raw[name] for name, old in change.old_raw.items()
        )
        for change in outcome.changes
    )


def _has_unread_values(records: Sequence[Record], rules: RuleTree) -> bool:
    names = [rule.name for rule in rules.fields if rule.type in FORMATTED]
    readings = ((record.raw[name], record.values[name]) for record in records for name in names)
    return any(
        None in value if isinstance(value, list) else raw and value is None
        for raw, value in readings
    )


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
    comparison = Comparison(rules, were, (), Sameness(job.now), job.ignore)
    renewed = comparison.records([rows[place] for place in moved], dict(enumerate(were)))
    changes = comparison.changes(renewed, dict(enumerate(were)))
    if not job.extras(rules).isdisjoint(name for change in changes for name in change.old):
        return None  # it may be noise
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
