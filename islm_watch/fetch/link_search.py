"""Search a stranger's page for its next link without stalling the event loop.

A small page is searched in a thread, since even the worst takes a parser only seconds. A large
one is searched by this module run as a program, which can be killed.
"""

import asyncio
import os
import sys
from concurrent.futures import ThreadPoolExecutor

from msgspec import msgpack

from islm_watch.errors import IslmWatchError, PageError
from islm_watch.page.document import Document
from islm_watch.page.next_link import next_link

SMALL_PAGE_BYTES = 256 * 1024
MAX_SEARCHES = 2  # at once, which bounds the memory of their trees


class LinkSearch:
    def __init__(self) -> None:
        self._searches = asyncio.Semaphore(MAX_SEARCHES)
        # Not the default threads, which look up host names.
        self._threads = ThreadPoolExecutor(MAX_SEARCHES, "next-link")

    async def next_link(self, page: Document, selector: str | None, seconds: float) -> str | None:
        try:
            async with self._searches, asyncio.timeout(seconds):
                if len(page.body) > SMALL_PAGE_BYTES:
                    return await _in_a_process(page, selector)
                loop = asyncio.get_running_loop()
                return await loop.run_in_executor(self._threads, next_link, page, selector)
        except TimeoutError:
            raise PageError(f"the search for the next link took over {seconds:g} s") from None


async def _in_a_process(page: Document, selector: str | None) -> str | None:
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", __name__),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        start_new_session=True,  # Ctrl-C is for the daemon, which lets its checks finish
    )
    try:
        output, _ = await process.communicate(msgpack.encode((page, selector)))
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode:
        raise PageError("the parser died in the search for the next link")
    link, fault = msgpack.decode(output, type=tuple[str | None, str | None])
    if fault:
        raise PageError(fault)
    return link


def _answer(question: bytes) -> tuple[str | None, str | None]:
    try:
        return next_link(*msgpack.decode(question, type=tuple[Document, str | None])), None
    except IslmWatchError as error:
        return None, str(error)


if __name__ == "__main__":
    sys.stdout.buffer.write(msgpack.encode(_answer(sys.stdin.buffer.read())))
