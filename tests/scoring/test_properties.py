from itertools import groupby, pairwise

from hypothesis import given
from hypothesis import strategies as st

from islm_watch.candidates.contour import contour_of
from islm_watch.candidates.waves import find_waves
from islm_watch.learn.fields import MOST_FIELDS, choose_fields
from islm_watch.page.cells import read_cells
from islm_watch.page.parse import parse_html
from islm_watch.scoring.ranking import find_lists
from tests.support.list_pages import URL, card, each, page_of, title

TAGS = st.sampled_from(["div", "p", "ul", "li", "span", "b", "h2", "a", "table", "td", "time"])
ATTRIBUTES = st.sampled_from(["", " class=a", " class='a b'", " href=/x", " rowspan=2", " hidden"])
TEXTS = st.sampled_from(["", "Oak", "Wood: elm", "$4.50", "2026-03-01", "7 views", "a · b", "<br>"])


def element(parts):
    tag, attribute, children, copies = parts
    return "".join(
        f"<{tag}{attribute}>{''.join(children[copy % 2 :]).replace('Oak', f'Oak {copy}')}</{tag}>"
        for copy in range(copies)
    )


PAGES = st.recursive(
    TEXTS,
    lambda inner: st.tuples(
        TAGS, ATTRIBUTES, st.lists(inner, min_size=1, max_size=4), st.integers(1, 3)
    ).map(element),
    max_leaves=12,
).map(lambda html: parse_html(f"<body>{html}", URL))


def swept(lines, threshold):
    """The paper's algorithm to the letter: a line at each indent cuts the contour."""
    spans = set()
    for depth in {line.indent for line in lines}:
        for is_above, run in groupby(range(len(lines)), lambda n, d=depth: lines[n].indent >= d):
            cuts = [n for n in run if is_above and lines[n].indent == depth]
            segments = zip(cuts[::2], cuts[1::2], strict=True)
            sets = [{line.tag.lstrip("/") for line in lines[a : b + 1]} for a, b in segments]
            dices = [2 * len(a & b) / (len(a) + len(b)) for a, b in pairwise(sets)]
            if dices and sum(dices) / len(dices) >= threshold:
                spans.add((cuts[0], cuts[-1]))
    return spans


@given(PAGES, st.sampled_from([0.3, 0.5, 0.9]))
def test_waves_are_those_that_the_published_sweep_finds(page, threshold):
    contour = contour_of(page.body)
    spans = swept(contour.lines, threshold)
    greatest = {s for s in spans if not any(o[0] < s[0] and s[1] < o[1] for o in spans)}
    waves = find_waves(contour, threshold)
    assert {wave.span for wave in waves} == spans
    assert {wave.span for wave in waves if wave.greatest} == greatest


@given(PAGES)
def test_the_records_of_a_list_are_in_page_order_and_never_overlap(page):
    order = {element: place for place, element in enumerate(page.root.iter())}
    for found in find_lists(page):
        places = [order[e] for block in found.blocks for top in block for e in top.iter()]
        assert len(found) >= 2
        assert places == sorted(set(places))


@given(PAGES)
def test_fields_have_distinct_names_and_read_the_same_through_their_paths(page):
    for found in find_lists(page)[:2]:
        fields = choose_fields(page, found.blocks)
        assert len({field.name for field in fields}) == len(fields) <= MOST_FIELDS
        for field in fields:
            cells = [read_cells(h, field.path, field.type, field.regex, URL) for h in found.heads]
            assert tuple(hits[0].text if hits else None for hits in cells) == field.texts


@given(st.integers(3, 30), st.integers(1, 6), st.integers(0, 4))
def test_cards_are_found_however_they_are_cut_into_rows_and_wrapped(count, width, wrappers):
    def cell(n):
        return "<div>" * wrappers + card(n) + "</div>" * wrappers

    def row(start):
        return f"<div>{each(cell, range(start, min(count, start + width)))}</div>"

    best = find_lists(page_of(each(row, range(0, count, width))))[0]
    assert [head.findtext(".//a") for head in best.heads] == [title(n) for n in range(count)]
