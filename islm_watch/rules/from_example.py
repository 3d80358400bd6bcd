"""From one record's values to a rule tree for all records."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from islm_watch.errors import RuleError
from islm_watch.mining.annotation import label_element
from islm_watch.mining.block import Block
from islm_watch.mining.lists import MinedList, find_lists
from islm_watch.page.cells import read_cells
from islm_watch.page.selectors import evaluate, select
from islm_watch.page.tree import Element, Page
from islm_watch.rules.from_example_list import Fit, Holders, best_list, fit_blocks
from islm_watch.rules.from_example_many import path_to_all
from islm_watch.rules.from_example_match import Example, Hits, Match, PageTexts
from islm_watch.rules.from_example_nearest import missing_example
from islm_watch.rules.from_url_shell import refuse_empty_shell
from islm_watch.rules.one_record import one_record_fields
from islm_watch.rules.one_record_places import is_aside
from islm_watch.rules.spec import FieldSpec, RuleSpec
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.values.infer import infer_type

_LEAST_QUALITY = 0.55  # below it, the example's "list" is a row of unlike parts of the layout


def rules_from_example(page: Page, spec: RuleSpec) -> RuleTree:
    """Raises `RuleError` for an example that is not on the page, with the nearest texts."""
    hits = _find_examples(page, spec)
    holders = Holders(hits)
    records, fit = spec.records, None
    if records is not None:
        fit = _fit_given_records(page, records, holders)
    elif found := _find_list(page, spec, hits, holders):
        records, fit = found
    learned = _list_fields(fit) if fit else one_record_fields(page, hits)
    by_name = {example.field.name: rule for example, rule in learned.items()}
    heads = [block[0] for block in fit.blocks] if fit else [page.root]
    rules = [
        by_name.get(field.name) or _selector_field(page, field, heads) for field in spec.fields
    ]
    fields = tuple(
        replace(rule, many=field.many, required=field.required)
        for rule, field in zip(rules, spec.fields, strict=True)
    )
    return RuleTree(records, fields)


def _find_examples(page: Page, spec: RuleSpec) -> dict[Example, Hits]:
    examples = [Example(page, field) for field in spec.fields if field.example is not None]
    texts = PageTexts(page, max(len(example.text) for example in examples))
    hits = {example: texts.hits(example) for example in examples}
    if missing := [example for example, found in hits.items() if not found]:
        refuse_empty_shell(page)
        raise RuleError("; ".join(missing_example(page, example, texts) for example in missing))
    return hits


def _fit_given_records(page: Page, records: str, holders: Holders) -> Fit:
    heads = select(records, page.root)
    if not heads:
        raise RuleError("the `records` selector matches nothing on the page")
    fit = fit_blocks(page, [(head,) for head in heads], holders)
    fit = fit or fit_blocks(page, runs_from(heads), holders)
    if fit is None:
        names = ", ".join(example.field.name for example in holders.examples)
        raise RuleError(
            f"the examples are on the page, but none of the {len(heads)} blocks that `records` "
            f"selects holds them all ({names}); take them from one record"
        )
    return fit


def runs_from(heads: Sequence[Element]) -> list[Block]:
    """Each head with its siblings up to the next one."""
    stops, runs = set(heads), []
    for head in heads:
        run = [head]
        while (following := run[-1].getnext()) is not None and following not in stops:
            run.append(following)
        runs.append(tuple(run))
    return runs


def _find_list(
    page: Page, spec: RuleSpec, hits: Mapping[Example, Hits], holders: Holders
) -> tuple[str, Fit] | None:
    paths = [field.path for field in spec.fields if field.path is not None]
    lists = find_lists(page)
    usable = (found for found in lists if all(_finds(path, found.heads) for path in paths))
    best = best_list(page, usable, holders)
    if best is None or _is_one_record(page, *best, hits):
        return None
    return best[0].records_path, fit_blocks(page, best[0].blocks, holders) or best[1]


def _finds(path: str, heads: Sequence[Element]) -> bool:
    return any(evaluate(path, head) for head in heads)


def _is_one_record(page: Page, found: MinedList, fit: Fit, hits: Mapping[Example, Hits]) -> bool:
    """Whether the list only happens to hold the examples: a breadcrumb, a table of details."""
    if fit.quality < _LEAST_QUALITY or _is_table_of_details(fit):
        return True
    if found.is_main_content:
        return False
    heading = next(page.body.iter("h1"), None)
    tops = {top for block in found.blocks for top in block}

    def stands_apart(element: Element) -> bool:
        return tops.isdisjoint((element, *element.iterancestors())) and not is_aside(
            element, heading
        )

    is_headline = any(found.get(heading) for found in hits.values() if heading is not None)
    return is_headline or all(
        any(match > Match.VALUE and stands_apart(element) for element, match in found.items())
        for found in hits.values()
    )


def _is_table_of_details(fit: Fit) -> bool:
    """One example, in a column whose every value has a label of its own."""
    if len(fit.choices) > 1:
        return False
    (choice,) = fit.choices.values()
    elements = [cell.element for cell in choice.column.filled if cell.element is not None]
    labels = [label_element(element) for element in elements]
    texts = {"".join(label.itertext()) for label in labels if label is not None}
    return len(texts) == len(elements)


def _list_fields(fit: Fit) -> dict[Example, FieldRule]:
    rules = {}
    for example, (column, _) in fit.choices.items():
        field, texts = example.field, [cell.text for cell in column.filled]
        path = path_to_all(column, fit.blocks, fit.row) if field.many else column.path
        rules[example] = FieldRule(
            field.name, path, example.type_in(column.source, texts), column.regex
        )
    return rules


def _selector_field(page: Page, field: FieldSpec, heads: Sequence[Element]) -> FieldRule:
    path = field.path or "."
    cells = [
        c for head in heads for c in read_cells(head, path, "text", field.regex, page.base_url)
    ]
    kind = "url" if path.endswith("@href") else infer_type((c.text for c in cells), page.language)
    return FieldRule(field.name, path, field.type or kind, field.regex)
