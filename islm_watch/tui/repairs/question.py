"""Answer a repair's question in one key, with the rows that each answer gives in sight."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widget import Widget

from islm_watch.errors import IslmWatchError
from islm_watch.service.live import StoredRepair
from islm_watch.service.preview import Preview
from islm_watch.service.questions import Candidate
from islm_watch.tui.hub import Hub
from islm_watch.tui.records.model import useful_first
from islm_watch.tui.repairs.cards import cards, heading, in_sight, key_of
from islm_watch.tui.repairs.interview import THE_LIST, Interview
from islm_watch.tui.repairs.report import short_path, value_table
from islm_watch.tui.text import fit, joined, line
from islm_watch.tui.theme import ACCENT, MUTED, STRONG, WARN
from islm_watch.tui.widgets.dialog import FormDialog, confirm
from islm_watch.tui.widgets.forms import text_field
from islm_watch.tui.widgets.frame import Frame
from islm_watch.tui.widgets.grid import PreviewTable
from islm_watch.tui.widgets.labels import Caption, Fitted
from islm_watch.tui.words import percent, sentence
from islm_watch.tui.work import background, in_thread, tell
from islm_watch.wording import counted

MOST_FIELDS = 6  # whose values are shown above the rows


class QuestionScreen(Frame):
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("1", "answer('1')", "Answer", key_display="1-9", tooltip="Take that candidate"),
        *(Binding(str(number), f"answer('{number}')", show=False) for number in range(2, 10)),
        Binding("a", "approve", "Approve", tooltip="Take what the repair proposes"),
        Binding("left", "look(-1)", "Preview", key_display="←→", tooltip="See a candidate's rows"),
        Binding("right,tab", "look(1)", show=False),
        Binding("enter", "take", show=False, tooltip="Take the candidate that is previewed"),
        Binding("down,j", "scroll(1)", show=False, key_display="↑↓", tooltip="Scroll the rows"),
        Binding("up,k", "scroll(-1)", show=False),
        Binding("o", "other", "Other", tooltip="Type a value of the field, or the list's region"),
        Binding("x", "reject", "Reject", tooltip="Reject the repair"),
        Binding("escape", "back", "Back", tooltip="Go back a question, or to the evidence"),
    ]

    def __init__(self, hub: Hub, stored: StoredRepair, subject: str | None = None) -> None:
        super().__init__(hub, stored.watch, f"repair {stored.id}")
        self._interview = Interview(hub.operations, stored, subject)
        self._seeks_lists = subject == THE_LIST
        self._selected = 0
        self._deciding = False
        self._cards = Fitted(id="question")
        self._rows = PreviewTable(id="answer-rows")
        self._rows.can_focus = False
        self._path = Caption(classes="one-line")

    def body(self) -> Iterable[Widget]:
        return self._cards, self._rows, self._path

    def on_mount(self) -> None:
        self._begin()

    def on_click(self, event: events.Click) -> None:
        """A click previews a candidate, and a second one takes it."""
        region, question = self._cards.content_region, self._interview.question
        offset = event.screen_offset - region.offset
        if region.contains(*event.screen_offset) and question and offset.y > 1:
            shown, each = in_sight(question, self._selected, self._cards.size.width)
            index = shown.start + offset.x // each
            if index == self._selected:
                self.action_take()
            elif index in shown:
                self.action_look(index - self._selected)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("approve", "reject"):
            return self._interview.is_pending
        if action == "other":
            return self._interview.question is not None
        return action not in ("answer", "look") or bool(self._candidates)

    def action_answer(self, key: str) -> None:
        if chosen := next((each for each in self._candidates if key_of(each) == key), None):
            self._take(chosen)

    def action_approve(self) -> None:
        self._take(next((each for each in self._candidates if each.proposed), None))

    def action_take(self) -> None:
        self._take(self._candidate)

    def action_look(self, steps: int) -> None:
        self._select((self._selected + steps) % len(self._candidates))

    def action_scroll(self, steps: int) -> None:
        self._rows.action_page(steps)

    def action_other(self) -> None:
        field = question.field if (question := self._interview.question) else None
        hint = "as the page shows it for one record" if field else "a CSS selector, or XPath"
        text, app = text_field("", hint, id="value"), self.app

        def offer() -> str:
            self._interview.offer(text.value.strip())
            app.call_from_thread(self._select, len(self._candidates) - 1)
            return ""

        title = f"A value of {field}" if field else "The region that holds the list"
        rows = {"Value" if field else "Within": text}
        app.push_screen(FormDialog(self.hub, title, rows, offer, verb="Preview"))

    def action_reject(self) -> None:
        stored = self._interview.stored
        detail = f"These rules are not proposed again, and {stored.watch} stays as it is."
        reject = partial(self._decide, partial(self.hub.operations.reject, stored.id))
        confirm(self, "Reject this repair?", detail, "Reject", reject)

    def action_back(self) -> None:
        if self._deciding:
            return
        if self._interview.index:
            self._interview.go_back()
            self._ask()
        else:
            self.app.pop_screen()

    @property
    def _candidates(self) -> list[Candidate]:
        return question.candidates if (question := self._interview.question) else []

    @property
    def _candidate(self) -> Candidate | None:
        return self._candidates[self._selected] if self._candidates else None

    @background()
    async def _begin(self) -> None:
        self._ask()
        if self._seeks_lists:
            await self.hub.slowly("Looking for other lists", self._interview.find_lists)
            self._ask()

    def _ask(self) -> None:
        proposed = (index for index, each in enumerate(self._candidates) if each.proposed)
        self._select(next(proposed, 0))

    def _select(self, index: int) -> None:
        self._selected = index
        self._cards.show(self._lines)
        self._preview()
        self.refresh_bindings()

    def _take(self, candidate: Candidate | None) -> None:
        if self._deciding or (candidate is None and self._interview.question):
            return
        if operation := self._interview.take(candidate):
            self._decide(operation)
        else:
            self._ask()

    def _decide(self, operation: Callable[[], str]) -> None:
        self._deciding = True
        self._save(operation)

    @background()
    async def _save(self, operation: Callable[[], str]) -> None:
        try:
            told = await self.hub.slowly("Saving your decision", operation)
        finally:
            self._deciding = False
        await self.hub.look()
        tell(self, told)
        if self.is_active:
            self.app.pop_screen()

    @background(replace=True)
    async def _preview(self) -> None:
        candidate = self._candidate
        own = "If approved" if self._interview.is_pending else "As repaired"
        answer = f"With {candidate.number}" if candidate and candidate.number else own
        self._rows.border_title, self._rows.empty = answer, "Reading the stored page…"
        self._rows.show([])
        self._path.say(Content(" "))
        try:
            found = await in_thread(partial(self._interview.preview, candidate))
        except IslmWatchError as error:
            self._rows.empty = f"No preview: {error}"
            self._rows.refresh()
        else:
            self._rows.border_title = f"{answer}: {counted(len(found.rows), 'record')}"
            self._present(found)

    def _present(self, found: Preview) -> None:
        """The field in question stands next to the one that names the record."""
        field = question.field if (question := self._interview.question) else None
        ordered = useful_first(found.rules.live_fields, found.rows, found.rules.key)
        rules = {rule.name: rule for rule in ordered}
        names = list(
            dict.fromkeys([*list(rules)[:1], *(name for name in rules if name == field), *rules])
        )
        self._rows.empty = "No records."
        self._rows.present(names, [[row.get(name) for name in names] for row in found.rows])
        path = rules[field].path if field in rules else "" if field else found.rules.records
        self._path.say(line(short_path(path or ""), MUTED).pad_right(1))

    def _lines(self, width: int) -> list[Content]:
        interview = self._interview
        repair, total = interview.stored.repair, len(interview.questions)
        doubts = [fit(line(sentence(doubt), WARN), width) for doubt in repair.doubts[:2]]
        if (question := interview.question) is None:
            asked = line("? Put this repair into effect?", f"{STRONG} {ACCENT}")
            if repair.confidence is not None:
                asked = joined([asked, line(f"confidence {percent(repair.confidence)}", MUTED)])
            values = value_table(repair.fields[:MOST_FIELDS], width, samples=1)
            return [asked, fit(line(sentence(repair.summary)), width), *doubts, Content(), *values]
        if total > 1:
            question = question._replace(text=f"{question.text} ({interview.index + 1} of {total})")
        return [
            *heading(question, width),
            *doubts,
            *cards(question, self._selected, width, waits=interview.is_pending),
        ]
