"""Version 1 of a watch's rules, from selectors, an example or the page alone."""

from collections.abc import Collection, Sequence
from difflib import get_close_matches

from msgspec.structs import replace

from islm_watch.errors import RuleError
from islm_watch.identity import choose_key
from islm_watch.learn.from_example import rules_from_example
from islm_watch.learn.from_selectors import field_from_selector, fit_path, rules_from_selectors
from islm_watch.learn.from_url import rules_from_url
from islm_watch.learn.product import product_rules, scoped_fields
from islm_watch.page.selectors import select
from islm_watch.page.tree import Page
from islm_watch.rules.extract import Extraction, extract
from islm_watch.rules.scope import narrow
from islm_watch.rules.spec import FieldSpec, RuleSpec
from islm_watch.rules.tree import FieldRule, Origin, RuleTree
from islm_watch.rules.typed import with_format


def origin_of(spec: RuleSpec) -> Origin:
    if any(field.example is not None for field in spec.fields):
        return "example"
    return "selectors" if spec.fields or spec.text else "mined"


def learn_rules(pages: Sequence[Page], spec: RuleSpec) -> RuleTree:
    """Raises `RuleError` where the spec does not fit the first page."""
    return learn_and_read(pages, spec).rules


def learn_and_read(
    pages: Sequence[Page], spec: RuleSpec, asked: Collection[str] = ()
) -> Extraction:
    """The rules, with their rows. A product keeps the fields `asked` for, whatever the scope."""
    page = pages[0]
    within, exclude = fitted_scope(page, spec)
    rules = _paths(page, within, exclude, spec, asked)
    rules = replace(rules, within=within or rules.within, exclude=exclude + rules.exclude)
    extraction = extract(pages, rules)
    fields = [with_format(f, extraction.texts(f.name), page, spec.locale) for f in rules.fields]
    extraction.rules = replace(rules, fields=tuple(fields), key=_key(extraction, spec))
    return extraction


def fitted_scope(page: Page, spec: RuleSpec) -> tuple[str | None, tuple[str, ...]]:
    """`within` and `exclude`, as they read this page."""
    within = spec.within and fit_path(spec.within, [page.root])
    if within and not select(within, page.root):
        raise RuleError("the `within` selector matches nothing on the page")
    return within, tuple(fit_path(path, [page.root]) for path in spec.exclude)


def with_unseen_fields(
    pages: Sequence[Page], rules: RuleTree, unseen: Sequence[FieldSpec], locale: str | None
) -> RuleTree:
    """The rules, with each of these fields learned now if its selector finds something."""
    extraction = extract(pages[:1], rules)
    fresh = {
        f.name: field_from_selector(extraction.pages[0], extraction.heads, f)
        for f in unseen
        if f.path
    }
    tried = extract(pages, replace(rules, fields=tuple(fresh.get(f.name, f) for f in rules.fields)))
    found = {
        n: with_format(f, texts, pages[0], locale)
        for n, f in fresh.items()
        if (texts := tried.texts(n))
    }
    return replace(rules, fields=tuple(found.get(f.name, f) for f in rules.fields))


def _paths(
    page: Page, within: str | None, exclude: Sequence[str], spec: RuleSpec, asked: Collection[str]
) -> RuleTree:
    if spec.text:
        return RuleTree(None, (FieldRule("text", ".", "text"),), text=True)
    part, origin = narrow(page, within, exclude), origin_of(spec)
    if origin == "mined":
        shown_only = [name for name in scoped_fields(page, within, exclude) if name not in asked]
        product = product_rules(part, shown_only) if asked and not spec.records else None
        return product or rules_from_url(part, spec, shown_only)
    return (rules_from_example if origin == "example" else rules_from_selectors)(part, spec)


def _key(extraction: Extraction, spec: RuleSpec) -> tuple[str, ...]:
    rules = extraction.rules
    if rules.is_single:
        return ()
    names = [field.name for field in rules.fields]
    for name in spec.key:
        if name not in names:
            hint = "".join(
                f"; did you mean {near!r}?" for near in get_close_matches(name, names, 1)
            )
            raise RuleError(f"the key {name!r} is none of the fields ({', '.join(names)}){hint}")
    types = {f.name: f.type for f in rules.fields if not f.volatile and not f.many}
    return spec.key or rules.key or choose_key(extraction.rows, types)
