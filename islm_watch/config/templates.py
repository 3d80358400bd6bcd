"""An alert's optional wording: text with {placeholders}, and nothing that can be executed."""

import re
from collections.abc import Collection, Mapping

from islm_watch.errors import IslmWatchError

TITLE_NAMES = ("watch", "count", "summary")
LINE_NAMES = ("watch", "kind", "item", "link", "change")  # a field of the same name wins

_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([^{}]*)\}|[{}]")


class TemplateError(IslmWatchError):
    """A template names something that an alert does not have."""


def check_template(text: str, fields: Collection[str] | None, title: bool = False) -> None:
    """`fields` is None while they are unknown. A title is for the whole check, and has none."""
    own, fields = (TITLE_NAMES, ()) if title else (LINE_NAMES, fields)
    for found in _PLACEHOLDER.finditer(text):
        if found[0] in ("{", "}"):
            raise TemplateError(f"a lone {found[0]} in the template; write it twice to show it")
        if found[1] is None or fields is None:
            continue
        name = found[1].strip()
        if name not in own and name.removeprefix("old.") not in fields:
            choices = ", ".join(f"{{{name}}}" for name in dict.fromkeys([*fields, *own]))
            raise TemplateError(f"the template's {found[0]} is unknown; it may use {choices}")


def fill(text: str, values: Mapping[str, str]) -> str:
    """In one pass, so that braces from a page stay text. An unknown name stays as it is."""
    return _PLACEHOLDER.sub(
        lambda found: found[0][0] if found[1] is None else values.get(found[1].strip(), found[0]),
        text,
    )
