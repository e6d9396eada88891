import gzip
import json
import pickle
import threading
import warnings

import numpy as np
import paddle
import pytest

import paddle_readers as pr
from paddle_readers.datasets.streams.csv import open_text_target

TABLE = 'code,name,kg,age\n007,NA,1.5,3\n012,"two\nlines",20.25,4\n'
ROWS = [("007", "NA", 1.5, 3), ("012", "two\nlines", 20.25, 4)]
SAVINGS = {
    "plain": TABLE,
    "no last line end": TABLE[:-1],
    "tabs": TABLE.replace(",", "\t"),
    "decimal commas": TABLE.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": TABLE.replace(",", "\t").replace(".", ","),
    "a space after each comma": TABLE.replace(",", ", "),
    "full-width digits": TABLE.replace("20.25", "２０．２５"),
    "sep line": "sep=|\n" + TABLE.replace(",", "|"),
    "title": "Pets\n\n" + TABLE,
    "title with a comma": "Pets, 2024\n" + TABLE,
    "padded titles": "Pets,,,\nSaved:,May,,\n,,,\n" + TABLE,
    "comment": "# pets\n" + TABLE,
    "blank rows": "\n" + TABLE.replace("3\n", "3\n\n,,,\n  \n") + ",,,\n\n",
    "empty columns": TABLE.replace("age\n", "age,,\n").replace("3\n", "3,,\n").replace("4\n", "4,,\n"),
    "empty columns in the rows only": TABLE.replace("3\n", "3,\n").replace("4\n", "4,\n"),
    "crlf": TABLE.replace("\n", "\r\n").replace("two\r", "two"),
    "cr": TABLE.replace("\n", "\r").replace("two\r", "two\n"),
    "other names": TABLE.replace("code,name,kg,age", "CODE, Name , KG ,Age"),
    "all quoted": '"code","name","kg","age"\n"007","NA","1.5","3"\n"012", "two\nlines","20.25","4"\n',
}


@pytest.fixture
def write(tmp_path):
    def write(text, name="a.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode(encoding))
        return tmp_path / name

    return write


@pytest.fixture
def three_files(write, tmp_path):
    for part in range(3):
        write("".join(f"n{3 * part + row},{3 * part + row}\n" for row in range(3)), f"part-{part}.csv")
    return tmp_path


def numbers(batches):
    return [batch[-1].tolist() for batch in batches]


@pytest.mark.parametrize("text", SAVINGS.values(), ids=SAVINGS)
def test_every_saving_of_a_table_gives_the_same_rows(write, text):
    assert list(pr.CSVDataset(write(text))) == ROWS
    assert list(pr.CSVDataset(write(text), [[""], [""], "float32", [0]])) == ROWS
    assert list(pr.CSVDataset(write(text), select_cols=["age", "code"])) == [(3, "007"), (4, "012")]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("encoding", "name"),
    [*[(e, "王小明") for e in ("utf-8", "utf-8-sig", "utf-16", "gbk", "big5")], ("latin-1", "José Müller")],
)
def test_every_encoding_gives_the_same_rows(write, encoding, name, pack):
    rows = pr.CSVDataset(write(pack(f"name,age\n{name},3\n".encode(encoding))))
    assert (rows.field_names, list(rows)) == (("name", "age"), [(name, 3)])
    assert name.encode(encoding).decode(rows.encoding) == name


def test_a_given_encoding_wins_over_valid_utf8(write):
    rows = pr.CSVDataset(write("猫,1\n", encoding="gbk"), encoding="gbk")
    assert (list(rows), rows.encoding) == ([("猫", 1)], "gbk")


def test_csv_spectrum(shared):
    paths = list((shared / "formats/csv-spectrum/csvs").glob("*.csv"))
    assert paths
    for path in paths:
        expected = json.loads((path.parents[1] / "json" / f"{path.stem}.json").read_text(encoding="utf-8"))
        rows = pr.CSVDataset(path, [[""]] * len(expected[0]), header=True)
        assert [dict(zip(rows.field_names, row, strict=True)) for row in rows] == expected, path.name


