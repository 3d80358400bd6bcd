"""Whether a list is what its page is there to show."""

import re

from islm_watch.candidates.contour import Contour
from islm_watch.mining.groups import Candidate
from islm_watch.mining.survey import IMAGE, LINKED_HEADING, Survey

_LEAST_SCORE = 14.0  # about that of four bare links
_LEAST_SCORE_OF_A_PAIR = 18.0  # about that of two links with dates
_SCORE_DESPITE_NAME = 26.0  # a rich list, which only a class name calls furniture
_LEAST_SHARE = 0.2  # of the page's text; reviews and related items mostly have less
_CLEAR_SHARE = 0.4
_LEAST_TABLE_ROWS = 5
_PARAGRAPH = 80  # characters
_TEMPLATE_CLASSES = 3  # kinds of named element in a record show a template, not an author
_REMARKS = re.compile(r"review|comment", re.IGNORECASE)
_REMARKS_WITHIN = 3  # levels above a record


def is_main_content(survey: Survey, candidate: Candidate, score: float) -> bool:
    count, first = len(candidate.heads), candidate.heads[0]
    if score < (_LEAST_SCORE if count > 2 else _LEAST_SCORE_OF_A_PAIR):
        return False
    text, ends = survey.novel_text, survey.contour.ends
    own = sum(text[ends[last]] - text[head] for head, last in zip(*candidate, strict=True))
    content = 1 + _content_between(survey, 0, len(ends))
    if 2 * sum(survey.furniture[head] for head in candidate.heads) > count:
        is_rich = score >= _SCORE_DESPITE_NAME and own >= _CLEAR_SHARE * (content + own)
        return is_rich and not _is_in_landmark(survey.contour, first)
    if _is_data_table(survey.contour, candidate):
        return True
    if own < _LEAST_SHARE * content or _is_prose(survey, candidate, own / count):
        return False
    lead_in = _lead_in(survey, first)
    if lead_in > own / count and _are_remarks(survey.contour, first):
        return False
    return lead_in < own or own >= _CLEAR_SHARE * content


def _content_between(survey: Survey, start: int, end: int) -> float:
    text, furniture = survey.novel_text, survey.furniture
    return sum(text[node + 1] - text[node] for node in range(start, end) if not furniture[node])


def _lead_in(survey: Survey, first: int) -> float:
    """The text between the page's heading and the list, where a product would be described."""
    tags = survey.contour.tags
    heading = next((node for node in range(first, -1, -1) if tags[node] == "h1"), first)
    return _content_between(survey, heading, first)


def _is_in_landmark(contour: Contour, node: int) -> bool:
    landmarks = contour.elements[node].iterancestors("nav", "footer", "header", "aside")
    return next(landmarks, None) is not None


def _are_remarks(contour: Contour, node: int) -> bool:
    for _ in range(min(_REMARKS_WITHIN, contour.indents[node])):
        element, node = contour.elements[node], contour.parents[node]
        if _REMARKS.search(f"{element.get('id')} {element.get('class')}".replace("preview", "")):
            return True
    return False


def _is_data_table(contour: Contour, candidate: Candidate) -> bool:
    """A table of data is worth watching however much prose stands around it."""
    row = contour.elements[candidate.heads[0]]
    table = next(row.iterancestors("table"), None)
    if row.tag != "tr" or table is None or len(candidate.heads) < _LEAST_TABLE_ROWS:
        return False
    has_header = row.find("th") is None and table.find(".//th") is not None
    has_fields = len([text for text in row.itertext() if text.strip()]) > 2
    return len(row) > 2 or has_header or has_fields  # else pairs of a label and its value


def _is_prose(survey: Survey, candidate: Candidate, mean_length: float) -> bool:
    """Paragraphs, or sections under headings that lead nowhere and carry no date or number."""
    contour, middle = survey.contour, len(candidate.heads) // 2
    head, last = candidate.heads[middle], candidate.lasts[middle]
    element = contour.elements[head]
    if mean_length < _PARAGRAPH:
        return False
    if element.tag == "p":
        opening = (element.text or "").strip()
        return len(opening) > _PARAGRAPH / 4 or element.find("a") is None
    heading = next(element.iter("h1", "h2", "h3", "h4"), None)
    if heading is None or element.tag in ("article", "li"):
        return False
    is_numbered = sum(map(str.isdigit, "".join(heading.itertext()))) > 2
    is_template = len(set(survey.classes[head + 1 : contour.ends[last]])) > _TEMPLATE_CLASSES
    is_teaser = contour.union(survey.signatures, head, last) & (LINKED_HEADING | IMAGE)
    return not (is_numbered or is_template or is_teaser)
