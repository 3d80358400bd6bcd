"""Word an alert or a digest, for people and as JSON, and cut its text to a service's limit."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from html import escape

from islm_watch.alerts.describe import (
    describe_change,
    is_web_link,
    readable,
    record_link,
    record_title,
    shorten,
)
from islm_watch.alerts.model import Alert, Event, Letter, Message, Notice, Tone
from islm_watch.config.model import Template, Watch
from islm_watch.config.secrets import redact
from islm_watch.config.templates import fill
from islm_watch.harmless import harmless_line
from islm_watch.rules.tree import RuleTree
from islm_watch.serial import to_json
from islm_watch.wording import counted

MAX_ITEMS = 200  # nobody reads further; a webhook's `changes` still holds them all
MAX_SUMMARY = 100  # characters; what a subject line or a phone's banner shows
MAX_REASON = 240
NAMED_WATCHES = 3  # in a digest's title

_COUNTED_AS = {"added": "new", "removed": "gone", "returned": "back", "matched": "matching"}
_TONES: dict[str, Tone] = {"broken": "failure", "unavailable": "failure", "degraded": "warning"}
_USUAL = Template()
# Reasons for being unavailable that do not pass with time.
_NEEDS_THE_USER = re.compile(
    r"the login (?:was refused|form would|page: (?:its form asks|it has no form))"
    r"|forbids this page|variable \w+ is not set|pip install|needs a browser"
)
# Mail programs drop style sheets. No colour is set for text, so that a dark theme works.
_BODY = "font:15px/1.45 system-ui,sans-serif;max-width:640px"
_HEADING = "font-size:17px;margin:24px 0 4px"
_ITEM = "margin:0;padding:9px 0;border-bottom:1px solid #ccc"
_LINK = "font-size:13px;word-break:break-all"


def public_url(watch: Watch) -> str:
    """With its `${NAME}` references, and without a password or token that is written out."""
    return redact(watch.request.url)


def alert_letter(alert: Alert, template: Template = _USUAL) -> Letter:
    message = compose(alert, template)
    tone: Tone = _TONES.get(alert.status, "success") if alert.health else "info"
    return Letter(alert.id, message, _encoded(_payload(alert, message)), tone)


def digest_letter(id_: str, alerts: Sequence[Alert], templates: Mapping[str, Template]) -> Letter:
    """`alerts` has one for each watch."""
    sections = [compose(alert, templates.get(alert.watch, _USUAL)) for alert in alerts]
    title = sections[0].title if len(alerts) == 1 else _digest_title(alerts)
    message = Message(f"Digest: {title}", sections=sections)
    body = {"id": id_, "kind": "digest", "title": message.title, "text": body_text(message)}
    bodies = list(map(_payload, alerts, sections))
    troubled = any(alert.health and alert.status in _TONES for alert in alerts)
    return Letter(
        id_, message, _encoded(body | {"alerts": bodies}), "warning" if troubled else "info"
    )


def _payload(alert: Alert, message: Message) -> dict[str, object]:
    changes = [
        {"id": e.id, "kind": e.kind, "key": e.key, "old": e.old, "values": e.values}
        | ({"unread": e.unread} if e.unread else {})
        for e in alert.events
    ]
    return {
        "id": alert.id,
        "kind": "changes" if changes else "health",
        "watch": alert.watch,
        "url": alert.url,
        "checked_at": alert.checked_at,
        "status": alert.status,
        "reason": alert.reason,
        "changes": changes,
        "health": alert.health,
        "title": message.title,
        "text": body_text(message),
    }


def _encoded(body: object) -> bytes:
    return to_json(body).encode() + b"\n"


def compose(alert: Alert, template: Template = _USUAL) -> Message:
    """A template words the changes. It cannot hide the watch's state."""
    if alert.message:
        return alert.message
    events, rules = alert.events, alert.rules
    summary = harmless_line(_summary(events, rules))
    state = _headline(alert.notices[-1]) if alert.notices else None
    title = f"{alert.watch}: {'; '.join(filter(None, [summary, state]))}"
    if template.title and not state:
        names = {"watch": alert.watch, "count": str(len(events)), "summary": summary}
        title = fill(template.title, names)
    # News of a repair ends in its command, and needs no link after that.
    is_repair = any(notice.repair or notice.proposal for notice in alert.notices)
    needs_link = not is_repair or not all(record_link(event.raw, rules) for event in events)
    return Message(
        title=harmless_line(title),
        notes="\n".join(map(harmless_line, _notes(alert.notices, alert.watch))),
        items=[_item(event, alert.watch, template, rules) for event in events[:MAX_ITEMS]],
        omitted=len(events[MAX_ITEMS:]),
        closing=harmless_line(alert.url) if needs_link else "",
    )