def test_types_are_inferred(write):
    first, second = pr.CSVDataset(write(f"1,1,01,Nan,,{2**40},{2**70}\n2,2.5,2,Inf,3,1,1\n"))
    assert list(map(type, first)) == [np.int64, np.float32, str, str, np.float32, np.int64, str]
    assert np.isnan(first[4]) and second == (2, 2.5, "2", "Inf", 3, 1, "1")


def test_types_are_inferred_from_later_files_while_the_first_are_short(write):
    assert list(pr.CSVDataset([write(""), write("1\n", "b.csv"), write("2.5\n", "c.csv")])) == [(1,), (2.5,)]


@pytest.mark.parametrize("cell", ["x", "007", "0x1F", str(2**63)])
def test_a_later_row_that_does_not_fit_is_an_error_after_the_rows_before_it(write, cell):
    path, seen = write("name,age\n" + "a,1\n" * 2000 + f"b,{cell}\nc,2\n"), []
    with pytest.raises(pr.FormatError, match=rf"column 1 \('age'\): .*{cell}.*record_defaults") as caught:
        seen.extend(pr.CSVDataset(path))
    assert (len(seen), caught.value.path, caught.value.line) == (2000, str(path), 2002)


def test_a_stray_word_among_the_first_numbers_warns(write):
    path = write("id,kg\n1,2.5\n2,NA\n")
    with pytest.warns(UserWarning, match=r"line 3: column 1 .*na_value='NA'.*read as text"):
        assert list(pr.CSVDataset(path)) == [(1, "2.5"), (2, "NA")]
    assert list(pr.CSVDataset(path, [[0], [-1.0]], na_value="NA")) == [(1, 2.5), (2, -1)]


@pytest.mark.parametrize(
    ("text", "options", "names", "count"),
    [
        ("name,city\nann,rome\n", {}, ("field_0", "field_1"), 2),
        ("name,city\nann,rome\n", {"header": True}, ("name", "city"), 1),
        ("People\nname,city\nann,rome\n", {"header": True}, ("name", "city"), 1),
        ("name,city\nann,rome\n", {"select_cols": ["City"]}, ("City",), 1),
        ("name,age\nann,3\n", {"record_defaults": [[""], [""]]}, ("field_0", "field_1"), 2),
        ("name,age\nann,3\n", {"header": False}, ("field_0", "field_1"), 2),
        ("name,age\n", {"record_defaults": [[""], [0]]}, ("name", "age"), 0),
        ("name,age\nann,3\n", {"select_cols": [0]}, ("name",), 1),
        ("id,2019,2020\n1,5,6\n", {}, ("id", "2019", "2020"), 1),
        (",a,a\n0,5,6\n", {}, ("field_0", "a", "a_2"), 1),
        ("# x y\n1 2\n3 4\n", {}, ("x", "y"), 2),
        ("# x,y\n1,2\n", {}, ("x", "y"), 1),
        ("#,y\n1,2\n", {}, ("#", "y"), 1),
        ("# made in May\n1 2\n3 4\n", {}, ("field_0", "field_1"), 2),
        ("key,n\na,1\n", {"with_key": True}, ("key_2", "key", "n"), 1),
        ("code,name\n007,x\n", {}, ("field_0", "field_1"), 2),
        ("One\nTwo\nThree\nname,age\nann,3\n", {}, ("name", "age"), 1),
        ("1,2 3 4\n0,6 7 8\n", {}, ("field_0", "field_1"), 2),
        ("1,2,3\t1\n4,5,6\t0\n", {}, ("field_0", "field_1"), 2),
        ("12\t,a,1\n13\t,b,2\n", {}, ("field_0", "field_1", "field_2"), 2),
        ("New York\nSan Jose\n", {}, ("field_0",), 2),
        ("1::5\n2::3\n", {"field_delim": "::"}, ("field_0", "field_1"), 2),
        ("kg\n1,5\n2,5\n", {"field_delim": ";"}, ("kg",), 2),
    ],
)
def test_the_header_and_the_names(write, text, options, names, count):
    rows = pr.CSVDataset(write(text), **options)
    assert (rows.field_names, len(list(rows))) == (names, count)


