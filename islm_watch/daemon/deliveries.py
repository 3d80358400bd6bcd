"""Alerts are sent from an event loop of their own.

A destination's alerts go one after another, each in many small steps. In the checks' loop, each
step would wait behind every check under way, so a busy daemon would hardly send any.
"""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from threading import Thread
from typing import Self

from islm_watch.config.model import Watch
from islm_watch.runner.delivery import Courier


class Deliveries:
    def __init__(self, db: Path, watches: Mapping[str, Watch]) -> None:
        self._courier = Courier(db, watches)
        self._loop = asyncio.new_event_loop()
        self._thread = Thread(target=self._loop.run_forever, name="alerts", daemon=True)

    async def __aenter__(self) -> Self:
        self._thread.start()
        self._running = asyncio.run_coroutine_threadsafe(self._courier.run(), self._loop)
        return self

    async def __aexit__(self, *_: object) -> None:
        """What is due is sent first, for a few seconds."""
        try:
            closing = asyncio.run_coroutine_threadsafe(self._courier.close(), self._loop)
            await asyncio.gather(*map(asyncio.wrap_future, (closing, self._running)))
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def wake(self) -> None:
        self._loop.call_soon_threadsafe(self._courier.wake)

    def take(self, watches: Mapping[str, Watch]) -> None:
        self._loop.call_soon_threadsafe(setattr, self._courier, "watches", watches)

    def raise_fault(self) -> None:
        """A daemon that can no longer send must not seem well."""
        if self._running.done():
            self._running.result()
