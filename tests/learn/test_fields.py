import sqlite3

import pytest

from islm_watch.learn.fields import MOST_FIELDS, choose_fields
from islm_watch.learn.names import identifier
from islm_watch.page.cells import read_cells
from islm_watch.scoring.ranking import find_lists
from tests.support.list_pages import URL, card, day, each, link, page_of, price, title, titles

NAMES = ["Oak", "Birch", "Larch", "Rowan", "Alder", "Hazel", "Yew", "Ash", "Beech", "Holly"]
CARD = ["title", "link", "price", "image"]


def fields_of(content):
    """The best list's fields by name, each checked to read the same through its path."""
    page = page_of(content)
    best = find_lists(page)[0]
    fields = choose_fields(page, best.blocks)
    for field in fields:
        cells = [read_cells(h, field.path, field.type, field.regex, URL) for h in best.heads]
        assert tuple(found[0].text if found else None for found in cells) == field.texts
    return {field.name: field for field in fields}


def with_extra(write):
    return fields_of(each(lambda n: card(n, write(n)), 10))


@pytest.mark.parametrize("other", ["{n}.", "{n}/26", "2024-CA-00{n}", "https://shop.example/i/{n}"])
def test_a_rank_or_a_code_is_not_the_title(other):
    def item(n):
        cells = (f'<div class="title">{part}</div>' for part in (other.format(n=n + 1), link(n)))
        return f'<div class="item">{"".join(cells)}</div>'

    assert fields_of(each(item, 10))["title"].texts == tuple(titles(10))


def test_a_card_gives_four_named_and_typed_fields():
    fields = fields_of(each(card, 10))
    assert list(fields) == CARD
    assert [field.type for field in fields.values()] == ["text", "url", "price", "image"]
    assert fields["title"].texts == tuple(titles(10))
    assert fields["link"].texts[3] == f"{URL}items/3"
    assert not any(field.volatile for field in fields.values())


@pytest.mark.parametrize(
    "noise",
    [
        "<button>Add to basket</button>",
        '<a href="/items/{n}">Read more</a>',
        '<a class="btn" href="/basket?add={n}">Into the bag</a>',
        '<a href="/share?item={n}"><svg></svg></a>',
        '<a href="/items/{n}#reviews"><img src="/star.png"></a>',
        '<span class="sr-only">Opens in a new tab</span>',
        "<span>·</span>",
        '<div style="display:none">internal {n}</div>',
        '<i data-position="{n}" data-track="x{n}"></i>',
        '<a href="/items/{n}" title="Go to {title}">{title}</a>',
    ],
)
def test_captions_icons_and_duplicates_are_left_out(noise):
    assert list(with_extra(lambda n: noise.format(n=n, title=title(n)))) == CARD


def test_in_stock_on_every_row_is_data():
    assert with_extra(lambda n: "<p>In stock</p>")["availability"].texts == ("In stock",) * 10


@pytest.mark.parametrize(
    ("markup", "name"),
    [
        ("<p><b>Wood:</b> {}</p>", "wood"),
        ("<p>Wood: {}</p>", "wood"),
        ("<p>木材：{}</p>", "木材"),
        ("<dl><dt>Wood type</dt><dd>{}</dd></dl>", "wood_type"),
        ('<span itemprop="material">{}</span>', "material"),
        ('<span class="card__maker-name">{}</span>', "maker_name"),
        ('<span class="job-location small">{}</span>', "location"),
        ("<p>by {}</p>", "author"),
    ],
)
def test_a_field_is_named_by_its_label_or_markup(markup, name):
    fields = with_extra(lambda n: markup.format(NAMES[n]))
    assert fields.keys() == {*CARD, name}
    assert fields[name].texts == tuple(NAMES)


@pytest.mark.parametrize(
    ("write", "name"),
    [
        (lambda n: f"{50 + 7 * n} m²", "area"),
        (lambda n: f"{NAMES[n]} Joinery Ltd", "company"),
        (lambda n: f"{NAMES[n]}field, NY", "location"),
        (lambda n: f'<a href="/user/{n}">{NAMES[n]}</a>', "author"),
    ],
)
def test_a_field_is_named_by_its_values(write, name):
    assert with_extra(lambda n: f"<p>{write(n)}</p>").keys() >= {name}


def test_a_word_that_only_stands_before_a_value_is_not_its_name():
    assert "fresh" not in with_extra(lambda n: f"<p><i>Fresh</i> <b>{NAMES[n]}</b></p>")


def test_the_useful_columns_stand_in_front():
    fields = fields_of(each(card, 10))
    assert [name for name, field in fields.items() if field.extra] == ["image"]


