from datetime import datetime
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from islm_watch.alerts.digest import Step, net_change, release_time
from islm_watch.alerts.model import Event
from islm_watch.config.model import QuietHours, Schedule, Watch
from islm_watch.config.request import Request
from islm_watch.config.schedule import parse_cron

NIGHT = QuietHours(22 * 60, 7 * 60)


def seconds(moment):
    return datetime.fromisoformat(f"2026-{moment}").timestamp()


@pytest.mark.parametrize(
    ("digest", "quiet", "since", "due"),
    [
        (None, NIGHT, "03-02T21:59:59+01:00", "03-02T21:59:59+01:00"),
        (None, NIGHT, "03-02T22:00+01:00", "03-03T07:00+01:00"),
        (None, NIGHT, "03-03T06:59:30+01:00", "03-03T07:00+01:00"),
        (None, NIGHT, "03-03T07:00+01:00", "03-03T07:00+01:00"),
        (None, QuietHours(9 * 60, 17 * 60 + 5), "03-03T12:34+01:00", "03-03T17:05+01:00"),
        (None, NIGHT, "03-28T23:00+01:00", "03-29T07:00+02:00"),  # a short night
        (None, NIGHT, "10-24T23:00+02:00", "10-25T07:00+01:00"),  # a long one
        ("0 8 * * *", None, "03-02T08:00:01+01:00", "03-03T08:00+01:00"),
        ("0 6 * * *", NIGHT, "03-02T12:00+01:00", "03-03T07:00+01:00"),
        ("0 8 * * *", NIGHT, "03-02T23:00+01:00", "03-03T08:00+01:00"),
        (3600, None, "03-02T12:10+01:00", "03-02T13:10+01:00"),
        (3600, NIGHT, "03-02T21:30+01:00", "03-03T07:00+01:00"),
    ],
)
def test_when_an_alert_is_released(digest, quiet, since, due):
    schedule = Schedule(cron=parse_cron(digest)) if isinstance(digest, str) else Schedule(digest)
    watch = Watch(
        "w", Request(""), timezone="Europe/Berlin", digest=digest and schedule, quiet=quiet
    )
    assert release_time(watch, seconds(since), seconds(since)) == seconds(due)


def steps(prices):
    """Between a record's prices; None while it is not listed."""
    last = prices[0]
    for id_, (before, now) in enumerate(pairwise(prices), 1):
        if before != now:
            kind = "changed" if before else "returned" if last else "added"
            old = {"price": last} if last and now and last != now else {}
            last = now or last
            values = {"price": last}
            yield Step(Event(id_, kind if now else "removed", "k", values, values, old, old), True)


@given(st.lists(st.sampled_from([None, 1, 2, 3]), min_size=2).filter(lambda p: len(set(p)) > 1))
def test_the_net_change_leads_from_the_first_state_to_the_last(prices):
    net = net_change(list(steps(prices)))
    first, last = prices[0], prices[-1]
    if first == last:
        assert net is None
    elif first and last:
        assert (net.kind, net.old, net.values) == ("changed", {"price": first}, {"price": last})
    else:
        assert net.kind == ("added" if last else "removed")
        assert not last or (net.old, net.values) == ({}, {"price": last})


def change(id_, before, after):
    (was, old_text), (now, text) = before, after
    parts = ({"price": part} for part in (now, text, was, old_text))
    return Step(Event(id_, "changed", "k", *parts), True)


def test_a_change_in_the_words_alone_does_not_cancel_out():
    net = net_change([change(1, (9, "$9 a month"), (9, "$9 a week"))])
    assert net.old_raw == {"price": "$9 a month"}


def test_a_price_that_comes_back_in_a_new_design_does():
    there, back = change(1, (9, "$9"), (8, "$8")), change(2, (8, "8 USD"), (9, "9 USD"))
    assert net_change([there, back]) is None


def test_a_new_item_that_slid_off_stays_new():
    added, slid = Event(1, "added", "k", {}, {}), Event(2, "removed", "k", {}, {}, slid_off=True)
    assert net_change([Step(added, True), Step(slid, True)]) == added
