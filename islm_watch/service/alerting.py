"""Put the alerts that a check sets off into the outbox, inside the check's transaction."""

import asyncio
import os
from datetime import datetime
from functools import cache

from msgspec import Struct, field

from islm_watch.alerts.compose import compose, explanation, headline, public_url
from islm_watch.alerts.destinations import audiences, labels_of
from islm_watch.alerts.model import Alert, HealthEvent
from islm_watch.alerts.select import (
    Changes,
    Found,
    Incident,
    Matches,
    Selection,
    assess,
    select,
    standing_conditions,
)
from islm_watch.check.model import Outcome
from islm_watch.config.conditions import ConditionError, condition, fields_of
from islm_watch.config.model import Config, Watch
from islm_watch.config.secrets import redact
from islm_watch.rules.tree import RuleTree
from islm_watch.serial import from_json, to_json
from islm_watch.service.workspace import Workspace
from islm_watch.store import outbox
from islm_watch.store.database import Database, stamp
from islm_watch.store.records import current_records
from islm_watch.store.watches import get_watch


class _State(Struct, frozen=True, omit_defaults=True):
    """What the user has been told so far."""

    incident: Incident = field(default=Incident(), name="spell")
    matches: Matches = {}
    fault: str | None = None


def condition_problem(watch: Watch, rules: RuleTree) -> str | None:
    """Why the watch's alerts cannot work on these fields, which makes the check `broken`."""
    try:
        for alert in watch.alerts:
            if alert.where:
                condition(alert.where, fields_of(rules))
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
) -> int:
    """For every check, once it is written. Returns how many destinations are to be told.

    For a page that has not changed, the outcome needs no records.
    """
    if not (watch.notify or any(alert.notify for alert in watch.alerts)):
        return 0
    before = from_json(outbox.load_alert_state(db, watch_id) or "{}", _State)
    incident, health = assess(before.incident, outcome, now, watch.health)
    selection = Selection(before.matches, before.fault)
    if rules and outcome.trusted and (changes or _must_look_at_records(watch, outcome, before)):
        records = cache(lambda: outcome.records or current_records(db, watch_id))
        found = Found(changes, records, fields_of(rules), outcome.lost_fields)
        selection = select(watch.alerts, found, before.matches)
    if (state := _State(incident, selection.matches, selection.fault)) != before:
        outbox.save_alert_state(db, watch_id, to_json(state))
    news = _news(watch, outcome, health if watch.health.enabled else None, before, state, now)
    if not (news.headline or any(selection.chosen)):
        return 0
    reason = outcome.reason or selection.fault
    about = (watch.name, public_url(watch), stamp(now), outcome.status, reason and redact(reason))
    run = get_watch(db, watch.name).checks if outcome.trusted else None
    labels, queued = labels_of(watch), 0
    for audience, digests in audiences(watch).items():
        events, told = selection.events(audience.alerts), news if audience.health else _News()
        if events or told.headline:
            message = compose(watch, events, rules, told.headline, told.lines)
            alert = Alert(os.urandom(16).hex(), *about, told.event, events, message, run)
            outbox.enqueue(db, watch_id, digests, labels, to_json(alert), alert.checked_at)
            queued += len(digests)
    return queued


class _News(Struct, frozen=True):
    """Of the watch itself."""

    event: HealthEvent | None = None
    headline: str | None = None
    lines: list[str] = []


def _news(
    watch: Watch,
    outcome: Outcome,
    event: HealthEvent | None,
    before: _State,
    state: _State,
    now: datetime,
) -> _News:
    fault = [state.fault] if state.fault and state.fault != before.fault else []
    if event is None:
        return _News(None, "a condition failed", fault) if fault else _News()
    incident = before.incident if event == "recovered" else state.incident
    lines = explanation(event, watch.name, outcome, incident, now)
    return _News(event, headline(event, outcome), lines + fault)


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
