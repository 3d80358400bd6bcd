"""Taking the data away: records, changes, history, feeds, views and status."""

import csv
import io
import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import feedparser
import pytest
import sqlite_utils

from islm_watch.errors import IslmWatchError
from islm_watch.store import views
from tests.support.site import Site
from tests.support.watched_shop import GOODS, RULES, WatchedShop, listing

FORMULA, MARKUP, CHINESE = "=SUM(A1:A9) Tray", 'Oak "Box", <b>&</b> Lid', "榉木台灯"
STOCK = GOODS | {FORMULA: "$51.50", MARKUP: "$66.00", CHINESE: "$75.00"}


@pytest.fixture(scope="module")
def lived(tmp_path_factory):
    """A shop after three checks. Tests only read it."""
    with closing(Site()) as site, pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("ISLM_WATCH_")]:
            patch.delenv(name)
        patch.setenv("no_proxy", "*")
        shop = WatchedShop(site, tmp_path_factory.mktemp("lived"))
        shop.configure(feed="public/shop.atom")
        shop.check(GOODS)
        shop.check(GOODS | {"Cedar Lamp": "$283.00"})
        shop.first_feed = shop.run("feed", "shop").stdout
        shop.check(STOCK | {"Cedar Lamp": "$279.90"})
    return shop


@pytest.fixture
def shop(site, tmp_path):
    return WatchedShop(site, tmp_path)


def sheet(result):
    assert result.stdout_bytes.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(io.StringIO(result.stdout_bytes.decode("utf-8-sig"))))


def test_records_in_json_are_those_of_the_check(lived):
    records = lived.data("records", "SHOP")
    assert [{k: r[k] for k in ("key", "raw", "values")} for r in records] == lived.report["records"]
    lines = lived.run("records", "shop", "--format", "jsonl").stdout.splitlines()
    assert list(map(json.loads, lines)) == records
    assert '"price":279.90' in lines[0]


def test_csv_keeps_digits_and_text_and_holds_no_formula(lived):
    rows = sheet(lived.run("records", "shop", "--format", "csv"))
    assert [row["price"] for row in rows[:2]] == ["279.90", "1240.00"]
    assert [row["title"] for row in rows[-3:]] == [f"'{FORMULA}", MARKUP, CHINESE]


def test_filters(lived):
    assert len(lived.data("records", "shop", "--where", "price < 52")) == 2
    assert len(lived.data("changes", "--where", "kind = 'added'", "--since", "1h")) == 3
    drops = lived.data("changes", "shop", "--where", "price < old.price * 0.9")
    assert [change["summary"] for change in drops] == ["Cedar Lamp: price $356.99 → $283.00"]
    assert lived.data("changes", "--last", "2") == lived.data("changes")[-2:]
    for command in ("records", "changes", "history"):
        assert lived.data(command, "shop", "--since", "2999-01-01") == []
        assert lived.data(command, "shop", "--since", "2001-01-01T08:00Z")
        assert lived.data(command, "shop", "--since", "yesterday")


def test_history_begins_with_the_first_value(lived, tmp_path):
    arguments = ["history", "shop", "--field", "price", "--where", "title like 'cedar%'"]
    prices = [row["price"] for row in sheet(lived.run(*arguments, "--format", "csv"))]
    assert prices == ["356.99", "283.00", "279.90"]
    assert "279.90 USD" in lived.run(*arguments).stdout
    lived.run(*arguments, "--output", tmp_path / "lamp.json")
    assert len(json.loads((tmp_path / "lamp.json").read_text())) == 3


def test_changes_in_csv_have_the_old_value_beside_the_new(lived):
    first = sheet(lived.run("changes", "shop", "--format", "csv"))[0]
    assert (first["kind"], first["price"], first["old_price"]) == ("changed", "283.00", "356.99")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["records", "shpo"], "did you mean shop"),
        (["records", "shop", "--where", "cost < 1"], "the fields are title, link, price"),
        (["changes", "--where", "cost < 1"], "no field cost"),
        (["history", "shop", "--field", "cost"], "no field cost"),
        (["records", "shop", "--output", "shop.xlsx"], "must end in .csv"),
        (["status", "shpo"], "did you mean 'shop'"),
    ],
)
def test_mistakes_are_named(lived, arguments, message):
    with pytest.raises(IslmWatchError, match=message):
        lived.run(*arguments)


