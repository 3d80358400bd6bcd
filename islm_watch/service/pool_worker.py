"""One process of the pool. It answers calls on standard input until its parent goes away."""

import gc
import pickle
import resource
import signal
import socket
import struct
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from islm_watch.service.faults import describe_fault

HEADER = struct.Struct("!Q")
# Memory that a huge page took is seldom given back, so a worker that grew past this is replaced.
BLOATED_BYTES = 250 * 2**20
YOUNG_OBJECTS = 20_000  # between collections; a check makes many objects and hardly any cycle
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Reply(NamedTuple):
    result: Any
    error: str | None
    bloated: bool


def frame(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return HEADER.pack(len(data)) + data


def serve(channel: socket.socket) -> None:
    ceiling = max(BLOATED_BYTES, _peak_memory())  # the peak starts at the parent's
    with channel.makefile("rb") as incoming:
        while header := incoming.read(HEADER.size):
            target, arguments, limit = pickle.loads(incoming.read(*HEADER.unpack(header)))
            channel.sendall(frame((*_answer(target, arguments, limit), _peak_memory() > ceiling)))


def _answer(target: str, arguments: tuple[Any, ...], limit: float) -> tuple[Any, str | None]:
    try:
        function = _function(target)
        # The kernel ends the process at the limit, even inside a parser and with the parent gone.
        signal.setitimer(signal.ITIMER_PROF, limit)
        return function(*arguments), None
    except Exception as error:  # noqa: BLE001  (a fault fails one watch, not the worker)
        return None, describe_fault(error)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


@cache
def _function(target: str) -> Callable[..., Any]:
    module, _, name = target.partition(":")
    function: Callable[..., Any] = getattr(import_module(module), name)
    gc.freeze()  # or every full collection walks the modules again
    return function


def _peak_memory() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _RSS_UNIT


if __name__ == "__main__":
    # The parent decides when to stop, so that it can finish the checks under way.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    gc.set_threshold(YOUNG_OBJECTS)
    serve(socket.socket(fileno=sys.stdin.fileno()))
