"""A repair's questions, one after another, and what the answers come to.

They are put into effect together, after the last, so that no guess passes along with an answer.
"""

import threading
from collections.abc import Callable
from functools import cached_property, partial

from islm_watch.config.settings.selectors import checked_xpath, from_css
from islm_watch.repair.model import ColumnChoice, Repair
from islm_watch.service.corrections import Corrector, corrector
from islm_watch.service.live import StoredRepair
from islm_watch.service.preview import Preview
from islm_watch.service.questions import (
    Candidate,
    Question,
    field_question,
    list_question,
    questions,
)
from islm_watch.tui.operations import Operations
from islm_watch.tui.text import value_text

THE_LIST = "(the list)"  # as a subject; any other is a field's name
_GONE = Candidate(None, True, [], None)


class Interview:
    """`find_lists`, `preview` and `offer` block: they read the stored page."""

    def __init__(self, operations: Operations, stored: StoredRepair, subject: str | None) -> None:
        self.stored, self._operations = stored, operations
        self.is_pending = stored.state == "pending"
        repair = stored.repair
        asked = questions(repair) if self.is_pending else []
        if subject == THE_LIST:
            asked = [list_question(repair.lists), *(each for each in asked if each.field)]
        elif subject:
            chosen = [field_question(repair, e) for e in repair.fields if e.field == subject]
            lists = [each for each in asked if each.field is None]
            asked = [*lists, *chosen, *(q for q in asked if q.field not in (None, subject))]
        self.questions = [with_gone(each) for each in asked]
        self.index = 0
        self._answers: dict[str, ColumnChoice | str] = {}
        self._typed: dict[tuple[str | None, int | None], str] = {}  # by field and number
        self._reading = threading.Lock()

    @property
    def question(self) -> Question | None:
        return self.questions[self.index] if self.questions else None

    def find_lists(self) -> None:
        """Put all the lists of the page to the user, beside those that the search weighed."""
        with self._reading:
            self.questions[0] = list_question(self._corrector.lists)

    def preview(self, candidate: Candidate | None) -> Preview:
        question = self.question
        with self._reading:
            return self._corrector.preview(self._repair(question, candidate))

    def offer(self, typed: str) -> None:
        """Add a candidate: a field by one of its values, or a list by its region."""
        question = self.questions[self.index]
        if question.field is None:
            typed = checked_xpath(typed) if typed.startswith(("/", "(")) else from_css(typed)
        number = 1 + max((each.number or 0 for each in question.candidates), default=0)
        self._typed[question.field, number] = typed
        rows = self.preview(Candidate(number, False, [], None)).rows
        values = (
            row[question.field] if question.field else next(iter(row.values())) for row in rows
        )
        samples = [value_text(value) for value in values if value]
        made = Candidate(number, False, samples, None, None if question.field else len(rows))
        self.questions[self.index] = question._replace(candidates=[*question.candidates, made])

    def take(self, candidate: Candidate | None) -> Callable[[], str] | None:
        """The operation that puts the answers into effect; None while a question is left."""
        question, operations, stored = self.question, self._operations, self.stored
        if question and candidate and question.field:
            self._answers = self._answers_with(question.field, candidate)
        elif candidate and not (candidate.proposed and self.is_pending):
            within = self._typed.get((None, candidate.number))
            return partial(operations.correct_list, stored.id, candidate.number, within)
        if self.index + 1 < len(self.questions):
            self.index += 1
            return None
        if self._answers:
            return partial(operations.correct_fields, stored.id, self._answers)
        return partial(operations.approve, stored.id) if self.is_pending else lambda: "No change."

    def go_back(self) -> None:
        self._answers.pop(self.questions[self.index].field or "", None)
        self.index -= 1

    @cached_property
    def _corrector(self) -> Corrector:
        return corrector(self._operations.workspace, self.stored.id)

    def _repair(self, question: Question | None, candidate: Candidate | None) -> Repair | None:
        if question is None or candidate is None:
            return None
        if question.field:
            answers = self._answers_with(question.field, candidate)
            return self._corrector.with_fields(answers) if answers else None
        if within := self._typed.get((None, candidate.number)):
            return self._corrector.with_region(within)
        return None if candidate.proposed else self._corrector.with_list(candidate.number or 1)

    def _answers_with(self, field: str, candidate: Candidate) -> dict[str, ColumnChoice | str]:
        answers = {name: answer for name, answer in self._answers.items() if name != field}
        if candidate.proposed or candidate.number is None:
            return answers
        columns = next(e.alternatives for e in self.stored.repair.fields if e.field == field)
        typed = self._typed.get((field, candidate.number))
        return answers | {field: typed or columns[candidate.number - 1]}


def with_gone(question: Question) -> Question:
    """Where the repair gives a field up, that too is an answer."""
    if question.field is None or any(each.proposed for each in question.candidates):
        return question
    return question._replace(candidates=[_GONE, *question.candidates])
