import csv
import io
import random
import sqlite3
from contextlib import closing

import pytest

from islm_watch.store.database import stamp
from tests.support.lamp_shop import LAMPS, MAINTENANCE, new_design, old_design
from tests.support.timeline import RULES

CEDAR, SLATE, MOON = "Cedar Lamp", "Slate Uplighter", "Paper Moon"


def by_price(design):
    return lambda lamps: design(dict(sorted(lamps.items(), key=lambda lamp: float(lamp[1]))))


def wide(line, *options):
    done = line.run("history", "lamps", "--field", "price", "--wide", "--format", "csv", *options)
    return list(csv.DictReader(io.StringIO(done.stdout.removeprefix("\ufeff"))))


def prices(records):
    return {record["values"]["title"]: record["values"]["price"] for record in records}


@pytest.mark.parametrize("seed", range(3))
def test_every_earlier_list_is_given_as_it_was(line, seed):
    """Through changes, returns, a repair, and an edit that drops records and a field."""
    chance, design, seen = random.Random(seed), old_design, {}
    titles = [*LAMPS, MOON, "Tin Star", "Oak Post"]
    for step in range(18):
        if step == 6:
            line.configure({"lamps": {"exclude": "li.lamp:first-child"}})
        if step == 8:
            line.configure({"lamps": {"fields": RULES["fields"] | {"more": "h2"}}})
        if step == 9:
            line.configure()
        design = new_design if step == 12 else design
        goes = chance.random() < 0.3 and len(line.lamps.get("lamps", ())) > 5
        edit = {chance.choice(titles): None if goes else f"{chance.randint(20, 200)}.{step:02}"}
        line.check(edit, design=by_price(design))
        assert line.report.trusted
        seen[stamp(line.now)] = line.ask("records", "lamps")
    assert line.report.rule_version == 5
    rows = wide(line)
    for at, records in seen.items():
        assert line.ask("records", "lamps", "--at", at) == records, at
        row = [row for row in rows if row["at"] <= at][-1]
        cells = {name: float(cell) for name, cell in row.items() if cell and name != "at"}
        assert cells == prices(records), at


def test_an_ignored_field_never_shows_a_later_value(line):
    line.configure(ignore="price")
    line.check()
    then = stamp(line.now)
    line.check({CEDAR: "30.00"})
    (cedar,) = line.ask("records", "lamps", "--at", then, "--where", "price = 35.5")
    assert "35.50" in cedar["raw"]["price"]
    assert prices(line.ask("records", "lamps", "--at", stamp(line.now)))[CEDAR] == 30


def test_what_a_rollback_withdrew_is_in_no_past(line):
    line.check(), line.check({CEDAR: "30.00"})
    line.check(design=new_design), line.check({CEDAR: "28.00", MOON: "20.00"}, design=new_design)
    then = stamp(line.now)
    line.run("rollback", "lamps")
    line.check({CEDAR: "26.00", MOON: None})
    assert prices(line.ask("records", "lamps", "--at", then)).items() >= {(CEDAR, 30)}
    assert len(line.ask("records", "lamps", "--at", then)) == len(LAMPS)
    assert [row[CEDAR] for row in wide(line)] == ["35.50", "30.00", "26.00"]
    assert MOON not in wide(line)[0]


def test_a_time_without_a_verified_list_is_said_to_be_one(line):
    line.check(), line.read(MAINTENANCE)
    then = stamp(line.now)
    line.check()
    assert "was unavailable then" in line.run("records", "lamps", "--at", then).stderr
    early = line.run("records", "lamps", "--at", "2020-01-01", "--format", "json")
    assert (early.stdout, "was first read at" in early.stderr) == ("[]\n", True)


def test_a_wide_table_carries_values_on_and_leaves_gaps(line):
    for edits in ({}, {CEDAR: "30.00"}, {SLATE: None}, {"at": "20.00"}, {SLATE: "60.00"}):
        line.check(edits)
    assert [(row["at"][14:16], row[CEDAR], row[SLATE], row["at (2)"]) for row in wide(line)] == [
        ("01", "35.50", "64.25", ""),
        ("02", "30.00", "64.25", ""),
        ("03", "30.00", "", ""),
        ("04", "30.00", "", "20.00"),
        ("05", "30.00", "60.00", "20.00"),
    ]
    chosen = wide(line, "--where", "title like 'slate%'", "--since", "2026-03-02T12:02Z")
    assert [list(row.values())[1:] for row in chosen] == [[""], ["60.00"]]
    both = line.run("history", "lamps", "--wide", "--field", "price", "--field", "link")
    assert "needs one --field" in both.stderr


