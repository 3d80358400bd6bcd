"""Run the list's check inside a wider one, whose fields it must not see."""

from collections.abc import Collection, Iterable, Sequence

from msgspec.structs import replace

from islm_watch.check.model import Job, Learned, Outcome
from islm_watch.identity import Change, Record, Values
from islm_watch.rules.tree import FieldRule, Origin, RuleTree, RuleVersion, Source


def narrowed(job: Job, source: Source) -> Job:
    """The job as it would be without the fields from that source."""
    memory = job.memory
    names = {f.name for one in memory.versions for f in one.version.rules.fields_from(source)}
    if not names and not job.adopt:
        return job
    names |= {f"{name}_currency" for name in names}

    def without(one: Learned) -> Learned:
        rules = one.version.rules.with_fields_from(source, ())
        return replace(one, version=replace(one.version, rules=rules))

    memory = replace(
        memory,
        active=memory.active and without(memory.active),
        earlier=list(map(without, memory.earlier)),
        records=[less(record, names) for record in memory.records],
        gone=[less(record, names) for record in memory.gone],
        rejected=list(_rejected_lists(job)) if source == "page" else memory.rejected,
    )
    return replace(job, memory=memory, adopt=job.adopt and job.adopt.with_fields_from(source, ()))


def _rejected_lists(job: Job) -> Iterable[str]:
    """A tree that reads the list as the active one does was rejected for its followed fields."""
    active = job.memory.active
    usual = active.version.rules.fingerprint.partition("+")[0] if active else None
    return (part for whole in job.memory.rejected if (part := whole.partition("+")[0]) != usual)


def less(record: Record, names: Collection[str]) -> Record:
    return Record(record.key, _less(record.raw, names), _less(record.values, names))


def _less(values: Values, names: Collection[str]) -> Values:
    return {name: value for name, value in values.items() if name not in names}


def in_force(job: Job, outcome: Outcome) -> Learned:
    """The version that a trusted outcome leaves the watch with."""
    if outcome.new_version and outcome.profile:
        return Learned(outcome.new_version, outcome.profile)
    known = next(one for one in job.memory.versions if one.version.number == outcome.rule_version)
    return replace(known, profile=outcome.profile or known.profile)


def with_fields(
    job: Job,
    outcome: Outcome,
    source: Source,
    fields: Sequence[FieldRule],
    origin: Origin | None = None,
) -> Outcome:
    """The outcome under a version that has these fields: a new one, if need be."""
    version, profile = (learned := in_force(job, outcome)).version, learned.profile
    rules: RuleTree = version.rules.with_fields_from(source, fields)
    if rules == version.rules:
        return outcome
    number = version.number if outcome.new_version else job.memory.last_version + 1
    new = RuleVersion(number, rules, origin or version.origin, version.spec_digest)
    return replace(outcome, rule_version=number, new_version=new, profile=profile)


def renewed(changes: Iterable[Change], records: Iterable[Record]) -> list[Change]:
    """The changes, each with the whole of its record."""
    by_key = {record.key: record for record in records}
    return [
        replace(c, values=by_key[c.key].values, raw=by_key[c.key].raw) if c.key in by_key else c
        for c in changes
    ]