def test_a_feed_has_one_stable_entry_a_change(lived):
    text = lived.run("feed", "shop").stdout
    feed, before = feedparser.parse(text), feedparser.parse(lived.first_feed)
    assert not feed.bozo
    assert len({entry.id for entry in feed.entries}) == 5
    assert (feed.feed.id, feed.entries[-1]) == (before.feed.id, before.entries[0])
    assert feed.entries[-1].link.endswith("/p/cedarlamp")
    assert f"New: {MARKUP} (price $66.00)" in [entry.title for entry in feed.entries]
    assert not any("<b>" in entry.content[0].value for entry in feed.entries)
    assert (lived.folder / "public" / "shop.atom").read_text(encoding="utf-8") == text


def test_the_view_is_typed_for_any_sqlite_tool(lived):
    with closing(sqlite_utils.Database(lived.db)) as db:
        query = "SELECT title, price, price_currency FROM watch_shop WHERE price > '1000'"
        assert db.execute(query).fetchall() == [("Walnut Desk", 1240.0, "USD")]


def view_columns(shop):
    with closing(sqlite3.connect(shop.db)) as db:
        names = [row[0] for row in db.execute("SELECT name FROM sqlite_master WHERE type = 'view'")]
        return {n: [c[0] for c in db.execute(f'SELECT * FROM "{n}"').description] for n in names}


def test_the_view_follows_fields_and_renames_and_goes_with_its_watch(shop):
    shop.check()
    shop.configure(RULES | {"fields": RULES["fields"] | {"key": "h2"}})
    shop.check()
    shop.run("rename", "shop", "home-goods")
    assert view_columns(shop)["watch_home-goods"][3:6] == ["price_currency", "key", "_key"]
    assert list(view_columns(shop)) == ["watch_home-goods", "history_home-goods"]
    shop.configure()
    shop.run("forget", "home-goods", "--yes")
    assert view_columns(shop) == {}


def test_beyond_the_automatic_views_one_is_made_on_request(shop, monkeypatch):
    monkeypatch.setattr(views, "AUTOMATIC_VIEWS", 0)
    shop.check()
    assert view_columns(shop) == {}
    assert shop.run("records", "shop", "--view").stdout == "watch_shop\n"
    assert list(view_columns(shop)) == ["watch_shop", "history_shop"]


def test_a_history_view_that_was_asked_for_stays(shop, monkeypatch):
    monkeypatch.setattr(views, "AUTOMATIC_HISTORIES", 0)
    shop.check()
    assert list(view_columns(shop)) == ["watch_shop"]
    shop.run("records", "shop", "--view")
    shop.run("rename", "shop", "store")
    assert list(view_columns(shop)) == ["watch_store", "history_store"]


def test_status_lists_the_unchecked_and_the_unconfigured(shop):
    assert [(w["watch"], w["status"]) for w in shop.data("status")] == [("shop", "new")]
    assert not shop.db.exists()
    shop.check(GOODS)
    shop.check(page="", status=500)
    assert shop.run("status").exit_code == 1
    assert "is unavailable: these records are from" in shop.run("records", "shop").stderr
    shop.config.write_text("watches: {later: {url: 'https://example.org/${SECRET}'}}")
    result = shop.run("status", "--format", "csv")
    states = [(row["watch"], row["status"], row["state"]) for row in sheet(result)]
    assert states == [("later", "new", "active"), ("shop", "unavailable", "unconfigured")]
    assert result.exit_code == 0
    assert shop.run("status", "--require-daemon").exit_code == 1


def test_a_feed_file_that_cannot_be_written_stops_no_check(shop):
    shop.configure(feed="watches.yaml/shop.atom")
    shop.show(listing(GOODS))
    result = shop.run("check")
    assert result.exit_code == 0
    assert "cannot write the feed" in result.stderr


@pytest.mark.parametrize("format", ["table", "csv"])
def test_a_closed_pipe_is_no_error(lived, format, tmp_path):
    with closing(sqlite3.connect(lived.db)) as db, closing(sqlite3.connect(tmp_path / "db")) as big:
        db.backup(big)
        columns = "watch_id, run, at, kind, key, data, raw, old, old_raw"
        big.executescript(f"INSERT INTO changes ({columns}) SELECT {columns} FROM changes;" * 10)
    command = lived.command("changes", "--format", format, "--db", tmp_path / "db")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.read(1000)
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize("arguments", [["status"], ["records", "shop", "--format", "csv"]])
def test_reading_loads_no_heavy_library_and_suits_any_locale(lived, arguments):
    command = lived.command(*arguments)
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    result = subprocess.run(
        [sys.executable, "-X", "importtime", *command[1:]], capture_output=True, env=environment
    )
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.decode().splitlines()}
    assert (result.returncode, "click" in loaded) == (0, True)
    assert not loaded & {"textual", "rich", "httpx", "playwright", "apprise", "asyncio"}
