"""The one shortcut: only the records that are new are read, typed and verified.

It gives the full check's result or none, so whatever is not plainly ordinary is passed on.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from islm_watch.check.conclude import Trusted
from islm_watch.check.fingerprint import block_digests, fingerprint_of, known_rows
from islm_watch.check.model import Job, Learned, Outcome
from islm_watch.check.pages import Trees, is_framed_as_before
from islm_watch.check.witness import witnessed
from islm_watch.identity import Raw, Record
from islm_watch.page.tree import Element, Page
from islm_watch.rules.extract import Extraction, blocks_of, read_blocks
from islm_watch.rules.scope import in_scope
from islm_watch.rules.tree import RuleTree
from islm_watch.rules.typed import FORMATTED, with_better_formats
from islm_watch.rules.widening import widened
from islm_watch.verify.model import Fingerprint
from islm_watch.verify.new_records import verify_new


def quick_check(job: Job, trees: Trees) -> Outcome | None:
    """lxml's parser is used while the page has the tags with which it gave the browser's result."""
    active = job.memory.active
    if job.adopt or job.in_trouble or active is None or job.missed_fields(active.version.rules):
        return None
    before = active.profile.fingerprint
    known = known_rows(before, active.version.rules, job.memory.records)
    if not known or active.version.spec_digest != job.spec.digest:
        return None
    is_fast = before.is_fast if before.tags and trees.tags == before.tags else None
    outcome = _with_new_records(job, active, known, (is_fast and trees.fast) or trees.full)
    if outcome is None or not outcome.trusted:
        return None
    if is_fast is None and before.tags in ("", trees.tags):  # tags that keep moving are not tried
        is_fast = bool(trees.fast) and _with_new_records(job, active, known, trees.fast) == outcome
    profile = outcome.profile or active.profile
    fingerprint = replace(profile.fingerprint, tags=trees.tags, is_fast=is_fast)
    profile = replace(profile, fingerprint=fingerprint)
    return replace(outcome, profile=None if profile == active.profile else profile)


def _with_new_records(
    job: Job, active: Learned, known: dict[str, Raw], pages: Sequence[Page]
) -> Outcome | None:
    rules, profile = active.version.rules, active.profile
    if pages[0].format != "html" or not is_framed_as_before(job, pages[0], profile.frame):
        return None
    blocks = {part: blocks_of(part, rules) for part in (in_scope(page, rules) for page in pages)}
    digests = {
        head: digest
        for page, heads in blocks.items()
        for head, digest in zip(heads, block_digests(page, heads, rules), strict=True)
    }
    rows = {head: known[digest] for head, digest in digests.items() if digest in known}
    if len(job.memory.records) - len(rows) > profile.fingerprint.allowance:
        return None
    extraction = read_blocks(rules, blocks, rows)
    new = [place for place, head in enumerate(extraction.heads) if head not in rows]
    fingerprint = _after(job, profile.fingerprint, extraction, len(new), digests)
    if fingerprint.allowance < 0:
        return None
    current = Trusted(job, pages[0], extraction, taken=fingerprint)
    verdict = verify_new(extraction, new, profile, current.pairs, job.memory.records)
    if verdict is None:
        return None
    outcome = current.under_version(active.version.number, profile, verdict)
    if _would_refit(job, extraction, outcome.records):
        return None
    return witnessed(job, active, pages, outcome, extraction)


def _after(
    job: Job, before: Fingerprint, extraction: Extraction, new: int, digests: dict[Element, str]
) -> Fingerprint:
    """An edited record is one that went and one that came, and counts once."""
    gone = len(job.memory.records) - (len(extraction.rows) - new)
    blocks = [digests[head] for head in extraction.heads]
    return fingerprint_of(extraction, blocks, before.allowance - max(new, gone))


def _would_refit(job: Job, extraction: Extraction, records: Sequence[Record]) -> bool:
    """Whether the full check would try rules that read more."""
    rules = extraction.rules
    if widened(extraction, job.spec, may_repair=job.repair == "auto") != rules:
        return True
    is_unread = _has_unread_values(records, rules)
    return is_unread and with_better_formats(extraction, job.spec.locale) != rules


def _has_unread_values(records: Sequence[Record], rules: RuleTree) -> bool:
    names = [rule.name for rule in rules.fields if rule.type in FORMATTED]
    readings = ((record.raw[name], record.values[name]) for record in records for name in names)
    return any(
        None in value if isinstance(value, list) else raw and value is None
        for raw, value in readings
    )
