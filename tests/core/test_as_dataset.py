import os

import numpy as np
import paddle
import pandas as pd
import PIL.Image
import pyarrow as pa
import pytest

import paddle_readers as pr
from paddle_readers.transforms import Resize
from tests.core.routes import assert_every_route_gives, assert_paddles_workers_give, loaded, samples, skipping
from tests.support import Made, Streamed, failing_at, plain

os.environ["HF_HUB_OFFLINE"] = "1"
datasets = pytest.importorskip("datasets")

RECORDS = [{"text": f"line {n}", "label": n % 3, "score": n / 4, "seen": n > 3} for n in range(7)]
TABLES = {
    "list": list,
    "frame": lambda rows: pd.DataFrame(rows, index=range(len(rows), 0, -1)),
    "arrow": lambda rows: pa.concat_tables([pa.Table.from_pylist(rows)[:2], pa.Table.from_pylist(rows)[2:]]),
    "hugging face": datasets.Dataset.from_list,
    "user's dataset": lambda rows: Made(len(rows), lambda index: rows[index]),
}
STREAMS = {
    "hugging face stream": lambda rows: datasets.Dataset.from_list(rows).to_iterable_dataset(),
    "user's stream": lambda rows: Streamed(len(rows), lambda index: rows[index]),
}
KINDS = {**TABLES, **STREAMS}


@pytest.mark.parametrize("kind", KINDS)
def test_records_stay_dicts_on_every_route(kind):
    source = KINDS[kind](RECORDS)
    dataset = pr.as_dataset(source)
    assert dataset.field_names == ("text", "label", "score", "seen")
    assert samples(dataset) == loaded(dataset, num_workers=2) == RECORDS
    assert loaded(dataset, num_workers=2, worker_type="thread") == RECORDS
    assert_paddles_workers_give(dataset, RECORDS)


@pytest.mark.parametrize("kind", [kind for kind in TABLES if kind != "user's dataset"])
def test_a_wrapped_table_can_be_pickled(kind):
    assert_every_route_gives(pr.as_dataset(TABLES[kind](RECORDS)), RECORDS)


@pytest.mark.parametrize(
    "source",
    [
        [],
        Made(0),
        Streamed(0),
        pd.DataFrame(RECORDS)[:0],
        pa.Table.from_pylist(RECORDS)[:0],
        datasets.Dataset.from_list(RECORDS).select([]),
    ],
)
def test_no_records_are_an_empty_dataset_that_takes_any_verb(source):
    dataset = pr.as_dataset(source)
    assert loaded(dataset.map(len, "text").filter(bool, "label").select("text")) == []


@pytest.mark.parametrize("kind", KINDS)
def test_gaps_can_be_filtered_out(kind):
    rows = [{"n": 0, "text": "a"}, {"n": 1, "text": None}, {"n": 2, "text": "c"}]
    assert loaded(pr.as_dataset(KINDS[kind](rows)).filter(lambda text: text is not None, "text")) == rows[::2]


def test_gaps_are_the_bad_samples_however_many_they_are():
    good, errors = skipping(pr.as_dataset([{"text": "a"}, {"text": None}, {"text": None}]))
    assert (good, [error.index for error in errors]) == ([{"text": "a"}], [1, 2])


def test_tuples_stay_tuples_of_numbered_fields():
    dataset = pr.as_dataset([([1, 2], "a"), ([3, 4], "b")])
    assert dataset.field_names == ("field_0", "field_1")
    assert_every_route_gives(dataset, [[[1, 2], "a"], [[3, 4], "b"]])


def test_a_series_goes_by_position_and_not_by_its_index():
    assert samples(pr.as_dataset(pd.Series([10, 20, 30], index=[2, 0, 1]))) == [[10], [20], [30]]


