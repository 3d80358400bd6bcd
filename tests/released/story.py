"""The sites, watches and commands with which a release is recorded, and later held to its word.

Recordings depend on these pages to the byte, so add to this file but change nothing in it.
"""

import json

import click
from click.testing import CliRunner

from islm_watch.cli.main import cli

LAMPS = {
    "Cedar Lamp": "35.50",
    "Harbour Lantern": "129.00",
    "Slate Uplighter": "64.25",
    "Willow Reading Light": "18.90",
    "Copper Pendant": "212.00",
    "Linen Shade": "27.75",
    "Brass Sconce": "88.00",
}
LATER = {name: price for name, price in LAMPS.items() if name != "Linen Shade"}
LATER |= {"Cedar Lamp": "29.90", "竹の灯": "44.00"}
OLD_CARD = '<li class="lamp"><h2><a href="{0}">{1}</a></h2><span class="price">£{2}</span></li>'
NEW_CARD = (
    '<article><a class="name" href="{0}">{1}</a><div><b class="cost">£{2}</b></div></article>'
)
WATCHES = """\
workers: 1
retention: {runs: 100y, pages: 100y}
defaults:
  delay: 0s
  robots: false
x-selectors: &selectors
  records: li.lamp
  fields:
    title: h2 a
    link: {css: h2 a, attr: href, type: url}
    price: {css: .price, type: price}
  key: link
watches:
  repaired:
    url: http://${SHOP}/repaired
    <<: *selectors
    notify: [{webhook: "http://${SHOP}/hook"}]
  asking:
    url: http://${SHOP}/asking
    <<: *selectors
    repair: ask
  examples:
    url: http://${SHOP}/repaired
    fields:
      title: {example: Harbour Lantern}
      price: {example: £129.00}
  mined: http://${SHOP}/repaired
  bargains:
    url: http://${SHOP}/steady
    <<: *selectors
    alerts: [{where: price < 30}]
    notify: [{webhook: "http://${SHOP}/bargains"}]
  single:
    url: http://${SHOP}/single
    fields: {title: h1, price: {css: .price, type: price}}
  prose:
    url: http://${SHOP}/single
    text: true
  resting: http://${SHOP}/steady
"""
REPAIRED = ["repaired", "examples", "mined"]
STEADY = ["bargains", "single", "prose"]

# Commands that only read: their values must stay.
READING = [
    *(f"records {name} --format json" for name in [*REPAIRED, *STEADY, "asking"]),
    "changes --format json",
    "history repaired --format json",
    "history repaired --field price --format jsonl",
    "rules repaired --json",
    "rules mined --version 1 --json",
    "rules repaired --versions --json",
]
# Run in this order on the recorded database: the shapes of their answers must stay.
WORKING = [
    "status --json",
    "status --format json",
    "repairs list --json",
    "repairs show 1 --json",
    "repairs show 4 --json",
    "repairs approve 4 --json",
    "check repaired asking --json",
    "rollback asking --json",
    "repairs correct 4 price --example £129.00 --json",
    "mine old.html --json",
    "mine old.html --method published --json",
    "repair old.html new.html --records li.lamp --field title=h2 --field price=.price --json",
]


def framed(content):
    """The base keeps the links from depending on the port that the shop happens to have."""
    return (
        '<!doctype html><html lang=en><base href="https://lamps.example/"><title>Lamps</title>'
        f"<header><a href=/>Lamp shop</a></header><main>{content}</main>"
        "<footer>Open every day.</footer></html>"
    )


def cards(card, lamps):
    return "".join(
        card.format("/lamp/" + name.lower().replace(" ", "-"), name, price)
        for name, price in lamps.items()
    )


def old_design(lamps):
    return framed(f'<h1>All lamps</h1><ul class="lamps">{cards(OLD_CARD, lamps)}</ul>')


def new_design(lamps):
    return framed(f'<h1>All lamps</h1><section class="grid">{cards(NEW_CARD, lamps)}</section>')


def one_lamp(price):
    return framed(
        f'<h1>Cedar Lamp</h1><p class="price">£{price}</p>'
        "<p>Turned from one piece of cedar, and oiled by hand in our workshop.</p>"
    )


class Shop:
    """The watches above in `folder`, which must be the working directory; `SHOP` names the site."""

    def __init__(self, site, folder):
        self.site, self.db = site, folder / "watches.db"
        self.host = site.origin.removeprefix("http://")
        (folder / "watches.yaml").write_text(WATCHES, "utf-8")
        (folder / "old.html").write_text(old_design(LAMPS), "utf-8")
        (folder / "new.html").write_text(new_design(LAMPS), "utf-8")
        self.show_last_pages()

    def show_last_pages(self):
        self.site.serve("/repaired", new_design(LATER))
        self.site.serve("/asking", new_design(LATER | {"Cedar Lamp": "25.00"}))
        self.site.serve("/steady", old_design(LAMPS))
        self.site.serve("/single", one_lamp("35.50"))
        self.site.serve("/bargains")
        self.site.serve("/hook")

    def run(self, line):
        return CliRunner().invoke(
            cli, line.split(), env={"SHOP": self.host}, catch_exceptions=False
        )

    def ask(self, line):
        """The JSON documents that a command prints."""
        text, documents = self.run(line).stdout.strip(), []
        while text:
            document, end = json.JSONDecoder().raw_decode(text)
            documents.append(document)
            text = text[end:].strip()
        return documents

    def posted(self, path):
        return [json.loads(request.body) for request in self.site.requests_to(path)]


def command_line(command=cli, path=()):
    """By command: the least and most arguments, and what each spelling of an option takes."""
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    options = [each for each in command.params if isinstance(each, click.Option)]
    found = {
        " ".join(path): {
            "least": sum(each.required for each in arguments),
            "most": sum(99 if each.nargs < 0 else each.nargs for each in arguments),
            "required": [each.opts[0] for each in options if each.required],
            "options": {name: _traits(each) for each in options for name in each.opts},
        }
    }
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            found |= command_line(command.get_command(context, name), (*path, name))
    return found


def _traits(option):
    kind = "flag" if option.is_flag or option.count else "value"
    return [kind, *["repeats"] * option.multiple, *getattr(option.type, "choices", ())]
