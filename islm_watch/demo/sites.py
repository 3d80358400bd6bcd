"""Sample sites on loopback: a shop, a job board, a Chinese notice list and a letting agent."""

import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import cache
from html import escape
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from typing import Any, Generic, Self, TypeVar
from zlib import crc32

MONTHS_TO_PAY = 12

_SHUTDOWN_POLL = 0.05  # seconds


@dataclass
class Product:
    name: str
    price: str
    in_stock: bool = True

    def shown(self, today: date) -> dict[str, str]:
        return {
            "slug": self.name.lower().replace(" ", "-"),
            "name": self.name,
            "price": f"${Decimal(self.price):,}",
            "instalment": f"${Decimal(self.price) / MONTHS_TO_PAY:,.2f}",
            "stock": "In stock" if self.in_stock else "Out of stock",
        }


@dataclass
class Job:
    number: int
    title: str
    company: str
    place: str
    salary: int
    days_old: int

    def shown(self, today: date) -> dict[str, str]:
        age = {0: "2 hours ago", 1: "1 day ago"}.get(self.days_old, f"{self.days_old} days ago")
        texts = {name: str(value) for name, value in vars(self).items()}
        return texts | {"salary": f"€{self.salary:,}", "posted": age}


@dataclass
class Notice:
    number: int
    title: str
    days_old: int

    def shown(self, today: date) -> dict[str, str]:
        day = today - timedelta(days=self.days_old)
        return {"number": str(self.number), "title": self.title, "date": day.isoformat()}


@dataclass
class Flat:
    number: int
    title: str
    rent: int
    deposit: int
    pets: str

    def shown(self, today: date) -> dict[str, str]:
        texts = {name: str(value) for name, value in vars(self).items()}
        return texts | {"rent": f"€{self.rent:,}", "deposit": f"€{self.deposit:,}"}


def products() -> list[Product]:
    return [
        Product("Cedar Lamp", "89.00"),
        Product("Enamel Kettle", "54.50"),
        Product("Oak Dining Table", "1240.00"),
        Product("Linen Apron", "42.00"),
        Product("Cast Iron Skillet", "67.90", in_stock=False),
        Product("Stoneware Teapot", "48.00"),
        Product("Merino Wool Throw", "156.00"),
        Product("Walnut Serving Board", "72.25"),
        Product("Copper Watering Can", "95.00"),
        Product("Rattan Reading Chair", "389.00"),
        Product("Smoked Glass Carafe", "44.75", in_stock=False),
        Product("Brass Wall Clock", "118.00"),
    ]


def jobs() -> list[Job]:
    return [
        Job(4180, "Product Designer", "Marlspike Studio", "Lisbon", 56_000, 1),
        Job(4177, "Site Reliability Engineer", "Quillon Freight", "Rotterdam", 78_000, 1),
        Job(4171, "Data Analyst, Tides and Weather", "Neap Labs", "Bergen", 61_500, 2),
        Job(4168, "Technical Writer", "Foldmark Press", "Remote", 52_000, 2),
        Job(4163, "Embedded Rust Developer", "Buoyline Systems", "Hamburg", 84_000, 3),
        Job(4159, "Head of Customer Support", "Tarnwick Ferries", "Dublin", 69_000, 4),
        Job(4154, "Frontend Engineer", "Sextant Maps", "Remote", 72_500, 5),
        Job(4150, "Database Administrator", "Ropewalk Mutual", "Antwerp", 74_000, 6),
        Job(4146, "Security Engineer", "Lanternfish Pay", "Tallinn", 81_000, 8),
        Job(4141, "Operations Planner", "Drydock Nine", "Gdańsk", 47_000, 9),
    ]


def notices() -> list[Notice]:
    return [
        Notice(2318, "关于少儿阅览室调整开放时间的通知", 2),
        Notice(2315, "“青溪讲坛”第四十二期：古籍修复的手艺", 5),
        Notice(2309, "自助借还系统升级完成，新增续借功能", 9),
        Notice(2304, "关于招募周末志愿者的公告", 13),
        Notice(2298, "地方文献征集启事", 18),
        Notice(2291, "三楼自习区座位预约办法（试行）", 24),
        Notice(2287, "中文图书采购项目成交结果公示", 31),
        Notice(2280, "流动图书车新增城南两处停靠点", 37),
        Notice(2276, "读者满意度调查结果及改进措施", 45),
        Notice(2269, "关于免除图书逾期费用的通知", 52),
    ]


def flats() -> list[Flat]:
    return [
        Flat(71, "Attic above the chandlery", 840, 1_680, "cats only"),
        Flat(69, "Two rooms on Capstan Street", 1_120, 3_360, "no pets"),
        Flat(66, "Garden flat by the lock", 1_290, 2_580, "dogs welcome"),
        Flat(64, "Studio in the old customs house", 760, 1_520, "no pets"),
        Flat(61, "Three rooms facing the ferry", 1_540, 4_620, "by agreement"),
        Flat(58, "Loft in Sailmakers' Yard", 1_380, 2_760, "cats only"),
    ]


Item = TypeVar("Item", Product, Job, Notice, Flat)


@dataclass
class Site(Generic[Item]):
    design: str  # the name of a template in pages/
    items: list[Item]
    encoding: str = "utf-8"
    url: str = ""
    item_design: str | None = None  # of each item's own page, where it has one

    def html(self, today: date) -> str:
        def rows(block: re.Match[str]) -> str:
            return "".join(_filled(block[1], item.shown(today)) for item in self.items)

        template = _resource(f"{self.design}.html")
        page = re.sub(r"<!-- each -->\n(.*?)<!-- end -->\n", rows, template, flags=re.DOTALL)
        return _filled(page, {"clock": f"{datetime.now():%H:%M:%S}"})

    def item_html(self, path: str, today: date) -> str | None:
        for shown in (item.shown(today) for item in self.items if self.item_design):
            if path == f"/{self.design}/{shown['number']}":
                clock = {"clock": f"{datetime.now():%H:%M:%S}"}
                return _filled(_resource(f"{self.item_design}.html"), shown | clock)
        return None


class SampleSites:
    """Served while in a `with` block. Each site is an origin of its own."""

    def __init__(self, today: date | None = None) -> None:
        self.today = today or date.today()
        self.shop = Site("shop", products())
        self.jobs = Site("jobs", jobs())
        self.notices = Site("notices", notices(), encoding="gbk")
        self.flats = Site("flats", flats(), item_design="flat")
        self._lock = threading.Lock()
        self._servers: list[ThreadingHTTPServer] = []

    def __enter__(self) -> Self:
        for site in (self.shop, self.jobs, self.notices, self.flats):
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
        return _filled(_resource("watches.yaml"), urls | {"flats": self.flats.url})

    @contextmanager
    def changing(self) -> Iterator[None]:
        """No request sees half of a change."""
        with self._lock:
            yield

    def _answer(self, site: Site[Any], path: str) -> tuple[str, bytes] | None:
        with self._lock:
            page = site.html(self.today) if path == "/" else site.item_html(path, self.today)
        if page:
            return "text/html", page.encode(site.encoding)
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
                    self.send_error(HTTPStatus.NOT_FOUND, explain="The sample has no such page")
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
