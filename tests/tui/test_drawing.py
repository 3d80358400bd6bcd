from datetime import timedelta
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from textual.color import Color

from islm_watch.page.selectors import has_class
from islm_watch.tui.charts import Point, history_plot, similarity_bars
from islm_watch.tui.layout import Column, share_width, total_width
from islm_watch.tui.overview.table import RUNS
from islm_watch.tui.repairs.report import short_path
from islm_watch.tui.text import fit, line
from islm_watch.tui.theme import DARK, LIGHT
from islm_watch.tui.waves.contour import ContourDrawing, Mark, Window
from islm_watch.tui.words import CHANGES, REPAIRS, STATES
from tests.tui.scene import NOW


@given(st.text("ab 通知é\u0301🙂\x1b\n[/]"), st.integers(0, 20), st.booleans())
def test_fitted_text_has_exactly_its_width_and_no_control(text, width, right):
    shown = fit(line(text), width, right=right).plain
    assert cell_len(shown) == width
    assert not {"\x1b", "\n"} & set(shown)


@given(st.lists(st.integers(1, 200), min_size=1, max_size=8), st.integers(12, 200))
def test_columns_fit_the_room_or_stop_at_their_least(wanted, room):
    widths = share_width([Column("", 12)] * len(wanted), wanted, room)
    least = [min(12, want) for want in wanted]
    assert total_width(widths) <= room or widths == least
    assert all(low <= w <= want for low, w, want in zip(least, widths, wanted, strict=True))


@given(
    st.lists(st.integers(0, 40), min_size=2, max_size=400),
    st.tuples(st.integers(20, 150), st.integers(4, 30)),
    st.tuples(st.floats(0.5, 30), st.integers(0, 400), st.floats(-2, 2)),
    st.integers(0, 45),
)
def test_a_contour_fills_its_box_however_it_is_zoomed(indents, size, view, indent_line):
    total = len(indents)
    window = Window(0, total, total).zoomed(*view[:2]).panned(view[2])
    marks = [Mark((0, total // 2), 3, "#1", watched=True), Mark((total - 1,) * 2, 9, selected=True)]
    lines = ContourDrawing(indents, window, *size).lines(marks, indent_line)
    assert 0 <= window.start <= total - window.length
    assert len(lines) == size[1]
    assert max(text.cell_length for text in lines) == size[0]


def test_one_deep_line_among_thousands_still_shows():
    indents = [1] * 5000
    indents[2777] = 30
    top = ContourDrawing(indents, Window(0, 5000, 5000), 60, 10).lines([], 1)[0].plain
    assert len(top[5:].strip()) == 1


def test_a_price_plot_keeps_a_short_dip_and_leaves_a_gap_while_the_record_was_gone():
    history = [(100, "50"), (80, "5"), (79.99, "50"), (60, None), (30, "50")]
    points = [Point(NOW - timedelta(days=d), value and Decimal(value)) for d, value in history]
    top, *_, bottom, _, _ = history_plot(points, NOW, 60, 8).plain.splitlines()
    assert len(top[4:].split()) == 2
    assert bottom.startswith(" 5 ┤")
    assert len(bottom[4:].strip()) == 1


def test_one_dissimilar_pair_among_hundreds_is_marked():
    _, marks = similarity_bars([1.0] * 300 + [0.1] + [1.0] * 300, 0.5, 30, 1)
    assert marks.plain.count("^") == 1


def test_a_class_test_is_written_short():
    assert short_path(f"//div[{has_class('card')}]/h3") == "//div[.card]/h3"


@pytest.mark.parametrize("looks", [STATES, CHANGES, REPAIRS, RUNS])
def test_no_two_states_differ_by_colour_alone(looks):
    assert len({look.sign for look in looks.values()}) == len(looks)


@pytest.mark.parametrize("theme", [DARK, LIGHT], ids=lambda theme: theme.name)
def test_every_text_colour_has_the_contrast_of_wcag_aa(theme):
    def luminance(colour):
        linear = (((part + 0.055) / 1.055) ** 2.4 for part in Color.parse(colour).normalized)
        return sum(w * part for w, part in zip((0.2126, 0.7152, 0.0722), linear, strict=True))

    for role in ("foreground", "primary", "accent", "success", "warning", "error"):
        for ground in (theme.background, theme.panel):
            dark, light = sorted(map(luminance, (getattr(theme, role), ground)))
            assert (light + 0.05) / (dark + 0.05) >= 4.5, role
