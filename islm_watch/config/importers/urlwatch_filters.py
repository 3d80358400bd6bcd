"""The filter chain of a urlwatch or webchanges job."""

import json
import re
from collections.abc import Iterator
from typing import Any

from islm_watch.config.importers.foreign import Foreign, as_text
from islm_watch.config.importers.model import Draft
from islm_watch.config.importers.regions import (
    Selector,
    css_region,
    inside,
    json_region,
    xpath_region,
)
from islm_watch.config.problems import BadValueError

# These prepare a page for a line diff, which records make needless.
_NEEDLESS = """html2text beautify strip striplines sort reverse format-json format-xml pretty-xml
jsontoyaml absolute_links remove-duplicate-lines remove_repeated sha1sum sha256sum"""
_NOT_PAGES = "pdf2text pypdf ocr ical2text csv2text hexdump ascii85 base64"
_PROGRAMS = "shellpipe execute"
_LINE_FILTERS = "grep grepi keep_lines_containing delete_lines_containing"
_ATTRIBUTES = {f"element-by-{name}": name for name in ("id", "class", "style")}
_REGIONS = {"css": css_region, "xpath": xpath_region, "jq": json_region}


def carry_filters(chain: Any, draft: Draft) -> None:
    for name, options in _filters(chain):
        if name in _NOT_PAGES.split():
            draft.refusal = f"its {name} filter reads a file that is no web page"
        elif name in _PROGRAMS.split():
            draft.left.append(f"filter {name}: programs are never imported or run")
        elif name in _LINE_FILTERS.split():
            draft.left.append(f"filter {name}: use `where` in an alert, or `exclude`")
        elif name in _REGIONS or name in _ATTRIBUTES or name == "element-by-tag":
            try:
                _narrow(name, options, draft)
            except BadValueError as error:
                draft.left.append(f"filter {name}, so more of the page is watched: {error}")
        elif name not in _NEEDLESS.split():
            draft.left.append(f"filter {name}")


def _filters(chain: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(chain, str):
        for step in chain.split(","):
            name, _, argument = step.strip().partition(":")
            yield name, argument
        return
    for step in chain if isinstance(chain, list) else [chain] if chain else []:
        yield from step.items() if isinstance(step, dict) else [(as_text(step), None)]


def _narrow(name: str, given: Any, draft: Draft) -> None:
    options = Foreign(given if isinstance(given, dict) else {"selector": given})
    written = options.text("selector", "path", "query", "id", "class", "style", "tag")
    if not written:
        raise BadValueError("it has no selector")
    region = _region(name, written)
    if "within" in draft.settings:
        region = inside(draft.settings["within"], region)
    draft.carry(within=region)
    draft.left += [f"filter {name}: {key}" for key in options.unread(("method", "sort", "exclude"))]
    if excluded := options.text("exclude"):
        draft.settings.setdefault("exclude", []).append(_region(name, excluded))


def _region(name: str, written: str) -> Selector:
    if name == "element-by-id" and re.fullmatch(r"[A-Za-z][\w-]*", written):
        return f"#{written}"
    if name in _ATTRIBUTES:  # the whole attribute must match, also for a class
        return css_region(f"[{_ATTRIBUTES[name]}={json.dumps(written, ensure_ascii=False)}]")
    return _REGIONS.get(name, css_region)(written)
