import gzip
import json
import os
import pickle
import shutil
import zipfile

import numpy as np
import PIL.Image
import pytest
from pycocotools import coco as reference
from pycocotools import mask as masks

import paddle_readers as pr
from paddle_readers.core.dataset import fields_of
from paddle_readers.formats.annotations import coco_arrays
from paddle_readers.formats.annotations.coco import CocoAnnotations

pytestmark = pytest.mark.filterwarnings(
    "error::UserWarning", "ignore:.*which is a guess", "ignore::DeprecationWarning:pycocotools"
)

BOXES = [[10, 5, 30, 15]]


def picture(id=1, name="a.png", **others):
    return {"id": id, "file_name": name, "width": 60, "height": 40, **others}


def note(**others):
    return {"id": 17, "image_id": 1, "category_id": 7, "bbox": [10, 5, 20, 10], "iscrowd": 0, **others}


def document(*notes, **others):
    """Two pictures, of which the second has no object."""
    categories = [{"id": 3, "name": "cat"}, {"id": 7, "name": "dog"}]
    images = [picture(), picture(2, "b.png")]
    return {"images": images, "annotations": list(notes) or [note()], "categories": categories, **others}


def paint(folder, names=("a.png", "b.png"), level=0):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        PIL.Image.new("L", (60, 40), level).save(folder / name)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return path


@pytest.fixture
def saved(tmp_path):
    paint(tmp_path)
    return lambda content: write(tmp_path / "train.json", content)


def objects_of(dataset):
    return [(boxes.tolist(), [dataset.classes[label] for label in labels]) for _, boxes, labels in dataset]


def test_it_agrees_with_pycocotools(tmp_path, monkeypatch):
    monkeypatch.setattr(coco_arrays, "_CHUNK", 16)
    random = np.random.default_rng(0)
    image_ids, category_ids = random.permutation(900)[:30].tolist(), [90, 1, 13, 4]
    notes = [
        note(
            id=10**12 + number,
            image_id=int(random.choice(image_ids[2:])),
            category_id=int(random.choice(category_ids)),
            bbox=random.uniform(1, 19, 4).round(2).tolist(),
            iscrowd=int(number % 7 == 0),
            segmentation=[random.uniform(0, 40, 2 * n).round(2).tolist() for n in random.integers(3, 9, number % 3)],
            keypoints=np.column_stack([random.integers(1, 40, (2, 2)), random.integers(1, 3, 2)]).ravel().tolist(),
        )
        for number in range(100)
    ]
    paint(tmp_path, [f"{id}.png" for id in image_ids])
    categories = [{"id": id, "name": f"kind {id}", "keypoints": ["head", "tail"]} for id in category_ids]
    images = [picture(id, f"{id}.png") for id in image_ids]
    file = write(tmp_path / "all.json", document(*notes, images=images, categories=categories))
    theirs, ours, listed = reference.COCO(file), pr.COCO(file, keypoints=True), CocoAnnotations(file)
    assert ours.classes == [category["name"] for category in theirs.loadCats(theirs.getCatIds())]
    assert ours.paths == [str(tmp_path / image["file_name"]) for image in theirs.loadImgs(theirs.getImgIds())]
    for row, id in enumerate(theirs.getImgIds()):
        _, boxes, labels, points = ours[row]
        expected = theirs.loadAnns(theirs.getAnnIds(id, iscrowd=False))
        assert labels.tolist() == [category_ids.index(one["category_id"]) for one in expected]
        assert points.reshape(-1, 6).tolist() == [one["keypoints"] for one in expected]
        boxes[:, 2:] -= boxes[:, :2]
        np.testing.assert_allclose(boxes, np.reshape([one["bbox"] for one in expected], (-1, 4)), atol=1e-4)
        outlines = [[polygon.ravel().tolist() for polygon in outline] for outline in listed.outlines(row)]
        assert outlines == [one["segmentation"] for one in theirs.imgToAnns[id]]


def test_batches_are_padded_and_follow_the_size(saved):
    dataset = pr.COCO(saved(document()), size=(20, 30))
    images, boxes, labels = next(iter(pr.DataLoader(dataset, batch_size=2)))
    assert list(images.shape) == [2, 3, 20, 30]
    assert (boxes.tolist(), labels.tolist()) == ([[[5, 2.5, 15, 7.5]], [[0, 0, 0, 0]]], [[1], [-1]])


