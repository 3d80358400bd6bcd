"""The pure check as the pool calls it. Jobs and outcomes travel as JSON, which beats pickle."""

from msgspec.structs import replace

from islm_watch.check.model import Job, Memory, Outcome
from islm_watch.check.run import run_check
from islm_watch.serial import from_json, to_json


def read(job: Job, memory_json: str, was_ok: bool) -> str | None:
    """The outcome, or None where the last check `was_ok` and this one has nothing to add."""
    memory = from_json(memory_json, Memory)
    outcome = run_check(replace(job, memory=memory))
    return None if was_ok and _adds_nothing(outcome, memory) else to_json(outcome)


def _adds_nothing(outcome: Outcome, memory: Memory) -> bool:
    """As when only a clock or an advert on the page has moved."""
    if memory.active is None or (outcome.verdict and outcome.verdict.findings):
        return False
    version = memory.active.version.number
    as_before = Outcome("ok", None, version, records=memory.records, verdict=outcome.verdict)
    return outcome == as_before
