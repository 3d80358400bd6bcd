import pytest

from islm_watch.candidates.contour import contour_of
from islm_watch.candidates.waves import find_waves
from islm_watch.page.parse import parse_html


def contour(html):
    return contour_of(parse_html(html).body)


def test_the_contour_is_the_left_edge_of_the_indented_page():
    assert contour("<ul><li><a>x</a></li><li>y</li></ul>").lines == [
        (0, "body"),
        (1, "ul"),
        (2, "li"),
        (3, "a"),
        (3, "/a"),
        (2, "/li"),
        (2, "li"),
        (2, "/li"),
        (1, "/ul"),
        (0, "/body"),
    ]


def test_a_minified_page_has_the_contour_of_an_indented_one():
    assert contour("<ul><li>a<li>b</ul>").lines == contour("<ul>\n <li>a\n\t\t<li>b\n</ul>").lines


def test_self_similarity_is_the_mean_dice_of_neighbouring_tag_sets():
    (wave,) = find_waves(contour("<ul><li><a></a></li><li><a></a></li><li><b></b></li></ul>"))
    assert (wave.depth, wave.span) == (2, (2, 13))
    assert wave.similarities == (1, 0.5)
    assert wave.self_similarity == 0.75


@pytest.mark.parametrize(("threshold", "count"), [(0.5, 1), (0.51, 0)])
def test_a_wave_needs_at_least_the_threshold(threshold, count):
    assert len(find_waves(contour("<ul><li><a></a><li><b></b></ul>"), threshold)) == count


def test_a_wave_inside_another_is_not_greatest():
    row = "<div><p>a</p><p>b</p></div>"
    waves = find_waves(contour(f"<main>{row}{row}</main><ol><li>x<li>y</ol>"))
    assert [(wave.depth, wave.greatest) for wave in waves] == [
        (2, True),
        (3, False),
        (3, False),
        (2, True),
    ]
