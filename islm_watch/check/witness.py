"""A mass event needs a witness.

Records also vanish because a page was cut off, lost its next link or shows a notice, and values
also change all at once because a template is at fault. The rules read such a page without
complaint, so an outcome is looked over once more before anybody vouches for it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from islm_watch.check.model import Job, Learned, Outcome, Status
from islm_watch.check.pages import is_closed, leaves_open
from islm_watch.identity import Change, Record
from islm_watch.lexicon.damage import MACHINERY, SERVER_ERROR
from islm_watch.lexicon.notices import NO_ITEMS
from islm_watch.page.tree import Page
from islm_watch.rules.extract import Extraction, extract
from islm_watch.rules.filters import unfiltered
from islm_watch.rules.tree import RuleTree
from islm_watch.verify.frame import (
    begins_as_usual,
    frame_digests,
    is_in_link,
    match_frame,
    notes_on,
    texts_after,
)
from islm_watch.verify.layout import place_of
from islm_watch.verify.mass import all_at_once
from islm_watch.verify.model import MASS, split
from islm_watch.verify.outage import find_outage, is_empty_list, says_it_is_empty

_IN_BODY = 2  # steps from the root to an element that nothing but the body holds
_QUOTED = 90  # characters

Objection = tuple[Status, str]


def witnessed(
    job: Job,
    active: Learned,
    pages: Sequence[Page],
    outcome: Outcome,
    read: Extraction | None = None,
) -> Outcome:
    """The outcome, or the flag that takes its place. `read` is its extraction, if at hand."""
    witness = _Witness(job, active, pages, outcome, read)
    if objection := witness.objection():
        return Outcome(*objection, active.version.number, verdict=outcome.verdict)
    return outcome


@dataclass
class _Witness:
    job: Job
    active: Learned
    pages: Sequence[Page]
    outcome: Outcome
    read: Extraction | None

    def objection(self) -> Objection | None:
        outcome = self.outcome
        if outcome.status == "unavailable":
            return None
        if (outcome.lost_fields or not outcome.records) and (found := self._cut_before_the_data()):
            return found
        if not outcome.trusted:
            return None
        if found := self._hole():
            return found
        if not outcome.changes:
            return None
        looks = (self._cut, self._half_line, self._error, self._last_page, self._note, self._values)
        return next(filter(None, (look() for look in looks)), None)

    @cached_property
    def _rules(self) -> RuleTree:
        memory, outcome = self.job.memory, self.outcome
        known = (learned.version for learned in (self.active, *memory.earlier))
        version = outcome.new_version or next(v for v in known if v.number == outcome.rule_version)
        return version.rules

    @cached_property
    def _by_page(self) -> list[Extraction]:
        if self.read and len(self.pages) == 1:
            return [self.read]
        return [extract([page], self._rules) for page in self.pages]

    @cached_property
    def _vanished(self) -> int:
        return len(self.job.memory.records) - len(self.outcome.records)

    def _is_open(self, place: int) -> bool:
        """The page stops without its usual closing tag, and inside what holds the data."""
        document, page = self.job.documents[place], self.pages[place]
        if not self.active.profile.frame.is_closed or is_closed(document):
            return False
        if page.kind != "html" or leaves_open(document):
            return True
        heads = self._by_page[place].heads if self.outcome.trusted else []
        return any(len(place_of(head)) <= _IN_BODY for head in heads[-1:])

    def _cut_before_the_data(self) -> Objection | None:
        """What is missing from half a page has not moved."""
        frame, page = self.active.profile.frame, self.pages[0]
        if not (self._is_open(0) and begins_as_usual(frame, page)):
            return None
        # A new design brings texts of its own, where a cut leaves a few values at most.
        if len(match_frame(frame, page).new_texts) <= MASS * len(self.active.version.rules.fields):
            return "unavailable", "the page was cut off before its usual ending"
        return None

    def _cut(self) -> Objection | None:
        """After the last record comes the usual ending or, after a redesign, at least a link."""
        ending = set(split(self.active.profile.frame.ending))
        has_lost_more = bool(ending) and not self.outcome.repair and self._is_shorter()
        for place, page in enumerate(self.pages):
            is_open = self._is_open(place)
            if not (is_open or has_lost_more) or not self._by_page[place].rows:
                continue
            after = texts_after(self._by_page[place], page)
            if ending.intersection(split(frame_digests(text for text, _ in after))):
                continue
            if not any(is_in_link(element) for _, element in after):
                where = f"page {place + 1}" if len(self.pages) > 1 else "the page"
                said = f", at {after[0][0][:_QUOTED]!r}" if after else ""
                if is_open:
                    return "unavailable", f"{where} was cut off before its usual ending{said}"
                if after or leaves_open(self.job.documents[place]):
                    return "broken", f"{where} stops short of its usual ending{said}"
        return None

    def _half_line(self) -> Objection | None:
        """A CSV or text file has no closing tag, but may stop in the middle of a known line."""
        page, records = self.pages[-1], self.outcome.records
        if page.format not in ("csv", "text") or self._vanished <= 0 or not records:
            return None
        last = _line(records[-1])
        lines = set(map(_line, self.job.memory.records))
        is_short = last not in lines and any(line.startswith(last) for line in lines)
        if is_short and not self.job.documents[-1].body.endswith(b"\n"):
            return "unavailable", "the file was cut off in the middle of a line"
        return None

    def _is_shorter(self) -> bool:
        """The list has lost records, or its last one may have lost its end."""
        last = self.outcome.records[-1].key if self.outcome.records else None
        return self._vanished > 0 or any(
            change.key == last and _is_clipped(change) for change in self.outcome.changes
        )

    def _error(self) -> Objection | None:
        if self._vanished <= 0:
            return None
        values = " ".join(str(v) for record in self.job.memory.records for v in record.raw.values())
        for page in self.pages:
            for text, element in match_frame(self.active.profile.frame, page).new_texts:
                if SERVER_ERROR.search(text) and text not in values and not is_in_link(element):
                    return "broken", f"records are missing beside an error: {text[:_QUOTED]!r}"
        return None

    def _hole(self) -> Objection | None:
        """A later page that gives no records is the end of the list, or else a hole in it."""
        if len(self.pages) == 1 or not self.outcome.records or self._rules.records is None:
            return None
        frame = (self.outcome.profile or self.active.profile).frame
        filled = [bool(extraction.rows) for extraction in self._by_page]
        for number, page in enumerate(self.pages, 1):
            if filled[number - 1] or not (self._vanished > 0 or any(filled[number:])):
                continue
            outage = find_outage(page, frame)
            is_empty = is_empty_list(page, frame) or says_it_is_empty(page)
            if is_empty and not (outage and outage.is_announced):
                continue
            if outage:
                return "unavailable", f"page {number}: {outage.reason}"
            return (
                "broken",
                f"the rules find no records on page {number}, which is not an empty list",
            )
        return None

    def _last_page(self) -> Objection | None:
        """A list that really got shorter hardly ever ends just where a page does."""
        before, read = self.active.profile.pages, len(self.pages)
        if read >= min(len(before), self.job.most_pages) or self._vanished < MASS:
            return None
        if len(self._by_page[-1].rows) < before[read - 1]:
            return None
        counts = f"{len(self.outcome.records)} of {len(self.job.memory.records)} records"
        return (
            "broken",
            f"page {read} is full, but no longer leads to a next one ({counts} are left)",
        )

    def _note(self) -> Objection | None:
        """Beside an empty list, a note that is not understood may as well announce an outage."""
        profile = self.active.profile
        if self.outcome.records or self._vanished < MASS or self.pages[0].kind != "html":
            return None
        notes = notes_on(self.pages[0], profile.frame)
        unknown = [
            note for note in notes if frame_digests([note]) not in split(profile.empty_notes)
        ]
        says_so = any(NO_ITEMS.search(note) and not MACHINERY.search(note) for note in notes)
        if not unknown or says_so or self._is_filtered():
            return None
        return "broken", f"the list is empty, beside a new note: {unknown[0][:_QUOTED]!r}"

    def _is_filtered(self) -> bool:
        """The list is there, and the user's filter takes none of it."""
        return bool(extract(self.pages, unfiltered(self._rules)).rows) and not self._by_page[0].rows

    def _values(self) -> Objection | None:
        job, frame = self.job, self.active.profile.frame
        unwatched = {*job.ignore, *job.extras(self._rules)}
        fields = [rule for rule in self._rules.live_fields if rule.name not in unwatched]
        was, now = frame.language, self.pages[0].language
        languages = (was, now) if was and now and was != now and not self.outcome.repair else None
        odd = all_at_once(
            fields, job.memory.records, self.outcome.records, self.outcome.changes, languages
        )
        return ("broken", odd) if odd else None


def _is_clipped(change: Change) -> bool:
    texts = ((old, change.raw.get(name) or "") for name, old in change.old_raw.items())
    return any(
        isinstance(old, str) and isinstance(new, str) and old.startswith(new) for old, new in texts
    )


def _line(record: Record) -> str:
    return " ".join(str(text) for text in record.raw.values() if text)
