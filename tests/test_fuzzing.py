"""The parsers that we wrote take any input, or refuse it with an error meant for the user."""

import json
import zipfile
from contextlib import suppress
from functools import reduce
from operator import getitem

import click
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from islm_watch import api
from islm_watch.cli.data import parse_since
from islm_watch.config.importers.detect import read_export
from islm_watch.config.importers.plan import plan_import
from islm_watch.config.model import Config
from islm_watch.config.schedule import parse_cron, parse_duration
from islm_watch.errors import IslmWatchError
from tests.support.designs import PLAIN_RULES, URL, books, plain

EXAMPLES = 150
ODD = ["", " ", "0", "1", "7", "31", "-", ".", "9" * 5000, "²", "٣", "\0", "e9", "İ"]
TIMES = [*ODD, "s", "ms", "h", "days", "y", " ago", "2026-03-01", "0001-01-01", "T08:00", "+23:59"]
CRON = [*ODD, "*", "/", ",", "mon", "feb", "@daily", "L", "?"]
WORDS = ["", "a", "//", "[", "(", "${X}", "http://a.test/", "json:$.a", "xpath:/", "price", "\0"]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(WORDS), inner),
    max_leaves=4,
)
BACKUP = {
    "watching": {
        "1": {
            "url": "http://a.test/",
            "title": "A",
            "tags": ["t"],
            "include_filters": ["main"],
            "subtractive_selectors": ["nav"],
            "headers": {"A": "b"},
            "method": "POST",
            "body": "a=b",
            "proxy": "p",
            "fetch_backend": "html_webdriver",
            "time_between_check": {"hours": 1},
            "time_between_check_use_default": False,
            "notification_urls": ["json://a.test"],
            "restock_settings": {"price_change_min": 5},
            "processor": "restock_diff",
        }
    },
    "settings": {
        "requests": {"time_between_check": {"minutes": 5}, "timeout": 5},
        "application": {"tags": {"t": {"title": "T"}}, "notification_urls": []},
    },
}
LINES = ["url: http://a.test/", "http://a.test/ t", "http://[", "---", "- ", "filter:", "#", "\t"]
LINES += ["name: &a [*a]", "<<: 1", "? [a]", "!!binary x", '{"watching": ', "\n", "\r\n", "\ufeff"]
PAGE = plain(books())


def joined(pieces, most=6):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


def places(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


@st.composite
def damaged(draw, text, under=()):
    """The JSON with one value replaced by any other."""
    whole = json.loads(text)
    *path, last = draw(st.sampled_from([p for p in places(whole) if set(under) <= set(p)]))
    reduce(getitem, path, whole)[last] = draw(JSON)
    return json.dumps(whole)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("exports")


@pytest.fixture(scope="module")
def saved():
    return api.learn(PAGE, url=URL, **PLAIN_RULES).to_json()


def try_import(file):
    with suppress(IslmWatchError):
        for step in plan_import(read_export(file).drafts, Config(file.parent)):
            assert step.notes if step.action == "skip" else step.name


@settings(max_examples=EXAMPLES)
@given(joined(TIMES) | st.text())
def test_durations_and_times(text):
    with suppress(IslmWatchError):
        assert 0 <= parse_duration(text) < float("inf")
    with suppress(click.BadParameter):
        assert parse_since(None, None, text).tzinfo


@settings(max_examples=EXAMPLES)
@given(joined(CRON, 5), st.integers(0, 4))
def test_cron_lines(text, place):
    with suppress(IslmWatchError):
        cron = parse_cron(" ".join(text if index == place else "*" for index in range(5)))
        assert cron.minutes and cron.minutes <= set(range(60))
        assert cron.weekdays and cron.weekdays <= set(range(7))


@settings(max_examples=EXAMPLES)
@given(st.data())
def test_rule_trees(saved, data):
    with suppress(IslmWatchError):
        extractor = api.Extractor.from_json(data.draw(damaged(saved, under=["rules"])))
        assert len(api.extract(PAGE, extractor)) <= PAGE.count("<")
        api.verify(PAGE, extractor)
        api.repair(PAGE, extractor)


@settings(max_examples=EXAMPLES)
@given(damaged(json.dumps(BACKUP)))
def test_changedetection_backups(folder, text):
    (folder / "url-watches.json").write_text(text)
    try_import(folder / "url-watches.json")


@settings(max_examples=EXAMPLES)
@given(st.integers(0, 600), st.binary(max_size=4))
def test_damaged_zip_files(folder, at, damage):
    file = folder / "backup.zip"
    with zipfile.ZipFile(file, "w") as archive:
        member = zipfile.ZipInfo("url-watches.json")
        archive.writestr(member, json.dumps(BACKUP), zipfile.ZIP_DEFLATED)
    content = file.read_bytes()
    file.write_bytes(content[:at] + damage + content[at + len(damage) :])
    try_import(file)


@settings(max_examples=EXAMPLES)
@given(joined(LINES, 10).map(str.encode) | st.binary())
def test_job_files_and_url_lists(folder, content):
    (folder / "urls.txt").write_bytes(content)
    try_import(folder / "urls.txt")
