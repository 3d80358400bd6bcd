import asyncio
import threading
from decimal import Decimal

from islm_watch.fetch.client import Fetcher
from islm_watch.serial import from_json, to_json
from islm_watch.service.checks import Checker
from islm_watch.service.commit import commit, prepare
from islm_watch.service.executor import perform
from islm_watch.service.model import Performed, Task
from islm_watch.store.pages import load_page
from islm_watch.store.records import current_records
from islm_watch.store.repairs import all_repairs
from islm_watch.store.versions import all_versions, last_verdict
from islm_watch.store.watches import get_watch
from tests.support.lamp_shop import LAMPS, MAINTENANCE, new_design, old_design, without


def told(report):
    return [(change.kind, change.values["title"]) for _, change in report.changes]


def count(db, table):
    return db.value(f"SELECT count(*) FROM {table}")


async def test_a_baseline_and_then_each_kind_of_change(check, db):
    first = await check()
    assert (first.status, first.baseline, first.record_count, first.changes) == ("ok", True, 6, [])
    lamps = without(LAMPS, "Slate Uplighter") | {"Cedar Lamp": "29.90", "Reed Torch": "22.00"}
    assert sorted(told(await check(old_design(lamps)))) == [
        ("added", "Reed Torch"),
        ("changed", "Cedar Lamp"),
        ("removed", "Slate Uplighter"),
    ]
    back = await check(old_design(lamps | {"Slate Uplighter": "64.25"}))
    assert told(back) == [("returned", "Slate Uplighter")]
    assert str(current_records(db, 1)[0].values["price"]) == "29.90"
    assert get_watch(db, "lamps").recent == "occ"


async def test_the_same_page_is_not_read_again_unless_the_settings_changed(check, checker, shop):
    await check()
    watch = shop.config.watch("lamps")
    assert (await perform(prepare(checker.db, watch), checker.fetcher)).outcome is None
    again = await check()
    assert (again.status, again.record_count, again.rule_version) == ("ok", 6, 1)
    shop.configure("ignore: [price]")
    assert prepare(checker.db, shop.config.watch("lamps")).known_digest is None


async def test_a_page_whose_list_is_the_same_writes_little(check, db):
    for minute in range(2):
        await check(old_design(footer=minute))
    tables = ("records", "profiles", "verdicts", "pages")
    before = [list(map(tuple, db.rows(f"SELECT * FROM {table}"))) for table in tables]
    assert (await check(old_design(footer="later"))).record_count == 6
    assert [list(map(tuple, db.rows(f"SELECT * FROM {table}"))) for table in tables] == before
    await check(old_design(LAMPS | {"Cedar Lamp": "30.00"}))
    assert list(last_verdict(db, 1).observed.fields) == ["title", "link", "price"]


async def test_measurements_under_old_rules_are_not_shown_as_this_runs(check, db):
    await check()
    await check(new_design())
    await check(new_design(LAMPS | {"Cedar Lamp": "30.00"}))
    assert {field.fill for field in last_verdict(db, 1).observed.fields.values()} == {1.0}
    assert len(last_verdict(db, 1).observed.fields) == 3


async def test_not_modified_is_asked_for_only_after_a_trusted_check(check, shop):
    await check(old_design(), headers={"ETag": '"one"'})
    assert (await check("", status=304)).record_count == 6
    await check(MAINTENANCE, headers={"ETag": '"two"'})
    assert (await check("", status=304)).status == "unavailable"
    sent = [request.headers.get("if-none-match") for request in shop.site.requests]
    assert sent == [None, '"one"', '"one"', None]


async def test_a_bad_page_stays_bad_and_the_good_data_stays(check, db, shop):
    shop.configure("repair: off")
    await check()
    good = current_records(db, 1)
    pages = [new_design(), new_design(), MAINTENANCE, MAINTENANCE]
    reports = [await check(page) for page in pages]
    assert [report.status for report in reports] == ["broken"] * 2 + ["unavailable"] * 2
    assert (current_records(db, 1), get_watch(db, "lamps").failures) == (good, 4)
    recovered = await check(old_design())
    assert (recovered.status, recovered.changes, get_watch(db, "lamps").failures) == ("ok", [], 0)
    assert (count(db, "backlog"), count(db, "pages")) == (0, 1)


