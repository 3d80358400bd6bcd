"""Tell an outage page, and a list that is really empty, from a redesign."""

import re
from dataclasses import dataclass
from itertools import islice

from islm_watch.candidates.hints import markup_words, words_of
from islm_watch.candidates.markup import is_boilerplate_landmark, is_out_of_sight
from islm_watch.lexicon import markup as names
from islm_watch.lexicon.notices import NO_ITEMS, OUTAGES
from islm_watch.page.selectors import select
from islm_watch.page.text import HEADINGS, visible_text
from islm_watch.page.tree import Element, Page, tag_of
from islm_watch.verify.frame import FrameMatch, match_frame, shown_texts
from islm_watch.verify.model import Frame

THIN_PAGE = 1200  # characters of content, menus and links aside: a notice, not a page of data
_LONGEST_NOTICE = 240
_LONGEST_HEADLINE = 90
_MOST_OF_A_HEADLINE = 0.45  # in "Site maintenance jobs in the north", the phrase is the topic
_SHRUNK_PAGE = 0.3  # of its usual text
_EMPTY_NOTE = 300  # characters that a list may say in place of its records
_ERROR_KEYS = {
    key: re.compile(value, re.IGNORECASE)
    for keys, value in (
        (("error", "errors", "fault"), "(?!false$|0$).+"),
        (("code", "status", "statuscode", "status_code"), r"[45]\d\d|error|fail(?:ed|ure)?"),
        (("success", "ok"), "false"),
    )
    for key in keys
}
_MESSAGE_KEYS = ("message", "msg", "detail")
_SOME_OF_THE_FRAME = 0.5  # a table's headers go with its rows
_OTHER_SITE = 0.2  # of the frame is left


@dataclass(frozen=True)
class Outage:
    reason: str
    is_announced: bool  # the page says so itself, rather than merely being thin


def find_outage(page: Page, frame: Frame | None = None) -> Outage | None:
    """Texts that the usual frame holds too, such as a "Log in" link, are no sign of anything."""
    if page.kind != "html":
        return _error_answer(page)
    match = match_frame(frame or Frame(), page)
    content = _thin_content(match)
    headlines = [] if frame and match.same_title else re.split(r"\s[-–—|·]\s", page.title)
    headings = [(text, element) for text, element in match.new_texts if _in_headline(element)]
    headlines += [text for text, element in headings if not _is_overlay(element)][:2]
    if found := _announcement(headlines, _LONGEST_HEADLINE, _MOST_OF_A_HEADLINE):
        return Outage(found, is_announced=content is not None or frame is not None)
    if content is None:
        return None
    if (
        frame
        and content
        and (found := _announcement([content[0][0]], _LONGEST_HEADLINE))
        and content[0][1].tag in HEADINGS
        and not _is_overlay(content[0][1])
    ):
        return Outage(found, is_announced=True)  # it stands where the data stood
    content_texts = [*headlines, *(text for text, _ in (*headings, *content))]
    if found := _announcement(content_texts, _LONGEST_NOTICE) or _barrier(page):
        return Outage(found, is_announced=False)
    size = sum(len(text) for text, _ in shown_texts(page.body))
    if frame and size < min(THIN_PAGE, _SHRUNK_PAGE * frame.size):
        said = f" ({content[0][0][:_LONGEST_HEADLINE]!r})" if content else ""
        return Outage(
            f"the page has {size:,} characters of text{said}, not the usual {frame.size:,}", False
        )
    if (
        frame
        and match.kept < _OTHER_SITE
        and size < THIN_PAGE
        and words_of(frame.title).isdisjoint(words_of(page.title))
        and frame.title
    ):
        return Outage(
            f"the site shows another page altogether: {page.title[:_LONGEST_HEADLINE]!r}", False
        )
    return None


def is_empty_list(page: Page, frame: Frame) -> bool:
    """The usual frame, with nothing in the list's place but perhaps a note that it is empty."""
    match = match_frame(frame, page)
    if page.kind != "html":
        is_bare = sum(len(text) for text, _ in match.new_texts) < _EMPTY_NOTE
        return is_bare and _has_container(page, frame) and _error_answer(page) is None
    if match.kept < _SOME_OF_THE_FRAME or not match.same_title:
        return False
    notes = [text for text, element in match.new_texts if not _is_boilerplate(element)]
    says_so = any(len(note) < _LONGEST_NOTICE and NO_ITEMS.search(note) for note in notes)
    if _announcement([n for n in notes if not NO_ITEMS.search(n)], _LONGEST_NOTICE):
        return False
    if says_so:
        return sum(len(text) for text, _ in match.new_texts) < THIN_PAGE
    return match.is_usual and _is_vacant(page, frame, match)


