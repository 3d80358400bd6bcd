"""What a repair asks of the user, with the answers numbered as `repairs correct` takes them."""

from collections.abc import Sequence
from typing import NamedTuple

from islm_watch.repair.model import FieldEvidence, ListChoice, Repair


class Candidate(NamedTuple):
    number: int | None  # for `--column` or `--list`; None for a column that approving takes
    proposed: bool  # the repair as it stands reads this one
    samples: list[str]
    confidence: float | None  # None where no search weighed it
    record_count: int | None = None  # of a list
    more: Sequence[str] = ()  # records that only this list has, against the proposed one
    fewer: Sequence[str] = ()  # and those that it lacks


class Question(NamedTuple):
    text: str
    field: str | None  # None where it is about the list
    before: list[str]  # the field's values under the old rules
    candidates: list[Candidate]
    records: Sequence[str] = ()  # that the samples are from, where the stored page was read


def questions(repair: Repair) -> list[Question]:
    """The list first, since the fields depend on it. Empty where nothing has a rival."""
    asked = [list_question(repair.lists)] if len(repair.lists) > 1 else []
    doubtful = [item for item in repair.fields if item.decision in ("unsure", "lost")]
    doubtful.sort(key=lambda item: item.decision != "unsure")
    return asked + [field_question(repair, item) for item in doubtful if item.alternatives]


def list_question(lists: Sequence[ListChoice]) -> Question:
    """The first list is the repair's own."""
    candidates = [
        Candidate(n, n == 1, c.samples, c.confidence or None, c.record_count, c.more, c.fewer)
        for n, c in enumerate(lists, 1)
    ]
    text = "Which list is it?"
    if len(lists) == 2 and lists[0].record_count != lists[1].record_count:
        first, second = (choice.record_count for choice in lists)
        text = f"{first:,} record{'s' * (first != 1)}, or {second:,}?"
    return Question(text, None, [], candidates)


def field_question(repair: Repair, item: FieldEvidence) -> Question:
    """For any field, also one that is not in doubt."""
    is_weighed = repair.confidence is not None  # an earlier release's scores are no probabilities
    rule = next((rule for rule in repair.new_rules.live_fields if rule.name == item.field), None)
    place = rule and (rule.path, rule.regex)
    candidates = [
        Candidate(n, (c.path, c.regex) == place, c.samples, c.score if is_weighed else None)
        for n, c in enumerate(item.alternatives, 1)
    ]
    if rule and not any(candidate.proposed for candidate in candidates):
        candidates.insert(0, Candidate(None, True, item.after, item.score if is_weighed else None))
    text = f"Which of these is {item.field}?"
    if rule is None:
        text = (
            f"Is {item.field} gone, or is it {'this' if len(candidates) == 1 else 'one of these'}?"
        )
    return Question(text, item.field, item.before, candidates)
