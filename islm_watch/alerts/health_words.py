"""What a health alert says: the state, its cause, the evidence, and what the user can do."""

from datetime import datetime

from islm_watch.alerts.describe import MAX_VALUE, shorten
from islm_watch.alerts.health import Spell
from islm_watch.alerts.model import HealthEvent
from islm_watch.check.model import Outcome
from islm_watch.repair.model import FieldEvidence, Repair

SAMPLES = 2  # values before and after, for each field: enough to see that it is the same thing
FINDINGS = 4  # of a verdict; a redesign fails on everything at once


def headline(event: HealthEvent, outcome: Outcome) -> str:
    """To follow the watch's name."""
    if event == "reminder":
        return f"still {outcome.status}"
    if event == "degraded":
        return f"degraded, without {', '.join(outcome.lost_fields)}"
    return "working again" if event == "recovered" else event


def explanation(
    event: HealthEvent, name: str, outcome: Outcome, spell: Spell, now: datetime
) -> list[str]:
    """`spell` is the trouble that the alert tells of, or that has just ended."""
    lasted = _lasted(spell, now)
    if event == "recovered":
        return [f"The page is read and verified again, after {lasted}."]
    lines = [outcome.reason] if outcome.reason else []
    if outcome.repair:
        lines += _evidence(outcome.repair, outcome.reason or "")
    elif outcome.status == "broken" and outcome.verdict:
        findings = [finding.message for finding in outcome.verdict.failures]
        lines += [text for text in findings if text not in (outcome.reason or "")][:FINDINGS]
    if event == "reminder":
        lines.append(f"This has lasted {lasted}.")
    elif event == "unavailable" and spell.failures > 1:
        lines.append(f"{spell.failures} checks in a row have failed.")
    return [*lines, _advice(name, outcome)]


def _evidence(repair: Repair, said: str) -> list[str]:
    lines = [f"Cause: {repair.cause}"] if repair.cause not in said else []
    if repair.summary not in said:
        lines.append(f"{'Repair' if repair.state == 'applied' else 'Proposal'}: {repair.summary}")
    lines.append(f"The new rules read {repair.record_count} records:")
    return [*lines, *map(_field, repair.fields), *(f"Doubt: {doubt}" for doubt in repair.doubts)]


def _field(evidence: FieldEvidence) -> str:
    before, after = (
        ", ".join(f"“{shorten(text, MAX_VALUE)}”" for text in samples[:SAMPLES]) or "nothing"
        for samples in (evidence.before, evidence.after)
    )
    why = f" ({evidence.reasons[0]})" if evidence.reasons and evidence.decision != "kept" else ""
    return f"- {evidence.field}, {evidence.decision}: {before} → {after}{why}"


def _advice(name: str, outcome: Outcome) -> str:
    if outcome.status == "repaired":
        return f"If that is wrong: islm-watch rollback {name}"
    if outcome.status == "degraded":
        return "The other fields are still watched; a lost one is taken up again when it returns."
    if outcome.repair:
        return "The last good data is kept. To approve or reject the proposal: islm-watch repairs"
    return "The last good data is kept, and checks go on."


def _lasted(spell: Spell, now: datetime) -> str:
    seconds = abs((now - (spell.since or now)).total_seconds())
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} seconds"