@pytest.mark.parametrize(
    "content",
    [
        document(note(image_id="1", category_id="7", id="x")),
        document(note(image_id=1.0, category_id=7.0)),
        document(images=[picture("001"), picture("002", "b.png")]),
        document(note(image_id="01"), images=[picture("01"), picture("1", "b.png")]),
        document(note(image_id="a"), images=[picture("a"), picture("b", "b.png")]),
        document(note(bbox=["10", " 5.0", "2e1", "10"], iscrowd="0")),
        document(note(bbox=[[10, 5, 20, 10]], iscrowd="False", ignore="")),
        document({"image_id": 1, "category_id": 7, "bbox": [10, 5, 20, 10]}),
        document(note(id=None, iscrowd=None, segmentation=None, area=None, keypoints=None)),
        document(note(area=float("nan"), score=-float("inf"), remark='a "NaN", b')),
        document(note(bbox=[], segmentation=[[10, 5, 30, 5, 20, 15]])),
        document(note(bbox=None, keypoints=[10, 5, 2, 0, 0, 0, 30, 15, 1])),
        document(note(), note(iscrowd=1), note(iscrowd=True, bbox=None), note(ignore=1)),
        document(images=[picture(width="60", height=40.0), picture(2, "b.png", width=None, height=0)]),
        document(images=[{"id": 1, "filename": ".\\a.png"}, {"id": 2, "file_name": "b"}]),
        document(images=[picture(), picture(), picture(2, "b.png")]),
        document(categories=[{"id": 7, "name": "dog"}] * 2, info=None, licenses=[{}]),
    ],
)
def test_other_spellings_give_the_same_objects(saved, content):
    assert objects_of(pr.COCO(saved(content))) == [(BOXES, ["dog"]), ([], [])]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16", "gzip"])
def test_encodings(saved, tmp_path, encoding):
    paint(tmp_path, ["图片/小狗.png"])
    content = document(images=[picture(1, "图片\\小狗.png")], categories=[{"id": 7, "name": "黑色的狗"}])
    text = json.dumps(content, ensure_ascii=False, indent=1).replace("\n", "\r\n")
    file = saved(gzip.compress(text.encode()) if encoding == "gzip" else text.encode(encoding))
    assert objects_of(pr.COCO(file)) == [(BOXES, ["黑色的狗"])]


def test_a_given_encoding_is_used(saved):
    file = saved(json.dumps(document(categories=[{"id": 7, "name": "пёс"}]), ensure_ascii=False).encode("cp1251"))
    assert pr.COCO(file, encoding="cp1251").classes == ["пёс"]
    with pytest.raises(pr.FormatError, match="not valid utf-8"):
        pr.COCO(file, encoding="utf-8")


def test_annotations_that_share_an_id_all_stay(saved):
    dataset = pr.COCO(saved(document(note(), note(category_id=3), note(image_id=2))))
    assert objects_of(dataset) == [(BOXES * 2, ["dog", "cat"]), (BOXES, ["dog"])]


@pytest.mark.parametrize("rest", [{}, {"annotations": []}, {"annotations": None, "categories": None}])
def test_a_file_without_annotations_gives_pictures_without_objects(saved, rest):
    file = saved({"images": [picture()], **rest})
    assert objects_of(pr.COCO(file)) == [([], [])]
    assert CocoAnnotations(file).outlines(0) == []


def test_classes_may_be_given(saved):
    file = saved(document(note(), note(id=18, image_id=2, category_id=3)))
    dataset = pr.COCO(file, classes=["dog", "bird"])
    assert (dataset.classes, dataset[0][2].tolist()) == (["dog", "bird"], [0])
    with pytest.raises(pr.SampleError, match="annotation 18: 'cat' is not one of the classes"):
        dataset[1]


def test_without_categories_the_ids_are_the_classes(saved):
    dataset = pr.COCO(saved(document(note(category_id=10), note(category_id="9"), categories=[])))
    assert (dataset.classes, dataset[0][2].tolist()) == ([9, 10], [1, 0])


