import json

import numpy as np
import PIL.Image
import pytest

import paddle_readers as pr
from paddle_readers import transforms as T
from paddle_readers.decoders import Image, Mask
from tests.diagnose.reports import quietly, said

MASK = np.array([[0, 0, 2, 2], [0, 2, 2, 255]], np.uint8)
NAMES = ["ground", "cat", "dog"]


def masks(decoder, values=(MASK, MASK)):
    return pr.Dataset({"mask": pr.Field(list(values), decoder)})


@pytest.mark.parametrize("one_hot", [None, 3])
@pytest.mark.parametrize("wrap", [lambda dataset: dataset, lambda dataset: pr.mix([dataset])], ids=["rows", "stream"])
def test_pixels_are_counted_by_class_with_the_ignored_ones_apart(wrap, one_hot):
    report = pr.check(wrap(masks(Mask(one_hot=one_hot, ignore_index=255, classes=NAMES))))
    [field] = json.loads(report.to_json())["fields"]
    assert (field["classes"], field["ignored"], field["unit"]) == ({"ground": 6, "dog": 8}, 2, "pixels")
    assert "ground: 6, dog: 8, ignored: 2 (pixels)" in repr(report)
    assert report.ok and report.warnings == ["Field 'mask' has no pixel of the class 'cat'."]


def test_a_negative_ignore_index_and_masks_of_many_sizes_are_counted():
    [field] = pr.check(masks(Mask(ignore_index=-1), [np.array([[-1, 1]]), np.array([[1], [1], [0]])])).fields
    assert (field.classes, field.ignored) == ({0: 1, 1: 3}, 1)


def test_255_with_no_ignore_index_is_a_warning():
    report = pr.check(masks(Mask()))
    assert report.ok and "ignore_index=" in said(report, "holds 255")[0]


def test_heat_is_not_counted():
    report = pr.check(pr.Dataset({"heat": pr.Field(np.ones((2, 5, 8, 8), "float32"), role="mask")}))
    assert report.fields[0].classes is None and report.warnings == []


@pytest.fixture
def pairs(tmp_path):
    """Pictures of 40×20, whose masks are right, sideways, of other proportions and half as large."""
    for number, size in enumerate([(40, 20), (20, 40), (30, 30), (20, 10)]):
        PIL.Image.new("L", (40, 20), 50 * number).save(tmp_path / f"{number}.jpg")
        PIL.Image.new("L", size, 1).save(tmp_path / f"{number}.png")
    (tmp_path / "list.txt").write_text("".join(f"{n}.jpg {n}.png\n" for n in range(4)))
    return tmp_path / "list.txt"


@pytest.mark.parametrize(
    "wrap",
    [
        lambda dataset: dataset,
        lambda dataset: dataset.transform(T.Resize((8, 8))),
        lambda dataset: dataset.subset([0, 1]) + dataset.subset([2, 3]),
    ],
    ids=["plain", "resized", "joined"],
)
def test_without_a_size_masks_that_do_not_fit_are_problems(pairs, wrap):
    sideways, stretched = quietly(wrap(pr.SegmentationList(pairs))).problems
    assert (sideways.index, sideways.field, sideways.path) == (1, "mask", str(pairs.parent / "1.png"))
    assert "1.png: it is 20×40 pixels, but its picture is 40×20, so one of them lies on its side" in sideways.message
    assert stretched.index == 2 and "other proportions" in stretched.message


def test_a_smaller_mask_is_a_warning_until_both_are_resized(pairs):
    dataset = pr.SegmentationList(pairs).subset([0, 3])
    assert said(quietly(dataset), "1 mask of another size")[1].endswith("3.png: it is 20×10, but its picture is 40×20.")
    assert quietly(dataset.transform(T.Resize((8, 8)))).warnings == []


def test_with_a_size_each_is_still_named_once(pairs):
    report = quietly(pr.SegmentationList(pairs, size=16))
    assert [problem.index for problem in report.problems] == [1] and len(report.warnings) == 1
    assert "2.png: it is 30×30" in said(report, "1 mask of other proportions")[1]


def test_a_map_may_have_turned_the_mask(pairs):
    report = quietly(pr.SegmentationList(pairs).subset([1]).map(np.transpose, "mask"))
    assert report.ok and said(report, "a map mends it")


def test_a_mask_that_may_be_unturned_is_a_warning(pairs):
    exif = PIL.Image.Exif()
    exif[0x0112] = 3
    PIL.Image.new("L", (40, 20)).save(pairs.parent / "0.jpg", exif=exif)
    report = quietly(pr.SegmentationList(pairs, size=16).subset([0]))
    assert report.ok and "0.png" in said(report, "EXIF")[1]


def test_a_users_own_masks_are_judged_by_their_values():
    samples = [(np.zeros((3, 20, 40), "float32"), np.zeros(size, "int64")) for size in [(20, 40), (20, 40), (40, 20)]]
    loader = pr.DataLoader(pr.as_dataset(samples, roles={0: "image", 1: "mask"}), batch_size=None)
    [problem] = pr.check(loader).problems
    assert (problem.index, problem.cause) == (2, "mask that does not fit")


def test_a_mask_that_is_meant_to_be_smaller_is_no_fault():
    pixels = np.zeros((2, 32, 32), np.uint8)
    report = pr.check(pr.Dataset({"image": pr.Field(pixels, Image(32)), "mask": pr.Field(pixels, Mask(8))}))
    assert (report.problems, report.warnings) == ([], [])


def test_masks_drawn_from_shapes_have_their_pixels_counted():
    dataset = pr.LabelMe(pr.sample_data("shapes"), 32, mask=True).subset(range(6))
    report = quietly(dataset)
    counts = dict(zip(dataset.classes, np.bincount(dataset["mask"].ravel()).tolist(), strict=True))
    assert (report.problems, report.warnings, report.fields[1].classes) == ([], [], counts)
