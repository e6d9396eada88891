import datetime
import decimal
import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

import paddle_readers as pr
from paddle_readers.datasets.recognition.paths import open_path
from paddle_readers.formats.parquet import groups
from paddle_readers.formats.parquet.footers import Footer
from tests.support import plain


def write(path, columns, **options):
    pq.write_table(pa.table(columns), path, **options)
    return path


def test_what_pandas_wrote(tmp_path):
    frame = pd.DataFrame(
        {
            "kind": pd.Categorical(["b", None, "a"]),
            "id": pd.array([2**53 + 1, None, 3], "Int64"),
            "when": pd.to_datetime(["2024-01-01 00:00:00.000000001"] * 3, utc=True),
            "price": [decimal.Decimal("0.10")] * 3,
            "day": [datetime.date(2024, 2, 29)] * 3,
            "x": [0.1, 0.2, 0.3],
            "a.b": [True, False, True],
        },
        index=[9, 4, 7],
    )
    frame.to_parquet(tmp_path / "a.parquet")
    assert list(pr.Parquet(tmp_path)) == frame.astype(object).where(frame.notna(), None).to_dict("records")
    assert plain(list(pr.Parquet(tmp_path, ["__index_level_0__", "a.b"]).as_tuples()))[0] == [9, True]


@pytest.mark.parametrize(
    "index", [pd.RangeIndex(10, 4, -2, name="id"), pd.Index([10, 8, 7], name="id"), pd.Index(["a", "b", "c"])]
)
def test_an_index_that_says_something_is_a_column(tmp_path, index):
    pd.DataFrame({"x": [1, 2, 3]}, index).to_parquet(tmp_path / "a.parquet", row_group_size=2)
    assert [row[index.name or "__index_level_0__"] for row in pr.Parquet(tmp_path)] == list(index)


def test_the_folders_of_partitions_are_columns(tmp_path):
    frame = pd.DataFrame({"n": [0, 1, 2], "year": [2023, 2024, 2024], "code": ["007", "a/西 安", None]})
    frame.to_parquet(tmp_path / "data", partition_cols=["year", "code"])
    rows = sorted(pr.Parquet(tmp_path / "data").as_tuples())
    assert rows == [(0, 2023, "007"), (1, 2024, "a/西 安"), (2, 2024, None)]
    assert [row["year"] for row in pr.Parquet(tmp_path / "data" / "*/*/*.parquet", ["year"])] == [2023, 2024, 2024]


