import re
from decimal import Decimal

import pytest

from islm_watch.errors import IslmWatchError
from islm_watch.repair.model import ColumnChoice
from islm_watch.service import review
from islm_watch.service.commit import commit, prepare
from islm_watch.service.executor import perform
from islm_watch.store.records import current_records
from islm_watch.store.repairs import all_repairs
from islm_watch.store.watches import get_watch
from tests.support.lamp_shop import LAMPS, MAINTENANCE, new_design, old_design


def cedar_at(price):
    return new_design(LAMPS | {"Cedar Lamp": price})


def states(db):
    return [stored.state for stored in all_repairs(db)][::-1]


def prices(report):
    return [(change.old["price"], change.values["price"]) for _, change in report.changes]


def with_trade_prices(page):
    return page.replace("</b>", "</b><i class=trade>£1.00</i>").replace("£1.00", "£2.50", 1)


@pytest.fixture
async def pending(shop, check):
    shop.configure("repair: ask")
    await check()
    report = await check(cedar_at("30.00"))
    assert (report.status, report.repair.state) == ("broken", "pending")
    return report.repair_id


async def test_approval_closes_the_gap_and_reports_nothing_twice(pending, check, db, shop):
    for page in (cedar_at("25.00"), MAINTENANCE, cedar_at("30.00"), cedar_at("20.00"), MAINTENANCE):
        await check(page)
    assert (states(db), get_watch(db, "lamps").pending_repair) == (["pending"], pending)
    report = review.approve(shop.workspace, pending)
    assert (report.status, report.rule_version, states(db)) == ("repaired", 2, ["approved"])
    assert prices(report) == [(Decimal("35.50"), 30), (30, 25), (25, 30), (30, 20)]
    after = await check(cedar_at("20.00"))
    assert (after.status, after.changes) == ("ok", [])
    with pytest.raises(IslmWatchError, match="not pending: it was approved"):
        review.approve(shop.workspace, pending)


async def test_a_kept_page_that_does_not_verify_is_skipped(pending, check, db, shop):
    garbled = cedar_at("30.00").replace("£", "Ask for a quote on lamp no. ")
    assert not (await check(garbled)).trusted
    newest = await check(cedar_at("20.00"))
    report = review.approve(shop.workspace, newest.repair_id)
    assert prices(report) == [(Decimal("35.50"), 30), (30, 20)]


async def test_a_rejected_repair_is_not_proposed_again(pending, check, db, shop):
    review.reject(shop.workspace, pending)
    assert get_watch(db, "lamps").pending_repair is None
    assert (await check()).status == "broken"
    fingerprints = [stored.repair.new_rules.fingerprint for stored in all_repairs(db)]
    assert states(db)[0] == "rejected" and len(fingerprints) == len(set(fingerprints))


async def test_a_proposal_is_superseded_when_the_watch_recovers(pending, check, db):
    assert (await check(old_design())).status == "ok"
    assert (states(db), get_watch(db, "lamps").pending_repair) == (["superseded"], None)


async def test_approval_is_refused_after_the_rules_were_edited(pending, db, shop):
    shop.configure("within: main")
    with pytest.raises(IslmWatchError, match="edited"):
        review.approve(shop.workspace, pending)
    assert states(db) == ["pending"]


async def test_a_rollback_withdraws_what_the_repair_wrote(check, checker, db, shop):
    await check()
    before = current_records(db, 1)
    await check(cedar_at("30.00"))
    await check(new_design(LAMPS | {"Reed Torch": "22.00"}))
    watch = shop.config.watch("lamps")
    under_way = prepare(db, watch, with_memory=True)
    done = review.rollback(shop.workspace, "LAMPS")
    assert (done.to_version, done.records_withdrawn, done.changes_withdrawn) == (1, 1, 3)
    assert (current_records(db, 1), states(db)) == (before, ["rolled back"])
    assert commit(db, watch, under_way, await perform(under_way, checker.fetcher)) is None
    assert (await check()).status == "broken"
    with pytest.raises(IslmWatchError, match="no earlier rule version"):
        review.rollback(shop.workspace, "lamps")


async def test_a_field_of_a_pending_repair_is_corrected_by_an_example(pending, check, db, shop):
    newest = await check(with_trade_prices(new_design()))
    report = review.correct(shop.workspace, newest.repair_id, "price", "£2.50")
    assert (report.status, states(db)[-1]) == ("repaired", "approved")
    assert [str(r.values["price"]) for r in current_records(db, 1)[:2]] == ["2.50", "1.00"]
    assert (await check()).status == "ok"


async def test_correcting_an_applied_repair_is_no_change_of_price(check, db, shop):
    await check()
    repaired = await check(with_trade_prices(new_design()))
    trade = ColumnChoice(".//i", None, ["£2.50"], 0.0)
    report = review.correct(shop.workspace, repaired.repair_id, "price", choice=trade)
    assert (report.rule_version, report.changes) == (3, [])
    assert current_records(db, 1)[0].raw["price"] == "£2.50"