def says_it_is_empty(page: Page) -> bool:
    """For a page that was never seen with records."""
    notes = (text for text, element in shown_texts(page.body) if not _is_boilerplate(element))
    return any(len(note) < _LONGEST_HEADLINE and NO_ITEMS.search(note) for note in notes)


def is_notice(text: str) -> bool:
    return _announcement([text], _LONGEST_NOTICE) is not None


def _thin_content(match: FrameMatch) -> list[tuple[str, Element]] | None:
    """The new texts outside the menus; None where they are more than a notice."""
    content, size = [], 0
    for text, element in match.new_texts:
        if not _is_boilerplate(element):
            content.append((text, element))
            if (size := size + len(text)) >= THIN_PAGE:
                return None
    return content


def _error_answer(page: Page) -> Outage | None:
    """An API that answers 200 with an error in place of its data."""
    if sum(len(text) for text, _ in shown_texts(page.root)) > _EMPTY_NOTE:
        return None
    said = {tag_of(element).lower(): visible_text(element) for element in page.root}
    for key, text in said.items():
        if (key in _ERROR_KEYS and _ERROR_KEYS[key].fullmatch(text)) or (
            key in _MESSAGE_KEYS and is_notice(text)
        ):
            told = next((said[name] for name in _MESSAGE_KEYS if said.get(name)), f"{key}: {text}")
            return Outage(f"the site answers with an error: {told[:_LONGEST_HEADLINE]!r}", True)
    return None


def _has_container(page: Page, frame: Frame) -> bool:
    return bool(frame.container and select(frame.container, page.root))


def _is_vacant(page: Page, frame: Frame, match: FrameMatch) -> bool:
    """The list's own element is there, with nothing new in or around it but one short note."""
    containers = select(frame.container, page.root) if frame.container else []
    if not containers or any(
        names.WAITING & markup_words(e) for e in islice(containers[0].iter(), 20)
    ):
        return False
    if any(
        (names.TROUBLE | names.WAITING) & markup_words(element) for _, element in match.new_texts
    ):
        return False
    return len(match.new_texts) <= 2 and sum(len(text) for text, _ in match.new_texts) < _EMPTY_NOTE


def _announcement(texts: list[str], longest: int, least_share: float = 0.0) -> str | None:
    for kind, phrases in OUTAGES.items():
        for text in texts:
            found = phrases.search(text) if len(text) <= longest else None
            if found and len(found[0]) >= least_share * len(text):
                return f"the site shows {kind}: {text[:_LONGEST_HEADLINE]!r}"
    return None


def _barrier(page: Page) -> str | None:
    if any(not _is_boilerplate(box) for box in select("//input[@type='password']", page.root)):
        return "the site shows a login page"
    marks = (
        e.get(name, "")
        for e in page.body.iter("div", "form", "iframe")
        for name in ("id", "class", "src")
    )
    if any(names.CHALLENGE.search(mark) for mark in marks):
        return "the site shows a bot check"
    return (
        None
        if visible_text(page.body)
        else "the page shows no text; if scripts fill it, set `render: true`"
    )


def _in_headline(element: Element) -> bool:
    return element.tag == "h1" or next(element.iterancestors("h1"), None) is not None


def _is_overlay(element: Element) -> bool:
    """A dialog or a hidden template lies over whatever page there is, and says nothing of it."""
    return is_out_of_sight(element) or any(
        holder.tag == "dialog"
        or holder.get("role") in ("dialog", "alertdialog")
        or holder.get("aria-hidden") == "true"
        or not names.OVERLAY.isdisjoint(markup_words(holder))
        for holder in islice(element.iterancestors("div", "section", "dialog", "aside"), 12)
    )


def _is_boilerplate(element: Element) -> bool:
    holders = (element, *islice(element.iterancestors(), 12))
    return any(
        holder.tag in ("a", "select", "button")
        or is_boilerplate_landmark(holder)
        or (holder.tag not in ("body", "html") and names.AROUND_CONTENT & markup_words(holder))
        for holder in holders
    )
