"""The first check after the user mended the rules of a watch in trouble.

Any other edit starts a new baseline. Here the page has gone unread for a while, so a baseline
would swallow what changed meanwhile.
"""

from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import replace

from islm_watch.check.first import first_check
from islm_watch.check.full import full_check
from islm_watch.check.model import Job, Outcome
from islm_watch.identity import Change
from islm_watch.page.tree import Page
from islm_watch.rules.tree import RuleTree


def mended_check(job: Job, pages: Sequence[Page], before: RuleTree) -> Outcome:
    if job.adopt is not None:  # a page that was kept meanwhile
        outcome = full_check(job, pages)
    else:
        outcome = first_check(job, pages, is_baseline=False)
        if outcome.new_version and not _is_same_list(job, outcome, before):
            return replace(outcome, changes=[], baseline=True)
    names = {rule.name for rule in before.fields}
    return replace(outcome, changes=list(_of_the_page(outcome.changes, names)))


def _is_same_list(job: Job, outcome: Outcome, before: RuleTree) -> bool:
    """A busy list may have no known record left; it is still told apart by the same fields."""
    assert outcome.new_version
    rules = outcome.new_version.rules
    if (rules.text, rules.is_single) != (before.text, before.is_single):
        return False
    known = {record.key for record in job.memory.records}
    names = {rule.name for rule in rules.fields}
    return names >= set(before.key) or any(record.key in known for record in outcome.records)


def _of_the_page(changes: list[Change], names: Collection[str]) -> Iterator[Change]:
    """Less what the edit itself did: a new field's first value, or a text read as another type."""
    for change in changes:
        edited = [
            n for n, text in change.old_raw.items() if n not in names or text == change.raw[n]
        ]
        if kept := without_fields(change, edited):
            yield kept


def without_fields(change: Change, fields: Collection[str]) -> Change | None:
    """None if nothing else had changed."""
    hidden = {*fields, *(f"{field}_currency" for field in fields)}
    old = {name: value for name, value in change.old.items() if name not in hidden}
    old_raw = {name: text for name, text in change.old_raw.items() if name not in hidden}
    return replace(change, old=old, old_raw=old_raw) if old or change.kind != "changed" else None
