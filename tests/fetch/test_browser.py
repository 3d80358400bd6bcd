import asyncio
import os
import signal
import sys
from importlib.util import find_spec

import psutil
import pytest
import pytest_asyncio

from islm_watch.config.load import watch_from
from islm_watch.config.request import Request
from islm_watch.fetch.client import Fetcher
from islm_watch.page.parse import parse
from tests.support.letting_agent import Gate

pytestmark = pytest.mark.asyncio(loop_scope="module")

SHOW = """<meta charset="utf-8"><ul></ul><script>
const show = (...names) => names.forEach(name => document.querySelector("ul")
    .insertAdjacentHTML("beforeend", `<li style="height: 900px">${name}</li>`));
const load = url => fetch(url).then(answer => answer.json()).then(names => show(...names));
"""


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def shared():
    if find_spec("playwright") is None:
        pytest.skip("Playwright is not installed")
    from islm_watch.fetch.browser import find_browser

    if find_browser() is None:
        pytest.skip("no Chromium on PATH")
    async with Fetcher() as fetcher:
        yield fetcher


@pytest.fixture
def render(shared, site):
    async def render(script, **settings):
        url = site.serve("/", f"{SHOW}{script}</script>")
        settings = {"render": True, "delay": 0, "timeout": 90, **settings}
        return await shared.fetch("watch", Request(url, **settings))

    return render


def shown(result):
    return [item.text for page in result.documents for item in parse(page).root.iter("li")]


async def test_scripts_run_and_secrets_stay_with_the_own_origin(site, make_site, render):
    other = make_site()
    site.serve("/data", '["thé"]', headers={"Set-Cookie": "seen=1"})
    away = other.serve("/data", '["milk"]', headers={"Access-Control-Allow-Origin": "*"})
    site.serve("/moved", status=302, headers={"Location": away})
    script = f'load("/data").then(() => load("/moved")).then(() => load("{away}"))'
    result = await render(script, headers={"X-Key": "k"}, cookies={"sid": "s"}, wait_for="//li[3]")
    assert shown(result) == ["thé", "milk", "milk"]
    own = site.requests_to("/moved")[0].headers
    assert (own["x-key"], own["cookie"]) == ("k", "sid=s; seen=1")
    assert not any(
        "x-key" in r.headers or "sid" in r.headers.get("cookie", "") for r in other.requests
    )
    assert len(site.requests_to("/")) == 1


async def test_wait_for_outlasts_a_quiet_spell(render):
    assert shown(await render('setTimeout(() => show("late"), 1200)', wait_for="//li")) == ["late"]


async def test_scrolling_stops_when_nothing_more_comes(render):
    script = "let n = 1; show(n); onscroll = () => n < 3 && show(++n)"
    assert shown(await render(script, scroll=50)) == ["1", "2", "3"]


async def test_a_failed_data_request_is_not_passed_off_as_a_short_list(site, render):
    site.serve("/data", status=503)
    result = await render('show("cached"); load("/data")')
    assert "/data" in result.reason and "HTTP 503" in result.reason


async def test_a_script_leads_to_another_page_but_not_to_a_file(site, render, tmp_path):
    (file := tmp_path / "private.html").write_text("<li>private")
    assert shown(await render(f'show("home"); location = "{file.as_uri()}"')) == ["home"]
    target = site.serve("/list", "<li>moved")
    result = await render('location = "/list"')
    assert (result.documents[0].url, shown(result)) == (target, ["moved"])


async def test_a_file_is_rendered(shared, tmp_path):
    (file := tmp_path / "page.html").write_text(f'{SHOW}show("saved")</script>')
    result = await shared.fetch("watch", Request(file.as_uri(), render=True, timeout=90))
    assert (result.documents[0].url, shown(result)) == (file.as_uri(), ["saved"])


async def test_a_page_that_never_gets_there_meets_the_deadline(render):
    assert (await render("", wait_for="//table", timeout=1)).reason.startswith("timed out")
    assert (await render("while (true);", timeout=2)).reason.startswith("timed out")
    assert shown(await render('show("next")')) == ["next"]


async def test_a_browser_that_dies_is_started_again(shared, render):
    chromium = await shared._shared_browser().start()
    session = await chromium.new_browser_cdp_session()
    processes = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
    os.kill(next(p["id"] for p in processes if p["type"] == "browser"), signal.SIGKILL)
    assert shown(await render('show("again")')) == ["again"]


async def test_a_driver_that_dies_is_started_again(shared, render):
    assert shown(await render('show("first")')) == ["first"]
    [driver] = [child for child in psutil.Process().children() if "run-driver" in child.cmdline()]
    driver.kill()
    while driver.is_running():
        await asyncio.sleep(0.05)
    assert shown(await render('show("again")')) == ["again"]


async def test_a_browser_that_is_not_there_is_named(shared, site):
    async with Fetcher(browser="/no/such/browser") as fetcher:
        result = await fetcher.fetch("watch", Request(site.origin, render=True))
    assert "/no/such/browser" in result.reason


