"""Whether an earlier rule version reads the page."""

from islm_watch.repair.case import Case
from islm_watch.rules.extract import Extraction, extract
from islm_watch.rules.pairing import pair_records
from islm_watch.rules.tree import RuleTree
from islm_watch.verify.checks import verify
from islm_watch.verify.model import Profile


def earlier_design(case: Case, rules: RuleTree, profile: Profile) -> Extraction | None:
    """Its extraction, if that passes the version's own verification without a single doubt."""
    if set(rules.lost_fields) - set(case.rules.lost_fields) and case.verdict.passed:
        return None  # mere doubts are no reason to give up a field
    extraction = extract(case.pages, rules)
    if extraction.rows == case.extraction.rows and rules.fields == case.rules.fields:
        return None
    pairs = pair_records(extraction, case.known, redesigned=True)
    findings = verify(extraction, profile, pairs, []).findings
    return (
        None if any(f.feature != "count" or f.severity == "fail" for f in findings) else extraction
    )