@pytest.mark.parametrize(("field", "words"), [("cost", "title, link, price"), ("price", "£9,999")])
async def test_a_correction_that_cannot_be_made_changes_nothing(pending, db, shop, field, words):
    with pytest.raises(IslmWatchError, match=words):
        review.correct(shop.workspace, pending, field, "£9,999")
    assert states(db) == ["pending"]


async def test_accepted_data_is_stored_and_passes_from_then_on(check, db, shop):
    shop.configure("repair: off")
    await check()
    with pytest.raises(IslmWatchError, match="no flagged data"):
        review.accept(shop.workspace, "lamps")
    on_request = re.sub("£[0-9.]+", "Ask in the shop", old_design())
    assert (await check(on_request)).status == "broken"
    assert review.accept(shop.workspace, "lamps").status == "ok"
    assert current_records(db, 1)[0].raw["price"] == "Ask in the shop"
    assert (await check(on_request.replace("Cedar Lamp", "Cedar Table Lamp"))).status == "ok"


async def test_rules_that_read_nothing_cannot_be_accepted(pending, db, shop):
    with pytest.raises(IslmWatchError, match="find no records"):
        review.accept(shop.workspace, "lamps")
    assert len(current_records(db, 1)) == 6


async def test_an_empty_list_is_accepted_only_if_its_records_have_left_the_page(check, db, shop):
    shop.configure("repair: off")
    await check()
    await check(new_design())
    with pytest.raises(IslmWatchError, match="find no records"):
        review.accept(shop.workspace, "lamps")
    assert (
        await check(new_design({"Oak Table": "90.00", "Ash Chair": "45.00"}))
    ).status == "broken"
    assert len(review.accept(shop.workspace, "lamps").changes) == len(LAMPS)


async def test_after_a_rollback_the_misread_pages_are_read_by_the_correction(check, db, shop):
    await check()
    repaired = await check(cedar_at("30.00"))
    await check(cedar_at("25.00"))
    review.rollback(shop.workspace, "lamps")
    report = review.correct(shop.workspace, repaired.repair_id, "price", "£25.00")
    assert prices(report) == [(Decimal("35.50"), 30), (30, 25)]
    assert db.value("SELECT count(*) FROM changes") == 2
    assert (await check()).status == "ok"


async def test_a_degraded_watch_stays_so_on_the_same_page_and_can_be_rolled_back(check, db, shop):
    await check()
    priceless = re.sub('<span class="price">.*?</span>', "", old_design())
    first, again = await check(priceless), await check()
    assert (first.status, first.lost_fields, first.changes) == ("degraded", ["price"], [])
    assert (again.status, again.lost_fields, again.reason) == ("degraded", ["price"], first.reason)
    review.rollback(shop.workspace, "lamps")
    assert current_records(db, 1)[0].raw["price"] == "£35.50"
    assert (await check(old_design())).status == "ok"


async def test_accepting_that_a_field_is_empty_lasts(check, db, shop):
    shop.configure("repair: off")
    await check()
    assert not (await check(re.sub('<span class="price">.*?</span>', "", old_design()))).trusted
    review.accept(shop.workspace, "lamps")
    assert (await check()).status == "ok"


async def test_a_fault_of_ours_is_no_outage_and_its_page_is_read_later(check, checker, db, shop):
    await check()
    shop.show(old_design(LAMPS | {"Cedar Lamp": "30.00"}))
    watch = shop.config.watch("lamps")
    task = prepare(db, watch, with_memory=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("islm_watch.service.reading.run_check", lambda job: 1 / 0)
        report = commit(db, watch, task, await perform(task, checker.fetcher))
    assert report.status == "broken"
    assert re.search("a fault of islm-watch, not of the site.*ZeroDivisionError", report.reason)
    report = await check(old_design(LAMPS | {"Cedar Lamp": "25.00"}))
    assert prices(report) == [(Decimal("35.50"), 30), (30, 25)]


PRICELESS = re.sub('<div class="buy">.*?</div>', "", new_design())


async def test_accept_gives_up_a_mined_field_that_a_redesign_lost(check, db, shop):
    shop.config_file.write_text(shop.config_file.read_text().partition("    records:")[0])
    await check()
    assert (await check(PRICELESS)).lost_fields == ["price"]
    report = review.accept(shop.workspace, "lamps")
    assert (report.status, report.changes) == ("ok", [])
    after = await check(PRICELESS.replace("Cedar Lamp", "Cedar Table Lamp"))
    assert (after.status, after.rule_version, len(after.changes)) == ("ok", 3, 1)


async def test_accept_leaves_a_lost_selector_to_the_config(check, db, shop):
    await check()
    assert (await check(PRICELESS)).status == "degraded"
    with pytest.raises(IslmWatchError, match="no longer has price; to do without, edit"):
        review.accept(shop.workspace, "lamps")
