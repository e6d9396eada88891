import json
import tracemalloc

import numpy as np
import PIL.Image
import pytest

import paddle_readers as pr
from paddle_readers import transforms as T
from paddle_readers.diagnose.doubts import Doubt, Doubts
from tests.datasets.annotated.drawn import dataset_of, objects_of, rectangles
from tests.diagnose.declared import scene
from tests.diagnose.reports import quietly, said
from tests.support import Made

BOX = [10, 20, 30, 36]


def annotated(root, *objects, **decoder):
    """A picture of 60×40 for each ``Objects``."""
    for number in range(len(objects)):
        PIL.Image.new("L", (60, 40), number).save(root / f"{number}.png")
    return dataset_of(root, {f"{number}.png": one for number, one in enumerate(objects)}, **decoder)


def test_a_sound_dataset_of_many_sizes_has_its_objects_counted(tmp_path):
    dataset = rectangles(tmp_path, 8)
    report = quietly(dataset)
    counts = np.bincount(np.concatenate(dataset["labels"])).tolist()
    assert report.ok and report.fields[2].classes == dict(zip(dataset.classes, counts, strict=True))
    assert "(objects)" in repr(report) and len(report.warnings) == 2 and said(report, "8 sizes")
    headline, first, second = said(report, "with no object")
    assert "2 pictures" in headline and "0.jpg" in first and second.startswith("sample 4: ")


def test_a_class_with_no_object_is_named_and_a_pixel_of_overhang_is_not(tmp_path):
    report = quietly(annotated(tmp_path, objects_of([[-1, 0, 61, 41.5], BOX], [0, 2])))
    assert report.ok and report.warnings == ["Field 'labels' has no object of the class 'green'."]


FAULTY = [
    objects_of([BOX] * 3, [0, 1, 2]),
    objects_of([BOX, [5, 5, 5, 9], [60, 0, 61, 9]], [0, 0, 0], ids=[70, 71, 72], noun="annotation"),
    objects_of([BOX, BOX, [70, 5, 80, 9]], [0, 0, 0], left_out=np.array([True, False, False])),
    objects_of([[50, 30, 75, 40]], [0], size=(80, 120)),
    objects_of([BOX, [30, 5, 10, 9]], [0, 0]),
]


@pytest.mark.parametrize(
    ("wrap", "place"),
    [
        (lambda dataset: dataset, [0, 1, 2, 3, 4]),
        (lambda dataset: dataset.subset([4, 3, 2, 1, 0]).as_dicts(), [4, 3, 2, 1, 0]),
        (lambda dataset: dataset.subset([3, 0]) + dataset.subset([1, 4, 2]), [1, 2, 4, 0, 3]),
        (lambda dataset: dataset.transform(T.RandomResizedCrop(16), T.RandomRotation(30)), [0, 1, 2, 3, 4]),
        (lambda dataset: dataset.map(lambda image, boxes, labels: (image * 2, boxes, labels)), [0, 1, 2, 3, 4]),
        (lambda dataset: pr.DataLoader(dataset.select("boxes", "labels"), batch_size=2), [0, 1, 2, 3, 4]),
    ],
    ids=["plain", "subset", "concat", "augmented", "in processes", "no picture"],
)
def test_each_fault_is_named_once_by_its_file_and_object(tmp_path, wrap, place):
    report = quietly(wrap(annotated(tmp_path, *FAULTY, size=32, fit="crop")))
    problems = {problem.index: problem.message for problem in report.problems}
    assert len(report.problems) == 2 and report.samples == 5
    outside = "2.png in notes.txt, object 3: it runs from (70, 5) to (80, 9), wholly outside a picture of 60×40"
    assert outside in problems[place[2]]
    assert "notes.txt: object 2: its box is inverted" in problems[place[4]]
    _, thin, at_the_edge = said(report, "2 empty objects")
    assert thin.startswith(f"sample {place[1]}: ") and "annotation 71" in thin and "annotation 72" in at_the_edge
    assert said(report, "1 object partly outside")[1].endswith("(50, 30) to (75, 40) in a picture of 60×40.")
    assert said(report, "recorded size")[1].endswith("3.png in notes.txt is recorded as 120×80, but is 60×40.")
    assert said(report, "crowds")[1].endswith("2.png in notes.txt, object 1")


def test_only_the_pictures_are_checked_if_no_object_is_selected(tmp_path):
    report = quietly(annotated(tmp_path, *FAULTY).select("image"))
    assert (report.problems, report.warnings) == ([], [])


def test_shares_are_judged_in_pixels(tmp_path):
    boxes = [[0.1, 0.1, 1.01, 0.5], [0.5, 0.5, 1.5, 1], [2, 2, 3, 3]]
    report = quietly(annotated(tmp_path, objects_of(boxes, [0, 1, 2], is_relative=True)))
    assert ["object 3" in problem.message for problem in report.problems] == [True]
    assert "object 2: it runs from (30, 20) to (90, 40)" in said(report, "1 object partly outside")[1]


def test_objects_on_unturned_pixels_are_a_note_and_are_judged_turned(tmp_path):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.new("RGB", (60, 40)).save(tmp_path / "a.jpg", exif=exif)
    report = quietly(dataset_of(tmp_path, {"a.jpg": objects_of([[45, 0, 60, 9]] * 3, [0, 1, 2], size=(40, 60))}))
    assert report.ok and len(report.warnings) == 1 and "a.jpg" in said(report, "EXIF")[1]


def test_a_copy_with_another_object_is_not_in_two_classes(tmp_path):
    dataset = annotated(tmp_path, objects_of([BOX], [0]), objects_of([BOX], [1]))
    (tmp_path / "1.png").write_bytes((tmp_path / "0.png").read_bytes())
    assert (report := pr.check(dataset)).ok and said(report, "1 repeated picture")


