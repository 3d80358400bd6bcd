import pytest

from islm_watch.config.load import watch_from
from islm_watch.daemon.schedule import following, opening, spread, times_merged

NOW = 1_800_000_000.0  # 08:00 UTC


def watch(name="w", **settings):
    return watch_from(name, {"url": "http://127.0.0.1/", **settings})


def booked(watch, wait, failures=0):
    return opening(watch, None, NOW)._replace(due=NOW + wait, failures=failures)


def waits(watches, stored=None):
    openings = [(w, opening(w, (stored or {}).get(w.name), NOW)) for w in watches]
    return {a.name: a.due - NOW for a in spread(openings, NOW)}


def test_a_new_watch_is_due_at_once_even_on_a_cron_line():
    assert waits([watch(cron="0 3 1 1 *")]) == {"w": 0}


def test_a_stored_appointment_stands():
    hourly = watch(every="1h")
    assert waits([hourly], {"w": booked(hourly, 1234)}) == {"w": 1234}


def test_edited_rules_are_due_at_once_but_edited_tags_are_not():
    stored = {"w": booked(watch(), 1234)}
    assert waits([watch(within="main")], stored) == {"w": 0}
    assert waits([watch(tags=["x"])], stored) == {"w": 1234}


def test_a_shorter_interval_takes_effect_within_itself():
    assert 0 < waits([watch(every="1m")], {"w": booked(watch(every="1d"), 80_000)})["w"] <= 60


def test_another_zone_moves_a_cron_line():
    stored = {"w": booked(watch(cron="0 9 * * *", timezone="UTC"), 3600)}
    assert waits([watch(cron="0 9 * * *", timezone="Asia/Tokyo")], stored) == {"w": 16 * 3600}


def test_a_clock_that_was_set_back_does_not_silence_a_watch():
    often = watch(every="1m")
    assert waits([often], {"w": booked(often, 1e7)})["w"] <= 60


def test_overdue_watches_are_spread_evenly_within_their_interval_after_new_ones():
    watches = [watch(f"w{n}", every="10s") for n in range(499)]
    stored = {w.name: booked(w, -1000 + n) for n, w in enumerate(watches)}
    found = waits([*watches, watch("new")], stored)
    assert found.pop("new") == 0
    assert list(found.values()) == pytest.approx([n / 50 for n in range(1, 500)], abs=1e-5)


def test_a_late_start_does_not_move_the_rhythm():
    w = watch(every="1m")
    assert following(w, booked(w, 0), NOW + 7, failed=False).due == NOW + 60


def test_times_that_passed_before_the_start_are_counted():
    w = watch(every="1m")
    assert times_merged(w, booked(w, 0), NOW + 59) == 0
    assert times_merged(w, booked(w, 0), NOW + 150) == 2
    assert following(w, booked(w, 0), NOW + 150, failed=False).due == NOW + 180


@pytest.mark.parametrize(
    ("settings", "minutes"),
    [
        ({"every": "1m"}, [1, 1, 2, 4, 8, 16, 16]),
        ({"cron": "*/10 * * * *", "timezone": "UTC"}, [10, 10, 20, 40, 60, 60, 60]),
        ({"every": "1d"}, [1440] * 7),
    ],
)
def test_failures_back_off_up_to_a_limit_and_one_success_ends_it(settings, minutes):
    w = watch(**settings)
    met, gaps = booked(w, 0), []
    for failed in [True] * 7 + [False]:
        then = following(w, met, met.due, failed=failed)
        gaps.append((then.due - met.due) / 60)
        met = then
    assert gaps == [*minutes, minutes[0]]


def test_retry_after_names_the_next_time_unless_the_site_keeps_saying_it():
    w = watch(every="1d")
    assert following(w, booked(w, 0), NOW, failed=True, retry_at=NOW + 90).due == NOW + 90
    assert following(w, booked(w, 0, 2), NOW, failed=True, retry_at=NOW + 90).due == NOW + 86400
