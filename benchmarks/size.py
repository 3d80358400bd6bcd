"""The largest pages must be checked within the processor limit, at twelve times a tenth's cost.

    python benchmarks/size.py [--only PART_OF_A_NAME]

Each case is one check of a page that has changed, with the pool's process and the database.
"""

import argparse
import asyncio
import gc
import os
import random
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from daemon_rig import Sites, Tree, verdict
from per_check import SELECTORS
from per_check_shop import THINGS, WORDS

from islm_watch.config.load import load_config
from islm_watch.service.checks import Checker
from islm_watch.service.pool_worker import YOUNG_OBJECTS
from islm_watch.service.watches import sync
from islm_watch.store.database import open_database

TARGET = 12
OLD = """<li class="product"><h2><a href="/item/{number}">{name}</a></h2>
<span class="price">${price}</span><span class="stock">{stock}</span>{more}</li>"""
NEW = """<article class="tile"><a href="/item/{number}">{name}</a>
<em>{stock}</em><b>${price}</b>{more}</article>"""


class Case(NamedTuple):
    records: int
    paragraphs: int  # in each
    design: str  # of the changed page
    added: int


CASES = {
    "a redesign of 19 MB": Case(2_000, 10, NEW, 0),
    "a redesign of 20,000 records": Case(20_000, 0, NEW, 0),
    "an insertion among 50,000": Case(49_999, 0, OLD, 1),
}


def item(design, number, paragraphs):
    pick = random.Random(number)
    return design.format(
        number=number,
        name=f"{' '.join(pick.choices(WORDS, k=4))} {pick.choice(THINGS)}".title(),
        price=f"{pick.uniform(20, 400):.2f}",
        stock=pick.choice(["In stock", "In stock", "Out of stock"]),
        more="".join(f"<p>{' '.join(pick.choices(WORDS, k=152))}.</p>" for _ in range(paragraphs)),
    )


def page(design, numbers, paragraphs):
    items = "".join(item(design, number, paragraphs) for number in numbers)
    return f"<html><title>Shop</title><h1>Homeware</h1><main>{items}</main></html>".encode()


async def cost(case, count):
    """CPU seconds, the page's size, and what is amiss with the result."""
    numbers = list(range(count))
    shown = [page(OLD, numbers, case.paragraphs)]
    numbers[count // 2 : count // 2] = range(count, count + case.added)
    sites, tree = Sites(lambda _path, _body: (200, shown[-1])), Tree(os.getpid())
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "watches.yaml")
        path.write_text(f"watches:\n  w:\n    delay: 0s\n    url: {sites.url(0, '/')}{SELECTORS}")
        config = load_config(path)
        with open_database(Path(folder, "watches.db")) as db:
            sync(db, config)
            async with Checker(db) as checker:
                await checker.check(config.watches["w"])
                shown.append(page(case.design, numbers, case.paragraphs))
                before = tree.cpu()
                report = await checker.check(config.watches["w"])
                spent = tree.cpu() - before
    expected = ("ok" if case.design == OLD else "repaired", case.added)
    is_right = (report.status, len(report.changes)) == expected
    return spent, len(shown[-1]), None if is_right else f"{report.status}: {report.reason}"


async def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", default="", metavar="PART_OF_A_NAME")
    only, met = parser.parse_args().only, []
    gc.set_threshold(YOUNG_OBJECTS)  # as in the daemon
    for name, case in CASES.items():
        if only in name:
            small, _, small_fault = await cost(case, case.records // 10)
            large, size, fault = await cost(case, case.records)
            title, fault = f"{name} ({size / 1e6:.1f} MB, {large:.1f} s)", fault or small_fault
            is_met = not fault and large <= TARGET * small
            figure = fault or f"{large / small:.1f} times"
            met.append(verdict(title, figure, f"at most {TARGET}", is_met))
    return not all(met)


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
