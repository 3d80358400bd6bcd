"""The public Python names of a release stay, and an `Extractor` that it saved goes on working."""

import inspect
from decimal import Decimal

import pytest

from islm_watch import api
from tests.released.story import LATER, new_design, old_design

SIGNATURES = {
    "mine": "page * url='' limit=5",
    "learn": "page * url='' **settings",
    "extract": "page extractor",
    "verify": "page extractor",
    "repair": "page extractor * mode='auto' approve=None",
}
ATTRIBUTES = {
    "Change": "kind key old values",
    "Document": "url body content_type",
    "Extractor": "rules to_json from_json",
    "FieldRule": "name path type regex many required format volatile lost",
    "Finding": "message",
    "Outcome": "status reason lost_fields records changes repair trusted",
    "Preview": "rules rows kind",
    "Record": "key raw values",
    "Repair": "cause summary doubts old_rules new_rules fields",
    "RuleTree": "records fields key within exclude text",
    "Verdict": "findings passed",
}
ERRORS = ["IslmWatchError", "PageError", "RuleError"]


def test_the_public_names():
    assert {*SIGNATURES, *ATTRIBUTES, *ERRORS} <= set(api.__all__)
    assert all(issubclass(getattr(api, name), api.IslmWatchError) for name in ERRORS)


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_public_function_keeps_its_parameters(name):
    promised = {word.partition("=")[0].lstrip("*") for word in SIGNATURES[name].split()}
    kept = [
        each.replace(annotation=each.empty)
        for each in inspect.signature(getattr(api, name)).parameters.values()
        if each.name in promised or each.default is each.empty
    ]
    assert str(inspect.Signature(kept)).strip("()").replace(",", "") == SIGNATURES[name]


@pytest.mark.parametrize("name", ATTRIBUTES)
def test_a_public_class_keeps_its_attributes(name):
    public = getattr(api, name)
    assert set(ATTRIBUTES[name].split()) <= {*dir(public), *inspect.get_annotations(public)}


@pytest.fixture
def saved(recorded):
    """Learned from examples on the old design, and repaired for the new."""
    return api.Extractor.from_json(recorded("extractor.json"))


def test_a_saved_extractor_goes_on_with_its_repair_and_its_records(saved):
    page = new_design(LATER | {"Cedar Lamp": "24.00"})
    assert api.extract(page, saved)[0]["price"] == Decimal("24.00")
    assert api.verify(page, saved).findings == []
    after, outcome = api.repair(page, saved)
    assert (outcome.status, after.rules) == ("ok", saved.rules)
    assert [(c.kind, c.old) for c in outcome.changes] == [("changed", {"price": Decimal("29.90")})]
    assert api.Extractor.from_json(after.to_json()) == after


def test_a_saved_extractor_can_be_repaired_again(saved):
    for page in (old_design(LATER), new_design(LATER).replace("article", "div")):
        _, outcome = api.repair(page, saved)
        assert (outcome.trusted, outcome.changes) == (True, [])
        assert [record.raw["title"] for record in outcome.records] == list(LATER)