def test_a_tensor_dataset_gives_numpy_values():
    dataset = pr.as_dataset(paddle.io.TensorDataset([paddle.ones([3, 2]), paddle.arange(3)]))
    assert isinstance(dataset[0][0], np.ndarray)
    assert loaded(dataset, num_workers=2) == [[[1, 1], n] for n in range(3)]


@pytest.mark.parametrize("format", ["numpy", "pandas", "arrow"])
def test_a_hugging_face_format_keeps_its_choice_of_columns(format):
    source = datasets.Dataset.from_list(RECORDS).with_format(format, columns=["label"])
    assert loaded(pr.as_dataset(source)) == [{"label": row["label"]} for row in RECORDS]


def test_a_hugging_face_transform_is_applied():
    source = datasets.Dataset.from_dict({"n": [1, 2]}).with_transform(lambda rows: {"m": [-n for n in rows["n"]]})
    assert loaded(pr.as_dataset(source)) == [{"m": -1}, {"m": -2}]


def test_hugging_face_datasets_with_other_classes_cannot_be_joined():
    def labelled(*names):
        features = datasets.Features({"label": datasets.ClassLabel(names=list(names))})
        return datasets.Dataset.from_dict({"label": [0, 1]}, features)

    with pytest.raises(pr.DataError, match="classes"):
        pr.concat([labelled("cat", "dog"), labelled("dog", "cat")])


@pytest.mark.parametrize("kind", [Made, Streamed])
@pytest.mark.parametrize(("key", "form"), [(0, tuple), (-2, tuple), ("field_0", tuple), ("photo", dict), (0, dict)])
def test_a_role_by_name_or_position_lets_transforms_find_a_picture(kind, key, form):
    def make(index):
        values = PIL.Image.new("RGB", (8, 4)), np.zeros((4, 8, 3))
        return values if form is tuple else dict(zip(("photo", "other"), values, strict=True))

    photo, other = next(iter(pr.as_dataset(kind(2, make), {key: "image"}).transform(Resize(2)).as_tuples()))
    assert (photo.shape, other.shape) == ((2, 4, 3), (4, 8, 3))


@pytest.mark.parametrize("kind", [Made, Streamed])
@pytest.mark.parametrize(("roles", "most"), [(None, []), ({0: "image"}, [0])])
def test_no_more_than_a_first_sample_is_read(kind, roles, most):
    read = []
    pr.as_dataset(kind(100, lambda index: (np.zeros((2, 2)), read.append(index) or 0)), roles)
    assert read == most


@pytest.mark.parametrize("kind", [Made, Streamed])
def test_writing_to_a_sample_never_reaches_the_source(kind):
    array, picture, tensor = np.zeros(2), PIL.Image.new("L", (1, 1)), paddle.zeros([2])
    row = {"array": array, "list": [0], "nested": {"pair": (array, [0])}, "picture": picture, "tensor": tensor}

    def scribble(row):
        row["array"][0] = row["list"][0] = row["nested"]["pair"][0][1] = row["nested"]["pair"][1][0] = 9
        row["tensor"][0] = 9
        row["picture"].putpixel((0, 0), 9)
        return 0

    assert len(list(pr.as_dataset(kind(1, lambda index: row)).map(scribble))) == 1
    assert (array.tolist(), row["list"], row["nested"]["pair"][1], tensor.tolist()) == ([0, 0], [0], [0], [0, 0])
    assert picture.getpixel((0, 0)) == 0


@pytest.mark.parametrize("kind", ["columns", "frame", "source"])
def test_writing_inside_a_value_never_reaches_the_columns(kind):
    pair, mixed, picture = (np.zeros(2), [0]), ["name", np.zeros(2)], PIL.Image.new("L", (1, 1))
    columns = {"record": [{"pair": pair, "mixed": mixed, "picture": picture}]}

    class Records(pr.Source):
        def read(self, part):
            yield columns

    def scribble(record):
        record["pair"][0][0] = record["pair"][1][0] = record["mixed"][1][0] = 9
        record["picture"].putpixel((0, 0), 9)
        return 0

    source = {"columns": columns, "frame": pd.DataFrame(columns), "source": Records()}[kind]
    assert len(list(pr.as_dataset(source).map(scribble, "record"))) == 1
    assert (pair[0].tolist(), pair[1], mixed[1].tolist(), picture.getpixel((0, 0))) == ([0, 0], [0], [0, 0], 0)


