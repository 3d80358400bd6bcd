"""The verification of a watch's last run."""

from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from islm_watch.store.watches import WatchRow
from islm_watch.tui.model.verification import last_verification
from islm_watch.tui.panes.pane import Pane
from islm_watch.tui.screens.confirm import confirm
from islm_watch.tui.widgets.verification_view import VerificationView
from islm_watch.tui.work import background

_ACCEPTING = (
    "What the rules read from the page is stored as right, and learned from. "
    "Do this when the site's content really changed, and the rules still fit."
)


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
