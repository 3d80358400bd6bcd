"""Patterns that keep an example's part of a text, and the like part of the texts beside it."""

import re
from collections.abc import Iterator

from islm_watch.values.model import FieldType

_TOKEN = re.compile(r"[^\W\d_]+|\d+|\S")
_NUMBER = r"[-−+]?\d+(?:[.,']\d+|\s\d{3}(?!\d))*"
_AMOUNT = re.compile(_NUMBER)
_CONTEXT = 2  # tokens on either side that a pattern may hold on to
_MOST_SHAPED = 12  # tokens; a longer value is free text, which has no shape


def patterns_for(text: str, span: tuple[int, int], kind: FieldType) -> list[str]:
    """Those that give exactly the span, the likeliest to hold on other texts first."""
    value = text[slice(*span)]
    lefts = _contexts(_TOKEN.findall(text[: span[0]]), is_left=True)
    rights = _contexts(_TOKEN.findall(text[span[1] :]), is_left=False)
    patterns = []
    for shape in _shapes(value, kind):
        patterns += [f"{left}({shape})" for left in lefts]
        patterns += [f"({shape}){right}" for right in rights] + [f"({shape})"]
    patterns += [f"{left}(.+?){right}" for left in lefts for right in rights]
    patterns += [f"^.*{left}(.+?){right}" for left in lefts if left != "^" for right in rights]
    patterns += [f"^(.+){right}" for right in rights]
    patterns += [f"{left}(\\S+)" for left in lefts] + [f"(\\S+){right}" for right in rights]
    return [p for p in patterns if (found := re.search(p, text)) and found[1].strip() == value]


def _contexts(tokens: list[str], *, is_left: bool) -> list[str]:
    if not tokens:
        return ["^" if is_left else "$"]
    contexts = []
    for size in range(1, min(_CONTEXT, len(tokens)) + 1):
        near = tokens[-size:] if is_left else tokens[:size]
        body = r"\s*".join(r"\d+" if token.isdigit() else _literal(token) for token in near)
        spaced = [rf"\s{body}\s"] if near in (["-"], ["/"]) else []  # also inside words and dates
        contexts += [*spaced, rf"{body}\s*" if is_left else rf"\s*{body}"]
    if len(tokens) <= _MOST_SHAPED and any(map(str.isdigit, tokens)):
        shape = r"\s*".join(map(_token_shape, tokens))
        contexts.append(rf"^{shape}\s*" if is_left else rf"\s*{shape}$")
    return contexts


def _literal(token: str) -> str:
    return rf"\b{token}\b" if token.isascii() and token.isalpha() else re.escape(token)


def _shapes(value: str, kind: FieldType) -> Iterator[str]:
    if kind in ("number", "price") and (amount := _AMOUNT.search(value)):
        before, after = value[: amount.start()].strip(), value[amount.end() :].strip()
        yield r"\s*".join(filter(None, [re.escape(before), _NUMBER, re.escape(after)]))
    elif any(map(str.isdigit, value)) and len(tokens := _TOKEN.findall(value)) <= _MOST_SHAPED:
        yield r"\s*".join(map(_token_shape, tokens)).replace(r"\s*\.", r"\.")
        if kind == "date":  # "May" is never shortened, so it has no full stop
            yield r"\.?\s*".join(_token_shape(token) for token in tokens if token != ".")


def _token_shape(token: str) -> str:
    return r"\d+" if token.isdigit() else r"[^\W\d_]+" if token.isalpha() else re.escape(token)