@pytest.mark.parametrize("kind", ["frame", "arrow", "hugging face"])
def test_writing_to_a_column_never_reaches_the_table(kind):
    rows = [{"n": n, "ids": [n]} for n in range(3)]
    dataset = pr.as_dataset(TABLES[kind](rows))

    def scribble(columns):
        columns["n"][0] = columns["ids"][0][0] = 9
        return columns

    assert plain(dataset.map(scribble, batched=True)[0]) == {"n": 9, "ids": [9]}
    assert samples(dataset) == rows


def test_a_bad_sample_is_named_and_can_be_skipped():
    dataset = pr.as_dataset(Made(6, failing_at(4)))
    with pytest.raises(pr.SampleError, match="sample 4: KeyError"):
        loaded(dataset)
    good, errors = skipping(dataset)
    assert (good, [error.index for error in errors]) == ([[0], [1], [2], [3], [5]], [4])


def test_a_record_with_other_keys_is_named():
    with pytest.raises(pr.SampleError, match=r"sample 2: it has the keys \['m'\]"):
        loaded(pr.as_dataset([{"n": 0}, {"n": 1}, {"m": 2}]))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: pr.as_dataset("train.csv"), "CSVDataset"),
        (lambda: pr.as_dataset(row for row in RECORDS), "only once"),
        (lambda: pr.as_dataset(datasets.DatasetDict(train=datasets.Dataset.from_list(RECORDS))), r"source\['train'\]"),
        (lambda: pr.as_dataset(pd.DataFrame([[1, 2]], columns=["a", "a"])), "one name"),
        (lambda: pr.as_dataset(RECORDS, {"photo": "image"}), "no field 'photo'"),
        (lambda: pr.as_dataset(RECORDS, {"text": "photo"}), "must be one of"),
        (lambda: pr.as_dataset(RECORDS, ["image"]), "name or position"),
    ],
)
def test_a_wrong_argument_is_explained(make, message):
    with pytest.raises(pr.DataError, match=message):
        make()


def test_a_dict_of_columns_keeps_pythons_values_as_other_records_do():
    rows = pr.as_dataset({"ids": [[1, 2], [3], None]}).filter(lambda ids: ids is not None, "ids")
    assert plain(rows.map(lambda ids: [101] + ids, "ids")["ids"]) == [[101, 1, 2], [101, 3]]  # noqa: RUF005


def test_materialize_keeps_the_digits_that_a_later_map_needs():
    times = pr.as_dataset([{"time": 1.7e9 + step} for step in range(3)]).materialize()
    assert times.map(lambda time: time - 1.7e9, "time")["time"].tolist() == [0, 1, 2]
    assert times.fetch([0])["time"].dtype == np.float32


def test_a_nan_in_a_frame_is_a_gap():
    ages = pr.as_dataset(pd.DataFrame({"age": [22.0, np.nan, 4.5]}))
    assert ages.filter(lambda age: age is not None, "age")["age"].tolist() == [22, 4.5]


@pytest.mark.parametrize("mode", ["P", "CMYK"])
def test_a_pillow_image_gives_its_colours_and_a_mask_its_indices(mode):
    picture = PIL.Image.new("RGB", (2, 2), (255, 0, 51))
    image, mask = pr.as_dataset([(picture.convert(mode), picture.quantize())], roles={0: "image", 1: "mask"})[0]
    assert (image[0, 0].tolist(), mask.tolist()) == ([255, 0, 51], [[0, 0], [0, 0]])
