"""Fields that move by themselves: ranks, counters and relative times."""

import re
from collections import Counter
from itertools import pairwise

from islm_watch.mining.column_model import Column
from islm_watch.mining.field_cells import NEARLY_ALL, sample
from islm_watch.mining.field_markup import link_word, nearby_words, unit_of
from islm_watch.values.dates import is_relative
from islm_watch.values.model import FieldType

_TEXTS_READ = 3
_RESULT = re.compile(r"points?|score|stars?|sold")
_RANK = re.compile(r"[#№(]?\s*(\d{1,6})\s*[.):]?")
_COUNTED = re.compile(
    r"(?<![a-z])(?:views?|hits?|reads|visits?|clicks?|comments?|repl(?:y|ies)|answers?|posts|likes?"
    r"|(?:up)?votes?|points?|score|stars?|stargazers|forks?|watchers|followers|downloads?|reviews?"
    r"|ratings|bids?|shares|sold|aufrufe|zugriffe|kommentare?|antworten|bewertungen|vues?|commentaires?"
    r"|réponses?|avis|vistas|visitas|comentarios?|respuestas|visualizações|comentários?)(?![a-z])"
    r"|просмотр|комментар|отзыв|浏览|阅读|点击|评论|回复|点赞|閲覧|コメント|조회|댓글|추천"
)
_FRACTION = re.compile(r"\d[.,]\d\d?(?!\d|\s?[kKmM万千]\b|[万千])")  # a rating is no count
_ONE_DIGIT = str.maketrans("0123456789", "2" * 10)  # which digits they are makes no difference
_LONGEST_COUNTER = 30  # characters


def is_volatile(column: Column, kind: FieldType, language: str | None) -> bool:
    if kind not in ("text", "number", "date"):
        return False
    texts = [cell.text for cell in sample(column)]
    return (
        _is_rank(column) or _is_counter(column, kind, texts) or _is_relative(kind, texts, language)
    )


def _is_rank(column: Column) -> bool:
    """Numbers that count up with the rows. Those that count down are ids, newest first."""
    found = [_RANK.fullmatch(cell.text) for cell in column.filled]
    numbers = [int(match[1]) for match in found if match]
    steps = [after - before for before, after in pairwise(numbers)]
    if (
        len(numbers) < NEARLY_ALL * len(found)
        or not steps
        or numbers[0] % 5 > 1
        or numbers[0] > 1001
    ):
        return False
    return min(steps) >= 0 and 2 * steps.count(1) > len(steps)


def _is_counter(column: Column, kind: FieldType, texts: list[str]) -> bool:
    counts = [t for t in texts if len(t) <= _LONGEST_COUNTER and any(map(str.isdigit, t))]
    if kind == "date" or 2 * len(counts) <= len(texts) or any(map(_FRACTION.search, counts)):
        return False
    if 2 * sum(bool(_COUNTED.search(text.lower())) for text in counts) > len(counts):
        return True
    # In a table with headers, points and scores are what the table is about.
    label = _RESULT.sub("", (column.annotation or "").lower())
    clues = [label, unit_of(column) or "", link_word(column) or "", *nearby_words(column)]
    return kind == "number" and bool(_COUNTED.search(" ".join(clues).lower()))


def _is_relative(kind: FieldType, texts: list[str], language: str | None) -> bool:
    """One relative time marks a date, as lists write "2 hours ago" only for their newest."""
    if kind == "number" and all(text[-1].isdigit() for text in texts):
        return False
    texts = texts if kind == "date" else texts[:_TEXTS_READ]
    forms = Counter(t.translate(_ONE_DIGIT) for t in texts if len(t) <= 3 * _LONGEST_COUNTER)
    relative = sum(count for form, count in forms.items() if is_relative(form, language))
    return relative > (0 if kind == "date" else len(texts) / 2)
