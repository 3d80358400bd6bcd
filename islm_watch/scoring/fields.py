"""With nothing sought: whether a person would ask for a column, and which is the title."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice
from math import log
from statistics import fmean

from islm_watch.candidates.alignment import Column, element_of
from islm_watch.candidates.columns import Table
from islm_watch.candidates.hints import words_of
from islm_watch.candidates.labels import header_of
from islm_watch.candidates.markup import (
    PLAIN,
    anchor_of,
    are_nested,
    innermost,
    role_of,
    words_around,
)
from islm_watch.lexicon import fields as lexicon
from islm_watch.lexicon.markup import FOR_SCREEN_READERS
from islm_watch.page.cells import Cell
from islm_watch.page.tree import Element
from islm_watch.scoring.model import Feature, Features
from islm_watch.scoring.readings import READING, Readings, is_heading

FIELD = READING | {
    "variety": Feature(+1, "each record has a value of its own"),
    "rare": Feature(-1, "few records have it"),
    "tiny": Feature(-1, "its values are a character or two"),
    "length": Feature(0, "its values are long"),
    "prose": Feature(-1, "its values are whole texts"),
    "date": Feature(+1, "its values are dates"),
    "price": Feature(+1, "its values are prices"),
    "number": Feature(0, "its values are numbers"),
    "availability": Feature(+1, "its values tell the stock"),
    "image": Feature(0, "its values are pictures"),
    "link": Feature(0, "its values are links"),
    "first of its type": Feature(+1, "it is the first column of its type"),
    "has a date inside": Feature(-1, "a date or price can be cut out of it"),
    "sum": Feature(-1, "it only strings other columns together"),
    "wraps a value": Feature(-1, "it holds a date, a price or a heading, and more"),
    "piece": Feature(-1, "it is a piece of a heading, a link's text, a date or a price"),
    "echo": Feature(-1, "it repeats what is shown elsewhere in the record"),
    "not the price": Feature(-1, "it is marked as a former price, a saving or the like"),
    "header": Feature(+1, "it has a column header"),
    "cell": Feature(+1, "it is all of a table's cell"),
    "label": Feature(+1, "it has a label"),
    "well named": Feature(+1, "its markup has the name of a field"),
    "named title": Feature(+1, "its markup calls it a title"),
    "linked": Feature(0, "its text is a link"),
    "own link": Feature(+1, "its text is a link that differs from record to record"),
    "on a heading": Feature(+1, "it is the link on a heading"),
    "on the longest": Feature(+1, "it is the link on the longest linked text"),
    "on nothing": Feature(-1, "it is a link with no text"),
    "to a spot": Feature(-1, "it leads to a spot within a page"),
    "for screen readers": Feature(-1, "it is only for screen readers"),
    "counter": Feature(-1, "it counts views, comments or the like"),
    "whole record": Feature(0, "it is all of the record's text"),
    "late": Feature(-1, "it stands late in the record"),
    "crowded": Feature(-1, "the record has many columns"),
}

TITLE = FIELD | {
    "letters": Feature(+1, "its values are mostly letters"),
    "one token": Feature(-1, "its values have no spaces, as a code or an address has none"),
    "longest link": Feature(+1, "it is the longest text that is a link of its own"),
    "called a name": Feature(+1, "its markup or header calls it a name, a headline or a subject"),
    "called otherwise": Feature(-1, "its markup or header has the name of another field"),
    "long for a title": Feature(-1, "its values are as long as a summary"),
}

_SHORT, _LONG, _PROSE = 30, 100, 300  # characters
_TWO_LETTERS = re.compile(r"[^\W\d_].*?[^\W\d_]")


def field_features(table: Table, columns: Sequence[Column]) -> dict[Column, Features]:
    readings = Readings(table)
    elements = [[e for top in block for e in top.iter()] for block in table.blocks]
    places = {e: place / len(record) for record in elements for place, e in enumerate(record)}
    heads = frozenset(table.heads)
    found = {c: readings.features(c) | _of_column(readings, c, heads) for c in columns}
    with_values = {c.whole for c, features in found.items() if features.get("typed part")}
    linked = [(_link_text_length(c), c) for c in columns if c.source == "link" and c.fill > 0.5]
    longest = max((length for length, _ in linked), default=0)
    for column, features in found.items():
        features["late"] = places.get(column.element, 0.0)
        features["crowded"] = log(len(columns)) / 3
        features["has a date inside"] = column in with_values
    for column, features in found.items():
        features |= _against_others(column, found)
    for length, column in linked:
        found[column]["on the longest"] = length == longest
    for kind in ("date", "price", "link"):
        full = [c for c in columns if found[c].get(kind, 0) > 0.7 and c.fill > 0.7]
        full = [c for c in full if not found[c].get("not the price")]
        for column in (full := sorted(full, key=lambda column: found[column]["late"])):
            same = sum([a == b for a, b in zip(column.texts, full[0].texts, strict=True)])
            found[column]["first of its type"] = same >= 0.7 * len(column.texts)
    return found


def title_features(found: Mapping[Column, Features]) -> dict[Column, Features]:
    """Of the columns that could name their records."""
    texts = [column for column in found if not column.is_address and variety(column) > 0.5]
    linked = (mean_length(column) for column in texts if found[column].get("own link"))
    longest = max(linked, default=0)
    return {column: found[column] | _as_title(column, found[column], longest) for column in texts}


def _as_title(column: Column, features: Features, longest_link: float) -> Features:
    texts, length = [cell.text for cell in column.sample], mean_length(column)
    inner = innermost(column.filled[0])
    words = words_around(inner) | words_around(column.element)
    words |= words_of(header_of(column.element) or "")
    return {
        "letters": fmean([sum(map(str.isalpha, text)) / len(text) for text in texts]),
        "one token": fmean([text.isascii() and " " not in text for text in texts]),
        "longest link": features["own link"] and length >= 0.9 * longest_link,
        "called a name": not words.isdisjoint(lexicon.TITLES),
        "called otherwise": not words.isdisjoint(_FIELD_WORDS),
        "long for a title": log(max(1.0, length / _LONG)),
    }


def _against_others(column: Column, found: dict[Column, Features]) -> Features:
    """In one record: the other columns inside this one, around it, and with its very text."""
    if column.is_address:
        return {}
    row = next(row for row, cell in enumerate(column.cells) if cell)
    cell, features = column.filled[0], dict[str, float]()
    rest, pieces = cell.text, 0
    others = ((other, other.cells[row]) for other in found if not other.is_address)
    for other, theirs in sorted(((o, c) for o, c in others if c), key=lambda one: len(one[1].text)):
        if other is column or not (theirs.text in cell.text or cell.text in theirs.text):
            continue
        known = found[other]
        is_one_value = max(known.get(name, 0) for name in ("date", "price", "heading")) > 0.7
        if other.attribute or other.whole or other.fill < 0.5:
            continue
        if column.attribute or not are_nested(cell, theirs):
            is_echo = theirs.text in cell.text and len(theirs.text) > 3
            if is_echo and (column.attribute or known["late"] < found[column]["late"]):
                features["echo"] = 1.0
        elif len(theirs.text) > len(cell.text):
            features |= {"piece": 1.0} if is_one_value or known.get("own link") else {}
        elif len(theirs.text) < len(cell.text) and theirs.text in rest:
            rest, pieces = rest.replace(theirs.text, "", 1), pieces + 1
            features |= {"wraps a value": 1.0} if is_one_value else {}
    covered = 1 - len(rest.strip()) / len(cell.text)
    is_own_value = max(found[column].get(name, 0) for name in ("date", "price", "heading")) > 0.7
    return features | {"sum": (pieces > 1 and not is_own_value) * covered}


def variety(column: Column) -> float:
    """1 where every record has a value of its own."""
    return len(set(column.texts) - {None}) / len(column.cells)


def mean_length(column: Column) -> float:
    return sum([len(cell.text) for cell in column.filled]) / len(column.filled)


def _of_column(readings: Readings, column: Column, heads: frozenset[Element]) -> Features:
    cell, element = column.filled[0], column.element
    features = {"variety": variety(column), "rare": -log(column.fill)}
    features["header"] = bool(header_of(element))
    if column.is_address:
        is_link, inner = column.source == "link", innermost(cell)
        headings = element.iter("h1", "h2", "h3", "h4", "h5")
        return features | {
            column.source: 1.0,
            "on a heading": is_link and (is_heading(cell) or next(headings, None) is not None),
            "on nothing": is_link and not _link_text_length(column),
            "to a spot": is_link and "#" in cell.text,
        }
    kind, share = readings.kind(column)
    length, inner = mean_length(column), innermost(cell)
    words = frozenset().union(*map(words_around, (inner, *islice(inner.iterancestors(), 1))))
    anchors = [anchor_of(one) for one in column.sample[:3]] if column.attribute is None else []
    addresses = {anchor.get("href") for anchor in anchors if anchor is not None}
    table_cell = next((e for e in (inner, *inner.iterancestors("td")) if e.tag == "td"), None)
    is_short = length < _SHORT
    return features | {
        **({kind: share} if kind in FIELD else {}),
        "tiny": length < 3,
        "length": log(min(length, _PROSE)) / 3,
        "prose": log(max(1.0, length / _PROSE)),
        "not the price": kind == "price" and role_of(cell, heads) != PLAIN,
        "cell": table_cell is not None
        and column.source == "element"
        and innermost(Cell("", table_cell)) is inner,
        "label": is_short and column.source != "attribute" and bool(column.annotation),
        "well named": not words.isdisjoint(_FIELD_WORDS),
        "named title": "title" in words,
        "linked": bool(addresses),
        "own link": len(addresses) == len(anchors) > 1,
        "for screen readers": bool(FOR_SCREEN_READERS.search(inner.get("class", ""))),
        "counter": is_short and bool(lexicon.COUNTED.search(f"{cell.text} {' '.join(words)}")),
        "whole record": column.path == "." and column.regex is None,
    }


_FIELD_WORDS = frozenset({*lexicon.NAMES, "date", "price"})


def _link_text_length(link: Column) -> int:
    texts = ("".join(element_of(cell).itertext()).strip() for cell in link.sample[:3])
    return sum(min(len(text), _PROSE) for text in texts if _TWO_LETTERS.search(text))
