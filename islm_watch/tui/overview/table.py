"""Every watch in a table, filtered and sorted, and a watch's health in words."""

from collections import Counter
from datetime import datetime
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from islm_watch.service.live import CHANGED_LETTER, RECENT_RUNS, RUN_LETTERS, Scheduled, WatchRow
from islm_watch.tui.board import ORDERS, TROUBLE, state_of
from islm_watch.tui.charts import painted
from islm_watch.tui.hub import Hub
from islm_watch.tui.layout import Column
from islm_watch.tui.text import NOTHING, hints, joined, line
from islm_watch.tui.theme import ACCENT, GOOD, KEY, MUTED, STRONG
from islm_watch.tui.widgets.grid import Grid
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
_ORDER_OF_COLUMN = ("state", "name", "records", "unread", "state", "change", "next", "name")
_FEWEST_RUNS = 12


def watch_cells(watch: Scheduled, now: datetime, runs: int, *, daemon: bool) -> list[Content]:
    row, state = watch.row, state_of(watch.row)
    troubled = state in TROUBLE or state == "repaired"
    return [
        state_badge(state),
        line(row.name, STRONG),
        line(f"{row.record_count:,}") if row.trusted_at else NOTHING,
        line(f"{row.unread:,}", KEY) if row.unread else Content(),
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


class WatchTable(Grid[Scheduled]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "Open", tooltip="Open the watch's records"),
        Binding("space", "select", show=False, tooltip="Select the watch, to act on several"),
        Binding("asterisk", "select_all", show=False, tooltip="Select all listed watches, or none"),
    ]

    def __init__(self, hub: Hub) -> None:
        super().__init__(
            _columns(_FEWEST_RUNS),
            self._row_of,
            lambda watch: watch.row.id,
            id="watches",
        )
        self._hub = hub
        self._query, self._order = "", "state"
        self._runs = _FEWEST_RUNS
        self._times: list[str] = []
        self.selected: set[int] = set()

    @property
    def targets(self) -> list[WatchRow]:
        """The selected watches, else the one under the cursor."""
        selected = [w.row for w in self.items if w.row.id in self.selected] if self.selected else []
        return selected or ([self.current.row] if self.current else [])

    def select(self, ids: set[int]) -> None:
        self.selected = ids
        self.relist()
        self.post_message(self.Moved(self))

    def action_select(self) -> None:
        if watch := self.current:
            self.select(self.selected ^ {watch.row.id})
            self.action_move(1)

    def action_select_all(self) -> None:
        listed = {watch.row.id for watch in self.items}
        self.select(set() if listed <= self.selected else listed)

    def relist(self) -> None:
        board, order = self._hub.board, ORDERS[self._order]
        self.empty = "No watch matches. Escape clears the filter." if self._query else ""
        self.show(board.listed(self._query, order), _columns(self._runs))
        total = counted(len(board.watches), "watch")
        shown = f"{len(self.items):,} of {total}" if self._query else total
        if self.selected:  # no key acts on one that the filter hides
            self.selected &= {watch.row.id for watch in self.items}
        if self.selected:
            keys = hints(
                ("c", "check"), ("p", "pause"), ("#", "tag"), ("x", "remove"), ("esc", "clear")
            )
            self.border_title = joined([line(f"{len(self.selected):,} selected", ACCENT), keys])
        else:
            keys = hints(("s", "sort"), ("space", "select"))
            self.border_title = joined([line(f"{shown}, {order.title}"), keys])
        self.border_subtitle = tally(board.counts)

    def keep_time(self) -> None:
        """Its times are relative, so they go stale though nothing was written."""
        top = self.scroll_offset.y
        in_sight = self.items[top : top + self.size.height]
        times = [cell.plain for watch in in_sight for cell in self._row_of(watch)]
        if times != self._times:
            self._times = times
            self.redraw()

    def filter(self, query: str) -> None:
        self._query = query
        self._from_the_top()

    def next_order(self) -> None:
        names = list(ORDERS)
        self._order = names[(names.index(self._order) + 1) % len(names)]
        self._from_the_top()

    def on_grid_title_clicked(self, event: Grid.TitleClicked) -> None:
        self._order = _ORDER_OF_COLUMN[event.column]
        self._from_the_top()

    def on_resize(self) -> None:
        runs = max(_FEWEST_RUNS, min(RECENT_RUNS, self.size.width // 5))
        if runs != self._runs:
            self._runs = runs
            self.show(self.items, _columns(runs))

    def _from_the_top(self) -> None:
        self.relist()
        self.action_jump(0)
        self.post_message(self.Moved(self))

    def _row_of(self, watch: Scheduled) -> list[Content]:
        cells = watch_cells(watch, self._hub.now(), self._runs, daemon=self._hub.daemon is not None)
        if watch.row.id in self.selected:
            cells[1] = line(f"● {watch.row.name}", KEY)
        return cells


def _columns(runs: int) -> list[Column]:
    return [
        Column("State", 13),
        Column("Watch", 12),
        Column("Records", right=True),
        Column("Unread", right=True),
        Column("Recent runs", runs, right=True),
        Column("Changed", right=True),
        Column("Next", right=True),
        Column("Page or reason", 24, optional=True),
    ]
