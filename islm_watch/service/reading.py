"""The pure check as the pool runs it. It imports nothing of the database."""

from collections.abc import Mapping

from msgspec.structs import replace

from islm_watch.check.model import Job, Memory, Outcome
from islm_watch.check.reach import Miss
from islm_watch.check.run import run_check
from islm_watch.errors import RuleError
from islm_watch.page.document import Document
from islm_watch.serial import from_json, to_json
from islm_watch.service.faults import fault_outcome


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
