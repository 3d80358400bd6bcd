"""A watch's rules are known by what the user wrote, not by what a library makes of it."""

import sqlite3
from contextlib import closing

import pytest
from msgspec.structs import replace

from islm_watch.config.load import watch_from
from islm_watch.config.settings import selectors
from islm_watch.page import css
from islm_watch.rules.spec import RuleSpec
from tests.support.watched_shop import GOODS, NEW_CARD, RULES, WatchedShop, listing

SCOPED = RULES | {"within": "main", "exclude": [".advert", {"xpath": "//aside"}]}


def digest(**settings):
    return watch_from("shop", {"url": "http://localhost/", **SCOPED, **settings}).spec.digest


@pytest.fixture
def upgrade(monkeypatch):
    """Puts in a translator that writes the same conditions with other brackets."""

    def forget():
        selectors.from_css.cache_clear()
        selectors.field_from_css.cache_clear()

    def install():
        translate = css.translate
        monkeypatch.setattr(
            css, "translate", lambda text: translate(text).replace("[", "[(").replace("]", ")]")
        )
        forget()

    yield install
    monkeypatch.undo()
    forget()


def test_another_translator_gives_the_same_digest(upgrade):
    before = watch_from("shop", {"url": "http://localhost/", **SCOPED}).spec
    upgrade()
    after = watch_from("shop", {"url": "http://localhost/", **SCOPED}).spec
    assert after.records != before.records
    assert after.digest == before.digest


def test_spacing_and_the_long_form_are_no_edit():
    assert digest(records="ul>li") == digest(records={"css": " ul  > li"})


@pytest.mark.parametrize(
    "edit",
    [
        {"records": "li.item"},
        {"within": "body"},
        {"exclude": [".promo", {"xpath": "//aside"}]},
        {"exclude": [".advert", {"xpath": "//nav"}]},
        {"fields": RULES["fields"] | {"title": "h3"}},
        {"fields": RULES["fields"] | {"link": {"css": "h2 a", "attr": "title", "type": "url"}}},
    ],
)
def test_an_edit_changes_the_digest(edit):
    assert digest(**edit) != digest()


def repaired_by_the_first_release(site, folder):
    """A repaired watch whose versions bear the digest of their XPath, as 0.1.0 wrote it."""
    shop = WatchedShop(site, folder)
    shop.configure(SCOPED)
    shop.check()
    shop.check(page=listing(GOODS, NEW_CARD))
    spec = watch_from("shop", {"url": shop.url, **SCOPED}).spec
    fields = tuple(replace(field, css=None) for field in spec.fields)
    older = RuleSpec(spec.records, fields, spec.key, spec.within, spec.exclude)
    with closing(sqlite3.connect(shop.db)) as db, db:
        db.execute("UPDATE rule_versions SET spec_digest = ?", [older.digest])
    return shop


@pytest.mark.parametrize("with_translator", [False, True])
def test_an_older_watch_keeps_its_repair_and_its_news(site, tmp_path, upgrade, with_translator):
    shop = repaired_by_the_first_release(site, tmp_path)
    if with_translator:
        upgrade()
    shop.check(page=listing(GOODS | {"Cedar Lamp": "$299.00"}, NEW_CARD))
    report = shop.report
    assert (report["status"], report["rule_version"], len(report["changes"])) == ("ok", 2, 1)


def test_an_older_watch_that_was_edited_starts_afresh(site, tmp_path):
    shop = repaired_by_the_first_release(site, tmp_path)
    shop.configure(SCOPED | {"records": "li.tile", "fields": {"title": "a", "link": "em"}})
    shop.check()
    assert (shop.report["rule_version"], shop.report["changes"]) == (3, [])
