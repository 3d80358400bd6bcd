"""Read a batch of records' own pages: learn their rules, verify them, and repair them.

A new record's page cannot tell a redesign from a record that merely lacks a field. The pages of
known records can, since their values are known. They are the witnesses.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from islm_watch.check.model import Job, Outcome
from islm_watch.check.page_repair import Judgement, PageRepair, Witness, report
from islm_watch.check.reach import TRIES, Following, Miss
from islm_watch.errors import PageError
from islm_watch.identity import Raw, Record, packed
from islm_watch.learn.across_pages import (
    Column,
    Columns,
    Way,
    by_example,
    columns_of,
    find_fields,
    rule_for,
)
from islm_watch.learn.from_selectors import fit_path
from islm_watch.page.document import Document
from islm_watch.page.parse import asks_for_unshown, parse
from islm_watch.page.text import visible_text
from islm_watch.page.tree import Page
from islm_watch.repair.model import Repair, joined
from islm_watch.rules.extract import Extraction, read_block
from islm_watch.rules.spec import FieldSpec
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.verify.checks import check_field
from islm_watch.verify.model import FieldProfile, Finding, Profile
from islm_watch.verify.outage import find_outage
from islm_watch.verify.profile import learn, observe

WITNESSES = 3
_UNLIKELY = 0.01  # that so many pages in a row lack a field by chance
# Lengths, patterns and ranges differ from record to record. These say that a rule has gone astray.
_ASTRAY = ("annotation", "role")
_FEWEST_FOR_OUTAGE = 3  # pages that all fail
_FOREIGN = "the page shows none of the followed fields"


@dataclass
class Findings:
    fields: list[FieldRule]
    following: Following
    rows: dict[str, Raw]  # by address; without the fields that could not be read
    failures: dict[str, str]
    repair: Repair | None = None  # applied
    question: Repair | None = None
    evidence: list[str] = field(default_factory=list)
    is_outage: bool = False

    def reported_in(self, outcome: Outcome) -> Outcome:
        """A site's lists and pages are often redesigned together, and that is one repair."""
        repair, earlier = self.repair, outcome.repair
        if repair and earlier:
            repair = replace(
                earlier,
                summary=joined([earlier.summary, repair.summary]),
                old_rules=earlier.old_rules.with_fields_from(
                    "page", repair.old_rules.fields_from("page")
                ),
                new_rules=repair.new_rules,
                fields=[*earlier.fields, *repair.fields],
            )
        return replace(
            outcome, repair=repair or earlier, question=outcome.question or self.question
        )


