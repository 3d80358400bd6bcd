"""CSS to XPath, for HTML and for the trees of JSON and feeds, whose names keep their case."""

from cssselect import HTMLTranslator, SelectorError
from cssselect.parser import Element
from cssselect.xpath import XPathExpr

from islm_watch.errors import RuleError


class _EitherCase(HTMLTranslator):
    def xpath_element(self, selector: Element) -> XPathExpr:
        name = selector.element or ""
        if name == name.lower() or not name.isidentifier():
            return super().xpath_element(selector)
        return XPathExpr().add_condition(f"self::{name} or self::{name.lower()}")


def translate(css: str) -> str:
    try:
        return _EitherCase().css_to_xpath(css)
    except SelectorError:
        pass  # :nth-of-type and its kin need a plain name
    try:
        return HTMLTranslator().css_to_xpath(css)
    except SelectorError as error:
        raise RuleError(f"{css!r} is not a CSS selector: {error}") from error
