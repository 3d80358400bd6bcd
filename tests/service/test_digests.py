import json

import pytest

from islm_watch.store import outbox
from tests.support.lamp_shop import MAINTENANCE, new_design
from tests.support.receivers import Hook
from tests.support.timeline import told

CEDAR, SLATE, LINEN = "Cedar Lamp", "Slate Uplighter", "Linen Shade"
DAILY, MORNING = "0 8 * * *", "2026-03-03T08:00Z"


def test_one_message_has_the_net_changes_of_all_watches(line):
    line.configure({"lamps": {}, "more": {}, "now": {"digest": "off"}}, digest=DAILY)
    for name in ("lamps", "more", "now"):
        line.check(name=name)
    assert line.check({CEDAR: "30.00", SLATE: "60.00", "Paper Moon": "20.00"}) == []
    assert line.check({CEDAR: "25.00", SLATE: "64.25", "Tin Star": "22.00"}) == []
    assert line.check({"Paper Moon": None, "Tin Star": "21.00"}) == []
    assert line.check({SLATE: None}, "more") == []
    assert [body["kind"] for body in line.check({CEDAR: "33.00"}, "now")] == ["changes"]
    line.until("2026-03-03T07:59:59Z")
    assert line.deliver() == []
    line.until(MORNING)
    (digest,) = line.deliver()
    assert list(digest) == ["id", "kind", "title", "text", "alerts"]
    assert digest["title"] == "Digest: 1 changed, 1 new, 1 gone (lamps, more)"
    assert [(a["watch"], a["kind"]) for a in digest["alerts"]] == [
        ("lamps", "changes"),
        ("more", "changes"),
    ]
    assert told([digest]) == [
        ("changed", CEDAR, 35.5, 25),
        ("added", "Tin Star", None, 21),
        ("removed", SLATE, None, 64.25),
    ]
    assert "Cedar Lamp: price £35.50 → £25.00" in digest["text"]
    line.wait(days=2)
    assert line.deliver() == []


def test_a_digest_in_which_all_cancels_out_is_not_sent(line):
    line.configure(digest="1h")
    for edits in ({}, {CEDAR: "30.00"}, {CEDAR: "35.50"}):
        line.check(edits)
    line.wait(hours=1)
    assert line.deliver() == []
    with line.workspace.database() as db:
        assert not outbox.has_alerts(db)


def test_a_duration_counts_from_the_first_alert_and_takes_later_ones_along(line):
    line.configure({"lamps": {}, "more": {}, "slow": {"digest": "1d"}}, digest="1h")
    for name in ("slow", "more", "lamps"):
        line.check(name=name)
    line.check({CEDAR: "30.00"})
    line.wait(minutes=55)
    assert line.check({CEDAR: "31.00"}, "more") == line.check({CEDAR: "32.00"}, "slow") == []
    line.wait(minutes=3)
    (digest,) = line.deliver()
    assert [alert["watch"] for alert in digest["alerts"]] == ["lamps", "more"]


def test_quiet_hours_end_in_a_digest_and_an_urgent_alert_passes(line):
    alerts = [{"when": "changed"}, {"where": "price < 15", "urgent": True}]
    line.configure(quiet="22:00-07:00", timezone="Asia/Tokyo", alerts=alerts)
    line.check()
    assert [body["kind"] for body in line.check({CEDAR: "34.00"})] == ["changes"]
    line.until("2026-03-02T23:00+09:00")
    assert told(line.check({CEDAR: "30.00", LINEN: "14.00"})) == [("changed", LINEN, 27.75, 14)]
    line.until("2026-03-03T07:00+09:00")
    (digest,) = line.deliver()
    assert (digest["kind"], told([digest])) == ("digest", [("changed", CEDAR, 34, 30)])


def test_neither_a_retry_nor_a_late_digest_breaks_the_quiet(line):
    line.configure({"lamps": {}, "more": {"digest": "1h"}}, quiet="22:00-07:00")
    line.check(), line.check(name="more")
    line.read(line.page({CEDAR: "30.00"}))
    line.read(line.page({CEDAR: "31.00"}), "more")
    line.until("2026-03-02T23:00Z")
    assert line.deliver() == []
    line.until("2026-03-03T07:00Z")
    assert [body["kind"] for body in line.deliver()] == ["changes", "digest"]


