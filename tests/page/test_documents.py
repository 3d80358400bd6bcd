import csv
import io
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from islm_watch.page.document import Document
from islm_watch.page.formats import format_of
from islm_watch.page.parse import parse
from tests.support.checking import Watch, column, kinds

PAGE = "<!doctype html><title>A</title><p>Hello"


@pytest.mark.parametrize(
    ("path", "label", "body", "name"),
    [
        ("a", "text/plain; charset=utf-8", "a<b", "text"),
        ("a", "TEXT/PLAIN", "<p align=center>Logo</p>", "text"),
        ("NOTES.TXT?raw=1", None, "[[Home]] and more", "text"),
        ("README.md", "application/octet-stream", "# Title", "text"),
        ("README.md", "text/html", PAGE, "html"),
        ("saved.html", "text/plain", PAGE, "html"),
        ("a", "text/plain", '{"a": 1}', "json"),
        ("a", "text/plain", "<rss><channel/></rss>", "feed"),
        ("a", "text/plain", 'Write <rss version="2.0"> first', "text"),
        ("a.csv", "text/plain", "a,b", "csv"),
        ("a", "text/tab-separated-values", "a\tb", "csv"),
        ("a.csv", "text/csv", PAGE, "html"),
        ("a", "text/html", "%PDF-1.7", "pdf"),
        ("a", None, "no label", "html"),
    ],
)
def test_the_format_of_a_document(path, label, body, name):
    assert format_of(Document(f"http://x/{path}", body.encode(), label))[0].name == name


def test_plain_text_is_never_markup():
    text = "# <title> goes first\r\nlxml<{}\r\n\r\nAda <ada@example.org> &amp;\r\n".format
    watch = Watch("text/plain")
    lines = column(watch.check(text(6)), "text")
    assert lines == ["# <title> goes first", "lxml<6", "Ada <ada@example.org> &amp;"]
    assert [change.values["text"] for change in watch.check(text(7)).changes] == ["lxml<7"]


def test_a_notice_in_place_of_a_text_is_an_outage():
    watch = Watch("text/plain")
    watch.check("\n".join(f"Release {n} mends the reading of file {n * 7}." for n in range(40)))
    assert watch.check("503 Service Unavailable").status == "unavailable"


def rows_of(text):
    return [record.raw for record in Watch("text/csv").check(text).records]


@pytest.mark.parametrize(
    "text",
    [
        'Stop name,Fare\nQuay,"1,50"\nMill,"2,50"\n',
        "\ufeffStop name;Fare\r\nQuay;1,50\r\n\r\nMill;2,50",
        "Stop name\tFare\nQuay\t1,50\nMill\t2,50\n".encode("utf-16"),
        "sep=|\nStop name|Fare|\nQuay|1,50|\nMill|2,50|\n",
        'Fares from March\n"Stop\nname";Fare\nQuay;1,50\nMill;2,50\n',
    ],
    ids=["commas", "semicolons", "tabs", "stated", "titled"],
)
def test_csv_as_it_is_saved(text):
    assert rows_of(text) == [
        {"Stop_name": "Quay", "Fare": "1,50"},
        {"Stop_name": "Mill", "Fare": "2,50"},
    ]


def test_every_column_gets_a_name():
    assert list(rows_of("a,A,,2024,or,名前\nx,x,x,x,x,x,x\n")[0]) == [
        *("a", "A_2", "column_3", "_2024", "or", "名前", "column_7")
    ]
    assert rows_of("Quay,1.50\nMill,2.50\n")[0] == {"column_1": "Quay", "column_2": "1.50"}


def fares(*, order=slice(None), note="", last="9.50", header="id,stop,fare,note"):
    rows = [f"{n},Stop {'ABCDEFGHIJKL'[n]},{n + 1}.50," for n in range(11)]
    return "\n".join([header, *[*rows, f"11,Quay,{last},{note}"][order]]) + "\n"


def test_a_csv_file_changes_by_the_cell():
    watch = Watch("text/csv")
    assert column(watch.check(fares()), "fare")[-1] == Decimal("9.50")
    assert not watch.check(fares(order=slice(None, None, -1))).changes
    (change,) = watch.check(fares(last="9.90")).changes
    assert (change.values["stop"], change.old) == ("Quay", {"fare": Decimal("9.50")})
    (change,) = watch.check(fares(last="9.90", note="closed")).changes
    assert change.values["note"] == "closed"


def test_a_renamed_column_is_repaired():
    watch = Watch("text/csv")
    watch.check(fares(note="late"))
    outcome = watch.check(fares(note="late", header="id,stop,price,note"))
    assert (outcome.status, outcome.changes) == ("repaired", [])
    assert kinds(watch.check(fares(note="late", header="id,stop,price,note", last="9.90"))) == [
        "changed"
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (fares()[:-12], "cut off"),
        (fares(note='"open'), "quote in row 13"),
        ("Try again later", "holds no table"),
        ("Sorry, try again later", "usual table"),
        ("error,message\n500,No database\n", "usual table"),
        ("a,b\n" + "1,2\n" * 200_000, "more than 500,000"),
        ("<html><h1>503 Service Unavailable</h1>", "error page"),
    ],
    ids=["cut", "quote", "notice", "comma", "error", "large", "page"],
)
def test_a_faulty_csv_file_removes_nothing(text, cause):
    watch = Watch("text/csv")
    watch.check(fares())
    outcome = watch.check(text)
    assert (outcome.status, outcome.changes) == ("unavailable", [])
    assert cause in outcome.reason


CELLS = st.text('ab1 ,;\t"\n<', max_size=5).map("x{}x".format)


@settings(max_examples=60, derandomize=True)
@given(st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_what_a_csv_writer_writes_is_read_back(rows, delimiter):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([("one", "two", "three"), *rows])
    root = parse(Document("http://x/a.csv", file.getvalue().encode())).root
    assert [tuple(cell.text for cell in row) for row in root] == rows
