"""After any edits, outages and redesigns, the changes lead from the first list to the last."""

import random
from dataclasses import replace

import pytest

from tests.support.designs import PLAIN_RULES, Watched, books, cards, page, plain, table

COLUMNS = {
    "Title": lambda book: f'<a href="/books/{book.slug}">{book.title}</a>',
    "Publisher": lambda book: book.press,
    "Price": lambda book: book.cost,
}
DESIGNS = [plain, cards, lambda items: table(items, COLUMNS)]
TOLD = ("title", "press", "price")  # a link takes a new form with each design, which is no news
STEPS = 14


def edited(chance, shelf, stock):
    """The shelf after one edit. What leaves it goes back to the stock, and may return."""
    place = chance.randrange(len(shelf))
    book, rest = shelf[place], shelf[:place] + shelf[place + 1 :]
    edit = chance.choice(["add", "remove", "roll", "price", "sale", "press", "title", "shuffle"])
    if edit in ("add", "roll") or len(shelf) < 8:
        newcomer = stock.pop(chance.choice([0, -1]))
        stock += shelf[-1:] * (edit == "roll")
        return [newcomer, *shelf[: -1 if edit == "roll" else None]]
    if edit == "remove":
        stock.append(book.at(book.price + chance.choice([0, 1])))
        return rest
    if edit == "sale":
        return [other.at(other.price * 0.9) for other in shelf]
    if edit == "shuffle":
        return chance.sample(shelf, len(shelf))
    edits = {
        "price": book.at(book.price * chance.uniform(0.6, 1.5)),
        "press": replace(book, press=f"Not {book.press}" if len(book.press) < 16 else "Oak"),
        "title": replace(book, title=f"{book.title} Again"),
    }
    return [*rest[:place], edits[edit], *rest[place:]]


def outage(chance, html):
    cut = chance.randrange(html.index("<main>"), html.index("</main>") - 30)
    down = page("<p>We are down for maintenance.</p>")
    return chance.choice([html[:cut], html[:cut] + "<b>Fatal error</b>: no memory", down])


def replayed(known, changes):
    for change in changes:
        assert (change.key in known) == (change.kind in ("changed", "removed"))
        if change.kind == "changed":
            old = {name: text for name, text in change.old_raw.items() if name in TOLD}
            assert old.items() <= known[change.key].items()
            known[change.key] |= {name: change.raw[name] for name in old}
        elif change.kind == "removed":
            del known[change.key]
        else:
            known[change.key] = {name: change.raw[name] for name in TOLD}


@pytest.mark.parametrize("seed", range(12))
def test_replaying_the_changes_gives_the_list(seed):
    chance = random.Random(seed)
    shelf, stock, design = books(10), books(60, 10), plain
    shop = Watched(design(shelf), **PLAIN_RULES)
    known = {r.key: {name: r.raw[name] for name in TOLD} for r in shop.extractor.memory.records}
    for _ in range(STEPS):
        for _ in range(chance.randrange(4)):
            shelf = edited(chance, shelf, stock)
        if chance.random() < 0.25:
            damaged = outage(chance, design(shelf))
            assert not shop.sees(damaged).trusted, damaged[-200:]
            continue
        design = chance.choice(DESIGNS) if chance.random() < 0.3 else design
        outcome = shop.sees(design(shelf))
        assert outcome.status in ("ok", "repaired"), outcome.reason
        replayed(known, outcome.changes)
        listed = sorted(tuple(values.values()) for values in known.values())
        assert listed == sorted((book.title, book.press, book.cost) for book in shelf)
