"""The pure check as the pool runs it: on a new page, and on those kept while a watch was broken."""

from collections.abc import Iterator, Mapping
from datetime import datetime

from msgspec.structs import replace

from islm_watch.check.model import RECENTLY_GONE, Job, Learned, Memory, Outcome
from islm_watch.check.nesting import renewed
from islm_watch.check.reach import Miss
from islm_watch.check.run import run_check
from islm_watch.errors import RuleError
from islm_watch.page.document import Document
from islm_watch.rules.tree import RuleTree
from islm_watch.serial import from_json, to_json
from islm_watch.service.faults import fault_outcome
from islm_watch.service.model import TimedOutcome
from islm_watch.store.pages import KeptPage, unpack


def checked(job: Job) -> Outcome:
    try:
        return run_check(job)
    except Exception as error:  # noqa: BLE001  (a fault fails this watch alone)
        return fault_outcome(error)


def read(job: Job, memory_json: str, was_ok: bool) -> str | None:
    """For the pool; JSON beats pickle. None where the last check `was_ok` and nothing is new."""
    memory = from_json(memory_json, Memory)
    outcome = checked(replace(job, memory=memory))
    return None if was_ok and _adds_nothing(outcome, memory) else to_json(outcome)


def with_pages(job: Job, outcome: Outcome, pages: Mapping[str, Document | Miss]) -> Outcome:
    from islm_watch.check.follow import with_record_pages

    try:
        return with_record_pages(job, outcome, pages)
    except RuleError as error:
        return Outcome("broken", str(error))
    except Exception as error:  # noqa: BLE001  (a fault fails this watch alone)
        return fault_outcome(error)


def read_pages(
    job: Job, memory_json: str, outcome_json: str, pages: Mapping[str, Document | Miss]
) -> str:
    """For the pool."""
    job = replace(job, memory=from_json(memory_json, Memory))
    return to_json(with_pages(job, from_json(outcome_json, Outcome), pages))


def _adds_nothing(outcome: Outcome, memory: Memory) -> bool:
    """As when only a clock or an advert on the page has moved."""
    if memory.active is None or (outcome.verdict and outcome.verdict.findings):
        return False
    version = memory.active.version.number
    as_before = Outcome("ok", None, version, records=memory.records, verdict=outcome.verdict)
    return outcome == as_before


def replay(
    job: Job, outcome: Outcome, before: list[KeptPage], after: list[KeptPage]
) -> list[TimedOutcome]:
    """Each page that verifies under the rules that `job` ended with, in order, its own included.

    Each is compared with the one before, so no change is reported twice.
    """
    learned = _learned(job.memory, outcome)
    settled = replace(job.memory, active=learned, earlier=[], records=outcome.records)
    readings = list(_read_earlier(job, before, settled))
    if readings:
        again = replace(job, repair="off", memory=_after_all(job.memory, learned, readings))
        reread = checked(replace(again, adopt=learned.version.rules))
        if not reread.trusted:
            return []
        outcome = _with_followed(reread, outcome, learned.version.rules) if job.follow else reread
    readings.append(TimedOutcome(job.now, outcome))
    memory = _after_all(job.memory, learned, readings)
    for later in _jobs(job, after):
        outcome = checked(replace(later, memory=memory))
        if outcome.status in ("ok", "degraded"):
            memory = _after(memory, learned, outcome)
            reach = None if memory.reach == job.memory.reach else memory.reach
            readings.append(TimedOutcome(later.now, replace(outcome, reach=reach)))
    return readings


def _with_followed(reread: Outcome, first: Outcome, rules: RuleTree) -> Outcome:
    """The records' own pages were read only in the first reading of the list."""
    whole = {record.key: record for record in first.records}
    records = [whole.get(record.key, record) for record in reread.records]
    changes = {change.key: change for change in reread.changes}
    followed = {
        name for rule in rules.fields_from("page") for name in (rule.name, f"{rule.name}_currency")
    }
    for change in (change for change in first.changes if followed & change.old.keys()):
        old, old_raw = (
            {n: v for n, v in was.items() if n in followed} for was in (change.old, change.old_raw)
        )
        listed = changes.get(change.key, replace(change, old={}, old_raw={}))
        changes[change.key] = replace(
            listed, old=listed.old | old, old_raw=listed.old_raw | old_raw
        )
    return replace(
        reread, records=records, changes=renewed(changes.values(), records), reach=first.reach
    )


def _read_earlier(job: Job, pages: list[KeptPage], settled: Memory) -> Iterator[TimedOutcome]:
    assert settled.active
    memory = job.memory
    for earlier in _jobs(job, pages):
        # Verified against the records as the new rules read them. Only then compared with those
        # from before the break, in the way of a repair, which carries their keys over.
        if not checked(replace(earlier, memory=settled)).trusted:
            continue
        outcome = checked(replace(earlier, memory=memory, adopt=settled.active.version.rules))
        if outcome.trusted:
            memory = _after(memory, settled.active, outcome)
            yield TimedOutcome(earlier.now, outcome)


def _jobs(job: Job, pages: list[KeptPage]) -> Iterator[Job]:
    for page in pages:
        now = datetime.fromisoformat(page.fetched_at).astimezone(job.now.tzinfo)
        documents = [one for one in unpack(page.packed, list[Document]) if one.role == "list"]
        yield replace(job, documents=documents, now=now, repair="off", adopt=None)


def _learned(memory: Memory, outcome: Outcome) -> Learned:
    """The version in force after the outcome."""
    if outcome.new_version and outcome.profile:
        return Learned(outcome.new_version, outcome.profile)
    known = [memory.active, *memory.earlier]
    learned = next(k for k in known if k and k.version.number == outcome.rule_version)
    return replace(learned, profile=outcome.profile or learned.profile)


def _after_all(memory: Memory, learned: Learned, readings: list[TimedOutcome]) -> Memory:
    for reading in readings:
        memory = _after(memory, learned, reading.outcome)
    return memory


def _after(memory: Memory, learned: Learned, outcome: Outcome) -> Memory:
    present = {record.key for record in outcome.records}
    gone = [record for record in (*memory.records, *memory.gone) if record.key not in present]
    return replace(
        memory,
        active=learned,
        earlier=[],
        last_version=max(memory.last_version, learned.version.number),
        records=outcome.records,
        gone=gone[:RECENTLY_GONE],
        reach=outcome.reach or memory.reach,
    )
