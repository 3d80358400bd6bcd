"""What people ask of a monitor, through the real `check` and a real webhook."""

import subprocess
import time

import pytest

from tests.support.receivers import Hook, MailServer
from tests.support.watched_shop import (
    GOODS,
    NEW_CARD,
    RULES,
    WatchedShop,
    framed,
    listing,
    news,
)

MAINTENANCE = "<title>Maintenance</title><h1>Down for maintenance</h1><p>We will be back soon.</p>"


@pytest.fixture
def shop(site, tmp_path):
    return WatchedShop(site, tmp_path)


def with_field(name, selector):
    return RULES | {"fields": RULES["fields"] | {name: selector}}


def health(bodies):
    return [(body["kind"], body["status"], body["health"]) for body in bodies]


def test_a_price_change_names_the_item_and_reordering_is_silent(shop):
    assert shop.check() == []
    assert shop.check(dict(reversed(GOODS.items()))) == []
    (body,) = shop.check(GOODS | {"Cedar Lamp": "$39.00"})
    assert body["changes"] == shop.report["changes"]
    assert body["changes"][0]["old"] == {"price": 356.99}
    assert f"Cedar Lamp: price $356.99 → $39.00\n{shop.site.origin}/p/cedarlamp" in body["text"]
    told = {name: body[name] for name in ("kind", "watch", "url", "status", "reason")}
    assert list(told.values()) == ["changes", "shop", shop.url, "ok", None]
    assert body["checked_at"] == shop.report["checked_at"]


def test_every_drop_under_a_limit_is_sent_and_a_vanished_match_is_not(shop):
    shop.configure(alerts=[{"where": "price between 200 and 290"}, {"where": "price < 50"}])
    assert news(shop.check(GOODS | {"Cedar Lamp": "$310.00"})) == [("matched", "Birch Stool")]
    assert shop.check() == []
    for price in ("$283.00", "$279.89"):
        assert news(shop.check(GOODS | {"Cedar Lamp": price})) == [("changed", "Cedar Lamp")]
    assert (
        shop.check({title: price for title, price in GOODS.items() if "Birch" not in title}) == []
    )


def test_a_new_condition_is_applied_to_a_page_that_has_not_changed(shop):
    shop.check()
    shop.configure(alerts=[{"where": "price > 1000"}])
    assert news(shop.check()) == [("matched", "Walnut Desk")]
    assert shop.check() == []


def test_relative_times_and_ignored_scores_are_silent(shop):
    fields = RULES["fields"] | {"posted": "time", "score": ".score"}
    shop.configure(RULES | {"fields": fields}, ignore=["score"])
    more = '<time>{}</time> <span class="score">{}</span>'
    shop.check(page=listing(GOODS, more=more.format("1 day ago", "4.1")))
    assert shop.check(page=listing(GOODS, more=more.format("2 days ago", "3.9"))) == []
    assert (shop.report["status"], shop.report["changes"]) == ("ok", [])


def test_a_rolling_list_tells_only_of_what_is_new(shop):
    shop.check()
    pushed = {"Maple Shelf": "$99.00"} | dict(list(GOODS.items())[:-1])
    assert news(shop.check(pushed)) == [("added", "Maple Shelf")]
    assert news(shop.check(GOODS)) == [("removed", "Maple Shelf")]
    assert "returned" in [change["kind"] for change in shop.report["changes"]]


def test_a_new_item_on_page_two_is_told_and_a_move_between_pages_is_not(shop):
    def serve(first, second):
        shop.site.serve("/two", listing(dict(second)))
        link = '</ul><a rel="next" href="/two">Next</a>'
        return listing(dict(first)).replace("</ul>", link)

    items = list(GOODS.items())
    shop.configure(pages=2, alerts=[{"when": "added", "where": "title like '%ÉTAGÈRE%'"}])
    shop.check(page=serve(items[:4], items[4:]))
    later = [*items[3:], ("Oak Étagère", "$210.00"), ("Pine Crate", "$30.00")]
    assert news(shop.check(page=serve(items[:3], later))) == [("added", "Oak Étagère")]
    assert len(shop.report["changes"]) == 2


def test_each_destination_hears_its_own_alerts_once(shop):
    phone = Hook(shop.site, "/phone")
    urgent = {"where": "price < 40", "notify": [{"webhook": phone.url}]}
    shop.configure(alerts=[{"when": "changed"}, {"where": "price < 42"}, urgent])
    shop.check()
    bodies = shop.check(GOODS | {"Cedar Lamp": "$39.00", "Wool Blanket": "$120.00"})
    assert len(bodies) == 1
    assert news(bodies) == [("changed", "Cedar Lamp"), ("changed", "Wool Blanket")]
    assert news(phone.take()) == [("changed", "Cedar Lamp")]


def test_an_unknown_field_on_a_mined_list_breaks_the_watch_and_names_the_fields(shop):
    shop.configure({}, alerts=[{"where": "cost < 50"}])
    (body,) = shop.check()
    assert shop.report["status"] == body["status"] == "broken"
    assert "no field cost" in body["reason"]
    assert "price" in body["reason"]


def test_an_edited_paragraph_comes_as_a_diff(shop):
    page = framed("<p>The workshop is open until {} at noon.</p><p>Parking is free.</p>")
    shop.configure({"text": True, "within": "main"})
    shop.check(page=page.format("Friday"))
    (body,) = shop.check(page=page.format("Monday"))
    diff = "~ The workshop is open until [Friday → Monday] at noon."
    for shown in (body["text"], shop.run("changes").stdout, shop.run("feed", "shop").stdout):
        assert diff in shown


