"""The limit on requests in flight, and on results that wait to be checked."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from islm_watch.fetch.limits import MAX_REQUESTS


class Slots:
    def __init__(self, backlog: int) -> None:
        self._requests = asyncio.Semaphore(MAX_REQUESTS)
        self._spare = backlog
        self._has_room = asyncio.Event()

    async def __aenter__(self) -> None:
        await self.acquire()

    async def __aexit__(self, *_: object) -> None:
        self.release()

    async def acquire(self) -> None:
        await self._requests.acquire()
        try:
            await self.room()
        except asyncio.CancelledError:
            self.release()
            raise

    def release(self) -> None:
        self._requests.release()

    async def room(self) -> None:
        while self._spare <= 0:
            self._has_room.clear()
            await self._has_room.wait()

    @contextmanager
    def backlogged(self) -> Iterator[None]:
        self._spare -= 1
        try:
            yield
        finally:
            self._spare += 1
            if self._spare > 0:
                self._has_room.set()
