import asyncio
import stat
from threading import Event

import pytest

from islm_watch.config.request import Login, Request
from islm_watch.fetch.client import Fetcher
from islm_watch.fetch.login import FIRST_PAUSE_SECONDS
from islm_watch.fetch.politeness import Clock
from tests.support.letting_agent import Gate, reply


class Calendar(Clock):
    skipped = 0.0

    def time(self):
        return super().time() + self.skipped


@pytest.fixture
def gate(site, monkeypatch):
    monkeypatch.setenv("PASSWORD", Gate.PASSWORD)
    site.serve("/robots.txt", "User-agent: *\nDisallow: /login\nDisallow: /account")
    return Gate(site)


@pytest.fixture
def calendar():
    return Calendar()


@pytest.fixture
def run(gate, tmp_path, calendar):
    """A fetch in a process of its own, as `check` makes it."""

    async def run(url, form=None, login_url=gate.url):
        login = Login(login_url, form or {"user": "me", "password": "${PASSWORD}"})
        async with Fetcher(sessions=tmp_path / "sessions", clock=calendar) as fetcher:
            return await fetcher.fetch("watch", Request(url, delay=0, login=login))

    return run


async def test_the_form_is_sent_with_its_token_and_the_session_lasts(gate, run, tmp_path):
    url = gate.guard("/offers", "the offers")
    for _ in range(2):
        assert (await run(url)).documents[0].body == b"the offers"
    [sent] = gate.attempts
    assert sent.keys() == {"token", "user", "password", "go"}
    [file] = (tmp_path / "sessions").iterdir()
    assert (stat.S_IMODE(file.stat().st_mode), stat.S_IMODE(file.parent.stat().st_mode)) == (
        0o600,
        0o700,
    )
    assert b"horse" not in file.read_bytes()


@pytest.mark.parametrize("sign", ["redirect", "401", "403", "form", "link"])
async def test_an_expired_session_is_renewed_however_the_site_says_so(gate, run, sign):
    refusals = {
        "401": lambda handler: reply(handler, status=401),
        "403": lambda handler: reply(handler, status=403),
        "form": lambda handler: reply(handler, f"<p>a few offers</p>{gate.form()}"),
        "link": lambda handler: reply(handler, '<p>a few offers <a href="/login?to=x">Enter</a>'),
    }
    url = gate.guard("/offers", "all offers", refusals.get(sign))
    await run(url)
    gate.sessions.clear()
    assert (await run(url)).documents[0].body == b"all offers"
    assert len(gate.attempts) == 2


@pytest.mark.parametrize("extra", ['<a href="/login">Enter</a>', '<a href="/logout">Out</a>{form}'])
async def test_a_link_or_form_that_is_always_there_causes_no_login(gate, run, extra):
    url = gate.guard("/offers", "all offers" + extra.format(form=gate.form()))
    for _ in range(3):
        assert (await run(url)).documents
    assert len(gate.attempts) == 1


async def test_a_wrong_password_is_tried_ever_more_rarely_and_a_new_one_at_once(
    gate, run, calendar, monkeypatch
):
    url = gate.guard("/offers", "the offers")
    monkeypatch.setenv("PASSWORD", "guess-1234")
    for skip, attempts in ((0, 1), (0, 1), (FIRST_PAUSE_SECONDS, 2), (FIRST_PAUSE_SECONDS, 2)):
        calendar.skipped += skip
        reason = (await run(url)).reason
        assert "the login was refused" in reason and "guess-1234" not in reason
        assert len(gate.attempts) == attempts
    monkeypatch.setenv("PASSWORD", Gate.PASSWORD)
    assert (await run(url)).documents


async def test_watches_with_one_login_share_a_session(gate, fetcher):
    login = Login(gate.url, {"user": "me", "password": "${PASSWORD}"})
    urls = [gate.guard(f"/{number}", "page") for number in range(4)]
    fetches = (fetcher.fetch(url, Request(url, delay=0, login=login)) for url in urls)
    assert all(result.documents for result in await asyncio.gather(*fetches))
    assert len(gate.attempts) == 1


