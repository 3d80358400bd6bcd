"""Put the alerts that a check sets off into the outbox, inside the check's transaction."""

import asyncio
import os
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from functools import cache

from msgspec import Struct, field
from msgspec.structs import replace

from islm_watch.alerts.compose import public_url
from islm_watch.alerts.dedupe import Traits, are_same, fingerprint, traits_of
from islm_watch.alerts.destinations import audiences, labels_of
from islm_watch.alerts.digest import release_time
from islm_watch.alerts.model import Alert, Event, HealthEvent, Notice
from islm_watch.alerts.select import (
    Changes,
    Found,
    Incident,
    Matches,
    Selection,
    assess,
    identity,
    select,
    standing_conditions,
)
from islm_watch.check.model import Outcome
from islm_watch.config.conditions import ConditionError, condition, fields_for_alerts
from islm_watch.config.model import Config, Watch
from islm_watch.config.secrets import redact
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.serial import from_json, to_json
from islm_watch.service.workspace import Workspace
from islm_watch.store import alert_state, outbox
from islm_watch.store.database import Database, stamp
from islm_watch.store.records import current_records
from islm_watch.store.watches import WatchRow, get_watch

FINDINGS = 2  # of a verdict; a redesign fails on everything at once


class _State(Struct, frozen=True, omit_defaults=True):
    """What the user has been told so far."""

    incident: Incident = field(default=Incident(), name="spell")
    matches: Matches = {}
    fault: str | None = None


def condition_problem(watch: Watch, rules: RuleTree) -> str | None:
    """Why the watch's alerts cannot work on these fields, which makes the check `broken`."""
    try:
        for alert in watch.alerts:
            if alert.where and rules.fields:  # a list that has always been empty has none yet
                condition(alert.where, fields_for_alerts(rules), in_alert=True)
    except ConditionError as error:
        return str(error)
    return None


def queue_alerts(
    db: Database,
    watch: Watch,
    watch_id: int,
    outcome: Outcome,
    changes: Changes,
    rules: RuleTree | None,
    now: datetime,
    *,
    repair_id: int | None = None,
    unread: Mapping[str, Sequence[str]] | None = None,
    waiting: Collection[str] = (),
) -> int:
    """For every check, once it is written. Returns how many alerts can be sent at once.

    For a page that has not changed, the outcome needs no records. `unread` and `waiting` are as
    in `Found`.
    """
    if not (watch.notify or any(alert.notify for alert in watch.alerts)):
        return 0
    before = from_json(alert_state.load_state(db, watch_id) or "{}", _State)
    incident, health = assess(before.incident, outcome, now, watch.health)
    selection = Selection(before.matches, before.fault)
    row = cache(lambda: get_watch(db, watch.name))
    has_data = outcome.trusted and rules and rules.fields
    if rules and has_data and (changes or _must_look_at_records(watch, outcome, before)):
        records = cache(lambda: outcome.records or current_records(db, watch_id))
        pasts = alert_state.RecordPasts(db, watch_id, row().checks)
        found = Found(
            changes,
            records,
            fields_for_alerts(rules),
            outcome.lost_fields,
            pasts,
            unread or {},
            waiting,
        )
        selection = select(watch.alerts, found, before.matches)
    if (state := _State(incident, selection.matches, selection.fault)) != before:
        alert_state.save_state(db, watch_id, to_json(state))
    health = health if watch.health.enabled else None
    fault = state.fault if state.fault != before.fault else None
    if not (health or fault or any(selection.chosen)):
        return 0
    alert = _blank_alert(watch, row(), outcome, rules, selection.fault, now)
    if health or fault:
        trouble = before.incident if health == "recovered" else incident
        notice = _notice(health, outcome, trouble, row(), repair_id, now)
        alert = replace(alert, health=health, notices=[replace(notice, fault=fault)])
    return _Queue(db, watch, row(), now).add(alert, selection)


def _blank_alert(
    watch: Watch,
    row: WatchRow,
    outcome: Outcome,
    rules: RuleTree | None,
    fault: str | None,
    now: datetime,
) -> Alert:
    reason = outcome.reason or fault
    about = (watch.name, public_url(watch), stamp(now), outcome.status, reason and redact(reason))
    if rules:
        fields = (FieldRule(f.name, "", f.type, many=f.many, extra=f.extra) for f in rules.fields)
        rules = RuleTree(rules.records and "*", tuple(fields), rules.key, text=rules.text)
    return Alert("", *about, None, [], run=row.checks if outcome.trusted else None, rules=rules)