def _digest_title(alerts: Sequence[Alert]) -> str:
    states = Counter(_headline(a.notices[-1]).partition(",")[0] for a in alerts if a.notices)
    counts = _counts([event for alert in alerts for event in alert.events])
    news = [counts, ", ".join(f"{count} {state}" for state, count in states.items())]
    names = ", ".join(alert.watch for alert in alerts[:NAMED_WATCHES])
    more = f" and {len(alerts) - NAMED_WATCHES} more" if len(alerts) > NAMED_WATCHES else ""
    return f"{'; '.join(filter(None, news))} ({names}{more})"


def _summary(events: Sequence[Event], rules: RuleTree | None) -> str:
    if rules and rules.text and events:
        return "the text changed" if any(event.id for event in events) else "the text matches"
    if len(events) == 1:
        return shorten(describe_change(events[0], rules), MAX_SUMMARY)
    return _counts(events)


def _counts(events: Sequence[Event]) -> str:
    counts = Counter(_COUNTED_AS.get(event.kind, event.kind) for event in events)
    return ", ".join(f"{count} {kind}" for kind, count in counts.items())


def _item(event: Event, watch: str, template: Template, rules: RuleTree | None) -> str:
    words = harmless_line(describe_change(event, rules))
    link = harmless_line(record_link(event.raw, rules) or "")
    if not template.line:
        return f"{words}\n{link}" if link and link not in words else words
    before = {} if event.kind == "added" else event.raw | event.old_raw
    names = {"watch": watch, "kind": event.kind, "change": words, "link": link}
    names["item"] = record_title(event.raw, rules)
    names |= {field: readable(field, text, rules) for field, text in event.raw.items()}
    names |= {f"old.{field}": readable(field, before.get(field), rules) for field in event.raw}
    return fill(template.line, {n: harmless_line(v) for n, v in names.items()}).strip()


def _headline(notice: Notice) -> str:
    """To follow the watch's name."""
    if notice.event == "reminder":
        return f"still {notice.status}"
    if notice.event == "degraded" and notice.lost_fields:
        return f"degraded, without {', '.join(notice.lost_fields)}"
    if notice.event == "broken" and notice.proposal:
        return "broken, and a repair waits for you"
    return "working again" if notice.event == "recovered" else notice.event or "a condition failed"


def _notes(notices: Sequence[Notice], watch: str) -> list[str]:
    """The latest in full. A digest may hold earlier ones, whose advice is out of date."""
    earlier = [
        f"Earlier: {_headline(n)}" + (f" (islm-watch repairs show {n.repair})" if n.repair else "")
        for n in notices[:-1]
        if n.event not in (None, "reminder", "recovered")
    ]
    latest = _explanation(notices[-1], watch) if notices else []
    faults = [notice.fault for notice in notices if notice.fault]
    return list(dict.fromkeys([*latest, *earlier, *faults]))


def _explanation(notice: Notice, watch: str) -> list[str]:
    """What happened, whether anything is needed, and the command for it."""
    if notice.event is None:
        return []
    if notice.event == "recovered":
        return [f"The page is read and verified again, after {_span(notice.lasted)}."]
    lead = {"repaired": "Repaired", "degraded": "Degraded", "broken": "Broken"}.get(notice.status)
    happened = f"{lead or 'Unavailable'}: {_sentence(notice.reason or notice.status)}"
    if notice.event == "reminder":
        happened += f" This has lasted {_span(notice.lasted)}."
    elif notice.event == "unavailable" and notice.failures > 1:
        happened += f" {notice.failures} checks in a row have failed."
    return [happened, *notice.findings, *_advice(notice, watch)]


def _sentence(reason: str) -> str:
    """A long one is cut after a clause, or else after a word."""
    if len(reason) <= MAX_REASON:
        return reason.rstrip(".") + "."
    start = reason[:MAX_REASON]
    clauses = start.rpartition("; ")[0]
    whole = clauses if 2 * len(clauses) > MAX_REASON else start.rpartition(" ")[0] or start
    return f"{whole} …"


