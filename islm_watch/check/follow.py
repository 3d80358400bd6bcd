"""Fields from each record's own page: which pages are due, and what their values change.

Every outcome here is complete, and may be stored as it is. While it has `wanted` addresses, the
caller may fetch them and hand them to `with_record_pages` for a better one.
"""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING
from urllib.parse import urldefrag

from msgspec.structs import replace

from islm_watch.changes import Comparison
from islm_watch.check.model import Job, Outcome
from islm_watch.check.nesting import in_force, less, narrowed, renewed, with_fields
from islm_watch.check.reach import TRIES, Follow, Following, Hosts, Miss, Progress, Visit, host_of
from islm_watch.identity import Raw, Record
from islm_watch.page.document import Document
from islm_watch.repair.model import joined
from islm_watch.rules.sameness import Sameness
from islm_watch.rules.spec import FieldSpec
from islm_watch.rules.tree import FieldRule, Origin, RuleTree
from islm_watch.rules.typed import typed_values
from islm_watch.values.infer import infer_type
from islm_watch.wording import counted

if TYPE_CHECKING:
    from islm_watch.check.record_pages import Findings

BATCH = 10  # pages that are read together, which bounds the memory of a check
MOST_SEARCHED = 60  # pages that are held back while an example is looked for


def check_and_follow(job: Job, check: Callable[[Job], Outcome]) -> Outcome:
    outcome = check(narrowed(job, "page"))
    if not outcome.trusted:
        return outcome
    if job.follow is None:
        return _without_following(job, outcome)
    listed = in_force(job, outcome).version.rules.with_fields_from("page", ())
    if problem := _problem(job.follow, listed):
        active = job.memory.active
        return Outcome("broken", problem, active.version.number if active else None)
    follower = _Follower(job, outcome)
    follower.begin()
    return follower.outcome()


def with_record_pages(job: Job, outcome: Outcome, pages: Mapping[str, Document | Miss]) -> Outcome:
    """`pages` are those that the outcome wanted. The job's documents need no bodies any more."""
    follower = _Follower(job, outcome)
    follower.read(pages)
    return follower.outcome()


def _without_following(job: Job, outcome: Outcome) -> Outcome:
    """The setting was removed, so no alert waits for a page any longer."""
    reach = outcome.reach or job.memory.reach
    visits = reach.following.visits if reach.following else {}
    progress = Progress(released={key: [] for key, visit in visits.items() if visit.held})
    outcome = with_fields(job, outcome, "page", ())
    return replace(outcome, reach=replace(reach, following=None), progress=progress)


def link_field(follow: Follow, rules: RuleTree) -> str | None:
    names = [rule.name for rule in rules.fields if rule.source != "page"]
    links = [rule.name for rule in rules.fields if rule.name in names and rule.type == "url"]
    if follow.link in names:
        return follow.link
    return links[0] if follow.link == Follow().link and len(links) == 1 else None


def _problem(follow: Follow, listed: RuleTree) -> str | None:
    names = [rule.name for rule in listed.fields]
    if link_field(follow, listed) is None:
        return (
            f"there is no field {follow.link!r} to follow; name one of {', '.join(names)} "
            "as `follow.link`, or set `follow: false`"
        )
    taken = {name.casefold() for name in names}
    clash = next((field.name for field in follow.fields if field.name.casefold() in taken), None)
    return clash and f"the list has a field {clash!r} too; rename the followed one"


def _unlearned(spec: FieldSpec) -> FieldRule:
    """It stands in the rules before any page has been read, so that conditions can name it."""
    kind = spec.type or infer_type([spec.example])
    return FieldRule(spec.name, spec.path or "", kind, spec.regex, spec.many, source="page")


