"""Whether the data is absent from a page, through an outage or because the list is empty."""

from dataclasses import dataclass
from functools import cached_property

from islm_watch.check.conclude import Trusted
from islm_watch.lexicon.notices import NO_ITEMS
from islm_watch.repair.search import Found
from islm_watch.rules.typed import FORMATTED
from islm_watch.verify.frame import is_same_title, match_frame
from islm_watch.verify.model import Frame, Verdict
from islm_watch.verify.outage import Outage, find_outage, is_empty_list, is_notice

_SHORTEST_LIST = 3  # records that make a thin page a page of data after all
_SPECIFIC = 3  # fields that would not all be found on a stranger's page by chance


@dataclass
class Absence:
    current: Trusted  # the active rules on the page, not trusted yet
    frame: Frame
    verdict: Verdict

    @cached_property
    def outage(self) -> Outage | None:
        """A list that still stands in its frame outweighs a stray phrase, but not a headline."""
        page, extraction = self.current.page, self.current.extraction
        outage = find_outage(page, self.frame)
        has_list = extraction.rules.records and extraction.rows
        is_stray = outage and has_list and not outage.is_announced
        return None if is_stray and match_frame(self.frame, page).is_usual else outage

    def unnoticed_outage(self) -> Outage | None:
        """Prose, a heading or a row of links can be read off an error page without a fault."""
        outage = self.outage if self._is_unfamiliar() else None
        is_typed = any(f.type not in ("text", "url") for f in self.current.extraction.rules.fields)
        return outage if outage and (outage.is_announced or not is_typed) else None

    def is_empty_list(self) -> bool:
        is_list = self.current.extraction.rules.records is not None
        return is_list and self._has_no_records() and is_empty_list(self.current.page, self.frame)

    def is_disproved_by(self, found: Found, *, is_unchanged: bool) -> bool:
        """What is found on a page that looks like an outage is a stranger's, unless it is known."""
        rules, rows = found.extraction.rules, found.extraction.rows
        recognised = found.proposal.recognised
        is_whole = not found.doubts and not rules.lost_fields
        if self.outage and self.outage.is_announced:
            return is_whole and 2 * recognised > len(rules.fields if rules.is_single else rows)
        is_specific = len(rules.fields) >= _SPECIFIC
        if not rules.is_single:
            is_typed = any(rule.type in FORMATTED for rule in rules.fields)
            is_specific = (is_specific or is_typed) and len(rows) >= _SHORTEST_LIST
        return recognised > 0 or is_unchanged or (is_whole and is_specific)

    def _has_no_records(self) -> bool:
        """A table may say that it is empty in a row of its own."""
        rows = self.current.extraction.rows
        if len(rows) != 1 or self.current.pairs:
            return not rows
        texts = [str(value) for value in rows[0].values() if value]
        return len(set(texts)) == 1 and (not self.verdict.passed or bool(NO_ITEMS.search(texts[0])))

    def _is_unfamiliar(self) -> bool:
        rules, rows, pairs = (
            self.current.extraction.rules,
            self.current.extraction.rows,
            self.current.pairs,
        )
        same = sum(rows[index] == record.raw for index, record in pairs.items())
        if rules.text:
            return 2 * same < len(self.current.job.memory.records)
        if same or (pairs and not rules.is_single):
            return False
        is_words = rules.is_single and all(rule.type == "text" for rule in rules.fields)
        says_so = is_words and any(is_notice(str(text)) for text in rows[0].values())
        return says_so or not is_same_title(self.frame, self.current.page)
