"""CSS and XPath selectors: translating, checking and running them."""

from functools import lru_cache
from typing import Any

from lxml import etree

from islm_watch.errors import RuleError
from islm_watch.page.tree import Element

_EXSLT = {"re": "http://exslt.org/regular-expressions"}


def css_to_xpath(css: str) -> str:
    """XPath for a CSS selector, matching the context element and all below it."""
    from islm_watch.page.css import translate  # only configs pay for cssselect

    return translate(css)


@lru_cache(maxsize=8192)
def compiled(path: str) -> etree.XPath:
    try:
        if "stated(" in path:
            return etree.XPath(path, namespaces=_EXSLT, extensions={(None, "stated"): _stated})
        if "re:" in path:
            return etree.XPath(path, namespaces=_EXSLT)
        return etree.XPath(path, regexp=False)
    except (etree.XPathError, ValueError) as error:
        raise RuleError(f"{path!r} is not XPath 1.0: {error}") from error


def _stated(context: Any, name: object = "", source: object = "json-ld", *_: object) -> str:
    """`stated('price', 'microdata')`: what the page's metadata say of its one product."""
    from islm_watch.page.stated import stated_text

    return stated_text(context.context_node.getroottree().getroot(), str(name), str(source))


def evaluate(path: str, context: Element) -> list[Any]:
    """The hits of any XPath 1.0 expression: elements, and strings that know their parent."""
    try:
        found = compiled(path)(context)
    except etree.XPathError as error:
        raise RuleError(f"{path!r} cannot be evaluated: {error}") from error
    if isinstance(found, list):
        return found
    if isinstance(found, float):
        return [] if found != found else [f"{found:f}".rstrip("0").rstrip(".")]
    return [str(found).lower()] if isinstance(found, bool) else [found]


def select(path: str, context: Element) -> list[Element]:
    return [hit for hit in evaluate(path, context) if isinstance(hit, etree._Element)]


def literal(text: str) -> str:
    """The text as an XPath string."""
    if "'" not in text:
        return f"'{text}'"
    if '"' not in text:
        return f'"{text}"'
    return "concat('" + text.replace("'", "',\"'\",'") + "')"


def has_class(name: str) -> str:
    """The XPath predicate for a CSS class."""
    return f"contains(concat(' ',normalize-space(@class),' '),{literal(f' {name} ')})"