def test_the_history_view_has_the_rows_of_history_and_follows_a_rename(line):
    for edits in ({}, {CEDAR: "30.00", MOON: "20.00"}, {SLATE: None}):
        line.check(edits)
    line.run("rename", "lamps", "lights")
    rows = [
        (row["at"], row["kind"], *row["values"].values(), row["key"])
        for row in line.ask("history", "lights")
    ]
    with closing(sqlite3.connect(line.workspace.db_path)) as db:
        assert db.execute("SELECT * FROM history_lights").fetchall() == rows
        assert not db.execute("SELECT 1 FROM sqlite_master WHERE name LIKE '%lamps'").fetchall()


def test_kept_pages_are_given_for_their_time_until_they_expire(line):
    line.configure(keep_pages=True, top={"retention": {"pages": "1d"}})
    pages = {}
    for price in ("35.50", "30.00", "30.00", "35.50", "25.00"):
        line.check({CEDAR: price})
        pages[stamp(line.now)] = line.page()
    for at, page in pages.items():
        assert line.run("page", "lamps", "--at", at).stdout == page
    line.wait(days=2)
    line.check()
    assert line.run("page", "lamps").stdout == line.page()
    assert "is not stored" in line.run("page", "lamps", "--at", min(pages)).stderr
    with line.workspace.database() as db:
        assert db.table("pages").count == 1


def test_keep_pages_is_not_advised_where_it_is_set(line):
    line.configure(keep_pages=True)
    line.check()
    said = line.run("page", "lamps", "--at", "2020-01-01").stderr
    assert "pages are kept from when" in said and "keep_pages: true" not in said


def test_the_page_that_stood_when_keeping_began_is_kept(line):
    line.check()
    then, page = stamp(line.now), line.page()
    line.configure(keep_pages=True)
    line.check({CEDAR: "30.00"})
    assert line.run("page", "lamps", "--at", then).stdout == page


def test_changes_during_a_break_have_their_own_lists_and_pages(line):
    line.configure(keep_pages=True, repair="ask", top={"retention": {"pages": "99y"}})
    line.check()
    pages = {}
    for price in (30, 28, 26):
        line.check({CEDAR: f"{price}.00"}, design=new_design)
        pages[price] = stamp(line.now), line.page(design=new_design)
    assert line.run("repairs", "approve", line.report.repair_id).returncode == 0
    for price, (at, _) in pages.items():
        assert prices(line.ask("records", "lamps", "--at", at))[CEDAR] == price
    assert [row[CEDAR] for row in wide(line)] == ["35.50", "30.00", "28.00", "26.00"]
    with line.workspace.database() as db:
        assert db.table("backlog").count == 0
    for at, page in pages.values():
        assert line.run("page", "lamps", "--at", at).stdout == page


def test_an_older_page_is_not_passed_off_for_one_that_was_not_kept(line):
    line.check(), line.check(design=new_design)  # the repair keeps both pages
    line.check({CEDAR: "30.00"}, design=new_design)
    then = stamp(line.now)
    line.check({CEDAR: "25.00"}, design=new_design)
    done = line.run("page", "lamps", "--at", then)
    assert (done.returncode, done.stdout) == (2, "")
    assert "keep_pages: true" in done.stderr


def test_the_latest_page_is_given_though_it_did_not_verify(line, tmp_path):
    line.check(), line.read(MAINTENANCE)
    done = line.run("page", "lamps", "--output", tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text() == MAINTENANCE
    assert "did not verify" in done.stderr


def test_a_tag_gives_one_table_over_its_watches(line):
    more = {"fields": RULES["fields"] | {"watch": "h2"}}
    line.configure({"a": {}, "b": more, "c": {}})
    for edits in ({}, {CEDAR: "12.00"}):
        for name in "abc":
            line.check(edits, name)
    line.configure({"a": {"tags": "shops"}, "b": more | {"tags": "Shops"}, "c": {}})
    cheap = line.run("records", "--tag", "shops", "--where", "price < 15", "--format", "csv")
    rows = list(csv.DictReader(io.StringIO(cheap.stdout.removeprefix("\ufeff"))))
    assert [(r["_watch"], r["price"], r["watch"]) for r in rows] == [
        ("a", "12.00", ""),
        ("b", "12.00", CEDAR),
    ]
    before = line.ask("records", "--tag", "shops", "--at", "2026-03-02T12:01Z")
    assert [record["watch"] for record in before] == ["a"] * len(LAMPS)
    assert [change["watch"] for change in line.ask("changes", "--tag", "shops")] == ["a", "b"]
    assert "the tags are Shops, shops" in line.run("records", "--tag", "shop").stderr
    assert "no field cost" in line.run("records", "--tag", "shops", "--where", "cost < 1").stderr
