import pytest
from hypothesis import given
from hypothesis import strategies as st

from islm_watch.errors import PageError, RuleError
from islm_watch.learn.from_spec import learn_rules
from islm_watch.page.parse import parse_html
from islm_watch.rules.extract import extract
from islm_watch.rules.spec import FieldSpec, RuleSpec

BOOKS = [
    ("The Salt Road", "Ada Quill", "£12.99"),
    ("A Field Guide to Clouds", "Ben Marsh", "£24.50"),
    ("Bread, Slowly", "Cora Finch", "£9.99"),
    ("Maps of Vanished Rivers", "Dev Holt", "£51.70"),
    ("Winter at the Lighthouse", "Eli Stone", "£12.99"),
    ("Small Engines", "Fay North", "£7.25"),
]
TITLES, AUTHORS, PRICES = map(list, zip(*BOOKS, strict=True))
CARD = """<li class="book"><h2><a href="/b/{n}">{title}</a></h2>
<span class="author">{author}</span><span class="price">{price}</span></li>"""
MENU = '<nav><a href="/">Home</a> <a href="/new">New</a> <a href="/help">Help</a></nav>'


def repeated(template):
    return [
        template.format(n=n, title=title, author=author, price=price)
        for n, (title, author, price) in enumerate(BOOKS)
    ]


def shelf(template=CARD, around="<ul>{}</ul>"):
    return around.format("".join(repeated(template)))


def learn(body, *more, records=None, **examples):
    page = parse_html(f"<title>Shop</title>{MENU}{body}", "https://example.org/books/")
    fields = (*(FieldSpec(name, example=text) for name, text in examples.items()), *more)
    rules = learn_rules([page], RuleSpec(records, fields))
    return rules, columns(rules, body)


def columns(rules, body):
    page = parse_html(f"<title>Shop</title>{MENU}{body}", "https://example.org/books/")
    rows = extract([page], rules).rows
    return {
        field.name: [row[field.name] for row in rows] for field in rules.fields if not field.extra
    }


@given(st.sampled_from(BOOKS), st.sampled_from([str, str.upper, lambda t: t.replace(" ", "  ")]))
def test_any_record_typed_any_way_gives_all_records(book, typed):
    rules, found = learn(shelf(), title=typed(book[0]), price=typed(book[2]))
    assert found == {"title": TITLES, "price": PRICES}
    assert [field.type for field in rules.fields] == ["text", "price", "url"]


def test_a_record_gets_its_link_unasked():
    rules, _ = learn(shelf(), title=TITLES[0])
    rows = extract([parse_html(shelf(), "https://example.org/books/")], rules).rows
    assert [row["link"] for row in rows] == [f"https://example.org/b/{n}" for n in range(6)]


def test_the_main_list_beats_a_sidebar_that_has_the_value_too():
    links = "".join(f'<li><a href="/b/{n}">{t}</a></li>' for n, t in enumerate(TITLES[:4]))
    assert learn(f"<aside><ul>{links}</ul></aside>{shelf()}", title=TITLES[0])[1]["title"] == TITLES


def test_an_example_from_the_sidebar_alone_gives_the_sidebar():
    events = ["Poetry night", "Author visit", "Story hour", "Book swap"]
    links = "".join(f'<li><a href="/e/{n}">{e}</a></li>' for n, e in enumerate(events))
    assert learn(f"{shelf()}<aside><ul>{links}</ul></aside>", e="Story hour")[1] == {"e": events}


@pytest.mark.parametrize(
    "item",
    [
        "<li><b>{title}</b> <i>Written by {author} and sold for {price} each</i></li>",
        "<li>{title} - {author} ({price})</li>",
        '<li data-price="{price}"><img src="/{n}.png" alt="{title}"><b title="{author}">*</b></li>',
        '<dt><a href="/b/{n}">{title}</a></dt><dd>{author}</dd><dd>{price}</dd>',
    ],
)
def test_values_among_words_in_attributes_or_in_siblings(item):
    body = shelf(item, "<dl>{}</dl>" if "<dt>" in item else "<ul>{}</ul>")
    _, found = learn(body, title=TITLES[1], author=AUTHORS[1], price=PRICES[1])
    assert found == {"title": TITLES, "author": AUTHORS, "price": PRICES}