def test_a_doubtful_header_warns(write):
    with pytest.warns(UserWarning, match="line 1 is taken for a header.*header=False"):
        assert list(pr.CSVDataset(write("x,7\n1,2\n"))) == [(1, 2)]


def test_a_title_with_no_header_below_it_warns(write):
    with pytest.warns(UserWarning, match="line 1 looks like a title"):
        assert len(list(pr.CSVDataset(write("Pets,,\ncat,1,2\n")))) == 2


def test_spaces_in_text_stay_unless_they_follow_every_delimiter(write):
    assert list(pr.CSVDataset(write("1, a \n2,b\n3, c\n"))) == [(1, " a "), (2, "b"), (3, " c")]


def test_each_file_has_its_own_form_and_is_matched_by_name(write):
    files = [write("a,b\n1,2.5\n"), write("B;A\n4,5;3\n", "b.csv", "utf-16"), write("5\t6.5\n", "c.csv")]
    rows = pr.CSVDataset([*files, write("a,b\n", "d.csv"), write("", "e.csv")])
    assert (list(rows), rows.encoding) == ([(1, 2.5), (3, 4.5), (5, 6.5)], "utf-8, utf-16")
    with pytest.raises(pr.FormatError, match=r"f\.csv: there is no column 'b'"):
        list(pr.CSVDataset([files[0], write("a,c\n1,2\n", "f.csv")]))


@pytest.mark.parametrize("defaults", [None, [[""], [0]]])
def test_a_wrong_delimiter_is_an_error_at_line_1_that_suggests_the_right_one(write, defaults):
    with pytest.raises(pr.FormatError, match=r"line 1: .*commas.*field_delim=','"):
        pr.CSVDataset(write("a,1\nb,2\n"), defaults, field_delim="\t")


def test_an_ambiguous_comma_needs_the_decimal_argument(write):
    path = write("a\t1,234\nb\t5\n")
    with pytest.raises(pr.FormatError, match=r"line 1: .*'1,234'.*decimal="):
        pr.CSVDataset(path)
    assert [next(iter(pr.CSVDataset(path, decimal=mark)))[1] for mark in ".,"] == [1234, np.float32(1.234)]


def test_quotes_can_be_ordinary_characters(write):
    path = write('"Hi" she said\t1\nfine\t0\n')
    with pytest.raises(pr.FormatError, match=r"line 1: .*use_quote_delim=False"):
        list(pr.CSVDataset(path))
    assert list(pr.CSVDataset(path, use_quote_delim=False)) == [('"Hi" she said', 1), ("fine", 0)]


def test_a_row_of_delimiters_is_a_sample_only_if_every_column_has_a_default(write):
    with pytest.warns(UserWarning, match="samples of defaults"):
        assert list(pr.CSVDataset(write("a,1\n,\n"), [["None"], [4.0]])) == [("a", 1), ("None", 4)]
    assert list(pr.CSVDataset(write("a,1\n,\n"), ["string", [4.0]])) == [("a", 1)]


@pytest.mark.parametrize("bad", [b"x,y", b"x", b"x,1,2", b'"x,1', b'"x"y,1', b"\xff,1"])
@pytest.mark.parametrize("shuffle", [1, 100])
def test_skipping_drops_the_bad_row_alone(write, bad, shuffle):
    lines = [b'"n",%d' % n if n == 700 else b"n,%d" % n for n in range(20_000)]
    rows = pr.CSVDataset(write(b"\n".join([*lines[:500], bad, *lines[500:]])), [[""], [0]], encoding="utf-8")
    loader = pr.DataLoader(rows.shuffle(shuffle), batch_size=4096, on_error="skip")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert sorted(np.concatenate(numbers(loader))) == list(range(20_000))
    assert [error.line for error in loader.errors] == [501]


