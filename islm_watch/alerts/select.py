"""What is worth an alert: the changes and records that the user asked for, and a watch's health."""

from collections.abc import Callable, Collection, Mapping, Sequence, Set
from datetime import datetime
from hashlib import blake2b
from typing import NamedTuple, Protocol, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from islm_watch.alerts.model import Event, HealthEvent
from islm_watch.check.model import RECENTLY_GONE, Outcome
from islm_watch.config.conditions import ConditionError, Fields, condition
from islm_watch.config.conditions.past import Past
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
        merged: dict[int | str, Event] = {}
        for event in (e for at, chosen in enumerate(self.chosen) if at in alerts for e in chosen):
            same = merged.get(identity(event), event)
            named = tuple(dict.fromkeys(same.named + event.named))
            merged[identity(event)] = replace(
                event, named=named, compared=same.compared | event.compared
            )
        changed = [merged[id_] for id_ in sorted(i for i in merged if isinstance(i, int))]
        skipped = self.told | {event.key for event in changed}
        return changed + [e for e in merged.values() if e.id is None and e.key not in skipped]


def identity(event: Event) -> int | str:
    return event.key if event.id is None else event.id


class Pasts(Protocol):
    """The earlier values of a watch's records. An alert is known by a digest."""

    def before(self, key: str) -> Past: ...
    def alerted(self, alert: str, key: str) -> Values | None: ...
    def note_alerted(self, alert: str, key: str, values: Values) -> None: ...


class Found(NamedTuple):
    """What a trusted check found. `records` is called only where a `where` stands alone."""

    changes: Changes
    records: Callable[[], Sequence[Record]]
    fields: Fields
    lost_fields: Sequence[str] = ()
    pasts: Pasts | None = None
    unread: Mapping[str, Sequence[str]] = {}  # by key: the fields of a page that was given up
    waiting: Collection[str] = ()  # keys whose own page is still to come


def select(alerts: Sequence[Alert], found: Found, before: Matches) -> Selection:
    if not alerts:
        usual = [
            (i, c) for i, c in found.changes if (c.old or c.kind != "returned") and not c.slid_off
        ]
        return Selection({}, None, [[_event(found, *change) for change in usual]])
    standing = standing_conditions(alerts)
    matches = {where: before[where] for where in standing if where in before}
    told = {key for where, keys in before.items() if where not in standing for key in keys}
    chosen: list[list[Event]] = []
    fault = None
    tried: dict[object, list[Event]] = {}  # two that differ only in `notify` share their `alerted`
    for alert in alerts:
        try:
            if (test := (alert.when, alert.where)) not in tried:
                tried[test] = _events(alert, found, before, matches)
            chosen.append(tried[test])
        except ConditionError as error:
            chosen.append([])
            fault = str(error)
    return Selection(matches, fault, chosen, told)


def standing_conditions(alerts: Sequence[Alert]) -> list[str]:
    """Those that hold of a record rather than of a change: a `where` without a `when`."""
    return [alert.where for alert in alerts if alert.where and not alert.when]


def _event(found: Found, change_id: int, change: Change) -> Event:
    return replace(Event.of(change_id, change), unread=tuple(found.unread.get(change.key, ())))


class _Test:
    """One alert's condition, put to a record's states in the order in which they came."""

    def __init__(self, alert: Alert, found: Found) -> None:
        self.condition = condition(alert.where or "true", found.fields, in_alert=True)
        self._pasts = found.pasts if self.condition.past else None
        self._alert = blake2b(repr((alert.when, alert.where)).encode(), digest_size=8).hexdigest()
        self._needs_alerted = any(scope == "alerted" for scope, _ in self.condition.past)
        self._so_far: dict[str, Past] = {}

    def meets(self, event: Event) -> bool:
        if not set(event.unread).isdisjoint(self.condition.names):
            return True
        old = None if event.kind == "added" else event.values | event.old
        return self.condition.matches(event.values, old, self._scopes(event))

    def fire(self, event: Event) -> Event:
        scopes = self._scopes(event)
        compared = {
            f"{scope}.{n}": scopes.get(scope, {}).get(n) for scope, n in self.condition.past
        }
        if self._pasts and self._needs_alerted:
            self._pasts.note_alerted(self._alert, event.key, event.values)
        return replace(event, named=self.condition.names, compared=compared)

    def advance(self, event: Event) -> None:
        """The event's values are now among the record's earlier ones."""
        if self._pasts:
            self._so_far[event.key] = self._past(event, self._pasts).after(event.values)

    def _past(self, event: Event, pasts: Pasts) -> Past:
        if event.key in self._so_far:
            return self._so_far[event.key]
        return Past() if event.kind == "added" else pasts.before(event.key)

    def _scopes(self, event: Event) -> dict[str, Values]:
        if self._pasts is None:
            return {}
        past = self._past(event, self._pasts)
        scopes = {"first": past.first, "lowest": past.lowest, "highest": past.highest}
        if self._needs_alerted:
            last = self._pasts.alerted(self._alert, event.key) or {}
            scopes["alerted"] = past.first | past.comparable(last)
        return scopes


def _events(alert: Alert, found: Found, before: Matches, matches: Matches) -> list[Event]:
    test = _Test(alert, found)
    events: list[Event] = []
    if alert.where and not alert.when:
        events, matches[alert.where] = _standing(test, found, before.get(alert.where, []))
    for change in found.changes if alert.when else ():
        event = _event(found, *change)
        # One that comes back with other values has changed, too.
        is_wanted = event.kind in alert.when or (event.old and "changed" in alert.when)
        if is_wanted and (not alert.where or test.meets(event)):
            events.append(test.fire(event))
        test.advance(event)
    return events


def _standing(test: _Test, found: Found, keys: list[str]) -> tuple[list[Event], list[str]]:
    """What is news, and the keys that match now."""
    matching = dict.fromkeys(keys)
    # A lost field reads as null. Its records have not ceased to match, so their return is no news.
    can_lapse = set(test.condition.names).isdisjoint(found.lost_fields)

    def news(event: Event) -> Event | None:
        met = test.meets(event)
        is_new = event.key not in matching or test.condition.reads_any(event.old)
        fired = test.fire(event) if met and is_new else None
        test.advance(event)
        # A new lowest price is one no longer, so the next is news again.
        if met and (not test.condition.past or test.meets(event)):
            matching[event.key] = None
        elif can_lapse:
            matching.pop(event.key, None)
        return fired

    events, told = [], set()
    for change in found.changes:
        event, fired = _event(found, *change), None
        if event.kind != "removed":
            fired = news(event)
        elif not event.slid_off:  # one that only slid off is no news when it slides back
            matching.pop(event.key, None)
        # Kept pages give a record several changes; a bargain is not told without its end.
        if fired or event.key in told:
            told.add(event.key)
            events.append(fired or replace(event, named=test.condition.names))
    skipped = {change.key for _, change in found.changes}.union(found.waiting)
    records = found.records()
    unchanged = (Event(None, "matched", r.key, r.values, r.raw) for r in records)
    events += filter(None, (news(event) for event in unchanged if event.key not in skipped))
    present = {record.key for record in records}
    forgotten = set([key for key in matching if key not in present][:-RECENTLY_GONE])
    return events, [key for key in matching if key not in forgotten]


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
