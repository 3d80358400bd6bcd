"""Alerts that depend on what came before: conditions over history, and `dedupe`."""

import pytest

from islm_watch.config.conditions.past import Past
from tests.support.lamp_shop import new_design
from tests.support.receivers import Hook
from tests.support.timeline import told

CEDAR, MOON = "Cedar Lamp", "Paper Moon"


def fired(line, *prices, **how):
    sent = [body for price in prices for body in line.check({CEDAR: f"{price}.00"}, **how)]
    return [price for *_, price in told(sent)]


@pytest.mark.parametrize("when", [{}, {"when": "changed"}], ids=["alone", "with when"])
@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("price < lowest.price", [95, 90, 85, 81, 70]),
        ("price <= lowest.price", [95, 90, 85, 81, 81, 70]),
        ("price > highest.price", [101]),
        ("price <= first.price * 0.8", [70]),
        ("price <= alerted.price * 0.9", [90, 81, 70]),
    ],
)
def test_a_slide_and_its_way_back(line, where, expected, when):
    line.configure(alerts=[{"where": where, **when}])
    assert fired(line, 100, 95, 90, 85, 81, 101, 81, 70) == expected


def test_a_new_condition_knows_what_came_before_it(line):
    fired(line, 100, 80, 100)
    line.configure(alerts=[{"where": "price < lowest.price"}])
    assert fired(line, 90) == []
    (body,) = line.check({CEDAR: "79.00"})
    assert "price £90.00 → £79.00 (lowest before 80.00 GBP)" in body["text"]


def test_an_ignored_field_has_a_history_too(line):
    line.configure(ignore="price", alerts=[{"where": "price < lowest.price"}])
    assert fired(line, 100, 90, 80, 95, 85, 79) == [90, 80, 79]


def test_the_same_alert_fires_for_each_of_its_destinations(line, site):
    other, where = Hook(site, "/other"), "price <= alerted.price * 0.9"
    line.configure(alerts=[{"where": where}, {"where": where, "notify": [{"webhook": other.url}]}])
    assert fired(line, 100, 90, 85) == [90]
    assert len(other.received) == 1


@pytest.mark.parametrize("where", ["price < lowest.price", "price <= alerted.price * 0.9"])
def test_a_rollback_takes_back_what_the_wrong_rules_read(line, where):
    line.configure(alerts=[{"where": where}])
    assert fired(line, 100, 90) == [90]
    assert fired(line, 90, 60, design=new_design) == [60]
    line.run("rollback", "lamps")
    assert fired(line, 90, 91, 81) == [81]


def test_the_cost_does_not_grow_with_the_history(line, monkeypatch):
    line.configure(alerts=[{"where": "price < lowest.price"}])
    fired(line, 100, 99)
    folds, after = [], Past.after
    monkeypatch.setattr(Past, "after", lambda *both: folds.append(1) or after(*both))
    counts = []
    for price in range(98, 88, -1):
        folds.clear()
        fired(line, price)
        counts.append(len(folds))
    assert len(set(counts)) == 1


def test_another_currency_starts_afresh():
    past = Past().after({"price": 10, "price_currency": "EUR"})
    past = past.after({"price": 1500, "price_currency": "JPY"})
    assert past.after({"price": 1400, "price_currency": "JPY"}).lowest["price"] == 1400


def test_history_is_for_alerts_only(line):
    line.check()
    done = line.run("changes", "lamps", "--where", "price < lowest.price")
    assert "only in an alert" in done.stderr


@pytest.fixture
def portals(line):
    def configure(a=None, b=None, **defaults):
        watches = {"a": a or {}, "b": b or {}}
        line.configure(watches, dedupe={"group": "lamps", "by": ["title", "price"]}, **defaults)
        line.check(name="a"), line.check(name="b")

    return configure


def test_a_record_is_announced_once_and_still_stored(line, portals):
    portals()
    assert len(line.check({MOON: "20.00"}, "a")) == 1
    sent = line.check({"PAPER MOON": "20", "Tin Star": "20.00"}, "b")
    assert told(sent) == [("added", "Tin Star", None, 20)]
    assert len(line.ask("changes", "b")) == 2
    assert told(line.check({"PAPER MOON": "19.00"}, "b")) == [("changed", "PAPER MOON", 20, 19)]


