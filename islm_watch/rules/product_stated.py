"""Rules for what a product page states in JSON-LD, microdata or Open Graph.

Shops keep these through redesigns and sales, so they last longer than a path to the visible text.
"""

from collections.abc import Iterator

from islm_watch.candidates.paths import element_path
from islm_watch.page.cells import read_cells
from islm_watch.page.selectors import literal
from islm_watch.page.tree import Page
from islm_watch.rules.structured_data import Item, Statement
from islm_watch.rules.tree import FieldRule
from islm_watch.values.model import FieldType

_PAST_NESTED = r"(?:[^{}]|\{[^{}]*\})*?"  # so that a brand's name is not taken for the product's
_SCRIPTS = "//script[contains(@type,'ld+json')]"


def stated_rule(page: Page, item: Item, name: str, field_type: FieldType) -> FieldRule | None:
    """A rule that reads back exactly what is stated; a price comes with its currency."""
    for stated_as in (name, "lowPrice") if name == "price" else (name,):
        for statement in item.statements.get(stated_as, [])[:2]:
            for path, regex, expected in _ways(page, item, stated_as, statement):
                cells = read_cells(page.root, path, "text", regex, page.base_url)
                if cells and cells[0].text == expected:
                    return FieldRule(name, path, field_type, regex)
    return None


def _ways(
    page: Page, item: Item, name: str, statement: Statement
) -> Iterator[tuple[str, str | None, str]]:
    """Paths and patterns that may read the statement, each with the text that it should give."""
    currencies = item.statements.get("priceCurrency", []) if name.lower().endswith("price") else []
    currency = next((c for c in currencies if c.source == statement.source), None)
    if statement.source != "json-ld":
        path = _path(page, statement)
        if currency and not any(map(str.isalpha, statement.text)) and statement.text[0].isdigit():
            both = f"{statement.text} {currency.text}"
            yield f"concat({path},' ',{_path(page, currency)})", r"^\d.*", both
        yield path, None, statement.text
        return
    scripts = f"{_SCRIPTS}[contains(.,'\"{name}\"')]"
    if currency:
        amount, code = _json_value(scripts, name), _json_value(scripts, "priceCurrency")
        yield f"concat({amount},' ',{code})", r"^\d.*", f"{statement.text} {currency.text}"
    value = rf'"{name}"\s*:\s*(?:"([^"]*)"|([\d.]+))'
    for after in ("", rf'(?i:"{item.type}"){_PAST_NESTED}', r'"offers".*?'):
        yield f"{scripts}/text()", after + value, statement.text
        if name == "availability":  # PHP writes the slashes of its address as \/
            pattern = after + r'"availability"\s*:\s*"(?:[^"]*/)?([^"/]*)"'
            yield f"{scripts}/text()", pattern, statement.text.rpartition("/")[2]


def _json_value(scripts: str, name: str) -> str:
    """XPath for a plain value of the JSON: without quotes and spaces, it stands between commas."""
    flat = f"translate(normalize-space({scripts}),'{{}}\" ',',,')"
    return f"substring-before(substring-after({flat},',{name}:'),',')"


def _path(page: Page, statement: Statement) -> str:
    """By the property alone if that finds it first, since classes change with the stock."""
    element = statement.element
    path = next(
        f"//*[@{naming}={literal(element.get(naming, ''))}]"
        for naming in ("itemprop", "property", "name")
        if element.get(naming)
    )
    if page.root.xpath(f"({path})[1]") != [element]:
        path = element_path(page, element)
    return f"{path}/@{statement.attribute}" if statement.attribute else path
