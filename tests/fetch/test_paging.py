import pytest


def serve_pages(site, count, after_last=""):
    for number in range(1, count + 1):
        href = f"?page={number + 1}" if number < count else after_last
        link = f'<a href="{href}">Next</a>' if href else ""
        site.serve(f"/list?page={number}", f"<p>page {number}</p>{link}")
    return f"{site.origin}/list?page=1"


def numbers(result):
    return [int(document.url[-1]) for document in result.documents]


@pytest.mark.parametrize(("limit", "expected"), [(1, [1]), (2, [1, 2]), (9, [1, 2, 3])])
async def test_next_links_are_followed_to_the_limit_or_the_end(site, get, limit, expected):
    assert numbers(await get(serve_pages(site, 3), pages=limit)) == expected


@pytest.mark.parametrize("last_link", ["?page=1", "?page=2#top", "/back", "/copy"])
async def test_a_loop_ends_the_list(site, get, last_link):
    url = serve_pages(site, 2, last_link)
    site.serve("/back", status=302, headers={"Location": url})
    site.serve("/copy", '<p>page 1</p><a href="?page=2">Next</a>')
    assert numbers(await get(url, pages=9, next="//a")) == [1, 2]


@pytest.mark.parametrize("first", ["1", "{page}"])
@pytest.mark.parametrize("status", [404, 500])
async def test_one_failed_page_fails_the_list(site, get, first, status):
    url = serve_pages(site, 3).removesuffix("1") + first
    site.serve("/list?page=2", status=status)
    assert (await get(url, pages=3)).reason.startswith(f"page 2: the site answered HTTP {status}")


async def test_numbered_pages_end_where_nothing_links_on(site, get):
    url = serve_pages(site, 2).removesuffix("1") + "{page}"
    assert numbers(await get(url, pages=9)) == [1, 2]


async def test_the_number_may_be_in_the_body(site, get):
    def echo(handler):
        handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + site.requests[-1].body)

    result = await get(site.handle("/", echo), method="POST", body='{"p": {page}}', pages=2)
    assert [document.body for document in result.documents] == [b'{"p": 1}', b'{"p": 2}']


async def test_an_api_names_its_next_page_in_a_header(site, get):
    site.serve("/2", "[2, 3]")
    url = site.serve("/1", "[0, 1]", headers={"Link": '</9>; rel="last", </2>; rel="next"'})
    assert numbers(await get(url, pages=3)) == [1, 2]


async def test_a_page_that_would_stall_the_search_is_refused(site, get):
    url = site.serve("/", "<div>" * 200_000)
    assert (await get(url, pages=2, next="//a")).reason.startswith("page 1: the page nests")


async def test_a_large_page_is_searched_in_a_process_that_can_be_killed(site, get):
    site.serve("/2", "two")
    url = site.serve("/1", "<p>row</p>" * 40_000 + '<a href="/2">Next</a>')
    assert numbers(await get(url, pages=2)) == [1, 2]
    endless = "//p[count(//p[count(//p) > 0]) > 0]"
    assert "took over 2 s" in (await get(url, pages=2, next=endless, timeout=2)).reason


async def test_numbered_files_are_read_but_no_link_to_one(tmp_path, get):
    for number in (1, 2):
        (tmp_path / f"{number}.html").write_text(f'<a rel="next" href="{number + 1}.html">on</a>')
    assert len((await get(tmp_path.as_uri() + "/{page}.html", pages=5)).documents) == 2
    assert len((await get(tmp_path.as_uri() + "/1.html", pages=5)).documents) == 1
