"""Times, counts and states in words. A state always has a sign and a name beside its colour."""

from collections.abc import Sequence
from datetime import datetime
from math import ceil
from typing import NamedTuple

from textual.content import Content

from islm_watch.tui.theme import ACCENT, BAD, GOOD, INFO, MUTED, WARN
from islm_watch.wording import counted

_UNITS = (("y", 365 * 86400), ("d", 86400), ("h", 3600), ("m", 60), ("s", 1))


class Look(NamedTuple):
    sign: str
    style: str
    meaning: str


# In the order of need for attention.
STATES = {
    "broken": Look("✗", BAD, "the site answers, but nothing read from it can be trusted"),
    "review": Look("?", ACCENT, "a repair waits for your answer"),
    "degraded": Look("▲", WARN, "the records are right, but a field is gone"),
    "unavailable": Look("○", WARN, "the fetch failed, or gave an error or login page"),
    "repaired": Look("↻", INFO, "the rules broke and were repaired in the last check"),
    "new": Look("·", MUTED, "not checked yet"),
    "ok": Look("✓", GOOD, "read and verified"),
    "paused": Look("‖", MUTED, "not checked on schedule"),
    "disabled": Look("–", MUTED, "switched off in the config"),
}
CHANGES = {
    "added": Look("+", GOOD, "added"),
    "changed": Look("~", WARN, "changed"),
    "removed": Look("−", BAD, "removed"),
    "returned": Look("↩", INFO, "returned"),
}
REPAIRS = {
    "pending": Look("?", ACCENT, "waiting"),
    "applied": Look("↻", INFO, "applied"),
    "approved": Look("✓", GOOD, "approved"),
    "rejected": Look("✗", BAD, "rejected"),
    "rolled back": Look("↩", WARN, "rolled back"),
}


def look_of(looks: dict[str, Look], name: str) -> Look:
    return looks.get(name) or Look("·", MUTED, name)


def state_badge(state: str) -> Content:
    look = look_of(STATES, state)
    return Content.styled(f"{look.sign} {state}", look.style)


def badge(looks: dict[str, Look], name: str) -> Content:
    look = look_of(looks, name)
    return Content.styled(f"{look.sign} {look.meaning}", look.style)


def span(seconds: float) -> str:
    """In the largest unit of which there are two: 90m says more than 1h."""
    unit, size = next((entry for entry in _UNITS if seconds >= 2 * entry[1]), _UNITS[-1])
    return f"{int(seconds // size)}{unit}"


def ago(moment: datetime, now: datetime) -> str:
    seconds = (now - moment).total_seconds()
    return "just now" if seconds < 1 else f"{span(seconds)} ago"


def until(moment: datetime, now: datetime) -> str:
    seconds = (moment - now).total_seconds()
    return "due" if seconds <= 0 else f"in {span(ceil(seconds))}"


def stamp(moment: datetime, now: datetime) -> str:
    """In the zone of `now`, and as short as is still clear."""
    local = moment.astimezone(now.tzinfo)
    if local.date() == now.date():
        return f"{local:%H:%M:%S}"
    return f"{local:%d %b %H:%M}" if local.year == now.year else f"{local:%d %b %Y}"


def percent(probability: float) -> str:
    """Never a round 100% or 0% for what is only near it."""
    return f"{min(0.99, probability):.0%}" if probability >= 0.005 else "<1%"


def named(watches: Sequence[str]) -> str:
    return ", ".join(watches) if len(watches) <= 3 else counted(len(watches), "watch")


def sentence(text: str) -> str:
    """Reasons are stored as clauses. The first letter stays: it may begin a field's name."""
    return text if text.endswith((".", "!", "?", "…")) else f"{text}."
