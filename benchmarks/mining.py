"""The cost of mining against a bare lxml parse, and how it grows with the page.

    python benchmarks/mining.py [FOLDER [--pages N]]

FOLDER holds saved pages (*.html, at any depth); without it, generated shop pages are used.
"""

import argparse
import cProfile
import gc
import statistics
import sys
import time
import tracemalloc
from pathlib import Path

from lxml import etree

from islm_watch.errors import PageError
from islm_watch.learn.fields import choose_fields
from islm_watch.page.document import Document
from islm_watch.page.html_tree import MAX_DEPTH
from islm_watch.page.parse import parse, parse_html
from islm_watch.scoring.ranking import find_lists

PARSE_TARGET = 20
GROWTH_TARGET = 12  # for ten times the page
RUNS = 5  # the least of these counts: a busy machine only ever adds


def card(n):
    sale = f'<del class="old-price">${n % 90 + 20}.00</del>' if n % 4 == 0 else ""
    return (
        f'<li class="product post-{n}"><a href="/items/{n}"><img src="/pictures/{n}.jpg"></a>'
        f'<h3 class="product-title"><a href="/items/{n}">Copper kettle, pattern {n}</a></h3>'
        f'<p class="summary">Beaten by hand from sheet number {n * 7}, and tinned inside.</p>'
        f'<div class="offer">{sale}<span class="price">${n % 90 + 9}.50</span></div></li>\n'
    )


def entry(n):
    return f'<li><a href="/notes/{n}">Note on pattern {n}</a> <span>{n % 50} replies</span></li>'


def shop(records):
    menu = "".join(f'<li class="entry"><a href="/c/{n}">Shelf {n}</a></li>\n' for n in range(40))
    cards = "".join(map(card, range(records)))
    return f"<nav><ul>{menu}</ul></nav><ul>{cards}</ul><footer><ul>{menu}</ul></footer>"


def many_lists(count):
    """No two lists share a class, so that nothing is merged and no name is met twice."""
    return "".join(
        f"<ul>{''.join(map(card, range(3 * n, 3 * n + 3)))}</ul>".replace("product", f"kind{n}")
        for n in range(count)
    )


def thread(depth):
    """Each reply stands inside the one before."""
    return "".join(
        f'<div class="reply"><p><b>Guest {n}</b> on day {n}</p><p>Answer <i>{n}</i></p>'
        for n in range(depth)
    )


def buried(depth):
    """Every level of the nesting has a list of its own."""
    return "".join(f"<div><ul>{entry(2 * n)}{entry(2 * n + 1)}</ul>" for n in range(depth))


DEEPEST = (MAX_DEPTH - 10) // 10
SHAPES = {
    "wide, one list": (shop, 100),
    "wide, many lists": (many_lists, 40),
    "deep, nested replies": (thread, DEEPEST),
    "deep, a list a level": (buried, DEEPEST),
}


def cpu_of(work, runs=RUNS):
    """With the cycle collector off, as `timeit` has it: its cost depends on the whole heap."""
    times = []
    for _ in range(runs):
        gc.disable()
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
        gc.enable()
    return min(times)


def memory_of(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def calls_of(work):
    """A measure of the work done that neither the CPU's cache nor a busy machine moves."""
    profile = cProfile.Profile()
    profile.runcall(work)
    return sum(entry.callcount for entry in profile.getstats())


def with_fields(page):
    return [choose_fields(page, best.blocks) for best in find_lists(page)[:1]]


def costs_over_parse(body):
    page = parse(Document("https://example.org/", body))
    bare = cpu_of(lambda: etree.fromstring(body, etree.HTMLParser()))
    return {
        "lists, as published": cpu_of(lambda: find_lists(page, method="published"), 2) / bare,
        "lists": cpu_of(lambda: find_lists(page), 2) / bare,
        "lists, and the best one's fields": cpu_of(lambda: with_fields(page), 2) / bare,
    }


def report_costs(bodies):
    costs = []
    for body in bodies:
        try:
            costs.append(costs_over_parse(body))
        except PageError as error:
            print(f"skipped a page: {error}", file=sys.stderr)
    if not costs:
        sys.exit("no pages to measure")
    print(f"times a bare lxml parse, median of {len(costs)} pages (target {PARSE_TARGET})")
    for name in costs[0]:
        print(f"  {name:36}{statistics.median(cost[name] for cost in costs):6.1f}")


def growth(mine, smalls, large):
    """Ten small pages against one large, so that neither side fits the CPU's cache better."""
    times = [
        (cpu_of(lambda: list(map(mine, smalls)), 1), cpu_of(lambda: [mine(large)], 1))
        for _ in range(RUNS)
    ]
    tenfold, once = map(min, zip(*times, strict=True))
    exact = [
        measure(lambda: mine(large)) / measure(lambda: mine(smalls[0]))
        for measure in (memory_of, calls_of)
    ]
    return "".join(f"{ratio:6.1f}" for ratio in (10 * once / tenfold, *exact))


def report_growth():
    print(f"ten times the page: time, memory and calls (target {GROWTH_TARGET})")
    print(f"  {'':24}{'lists':>18}{'with fields':>22}")
    for name, (write, size) in SHAPES.items():
        smalls, large = [parse_html(write(size)) for _ in range(10)], parse_html(write(10 * size))
        ratios = [growth(mine, smalls, large) for mine in (find_lists, with_fields)]
        print(f"  {name:24}" + "    ".join(ratios))


def saved_pages(folder, most):
    """A sample is spread evenly over the folder, and is the same each time."""
    paths = sorted(folder.rglob("*.html"))
    count = min(most or len(paths), len(paths))
    return (paths[n * len(paths) // count].read_bytes() for n in range(count))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--pages", type=int, metavar="N", help="measure a sample of the folder")
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    if options.folder:
        report_costs(saved_pages(options.folder, options.pages))
    else:
        report_costs(shop(records).encode() for records in range(10, 100, 10))
    report_growth()


if __name__ == "__main__":
    main()
