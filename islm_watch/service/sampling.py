"""Try a watch that reaches further before it is saved: on all its addresses, and a few records."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from islm_watch.config.model import Watch
from islm_watch.config.request import Request
from islm_watch.errors import PageError, RuleError
from islm_watch.fetch.client import Fetcher
from islm_watch.fetch.model import Failed, FetchResult
from islm_watch.page.document import Document
from islm_watch.service.executor import perform
from islm_watch.service.model import Performed, Task
from islm_watch.service.preview import Preview

SAMPLED_PAGES = 5  # of records; as many as a preview shows
SEARCHED_PAGES = 20  # where an example is to be found


@dataclass
class Seen:
    """The pages of one request that have been fetched so far."""

    listed: FetchResult | None = None
    pages: dict[str, Document | Failed] = field(default_factory=dict)


def reaches_further(watch: Watch) -> bool:
    return bool(watch.follow or watch.request.more_urls)


class _RememberingFetcher(Fetcher):
    """Asks for each page once, however many settings are tried on it."""

    def __init__(self, sessions: Path | None, seen: Seen) -> None:
        super().__init__(sessions=sessions)
        self._seen = seen

    async def fetch(
        self, watch_name: str, request: Request, *_: object, **__: object
    ) -> FetchResult:
        if self._seen.listed is None or isinstance(self._seen.listed, Failed):
            self._seen.listed = await super().fetch(watch_name, request)
        return self._seen.listed

    async def record_page(
        self, watch_name: str, request: Request, link: str, may_ask: Callable[[str], bool]
    ) -> Document | Failed:
        if link not in self._seen.pages:
            self._seen.pages[link] = await super().record_page(watch_name, request, link, may_ask)
        return self._seen.pages[link]


def sample(watch: Watch, sessions: Path | None = None, seen: Seen | None = None) -> Preview:
    """What the watch's first check would find. Raises where that check would not trust the page."""
    follow = watch.follow
    if follow:
        has_examples = any(spec.example for spec in follow.fields)
        limit = SEARCHED_PAGES if has_examples else SAMPLED_PAGES
        follow = replace(follow, limit=min(follow.limit, limit))
    settings = (watch.request, watch.spec, watch.ignore, watch.repair, watch.timezone)
    task = Task(watch.name, 0, 0, *settings, settings_digest="", follow=follow)

    async def performed() -> Performed:
        async with _RememberingFetcher(sessions, seen or Seen()) as fetcher:
            return await perform(task, fetcher)

    outcome = asyncio.run(performed()).outcome
    assert outcome  # nothing was known, so the page was read
    if outcome.new_version is None:
        raise (PageError if outcome.status == "unavailable" else RuleError)(outcome.reason)
    rows = [record.raw for record in outcome.records]
    return Preview(outcome.new_version.rules, rows, outcome.reason)
