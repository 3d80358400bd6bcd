"""A mined XPath as it is written into the config: as CSS, where that says exactly the same."""

import re
from typing import NamedTuple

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
