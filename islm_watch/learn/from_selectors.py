"""A rule tree from the user's own selectors."""

import re
from collections.abc import Callable, Iterator
from itertools import product

from islm_watch.page.cells import read_cells
from islm_watch.page.selectors import evaluate, select
from islm_watch.page.tree import Element, Page
from islm_watch.rules.spec import FieldSpec, RuleSpec
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.values.infer import infer_type
from islm_watch.values.model import FieldType

# A child step to a row. Quoted text is matched too, so that it can be passed over.
_ROW_STEP = re.compile(
    r"""'[^']*'|"[^"]*"|(?<![\w:@.-])(?<!//)(?P<row>(?:child::)?tr)(?![\w:(-])"""
)
_MOST_ROW_STEPS = 4
_ADDRESS_ATTRIBUTE = re.compile(r"@(href|src|data-src)\W*$")


def rules_from_selectors(page: Page, spec: RuleSpec) -> RuleTree:
    records = None if spec.records is None else fit_path(spec.records, [page.root])
    heads = [page.root] if records is None else select(records, page.root)
    return RuleTree(
        records, tuple(field_from_selector(page, heads, field) for field in spec.fields)
    )


def field_from_selector(page: Page, heads: list[Element], field: FieldSpec) -> FieldRule:
    path = fit_path(field.path or ".", heads)
    field_type = field.type or _type_of(page, heads, path, field.regex)
    return FieldRule(field.name, path, field_type, field.regex, field.many, field.required)


def fit_path(path: str, contexts: list[Element]) -> str:
    """The path with the `tbody` steps that a browser's tree needs and its author's did not."""
    variants = list(_with_tbody(path))
    return max(variants, key=_hit_counter(contexts)) if len(variants) > 1 else path


def _with_tbody(path: str) -> Iterator[str]:
    starts = [step.start() for step in _ROW_STEP.finditer(path) if step["row"]][:_MOST_ROW_STEPS]
    pieces = [path[a:b] for a, b in zip([0, *starts], [*starts, None], strict=True)]
    for inserted in product(("", "tbody/"), repeat=len(starts)):
        yield "".join(a + b for a, b in zip(pieces, [*inserted, ""], strict=True))


def _hit_counter(contexts: list[Element]) -> Callable[[str], int]:
    def hits(path: str) -> int:
        return sum(not isinstance(h, str) or bool(h) for c in contexts for h in evaluate(path, c))

    return hits


def _type_of(page: Page, heads: list[Element], path: str, pattern: str | None) -> FieldType:
    if not pattern and (attribute := _ADDRESS_ATTRIBUTE.search(path)):
        return "url" if attribute[1] == "href" else "image"
    texts = [c.text for h in heads for c in read_cells(h, path, "text", pattern, page.base_url)]
    if not texts and any(found.tag == "img" for head in heads for found in select(path, head)):
        return "image"
    inferred = infer_type(texts, page.language)
    # A link that shows its own address was asked for its text, which may be cut short.
    return (
        "text" if inferred in ("url", "image") and "@" not in path.rpartition("/")[2] else inferred
    )
