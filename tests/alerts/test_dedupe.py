from decimal import Decimal

import pytest

from islm_watch.alerts.dedupe import are_same, fingerprint, traits_of
from islm_watch.config.model import Dedupe

FLAT = {"rent": Decimal("1200.00"), "rent_currency": "EUR", "rooms": 2, "floor": 3}


def traits(values):
    by = tuple(name for name in values if not name.endswith("_currency"))
    return traits_of(values, Dedupe("flats", by))


@pytest.mark.parametrize(
    ("other", "same"),
    [
        ({"floor": 3, "rooms": 2, "rent": 1200}, True),
        ({"price": 1200, "price_currency": "EUR", "beds": 2, "storey": 3}, True),
        (FLAT | {"rent_currency": "GBP"}, False),
        (FLAT | {"rooms": 3, "floor": 2}, False),
    ],
    ids=["another order", "other names", "another currency", "swapped values"],
)
def test_records_are_compared_field_by_field(other, same):
    assert fingerprint(traits(other)) == fingerprint(traits(FLAT))
    assert are_same(traits(FLAT), traits(other)) == same


def test_zero_is_a_value_and_an_empty_text_is_none():
    assert traits({"floor": 0})
    assert traits({"rent": 900, "street": " "}) is None
