"""From one record's values to a rule tree for all records."""

from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec.structs import replace

from islm_watch.candidates.lists import Candidate
from islm_watch.candidates.paths import only_path
from islm_watch.errors import RuleError
from islm_watch.identity import Record
from islm_watch.learn.examples import Example, Match, PageTexts, missing_example
from islm_watch.learn.fields import choose_fields
from islm_watch.learn.from_selectors import field_from_selector, fit_path
from islm_watch.learn.from_url import refuse_empty_shell
from islm_watch.lexicon.fields import TOTAL
from islm_watch.page.cells import read_cells
from islm_watch.page.selectors import evaluate, literal, select
from islm_watch.page.tree import Element, Page
from islm_watch.rules.spec import RuleSpec
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.rules.typed import ANY_MOMENT, typed_values, with_format
from islm_watch.scoring.assign import placed_rule
from islm_watch.scoring.ranking import find_lists
from islm_watch.scoring.search import Search
from islm_watch.scoring.sought import Seed, Sought
from islm_watch.scoring.tables import Reading, read_list, read_page
from islm_watch.values.infer import infer_type

_LISTS_READ = 3  # closely, until one holds every example
_PLACES = 300  # of one example; a short number may stand in thousands
_ROW_LABEL = "normalize-space(*[1])"
_OWN_LINK = 0.9  # of the records have a link that no other has


def rules_from_example(page: Page, spec: RuleSpec) -> RuleTree:
    """Raises `RuleError` for an example that is not on the page, with the nearest texts."""
    search = Search(sought_by_example(page, spec))
    records = spec.records and fit_path(spec.records, [page.root])
    candidate, reading = _in_given(search, records) if records else _in_best(search, spec)
    rules = {rule.name: rule for rule in _rules(reading, spec)}
    is_by_examples_alone = not records and len(rules) == len(spec.fields)
    if candidate and is_by_examples_alone and (total := _in_total_row(reading, rules)):
        return RuleTree(None, tuple(total))
    heads = candidate.heads if candidate else [page.root]
    fields = [rules.get(f.name) or field_from_selector(page, heads, f) for f in spec.fields]
    if candidate is None:
        return RuleTree(None, tuple(fields))
    link = _link(candidate, fields) if is_by_examples_alone else ()
    return RuleTree(records or candidate.records_path, (*fields, *link))


def sought_by_example(page: Page, spec: RuleSpec) -> Sought:
    examples = [Example(page, field) for field in spec.fields if field.example is not None]
    texts = PageTexts(page, max(len(example.text) for example in examples))
    hits = {example: texts.hits(example) for example in examples}
    if missing := [example for example, found in hits.items() if not found]:
        refuse_empty_shell(page)
        raise RuleError("; ".join(missing_example(page, example, texts) for example in missing))
    fields, raw = [], {}
    for example, found in hits.items():
        kind, raw[example.field.name] = example.as_shown(found)
        rule = FieldRule(example.field.name, ".", kind, example.field.regex, example.field.many)
        fields.append(with_format(rule, [raw[rule.name]], page, spec.locale))
    record = Record("example", raw, typed_values(raw, RuleTree(None, tuple(fields)), ANY_MOMENT))
    seeds = [
        Seed(element, record, example.field.name, 0.6 + 0.4 * hit.match / Match.SAME)
        for example, found in hits.items()
        for element, hit in sorted(found.items(), key=lambda item: -item[1].match)[:_PLACES]
    ]
    return Sought(page, fields, [record], seeds, spec.locale)


def _in_given(search: Search, records: str) -> tuple[Candidate, Reading]:
    heads = select(records, search.sought.page.root)
    if not heads:
        raise RuleError("the `records` selector matches nothing on the page")
    for candidate in search.generator.headed_by(heads, "old rules"):
        if _is_whole(reading := read_list(search.sought, candidate)):
            return candidate, reading
    raise RuleError(
        f"the examples are on the page, but none of the {len(heads)} blocks that `records` "
        "selects holds them all; take them from one record"
    )


