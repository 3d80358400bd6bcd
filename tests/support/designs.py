"""One small bookshop in many designs, and a watch that follows it without a database."""

import random
from dataclasses import dataclass, replace

from islm_watch import api

URL = "https://shop.example/books/"
_FIRST = [
    "Salt",
    "Winter",
    "Copper",
    "Quiet",
    "Hollow",
    "Amber",
    "Northern",
    "Paper",
    "Distant",
    "Glass",
    "Iron",
    "Velvet",
]
_SECOND = [
    "Road",
    "Harbour",
    "Orchard",
    "Lantern",
    "Atlas",
    "Meadow",
    "Bridge",
    "Garden",
    "Tide",
    "Signal",
    "Archive",
]
_PRESSES = ["Heron Press", "Oak & Ash", "Millrace Books", "Tern Editions", "Lowland House"]
_TOWNS = ["Leeds", "Bristol", "Glasgow", "Cardiff", "Norwich", "Belfast"]


@dataclass(frozen=True)
class Book:
    number: int
    title: str
    price: float
    press: str
    town: str
    day: int

    @property
    def slug(self):
        return self.title.lower().replace(" ", "-")

    @property
    def cost(self):
        return f"£{self.price:.2f}"

    def at(self, price):
        return replace(self, price=round(price, 2))


def books(count=12, start=0):
    """The same number is always the same book."""
    made = []
    for number in range(start, start + count):
        chance = random.Random(number)
        title = f"The {_FIRST[number % 12]} {_SECOND[number % 11]}"
        price = chance.randrange(1200, 6000) / 100
        press, town = chance.choice(_PRESSES), chance.choice(_TOWNS)
        made.append(Book(number, title, price, press, town, 1 + number * 5 % 28))
    return made


def page(content, title="Books · Corner Shop", side=""):
    menu = "".join(
        f'<li><a href="/{w.lower()}">{w}</a></li>' for w in ("Home", "Books", "Maps", "Log in")
    )
    return (
        f'<!doctype html><html lang="en"><head><title>{title}</title></head><body>'
        f"<header><nav><ul>{menu}</ul></nav></header><main><h1>Our books</h1>{content}</main>"
        f"<aside>{side}</aside><footer><p>Open daily from nine.</p><p>Returns within a month.</p>"
        "</footer></body></html>"
    )


def listing(items, item, around='<ul class="books">{}</ul>', **frame):
    return page(around.format("".join(map(item, items))), **frame)


def plain_item(book, extra=""):
    return (
        f'<li class="book"><h2><a href="/books/{book.slug}">{book.title}</a></h2>'
        f'<span class="press">{book.press}</span><span class="price">{book.cost}</span>{extra}</li>'
    )


def plain(items):
    return listing(items, plain_item)


def card(book):
    return (
        f'<div class="tile"><a href="/p/{book.slug}.html"><img src="/i/{book.number}.jpg" alt="">'
        f'<h3>{book.title}</h3></a><p class="maker">{book.press}</p>'
        f'<div class="buy"><b>{book.cost}</b><button>Add to basket</button></div></div>'
    )


def cards(items):
    return listing(items, card, '<section class="grid">{}</section>')


def table(items, columns):
    """`columns` maps a header to a function of the book."""
    head = "".join(f"<th>{header}</th>" for header in columns)

    def row(book):
        return "<tr>" + "".join(f"<td>{cell(book)}</td>" for cell in columns.values()) + "</tr>"

    return listing(items, row, f"<table><thead><tr>{head}</tr></thead><tbody>{{}}</tbody></table>")


PLAIN_RULES = {
    "records": "li.book",
    "fields": {
        "title": "h2",
        "link": {"css": "h2 a", "attr": "href"},
        "press": ".press",
        "price": ".price",
    },
}


class Watched:
    def __init__(self, first_page, **settings):
        self.extractor = api.learn(first_page, url=URL, **settings)

    def sees(self, html, **options):
        self.extractor, outcome = api.repair(html, self.extractor, **options)
        return outcome

    @property
    def keys(self):
        return [record.key for record in self.extractor.memory.records]


def column(outcome, name):
    return [record.raw[name] for record in outcome.records]


def kinds(outcome):
    return [change.kind for change in outcome.changes]