def test_only_a_destination_that_has_heard_is_spared(line, portals, site):
    other = Hook(site, "/other")
    portals(b={"notify": [{"webhook": hook.url} for hook in (line.hook, other)]})
    line.check({MOON: "20.00"}, "a")
    assert line.check({MOON: "20.00"}, "b") == []
    assert len(other.received) == 1


@pytest.mark.parametrize(
    "own",
    [
        {"a": {"alerts": [{"when": "removed"}]}},
        {"a": {"dedupe": {"group": "others", "by": ["title", "price"]}}},
        {"a": {"dedupe": "off"}},
    ],
    ids=["not sent", "another group", "off"],
)
def test_what_the_group_has_not_announced_hides_nothing(line, portals, own):
    portals(**own)
    line.check({MOON: "20.00"}, "a")
    assert len(line.check({MOON: "20.00"}, "b")) == 1


def test_a_watch_hides_none_of_its_own_and_a_missing_value_matches_nothing(line):
    line.configure({"a": {}, "b": {}}, dedupe={"group": "g", "by": "price"})
    line.check(name="a"), line.check(name="b")
    assert len(told(line.check({MOON: "20.00", "Tin Star": "20.00"}, "a"))) == 2
    line.configure({"a": {}, "b": {}}, dedupe={"group": "g", "by": ["price", "area"]})
    assert len(line.check({"Oak Post": "40.00"}, "a") + line.check({"Oak Post": "40.00"}, "b")) == 2


def test_a_record_that_went_long_ago_hides_no_new_one(line, portals):
    portals()
    line.check({MOON: "20.00"}, "a"), line.check({MOON: None}, "a")
    line.wait(days=31)
    assert len(line.check({MOON: "20.00"}, "b")) == 1


def test_a_digest_keeps_a_record_whose_twin_was_left_out(line, portals):
    portals(digest="1h")
    for edits, name in [({MOON: "20.00"}, "a"), ({MOON: "20.00"}, "b"), ({MOON: None}, "a")]:
        line.check(edits, name)
    line.wait(hours=1)
    (digest,) = line.deliver()
    assert "New: Paper Moon (price £20.00; gone since, but also on b)" in digest["text"]


@pytest.mark.parametrize("undo", [("rollback", "a"), ("forget", "a", "--yes")], ids=lambda c: c[0])
def test_a_twin_is_announced_when_the_first_alert_is_withdrawn(line, undo):
    dedupe = {"group": "lamps", "by": ["title", "price"]}
    line.configure({name: {} for name in "abc"}, dedupe=dedupe, digest="1h", health="off")
    for name in "abc":
        line.check(name=name)
    line.check({MOON: "20.00"}, "a", new_design)
    line.check({MOON: "20.00"}, "b"), line.check({MOON: "20.00"}, "c")
    line.check({MOON: "19.00"}, "b")
    assert line.run(*undo).returncode == 0
    assert line.deliver() == []
    line.wait(hours=1)
    (digest,) = line.deliver()
    assert [alert["watch"] for alert in digest["alerts"]] == ["b"]
    assert told([digest]) == [("added", MOON, None, 19)]
    assert line.check(name="a") == []
    line.wait(hours=1)
    assert line.deliver() == []


def test_a_twin_is_announced_when_the_first_alert_never_got_through(line, portals):
    portals(health="off")
    line.read(line.page({MOON: "20.00"}, "a", new_design), "a")
    line.read(line.page({MOON: "20.00"}, "b"), "b")
    line.run("rollback", "a")
    assert told(line.deliver()) == [("added", MOON, None, 20)]


def test_a_rollback_after_delivery_repeats_nothing(line, portals):
    portals(health="off")
    assert told(line.check({MOON: "20.00"}, "a", new_design)) == [("added", MOON, None, 20)]
    line.check({MOON: "20.00"}, "b")
    line.run("rollback", "a")
    assert line.deliver() == []


def test_a_twin_that_was_rolled_back_is_not_spoken_of(line, portals):
    portals(digest="1h", health="off")
    line.check({MOON: "20.00"}, "a"), line.check({MOON: "20.00"}, "b", new_design)
    line.run("rollback", "b")
    line.check({MOON: None}, "a")
    line.wait(hours=1)
    assert line.deliver() == []
