"""The user points one field at its right place."""

from collections.abc import Sequence
from difflib import get_close_matches

from msgspec.structs import replace

from islm_watch.errors import RuleError
from islm_watch.learn.from_example import rules_from_example
from islm_watch.page.document import Document
from islm_watch.page.parse import parse
from islm_watch.repair.model import ColumnChoice
from islm_watch.rules.scope import narrow
from islm_watch.rules.spec import FieldSpec, RuleSpec
from islm_watch.rules.tree import FieldRule, RuleTree


def correct_by_example(
    documents: Sequence[Document], rules: RuleTree, field: str, example: str
) -> RuleTree:
    """Raises `RuleError` where the example is in none of the records."""
    rule = _field(rules, field)
    page = narrow(parse(documents[0]), rules.within, rules.exclude)
    wanted = FieldSpec(rule.name, example=example, type=rule.type, many=rule.many)
    # A second field that is the whole page keeps a one-record watch from turning into a list.
    anchor = () if rules.records else (FieldSpec(f"{rule.name} page", path="/*", type="text"),)
    learned = rules_from_example(page, RuleSpec(rules.records, (wanted, *anchor)))
    if learned.records is not None and rules.records is None:
        raise RuleError(f"{example!r} stands in a list, and this watch reads one record")
    found = _field(learned, rule.name)
    return point_field(rules, rule.name, ColumnChoice(found.path, found.regex, [example], 0.0))


def point_field(rules: RuleTree, field: str, choice: ColumnChoice) -> RuleTree:
    old = _field(rules, field)
    new = replace(old, path=choice.path, regex=choice.regex, lost=False)
    return replace(rules, fields=tuple(new if rule is old else rule for rule in rules.fields))


def _field(rules: RuleTree, name: str) -> FieldRule:
    by_name = {rule.name.casefold(): rule for rule in rules.fields}
    if name.casefold() not in by_name:
        names = [rule.name for rule in rules.fields]
        hint = "".join(f"; did you mean {near!r}?" for near in get_close_matches(name, names, 1))
        raise RuleError(f"there is no field {name!r} (the fields are {', '.join(names)}){hint}")
    return by_name[name.casefold()]
