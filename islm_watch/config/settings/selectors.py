"""Selectors: from CSS or XPath as users write it to checked XPath, and back."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from islm_watch.config.problems import BadValueError, quoted
from islm_watch.config.settings.kinds import (
    FAILED,
    STRING,
    WHOLE_TEXT,
    Kind,
    Reader,
    Setting,
    Table,
    parsed,
    read_whole,
    table_schema,
)
from islm_watch.config.yaml.nodes import Mapping, Node, Scalar, Sequence
from islm_watch.errors import RuleError

LONGEST_SELECTOR = 4000  # a browser's "copy selector" gives a few hundred characters

_AXIS = "descendant-or-self::"
_BARE_STEP = re.compile(r"[\w*-]*(?::[\w-]+(?:\([^()]*\))?)*")
_SPACING = re.compile(r"""('[^']*'|"[^"]*")|\s*([>+~,])\s*|\s+""")
_STRINGS = re.compile(r"'[^']*'|\"[^\"]*\"")
_FUNCTIONS = """last position count id local-name namespace-uri name string concat starts-with
contains substring-before substring-after substring string-length normalize-space translate boolean
not true false lang number sum floor ceiling round re:test re:match re:replace
stated node text comment processing-instruction and or div mod"""

_NAME = r"[A-Za-z_][A-Za-z0-9_-]*"
_CLASS = rf"contains\(concat\(' ',normalize-space\(@class\),' '\),' ({_NAME}) '\)"
_STEP = re.compile(r"(//?)([a-z][a-z0-9]*|\*)((?:\[[^][]*\])*)")
_ATTRIBUTE_AT_END = re.compile(r"(.+)/@([a-z][a-z-]*)")
_TESTS = {
    _CLASS: r".\1",
    rf"not\({_CLASS}\)": r":not(.\1)",
    rf"@id='({_NAME})'": r"#\1",
    rf"@([a-z][a-z-]*)='({_NAME})'": r"[\1=\2]",
    r"""@([a-z][a-z-]*)='([^'"\\\n]*)'""": r'[\1="\2"]',
    r"@([a-z][a-z-]*)": r"[\1]",
}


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


def _read_selector(node: Node, reader: Reader) -> Any:
    if isinstance(node, Sequence):
        raise BadValueError("YAML takes [...] for a list; put the selector in quotes")
    if not isinstance(node, Mapping):
        return from_css(read_whole(node, reader))
    given = [path for path in reader.section(node, _SPELLINGS, "a selector").values() if path]
    if len(given) == 1:
        return given[0]
    if not given and node.values.keys() - _SPELLINGS:
        return FAILED
    raise BadValueError("give either `css` or `xpath`")


SELECTOR = Kind(_read_selector, {"anyOf": [STRING, table_schema(_SPELLINGS)]})


class _Step(NamedTuple):
    is_child: bool  # else a descendant
    tag: str
    tests: str  # in CSS


def region_setting(path: str) -> str | dict[str, str]:
    """For `records`, `within` and `exclude`, whose paths start at the top of the page."""
    steps = _steps(path) if path.startswith("//") else None
    return _css(steps).lstrip() if steps else {"xpath": path}


def field_setting(path: str, records: str | None) -> dict[str, str]:
    at_end = _ATTRIBUTE_AT_END.fullmatch(path)
    elements, attribute = (at_end[1], {"attr": at_end[2]}) if at_end else (path, {})
    steps = _steps(elements[1:]) if elements.startswith("./") else None
    if not steps:
        return {"xpath": path}
    # A CSS selector may also match the record itself, which `.//` never does.
    is_apart = not steps[0].is_child and _never_the_record(steps[0].tag, records)
    return {"css": _css(steps).lstrip() if is_apart else f":scope{_css(steps)}", **attribute}


def _never_the_record(tag: str, records: str | None) -> bool:
    bare = re.sub(r"\[[^][]*\]", "", records or "/html")
    last = re.fullmatch(r"[\w/*]*/([a-z][a-z0-9]*)", bare)
    return bool(last and tag not in ("*", last[1]))


def _steps(path: str) -> list[_Step] | None:
    """None where CSS cannot say it, and where the XPath tests no value and so is as plain."""
    found = list(_STEP.finditer(path))
    if "'" not in path or "".join(step[0] for step in found) != path:
        return None
    steps = []
    for axis, tag, predicates in (step.groups() for step in found):
        texts = re.findall(r"\[([^]]*)\]", predicates)
        tests = [
            (index == 0 and _place(text, tag)) or _test(text) for index, text in enumerate(texts)
        ]
        if not all(tests):
            return None
        steps.append(_Step(axis == "/", tag, "".join(tests)))
    return steps


def _place(predicate: str, tag: str) -> str:
    """Only as a step's first predicate: a later one counts among those that passed the others."""
    among = "child" if tag == "*" else "of-type"
    if re.fullmatch(r"[2-9]|[1-9][0-9]+", predicate):
        return f":nth-{among}({predicate})"
    return {"1": f":first-{among}", "last()": f":last-{among}"}.get(predicate, "")


def _test(predicate: str) -> str:
    matches = ((re.fullmatch(pattern, predicate), css) for pattern, css in _TESTS.items())
    return next((found.expand(css) for found, css in matches if found), "")


def _css(steps: list[_Step]) -> str:
    return "".join(
        (" > " if step.is_child else " ") + (step.tag.strip("*") + step.tests or "*")
        for step in steps
    )


def css_as_written(node: Node | None) -> str | None:
    """The CSS of a selector or a field, whatever its spacing. None for XPath and for an example."""
    css = node.values.get("css") if isinstance(node, Mapping) else node
    if not isinstance(css, Scalar) or css.is_null:
        return None
    return _SPACING.sub(lambda found: found[1] or found[2] or " ", css.text.strip())


def css_behind(setting: str, node: Node) -> tuple[tuple[str, str], ...]:
    """For `RuleSpec.css`: each CSS selector under a setting, with its place."""
    nodes = node.items if isinstance(node, Sequence) else [node]
    places = (f"exclude {n}" if setting == "exclude" else setting for n in range(len(nodes)))
    written = zip(places, map(css_as_written, nodes), strict=True)
    return tuple((place, css) for place, css in written if css)