def test_one_flaky_poll_alerts_nobody(shop):
    shop.check()
    for page in (MAINTENANCE, framed("<p>Something went sideways while loading this part.</p>")):
        assert shop.check(page=page) == []
        assert shop.check(GOODS) == []


def test_an_outage_is_told_once_then_reminded_of_then_its_end(shop):
    shop.configure(health={"failures": 2, "remind": "1h"})
    shop.check()
    assert shop.check(page="Forbidden", status=403) == []
    bodies = shop.check()
    assert health(bodies) == [("health", "unavailable", "unavailable")]
    assert "403" in bodies[0]["text"]
    assert shop.check() == []
    shop.configure(health={"failures": 2, "remind": "1s"})
    deadline = time.monotonic() + 30
    while not (bodies := shop.check()) and time.monotonic() < deadline:
        pass
    assert health(bodies) == [("health", "unavailable", "reminder")]
    assert health(shop.check(GOODS)) == [("health", "ok", "recovered")]


def test_a_redesign_is_told_with_the_command_for_its_evidence(shop):
    shop.check()
    bodies = shop.check(page=listing(GOODS, NEW_CARD))
    assert health(bodies) == [("health", "repaired", "repaired")]
    command = bodies[0]["text"].splitlines()[2].partition("islm-watch ")[2]
    assert "$1,240.00" in shop.run(*command.split()).stdout


def test_an_instalment_in_the_prices_place_is_no_bargain(shop):
    shop.configure(alerts=[{"where": "price < 40"}])
    shop.check()
    card = (
        '<li class="product"><h2><a href="{link}">{title}</a></h2>'
        '<b class="price">$9.99/mo</b> <span class="total">{price}</span></li>'
    )
    bodies = shop.check(page=listing(GOODS, card))
    assert health(bodies) == [("health", "repaired", "repaired")]


def test_a_broken_page_that_comes_again_stays_broken_and_shows_in_status(shop):
    shop.configure(repair="ask")
    shop.check()
    bodies = shop.check(page=listing(GOODS, NEW_CARD))
    assert health(bodies) == [("health", "broken", "broken")]
    assert shop.check() == []
    result = shop.run("status")
    assert result.exit_code == 1
    assert "islm-watch repairs show 1" in result.stdout


def test_a_lost_field_is_told(shop):
    shop.configure(with_field("maker", ".maker"))
    shop.check(page=listing(GOODS, more='<span class="maker">Made by Larch</span>'))
    bodies = shop.check(GOODS)
    assert health(bodies) == [("health", "degraded", "degraded")]
    assert bodies[0]["title"] == "shop: degraded, without maker"


def test_a_dead_destination_shows_in_status_and_mail_still_goes(shop):
    shop.hook.answer = lambda _: 503
    with MailServer() as server:
        shop.configure(notify=[{"webhook": shop.hook.url}, server.url])
        shop.check()
        shop.check(GOODS | {"Cedar Lamp": "$39.00"})
        assert "is failing: HTTP 503" in shop.run("status").stdout
        shop.hook.answer = lambda _: 200
        assert news(shop.check()) == [("changed", "Cedar Lamp")]
    assert [mail["Subject"] for mail in server.messages] == [
        "shop: Cedar Lamp: price $356.99 → $39.00"
    ]
    assert "failing" not in shop.run("status").stdout


def test_a_kill_between_storing_and_sending_loses_nothing(shop):
    shop.check()
    shop.show(listing(GOODS | {"Cedar Lamp": "$39.00"}))
    with subprocess.Popen(shop.command("check"), stdout=subprocess.DEVNULL) as process:
        shop.hook.answer = lambda _: process.kill()
        assert process.wait(120) < 0
    shop.hook.released.set()
    shop.hook.answer = lambda _: 200
    assert shop.check() == shop.hook.attempts[:1]
    assert shop.report["changes"] == []


def test_notify_test_tries_each_destination_once_and_stores_nothing(shop):
    others = {"other": {"url": shop.url}}
    shop.configure(others=others)
    assert shop.run("notify-test").exit_code == 0
    assert health(shop.hook.take()) == [("health", "ok", "test")]
    shop.configure(others=others, notify=["${NOT_SET}"])
    result = shop.run("notify-test")
    assert result.exit_code == 1
    assert "NOT_SET is not set" in result.stdout
    assert len(shop.hook.take()) == 1
    assert not shop.db.exists()


def test_a_rollback_withdraws_unsent_alerts_and_feed_entries_but_not_older_ones(shop, monkeypatch):
    monkeypatch.setattr("islm_watch.service.delivery.RETRY_WAITS", (0,))
    shop.configure(feed="shop.xml")
    shop.check()
    shop.hook.answer = lambda body: 503
    shop.check(GOODS | {"Cedar Lamp": "$39.00"})
    redesigned = listing(GOODS | {"Cedar Lamp": "$38.00"}, NEW_CARD)
    shop.check(page=redesigned)
    assert "$38.00" in (shop.folder / "shop.xml").read_text(encoding="utf-8")
    shop.run("rollback", "shop")
    shop.hook.answer = lambda body: 200
    bodies = shop.check(page=MAINTENANCE)
    assert [[c["values"]["price"] for c in body["changes"]] for body in bodies] == [[39]]
    assert "$38.00" not in (shop.folder / "shop.xml").read_text(encoding="utf-8")
