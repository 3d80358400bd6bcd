from datetime import UTC, date, datetime, timedelta

import pytest
from babel.dates import format_date, format_timedelta
from hypothesis import given
from hypothesis import strategies as st

from islm_watch.values.infer import learn_format
from islm_watch.values.model import ValueFormat
from islm_watch.values.read import read_value

NOW = datetime(2026, 3, 1, 8, tzinfo=UTC)
LANGUAGES = "en en_GB de fr es it pt nl pl cs sv da fi hu tr ru uk el ja zh ko id vi ar he hi"


def column(*texts, language=None, locale=None):
    form = learn_format("date", texts, language, locale)
    return [read_value(text, "date", form, NOW).value for text in texts]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("2024-03-05", "2024-03-05"),
        ("2024.3.5", "2024-03-05"),
        ("20240305", "2024-03-05"),
        ("March 5th, 2024", "2024-03-05"),
        ("Tue, 05 Mar 2024 09:30:00 GMT", "2024-03-05T09:30:00Z"),
        ("2024-03-05T09:30:00.250-05:00", "2024-03-05T09:30:00-05:00"),
        ("5 Sept. 2024 at 3:15 pm", "2024-09-05T15:15:00"),
        ("5 May 2024, 09:00-11:00", "2024-05-05T09:00:00"),
        ("05-Mar-24", "2024-03-05"),
        ("Posted on 3 May 2024 by someone", "2024-05-03"),
        ("3 May 2024 (2 years ago)", "2024-05-03"),
        ("2024年3月5日", "2024-03-05"),
        ("２０２４年３月５日（火） 午後3時30分", "2024-03-05T15:30:00"),
        ("令和6年3月5日", "2024-03-05"),
        ("2024년 3월 5일", "2024-03-05"),
        ("5. März 2024", "2024-03-05"),
        ("1er août 2024", "2024-08-01"),
        ("5 de marzo de 2024", "2024-03-05"),
        ("5 марта 2024 г.", "2024-03-05"),
        ("5 มี.ค. 2567", "2024-03-05"),
        ("March 2024", "2024-03"),
        ("2017", "2017"),
        ("9:40 p.m., March 5, 2024", "2024-03-05T21:40:00"),
        ("14:05 25.3.2024", "2024-03-25T14:05:00"),
        ("Tue Mar 5 09:30:00 2024", "2024-03-05T09:30:00"),
        ("Tue, 05 Mar 24 09:30:00 MEST", "2024-03-05T09:30:00+02:00"),
        ("5 March 2024 at noon", "2024-03-05T12:00:00"),
        ("25.3.2024 klo 16.45", "2024-03-25T16:45:00"),
        ("5 March 2024 12.50", "2024-03-05"),
        ("5 March, 18:30", "--03-05T18:30:00"),
        ("May 8", "--05-08"),
        ("3月5日", "--03-05"),
    ],
)
def test_a_date_is_read_as_finely_as_it_is_written(text, value):
    assert column(text) == [value]


@pytest.mark.parametrize(
    "text",
    [
        *("TBA", "4.5", "$12", "31 February 2024", "2024-13-01", "03/04/2026", "3-5 May 2024"),
        *("May 3-5, 2024", "1 May 2024 to 3 May 2024", "0001-01-01", "Friday", "15 min"),
        *("1 decade, 2 years ago", "twenty-two days ago", "half an hour ago", "2-3 days ago"),
    ],
)
def test_what_is_no_single_date_is_not_read(text):
    assert column(text) == [None]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("3 days ago", "2026-02-26"),
        ("Posted 30+ days ago", "2026-01-30"),
        ("an hour ago", "2026-03-01T07:00:00Z"),
        ("5m ago", "2026-03-01T07:55:00Z"),
        ("4 months ago", "2025-11"),
        ("in 2 weeks", "2026-03-15"),
        ("Yesterday at 10:15", "2026-02-28"),
        ("vor 2 Tagen", "2026-02-27"),
        ("il y a 2 jours", "2026-02-27"),
        ("3小时前", "2026-03-01T05:00:00Z"),
        ("3日前", "2026-02-26"),
        ("昨日", "2026-02-28"),
        ("the day before yesterday", "2026-02-27"),
        ("l'altro ieri", "2026-02-27"),
        ("übermorgen", "2026-03-03"),
        ("six days ago", "2026-02-23"),
        ("vor drei Wochen", "2026-02-08"),
        ("checked in 3 days ago", "2026-02-26"),
        ("1 year, 2 months ago", "2025-01"),
        ("1 month and 2 days ago", "2026-01-30"),
        ("2h 15m ago", "2026-03-01T05:45:00Z"),
        ("vor 2 Jahren und 3 Monaten", "2023-12"),
        ("hace 1 hora y 20 minutos", "2026-03-01T06:40:00Z"),
        ("3 ч. 10 мин. назад", "2026-03-01T04:50:00Z"),
        ("1小时30分钟前", "2026-03-01T06:30:00Z"),
        ("il y a environ 5 heures", "2026-03-01T03:00:00Z"),
        ("4 dias atrás", "2026-02-25"),
        ("неделю назад", "2026-02-22"),
    ],
)
def test_relative_dates_count_from_now(text, value):
    assert read_value(text, "date", learn_format("date", [text]), NOW) == (value, None, True)


def test_one_value_settles_the_order_of_the_column():
    assert column("03/04/2026", "13/04/2026") == ["2026-04-03", "2026-04-13"]
    assert column("03/04/2026", "04/13/2026", locale="en_GB") == ["2026-03-04", "2026-04-13"]


def test_the_locale_settles_the_order_but_a_templates_english_does_not():
    assert column("03/04/2026", language="en-US") == [None]
    assert column("03/04/2026", locale="en_US") == ["2026-03-04"]
    assert column("03/04/2026", locale="en-GB") == ["2026-04-03"]
    assert column("03.04.26", language="de") == ["2026-04-03"]
    assert column("26/04/03", language="ja") == ["2026-04-03"]


def test_a_value_against_the_learned_order_is_not_read():
    assert read_value("04/13/2026", "date", ValueFormat(date_order="DMY"), NOW).value is None


def test_month_names_are_found_though_the_page_names_another_language():
    assert column("5 maja 2024", "7 października 2024", language="en") == [
        "2024-05-05",
        "2024-10-07",
    ]


@given(
    st.lists(st.dates(date(1990, 1, 1), date(2060, 1, 1)), min_size=1, max_size=4),
    st.sampled_from(LANGUAGES.split()),
    st.sampled_from(["short", "medium", "long", "full"]),
)
def test_dates_of_any_language_are_read_back(days, locale, style):
    texts = [format_date(day, style, locale) for day in days]
    assert column(*texts, locale=locale) == [day.isoformat() for day in days]


@given(st.integers(3, 6), st.sampled_from(LANGUAGES.split()))
def test_days_ago_in_any_language(days, language):
    text = format_timedelta(timedelta(-days), add_direction=True, threshold=1.0, locale=language)
    assert column(text, language=language) == [(NOW - timedelta(days)).date().isoformat()]


def test_a_month_before_the_31st_is_the_shorter_months_last_day():
    text, now = "1 month and 1 day ago", datetime(2026, 3, 31, tzinfo=UTC)
    assert read_value(text, "date", learn_format("date", [text]), now).value == "2026-02-27"