@pytest.mark.parametrize("link", ["/b/1", "https://example.org/b/1", "http://example.org/b/1/"])
def test_a_link_may_be_given_in_any_form(link):
    rules, found = learn(shelf(), link=link)
    assert rules.fields[0].type == "url"
    assert found["link"] == [f"https://example.org/b/{n}" for n in range(len(BOOKS))]


def test_a_price_typed_without_its_currency_is_still_a_price():
    rules, found = learn(shelf(), price="24.50")
    assert (rules.fields[0].type, found["price"]) == ("price", PRICES)


def test_a_date_may_be_typed_in_another_format():
    days = [f"March {day}, 2024" for day in range(1, 7)]
    body = shelf(CARD.replace("</li>", "<time>March {n}+1, 2024</time></li>"))
    for n in range(6):
        body = body.replace(f"{n}+1", str(n + 1))
    assert learn(body, title=TITLES[1], day="2024-03-02")[1]["day"] == days


def test_a_record_without_the_field_does_not_lend_its_neighbour():
    card = '<li class="book"><h2>{title}</h2><p><span class="f author">{author}</span>'
    cards = repeated(card + '<span class="f">Paperback</span></p></li>')
    cards[3] = cards[3].replace(f'<span class="f author">{AUTHORS[3]}</span>', "")
    _, found = learn(f"<ul>{''.join(cards)}</ul>", title=TITLES[0], author=AUTHORS[0])
    assert found["author"] == [*AUTHORS[:3], None, *AUTHORS[4:]]


def test_the_struck_price_of_a_record_on_sale_is_passed_over():
    cards = repeated('<li><h2>{title}</h2><p class="price"><b class="sum">{price}</b></p></li>')
    sale = '<del><b class="sum">£80.00</b></del> <ins><b class="sum">£51.70</b></ins>'
    cards[3] = cards[3].replace('<b class="sum">£51.70</b>', sale)
    assert learn(f"<ul>{''.join(cards)}</ul>", t=TITLES[0], p=PRICES[0])[1]["p"] == PRICES


def test_a_value_that_is_also_a_part_of_the_title():
    card = '<li><h2><b>{author}</b> / <b>{title}</b></h2><span class="shelf">Row {n}</span></li>'
    body = shelf(card).replace(TITLES[0], "Row 0")
    _, found = learn(body, name="Ada Quill / Row 0", place="Row 0")
    assert found["place"] == [f"Row {n}" for n in range(6)]


def test_a_heading_is_shared_by_the_records_under_it():
    cards = repeated(CARD)
    groups = {"Travel": cards[:2], "Cooking": cards[2:3], "Science": cards[3:]}
    body = "".join(f"<h3>{name}</h3><ul>{''.join(group)}</ul>" for name, group in groups.items())
    _, found = learn(body, title=TITLES[0], price=PRICES[0], shelf="Travel")
    assert found["title"] == TITLES
    assert found["shelf"] == [name for name, group in groups.items() for _ in group]


@pytest.mark.parametrize("tag", ['<a href="/t/{0}">{0}</a>', '<span><a class="t">{0}</a></span>'])
def test_many_gives_all_the_values_like_the_example(tag):
    tags = [["sea", "travel"], ["sky"], ["food", "home", "slow"], ["maps"], ["sea"], ["oil", "tin"]]
    cards = [
        card.replace("</li>", f'<p class="tags">{" ".join(map(tag.format, own))}</p></li>')
        for card, own in zip(repeated(CARD), tags, strict=True)
    ]
    many = FieldSpec("tags", example="travel", many=True)
    assert learn(f"<ul>{''.join(cards)}</ul>", many, title=TITLES[0])[1]["tags"] == tags


def test_examples_mix_with_selectors_a_regex_and_records():
    surname = FieldSpec("surname", example="Quill", regex=r"\w+$")
    rules, found = learn(
        shelf(), FieldSpec("p", ".//span[2]"), surname, records="//li", t=TITLES[0]
    )
    assert rules.records == "//li"
    assert found == {"t": TITLES, "p": PRICES, "surname": [a.split()[1] for a in AUTHORS]}


def test_examples_outside_the_given_records_are_explained():
    with pytest.raises(RuleError, match="none of the 6 blocks"):
        learn(shelf(), records="//li", title="Help")


PRODUCT = """<ol class="breadcrumb"><li><a href="/">Shop</a></li><li><a href="/b">Books</a></li>
<li><a href="/t">Travel</a></li><li>The Salt Road</li></ol>
<main><h1>The Salt Road</h1><p class="cost">Yours for {price} with postage</p>
<table><tr><th>Code</th><td>SR-19</td></tr><tr><th>Binding</th><td>Cloth</td></tr>
<tr><th>Publisher</th><td>Tern Press</td></tr></table></main>"""


