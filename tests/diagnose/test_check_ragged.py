from functools import partial

import numpy as np
import paddle
import PIL.Image
import pytest

import paddle_readers as pr
from paddle_readers.diagnose.runs import Runs
from paddle_readers.schema import Spec
from tests.diagnose.declared import Declared
from tests.support import Made, Streamed

LENGTHS = [3, 3, 0, 3, 5, 3, 3, 1]  # Most are alike, so that the others would be odd if nothing padded them.
ODD = [2, 4, 7]
RECORDS = [{"ids": [7] * length, "label": place % 2} for place, length in enumerate(LENGTHS)]


def pair(index):
    return RECORDS[index]["ids"], RECORDS[index]["label"]


def stream():
    return pr.from_reader(lambda: iter(RECORDS))


SOURCES = {
    "fields": lambda: pr.Dataset({key: [record[key] for record in RECORDS] for key in ("ids", "label")}),
    "dicts": lambda: pr.as_dataset(RECORDS),
    "a user's pairs": lambda: Made(8, pair),
    "a user's stream": lambda: Streamed(8, RECORDS.__getitem__),
    "filter": lambda: stream().filter(lambda sample: True),
    "flat_map": lambda: stream().flat_map(lambda sample: [sample]),
    "mix": lambda: pr.mix([stream()]),
}
each_source = pytest.mark.parametrize("make", SOURCES.values(), ids=SOURCES)


def indices(report):
    return [problem.index for problem in report.problems]


@each_source
@pytest.mark.parametrize("collate_fn", [pr.pad_collate, partial(pr.pad_collate, fields=[0]), lambda samples: samples])
def test_a_loader_that_pads_has_nothing_wrong(make, collate_fn):
    report = pr.check(pr.DataLoader(make(), batch_size=4, collate_fn=collate_fn))
    assert (report.samples, report.problems, report.warnings) == (8, [], [])
    assert (report.fields[0].dtype, report.fields[0].shape) == ("int64", (3,))


@each_source
@pytest.mark.parametrize("collate_fn", [None, pr.to_arrays, partial(pr.pad_collate, fields=[1])])
def test_odd_lengths_are_problems_where_nothing_pads_them(make, collate_fn):
    assert indices(pr.check(pr.DataLoader(make(), batch_size=4, collate_fn=collate_fn))) == ODD


@pytest.mark.parametrize("loader", [pr.DataLoader, paddle.io.DataLoader])
@pytest.mark.parametrize(("size", "odd"), [(None, []), (2, ODD)])
def test_a_loader_that_makes_no_batches_needs_no_common_shape(loader, size, odd):
    assert indices(pr.check(loader(Made(8, lambda index: np.ones(LENGTHS[index])), batch_size=size))) == odd


def test_padding_excuses_neither_nan_nor_another_axis():
    values = [[0.5], [0.5, np.nan], [[0.5]], [0.5] * 3, []]
    report = pr.check(pr.DataLoader(Made(5, lambda index: (values[index], 0)), batch_size=2, collate_fn=pr.pad_collate))
    assert [(problem.index, problem.cause) for problem in report.problems] == [(1, "NaN"), (2, "varying shape")]
    assert report.warnings == []  # Python's floats are padded as float32.


def test_a_users_collate_fn_is_trusted_with_objects_and_lists_of_arrays():
    def sample(index):
        return PIL.Image.new("L", (2, 2)), [np.zeros(2, "float32")] * index, None if index == 3 else 0

    assert indices(pr.check(pr.DataLoader(Made(5, sample), batch_size=2, collate_fn=lambda samples: samples))) == [3]


def test_an_empty_list_among_lists_of_words_is_no_problem():
    assert pr.check(pr.as_dataset([{"words": ["a"]}, {"words": []}, {"words": ["b", "c"]}])).ok


def detections(boxes, labels):
    return pr.Dataset(
        {
            "boxes": pr.Field(boxes, Declared(Spec(shape=(None, 4), dtype="float32", fill=0))),
            "labels": pr.Field(labels, Declared(Spec(shape=(None,), dtype="int64", fill=-1, classes=("cat", "dog")))),
        }
    )


@pytest.mark.parametrize(
    "wrap",
    [
        lambda dataset: dataset,
        lambda dataset: dataset.map(lambda boxes, labels: (boxes * 2, labels)),
        lambda dataset: pr.mix([dataset]).filter(lambda boxes, labels: True),
        lambda dataset: pr.mix([dataset]).flat_map(lambda boxes, labels: [(boxes, labels)]),
    ],
    ids=["plain", "map", "filter", "flat_map"],
)
def test_a_field_declared_ragged_needs_no_collate_fn_and_has_its_classes_counted(wrap):
    boxes, labels = [[[0, 0, 1, 1]] * n for n in LENGTHS], [[place % 2] * n for place, n in enumerate(LENGTHS)]
    report = pr.check(wrap(detections(boxes, labels)))
    assert (report.samples, report.problems, report.warnings) == (8, [], [])
    assert report.fields[1].classes == {"cat": 11, "dog": 10}


def test_only_the_declared_axis_of_a_ragged_field_may_vary():
    [problem] = pr.check(detections([[[0] * 4], [[0] * 5], [[0] * 4] * 2], [[0], [1], [0, 0]])).problems
    assert problem.index == 1 and "declared as (None, 4)" in problem.message


def test_lengths_with_no_usual_one_are_a_warning_however_many_there_are():
    report = pr.check(pr.Dataset({"ids": [np.zeros(length, "int8") for length in range(1, 1201)]}))
    assert report.ok and "over 1,000 shapes, from (1,) to (1200,)" in report.warnings[0]


def test_runs_keep_any_numbers():
    numbers, runs = np.flatnonzero(np.random.default_rng(0).random(500) < 0.8), Runs()
    for piece in np.array_split(numbers, 70):
        runs.extend(Runs.of(piece))
    assert (list(runs), len(runs)) == (numbers.tolist(), len(numbers))
