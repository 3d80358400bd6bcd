import asyncio
import time

import pytest

from islm_watch.config.load import watch_from
from islm_watch.daemon.schedule import following
from islm_watch.daemon.scheduler import Timers
from islm_watch.store.database import open_database


def watch(name="w", **settings):
    return watch_from(name, {"url": "http://127.0.0.1/", "every": "1h", **settings})


class Rig:
    def __init__(self, db):
        self.due = asyncio.Queue()
        self.late = 0  # seconds by which the timers' clock is behind
        self.timers = Timers(self.due.put_nowait, lambda: time.time() - self.late)
        self._db = db

    def plan(self, *watches):
        self.timers.plan(watches, self._db)

    async def next_due(self):
        return await asyncio.wait_for(self.due.get(), 30)

    async def begin(self):
        return self.timers.begin((await self.next_due()).name)

    def finish(self, checked, met):
        self.timers.finish(checked, following(checked, met, time.time(), failed=False))

    async def nothing_due(self):
        """Timers fire in order, so one that is set now comes after any that is due."""
        planned = list(self.timers.watches.values())
        self.plan(*planned, watch("marker"))
        first = await self.next_due()
        self.plan(*planned)
        return first.name == "marker"


@pytest.fixture
async def rig(tmp_path):
    with open_database(tmp_path / "watches.db") as db:
        rig = Rig(db)
        yield rig
        rig.timers.close()


async def test_an_edit_during_a_check_is_checked_after_it(rig):
    rig.plan(watch())
    begun = await rig.begin()
    rig.plan(watch(within="main"))
    assert await rig.nothing_due()
    rig.finish(*begun)
    assert await rig.next_due() == watch(within="main")


async def test_a_watch_taken_out_and_put_back_while_it_waits_is_checked_once(rig):
    rig.plan(watch())
    await rig.next_due()
    rig.plan()
    rig.plan(watch())
    rig.finish(*rig.timers.begin("w"))
    assert await rig.nothing_due()


async def test_a_watch_disabled_while_it_waits_is_not_checked(rig):
    rig.plan(watch())
    await rig.next_due()
    rig.plan(watch(enabled=False))
    assert rig.timers.begin("w") is None
    rig.plan(watch())
    assert await rig.begin()


async def test_a_check_that_fell_due_during_a_pause_is_made_after_it(rig):
    rig.plan(watch())
    rig.timers.set_paused({"w"})
    assert await rig.nothing_due()
    rig.timers.set_paused(set())
    assert await rig.begin()


async def test_timers_that_the_loop_was_too_busy_for_all_fire(rig):
    rig.late = 60  # past APScheduler's own grace
    rig.plan(*(watch(f"w{number}", every="1s") for number in range(200)))
    assert len({(await rig.next_due()).name for _ in range(200)}) == 200


async def test_a_watch_taken_out_as_its_timer_fires_is_not_checked(rig):
    rig.plan(watch())
    await asyncio.sleep(0)  # APScheduler hands the job to its executor
    rig.plan()
    assert await rig.nothing_due()
