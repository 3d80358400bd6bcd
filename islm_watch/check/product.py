"""A product that is watched by its URL alone is read from all its witnesses on every check.

Its rules read one witness each. Metadata lag behind a sale, and a button outlasts the stock.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from islm_watch.check.conclude import Trusted
from islm_watch.check.first import first_check
from islm_watch.check.model import Job, Learned, Outcome
from islm_watch.identity import Values
from islm_watch.learn.from_spec import learn_rules
from islm_watch.learn.product import Judged, Product, is_stated, scoped_fields
from islm_watch.learn.product.witnesses import are_alike
from islm_watch.page.tree import Page
from islm_watch.rules.extract import extract
from islm_watch.rules.scope import narrow
from islm_watch.rules.tree import PRODUCT_FIELDS, FieldRule, RuleTree
from islm_watch.rules.typed import typed_values, with_better_formats, with_format
from islm_watch.verify.model import Profile, Verdict

# Probabilities of a value. It takes more to overrule a rule that has served than to choose one.
_SURE, _WORTH_TELLING, _RULED_OUT = 0.7, 0.3, 0.05
_GONE = "out_of_stock"


@dataclass
class SecondReading:
    job: Job
    active: Learned
    pages: Sequence[Page]

    def weighed_with(self, outcome: Outcome) -> Outcome:
        """The check's outcome, unless the witnesses together know better than its rules."""
        outcome = self._weighed(outcome)
        strays = (r for r in self._rules.live_fields if r.name in self._scoped and is_stated(r))
        return self._back_in_scope(outcome) if outcome.trusted and any(strays) else outcome

    def _back_in_scope(self, outcome: Outcome) -> Outcome:
        """Rules of an earlier release read the metadata, whatever the user's scope."""
        rules = learn_rules(self.pages, self.job.spec)
        if rules.is_product:
            read = {rule.name for rule in rules.fields}.union(self._scoped)
            asked = (rule for rule in self._rules.fields if rule.name not in read)
            rules = replace(rules, fields=(*rules.fields, *asked))
            trusted = Trusted(self._job_knowing(rules), self.pages[0], extract(self.pages, rules))
            moved = trusted.under_new_version("mined")
        elif any(map(self.job.names, PRODUCT_FIELDS)):
            return outcome  # a condition needs these fields
        else:  # a baseline must not swallow what has just changed
            moved = first_check(self.job, self.pages, is_baseline=not outcome.changes)
            moved = replace(moved, changes=[c for c in moved.changes if c.kind != "removed"])
        return replace(moved, reason="from now on only the chosen part of the page is read")

    def _weighed(self, outcome: Outcome) -> Outcome:
        if not (outcome.trusted or self._is_same_product):
            return outcome
        rules = self.best_rules
        if rules == self._rules and outcome.status == "ok":
            return self._with_doubts(outcome)
        if outcome.status == "repaired" and self._is_redesign(outcome.records[0].values):
            return outcome
        if not self._is_confirmed(self._read_by(rules)):
            return self._with_doubts(outcome)
        read, is_moved = extract(self.pages, rules), rules != self._rules
        trusted = Trusted(self._job_knowing(rules), self.pages[0], read, redesigned=is_moved)
        if not is_moved:
            number, profile = self.active.version.number, self.active.profile
            return trusted.under_version(number, profile, Verdict([], Profile()))
        moved = trusted.under_new_version("mined")
        names = [rule.name for rule in rules.live_fields if rule not in self._rules.fields]
        reason = f"{' and '.join(names)} now read from where the page tells it best"
        return replace(moved, reason=moved.reason or reason)

    @cached_property
    def _rules(self) -> RuleTree:
        return self.active.version.rules

    @cached_property
    def _product(self) -> Product:
        part = narrow(self.pages[0], self._rules.within, self._rules.exclude)
        return Product(part, shown_only=self._scoped)

    @cached_property
    def _scoped(self) -> list[str]:
        """A field that a condition names is wanted, even if only the metadata have it."""
        shown = {rule.name for rule in self._rules.fields if not is_stated(rule)}
        names = scoped_fields(self.pages[0], self.job.spec.within, self._rules.exclude)
        return [name for name in names if name in shown or not self.job.names(name)]

    @cached_property
    def _judged(self) -> dict[str, Judged[Any]]:
        return self._product.judged

    def _read_by(self, rules: RuleTree) -> Values:
        fitting = with_better_formats(extract(self.pages, rules), self.job.spec.locale)
        rows = extract(self.pages, fitting).rows
        return typed_values(rows[0], fitting, self.job.now) if rows else {}

    @cached_property
    def _is_same_product(self) -> bool:
        """Else the site shows a notice, or another product, and that is for the repair to say."""
        known, rule = self.job.memory.records, self._product.fields["name"]
        was = known[0].values.get("name") if known else None
        name = self._read_by(replace(self._rules, fields=(rule,))).get("name")
        is_named = was and name and 2 * len(name) > len(was) > len(name) / 2
        return bool(is_named and are_alike(str(was).casefold(), str(name).casefold()))

    @cached_property
    def best_rules(self) -> RuleTree:
        """The active ones, with each field that the witnesses clearly overrule read elsewhere."""
        if self.job.repair != "auto":
            return self._rules
        read, fields = self._read_by(self._rules), {r.name: r for r in self._rules.fields}
        for name, judged in self._judged.items():
            value = read.get(name)
            if judged.confidence >= _SURE and judged.value != value and (rule := self._rule(name)):
                fields[name] = rule
            elif value and judged.probability.get(value, 0) < _RULED_OUT and self._is_gone:
                fields[name] = replace(fields[name], lost=True)  # another item's has moved up
        if not read.get("name") and self._is_same_product:
            fields["name"] = self._product.fields["name"]
        rules = replace(self._rules, fields=tuple(fields.values()))
        if rules == self._rules or rules.fingerprint in self.job.memory.rejected:
            return self._rules
        return with_better_formats(extract(self.pages, rules), self.job.spec.locale)

    def _rule(self, name: str) -> FieldRule | None:
        if (rule := self._product.fields.get(name)) is None:
            return None
        texts = extract(self.pages, replace(self._rules, fields=(rule,))).texts(name)
        return with_format(rule, texts, self.pages[0], self.job.spec.locale)

    @property
    def _is_gone(self) -> bool:
        return self._product.availability.value == _GONE

    def _is_confirmed(self, values: Values) -> bool:
        """What is sold out needs no price, and what says nothing of its stock is not sold out."""
        price, stock = values.get("price"), values.get("availability")
        needs_none = self._is_gone or ("price" in self._scoped and "price" not in values)
        is_priced = price == self._product.price.value and (price is not None or needs_none)
        is_stocked = (stock == _GONE) == self._is_gone and (stock is not None or price is not None)
        return bool(values.get("name")) and is_priced and is_stocked

    def _is_redesign(self, repaired: Values) -> bool:
        """A page changes its markup with its stock, and that is no repair to tell the user of."""
        read = self._read_by(self._rules)
        has_moved = not read.get("name") or read.get("price") != repaired.get("price")
        return has_moved and self._was_gone == self._is_gone and self._is_confirmed(repaired)

    @property
    def _was_gone(self) -> bool:
        return any(known.values.get("availability") == _GONE for known in self.job.memory.records)

    def _job_knowing(self, rules: RuleTree) -> Job:
        """A field's first value is news where it comes with a change of stock, or may have."""
        known, values = self.job.memory.records, self._read_by(rules)
        fresh = [rule.name for rule in rules.fields if known and rule.name not in known[0].raw]
        if not fresh:
            return self.job
        was_unwatched = self.job.spec.within and any(map(self.job.names, fresh))
        is_news = was_unwatched or self._was_gone != self._is_gone
        row = dict.fromkeys(fresh) if is_news else extract(self.pages, rules).rows[0]
        before = typed_values(row | known[0].raw, rules, self.job.now) if not is_news else {}
        record = replace(
            known[0],
            raw=row | known[0].raw,
            values=dict.fromkeys(values) | before | known[0].values,
        )
        return replace(self.job, memory=replace(self.job.memory, records=[record]))

    def _with_doubts(self, outcome: Outcome) -> Outcome:
        values = outcome.records[0].values if outcome.records else {}
        for name, judged in self._judged.items():
            value, best = values.get(name), judged.best
            if value is None or best is None or best.value == value:
                continue
            is_likelier = judged.confidence > max(_WORTH_TELLING, judged.probability.get(value, 0))
            if is_likelier and (name == "price" or _GONE in (value, best.value)):
                said = [str(one).replace("_", " ") for one in (value, best.value)]
                reason = (
                    f"the {name} is read as {said[0]}, but the page also says {said[1]}; "
                    "if that is the right one, give it as an example"
                )
                return replace(outcome, status="degraded", reason=reason)
        return outcome
