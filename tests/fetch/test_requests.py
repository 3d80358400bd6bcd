import asyncio
import socket
import time
from email.utils import formatdate
from urllib.parse import quote

import msgspec
import pytest

from islm_watch.fetch.client import fetch_once, source_url
from islm_watch.fetch.model import Failed, Fetched, FetchError, FetchResult, NotModified


async def test_a_page_comes_with_its_final_address_and_an_honest_agent(site, get):
    url = site.serve("/new", "<p>hello")
    result = await get(site.serve("/old", status=301, headers={"Location": "new"}), encoding="gbk")
    [document] = result.documents
    assert (document.url, document.body, document.encoding) == (url, b"<p>hello", "gbk")
    assert site.requests[-1].headers["user-agent"].startswith("islm-watch/")
    assert msgspec.json.decode(msgspec.json.encode(result), type=FetchResult) == result


@pytest.mark.parametrize(
    ("body", "kind"),
    [('{"q": "é"}', "application/json"), ("q=tea", "application/x-www-form-urlencoded")],
)
async def test_a_body_is_posted_with_its_type(site, get, body, kind):
    await get(site.serve("/search", "found"), method="POST", body=body)
    sent = site.requests[-1]
    assert (sent.method, sent.body.decode(), sent.headers["content-type"]) == ("POST", body, kind)


@pytest.mark.parametrize(("status", "method"), [(302, "GET"), (303, "GET"), (307, "POST")])
async def test_a_redirect_changes_the_method_as_in_a_browser(site, get, status, method):
    site.serve("/result", "found")
    url = site.serve("/search", status=status, headers={"Location": "/result"})
    await get(url, method="POST", body="q=tea")
    assert (site.requests[-1].method, bool(site.requests[-1].body)) == (method, method == "POST")


async def test_a_signpost_page_is_followed_but_not_a_fallback_or_a_reload(site, get):
    target = site.serve("/list", "the list")
    refresh = '<META HTTP-EQUIV="Refresh" content="0; URL={}">'.format
    assert (await get(site.serve("/a", refresh("/list")))).documents[0].url == target
    for page in (f"<noscript>{refresh('/list')}</noscript>", refresh("/b")):
        assert (await get(site.serve("/b", page))).documents[0].url.endswith("/b")


@pytest.mark.parametrize(
    "content", ["0; /list", "0,url=/list", " 1.5 URL = '/list' ", ".0;/list", "3;url='/list"]
)
async def test_a_refresh_is_read_as_a_browser_reads_it(site, get, content):
    target = site.serve("/list", "the list")
    by_tag = site.serve("/tag", f'<meta content="{content}" http-equiv=refresh>')
    by_header = site.serve("/header", "Moved", headers={"Refresh": content})
    for url in (by_tag, by_header):
        assert (await get(url)).documents[0].url == target


async def test_a_full_page_is_left_only_by_a_refresh_without_delay(site, get):
    target, text = site.serve("/list?a=1&region=2", "the list"), "<p>words" * 1000
    for seconds, end in ((0, target), (3, site.origin + "/")):
        tag = f"<meta http-equiv=refresh content={seconds};url=/list?a=1&region=2>"
        assert (await get(site.serve("/", tag + text))).documents[0].url == end
    reloads = site.serve("/", "page", headers={"Refresh": "0"})
    assert (await get(reloads)).documents[0].url == reloads


@pytest.mark.parametrize("word", [b"caf\xe9", "voilà".encode()])
async def test_a_location_and_a_cookie_go_back_as_the_bytes_that_came(site, get, word):
    written = word.decode("latin-1")
    headers = {"Location": f"/{written}.", "Set-Cookie": f"town={written}."}
    target = site.serve(f"/{quote(word)}.", "page")
    result = await get(site.serve("/", status=302, headers=headers))
    assert result.documents[0].url == target
    assert site.requests[-1].headers["cookie"] == f"town={written}."


@pytest.mark.parametrize("status", [202, 204, 206, 304, 401, 404, 500, 599])
async def test_only_a_whole_page_is_a_page(site, get, status):
    assert f"HTTP {status}" in (await get(site.serve("/", status=status))).reason


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("ftp://127.0.0.1/", "http://"),
        ("http://", "host"),
        ("http://127.0.0.1:99999/", "port"),
        ("http://127.0.0.1:x/", "not a valid URL"),
        ("http://127.0.0.1/${NEVER_SET}", "NEVER_SET is not set"),
    ],
)
async def test_a_bad_address_is_a_failure(get, url, cause):
    assert cause in (await get(url)).reason


