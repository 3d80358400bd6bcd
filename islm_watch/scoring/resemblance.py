"""How much a column's values are spelled like a field's earlier ones, in records that are new."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple

from rapidfuzz import fuzz, process

from islm_watch.candidates.labels import spread
from islm_watch.rules.tree import FieldRule
from islm_watch.scoring.model import Features
from islm_watch.scoring.readings import begin_with_a_label

_COMPARED = 4  # of a column's values
_READ = 60  # characters
_BY_CHANCE = 35  # the RapidFuzz ratio of two unrelated texts
_DIGITS = re.compile(r"\d")
_TOKENS = re.compile(r"[^/?&=#.]{13,}|\d+")  # a slug or a number differs from link to link
_LINK = re.compile(r"(?:[^/?#]*//[^/?#]*)?([^?#]*)")
_ENDING = re.compile(r"\.([a-z][a-z\d]{1,4})$")
_PAGES = frozenset({"html", "htm", "shtml", "php", "asp", "aspx", "jsp", "cfm"})


class _Link(NamedTuple):
    depth: int
    file_type: str | None  # None for a page


class Resemblance:
    def __init__(
        self, fields: Sequence[FieldRule], known: Mapping[str, Sequence[str | None]], page_url: str
    ) -> None:
        self._types = {rule.name: rule.type for rule in fields}
        self._known = {name: [text for text in texts if text] for name, texts in known.items()}
        self._shapes = {
            rule.name: list(dict.fromkeys(_shape(t, rule.type) for t in self._known[rule.name]))
            for rule in fields
        }
        self._spot = page_url.partition("#")[0] + "#"

    def was_labelled(self, name: str) -> bool:
        return bool(self._known[name]) and begin_with_a_label(self._known[name])

    def features(self, rule: FieldRule, texts: Sequence[str]) -> Features:
        if not self._known[rule.name]:
            return {}
        texts = spread(texts, _COMPARED)
        shapes = [_shape(text, rule.type) for text in texts]
        kin = (name for name, kind in self._types.items() if kind == rule.type)
        alike = {name: self._likeness(name, shapes) for name in kin if self._known[name]}
        own = alike.pop(rule.name)
        features = {"resembles more": own - max(alike.values())} if alike else {}
        if rule.type not in ("url", "image"):
            return features | {"resembles": own}
        return features | {"link resembles": own} | self._of_links(self._known[rule.name], texts)

    def _likeness(self, name: str, shapes: Sequence[str]) -> float:
        """The mean of each value's likeness to the known one that is nearest."""
        found = (process.extractOne(s, self._shapes[name], scorer=fuzz.ratio) for s in shapes)
        ratio = fmean([nearest[1] if nearest else 0 for nearest in found])
        return max(0.0, ratio - _BY_CHANCE) / (100 - _BY_CHANCE)

    def _of_links(self, known: Sequence[str], links: Sequence[str]) -> Features:
        before, now = ([_link(link) for link in some] for some in (known, links))
        types, depths = {link.file_type for link in before}, {link.depth for link in before}
        spots = [fmean([link.startswith(self._spot) for link in some]) for some in (known, links)]
        return {
            "same file type": fmean([link.file_type in types - {None} for link in now]),
            "other file type": fmean([link.file_type not in types for link in now]),
            "other depth": fmean([link.depth not in depths for link in now]),
            "within the page": max(0.0, spots[1] - spots[0]),
        }


@lru_cache(maxsize=2048)
def _shape(text: str, kind: str) -> str:
    if kind in ("url", "image"):
        return _TOKENS.sub("*", text.casefold().partition("//")[2])[: 2 * _READ]
    return _DIGITS.sub("9", text[:_READ])


def _link(link: str) -> _Link:
    found = _LINK.match(link.casefold())
    path = found[1].strip("/") if found else ""
    ending = _ENDING.search(path)
    return _Link(path.count("/"), ending[1] if ending and ending[1] not in _PAGES else None)