def _in_best(search: Search, spec: RuleSpec) -> tuple[Candidate | None, Reading]:
    paths = [field.path for field in spec.fields if field.path is not None]
    for answer in search.answers()[:_LISTS_READ]:
        candidate = answer.contender.candidate
        if candidate is None:
            break
        is_usable = all(any(evaluate(path, head) for head in candidate.heads) for path in paths)
        if is_usable and _is_whole(reading := read_list(search.sought, candidate)):
            return candidate, reading
    if _are_of_different_records(search.sought):
        raise RuleError("the examples stand in different records; take them all from one")
    if not _is_whole(reading := read_page(search.sought)):
        names = ", ".join(f"`{c.field.name}`" for c in reading.choices if c.best is None)
        raise RuleError(f"no rule was found that reads the example of {names}; give a selector")
    return None, reading


def _is_whole(reading: Reading) -> bool:
    return all(choice.best for choice in reading.choices)


def _rules(reading: Reading, spec: RuleSpec) -> Iterator[FieldRule]:
    """Each has the type that the user gave, else that of the column where its example stands."""
    asked, page = {field.name: field for field in spec.fields}, reading.evidence.table.page
    for choice in reading.choices:
        assert choice.best is not None
        rule, field = placed_rule(reading.evidence, choice.best), asked[choice.field.name]
        is_address = rule.type in ("url", "image")
        kind = rule.type if is_address else infer_type(choice.best.column.texts, page.language)
        kind = "text" if kind in ("url", "image") and not is_address else kind
        yield FieldRule(
            rule.name, rule.path, field.type or kind, rule.regex, rule.many, field.required
        )


def _link(candidate: Candidate, fields: Sequence[FieldRule]) -> Iterator[FieldRule]:
    """Nobody wants to be told of a record without the way to it."""
    if candidate.page.kind != "html" or any(f.type == "url" or f.name == "link" for f in fields):
        return
    for mined in choose_fields(candidate.page, candidate.blocks):
        if mined.name == "link" and len(set(mined.texts) - {None}) >= _OWN_LINK * len(candidate):
            yield replace(mined.rule, extra=True)


def _are_of_different_records(sought: Sought) -> bool:
    """Whether the examples are unlike fields, found only in different linked records of the list.

    Read as one record, they would follow their places in the list and not their items.
    """
    main = next(iter(find_lists(sought.page)), None)
    if main is None or not main.is_main_content or main.features.get("links", 0) < 1:
        return False
    row_of = {inner: row for row, b in enumerate(main.blocks) for top in b for inner in top.iter()}
    if not all(seed.element in row_of for seed in sought.seeds):
        return False
    places = [
        [seed.element for seed in sought.seeds if seed.field == f.name] for f in sought.fields
    ]
    looks = {(e.tag, e.get("class")) for found in places for e in islice(found, 1)}
    return len(looks) > 1 and not set.intersection(
        *({row_of[e] for e in found} for found in places)
    )


def _in_total_row(reading: Reading, in_list: dict[str, FieldRule]) -> list[FieldRule] | None:
    """A table's total row is watched by itself, as it is no item of a list."""
    evidence, page = reading.evidence, reading.evidence.table.page
    number = next(n for n, record in enumerate(evidence.records) if record)
    row = evidence.table.heads[number]
    label: str = evaluate(_ROW_LABEL, row)[0]
    if row.tag != "tr" or not TOTAL.fullmatch(label.strip(" \xa0:：*")):
        return None
    in_label = set(row[0].iter())
    cells = (choice.best.column.cells[number] for choice in reading.choices if choice.best)
    if any(cell and cell.element in in_label for cell in cells):
        return None  # whoever makes a field of the label wants the other rows too
    path = f"//tr[{_ROW_LABEL}={literal(label)}]"  # its place moves whenever the table gains a row
    if select(path, page.root) != [row]:
        path = only_path(page, next(row.iterancestors("table"))) + path
    anchored = [replace(r, path=f"{path}/{r.path.removeprefix('./')}") for r in in_list.values()]
    is_same = all(
        rule.path.startswith(".") and _read(page, page.root, new) == _read(page, row, rule)
        for new, rule in zip(anchored, in_list.values(), strict=True)
    )
    return anchored if is_same else None


def _read(page: Page, context: Element, rule: FieldRule) -> list[str]:
    cells = read_cells(context, rule.path, rule.type, rule.regex, page.base_url)
    return [cell.text for cell in cells]
