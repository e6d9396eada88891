import json
import pickle
import shutil

import numpy as np
import pytest

import paddle_readers as pr
from tests.core.routes import skipping
from tests.datasets.annotated.labelled import picture

LEFT, RIGHT = [[2, 4], [12, 4], [12, 10], [2, 10]], [[25, 15], [30, 14], [35, 15], [35, 25], [25, 25]]


def region(text="word", points=LEFT, **others):
    return {"transcription": text, "points": points, **others}


def listed(folder, *lines, prefix=""):
    for number in range(len(lines)):
        picture(folder / f"{number}.png")
    labels = [line if isinstance(line, str) else json.dumps(line, ensure_ascii=False) for line in lines]
    text = "".join(f"{prefix}{number}.png\t{label}\n" for number, label in enumerate(labels))
    (folder / "Label.txt").write_text(text, "utf-8")
    return folder / "Label.txt"


def test_polygons_follow_the_size_and_are_all_as_long_as_the_longest(tmp_path):
    dataset = pr.OCRDetection(listed(tmp_path, [region("0012")], [region("文 字", RIGHT)], [], ""), size=(20, 120))
    _, polygons, texts, ignored = dataset[0]
    assert polygons.tolist() == [[[4, 2], [24, 2], [24, 5], [4, 5], [4, 5]]]
    assert (polygons.dtype, ignored.dtype, texts, dataset[1][2]) == (np.float32, bool, ["0012"], ["文 字"])
    for row in (2, 3):
        _, polygons, texts, ignored = dataset[row]
        assert (polygons.shape, texts, ignored.shape) == ((0, 5, 2), [], (0,))


def test_unreadable_and_difficult_regions_are_ignored(tmp_path):
    regions = [region("###"), region("*"), region(difficult=True), region(difficult=False), region("#"), region("")]
    assert pr.OCRDetection(listed(tmp_path, regions))[0][3].tolist() == [True, True, True, False, False, False]


def test_a_line_that_pandas_quoted(tmp_path):
    quoted = json.dumps([region('a "b"'), region("")]).replace('"', '""')
    assert pr.OCRDetection(listed(tmp_path, f'"{quoted}"'))[0][2] == ['a "b"', ""]


def test_a_text_leaves_with_its_polygon(tmp_path):
    dataset = pr.OCRDetection(listed(tmp_path, [region("###"), region("middle", RIGHT)], [region()]))
    (_, polygons, texts, ignored), (_, _, none, _) = dataset.transform(pr.transforms.CenterCrop(20))
    assert (polygons[:, 0].tolist(), texts, ignored.tolist(), none) == ([[5, 5]], ["middle"], [False], [])


ROUTES = {
    "plain": lambda dataset: (dataset, {"num_workers": 0}),
    "threads": lambda dataset: (dataset, {"num_workers": 2, "worker_type": "thread"}),
    "processes": lambda dataset: (dataset, {"num_workers": 2, "worker_type": "process"}),
    "pickled": lambda dataset: (pickle.loads(pickle.dumps(dataset)), {}),
    "flipped": lambda dataset: (dataset.transform(pr.transforms.RandomHorizontalFlip(1)), {}),
    "cached": lambda dataset: (dataset.cache(), {}),
    "materialized": lambda dataset: (dataset.materialize(), {}),
    "mapped": lambda dataset: (dataset.map(lambda sample: sample), {}),
    "filtered": lambda dataset: (dataset.filter(lambda sample: True), {}),
    "joined": lambda dataset: (dataset.subset([0]) + dataset.subset(range(1, 6)), {}),
    "padded": lambda dataset: (dataset, {"collate_fn": pr.pad_collate}),
    "own collate_fn": lambda dataset: (dataset, {"collate_fn": lambda samples: pr.pad_collate(samples, {3: True})}),
}


