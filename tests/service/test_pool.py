import asyncio
import os
import signal
import subprocess
import sys

import pytest

from islm_watch.service.pool import Pool, WorkerError


@pytest.fixture
def reused_workers():
    """These tests are about starting and stopping workers, so they get their own."""


@pytest.fixture
def pool():
    pool = Pool(2, cpu_limit=20)
    yield pool
    pool.close()


async def test_workers_start_only_as_needed_and_no_more_than_its_size(pool):
    assert len({await pool.call("os:getpid") for _ in range(3)}) == 1
    slow = (pool.call("subprocess:getoutput", "sleep 0.2; echo $PPID") for _ in range(6))
    assert len(set(await asyncio.gather(*slow))) == 2


async def test_large_messages_pass_both_ways(pool):
    assert await pool.call("builtins:bytes", b"ab" * 2_000_000) == b"ab" * 2_000_000


async def test_an_exception_is_named_and_the_worker_lives_on(pool):
    worker = await pool.call("os:getpid")
    with pytest.raises(WorkerError, match=r"internal error.*ValueError"):
        await pool.call("builtins:int", "many")
    assert await pool.call("os:getpid") == worker


async def test_a_worker_stuck_in_native_code_is_replaced(pool):
    worker = await pool.call("os:getpid")
    with pytest.raises(WorkerError, match=r"more than 0\.1 s of processor time"):
        await pool.call("hashlib:pbkdf2_hmac", "sha256", b"", b"", 2**30, weight=0.005)
    assert await pool.call("os:getpid") != worker


async def test_a_frozen_worker_is_replaced(pool, monkeypatch):
    monkeypatch.setattr("islm_watch.service.pool.WALL_MARGIN", 0)
    worker = await pool.call("os:getpid")
    with pytest.raises(WorkerError, match="froze"):
        await pool.call("time:sleep", 600, weight=0.001)
    assert await pool.call("os:getpid") != worker


async def test_a_dead_worker_is_replaced(pool):
    with pytest.raises(WorkerError, match=r"died.*Killed"):
        await pool.call("signal:raise_signal", signal.SIGKILL)
    idle = await pool.call("os:getpid")
    os.kill(idle, signal.SIGKILL)
    os.waitid(os.P_PID, idle, os.WEXITED | os.WNOWAIT)
    assert await pool.call("os:getpid") != idle


async def test_a_worker_leaves_stopping_to_its_parent(pool):
    worker = await pool.call("os:getpid")
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        os.kill(worker, number)
    assert await pool.call("os:getpid") == worker


def test_workers_end_when_their_parent_is_killed(tmp_path):
    fifo = tmp_path / "held"
    os.mkfifo(fifo)
    program = """if True:
        import asyncio, os, sys
        from islm_watch.service.pool import Pool
        pool = Pool(1)
        asyncio.run(pool.call("os:open", sys.argv[1], os.O_WRONLY))
        os.kill(os.getpid(), 9)"""
    with subprocess.Popen([sys.executable, "-c", program, fifo]), fifo.open() as held:
        assert held.read() == ""  # the end of the file comes only when the worker is gone
