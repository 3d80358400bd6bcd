from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from islm_watch.alerts.select import Incident, assess
from islm_watch.check.model import Outcome
from islm_watch.config.model import Health
from islm_watch.verify.model import Profile, Verdict

OUTCOMES = {
    "o": Outcome("ok"),
    "r": Outcome("repaired"),
    "u": Outcome("unavailable"),
    "b": Outcome("broken", verdict=Verdict([], Profile(count=20))),
    "m": Outcome("broken", verdict=Verdict([], Profile(count=0))),  # the list is merely missing
    "d": Outcome("degraded", lost_fields=["price"]),
    "e": Outcome("degraded", lost_fields=["price", "stock"]),
}
LETTERS = {None: ".", "recovered": "+", "reminder": "!"}
USUAL = Health()


def told(checks, hours=1.0, settings=USUAL):
    spell, now, letters = Incident(), datetime(2026, 3, 1, tzinfo=UTC), ""
    for letter in checks:
        spell, event = assess(spell, OUTCOMES[letter], now, settings)
        letters += LETTERS.get(event) or event[0]
        now += timedelta(hours=hours)
    return letters


@pytest.mark.parametrize(
    ("checks", "alerts"),
    [
        ("ouo", "..."),
        ("omo", "..."),
        ("uuouuuuo", ".....u.+"),
        ("ommmo", "..b.+"),
        ("obbo", ".b.+"),
        ("obbro", ".b.r."),
        ("oddeo", ".d.d+"),
        ("dud", "d.."),
        ("duuud", "d..ud"),
        ("bubububo", "b..u...+"),
    ],
)
def test_tells(checks, alerts):
    assert told(checks) == alerts


def test_reminds_daily_even_if_the_check_is_a_moment_early():
    assert told("bbbbbo", hours=11.999) == "b.!.!+"


def test_settings():
    assert told("uuu", hours=24, settings=Health(failures=1, remind=None)) == "u.."


@given(st.text("".join(OUTCOMES), max_size=12), st.text("ubmde", min_size=28, max_size=28))
def test_trouble_is_never_quiet_for_much_more_than_a_day(before, trouble):
    assert told(before + trouble)[len(before) :].strip(".")
