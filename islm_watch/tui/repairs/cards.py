"""A question's candidates side by side, each with its real values and its confidence."""

from itertools import zip_longest

from textual.content import Content

from islm_watch.service.questions import Candidate, Question
from islm_watch.tui.charts import bar
from islm_watch.tui.text import cell, fit, joined, line, without_origin
from islm_watch.tui.theme import ACCENT, BAD, FAINT, GOOD, INFO, KEY, MUTED, STRONG
from islm_watch.tui.words import percent
from islm_watch.wording import counted

APPROVE = "a"  # the key of the candidate that has no number: the repair as it stands
NARROWEST, WIDEST = 25, 60
VALUES = 3
DIFFERENCES = 5
_SENSES = {(True, False): "with:", (False, True): "without:", (True, True): "unlike 1:"}


def key_of(candidate: Candidate) -> str:
    return APPROVE if candidate.number is None else str(candidate.number)


def heading(question: Question, width: int) -> list[Content]:
    lines = [fit(line(f"? {question.text}", f"{STRONG} {ACCENT}"), width)]
    if before := [cell(without_origin(text)) for text in question.before[:VALUES]]:
        lines.append(fit(Content.styled("Before: ", MUTED) + joined(before), width))
    return lines


def in_sight(question: Question, selected: int, width: int) -> tuple[range, int]:
    """The candidates that fit, the selected one among them, and the width of each."""
    count = max(1, min(len(question.candidates), width // NARROWEST))
    first = max(0, selected - count + 1)
    return range(first, first + count), min(WIDEST, width // count)


def cards(
    question: Question, selected: int | None, width: int, *, waits: bool = True
) -> list[Content]:
    """Unless the repair `waits`, its own candidate is no proposal, and needs no key."""
    if not question.candidates:
        return []
    shown, each = in_sight(question, selected or 0, width)
    bodies = [_body(question.candidates[index], each - 4) for index in shown]
    height = max(map(len, bodies))
    boxes = [
        _box(
            question.candidates[index], body, each, height, selected=index == selected, waits=waits
        )
        for index, body in zip(shown, bodies, strict=True)
    ]
    lines = [Content.assemble(*parts) for parts in zip(*boxes, strict=True)]
    if others := [key_of(c) for i, c in enumerate(question.candidates) if i not in shown]:
        lines.append(line(f"← → also show {', '.join(others)}", MUTED))
    elif len(question.candidates) == 1:
        other = "one of the right values" if question.field else "a selector for its region"
        lines.append(line(f"Nothing else came close. Press o to type {other}.", MUTED))
    return lines


def _body(candidate: Candidate, width: int) -> list[Content]:
    lines = []
    if candidate.confidence is not None:
        lines.append(bar(candidate.confidence, width - 5) + f"{percent(candidate.confidence):>5}")
    differences = [
        *(line(f"− {name}", BAD) for name in candidate.fewer),
        *(line(f"+ {name}", GOOD) for name in candidate.more),
    ]
    if candidate.record_count is not None:
        sense = _SENSES.get((bool(candidate.more), bool(candidate.fewer)), "")
        count = line(counted(candidate.record_count, "record"), STRONG)
        lines.append(joined([count, line(sense, MUTED)], ", "))
    if len(differences) > DIFFERENCES:  # as many of each kind
        half = DIFFERENCES // 2 if candidate.more and candidate.fewer else DIFFERENCES - 1
        ends = differences[-half:] if candidate.more and candidate.fewer else []
        differences = [*differences[:half], *ends, line("…", MUTED)]
    samples = [cell(without_origin(text)) for text in candidate.samples[:VALUES]]
    return lines + (differences or samples or [line("It is gone.", MUTED)])


def _box(
    candidate: Candidate,
    body: list[Content],
    width: int,
    height: int,
    *,
    selected: bool,
    waits: bool,
) -> list[Content]:
    """The selected one is told by the weight of its border, as well as by its colour."""
    left, top, right, side, low_left, low_right = "┏━┓┃┗┛" if selected else "╭─╮│╰╯"
    style = INFO if selected else FAINT
    key = f" {key_of(candidate)} " if waits or candidate.number else " "
    own = "proposed " if waits else "as repaired "
    title = Content.assemble((key, KEY), (own * candidate.proposed, MUTED))
    rule = top * (width - title.cell_length - 3)
    rows = (text for text, _ in zip_longest(body, range(height), fillvalue=Content()))
    return [
        Content.assemble((left + top, style), title, (rule + right, style)),
        *(
            Content.assemble((f"{side} ", style), fit(text, width - 4), (f" {side}", style))
            for text in rows
        ),
        Content.styled(low_left + top * (width - 2) + low_right, style),
    ]
