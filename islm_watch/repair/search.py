"""Search for new rules, run them, and say whether the evidence is clear."""

from collections.abc import Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from islm_watch.candidates.paths import common_ancestor, only_path
from islm_watch.repair.assignment import Choice
from islm_watch.repair.case import Case
from islm_watch.repair.list_repair import repair_list
from islm_watch.repair.page_repair import is_same_item, repair_page
from islm_watch.repair.proposal import Proposal
from islm_watch.repair.weights import FIELD_MARGIN, NAMING
from islm_watch.rules.extract import Extraction, extract
from islm_watch.rules.pairing import pair_records
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.verify.known import misses_known_text

_READ_BACK = 0.95  # of a column's values must come back when its path is run


@dataclass
class Found:
    proposal: Proposal
    extraction: Extraction  # by the new rules
    doubts: list[str]  # none where the repair is sure


def search(case: Case) -> Found | None:
    """None where nothing on the page is enough like the watched data."""
    if case.rules.text:
        return _new_region(case)
    proposal = repair_page(case) if case.rules.is_single else repair_list(case)
    if proposal is None:
        return None
    proposal.choices = [_settled_if_minor(case, choice) for choice in proposal.choices]
    if not _keeps_enough(case, proposal.choices):
        return None
    extraction = extract(case.pages, _rules(case, proposal))
    doubts = [
        *proposal.doubts,
        *_doubts(case, proposal, extraction),
        *_misread(proposal, extraction),
    ]
    return Found(proposal, extraction, doubts) if extraction.rows else None


def _doubts(case: Case, proposal: Proposal, extraction: Extraction) -> Iterator[str]:
    for choice in proposal.choices:
        if choice.decision == "unsure":
            yield f"{choice.old.name} could be either of two columns"
    yield from _passed_by(case, proposal, extraction)
    newly_lost = [
        n
        for n in extraction.rules.lost_fields
        if n not in case.rules.lost_fields and not case.is_minor(n)
    ]
    if len(newly_lost) > 1 and not proposal.recognised and proposal.records != case.rules.records:
        yield "no record is known, and several fields are missing"
    if newly_lost and case.rules.is_single and not is_same_item(case):
        yield "the page seems to be about something else"


def _passed_by(case: Case, proposal: Proposal, extraction: Extraction) -> Iterator[str]:
    """Once a field has moved, none may miss a known text that still stands in its record."""
    is_any_moved = any(choice.decision == "moved" for choice in proposal.choices)
    if not is_any_moved or case.rules.is_single or not proposal.recognised:
        return
    pairs = pair_records(extraction, case.known, redesigned=True)
    rows, heads = extraction.rows, extraction.heads
    for rule in (c.old for c in proposal.choices if c.decision in ("moved", "kept")):
        missed = sum(
            misses_known_text(rule, known, rows[index][rule.name], heads[index])
            for index, known in pairs.items()
        )
        if missed > (1 - _READ_BACK) * len(pairs):
            yield f"the new rules miss {rule.name} in {missed} of {len(pairs)} known records"


def _new_region(case: Case) -> Found | None:
    """The region is gone. Its successor is the smallest element that holds the known paragraphs."""
    holders = list(case.recogniser.anchors)
    if case.extraction.rows or 2 * case.recogniser.count < max(2, case.profile.count):
        return None
    region = common_ancestor(holders)
    extraction = extract(case.pages, replace(case.rules, within=only_path(case.page, region)))
    is_larger = len(extraction.rows) > 2 * case.profile.count
    doubts = ["the new region holds far more text than the old one"] if is_larger else []
    return Found(Proposal(None, [], "semantic blocks", case.recogniser.count), extraction, doubts)


def _settled_if_minor(case: Case, choice: Choice) -> Choice:
    """It stays at its old path if that is a contender, and is otherwise given up."""
    if choice.decision != "unsure" or not case.is_minor(choice.old.name):
        return choice
    fits = [fit for fit in (choice.fit, *choice.rivals) if fit]
    old = next((f for f in fits if f.is_old_path and fits[0].score - f.score < FIELD_MARGIN), None)
    return Choice(choice.old, old, FIELD_MARGIN, [fit for fit in fits if fit is not old])


def _keeps_enough(case: Case, choices: list[Choice]) -> bool:
    """At least half of the usual fields; fewer are more likely some other list's."""
    usual = [c for c in choices if case.expects(c.old.name) and not c.old.lost] or choices
    naming = [
        c
        for c in usual
        if c.old.type in ("text", "url") and case.learned(c.old.name).unique >= NAMING
    ]
    if naming and not case.rules.is_single and all(c.decision == "lost" for c in naming):
        return False  # without them no record can be told from another
    return 2 * sum(choice.decision != "lost" for choice in usual) >= len(usual) > 0


def _rules(case: Case, proposal: Proposal) -> RuleTree:
    choices = {choice.old.name: choice for choice in proposal.choices}
    is_redesign = proposal.records != case.rules.records or any(
        c.decision in ("moved", "unsure") for c in proposal.choices
    )
    fields = tuple(
        _field(case, rule, choices.get(rule.name), is_redesign) for rule in case.rules.fields
    )
    fields = tuple(f for f in fields if not (is_redesign and f.lost and case.is_incidental(f.name)))
    return replace(case.rules, records=proposal.records, fields=fields, within=case.within)


def _field(case: Case, rule: FieldRule, choice: Choice | None, is_redesign: bool) -> FieldRule:
    if choice is None:  # it has never had a value, so there is nothing to recognise it by
        return replace(rule, lost=True) if is_redesign else rule
    if choice.fit and choice.decision != "lost":
        return choice.fit.rule
    # A field may simply have fewer values today, or none: a sale has ended.
    findings = [finding for finding in case.verdict.findings if finding.field == rule.name]
    is_only_emptier = all(f.feature == "fill" and f.severity == "doubt" for f in findings)
    return rule if is_only_emptier and not is_redesign else replace(rule, lost=True)


def _misread(proposal: Proposal, extraction: Extraction) -> list[str]:
    """The paths are written from the columns, so they must give those columns back."""
    doubts = []
    for choice in proposal.choices:
        if choice.fit and choice.decision != "lost":
            read = set(extraction.texts(choice.old.name))
            wanted = choice.fit.column.filled
            if sum(cell.text in read for cell in wanted) < _READ_BACK * len(wanted):
                doubts.append(f"no path was found that reads {choice.old.name} in every record")
    return doubts