async def test_the_password_and_the_session_reach_no_other_origin(site, make_site, gate, run):
    other = make_site()
    away = other.serve("/", "elsewhere")
    assert (await run(site.serve("/out", status=302, headers={"Location": away}))).documents
    gate.sessions.clear()
    gate.action = other.serve("/collect", "thanks")
    assert other.origin in (await run(gate.guard("/offers", "offers"))).reason
    assert not any("cookie" in request.headers or request.body for request in other.requests)


async def test_a_page_that_repeats_them_is_stored_without_them(gate, run):
    url = gate.guard("/offers", lambda: f"<p>{Gate.PASSWORD} {' '.join(gate.sessions)}</p>")
    assert (await run(url)).documents[0].body == b"<p>*** ***</p>"


async def test_a_misnamed_input_is_explained_and_nothing_is_sent(site, gate, run):
    url = gate.guard("/offers", "offers")
    result = await run(url, {"user": "me", "pasword": "${PASSWORD}"})
    assert "no input pasword" in result.reason
    assert "its form asks for user, password" in result.reason
    assert "`steps`" in (await run(url, login_url=site.serve("/app", "<p>Loading"))).reason
    assert not gate.attempts


async def test_a_damaged_session_file_only_costs_a_login(gate, run, tmp_path):
    url = gate.guard("/offers", "offers")
    await run(url)
    next((tmp_path / "sessions").iterdir()).write_bytes(b'{"cookies": [[')
    assert (await run(url)).documents


@pytest.mark.parametrize("comes_back", ["in place", "by redirect"])
async def test_a_refusal_names_the_input_that_the_form_lacks(site, gate, run, comes_back):
    if comes_back == "by redirect":
        gate.action = site.serve("/session", status=303, headers={"Location": "/sorry"})
        site.serve("/sorry", gate.form())
    url = gate.guard("/offers", "offers", lambda handler: reply(handler, gate.form()))
    for _ in range(2):
        reason = (await run(url, {"login": "ann-1", "password": "guess-1234"})).reason
        assert "the form has no input login, only user, password" in reason
        assert "ann-1" not in reason and "guess-1234" not in reason


async def test_an_input_that_only_a_script_adds_may_be_given(gate, run):
    form = {"user": "me", "password": "${PASSWORD}", "remember": "1"}
    assert (await run(gate.guard("/offers", "offers"), form)).documents


async def test_an_input_that_the_site_renames_is_named(gate, run):
    url, form = gate.guard("/offers", "offers"), gate.form()
    await run(url)
    gate.sessions.clear()
    gate.form = lambda token: form.replace('"user"', '"email"').replace('action="/login"', "")
    assert "no input user, only email, password" in (await run(url)).reason


async def test_a_late_page_does_not_spoil_the_token_of_a_login_under_way(site, gate, fetcher):
    """The site keeps only its newest token, and turns one watch away as the other logs in."""
    tokens, form, second_form, third_form = [], gate.form, Event(), Event()

    def newest_form(token):
        tokens.append(token)
        if len(tokens) == 2:
            second_form.set()
            third_form.wait(0.5)
        elif len(tokens) == 3:
            third_form.set()
        return form(token)

    def late(handler):
        second_form.wait(0.5)
        reply(handler, status=302, Location="/login")

    def submit(handler):
        is_newest = f"token={tokens[-1]}".encode() in site.requests[-1].body
        gate._login(handler) if is_newest else reply(handler, status=403)

    gate.action = site.handle("/session", submit)
    login = Login(gate.url, {"user": "me", "password": "${PASSWORD}"})
    urls = [gate.guard("/quick", "page"), gate.guard("/late", "page", late)]
    gate.form = lambda token: (tokens.append(token), form(token))[1]
    await fetcher.fetch("first", Request(urls[0], delay=0, login=login))
    gate.sessions.clear()
    tokens.clear()
    gate.form = newest_form
    fetches = (fetcher.fetch(url, Request(url, delay=0, login=login)) for url in urls)
    assert [getattr(one, "reason", None) for one in await asyncio.gather(*fetches)] == [None] * 2
    assert len(gate.attempts) == 2
