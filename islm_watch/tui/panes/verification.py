"""Each field's data features, what was learned beside the last run, and what failed."""

from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, VerticalScroll
from textual.content import Content

from islm_watch.store.database import Database
from islm_watch.store.versions import last_verdict, load_profile
from islm_watch.store.watches import WatchRow
from islm_watch.tui.draw.verification import COLUMNS, Verification
from islm_watch.tui.hub import Hub
from islm_watch.tui.panes.pane import Pane
from islm_watch.tui.screens.confirm import confirm
from islm_watch.tui.text import line
from islm_watch.tui.widgets.fitted import Fitted
from islm_watch.tui.widgets.grid import Grid
from islm_watch.tui.work import background


class VerificationPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "accept", "Accept as right", tooltip="Say that the flagged data is right")
    ]

    def __init__(self, hub: Hub, *, id: str) -> None:
        super().__init__(hub, id=id)
        self._verification = Verification(None, None)
        self._fields = Grid[str](COLUMNS, self._cells, str, id="features")
        self._fields.border_title = "Fields"
        self._fields.empty = "Nothing has been learned yet. Press c to check now."
        self._detail = VerticalScroll(Fitted(), id="comparison", classes="panel")

    def compose(self) -> ComposeResult:
        yield Container(self._fields, self._detail, classes="split")

    @background(replace=True)
    async def load(self, row: WatchRow) -> None:
        first = not self._fields.items
        self._verification = await self.hub.read(lambda db: _read(db, row))
        self._fields.show(self._verification.subjects)
        if first:
            self._fields.point_at(self._verification.first_of_note)
        self._show_detail()
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        flagged = self.row is not None and self.row.status in ("broken", "degraded")
        return action != "accept" or (flagged and self._verification.verdict is not None)

    def action_accept(self) -> None:
        if (row := self.row) is None:
            return
        accept = partial(self.hub.operations.accept, row.name)
        detail = (
            "What the present rules read from the page is stored as right, and learned from. "
            "Do this when the site's content really changed, and the rules still fit."
        )
        then = partial(self.hub.perform, f"Accepting {row.name}", accept)
        confirm(self, f"Accept the data of {row.name}?", detail, "Accept", then)

    @on(Grid.Moved)
    def _show_detail(self) -> None:
        subject = self._fields.current
        self._detail.display = subject is not None
        if subject is not None:
            self._detail.border_title = line(f"{subject}: learned, and this run")
            self.query_one(Fitted).show(partial(self._verification.report, subject))

    def _cells(self, subject: str) -> list[Content]:
        return self._verification.cells(subject)


def _read(db: Database, row: WatchRow) -> Verification:
    with db.snapshot():
        return Verification(load_profile(db, row.id, row.rule_version), last_verdict(db, row.id))
