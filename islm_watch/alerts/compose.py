"""Word a message of changes and health, and cut it to a service's limit."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from islm_watch.alerts.describe import (
    MAX_VALUE,
    as_text,
    describe_change,
    record_link,
    record_title,
    shorten,
)
from islm_watch.alerts.model import Event, HealthEvent, Message
from islm_watch.alerts.select import Incident
from islm_watch.check.model import Outcome
from islm_watch.config.model import Watch
from islm_watch.config.secrets import redact
from islm_watch.config.templates import fill
from islm_watch.harmless import harmless_line
from islm_watch.repair.model import FieldEvidence, Repair
from islm_watch.rules.tree import RuleTree

MAX_ITEMS = 200  # nobody reads further; a webhook's `changes` still holds them all
MAX_SUMMARY = 100  # characters; what a subject line or a phone's banner shows

_COUNTED_AS = {"added": "new", "removed": "gone", "returned": "back", "matched": "matching"}
SAMPLES = 2  # values before and after, for each field: enough to see that it is the same thing
FINDINGS = 4  # of a verdict; a redesign fails on everything at once


def public_url(watch: Watch) -> str:
    """With its `${NAME}` references, and without a password or token that is written out."""
    return redact(watch.request.url)


def compose(
    watch: Watch,
    events: Sequence[Event],
    rules: RuleTree | None,
    headline: str | None = None,
    health: Sequence[str] = (),
) -> Message:
    """A template words the changes. It cannot hide `headline` and `health`, the watch's state."""
    summary = harmless_line(_summary(events, rules))
    title = f"{watch.name}: {'; '.join(filter(None, [headline, summary]))}"
    if watch.template.title and not headline:
        names = {"watch": watch.name, "count": str(len(events)), "summary": summary}
        title = fill(watch.template.title, names)
    return Message(
        title=harmless_line(title),
        opening="\n".join(harmless_line(redact(line)) for line in health),
        items=[_item(event, watch, rules) for event in events[:MAX_ITEMS]],
        omitted=len(events[MAX_ITEMS:]),
        closing=harmless_line(public_url(watch)),
    )


def body_text(message: Message, limit: int | None = None) -> str:
    """At most `limit` characters: whole items, and then the number of the others."""
    shown = len(message.items)
    while limit and shown > 1 and len(_joined(message, shown)) > limit:
        shown -= 1
    text = _joined(message, shown)
    if not limit or len(text) <= limit:
        return text
    # Room for less than one item, as in an SMS: the news counts for more than any link.
    first = [item.partition("\n")[0] for item in message.items[:1]]
    more = _more(len(message.items) + message.omitted - len(first))
    news = "\n".join(filter(None, [message.opening, *first])) or text
    return shorten(shorten(news, max(limit - len(more) - 1, 1)) + f"\n{more}".rstrip(), limit)


def _joined(message: Message, shown: int) -> str:
    more = _more(len(message.items) - shown + message.omitted)
    changes = "\n".join(filter(None, [*message.items[:shown], more]))
    return "\n\n".join(filter(None, [message.opening, changes, message.closing])) or message.title


def _more(count: int) -> str:
    return f"… and {count} more" if count else ""


def _summary(events: Sequence[Event], rules: RuleTree | None) -> str:
    if rules and rules.text and events:
        return "the text changed" if any(event.id for event in events) else "the text matches"
    if len(events) == 1:
        return shorten(describe_change(events[0], rules), MAX_SUMMARY)
    counts = Counter(_COUNTED_AS.get(event.kind, event.kind) for event in events)
    return ", ".join(f"{count} {kind}" for kind, count in counts.items())


def _item(event: Event, watch: Watch, rules: RuleTree | None) -> str:
    words = harmless_line(describe_change(event, rules))
    link = harmless_line(record_link(event.raw, rules) or "")
    if not watch.template.line:
        return f"{words}\n{link}" if link and link not in words else words
    before = {} if event.kind == "added" else event.raw | event.old_raw
    names = {"watch": watch.name, "kind": event.kind, "change": words, "link": link}
    names["item"] = record_title(event.raw, rules)
    names |= {field: as_text(text) for field, text in event.raw.items()}
    names |= {f"old.{field}": as_text(before.get(field)) for field in event.raw}
    return fill(watch.template.line, {n: harmless_line(v) for n, v in names.items()}).strip()


def headline(event: HealthEvent, outcome: Outcome) -> str:
    """To follow the watch's name."""
    if event == "reminder":
        return f"still {outcome.status}"
    if event == "degraded":
        return f"degraded, without {', '.join(outcome.lost_fields)}"
    return "working again" if event == "recovered" else event


def explanation(
    event: HealthEvent, name: str, outcome: Outcome, incident: Incident, now: datetime
) -> list[str]:
    """`incident` is the trouble that the alert tells of, or that has just ended."""
    lasted = _lasted(incident, now)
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
    elif event == "unavailable" and incident.failures > 1:
        lines.append(f"{incident.failures} checks in a row have failed.")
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


def _lasted(incident: Incident, now: datetime) -> str:
    seconds = abs((now - (incident.since or now)).total_seconds())
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} seconds"
