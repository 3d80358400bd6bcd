"""A shop on loopback with a watch on it, driven through the real commands."""

import json
import sys
from html import escape

import yaml
from click.testing import CliRunner

from islm_watch.cli.main import cli
from tests.support.receivers import Hook

GOODS = {
    "Cedar Lamp": "$356.99",
    "Walnut Desk": "$1,240.00",
    "Linen Curtain": "$64.50",
    "Copper Kettle": "$88.00",
    "Wool Blanket": "$129.95",
    "Birch Stool": "$45.00",
    "Stone Planter": "$72.25",
    "Glass Carafe": "$58.40",
}
RULES = {
    "records": "li.product",
    "fields": {
        "title": "h2",
        "link": {"css": "h2 a", "attr": "href", "type": "url"},
        "price": {"css": ".price", "type": "price"},
    },
    "key": "link",
}
CARD = (
    '<li class="product"><h2><a href="{link}">{title}</a></h2>'
    '<b class="price">{price}</b>{more}</li>'
)
NEW_CARD = '<li class="tile"><a class="name" href="{link}">{title}</a><p><em>{price}</em></p></li>'


def framed(content):
    return f"""<!doctype html><html lang="en"><head><title>Larch and Loom</title></head><body>
    <header><nav><a href="/">Home</a> <a href="/about">About</a> <a href="/help">Help</a></nav>
    </header><main><h1>Things for the home</h1>{content}</main>
    <footer>Larch and Loom makes furniture and fabrics in small runs.</footer></body></html>"""


def listing(goods, card=CARD, more=""):
    cards = (
        card.format(link=f"/p/{slug(title)}", title=escape(title), price=price, more=more)
        for title, price in goods.items()
    )
    return framed(f"<ul>{''.join(cards)}</ul>")


def slug(title):
    return "".join(filter(str.isalnum, title)).lower()


class WatchedShop:
    def __init__(self, site, folder):
        self.site, self.folder = site, folder
        self.config, self.db = folder / "watches.yaml", folder / "watches.db"
        self.hook = Hook(site)
        self.url = self.show(listing(GOODS))
        self.configure()

    def configure(self, rules=RULES, others=None, **settings):
        defaults = {"delay": "0s", "robots": False, "notify": [{"webhook": self.hook.url}]}
        watches = {"shop": {"url": self.url, **rules, **settings}, **(others or {})}
        config = {"workers": 1, "defaults": defaults, "watches": watches}
        self.config.write_text(yaml.safe_dump(config, sort_keys=False), encoding="utf-8")

    def show(self, page, status=200):
        return self.site.serve("/shop", page, status=status)

    def check(self, goods=None, page=None, status=200):
        """Change the page, check it, and give the webhook's bodies."""
        if goods is not None or page is not None:
            self.show(listing(goods) if page is None else page, status)
        result = self.run("check", "shop", "--json")
        self.report = json.loads(result.stdout)
        return self.hook.take()

    def run(self, *arguments):
        arguments = ["--config", str(self.config), *map(str, arguments)]
        return CliRunner().invoke(cli, arguments, catch_exceptions=False)

    def data(self, *arguments):
        return json.loads(self.run(*arguments, "--format", "json").stdout)

    def command(self, *arguments):
        """For a process of its own."""
        return [sys.executable, "-m", "islm_watch", "--config", str(self.config), *arguments]


def news(bodies):
    return [(c["kind"], c["values"].get("title")) for body in bodies for c in body["changes"]]
