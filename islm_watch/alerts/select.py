"""What is worth an alert: the changes and records that the user asked for, and a watch's health."""

from collections.abc import Callable, Sequence, Set
from datetime import datetime
from typing import NamedTuple, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from islm_watch.alerts.model import Event, HealthEvent
from islm_watch.check.model import RECENTLY_GONE, Outcome
from islm_watch.config.conditions import Condition, ConditionError, Fields, condition
from islm_watch.config.model import Alert, Health
from islm_watch.identity import Change, Record, Values

Changes: TypeAlias = Sequence[tuple[int, Change]]  # each with its id
Matches: TypeAlias = dict[str, list[str]]  # for each `where` alone, the keys that match it
REMINDER_SLACK = 0.99  # of its interval, so that a daily check that comes a moment early reminds
MISSING_LIST_CHECKS = 2  # a page that merely lacks its list is often whole again the next time


class Selection(NamedTuple):
    matches: Matches
    fault: str | None = None  # a condition failed on this page's values
    chosen: Sequence[list[Event]] = ()  # by each alert in turn; by the usual choice if it has none
    told: Set[str] = frozenset()  # keys that matched a condition which has been edited since

    def events(self, alerts: Sequence[int]) -> list[Event]:
        """What any of these alerts chose: each change or record once, the changes in order."""
        events = [e for index, chosen in enumerate(self.chosen) if index in alerts for e in chosen]
        changed = {event.id: event for event in events if event.id is not None}
        skipped = self.told | {event.key for event in changed.values()}
        matched = {e.key: e for e in events if e.id is None and e.key not in skipped}
        return [*(changed[change_id] for change_id in sorted(changed)), *matched.values()]


class Found(NamedTuple):
    """What a trusted check found. `records` is called only where a `where` stands alone."""

    changes: Changes
    records: Callable[[], Sequence[Record]]
    fields: Fields
    lost_fields: Sequence[str] = ()


def select(alerts: Sequence[Alert], found: Found, before: Matches) -> Selection:
    if not alerts:
        usual = [(i, c) for i, c in found.changes if c.kind != "returned" and not c.slid_off]
        return Selection({}, None, [[Event.of(*change) for change in usual]])
    standing = standing_conditions(alerts)
    matches = {where: before[where] for where in standing if where in before}
    told = {key for where, keys in before.items() if where not in standing for key in keys}
    chosen: list[list[Event]] = []
    fault = None
    for alert in alerts:
        try:
            chosen.append(_events(alert, found, before, matches))
        except ConditionError as error:
            chosen.append([])
            fault = str(error)
    return Selection(matches, fault, chosen, told)


def standing_conditions(alerts: Sequence[Alert]) -> list[str]:
    """Those that hold of a record rather than of a change: a `where` without a `when`."""
    return [alert.where for alert in alerts if alert.where and not alert.when]


def _events(alert: Alert, found: Found, before: Matches, matches: Matches) -> list[Event]:
    test = condition(alert.where, found.fields, in_alert=True) if alert.where else None
    if test and not alert.when:
        events, matches[test.where] = _standing(test, found, before.get(test.where, []))
        return events
    return [
        Event.of(change_id, change)
        for change_id, change in found.changes
        if change.kind in alert.when and (not test or test.matches(change.values, _old(change)))
    ]


def _standing(test: Condition, found: Found, keys: list[str]) -> tuple[list[Event], list[str]]:
    """What is news, and the keys that match now."""
    matching = dict.fromkeys(keys)
    # A lost field reads as null. Its records have not ceased to match, so their return is no news.
    can_lapse = set(test.names).isdisjoint(found.lost_fields)

    def is_news(key: str, values: Values, old: Values | None, edited: bool) -> bool:
        if not test.matches(values, old):
            if can_lapse:
                matching.pop(key, None)
            return False
        is_new = key not in matching
        matching[key] = None
        return is_new or edited

    events, told = [], set()
    for change_id, change in found.changes:
        if change.kind != "removed":
            if is_news(change.key, change.values, _old(change), test.reads_any(change.old)):
                told.add(change.key)
        elif not change.slid_off:  # one that only slid off is no news when it slides back
            matching.pop(change.key, None)
        # Kept pages give a record several changes; a bargain is not told without its end.
        if change.key in told:
            events.append(Event.of(change_id, change))
    changed = {change.key for _, change in found.changes}
    records = found.records()
    events += [
        Event(None, "matched", record.key, record.values, record.raw)
        for record in records
        if record.key not in changed and is_news(record.key, record.values, record.values, False)
    ]
    present = {record.key for record in records}
    forgotten = set([key for key in matching if key not in present][:-RECENTLY_GONE])
    return events, [key for key in matching if key not in forgotten]


def _old(change: Change) -> Values | None:
    return None if change.kind == "added" else change.values | change.old


class Incident(Struct, frozen=True, omit_defaults=True):
    """The present stretch of trouble; empty while all is well."""

    since: datetime | None = None
    failures: int = 0  # broken or unavailable checks in a row
    told: tuple[str, ...] = ()  # the troubles that the user has heard of, the latest last
    told_at: datetime | None = None


def assess(
    incident: Incident, outcome: Outcome, now: datetime, settings: Health
) -> tuple[Incident, HealthEvent | None]:
    """The incident after this check, and what to tell. One flaky poll is no news."""
    if outcome.status == "repaired":
        return Incident(), "repaired"
    if outcome.status == "ok":
        return Incident(), "recovered" if incident.told else None
    failures = 0 if outcome.trusted else incident.failures + 1
    incident = replace(incident, since=incident.since or now, failures=failures)
    if failures < _patience(outcome, settings.failures):
        return incident, None
    trouble = _trouble(outcome)
    if _is_news(trouble, incident, outcome):
        told = (trouble,) if outcome.trusted else (*incident.told, trouble)
        return replace(incident, told=told, told_at=now), outcome.status
    quiet = abs((now - (incident.told_at or now)).total_seconds())  # a clock can be set back
    if settings.remind and quiet >= settings.remind * REMINDER_SLACK:
        return replace(incident, told_at=now), "reminder"
    return incident, None


def _patience(outcome: Outcome, failures: int) -> int:
    if outcome.status == "unavailable":
        return failures
    nothing_found = outcome.verdict is not None and not outcome.verdict.observed.count
    if outcome.status == "broken" and nothing_found and not outcome.repair:
        return min(MISSING_LIST_CHECKS, failures)
    return 0


def _trouble(outcome: Outcome) -> str:
    if outcome.status == "degraded":
        return " ".join(["degraded", *sorted(outcome.lost_fields)])
    return f"{outcome.status}, with a proposal" if outcome.repair else outcome.status


def _is_news(trouble: str, incident: Incident, outcome: Outcome) -> bool:
    """A watch that swings between broken and unavailable tells of each only once."""
    if outcome.trusted:
        return incident.told != (trouble,) or outcome.repair is not None
    return not any(told.startswith(trouble) for told in incident.told)
