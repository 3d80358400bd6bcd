"""Read the pages that were kept while a watch was broken, so that its history has no gap."""

from collections.abc import Iterator
from datetime import datetime

from msgspec.structs import replace

from islm_watch.check.model import RECENTLY_GONE, Job, Learned, Memory, Outcome
from islm_watch.check.nesting import in_force, renewed
from islm_watch.page.document import Document
from islm_watch.rules.tree import RuleTree
from islm_watch.service.model import TimedOutcome
from islm_watch.service.reading import checked
from islm_watch.store.pages import KeptPage, unpack


def replay(
    job: Job, outcome: Outcome, before: list[KeptPage], after: list[KeptPage]
) -> list[TimedOutcome]:
    """Each page that verifies under the rules that `job` ended with, in order, its own included.

    Each is compared with the one before, so no change is reported twice.
    """
    learned = in_force(job, outcome)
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
