"""All that a repair has to go on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from islm_watch.identity import Record
from islm_watch.page.selectors import select
from islm_watch.page.tree import Page
from islm_watch.repair.known_values import KnownValues, Recogniser
from islm_watch.rules.extract import Extraction
from islm_watch.rules.scope import narrow
from islm_watch.rules.spec import RuleSpec
from islm_watch.rules.tree import RuleTree, RuleVersion
from islm_watch.verify.checks import is_expected
from islm_watch.verify.model import FieldProfile, Profile, Verdict

_MAIN_NAMES = ("title", "name", "link", "price", "date")
_LEADING = 3  # mining puts the most telling fields first
_UNNAMED = re.compile(r"text|number|[a-z]+_\d+")


@dataclass(eq=False)
class Case:
    version: RuleVersion  # the one that verification objects to
    profile: Profile
    known: Sequence[Record]  # current ones first
    pages: Sequence[Page]  # whole, as fetched
    extraction: Extraction  # what the old rules read now
    verdict: Verdict
    spec: RuleSpec

    @property
    def rules(self) -> RuleTree:
        return self.version.rules

    @cached_property
    def within(self) -> str | None:
        """The watch's region, unless the redesign took that too."""
        region = self.rules.within
        return region if region and select(region, self.pages[0].root) else None

    @cached_property
    def page(self) -> Page:
        """The first page, narrowed to what is left of the watch's scope."""
        if self.within == self.rules.within:
            return self.extraction.pages[0]
        return narrow(self.pages[0], None, self.rules.exclude)

    @cached_property
    def known_values(self) -> KnownValues:
        return KnownValues(self.rules, self.known)

    @cached_property
    def recogniser(self) -> Recogniser:
        return Recogniser(self.known_values.anchors(self.page))

    @property
    def is_cut_short(self) -> bool:
        return any(finding.feature == "extent" for finding in self.verdict.findings)

    def is_minor(self, name: str) -> bool:
        """A column that mining took along. Nobody asked for it, so it holds up no repair."""
        leading = [rule.name for rule in self.rules.fields[:_LEADING]]
        is_main = name in (*leading, *_MAIN_NAMES) and not _UNNAMED.fullmatch(name)
        return not self.spec.fields and not is_main and name not in self.rules.key

    def is_incidental(self, name: str) -> bool:
        """A minor column that mining could not even name; it is not missed when it goes."""
        return self.is_minor(name) and bool(_UNNAMED.fullmatch(name))

    def expects(self, name: str) -> bool:
        return is_expected(self.learned(name)) and not self.is_minor(name)

    def learned(self, name: str) -> FieldProfile:
        return self.profile.fields.get(name, FieldProfile())

    def is_suspect(self, name: str | None) -> bool:
        """Whether verification found anything amiss with a field, or with the list (None)."""
        return any(finding.field == name for finding in self.verdict.findings)
