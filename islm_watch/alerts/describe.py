"""A change in words that name the item: "Cedar Lamp: price $356.99 → $39.00"."""

from islm_watch.alerts.model import Event
from islm_watch.alerts.text_diff import marked_edits
from islm_watch.changes.model import Change
from islm_watch.identity.record import Raw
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
