import json
import pickle
import tracemalloc

import numpy as np
import paddle
import pandas
import pytest

import paddle_readers as pr

IRIS = "Length,Width,Kind\n5.0,3,setosa\n7.0,3,NA\n6.0,3,setosa\n"


@pytest.fixture
def write(tmp_path):
    def write(text):
        (tmp_path / "a.csv").write_bytes(text.encode())
        return tmp_path / "a.csv"

    return write


def contents(table):
    return [values.tolist() for values in table.fetch(slice(None))]


def test_a_whitespace_table_gives_features_and_a_float_target(write):
    table = pr.TableDataset(write(" 0.5  18.00\t1  24.00\n12.25   0.00 0  21.50 \n"))
    assert contents(table) == [[[0.5, 18, 1], [12.25, 0, 0]], [[24], [21.5]]]
    assert [value.dtype for value in table[0]] == [np.float32, np.float32] and table.classes is None


def test_a_file_and_its_dataframe_agree(write):
    path = write(IRIS)
    for source in path, pandas.read_csv(path, keep_default_na=False):
        table = pr.TableDataset(source, ["width", 0], " KIND")
        assert contents(table) == [[[3, 5], [3, 7], [3, 6]], [[1], [0], [1]]]
        assert (table.classes, table.feature_names) == (["NA", "setosa"], ("Width", "Length"))


@pytest.mark.parametrize(
    ("cells", "options", "labels", "dtype", "classes"),
    [
        (["3", "1"], {}, [3, 1], "int64", None),
        (["3", "1"], {"label_dtype": "float32"}, [3, 1], "float32", None),
        (["3.0", "1.0"], {"label_dtype": "int64"}, [3, 1], "int64", None),
        (["0.1", "1"], {"label_dtype": "float64"}, [0.1, 1], "float64", None),
        (["1"] * 1500 + ["2,5"], {"decimal": ","}, [1] * 1500 + [2.5], "float32", None),
        (["07", "01"], {}, [1, 0], "int64", ["01", "07"]),
        (["3.0", "-1"], {"classes": [-1, 3]}, [1, 0], "int64", [-1, 3]),
        (["b", " a "], {"classes": ["c", "b", "a"]}, [1, 2], "int64", ["c", "b", "a"]),
    ],
)
def test_labels(write, cells, options, labels, dtype, classes):
    table = pr.TableDataset(write("x;y\n" + "".join(f"0;{cell}\n" for cell in cells)), **options)
    found = table.fetch(slice(None))[1]
    assert (found[:, 0].tolist(), found.dtype, table.classes) == (labels, dtype, classes)


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        (",1", {}, r"column 0 \('x'\): the cell is empty"),
        ("abc,1", {}, "column 0 .*'abc' is not a number"),
        ("nan,1", {}, "column 0 .*nan"),
        ("1,", {}, "column 1 .*empty"),
        ("1,one", {}, "column 1 .*'one' is not a number"),
        ("1,1.5", {"label_dtype": "int64"}, "column 1 .*1.5"),
        ("1,7", {"classes": [1, 2]}, "column 1 .*not one of the classes"),
    ],
)
def test_a_bad_cell_is_an_error_with_its_place(write, row, options, message):
    with pytest.raises(pr.FormatError, match=f"line 5: {message}"):
        pr.TableDataset(write(f"x,y\n1,1\n\n2,2\n{row}\n3,1\n"), **options)


def test_classes_that_differ_only_in_case_warn(write):
    with pytest.warns(UserWarning, match="'Cat' and 'cat' are two classes"):
        assert pr.TableDataset(write("1,cat\n2,Cat\n")).classes == ["Cat", "cat"]


def test_a_text_feature_points_to_the_features_argument(write):
    for source in write(IRIS), pandas.DataFrame({"Length": [1], "Kind": ["setosa"]}):
        with pytest.raises(pr.DataError, match=r"'Kind'.*'setosa'.*features="):
            pr.TableDataset(source, label="length")


def test_a_gap_in_a_dataframe_is_named():
    with pytest.raises(pr.DataError, match=r"row b, column 'x'.*fillna"):
        pr.TableDataset(pandas.DataFrame({"x": [1, None], "y": [0, 1]}, index=["a", "b"]))


def test_saved_row_numbers_are_not_a_feature(write):
    assert contents(pr.TableDataset(write(",x,y\n0,5,1\n1,6,0\n"))) == [[[5], [6]], [[1], [0]]]


def test_a_table_of_features_alone_has_no_label(write):
    assert pr.TableDataset(write("x,y\n1,2\n"), ["x", "y"]).field_names == ("features",)


def test_the_training_parts_statistics_apply_to_another(write):
    table = pr.TableDataset(write(IRIS))
    train, test = table.subset([0, 1]).standardize(), table.subset([2, 1])
    assert (train.mean.tolist(), train.std.tolist()) == ([6, 3], [1, 0])
    assert contents(train)[0] == contents(train.standardize())[0] == [[-1, 0], [1, 0]]
    assert contents(test.standardize(train))[0] == [[0, 0], [1, 0]]
    assert contents(test)[0] == [[6, 3], [7, 3]]


def test_statistics_of_other_features_are_refused(write):
    with pytest.raises(pr.DataError, match="feature_names"):
        pr.TableDataset(write(IRIS), ["width", "length"]).standardize(pr.TableDataset(write(IRIS)))


