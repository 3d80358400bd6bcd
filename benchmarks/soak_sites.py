"""Shops that change, fail and get redesigned, and that know which alerts they are owed."""

import json
import random
from collections import Counter, defaultdict
from zlib import crc32

from per_check_shop import THINGS, WORDS

# The chance of each at a request.
CHANGE, OUTAGE, REDESIGN = 0.2, 0.02, 0.004
PAGE_FAILURE = 0.15
ITEMS = 12
DESIGNS = [
    (
        '<ul class="products">{}</ul>',
        '<li class="product"><h2><a href="{link}">{title}</a></h2>'
        '<span class="price">${price}.00</span></li>',
    ),
    (
        "<table><thead><tr><th>Item</th><th>Price</th></tr></thead><tbody>{}</tbody></table>",
        '<tr><td><a href="{link}">{title}</a></td><td>${price}.00</td></tr>',
    ),
    (
        '<section class="grid">{}</section>',
        '<article class="card"><div class="cost"><b>${price}.00</b></div>'
        '<h3><a class="name" href="{link}">{title}</a></h3></article>',
    ),
]
FRAME = """<!doctype html><html><head><title>Homeware</title></head><body>
<nav><a href="/">Home</a> <a href="/about">About</a></nav><main><h1>All homeware</h1>{}</main>
<footer>Visit {}</footer></body></html>"""
ITEM_PAGE = """<h2>{title}</h2><dl><dt>Weight</dt><dd class="weight">{weight}</dd>
<dt>Made in</dt><dd>Portugal</dd></dl>"""
MAINTENANCE = b"<html><title>Maintenance</title><h1>Down for maintenance</h1>Back soon.</html>"


def weight_of(title):
    return 100 + crc32(title.lower().encode()) % 900


class Shop:
    """An item changes again only once its last change has been delivered, so none can be missed."""

    def __init__(self, number, seed):
        self.owed = set()  # (kind, title, price)
        self.made = set()
        self.events = Counter()
        self.has_baseline = self.frozen = False
        self._number, self._chance = number, random.Random(f"{seed} {number}")
        names = [f"{a} {b} {thing}".title() for a in WORDS for b in WORDS for thing in THINGS]
        self._titles = iter(self._chance.sample(names, 1000))
        self._items = [self._new_item() for _ in range(ITEMS)]
        self._design = self._down_for = self._visits = 0

    def visit(self):
        self._visits += 1
        if self.has_baseline and not self.frozen:
            self._move_on()
        if self._down_for:
            self._down_for -= 1
            return self._chance.choice([(503, b"Unavailable"), (200, MAINTENANCE), (200, b"")])
        outer, inner = DESIGNS[self._design]
        items = "".join(inner.format(**item) for item in self._items)
        return 200, FRAME.format(outer.format(items), self._visits // 3).encode()

    def item_page(self, slug):
        if not self.frozen and self._chance.random() < PAGE_FAILURE:
            self.events["failed record pages"] += 1
            return 500, b"Something went wrong"
        title = slug.replace("-", " ").title()
        return 200, FRAME.format(ITEM_PAGE.format(title=title, weight=weight_of(title)), 0).encode()

    def _move_on(self):
        if self._chance.random() < CHANGE:
            self._change()
        if not self._down_for and self._chance.random() < OUTAGE:
            self._down_for = self._chance.randint(1, 3)
            self.events["outages"] += 1
        if self._chance.random() < REDESIGN:
            self._design = (self._design + self._chance.randint(1, 2)) % len(DESIGNS)
            self.events["redesigns"] += 1

    def _change(self):
        item = self._chance.choice(self._items)
        if any(title == item["title"] for _, title, _ in self.owed):
            return
        if self._chance.random() < 0.6:
            kind = "changed"
            item["price"] += self._chance.randint(1, 5)
        elif len(self._items) > ITEMS:
            kind = "removed"
            self._items.remove(item)
        else:
            kind, item = "added", self._new_item()
            self._items.insert(self._chance.randrange(ITEMS), item)
        self.owed.add((kind, item["title"], item["price"]))
        self.made.add((kind, item["title"], item["price"]))

    def _new_item(self):
        title = next(self._titles)
        link = f"/shop/{self._number}/{title.lower().replace(' ', '-')}"
        return {"title": title, "link": link, "price": self._chance.randrange(20, 400)}


class World:
    """The shops, and the webhook that receives their alerts."""

    def __init__(self, count, seed):
        self.shops = {f"shop-{number}": Shop(number, seed) for number in range(count)}
        self.ids = defaultdict(set)  # for each delivered change: (alert id, change id)
        self.receipts = Counter()  # by alert id
        self.digests = defaultdict(set)  # by id: the bodies that came under it
        self.followed, self.misread = Counter(), []

    def answer(self, path, body):
        if path.startswith("/shop/"):
            number, slug = path.split("/")[2:]
            return self.shops[f"shop-{number}"].item_page(slug)
        if path != "/hook":
            return self.shops[path[1:]].visit()
        sent = json.loads(body)
        self.receipts[sent["id"]] += 1
        if sent["kind"] == "digest":
            self.digests[sent["id"]].add(hash(body))
        for alert in sent.get("alerts", [sent]):
            for change in alert["changes"]:
                what = (change["kind"], change["values"]["title"], change["values"]["price"])
                self.ids[alert["watch"], what].add((sent["id"], change["id"]))
                self.shops[alert["watch"]].owed.discard(what)
                if "weight" in change["values"]:
                    self._judge_weight(alert["watch"], change)
        return 200, b""

    def _judge_weight(self, watch, change):
        """A new record's alert has waited for its page, or says that it gave up."""
        weight = change["values"]["weight"]
        self.followed["unread" if weight is None else "read"] += 1
        may_lack = change["kind"] != "added" or "unread" in change
        if weight != weight_of(change["values"]["title"]) and not (weight is None and may_lack):
            self.misread.append((watch, change))

    def undelivered(self):
        return [(name, what) for name, shop in self.shops.items() for what in list(shop.owed)]

    def invented(self):
        return [(name, what) for name, what in self.ids if what not in self.shops[name].made]

    def differing_digests(self):
        return [id_ for id_, bodies in self.digests.items() if len(bodies) > 1]

    def under_two_ids(self):
        return [change for change, ids in self.ids.items() if len(ids) > 1]