def test_an_optional_field_does_not_shift_its_neighbour():
    def write(n):
        old = '<span class="was">$99.00</span>' * (n % 3 == 0)
        return f'<li><h3>{link(n)}</h3><p>{old}<span class="now">{price(n)}</span></p></li>'

    fields = fields_of(f"<ul>{each(write, 10)}</ul>")
    assert fields.keys() == {"title", "link", "old_price", "price"}
    assert fields["price"].texts == tuple(map(price, range(10)))
    assert fields["old_price"].texts[:4] == ("$99.00", None, None, "$99.00")


def test_a_rare_discount_does_not_take_the_place_of_the_price():
    def write(n):
        cut = '<div class="cut">-20%</div>' * (n == 7)
        kind = "offer" if n == 7 else "offer plain"
        old = '<div class="was">$99.00</div>' * (n == 7)
        prices = f'<div class="prices">{old}<div class="final">{price(n)}</div></div>'
        return f'<li><h3>{link(n)}</h3><div class="{kind}">{cut}{prices}</div></li>'

    assert fields_of(f"<ul>{each(write, 30)}</ul>")["price"].texts == tuple(map(price, range(30)))


def test_the_cost_of_shipping_is_not_called_the_price():
    def write(n):
        return f"<li><h3>{link(n)}</h3><p>+${n + 2}.00 shipping</p><b>{price(n)}</b></li>"

    fields = fields_of(f"<ul>{each(write, 10)}</ul>")
    assert list(fields) == ["title", "link", "shipping", "price"]


def test_a_price_in_pieces_is_one_field():
    fields = with_extra(lambda n: f'<p class="cost"><i>$</i><b>{n + 5}</b><sup>.{n}9</sup></p>')
    assert fields.keys() == {*CARD, "cost"}
    assert fields["cost"].texts[0] == "$5.09"


def test_a_highlighted_word_does_not_cut_a_title():
    fields = fields_of(each(card, 10).replace("for the", "<b>for</b> the"))
    assert list(fields) == CARD
    assert fields["title"].texts == tuple(titles(10))


def test_a_word_in_italics_in_the_odd_record_does_not_cut_a_text():
    fields = with_extra(lambda n: f"<p>Of {NAMES[n]} {'<i>and</i>' if n == 3 else 'and'} tin</p>")
    assert fields["text"].texts == tuple(f"Of {name} and tin" for name in NAMES)


def test_a_title_that_is_cut_short_is_read_from_its_attribute():
    def write(n):
        return f'<li><a href="/{n}" title="{title(n)}">{title(n)[:14]}...</a> {day(n)}</li>'

    assert fields_of(f"<ul>{each(write, 10)}</ul>")["title"].texts == tuple(titles(10))


def test_a_lazy_image_gives_its_real_address():
    lazy = each(card, 10).replace("<img src=", '<img src="/blank.gif" data-src=')
    assert fields_of(lazy)["image"].texts[2] == f"{URL}pictures/2.jpg"


def test_tags_are_one_field_however_many_there_are():
    def tags(n):
        return " ".join(f'<a href="/tags/{name}">{name}</a>' for name in NAMES[n : n + n % 4 + 1])

    fields = with_extra(lambda n: f'<p class="tags">{tags(n)}</p>')
    assert fields["tags"].texts[2] == "Larch Rowan Alder"
    assert len(fields) <= len(CARD) + 3


def test_values_between_separators_are_fields():
    fields = with_extra(lambda n: f"<p>{NAMES[n]} · {day(n)}</p>")
    assert fields["date"].texts[1] == day(1)
    assert tuple(NAMES) in [field.texts for field in fields.values()]


def test_a_date_is_found_among_words():
    fields = fields_of(
        f"<ul>{each(lambda n: f'<li>{link(n)}<p>{NAMES[n]}, {day(n)}</p>', 10)}</ul>"
    )
    assert fields["date"].texts == tuple(map(day, range(10)))


def test_the_paragraphs_of_whole_posts_are_not_fields():
    def post(n):
        text = each(lambda p: f"<p>{title(n + p)}, {title(p)}, and {title(n * p)}.</p>", n + 3)
        return f"<article><h2>{link(n)}</h2><time>{day(n)}</time>{text}</article>"

    assert list(fields_of(each(post, 5))) == ["title", "link", "date", "summary"]


def test_records_over_siblings_give_the_fields_of_each():
    fields = fields_of(f"<dl>{each(lambda n: f'<dt>{link(n)}</dt><dd>{price(n)}</dd>', 10)}</dl>")
    assert fields["price"].texts == tuple(map(price, range(10)))


