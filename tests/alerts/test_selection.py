import pytest

from islm_watch.alerts.select import Found, select
from islm_watch.config.model import Alert
from islm_watch.identity import Change, Record

FIELDS = {"price": "price", "note": "text"}
CHEAP = Alert(where="price < 290")


def change(kind, key="a", old=None, slid_off=False, **values):
    return Change(kind, key, values, values, old or {}, old or {}, slid_off)


class Checks:
    """Applies changes to a list, and gives what each check would send."""

    def __init__(self, *alerts, **prices):
        self.alerts, self.matches = alerts, {}
        self.records = {key: {"price": price} for key, price in prices.items()}

    def __call__(self, *changes, lost=()):
        for each in changes:
            self.records[each.key] = None if each.kind == "removed" else each.values
        records = [Record(key, values, values) for key, values in self.records.items() if values]
        found = Found(list(enumerate(changes)), lambda: records, FIELDS, lost)
        self.selection = select(self.alerts, found, self.matches)
        self.matches = self.selection.matches
        return [(event.kind, event.key) for event in self.selection.events(range(9))]


def test_the_usual_choice_leaves_out_what_slides():
    sent = Checks()(
        change("added", "a"),
        change("changed", "b"),
        change("removed", "c"),
        change("removed", "d", slid_off=True),
        change("returned", "e"),
    )
    assert sent == [("added", "a"), ("changed", "b"), ("removed", "c")]


@pytest.mark.parametrize("alerts", [(), (Alert(("changed",)),)])
def test_a_return_with_other_values_is_a_change(alerts):
    back = [change("returned", "a", price=1), change("returned", "b", {"price": 2}, price=1)]
    assert Checks(*alerts)(*back) == [("returned", "b")]


def test_a_record_whose_page_was_given_up_meets_a_condition_on_it():
    added = [(1, change("added", "a", price=500, note=None))]
    found = Found(added, list, FIELDS, unread={"a": ["note"]})
    assert select([CHEAP], found, {}).events([0]) == []
    (event,) = select([Alert(("added",), "note = 'pets'")], found, {}).events([0])
    assert event.unread == ("note",)


def test_where_alone_fires_on_coming_to_match_and_on_its_own_fields():
    check = Checks(CHEAP, a=310, b=100)
    assert check() == [("matched", "b")]
    assert check() == []
    assert check(change("changed", price=283, old={"price": 310})) == [("changed", "a")]
    assert check(change("changed", price=283, note="x", old={"note": None})) == []
    assert check(change("changed", price=279, old={"price": 283})) == [("changed", "a")]
    assert check(change("changed", price=300, old={"price": 279})) == []
    assert check(change("removed", "b", price=100)) == []


def test_a_match_that_returns_is_news_unless_it_only_slid_off():
    check = Checks(CHEAP, a=1, b=1)
    check()
    check(change("removed", "a", price=1), change("removed", "b", price=1, slid_off=True))
    back = check(change("returned", "a", price=1), change("returned", "b", price=1))
    assert back == [("returned", "a")]


def test_an_ignored_field_can_bring_a_record_to_match():
    check = Checks(CHEAP, a=300)
    check()
    check.records["a"] = {"price": 280}
    assert check() == [("matched", "a")]
    check.records["a"] = {"price": 270}
    assert check() == []


def test_a_lost_field_that_returns_sends_no_flood():
    check = Checks(CHEAP, a=1)
    check()
    check.records["a"] = {"price": None}
    assert check(lost=["price"]) == []
    check.records["a"] = {"price": 1}
    assert check() == []


def test_a_raised_limit_sends_only_the_new_matches():
    check = Checks(CHEAP, a=100, b=295)
    check()
    check.alerts = [Alert(where="price < 300")]
    assert check() == [("matched", "b")]


def test_alternatives_send_a_change_once():
    check = Checks(CHEAP, CHEAP, Alert(("changed",), "price < old.price * 0.9"), a=400, b=1)
    assert check() == [("matched", "b")]
    assert check(change("changed", price=100, old={"price": 400})) == [("changed", "a")]


def test_old_is_null_when_added_and_the_last_value_when_removed():
    check = Checks(Alert(("added", "removed"), "old.price = price"))
    assert check(change("added", "a", price=1), change("removed", "b", price=1)) == [
        ("removed", "b")
    ]


def test_a_condition_that_fails_on_the_data_stops_no_other():
    check = Checks(Alert(("added",), "json_extract(note, '$.a')"), Alert(("added",)))
    assert check(change("added", note="no JSON")) == [("added", "a")]
    assert "malformed JSON" in check.selection.fault


def test_a_match_that_has_lapsed_within_the_kept_pages_is_told_with_its_end():
    checks = Checks(CHEAP, a=300)
    drop, rise = ({"old": {"price": old}, "price": new} for old, new in [(300, 30), (30, 310)])
    assert len(checks(change("changed", **drop), change("changed", **rise))) == 2
    assert checks.matches == {CHEAP.where: []}
