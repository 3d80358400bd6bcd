"""A letting agent's site: searches, a page for each flat in several designs, and a login."""

import secrets
from dataclasses import dataclass, field
from urllib.parse import parse_qs

STREETS = ("Mill Lane", "Harbour Row", "Orchard Way", "Kiln Street", "Abbey Walk", "Fern Close")
FRAME = """<!doctype html><html lang="en"><title>{title} | Larch Lettings</title>
<nav><a href="/">Home</a> <a href="/about">About us</a> <a href="/landlords">Landlords</a></nav>
<main>{main}</main>
<footer><p>Larch Lettings has found homes in the valley since 1987.</p>
<p>Phone: 01632 960 000</p></footer></html>"""


@dataclass
class Flat:
    number: int
    rent: int = 0
    deposit: int = 0
    pets: str | None = None

    def __post_init__(self):
        self.rent = self.rent or 700 + 35 * self.number
        self.deposit = self.deposit or 2000 + 100 * self.number
        self.pets = ("cats only", "by agreement", None)[self.number % 3]

    @property
    def title(self):
        return f"Flat {self.number + 1} in {STREETS[self.number % len(STREETS)]}"

    @property
    def story(self):
        return (
            f"A bright home of {2 + self.number % 4} rooms, {3 + self.number} minutes on foot "
            "from the station, with a shared garden and a shed for bicycles."
        )


def definitions(flat):
    pets = f'<dt>Pets</dt><dd class="pets">{flat.pets}</dd>' if flat.pets else ""
    return f"""<h1>{flat.title}</h1><dl><dt>Rent</dt><dd>€{flat.rent:,}</dd>{pets}
<dt>Deposit</dt><dd>€{flat.deposit:,}</dd><dt>Floor</dt><dd>{flat.number % 5}</dd>
<dt>Agent</dt><dd>Larch</dd></dl><div class="about"><p>{flat.story}</p></div>"""


def cards(flat):
    pets = f"<li><b>Animals:</b> {flat.pets}</li>" if flat.pets else ""
    return f"""<header><h1>{flat.title}</h1></header><section class="copy">{flat.story}</section>
<ul><li><b>Storey:</b> {flat.number % 5}</li><li><b>Fee:</b> {flat.rent // 2}.00 EUR</li>
<li><b>Security:</b> {flat.deposit}.00 EUR</li>{pets}</ul>"""


def without_deposit(flat):
    return definitions(flat).replace(f"<dt>Deposit</dt><dd>€{flat.deposit:,}</dd>", "")


def listing(flats):
    items = "".join(
        f'<li class="flat"><h2><a href="/flat/{flat.number}">{flat.title}</a></h2>'
        f'<span class="rent">€{flat.rent:,}</span></li>'
        for flat in flats
    )
    main = f'<h1>To let</h1><ul class="flats">{items}</ul>'
    return FRAME.format(title="To let", main=main if flats else f"{main}<p>No results found.</p>")


@dataclass
class Agent:
    site: object
    flats: list = field(default_factory=lambda: [Flat(number) for number in range(6)])
    design: object = definitions

    def publish(self):
        for flat in self.flats:
            page = FRAME.format(title=flat.title, main=self.design(flat))
            self.site.serve(f"/flat/{flat.number}", page)
        return self.site.serve("/rent", listing(self.flats))

    def add(self, number, **facts):
        self.flats.insert(0, Flat(number, **facts))
        self.publish()

    def pages_asked(self):
        """The flats' numbers, since the last call."""
        paths = [r.path for r in self.site.requests if r.path.startswith("/flat/")]
        self.site.requests.clear()
        return sorted(int(path.removeprefix("/flat/")) for path in paths)


def reply(handler, body="", status=200, **headers):
    handler.send_response(status)
    for name, value in {"Content_Type": "text/html; charset=utf-8", **headers}.items():
        handler.send_header(name.replace("_", "-"), value)
    handler.send_header("Content-Length", str(len(body.encode())))
    handler.end_headers()
    handler.wfile.write(body.encode())


class Gate:
    """A login form with a token that is tied to a cookie, before the pages that it `guards`."""

    PASSWORD = "c0rrect horse&"

    def __init__(self, site, action="/login"):
        self.site, self.action = site, action
        self.sessions, self.attempts = set(), []
        self.url = site.handle("/login", self._login)
        site.serve("/account/", '<a href="/logout">Log out</a> <a id="go" href="../rent">Flats</a>')

    def guard(self, path, page, refuse=None):
        def answer(handler):
            if any(f"sid={s}" in handler.headers.get("Cookie", "") for s in self.sessions):
                reply(handler, page() if callable(page) else page)
            elif refuse:
                refuse(handler)
            else:
                reply(handler, status=302, Location="/login")

        return self.site.handle(path, answer)

    def form(self, token=""):
        return f"""<form action="/search"><input name="q"></form>
<form method="post" action="{self.action}"><input type="hidden" name="token" value="{token}">
<input name="user" id="user"><input type="password" name="password" id="secret">
<button name="go" value="1">Log in</button></form>"""

    def _login(self, handler):
        if handler.command == "POST":
            posted = [request for request in self.site.requests if request.method == "POST"][-1]
            sent = {k: v[0] for k, v in parse_qs(posted.body.decode()).items()}
            self.attempts.append(sent)
            has_token = f"token={sent.get('token')}" in handler.headers.get("Cookie", "")
            if has_token and sent.get("password") == self.PASSWORD:
                self.sessions.add(session := secrets.token_hex(12))
                cookie = f"sid={session}; HttpOnly; Path=/"
                reply(handler, status=303, Location="/account/", Set_Cookie=cookie)
                return
        token = secrets.token_hex(4)
        reply(handler, self.form(token), Set_Cookie=f"token={token}")