class RecordPages:
    def __init__(
        self,
        job: Job,
        rules: RuleTree,
        following: Following,
        records: Mapping[str, Record],
        fetched: Mapping[str, Document | Miss],
    ) -> None:
        """`records` are all of the list's, by the address of their page."""
        assert job.follow
        self._job, self._follow, self._rules = job, job.follow, rules
        self._following, self._records = following, records
        self._fields = rules.fields_from("page")
        self._pages: dict[str, Page] = {}
        self._failures: dict[str, str] = {}
        self._sheets: dict[str, Columns] = {}
        for address, answer in fetched.items():
            try:
                self._pages[address] = self._parsed(address, answer)
            except PageError as error:
                self._failures[address] = str(error)

    def _parsed(self, address: str, answer: Document | Miss) -> Page:
        if isinstance(answer, Miss):
            raise PageError(answer.reason)
        if answer.url != address and any(answer.url == one.url for one in self._job.documents):
            raise PageError("it leads back to the list")
        paths = (spec.path for spec in self._follow.fields if spec.path)
        page = parse(answer, keep_unshown=any(map(asks_for_unshown, paths)))
        outage = find_outage(page)
        if outage and outage.is_announced and not self._shows_most(page):
            raise PageError(outage.reason)
        return page

    def _shows_most(self, page: Page) -> bool:
        """A flat may well be "temporarily unavailable"."""
        row = read_page(page, self._working).rows[0]
        return 2 * sum(map(bool, row.values())) > len(row)

    @property
    def _working(self) -> list[FieldRule]:
        return [rule for rule in self._fields if rule.path and not rule.lost]

    def _columns(self, address: str) -> Columns:
        if address not in self._sheets:
            self._sheets[address] = columns_of(self._pages[address])
        return self._sheets[address]

    def learn(self) -> bool:
        """Make the rules that are still missing. Returns whether an example has not been seen."""
        pages, locale = list(self._pages.values()), self._job.spec.locale
        if pages and not self._fields and not self._follow.fields:
            listed = [self._records[address].raw for address in self._pages]
            taken = [rule.name for rule in self._rules.fields]
            self._fields = find_fields(pages, listed, taken, locale)
        specs = {spec.name: spec for spec in self._follow.fields}
        for place, rule in enumerate(self._fields if pages else ()):
            is_new = not any(record.raw.get(rule.name) for record in self._records.values())
            if is_new and not self._learned(rule.name).kinds and rule.name in specs:
                self._fields[place] = self._first_rule(rule, specs[rule.name], pages)
        return any(not rule.path for rule in self._fields)

    def _first_rule(self, rule: FieldRule, spec: FieldSpec, pages: list[Page]) -> FieldRule:
        if not rule.path:
            column = by_example(spec.example or "", [self._columns(a) for a in self._pages])
        elif rule.path == spec.path:
            column = Column(Way.MARK, fit_path(rule.path, [page.root for page in pages]))
        else:
            column = None
        found = column and rule_for(column, spec, pages, self._job.spec.locale)
        return (
            found
            if found and any(read_page(p, [found]).rows[0][rule.name] for p in pages)
            else rule
        )

    def _learned(self, name: str) -> FieldProfile:
        return self._following.profile.fields.get(name, FieldProfile())

    @cached_property
    def _objections(self) -> dict[str, list[Finding]]:
        """To the rules in force, by address."""
        return {a: self._verify(a, self._working) for a in self._pages}

    def _verify(self, address: str, rules: Sequence[FieldRule]) -> list[Finding]:
        extraction = read_page(self._pages[address], rules)
        seen, row, findings = observe(extraction), extraction.rows[0], []
        for rule in rules:
            learned, now = self._learned(rule.name), seen.fields[rule.name]
            found = check_field(rule, learned, now, 1)
            findings += [f for f in found if f.feature in _ASTRAY or f.feature == "fill"]
            if row[rule.name] and learned.readable and not now.readable:
                findings.append(Finding(rule.name, "type", f"{rule.name}: it is no {rule.type}"))
            if not row[rule.name] and (self._known(address, rule.name) or not any(row.values())):
                findings.append(Finding(rule.name, "fill", f"{rule.name}: nothing was found"))
        return [finding for finding in findings if self._holders[finding.field or ""]]

    def _known(self, address: str, name: str) -> bool:
        return self._records[address].raw.get(name) is not None

    @cached_property
    def _holders(self) -> Counter[str]:
        """For each field, how many records have a value; at least one if any page ever had."""
        names = [rule.name for rule in self._fields]
        counts = Counter(n for record in self._records.values() for n in names if record.raw.get(n))
        return counts | Counter(name for name in names if self._learned(name).kinds)

    @cached_property
    def _suspects(self) -> list[str]:
        """A field that other pages of the batch have as usual is merely missing on the rest."""
        suspects = [rule.name for rule in self._fields if rule.lost and self._pages]
        rows = [read_page(page, self._working).rows[0] for page in self._pages.values()]
        for rule in self._working if rows else ():
            kinds = {
                f.feature for fs in self._objections.values() for f in fs if f.field == rule.name
            }
            is_shown = any(row[rule.name] for row in rows)
            if kinds - {"fill"} or (not is_shown and (kinds or self._is_missed(rule.name))):
                suspects.append(rule.name)
        return suspects

    def _is_missed(self, name: str) -> bool:
        """A field that only some records have, and that too many pages in a row have lacked."""
        read = sum(bool(visit.read_at) for visit in self._following.visits.values())
        share = min(1.0, self._holders[name] / (read + 1))
        absences = self._following.absences.get(name, 0) + len(self._pages)
        return (1 - share) ** absences < _UNLIKELY

    def witnesses_wanted(self, known: Sequence[str]) -> list[str]:
        """Of these addresses, a few whose records know the most, and know different things."""
        chosen = [address for address in known if address in self._pages]
        visits, names = self._following.visits, [rule.name for rule in self._fields]

        def facts(addresses: Iterable[str]) -> set[tuple[str, str]]:
            raws = [self._records[address].raw for address in addresses]
            return {(n, str(raw[n])) for raw in raws for n in names if raw.get(n)}

        def gain(address: str) -> tuple[float, int]:
            have = facts(chosen)
            counts = Counter(name for name, _ in have)
            weights = (
                (3 if n in self._suspects else 1) / (1 + counts[n]) ** 2
                for n, _ in facts([address]) - have
            )
            return sum(weights), visits[self._records[address].key].read_at

        others = [
            a for a in known if a not in self._pages and a not in self._failures and facts([a])
        ]
        others = [a for a in others if not visits[self._records[a].key].failures]
        wanted: list[str] = []
        while (
            self._suspects and others and len(wanted) < WITNESSES and not self._has_enough(chosen)
        ):
            others.remove(best := max(others, key=gain))
            chosen.append(best)
            wanted.append(best)
        return wanted

    def _has_enough(self, addresses: Sequence[str]) -> bool:
        counts = (sum(self._known(a, name) for a in addresses) for name in self._suspects)
        return min(counts) >= WITNESSES

    def findings(self) -> Findings:
        fields, repair, question = self._fields, None, None
        judgements = self._judge() if self._suspects else []
        if self._are_stand_ins(judgements):
            failures = self._failures | dict.fromkeys(self._pages, _FOREIGN)
            following = replace(self._following, notices=self._following.notices + 1)
            return Findings(fields, following, {}, failures, is_outage=True)
        if self._pages:
            self._following = replace(self._following, notices=0)
        if any(judgement.decision != "kept" for judgement in judgements):
            fields, repair, question = self._decide(judgements)
        before = {(rule.name, rule.path) for rule in self._working}
        moved = {
            rule.name for rule in fields if not rule.lost and (rule.name, rule.path) not in before
        }
        rows, profile = self._rows(fields, moved)
        absences = {}
        for rule in (rule for rule in fields if rule.name not in self._suspects):
            if not any(row.get(rule.name) for row in rows.values()):
                absences[rule.name] = self._following.absences.get(rule.name, 0) + len(rows)
        following = replace(self._following, profile=profile, absences=absences)
        is_outage = not self._pages and len(self._failures) >= _FEWEST_FOR_OUTAGE
        is_outage &= not any("HTTP 404" in r or "HTTP 410" in r for r in self._failures.values())
        evidence = list(self._pages) if repair or question else []
        return Findings(
            fields, following, rows, self._failures, repair, question, evidence, is_outage
        )

    def _are_stand_ins(self, judgements: Sequence[Judgement]) -> bool:
        """Pages with neither their fields nor their records' names are likely one passing notice.

        At the last try, of a page or of the watch, they are believed, so that a real loss is told.
        """
        is_found = any(one.decision in ("moved", "unsure") for one in judgements)
        working = {rule.name for rule in self._working}
        if is_found or not any(one.rule.lost and one.rule.name in working for one in judgements):
            return False
        visits = (self._following.visits[self._records[address].key] for address in self._pages)
        if max(self._following.notices, *(visit.failures for visit in visits), 0) + 1 >= TRIES:
            return False
        rows = (read_page(page, self._working).rows[0] for page in self._pages.values())
        shows_fields = any(any(row.values()) for row in rows)
        return not shows_fields and not any(map(self._is_named, self._pages))

    def _judge(self) -> list[Judgement]:
        witnesses = [
            Witness(page, self._columns(address), self._records[address], self._objections[address])
            for address, page in self._pages.items()
        ]
        repair = PageRepair(witnesses, self._following.profile, self._job.spec.locale)
        return repair.judge([rule for rule in self._fields if rule.path], self._suspects)

    def _decide(
        self, judgements: list[Judgement]
    ) -> tuple[list[FieldRule], Repair | None, Repair | None]:
        """The rules to go on with, the repair that made them, and one that waits for the user."""
        job, verdicts = self._job, {one.rule.name: one for one in judgements}
        proposed = [verdicts[r.name].rule if r.name in verdicts else r for r in self._fields]
        rules = self._rules.with_fields_from("page", proposed)
        may_apply = job.repair == "auto" and rules.fingerprint not in job.memory.rejected
        waiting = {
            name
            for name, one in verdicts.items()
            if one.decision == "unsure" or (one.decision == "moved" and not may_apply)
        }
        fields = [
            replace(old, lost=True) if old.name in waiting else new
            for old, new in zip(self._fields, proposed, strict=True)
        ]
        number = job.memory.active.version.number if job.memory.active else 1
        causes = (f.message for findings in self._objections.values() for f in findings)
        cause = "on the records' pages, " + "; ".join(
            list(dict.fromkeys(causes))[:3] or ["a field was missing"]
        )
        applied = [one for one in judgements if one.rule.name not in waiting]
        settled = self._rules.with_fields_from("page", fields)
        repair = question = None
        if any(one.decision == "moved" for one in applied):
            repair = report(applied, cause, number, self._rules, settled, len(self._records))
        if waiting and job.repair != "off" and rules.fingerprint not in job.memory.rejected:
            question = report(
                judgements, cause, number, settled, rules, len(self._records)
            ).pending()
        return fields, repair, question

    def _rows(self, fields: list[FieldRule], moved: set[str]) -> tuple[dict[str, Raw], Profile]:
        """A page that shows none of its fields is not the record's, whatever else it is."""
        rules = [rule for rule in fields if rule.path and not rule.lost]
        profile = self._following.profile
        profile = replace(
            profile, fields={n: f for n, f in profile.fields.items() if n not in moved}
        )
        labels = {name: learned.annotation for name, learned in profile.fields.items()}
        seen_labels: dict[str, list[str | None]] = {rule.name: [] for rule in rules}
        rows = {}
        for address, page in self._pages.items():
            astray = {f.field for f in self._objections[address] if f.feature in _ASTRAY} - moved
            extraction = read_page(page, [rule for rule in rules if rule.name not in astray])
            row = extraction.rows[0]
            if not any(row.values()) and self._is_foreign(address, rules):
                self._failures[address] = _FOREIGN
                continue
            rows[address], seen = row, observe(extraction)
            profile = learn(profile, seen)
            for name in (name for name in row if row[name]):
                seen_labels[name].append(seen.fields[name].annotation)
        # The words before a value are its label only if several pages agree on them.
        for name, found in seen_labels.items():
            if not labels.get(name) and len(found) > 1 and len(set(found)) == 1:
                labels[name] = found[0]
        learned = {n: replace(f, annotation=labels.get(n)) for n, f in profile.fields.items()}
        return rows, replace(profile, fields=learned)

    def _is_foreign(self, address: str, rules: Sequence[FieldRule]) -> bool:
        """The absence of a single field says little, as long as the page names its record."""
        usual = [rule for rule in rules if self._learned(rule.name).least_fill > 0.5]
        return len(usual) > 1 or bool(usual and not self._is_named(address))

    def _is_named(self, address: str) -> bool:
        raw, shown = self._records[address].raw, packed(visible_text(self._pages[address].body))
        texts = (
            raw.get(rule.name) for rule in self._rules.fields_from("list") if rule.type == "text"
        )
        return packed(str(next(filter(None, texts), "")).rstrip(".… ")) in shown


def read_page(page: Page, fields: Sequence[FieldRule]) -> Extraction:
    rules = RuleTree(None, tuple(replace(rule, source="list") for rule in fields))
    row, hits = read_block(page, page.root, rules)
    return Extraction(rules, [page], [page.root], [hits], [row])
