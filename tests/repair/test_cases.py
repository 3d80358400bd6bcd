"""Each folder in cases/ is an old page, a new page and the records that both show."""

from pathlib import Path

import pytest

from islm_watch import api
from training import evaluate, lessons
from training.corpus import Truth, load_sites
from training.decisions import DECISIONS

SITES = load_sites([Path(__file__).parent / "cases"])
each_site = pytest.mark.parametrize("site", SITES, ids=lambda site: site.name)


def is_as_labelled(page, records):
    rows = [record.raw for record in records]
    return len(rows) == len(page.labels) and Truth(page).are_right(rows, list(page.site.types))


@each_site
def test_the_redesign_is_repaired_and_then_verifies(site):
    old, new = site.pages
    extractor, outcome = api.repair(new.document, api.learn(old.document, **old.settings))
    assert outcome.status == "repaired"
    assert is_as_labelled(new, outcome.records)
    assert 0.75 <= outcome.repair.confidence <= 1
    assert api.verify(new.document, extractor).findings == []


@each_site
def test_one_record_as_an_example_gives_them_all(site):
    for page in site.pages:
        fields = {name: {"example": texts[0]} for name, texts in page.labels[-1].items()}
        assert is_as_labelled(page, api.learn(page.document, fields=fields).memory.records)


def test_the_url_alone_gives_each_list_with_its_fields():
    results = [result for site in SITES for result in evaluate.mining(site)]
    assert [result.verdict for result in results] == ["right"] * 16


def test_labelled_pages_turn_into_rows_of_named_features():
    sources = lessons.SOURCES.values()
    choices = [lesson[:2] for source in sources for site in SITES for lesson in source(site)]
    assert {decision for decision, _ in choices} >= {"main list", "list", "column", "value"}
    for decision, choice in choices:
        assert all(
            option.keys() <= DECISIONS[decision].features.keys() for option in choice.options
        )
