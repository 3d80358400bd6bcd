import sys
import textwrap
import zlib
from itertools import chain, zip_longest

import pytest
from fpdf import FPDF

from islm_watch.page.pdf_tree import build_pdf_tree
from tests.support.checking import Watch, column, kinds

HEADER = ("Case", "Parties", "Room", "Date")
NAMES = ["Alder", "Birch", "Cedar", "Hazel", "Larch", "Maple", "Rowan", "Willow"]
NOTICE = (
    "The harbour road will be closed to all traffic between the ferry stage and the old customs "
    "house while the sea wall is rebuilt, which is expected to take {} weeks in fair weather, and "
    "people on foot are asked to use the steps behind the chandlery until further notice."
)


class Numbered(FPDF):
    def footer(self):
        self.set_y(-15)
        self.cell(0, 8, f"Page {self.page_no()} of {{nb}}", align="C")


def sheet(title="Daily list"):
    pdf = Numbered()
    pdf.set_font("helvetica", size=10)
    pdf.add_page()
    pdf.cell(0, 12, title, new_x="LMARGIN", new_y="NEXT")
    return pdf


def hearings(count):
    return [
        (f"CV-{100 + n}", f"{NAMES[n % 8]} v {NAMES[n // 8]}", f"Court {n % 3 + 1}", "5 May 2026")
        for n in range(count)
    ]


def listed(rows, borders="ALL"):
    pdf = sheet()
    style = {"borders_layout": borders, "text_align": "LEFT", "line_height": 4.5, "padding": 2}
    with pdf.table(**style, v_align="TOP") as table:
        for row in (HEADER, *rows):
            table.row(row)
    return bytes(pdf.output())


@pytest.mark.parametrize("borders", ["ALL", "NONE", "HORIZONTAL_LINES"])
def test_the_main_table_is_read_over_all_its_pages(borders):
    rows = hearings(40)
    rows[3] = ("CV-103", "The Worshipful Company of Chandlers v Birch", "Court 1", "6 May 2026")
    watch = Watch("application/pdf")
    outcome = watch.check(listed(rows, borders))
    assert [tuple(record.raw.values()) for record in outcome.records] == rows
    assert tuple(outcome.records[0].raw) == HEADER
    assert column(outcome, "Date")[3] == "2026-05-06"
    rows[35] = (*rows[35][:2], "Court 9", rows[35][3])
    later = watch.check(listed([("CV-099", "Oak v Ash", "Court 2", "4 May 2026"), *rows], borders))
    assert kinds(later) == ["added", "changed"]


@pytest.mark.parametrize("borders", ["ALL", "NONE"])
def test_a_table_that_shrinks_to_one_row_stays_a_table(borders):
    watch = Watch("application/pdf")
    watch.check(listed(hearings(3), borders))
    assert kinds(watch.check(listed(hearings(1), borders))) == ["removed", "removed"]


LONG = "Wexcombe Borough Housing Association Ltd v Tenant {} and another"
ALIGNMENTS = ["TOP", "MIDDLE", "BOTTOM"]
PADDED = {"line_height": 4.5, "padding": 2}


def wrapping(columns, count=6):
    """Two rows in three have cells of two to four lines in these columns."""
    rows = [list(row) for row in hearings(count)]
    for n, row in enumerate(rows):
        for place in columns if n % 3 else ():
            row[place] = LONG.format(n) + " on appeal from the lower court" * ((n + place) % 2)
    return [tuple(row) for row in rows]


def borderless(rows, header=HEADER, **style):
    pdf = sheet()
    with pdf.table(borders_layout="NONE", **{"text_align": "LEFT", **style}) as table:
        for row in (header, *rows):
            cells = table.row()
            for text in row:
                cells.cell(text, colspan=len(header) if len(row) == 1 else 1)
    return bytes(pdf.output())


def table_of(content):
    return [tuple(cell.text for cell in row) for row in build_pdf_tree(content).findall("row")]


@pytest.mark.parametrize("spacing", [{}, PADDED], ids=["unpadded", "padded"])
@pytest.mark.parametrize("columns", [[0], [1], [3], [0, 1, 3]], ids=str)
@pytest.mark.parametrize("alignment", ALIGNMENTS)
def test_wrapped_cells_are_read_whole_over_several_pages(alignment, columns, spacing):
    rows = wrapping(columns, 24)
    assert table_of(borderless(rows, v_align=alignment, **spacing)) == rows


