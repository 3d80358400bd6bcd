"""Work that must not hold up the screen, and must not end the app when it fails."""

import asyncio
import os
import sys
import threading
import webbrowser
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from textual.dom import DOMNode

from islm_watch.alerts.describe import is_web_link
from islm_watch.config.secrets import redact
from islm_watch.errors import IslmWatchError
from islm_watch.harmless import harmless, harmless_line

P = ParamSpec("P")
T = TypeVar("T")
Node = TypeVar("Node", bound=DOMNode)

ERROR_SECONDS = 12
LONGEST_MESSAGE = 600
SETTLE_SECONDS = 0.08  # longer than the gap between repeats of a held key


@contextmanager
def failures_shown(node: DOMNode) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # noqa: BLE001 - the one place where any failure is shown
        if node.is_attached:
            complain(node, message_of(error))


def background(
    *, replace: bool = False
) -> Callable[[Callable[Concatenate[Node, P], Awaitable[None]]], Callable[..., None]]:
    """Run a method as a worker, and show its failure. With `replace`, a call cancels the last."""

    def decorate(method: Callable[Concatenate[Node, P], Awaitable[None]]) -> Callable[..., None]:
        async def guarded(node: Node, /, *args: Any, **kwargs: Any) -> None:
            with failures_shown(node):
                await method(node, *args, **kwargs)

        @wraps(method)
        def start(node: Node, /, *args: Any, **kwargs: Any) -> None:
            work: Any = partial(guarded, node, *args, **kwargs)
            node.run_worker(work, group=method.__name__, exclusive=replace, exit_on_error=False)

        return start

    return decorate


async def settle() -> None:
    """Let the next key press replace this worker before it starts a thread, which none can stop."""
    await asyncio.sleep(SETTLE_SECONDS)


async def in_thread(function: Callable[[], T]) -> T:
    """On a daemon thread: an executor's would make quitting wait for a slow site."""
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function())
            except Exception as error:  # noqa: BLE001 - raised again where it is awaited
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


def message_of(error: BaseException) -> str:
    if isinstance(error, BaseExceptionGroup):
        return message_of(error.exceptions[0])
    if isinstance(error, IslmWatchError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return redact(f"unexpected {type(error).__name__}: {error}")


def tell(node: DOMNode, message: str) -> None:
    node.app.notify(_shown(message), markup=False)


def complain(node: DOMNode, message: str) -> None:
    node.app.notify(f"✗ {_shown(message)}", severity="error", timeout=ERROR_SECONDS, markup=False)


def _shown(message: str) -> str:
    return harmless(message[:LONGEST_MESSAGE] + "…" * (len(message) > LONGEST_MESSAGE))


@background()
async def open_link(node: DOMNode, url: str | None) -> None:
    if url is None or not is_web_link(url):
        tell(node, "This record has no link.")
        return
    address = harmless_line(url)
    if _has_desktop() and await in_thread(lambda: webbrowser.open(address)):
        tell(node, f"Opened {address}")
    else:
        node.app.copy_to_clipboard(address)
        tell(node, f"No browser to open it in, so it was sent to the clipboard: {address}")


def _has_desktop() -> bool:
    """Without one, `webbrowser` would start a text browser in our own terminal."""
    names = ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")
    return sys.platform == "darwin" or any(os.environ.get(name) for name in names)
