import json

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from islm_watch.check.run import run_check
from islm_watch.cli.main import cli
from islm_watch.errors import IslmWatchError
from islm_watch.repair.model import MAY_HAVE_MOVED, ColumnChoice, ListChoice
from islm_watch.service import repairs, review
from islm_watch.service.commit import commit, prepare
from islm_watch.service.corrections import corrector
from islm_watch.service.executor import perform
from islm_watch.service.questions import questions
from islm_watch.store.records import current_records
from islm_watch.store.watches import get_watch
from tests.support.lamp_shop import LAMPS, new_design

# The list that the user wants has four of the six lamps; "recently viewed" has all, unchanged.
ON_SALE = dict(list(LAMPS.items())[:4]) | {"Cedar Lamp": "29.90", "Brass Sconce": "48.00"}


def two_lists():
    rows = "".join(
        f'<div class="offer"><a href="/lamp/{name.lower().replace(" ", "-")}">{name}</a>'
        f"<p><em>£{price}</em></p></div>"
        for name, price in ON_SALE.items()
    )
    return new_design().replace("</main>", f'<h2>In stock</h2><div id="stock">{rows}</div></main>')


def run(shop, *arguments):
    arguments = ["--config", str(shop.config_file), *map(str, arguments)]
    return CliRunner().invoke(cli, arguments, catch_exceptions=False).output


def titles(db):
    return [record.raw["title"] for record in current_records(db, 1)]


@pytest.fixture(params=["pending", "in effect", "rolled back"])
def wrong(request, shop):
    """The id of a repair that took the wrong list."""
    shop.configure("repair: ask")
    shop.check_here()
    shop.show(two_lists())
    proposal = shop.check_here()
    assert proposal.repair.record_count == len(LAMPS)
    if request.param != "pending":
        review.approve(shop.workspace, proposal.repair_id)
    if request.param == "rolled back":
        review.rollback(shop.workspace, "lamps")
    return proposal.repair_id


@pytest.mark.parametrize("how", ["--list=2", "--within=#stock"])
def test_another_list_is_compared_with_the_records_from_before_the_repair(wrong, shop, db, how):
    report = json.loads(run(shop, "repairs", "correct", wrong, how, "--json"))
    kinds = sorted(change["kind"] for change in report["changes"])
    assert (report["status"], kinds) == ("repaired", ["added", "changed", "removed", "removed"])
    assert titles(db) == list(ON_SALE)
    assert db.value("SELECT count(*) FROM changes") == len(kinds)
    shop.show(two_lists() + "<!-- later -->")
    later = shop.check_here()
    assert (later.status, later.changes, later.record_count) == ("ok", [], len(ON_SALE))


def test_the_lists_are_numbered_with_the_records_that_differ(wrong, shop):
    shown = run(shop, "repairs", "show", wrong, "--records")
    assert shown.splitlines()[2] == "6 records, or 5?"
    order = [
        "list 2",
        "Brass Sconce",
        "Copper Pendant | Linen Shade",
        "--list N",
        "£212.00",
        "XPath",
    ]
    assert sorted(order, key=shown.index) == order
    as_json = json.loads(run(shop, "repairs", "show", wrong, "--records", "--json"))
    assert [(each["number"], each["record_count"]) for each in as_json["lists"]] == [(1, 6), (2, 5)]
    assert [row["title"] for row in as_json["records"]] == list(LAMPS)
    assert 0 <= as_json["confidence"] <= 1


@pytest.mark.parametrize("wrong", ["in effect"], indirect=True)
def test_a_list_that_cannot_be_had_changes_nothing(wrong, shop, db):
    before = get_watch(db, "lamps")
    for how, words in {
        "--list=1": "reads that list already",
        "--list=9": "no list 9",
        "--within=.absent": "matches nothing",
        "--within=footer": "nothing in that region",
        "--within=a[": "within",
    }.items():
        with pytest.raises(IslmWatchError, match=words):
            run(shop, "repairs", "correct", wrong, how)
    assert "give FIELD with" in run(shop, "repairs", "correct", wrong, "price", "--list=2")
    assert get_watch(db, "lamps") == before