def test_examples_in_no_list_give_one_record_that_follows_the_value():
    related = shelf(around='<aside class="related"><ul>{}</ul></aside>')
    rules, found = learn(PRODUCT.format(price="£12.99") + related, name=TITLES[0], price="£12.99")
    assert rules.is_single
    assert found == {"name": [TITLES[0]], "price": ["£12.99"]}
    assert columns(rules, PRODUCT.format(price="£1,104.50") + related)["price"] == ["£1,104.50"]


@pytest.mark.parametrize("example", ["The Salt Road", "Cloth"])
def test_a_breadcrumb_or_a_table_of_details_is_no_list(example):
    rules, found = learn(PRODUCT.format(price="£12.99"), value=example)
    assert (rules.is_single, found) == (True, {"value": [example]})


def test_the_start_of_a_title_stands_for_whole_titles():
    assert learn(shelf(), title="A Field Guide")[1]["title"] == TITLES


def test_a_date_in_a_long_paragraph_is_followed():
    text = "<p>" + "Entries are welcome. " * 200 + "They close on {} at noon.</p>"
    rules, _ = learn(text.format("3 May 2024"), closes="3 May 2024")
    assert columns(rules, text.format("14 June 2024")) == {"closes": ["14 June 2024"]}


@pytest.mark.parametrize("row", [0, 1])
def test_a_cell_over_several_rows_is_shared_by_them(row):
    rows = repeated("<tr><td>{title}</td><td>{price}</td></tr>")
    for first, name in ((0, "Travel"), (3, "Science")):
        rows[first] = rows[first].replace("<tr>", f'<tr><td rowspan="3">{name}</td>')
    body = f"<table>{''.join(rows)}</table>"
    _, found = learn(body, shelf="Travel", title=TITLES[row], price=PRICES[row])
    assert found == {"shelf": ["Travel"] * 3 + ["Science"] * 3, "title": TITLES, "price": PRICES}


def test_a_missing_example_names_the_nearest_texts():
    with pytest.raises(RuleError, match=r'`title`, "The Salty Road".*nearest: "The Salt Road"'):
        learn(shelf(), title="The Salty Road", price="£12.99")


def test_a_number_is_not_found_inside_another():
    with pytest.raises(RuleError, match="not on the page"):
        learn(shelf(), price="2.99")


def test_examples_from_different_records_are_refused():
    with pytest.raises(RuleError, match="different records"):
        learn(shelf(), title=TITLES[0], author=AUTHORS[2])


def test_an_empty_shell_is_named_as_the_cause():
    with pytest.raises(PageError, match="JavaScript"):
        learn('<div id="root"></div><script src="/app.js"></script>', title="The Salt Road")


def figures(*rows):
    cells = ("".join(f"<td>{text}</td>" for text in row) for row in rows)
    head = "<tr><th>Region</th><th>Visits</th><th>Loans</th></tr>"
    return f"<table>{head}{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"


REGIONS = [("North", "1,204", "33"), ("South", "877", "21"), ("East", "2,310", "54")]


@pytest.mark.parametrize("label", ["Total", "Gesamt:", "合计"])
def test_examples_from_a_total_row_are_one_record_that_follows_the_row(label):
    rules, _ = learn(figures(*REGIONS, (label, "4,391", "108")), visits="4,391", loans="108")
    longer = figures(*REGIONS, ("West", "9", "2"), (label, "4,400", "110"))
    assert rules.is_single
    assert columns(rules, longer) == {"visits": ["4,400"], "loans": ["110"]}


def test_a_total_row_is_told_from_that_of_another_table():
    body = figures(("Coast", "5", "1"), ("Total", "5", "1"))
    body += figures(*REGIONS, ("Total", "4,391", "108"))
    assert learn(body, visits="4,391")[1] == {"visits": ["4,391"]}


@pytest.mark.parametrize(
    ("label", "examples"), [("Total", {"region": "Total"}), ("Total Eclipse", {"loans": "108"})]
)
def test_a_row_that_is_named_or_only_begins_like_a_total_stays_in_its_list(label, examples):
    _, found = learn(figures(*REGIONS, (label, "4,391", "108")), visits="4,391", **examples)
    assert len(found["visits"]) == 4
