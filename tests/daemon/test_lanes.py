import asyncio
import time

from islm_watch.daemon.lanes import Lanes, Pace


class Checks:
    def __init__(self, limit):
        self.lanes = Lanes(self._run, limit)
        self.started = {}
        self.ends = {}

    async def _run(self, name):
        self.started[name] = time.monotonic()
        self.ends[name] = asyncio.Event()
        await self.ends[name].wait()

    async def settled(self):
        for _ in range(10):
            await asyncio.sleep(0)
        return list(self.started)


async def test_a_stalled_origin_holds_up_no_other():
    checks = Checks(limit=4)
    for number in range(100):
        checks.lanes.add(f"slow{number}", Pace("slow", 2))
    checks.lanes.add("quick", Pace("quick", 2))
    assert await checks.settled() == ["slow0", "slow1", "quick"]
    assert checks.lanes.waiting == 98


async def test_origins_take_turns_at_the_limit():
    checks = Checks(limit=1)
    checks.lanes.hold()
    for name in ("a1", "a2", "a3", "b1", "b2"):
        checks.lanes.add(name, Pace(name[0], 6))
    assert await checks.settled() == []
    checks.lanes.release()
    for _ in range(4):
        checks.ends[(await checks.settled())[-1]].set()
    assert await checks.settled() == ["a1", "b1", "a2", "b2", "a3"]


async def test_a_rest_runs_from_the_end_of_a_check_even_if_none_waits():
    checks = Checks(limit=4)
    pace = Pace("site", 1, rest=0.1)
    checks.lanes.add("first", pace)
    await checks.settled()
    ended = time.monotonic()
    checks.ends["first"].set()
    await checks.settled()
    checks.lanes.add("second", pace)
    async with asyncio.timeout(30):
        while "second" not in checks.started:
            await asyncio.sleep(0.01)
    assert checks.started["second"] - ended >= 0.099
