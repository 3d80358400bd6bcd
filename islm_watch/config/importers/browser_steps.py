"""The browser steps of a changedetection.io watch, as our `steps`."""

import re
from typing import Any

from islm_watch.config.importers.draft import (
    Draft,
    Foreign,
    Selector,
    as_text,
    css_region,
    inside,
    literal,
    xpath_region,
)
from islm_watch.config.problems import BadValueError
from islm_watch.page.selectors import literal as xpath_literal

# Each step waits until the page has settled, and hidden text is read.
_NEEDLESS_STEPS = (
    "",
    "Choose one",
    "Goto site",
    "Wait for seconds",
    "Make all child elements visible",
)
_KEYS = {"Press Enter": "Enter", "Press Page Up": "PageUp", "Press Page Down": "PageDown"}
_ELEMENT_STEPS = {
    "Click element": "click",
    "Check checkbox": "click",
    "Uncheck checkbox": "click",
    "Enter text in field": "fill",
    "Select by label": "select",
    "<select> by option text": "select",
    "Wait for text in element": "wait_for",
}


def carry_steps(watch: Foreign, draft: Draft) -> None:
    """With one step left out the others might do anything, so the watch is then disabled."""
    steps = []
    for number, step in enumerate(map(Foreign, watch.items("browser_steps")), 1):
        operation = step.text("operation")
        selector = step.text("selector").removeprefix("xpath=").removeprefix("xpath:")
        try:
            if operation == "Remove elements":
                draft.carry(exclude=[*draft.settings.get("exclude", ()), _element(selector)])
            elif operation == "Scroll down":
                draft.carry(scroll=draft.settings.get("scroll", 0) + 1, render=True)
            else:
                steps += _steps_for(operation, selector, as_text(step.get("optional_value")))
        except BadValueError as error:
            draft.left.append(
                f"browser step {number} ({operation}): {error}; the watch is disabled"
            )
            draft.carry(enabled=False)
    draft.carry(steps=steps)


def _steps_for(operation: str, selector: str, value: str) -> list[dict[str, Any]]:
    action, optional = operation.removesuffix(" if exists"), operation.endswith(" if exists")
    manner = {"optional": True} if optional else {}
    if action in _NEEDLESS_STEPS:
        return []
    if re.search(r"\{[{%]", selector + value):
        raise BadValueError("it holds a template, and templates are never run")
    if action in _KEYS:
        return [{"press": _KEYS[action]}]
    if action == "Click element containing text":
        return [{"click": _holding_text(value), **manner}]
    if action == "Wait for text":
        return [{"wait_for": _holding_text(value)}]
    if action not in _ELEMENT_STEPS:
        raise BadValueError("there is no such step here")
    element = _element(selector)
    if action in ("Click element", "Check checkbox", "Uncheck checkbox"):
        return [{"click": element, **manner}]
    if action == "Wait for text in element":
        return [{"wait_for": inside(element, _holding_text(value))}]
    return [{_ELEMENT_STEPS[action]: {selector: literal(value)}}]


def _holding_text(text: str) -> Selector:
    if not text.strip():
        raise BadValueError("it names no text")
    return {"xpath": f"//*[text()[contains(normalize-space(),{xpath_literal(text.strip())})]]"}


def _element(selector: str) -> Selector:
    if not selector:
        raise BadValueError("it names no element")
    return xpath_region(selector) if selector.startswith(("/", "(")) else css_region(selector)
