"""Tables as banks, pandas and reports write them, and values that a type could change."""

import os
import wave
import zipfile

import numpy as np
import pandas
import pytest

import paddle_readers as pr
from tests.formats.test_table import read_table

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

PETS = [("cat", 4.5, 3), ("dog", 20.25, 4), ("hen", 1.5, 1), ("pig", 90.5, 2)]


@pytest.fixture
def write(tmp_path):
    def write(text, name="a.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.mark.parametrize("delimiter", "\t,;")
@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("other", ["plain", 'a 5" disk'])  # The second is parsed row by row.
def test_quotes_that_merge_rows_are_flagged(write, delimiter, end, other):
    rows = [(0, other), (1, '"Great buy'), (2, "fine"), (3, 'screen of 12"'), (4, "last")]
    path = write("".join(f"{number}{delimiter}{text}{end}" for number, text in rows))
    for read in pr.CSVDataset, lambda path: read_table(path).rows, lambda path: pr.TableDataset(path, [0], 1):
        with pytest.warns(UserWarning, match="line 2: quotes join lines 2 to 4.*use_quote_delim=False"):
            list(read(path))
    assert list(pr.CSVDataset(path, use_quote_delim=False)) == rows
    assert len(pr.TableDataset(path, use_quote_delim=False)) == 5


@pytest.mark.parametrize("cell", ["two\nlines", "Dear Ann\nyes, we can", "价格\n很好,推荐", 'a ""b""\n2,c'])
def test_a_cell_of_several_lines_is_not_flagged(write, cell):
    assert list(pr.CSVDataset(write(f'1,"{cell}"\n2,b\n'))) == [(1, cell.replace('""', '"')), (2, "b")]


@pytest.mark.parametrize("end", ["", "\n"])
def test_merged_rows_are_flagged_at_the_end_of_a_long_file(write, end):
    with pytest.warns(UserWarning, match="quotes join lines 5001 to 5002"):
        list(pr.CSVDataset(write('1\t"fine"\n' * 5000 + f'2\t"Great\n3\t12"{end}')))


def test_doubled_quotes_among_merged_rows_of_a_tsv_do_not_hide_them(write):
    with pytest.warns(UserWarning, match="quotes join lines 1 to 3"):
        list(pr.CSVDataset(write('1\t"Great\n2\tso ""new""\n3\t12"\n4\tlast\n')))


def test_merged_rows_of_another_width_blame_the_quotes(write):
    with pytest.raises(pr.FormatError, match=r"line 3: .*Quotes join lines 3 to 4.*use_quote_delim=False"):
        list(pr.CSVDataset(write('1\ta\tb\n2\ta\tb\n3\t"a\tb\n4\ta\t12"\n')))


@pytest.mark.parametrize("delimiter", [",", "\t", ";", "  "])
@pytest.mark.parametrize(
    "title", ["Report", "Title of line {}", "Note {}, by Ann", "Key{0}{1}value", "a{1}b{1}c\nNotes"]
)
@pytest.mark.parametrize("count", [1, 8, 14])
def test_titles_may_outnumber_the_rows(write, delimiter, title, count):
    titles = [title.format(number, delimiter) for number in range(count)]
    lines = [delimiter.join(map(str, row)) for row in [("name", "kg", "age"), *PETS]]
    path = write("\n".join([*titles, "", *lines]))
    rows = pr.CSVDataset(path)
    assert (rows.field_names, list(rows)) == (("name", "kg", "age"), PETS)
    assert len(pr.TableDataset(path, ["kg"], "name")) == 4


@pytest.mark.parametrize("title", ["A title", "Title line 1"])
def test_many_titles_above_a_table_of_text(write, title):
    path = write(f"{title}\n" * 8 + "name,city\nann,rome\nbob,oslo\n")
    assert list(pr.CSVDataset(path, header=True)) == [("ann", "rome"), ("bob", "oslo")]


def test_a_header_is_no_title_above_texts_with_tabs(write):
    assert list(pr.CSVDataset(write("id,text\n1,a\tb\n2,c\td\n"))) == [(1, "a\tb"), (2, "c\td")]


def test_a_table_above_another_is_not_taken_for_titles(write):
    with pytest.raises(pr.FormatError, match="expected 2 columns"):
        list(pr.CSVDataset(write("x,y\n" + "1,2\n" * 8 + "a,b,c\n1,2,3\n4,5,6\n")))


@pytest.mark.parametrize("header", ["", "id,paid\n", '"id"\t,"paid"\t\n'])
@pytest.mark.parametrize("row", ['"{}"\t,{}', '\t"{}",{}', '"{}"\t,"{}"\t', '"{}\t",{}', "{}\t,{}", '"{}" \t,\t{}'])
@pytest.mark.parametrize("paid", [1.5, 5])
def test_tabs_beside_cells_are_padding(write, header, row, paid):
    path = write(header + "".join(row.format(number, paid) + "\n" for number in (501, 502)))
    assert list(pr.CSVDataset(path)) == [(501, paid), (502, paid)]


@pytest.mark.parametrize(
    ("delimiter", "cell", "value", "dtype"),
    [
        (",", "77.5", 77.5, "float32"),
        (";", "77,5", 77.5, "float32"),
        (",", "1e3", 1000, "float32"),
        (",", "", np.nan, "float32"),
        (",", "-5", -5, "int64"),
    ],
)
@pytest.mark.parametrize("is_apart", [False, True])
def test_every_row_of_small_files_decides_whether_numbers_are_whole(write, delimiter, cell, value, dtype, is_apart):
    start, end = f"a{delimiter}70\n" * 1200, f"b{delimiter}{cell}\n"
    column = [n for _, n in pr.CSVDataset([write(start), write(end, "b.csv")] if is_apart else write(start + end))]
    np.testing.assert_array_equal(np.array(column), np.array([70] * 1200 + [value], dtype), strict=True)


def test_a_late_fraction_in_a_large_file_is_an_error(write):
    with pytest.raises(pr.FormatError, match=r"line 20001: .*'77.5'.*record_defaults"):
        list(pr.CSVDataset(write(f"{'a' * 60},70\n" * 20_000 + "b,77.5\n")))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["20000001", "null", "3"], np.array([20000001, np.nan, 3])),
        (["0.1", "1e30", "25000000.0"], np.array([0.1, 1e30, 25e6], np.float32)),
        ([str(2**53 + 1), "null"], [str(2**53 + 1), ""]),
        (["20000001"] * 1200 + ["null"], np.array([20000001] * 1200 + [np.nan])),
    ],
)
def test_large_numbers_keep_their_digits(write, cells, expected):
    rows = pr.CSVDataset(write("".join(f"a,{cell}\n" for cell in cells)), na_value="null")
    [(_, column)] = pr.DataLoader(rows, batch_size=2000)
    np.testing.assert_array_equal(np.array(column), np.array(expected), strict=True)