@pytest.mark.parametrize("text_align", ["JUSTIFY", "CENTER", "RIGHT"])
def test_wrapped_cells_need_not_be_set_flush_left(text_align):
    rows = wrapping([1, 2])
    assert table_of(borderless(rows, text_align=text_align)) == rows


@pytest.mark.parametrize("alignment", ALIGNMENTS)
@pytest.mark.parametrize("word", ["Wexcombe", "Tenant", "another"])
def test_a_change_in_any_line_of_a_cell_is_seen(alignment, word):
    rows, watch = wrapping([1]), Watch("application/pdf")
    watch.check(borderless(rows, v_align=alignment))
    rows[2] = tuple(cell.replace(word, "Others") for cell in rows[2])
    later = watch.check(borderless(rows, v_align=alignment))
    assert kinds(later) == ["changed"]
    assert column(later, "Parties")[2] == rows[2][1]


@pytest.mark.parametrize("place", [0, 1, 3])
@pytest.mark.parametrize("alignment", ALIGNMENTS)
def test_a_wrapped_title_names_its_column(alignment, place):
    header, rows = list(HEADER), hearings(40)
    header[place] = "As entered in the register of the court"
    content = borderless(rows, header, v_align=alignment)
    assert build_pdf_tree(content).get("columns").split()[place] == header[place].replace(" ", "_")
    assert table_of(content) == rows


def test_columns_with_a_narrow_gap_stay_apart():
    rows = [(case, "Alder v Birch and another", room, day) for case, _, room, day in hearings(4)]
    assert table_of(borderless(rows, col_widths=(15, 43, 15, 22), width=95)) == rows


@pytest.mark.parametrize("remark", ["Afternoon", NOTICE[:90]])
@pytest.mark.parametrize("spacing", [{}, PADDED], ids=["unpadded", "padded"])
def test_a_line_between_the_rows_is_a_record_of_its_own(remark, spacing):
    rows, watch = wrapping([1]), Watch("application/pdf")
    content = borderless([*rows[:3], (remark,), *rows[3:]], **spacing)
    assert table_of(content) == [*rows[:3], (remark, "", "", ""), *rows[3:]]
    watch.check(content)
    assert kinds(watch.check(borderless([*rows[:3], ("Cancelled",), *rows[3:]], **spacing)))


def test_a_row_with_empty_cells_is_not_the_rest_of_another():
    rows = wrapping([1])
    rows[2:2] = [("", "Oak v Ash", "Court 2", ""), ("CV-099", "", "", "4 May 2026")]
    assert table_of(borderless(rows)) == rows


def typed(lines):
    """Drawn line by line, as a report in fixed-width type is. `None` starts a page."""
    pdf = sheet()
    pdf.set_font("courier", size=9)
    for line in lines:
        if line is None:
            pdf.add_page()
        else:
            text = "".join(cell.ljust(24) for cell in line).rstrip()
            pdf.cell(0, 4, text, new_x="LMARGIN", new_y="NEXT")
    return bytes(pdf.output())


def typed_lines(rows):
    wrapped = ([textwrap.wrap(cell, 22) for cell in row] for row in (HEADER, *rows))
    return [line for cells in wrapped for line in zip_longest(*cells, fillvalue="")]


@pytest.mark.parametrize("columns", [[0], [1], [3], [1, 2]], ids=str)
@pytest.mark.parametrize("turn", [[], [None], [None, HEADER]], ids=["none", "page", "header"])
@pytest.mark.parametrize("at", [3, -1])
def test_a_row_goes_on_over_a_page_break(columns, turn, at):
    rows = wrapping(columns)
    lines = typed_lines(rows)
    assert table_of(typed([*lines[:at], *turn, *lines[at:]])) == rows


def test_lines_that_no_row_can_claim_are_kept():
    rows = wrapping([0, 1, 3])
    words = " ".join(chain(*table_of(typed(typed_lines(rows))))).split()
    assert sorted(words) == sorted(" ".join(chain(*rows)).split())


