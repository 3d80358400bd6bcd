"""Read a response's body in bounded memory. httpx's own decoders know no limit."""

import asyncio
import zlib
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Protocol

import brotli
import zstandard

from islm_watch.fetch.model import MAX_BODY_BYTES, MEGABYTE, USUAL_BODY_BYTES, FetchError

ACCEPT_ENCODING = "gzip, deflate, br, zstd"
TOO_LARGE = f"the page is larger than the limit of {MAX_BODY_BYTES // MEGABYTE} MB"

_PLAIN = ("", "identity", "none", "utf-8", "utf8")  # some servers name the charset here
_PIECE_BYTES = 256 * 1024
_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
_ZSTD_WINDOW_BYTES = 8 * MEGABYTE  # RFC 9659
_ZSTD_INPUT_BYTES = 64  # it has no limit on output, but four bytes give 128 KB at most


async def read_body(
    chunks: AsyncIterator[bytes], content_encoding: str, large_bodies: asyncio.Semaphore
) -> bytes:
    codings = [coding.strip() for coding in content_encoding.lower().split(",")]
    for coding in reversed(codings):
        chunks = chunks if coding in _PLAIN else _decoded(chunks, coding)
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


async def _decoded(chunks: AsyncIterator[bytes], coding: str) -> AsyncIterator[bytes]:
    if coding not in _DECODERS:
        raise FetchError(f"the page is compressed as {coding[:20]!r}, which was not asked for")
    decoder, received = _DECODERS[coding](), 0
    async for chunk in chunks:
        received += len(chunk)
        if received > MAX_BODY_BYTES:  # an endless stream may inflate to nothing
            raise FetchError(TOO_LARGE)
        try:
            for piece in decoder.feed(chunk):
                yield piece
        except (zlib.error, brotli.error, zstandard.ZstdError) as error:
            raise FetchError(f"the page's {coding} compression is damaged") from error
    if received and not decoder.has_ended():
        raise FetchError(f"the page was cut off: its {coding} stream does not end")


class _Decoder(Protocol):
    def feed(self, data: bytes) -> Iterator[bytes]:
        """What the data unpacks to, in pieces of bounded size."""

    def has_ended(self) -> bool: ...


class _Zlib:
    def __init__(self, *, may_be_raw: bool = False) -> None:
        self._may_be_raw = may_be_raw
        self._member = zlib.decompressobj()
        self._has_begun = False
        self._start = b""  # of the next member: two bytes tell its format

    def feed(self, data: bytes) -> Iterator[bytes]:
        while data:
            if not self._has_begun or self._member.eof:
                data, self._start = self._start + data, b""
                if len(data) < len(_GZIP_MAGIC):
                    self._start = data
                    return
                if self._has_begun and not data.startswith(_GZIP_MAGIC):
                    return  # padding after the last member, which browsers ignore too
                self._member, self._has_begun = zlib.decompressobj(self._window_bits(data)), True
            while piece := self._member.decompress(data, _PIECE_BYTES):
                yield piece
                if self._member.eof:
                    break
                data = self._member.unconsumed_tail
            data = self._member.unused_data

    def has_ended(self) -> bool:
        return self._member.eof

    def _window_bits(self, start: bytes) -> int:
        """Servers send "deflate" with or without zlib's header."""
        has_header = start[0] & 0x0F == zlib.DEFLATED and int.from_bytes(start[:2]) % 31 == 0
        is_raw = self._may_be_raw and not has_header and not start.startswith(_GZIP_MAGIC)
        return -zlib.MAX_WBITS if is_raw else _GZIP_OR_ZLIB


class _Brotli:
    def __init__(self) -> None:
        self._stream = brotli.Decompressor()

    def feed(self, data: bytes) -> Iterator[bytes]:
        while not self.has_ended():
            piece = self._stream.process(data, output_buffer_limit=_PIECE_BYTES)
            if not piece and self._stream.can_accept_more_data():
                return
            yield piece
            data = b""

    def has_ended(self) -> bool:
        return bool(self._stream.is_finished())


class _Zstd:
    def __init__(self) -> None:
        self._frames = zstandard.ZstdDecompressor(max_window_size=_ZSTD_WINDOW_BYTES)
        self._frame = self._frames.decompressobj()

    def feed(self, data: bytes) -> Iterator[bytes]:
        for start in range(0, len(data), _ZSTD_INPUT_BYTES):
            rest = data[start : start + _ZSTD_INPUT_BYTES]
            while rest:
                if self._frame.eof:
                    self._frame = self._frames.decompressobj()
                if piece := self._frame.decompress(rest):
                    yield piece
                rest = self._frame.unused_data

    def has_ended(self) -> bool:
        return self._frame.eof


_DECODERS: dict[str, Callable[[], _Decoder]] = {
    "gzip": _Zlib,
    "x-gzip": _Zlib,
    "deflate": partial(_Zlib, may_be_raw=True),
    "br": _Brotli,
    "zstd": _Zstd,
}
