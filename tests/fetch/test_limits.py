import asyncio
import gzip
import time
import tracemalloc
import zlib
from functools import partial

import brotli
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from islm_watch.fetch.body import read_body
from islm_watch.fetch.model import MAX_BODY_BYTES, FetchError

PAGE = b"".join(b"<p>%d</p>" % number for number in range(5000))
PACKINGS = [
    ("gzip", gzip.compress),
    ("gzip", lambda page: gzip.compress(page[:9]) + gzip.compress(page[9:]) + b"\0\0\0"),
    ("Deflate", zlib.compress),
    ("deflate", lambda page: zlib.compress(page, wbits=-15)),
    ("deflate, gzip", lambda page: gzip.compress(zlib.compress(page))),
    ("br", partial(brotli.compress, quality=1)),
    ("zstd", zstandard.compress),
    ("zstd", lambda page: zstandard.compress(page[:9]) + zstandard.compress(page[9:])),
    ("identity", bytes),
]
CODINGS = {
    "gzip": partial(gzip.compress, compresslevel=1),
    "br": partial(brotli.compress, quality=2),
    "zstd": zstandard.compress,
}


def unpack(packed, coding, size):
    async def chunks():
        for start in range(0, len(packed), size):
            yield packed[start : start + size]

    return asyncio.run(read_body(chunks(), coding, asyncio.Semaphore()))


@given(st.binary(min_size=1), st.sampled_from([1, 5000]), st.sampled_from(PACKINGS), st.data())
def test_a_body_survives_any_packing_and_chunking(piece, times, packing, data):
    coding, pack = packing
    packed = pack(piece * times)
    size = data.draw(st.integers(1 + len(packed) // 500, len(packed)))
    assert unpack(packed, coding, size) == piece * times


@given(st.sampled_from(list(CODINGS)), st.data())
def test_no_part_of_a_compressed_stream_passes_for_the_page(coding, data):
    packed = CODINGS[coding](PAGE)
    with pytest.raises(FetchError, match="cut off"):
        unpack(packed[: data.draw(st.integers(1, len(packed) - 1))], coding, 1000)


@pytest.mark.parametrize("coding", CODINGS)
def test_a_page_of_many_pieces_comes_whole(coding):
    assert unpack(CODINGS[coding](PAGE * 40), coding, 2**20) == PAGE * 40


def endless(piece, pause=0.0, headers=b""):
    def answer(handler):
        handler.wfile.write(b"HTTP/1.0 200 OK\r\n" + headers + b"\r\n")
        while True:
            handler.wfile.write(piece)
            time.sleep(pause)

    return answer


async def test_a_slow_drip_meets_the_deadline_while_others_go_on(site, get):
    drip = asyncio.create_task(get(site.handle("/drip", endless(b".", 0.02)), timeout=1.5))
    assert (await get(site.serve("/", "page"))).documents
    assert (await drip).reason == "timed out: no complete answer within 1.5 s"


async def test_an_endless_body_is_cut_at_the_limit(site, get):
    assert "20 MB" in (await get(site.handle("/", endless(b"x" * 65536)))).reason


async def test_an_announced_size_past_the_limit_is_refused_unread(site, get):
    answer = endless(b".", 0.02, b"Content-Length: 99999999999\r\n")
    assert "20 MB" in (await get(site.handle("/", answer))).reason


@pytest.mark.parametrize("coding", CODINGS)
async def test_a_compression_bomb_is_refused_in_bounded_memory(site, get, coding):
    bomb = CODINGS[coding](bytes(5 * MAX_BODY_BYTES))
    url = site.serve("/", bomb, headers={"Content-Encoding": coding})
    tracemalloc.start()
    try:
        assert "20 MB" in (await get(url)).reason
        assert tracemalloc.get_traced_memory()[1] < 1.5 * MAX_BODY_BYTES
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n<p>", "cut off"),
        (b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3\r\n<p>\r\n", "cut off"),
        (b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n<p>plain", "damaged"),
        (b"HTTP/1.1 200 OK\r\nContent-Encoding: lzma\r\n\r\n\x0b\x01", "not asked for"),
        (b"HTTP/1.1 302 Found\r\nLocation: /\r\n\r\n", "loop"),
        (b"HTTP/1.1 302 Found\r\nLocation: http://[\r\n\r\n", "not a web address"),
        (b"HTTP/1.1 302 Found\r\nLocation: http://xn--/\r\n\r\n", "not a web address"),
        (b"HTTP/1.1 302 Found\r\n\r\n", "HTTP 302"),
        (b"HTTP/1.1 503 No\r\nRetry-After: \xb2\r\n\r\n", "HTTP 503"),
        (b"HTTP/1.1 200 OK\r\n" + b"A: b\r\n" * 50_000, "not valid HTTP"),
        (b"220 mail ready\r\n\r\n", "not valid HTTP"),
        (b"", "closed the connection"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_faulty_answer_fails_with_its_cause(site, get, answer, cause):
    url = site.handle("/", lambda handler: handler.wfile.write(answer))
    assert cause in (await get(url, delay=600)).reason
