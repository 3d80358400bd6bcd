"""Three sample sites on loopback: a shop, a job board and a Chinese notice list."""

import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache
from html import escape
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from typing import Any, Generic, Self, TypeVar
from zlib import crc32

from islm_watch.demo import sites_content
from islm_watch.demo.sites_content import Job, Notice, Product

Item = TypeVar("Item", Product, Job, Notice)

_SHUTDOWN_POLL = 0.05  # seconds


@dataclass
class Site(Generic[Item]):
    design: str  # the name of a template in pages/
    items: list[Item]
    encoding: str = "utf-8"
    url: str = ""

    def html(self, today: date) -> str:
        def rows(block: re.Match[str]) -> str:
            return "".join(_filled(block[1], item.shown(today)) for item in self.items)

        template = _resource(f"{self.design}.html")
        page = re.sub(r"<!-- each -->\n(.*?)<!-- end -->\n", rows, template, flags=re.DOTALL)
        return _filled(page, {"clock": f"{datetime.now():%H:%M:%S}"})


class SampleSites:
    """Served while in a `with` block. Each site is an origin of its own."""

    def __init__(self, today: date | None = None) -> None:
        self.today = today or date.today()
        self.shop = Site("shop", sites_content.products())
        self.jobs = Site("jobs", sites_content.jobs())
        self.notices = Site("notices", sites_content.notices(), encoding="gbk")
        self._lock = threading.Lock()
        self._servers: list[ThreadingHTTPServer] = []

    def __enter__(self) -> Self:
        for site in (self.shop, self.jobs, self.notices):
            server = _QuietServer(("127.0.0.1", 0), self._handler(site))
            site.url = f"http://127.0.0.1:{server.server_port}/"
            self._servers.append(server)
            threading.Thread(
                target=server.serve_forever, args=(_SHUTDOWN_POLL,), daemon=True
            ).start()
        return self

    def __exit__(self, *_: object) -> None:
        for server in self._servers:
            server.shutdown()
            server.server_close()

    def watches_yaml(self) -> str:
        urls = {"shop": self.shop.url, "jobs": self.jobs.url, "notices": self.notices.url}
        return _filled(_resource("watches.yaml"), urls)

    @contextmanager
    def changing(self) -> Iterator[None]:
        """No request sees half of a change."""
        with self._lock:
            yield

    def _answer(self, site: Site[Any], path: str) -> tuple[str, bytes] | None:
        if path == "/":
            with self._lock:
                return "text/html", site.html(self.today).encode(site.encoding)
        if path == "/site.css":
            return "text/css", _resource("site.css").encode()
        if path.startswith("/images/"):
            hue = str(crc32(path.encode()) % 360)
            return "image/svg+xml", _filled(_resource("picture.svg"), {"hue": hue}).encode()
        return None

    def _handler(self, site: Site[Any]) -> type[BaseHTTPRequestHandler]:
        answer = self._answer

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                found = answer(site, self.path)
                if found is None:
                    self.send_error(
                        HTTPStatus.NOT_FOUND, explain="The sample has a front page only"
                    )
                    return
                self.send_response(HTTPStatus.OK)
                self.send_header("Content-Type", found[0])
                self.send_header("Content-Length", str(len(found[1])))
                self.end_headers()
                self.wfile.write(found[1])

            def log_message(self, format: str, *args: Any) -> None:
                """The terminal belongs to the story."""

        return Handler


class _QuietServer(ThreadingHTTPServer):
    def process_request_thread(self, request: Any, client_address: Any) -> None:
        try:
            self.finish_request(request, client_address)
        except ConnectionError:
            pass  # the daemon was stopped in the middle of a fetch
        finally:
            self.shutdown_request(request)


@cache
def _resource(name: str) -> str:
    return (files("islm_watch.demo") / "pages" / name).read_text("utf-8")


def _filled(template: str, values: Mapping[str, str]) -> str:
    return re.sub(r"\{\{(\w+)\}\}", lambda name: escape(values[name[1]]), template)
