"""How much a candidate looks like the list that a page is there to show.

The score is a weighted sum of signals. The weights were fitted to labelled pages of many kinds of
site and rounded; the ranking changes little when one of them moves by a third.
"""

from collections.abc import Sequence
from functools import cache, lru_cache, partial
from itertools import pairwise
from math import log, sqrt
from operator import itemgetter
from typing import TypeAlias

from islm_watch.candidates.waves import dice
from islm_watch.mining.groups import Candidate
from islm_watch.mining.survey import DIGIT, IMAGE, LINK, LINKED_HEADING, Survey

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
_ANY_TRAIT = sum(_TRAITS)

_RECORD_TAGS = frozenset({"li", "tr", "article", "dt"})
_ENOUGH_FIELDS = 6  # more do not make a better record, only a larger block
_MENU_ENTRY = 30  # characters at most
_LEAST_TEXT = 5  # characters added before a logarithm, so that an empty record has one


_Record: TypeAlias = tuple[float, int, float, float]  # merit, signature, text and its logarithm


class Ranker:
    """Measures each record once, however many candidates it stands in."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._record = cache(partial(_measure, survey))
        text = survey.text
        self._sizes = [text[end] - text[node] for node, end in enumerate(survey.contour.ends)]
        self._kinds, self._text_of_kind = _kinds(survey, self._sizes)

    def score(self, candidate: Candidate) -> float:
        survey, count = self._survey, len(candidate.heads)
        merits, signatures, texts, log_texts = zip(*map(self._record, *candidate), strict=True)
        of_heads = itemgetter(*candidate.heads)  # gives a tuple, as a list has two records or more
        return (
            sum(merits) / count
            + _COUNT * log(count)
            + _FEW / count
            + _likeness(signatures)
            + _FURNITURE * sqrt(sum(of_heads(survey.furniture)) / count)
            + _COMPLETENESS * log(self._completeness(of_heads(self._sizes), of_heads(self._kinds)))
            + _EVENNESS * (sum(log_texts) / count - log(sum(texts) / count))
            + _SCATTER * len(set(of_heads(survey.contour.parents))) / count
        )

    def _completeness(self, sizes: Sequence[int], kinds: Sequence[int]) -> float:
        """Leaving out a thin advert costs little; leaving out true records, in proportion."""
        offered = sum(map(self._text_of_kind.__getitem__, set(kinds)))
        return min(1, (1 + sum(sizes)) / (1 + offered))


def _measure(survey: Survey, head: int, last: int) -> _Record:
    contour, end = survey.contour, survey.contour.ends[last]
    signature, slots = survey.signatures[head], survey.slots[head]
    if last != head:
        signature = contour.union(survey.signatures, head, last)
        slots = contour.union(survey.slots, head, last)
    text = _LEAST_TEXT + survey.novel_text[end] - survey.novel_text[head]
    pieces = survey.pieces[end] - survey.pieces[head]
    is_record_tag = contour.tags[head] in _RECORD_TAGS
    build = _merit_of_build(
        signature & _ANY_TRAIT, slots.bit_count() or 1, pieces, text > _MENU_ENTRY, is_record_tag
    )
    log_text = log(text)
    return _TEXT * log_text + build, signature, text, log_text


@lru_cache(maxsize=2048)
def _merit_of_build(
    traits: int, fields: int, pieces: int, is_long: bool, is_record_tag: bool
) -> float:
    bare = _BARE_TITLE if traits & LINK and is_long else _BARE
    return (
        _FIELDS * log(min(fields, _ENOUGH_FIELDS))
        + (_REPETITION * log(max(1, pieces / fields)) if pieces > 1 else bare)
        + _RECORD_TAG * is_record_tag
        + sum(weight for trait, weight in _TRAITS.items() if traits & trait)
    )


def _kinds(survey: Survey, sizes: list[int]) -> tuple[list[int], list[int]]:
    """Each node's kind, by its classes or else by its parent, and the text in each kind."""
    tags, parents, classes = survey.contour.tags, survey.contour.parents, survey.classes
    firsts: dict[object, int] = {}  # a kind is known by its first node
    kinds, totals = [0] * len(tags), [0] * len(tags)
    for node in survey.shown:
        kind = kinds[node] = firsts.setdefault((tags[node], classes[node] or parents[node]), node)
        if not survey.furniture[node]:
            totals[kind] += sizes[node]
    return kinds, totals


def _likeness(signatures: Sequence[int]) -> float:
    """A variant has all that a typical record has, and more; a stranger lacks much of it."""
    distinct = set(signatures)
    if len(distinct) == 1:
        return _SELF_SIMILARITY + _CONFORMITY
    count = len(signatures)
    one, two, three = (signatures[count * quarter // 4] for quarter in (1, 2, 3))
    typical = one & two | one & three | two & three
    least = min([(signature & typical).bit_count() for signature in distinct])
    self_similarity = sum([1.0 if a == b else dice(a, b) for a, b in pairwise(signatures)]) / (
        count - 1
    )
    return _SELF_SIMILARITY * self_similarity + _CONFORMITY * least / max(1, typical.bit_count())
