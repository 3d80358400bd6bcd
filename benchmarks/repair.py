"""The paper's experiment, a field moved within its subtree or across subtrees, and a repair's cost.

    python benchmarks/repair.py [FOLDER] [--pages N] [--seed N]

FOLDER holds saved pages (*.html, at any depth); without it, the sample pages are used. Each page
is watched from its URL alone. Then one field's element is moved in every record and stripped of
its attributes, as a new template would. A move counts only if the old rules no longer read the
page; it is right if the check vouches for exactly the records that it read before.
"""

import argparse
import random
import statistics
import time
from collections import Counter
from pathlib import Path

from lxml import etree

from islm_watch import api
from islm_watch.page.parse import parse, parse_html
from islm_watch.page.text import visible_text
from islm_watch.rules.extract import extract
from islm_watch.service.preview import settings_for

URL = "https://site.example/"
FIELDS = 5  # a watch as people write it
SHORTEST_LIST = 3
PARSE_TARGET = 100
TARGETS = {"within": 0.97, "across": 0.97}
CONTAINERS = ("div", "td", "li", "dd", "header", "footer", "article", "section")


def watch(path):
    """The page as text, and an extractor for the first few fields of its main list."""
    html = etree.tostring(
        parse(api.Document(URL, path.read_bytes())).root, method="html", encoding=str
    )
    extractor = api.learn(html, url=URL)
    rules = extractor.rules
    if rules.records is None or len(api.extract(html, extractor)) < SHORTEST_LIST:
        raise api.RuleError("no list")
    settings = settings_for(rules)
    fields = dict(list(settings["fields"].items())[:FIELDS])
    return html, api.learn(html, url=URL, records=settings["records"], fields=fields)


def field_elements(found, but):
    """The elements that the other text fields read: a move must not change what those say."""
    names = [f.name for f in found.rules.fields if f.name != but and f.type not in ("url", "image")]
    return {cell.element for name in names for cell in found.cells(name)}


def movable_fields(found):
    """Those that are the whole text of an element which they share with no other field.

    A heading above several records is no part of one, and cannot be moved within it.
    """
    for rule in found.rules.fields:
        cells = found.cells(rule.name)
        own = {cell.element for cell in cells}
        is_whole = all(c.element is not None and visible_text(c.element) == c.text for c in cells)
        if cells and is_whole and len(own) == len(cells) and own.isdisjoint(found.heads):
            others = {
                c.element for f in found.rules.fields if f is not rule for c in found.cells(f.name)
            }
            inside = {inner for element in own for inner in element.iter()}
            around = {outer for element in own for outer in element.iterancestors()}
            if inside.isdisjoint(others) and around.isdisjoint(field_elements(found, rule.name)):
                yield rule.name


def take_out(element):
    parent, before = element.getparent(), element.getprevious()
    if before is None:
        parent.text = (parent.text or "") + (element.tail or "")
    else:
        before.tail = (before.tail or "") + (element.tail or "")
    element.tail = None
    parent.remove(element)


def move_within(element, head, draw, taken):
    parent, old = element.getparent(), element.getparent().index(element)
    places = [n for n in range(len(parent)) if n != old]
    if places:
        new = places[int(draw * len(places))]
        take_out(element)
        parent.insert(new, element)
    return bool(places)


def move_across(element, head, draw, taken):
    """Into another branch of the record that can hold it."""
    own = {element.getparent(), *element.iter()}
    targets = [e for e in head.iter(*CONTAINERS) if e not in own]
    targets = [e for e in targets if next(e.iterancestors("a", "p", "svg"), None) is None]
    targets = [e for e in targets if taken.isdisjoint((e, *e.iterancestors()))]
    if targets:
        take_out(element)
        element.tag = "div" if element.tag in ("td", "th", "li", "dd", "dt") else element.tag
        targets[int(draw * len(targets))].append(element)
    return bool(targets)


def redesigned(html, rules, kind, chance):
    found = extract([parse_html(html, URL)], rules)
    names = list(movable_fields(found))
    if not names:
        return None
    name, draw = chance.choice(names), chance.random()
    move = {"within": move_within, "across": move_across}[kind]
    holders = [
        (hits[name][0].element, head)
        for hits, head in zip(found.hits, found.heads, strict=True)
        if hits[name]
    ]
    taken = field_elements(found, name)
    if not all([move(element, head, draw, taken) for element, head in holders]):  # noqa: C419
        return None
    for element, _ in holders:
        for attribute in [a for a in element.attrib if a not in ("href", "src", "datetime")]:
            del element.attrib[attribute]
    if kind == "within":
        move_headers(holders[0][0], name, found, rules, html)
    return etree.tostring(found.pages[0].root, method="html", encoding=str)


def move_headers(element, name, found, rules, html):
    """A table's header cell goes with its column."""
    before = extract([parse_html(html, URL)], rules).cells(name)[0].element
    table = next(element.iterancestors("table"), None)
    if element.tag == "td" and table is not None:
        old, new = before.getparent().index(before), element.getparent().index(element)
        for row in table.iter("tr"):
            if row not in found.heads and len(row) == len(element.getparent()):
                header = row[old]
                take_out(header)
                row.insert(new, header)


def seconds(work):
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def trial(html, extractor, kind, chance):
    """How the check ended, and its cost in bare parses; None where the move broke nothing."""
    wanted = [record.raw for record in extractor.memory.records]
    moved = redesigned(html, extractor.rules, kind, chance)
    if moved is None or extract([parse_html(moved, URL)], extractor.rules).rows == wanted:
        return None
    cost, (_, outcome) = seconds(lambda: api.repair(moved, extractor))
    data = moved.encode()
    floor = min(seconds(lambda: etree.HTML(data))[0] for _ in range(5))
    kept = [{f: v for f, v in row.items() if f not in outcome.lost_fields} for row in wanted]
    got = [
        {f: v for f, v in r.raw.items() if f not in outcome.lost_fields} for r in outcome.records
    ]
    if outcome.trusted and got != kept:
        return "wrong", cost / floor
    return "right" if outcome.status == "repaired" else "flagged", cost / floor


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument(
        "folder", nargs="?", type=Path, default=Path(__file__).parents[1] / "samples"
    )
    parser.add_argument(
        "--pages", type=int, default=200, help="at most this many, drawn by the seed"
    )
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    paths = sorted(options.folder.rglob("*.html"))
    paths = random.Random(options.seed).sample(paths, min(options.pages, len(paths)))
    tally, costs = {kind: Counter() for kind in TARGETS}, []
    for path in sorted(paths):
        try:
            html, extractor = watch(path)
        except api.IslmWatchError:
            continue
        for kind, counts in tally.items():
            name = path.relative_to(options.folder)
            if result := trial(
                html, extractor, kind, random.Random(f"{options.seed} {name} {kind}")
            ):
                counts[result[0]] += 1
                costs.append(result[1])
                if result[0] != "right":
                    print(f"{result[0]:8}{kind:7}{name}", flush=True)
    report(tally, costs)


def report(tally, costs):
    for kind, counts in tally.items():
        right, total = counts["right"], counts.total()
        share = f"{right / max(1, total):.1%}; target {TARGETS[kind]:.0%}"
        rest = f"{counts['flagged']} flagged, {counts['wrong']} wrong"
        print(f"{kind:7}{right} of {total} right ({share}), {rest}")
    if costs:
        cost = statistics.median(costs)
        print(f"a repair costs {cost:.0f} bare parses at the median (target {PARSE_TARGET})")


if __name__ == "__main__":
    main()
