import csv
import io
import json
from decimal import Decimal
from operator import itemgetter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from islm_watch.harmless import harmless
from islm_watch.tables import Column, ExportError, Table, export_to_file, write_table


def table_of(values, name="value"):
    return Table(({"value": value} for value in values), [Column(name, itemgetter("value"))], [])


def written(table, format):
    file = io.StringIO(newline="")
    write_table(table, format, file)
    return file.getvalue()


def cells(text):
    return [cell for (cell,) in csv.reader(io.StringIO(text.removeprefix("\ufeff"), newline=""))]


hostile = st.text('=+-@＝ \t\r\n",a1\x1b\x85\x9b\u2028\u202e灯', min_size=1, max_size=6)


@given(hostile, st.lists(hostile | st.lists(hostile, min_size=1, max_size=2), max_size=4))
def test_no_text_becomes_a_formula_or_another_cell(name, values):
    read = cells(written(table_of(values, name), "csv"))
    assert len(read) == len(values) + 1
    assert not any(cell.lstrip().startswith(tuple("=+-@＝")) for cell in read)


def test_numbers_stay_numbers():
    numbers = [Decimal("-5.50"), Decimal("1E+3"), Decimal("0.00000012")]
    assert cells(written(table_of(numbers), "csv"))[1:] == ["-5.50", "1000", "0.00000012"]


@given(st.lists(hostile, max_size=3))
def test_json_is_exact_and_cannot_steer_a_terminal(values):
    items = [{"value": value} for value in values]
    lines = written(table_of(values), "jsonl")
    assert [json.loads(line) for line in lines.splitlines()] == items
    assert json.loads(written(table_of(values), "json")) == items
    assert harmless(lines) == lines


def test_a_failed_export_leaves_the_earlier_file(tmp_path):
    def failing():
        yield "first"
        raise OSError(28, "No space left on device")

    path = tmp_path / "shop.CSV"
    path.write_text("earlier")
    with pytest.raises(ExportError, match="No space left"):
        export_to_file(table_of(failing()), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
