import pytest

from islm_watch import api
from tests.support.designs import PLAIN_RULES, URL, books, cards, plain

BOOKS = books()


def test_mine_gives_the_main_list_first():
    assert [row["title"] for row in api.mine(plain(BOOKS), url=URL)[0].rows] == [
        b.title for b in BOOKS
    ]


def test_a_saved_extractor_verifies_and_repairs():
    saved = api.learn(plain(BOOKS).encode(), url=URL, **PLAIN_RULES).to_json()
    extractor = api.Extractor.from_json(saved)
    assert api.verify(plain(BOOKS), extractor).findings == []
    assert not api.verify(cards(BOOKS), extractor).passed
    assert api.extract(cards(BOOKS), extractor) == []
    extractor, outcome = api.repair(cards(BOOKS), extractor)
    assert (outcome.status, outcome.changes) == ("repaired", [])
    assert api.extract(cards(BOOKS), extractor)[0]["title"] == BOOKS[0].title


@pytest.mark.parametrize("text", ["", "[]", '{"spec": 1}', b"\xff"])
def test_a_damaged_extractor_is_refused(text):
    with pytest.raises(api.RuleError, match="not a saved extractor"):
        api.Extractor.from_json(text)


def test_a_misspelt_setting_is_named():
    with pytest.raises(api.IslmWatchError, match="records"):
        api.learn(plain(BOOKS), recrods="li")
