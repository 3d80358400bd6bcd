"""The verification that set a repair off."""

from collections.abc import Iterable
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widget import Widget

from islm_watch.store.repairs import StoredRepair
from islm_watch.tui.hub import Hub
from islm_watch.tui.model.verification import verification_before
from islm_watch.tui.screens.frame import Frame
from islm_watch.tui.widgets.verification_view import VerificationView
from islm_watch.tui.work import background


class RepairVerdictScreen(Frame):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "app.pop_screen", "Back", tooltip="Go back")
    ]

    def __init__(self, hub: Hub, stored: StoredRepair) -> None:
        super().__init__(hub, stored.watch, f"repair {stored.id}")
        self._stored = stored

    def body(self) -> Iterable[Widget]:
        yield VerificationView()

    def on_mount(self) -> None:
        self._load()

    @background()
    async def _load(self) -> None:
        verification = await self.hub.read(lambda db: verification_before(db, self._stored))
        self.query_one(VerificationView).present(verification)
