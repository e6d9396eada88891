import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

import paddle_readers as pr
from paddle_readers.formats.csv.cells import filled_rows, table_of
from paddle_readers.formats.csv.layout import Options, sniff
from paddle_readers.formats.text.lines import TextFile

CELL = st.text("ab 07,;\t|\"'\n\r猫é", max_size=6)


def read_table(path, header="auto", field_delim=None, decimal=None, encoding=None):
    layout, _ = sniff(TextFile(path, encoding), Options(header, field_delim, decimal=decimal))
    return table_of(layout, filled_rows(layout, layout.first_line))


@pytest.fixture
def table(tmp_path):
    def read(text, **options):
        (tmp_path / "a.csv").write_bytes(text.encode())
        return read_table(tmp_path / "a.csv", **options)

    return read


@given(
    rows=st.lists(st.tuples(CELL, st.integers(-999, 999), CELL), min_size=1, max_size=6),
    delimiter=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
)
def test_whatever_the_csv_module_writes_is_read_back(table, rows, delimiter, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([("name", "count", "note"), *rows])
    found = table(text.getvalue())
    assert found.header == ("name", "count", "note")
    assert found.rows == [list(map(str, row)) for row in rows]


def test_rows_keep_their_line_numbers(table):
    assert table('Title\n\nname,kg\n"a\nb",1\n,\nc,2\n').lines == [4, 7]


def test_a_column_is_found_by_number_or_by_name_in_any_case(table):
    found = table("Name; Body Weight \na;1,5\nb;1.234,5\n")
    assert found.numbers("body_weight").tolist() == found.numbers(-1).tolist() == [1.5, 1234.5]
    with pytest.raises(pr.FormatError, match=r"no column 'age'.*'Name', 'Body Weight'"):
        found.texts("age")
    with pytest.raises(pr.FormatError, match="no column 2"):
        found.texts(2)


@pytest.mark.parametrize("cell", ["", "heavy", "nan"])
def test_a_bad_number_is_an_error_with_line_and_column(table, cell):
    with pytest.raises(pr.FormatError, match=r"line 3: column 1 \('kg'\)"):
        table(f"id,kg\n1,70\n2,{cell}\n").numbers("kg")


def test_one_bad_cell_does_not_make_the_first_row_a_header(table):
    assert table("0,30,170,heavy\n1,31,171,60\n").header is None


def test_a_short_row_is_an_error(table):
    with pytest.raises(pr.FormatError, match="line 3: expected 2 columns, found 1"):
        table("id,kg\n1,70\n2\n")
