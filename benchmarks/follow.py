"""What `follow` costs: requests for a long list, and memory by the pages followed in one check.

    python benchmarks/follow.py [--records 1000]

Each check is a run of `islm-watch check` against a site on loopback whose record pages are 100 KB.
"""

import argparse
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from per_check import measure

WATCH = """\
watches:
  flats:
    url: {origin}/
    delay: 0s
    records: li
    fields: {{title: a, link: {{css: a, attr: href}}, rent: .rent}}
    follow:
      limit: {limit}
      fields: {{deposit: {{css: .deposit, type: price}}, floor: .floor}}
"""
PADDING = "<script>/*" + "x" * 100_000 + "*/</script>"


class Site(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    records = 0
    requests = 0

    def do_GET(self):
        Site.requests += self.path != "/robots.txt"
        number = self.path.removeprefix("/flat/")
        body = (flat(int(number)) if number.isdigit() else listing(Site.records)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def listing(records):
    items = (
        f'<li><a href="/flat/{n}">Flat {n}</a> <span class="rent">€{700 + n % 900}</span></li>'
        for n in reversed(range(records))
    )
    return f"<title>To let</title><h1>To let</h1><ul>{''.join(items)}</ul>"


def flat(number):
    facts = f'<p class="deposit">€{2000 + number}</p><p class="floor">{number % 7}</p>'
    return f"<title>Flat {number}</title><h1>Flat {number}</h1>{facts}{PADDING}"


def check(folder, origin, limit, name):
    config = folder / "watches.yaml"
    config.write_text(WATCH.format(origin=origin, limit=limit))
    Site.requests = 0
    cost = measure([sys.executable, "-m", "islm_watch", "--config", config, "check"])
    print(f"{name:28}{Site.requests:9,}{cost.cpu:8.1f} s{cost.memory:7.0f} MB", flush=True)
    return cost


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--records", type=int, default=1000)
    Site.records = records = parser.parse_args().records
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        origin = f"http://127.0.0.1:{server.server_port}"
        print(f"{f'{records:,} records':28}{'requests':>9}{'CPU':>10}{'memory':>10}")
        with tempfile.TemporaryDirectory() as few, tempfile.TemporaryDirectory() as every:
            some = check(Path(few), origin, 50, "first check, 50 pages")
            whole = check(Path(every), origin, records, "first check, all pages")
            check(Path(every), origin, 50, "unchanged")
            Site.records += 1
            check(Path(every), origin, 50, "one new record")
        server.shutdown()
    print(f"memory with all pages against 50: {whole.memory / some.memory:.2f}")


if __name__ == "__main__":
    main()
