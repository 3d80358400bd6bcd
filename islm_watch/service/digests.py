"""Release held alerts as digests, and word what is in the outbox when it is to be sent."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import inf

from msgspec.structs import replace

from islm_watch.alerts.compose import alert_letter, digest_letter
from islm_watch.alerts.digest import Step, net_change, quiet_until, release_time
from islm_watch.alerts.model import Alert, Event, Letter
from islm_watch.config.model import Watch
from islm_watch.serial import from_json
from islm_watch.store import alert_state, outbox
from islm_watch.store.database import Database
from islm_watch.store.outbox import Hold, Parcel, Queued, Waiting

Watches = Mapping[str, Watch]


def replan(db: Database, entries: Iterable[Waiting], watches: Watches, now: float) -> None:
    """Follow the settings as they are now, and a clock that was set back."""
    for entry in entries:
        if watch := watches.get(entry.watch):
            since = min(entry.held_since or now, now)
            hold = Hold(since, release_time(watch, since, now))
            if hold != (entry.held_since, entry.due):
                outbox.hold_until(db, entry, hold)


def release_due(db: Database, watches: Watches, now: float) -> None:
    """One digest for each destination at which something is due.

    It takes along all watches on the same timetable, however short a time their alerts waited.
    """
    if not any(entry.watch in watches for entry in outbox.held(db, now)):
        return
    with db.transaction():
        replan(db, outbox.held(db), watches, now)  # quiet hours may have begun since it fell due
        by_destination = defaultdict(list)
        for entry in outbox.held(db):
            if watch := watches.get(entry.watch):
                by_destination[entry.destination].append((entry, watch))
        for destination, held in by_destination.items():
            due = {_timetable(watch) for entry, watch in held if entry.due <= now}
            going = [
                entry.watch_id
                for entry, watch in held
                if _timetable(watch) in due and not quiet_until(watch, now)
            ]
            if going:
                outbox.release(db, destination, going, os.urandom(16).hex())


def _timetable(watch: Watch) -> object:
    return watch.digest, watch.timezone if watch.digest and watch.digest.cron else None


def letter_for(
    db: Database, parcel: Parcel, contents: Sequence[Queued], watches: Watches
) -> Letter | None:
    """None for a digest in which everything has cancelled out."""
    if parcel.digest is None:
        (queued,) = contents
        return alert_letter(_alert(queued), watches[queued.watch].template)
    by_watch = defaultdict(list)
    for queued in contents:
        by_watch[queued.watch_id].append(_alert(queued))
    with db.snapshot():
        sums = [_summed(db, parcel, watch_id, alerts) for watch_id, alerts in by_watch.items()]
    news = [alert for alert in sums if alert.events or alert.notices]
    templates = {a.watch: watches[a.watch].template for a in news if a.watch in watches}
    return digest_letter(parcel.digest, news, templates) if news else None


def _alert(queued: Queued) -> Alert:
    """Under the name that its watch has now."""
    return replace(from_json(queued.alert, Alert), watch=queued.watch)


def _summed(db: Database, parcel: Parcel, watch_id: int, alerts: Sequence[Alert]) -> Alert:
    chosen: dict[str, list[tuple[int, Event]]] = defaultdict(list)
    for alert in alerts:
        for event in alert.events:
            chosen[event.key].append((alert.run or 0, event))
    twins = alert_state.duplicates(db, watch_id, parcel.destination)
    events = (
        net_change(_steps(db, watch_id, each, parcel.last_change or 0), twins.get(key))
        for key, each in chosen.items()
    )
    notices = [notice for alert in alerts for notice in alert.notices]
    return replace(
        alerts[-1],
        events=[event for event in events if event],
        notices=notices,
        health=next((notice.event for notice in reversed(notices) if notice.event), None),
    )


def _steps(
    db: Database, watch_id: int, chosen: Sequence[tuple[int, Event]], last_change: int
) -> list[Step]:
    """With the changes that no alert chose, so that the digest gives no value that is outdated."""
    first_run, first = min(chosen, key=lambda pair: pair[0])
    ids = range((first.id or 0) + 1, last_change + 1)
    known = {event.id for _, event in chosen}
    steps = [((run, event.id or inf), Step(event, True)) for run, event in chosen]
    steps += [
        ((run, id_), Step(Event.of(id_, change), False))
        for run, id_, change in outbox.later_changes(db, watch_id, first.key, first_run, ids)
        if id_ not in known
    ]
    return [step for _, step in sorted(steps, key=lambda pair: pair[0])]