@pytest.mark.filterwarnings("ignore")
def test_a_stray_quote_in_the_first_line_costs_that_line_alone(write):
    loader = pr.DataLoader(pr.CSVDataset(write('a;"1\n' + "b;2\n" * 50_000)), batch_size=50_000, on_error="skip")
    assert numbers(loader) == [[2] * 50_000]
    assert [error.line for error in loader.errors] == [1]


def test_keys_are_paths_and_lines(write):
    path = write('name,n\n"a\nb",1\n\nc,2\n')
    assert [row[0] for row in pr.CSVDataset(path, with_key=True)] == [f"{path}:2", f"{path}:5"]


def test_endless_batches_run_across_files(three_files):
    loader = pr.DataLoader(pr.CSVDataset(three_files, num_epochs=None, shuffle_files=True), batch_size=9, seed=0)
    batches = numbers(batch for batch, _ in zip(loader, range(10), strict=False))
    assert all(sorted(batch) == list(range(9)) for batch in batches)
    assert len(set(map(tuple, batches))) > 1


def test_batches_run_across_epochs(three_files):
    batches = list(pr.DataLoader(pr.CSVDataset(three_files, num_epochs=2), batch_size=4))
    assert list(map(len, numbers(batches))) == [4, 4, 4, 4, 2]
    assert batches[2][0] == ["n8", "n0", "n1", "n2"] and batches[2][1].dtype == paddle.int64


def test_ranks_share_the_rows(three_files):
    rows = pr.CSVDataset(three_files, shuffle_files=True)
    parts = [numbers(pr.DataLoader(rows, batch_size=2, shard=(rank, 2), even=False)) for rank in (0, 1)]
    assert sorted(n for part in parts for batch in part for n in batch) == list(range(9))


def test_a_stream_resumes(three_files):
    def make():
        return pr.DataLoader(pr.CSVDataset(three_files, shuffle_files=True).shuffle(4), batch_size=2, seed=1)

    stopped, resumed = make(), make()
    first = next(iter(stopped))
    resumed.set_state_dict(stopped.state_dict())
    assert numbers([first, *resumed]) == numbers(make())


def test_a_break_leaves_no_thread(three_files):
    before = set(threading.enumerate())
    for _ in pr.DataLoader(pr.CSVDataset(three_files, num_epochs=None), batch_size=2):
        break
    assert set(threading.enumerate()) <= before


def test_a_pickled_stream_splits_itself_among_stock_workers(three_files):
    rows = pickle.loads(pickle.dumps(pr.CSVDataset(three_files)))
    batches = numbers(paddle.io.DataLoader(rows, batch_size=1, num_workers=2))
    assert sorted(batches) == [[n] for n in range(9)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"header": 0}, "header must be"),
        ({"num_epochs": 0}, "num_epochs"),
        ({"field_delim": ""}, "field_delim"),
        ({"select_cols": []}, "select_cols is empty"),
        ({"select_cols": [0], "record_defaults": [[0], [0]]}, "one default for each"),
        ({"record_defaults": [[0]]}, "the header has 2 columns"),
    ],
)
def test_wrong_arguments_are_refused_at_once(write, options, message):
    with pytest.raises(pr.DataError, match=message):
        pr.CSVDataset(write("a,b\n1,2\n"), **options)


def test_too_many_columns_are_refused(write):
    with pytest.raises(pr.FormatError, match="limit of 100,000 columns"):
        pr.CSVDataset(write("1," * 100_000 + "1"))


def test_a_target_opens_as_rows_or_as_lines(write):
    assert list(open_text_target(write(" 1.5  2\n 3.5  4\n", "housing.data"))) == [(1.5, 2), (3.5, 4)]
    assert list(open_text_target(write("Hello, you\nBye, now\n", "a.txt"))) == [("Hello, you",), ("Bye, now",)]
