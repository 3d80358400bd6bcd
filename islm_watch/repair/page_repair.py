"""Find a one-record page's fields again. There is no column, so the surroundings must speak."""

from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from islm_watch.candidates.paths import element_path
from islm_watch.identity import packed
from islm_watch.mining.column_model import Column
from islm_watch.mining.columns import readings_of, source_of
from islm_watch.page.cells import Cell
from islm_watch.page.links import absolute
from islm_watch.page.text import UNSHOWN, visible_text
from islm_watch.page.tree import Page
from islm_watch.repair.assignment import assign
from islm_watch.repair.case import Case
from islm_watch.repair.fit import Fit, Table
from islm_watch.repair.proposal import Proposal
from islm_watch.repair.second_price import settle_second_price
from islm_watch.repair.surroundings import Surroundings
from islm_watch.repair.weights import ON_A_PAGE, SHOWS_KNOWN

_LARGEST_VALUE = 14  # elements that one value may be made of
_START_OF_NAME = 30  # characters; a redesign may add an edition or a size
_SHORTLISTED = 12  # values measured in full for each field
_STATED_IN = ("/@content", "/@datetime")  # the attributes that may hold a field
_OPAQUE = UNSHOWN | {"svg", "select", "nav", "footer"}


def repair_page(case: Case) -> Proposal | None:
    choices = [settle_second_price(case, choice) for choice in assign(page_table(case))]
    for choice in choices:
        for fit in (choice.fit, *choice.rivals):
            if fit and not fit.is_old_path:
                _give_path(case.page, fit)
    known = sum(c.fit.signals.get("known", 0) >= SHOWS_KNOWN for c in choices if c.fit)
    return Proposal(None, choices, "semantic blocks", known)


def page_table(case: Case) -> Table:
    """Last values count only while the page is still about the same thing."""
    record = case.known[0] if case.known and is_same_item(case) else None
    columns = list(_columns(case.page))
    signals = Surroundings(case).signals
    return Table(case, [case.page.root], [record], columns, ON_A_PAGE, _SHORTLISTED, signals)


def is_same_item(case: Case) -> bool:
    names = (
        r.raw.get(f.name) for r in case.known[:1] for f in case.rules.fields if f.type == "text"
    )
    name = next((name for name in names if isinstance(name, str)), None)
    return name is None or packed(name)[:_START_OF_NAME] in packed(visible_text(case.page.body))


def _columns(page: Page) -> Iterator[Column]:
    """Every small value on the page; its path holds only its ending until it is chosen."""
    pending = [page.body]
    while pending:
        element = pending.pop()
        pending += [child for child in reversed(element) if child.tag not in _OPAQUE]
        is_small = next(islice(element.iter(), _LARGEST_VALUE, None), None) is None
        seen = set()
        for suffix, text in readings_of(element, whole=is_small):
            source = source_of(suffix)
            if text and text not in seen and (source != "attribute" or suffix in _STATED_IN):
                seen.add(text)
                value = absolute(text, page.base_url) if source in ("link", "image") else text
                yield Column("" if source == "image" else suffix, [Cell(value, element)], source)


def _give_path(page: Page, fit: Fit) -> None:
    element = fit.column.filled[0].element
    assert element is not None
    fit.rule = replace(fit.rule, path=element_path(page, element) + fit.column.path)
