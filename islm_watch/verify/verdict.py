"""Verify an extraction three ways: its data, its known records and its structure."""

from collections.abc import Collection, Iterator, Sequence

from islm_watch.identity.match import Pairs
from islm_watch.identity.record import Record
from islm_watch.rules.extract import Extraction
from islm_watch.verify.field_checks import check_field
from islm_watch.verify.junk import junk_in
from islm_watch.verify.known_checks import check_known
from islm_watch.verify.model import Finding, Profile, Verdict
from islm_watch.verify.profile import observe, observe_fields
from islm_watch.verify.shares import commonest, cosine

_MORE_PASSED_OVER = 0.1  # of the records; an advert or two among fifty is no news
_SHRUNK = 0.5  # of the usual count; it may be real, so it is only a doubt
_SAME_PLACE = 0.5  # cosine of the words around the list; a new page frame stays above it
_MOST_REASONS = 3


def verify(
    extraction: Extraction,
    profile: Profile,
    pairs: Pairs,
    known: Sequence[Record],
    only: Collection[str] | None = None,
) -> Verdict:
    """A failure needs a repair or an outage to explain it; a doubt needs a second opinion.

    `only` names the fields that moved, where the list is otherwise exactly as it last verified.
    """
    seen = observe(extraction) if only is None else observe_fields(extraction, only, profile)
    rules, count = extraction.rules, len(extraction.rows)
    if not count:
        return Verdict([Finding(None, "count", _nothing_found(extraction, profile))], seen)
    if rules.text:
        return Verdict([], seen)
    findings = list(_check_list(profile, seen)) if rules.records else []
    for rule in rules.live_fields:
        if rule.name in profile.fields and rule.name in seen.fields:
            findings += check_field(rule, profile.fields[rule.name], seen.fields[rule.name], count)
            texts = extraction.texts(rule.name)
            if junk := junk_in(
                rule, profile.fields[rule.name], seen.fields[rule.name], texts, profile.count
            ):
                findings.append(Finding(rule.name, "junk", f"{rule.name}: {junk}"))
    findings += check_known(extraction, pairs, known)
    return Verdict(sorted(findings, key=lambda finding: finding.severity != "fail"), seen)


def in_words(findings: Sequence[Finding]) -> str:
    more = len(findings) - _MOST_REASONS
    told = "; ".join(finding.message for finding in findings[:_MOST_REASONS])
    return f"{told}; and {more} more" if more > 0 else told


def _nothing_found(extraction: Extraction, profile: Profile) -> str:
    if extraction.rules.records is None:
        return "the rules find nothing on the page"
    return f"the rules find no records where there were about {profile.count:.0f}"


def _check_list(learned: Profile, seen: Profile) -> Iterator[Finding]:
    margin = max(1.0, _MORE_PASSED_OVER * seen.count)
    growth = max(1.0, seen.count / max(1.0, learned.count))
    if seen.passed_over >= learned.passed_over * growth + margin:
        taken, left = f"{seen.count:.0f}", f"{seen.passed_over:.0f}"
        message = f"the rule takes {taken} records and passes over {left} like them"
        yield Finding(None, "extent", message, "doubt")
    if seen.skipped >= learned.skipped * growth + margin:
        now, was = f"{seen.skipped:.0f}", f"{learned.skipped:.0f}"
        message = f"{now} of the blocks that the rule takes are blank; {was} were"
        yield Finding(None, "extent", message, "doubt")
    if seen.count < _SHRUNK * learned.count:
        message = f"the list went from about {learned.count:.0f} records to {seen.count:.0f}"
        yield Finding(None, "count", message, "doubt")
    if learned.markup and cosine(learned.markup, seen.markup) < _SAME_PLACE:
        was, now = commonest(learned.markup), commonest(seen.markup)
        yield Finding(
            None, "place", f"the list was marked {was!r} and is now marked {now!r}", "doubt"
        )