def table(headers, write):
    return f"<table><tr>{headers}</tr>{each(lambda n: f'<tr>{write(n)}</tr>', 10)}</table>"


def test_table_columns_are_named_by_their_headers_and_all_kept():
    headers = "<th>Item name<th>Group<th>Won<th>Drawn<th>Price (USD)"
    fields = fields_of(table(headers, lambda n: f"<td>{title(n)}<td>A<td>0<td>0<td>{price(n)}"))
    assert list(fields) == ["item_name", "group_value", "won", "drawn", "price_usd"]


@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_cell_that_spans_rows_belongs_to_each_of_them(place):
    def cells(others, spanning):
        return "".join([*others[:place], spanning, *others[place:]])

    def write(n):
        wood = f"<td rowspan={4 if n < 8 else 2}>{NAMES[n]}" if n % 4 == 0 else ""
        return cells([f"<td>{link(n)}", f"<td>{price(n)}"], wood)

    fields = fields_of(table(cells(["<th>Item", "<th>Price"], "<th>Wood"), write))
    assert fields.keys() == {"item", "link", "wood", "price"}
    assert fields["wood"].texts == tuple(NAMES[n - n % 4] for n in range(10))
    assert fields["item"].texts == tuple(titles(10))
    assert fields["price"].texts == tuple(map(price, range(10)))


def test_a_cell_that_spans_columns_does_not_shift_those_after_it():
    def write(n):
        middle = f"<td colspan=2>{NAMES[n]}" if n % 4 == 1 else f"<td>{NAMES[n]}<td>{day(n)}"
        return f"<td>{title(n)}{middle}<td>{price(n)}"

    fields = fields_of(table("<th>Item<th>Wood<th>Added<th>Price", write))
    assert fields["price"].texts == tuple(map(price, range(10)))
    assert fields["added"].texts[:3] == (day(0), None, day(2))


def test_a_very_wide_table_is_cut_to_the_most_fields():
    headers = each(lambda x: f"<th>Week {x}", 60)
    assert (
        len(fields_of(table(headers, lambda n: each(lambda x: f"<td>{n * x}", 60)))) == MOST_FIELDS
    )


@pytest.mark.parametrize(
    ("write", "volatile"),
    [
        (lambda n: f"<b>{n + 1}.</b>", True),
        (lambda n: f"<span>{n * 7 + 1} comment{'s' * bool(n)}</span>", True),
        (lambda n: f'<span class="view-count views">{n * 131 + 9}</span>', True),
        (lambda n: f'<a href="/items/{n}/forks">{n * 13 + 2}</a>', True),
        (lambda n: f"<span>{n + 2} hours ago</span>", True),
        (lambda n: f"<span>{day(n)}</span>", False),
        (lambda n: f"<span>{900 - n}</span>", False),
        (lambda n: f"<span>{n * 3 + 2} rooms</span>", False),
        (lambda n: f"<span>4.{n} stars</span>", False),
        (lambda n: f'<span class="views-field-seats">{n * 31 + 4}</span>', False),
    ],
    ids=lambda value: value(3) if callable(value) else value,
)
def test_ranks_counters_and_relative_times_are_volatile(write, volatile):
    extra = [field for name, field in with_extra(write).items() if name not in CARD]
    assert [field.volatile for field in extra] == [volatile]


def test_the_points_of_a_league_table_are_not_a_counter():
    fields = fields_of(
        table("<th>#<th>Team<th>Points", lambda n: f"<td>{n + 1}<td>{NAMES[n]}<td>{60 - 3 * n}")
    )
    assert {name: field.volatile for name, field in fields.items()} == {
        "team": False,
        "rank": True,
        "points": False,
    }


@pytest.mark.parametrize(
    "label",
    ["Order", "3P%", "#", "Größe (m²)", "发布时间", "x'); DROP TABLE t;--", "null", "a" * 99],
)
def test_a_name_is_a_bare_sql_identifier(label):
    name = identifier(label)
    database = sqlite3.connect(":memory:")
    assert database.execute(f'select {name} from (select 7 as "{name}")').fetchone() == (7,)
    database.close()


def test_the_closing_paragraph_of_a_text_is_no_field():
    def notes(n):
        paragraphs = (f"<p>{name} suits pattern {n}.</p>" for name in NAMES[: 1 + n % 3])
        return f'<div class="notes">{"".join(paragraphs)}</div>'

    texts = [field.texts[1] for field in with_extra(notes).values()]
    assert "Oak suits pattern 1. Birch suits pattern 1." in texts
    assert "Birch suits pattern 1." not in texts
