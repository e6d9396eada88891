import json

import numpy as np
import pytest

import paddle_readers as pr


@pytest.mark.parametrize("count", [None, 1, 50])
def test_every_case_agrees_with_tensorflow(shared, count):
    cases = json.loads((shared / "formats/decode_csv.json").read_text(encoding="utf-8"))["cases"]
    assert cases
    for case in cases:
        lines = case["line"] if count is None else [case["line"]] * count
        if case.get("error"):
            with pytest.raises(pr.DataError):
                pr.decode_csv(lines, case["record_defaults"], **case["kwargs"])
            continue
        found = pr.decode_csv(lines, case["record_defaults"], **case["kwargs"])
        for column, value, dtype in zip(found, case["values"], case["dtypes"], strict=True):
            if dtype == "string":
                assert column == (value if count is None else [value] * count), case["name"]
            else:
                assert column.dtype == dtype, case["name"]
                np.testing.assert_array_equal(column, np.full(count or (), float(value) if "f" in dtype else value))


def test_each_kind_of_default_gives_its_type():
    defaults = [["x"], [4.0], [0], [2**40], np.float64(0.1), [np.uint8(3)], 5, b"y"]
    values = pr.decode_csv(",,,,,,,", defaults)
    assert values == ["x", 4.0, 0, 2**40, 0.1, 3, 5, "y"]
    assert list(map(type, values)) == [str, np.float32, np.int32, np.int64, np.float64, np.uint8, np.int32, str]


@pytest.mark.parametrize("entry", ["int64", np.float32, np.dtype("int8"), "string", str, [], np.array([], "int32")])
def test_a_type_without_a_value_marks_a_required_column(entry):
    assert float(pr.decode_csv("1,2", [[0], entry])[1]) == 2
    with pytest.raises(pr.DataError, match="column 1: the cell is empty"):
        pr.decode_csv("1,", [[0], entry])


@pytest.mark.parametrize("bad", ["0x1F,1", "1", "", "1,2\n3,4", '1,"2', "1, ", '1,2"', "1,2,3"])
def test_a_bad_line_among_many_is_named(bad):
    with pytest.raises(pr.FormatError, match="line 31") as caught:
        pr.decode_csv(["1,2"] * 30 + [bad] + ["1,2"] * 30, [[0], [0.0]])
    assert caught.value.line == 31


def test_no_lines_give_empty_columns():
    names, counts = pr.decode_csv([], [[""], [0]])
    assert names == [] and counts.shape == (0,) and counts.dtype == np.int32


def test_lines_may_be_bytes_or_an_array():
    assert pr.decode_csv("猫,1".encode(), [[""], [0]]) == ["猫", 1]
    assert pr.decode_csv(np.array(["a", "b"]), [[""]]) == [["a", "b"]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"record_defaults": []}, "one entry for each column"),
        ({"record_defaults": [[1, 2], [0]]}, "one default"),
        ({"record_defaults": [[None], [0]]}, "integers, floats or text"),
        ({"select_cols": [1, 0]}, "increasing"),
        ({"field_delim": "::"}, "one character"),
    ],
)
def test_wrong_arguments_are_refused(options, message):
    with pytest.raises(pr.DataError, match=message):
        pr.decode_csv("1,2", **{"record_defaults": [[0], [0]], **options})
