"""Write a repair down, with its evidence in words that a user can judge."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile

from msgspec.structs import replace

from islm_watch.identity import Pairs, Raw, Record
from islm_watch.repair.case import Case
from islm_watch.repair.model import (
    MAY_HAVE_MOVED,
    BlockMatch,
    ColumnChoice,
    FieldEvidence,
    ListChoice,
    Repair,
    Source,
    listed,
    lost_in_words,
)
from islm_watch.repair.search import Found, records_of
from islm_watch.rules.extract import Extraction
from islm_watch.rules.tree import RuleTree, RuleVersion
from islm_watch.scoring.assign import Choice, Option, placed_rule
from islm_watch.scoring.columns import COLUMN, Evidence
from islm_watch.scoring.model import BUDGET, model
from islm_watch.scoring.search import Answer, Contender
from islm_watch.scoring.tables import naming_field
from islm_watch.verify.checks import in_words

_SAMPLES = 3
_BLOCKS = 5
_LONGEST_SAMPLE = 200
_WORTH_SAYING = 0.4  # of log-odds
_REASONS = 5
_ALTERNATIVES = 4
_WORTH_OFFERING = 0.02  # the probability of another list
_DIFFERING = 10  # records that are named
_SHAPES = {"tr": "a table", "li": "a list", "dt": "a definition list", "article": "articles"}


def report_found(case: Case, found: Found, pairs: Pairs) -> Repair:
    extraction, reading = found.extraction, found.reading
    samples = Samples(extraction, pairs, case.known)
    choices = reading.choices if reading else []
    kept = {rule.name for rule in extraction.rules.fields}
    fields = [_field_evidence(found, c, samples) for c in choices if c.field.name in kept]
    words = summary(case, extraction, fields)
    repair = _repair(case, extraction, pairs, fields, found.source, words, found.doubts)
    return replace(repair, confidence=round(found.confidence, 3), lists=[*_lists(case, found)])


def report_question(case: Case, found: Found, pairs: Pairs, version: RuleVersion) -> Repair:
    """What would take up the doubtful fields, as a repair of the version that goes on without."""
    asked = report_found(case, found, pairs)
    names = [name for name in version.rules.lost_fields if name not in asked.new_rules.lost_fields]
    return replace(
        asked.pending(),
        cause=f"the watch goes on without {listed(names)}",
        summary=f"{listed(names)} {MAY_HAVE_MOVED}",
        from_version=version.number,
        old_rules=version.rules,
        lists=[],
    )


def _field_evidence(found: Found, choice: Choice, samples: "Samples") -> FieldEvidence:
    assert found.reading is not None
    name, best, evidence = choice.field.name, choice.best, found.reading.evidence
    is_lost = best is None or name in found.extraction.rules.lost_fields
    is_asked = found.question and name not in found.question.extraction.rules.lost_fields
    is_unsure = is_asked if is_lost else found.doubts and choice.confidence < 1 - BUDGET
    is_kept = best and best.is_old_path and not choice.field.lost
    offered = [*([(best, choice.confidence)] if best and is_lost else []), *choice.rivals]
    offered += [(option, 0.0) for option in choice.ruled_out[:2]]
    alternatives = [_column_choice(evidence, *one) for one in offered[:_ALTERNATIVES]]
    return FieldEvidence(
        field=name,
        decision="unsure" if is_unsure else "lost" if is_lost else "kept" if is_kept else "moved",
        before=samples.before(name),
        after=samples.after(name),
        score=round(choice.confidence, 3),
        margin=round(choice.confidence - max([0.0, *(share for _, share in choice.rivals)]), 3),
        reasons=list(_reasons(choice, is_found=not is_lost or bool(is_unsure))),
        alternatives=alternatives,
    )


def _reasons(choice: Choice, *, is_found: bool) -> Iterator[str]:
    """The features that weighed most for the column, and against it."""
    if choice.best is None or not is_found:
        yield "no column on the page is enough like it"
        return
    reasons = model(choice.decision).reasons(choice.best.features, COLUMN)
    telling = [
        r for r in reasons if COLUMN[r.feature].sign and abs(r.contribution) >= _WORTH_SAYING
    ]
    yield from islice((r.sentence for r in telling if r.contribution > 0), _REASONS)
    yield from islice((f"but {r.sentence}" for r in telling if r.contribution < 0), 2)
    if choice.rivals and choice.rivals[0][1] >= BUDGET:
        yield f"but another column fits too: {_shown(choice.rivals[0][0].column.filled[0].text)!r}"


def _column_choice(evidence: Evidence, option: Option, probability: float) -> ColumnChoice:
    rule = placed_rule(evidence, option)
    samples = [cell.text[:_LONGEST_SAMPLE] for cell in option.column.filled[:_SAMPLES]]
    return ColumnChoice(rule.path, rule.regex, samples, round(probability, 3))


def _lists(case: Case, found: Found) -> Iterator[ListChoice]:
    """Its own, and the likeliest of those with other records."""
    rules, ours = found.extraction.rules, None
    rivals = list(takewhile(_is_worth_offering, found.answers[1:_ALTERNATIVES]))
    for answer in [*found.answers[:1], *rivals]:
        contender, tree = answer.contender, rules
        names = list(islice(_names_in(case, contender), None if rivals else _SAMPLES))
        if ours is None:
            ours = names
        else:
            assert contender.candidate is not None
            is_kin = not set(names).isdisjoint(ours) and contender.candidate.heads[0].tag in {
                head.tag for head in found.extraction.heads
            }
            placed = {} if is_kin else contender.reading.rules
            fields = (
                f if is_kin else placed.get(f.name, replace(f, lost=True)) for f in rules.fields
            )
            tree = replace(
                rules, records=records_of(case, contender.candidate), fields=tuple(fields)
            )
        more = list((Counter(names) - Counter(ours)).elements())[:_DIFFERING]
        fewer = list((Counter(ours) - Counter(names)).elements())[:_DIFFERING]
        confidence = round(answer.confidence, 3)
        yield ListChoice(tree, contender.count, confidence, names[:_SAMPLES], more, fewer)


def _is_worth_offering(answer: Answer) -> bool:
    return answer.contender.candidate is not None and answer.confidence >= _WORTH_OFFERING


def _names_in(case: Case, contender: Contender) -> Iterator[str]:
    """Of all its records: the search reads only a sample of a long list."""
    reading, heads = contender.reading, contender.candidate.heads if contender.candidate else []
    name = naming_field(case.sought, reading)
    cells = (cell for head in heads if name for cell in reading.cells(name, head)[:1])
    return (cell.text[:_LONGEST_SAMPLE] for cell in cells)


def plain_evidence(
    old: RuleTree, new: RuleTree, samples: "Samples", reason: str
) -> list[FieldEvidence]:
    """For rules that no search found: an earlier version, or the user's own."""
    places = {(rule.name, rule.path, rule.regex) for rule in old.live_fields}
    return [
        FieldEvidence(
            rule.name,
            "lost"
            if rule.lost
            else "kept"
            if (rule.name, rule.path, rule.regex) in places
            else "moved",
            samples.before(rule.name),
            samples.after(rule.name),
            score=0.0,
            margin=0.0,
            reasons=[reason],
        )
        for rule in new.fields
    ]


