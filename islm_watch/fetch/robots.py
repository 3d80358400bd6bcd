"""What robots.txt allows us."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from functools import lru_cache
from typing import TYPE_CHECKING, TypeAlias

import httpx

from islm_watch.fetch.answer import REDIRECTS, Answer
from islm_watch.fetch.limits import MAX_CRAWL_DELAY_SECONDS, MAX_ROBOTS_BYTES, ROBOTS_SECONDS
from islm_watch.fetch.model import FetchError, TimedOut, Unreachable
from islm_watch.fetch.politeness import Manners

if TYPE_CHECKING:
    from protego import Protego

Get: TypeAlias = Callable[[httpx.URL], Awaitable[Answer]]

AGENT = "islm-watch"

_MAX_REDIRECTS = 5  # RFC 9309
_STALE_SECONDS = 3600.0  # an old copy serves this long while the file cannot be had
_MAX_VERDICTS = 20_000  # an origin's; "next" links that carry a token never repeat
_RULE = re.compile(r"^[ \t]*(?:diss?all?ow|crawl.?delay)[ \t]*:[ \t]*[^\s#]", re.I | re.M)


async def crawl_delay(url: httpx.URL, manners: Manners, get: Get) -> float:
    """The seconds that the site wants between requests; raises if the address is forbidden."""
    if manners.state.robots_expire_at < time.time():
        await manners.once_for_all(lambda: _renew(url, manners, get))
    if not (rules := manners.state.robots):
        return 0.0
    path = url.raw_path.decode()
    if path not in manners.verdicts:
        verdict = await asyncio.to_thread(_verdict, rules, str(url))  # a long file takes a while
        if len(manners.verdicts) > _MAX_VERDICTS:
            manners.verdicts.clear()
        manners.verdicts[path] = verdict
    if (seconds := manners.verdicts[path]) is None:
        raise FetchError(
            f"robots.txt of {url.netloc.decode()} forbids this page; "
            "if you have the site's consent, set `robots: false`"
        )
    return seconds


async def _renew(page: httpx.URL, manners: Manners, get: Get) -> None:
    try:
        rules = await _read(page.join("/robots.txt"), manners, get)
    except Unreachable as error:
        if manners.state.robots_expire_at:
            manners.keep_robots(manners.state.robots, _STALE_SECONDS)
        elif isinstance(error, TimedOut):
            raise TimedOut(f"{error} for robots.txt") from error
        else:
            raise
    except FetchError:  # a file that cannot be read forbids nothing
        manners.keep_robots("", ROBOTS_SECONDS)
    else:
        manners.keep_robots(rules, ROBOTS_SECONDS)


async def _read(url: httpx.URL, manners: Manners, get: Get) -> str:
    for _ in range(_MAX_REDIRECTS + 1):
        answer = await get(url)
        if answer.status not in REDIRECTS or (target := answer.redirect()) is None:
            break
        url = target
    if answer.is_outage:
        if seconds := answer.retry_after:
            manners.hold(seconds)
        raise Unreachable(str(answer.refusal("robots.txt")), seconds)
    return _rules_in(answer.body)


def _rules_in(body: bytes) -> str:
    """The text that is worth keeping: no comments, and nothing where nothing is forbidden."""
    if len(body) > MAX_ROBOTS_BYTES:
        body = body[:MAX_ROBOTS_BYTES].rpartition(b"\n")[0]
    lines = (line.partition("#")[0] for line in body.decode("utf-8-sig", "replace").splitlines())
    text = "\n".join(filter(None, map(str.strip, lines)))
    return text if _RULE.search(text) else ""


def _verdict(rules: str, url: str) -> float | None:
    parsed = _parsed(rules)
    if not parsed.can_fetch(url, AGENT):
        return None
    return min(parsed.crawl_delay(AGENT) or 0.0, MAX_CRAWL_DELAY_SECONDS)


@lru_cache(maxsize=16)
def _parsed(rules: str) -> "Protego":
    from protego import Protego  # slow to import, and many sites have no rules

    return Protego.parse(rules)
