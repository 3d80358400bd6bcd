"""How long an alert is held, and the net change of a record over the alerts that waited."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from islm_watch.alerts.model import Event
from islm_watch.config.model import Watch
from islm_watch.config.schedule import MINUTE
from islm_watch.identity import Raw, Values


def release_time(watch: Watch, since: float, now: float) -> float:
    """When alerts that have waited from `since` may go out, in Unix seconds."""
    due = since
    if watch.digest and watch.digest.cron:
        from islm_watch.config.recurrence import Calendar, zone_of  # slow to import

        due = Calendar(watch.digest.cron, zone_of(watch)).after(since, since)
    elif watch.digest and watch.digest.every:
        due = since + watch.digest.every
    due = quiet_until(watch, due) or due
    return due if due > now else quiet_until(watch, now) or due


def quiet_until(watch: Watch, moment: float) -> float | None:
    """The end of the quiet hours that `moment` lies in; None outside them."""
    if watch.quiet is None:
        return None
    from islm_watch.config.recurrence import zone_of  # slow to import

    zone, start, end = zone_of(watch), watch.quiet.start, watch.quiet.end

    def minutes_left(at: float) -> int:
        clock = datetime.fromtimestamp(at, zone)
        left = (end - 60 * clock.hour - clock.minute) % (24 * 60)
        return left if left <= (end - start) % (24 * 60) else 0

    if not minutes_left(moment):
        return None
    moment -= moment % MINUTE
    while left := minutes_left(moment):
        moment += MINUTE * ((left - 1) % 15 + 1)  # short steps: the clocks may change on the way
    return moment


class Step(NamedTuple):
    """Something that happened to a record while the digest waited."""

    event: Event
    chosen: bool  # by one of the user's alerts


def net_change(steps: Sequence[Step], also_on: str | None = None) -> Event | None:
    """From before the first step, which is a chosen one, to after the last. None if that is none.

    `also_on` is a watch that left the record's announcement to this one.
    """
    # What slid off a rolling list is still there, and a digest must not take it back.
    steps = [steps[0], *(step for step in steps[1:] if not step.event.slid_off)]
    first, last = steps[0].event, steps[-1]
    told = next(step.event for step in reversed(steps) if step.chosen)
    was_listed = first.kind not in ("added", "returned")
    is_gone = last.event.kind == "removed"
    if is_gone and last.chosen and was_listed:
        return last.event
    if is_gone and last.chosen and not also_on:
        return None
    old, old_raw = _differences([step.event for step in steps])
    kind = "changed" if first.kind == "removed" else first.kind
    if kind == "changed" and not old:
        return None
    if kind in ("added", "matched"):
        old, old_raw = {}, {}
    now = last.event
    return replace(
        told,
        id=None if kind == "matched" else now.id or told.id,
        kind=kind,
        values=now.values,
        raw=now.raw,
        old=old,
        old_raw=old_raw,
        named=tuple(dict.fromkeys(name for step in steps for name in step.event.named)),
        compared=told.compared | first.compared,
        meanwhile={
            n: told.raw[n] for n in told.named if told.raw.get(n) not in (None, now.raw.get(n))
        },
        gone=is_gone,
        also_on=also_on if is_gone else None,
    )


def _differences(events: Sequence[Event]) -> tuple[Values, Raw]:
    """The first value of each field that has not come back to it."""
    old: Values = {}
    old_raw: Raw = {}
    for event in reversed(events):
        old, old_raw = old | event.old, old_raw | event.old_raw
    now = events[-1]

    def has_moved(name: str) -> bool:
        if any(
            old[each] != now.values.get(each) for each in (name, f"{name}_currency") if each in old
        ):
            return True
        # Some changes are only in the words around a value, as from "a month" to "a year".
        reworded = any(name in e.old and e.old[name] == e.values.get(name) for e in events)
        return reworded and old_raw.get(name) != now.raw.get(name)

    moved = {name: value for name, value in old.items() if has_moved(name)}
    return moved, {name: text for name, text in old_raw.items() if name in moved}