@pytest.mark.parametrize("wrong", ["pending"], indirect=True)
def test_a_question_numbers_its_columns_as_correct_takes_them(wrong, shop):
    choices = corrector(shop.workspace, wrong)
    repair = repairs.find(shop.workspace, wrong).repair
    rival = ColumnChoice(".//a", None, ["Cedar Lamp"], 0.3)
    price = replace(repair.fields[-1], decision="unsure", score=0.6, alternatives=[rival])
    own = ListChoice(repair.new_rules, 6, 0.9, [])
    choices.repair = replace(repair, fields=[price], confidence=0.6, lists=[own])
    [question] = questions(choices.repair)
    assert question.text == "Which of these is price?"
    assert [(c.number, c.confidence) for c in question.candidates] == [(None, 0.6), (1, 0.3)]
    assert choices.preview(choices.with_column("Price", 1)).rows[0]["price"] == "Cedar Lamp"

    but_the_last = ColumnChoice(".//b[not(contains(., '27.75'))]", None, price.after, 0.3)
    choices.repair = replace(choices.repair, fields=[replace(price, alternatives=[but_the_last])])
    telling = choices.with_telling_samples(*questions(choices.repair))
    assert telling.records[-1] == "Linen Shade"
    assert [candidate.samples[-1] for candidate in telling.candidates] == ["£27.75", ""]


MENDED = """\
watches:
  lamps:
    url: {url}
    delay: 0s
    repair: off
    records: article.card
    fields: {{{fields}}}
"""
NEW_FIELDS = "title: a, link: {css: a, attr: href, type: url}, price: .cost"


@pytest.fixture
async def mend(shop, check):
    """Breaks the watch, lets a price move twice, and gives a function that mends the YAML."""
    shop.configure("repair: off")
    await check()
    for price in ("30.00", "25.00"):
        assert (await check(new_design(LAMPS | {"Cedar Lamp": price}))).status == "broken"
    return lambda fields: shop.config_file.write_text(MENDED.format(url=shop.url, fields=fields))


@pytest.mark.parametrize("more", ["", ", offer: .buy"])
async def test_mending_the_yaml_keeps_the_keys_and_tells_what_changed(mend, check, db, more):
    keys = [record.key for record in current_records(db, 1)]
    mend("title: .mistyped")
    assert (await check()).status == "broken"
    mend(NEW_FIELDS + more)
    report = await check(new_design(LAMPS | {"Cedar Lamp": "25.00", "Brass Sconce": "48.00"}))
    told = [(change.kind, change.old_raw.get("price")) for _, change in report.changes]
    assert told == [("changed", "£35.50"), ("changed", "£30.00"), ("added", None)]
    assert "offer" not in report.changes[0].change.old
    assert [record.key for record in current_records(db, 1)][:-1] == keys
    assert (report.status, (await check()).changes) == ("ok", [])


async def test_a_watch_mended_into_another_one_starts_afresh(mend, check):
    mend("cost: .cost")
    report = await check()
    assert (report.baseline, report.changes) == (True, [])


async def test_an_edit_of_a_healthy_watch_is_a_new_baseline(shop, check):
    await check()
    shop.config_file.write_text(MENDED.format(url=shop.url, fields=NEW_FIELDS))
    assert (await check(new_design(ON_SALE))).baseline


@pytest.fixture
async def question(shop, db, check, checker):
    """The id of a question about the price, which the watch meanwhile does without."""
    await check()
    shop.show(new_design())
    watch = shop.config.watch("lamps")
    task = prepare(db, watch, with_memory=True)
    performed = await perform(task, checker.fetcher)
    found = performed.outcome.repair
    lacking = found.new_rules.without(["price"])
    job = task.job(performed.documents, performed.checked_at, task.memory)
    outcome = run_check(replace(job, adopt=lacking))
    asked = replace(found.pending(), from_version=outcome.rule_version, old_rules=lacking)
    asked = replace(asked, summary=f"price {MAY_HAVE_MOVED}")
    report = commit(db, watch, task, replace(performed, outcome=replace(outcome, question=asked)))
    assert (report.status, get_watch(db, "lamps").pending_repair) == (
        "degraded",
        report.question_id,
    )
    return report.question_id


async def test_a_question_stands_while_its_field_is_lost_and_undoes_no_later_change(
    question, shop, db, check
):
    shop.configure("repair: off")
    assert len((await check(new_design(LAMPS | {"Brass Sconce": "48.00"}))).changes) == 1
    assert get_watch(db, "lamps").pending_repair == question
    report = review.approve(shop.workspace, question)
    assert (report.status, report.record_count) == ("repaired", len(LAMPS) + 1)
    assert report.reason == "price moved"
    assert get_watch(db, "lamps").pending_repair is None


async def test_a_question_ends_when_its_field_is_found(question, shop, db, check):
    assert (await check(new_design(footer="Later."))).status == "repaired"
    assert get_watch(db, "lamps").pending_repair is None
    assert repairs.find(shop.workspace, question).state != "pending"


@pytest.mark.parametrize("wrong", ["pending"], indirect=True)
def test_several_fields_are_corrected_at_once(wrong, shop):
    told = run(shop, "repairs", "correct", wrong, "title=Linen Shade", "price=£27.75")
    assert "title and price were corrected by hand" in told
