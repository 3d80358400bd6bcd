import pytest

from islm_watch.page.html_tree import MAX_DEPTH
from islm_watch.page.parse import parse_html
from islm_watch.page.selectors import select
from islm_watch.page.text import visible_text
from islm_watch.scoring.ranking import distinct_lists, find_lists
from tests.support.list_pages import card, day, each, link, page_of, price, title, titles

ADVERT = '<div class="card"><iframe src="/ad"></iframe><small>Advertisement</small></div>'
SENTENCE = "The workshop opens early, and every piece is finished by hand before it is sent out. "


def dated(n):
    return f"<li>{link(n)} <time>{day(n)}</time></li>"


def row(n):
    return f"<tr><td>{title(n)}</td><td>{day(n)}</td><td>{price(n)}</td></tr>"


def tag_list(count):
    return f"<ul>{each(lambda n: f'<li><a href=/tags/{n}>tag {n}</a></li>', count)}</ul>"


def in_groups(write, sizes):
    starts = [sum(sizes[:index]) for index in range(len(sizes))]
    return "".join(write(at, range(at, at + size)) for at, size in zip(starts, sizes, strict=True))


LAYOUTS = {
    "cards": each(card, 12),
    "bare links": f"<ul>{each(lambda n: f'<li>{link(n)}</li>', 12)}</ul>",
    "grid with a short last row": in_groups(
        lambda _, ns: f'<div class="row">{each(card, ns)}</div>', [5, 6, 1]
    ),
    "grid in a table": "<table>"
    + in_groups(lambda _, ns: f"<tr>{each(lambda n: f'<td>{card(n)}</td>', ns)}</tr>", [4, 4, 4])
    + "</table>",
    "lists under headings": in_groups(
        lambda at, ns: f"<h2>{2026 - at}</h2><ul>{each(dated, ns)}</ul>", [7, 1, 4]
    ),
    "lists in sections": in_groups(
        lambda at, ns: f"<section><h2>{2026 - at}</h2><ul>{each(dated, ns)}</ul></section>", [4] * 3
    ),
    "nested lists": "<ul>"
    + in_groups(lambda at, ns: f"<li>Shelf {at}<ul>{each(dated, ns)}</ul></li>", [3, 5, 4])
    + "</ul>",
    "records that hold lists": each(lambda n: card(n, tag_list(n % 4 + 2)), 12),
    "terms and definitions": f"<dl>{each(lambda n: f'<dt>{link(n)}<dd>{price(n)}', 12)}</dl>",
    "two rows a record": "<table>"
    + each(
        lambda n: (
            f"<tr class=item><td>{n + 1}.</td><td>{link(n)}</td></tr>"
            f"<tr><td></td><td><span>{price(n)}</span> <time>{day(n)}</time></td></tr>"
        ),
        12,
    )
    + "</table>",
    "flat headings and text": each(
        lambda n: f"<h3>{link(n)}</h3><p>{day(n)}</p>" + f"<p>{n}: {SENTENCE}</p>" * (n % 3 + 1), 12
    ),
    "lines between breaks": f"<p>{each(lambda n: f'{link(n)} ({day(n)})<br>', 12)}</p>",
    "table with a header": f"<table><tr><th>Item<th>Added<th>Price</tr>{each(row, 12)}</table>",
    "table with a header of plain cells": (
        f"<table><tr><td><b>Item</b><td><b>Added</b><td><b>Price</b></tr>{each(row, 12)}</table>"
    ),
    "table with banners and a pager": "<table>"
    + in_groups(lambda at, ns: f"<tr><td colspan=3>Week {at}</td></tr>{each(row, ns)}", [6, 6])
    + "<tr><td colspan=3>Page 1 of 4</td></tr></table>",
    "table with a total": (
        f"<table>{each(row, 12)}<tfoot><tr><td>Total<td><td>$900.00</tr></tfoot></table>"
    ),
    "table with striped rows": "<table>"
    + each(lambda n: row(n).replace("<tr>", f"<tr class={'odd' if n % 2 else 'even'}>"), 12)
    + "</table>",
    "table whose newest row has no link yet": "<table>"
    + each(lambda n: row(n).replace(title(n), link(n) if n else title(n)), 12)
    + "</table>",
    "several tables": in_groups(
        lambda at, ns: f"<h2>Room {at}</h2><table>{each(row, ns)}</table>", [8, 4]
    ),
    "adverts among the cards": each(lambda n: card(n) + ADVERT * (n % 5 == 2), 12),
    "one card with more to it": each(
        lambda n: card(n, "<del>$99.00</del><em class=badge>Sale</em><p>Last one</p>" * (n == 4)),
        12,
    ),
    "one card with no picture": each(
        lambda n: card(n).replace("<img", "<br" if n == 4 else "<img"), 12
    ),
    "featured cards": each(lambda n: card(n, classes="card featured" if n < 2 else "card"), 12),
    "a card named like furniture": each(
        lambda n: card(n, classes="card recommended tag-menu" if n == 4 else "card"), 12
    ),
    "hashed classes": each(lambda n: card(n, classes=f"css-1x9f{n}q sc-a8Kd2"), 12),
    "utility classes": each(lambda n: card(n, classes=f"flex gap-2 md:p-4 mt-{n % 2}"), 12),
    "a hidden template": each(card, 12)
    + card(40).replace('class="card"', 'class="card" style="display: none"'),
    "a decoy": each(lambda n: f"<div>{card(n)}</div>", 12)
    + f"<div>{card(40).replace('<div', '<div aria-hidden=true')}</div>",
    "related items after the list": each(card, 12)
    + f'<div class="related">{each(card, range(20, 36))}</div>',
}


