"""Two rule trees as one tree, with what was taken away and what was put in its place."""

import re

from textual.content import Content

from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.tui.draw.columns import hanging
from islm_watch.tui.text import fit, line
from islm_watch.tui.theme import BAD, FAINT, GOOD, MUTED, STRONG

LONGEST_NAME = 18
_CLASS_TEST = re.compile(
    r"contains\(concat\(' ',\s*normalize-space\(@class\),\s*' '\),\s*' (\S+) '\)"
)
_QUICK_TESTS = re.compile(r"@class and (?:contains\(@class, '[^']*'\) and )?\.")


def short_path(path: str) -> str:
    """For reading only: XPath's long test for a class is written as in CSS, `div[.card]`."""
    path = _CLASS_TEST.sub(r".\1", path)
    path = _QUICK_TESTS.sub(".", path).replace("/descendant::", "//")
    return path.replace("descendant-or-self::*/", "/").replace("descendant-or-self::", ".//")


def rule_diff(old: RuleTree, new: RuleTree, width: int) -> list[Content]:
    before, after = _nodes(old), _nodes(new)
    names = list(before | after)
    margin = min(LONGEST_NAME, max(line(name).cell_length for name in names)) + 1
    lines = _node("", "", fit(line("records", STRONG), margin + 3), _root(old), _root(new), width)
    for name in names:
        branch, trunk = ("└─ ", "") if name == names[-1] else ("├─ ", "│")
        label = fit(line(name, STRONG), margin)
        lines += _node(branch, trunk, label, before.get(name), after.get(name), width)
    return lines


def _node(
    branch: str, trunk: str, label: Content, old: str | None, new: str | None, width: int
) -> list[Content]:
    versions = [("  ", old, MUTED)] if old == new else [("− ", old, BAD), ("+ ", new, GOOD)]
    bodies = [
        text
        for sign, rule, style in versions
        if rule is not None
        for text in hanging(
            Content.styled(sign, style), line(rule, style), width - len(branch) - label.cell_length
        )
    ]
    first = Content.styled(branch, FAINT) + label
    later = fit(Content.styled(trunk or " ", FAINT), first.cell_length)
    return [(later if index else first) + body for index, body in enumerate(bodies)]


def _root(tree: RuleTree) -> str:
    what = short_path(tree.records or "") or (
        "each paragraph" if tree.text else "the page is one record"
    )
    return f"{what} within {short_path(tree.within)}" if tree.within else what


def _nodes(tree: RuleTree) -> dict[str, str]:
    nodes = {field.name: _field(field) for field in tree.fields}
    return nodes | ({"(key)": ", ".join(tree.key)} if tree.key else {})


def _field(field: FieldRule) -> str:
    if field.lost:
        return "lost: no longer on the page"
    pattern = f" matching /{field.regex}/" if field.regex else ""
    return f"{short_path(field.path)}{pattern} ({field.type})"