class _Follower:
    def __init__(self, job: Job, outcome: Outcome) -> None:
        assert job.follow
        self._job, self._follow, self._outcome = job, job.follow, outcome
        self._rules = in_force(job, outcome).version.rules
        self._fields = self._rules.fields_from("page")
        self._link = link_field(job.follow, self._rules) or ""
        self._hosts = Hosts.of((document.url for document in job.documents), job.follow)
        self._now = int(job.now.timestamp())
        self._following = (outcome.reach or job.memory.reach).following or Following()
        self._visits = dict(self._following.visits)
        self._progress = outcome.progress or Progress(note=outcome.reason)
        self._records = {record.key: record for record in outcome.records}
        self._changes = {change.key: change for change in outcome.changes}
        self._wanted: list[str] | None = None

    def begin(self) -> None:
        """Carry the known values over to the list as it is now, and see whose pages are due."""
        memory, forgotten = self._job.memory, self._settle_fields()
        known = {record.key: less(record, forgotten) for record in (*memory.gone, *memory.records)}
        blank = self._typed(dict.fromkeys(rule.name for rule in self._fields))
        before, self._visits = self._visits, {}
        for key, record in self._records.items():
            old = known.get(key, blank)
            raw = {name: old.raw.get(name) for name in blank.raw}
            values = {name: old.values.get(name) for name in blank.values}
            self._records[key] = Record(key, record.raw | raw, record.values | values)
            self._visits[key] = self._planned(record, before.get(key))
        for key, change in self._changes.items():
            if change.kind == "removed" and key in known:
                self._changes[key] = replace(change, values=known[key].values, raw=known[key].raw)
        for key in before.keys() - self._visits.keys():
            if before[key].held:
                self._progress.released[key] = list(blank.raw) or ["its page"]
        self._look_for_lost()

    def _look_for_lost(self) -> None:
        """The pages may be whole again, and a list that stays as it is would never show that."""
        lost = self._lost()
        if not lost or any(visit.due for visit in self._visits.values()):
            return
        keys = [key for key, record in self._records.items() if self._address(record)]
        holders = [key for key in keys if any(map(self._records[key].raw.get, lost))]
        if keys:
            key = min(holders or keys, key=lambda k: self._visits[k].tried_at)
            self._visits[key] = replace(self._visits[key], due=True)

    def _lost(self) -> list[str]:
        """Bar the extra fields that no condition names."""
        return [r.name for r in self._fields if r.lost and (self._job.names(r.name) or not r.extra)]

    def _settle_fields(self) -> set[str]:
        """Returns the names whose known values no longer count."""
        job, following = self._job, self._following
        active = job.memory.active.version.rules if job.memory.active else RuleTree(None, ())
        old, adopted = active.fields_from("page"), job.adopt and job.adopt.fields_from("page")
        taken = {rule.name for rule in self._rules.with_fields_from("page", ()).fields}
        if following.digest != self._follow.digest or any(rule.name in taken for rule in old):
            self._fields = [_unlearned(spec) for spec in self._follow.fields]
            self._following = Following(self._follow.digest)
            self._visits = {k: Visit(due=True, held=v.held) for k, v in self._visits.items()}
            return _with_currencies(old)
        self._fields = list(adopted or old)
        if _fingerprint(self._fields) == following.fingerprint:
            return set()
        # The user has approved, corrected or rolled back.
        corrected = [rule for rule in old if not rule.lost and rule not in self._fields]
        profiles = following.profile.fields
        kept = {
            rule.name: profiles[rule.name]
            for rule in old
            if rule.name in profiles and rule in self._fields
        }
        self._following = replace(following, profile=replace(following.profile, fields=kept))
        names = tuple(rule.name for rule in (corrected if adopted else old))
        for key, visit in self._visits.items() if names else ():
            self._visits[key] = replace(visit, due=True, lacks=(*visit.lacks, *names))
        return _with_currencies(corrected)

    def _planned(self, record: Record, before: Visit | None) -> Visit:
        visit, change = before or Visit(), self._changes.get(record.key)
        if change:
            visit = replace(
                visit, due=True, failures=0, held=visit.held or change.kind != "changed"
            )
        again = self._follow.again
        is_stale = not visit.tried_at or (again and visit.tried_at + again <= self._now)
        if self._address(record) is not None:
            return replace(visit, due=True) if is_stale or self._can_be_filled(visit) else visit
        if visit.held:
            self._release(record.key, [rule.name for rule in self._fields] or ["its page"])
        return replace(visit, due=False, held=False)

    def _can_be_filled(self, visit: Visit) -> bool:
        working = (rule.name for rule in self._fields if rule.path and not rule.lost)
        return visit.failures < TRIES and not set(visit.lacks).isdisjoint(working)

    def _address(self, record: Record) -> str | None:
        link = record.raw.get(self._link)
        link = link[0] if isinstance(link, list) and link else link
        if not isinstance(link, str) or not self._hosts.allow(link):
            return None
        address, fragment = urldefrag(link)
        return link if fragment.startswith(("/", "!")) else address

    def _due(self) -> list[str]:
        """First those that an alert waits for, then the changed, then the longest unread."""
        tried = set(self._progress.tried)
        keys = sorted(
            (key for key, visit in self._visits.items() if visit.due),
            key=lambda k: (
                not self._visits[k].held,
                k not in self._changes,
                self._visits[k].tried_at,
            ),
        )
        addresses = dict.fromkeys(self._address(self._records[key]) for key in keys)
        fresh = [address for address in addresses if address and address not in tried]
        return fresh[: max(0, self._follow.limit - len(tried))]

    def read(self, pages: Mapping[str, Document | Miss]) -> None:
        from islm_watch.check.record_pages import RecordPages  # slow to import

        owners: dict[str, list[str]] = {}
        for key, record in self._records.items():
            owners.setdefault(self._address(record) or "", []).append(key)
        records = {address: self._records[keys[0]] for address, keys in owners.items() if address}
        reader = RecordPages(self._job, self._rules, self._following, records, pages)
        more = [address for address in self._due() if address not in pages][:BATCH]
        if reader.learn() and more and len(pages) < MOST_SEARCHED:
            self._wanted = [*pages, *more]  # an example may be on any of them
            return
        if self._progress.witnesses is None:
            known = {record.key for record in self._job.memory.records}
            witnesses = reader.witnesses_wanted([a for a, r in records.items() if r.key in known])
            if witnesses:
                self._progress = replace(self._progress, witnesses=witnesses)
                self._wanted = [*pages, *witnesses]
                return
        self._take(reader.findings(), owners)

    def _take(self, findings: "Findings", owners: dict[str, list[str]]) -> None:
        self._fields, self._following = findings.fields, findings.following
        self._outcome = findings.reported_in(self._outcome)
        blank = self._typed(dict.fromkeys(rule.name for rule in self._fields))
        for key, record in self._records.items():
            if not record.values.keys() >= blank.values.keys():
                raw, values = _padded(record.raw, blank.raw), _padded(record.values, blank.values)
                self._records[key] = Record(key, raw, values)
        for address, row in findings.rows.items():
            for key in owners[address]:
                self._note_values(key, row)
        for address, reason in findings.failures.items():
            for key in (key for key in owners[address] if self._visits[key].due):
                self._note_failure(key)
                self._progress.failures[address] = f"{address}: {reason}"
        self._progress.tried.extend([*findings.rows, *findings.failures])
        self._progress.evidence.extend(findings.evidence)
        for key, visit in self._visits.items():
            if not visit.due and self._can_be_filled(visit) and self._address(self._records[key]):
                self._visits[key] = replace(visit, due=True)
        if findings.is_outage:
            self._wanted = []  # more requests would not help the site up

    def _note_values(self, key: str, row: Raw) -> None:
        """`row` lacks the fields that could not be read, which keep their known values."""
        old, visit = self._records[key], self._visits[key]
        moved = {name: text for name, text in row.items() if text != old.raw.get(name)}
        typed = self._typed(moved)
        new = self._records[key] = Record(key, old.raw | moved, old.values | typed.values)
        first = [
            name
            for name in moved
            if old.raw.get(name) is None and (not visit.read_at or name in visit.lacks)
        ]
        if first:
            self._progress.filled[key] = first
        self._note_change(old, new, [name for name in moved if name not in first])
        lacks = tuple(rule.name for rule in self._fields if rule.name not in row)
        if visit.held:
            self._release(key, lacks)
        broken = {rule.name for rule in self._fields if rule.lost or not rule.path}
        self._visits[key] = Visit(
            self._now, self._now, lacks=tuple(n for n in lacks if n in broken)
        )

    def _note_change(self, old: Record, new: Record, names: Sequence[str]) -> None:
        if not names:
            return
        rules = RuleTree(None, tuple(rule for rule in self._fields if rule.name in names))
        now, read_at = self._job.now, self._visits[new.key].read_at
        sameness = Sameness(now, datetime.fromtimestamp(read_at, now.tzinfo) if read_at else None)
        comparison = Comparison(rules, [old], (), sameness, self._job.ignore)
        for change in comparison.changes([new], {0: old}) if not self._outcome.baseline else ():
            listed = self._changes.get(new.key, change)
            if listed.kind != "added":
                both = {"old": listed.old | change.old, "old_raw": listed.old_raw | change.old_raw}
                self._changes[new.key] = replace(listed, **both)

    def _note_failure(self, key: str) -> None:
        visit = self._visits[key]
        visit = replace(visit, tried_at=self._now, failures=min(visit.failures + 1, TRIES))
        if visit.failures == TRIES:
            if visit.held:
                self._release(key, [rule.name for rule in self._fields] or ["its page"])
            visit = replace(visit, due=False, held=False)
        self._visits[key] = visit

    def _release(self, key: str, unread: Sequence[str]) -> None:
        self._progress.released[key] = list(unread)

    def _typed(self, row: Raw) -> Record:
        rules = RuleTree(None, tuple(rule for rule in self._fields if rule.name in row))
        return Record("", row, typed_values(row, rules, self._job.now))

    def outcome(self) -> Outcome:
        job, outcome = self._job, self._outcome
        origin: Origin | None = "repair" if outcome.repair else None
        outcome = with_fields(job, outcome, "page", self._fields, origin)
        if outcome.question and outcome.rule_version:
            question = replace(outcome.question, from_version=outcome.rule_version)
            outcome = replace(outcome, question=question)
        following = replace(
            self._following, visits=self._visits, fingerprint=_fingerprint(self._fields)
        )
        reach = replace(outcome.reach or job.memory.reach, following=following)
        records = list(self._records.values())
        wanted = self._due()[:BATCH] if self._wanted is None else self._wanted
        is_idle = not wanted and self._progress == Progress(note=self._progress.note)
        return replace(
            self._with_health(outcome),
            records=records,
            changes=renewed(self._changes.values(), records),
            reach=None if reach == job.memory.reach else reach,
            wanted=wanted,
            progress=None if is_idle else self._progress,
        )

    def _with_health(self, outcome: Outcome) -> Outcome:
        names = {rule.name for rule in self._fields}
        is_read = any(v.read_at for v in self._visits.values())
        is_searched = is_read and not any(v.due and not v.read_at for v in self._visits.values())
        lost = self._lost()
        unfound = [rule.name for rule in self._fields if not rule.path and is_searched]
        notes = [self._progress.note, *self._notes(outcome, lost, unfound)]
        others = [name for name in outcome.lost_fields if name not in names]
        status = outcome.status
        if lost or unfound:
            status = "degraded"
        elif status == "degraded" and not others and self._progress.note is None:
            status = "repaired" if outcome.repair else "ok"
        return replace(
            outcome,
            status="repaired" if status == "ok" and outcome.repair else status,
            reason=joined(notes) or None,
            lost_fields=[*others, *lost, *unfound],
        )

    def _notes(self, outcome: Outcome, lost: list[str], unfound: list[str]) -> list[str | None]:
        failures = self._progress.failures
        links = (record.raw.get(self._link) for record in self._records.values())
        foreign = [
            host
            for link in links
            if isinstance(link, str) and not self._hosts.allow(link) and (host := host_of(link))
        ]
        waiting = sum(visit.due and not visit.tried_at for visit in self._visits.values())
        notes = {
            f"the records' pages no longer show {', '.join(lost)}": lost,
            f"no record's page shows the example of {', '.join(unfound)}": unfound,
            f"{counted(len(failures), 'record page')} could not be read: "
            f"{next(iter(failures.values()), '')}": failures,
            f"{counted(waiting, 'record page')} still to be read": waiting,
            f"not followed: {counted(len(foreign), 'link')} to other hosts, such as "
            f"{next(iter(foreign), '')}; see `follow.hosts`": foreign,
        }
        summary = outcome.repair.summary if outcome.repair and self._progress.evidence else None
        return [summary, *(note for note, applies in notes.items() if applies)]


def _padded(values: Raw, blank: Raw) -> Raw:
    return values | {name: None for name in blank if name not in values}


def _with_currencies(rules: Sequence[FieldRule]) -> set[str]:
    return {name for rule in rules for name in (rule.name, f"{rule.name}_currency")}


def _fingerprint(fields: Sequence[FieldRule]) -> str:
    return RuleTree(None, tuple(fields)).fingerprint
