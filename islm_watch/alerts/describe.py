"""A change in words that name the item: "Cedar Lamp: price $356.99 → $39.00"."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from islm_watch.alerts.model import Event
from islm_watch.identity import Change, Raw, Values
from islm_watch.rules.tree import RuleTree
from islm_watch.values.model import Value

MAX_TITLE = 120  # characters; a headline fits
MAX_VALUE = 60  # a longer text is no detail of a new item, and shows only its edits when changed
MAX_PARAGRAPH = 600
DETAILS = 3  # fields shown beside a new item's name

_NAMING_FIELDS = ("title", "name", "headline", "subject")
_DETAIL_ORDER = ("price", "availability", "date", "text", "number")
_LEADS = {"added": "New", "removed": "Gone", "returned": "Back", "matched": "Match"}
_AVAILABILITY_NEWS = {
    "in_stock": "back in stock",
    "out_of_stock": "now out of stock",
    "preorder": "now on pre-order",
    "backorder": "now on back order",
}
_EARLIER = {
    "lowest": "lowest before",
    "highest": "highest before",
    "first": "at first",
    "alerted": "at the last alert",
}
_SCHEMA_TERM = re.compile(r"(?:(?:https?://)?(?:www\.)?schema\.org/|schema:)(\w+)/?", re.IGNORECASE)
_CODE_WORD = re.compile(r"(?:[A-Z][a-z]+){2,}|[A-Za-z]+(?:_[A-Za-z]+)+")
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
    event = change if isinstance(change, Event) else Event.of(0, change)
    title = record_title(event.raw, rules)
    edited = _edited_fields(event, rules)
    edits = "; ".join(_edit(name, event, rules) for name in edited)
    details = [
        _detail(name, event, rules)
        for name in event.named
        if name not in edited and event.raw.get(name) and as_text(event.raw[name]) != title
    ]
    if not edited and event.kind != "changed":
        details += _details(event, rules, title)[: max(DETAILS - len(details), 0)]
    if event.kind == "changed":
        words = f"{title}: {edits}" if title else edits
        return _with_asides(words, [", ".join(details), *_remarks(event, rules)])
    asides = [edits, ", ".join(details), *_remarks(event, rules)]
    what = _with_asides(title, asides) if title else "; ".join(filter(None, asides))
    return f"{_LEADS[event.kind]}: {what or 'an item'}"


def readable(name: str, value: Value, rules: RuleTree | None) -> str:
    """A field's text, with what the page wrote for machines put into words."""
    text = as_text(value)
    if term := _SCHEMA_TERM.fullmatch(text):
        text = term[1]
    elif not (_type(name, rules) == "availability" and _CODE_WORD.fullmatch(text)):
        return text
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", text).lower()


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


def _type(name: str, rules: RuleTree | None) -> str | None:
    return (
        next((field.type for field in rules.fields if field.name == name), None) if rules else None
    )


def _with_asides(words: str, asides: list[str]) -> str:
    said = "; ".join(filter(None, asides))
    return f"{words} ({said})" if said else words


def _edited_fields(event: Event, rules: RuleTree | None) -> list[str]:
    """A price whose currency alone changed counts as its field. What a condition names leads."""
    edited = [name for name in event.raw if name in event.old or f"{name}_currency" in event.old]
    if not (rules and event.named):
        return edited
    minor = {f.name for f in rules.fields if f.type == "image" or f.many or f.extra}
    asked = [name for name in event.named if name in edited]
    return asked + [n for n in edited if n not in asked and n not in minor] or edited


def _edit(name: str, event: Event, rules: RuleTree | None) -> str:
    was, now = event.old.get(name), event.values.get(name)
    before = _shown(name, event.old_raw.get(name, was), event.values | event.old, rules)
    after = _shown(name, event.raw.get(name), event.values, rules)
    kind = _type(name, rules)
    if kind == "availability" and was and was != now and as_text(now) in _AVAILABILITY_NEWS:
        first_sold = (was, now) == ("preorder", "in_stock")
        news = "now in stock" if first_sold else _AVAILABILITY_NEWS[as_text(now)]
        news = news if _speaks_for_itself(name, rules) else f"{name} {news}"
        return f"{news} ({after})" if any(map(str.isdigit, after)) else news
    if kind == "image" and before and after:
        return f"{name} changed"
    if before and after and max(len(before), len(after)) > MAX_VALUE and not is_web_link(after):
        return f"{name} {shorten(marked_edits(before, after), MAX_PARAGRAPH)}"
    before, after = (shorten(text, MAX_PARAGRAPH) or "(none)" for text in (before, after))
    return f"{name} {before} → {after}"


def _speaks_for_itself(name: str, rules: RuleTree | None) -> bool:
    """ "In stock" needs no field's name before it, unless there are several such fields."""
    return bool(rules and [f.name for f in rules.fields if f.type == "availability"] == [name])


def _shown(name: str, text: Value, values: Values, rules: RuleTree | None) -> str:
    """A bare amount, as structured data has it, gets its currency."""
    words, currency = readable(name, text, rules), values.get(f"{name}_currency")
    return f"{words} {currency}" if currency and re.fullmatch(r"[\d.,]+", words) else words


def _detail(name: str, event: Event, rules: RuleTree | None) -> str:
    text = shorten(_shown(name, event.raw[name], event.values, rules), MAX_TITLE)
    return text if _speaks_for_itself(name, rules) else f"{name} {text}"


def _details(event: Event, rules: RuleTree | None, title: str) -> list[str]:
    """A few short fields that each say something new. A second date is mostly the first again.

    Beside the fields that a condition names, only a price is worth the room.
    """
    details: list[str] = []
    said = [title]
    fields = [f for f in (rules.fields if rules else ()) if not (f.many or f.extra)]
    for kind in ("price",) if event.named else _DETAIL_ORDER:
        filled = [f.name for f in fields if f.type == kind and event.raw.get(f.name)]
        for name in filled[:1] if kind == "date" or event.named else filled:
            text = readable(name, event.raw[name], rules)
            is_repeat = text in said or (kind == "text" and any(text in other for other in said))
            is_plain = len(text) <= MAX_VALUE and any(map(str.isalnum, text))
            if is_plain and not is_repeat and name not in event.named:
                details.append(_detail(name, event, rules))
                said.append(text)
    return details


def _remarks(event: Event, rules: RuleTree | None) -> Iterator[str]:
    for column, value in event.compared.items():
        scope, _, name = column.partition(".")
        if value is not None and value != event.old.get(name) and name in event.raw:
            subject = "" if event.named == (name,) else f"{name} "
            yield f"{subject}{_EARLIER[scope]} {_shown(name, value, event.values, rules)}"
    for name, text in event.meanwhile.items():
        yield f"{name} was {shorten(readable(name, text, rules), MAX_VALUE)} in between"
    if event.gone:
        yield f"gone since, but also on {event.also_on}" if event.also_on else "gone since"
    if event.unread:
        yield f"its page could not be read, so without {', '.join(event.unread)}"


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