def test_a_stream_keeps_the_warning_that_check_cannot_replace(tmp_path):
    with pytest.warns(UserWarning, match="empty or outside"):
        assert pr.check(pr.mix([annotated(tmp_path, *FAULTY[:2])])).ok


OWN = [
    [BOX],
    [BOX, [5, 5, 5, 9]],
    [[70, 5, 80, 9]],
    [[50, 30, 75, 40]],
    [BOX, [30, 5, 10, 9]],
    [],
    [[0.1, 0.1, 0.5, 1]],
]
ROLES = {0: "image", 1: "boxes", 2: "labels"}


def own_sample(index):
    boxes = np.array(OWN[index], "float32").reshape(-1, 4)
    return np.zeros((3, 40, 60), "float32"), boxes, np.arange(len(boxes))


@pytest.mark.parametrize(
    "make",
    [
        lambda: scene(boxes=OWN, labels=[list(range(len(boxes))) for boxes in OWN]),
        lambda: pr.as_dataset(Made(len(OWN), own_sample), roles=ROLES),
        lambda: pr.as_dataset(pr.from_reader(lambda: map(own_sample, range(len(OWN)))), roles=ROLES),
    ],
    ids=["fields", "a user's dataset", "a stream"],
)
def test_a_users_own_boxes_are_checked_by_their_values(make):
    report = pr.check(make())
    outside, inverted = report.problems
    assert (outside.index, inverted.index) == (2, 4)
    assert "entry 0" in outside.message and "entry 1" in inverted.message and "ends before" in inverted.message
    for words, start in [("empty object", 1), ("partly outside", 3), ("no object", 5), ("shares", 6)]:
        [line] = said(report, words)[1:]
        assert line.startswith(f"sample {start}: ")
    assert report.fields[2].classes == {0: 6, 1: 2}


def test_padding_is_neither_an_empty_box_nor_a_class():
    report = pr.check(scene(boxes=[[BOX, [0] * 4]], labels=[[0, -1]], classes=("cat",)))
    assert (report.problems, report.warnings, report.fields[2].classes) == ([], [], {"cat": 1})
    assert said(pr.check(scene(boxes=[[BOX, [0] * 4]], labels=[[0, 0]])), "1 empty object")


def test_a_stream_of_padded_batches_is_not_taken_for_bad_objects(tmp_path):
    report = pr.check(pr.mix([rectangles(tmp_path, 4, size=16)]).batch(2).map(lambda image: image, "image"))
    assert (report.samples, report.problems) == (2, [])


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"boxes": [[BOX]], "labels": [[0, 1]]}, "2 entries, but 'boxes' has 1"),
        ({"boxes": [[[*BOX, 1]]]}, "x1, y1, x2, y2"),
        ({"boxes": [[[1, 2, np.nan, 4]]]}, "NaN"),
        ({"polygons": [[[[70, 0], [90, 0], [80, 9]]]]}, "wholly outside"),
        ({"polygons": [[[[55, -20], [80, 5], [80, -20]]]]}, "wholly outside"),
    ],
)
def test_malformed_objects_are_one_problem(columns, words):
    [problem] = pr.check(scene(**columns)).problems
    assert words in problem.message


def test_another_form_that_a_map_makes_is_only_a_warning(tmp_path):
    def centres(boxes):
        return np.hstack([boxes[:, :2] + boxes[:, 2:], boxes[:, 2:] - boxes[:, :2]]) / 2

    report = pr.check(annotated(tmp_path, FAULTY[0]).map(centres, "boxes"))
    assert report.ok and said(report, "1 picture whose shapes do not suit it after a map")


@pytest.mark.filterwarnings("ignore:Your code changes the size")
def test_a_map_that_shrinks_the_picture_alone_is_found(tmp_path):
    report = pr.check(annotated(tmp_path, objects_of([BOX], [0])).map(lambda image: image[:, ::4, ::4], "image"))
    assert [problem.cause for problem in report.problems] == ["object outside its picture"]


def test_what_a_crop_leaves_outside_is_no_fault():
    dataset = scene(polygons=[[[[5, 5], [55, 5], [55, 35], [5, 35]]]], points=[[[[6, 6]]]])
    report = pr.check(dataset.transform(T.CenterCrop(10)))
    assert (report.problems, report.warnings) == ([], [])


def test_the_names_of_points_are_no_classes_and_only_visible_ones_must_be_inside():
    points = [[[[12, 22, 2], [99, 25, 0]]], [[[12, 22, 2], [99, 25, 2]]]]
    report = pr.check(scene(points=points, boxes=[[BOX]] * 2, point_names=("eye", "ear")))
    assert report.ok and report.fields[1].classes is None and len(report.warnings) == 1
    assert said(report, "visible point")[1].startswith("sample 1: field 'points', entry 0: it has a point at (99, 25)")


def test_a_long_list_is_cut_in_print_but_not_in_json():
    report = pr.check(scene(boxes=[[[5, 5, 5, 9]] * 200]))
    assert repr(report).count("entry ") == 50 and json.loads(report.to_json())["warnings"][0].count("entry ") == 200


def test_doubts_about_any_number_of_pictures_take_little_memory():
    total = Doubts()
    tracemalloc.start()
    for index in range(1000):
        part = Doubts()
        for place in range(100):
            part.add(Doubt.EMPTY, index, f"{place:0100}")
        total.merge(part)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    [warning] = total.warnings(list)
    assert peak < 1e6 and warning.startswith("Found 100,000 empty") and warning.endswith("and 99,000 more")