def test_a_retried_digest_says_the_same_under_the_same_id(line, monkeypatch):
    monkeypatch.setattr("islm_watch.service.delivery.RETRY_WAITS", (0,))
    line.configure(digest=DAILY)
    line.check(), line.check({CEDAR: "30.00"})
    line.until(MORNING)
    line.hook.answer = lambda _: 503
    line.check({SLATE: "60.00"})
    line.check({CEDAR: "29.00"})
    line.hook.answer = lambda _: 200
    assert len(line.deliver()) == 1
    assert len(line.hook.attempts) > 2
    assert len({json.dumps(body) for body in line.hook.attempts}) == 1
    line.wait(days=1)
    assert told(line.deliver()) == [("changed", CEDAR, 30, 29)]


@pytest.mark.parametrize(("digest", "hours"), [("2h", 2), (DAILY, 24)])
def test_a_clock_that_is_set_back_delays_no_digest_beyond_its_period(line, digest, hours):
    line.configure(digest=digest)
    line.check(), line.check({CEDAR: "30.00"})
    line.wait(days=-30)
    assert line.deliver() == []
    line.wait(hours=hours)
    assert len(line.deliver()) == 1
    line.wait(days=40)
    assert line.deliver() == []


def test_what_waits_follows_an_edit_of_the_settings(line, site):
    line.configure(digest=DAILY)
    line.check(), line.check({CEDAR: "30.00"})
    other = Hook(site, "/other")
    line.configure(notify=[{"webhook": other.url}], template="{item} at {price}")
    assert line.deliver() == []
    (digest,) = other.received
    assert digest["text"].startswith("Cedar Lamp at £30.00")


def test_a_digest_gives_no_value_that_is_out_of_date(line):
    line.configure(digest=DAILY, alerts=[{"where": "price < 15"}, {"when": "added"}])
    line.check()
    line.check({CEDAR: "12.00", "Paper Moon": "20.00"})
    line.check({CEDAR: "40.00", "Paper Moon": None})
    line.until(MORNING)
    (digest,) = line.deliver()
    assert "Cedar Lamp: price £35.50 → £40.00 (price was £12.00 in between)" in digest["text"]
    assert "New: Paper Moon (price £20.00; gone since)" in digest["text"]


def test_health_waits_too_unless_it_is_urgent(line):
    watches = {"lamps": {}, "vital": {"health": {"urgent": True}}}
    line.configure(watches, digest=DAILY, health={"failures": 1})
    line.check(), line.check(name="vital")
    line.read(MAINTENANCE), line.check()
    line.read(MAINTENANCE, "vital")
    assert [(body["watch"], body["health"]) for body in line.deliver()] == [
        ("vital", "unavailable")
    ]
    line.until(MORNING)
    (digest,) = line.deliver()
    assert [alert["health"] for alert in digest["alerts"]] == ["recovered"]
    assert "Earlier: unavailable" in digest["text"]


def test_a_rollback_takes_only_the_later_changes_out_of_a_digest(line):
    line.configure(digest=DAILY)
    line.check(), line.check({CEDAR: "30.00"})
    line.check(design=new_design), line.check({CEDAR: "28.00"}, design=new_design)
    assert line.run("rollback", "lamps").returncode == 0
    line.until(MORNING)
    assert told(line.deliver()) == [("changed", CEDAR, 35.5, 30)]


def test_status_says_when_the_next_digest_goes_out(line):
    line.configure(digest=DAILY)
    line.check(), line.check({CEDAR: "30.00"})
    status = json.loads(line.run("status", "--json").stdout)
    assert (status["alerts_waiting"], status["next_digest"]) == (1, "2026-03-03T08:00:00Z")


@pytest.mark.parametrize(
    ("setting", "advice"),
    [
        ({"digest": "daily"}, "neither a crontab line"),
        ({"digest": "08:00"}, "neither a crontab line"),
        ({"digest": "0 8 * *"}, "five parts"),
        ({"quiet": "22:00"}, "like 22:00-07:00"),
        ({"quiet": "24:30-07:00"}, "like 22:00-07:00"),
        ({"quiet": "7:00-07:00"}, "never ends"),
        ({"dedupe": {"by": "price"}}, "needs a group and fields"),
        ({"dedupe": {"group": "g", "by": "prize"}}, "did you mean 'price'"),
        ({"alerts": [{"where": "link < lowest.link"}]}, "has no lowest value"),
        ({"alerts": [{"where": "price < least.price"}]}, "`lowest.`"),
    ],
)
def test_a_mistaken_setting_is_explained(line, setting, advice):
    line.configure({"lamps": setting})
    done = line.run("validate")
    assert done.returncode == 2
    assert advice in done.stderr
