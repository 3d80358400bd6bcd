"""The sites of the manual's recipes. Each can go down, and each has a second design."""

import json
import zipfile
from html import escape

from fpdf import FPDF

from tests.support.letting_agent import Gate

MAINTENANCE = """<!doctype html><title>Back shortly</title><h1>Down for maintenance</h1>
<p>We are working on the site. Please try again later.</p>"""
FRAMES = (
    """<!doctype html><html lang="en"><head><title>{title} | {name}</title>{head}</head><body>
<div id="top"><a href="/">{name}</a><ul class="menu"><li><a href="/news">News</a></li>
<li><a href="/help">Help</a></li><li><a href="/contact">Contact us</a></li></ul></div>
<div id="content"><h1>{title}</h1>{main}</div>
<div id="bottom"><p>{name} is run from the old ropewalk. All rights reserved.</p></div>
</body></html>""",
    """<!doctype html><html lang="en"><head><title>{title} – {name}</title>{head}</head><body>
<header><a href="/">{name}</a><nav><a href="/news">Latest</a><a href="/help">Support</a>
<a href="/contact">Write to us</a><a href="/press">Press</a></nav></header>
<main><section class="wrap"><h1 class="display">{title}</h1>{main}</section></main>
<footer><small>{name}, the old ropewalk. We use no tracking.</small></footer></body></html>""",
)
TREES = ["Alder", "Birch", "Cedar", "Hazel", "Larch", "Maple", "Rowan", "Willow", "Aspen", "Holly"]


class Publisher:
    """`pages` gives the paths and their contents, from `items` and in the present design."""

    name = ""

    def __init__(self, site):
        self.site, self.design, self.is_down = site, 0, False

    def publish(self):
        for path, page in self.pages():
            self.site.serve(path, MAINTENANCE if self.is_down else page)

    def framed(self, title, *designs, head=""):
        main = designs[self.design % len(designs)]
        return FRAMES[self.design].format(name=self.name, title=title, main=main, head=head)


class Portal(Publisher):
    """Three of these have the same kind of flat, under other markup and other labels."""

    LISTS = (
        '<ul class="results">{}</ul>',
        "<table><thead><tr><th>Property<th>Size<th>Monthly rent</thead><tbody>{}</tbody></table>",
        '<div class="grid">{}</div>',
    )
    ROWS = (
        '<li class="hit"><h2><a href="/flat/{n}">{title}</a></h2><span class="size">{area} m²'
        '</span> <span class="price">€{rent:,}</span></li>',
        '<tr><td><a href="/flat/{n}">{title}</a><td>{area} m²<td>{rent} EUR</tr>',
        '<article class="tile"><a href="/flat/{n}"><h3>{title}</h3></a><div><b>€ {rent:,}</b></div>'
        "<p>{area} m²</p></article>",
    )
    FACTS = (
        "<dl><dt>Deposit<dd>€{deposit:,}<dt>Service charge<dd>€{charge}<dt>Floor<dd>{floor}</dl>",
        "<table><tr><th>Floor<td>{floor}<tr><th>Security deposit<td>{deposit} EUR"
        "<tr><th>Running costs<td>{charge} EUR</table>",
        "<ul><li><b>Charges:</b> € {charge}<li><b>Bond:</b> € {deposit:,}<li><b>Storey:</b> {floor}"
        "</ul>",
    )

    def __init__(self, site, number):
        super().__init__(site)
        self.number, self.name = number, ("Nestwise", "Keyring", "Doorstep")[number]
        self.items = [self.flat(number * 8 + n) for n in range(8)]

    @staticmethod
    def flat(n, **facts):
        title = (
            f"{2 + n % 3} rooms in {TREES[n % 10]} {('Lane', 'Row', 'Walk', 'Quay')[n // 10 % 4]}"
        )
        usual = {"rent": 800 + 35 * n, "area": 41 + n * 7 % 50, "deposit": 2400 + 50 * n}
        return {"n": n, "title": title, "charge": 90 + 5 * n, "floor": n % 5} | usual | facts

    def pages(self):
        style = (self.number + self.design) % 3
        rows = "".join(self.ROWS[style].format(**flat) for flat in self.items)
        yield "/rent", self.framed("Flats to rent", self.LISTS[style].format(rows))
        for flat in self.items:
            about = (
                f"<p>A quiet home of {flat['area']} m², {3 + flat['n']} minutes from the tram.</p>"
            )
            main = self.FACTS[style].format(**flat) + about
            yield f"/flat/{flat['n']}", self.framed(flat["title"], main)


