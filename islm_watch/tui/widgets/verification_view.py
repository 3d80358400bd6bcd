"""Each field's data features, what was learned beside one run, and what failed."""

from functools import partial

from textual import on
from textual.app import ComposeResult
from textual.containers import Container, Vertical, VerticalScroll
from textual.content import Content

from islm_watch.tui.draw.verification import COLUMNS, subject_cells, subject_report
from islm_watch.tui.model.verification import Verification
from islm_watch.tui.text import line
from islm_watch.tui.widgets.caption import Caption
from islm_watch.tui.widgets.fitted import Fitted
from islm_watch.tui.widgets.grid import Grid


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