@pytest.mark.parametrize("route", ROUTES)
def test_batches_in_which_the_first_or_every_picture_has_no_region(tmp_path, cache_dir, route):
    file = listed(tmp_path, [], [], [], [region("a"), region("b")], [region("c")], [])
    dataset, options = ROUTES[route](pr.OCRDetection(file, size=8))
    batches = list(pr.DataLoader(dataset, batch_size=2, **options))
    assert [batch[2] for batch in batches] == [[[], []], [[], ["a", "b"]], [["c"], []]]
    assert {type(texts) for batch in batches for texts in batch[2]} == {list}
    assert [list(batch[1].shape) for batch in batches] == [[2, 0, 4, 2], [2, 2, 4, 2], [2, 1, 4, 2]]
    assert batches[1][3].numpy().tolist() == [[True, True], [False, False]]
    assert all(isinstance(sample[2], list) for sample in dataset.reader()())


def test_a_stream_and_lists_of_a_users_own_are_batched_alike(tmp_path):
    dataset = pr.OCRDetection(listed(tmp_path, [], [region("a")]), size=8)
    assert sorted(batch[2] for batch in pr.DataLoader(pr.mix([dataset]), batch_size=1)) == [[[]], [["a"]]]
    capitals = dataset.map(lambda texts: [text.upper() for text in texts], "texts")
    assert next(iter(pr.DataLoader(capitals, batch_size=2)))[2] == [[], ["A"]]


@pytest.mark.parametrize("prefix", ["photos/", "photos\\", "old name/"])
def test_ppocrlabels_paths_start_with_the_folders_name(tmp_path, prefix):
    file = listed(tmp_path / "photos", [region()], prefix=prefix)
    inside, wrapped = (
        shutil.make_archive(tmp_path / name, "zip", *folders)
        for name, folders in (("a", [file.parent]), ("b", [tmp_path, "photos"]))
    )
    for arguments in ([file], [file, file.parent], [f"{inside}/Label.txt"], [f"{wrapped}/photos/Label.txt"]):
        assert pr.OCRDetection(*arguments)[0][2] == ["word"]


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ([region(), region(points=LEFT[:2])], "region 2: it has 2 point"),
        ([region(points=[1, 2, 3, 4, 5, 6])], "region 1: its points are"),
        ([region(points=[[0, float("nan")]] * 4)], "region 1: .* not a finite number"),
        ([region(points=[[0, 0]] * 1001)], "region 1: .* limit is 1,000"),
        ([{"points": LEFT}], 'region 1: expected "transcription"'),
        (region(), "expected a list of regions"),
        (str([region()]), "json.dumps"),
        ("[" * 5000, "limit of 32"),
    ],
    ids=range(8),
)
def test_a_bad_line_is_a_bad_sample_that_names_it(tmp_path, bad, reason):
    dataset = pr.OCRDetection(listed(tmp_path, [region()], bad))
    with pytest.raises(pr.SampleError, match=rf"Label\.txt, line 2: .*{reason}"):
        dataset[1]
    assert [np.shape(sample[1]) for sample in skipping(dataset)[0]] == [(1, 4, 2)]


def test_a_region_outside_its_picture_is_flagged(tmp_path):
    dataset = pr.OCRDetection(listed(tmp_path, [region("far", np.add(LEFT, 99).tolist()), region()]))
    with pytest.warns(UserWarning, match="line 1, region 1: it is empty or outside"):
        assert dataset[0][2] == ["word"]


def test_a_file_for_recognition_is_refused(tmp_path):
    with pytest.raises(pr.FormatError, match=r"Use pr\.OCRRecognition"):
        pr.OCRDetection(listed(tmp_path, "hello", "12"))


def test_shares_of_the_picture_are_not_taken_for_pixels(tmp_path):
    dataset = pr.OCRDetection(listed(tmp_path, [region(points=np.divide(LEFT, 100).tolist())]))
    with pytest.raises(pr.SampleError, match="line 1, region 1: its corners are all between 0 and 1"):
        dataset[0]
