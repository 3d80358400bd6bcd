import sys
import zlib

import pytest
from fpdf import FPDF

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
    assert "islm-watch[pdf]" in Watch("application/pdf").check(scanned()).reason
