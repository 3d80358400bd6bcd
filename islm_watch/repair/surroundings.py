"""Signals for a one-record page: where a value stands, and what else on the page confirms it."""

from functools import cached_property

from islm_watch.candidates.markup import stands_in_card
from islm_watch.identity import bare_text
from islm_watch.mining.column_model import Column
from islm_watch.page.stated import main_item
from islm_watch.repair.case import Case
from islm_watch.repair.signals import Signals, log_gap
from islm_watch.rules.tree import FieldRule
from islm_watch.rules.typed import ANY_MOMENT
from islm_watch.values.model import ValueFormat
from islm_watch.values.read import read_value
from islm_watch.verify.frame import Headline

_NEARBY = 15  # texts between a value and the page's headline that make no difference
_SHORTEST_IN_TITLE = 3
_STATED_FORMAT = ValueFormat(decimal=".")


class Surroundings:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._title = bare_text(case.page.title)
        self._headline = Headline(case.page)

    def signals(self, rule: FieldRule, column: Column) -> Signals:
        cell = column.filled[0]
        if cell.element is None:
            return {}
        was = self._case.profile.frame.distances.get(rule.name, 0)
        distance = self._headline.distance(cell.element)
        return {
            "far": log_gap(_NEARBY + was, _NEARBY + max(was, distance)),
            "in a list": float(stands_in_card(cell.element)),
            "stated": self._stated(rule, cell.text),
            "in title": self._in_title(rule, bare_text(cell.text)),
        }

    @cached_property
    def _statements(self) -> dict[str, str]:
        item = main_item(self._case.page)
        return item.statements if item else {}

    def _stated(self, rule: FieldRule, text: str) -> float:
        """1 where the structured data states this value, -1 where it states another price."""
        if rule.type == "price" and set(self._case.learned(rule.name).roles) == {"plain"}:
            stated = self._statements.get("price")
            price = stated and read_value(stated, "price", _STATED_FORMAT, ANY_MOMENT).value
            shown = read_value(text, "price", rule.format, ANY_MOMENT).value
            return (1.0 if shown == price else -1.0) if price and self._is_only_price(rule) else 0.0
        names = {"title": "name"}.get(rule.name.lower(), rule.name.lower())
        stated = self._statements.get(names) or self._statements.get(f"{names}.name")
        return float(stated is not None and bare_text(stated) == bare_text(text))

    def _is_only_price(self, rule: FieldRule) -> bool:
        first = next(field for field in self._case.rules.fields if field.type == "price")
        return rule.name == first.name

    def _in_title(self, rule: FieldRule, text: str) -> float:
        """For a field that the page's title used to quote: how much of the title it is now."""
        known = self._case.known[0].raw.get(rule.name) if self._case.known else None
        was_title = bare_text(self._case.profile.frame.title)
        if rule.type != "text" or not isinstance(known, str) or len(text) < _SHORTEST_IN_TITLE:
            return 0.0
        if bare_text(known)[:30] not in was_title or text[:30] not in self._title:
            return 0.0
        was, now = was_title.index(bare_text(known)[:30]), self._title.index(text[:30])
        return 1.0 - min(1.0, abs(was / len(was_title) - now / len(self._title)))
