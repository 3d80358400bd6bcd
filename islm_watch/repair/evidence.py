"""Put a repair's evidence into words that a user can judge."""

from collections.abc import Iterator, Sequence

from islm_watch.identity import Pairs, Raw, Record
from islm_watch.repair.assignment import Choice
from islm_watch.repair.case import Case
from islm_watch.repair.fit import Fit
from islm_watch.repair.model import BlockMatch, ColumnChoice, FieldEvidence
from islm_watch.repair.wording import listed, lost_in_words
from islm_watch.rules.extract import Extraction
from islm_watch.rules.tree import RuleTree
from islm_watch.verify.model import FieldProfile, commonest

_SAMPLES = 3
_BLOCKS = 5
_LONGEST_SAMPLE = 200
_WORTH_SAYING = 0.4
_SHAPES = {"tr": "a table", "li": "a list", "dt": "a definition list", "article": "articles"}


def field_evidence(choice: Choice, learned: FieldProfile, samples: "Samples") -> FieldEvidence:
    fit, name = choice.fit, choice.old.name
    is_lost = choice.decision == "lost"
    offered = [*([fit] if fit and is_lost else []), *choice.rivals]
    return FieldEvidence(
        field=name,
        decision=choice.decision,
        before=samples.before(name),
        after=samples.after(name),
        score=round(fit.score, 1) if fit else 0.0,
        margin=round(choice.margin, 1),
        reasons=list(_reasons(choice, learned)),
        alternatives=[_column_choice(rival) for rival in offered],
    )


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
    back = [f.field for f in fields if f.field in old.lost_fields and f.decision != "lost"]
    moved_fields = [
        f.field for f in fields if f.decision in ("moved", "unsure") and f.field not in back
    ]
    if moved_fields and not parts:
        parts.append(f"{listed(moved_fields)} moved")
    if back:
        parts.append(f"{listed(back)} {'is' if len(back) == 1 else 'are'} back")
    if dropped := [f.name for f in old.fields if f.name not in {kept.name for kept in new.fields}]:
        parts.append(f"the unnamed {listed(dropped)} went with the old design")
    if new.lost_fields:
        parts.append(lost_in_words(new.lost_fields))
    return "; ".join(parts) or "the values are written in a new format"


def _reasons(choice: Choice, learned: FieldProfile) -> Iterator[str]:
    fit = choice.fit
    if fit is None or choice.decision == "lost":
        yield "no column on the page is enough like it"
        return
    signals = fit.signals
    said = {
        "old path": "the old path still leads to it",
        "known": "known records show their last values here",
        "familiar": "it holds values that the field had before",
        "annotation": f"its label is {fit.seen.annotation!r}, and was {learned.annotation!r}",
        "stated": "the page's structured data states the same value",
        "named": "the page names it as you named the field",
        "markup": f"it is marked up as before ({commonest(fit.seen.markup)!r})",
        "link text": f"it is the link on {learned.link_text}",
        "pattern": f"its values have the same pattern ({commonest(fit.seen.patterns)!r})",
    }
    yield from (words for name, words in said.items() if signals.get(name, 0) >= _WORTH_SAYING)
    if signals["other kind"] < _WORTH_SAYING:
        yield f"its values are of type {commonest(fit.seen.kinds)}, as before"
    if choice.decision == "unsure" and choice.rivals:
        rival = _column_choice(choice.rivals[0]).samples[0]
        yield f"but another column fits about as well: {rival!r}"


def _column_choice(fit: Fit) -> ColumnChoice:
    samples = [cell.text[:_LONGEST_SAMPLE] for cell in fit.column.filled[:_SAMPLES]]
    return ColumnChoice(fit.rule.path, fit.rule.regex, samples, round(fit.score, 1))


def _texts(rows: Sequence[Raw], name: str) -> list[str]:
    return [text for row in rows if (text := _shown(row.get(name)))][:_SAMPLES]


def _shown(value: str | list[str] | None) -> str | None:
    text = ", ".join(value) if isinstance(value, list) else value
    return text and text[:_LONGEST_SAMPLE]