def test_categories_of_one_name_are_one_class(saved):
    categories = [{"id": 0, "name": "dog"}, {"id": 3, "name": "cat"}, {"id": 7, "name": "dog"}]
    assert pr.COCO(saved(document(categories=categories))).classes == ["dog", "cat"]
    with pytest.warns(UserWarning, match="several categories are named 'dog'"):
        dataset = pr.COCO(saved(document(note(), note(category_id=0), categories=categories)))
    assert dataset[0][2].tolist() == [0, 0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (document(note(category_id=5)), r"annotation 17: its category_id 5 is none of .*\[3, 7\]"),
        (document(note(category_id=None, id="x")), 'annotation "x": it has no category_id'),
        (document(note(category_id=[7])), r"its category_id is \[7\]"),
        (document(note(), note(id=None, bbox=None)), "annotation number 2 in the list: it has no bbox"),
        (document(note(bbox=[1, 2, 3, 4, 45])), r"annotation 17: its bbox is \[1, 2, 3, 4, 45\]"),
        (document(note(bbox="1,2,3,4")), "annotation 17: its bbox is '1,2,3,4'"),
        (document(note(bbox=[1, 2, float("nan"), 4])), "annotation 17: .* not a finite number"),
        (document(note(bbox=[9, 9, -3, 4])), "annotation 17: its box is inverted"),
        (document(note(bbox=[0.1, 0.2, 0.3, 0.4])), "annotation 17: its corners are all between 0 and 1"),
        (document(note(iscrowd="perhaps")), "annotation 17: its iscrowd is 'perhaps'"),
        (document(categories=[{"id": 7, "name": "cat"}, {"id": 7, "name": "dog"}]), r"each of \['cat', 'dog'\]"),
        (
            document(images=[picture(), picture(2, "b.png"), picture(1, "b.png")]),
            "'a.png' and 'b.png' have the same id",
        ),
        (document(images=[{"id": 1}, picture(2, "b.png")]), "picture 1, which has no file_name"),
    ],
)
def test_a_bad_annotation_is_a_bad_sample(saved, content, message):
    dataset = pr.COCO(saved(content))
    with pytest.raises(pr.SampleError, match=message):
        dataset[0]
    assert dataset[1][1].shape == (0, 4)


def test_annotations_of_no_picture_are_reported_at_every_open(saved):
    file = saved(document(note(), note(image_id=5), None, note(image_id=None)))
    for _ in range(2):
        with pytest.warns(UserWarning, match="3 of its 4 annotations .* number 2 in the list has image_id 5"):
            assert objects_of(pr.COCO(file)) == [(BOXES, ["dog"]), ([], [])]


def test_a_file_of_crowds_alone_is_reported(saved):
    with pytest.warns(UserWarning, match="every annotation has iscrowd"):
        pr.COCO(saved(document(note(iscrowd=1))))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ([note(score=0.9)], "a model's results"),
        ([1, 2], "a JSON array"),
        ({"shapes": [], "imagePath": "a.png"}, "pr.LabelMe"),
        ({"annotations": []}, r"no list of \"images\"; its keys are \['annotations'\]"),
        ({"images": {"1": "a.png"}}, r"not laid out as COCO .*\$.images"),
        ({"images": []}, "lists no pictures"),
        ({"images": [{"id": 1}]}, 'no "file_name"'),
        (document({"id": 1, "image_id": 1, "caption": "A dog."}), "captions"),
        (document({"image_id": 1, "segments_info": []}), "panoptic"),
        (document(note(image_id="a.png")), r"no annotation belongs to a picture.*'a.png'.*\[1, 2\]"),
        (b"", "empty"),
        (b"<html>", "not JSON"),
        (json.dumps(document()).encode()[:-20], "cut short"),
        (b'{"images": [\n{"id": 1,}]}', "line 2: the JSON is damaged near"),
        (b'{"images": [], "NaN" 1}', "damaged near"),
        pytest.param(b'{"info": ' + b"[" * 1_000_000, "nested too deeply", id="nested"),
    ],
)
def test_another_kind_of_file_is_named(saved, content, message):
    with pytest.raises(pr.FormatError, match=f"train.json.*{message}"):
        pr.COCO(saved(content))