@pytest.mark.parametrize("above", [0, 1200])
@pytest.mark.parametrize("name", ["a", '"a" '])  # The second is parsed row by row.
def test_a_number_that_float32_changes_is_flagged_once(write, name, above):
    paths = [write("a,0.5\n" * above + f"a,25000000\n{name},20240101.0\n", file) for file in ("a.csv", "b.csv")]
    with pytest.warns(
        UserWarning, match=f"line {above + 2}: column 1: 20240101.0 becomes 20240100 .*'float64'"
    ) as caught:
        assert list(pr.CSVDataset(paths))[-1][1].dtype == np.float32
    assert len(caught) == 1
    assert list(pr.CSVDataset(paths, ["string", "float64"]))[-1] == ("a", 20240101)


@pytest.mark.parametrize("last", ["Total,25,7\n", '"合计：",,7\r\n,,\r\n', "TOTAL,25,7"])
def test_a_row_of_totals_is_flagged(write, last):
    start = "name,kg,age\nsum,4.5,3\ndog,20.5,4\n"
    assert len(list(pr.CSVDataset(write(start)))) == 2
    for read in pr.CSVDataset, lambda path: pr.TableDataset(path, ["age"], "name"):
        with pytest.warns(UserWarning, match="line 4: the last row, .* is read as a sample"):
            assert len(list(read(write(start + last)))) == 3


@pytest.mark.parametrize(("types", "select"), [(None, None), (["string", [0.0]], [0, -1])])
@pytest.mark.parametrize(("delimiter", "usual", "late"), [("\t", "7", "7,5"), (";", "7", "7,5"), (",", "", "7.5")])
def test_long_rows_do_not_hide_a_decimal_comma_or_a_sparse_last_column(write, types, select, delimiter, usual, late):
    path = write("".join(f"{'a' * 300}{delimiter}1{delimiter}{late if n == 900 else usual}\n" for n in range(950)))
    assert list(pr.CSVDataset(path, types, select_cols=select))[900][-1] == 7.5


