"""A repair as the user would have it: a field at another column, another list, or a region.

Nothing here writes. `review` puts the result into effect.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import islice
from typing import TypeAlias

from msgspec.structs import replace

from islm_watch.alerts.describe import as_text, record_title
from islm_watch.check.model import Job, Learned, Memory
from islm_watch.check.record_pages import read_page
from islm_watch.check.run import run_check
from islm_watch.identity import Raw
from islm_watch.learn.across_pages import by_example, columns_of, rule_for
from islm_watch.learn.from_selectors import fit_path
from islm_watch.page.parse import parse
from islm_watch.page.selectors import select
from islm_watch.page.tree import Page
from islm_watch.repair.correct import correct_by_example, point_field
from islm_watch.repair.model import ColumnChoice, FieldEvidence, ListChoice, Repair
from islm_watch.rules.extract import extract
from islm_watch.rules.spec import FieldSpec, RuleSpec
from islm_watch.rules.tree import RuleTree
from islm_watch.scoring.ranking import distinct_lists, find_lists
from islm_watch.service.model import ReviewError
from islm_watch.service.preview import Preview
from islm_watch.service.questions import Question
from islm_watch.service.workspace import Workspace
from islm_watch.store.database import Database
from islm_watch.store.pages import StoredPage, kept_pages, load_page, newest_answer
from islm_watch.store.repairs import StoredRepair, get_repair
from islm_watch.store.versions import get_version, load_profile, recall
from islm_watch.store.watches import get_watch
from islm_watch.verify.model import Fingerprint, Profile

Answer: TypeAlias = str | int | ColumnChoice  # an example, a column's number, or the column

SAMPLES = 3  # values shown as evidence
MOST_NAMED = 5  # of the records by which two lists differ
MINED_LISTS = 4  # of the page's best are tried, beside those that the search weighed


def corrector(workspace: Workspace, repair_id: int) -> "Corrector":
    with workspace.database() as db, db.snapshot():
        return Corrector.of(workspace, db, get_repair(db, repair_id))


def page_to_judge(db: Database, stored: StoredRepair) -> StoredPage:
    """A proposal's own page, unless the watch has stored a later one since."""
    kept = {page.page_id for page in kept_pages(db, stored.watch_id)}
    if stored.state == "pending" and stored.page_after in kept:
        return load_page(db, stored.page_after or 0)
    return newest_answer(db, stored.watch_id)


