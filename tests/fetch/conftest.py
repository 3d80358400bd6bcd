import pytest

from islm_watch.config.request import Request
from islm_watch.fetch.client import Fetcher


@pytest.fixture
async def fetcher():
    async with Fetcher() as fetcher:
        yield fetcher


@pytest.fixture
def get(fetcher):
    """Fetch a URL with these settings, by default without a delay."""

    async def get(url, *, watch="watch", validators=None, **settings):
        return await fetcher.fetch(watch, Request(url, **{"delay": 0, **settings}), validators)

    return get