async def test_a_repair_keeps_its_two_pages_and_nothing_else_piles_up(check, db):
    await check()
    repaired = await check(new_design())
    assert (repaired.status, repaired.rule_version, repaired.changes) == ("repaired", 2, [])
    assert (await check()).status == "ok"
    for price in range(30, 35):
        await check(new_design(LAMPS | {"Cedar Lamp": f"{price}.00"}))
    [stored] = all_repairs(db)
    pages = [
        load_page(db, id_).documents[0].body for id_ in (stored.page_before, stored.page_after)
    ]
    assert pages == [old_design().encode(), new_design().encode()]
    assert count(db, "pages") == 3


async def test_a_site_that_flips_between_two_designs_stops_growing(check, db):
    sizes = []
    for turn in range(8):
        report = await check((new_design if turn % 2 else old_design)(footer=turn))
        assert (report.rule_version, report.changes) == (turn % 2 + 1, [])
        sizes.append([count(db, table) for table in ("rule_versions", "repairs", "pages")])
    assert sizes[-1] == sizes[-3] == sizes[-5]


async def test_edited_rules_start_a_version_without_a_flood(check, db, shop):
    await check()
    await check(old_design(LAMPS | {"Cedar Lamp": "30.00"}))
    shop.config_file.write_text(shop.config_file.read_text().replace("title:", "name:"))
    edited = await check()
    assert (edited.status, edited.rule_version, edited.changes) == ("ok", 2, [])
    assert current_records(db, 1)[0].values["name"] == "Cedar Lamp"
    assert (len(all_versions(db, 1)), count(db, "changes")) == (2, 1)


async def test_pages_kept_while_broken_are_read_after_an_automatic_repair(check, db, shop):
    shop.configure("repair: off")
    await check()
    for price in ("30.00", "25.00", "25.00"):
        await check(new_design(LAMPS | {"Cedar Lamp": price}))
    shop.configure("repair: auto")
    report = await check(new_design(LAMPS | {"Cedar Lamp": "20.00"}))
    assert report.status == "repaired"
    steps = [(change.old["price"], change.values["price"]) for _, change in report.changes]
    assert steps == [(Decimal("35.50"), 30), (30, 25), (25, 20)]
    assert ((await check()).changes, count(db, "backlog")) == ([], 0)


async def test_a_condition_on_an_unknown_field_breaks_the_watch_until_it_is_mended(check, shop):
    mined = f"watches:\n  lamps:\n    url: {shop.url}\n    delay: 0s\n"
    shop.config_file.write_text(mined)
    await check()
    shop.config_file.write_text(mined + "    alerts: [{where: weight < 3}]\n")
    report = await check()
    assert report.status == "broken" and "price" in report.reason
    shop.config_file.write_text(mined + "    alerts: [{where: price < 3}]\n")
    assert (await check()).status == "ok"


async def test_a_task_travels_as_json_and_its_result_counts_once(check, db, shop):
    await check()
    shop.show(old_design(LAMPS | {"Cedar Lamp": "30.10"}))
    watch = shop.config.watch("lamps")
    task = from_json(to_json(prepare(db, watch, with_memory=True)), Task)
    async with Fetcher() as fetcher:
        performed = from_json(to_json(await perform(task, fetcher)), Performed)
    [(_, change)] = commit(db, watch, task, performed).changes
    assert str(change.values["price"]) == "30.10"
    assert commit(db, watch, task, performed) is None
    assert (count(db, "changes"), count(db, "runs")) == (1, 2)


async def test_one_watch_never_runs_twice_at_once(check, shop):
    await check()
    busy, overlaps = threading.Lock(), []
    page = old_design(LAMPS | {"Cedar Lamp": "30.00"}).encode()

    def answer(handler):
        overlaps.append(busy.locked())
        with busy:
            threading.Event().wait(0.05)
        handler.send_response(200)
        handler.end_headers()
        handler.wfile.write(page)

    shop.site.handle("/lamps", answer)
    reports = await asyncio.gather(check(), check(), check())
    assert overlaps == [False] * 3
    assert sorted(len(report.changes) for report in reports) == [0, 0, 1]


async def test_retry_after_binds_the_next_program_too(check, db, shop):
    assert (await check("", status=429, headers={"Retry-After": "600"})).retry_after > 500
    async with Checker(db) as other:
        report = await other.check(shop.config.watch("lamps"))
    assert (report.status, len(shop.site.requests)) == ("unavailable", 1)


async def test_a_fault_while_storing_is_that_watchs_failure_and_stores_no_part(
    check, db, monkeypatch
):
    await check()
    monkeypatch.setattr("islm_watch.service.commit.save_page", lambda *_: {}["a secret"])
    report = await check(old_design(LAMPS | {"Cedar Lamp": "30.00"}))
    assert report.status == "broken"
    assert "KeyError" in report.reason and "secret" not in report.reason
    assert count(db, "changes") == 0
