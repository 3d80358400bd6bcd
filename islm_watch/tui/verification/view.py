"""Each field's data features, what was learned beside one run, and what failed."""

from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Vertical, VerticalScroll
from textual.content import Content

from islm_watch.service.live import WatchRow
from islm_watch.tui.text import line
from islm_watch.tui.verification.model import Verification, last_verification
from islm_watch.tui.verification.report import COLUMNS, subject_cells, subject_report
from islm_watch.tui.widgets.dialog import confirm
from islm_watch.tui.widgets.grid import Grid
from islm_watch.tui.widgets.labels import Caption, Fitted
from islm_watch.tui.widgets.tabs import Pane
from islm_watch.tui.work import background

_ACCEPTING = (
    "What the rules read from the page is stored as right, and learned from. "
    "Do this when the site's content really changed, and the rules still fit."
)


class VerificationView(Vertical):
    def __init__(self) -> None:
        super().__init__()
        self._verification = Verification()
        self._subjects = Grid[str](COLUMNS, self._cells, str, id="features")
        self._subjects.border_title = "Fields"
        self._subjects.empty = "Nothing has been learned yet: no check has succeeded."
        self._detail = VerticalScroll(Fitted(), classes="panel")

    def compose(self) -> ComposeResult:
        yield Caption()
        yield Container(self._subjects, self._detail, classes="split")

    def present(self, verification: Verification) -> None:
        is_first = not self._subjects.items
        self._verification = verification
        self.query_one(Caption).say(line(verification.note))
        self._subjects.show(verification.subjects)
        if is_first:
            self._subjects.point_at(verification.first_of_note)
        self._show_detail()

    @on(Grid.Moved)
    def _show_detail(self) -> None:
        subject = self._subjects.current
        self._detail.display = subject is not None
        if subject is not None:
            self._detail.border_title = line(f"{subject}: learned, and this run")
            self.query_one(Fitted).show(partial(subject_report, self._verification, subject))

    def _cells(self, subject: str) -> list[Content]:
        return subject_cells(self._verification, subject)


class VerificationPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "accept", "Accept as right", tooltip="Say that the flagged data is right")
    ]

    def compose(self) -> ComposeResult:
        yield VerificationView()

    @background(replace=True)
    async def load(self, row: WatchRow) -> None:
        verification = await self.hub.read(lambda db: last_verification(db, row))
        self.query_one(VerificationView).present(verification)
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        row = self.row
        is_flagged = bool(row and row.rule_version and row.status in ("broken", "degraded"))
        return action != "accept" or is_flagged

    def action_accept(self) -> None:
        if row := self.row:
            accept = partial(self.hub.operations.accept, row.name)
            then = partial(self.hub.perform, f"Accepting {row.name}", accept)
            confirm(self, f"Accept the data of {row.name}?", _ACCEPTING, "Accept", then)
