"""All that a repair has to go on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from islm_watch.identity import Record, packed
from islm_watch.learn.names import UNNAMED
from islm_watch.page.selectors import select
from islm_watch.page.text import visible_text
from islm_watch.page.tree import Page
from islm_watch.rules.extract import Extraction
from islm_watch.rules.scope import narrow
from islm_watch.rules.spec import RuleSpec
from islm_watch.rules.tree import FieldRule, RuleTree, RuleVersion
from islm_watch.scoring.sought import Sought, find_known, known_text
from islm_watch.verify.model import Profile, Verdict

_START_OF_NAME = 30  # characters; a redesign may add an edition or a size


@dataclass(eq=False)
class Case:
    version: RuleVersion  # the one that verification objects to
    profile: Profile
    known: Sequence[Record]  # current ones first
    pages: Sequence[Page]  # whole, as fetched
    extraction: Extraction  # what the old rules read now
    verdict: Verdict
    spec: RuleSpec
    extras: frozenset[str] = frozenset()  # columns that nobody asked for hold up no repair
    settled: frozenset[str] = frozenset()  # fields whose markup is as it was, which may not move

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
    def sought(self) -> Sought:
        """A field that has never had a value cannot be recognised, and is not looked for."""
        learned = self.profile.fields
        fields = [f for f in self.rules.fields if f.name in learned and learned[f.name].kinds]
        known = self.known if not self.rules.is_single or self.is_same_item else []
        doubted = {finding.field for finding in self.verdict.findings}
        return Sought(
            self.page,
            fields,
            known,
            find_known(self.page, self.rules.fields, known),
            self.spec.locale,
            self.rules,
            self.profile,
            old_heads=frozenset(self.extraction.heads),
            suspects=doubted - self.settled | {failure.field for failure in self.verdict.failures},
            extras=self.extras,
            last=next(iter(self.known), None),
        )

    @cached_property
    def recognised(self) -> int:
        """How many known records the page names."""
        return len({seed.record.key for seed in self.sought.seeds})

    @cached_property
    def is_same_item(self) -> bool:
        """A one-record page's last values count only while it is about the same thing."""
        texts = (f.name for f in self.rules.fields if f.type == "text")
        name = next(
            filter(None, (known_text(r, one) for r in self.known[:1] for one in texts)), None
        )
        return name is None or packed(name)[:_START_OF_NAME] in packed(visible_text(self.page.body))

    def is_minor(self, rule: FieldRule) -> bool:
        return rule.name in self.extras

    def is_spare(self, rule: FieldRule) -> bool:
        """It stood behind the useful columns, or has no name, and is not missed when it goes."""
        return self.is_minor(rule) and (rule.extra or self.is_unnamed(rule))

    def is_unnamed(self, rule: FieldRule) -> bool:
        return self.is_minor(rule) and bool(UNNAMED.fullmatch(rule.name))