class Shop(Publisher):
    """A page for each product. Shops 0 and 2 have metadata, until the redesign swaps that."""

    def __init__(self, site, number, count=10):
        super().__init__(site)
        self.number, self.name = number, ("Hob and Hearth", "Brewline", "Copperleaf")[number]
        kind = ("Kettle", "Grinder", "Teapot")[number]
        self.items = [
            {"name": f"{TREES[n]} {kind}", "price": 30 + 7 * n + number, "has_stock": True}
            for n in range(count)
        ]

    def urls(self):
        return [f"{self.site.origin}/p/{n}" for n in range(len(self.items))]

    def pages(self):
        for n, item in enumerate(self.items):
            price, has_stock = f"{item['price']:.2f}", item["has_stock"]
            state = "InStock" if has_stock else "OutOfStock"
            offer = {"@type": "Offer", "price": price, "priceCurrency": "GBP"}
            offer["availability"] = f"https://schema.org/{state}"
            data = json.dumps({"@type": "Product", "name": item["name"], "offers": offer})
            has_data = (self.number + self.design) % 2 == 0
            head = f'<script type="application/ld+json">{data}</script>' if has_data else ""
            stock = "In stock" if has_stock else "Sold out"
            button = "<button>Add to basket</button>" if has_stock else ""
            about = f"<p>The {item['name']} is made to last. Delivery is £3.95.</p>"
            others = "".join(
                f'<li><a href="/x/{k}">{extra}</a> <span class="price">£{4 + k}.50</span></li>'
                for k, extra in enumerate(("Descaler", "Filter papers", "Tea towel"))
            )
            related = f'<h2>You may also like</h2><ul class="related">{others}</ul>'
            old = f'<p class="price">£{price}</p><p class="stock">{stock}</p>{button}'
            new = (
                f'<div class="buy"><s>£{item["price"] + 15}.00</s> <strong class="now">£{price}'
                f"</strong><span>{stock}</span>{button}</div>"
            )
            designs = (old + about + related, new + about + related)
            yield f"/p/{n}", self.framed(item["name"], *designs, head=head)


class JobBoard(Publisher):
    name = "Guild Careers"
    ROLES = ("Python developer", "Archivist", "Data engineer", "Surveyor", "Editor", "Planner")

    def __init__(self, site):
        super().__init__(site)
        self.gate = Gate(site)
        self.items = [self.job(n, role) for n, role in enumerate(self.ROLES)]

    @staticmethod
    def job(n, title):
        return {"n": n, "title": title, "firm": f"{TREES[n % 10]} Works", "pay": 41000 + 1500 * n}

    def publish(self):
        old = "".join(
            '<div class="job"><h2><a href="/job/{n}">{title}</a></h2><p class="company">{firm}</p>'
            '<p class="salary">£{pay:,}</p></div>'.format(**job)
            for job in self.items
        )
        new = "".join(
            '<li><span>{firm}</span><a href="/job/{n}">{title}</a><em>£{pay:,}</em></li>'.format(
                **job
            )
            for job in self.items
        )
        page = self.framed("Members' jobs", f"<div>{old}</div>", f"<ol>{new}</ol>")
        self.gate.guard("/jobs", MAINTENANCE if self.is_down else page)