def titles_in(found):
    texts = [" ".join(map(visible_text, block)) for block in found.blocks]
    return [[name for name in titles(50) if name in text] for text in texts]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_main_list_ranks_first_with_exactly_its_records(layout):
    page = page_of(LAYOUTS[layout])
    best = find_lists(page)[0]
    assert titles_in(best) == [[name] for name in titles(12)]
    assert best.is_main_content
    assert select(best.records_path, page.root) == best.heads


@pytest.mark.parametrize(
    ("layout", "tags"), [("terms and definitions", ["dt", "dd"]), ("two rows a record", ["tr"] * 2)]
)
def test_a_record_takes_in_the_siblings_that_belong_to_it(layout, tags):
    best = find_lists(page_of(LAYOUTS[layout]))[0]
    assert [[element.tag for element in block] for block in best.blocks] == [tags] * 12


def test_the_last_record_does_not_take_in_the_pager():
    best = find_lists(page_of(LAYOUTS["flat headings and text"] + "<div>Older posts</div>"))[0]
    assert [element.tag for element in best.blocks[-1]] == ["h3", "p", "p", "p", "p"]


def test_two_records_are_a_list():
    best = find_lists(page_of(each(card, 2)))[0]
    assert titles_in(best) == [[title(0)], [title(1)]]


def test_the_pool_holds_a_merged_list_and_each_of_its_groups():
    pool = [titles_in(found) for found in find_lists(page_of(LAYOUTS["lists under headings"]))]
    for numbers in (range(12), range(7), range(8, 12)):
        assert [[title(n)] for n in numbers] in pool


def test_the_pool_holds_a_list_with_and_without_its_variant():
    pool = [titles_in(found) for found in find_lists(page_of(LAYOUTS["featured cards"]))]
    assert [[title(n)] for n in range(2, 12)] in pool


def test_a_merged_list_has_a_wave_for_each_group():
    best = find_lists(page_of(LAYOUTS["lists under headings"]))[0]
    assert [len(wave.segments) for wave in best.waves] == [7, 1, 4]
    assert best.waves[0].self_similarity == 1


def test_distinct_lists_are_the_records_the_menus_and_the_filters():
    lists = distinct_lists(find_lists(page_of(LAYOUTS["grid with a short last row"])))
    assert sorted(map(len, lists)) == [9, 12, 30, 30]


def test_a_root_confines_the_search():
    page = page_of(each(card, 12))
    best = find_lists(page, select("//div[@class='sidebar']", page.root)[0])[0]
    assert len(best) == 9


def test_the_published_method_gives_greatest_waves_and_obeys_its_threshold():
    page = parse_html(f"<ul>{each(dated, 5)}<li><b>Advert</b></li></ul>")
    assert [len(found) for found in find_lists(page, method="published")] == [6]
    assert find_lists(page, method="published")[0].waves[0].greatest
    assert find_lists(page, method="published", threshold=0.95) == []


def reviews(count):
    return each(
        lambda n: f'<div class="review"><b>{title(n)}</b><p>{n} {SENTENCE}</p></div>', count
    )


@pytest.mark.parametrize(
    "content",
    [
        "<p>We are down for maintenance.</p>",
        each(lambda n: f"<p>{title(n)}. {SENTENCE * 2} See <a href=/{n}>the notes</a>.</p>", 8),
        each(lambda n: f"<h2>{title(n)}</h2><p>{n} {SENTENCE * 2}</p><p>{SENTENCE}{n}</p>", 5),
        f"<p>{SENTENCE * 3}</p><b>$20.00</b><h2>Reviews</h2>{reviews(6)}",
        f'<p>{SENTENCE * 5}</p><b>$20.00</b><div class="related">{each(card, 4)}</div>',
    ],
    ids=["outage", "article", "article in sections", "product with reviews", "related products"],
)
def test_a_page_about_one_thing_has_no_main_list(content):
    assert not find_lists(page_of(content))[0].is_main_content


def test_a_table_of_data_is_main_content_amid_prose():
    prose = f"<p>{SENTENCE * 40}</p>"
    assert find_lists(page_of(prose + LAYOUTS["table with a header"]))[0].is_main_content


@pytest.mark.parametrize("html", ["<p>One line</p>", "<br>", "<ul><li><li><li></ul>"])
def test_a_page_without_repetition_has_no_lists(html):
    assert find_lists(parse_html(html)) == []


def test_a_list_is_found_at_the_greatest_depth():
    page = parse_html("<div>" * (MAX_DEPTH - 10) + each(card, 5))
    assert titles_in(find_lists(page)[0]) == [[name] for name in titles(5)]