async def test_without_the_extra_the_reason_says_what_to_install(site, monkeypatch):
    monkeypatch.setitem(sys.modules, "playwright.async_api", None)
    monkeypatch.delitem(sys.modules, "islm_watch.fetch.browser", raising=False)
    async with Fetcher() as fetcher:
        result = await fetcher.fetch("watch", Request(site.origin, render=True))
    assert "pip install '.[browser]' in your clone" in result.reason


@pytest.fixture
def take(shared, site):
    """Fetch a page with these settings, in the shape of the YAML."""

    async def take(markup, **settings):
        url = site.serve("/", markup) if "<" in markup else markup
        watch = watch_from("w", {"url": url, "delay": 0, "timeout": 60, **settings})
        return await shared.fetch("watch", watch.request)

    return take


async def test_steps_accept_a_banner_and_send_a_search_form(site, take):
    site.serve("/found?q=tea&sort=new", "<li>oolong")
    page = """<form action="/found"><input id="q" name="q">
    <select id="sort" name="sort"><option value="old">Oldest<option value="new">Newest</select>
    </form><div style="position: fixed; inset: 0">
    <button id="ok" onclick="document.cookie = 'ok=1'; this.parentNode.remove()">OK</button>"""
    steps = [{"click": "#ok"}, {"click": "#absent", "optional": True}]
    steps += [{"select": {"#sort": "Newest"}}, {"fill": {"#q": "tea"}}, {"press": "Enter"}]
    assert shown(await take(page, steps=[*steps, {"wait_for": "li"}])) == ["oolong"]
    assert site.requests_to("/found?q=tea&sort=new")[0].headers["cookie"] == "ok=1"


MORE = f"""{SHOW}show(0); let n = 0;
const more = () => load(`/more/${{++n}}`).then(() => n == 3 && button.remove());
</script><button id="button" onclick="more()">Load more</button>"""


async def test_load_more_is_clicked_until_it_is_gone_and_half_a_list_fails(site, take):
    steps = [{"click": "#button", "repeat": 10}]
    for number in (1, 2, 3):
        site.serve(f"/more/{number}", f"[{number}]")
    assert shown(await take(MORE, steps=steps)) == ["0", "1", "2", "3"]
    site.serve("/more/2", status=403)
    reason = (await take(MORE, steps=steps)).reason
    assert reason.startswith("step 1 (click #button) failed") and "HTTP 403" in reason


async def test_a_short_list_needs_no_button_but_a_renamed_one_is_noticed(take):
    steps = [{"click": ".more", "repeat": 10}]
    assert shown(await take("<li>only", steps=steps)) == ["only"]
    assert "another button, 'Load more'" in (await take(MORE, steps=steps)).reason


async def test_a_step_whose_element_never_comes_is_named(take, monkeypatch):
    monkeypatch.setattr("islm_watch.fetch.steps.ELEMENT_SECONDS", 0.5)
    result = await take("<li>tea", steps=[{"wait_for": "li"}, {"fill": {"#q": "tea"}}])
    assert result.reason.startswith("step 2 (fill #q) failed: no such element")


async def test_next_on_a_button_is_clicked_in_the_browser_and_explained_without(take):
    page = """<ul><li>1</li></ul><button onclick="turn(this)">Next</button><script>let n = 1;
    function turn(b) { document.querySelector("li").innerText = ++n; b.disabled = n == 3 }
    </script>"""
    assert shown(await take(page, render=True, pages=5, next="button")) == ["1", "2", "3"]
    assert "add `render: true`" in (await take(page, pages=5, next="button")).reason


async def test_a_form_login_serves_a_rendered_list_and_its_records_pages(shared, site):
    gate = Gate(site)
    gate.guard("/data", '["for members"]')
    url, link = (gate.guard(path, f'{SHOW}load("/data")</script>') for path in ("/", "/1"))
    login = {"url": gate.url, "form": {"user": "me", "password": Gate.PASSWORD}}
    request = watch_from("w", {"url": url, "delay": 0, "render": True, "login": login}).request
    assert shown(await shared.fetch("watch", request)) == ["for members"]
    page = await shared.record_page("watch", request, link, lambda address: True)
    assert b"for members" in page.body and len(gate.attempts) == 1


async def test_a_scripted_login_keeps_its_secrets_at_home(site, make_site, take, monkeypatch):
    monkeypatch.setenv("PASSWORD", Gate.PASSWORD)
    gate, other = Gate(site), make_site()
    tracker = other.serve("/tracker.js", "", headers={"Content-Type": "text/javascript"})
    url = gate.guard("/rent", f'<li>members</li><script src="{tracker}"></script>')
    steps = [{"fill": {"#user": "me", "#secret": "${PASSWORD}"}}, {"press": "Enter"}]
    result = await take(url, steps=[*steps, {"click": "#go"}])
    assert (result.documents[0].url, shown(result)) == (url, ["members"])
    gate.action = other.serve("/collect", "thanks")
    assert "another origin" in (await take(url, steps=steps)).reason
    assert other.requests_to("/tracker.js")
    assert not any("cookie" in request.headers or request.body for request in other.requests)


async def test_a_typed_password_that_the_page_mirrors_is_not_stored(take):
    page = """<input id="p" type="password" oninput="this.setAttribute('value', this.value)">"""
    result = await take(page, steps=[{"fill": {"#p": "a&b plain"}}])
    assert b'value="***"' in result.documents[0].body
