"""All the places that a route leads to. A route made for one place may well pass another first."""

from collections.abc import Sequence

from islm_watch.mining.column_routes import LAST_CHILD, TELLING_TAGS, Place
from islm_watch.mining.steps import name_test


def strays(places: Sequence[Place]) -> dict[Place, list[str]]:
    """For each place, the paths that were made for other places and lead to this one too."""
    offered = {path for place in places for path, _ in place.routes}
    anchors = {place.way.anchor[0] for place in places if place.way.anchor}
    leading: dict[Place | None, list[str]] = {}
    above: dict[Place | None, list[str]] = {}  # the anchors at and above a place
    found = {}
    for place in places:
        own = [path for path, _ in place.routes]
        outer = above.get(place.parent, [])
        paths = _paths_to(place, leading[place.parent], outer) if place.parent else []
        found[place] = [p for p in dict.fromkeys(paths) if p in offered and p not in own]
        if place.children:
            leading[place] = own + found[place]
            above[place] = outer + [path for path in leading[place] if path in anchors]
    return found


def _paths_to(place: Place, to_parent: list[str], anchors: list[str]) -> list[str]:
    look, start = place.look, place.way.start[0]
    steps = (look.step, LAST_CHILD) if look.is_last else (look.step,)
    paths = [path + step for path in to_parent for step in steps]
    if look.tag in TELLING_TAGS:
        paths += [f"{anchor}//{look.tag}" for anchor in anchors]
    tests = (name_test(look.tag), "*")
    return paths + [f"{start}//{test}[{hook.predicate}]" for hook in look.hooks for test in tests]
