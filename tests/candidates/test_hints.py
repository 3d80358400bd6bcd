"""Which classes a path may hold on to."""

import pytest
from lxml import etree

from islm_watch.candidates.hints import stable_classes


def stable(classes):
    return stable_classes(etree.Element("div", {"class": classes}))


@pytest.mark.parametrize(
    "classes",
    ["jhMtTD", "sc-bdVaJa ggEzVL", "sc-1x2y3z4-0 fsgKJO", "sc-htpNat bNa-DfO", "sc-a1b2c3 eatWok"],
)
def test_the_letters_of_a_styled_component_are_a_hash(classes):
    assert stable(classes) == ()


@pytest.mark.parametrize("name", ["navBar", "myAdBox", "itemID", "postDate", "price"])
def test_camel_case_is_a_name(name):
    assert stable(name) == (name,)


def test_an_authors_class_beside_a_styled_component_is_kept():
    assert stable("sc-bdVaJa ggEzVL price") == ("price",)
