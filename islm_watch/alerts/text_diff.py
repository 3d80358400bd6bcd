"""An edited paragraph, with the edits marked in place: "open until [Friday → Monday] at noon"."""

import re
from difflib import SequenceMatcher

CONTEXT = 60  # characters kept on each side of an edit: about a clause
MAX_WORDS = 600  # comparing is quadratic; a longer edit is shown as one replacement

# Scripts that put no space between words are compared character by character.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"\d+(?:[.,:]\d+)+|[^\W{_UNSPACED}]+|.", re.DOTALL)


def marked_edits(old: str, new: str) -> str:
    runs = _runs(_WORD.findall(old), _WORD.findall(new))
    return "".join(
        _mark(before, after) if before != after else _context(before, at > 0, at < len(runs) - 1)
        for at, (before, after) in enumerate(runs)
    )


def _runs(old: list[str], new: list[str]) -> list[tuple[str, str]]:
    """Stretches of both texts side by side; equal ones and edits take turns."""
    start = _common(old, new)
    end = _common(old[start:][::-1], new[start:][::-1])
    a, b = old[start : len(old) - end], new[start : len(new) - end]
    pairs = [(a, b)]
    if max(len(a), len(b)) <= MAX_WORDS:
        steps = SequenceMatcher(None, a, b, autojunk=False).get_opcodes()
        pairs = [(a[i:j], b[k:m]) for _, i, j, k, m in steps]
    edits = _joined([("".join(before), "".join(after)) for before, after in pairs])
    head, tail = "".join(old[:start]), "".join(old[len(old) - end :])
    return [run for run in [(head, head), *edits, (tail, tail)] if any(run)]


def _common(a: list[str], b: list[str]) -> int:
    differing = (at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y)
    return next(differing, min(len(a), len(b)))


def _joined(runs: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Edits with only a space between them read better as one."""
    joined: list[tuple[str, str]] = []
    for before, after in runs:
        if joined and joined[-1][0] != joined[-1][1] and (before != after or before.isspace()):
            joined[-1] = (joined[-1][0] + before, joined[-1][1] + after)
        else:
            joined.append((before, after))
    return joined


def _mark(before: str, after: str) -> str:
    text = after or before
    lead, trail = " " * text.startswith(" "), " " * text.endswith(" ")
    before, after = before.strip(), after.strip()
    if before and after:
        return f"{lead}[{before} → {after}]{trail}"
    if before or after:
        return f"{lead}[{'+' if after else '-'} {after or before}]{trail}"
    return lead


def _context(text: str, follows_edit: bool, precedes_edit: bool) -> str:
    if len(text) <= 2 * CONTEXT:
        return text
    head = text[:CONTEXT].rsplit(" ", 1)[0] + " " if follows_edit or not precedes_edit else ""
    tail = " " + text[-CONTEXT:].split(" ", 1)[-1] if precedes_edit else ""
    return f"{head}…{tail}"