def _advice(notice: Notice, watch: str) -> list[str]:
    going_on = "the last good data is kept"
    if notice.status == "degraded":
        going_on = "the other fields are still watched" if notice.lost_fields else "checks go on"
    if notice.proposal:
        show, approve = (f"islm-watch repairs {v} {notice.proposal}" for v in ("show", "approve"))
        return [
            f"A repair needs your decision; until then {going_on}.",
            f"See it with `{show}`, and take it with `{approve}`.",
        ]
    evidence = [f"The evidence: islm-watch repairs show {notice.repair}"] if notice.repair else []
    if notice.status == "repaired":
        return ["Nothing is needed: the page is read and verified again.", *evidence]
    if notice.status == "broken":
        return [f"Checks go on, and {going_on}. To look into it: islm-watch status {watch}"]
    if notice.status == "unavailable" and _NEEDS_THE_USER.search(notice.reason or ""):
        return [f"This needs you: it is unlikely to pass by itself. Meanwhile {going_on}."]
    return [f"Nothing is needed yet: {going_on}.", *evidence]


def _span(seconds: float) -> str:
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return counted(max(1, round(seconds)), "second")


def body_text(message: Message, limit: int | None = None) -> str:
    """At most `limit` characters: whole items, and then the number of the others."""
    if message.sections:
        return _digest_text(message.sections, limit)
    shown = len(message.items)
    while limit and shown > 1 and len(_joined(message, shown)) > limit:
        shown -= 1
    text = _joined(message, shown)
    if not limit or len(text) <= limit:
        return text
    # Room for less than one item, as in an SMS: the news counts for more than any link.
    first = [item.partition("\n")[0] for item in message.items[:1]]
    more = _more(len(message.items) + message.omitted - len(first))
    news = "\n".join(filter(None, [*first, message.notes])) or text
    return shorten(shorten(news, max(limit - len(more) - 1, 1)) + f"\n{more}".rstrip(), limit)


def _digest_text(sections: Sequence[Message], limit: int | None) -> str:
    """The watches share the room evenly; where it is short, each gets only its title."""
    if len(sections) == 1:
        return body_text(sections[0], limit)

    def text(shown: int) -> str:
        return "\n\n".join(f"{_heading(s)}\n{_joined(s, shown, gap=1)}" for s in sections)

    if not limit:
        return text(MAX_ITEMS)
    if shown := bisect_right(range(1, MAX_ITEMS + 1), limit, key=lambda n: len(text(n))):
        return text(shown)

    def titles(count: int) -> str:
        lines = [*(s.title for s in sections[:count]), _more(len(sections) - count)]
        return "\n".join(filter(None, lines))

    count = bisect_right(range(1, len(sections) + 1), limit, key=lambda n: len(titles(n)))
    return shorten(titles(max(count, 1)), limit)


def _heading(section: Message) -> str:
    """A title that only repeats the one item is cut to the watch's name."""
    watch, _, summary = section.title.partition(": ")
    repeats = (
        len(section.items) == 1 and summary and section.items[0].startswith(summary.rstrip("…"))
    )
    return watch if repeats else section.title


def _joined(message: Message, shown: int, gap: int = 2) -> str:
    more = _more(len(message.items[shown:]) + message.omitted)
    changes = "\n".join(filter(None, [*message.items[:shown], more]))
    parts = filter(None, [changes, message.notes, message.closing])
    return ("\n" * gap).join(parts) or message.title


def _more(count: int) -> str:
    return f"… and {count} more" if count else ""


def body_html(message: Message) -> str:
    """For mail. All words are escaped, and only a record's or the watch's own address is a link."""
    several = len(message.sections) > 1
    parts = []
    for section in message.sections or [message]:
        if several:
            parts.append(f'<h2 style="{_HEADING}">{escape(_heading(section))}</h2>')
        for item in section.items:
            words, *more = item.split("\n")
            parts.append(_paragraph([escape(words), *map(_link, more)], _ITEM))
        parts.append(_paragraph([_more(section.omitted)]))
        parts.append(_paragraph([escape(line) for line in section.notes.splitlines()]))
        parts.append(_paragraph([_link(section.closing)]))
    return f'<!doctype html><html><body style="{_BODY}">{"".join(parts)}</body></html>'


def _paragraph(lines: Sequence[str], style: str = "margin:12px 0") -> str:
    return f'<p style="{style}">{"<br>".join(filter(None, lines))}</p>\n' if any(lines) else ""


def _link(address: str) -> str:
    """It shows its address, so that it is in the mail's text part too."""
    if not is_web_link(address) or "${" in address or " " in address:
        return escape(address)
    return f'<a href="{escape(address)}" style="{_LINK}">{escape(address)}</a>'
