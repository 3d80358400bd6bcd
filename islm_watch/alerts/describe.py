"""A change in words that name the item: "Cedar Lamp: price $356.99 → $39.00"."""

import re
from difflib import SequenceMatcher

from islm_watch.alerts.model import Event
from islm_watch.identity import Change, Raw
from islm_watch.rules.tree import RuleTree
from islm_watch.values.model import Value

MAX_TITLE = 120  # characters; a headline fits
MAX_VALUE = 60  # a longer text is no detail of a new item, and shows only its edits when changed
MAX_PARAGRAPH = 600
DETAILS = 3  # fields shown beside a new item's name

_NAMING_FIELDS = ("title", "name", "headline", "subject")
_DETAIL_ORDER = ("price", "availability", "date", "text", "number")
_LEADS = {"added": "New", "removed": "Gone", "returned": "Back", "matched": "Match"}
_DIFF_SIGNS = {"added": "+", "returned": "+", "removed": "-", "changed": "~", "matched": "="}
CONTEXT = 60  # characters kept on each side of an edit: about a clause
MAX_WORDS = 600  # comparing is quadratic; a longer edit is shown as one replacement

# Scripts that put no space between words are compared character by character.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"\d+(?:[.,:]\d+)+|[^\W{_UNSPACED}]+|.", re.DOTALL)


def describe_change(change: Change | Event, rules: RuleTree | None) -> str:
    """One line, still holding whatever characters the page had."""
    if rules and rules.text:
        return f"{_DIFF_SIGNS[change.kind]} {_paragraph(change)}"
    title = record_title(change.raw, rules)
    edits = "; ".join(_edit(name, change) for name in _edited_fields(change))
    if change.kind == "changed":
        return f"{title}: {edits}" if title else edits
    details = edits or ", ".join(_details(change.raw, rules, title))
    what = f"{title} ({details})" if title and details else title or details or "an item"
    return f"{_LEADS[change.kind]}: {what}"


def record_title(raw: Raw, rules: RuleTree | None) -> str:
    """What a person would call the record; empty for a page that is one nameless record."""
    name = _title_field(raw, rules)
    return shorten(as_text(raw[name]), MAX_TITLE) if name else ""


def record_link(raw: Raw, rules: RuleTree | None) -> str | None:
    """The record's own web address. Never a `javascript:` or `file:` link."""
    names = [f.name for f in rules.fields if f.type == "url"] if rules else list(raw)
    names.sort(key=lambda name: (name not in ("link", "url"), not rules or name not in rules.key))
    return next((raw[name] for name in names if is_web_link(raw.get(name))), None)


def is_web_link(value: Value) -> bool:
    return isinstance(value, str) and value.lower().startswith(("http://", "https://"))


def as_text(value: Value) -> str:
    if isinstance(value, list):
        return ", ".join(map(as_text, value))
    return "" if value is None else str(value)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def _title_field(raw: Raw, rules: RuleTree | None) -> str | None:
    filled = [name for name, value in raw.items() if value]
    named = [name for wanted in _NAMING_FIELDS for name in filled if name.lower() == wanted]
    if named or (rules and rules.is_single):
        return next(iter(named), None)
    texts = [f.name for f in rules.fields if f.type == "text" and not f.many] if rules else []
    key = rules.key if rules else ()
    choices = [*(name for name in key if name in texts), *texts, *key, *filled]
    return next((name for name in choices if name in filled), None)


def _edited_fields(change: Change | Event) -> list[str]:
    """A price whose currency alone changed counts as its field."""
    return [name for name in change.raw if name in change.old or f"{name}_currency" in change.old]


def _edit(name: str, change: Change | Event) -> str:
    before = as_text(change.old_raw.get(name, change.old.get(name)))
    after = as_text(change.raw.get(name))
    if before and after and max(len(before), len(after)) > MAX_VALUE and not is_web_link(after):
        return f"{name} {shorten(marked_edits(before, after), MAX_PARAGRAPH)}"
    before, after = (shorten(text, MAX_PARAGRAPH) or "(none)" for text in (before, after))
    return f"{name} {before} → {after}"


def _details(raw: Raw, rules: RuleTree | None, title: str) -> list[str]:
    """A few short fields that each say something new. A second date is mostly the first again."""
    details: list[str] = []
    said = [title]
    for kind in _DETAIL_ORDER:
        filled = [
            f.name for f in (rules.fields if rules else ()) if f.type == kind and raw.get(f.name)
        ]
        for name in filled[:1] if kind == "date" else filled:
            text = as_text(raw[name])
            is_repeat = text in said or (kind == "text" and any(text in other for other in said))
            if len(text) <= MAX_VALUE and any(map(str.isalnum, text)) and not is_repeat:
                details.append(f"{name} {text}")
                said.append(text)
    return details[:DETAILS]


def _paragraph(change: Change | Event) -> str:
    text = as_text(change.raw.get("text"))
    if before := as_text(change.old_raw.get("text", change.old.get("text"))):
        text = marked_edits(before, text)
    return shorten(text, MAX_PARAGRAPH)


def marked_edits(old: str, new: str) -> str:
    """A paragraph with its edits in place: "open until [Friday → Monday] at noon"."""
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
