"""The selected watch at a glance: its health and, where there is room, its first records."""

from functools import partial

from textual.content import Content

from islm_watch.service.live import WatchRow
from islm_watch.tui.board import state_of
from islm_watch.tui.hub import Hub
from islm_watch.tui.layout import table
from islm_watch.tui.overview.table import facts, health
from islm_watch.tui.records.cells import record_cells, record_columns
from islm_watch.tui.records.model import RecordSet, load_records
from islm_watch.tui.text import fit, hints, line
from islm_watch.tui.widgets.labels import Fitted
from islm_watch.tui.work import background

FIRST_RECORDS = 40
FIRST_FIELDS = 3

_NEXT_STEPS = {
    "review": ("r", "answer the repair's question"),
    "broken": ("v", "see what failed"),
    "degraded": ("r", "see the repair, or point the lost field at a column"),
    "repaired": ("r", "see what the repair did, or undo it"),
    "new": ("c", "check it now"),
    "paused": ("p", "resume it"),
}


class Glance(Fitted):
    def __init__(self, hub: Hub) -> None:
        super().__init__(id="glance")
        self._hub = hub
        self._row: WatchRow | None = None
        self._first = RecordSet()

    def look_at(self, row: WatchRow | None) -> None:
        if row != self._row:
            if row is None or self._row is None or row.id != self._row.id:
                self._first = RecordSet()
            self._row = row
            self.border_title = line(row.name if row else "")
            if row:
                self._load(row)
        self.show(self._lines)

    @background(replace=True)
    async def _load(self, row: WatchRow) -> None:
        load = partial(load_records, watches=[row], now=self._hub.now(), limit=FIRST_RECORDS)
        self._first = await self._hub.read(load)
        self.show(self._lines)

    def _lines(self, width: int) -> list[Content]:
        if (row := self._row) is None:
            return []
        step = _NEXT_STEPS.get(state_of(row))
        if step is None and self._hub.daemon is None:
            step = ("d", "start the daemon, to check on schedule")
        about = fit(facts(row, self._hub.now()), width)
        if not self.screen.has_class("-wide"):
            return [health(row), hints(step) if step else about]
        return [health(row), about, *([hints(step)] if step else []), *self._records(width)]

    def _records(self, width: int) -> list[Content]:
        fields = self._first.fields[:FIRST_FIELDS]
        rows = [record_cells(item, fields) for item in self._first.records]
        columns = [
            c._replace(least=12, optional=n > 1) for n, c in enumerate(record_columns(fields))
        ]
        return [Content(), *table(columns, rows, width)] if rows else []