def _notice(
    event: HealthEvent | None,
    outcome: Outcome,
    incident: Incident,
    row: WatchRow,
    repair_id: int | None,
    now: datetime,
) -> Notice:
    reason = redact(outcome.reason or "")
    findings = []
    if outcome.status == "broken" and outcome.verdict and not row.pending_repair:
        findings = [redact(finding.message) for finding in outcome.verdict.failures]
    return Notice(
        event,
        outcome.status,
        reason,
        [text for text in findings if text not in reason][:FINDINGS],
        outcome.lost_fields,
        lasted=abs((now - (incident.since or now)).total_seconds()),
        failures=incident.failures,
        repair=repair_id if repair_id != row.pending_repair else None,
        proposal=row.pending_repair if outcome.status != "unavailable" else None,
    )


class _Queue:
    """Gives each of a watch's destinations its share of one check's news."""

    def __init__(self, db: Database, watch: Watch, row: WatchRow, now: datetime) -> None:
        self._db, self._watch, self._row, self._now = db, watch, row, now
        self._labels = labels_of(watch)
        since = now.timestamp()
        until = release_time(watch, since, since)
        self._hold = outbox.Hold(since, until) if until > since else None

    def add(self, blank: Alert, selection: Selection) -> int:
        """`blank` has the notices, but no events. Returns how many alerts are not held."""
        ready = 0
        for audience, destinations in audiences(self._watch).items():
            events = selection.events(audience.alerts)
            urgent_alerts = [
                at for at, a in enumerate(self._watch.alerts) if a.urgent and at in audience.alerts
            ]
            urgent = set(map(identity, selection.events(urgent_alerts)))
            base = blank if audience.health else replace(blank, health=None, notices=[])
            ids = {is_urgent: os.urandom(16).hex() for is_urgent in (True, False)}
            for destination in destinations:
                unheard = [event for event in events if self._is_unheard(event, destination, blank)]
                for alert in self._parts(replace(base, events=unheard), urgent):
                    hold = None if alert.urgent else self._hold
                    self._enqueue(destination, replace(alert, id=ids[alert.urgent]), hold)
                    ready += hold is None
        return ready

    def _parts(self, alert: Alert, urgent: set[int | str]) -> list[Alert]:
        """One alert, or two where some of it is urgent and the rest must wait."""
        first = [event for event in alert.events if identity(event) in urgent]
        rest = [event for event in alert.events if identity(event) not in urgent]
        health_first = bool(alert.notices) and self._watch.health.urgent
        parts = [replace(alert, urgent=bool(first) or health_first)]
        if self._hold:
            no_notices = replace(alert, health=None, notices=[])
            parts = [
                replace(alert if health_first else no_notices, events=first, urgent=True),
                replace(no_notices if health_first else alert, events=rest),
            ]
        return [part for part in parts if part.events or part.notices]

    def _enqueue(self, destination: str, alert: Alert, hold: outbox.Hold | None) -> None:
        text, at = to_json(alert), alert.checked_at
        outbox.enqueue(self._db, self._row.id, destination, self._labels, text, at, hold)

    def _is_unheard(self, event: Event, destination: str, blank: Alert) -> bool:
        """False for a new record that another watch has announced; any other is noted as heard."""
        dedupe = self._watch.dedupe
        if not dedupe or event.kind == "removed" or not (traits := traits_of(event.values, dedupe)):
            return True
        topic = alert_state.Topic(destination, dedupe.group.casefold(), fingerprint(traits))
        if event.kind in ("added", "matched"):
            for announcement, theirs in alert_state.announced(
                self._db, topic, self._row.id, self._now
            ):
                if are_same(traits, from_json(theirs, Traits)):
                    alert_state.note_twin(self._db, announcement, self._twin(event, blank))
                    return False
        row = self._row
        alert_state.note_announced(self._db, topic, row.id, event.key, row.checks, to_json(traits))
        return True

    def _twin(self, event: Event, blank: Alert) -> alert_state.Twin:
        alert = replace(blank, id=os.urandom(16).hex(), health=None, notices=[], events=[event])
        hold = self._hold or outbox.Hold(self._now.timestamp(), self._now.timestamp())
        row = self._row
        return alert_state.Twin(row.id, event.key, row.checks, self._labels, to_json(alert), hold)


def _must_look_at_records(watch: Watch, outcome: Outcome, before: _State) -> bool:
    """Without any change, an ignored field may have moved, the day, or the condition itself."""
    standing = standing_conditions(watch.alerts)
    if set(standing) != before.matches.keys():
        return True
    return any(outcome.records or "now" in w.lower() or "current_" in w.lower() for w in standing)


def deliver(workspace: Workspace, config: Config | None = None) -> list[str]:
    """Send what is due. A line for each destination that failed; its alerts stay queued."""
    with workspace.database() as db:
        if not outbox.has_alerts(db):
            return []
    from islm_watch.service.delivery import deliver_due  # most checks have nothing to send

    return asyncio.run(deliver_due(workspace.db_path, (config or workspace.config()).watches))
