"""The shops that `per_check.py` watches: 100 KB and 50 items each, no two alike.

Run as a program, it serves them on loopback and prints its port. A POST to /prices, /footer or
/records changes one price, only the footer's timestamp, or puts a new item first and drops the
last, in every shop. It sends no validators, so each monitor downloads every page in every round.

Given a folder of histories, it also serves /history/NAME/N: that page's version N, and after each
POST to /versions the next one.
"""

import asyncio
import random
import sys
from functools import cache
from pathlib import Path

ITEMS = 50
PAGE_BYTES = 100_000
WORDS = """amber birch cedar copper dune ember fern flint grove harbour indigo juniper kelp linen
    maple north oak pebble quartz reed slate tide umber vale willow yarrow zinc""".split()  # noqa: SIM905
THINGS = "lamp kettle chair rug vase clock shelf mirror basket stool tray bowl".split()  # noqa: SIM905


def item(shop, number, cuts):
    pick = random.Random(shop * ITEMS + number)
    name = f"{pick.choice(WORDS)} {pick.choice(WORDS)} {pick.choice(THINGS)}".title()
    cents = pick.randrange(2_000, 40_000) - 100 * cuts * (number == shop % ITEMS)
    blurb = " ".join(pick.choices(WORDS, k=24)).capitalize()
    return f"""
<li class="product" data-sku="{shop}-{number}">
  <div class="media"><img src="/img/{shop}/{number}.jpg" alt="" width="240" height="240"></div>
  <div class="body">
    <h2><a href="/shop/{shop}/item/{number}">{name}</a></h2>
    <p class="blurb">{blurb}.</p>
    <div class="offer"><span class="price">${cents / 100:.2f}</span>
      <span class="stock">{pick.choice(["In stock", "In stock", "Out of stock"])}</span></div>
    <button class="btn btn-primary" type="button">Add to basket</button>
  </div>
</li>"""


@cache
def frame():
    """As on real shops, most of the bytes are menus, styles and scripts."""
    pick = random.Random(0)

    def links(count):
        paths = (pick.sample(WORDS, 2) for _ in range(count))
        return "\n".join(
            f'<li class="nav-item"><a class="nav-link" href="/c/{a}/{b}">{a} {b}</a></li>'
            for a, b in paths
        )

    menus = "".join(f'<ul class="menu">{links(25)}</ul>' for _ in range(10))
    styles = "".join(f".{a}-{b}{{margin:0 4px;color:#345}}\n" for a in WORDS for b in THINGS)
    head = f"""<!doctype html><html lang="en"><head><meta charset="utf-8"><title>Homeware</title>
<style>{styles}</style></head><body><header><nav>{menus}</nav></header>
<main><h1>All homeware</h1><ul class="products">"""
    tail = f"</ul></main><footer><ul>{links(60)}</ul>"
    room = PAGE_BYTES - len(head) - len(tail) - ITEMS * len(item(500, 25, 0))
    script = "".join(f'track("{pick.choice(WORDS)}", {n});\n' for n in range(room // 20))[:room]
    return head.encode(), f"{tail}<script>/*{script}*/</script>".encode()


@cache
def unchanging_items(shop):
    return [item(shop, number, 0).encode() for number in range(ITEMS)]


def page(shop, cuts, minute, arrivals=0):
    items = list(unchanging_items(shop))
    items[shop % ITEMS] = item(shop, shop % ITEMS, cuts).encode()
    newest = [item(shop, ITEMS + number, 0).encode() for number in reversed(range(arrivals))]
    items = [*newest, *items][:ITEMS]
    head, tail = frame()
    stamp = f"<p>Generated at 08:{minute:02}</p></footer></body></html>".encode()
    return b"".join([head, *items, tail, stamp])


async def serve(histories):
    state = {"/prices": 0, "/footer": 0, "/records": 0, "/versions": 0}

    def answer(method, path):
        if method == "POST" and path in state:
            state[path] += 1
            return "200 OK", b""
        if path.startswith("/shop/"):
            return "200 OK", page(int(path.split("/")[2]), *list(state.values())[:3])
        if path.startswith("/history/"):
            name, start = path.split("/")[2:]
            version = histories / name / f"{int(start) + state['/versions']}.html"
            return "200 OK", version.read_bytes()
        return "404 Not Found", b""

    async def talk(reader, writer):
        try:
            while request := await reader.readuntil(b"\r\n\r\n"):
                status, body = answer(*request.decode().split()[:2])
                head = f"HTTP/1.1 {status}\r\nContent-Type: text/html; charset=utf-8\r\n"
                writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
                await writer.drain()
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    server = await asyncio.start_server(talk, "127.0.0.1", 0, backlog=1024)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(Path(*sys.argv[1:])))
