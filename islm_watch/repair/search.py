"""Search for new rules, run them, and say whether the evidence is clear."""

from dataclasses import dataclass

from msgspec.structs import replace

from islm_watch.repair.assignment import Choice
from islm_watch.repair.case import Case
from islm_watch.repair.list_repair import repair_list
from islm_watch.repair.page_repair import repair_page
from islm_watch.repair.proposal import Proposal
from islm_watch.rules.extract import Extraction, extract
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.verify.field_checks import is_expected


@dataclass
class Found:
    proposal: Proposal
    extraction: Extraction  # by the new rules
    doubts: list[str]  # none where the repair is sure


def search(case: Case) -> Found | None:
    """None where nothing on the page is enough like the watched data."""
    proposal = repair_page(case) if case.rules.is_single else repair_list(case)
    if proposal is None or not _keeps_enough(case, proposal.choices):
        return None
    extraction = extract(case.pages, _rules(case, proposal))
    if not extraction.rows:
        return None
    doubts = proposal.doubts + [
        f"{choice.old.name} could be either of two columns"
        for choice in proposal.choices
        if choice.decision == "unsure"
    ]
    return Found(proposal, extraction, doubts + _misread(case, proposal, extraction))


def _keeps_enough(case: Case, choices: list[Choice]) -> bool:
    """At least half of the usual fields; fewer are more likely some other list's."""
    usual = [
        c for c in choices if is_expected(case.learned(c.old.name)) and not c.old.lost
    ] or choices
    return 2 * sum(choice.decision != "lost" for choice in usual) >= len(usual) > 0


def _rules(case: Case, proposal: Proposal) -> RuleTree:
    choices = {choice.old.name: choice for choice in proposal.choices}
    is_redesign = proposal.records != case.rules.records or any(
        c.decision in ("moved", "unsure") for c in proposal.choices
    )
    fields = tuple(
        _field(case, rule, choices.get(rule.name), is_redesign) for rule in case.rules.fields
    )
    return replace(case.rules, records=proposal.records, fields=fields, within=case.within)


def _field(case: Case, rule: FieldRule, choice: Choice | None, is_redesign: bool) -> FieldRule:
    if choice is None:  # it has never had a value, so there is nothing to recognise it by
        return rule
    if choice.fit and choice.decision != "lost":
        return choice.fit.rule
    # An optional field may simply have no value today: a sale has ended.
    is_absent = not is_expected(case.learned(rule.name)) and not case.extraction.cells(rule.name)
    return rule if is_absent and not is_redesign else replace(rule, lost=True)


def _misread(case: Case, proposal: Proposal, extraction: Extraction) -> list[str]:
    """The paths are written from the columns, so they must give those columns back."""
    doubts = []
    for choice in proposal.choices:
        if choice.fit and choice.decision != "lost":
            wanted = {cell.text for cell in choice.fit.column.filled}
            read = extraction.texts(choice.old.name)[: len(choice.fit.column.filled)]
            if len(case.pages) == 1 and (
                not read or sum(text in wanted for text in read) < 0.95 * len(read)
            ):
                doubts.append(f"no path was found that reads {choice.old.name} in every record")
    return doubts
