"""Move a watch on to a better reading of its document, without taking the difference for news."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from islm_watch.check.conclude import Trusted
from islm_watch.check.model import Job, Outcome
from islm_watch.errors import PageError, RuleError
from islm_watch.learn.from_spec import learn_rules, origin_of
from islm_watch.page.formats import format_of
from islm_watch.page.parse import parse
from islm_watch.page.text import visible_text
from islm_watch.page.tree import Page
from islm_watch.rules.extract import extract
from islm_watch.rules.tree import RuleTree
from islm_watch.rules.typed import typed_values

_CENTS = re.compile(r"[.,]\d\d(?!\d)")
_IN_WORDS = {"text": "as plain text", "csv": "as a table", "feed": "with more of each entry"}


def in_own_format(job: Job, outcome: Outcome) -> Outcome:
    """The changes that the old reading found, with the records of the new one.

    Rules that name no format were learned while text and CSV were read as HTML.
    """
    active = job.memory.active
    if active is None or active.version.rules.format or outcome.status != "ok":
        return outcome
    if outcome.baseline or outcome.new_version or not outcome.records:
        return outcome
    rules, name = active.version.rules, format_of(job.documents[0])[0].name
    is_given = origin_of(job.spec) != "mined"
    is_whole_text = rules.text and not (job.spec.within or job.spec.exclude)
    if name not in _IN_WORDS or not (name == "feed" or is_whole_text):
        return outcome
    try:
        pages = [parse(document) for document in job.documents]
        extraction = extract(pages, rules if is_given else learn_rules(pages, job.spec))
    except (PageError, RuleError):
        return outcome
    if name == "feed" and _types(extraction.rules) == _types(rules):
        extraction = extract(pages, rules)  # the same fields: keep what has been learned of them
        if extraction.rows == [record.raw for record in outcome.records]:
            return outcome
    known = replace(job.memory, records=outcome.records)
    trusted = Trusted(replace(job, memory=known), pages[0], extraction, redesigned=True)
    return replace(
        trusted.under_new_version(active.version.origin),
        changes=outcome.changes,
        reason=f"from now on the document is read {_IN_WORDS[name]}",
    )


def _types(rules: RuleTree) -> dict[str, str]:
    return {rule.path: rule.type for rule in rules.fields}


def with_cents_set_off(job: Job, pages: Sequence[Page]) -> Job:
    """Known prices such as "$15998" become "$159.98" where the page still shows just those digits.

    Where that is most of them, the profile has learned them wrongly too, and is learned anew.
    """
    active, known = job.memory.active, job.memory.records
    if active is None or job.adopt or active.version.spec_digest != job.spec.digest:
        return job
    rules = active.version.rules
    names = [rule.name for rule in rules.live_fields if rule.type == "price" and not rule.many]
    raws = [str(record.raw.get(name) or "") for record in known for name in names]
    if not any(_lacks_cents(raw) for raw in raws):
        return job
    extraction = extract(pages, rules)
    mended = {
        shown: cell.text
        for name in names
        for cell in extraction.cells(name)
        if cell.element is not None and len(cell.element)
        if (shown := visible_text(cell.element)) != cell.text
        if _digits(shown) == _digits(cell.text)
    }
    if not (count := sum(raw in mended for raw in raws)):
        return job
    rows = (
        record.raw | {n: mended[t] for n in names if (t := str(record.raw.get(n))) in mended}
        for record in known
    )
    records = [
        replace(record, raw=row, values=typed_values(row, rules, job.now))
        for record, row in zip(known, rows, strict=True)
    ]
    adopt = rules if 2 * count > len(raws) else None
    return replace(job, memory=replace(job.memory, records=records), adopt=adopt)


def _lacks_cents(raw: str) -> bool:
    return len(_digits(raw)) > 2 and not _CENTS.search(raw)


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, text))
