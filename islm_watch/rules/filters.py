"""The conditions by which a user's `records` selector leaves some of a list's items out."""

import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec.structs import replace

from islm_watch.rules.tree import RuleTree

_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|\band\b|.""", re.DOTALL)
_STRING = re.compile(r"""'[^']*'|"[^"]*\"""")
# It says what kind of element this is, rather than what state the item is in.
_NAMING = re.compile(r"@(?:class|id|itemtype|itemprop|role|data-(?:test|qa|cy)[\w-]*)(?![\w-])")
_LOOKS_FURTHER = re.compile(r"\[|/|(?<!self)::|\bnot\s*\(")
_PRESENCE = re.compile(r"@[\w-]+|self::.*")
_POSITION = re.compile(r"[\d\s+-]*(?:last\(\)[\d\s+-]*)?")


def unfiltered(rules: RuleTree) -> RuleTree:
    """The rules, taking every item of the list: without filters, and with no field required."""
    fields = tuple(replace(rule, required=False) for rule in rules.fields)
    return replace(rules, records=rules.records and without_filters(rules.records), fields=fields)


@lru_cache(maxsize=256)
def without_filters(path: str) -> str:
    """Each step keeps the first condition that names its element, and a position on the way."""
    pieces: list[str] = []
    name: set[str] | None = None
    for text, is_predicate in _pieces(path):
        if not is_predicate:
            pieces.append(text)
            name = None
            continue
        for condition in _conditions(text):
            bare = _STRING.sub("", condition)
            names = bool(_NAMING.search(bare)) and not _LOOKS_FURTHER.search(bare)
            if _PRESENCE.fullmatch(bare) or _POSITION.fullmatch(bare):
                pieces.append(f"[{condition}]")
            elif names:  # one class of CSS may have become several conditions
                words = {text[1:-1].strip() for text in _STRING.findall(condition)} - {""}
                name = name or words
                pieces += [f"[{condition}]"] * (words == name)
    return "".join(pieces)


def filters_of(path: str) -> list[str]:
    """The conditions on the records themselves that ask for, or rule out, a word or a class."""
    last: list[str] = []
    for text, is_predicate in _pieces(path):
        last = [*last, *_conditions(text)] if is_predicate else last if text in ("", ")") else []
    plain = without_filters(path)
    return [one for one in last if _STRING.search(one) and f"[{one}]" not in plain]


def _pieces(path: str) -> Iterator[tuple[str, bool]]:
    """The outermost predicates, and the stretches between them."""
    depth, start = 0, 0
    for token in _TOKEN.finditer(path):
        depth += (token[0] == "[") - (token[0] == "]")
        if (token[0], depth) in (("[", 1), ("]", 0)):
            if text := path[start : token.start()]:
                yield text, token[0] == "]"
            start = token.end()
    yield path[start:], False


def _conditions(predicate: str) -> list[str]:
    """What the predicate joins by `and`, without the brackets around each."""
    text, depth, cuts, is_wrapped = predicate.strip(), 0, [], True
    for token in _TOKEN.finditer(text):
        depth += (token[0] in ("(", "[")) - (token[0] in (")", "]"))
        is_wrapped = is_wrapped and (depth > 0 or token.end() == len(text))
        if token[0] == "and" and not depth and text[token.start() - 1] in " )]'\"":
            cuts.append(token.span())
    if cuts:
        start, end = cuts[0]
        return _conditions(text[:start]) + _conditions(text[end:])
    return _conditions(text[1:-1]) if is_wrapped and text.startswith("(") else [text]
