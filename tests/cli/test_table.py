from hypothesis import given
from hypothesis import strategies as st

from islm_watch.cli.table import table_lines, text_width


def test_chinese_text_lines_up_and_numbers_go_right():
    lines = list(table_lines(["title", "n"], [["市政工程", 5], ["Lamp\x1b[2J\n", 120]], 80))
    assert lines == ["title       n", "市政工程    5", "Lamp\ufffd[2J  120"]


def test_columns_without_room_are_named():
    lines = list(table_lines(["a", "b", "c", "d"], [["x" * 30] * 4], 40))
    assert "No room for d" in " ".join(lines)


def test_nothing_is_cut_for_a_pipe():
    assert "x" * 500 in list(table_lines(["a"], [["x" * 500]], None))[1]


cells = st.text("ab 工程é", max_size=70)


@given(st.lists(st.tuples(cells, cells, cells), min_size=1, max_size=4), st.integers(30, 120))
def test_fits_the_terminal_and_wrapping_loses_nothing(rows, width):
    for wrap in (False, True):
        assert max(map(text_width, table_lines("abc", rows, width, wrap))) <= width
    lines = list(table_lines("ab", [("", row[0]) for row in rows], width, wrap=True))
    assert "".join("".join(lines[1:]).split()) == "".join("".join(r[0] for r in rows).split())


def test_long_names_over_numbers_are_cut_and_the_time_is_not():
    header = ["time", *(f"A record with a long name {n}" for n in range(5))]
    lines = list(table_lines(header, [["2026-03-01 08:00", 1, 2, 3, 4, 5]], 90))
    assert [len(line) for line in lines] == [86, 86]
    assert lines[1].startswith("2026-03-01 08:00")