@dataclass
class Corrector:
    """Parsing and searching are slow, and each is done once: keep it while the user chooses."""

    repair: Repair
    page: StoredPage
    spec: RuleSpec
    memory: Memory  # as it was before the repair; without records where `page_before` has them
    page_before: StoredPage | None

    @classmethod
    def of(cls, workspace: Workspace, db: Database, stored: StoredRepair) -> "Corrector":
        row, number = get_watch(db, stored.watch), stored.repair.from_version
        watch = workspace.config(missing_ok=True).find(row.name)
        is_current = row.rule_version in (number, stored.to_version)
        page = page_to_judge(db, stored) if is_current else load_page(db, stored.page_after or 0)
        if stored.page_after and not page.record_pages:
            page = page._replace(record_pages=load_page(db, stored.page_after).record_pages)
        spec = watch.spec if watch else RuleSpec()
        version = replace(get_version(db, row, number).version, spec_digest=spec.digest)
        profile = replace(load_profile(db, row.id, number) or Profile(), fingerprint=Fingerprint())
        before = load_page(db, stored.page_before) if stored.page_before else None
        records = [] if before else recall(db, row.id).records
        memory = Memory(Learned(version, profile), last_version=number, records=records)
        return cls(stored.repair, page, spec, memory, before)

    def preview(self, repair: Repair | None = None) -> Preview:
        """The rows that the repair gives, or one of its corrections."""
        rules = (repair or self.repair).new_rules
        return Preview(rules, self._rows(rules))

    @cached_property
    def lists(self) -> list[ListChoice]:
        """The repair's own, those that its search weighed, then others that hold such records."""
        own = self.repair.new_rules
        if own.records is None or self.repair.source == "known pages":
            return []
        lists = [*self.repair.lists] or [self._choice(own, self.repair.confidence)]
        seen = [self._rows(choice.rules) for choice in lists]
        for rules in self._mined():
            if (rows := self._rows(rules)) not in seen:
                seen.append(rows)
                lists.append(self._choice(rules, None))
        return lists

    def with_telling_samples(self, question: Question) -> Question:
        """Columns often agree in the first records. These samples are from where they differ."""
        if (field := question.field) is None:
            return question
        rules = self.repair.new_rules
        item = next(item for item in self.repair.fields if item.field == field)
        rows = self._rows(rules)
        columns = []
        for candidate in question.candidates:
            number = candidate.number
            tree = point_field(rules, field, _column(item, number)) if number else rules
            columns.append([as_text(row[field] or "") for row in self._rows(tree)])
        if any(len(column) != len(rows) for column in columns):  # a required field drops records
            return question
        places = _telling_places(columns)
        candidates = [
            candidate._replace(samples=[column[place] for place in places])
            for candidate, column in zip(question.candidates, columns, strict=True)
        ]
        names = [record_title(rows[place] | {field: None}, rules) for place in places]
        return question._replace(candidates=candidates, records=names if all(names) else ())

    def with_column(self, field: str, number: int) -> Repair:
        return self.with_fields({field: number})

    def with_field(self, field: str, example: str) -> Repair:
        return self.with_fields({field: example})

    def with_fields(self, answers: Mapping[str, Answer]) -> Repair:
        """The other fields stay as the repair has them."""
        rules, evidence = self.repair.new_rules, {e.field: e for e in self.repair.fields}
        fields = list(map(self.field_named, answers))
        for field, answer in zip(fields, answers.values(), strict=True):
            known = evidence.get(field) or FieldEvidence(field, "moved", [], [], 0.0, 0.0, [])
            if isinstance(answer, str):
                rules, reason = (
                    self._by_example(rules, field, answer),
                    f"you gave the example {answer!r}",
                )
            else:
                rules, reason = (
                    point_field(rules, field, _column(known, answer)),
                    "you chose this column",
                )
            if not (after := self._texts(rules, field)[:SAMPLES]):
                raise ReviewError(f"that gives no value for {field} on the stored page")
            evidence[field] = replace(known, decision="moved", after=after, reasons=[reason])
        summary = (
            f"{' and '.join(fields)} {'was' if len(fields) == 1 else 'were'} corrected by hand"
        )
        return self._by_user(summary, rules, list(evidence.values()))

    def with_list(self, number: int) -> Repair:
        stored = self.repair.lists
        lists = stored if number <= len(stored) else self.lists
        if not lists:
            raise ReviewError("this watch reads no list; correct a field, or give --within")
        if not 0 < number <= len(lists):
            raise ReviewError(
                f"there is no list {number}; `repairs show --records` numbers {len(lists)}"
            )
        return self._with_rules(lists[number - 1].rules, "you chose the list")

    def with_region(self, within: str) -> Repair:
        """Search again, only inside what this XPath selects."""
        within = fit_path(within, [self._pages[0].root])
        if not select(within, self._pages[0].root):
            raise ReviewError("that selector matches nothing on the stored page")
        if (rules := self._search(within)) is None:
            raise ReviewError("nothing in that region is like the watch's records")
        return self._with_rules(rules, "you chose the region")

    def field_named(self, name: str) -> str:
        names = [rule.name for rule in self.repair.new_rules.fields]
        if found := next((each for each in names if each.casefold() == name.casefold()), None):
            return found
        raise ReviewError(f"there is no field {name}; the fields are {', '.join(names)}")

    @cached_property
    def _pages(self) -> list[Page]:
        return [parse(document) for document in self.page.documents]

    @cached_property
    def _known(self) -> Memory:
        """The records come from the page before, so that they are the same after a wrong repair."""
        if self.page_before is None:
            return self.memory
        before = self._job(self.page_before, Memory())
        return replace(
            self.memory, records=run_check(replace(before, adopt=self.repair.old_rules)).records
        )

    def _job(self, page: StoredPage, memory: Memory) -> Job:
        fetched_at = datetime.fromisoformat(page.fetched_at)
        return Job(page.documents, fetched_at, self.spec, memory, repair="ask")

    def _by_example(self, rules: RuleTree, field: str, example: str) -> RuleTree:
        if not example.strip():
            raise ReviewError(f"give an example of {field}, or choose a column for it")
        followed = rules.fields_from("page")
        if all(rule.name != field for rule in followed):
            return correct_by_example(self.page.documents, rules, field, example)
        pages = list(self._record_pages.values())
        if (column := by_example(example, list(map(columns_of, pages)))) is None:
            where = ", ".join(self._record_pages) or "none is kept; edit `follow.fields` instead"
            raise ReviewError(f"the example is on none of the stored records' pages: {where}")
        kind = next(rule.type for rule in followed if rule.name == field)
        new = rule_for(column, FieldSpec(field, type=kind), pages, self.spec.locale)
        return rules.with_fields_from("page", (new if r.name == field else r for r in followed))

    @cached_property
    def _record_pages(self) -> dict[str, Page]:
        return {one.address or one.url: parse(one) for one in self.page.record_pages}

    def _texts(self, rules: RuleTree, field: str) -> list[str]:
        if all(rule.name != field for rule in rules.fields_from("page")):
            return extract(self._pages, rules).texts(field)
        return [str(row[field]) for row in self._rows(rules) if row[field]]

    def _rows(self, rules: RuleTree) -> list[Raw]:
        """With the followed fields of the records whose pages were kept."""
        rows, followed = extract(self._pages, rules).rows, rules.fields_from("page")
        for row in rows if followed else ():
            links = (str(value).partition("#")[0] for value in row.values())
            if page := next(filter(None, map(self._record_pages.get, links)), None):
                row.update(read_page(page, followed).rows[0])
        return rows

    def _search(self, within: str) -> RuleTree | None:
        """What a check would have proposed, had the watch looked only there."""
        active = self._known.active
        assert active is not None
        narrowed = replace(active.version.rules, within=within)
        active = replace(active, version=replace(active.version, rules=narrowed))
        outcome = run_check(self._job(self.page, replace(self._known, active=active)))
        if outcome.repair is None and not outcome.records:
            return None
        return outcome.repair.new_rules if outcome.repair else narrowed

    def _mined(self) -> Iterator[RuleTree]:
        for found in islice(distinct_lists(find_lists(self._pages[0])), MINED_LISTS):
            if rules := self._search(f"({found.records_path})/.."):
                plain = replace(rules, within=self.repair.new_rules.within)
                yield plain if self._rows(plain) == self._rows(rules) else rules

    def _choice(self, rules: RuleTree, confidence: float | None) -> ListChoice:
        own, names = (
            [record_title(row, tree) for row in self._rows(tree)]
            for tree in (self.repair.new_rules, rules)
        )
        more, fewer = _lacking(own, names), _lacking(names, own)
        return ListChoice(rules, len(names), confidence or 0.0, names[:SAMPLES], more, fewer)

    def _with_rules(self, rules: RuleTree, reason: str) -> Repair:
        extraction = extract(self._pages, rules)
        before = {item.field: item.before for item in self.repair.fields}
        fields = [
            FieldEvidence(
                rule.name,
                "lost" if rule.lost else "moved",
                before.get(rule.name, []),
                extraction.texts(rule.name)[:SAMPLES],
                0.0,
                0.0,
                [reason],
            )
            for rule in rules.fields
        ]
        return self._by_user(reason, rules, fields)

    def _by_user(self, summary: str, rules: RuleTree, fields: list[FieldEvidence]) -> Repair:
        return replace(
            self.repair,
            summary=summary,
            source="user",
            new_rules=rules,
            record_count=len(self._rows(rules)),
            fields=fields,
            blocks=[],
            doubts=[],
            confidence=None,
            lists=[],
        )


def _column(item: FieldEvidence, answer: ColumnChoice | int) -> ColumnChoice:
    if isinstance(answer, ColumnChoice):
        return answer
    if not 0 < answer <= len(item.alternatives):
        raise ReviewError(f"the repair shows no column {answer} for {item.field}; try --example")
    return item.alternatives[answer - 1]


def _telling_places(columns: list[list[str]]) -> list[int]:
    """A few rows, each the first that tells the most columns apart beside those chosen before."""

    def told_apart(place: int) -> int:
        return len({tuple(column[each] for each in (*chosen, place)) for column in columns})

    chosen: list[int] = []
    for _ in range(min(SAMPLES, len(columns[0]))):
        chosen.append(max((p for p in range(len(columns[0])) if p not in chosen), key=told_apart))
    return sorted(chosen)


def _lacking(names: list[str], others: list[str]) -> list[str]:
    """The first few of the others that are not among the names."""
    present = set(names)
    return [name for name in others if name not in present][:MOST_NAMED]
