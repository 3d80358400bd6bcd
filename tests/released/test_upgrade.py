"""A database that a release wrote opens whole, and its watches go on where they left off."""

import json
import sqlite3
from contextlib import closing

from tests.released.promises import without_additions
from tests.released.story import (
    LAMPS,
    LATER,
    READING,
    REPAIRED,
    STEADY,
    new_design,
    old_design,
    one_lamp,
)

SCHEMA = """SELECT m.type, m.name, c.name, c.type FROM sqlite_master m
    LEFT JOIN pragma_table_info(m.name) c WHERE m.type != 'view' ORDER BY m.name, c.name"""


def sql(file, query):
    with closing(sqlite3.connect(file)) as db, db:
        return db.execute(query).fetchall()


def news(report):
    return [(change["kind"], change["old"]) for change in report["changes"]]


def test_all_that_it_holds_reads_as_it_did(shop, recorded):
    answers = json.loads(recorded("answers.json"))
    for line in READING:
        assert without_additions(answers[line], shop.ask(line)) == answers[line], line
    states = {each["watch"]: (each["status"], each["state"]) for each in shop.ask("status --json")}
    assert (states["asking"], states["resting"]) == (("broken", "active"), ("ok", "paused"))
    assert sql(shop.db, "SELECT min(price) FROM watch_repaired") == [(18.9,)]


def test_its_schema_becomes_that_of_a_new_database(shop):
    shop.run("check single")
    shop.run("--db new.db check single")
    assert sql(shop.db, SCHEMA) == sql("new.db", SCHEMA)
    assert sql(shop.db, "PRAGMA foreign_key_check") == []


def test_a_repair_stays_in_effect_with_no_new_baseline(shop):
    shop.site.serve("/repaired", new_design(LATER | {"Cedar Lamp": "24.00"}))
    for name in REPAIRED:
        [known] = shop.ask(f"records {name} --format json")
        [report] = shop.ask(f"check {name} --json")
        assert (report["status"], report["rule_version"]) == ("ok", 2), name
        assert news(report) == [("changed", {"price": 29.9})], name
        assert [r["key"] for r in report["records"]] == [r["key"] for r in known], name


def test_a_record_that_had_gone_is_known_when_it_returns(shop):
    shop.site.serve("/repaired", new_design(LATER | {"Linen Shade": LAMPS["Linen Shade"]}))
    [report] = shop.ask("check repaired --json")
    assert [kind for kind, _ in news(report)] == ["returned"]


def test_other_kinds_of_watch_tell_only_what_changed(shop):
    shop.site.serve("/steady", old_design(LAMPS | {"Cedar Lamp": "29.00"}))
    shop.site.serve("/single", one_lamp("29.00"))
    for name in STEADY:
        [report] = shop.ask(f"check {name} --json")
        assert (report["status"], report["rule_version"]) == ("ok", 1), name
        assert report["changes"] and "Cedar" not in str(news(report)), name
    [alert] = shop.posted("/bargains")  # the lamps that met the condition before are not told again
    assert [change["values"]["title"] for change in alert["changes"]] == ["Cedar Lamp"]


def test_the_proposal_can_be_approved_and_rolled_back(shop):
    [waiting] = shop.ask("check asking --json")
    assert waiting["status"] == "broken"
    [proposal] = shop.ask("repairs list --pending --json")
    [report] = shop.ask(f"repairs approve {proposal['id']} --json")
    assert [change["values"]["price"] for change in report["changes"]] == [27, 25]  # kept pages
    [report] = shop.ask("check asking --json")
    assert (report["status"], report["rule_version"], report["changes"]) == ("ok", 2, [])
    assert shop.ask("rollback asking --json")[0]["changes_withdrawn"] == 2


def test_the_proposal_can_be_approved_before_any_check(shop):
    [report] = shop.ask("repairs approve 4 --json")
    assert (report["status"], len(report["changes"])) == ("repaired", 2)


def test_the_waiting_alerts_go_out_in_order_and_once(shop):
    sql(shop.db, "UPDATE outbox SET due = 0")  # whatever this machine's date is
    shop.run("check repaired")
    shop.run("check repaired")
    changes, health = shop.posted("/hook")
    assert [change["kind"] for change in changes["changes"]] == ["changed", "added", "removed"]
    assert "Cedar Lamp: price £35.50 → £29.90" in changes["text"]
    assert (health["kind"], health["health"], health["watch"]) == ("health", "repaired", "repaired")
    assert shop.ask("status repaired --json")[0]["alerts_waiting"] == 0


def test_its_past_can_be_looked_at(shop):
    [history] = shop.ask("history repaired --format json")
    assert len(sql(shop.db, "SELECT * FROM history_repaired")) == len(history)
    # Its checks were seconds apart, so the first is moved to a time of its own.
    sql(shop.db, "UPDATE records SET first_seen = '2020-01-01T00:00:00Z' WHERE first_run = 1")
    [first] = shop.ask("records repaired --at 2020-01-02 --format json")
    assert {r["raw"]["title"]: r["raw"]["price"][1:] for r in first} == LAMPS
