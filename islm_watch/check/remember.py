"""Carry a check's outcome into the next job, where there is no database to do it."""

from islm_watch.check.model import EARLIER_VERSIONS, RECENTLY_GONE, Learned, Memory, Outcome
from islm_watch.verify.model import Profile


def remember(memory: Memory, outcome: Outcome) -> Memory:
    if not outcome.trusted:
        return memory
    known = [learned for learned in (memory.active, *memory.earlier) if learned]
    if outcome.new_version:
        active = Learned(outcome.new_version, outcome.profile or Profile())
    else:
        before = next(one for one in known if one.version.number == outcome.rule_version)
        active = Learned(before.version, outcome.profile or before.profile)
    number = active.version.number
    present = {record.key for record in outcome.records}
    gone = [record for record in (*memory.records, *memory.gone) if record.key not in present]
    return Memory(
        active=active,
        earlier=[one for one in known if one.version.number != number][:EARLIER_VERSIONS],
        last_version=max(memory.last_version, number),
        rejected=memory.rejected,
        records=outcome.records,
        gone=gone[:RECENTLY_GONE],
    )
