from hypothesis import given
from hypothesis import strategies as st

from islm_watch.candidates.hints import stable_classes
from islm_watch.candidates.paths import element_path, records_path
from islm_watch.page.parse import parse_html
from islm_watch.page.selectors import select

CLASSES = st.sampled_from(["", "item", "item wide", "css-1x9f2k", "it's"])
TREES = st.recursive(
    st.sampled_from(["", "text", "Label:"]),
    lambda inner: st.builds(
        lambda tag, name, children: f'<{tag} class="{name}">{"".join(children)}</{tag}>',
        st.sampled_from(["div", "span", "section", "o:p"]),
        CLASSES,
        st.lists(inner, max_size=4),
    ),
    max_leaves=25,
)


@given(TREES, st.data())
def test_a_records_path_selects_exactly_the_records(html, data):
    page = parse_html(f"<main>{html}</main><div></div>")
    elements = list(page.body.iterdescendants())
    chosen = data.draw(st.sets(st.sampled_from(range(len(elements))), min_size=1))
    heads = [elements[index] for index in sorted(chosen)]
    assert select(records_path(page, heads), page.root) == heads


@given(TREES)
def test_an_element_path_leads_to_its_element_first(html):
    page = parse_html(f"<main>{html}</main>")
    for element in page.body.iter():
        assert select(element_path(page, element), page.root)[0] is element


def test_hashed_and_passing_classes_are_not_stable():
    page = parse_html('<p class="teaser css-1x9f2k Card_title__x3Fa9 odd post-4711 bXyZaB">')
    assert stable_classes(page.body[0]) == ("teaser", "Card_title__")