class Samples:
    """Values before and after, of the same records where some were recognised."""

    def __init__(self, extraction: Extraction, pairs: Pairs, known: Sequence[Record]) -> None:
        matched = sorted(pairs)[: 4 * _SAMPLES]
        self._before = [pairs[i].raw for i in matched] or [r.raw for r in known[: 4 * _SAMPLES]]
        self._after = [extraction.rows[i] for i in matched] or extraction.rows[: 4 * _SAMPLES]

    def before(self, name: str) -> list[str]:
        return _texts(self._before, name)

    def after(self, name: str) -> list[str]:
        return _texts(self._after, name)


def block_matches(extraction: Extraction, pairs: Pairs, old: Extraction) -> list[BlockMatch]:
    return [
        BlockMatch(
            "full" if row in old.rows else "partial",
            {name: _shown(value) for name, value in row.items()},
            index in pairs,
        )
        for index, row in enumerate(extraction.rows[:_BLOCKS])
    ]


def summary(case: Case, extraction: Extraction, fields: Sequence[FieldEvidence]) -> str:
    old, new, parts = case.rules, extraction.rules, []
    was = next((word[1:-1] for word in case.profile.markup if word.startswith("<")), "")
    if new.records != old.records:
        shapes = [_SHAPES.get(tag, "cards") for tag in (was, str(extraction.heads[0].tag))]
        moved = f"from {shapes[0]} to {shapes[1]}" if shapes[0] != shapes[1] else "to new markup"
        parts.append(f"the list moved {moved} ({len(extraction.rows)} records)")
    if new.text:
        parts.append("the text moved to another part of the page")
    back = [f.field for f in fields if f.field in {*old.lost_fields} - {*new.lost_fields}]
    moved_fields = [
        f.field
        for f in fields
        if f.decision in ("moved", "unsure") and f.field not in (*back, *new.lost_fields)
    ]
    if moved_fields and not parts:
        parts.append(f"{listed(moved_fields)} moved")
    if back:
        parts.append(f"{listed(back)} {'is' if len(back) == 1 else 'are'} back")
    if dropped := [f.name for f in old.fields if f.name not in {kept.name for kept in new.fields}]:
        parts.append(f"the extra {listed(dropped)} went with the old design")
    unsure = [f.field for f in fields if f.decision == "unsure" and f.field in new.lost_fields]
    if gone := [name for name in new.lost_fields if name not in unsure]:
        parts.append(lost_in_words(gone))
    if unsure:
        verb = "stands" if len(unsure) == 1 else "stand"
        parts.append(f"it is unclear where {listed(unsure)} now {verb}")
    return "; ".join(parts) or "the values are written in a new format"


def _texts(rows: Sequence[Raw], name: str) -> list[str]:
    return [text for row in rows if (text := _shown(row.get(name)))][:_SAMPLES]


def _shown(value: str | list[str] | None) -> str | None:
    text = ", ".join(value) if isinstance(value, list) else value
    return text and text[:_LONGEST_SAMPLE]


def report_return(case: Case, extraction: Extraction, pairs: Pairs, number: int) -> Repair:
    reason = f"version {number} reads the page, and passes its own verification"
    samples = Samples(extraction, pairs, case.known)
    fields = plain_evidence(case.rules, extraction.rules, samples, reason)
    words = f"the page is back to the design of rule version {number}"
    return _repair(case, extraction, pairs, fields, "earlier version", words, [])


def _repair(
    case: Case,
    extraction: Extraction,
    pairs: Pairs,
    fields: list[FieldEvidence],
    source: Source,
    words: str,
    doubts: list[str],
) -> Repair:
    return Repair(
        state="applied",
        cause=in_words(case.verdict.findings) or "a lost field is on the page again",
        summary=words,
        from_version=case.version.number,
        old_rules=case.rules,
        new_rules=extraction.rules,
        source=source,
        record_count=len(extraction.rows),
        fields=fields,
        blocks=block_matches(extraction, pairs, case.extraction),
        doubts=doubts,
    )
