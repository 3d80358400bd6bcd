"""Records, their rollback and the backlog, with no check involved."""

import weakref
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import pairwise
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from islm_watch.identity import Change, Record
from islm_watch.page.document import Document
from islm_watch.rules.tree import FieldRule, RuleTree, RuleVersion
from islm_watch.serial import to_json
from islm_watch.store import pages
from islm_watch.store.database import open_database, stamp
from islm_watch.store.pages import (
    add_to_backlog,
    digest_of,
    drop_unused_pages,
    kept_pages,
    load_page,
    save_page,
)
from islm_watch.store.records import RunStamp, current_records, write_list
from islm_watch.store.rollback import checkpoint, roll_back
from islm_watch.store.versions import recall, save_version
from islm_watch.store.watches import (
    RUNS_KEPT,
    Listing,
    Run,
    get_watch,
    log_run,
    register,
    trim_runs,
)

START = datetime(2026, 3, 1, tzinfo=UTC)
KEYS = ["a", "b", "c", "d'\"\\", "灯"]
lists = st.dictionaries(st.sampled_from(KEYS), st.sampled_from(["1.10", "1.20", "30"]))


def rules(number):
    return RuleTree(f"//v{number}", (FieldRule("price", ".", "price"),))


class Shelf:
    """One watch in a database in memory, and a plain comparison in place of the core's."""

    def __init__(self):
        self.db = open_database(Path("/no/such/file"), create=False)
        register(self.db, [Listing("shelf", "")])
        weakref.finalize(self, self.db.close)  # Hypothesis makes many within one test

    @property
    def row(self):
        return get_watch(self.db, "shelf")

    def write(self, prices, version=1):
        row = self.row
        at = stamp(START + timedelta(minutes=row.checks))
        if version != row.rule_version:
            checkpoint(self.db, row, stamp())
            save_version(self.db, row.id, RuleVersion(version, rules(version), "repair", "s"), at)
        records = [Record(k, {"price": f"£{p}"}, {"price": Decimal(p)}) for k, p in prices.items()]
        changes = list(differences(current_records(self.db, row.id), records))
        stored = write_list(
            self.db, RunStamp(row.id, row.checks + 1, at, version), records, changes
        )
        run = Run(row.checks + 1, at, "ok", None, version, len(records), len(changes), 0)
        log_run(self.db, row, run, [], None)
        return records, [change for _, change in stored]

    def dump(self):
        columns = "key, position, data, raw, coalesce(first_data, data), changed_at, gone_at"
        queries = [f"SELECT {columns} FROM records ORDER BY id", "SELECT * FROM changes"]
        return [list(map(tuple, self.db.rows(query))) for query in queries]


def differences(before, now):
    known = {record.key: record for record in before}
    for record in now:
        old = known.pop(record.key, None)
        if old is None:
            yield Change("added", record.key, record.values, record.raw)
        elif old != record:
            yield Change("changed", record.key, record.values, record.raw, old.values, old.raw)
    yield from (Change("removed", old.key, old.values, old.raw) for old in known.values())


@given(st.lists(lists, max_size=6))
def test_the_list_reads_back_in_order_with_its_digits_and_nothing_is_added_twice(history):
    shelf, added = Shelf(), []
    for prices in history:
        records, changes = shelf.write(prices)
        assert to_json(current_records(shelf.db, 1)) == to_json(records)
        added += [change.key for change in changes if change.kind == "added"]
    assert sorted(added) == sorted({key for prices in history for key in prices})


@given(st.lists(lists, min_size=1, max_size=4), st.lists(lists, min_size=1, max_size=4))
def test_a_rollback_leaves_no_trace_of_the_bad_version(good, bad):
    shelf = Shelf()
    for prices in good:
        shelf.write(prices)
    before = shelf.dump()
    for prices in bad:
        shelf.write(prices, version=2)
    roll_back(shelf.db, shelf.row, None, stamp())
    assert shelf.dump() == before
    memory = recall(shelf.db, 1)
    assert (memory.active.version.number, memory.earlier, memory.last_version) == (1, [], 2)
    assert memory.rejected == [rules(2).fingerprint]


def test_a_record_that_returns_says_what_changed_meanwhile():
    shelf = Shelf()
    shelf.write({"a": "1.10"})
    shelf.write({})
    _, [change] = shelf.write({"a": "0.90"})
    assert (change.kind, change.old) == ("returned", {"price": Decimal("1.10")})
    assert change.old_raw == {"price": "£1.10"}


def test_only_the_record_that_differs_is_written():
    shelf = Shelf()
    shelf.write(dict.fromkeys(KEYS, "1"))
    shelf.db.execute("CREATE TEMP TABLE written (key)")
    shelf.db.execute(
        "CREATE TEMP TRIGGER spy AFTER UPDATE ON records"
        " BEGIN INSERT INTO written VALUES (new.key); END"
    )
    shelf.write(dict.fromkeys(KEYS, "1") | {"b": "2"})
    assert {row[0] for row in shelf.db.rows("SELECT key FROM written")} == {"b"}


def test_runs_are_kept_by_number_and_by_age():
    shelf = Shelf()
    for _ in range(RUNS_KEPT + 20):
        shelf.write({})
    trim_runs(shelf.db, 1, shelf.row.checks, stamp(START))
    assert shelf.db.value("SELECT count(*) FROM runs") == RUNS_KEPT
    trim_runs(shelf.db, 1, shelf.row.checks, stamp(START + timedelta(minutes=RUNS_KEPT + 17)))
    assert [row[0] - RUNS_KEPT for row in shelf.db.rows("SELECT number FROM runs")] == [18, 19, 20]


def test_a_long_backlog_is_thinned_evenly(monkeypatch):
    monkeypatch.setattr(pages, "BACKLOG_PAGES", 10)
    shelf = Shelf()
    db = shelf.db
    for minute in range(100):
        documents = [Document("http://127.0.0.1/", str(minute).encode())]
        at = stamp(START + timedelta(minutes=minute))
        for _ in range(2):
            add_to_backlog(db, 1, save_page(db, 1, documents, digest_of(documents), at), at)
    drop_unused_pages(db, 1)
    kept = [int(load_page(db, k.page_id).documents[0].body) for k in kept_pages(db, 1)]
    assert (kept[0], kept[-1], len(kept), db.value("SELECT count(*) FROM pages")) == (0, 99, 10, 10)
    assert max(later - earlier for earlier, later in pairwise(kept)) < 25
