"""What LabelMe's shapes become: boxes, classes and masks."""

import numpy as np
import PIL.Image
import pytest
from PIL import ImageOps

import paddle_readers as pr
from paddle_readers.formats.annotations.labelme import LabelMeAnnotations
from tests.core.routes import loaded, skipping
from tests.datasets.annotated.drawn import found_box
from tests.datasets.annotated.labelled import encoded, labelled, note, shape

RING = np.pad(np.zeros((2, 3), np.uint8), 2, constant_values=1)


@pytest.mark.parametrize(
    ("kind", "points", "box"),
    [
        ("rectangle", [[10, 5], [30, 25]], [10, 5, 30, 25]),
        ("rectangle", [[30, 25], [10, 5]], [10, 5, 30, 25]),
        ("rectangle", [[30, 5], [10, 25]], [10, 5, 30, 25]),
        ("rectangle", [[10, 5], [30, 5], [30, 25], [10, 25]], [10, 5, 30, 25]),
        ("rectangle", [[-4, 5], [70, 25]], [0, 5, 60, 25]),
        ("polygon", [[10, 5], [30, 5], [30, 25], [20, 15]], [10, 5, 30, 25]),
        (None, [[10, 5], [30, 5], [30, 25], [10, 20]], [10, 5, 30, 25]),
        ("circle", [[20, 15], [26, 23]], [10, 5, 30, 25]),
        ("line", [[10, 20], [30, 20]], [10, 15, 30, 25]),
        ("linestrip", [[10, 10], [30, 10], [30, 10], [30, 30]], [10, 5, 35, 30]),
        ("mask", [[10.2, 5.4], [16.2, 10.4]], [10, 5, 17, 11]),
        ("oriented_rectangle", [[10, 5], [30, 5], [30, 25], [10, 25]], [10, 5, 30, 25]),
    ],
)
def test_each_kind_of_shape_has_the_same_box_as_its_mask(tmp_path, kind, points, box):
    labelled(tmp_path, [shape("cat", points, kind, mask=encoded(RING) if kind == "mask" else None)])
    _, boxes, labels = pr.LabelMe(tmp_path)[0]
    assert (boxes.dtype, labels.tolist()) == (np.float32, [0])
    np.testing.assert_allclose(boxes, [box], atol=1e-4)
    assert found_box(pr.LabelMe(tmp_path, mask=True)[0][1]) == box


def test_a_mask_shape_keeps_its_hole(tmp_path):
    labelled(tmp_path, [shape("cat", [[10, 5], [16, 10]], "mask", mask=encoded(RING))])
    assert (pr.LabelMe(tmp_path, mask=True)[0][1][5:11, 10:17] == RING).all()


def test_a_shape_that_was_dragged_to_the_edge_fills_the_mask(tmp_path):
    labelled(tmp_path, [shape("cat", [[0, 0], [59, 39]])])
    assert pr.LabelMe(tmp_path, mask=True)[0][1].all()
    assert pr.LabelMe(tmp_path)[0][1].tolist() == [[0, 0, 59, 39]]


def test_points_are_drawn_in_masks_and_flagged_among_boxes(tmp_path):
    labelled(tmp_path, [shape(), shape("nose", [[45, 20]], "point")])
    with pytest.warns(UserWarning, match=r"are points \(1, such as 'nose'"):
        dataset = pr.LabelMe(tmp_path)
    assert (dataset.classes, len(dataset[0][1])) == (["cat"], 1)
    assert found_box(pr.LabelMe(tmp_path, mask=True)[0][1] == 2) == [40, 15, 50, 25]


def test_shapes_with_one_label_and_group_are_one_object_but_are_painted_in_their_order(tmp_path):
    first, last = shape("cat", [[0, 0], [9, 9]], group_id=0), shape("cat", [[20, 20], [40, 30]], group_id=0)
    labelled(tmp_path, [first, shape("dog", group_id=0), last, shape("cat", [[50, 0], [55, 5]])])
    assert pr.LabelMe(tmp_path)[0][1].tolist() == [[0, 0, 40, 30], [10, 5, 30, 25], [50, 0, 55, 5]]
    assert list(map(len, LabelMeAnnotations(tmp_path, None, None, False).outlines(0))) == [2, 1, 1]
    assert pr.LabelMe(tmp_path, mask=True)[0][1][22, 25] == 1


