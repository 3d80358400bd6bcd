"""What robots.txt allows us."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from islm_watch.fetch.limits import MAX_CRAWL_DELAY_SECONDS, MAX_ROBOTS_BYTES

if TYPE_CHECKING:
    from protego import Protego

AGENT = "islm-watch"

_RULE = re.compile(r"^[ \t]*(?:diss?all?ow|crawl.?delay)[ \t]*:[ \t]*[^\s#]", re.I | re.M)


def rules_in(body: bytes) -> str:
    """The text that is worth keeping: no comments, and nothing where nothing is forbidden."""
    if len(body) > MAX_ROBOTS_BYTES:
        body = body[:MAX_ROBOTS_BYTES].rpartition(b"\n")[0]
    lines = (line.partition("#")[0] for line in body.decode("utf-8-sig", "replace").splitlines())
    text = "\n".join(filter(None, map(str.strip, lines)))
    return text if _RULE.search(text) else ""


def verdict(rules: str, url: str) -> float | None:
    """The seconds that the site wants between requests, or None if the address is forbidden."""
    parsed = _parsed(rules)
    if not parsed.can_fetch(url, AGENT):
        return None
    return min(parsed.crawl_delay(AGENT) or 0.0, MAX_CRAWL_DELAY_SECONDS)


@lru_cache(maxsize=16)
def _parsed(rules: str) -> "Protego":
    from protego import Protego  # slow to import, and many sites have no rules

    return Protego.parse(rules)
