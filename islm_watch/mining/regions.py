"""The parts of a page that its own markup calls furniture: menus, footers, sidebars."""

import re

from islm_watch.mining.survey import Survey

_FURNITURE_TAGS = frozenset({"nav", "footer", "aside", "header", "menu", "dialog"})
_FURNITURE_ROLES = frozenset(
    {"navigation", "contentinfo", "complementary", "banner", "menu", "menubar", "dialog", "tablist"}
)
_FURNITURE_NAME = re.compile(
    r"nav(?!y)|menu|footer|side-?bar|breadcrumb|paginat|pager|filter|facet|refine|dropdown|modal"
    r"|related|recommend|similar|carousel|cookie|consent"
)
_MAIN_SHARE = 0.6  # of the page's text: "has-sidebar" on an element this large names the layout


def furniture_of(survey: Survey) -> list[bool]:
    """For each node, whether it stands in furniture or is hidden."""
    contour = survey.contour
    ends, text, pieces = contour.ends, survey.text, survey.pieces
    flags = [False] * len(ends)
    verdicts: dict[str, bool] = {}
    skip_until = 0
    for node in survey.shown:
        end = ends[node]
        if node < skip_until or pieces[end] - pieces[node] < 2:
            continue
        element = contour.elements[node]
        if (
            contour.tags[node] not in _FURNITURE_TAGS
            and element.get("role") not in _FURNITURE_ROLES
        ):
            name = f"{element.get('id', '')} {element.get('class', '')}"
            if name not in verdicts:
                verdicts[name] = bool(_FURNITURE_NAME.search(name.lower()))
            hidden = element.get("hidden") is not None or "display:none" in element.get(
                "style", ""
            ).replace(" ", "")
            if not (verdicts[name] or hidden) or text[end] - text[node] > _MAIN_SHARE * text[-1]:
                continue
        flags[node:end] = [True] * (end - node)
        skip_until = end
    return flags