@pytest.mark.parametrize("odd", ["é".encode(), b"\xff\xfe", b'";=, '])
async def test_odd_bytes_in_headers_do_not_fail_a_page(site, get, odd):
    names = (
        b"Set-Cookie: a=",
        b"ETag: ",
        b"Last-Modified: ",
        b"Date: ",
        b"Link: ",
        b"Content-Type: ",
    )
    answer = b"HTTP/1.0 200 OK\r\n" + b"".join(name + odd + b"\r\n" for name in names) + b"\r\npage"
    url = site.handle("/", lambda handler: handler.wfile.write(answer))
    first = await get(url, headers={"X-Name": "Zoë"})
    assert (await get(url, validators=first.validators, headers={"X-Name": "Zoë"})).documents
    assert (await get(url, pages=2)).documents


async def test_a_closed_port_is_named(get):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        peer = f"127.0.0.1:{unused.getsockname()[1]}"
        assert await get(f"http://{peer}/") == Failed(f"the connection to {peer} was refused")


async def test_an_etag_is_sent_back_only_with_the_request_that_got_it(site, get):
    url = site.serve("/", "page", headers={"ETag": '"one"'})
    validators = (await get(url)).validators
    await get(url, validators=validators, headers={"Accept-Language": "de"})
    await get(url, validators=validators, pages=2)
    assert not any("if-none-match" in request.headers for request in site.requests)
    site.serve("/", status=304)
    assert await get(url, validators=validators) == NotModified()
    assert site.requests[-1].headers["if-none-match"] == '"one"'


async def test_a_date_is_trusted_only_once_its_second_is_over(site, get):
    fresh = {"Last-Modified": formatdate(time.time() + 60, usegmt=True)}
    assert (await get(site.serve("/", "page", headers=fresh))).validators is None
    date = formatdate(time.time() - 60, usegmt=True)
    url = site.serve("/", "page", headers={"Last-Modified": date})
    await get(url, validators=(await get(url)).validators)
    assert site.requests[-1].headers["if-modified-since"] == date


async def test_a_connection_is_kept_and_one_that_was_hung_up_is_replaced(get):
    served = []

    async def answer_twice(reader, writer):
        served.append(0)
        while await reader.readuntil(b"\r\n\r\n") and served[-1] < 2:
            served[-1] += 1
            writer.write(b"HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 200 OK\r\n")
            writer.write(b"Transfer-Encoding: chunked\r\n\r\n2\r\npa\r\n2\r\nge\r\n0\r\n\r\n")
            if len(served) == 2:
                break
        writer.close()

    async with await asyncio.start_server(answer_twice, "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/"
        for _ in range(3):
            assert (await get(url, robots=False)).documents[0].body == b"page"
    assert served == [2, 1]


async def test_a_proxy_carries_the_request_and_alone_gets_its_login(site, make_site, get):
    proxy, url = make_site(), site.origin + "/list"
    proxy.serve(url, "through the proxy")
    result = await get(url, proxy=proxy.origin.replace("://", "://ann:pw@"))
    assert result.documents[0].body == b"through the proxy"
    assert proxy.requests[-1].headers["proxy-authorization"] == "Basic YW5uOnB3"
    assert not site.requests


async def test_the_environment_names_a_proxy_and_its_exceptions(site, make_site, get, monkeypatch):
    proxy, exempt = make_site(), make_site()
    monkeypatch.setenv("http_proxy", proxy.origin)
    monkeypatch.setenv("no_proxy", exempt.origin.removeprefix("http://"))
    proxy.serve(site.origin + "/", "proxied")
    assert (await get(site.origin + "/")).documents[0].body == b"proxied"
    assert (await get(exempt.serve("/", "direct"))).documents[0].body == b"direct"


async def test_a_file_works_where_a_url_does(tmp_path, get):
    file = tmp_path / "a page #1 é.html"
    assert "No such file" in (await get(file.as_uri())).reason
    assert "not a regular file" in (await get(tmp_path.as_uri())).reason
    file.write_bytes(b"<p>saved")
    result = await get(file.as_uri())
    assert isinstance(result, Fetched)
    assert (result.documents[0].url, result.documents[0].body) == (file.as_uri(), b"<p>saved")


async def test_a_file_is_found_by_the_bytes_of_its_name(tmp_path, get):
    file = tmp_path / "caf\udce9.html"
    try:
        file.write_bytes(b"<p>saved")
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    assert (await get(file.as_uri())).documents[0].body == b"<p>saved"


def test_fetching_once_takes_a_path_or_a_url(site, tmp_path):
    (tmp_path / "page.html").write_text("saved")
    assert fetch_once(str(tmp_path / "page.html"))[0].body == b"saved"
    assert fetch_once(site.serve("/", "served").removeprefix("http://"))[0].body == b"served"
    with pytest.raises(FetchError, match="404"):
        fetch_once(site.origin + "/gone")


@pytest.mark.parametrize(
    ("typed", "start"),
    [("example.org/news", "https://example"), ("missing.html", "file:"), ("../a/b", "file:")],
)
def test_a_source_without_a_scheme_is_a_host_or_a_path(typed, start):
    assert source_url(typed).startswith(start)
