"""What YOLO's label files say."""

import pickle

import numpy as np
import PIL.Image
import pytest

import paddle_readers as pr
from paddle_readers.formats.annotations.yolo import YoloAnnotations
from tests.datasets.annotated.trees import boxes_in, fault_of, names_in, tree

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:No ccache found")

ROW, BOX = "1 0.25 0.3 0.3 0.4", [10, 5, 40, 25]
TRIANGLE = "1 0.1 0.1 0.4 0.1 0.2 0.5"


def one(root, content, more="", **options):
    """A dataset of this label file, an empty one and a missing one."""
    files = {"images/a.jpg": None, "images/b.jpg": None, "images/c.jpg": None, "labels/a.txt": content}
    tree(root, {**files, "labels/b.txt": "", "data.yaml": f"train: images\nnames: [cat, dog]\n{more}"})
    return pr.YOLO(root, **options)


def test_rows_are_centres_and_sizes_in_shares_of_the_picture(tmp_path):
    dataset = one(tmp_path, f"{ROW}\n0 0.5 0.5 1.02 1")
    assert boxes_in(dataset) == [BOX, [0, 0, 100, 50]]
    assert names_in(dataset) == {"a": ["dog", "cat"], "b": [], "c": []}
    assert boxes_in(pr.YOLO(tmp_path, (100, 50)))[0] == [5, 10, 20, 50]


def test_shares_are_those_of_the_upright_photo(tmp_path):
    dataset, exif = one(tmp_path, ROW), PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.new("RGB", (100, 50)).save(tmp_path / "images/a.jpg", exif=exif)
    assert boxes_in(dataset) == [[5, 10, 20, 50]]


@pytest.mark.parametrize(
    "content", [f"\ufeff{ROW} \r\n\r\n", f"\r{ROW}\r".encode("utf-16"), "1.0\t.25  3e-1 0.3 0.4\n\x1a"]
)
def test_files_as_they_are_saved(tmp_path, content):
    assert boxes_in(one(tmp_path, content)) == [BOX]


def test_polygons_and_rotated_boxes_give_the_box_around_them_and_their_outline(tmp_path):
    dataset = one(tmp_path, f"{TRIANGLE}\n{ROW}\n0 0.2 -0.1 0.4 0.2 0.3 0.5 0.1 0.2")
    assert boxes_in(dataset) == [BOX, BOX, [10, 0, 40, 25]]
    annotations = pickle.loads(pickle.dumps(YoloAnnotations(tmp_path)))
    [triangle], plain, [rotated] = annotations.outlines(0)
    assert (triangle.tolist(), plain, rotated.shape) == ([[0.1, 0.1], [0.4, 0.1], [0.2, 0.5]], [], (4, 2))
    assert annotations.outlines(1) is annotations.outlines(2) is None
    tree(tmp_path, {"labels/a.txt": ROW})
    with pytest.raises(pr.FormatError, match="was changed"):
        annotations.outlines(0)


def test_polygons_add_nothing_to_what_workers_are_sent(tmp_path):
    points = " ".join(map(str, np.random.default_rng(0).random(400)))
    assert len(pickle.dumps(one(tmp_path, f"0 {points}\n" * 100))) < 10_000


@pytest.mark.parametrize("row", [ROW, TRIANGLE])
def test_a_confidence_is_told_and_not_used(tmp_path, row):
    with pytest.warns(UserWarning, match="taken for a confidence"):
        assert boxes_in(one(tmp_path, f"{row} 0.93\n{row} 0.01")) == [BOX, BOX]


@pytest.mark.parametrize(
    ("points", "more"),
    [
        ("0.2 0.2 0.3 0.3", "kpt_shape: [2, 2]"),
        ("0.2 0.2 0.9 0.3 0.3 0.8 0.7", "kpt_shape: [2, 3]"),
        ("0.2 0.2 2 0 0 0", ""),
        ("0.2 0.2 1 0 0 0 0.3 0.3 1", ""),
    ],
)
def test_keypoints_are_not_taken_for_a_polygon(tmp_path, points, more):
    assert boxes_in(one(tmp_path, f"{ROW} {points}", more)) == [BOX]
    assert YoloAnnotations(tmp_path).outlines(0) is None


def test_keypoints_that_nothing_states_or_marks_are_told(tmp_path):
    with pytest.warns(UserWarning, match="look like boxes with keypoints.*kpt_shape"):
        one(tmp_path, "0 0.7 0.6 0.2 0.3 0.65 0.5 0.75 0.7")


def test_a_row_must_have_the_stated_keypoints(tmp_path):
    assert "has 7 numbers, but a box with its keypoints has 11" in fault_of(
        one(tmp_path, TRIANGLE, "kpt_shape: [2, 3]")
    )


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("0 25 15 30 20", "one is 25. Divide pixels"),
        ("0 10 5 40 5 20 25", "one is 10. Divide pixels"),
        ("0 0.5 nan 0.1 0.1", "one is nan"),
        ("2 0.5 0.5 0.1 0.1", "data.yaml names only 0 to 1"),
        ("-1 0.5 0.5 0.1 0.1", "the class -1 is not a whole number from 0"),
        ("0.5 0.5 0.1 0.1 1", "the class 0.5 is not"),
        ("cat 0.5 0.5 0.1 0.1", "expected numbers"),
        ("0 0,5 0,5 0,1 0,1", "expected numbers"),
        ("0 0.5 0.5 0.1", "it has 4 numbers"),
        (f"{TRIANGLE} 0.3", "it has 8 numbers"),
        (f"{ROW} 45", "45, is no confidence"),
        ("0 0.5 0.5 -0.1 0.1", "inverted"),
    ],
)
def test_a_bad_row_is_a_bad_sample_that_names_its_line(tmp_path, row, message):
    dataset = one(tmp_path, f"{ROW}\n\n{row}")
    assert str(tmp_path / "labels/a.txt") in (fault := fault_of(dataset))
    assert "line 3: " in fault
    assert message in fault
    assert boxes_in(dataset, 1) == []


def test_a_file_past_the_limit_is_a_bad_sample(tmp_path):
    assert "larger than the limit" in fault_of(one(tmp_path, ROW.ljust(17 << 20)))


def test_classes_rename_the_numbers_or_reorder_the_names(tmp_path):
    assert names_in(one(tmp_path, ROW, classes=["猫", "狗"]))["a"] == ["狗"]
    assert names_in(pr.YOLO(tmp_path, classes=["cat", "puppy"]))["a"] == ["puppy"]
    assert pr.YOLO(tmp_path, classes=["dog", "bird", "cat"])[0][2].tolist() == [0]
    assert "'dog' is not in classes=" in fault_of(pr.YOLO(tmp_path, classes=["bird", "cat"]))
    assert "classes= names only 0 to 0" in fault_of(pr.YOLO(tmp_path, classes=["cat"]))