def test_background_and_ignore_are_no_objects(tmp_path):
    labelled(tmp_path, [shape(), shape("_background_", [[12, 7], [14, 9]]), shape("__ignore__", [[0, 0], [2, 2]])])
    boxes, masks = pr.LabelMe(tmp_path), pr.LabelMe(tmp_path, mask=True)
    assert (boxes.classes, masks.classes) == (["cat"], ["_background_", "cat"])
    assert boxes[0][2].tolist() == [0]
    assert masks[0][1][[0, 8, 20, 39], [0, 13, 20, 59]].tolist() == [255, 0, 1, 0]
    assert masks.transform(pr.transforms.Pad(1))[0][1][0, 0] == 255


@pytest.mark.parametrize("place", ["labels.txt", "data/labels.txt"])
def test_labels_txt_orders_the_classes(tmp_path, place):
    data = labelled(tmp_path / "data", [shape("cat")])
    (tmp_path / place).write_bytes(b"\xef\xbb\xbf__ignore__\r\n_background_\r\ndog\r\ncat \r\n\r\n")
    assert (pr.LabelMe(data).classes, pr.LabelMe(data)[0][2].tolist()) == (["dog", "cat"], [1])
    assert pr.LabelMe(data, mask=True)[0][1].max() == 2


def test_a_labels_txt_about_something_else_is_passed_over(tmp_path):
    data = labelled(tmp_path / "data", [shape("10"), shape(2), shape("cat")])
    (data / "labels.txt").write_text("0.png 1\n")
    (tmp_path / "labels.txt").write_text("cat\nzebra\n")
    assert pr.LabelMe(data).classes == ["2", "10", "cat"]


def test_one_datasets_classes_suit_another_with_or_without_masks(tmp_path):
    labelled(tmp_path, [shape("cat")], [shape("dog")])
    assert pr.LabelMe(tmp_path, classes=["_background_", "dog", "cat"])[0][2].tolist() == [1]
    assert pr.LabelMe(tmp_path, classes=["dog", "cat"], mask=True)[0][1].max() == 2
    with pytest.raises(pr.SampleError, match=r"1\.json: shape 1 \('dog'\): .* add it to classes="):
        pr.LabelMe(tmp_path, classes=["cat"])[1]


def test_labels_that_look_alike_are_flagged(tmp_path):
    with pytest.warns(UserWarning, match="'Cat' and 'cat'"):
        pr.LabelMe(labelled(tmp_path, [shape("Cat"), shape("cat")]))


@pytest.mark.parametrize("mask", [False, True])
@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (shape(kind="polygon"), "2 point.s., but a polygon has 3 or more"),
        (shape(kind="cuboid"), "shape_type is 'cuboid'"),
        (shape(kind=["line"]), "shape_type is"),
        (shape(points=[1, 2, 3, 4]), "not a list of"),
        (shape(points=[[1, None], [3, 4]]), "not a finite number"),
        (shape(points=[[1, 10**400], [3, 4]]), "not a finite number"),
        (shape(points=np.zeros((100_001, 2), int)), "limit is 100,000"),
        (shape(points=[[0.1, 0.2], [0.5, 1]]), "all between 0 and 1"),
        (shape(label=None), "no label"),
        (shape(kind="mask", mask=None), "not a PNG"),
        (shape(kind="mask", mask="AAAA"), "not a PNG"),
        (7, "expected a label"),
    ],
)
def test_a_bad_shape_is_a_bad_sample_that_names_it(tmp_path, bad, reason, mask):
    dataset = pr.LabelMe(labelled(tmp_path, [shape()], [shape(), bad]), mask=mask)
    with pytest.raises(pr.SampleError, match=rf"1\.json: shape 2.*{reason}"):
        dataset[1]
    good, errors = skipping(dataset)
    assert (len(good), [error.index for error in errors]) == (1, [1])


