"""A watch in a table row, and its health in words."""

from collections import Counter
from datetime import datetime

from textual.content import Content

from islm_watch.store.queries import Scheduled
from islm_watch.store.watches import CHANGED_LETTER, RUN_LETTERS, WatchRow
from islm_watch.tui.draw.braille import painted
from islm_watch.tui.model.board import TROUBLE, state_of
from islm_watch.tui.text import NOTHING, joined, line
from islm_watch.tui.theme import GOOD, MUTED, STRONG
from islm_watch.tui.words import STATES, Look, ago, look_of, sentence, state_badge, until
from islm_watch.wording import counted

RUNS = {
    RUN_LETTERS["ok"]: Look("•", GOOD, "no change"),
    CHANGED_LETTER: Look("◆", GOOD, "changes"),
    **{
        letter: STATES[status]._replace(meaning=status)
        for status, letter in RUN_LETTERS.items()
        if status != "ok"
    },
}


def watch_cells(watch: Scheduled, now: datetime, runs: int, *, daemon: bool) -> list[Content]:
    row, state = watch.row, state_of(watch.row)
    troubled = state in TROUBLE or state == "repaired"
    return [
        state_badge(state),
        line(row.name, STRONG),
        line(f"{row.record_count:,}") if row.trusted_at else NOTHING,
        run_strip(row.recent, runs),
        _since(row.changed_at, now),
        _next_check(watch, now) if daemon else NOTHING,
        line(row.reason, look_of(STATES, state).style)
        if troubled and row.reason
        else line(row.url.partition("://")[2] or row.url, MUTED),
    ]


def run_strip(letters: str, length: int) -> Content:
    """The newest run is on the right."""
    return painted([look_of(RUNS, letter)[:2] for letter in letters[-length:]])


def tally(counts: Counter[str]) -> Content:
    return joined(
        (
            line(f"{look.sign} {counts[state]:,} {state}", look.style)
            for state, look in STATES.items()
            if counts[state]
        ),
        "  ",
    )


def health(row: WatchRow) -> Content:
    """The state, and why."""
    state = state_of(row)
    explains = state in TROUBLE or state == "repaired"
    words = row.reason if explains and row.reason else look_of(STATES, state).meaning
    return Content.assemble(state_badge(state), (": ", MUTED), line(sentence(words)))


def facts(row: WatchRow, now: datetime) -> Content:
    parts = [
        row.checked_at and f"checked {ago(datetime.fromisoformat(row.checked_at), now)}",
        row.trusted_at and counted(row.record_count, "record"),
        row.rule_version and f"rules v{row.rule_version}",
        " ".join(f"#{tag}" for tag in row.tags),
        row.url,
    ]
    return joined(line(part, MUTED) for part in parts if part)


def _since(moment: str | None, now: datetime) -> Content:
    return line(ago(datetime.fromisoformat(moment), now)) if moment else NOTHING


def _next_check(watch: Scheduled, now: datetime) -> Content:
    if watch.row.paused or not watch.row.enabled or watch.next_check is None:
        return NOTHING
    return line(until(watch.next_check, now), MUTED)
