"""One rewriting that explains a whole column: the site has a new style, and the things are as ever.

A record whose difference the rewriting does not explain has really changed.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from islm_watch.identity import bare_text, plain_link, spelling
from islm_watch.rules.sameness import Sameness, Wording
from islm_watch.rules.tree import FieldRule, RuleTree

Column = Mapping[int, tuple[Wording, Wording]]  # the old and new value of each known record
Edit = tuple[frozenset[str], frozenset[str]]  # the words taken out, and those put in

_FEWEST = 3  # records that show a rewriting to be a rule
_NEARLY_ALL = 0.9
_IDS = ("id", "uuid")
_LABEL = re.compile(r"^[^\d:：]{1,30}[:：]\s*")
_ELLIPSIS = re.compile(r"\s*(?:\.\.\.|…|\[…\])$")
_VERSION = re.compile(r"\d+(?:[._-]\d+)*")
_RELEASE = re.compile(r"\d+(?:\.\d+)+")
_FILE = re.compile(r"[^/]+\.(?!(?:s?html?|php|aspx?|jsp)$)[a-z][a-z\d]{0,7}$", re.IGNORECASE)
_TOKEN = re.compile(r"(?=.*\d)(?=.*[a-z])(?!v?\d+\.\d)[^\s]+|\d{8,}", re.IGNORECASE)
_PIECE = re.compile(r"[^\W_]+")


def may_be_rewritten(rule: FieldRule, *, redesigned: bool) -> bool:
    """Outside a repair, only links and ids can change in form alone."""
    return redesigned or rule.type in ("url", "image") or rule.name.lower() in (*_IDS, "guid")


def explained(
    rule: FieldRule, column: Column, moved: set[int], sameness: Sameness, *, redesigned: bool
) -> set[int]:
    """Those of the `moved` records whose difference is one of form."""
    if rule.type in ("url", "image"):
        return _relinked(rule, column, moved, redesigned)
    if not redesigned:
        return set()
    agreeing = {i for i in moved if sameness.says_as_much(rule, *column[i])}
    if rule.type == "text":
        plain = {i for i in moved if _is_relabelled(*column[i])}
        redated = agreeing if 2 * len(agreeing) > len(column) else set()
        dates = _reworded(FieldRule(rule.name, "", "date"), column, redated, moved, sameness)
        rest = _reworded(rule, column, moved, moved, sameness) or _recut(column, moved)
        return plain | dates | rest
    return _reworded(rule, column, agreeing, moved, sameness)


def is_renumbered(rule: FieldRule, rules: RuleTree, column: Column, moved: set[int]) -> bool:
    """A feed or an API has given all of its entries new ids. Their links still name them."""
    is_linked = rule.name.lower() in _IDS and "url" in rules.types.values()
    is_all = len(moved) >= max(_FEWEST, _NEARLY_ALL * len(column))
    return is_all and (is_linked or rule.name.lower() == "guid")


def _is_relabelled(old: Wording, new: Wording) -> bool:
    """The same letters and figures, but for a label in front or an end that is cut off."""
    texts = old.text, new.text
    shorter, longer = sorted(texts, key=len)
    if _ELLIPSIS.search(shorter):
        return bare_text(longer).startswith(bare_text(_ELLIPSIS.sub("", shorter)))
    if _VERSION.findall(old.text) != _VERSION.findall(new.text):
        return False
    return bare_text(shorter) in (bare_text(longer), bare_text(_LABEL.sub("", longer)))


def _reworded(
    rule: FieldRule, column: Column, candidates: set[int], moved: set[int], sameness: Sameness
) -> set[int]:
    """The same words were put in or taken out everywhere."""
    words = {i: [Counter(sameness.words_beside(rule, w.text)) for w in column[i]] for i in column}
    edits: dict[int, Edit] = {
        i: (frozenset(words[i][0] - words[i][1]), frozenset(words[i][1] - words[i][0]))
        for i in candidates
    }
    is_typed = rule.type != "text"
    unworded = {i for i, edit in edits.items() if is_typed and not any(edit)}
    if len(column) < _FEWEST:
        return {i for i, edit in edits.items() if is_typed and not all(edit)}
    if not edits:
        return set()
    (taken, put), _ = Counter(edits.values()).most_common(1)[0]
    alike = {i for i, edit in edits.items() if edit == (taken, put)}
    # A record that kept its text speaks against the rewriting, unless that had nothing to take.
    kept = [i for i in column if i not in moved]
    is_whole = all(taken and not taken <= words[i][0].keys() for i in kept)
    replaces_value = (
        taken and put and not is_typed and all(words[i][0].keys() == taken for i in alike)
    )
    is_refigured = all(any(map(str.isdigit, "".join(side))) for side in (taken, put))
    is_rule = len(alike) >= _FEWEST and 2 * len(alike) > len(column) - len(kept)
    return unworded | (
        alike if is_rule and is_whole and not (replaces_value or is_refigured) else set()
    )


def _recut(column: Column, moved: set[int]) -> set[int]:
    """The field now takes more of each record's text, or less of it."""
    texts = {i: [bare_text(w.text) for w in column[i]] for i in column}
    for inner in (0, 1):
        held = {i for i, pair in texts.items() if pair[inner] in pair[1 - inner]}
        is_most = len(held & moved) >= max(_FEWEST, len(column) / 2)
        is_varied = 2 * len({texts[i][inner] for i in held}) > len(held)
        if is_most and is_varied and len(held) >= _NEARLY_ALL * len(column):
            return held & moved
    return set()