def test_a_folder_or_a_missing_file_is_refused(tmp_path):
    write(tmp_path / "annotations/val.json", document())
    with pytest.raises(pr.FormatError, match=r"Pass the JSON file .*val\.json"):
        pr.COCO(tmp_path)
    with pytest.raises(FileNotFoundError, match=r"train\.json"):
        pr.COCO(tmp_path / "train.json")


LAYOUTS = [
    ("annotations/instances_train2017.json", "train2017", ""),
    ("annotations/person_keypoints_val2017.json", "images/val2017", ""),
    ("annotations/image_info_test-dev2017.json", "test2017", ""),
    ("annotations/instance_train.json", "train", ""),
    ("annotations/instances_default.json", "images", ""),
    ("annotations/all.json", "photos", ""),
    ("train/_annotations.coco.json", "train", ""),
    ("annotations.json", "JPEGImages", "JPEGImages\\"),
    ("val.json", "val", ""),
    ("labels.json", "data", ""),
    ("result.json", "images", "D:\\work\\labelled\\"),
    ("export/dataset.json", "shots", "/home/someone/shots/"),
]


@pytest.mark.parametrize(("file", "folder", "prefix"), LAYOUTS)
@pytest.mark.parametrize("is_zipped", [False, True])
def test_pictures_are_found(tmp_path, file, folder, prefix, is_zipped):
    top = tmp_path / "set"
    paint(top / folder, level=255)
    if folder not in ("photos", "data", "shots"):
        paint(top / os.path.dirname(folder) / "train2014")
    write(top / file, document(images=[picture(1, f"{prefix}a.png"), picture(2, f"{prefix}b.png")]))
    if is_zipped:
        shutil.make_archive(top, "zip", tmp_path, "set")
        shutil.rmtree(top)
        top = tmp_path / "set.zip/set"
    for root in (None, top, top / folder):
        dataset = pr.COCO(top / file, root)
        assert dataset.paths == [str(top / folder / name) for name in ("a.png", "b.png")]
        assert (dataset[0][0].min(), dataset[0][1].tolist()) == (1, BOXES)


def test_the_downloads_are_read_without_unpacking(tmp_path):
    paint(tmp_path / "loose/val2017")
    shutil.make_archive(tmp_path / "coco/val2017", "zip", tmp_path / "loose")
    images = [{"id": 1, "coco_url": "http://example.org/val2017/a.png"}]
    with zipfile.ZipFile(tmp_path / "coco/annotations.zip", "w") as archive:
        archive.writestr("annotations/instances_val2017.json", json.dumps(document()))
        archive.writestr("annotations/lvis_val2017.json", json.dumps(document(images=images)))
    for name in ("instances_val2017.json", "lvis_val2017.json"):
        assert pr.COCO(tmp_path / "coco/annotations.zip/annotations" / name)[0][1].tolist() == BOXES


def test_the_pictures_of_another_dataset_are_not_taken(tmp_path):
    paint(tmp_path / "other")
    with pytest.warns(UserWarning, match="'a.png', are not found near it.* root="):
        dataset = pr.COCO(write(tmp_path / "mine/train.json", document()))
    with pytest.raises(pr.SampleError, match="does not exist"):
        dataset[0]


def test_two_pictures_never_become_one(saved):
    with pytest.warns(UserWarning, match="not found"):
        pr.COCO(saved(document(images=[picture(1, "day/a.png"), picture(2, "night/a.png")])))


def test_a_flip_swaps_left_and_right_points(saved):
    person = {"id": 7, "name": "person", "keypoints": ["nose", "left_eye", "right_eye"]}
    file = saved(document(note(keypoints=[5, 5, 0, 12, 6, 2, 20, 7, 1]), note(), categories=[person]))
    dataset = pr.COCO(file, keypoints=True)
    assert fields_of(dataset).schema.specs["points"].classes == ("nose", "left_eye", "right_eye")
    points = dataset.transform(pr.transforms.RandomHorizontalFlip(1))[0][3]
    assert points.tolist() == [[[0, 0, 0], [40, 7, 1], [48, 6, 2]], [[0, 0, 0]] * 3]
    assert dataset[1][3].shape == (0, 3, 3)


