"""A database that any release wrote opens whole, and its watch goes on where it left off."""

import gzip
from pathlib import Path

import pytest

from islm_watch.service import review
from islm_watch.store.database import open_database
from islm_watch.store.memory import recall
from islm_watch.store.pages import load_page
from islm_watch.store.repairs import all_repairs
from islm_watch.store.versions import last_verdict
from islm_watch.store.watches import get_watch
from tests.store.released.make import CHEAPER, awaiting_approval
from tests.support.lamp_shop import LampShop

RELEASED = sorted(Path(__file__).with_name("released").glob("*.db.gz"))


@pytest.fixture(params=RELEASED, ids=lambda path: path.name)
def shop(request, site, tmp_path):
    shop = LampShop(site, tmp_path)
    shop.db_file.write_bytes(gzip.decompress(request.param.read_bytes()))
    return shop


@pytest.fixture
def db(shop):
    with open_database(shop.db_file) as db:
        yield db


def schema_of(db):
    query = """SELECT m.type, m.name, c.name, c.type FROM sqlite_master m
        LEFT JOIN pragma_table_info(m.name) c WHERE m.type != 'view' ORDER BY m.name, c.cid"""
    return list(map(tuple, db.rows(query)))


def test_its_schema_is_that_of_a_new_database(db, tmp_path):
    with open_database(tmp_path / "new.db") as new:
        assert schema_of(db) == schema_of(new)


def test_all_that_it_holds_can_be_read(db):
    watch, memory = get_watch(db, "lamps"), recall(db, 1)
    assert (watch.status, watch.recent, watch.pending_repair) == ("broken", "ocurbb", 2)
    assert [record.raw["title"] for record in memory.records] == list(CHEAPER)
    assert [record.raw["title"] for record in memory.gone] == ["Linen Shade"]
    assert [learned.version.number for learned in (memory.active, *memory.earlier)] == [2, 1]
    assert set(memory.active.profile.fields) == {"title", "link", "price"}
    assert not last_verdict(db, 1).passed
    assert [stored.state for stored in all_repairs(db)] == ["pending", "applied"]
    for stored in all_repairs(db):
        for page in (stored.page_before, stored.page_after):
            assert b"Cedar Lamp" in load_page(db, page).documents[0].body
    kinds = [row[0] for row in db.rows("SELECT kind FROM changes ORDER BY kind")]
    assert kinds == ["added", "changed", "removed"]
    assert db.value("SELECT min(price) FROM watch_lamps") == 18.9
    assert db.value("SELECT count(*) FROM outbox") > 0


def test_its_pending_repair_can_be_approved_and_rolled_back(shop, db):
    report = review.approve(db, shop.config, 2)
    assert [change.raw["price"] for _, change in report.changes] == ["£27.00", "£25.00"]
    shop.show(awaiting_approval("25.00"))
    after = shop.check_here()
    assert (after.status, after.changes) == ("ok", [])
    assert review.rollback(db, "lamps").changes_withdrawn == 2
