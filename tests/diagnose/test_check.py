import importlib
import itertools
import json
import os

import numpy as np
import PIL.Image
import pytest

import paddle_readers as pr
from tests.support import Made, Streamed, failing_at

GOOD = np.zeros((2, 3), "float32")


def test_a_good_dataset_is_summarised():
    labels = pr.Field(["cat", "dog", "cat"] * 20, pr.decoders.Label())
    report = pr.check(pr.Dataset({"x": np.arange(120, dtype="float32").reshape(60, 2), "label": labels}))
    x, label = report.fields
    assert (report.ok, report.samples, report.warnings) == (True, 60, [])
    assert (x.dtype, x.shape, x.min, x.max, label.classes) == ("float32", (2,), 0, 119, {"cat": 40, "dog": 20})
    assert "cat: 40, dog: 20" in str(report)


BAD = {
    3: (np.array([{}]), "dtype object"),
    40: (PIL.Image.new("L", (2, 2)), "PIL image"),
    41: (None, "None"),
    50: (GOOD + np.nan, "NaN"),
    60: (GOOD[:1], r"shape (1, 3), but most have (2, 3)"),
    99: (GOOD.astype("int32"), "int32, but most are float32"),
}


def sample(index):
    return BAD[index][0] if index in BAD else GOOD, index % 2


@pytest.mark.parametrize(
    ("source", "field"),
    [
        (Made(100, sample), 0),
        (Streamed(100, sample), 0),
        (pr.DataLoader(Made(100, lambda index: dict(zip("xy", sample(index), strict=True)))), "x"),
        (lambda: map(sample, range(100)), "field_0"),
        (pr.Dataset({"x": range(100)}).map(lambda index: sample(index)[0], "x"), "x"),
    ],
)
def test_it_catches_what_the_first_sample_hides(source, field):
    report = pr.check(source)
    assert (report.ok, report.samples) == (False, 100)
    assert [(problem.index, problem.field) for problem in report.problems] == [(index, field) for index in BAD]
    assert all(BAD[problem.index][1] in problem.message for problem in report.problems)
    assert [problem.index for problem in pr.check(source, limit=41).problems] == [3, 40]


def test_every_exception_is_listed_and_grouped_by_cause():
    report = pr.check(Made(300, failing_at(*range(0, 300, 2))))
    assert [problem.index for problem in report.problems] == list(range(0, 300, 2))
    assert "KeyError (150):" in str(report)
    assert "296, 298" in str(report)
    assert len(json.loads(report.to_json())["problems"]) == 150


def test_a_sample_with_other_fields_or_none_is_a_problem():
    assert [problem.index for problem in pr.check([(1, 2), (1,), None, (1, 2)]).problems] == [1, 2]


def test_what_ends_the_reading_is_a_problem_too():
    assert [problem.index for problem in pr.check(Streamed(9, failing_at(4))).problems] == [4]
    [crash] = pr.check(Made(9, lambda index: os._exit(1) if index == 4 else index)).problems
    assert "loading sample 4" in crash.message
    assert not pr.check([]).ok


@pytest.mark.parametrize(
    ("make", "warning"),
    [
        (lambda i: (GOOD, np.float32(i % 2)), "class labels"),
        (lambda i: (np.zeros(3), 0), "float64"),
        (lambda i: (np.zeros((8, 8, 3), "uint8"), 0), "HWC"),
        (lambda i: ([1, 2, 3], 0), "transpose"),
        (lambda i: [1, 2, 3], "transpose"),
        (lambda i: (GOOD, float(i)), "class labels"),
    ],
)
def test_likely_mistakes_are_warnings(make, warning):
    report = pr.check(Made(6, make))
    assert (report.ok, len(report.warnings)) == (True, 1)
    assert warning in report.warnings[0]


def test_an_endless_source_stops_at_the_bound(monkeypatch):
    monkeypatch.setattr(importlib.import_module("paddle_readers.diagnose.check"), "MAX_UNSIZED", 1000)
    endless = pr.GeneratorDataset(itertools.count, "n")
    assert "1,000 samples, so it may be endless" in pr.check(endless).problems[0].message
    assert pr.check(endless, limit=5).ok
    assert pr.check(endless.take(3).repeat()).samples == 3


def test_users_text_stays_text_in_html():
    html = pr.check([{"<b>": 1}, {"<b>": None}, {"<script>": 1}, {"<b>": 1}])._repr_html_()
    assert "&lt;script&gt;" in html
    assert "<script>" not in html


def test_terminal_escapes_and_dollars_in_names_stay_text():
    labels = pr.Field(["\x1b[2J$5-$10", "b"], pr.decoders.Label())
    report = pr.check(pr.Dataset({"label": labels, "x": pr.Field(["\x1b[31m.jpg", "\x07.jpg"], pr.decoders.Image())}))
    sound = pr.check(pr.Dataset({"label": labels}))
    assert "\\x1b[31m.jpg" in str(report) and "\\x1b[2J$5-$10: 1" in str(sound)
    assert f"{report}{sound}".replace("\n", "").isprintable()
    assert sound._repr_html_().startswith('<div class="tex2jax_ignore mathjax_ignore">')


def test_classes_too_many_to_print_still_show_their_balance():
    assert "(30 classes, with 2 to 9 each)" in str(pr.check(pr.Dataset({"label": [*range(30)] * 2 + [29] * 7})))


def test_a_report_of_many_problems_stays_short():
    report = pr.check(pr.Dataset({"x": np.full(5000, np.nan, "float32")}))
    assert len(report.problems) == 5000 and len(str(report)) < 2000 and "4,795 more" in str(report)


def test_indices_are_places_in_the_users_data_whatever_is_shuffled_batched_or_left_out():
    source = Made(20, lambda index: np.float32([np.nan if index in (2, 11) else 1 / (index - 3)]))
    dataset = pr.GeneratorDataset(source, "x")
    for stream in (dataset, dataset.shuffle(5), dataset.batch(3).repeat()):
        report = pr.check(stream)
        assert (report.samples, [problem.index for problem in report.problems]) == (20, [2, 3, 11])


def test_a_short_last_batch_is_no_problem():
    def pairs():
        return ((GOOD, index) for index in range(5))

    assert pr.check(pr.GeneratorDataset(pairs, ["x", "y"]).batch(2).take(3)).ok
    report = pr.check(pr.batch(pairs, 2))
    assert (report.ok, report.samples, report.fields[0].shape) == (True, 5, (2, 3))


def test_the_samples_before_a_generators_exception_are_checked():
    report = pr.check(Streamed(9, lambda index: np.nan if index == 1 else 1 / (index - 4)))
    assert [(problem.index, problem.cause) for problem in report.problems] == [(1, "NaN"), (4, "ZeroDivisionError")]


@pytest.mark.parametrize("wrap", [lambda once: pr.GeneratorDataset(once, "n"), lambda once: lambda: once])
def test_a_source_that_gives_one_pass_only_is_a_problem(wrap):
    report = pr.check(wrap(iter([1, 2])))
    assert (report.samples, [problem.cause for problem in report.problems]) == (2, ["one pass only"])
