import logging

import pytest

from islm_watch.page.links import absolute

SECRET = "s3cr3t-T0ken"
LOGIN = {"headers": {"X-Api-Key": "${KEY}"}, "cookies": {"sid": "${KEY}"}, "auth": ("a", "${KEY}")}


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("KEY", SECRET)


def credentials(request):
    return {"x-api-key", "cookie", "authorization"} & set(request.headers)


async def test_secrets_go_only_to_the_own_origin_through_redirects(site, make_site, get):
    other = make_site()
    home = site.serve("/home", "page")
    away = other.serve("/away", status=302, headers={"Location": home})
    renewing = {"Location": away, "Set-Cookie": "sid=renewed"}
    await get(site.serve("/", status=302, headers=renewing), **LOGIN)
    first, last = site.requests_to("/")[0], site.requests_to("/home")[0]
    assert (first.headers["x-api-key"], first.headers["cookie"]) == (SECRET, f"sid={SECRET}")
    assert len(credentials(first)) == len(credentials(last)) == 3
    assert last.headers["cookie"] == "sid=renewed"
    assert [credentials(request) for request in other.requests] == [set(), set()]


async def test_a_next_link_takes_no_secret_along(site, make_site, get):
    other = make_site()
    url = site.serve("/", f'<a rel="next" href="{other.serve("/2", "two")}">2</a>')
    assert len((await get(url, pages=2, **LOGIN)).documents) == 2
    assert not credentials(other.requests_to("/2")[0])


async def test_a_body_is_not_sent_on_to_another_origin(site, make_site, get):
    other = make_site()
    url = site.serve("/", status=307, headers={"Location": other.serve("/", "page")})
    assert "another origin" in (await get(url, method="POST", body="key=${KEY}")).reason
    assert not other.requests_to("/")


async def test_each_watch_keeps_its_own_cookies(site, get):
    url = site.serve("/", "page", headers={"Set-Cookie": "visit=1"})
    for watch in ("one", "two", "one"):
        await get(url, watch=watch)
    assert [r.headers.get("cookie") for r in site.requests_to("/")] == [None, None, "visit=1"]


@pytest.mark.parametrize("how", ["redirect", "refresh", "selector"])
async def test_no_site_leads_to_a_local_file(site, tmp_path, get, how):
    file = tmp_path / "private.html"
    file.write_text("private")
    site.serve("/redirect", status=302, headers={"Location": file.as_uri()})
    site.serve("/refresh", f'<meta http-equiv="refresh" content="0;url={file.as_uri()}">')
    site.serve("/selector", f'<a href="{file.as_uri()}">next</a>')
    assert "not a web address" in (await get(f"{site.origin}/{how}", pages=2, next="//a")).reason


async def test_a_secret_in_the_url_comes_back_nowhere(site, get, caplog):
    caplog.set_level(logging.DEBUG)
    site.serve(f"/{SECRET}/?key={SECRET}", f'<a href="item?key={SECRET}">tea</a>')
    [document] = (await get(site.origin + "/${KEY}/?key=${KEY}")).documents
    assert document.url == site.origin + "/${KEY}/?key=${KEY}"
    assert document.body == b'<a href="item?key=${KEY}">tea</a>'
    site.serve(f"/?key={SECRET}", status=302, headers={"Location": f"ftp://x/{SECRET}"})
    assert SECRET not in (await get(site.origin + "/?key=${KEY}")).reason + caplog.text


async def test_a_variable_that_is_a_plain_word_stays_in_the_text(site, get, monkeypatch):
    monkeypatch.setenv("CITY", "Utrecht")
    site.serve("/?city=Utrecht", '<a href="/1?city=Utrecht">A flat in Utrecht</a>')
    [document] = (await get(site.origin + "/?city=${CITY}")).documents
    assert document.body == b'<a href="/1?city=${CITY}">A flat in Utrecht</a>'


async def test_links_stay_absolute_when_a_variable_holds_the_origin(site, get, monkeypatch):
    monkeypatch.setenv("BASE", site.origin)
    monkeypatch.setenv("FEED", site.serve(f"/feed/{SECRET}?k=letmein", f"<p>{SECRET}"))
    url = site.serve("/books/", f"<p>{site.origin}")
    assert (await get("${BASE}/books/")).documents[0].url == url
    [document] = (await get("${FEED}")).documents
    assert SECRET not in repr(document) and "letmein" not in repr(document)
    assert absolute("/item", document.url) == site.origin + "/item"


async def test_a_login_in_the_url_is_sent_and_not_kept(site, get):
    url = site.serve("/", "page")
    assert (await get(url.replace("://", "://ann:pw@"))).documents[0].url == url
    assert site.requests[-1].headers["authorization"] == "Basic YW5uOnB3"


async def test_a_header_that_cannot_be_sent_is_not_quoted(site, get):
    result = await get(site.serve("/", "page"), headers={"X-Thing": "hunter2\r\nEvil: 1"})
    assert "header" in result.reason and "hunter2" not in result.reason


async def test_a_page_that_repeats_the_basic_header_is_stored_without_it(site, get):
    url = site.serve("/", "<p>Basic YW5uOnB3</p>")
    for result in (await get(url, auth=("ann", "pw")), await get(url.replace("//", "//ann:pw@"))):
        assert result.documents[0].body == b"<p>Basic ***</p>"