def test_a_figure_that_ends_the_last_cell_is_no_page_number():
    pdf = FPDF()
    pdf.set_font("helvetica", size=10)
    pdf.add_page()
    rows = [*hearings(3), ("CV-099", "Oak v Ash", "Court 2", "Wednesday 30 September 2026")]
    with pdf.table([HEADER, *rows], borders_layout="NONE", text_align="LEFT", v_align="TOP"):
        pass
    assert table_of(bytes(pdf.output())) == rows


@pytest.mark.parametrize("borders", ["ALL", "NONE"])
def test_a_word_cut_at_its_hyphen_is_one_word(borders):
    rows = [*hearings(2), ("CV-102", "Oak v Ash-\nBirch", "Court 1", "5 May 2026")]
    assert table_of(listed(rows, borders))[2][1] == "Oak v Ash-Birch"


def test_a_footer_in_two_parts_is_no_row():
    rows, pdf = hearings(3), sheet()
    with pdf.table([HEADER, *rows], borders_layout="NONE", text_align="LEFT"):
        pass
    pdf.set_font_size(8)
    pdf.text(5, 292, "courts.test/list")
    pdf.text(180, 292, "Printed 09:23")
    assert table_of(bytes(pdf.output())) == rows


def test_a_table_drawn_column_by_column_keeps_its_rows():
    rows, pdf = hearings(5), sheet()
    for place, cells in enumerate(zip(HEADER, *rows, strict=True)):
        for n, text in enumerate(cells):
            pdf.text(10 + 45 * place, 40 + 5 * n, text)
    assert table_of(bytes(pdf.output())) == rows


def test_an_empty_table_is_empty_but_a_notice_in_its_place_is_not():
    watch = Watch("application/pdf")
    watch.check(listed(hearings(3)))
    assert watch.check(bytes(notice("six").output())).status == "unavailable"
    assert kinds(watch.check(listed([]))) == ["removed"] * 3


def notice(weeks):
    pdf = sheet("Public notice")
    pdf.multi_cell(0, 5, NOTICE.format(weeks), align="L")
    return pdf


def test_prose_is_read_by_the_paragraph_and_without_page_numbers():
    watch = Watch("application/pdf")
    first = watch.check(bytes(notice("six").output()))
    assert column(first, "text") == ["Public notice", NOTICE.format("six")]
    assert kinds(watch.check(bytes(notice("between ten and fourteen").output()))) == ["changed"]


def scanned():
    pdf = FPDF()
    pdf.add_page()
    pdf.rect(10, 10, 100, 100, style="F")
    return bytes(pdf.output())


def encrypted(password):
    pdf = notice("six")
    pdf.set_encryption(owner_password="clerk", user_password=password)
    return bytes(pdf.output())


def flipped():
    content = bytearray(listed(hearings(9)))
    content[content.index(b"endstream") - 40] ^= 0xFF
    return bytes(content)


def long():
    pdf = FPDF()
    for _ in range(201):
        pdf.add_page()
    return bytes(pdf.output())


def packed():
    stream = zlib.compress(bytes(51 << 20), 1)
    return b"%PDF-1.4\n1 0 obj<</Filter/FlateDecode>>stream\n" + stream + b"endstream\n%%EOF"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (scanned, "it is a scan"),
        (lambda: encrypted("secret"), "encrypted"),
        (lambda: listed(hearings(9))[:-300], "cut off"),
        (lambda: b"%PDF-1.4\nnothing of use\n%%EOF", "damaged"),
        (flipped, "damaged at byte"),
        (long, "201 pages; the limit is 200"),
        (packed, "more than 50 MB"),
    ],
)
def test_a_pdf_that_cannot_be_read_says_why(make, cause, capfd):
    outcome = Watch("application/pdf").check(make())
    assert outcome.status == "unavailable"
    assert cause in outcome.reason
    assert not capfd.readouterr().err


def test_a_pdf_that_is_only_protected_against_editing_is_read():
    assert Watch("application/pdf").check(encrypted("")).status == "ok"


def test_without_the_extra_the_reason_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pdfplumber", None)
    assert "pip install '.[pdf]'" in Watch("application/pdf").check(scanned()).reason
