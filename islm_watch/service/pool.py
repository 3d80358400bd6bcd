"""Worker processes for the pure check, so that one bad page can stall or crash only itself."""

import asyncio
import os
import pickle
import signal
import socket
import subprocess
import sys
from typing import Any

from islm_watch.errors import IslmWatchError
from islm_watch.service import pool_worker
from islm_watch.service.pool_worker import HEADER, Reply, frame

CPU_LIMIT = 30.0  # seconds for one call; repairing the largest page allowed takes a part of it
WALL_MARGIN = 150.0  # seconds by which a busy machine may stretch a call; more means it froze


class WorkerError(IslmWatchError):
    """The call gave no result. The message says why."""


class Pool:
    """Workers start when they are first needed, and one that fails is replaced."""

    def __init__(self, size: int | None = None, cpu_limit: float = CPU_LIMIT) -> None:
        self.size = size or usable_cores()
        self._cpu_limit = cpu_limit
        self._slots = asyncio.Semaphore(self.size)
        self._idle: list[_Worker] = []

    async def call(self, target: str, *arguments: object, weight: float = 1.0) -> Any:
        """Run `module:function`, which this process need not import. `weight` scales the limit."""
        limit = self._cpu_limit * weight
        async with self._slots:
            worker = self._take_idle() or _Worker.start()
            try:
                reply = await worker.ask(frame((target, arguments, limit)), limit)
            except BaseException:
                worker.stop()
                raise
            if reply.bloated:
                worker.stop()
            else:
                self._idle.append(worker)
        if reply.error:
            raise WorkerError(reply.error)
        return reply.result

    def close(self) -> None:
        while self._idle:
            self._idle.pop().stop()

    def _take_idle(self) -> "_Worker | None":
        while self._idle:
            worker = self._idle.pop()
            if worker.process.poll() is None:
                return worker
            worker.stop()
        return None


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class _Worker:
    def __init__(self, process: subprocess.Popen[bytes], channel: socket.socket) -> None:
        self.process = process
        self._channel = channel

    @classmethod
    def start(cls) -> "_Worker":
        """A fresh interpreter: it inherits no lock, thread or database connection."""
        try:
            ours, theirs = socket.socketpair()
            with theirs:
                process = subprocess.Popen(
                    [sys.executable, "-P", "-m", pool_worker.__name__],
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
                    start_new_session=True,
                )
        except OSError as error:
            raise WorkerError(f"no worker process could be started: {error.strerror}") from error
        ours.setblocking(False)
        return cls(process, ours)

    async def ask(self, message: bytes, limit: float) -> Reply:
        try:
            async with asyncio.timeout(limit + WALL_MARGIN):
                await asyncio.get_running_loop().sock_sendall(self._channel, message)
                (size,) = HEADER.unpack(await self._receive(HEADER.size))
                return Reply(*pickle.loads(await self._receive(size)))
        except TimeoutError:
            raise WorkerError("the worker process froze while reading the page") from None
        except (EOFError, ConnectionError):
            self.stop()
            raise WorkerError(_cause_of_death(self.process.returncode, limit)) from None

    def stop(self) -> None:
        self._channel.close()
        self.process.kill()
        self.process.wait()

    async def _receive(self, size: int) -> bytearray:
        data = bytearray(size)
        rest = memoryview(data)
        while rest:
            received = await asyncio.get_running_loop().sock_recv_into(self._channel, rest)
            if not received:
                raise EOFError
            rest = rest[received:]
        return data


def _cause_of_death(code: int, limit: float) -> str:
    if code == -signal.SIGPROF:
        return f"reading the page took more than {limit:g} s of processor time"
    how = signal.strsignal(-code) if code < 0 else f"exit status {code}"
    return f"the worker process died while reading the page ({how})"
