"""Verify a few new records in a list whose other records have verified as they are."""

from collections.abc import Sequence

from islm_watch.candidates.labels import SAMPLED_CELLS, annotation_of, spread
from islm_watch.candidates.markup import role_of
from islm_watch.identity import Pairs, Record
from islm_watch.rules.extract import Extraction
from islm_watch.rules.tree import FieldRule
from islm_watch.verify.checks import check_list, junk_in, stock_missed
from islm_watch.verify.known import check_known
from islm_watch.verify.layout import has_known_layout
from islm_watch.verify.model import MASS, FieldProfile, Profile, Verdict
from islm_watch.verify.profile import observe_list


def verify_new(
    extraction: Extraction,
    new: Sequence[int],
    profile: Profile,
    pairs: Pairs,
    known: Sequence[Record],
) -> Verdict | None:
    """A verdict without findings, or None where the columns must be measured.

    A few values cannot move what most of a column looks like. So each is held only to what one
    value can upset: its markup, a price's role, its field's label, and how full the field is.
    """
    if not extraction.rows or not all(
        _is_as_usual(extraction, new, rule, profile) for rule in extraction.rules.live_fields
    ):
        return None
    seen = observe_list(extraction, [extraction.heads[place] for place in new])
    if any(check_list(profile, seen)) or check_known(extraction, pairs, known):
        return None
    return Verdict([], seen)


def _is_as_usual(
    extraction: Extraction, new: Sequence[int], rule: FieldRule, profile: Profile
) -> bool:
    learned, texts = profile.fields.get(rule.name, FieldProfile()), extraction.texts(rule.name)
    if not learned.kinds:  # its first values will teach its type
        return not new
    if round(len(texts) / len(extraction.rows), 3) < learned.least_fill:
        return False
    if junk_in(rule, learned, learned, texts, profile.count):
        return False
    if stock_missed(extraction, rule, profile):
        return False
    for place in new:
        head = frozenset({extraction.heads[place]})
        for cell in extraction.hits[place][rule.name][:1]:
            if not has_known_layout(cell, head, learned):
                return False
            if rule.type == "price" and role_of(cell, head) not in learned.roles:
                return False
    return learned.annotation is None or _label_of(extraction, rule) == learned.annotation


def _label_of(extraction: Extraction, rule: FieldRule) -> str | None:
    """A table's header stands outside the records, and may change while they do not."""
    filled = [place for place, row in enumerate(extraction.rows) if row[rule.name]]
    cells = [extraction.hits[place][rule.name][0] for place in spread(filled, SAMPLED_CELLS)]
    return annotation_of(cells) if len(filled) >= MASS else None