def _relinked(rule: FieldRule, column: Column, moved: set[int], redesigned: bool) -> set[int]:
    links = {i: (plain_link(old.text), plain_link(new.text)) for i, (old, new) in column.items()}
    holders = [Counter(pair[side] for pair in links.values()) for side in (0, 1)]
    # `?ref=` tracks the visit, unless it is all that tells links apart.
    forms = [{spelling(pair[side].text, "url") for pair in column.values()} for side in (0, 1)]
    is_named_by_it = any(2 * len(h) <= len(f) for h, f in zip(holders, forms, strict=True))
    tracked = {i for i in moved if links[i][0] == links[i][1] and not is_named_by_it}
    others = moved - tracked
    if len(others) < min(_FEWEST, len(column) if redesigned else _FEWEST):
        return tracked
    if 2 * len(others) < len(column):
        return tracked
    were, are = ([links[i][side] for i in others] for side in (0, 1))
    is_new_scheme = _scheme(were) != _scheme(are)
    paths = Counter(link.partition("?")[0] for link in were)
    return tracked | {
        i
        for i in others
        if (redesigned and rule.type == "image")
        or (paths[links[i][0].partition("?")[0]] == 1 and _has_new_token(*links[i]))
        or _has_new_form(*links[i], is_new_scheme, may_be_file=redesigned or rule.type == "image")
    }


def _has_new_token(old: str, new: str) -> bool:
    """The same address with another signature or cache key, which no version number is like."""
    (path, _, was), (new_path, _, now) = (link.partition("?") for link in (old, new))
    were, are = (dict(p.partition("=")[::2] for p in re.split("[&#]", q) if p) for q in (was, now))
    changed = (name for name in were.keys() & are.keys() if were[name] != are[name])
    return path == new_path and all(
        _TOKEN.fullmatch(were[name]) or _TOKEN.fullmatch(are[name]) for name in changed
    )


def _has_new_form(old: str, new: str, is_new_scheme: bool, *, may_be_file: bool) -> bool:
    """Not the next version of a download, and not another page of the same kind."""
    paths = [link.partition("?")[0] for link in (old, new)]
    if _VERSION.sub("", old) == _VERSION.sub("", new) or paths[0] == paths[1]:
        return False
    releases = [set(_RELEASE.findall(link.partition("/")[2])) for link in (old, new)]
    if all(releases) and releases[0] != releases[1]:
        return False
    files = [_FILE.findall(path.partition("/")[2]) for path in paths]
    if all(files):
        return may_be_file and files[0] == files[1]
    were, are = (set(_PIECE.findall(link)) for link in (old, new))
    return is_new_scheme or were <= are or are <= were


def _scheme(links: Sequence[str]) -> list[str]:
    """The pieces that the links all begin with, and that are no part of what names each."""
    pieces = (
        _VERSION.sub("", link.partition("#")[0]).replace("?", "/").split("/") for link in links
    )
    rows = [[piece.partition("=")[0] for piece in row if piece] for row in pieces]
    shared = []
    for level in zip(*(row[:-1] or row for row in rows), strict=False):
        if len(set(level)) > 1:
            break
        shared.append(level[0])
    return shared