@pytest.mark.parametrize("fit", ["stretch", "crop", "pad"])
@pytest.mark.parametrize(("orientation", "is_unturned"), [(1, False), (6, False), (6, True), (5, True), (8, True)])
def test_masks_and_boxes_follow_size_fit_and_exif(tmp_path, fit, orientation, is_unturned):
    pixels, exif = np.zeros((40, 60, 3), np.uint8), PIL.Image.Exif()
    pixels[6:26, 14:30], exif[274] = 255, orientation
    PIL.Image.fromarray(pixels).save(tmp_path / "a.jpg", exif=exif, quality=100)
    with PIL.Image.open(tmp_path / "a.jpg") as stored:
        seen = pixels if is_unturned else np.asarray(ImageOps.exif_transpose(stored))
    corners = np.reshape(found_box(seen[..., 0] / 255), (2, 2))
    note(tmp_path / "a.json", [shape("cat", corners)], imageHeight=seen.shape[0], imageWidth=seen.shape[1])
    decoder = pr.decoders.Image((120, 120), fit=fit)
    image, mask = pr.LabelMe(tmp_path, mask=True, decoder=decoder)[0]
    assert (mask.dtype, mask.shape) == (np.int64, (120, 120))
    box = pr.LabelMe(tmp_path, decoder=decoder)[0][1][0].round().tolist()
    assert found_box(mask == 1) == found_box(image[0]) == box


def test_a_wrong_recorded_size_is_flagged_for_masks_too(tmp_path):
    dataset = pr.LabelMe(labelled(tmp_path, [shape()], imageWidth=120), mask=True)
    with pytest.warns(UserWarning, match="120×40 for a picture of 60×40"):
        dataset[0]


def test_cached_masks_follow_a_change_of_classes_and_survive_a_bad_sample(tmp_path, cache_dir):
    labelled(tmp_path, [shape("cat")], [shape("cat", kind="polygon")])
    for classes, number in ((["cat"], 1), (["dog", "cat"], 2)):
        with pytest.warns(UserWarning, match="1 of 2 samples"):
            assert pr.LabelMe(tmp_path, 16, mask=True, classes=classes).cache()[0][1].max() == number


@pytest.mark.parametrize("mask", [False, True])
def test_threads_and_processes_give_the_same_batches(tmp_path, mask):
    dataset = pr.LabelMe(labelled(tmp_path, [], [shape(), shape("dog")], [shape()]), 8, mask=mask)
    expected = loaded(dataset, num_workers=0)
    assert mask or [sample[2] for sample in expected] == [[-1, -1], [0, 1], [0, -1]]
    for kind in ("thread", "process"):
        assert loaded(dataset, num_workers=2, worker_type=kind) == expected


def test_the_drawn_sample_shows_what_its_files_say():
    folder = pr.sample_data("shapes")
    dataset, masks = pr.LabelMe(folder), pr.LabelMe(folder, mask=True)
    assert len(dataset) == 120
    assert {len(labels) for _, _, labels in dataset} == {1, 2, 3, 4}
    assert len({image.shape for image, _ in masks}) == 4
    for image, mask in masks:
        assert (image.argmax(axis=0) == mask - 1)[mask > 0].mean() > 0.98  # Red, green and blue, in that order.


@pytest.mark.parametrize("others", [[], [shape("__ignore__", [[0, 0], [2, 2]])]])
def test_padding_is_ignored_whether_or_not_any_shape_is(tmp_path, others):
    labelled(tmp_path, [shape(), *others])
    fitted = pr.LabelMe(tmp_path, mask=True, decoder=pr.decoders.Image((60, 60), fit="pad"))[0][1]
    assert fitted[[0, 20, 45, 59], 20].tolist() == [255, 1, 0, 255]
    assert pr.LabelMe(tmp_path, mask=True).transform(pr.transforms.Pad(1))[0][1][0, 30] == 255


def test_masks_with_and_without_ignored_shapes_are_joined(tmp_path):
    plain = pr.LabelMe(labelled(tmp_path / "a", [shape()]), mask=True)
    marked = pr.LabelMe(labelled(tmp_path / "b", [shape(), shape("__ignore__", [[0, 0], [2, 2]])]), mask=True)
    assert [mask[0, 0] for _, mask in plain + marked] == [0, 255]


def test_255_is_a_class_where_there_are_that_many(tmp_path):
    classes = [f"c{number}" for number in range(1, 256)]
    dataset = pr.LabelMe(labelled(tmp_path, [shape("c255")]), mask=True, classes=classes)
    assert dataset.transform(pr.transforms.Pad(1))[0][1][[0, 20], 20].tolist() == [0, 255]
