"""An aligned column holds what its path reads."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from islm_watch.candidates.alignment import align_columns
from islm_watch.page.cells import read_cells
from islm_watch.page.parse import parse_html
from islm_watch.page.text import visible_text, visible_texts


def misread(*records):
    items = "".join(f"<li>{record}</li>" for record in records)
    page = parse_html(f"<ul>{items}</ul>", "https://example.org/")
    heads = list(page.root.iter("li"))
    wrong = []
    for column in align_columns(page, [(head,) for head in heads]):
        kind = "url" if column.is_address else "text"
        hits = [read_cells(head, column.path, kind, None, page.base_url) for head in heads]
        if column.texts != tuple(cells[0].text if cells else None for cells in hits):
            wrong.append(column.path)
    return wrong


@pytest.mark.parametrize(
    "records",
    [
        ["<div><del>$9</del>$7</div>", "<div>$8</div>"],
        [
            '<p class="by"><i>a</i><b>b</b></p>',
            '<p class="by"><u>c</u><s>d</s></p>',
            '<p class="by"><b>e</b></p>',
        ],
        [
            '<a>x</a><p class="by"><a>a</a></p>',
            '<p class="by"><span><u><q><q><a>b</a></q></q></u></span><a>c</a></p>',
        ],
        [
            '<u class="one two six large">a</u><u class="large">b</u>',
            '<u>c</u><u class="large">d</u>',
        ],
        ["<h2>a</h2>", "<h3>b</h3>", "<h5>c</h5>"],
    ],
    ids=["a lone text", "an only child", "a deeper link", "a fourth class", "a small heading"],
)
def test_a_route_reads_what_it_passes_first(records):
    assert misread(*records) == []


def element(parts):
    tag, classes, inside = parts
    return f'<{tag} class="{classes}">{"".join(inside)}</{tag}>'


TAGS = st.sampled_from(["div", "span", "b", "small"])
CLASSES = st.sampled_from(["", "name", "cost", "name cost", "one two six cost"])
MARKUP = st.recursive(
    st.sampled_from(["a", " b ", "7", " "]),
    lambda inner: st.tuples(TAGS, CLASSES, st.lists(inner, max_size=3)).map(element),
    max_leaves=8,
)


@given(st.lists(MARKUP, min_size=2, max_size=4))
def test_every_column_of_elements_holds_what_its_path_reads(records):
    assert [p for p in misread(*records) if "text()" not in p] == []


@given(MARKUP, st.integers(0, 4))
def test_texts_read_in_one_walk_are_those_read_one_by_one(markup, depth):
    body = parse_html(f"<p>Lamps</p>{markup}<script>x</script>end").body
    texts = visible_texts(body, depth)
    assert body in texts
    assert texts == {element: visible_text(element) for element in texts}
