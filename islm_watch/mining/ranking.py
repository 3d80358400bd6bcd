"""How much a candidate looks like the list that a page is there to show.

The score is a weighted sum of signals. The weights were fitted to labelled pages of many kinds of
site and rounded; the ranking changes little when one of them moves by a third.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from math import log, sqrt
from typing import NamedTuple

from islm_watch.mining.groups import Candidate
from islm_watch.mining.survey import DIGIT, IMAGE, LINK, LINKED_HEADING, Survey
from islm_watch.mining.waves import dice

# Of the list as a whole.
_COUNT = 3.3  # for the logarithm of the number of records
_FEW = -4.5  # over that number: any two things can look alike
_SELF_SIMILARITY = 3.0
_CONFORMITY = 5.0  # of the least typical record, so that one advert or header row spoils a list
_EVENNESS = 3.0  # layout blocks differ in size by far more than records do
_SCATTER = -1.5  # one to a parent, they are more likely a field of another list

_FURNITURE = -6.5  # for the root of the share of records there, so that even a few count
_COMPLETENESS = 3.0  # for the logarithm of its share of the text in all elements of its kind

# Of each record; the list gets their mean.
_TEXT = 1.5  # for the logarithm of its text, less what the page repeats
_FIELDS = 3.0  # for the logarithm of the number of places in which it has text
_BARE = -6.5  # a single text: a menu entry, a paragraph or a table cell
_BARE_TITLE = -4.0  # the same, but a link too long for a menu
_REPETITION = -1.8  # many texts in few places: it holds a list, as a grid's row does

_RECORD_TAG = 2.7
_TRAITS = {IMAGE: 2.5, LINKED_HEADING: 2.0, LINK: 1.7, DIGIT: 1.2}

_RECORD_TAGS = frozenset({"li", "tr", "article", "dt"})
_ENOUGH_FIELDS = 6  # more do not make a better record, only a larger block
_MENU_ENTRY = 30  # characters at most
_LEAST_TEXT = 5  # characters added before a logarithm, so that an empty record has one


class _Record(NamedTuple):
    merit: float
    signature: int
    text: float
    log_text: float


class Ranker:
    """Measures each record once, however many candidates it stands in."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._records: dict[tuple[int, int], _Record] = {}
        self._kinds, self._text_of_kind = _kinds(survey)

    def score(self, candidate: Candidate) -> float:
        known, count = self._records, len(candidate.heads)
        records = [known.get(run) or self._measure(*run) for run in zip(*candidate, strict=True)]
        merits, signatures, texts, log_texts = zip(*records, strict=True)
        parents, furniture = self._survey.contour.parents, self._survey.furniture
        return (
            sum(merits) / count
            + _COUNT * log(count)
            + _FEW / count
            + _likeness(signatures)
            + _FURNITURE * sqrt(sum([furniture[head] for head in candidate.heads]) / count)
            + _COMPLETENESS * log(self._completeness(candidate.heads))
            + _EVENNESS * (sum(log_texts) / count - log(sum(texts) / count))
            + _SCATTER * len({parents[head] for head in candidate.heads}) / count
        )

    def _completeness(self, heads: Sequence[int]) -> float:
        """Leaving out a thin advert costs little; leaving out true records, in proportion."""
        text, ends = self._survey.text, self._survey.contour.ends
        taken = sum([text[ends[head]] - text[head] for head in heads])
        kinds = {self._kinds[head] for head in heads}
        return min(1, (1 + taken) / (1 + sum([self._text_of_kind[kind] for kind in kinds])))

    def _measure(self, head: int, last: int) -> _Record:
        survey = self._survey
        contour, end = survey.contour, survey.contour.ends[last]
        signature = contour.union(survey.signatures, head, last)
        text = _LEAST_TEXT + survey.novel_text[end] - survey.novel_text[head]
        pieces = survey.pieces[end] - survey.pieces[head]
        fields = contour.union(survey.slots, head, last).bit_count() or 1
        bare = _BARE_TITLE if signature & LINK and text > _MENU_ENTRY else _BARE
        merit = (
            _TEXT * log(text)
            + _FIELDS * log(min(fields, _ENOUGH_FIELDS))
            + (_REPETITION * log(max(1, pieces / fields)) if pieces > 1 else bare)
            + _RECORD_TAG * (contour.tags[head] in _RECORD_TAGS)
            + sum([weight for trait, weight in _TRAITS.items() if signature & trait])
        )
        record = self._records[head, last] = _Record(merit, signature, text, log(text))
        return record


def _kinds(survey: Survey) -> tuple[dict[int, object], dict[object, int]]:
    """Each node's kind, by its classes or else by its parent, and the text in each kind."""
    contour, text = survey.contour, survey.text
    kinds: dict[int, object] = {}
    totals: dict[object, int] = defaultdict(int)
    for node in survey.shown:
        kind = kinds[node] = contour.tags[node], survey.classes[node] or contour.parents[node]
        if not survey.furniture[node]:
            totals[kind] += text[contour.ends[node]] - text[node]
    return kinds, totals


def _likeness(signatures: Sequence[int]) -> float:
    """A variant has all that a typical record has, and more; a stranger lacks much of it."""
    if len(set(signatures)) == 1:
        return _SELF_SIMILARITY + _CONFORMITY
    count = len(signatures)
    one, two, three = (signatures[count * quarter // 4] for quarter in (1, 2, 3))
    typical = one & two | one & three | two & three
    least = min([(signature & typical).bit_count() for signature in signatures])
    self_similarity = sum([dice(*pair) for pair in pairwise(signatures)]) / (count - 1)
    return _SELF_SIMILARITY * self_similarity + _CONFORMITY * least / max(1, typical.bit_count())
