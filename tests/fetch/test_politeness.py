import asyncio
import time
from email.utils import formatdate

import pytest
from msgspec.structs import replace

from islm_watch.config.request import Request
from islm_watch.fetch.client import Fetcher
from islm_watch.fetch.model import MAX_REQUESTS, MAX_RETRY_AFTER_SECONDS
from islm_watch.fetch.politeness import Clock

LONG = 600  # a delay that no test outlasts


class SkippingClock(Clock):
    """Its time passes only by sleeping, and at once."""

    now = 0.0

    def time(self):
        return 1e9 + self.now

    def monotonic(self):
        return self.now

    async def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def clock():
    return SkippingClock()


@pytest.fixture
async def hurried(clock):
    async with Fetcher(clock=clock) as fetcher:
        yield fetcher


def timed(site, path, clock=time):
    moments = []

    def answer(handler):
        moments.append(clock.monotonic())
        handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\npage")

    return site.handle(path, answer), moments


async def test_requests_to_an_origin_keep_their_distance(site, hurried, clock):
    url, moments = timed(site, "/", clock)
    for _ in range(3):
        await hurried.fetch("watch", Request(url, delay=LONG))
    assert moments == [0, LONG, 2 * LONG]


async def test_the_wait_for_a_turn_is_no_part_of_the_deadline(site, get):
    url, moments = timed(site, "/")
    results = await asyncio.gather(*(get(url, delay=0.6, timeout=1.5) for _ in range(4)))
    assert all(result.documents for result in results)
    assert moments[-1] - moments[0] > 1.2


async def test_a_queue_at_one_origin_holds_up_no_other(site, make_site, get):
    url = site.serve("/", "page")
    assert (await get(url, delay=LONG)).documents  # robots.txt cost it no wait
    queue = [asyncio.create_task(get(url, delay=LONG)) for _ in range(2 * MAX_REQUESTS)]
    assert (await get(make_site().serve("/", "page"), delay=LONG)).documents
    assert len(site.requests_to("/")) == 1
    for task in queue:
        task.cancel()


async def test_no_request_begins_while_the_backlog_is_full(site, get):
    request = Request(site.serve("/", "page"), delay=0)
    async with Fetcher(backlog=1) as fetcher:
        async with fetcher.fetching("one", request):
            second = asyncio.create_task(fetcher.fetch("two", request))
            assert (await get(site.serve("/later", "page"))).documents  # a longer way, begun later
            assert len(site.requests_to("/")) == 1
        assert (await second).documents


async def test_robots_txt_is_read_once_and_honoured_unless_a_watch_opts_out(site, get):
    site.serve("/robots.txt", "\ufeffUser-agent: islm-watch\r\nDisallow: /*secret # no\r\n")
    closed, free = site.serve("/a/secret", "page"), site.serve("/a/open", "page")
    moved = site.serve("/moved", status=302, headers={"Location": closed})
    refused, redirected, allowed = await asyncio.gather(get(closed), get(moved), get(free))
    assert "robots.txt" in refused.reason and "robots.txt" in redirected.reason
    assert allowed.documents
    assert len(site.requests_to("/robots.txt")) == 1
    assert not site.requests_to("/a/secret")
    assert (await get(closed, robots=False)).documents


async def test_a_crawl_delay_counts_when_it_is_the_longer(site, hurried, clock):
    site.serve("/robots.txt", "User-agent: *\nCrawl-delay: 7")
    url, moments = timed(site, "/", clock)
    for _ in range(2):
        await hurried.fetch("watch", Request(url, delay=2))
    assert moments == [0, 7]


@pytest.mark.parametrize("status", [302, 401, 404])
async def test_a_missing_robots_txt_forbids_nothing(site, get, status):
    rules = "User-agent: *\nDisallow: /"
    site.serve("/robots.txt", rules, status=status, headers={"Location": "/robots.txt"})
    assert (await get(site.serve("/", "page"))).documents


async def test_a_failing_robots_txt_is_asked_for_again(site, get):
    site.serve("/robots.txt", status=503)
    url = site.serve("/", "page")
    assert "HTTP 503 Service Unavailable for robots.txt" in (await get(url)).reason
    site.serve("/robots.txt", "")
    assert (await get(url)).documents


async def test_rules_outlive_the_process_and_serve_while_the_file_fails(site, fetcher, get):
    site.serve("/robots.txt", "User-agent: *\nDisallow: /")
    request = Request(site.serve("/", "page"))
    await fetcher.fetch("watch", request)
    [state] = fetcher.changed_origins()
    assert fetcher.changed_origins() == []
    site.serve("/robots.txt", status=500)
    for stored, reads in ((state, 1), (replace(state, robots_expire_at=1.0), 2)):
        async with Fetcher([stored]) as later:
            assert "forbids" in (await later.fetch("watch", request)).reason
        assert len(site.requests_to("/robots.txt")) == reads


@pytest.mark.parametrize(
    ("value", "seconds"), [("120", 120), ("date", 120), ("9" * 400, MAX_RETRY_AFTER_SECONDS)]
)
async def test_retry_after_holds_the_origin_in_later_processes(site, fetcher, get, value, seconds):
    value = formatdate(time.time() + 120, usegmt=True) if value == "date" else value
    result = await get(site.serve("/", status=429, headers={"Retry-After": value}))
    assert result.retry_after == pytest.approx(seconds, abs=20)
    async with Fetcher(fetcher.changed_origins()) as later:
        held = await later.fetch("other", Request(site.serve("/other", "page"), robots=False))
    assert "Retry-After" in held.reason and held.retry_after <= seconds
    assert not site.requests_to("/other")


async def test_an_origin_is_asked_again_once_its_time_is_up(site, hurried, clock):
    request = Request(site.serve("/", status=503, headers={"Retry-After": "120"}))
    await hurried.fetch("watch", request)
    site.serve("/", "page")
    clock.now += 119
    assert "1 s to go" in (await hurried.fetch("watch", request)).reason
    clock.now += 1
    assert (await hurried.fetch("watch", request)).documents


async def test_a_coordinator_keeps_the_turns_while_a_worker_fetches(site, hurried, clock):
    fetcher, request = hurried, Request(site.serve("/", "page"), delay=LONG)
    permit = await fetcher.admit(request)
    await fetcher.admit(request)
    assert clock.now == LONG
    async with Fetcher(clock=clock) as worker:
        worker.adopt(permit)
        assert (await worker.fetch("watch", request, admitted=True)).documents
        site.serve("/", status=429, headers={"Retry-After": "120"})
        await worker.fetch("watch", request, admitted=True)
        fetcher.adopt(worker.changed_origins())
    assert (await fetcher.admit(request)).retry_after > 60
    assert len(site.requests_to("/robots.txt")) == 1