@pytest.mark.parametrize("index", [[0, 1, 2], [1, 2, 3], [7, 2, 5], [0, 1, 0]])
@pytest.mark.parametrize("columns", [["kind", "text"], [0, 1]])
def test_the_header_above_row_numbers_is_found(write, index, columns):
    cells = [["cat", "purrs"], ["dog", "barks"], ["cat", "naps"]]
    cells = cells if columns[0] else [[0.5, 1.5]] * 3
    rows = pr.CSVDataset(write(pandas.DataFrame(cells, index, columns).to_csv()))
    assert rows.field_names == ("field_0", *map(str, columns))
    assert list(rows) == [(number, *row) for number, row in zip(index, cells, strict=True)]


@pytest.mark.parametrize("text", [",cat\n1,dog\n2,cat\n", ",5\n0,6\n1,7\n", ",a\n1,b\n1,c\n"])
def test_a_first_row_with_a_gap_is_no_header(write, text):
    assert len(list(pr.CSVDataset(write(text)))) == 3


def test_column_numbers_alone_are_flagged(write):
    with pytest.warns(UserWarning, match="line 1 looks like the column numbers.*header=True"):
        pr.CSVDataset(write(pandas.DataFrame([[0.5, 1.5]]).to_csv(index=False)))


@pytest.mark.parametrize(
    ("text", "encoding"), [("y,x\n2,1\n", "utf-8"), ("Title\ny;z;x\n2;0;1\n", "utf-8"), ("y,x\n2,1\n", "utf-16")]
)
def test_a_file_that_is_saved_again_is_matched_by_name(write, text, encoding):
    os.utime(path := write("x,y\n1,2\n"), (0, 0))
    rows = pr.CSVDataset(path)
    assert list(rows) == [(1, 2)]
    write(text, encoding=encoding)
    assert list(rows) == [(1, 2)]
    write("x,w\n1,2.0\n")
    with pytest.raises(pr.FormatError, match="there is no column 'y'"):
        list(rows)


def test_a_file_without_a_header_may_grow_but_is_flagged_if_it_is_saved_anew(write):
    rows = pr.CSVDataset(write("1,2\n"))
    write("1,2\n3,4\n")
    assert list(rows) == [(1, 2), (3, 4)]
    write("2,1\n")
    with pytest.warns(UserWarning, match=r"a\.csv has changed.*by position"):
        list(rows)


@pytest.mark.parametrize(
    ("word", "encoding"), [("田中さん", "shift_jis"), ("김철수입니다", "euc_kr"), ("Иван Петров", "cp1251")]
)
def test_a_small_table_in_an_old_encoding_is_read_and_flagged(write, word, encoding):
    path = write(f"1,{word}\n2,{word}\n", encoding=encoding)
    with pytest.warns(UserWarning, match="which is a guess"):
        assert list(pr.CSVDataset(path)) == [(1, word), (2, word)] and pr.TableDataset(path).classes == [word]
    assert pr.TableDataset(path, encoding=encoding).classes == [word]


def test_nuls_are_flagged(write):
    with pytest.warns(UserWarning, match="line 2: it has a NUL"):
        assert list(pr.CSVDataset(write("1,cat\n2,dog\0\n"))) == [(1, "cat"), (2, "dog\0")]
    with pytest.warns(UserWarning, match="two classes"):
        pr.TextList(write("cat\tpurrs\ncat\0\tnaps\n"))
    with pytest.raises(pr.FormatError, match="full of NUL"):
        pr.CSVDataset(write("1,cat\0\n" * 9))


@pytest.mark.parametrize("read", [pr.CSVDataset, pr.TableDataset, pr.TextList])
def test_other_formats_are_named(tmp_path, read):
    pandas.DataFrame({"x": [1]}).to_parquet(tmp_path / "Parquet.csv")
    with zipfile.ZipFile(tmp_path / "Excel.csv", "w") as workbook:
        workbook.writestr("xl/workbook.xml", "<workbook/>")
    with wave.open(str(tmp_path / "wav.csv"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
    for kind in "Parquet", "Excel", "wav":
        with pytest.raises(pr.FormatError, match=f"not text, but an? {kind}"):
            read(tmp_path / f"{kind}.csv")


def test_the_types_of_long_rows_are_the_same_from_the_cache(write, cache_dir):
    path = write("".join(f"{'a' * 1000},{n + 0.5 * (n == 900):g},{'x' if n == 800 else n}\n" for n in range(1100)))
    for _ in range(2):
        with pytest.warns(UserWarning, match="line 801: column 2"):
            assert list(pr.CSVDataset(path))[900][1:] == (900.5, "900")
    assert np.isnan(list(pr.CSVDataset(path, na_value="x"))[800][2])
