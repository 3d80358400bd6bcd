"""The manual's six recipes as they are printed, each through an outage and a redesign."""

import csv
import json
import re
import time
from pathlib import Path

import httpx
import pytest
from click.testing import CliRunner
from lxml import etree

from islm_watch.cli.main import cli
from islm_watch.daemon.control import stop_daemon
from tests.support import recipe_sites as sites
from tests.support.letting_agent import Gate, reply
from tests.test_manual import FENCED, ROOT, command_lines

HOSTS = ("https://example.org", "https://example.com", "https://example.net")


class User:
    """Follows a recipe, with loopback sites for its hosts and `check` for the daemon."""

    def __init__(self, phone):
        self._phone, self._publishers, self._last = phone, (), None
        self.destination = phone.serve("/alerts").replace("http", "json", 1)

    def follows(self, heading, *publishers, daemon="check", **rewritten):
        self._publishers = publishers
        for publisher in publishers:
            publisher.publish()
        manual = (ROOT / "docs/recipes.md").read_text("utf-8")
        language, code = FENCED.search(manual, manual.index(f"## {heading}")).groups()
        assert len(code.splitlines()) <= 12 and len(list(command_lines(code))) <= 3
        origins = dict(zip(HOSTS, (one.site.origin for one in publishers), strict=False))
        for printed, here in (origins | rewritten | {"ntfy://my-topic": self.destination}).items():
            code = code.replace(printed, here)
        config = code if language == "yaml" else ""
        config = config if config.startswith("defaults:") else f"defaults:\n{config}"
        Path("watches.yaml").write_text(config.replace(":\n", ":\n  delay: 0\n", 1), "utf-8")
        for self._last in command_lines(code.replace("daemon --detach", daemon)):
            self.runs()
        assert self.checks() == {"ok"}

    def runs(self, *words):
        """By default the recipe's last command."""
        result = CliRunner().invoke(cli, words or self._last, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    def checks(self, **state):
        for publisher in self._publishers:
            vars(publisher).update(state)
            publisher.publish()
        lines = CliRunner().invoke(cli, ["check", "--json"], catch_exceptions=False).stdout
        self.reports = [json.loads(line) for line in lines.splitlines()]
        return {report["status"] for report in self.reports}

    def sits_out_an_outage(self):
        assert self.checks(is_down=True) == {"unavailable"}
        assert self.checks(is_down=False) == {"ok"}
        assert self.changes() == []

    def changes(self):
        return [change["kind"] for report in self.reports for change in report["changes"]]

    def reads(self):
        messages = [json.loads(request.body)["message"] for request in self._phone.requests]
        self._phone.requests.clear()
        return messages


@pytest.fixture
def user(make_site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ISLM_WATCH_DB", str(tmp_path / "watches.db"))
    return User(make_site())


def test_flats_on_three_portals_come_in_one_digest(user, make_site):
    portals = [sites.Portal(make_site(), number) for number in range(3)]
    user.follows("Flats", *portals, **{"0 8 * * *": "0 8 29 2 *"})  # not due while this runs
    user.sits_out_an_outage()
    portals[0].items.insert(0, sites.Portal.flat(30, deposit=2950))
    portals[1].items.insert(0, sites.Portal.flat(31, deposit=3050))
    assert user.checks() == {"ok"}
    portals[2].items.insert(0, sites.Portal.flat(32, deposit=1800))
    portals[1].items.insert(0, sites.Portal.flat(33, deposit=4100))
    assert user.checks(design=1) == {"repaired"}
    assert user.changes() == ["added", "added"] and user.reads() == []
    config = Path("watches.yaml")
    config.write_text(config.read_text("utf-8").replace("0 8 29 2 *", "1s"), "utf-8")
    while not (messages := user.reads()):
        assert user.checks() == {"ok"}
    (digest,) = messages
    assert set(re.findall(r"/flat/(\d+)", digest)) == {"30", "32"}


def test_thirty_products_alert_at_their_lowest_ever(user, make_site):
    shops = [sites.Shop(make_site(), number) for number in range(3)]
    Path("products.txt").write_text("\n".join(url for shop in shops for url in shop.urls()))
    user.follows("Thirty", *shops)
    assert len(user.reports) == 30 and user.reads() == []
    kettle, grinder = shops[0].items[0], shops[1].items[1]
    for price, is_lowest in [(35, False), (32, False), (29, True)]:
        kettle["price"] = price
        assert user.checks() == {"ok"}
        assert ["→ 29.00" in message for message in user.reads()] == [True] * is_lowest
    user.sits_out_an_outage()
    grinder["price"] = 36
    assert user.checks(design=1) <= {"ok", "repaired"}
    assert user.changes() == ["changed"]
    assert len(re.findall(r"38.00.* → .?36.00", "\n".join(user.reads()))) == 1
    assert re.search(r"Birch Grinder.*36", user.runs())


def test_jobs_behind_a_login(user, site, monkeypatch):
    monkeypatch.setenv("PASSWORD", Gate.PASSWORD)
    board = sites.JobBoard(site)
    user.follows("Jobs", board)
    user.sits_out_an_outage()
    board.gate.sessions.clear()
    board.items[:0] = [board.job(10, "Senior Python engineer"), board.job(11, "Gardener")]
    assert user.checks(design=1) == {"repaired"}
    (message,) = user.reads()
    assert "Senior Python engineer" in message and "Gardener" not in message


def test_a_courts_pdf_list_becomes_a_feed(user, site):
    court = sites.Court(site)
    user.follows("A court", court)
    user.sits_out_an_outage()
    court.items.append(court.hearing(8))
    assert user.checks() == {"ok"}
    court.items.append(court.hearing(9))
    assert user.checks(design=1) == {"repaired"}
    entries = etree.parse("court.atom").iterfind("{*}entry")
    cases = [set(re.findall(r"CV-26-\d+", "".join(entry.itertext()))) for entry in entries]
    assert sorted(case for some in cases for case in some) == ["CV-26-418", "CV-26-419"]


def test_a_statistics_table_over_time(user, site):
    board = sites.Statistics(site)
    user.follows("A statistics", board)
    board.items[0]["level"] = 90.1
    assert user.checks() == {"ok"}
    user.sits_out_an_outage()
    board.items[1]["level"] = 84.0
    assert user.checks(design=1) == {"repaired"}
    user.runs()
    rows = csv.DictReader(Path("levels.csv").read_text("utf-8-sig").splitlines())
    levels = [(float(row["Alder Water"]), float(row["Birch Water"])) for row in rows]
    assert levels == [(91.5, 85.3), (90.1, 85.3), (90.1, 84.0)]


def test_the_statistics_recipe_may_be_pasted_at_once(user, site, tmp_path):
    board = sites.Statistics(site)
    board.publish()
    table = httpx.get(f"{site.origin}/levels").text
    board.publish = lambda: site.handle("/levels", lambda h: (time.sleep(0.5), reply(h, table)))
    try:
        user.follows("A statistics", board, daemon="daemon --detach")
    finally:
        stop_daemon(tmp_path / "watches.db")
    [row] = csv.DictReader(Path("levels.csv").read_text("utf-8-sig").splitlines())
    assert float(row["Alder Water"]) == 91.5


def test_a_move_from_changedetection(user, make_site):
    council, shop = sites.Council(make_site()), sites.Shop(make_site(), 0, count=1)
    sites.write_backup("changedetection-backup.zip", council, shop, user.destination)
    user.follows("A move", council, shop)
    user.sits_out_an_outage()
    council.items.insert(0, "The library closes for a week")
    council.closing, shop.items[0]["price"] = "six", 25
    assert user.checks(design=1) <= {"ok", "repaired"}
    assert sorted(user.changes()) == ["added", "changed", "changed"]
    told = "\n".join(user.reads())
    assert all(news in told for news in ("The library closes", "five → six", "→ £25.00"))