class Court(Publisher):
    """Its second design has no lines, other titles and another order of columns."""

    def __init__(self, site):
        super().__init__(site)
        self.items = [self.hearing(n) for n in range(8)]

    @staticmethod
    def hearing(n):
        parties = f"{TREES[n % 10]} Ltd v {TREES[(n + 3) % 10]} Council"
        return [f"CV-26-{410 + n}", parties, f"Court {n % 3 + 1}", f"{4 + n} May 2026"]

    def pages(self):
        rows = [["Case", "Parties", "Room", "Date"], *self.items]
        if self.design:
            rows = [["Hearing", "Number", "Matter", "Venue"], *([r[3], *r[:3]] for r in self.items)]
        pdf = FPDF()
        pdf.set_font("helvetica", size=9)
        pdf.add_page()
        pdf.cell(0, 12, "Civil hearings", new_x="LMARGIN", new_y="NEXT")
        with pdf.table(rows, borders_layout=("ALL", "NONE")[self.design], text_align="LEFT"):
            pass
        yield "/list.pdf", bytes(pdf.output())


class Statistics(Publisher):
    name = "Water Board"

    def __init__(self, site):
        super().__init__(site)
        self.items = [
            {"name": f"{tree} Water", "level": 91.5 - 6.2 * n, "capacity": 12400 + 3150 * n}
            for n, tree in enumerate(TREES[:7])
        ]

    def pages(self):
        old = "".join(
            "<tr><td>{name}<td>{capacity:,}<td>{level:.1f}%".format(**row) for row in self.items
        )
        new = "".join(
            '<div class="gauge"><h3>{name}</h3><p><span>Full</span> <b>{level:.1f} %</b></p>'
            "<p><span>Holds</span> <b>{capacity}</b></p></div>".format(**row)
            for row in self.items
        )
        table = f"<table><thead><tr><th>Reservoir<th>Capacity<th>Level<tbody>{old}</table>"
        yield "/levels", self.framed("Reservoir levels", table, f"<div>{new}</div>")


class Council(Publisher):
    """A list and a text, as another monitor watches them: each by its region."""

    name = "Town Council"

    def __init__(self, site):
        super().__init__(site)
        self.items = [f"Road works in {tree} Street" for tree in TREES[:6]]
        self.closing = "five"

    def pages(self):
        dated = [(escape(title), len(self.items) - n) for n, title in enumerate(self.items)]
        old = "".join(f'<li><a href="/n/{n}">{t}</a> <i>{n} March 2026</i></li>' for t, n in dated)
        new = "".join(
            f'<article><time>2026-03-{n:02}</time><h2><a href="/n/{n}">{t}</a></h2></article>'
            for t, n in dated
        )
        yield (
            "/notices",
            self.framed("Notices", f'<ul id="notices">{old}</ul>', f"<div>{new}</div>"),
        )
        text = (
            f"<p>The recycling centre is open from nine until {self.closing} on weekdays.</p>"
            "<p>Vans need a permit, which the town hall gives out free of charge.</p>"
            "<p>Paint and batteries are taken at the north gate only.</p>"
        )
        designs = (f'<div id="hours">{text}</div>', f'<div class="prose">{text}</div>')
        yield "/recycling", self.framed("Recycling centre", *designs)


def write_backup(path, council, shop, destination):
    """As changedetection.io makes it."""
    watches = [
        {
            "url": f"{council.site.origin}/notices",
            "title": "Notices",
            "include_filters": ["#notices"],
        },
        {
            "url": f"{council.site.origin}/recycling",
            "title": "Hours",
            "include_filters": ["#hours"],
        },
        {"url": shop.urls()[0], "title": "Kettle", "processor": "restock_diff"},
    ]
    settings = {"application": {"notification_urls": [destination]}}
    with zipfile.ZipFile(path, "w") as backup:
        backup.writestr("changedetection.json", json.dumps({"settings": settings}))
        for number, watch in enumerate(watches):
            backup.writestr(f"{number}/watch.json", json.dumps(watch | {"date_created": number}))
