"""Write a repair down, with its evidence."""

from islm_watch.identity import Pairs
from islm_watch.repair.case import Case
from islm_watch.repair.evidence import (
    Samples,
    block_matches,
    field_evidence,
    plain_evidence,
    summary,
)
from islm_watch.repair.model import FieldEvidence, Repair, Source
from islm_watch.repair.search import Found
from islm_watch.rules.extract import Extraction
from islm_watch.verify.checks import in_words


def report_found(case: Case, found: Found, pairs: Pairs) -> Repair:
    extraction, proposal = found.extraction, found.proposal
    samples = Samples(extraction, pairs, case.known)
    fields = [field_evidence(c, case.learned(c.old.name), samples) for c in proposal.choices]
    words = summary(case, extraction, fields)
    return _repair(case, extraction, pairs, fields, proposal.source, words, found.doubts)


def report_return(case: Case, extraction: Extraction, pairs: Pairs, number: int) -> Repair:
    reason = f"version {number} reads the page, and passes its own verification"
    samples = Samples(extraction, pairs, case.known)
    fields = plain_evidence(case.rules, extraction.rules, samples, reason)
    words = f"the page is back to the design of rule version {number}"
    return _repair(case, extraction, pairs, fields, "earlier version", words, [])


def _repair(
    case: Case,
    extraction: Extraction,
    pairs: Pairs,
    fields: list[FieldEvidence],
    source: Source,
    words: str,
    doubts: list[str],
) -> Repair:
    return Repair(
        state="applied",
        cause=in_words(case.verdict.findings) or "a lost field is on the page again",
        summary=words,
        from_version=case.version.number,
        old_rules=case.rules,
        new_rules=extraction.rules,
        source=source,
        record_count=len(extraction.rows),
        fields=fields,
        blocks=block_matches(extraction, pairs, case.extraction),
        doubts=doubts,
    )
