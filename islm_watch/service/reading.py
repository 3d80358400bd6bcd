"""The pure check as the pool runs it: on a new page, and on those kept while a watch was broken."""

from collections.abc import Iterator
from datetime import datetime

from msgspec.structs import replace

from islm_watch.check.model import RECENTLY_GONE, Job, Learned, Memory, Outcome
from islm_watch.check.run import run_check
from islm_watch.page.document import Document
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
        outcome = checked(replace(again, adopt=learned.version.rules))
        if not outcome.trusted:
            return []
    readings.append(TimedOutcome(job.now, outcome))
    memory = _after_all(job.memory, learned, readings)
    for later in _jobs(job, after):
        outcome = checked(replace(later, memory=memory))
        if outcome.status in ("ok", "degraded"):
            readings.append(TimedOutcome(later.now, outcome))
            memory = _after(memory, learned, outcome)
    return readings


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
        documents = unpack(page.packed, list[Document])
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
    )