@pytest.mark.filterwarnings("ignore:Skipped")
def test_what_hugging_face_wrote(tmp_path):
    datasets = pytest.importorskip("datasets")
    Image.new("RGB", (6, 4), "red").save(picture := io.BytesIO(), "PNG")
    files = [{"bytes": picture.getvalue(), "path": "red.png"}, {"bytes": b"junk", "path": "junk.png"}]
    columns = {"image": files, "label": [1, 0], "ids": [[1, 2], [3]], "qa": [{"q": "?", "at": [1]}] * 2}
    made = datasets.Dataset.from_dict(columns).cast_column("label", datasets.ClassLabel(names=["cat", "dog"]))
    made.cast_column("image", datasets.Image()).to_parquet(tmp_path / "a.parquet")

    rows = pr.Parquet(tmp_path)
    assert plain(list(rows)) == [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    assert rows.classes == ["cat", "dog"]
    small = pr.decoders.Image(size=2)
    resized = open_path(tmp_path).transform(pr.transforms.Resize((2, 2)))
    for decoded in (pr.Parquet(tmp_path, decoders={"image": small}), rows.map(small, "image"), resized):
        loader = pr.DataLoader(decoded, batch_size=2, on_error="skip", num_workers=0)
        [batch] = loader
        assert batch["image"].shape == [1, 3, 2, 2] and batch["image"][0, :, 0, 0].tolist() == [1, 0, 0]
        assert "sample 1, field 'image': junk.png" in str(loader.errors[0])


@pytest.mark.parametrize("group_size", [1, 5])
def test_a_value_does_not_depend_on_its_neighbours(tmp_path, group_size):
    columns = {
        "small": pa.array([1, None, 3, 4, 65535], pa.uint16()),
        "hash": pa.array([1, 2**64 - 1, None, 4, 5], pa.uint64()),
        "ids": pa.array([[1], None, [], [2, None], [3, 4]], pa.list_(pa.int32())),
        "boxes": pa.array([[[1, 2], [3, 4]], [], [[1], [2, 3]], [None], None], pa.large_list(pa.list_(pa.float64()))),
        "pair": pa.array([[1, 2]] * 5, pa.list_(pa.float32(), 2)),
    }
    rows = list(pr.Parquet(write(tmp_path / "a.parquet", columns, row_group_size=group_size)))
    assert plain(rows) == pa.table(columns).to_pylist()
    assert [value.dtype.name for value in rows[0].values()] == ["int32", "int64", "int32", "float64", "float32"]
    assert rows[0]["boxes"].shape == (2, 2) and rows[2]["ids"].dtype == np.int32 and rows[0]["ids"].flags.writeable


def test_files_may_store_the_same_columns_differently(tmp_path):
    write(tmp_path / "0.parquet", {"n": [1], "s": ["a"]})
    write(tmp_path / "1.parquet", {"s": pa.array(["b"], pa.large_string()), "n": [2.0]})
    write(tmp_path / "2.parquet", {"n": pa.array([3], pa.int8()), "s": [None]})
    write(tmp_path / "3.parquet", {"n": pa.array([], pa.int8()), "s": []})
    for shuffles in (False, True):
        rows = sorted(pr.Parquet(tmp_path, shuffle_files=shuffles).as_tuples())
        assert rows == [(1, "a"), (2, "b"), (3, None)] and {type(n) for n, _ in rows} == {np.int64}


@pytest.mark.parametrize(
    ("second", "reason"),
    [
        ({"s": ["b"]}, "lacks the column 'n' of .*0.parquet. Pass columns="),
        ({"n": [2], "s": ["b"], "more": [1]}, "column 'more' is not in"),
        ({"n": ["2"], "s": ["b"]}, "'n' holds text, but numbers in"),
        ({"n": [2.5], "s": ["b"]}, "'n': 2.5 cannot be held as int64"),
    ],
)
def test_files_with_other_columns_are_refused(tmp_path, second, reason):
    write(tmp_path / "0.parquet", {"n": [1], "s": ["a"]})
    write(tmp_path / "1.parquet", second)
    with pytest.raises(pr.FormatError, match=f"1.parquet: .*{reason}"):
        list(pr.Parquet(tmp_path))
    assert list(pr.Parquet(tmp_path, ["s"])) == [{"s": "a"}, {"s": "b"}]


def test_unknown_columns_are_refused_with_the_real_ones(tmp_path):
    write(tmp_path / "a.parquet", {"n": [1]})
    with pytest.raises(pr.FormatError, match=r"no column 'm'. Its columns are \['n'\]"):
        pr.Parquet(tmp_path, ["m"])
    with pytest.raises(pr.DataError, match="no field 'm'"):
        pr.Parquet(tmp_path, decoders={"m": str})
    with pytest.raises(pr.DataError, match="each once"):
        pr.Parquet(tmp_path, ["n", "n"])


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda data: b"", "not a Parquet file: it is empty"),
        (lambda data: b"a,b\n1,2\n" * 9, "not a Parquet file: it starts with b'a,b"),
        (lambda data: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (lambda data: data[:-50], "footer is damaged or cut short"),
        (lambda data: data[:4] + bytes(20) + data[24:], "rows 1 to 500 is damaged"),
        (lambda data: data[:900] + b"?" + data[901:], "rows 1 to 500 is damaged"),
    ],
)
def test_a_damaged_file_is_named_even_when_skipping(tmp_path, damage, reason):
    path = write(tmp_path / "a.parquet", {"n": range(1000)}, row_group_size=500, write_page_checksum=True)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(pr.FormatError, match=f"a.parquet: .*{reason}"):
        list(pr.DataLoader(pr.Parquet(path), batch_size=10, on_error="skip"))


def test_shuffling_files_shuffles_whole_row_groups(tmp_path):
    for part in range(2):
        write(tmp_path / f"{part}.parquet", {"n": range(30 * part, 30 * part + 30)}, row_group_size=3)
    reader = pr.Parquet(tmp_path, shuffle_files=True, with_key=True).reader(seed=0)
    first, second = list(reader()), list(reader())
    order = np.array([row["n"] for row in first]).reshape(20, 3)
    assert first != second and sorted(order.flat) == list(range(60)) and (np.diff(order) == 1).all()
    assert np.count_nonzero(np.diff(order[:, 0] // 30)) > 1
    assert all(row["key"].endswith(f"{row['n'] // 30}.parquet:{row['n'] % 30 + 1}") for row in first)


@pytest.fixture
def reads(monkeypatch):
    """The size of each read of a row group's bytes."""
    sizes = []

    class Counted(io.FileIO):
        def read(self, size=-1):
            sizes.append(size)
            return super().read(size)

    monkeypatch.setattr(Footer, "reopened", lambda footer, spans=(): Counted(str(footer.file)))
    return sizes


def test_a_row_group_is_one_read_of_the_asked_columns(tmp_path, reads):
    rng = np.random.default_rng(0)
    path = write(tmp_path / "a.parquet", {name: rng.random(20_000) for name in "abcdefgh"}, row_group_size=10_000)
    assert len(list(pr.Parquet(path, ["c", "b"]))) == 20_000
    assert len(reads) == 2 and sum(reads) < 0.26 * path.stat().st_size


def test_a_huge_row_group_is_read_a_little_at_a_time(tmp_path, reads, monkeypatch):
    monkeypatch.setattr(groups, "FETCHED_BYTES", 200_000)
    values = np.random.default_rng(0).random(200_000)
    path = write(tmp_path / "a.parquet", {"x": values}, use_dictionary=False, data_page_size=50_000)
    batches = [batch["x"].numpy() for batch in pr.DataLoader(pr.Parquet(path), batch_size=50_000)]
    assert np.array_equal(np.concatenate(batches), values) and max(reads) <= 200_000
