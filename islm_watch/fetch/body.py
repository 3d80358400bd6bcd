"""Read a response's body in bounded memory. httpx's own decoders know no limit."""

import asyncio
import zlib
from collections.abc import AsyncIterator
from contextlib import ExitStack

from islm_watch.fetch.model import MAX_BODY_BYTES, MEGABYTE, USUAL_BODY_BYTES, FetchError

ACCEPT_ENCODING = "gzip, deflate"
TOO_LARGE = f"the page is larger than the limit of {MAX_BODY_BYTES // MEGABYTE} MB"

_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
_PIECE_BYTES = 256 * 1024


async def read_body(
    chunks: AsyncIterator[bytes], content_encoding: str, large_bodies: asyncio.Semaphore
) -> bytes:
    codings = [coding.strip() for coding in content_encoding.lower().split(",")]
    for coding in reversed(codings):
        chunks = _decoded(chunks, coding)
    pieces, size = [], 0
    with ExitStack() as ticket:
        async for piece in chunks:
            if size <= USUAL_BODY_BYTES < size + len(piece):
                await large_bodies.acquire()
                ticket.callback(large_bodies.release)
            size += len(piece)
            if size > MAX_BODY_BYTES:
                raise FetchError(TOO_LARGE)
            pieces.append(piece)
    return b"".join(pieces)


def _decoded(chunks: AsyncIterator[bytes], coding: str) -> AsyncIterator[bytes]:
    if coding in ("gzip", "x-gzip", "deflate"):
        return _inflated(chunks, coding)
    if coding in ("", "identity", "none", "utf-8", "utf8"):  # some servers name the charset here
        return chunks
    raise FetchError(f"the page is compressed as {coding[:20]!r}, which was not asked for")


async def _inflated(chunks: AsyncIterator[bytes], coding: str) -> AsyncIterator[bytes]:
    inflater, pending, received = None, b"", 0
    async for chunk in chunks:
        pending += chunk
        received += len(chunk)
        if received > MAX_BODY_BYTES:  # an endless stream may inflate to nothing
            raise FetchError(TOO_LARGE)
        while pending:
            if inflater is None or inflater.eof:
                if len(pending) < len(_GZIP_MAGIC):
                    break
                if inflater is not None and not pending.startswith(_GZIP_MAGIC):
                    pending = b""  # padding after the last member, which browsers ignore too
                    break
                inflater = zlib.decompressobj(_window_bits(pending, coding))
            try:
                yield inflater.decompress(pending, _PIECE_BYTES)
            except zlib.error as error:
                raise FetchError(f"the page's {coding} compression is damaged") from error
            pending = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
    if inflater is not None and not inflater.eof:
        yield inflater.flush()
    if received and (inflater is None or not inflater.eof):
        raise FetchError(f"the page was cut off: its {coding} stream does not end")


def _window_bits(start: bytes, coding: str) -> int:
    """Servers send "deflate" with or without zlib's header."""
    has_zlib_header = start[0] & 0x0F == zlib.DEFLATED and int.from_bytes(start[:2]) % 31 == 0
    is_raw = coding == "deflate" and not has_zlib_header and not start.startswith(_GZIP_MAGIC)
    return -zlib.MAX_WBITS if is_raw else _GZIP_OR_ZLIB