def test_the_points_of_different_categories_are_placed_by_name(saved):
    categories = [{"id": 3, "keypoints": ["nose", "tail"]}, {"id": 7, "keypoints": ["hand", "nose"]}]
    notes = note(keypoints=[1, 1, 2, 2, 2, 2]), note(category_id=3, keypoints=[[3, 3, 2], [None, None, 0]])
    dataset = pr.COCO(saved(document(*notes, categories=categories)), keypoints=True)
    assert fields_of(dataset).schema.specs["points"].classes == ("nose", "tail", "hand")
    assert dataset[0][3][..., 0].tolist() == [[2, 0, 1], [3, 0, 0]]


@pytest.mark.parametrize(("points", "message"), [([1, 1, 2], "1 keypoints, but .* 2"), ([1, 1], "its keypoints are")])
def test_bad_keypoints_matter_only_if_they_are_read(saved, points, message):
    file = saved(document(*[note(image_id=2, keypoints=[1, 1, 2] * 2)] * 2, note(id=4, keypoints=points)))
    assert pr.COCO(file)[0][1].tolist() == BOXES
    dataset = pr.COCO(file, keypoints=True)
    assert dataset[1][3].shape == (2, 2, 3)
    with pytest.raises(pr.SampleError, match=f"annotation 4: .*{message}"):
        dataset[0]


def test_keypoints_are_not_made_up(saved):
    with pytest.raises(pr.FormatError, match="it has no keypoints"):
        pr.COCO(saved(document(note(keypoints=[]))), keypoints=True)


@pytest.mark.parametrize("density", [0.1, 0.5, 0.9])
def test_the_outline_of_a_mask_covers_exactly_its_pixels(saved, density):
    mask = np.kron(np.random.default_rng(0).random((20, 20)) < density, np.ones((2, 3))).astype(np.uint8, order="F")
    packed = {"size": [40, 60], "counts": masks.encode(mask)["counts"].decode()}
    changes = np.flatnonzero(np.diff(mask.ravel("F"), prepend=0, append=2))
    plain = {"size": [40, 60], "counts": np.diff(changes, prepend=0).tolist()}
    listed = CocoAnnotations(saved(document(note(segmentation=packed), note(segmentation=plain, bbox=None))))
    for outline in listed.outlines(0):
        drawn = masks.merge(masks.frPyObjects([polygon.ravel().tolist() for polygon in outline], 40, 60))
        np.testing.assert_array_equal(masks.decode(drawn), mask)
    x, y, width, height = masks.toBbox(masks.encode(mask))
    assert listed.objects(0).boxes[1].tolist() == [x, y, x + width, y + height]


def test_polygons_may_be_flat_or_in_pairs(saved):
    corners = [[1, 2], [9, 2], [9, 8]]
    forms = [[1, 2, 9, 2, 9, 8], corners, [corners], [["1", "2", "9", "2", "9", "8"], [], [1, 2, 3, 4]]]
    outlines = CocoAnnotations(saved(document(*(note(segmentation=form) for form in forms)))).outlines(0)
    assert [[polygon.tolist() for polygon in outline] for outline in outlines] == [[corners]] * len(forms)


@pytest.mark.parametrize(
    "bad", [[[1, 2, 3]], "x", {"size": [4, 4], "counts": [3]}, {"size": [9e9, 9e9], "counts": "~"}]
)
def test_a_bad_segmentation_matters_only_if_it_is_read(saved, bad):
    listed = CocoAnnotations(saved(document(note(segmentation=bad))))
    assert listed.objects(0).boxes.tolist() == BOXES
    with pytest.raises(pr.FormatError, match=r"train\.json: annotation 17: its segmentation"):
        listed.outlines(0)


def test_later_opens_and_copies_parse_nothing(saved, monkeypatch):
    file = saved(document(*[note()] * 2000))
    pickled = pickle.dumps(pr.COCO(file))
    monkeypatch.delattr(coco_arrays, "read_document")
    assert len(pickled) < 5000
    assert len(pickle.loads(pickled)[0][1]) == len(pr.COCO(file, classes=["dog"])[0][1]) == 2000


def test_a_changed_file_is_read_again_and_never_mixed_with_the_old(saved):
    old = CocoAnnotations(saved(document()))
    pickled = pickle.dumps(old)
    assert len(pr.COCO(saved(document(note(), note())))[0][1]) == 2
    for read in (old.outlines, pickle.loads(pickled).objects):
        with pytest.raises(pr.FormatError, match="changed after the dataset was made"):
            read(0)
