"""Selectors as users write them, turned into checked XPath."""

import re
from functools import lru_cache
from typing import Any

from islm_watch.config.kinds import STRING, WHOLE_TEXT, parsed, read_whole
from islm_watch.config.nodes import Mapping, Node, Sequence
from islm_watch.config.problems import BadValueError, quoted
from islm_watch.config.reading import FAILED, Kind, Reading, Setting, Table, table_schema
from islm_watch.errors import RuleError

LONGEST_SELECTOR = 4000  # a browser's "copy selector" gives a few hundred characters

_AXIS = "descendant-or-self::"
_BARE_STEP = re.compile(r"[\w*-]*(?::[\w-]+(?:\([^()]*\))?)*")
_STRINGS = re.compile(r"'[^']*'|\"[^\"]*\"")
_FUNCTIONS = """last position count id local-name namespace-uri name string concat starts-with
contains substring-before substring-after substring string-length normalize-space translate boolean
not true false lang number sum floor ceiling round re:test re:match re:replace
node text comment processing-instruction and or div mod"""


@lru_cache(maxsize=4096)
def from_css(css: str) -> str:
    from islm_watch.page.selectors import css_to_xpath  # lxml is slow to import

    try:
        return checked_xpath(css_to_xpath(_tidied(css)))
    except RecursionError as error:
        raise BadValueError("the selector is nested too deeply") from error
    except RuleError as error:
        raise BadValueError(f"{error}; {_css_advice(css)}") from error


@lru_cache(maxsize=4096)
def field_from_css(css: str) -> str:
    """Below the record, or the record itself.

    A bare `div` or `:first-child` often fits the record by chance, so there the record counts
    only when nothing in it does.
    """
    path = from_css(css)
    if not _BARE_STEP.fullmatch(css.strip()) or ":scope" in css:
        return path
    step = path.removeprefix(_AXIS)
    return f"descendant::{step} | self::{step}[not(descendant::{step})]"


@lru_cache(maxsize=4096)
def checked_xpath(path: str) -> str:
    from lxml import etree

    from islm_watch.page.selectors import evaluate

    # libxml2 looks a function up only when it gets there, which an empty page never does.
    for name in re.findall(r"(?<![\w.-])([a-z][\w-]*+(?::[\w-]+)?)\s*\(", _STRINGS.sub("", path)):
        if name not in _FUNCTIONS.split():
            raise BadValueError(f"XPath 1.0 has no function {name}(){_xpath_advice(name)}")
    try:
        evaluate(path, etree.Element("html"))
    except RuleError as error:
        raise BadValueError(f"{error}; check its brackets and quotes") from error
    return path


def with_attribute(path: str | None, attribute: str) -> str:
    if not re.fullmatch(r"[^\s'\"<>/=]+", attribute):
        raise BadValueError(f"{quoted(attribute)} is not the name of an attribute, such as href")
    name = attribute.removeprefix("@")
    step = f"@{name}" if re.fullmatch(r"[A-Za-z_][\w.-]*", name) else f"@*[name()='{name}']"
    if path is None:
        return step
    return checked_xpath(f"({path})/{step}" if "|" in path else f"{path}/{step}")


def _tidied(selector: str) -> str:
    if len(selector) > LONGEST_SELECTOR:
        raise BadValueError(f"the selector is longer than {LONGEST_SELECTOR} characters")
    if not re.sub(r"[\t\n]", " ", _STRINGS.sub("", selector.strip())).isprintable():
        raise BadValueError(
            "the selector holds a no-break space or an invisible character; retype it"
        )
    return selector.strip()


def _css_advice(css: str) -> str:
    if re.match(r"[(.]*/|@|\.$|[\w-]+::(?!text|attr)|[\w-]+\(|.*\[@|.*\w/", css):
        return "if it is XPath, write {xpath: '...'}"
    if "::attr" in css or "::text" in css:
        return "the text is taken by default; for an attribute, write {css: a, attr: href}"
    if css.startswith(">"):
        return "for a child of the record, write ':scope > ...'"
    return "it should look like 'ul.jobs > li' or '#price'"


def _xpath_advice(name: str) -> str:
    instead = {"matches": "re:test()", "ends-with": "re:test()", "lower-case": "translate()"}
    return f"; use {instead[name]}" if name in instead else "; check its spelling"


XPATH = parsed(lambda text: checked_xpath(_tidied(text)), WHOLE_TEXT)
_SPELLINGS: Table = {
    "css": Setting(parsed(from_css, WHOLE_TEXT), "A CSS selector.", "selector"),
    "xpath": Setting(XPATH, "An XPath 1.0 expression.", "path"),
}


def _read_selector(node: Node, reading: Reading) -> Any:
    if isinstance(node, Sequence):
        raise BadValueError("YAML takes [...] for a list; put the selector in quotes")
    if not isinstance(node, Mapping):
        return from_css(read_whole(node, reading))
    given = [path for path in reading.section(node, _SPELLINGS, "a selector").values() if path]
    if len(given) == 1:
        return given[0]
    if not given and node.values.keys() - _SPELLINGS:
        return FAILED
    raise BadValueError("give either `css` or `xpath`")


SELECTOR = Kind(_read_selector, {"anyOf": [STRING, table_schema(_SPELLINGS)]})
