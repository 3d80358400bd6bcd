"""From one record's values to a rule tree for all records."""

from collections.abc import Mapping, Sequence
from functools import partial

from msgspec.structs import replace

from islm_watch.candidates.contour import Block
from islm_watch.errors import RuleError
from islm_watch.mining.lists import find_lists
from islm_watch.page.selectors import evaluate, select
from islm_watch.page.tree import Element, Page
from islm_watch.rules.from_example_doubts import are_of_different_records, is_believable
from islm_watch.rules.from_example_list import Fit, Fitter
from islm_watch.rules.from_example_many import path_to_all
from islm_watch.rules.from_example_match import Example, Hits, PageTexts
from islm_watch.rules.from_example_nearest import missing_example
from islm_watch.rules.from_example_total import total_row_fields
from islm_watch.rules.from_selectors import field_from_selector, fit_path
from islm_watch.rules.from_url_shell import refuse_empty_shell
from islm_watch.rules.one_record import one_record_fields
from islm_watch.rules.spec import RuleSpec
from islm_watch.rules.tree import FieldRule, RuleTree


def rules_from_example(page: Page, spec: RuleSpec) -> RuleTree:
    """Raises `RuleError` for an example that is not on the page, with the nearest texts."""
    hits = _find_examples(page, spec)
    fitter = Fitter(page, hits)
    records, fit = None, None
    if spec.records is not None:
        records = fit_path(spec.records, [page.root])
        fit = _fit_given_records(page, records, fitter)
    elif found := _find_list(page, spec, hits, fitter):
        records, fit = found
    learned = _list_fields(fit) if fit else one_record_fields(page, hits)
    is_by_examples_alone = spec.records is None and len(hits) == len(spec.fields)
    if fit and is_by_examples_alone and (total := total_row_fields(page, fit, learned)):
        records, fit, learned = None, None, total
    by_name = {
        example.field.name: replace(rule, many=example.field.many, required=example.field.required)
        for example, rule in learned.items()
    }
    heads = [block[0] for block in fit.blocks] if fit else [page.root]
    fields = (by_name.get(f.name) or field_from_selector(page, heads, f) for f in spec.fields)
    return RuleTree(records, tuple(fields))


def _find_examples(page: Page, spec: RuleSpec) -> dict[Example, Hits]:
    examples = [Example(page, field) for field in spec.fields if field.example is not None]
    texts = PageTexts(page, max(len(example.text) for example in examples))
    hits = {example: texts.hits(example) for example in examples}
    if missing := [example for example, found in hits.items() if not found]:
        refuse_empty_shell(page)
        raise RuleError("; ".join(missing_example(page, example, texts) for example in missing))
    return hits


def _fit_given_records(page: Page, records: str, fitter: Fitter) -> Fit:
    heads = select(records, page.root)
    if not heads:
        raise RuleError("the `records` selector matches nothing on the page")
    fit = fitter.fit([(head,) for head in heads])
    fit = fit or fitter.fit(_runs_from(heads))
    if fit is None:
        raise RuleError(
            f"the examples are on the page, but none of the {len(heads)} blocks that `records` "
            "selects holds them all; take them from one record"
        )
    return fit


def _runs_from(heads: Sequence[Element]) -> list[Block]:
    """Each head with its siblings up to the next one."""
    stops, runs = set(heads), []
    for head in heads:
        run = [head]
        while (following := run[-1].getnext()) is not None and following not in stops:
            run.append(following)
        runs.append(tuple(run))
    return runs


def _find_list(
    page: Page, spec: RuleSpec, hits: Mapping[Example, Hits], fitter: Fitter
) -> tuple[str, Fit] | None:
    paths = [field.path for field in spec.fields if field.path is not None]
    lists = find_lists(page)
    usable = (found for found in lists if all(_finds(path, found.heads) for path in paths))
    best = fitter.best(usable, partial(is_believable, page, hits))
    if best is None and lists and are_of_different_records(hits, lists[0]):
        raise RuleError("the examples stand in different records; take them all from one")
    return best and (best.found.records_path, fitter.fit(best.found.blocks) or best.fit)


def _finds(path: str, heads: Sequence[Element]) -> bool:
    return any(evaluate(path, head) for head in heads)


def _list_fields(fit: Fit) -> dict[Example, FieldRule]:
    rules = {}
    for example, choice in fit.choices.items():
        column = choice.column
        field, texts = example.field, [cell.text for cell in column.filled]
        path = path_to_all(column, fit.blocks, fit.row) if field.many else column.path
        rules[example] = FieldRule(
            field.name, path, example.type_in(column.source, texts), column.regex
        )
    return rules