@pytest.mark.parametrize("loader", [pr.DataLoader, paddle.io.DataLoader])
def test_a_pickled_table_loads(write, loader):
    table = pickle.loads(pickle.dumps(pr.TableDataset(write(IRIS)).standardize()))
    [(features, labels)] = loader(table, batch_size=3)
    assert (features.shape, features.dtype, labels.tolist()) == ([3, 2], paddle.float32, [[1], [0], [1]])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("20000001,1.5", r"'x'.*20000001.0 becomes 20000000 .*features="),
        ("1,20240101.0", r"'y'.*20240101.0 becomes 20240100 .*label_dtype='float64'"),
    ],
)
def test_a_digit_that_float32_changes_is_flagged(write, row, message):
    path = write(f"x,y\n25000000,0.5\n{row}\n")
    for source, place in (path, "line 3"), (pandas.read_csv(path), "row 1"):
        with pytest.warns(UserWarning, match=f"{place}.*{message}"):
            pr.TableDataset(source)


@pytest.mark.filterwarnings("error")
def test_large_labels_can_be_exact(write):
    assert contents(pr.TableDataset(write("1,20000001\n")))[1] == [[20000001]]
    assert contents(pr.TableDataset(write("1,20240101.0\n"), label_dtype="float64"))[1] == [[20240101]]


def test_a_table_is_never_held_twice(write, monkeypatch):
    path = write(("0.25," * 30 + "cat\n") * 50_000)
    monkeypatch.setattr("paddle_readers.formats.csv.reader.BLOCK_BYTES", 1 << 17)
    monkeypatch.setattr("paddle_readers.datasets.tables.scaling._CELLS_AT_ONCE", 1 << 15)
    load = pr.TableDataset
    tracemalloc.start()
    try:
        table = load(path).scale()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(table) == 50_000 and peak < 1.6 * 50_000 * 30 * 4


def test_a_bad_label_is_found_in_a_later_file(write, tmp_path):
    write("1,1\n2,2\n3,1\n")
    (tmp_path / "b.csv").write_text("1,2\n2,3\n3,x\n")
    with pytest.raises(pr.FormatError, match=r"b\.csv, line 3: column 1"):
        pr.TableDataset(tmp_path)


@pytest.mark.parametrize("kind", ["standard", "minmax"])
def test_scaling_agrees_with_numpy_and_its_statistics_survive_json(kind, monkeypatch):
    monkeypatch.setattr("paddle_readers.datasets.tables.scaling._CELLS_AT_ONCE", 20)
    values = np.random.default_rng(0).normal([5, -300, 1e4, 0], [1, 50, 0.1, 1], (50, 4)).astype(np.float32)
    table = pr.TableDataset(pandas.DataFrame(values, columns=list("abcy")))
    train, test = table.split([0.8, 0.2])
    known, unseen = train["features"].astype(float), test["features"].astype(float)
    offset, spread = (known.mean(0), known.std(0)) if kind == "standard" else (known.min(0), np.ptp(known, 0))
    train = train.scale(kind)
    stats = json.loads(json.dumps(train.stats, allow_nan=False))
    np.testing.assert_allclose(train["features"], (known - offset) / spread, atol=1e-6)
    for scaled in test.scale(stats=stats), test.scale(kind, stats), test.scale().scale(stats=stats):
        np.testing.assert_allclose(scaled["features"], (unseen - offset) / spread, atol=1e-6)
        assert scaled.stats == scaled.subset([0]).stats == stats and (scaled["label"] == test["label"]).all()


def test_statistics_of_an_unscaled_table_serve_either_kind_and_a_constant_is_only_shifted(write):
    train = pr.TableDataset(write("x,c,y\n2,0.5,0\n6,0.5,1\n"))
    numbers = {"mean": [4, 0.5], "std": [2, 0], "min": [2, 0.5], "max": [6, 0.5]}
    assert train.stats == {"kind": None, "features": ["x", "c"], **numbers}
    new = pr.TableDataset(write("C,X\n1.5,8\n"), train.stats["features"])
    assert contents(new.scale(stats=train.stats)) == [[[2, 1]]]
    assert contents(new.scale("minmax", train.stats)) == [[[1.5, 1]]]
    assert contents(new.scale("minmax", {"min": [0, 0], "max": [16, 3]})) == [[[0.5, 0.5]]]


def test_the_statistics_of_a_table_without_a_header_choose_the_features_of_another(write):
    stats = pr.TableDataset(write("2 9 0.5\n6 7 1.5\n"), [1, 0]).scale("minmax").stats
    for source in write("3 8\n"), pandas.DataFrame([[3, 8]]):
        assert contents(pr.TableDataset(source, stats["features"]).scale(stats=stats)) == [[[0.5, 0.25]]]


@pytest.mark.parametrize(
    ("kind", "change", "message"),
    [
        ("robust", {}, "kind is 'robust'"),
        ("standard", {"kind": "minmax"}, "were used for 'minmax'"),
        (None, {"features": ["Width", "Length"]}, "features=train.feature_names"),
        (None, {"std": [1]}, "each of the 2 features"),
        (None, {"mean": [1, None]}, "finite number"),
        ("minmax", {"max": [0, 3]}, "'Length' a spread below 0"),
    ],
)
def test_statistics_that_do_not_fit_are_refused(write, kind, change, message):
    table = pr.TableDataset(write(IRIS))
    with pytest.raises(pr.DataError, match=message):
        table.scale(kind, table.stats | change)


def test_what_is_no_statistics_is_refused(write):
    table = pr.TableDataset(write(IRIS))
    for call, message in [
        (lambda: table.scale(stats=table), r"train\.stats"),
        (lambda: table.scale(table.stats), "stats="),
        (lambda: table.scale(stats={}), "no 'mean'"),
        (lambda: table.subset([]).scale(), "no rows"),
    ]:
        with pytest.raises(pr.DataError, match=message):
            call()
