import pytest

from islm_watch.page.parse import parse_html
from islm_watch.page.struck import figure_text, price_text


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("$42<sup>75</sup>", "$42.75"),
        ("<sup>$</sup>42 <sup>75</sup>", "$42.75"),
        ("<b>$42</b><b>75</b>", "$42.75"),
        ('<div>42</div><div class="price-cents">75</div> zł', "42.75 zł"),
        ("1.299<sup>00 €</sup>", "1299.00 €"),
        ("42,<small>75</small> €", "42.75 €"),
        ("42€<sup>75</sup>", "42.75€"),
        ("<del>$50<sup>00</sup></del> $42<sup>75</sup>", "$42.75"),
        ("<b>42,</b><b>75</b> €", "42,75 €"),
        ("$42.75<sup>12</sup>", "$42.75 12"),
        ("$42 <b>75</b> sold", "$42 75 sold"),
        ("$<b>42</b>", "$42"),
        ("<b>$1</b><b>299</b>", "$1299"),
    ],
)
def test_cents_in_an_element_of_their_own(markup, text):
    assert price_text(parse_html(f"<main>{markup}</main>").body[0]) == text


@pytest.mark.parametrize(
    ("markup", "is_price", "text"),
    [
        ("384<sup>1</sup>", False, "384 [1]"),
        ("52.4<sup><a href='#n'>2</a></sup>", False, "52.4 [2]"),
        ("36.0%<sup>1</sup>", False, "36.0% [1]"),
        ("10<sup>3</sup>", False, "10³"),
        ("42<sup>75</sup>", False, "42⁷⁵"),
        ("88 m<sup>2</sup>", False, "88 m2"),
        ("$42<sup>1</sup>", True, "$42 [1]"),
        ("$42<sup>75</sup>", True, "$42.75"),
    ],
)
def test_raised_digits_do_not_join_the_figure(markup, is_price, text):
    assert figure_text(parse_html(f"<main>{markup}</main>").body[0], is_price=is_price) == text
