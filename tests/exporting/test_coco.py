"""Exports for PaddleDetection, read by pycocotools and OpenCV."""

import base64
import json

import cv2
import numpy as np
import PIL.Image
import pytest
import yaml
from pycocotools import mask as rle
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import paddle_readers as pr
from paddle_readers.cli import main
from paddle_readers.datasets.recognition.paths import open_path
from tests.datasets.annotated.drawn import found_box, painted
from tests.datasets.pictures import packed
from tests.exporting import sources
from tests.exporting.sources import BOXES, CLASSES, SIZE, drawing, put

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")


def read(folder, part="train"):
    return COCO(str(folder / "annotations" / f"{part}.json"))


def corners(annotation):
    x, y, width, height = annotation["bbox"]
    return [x, y, x + width, y + height]


@pytest.mark.parametrize("is_zipped", [False, True])
@pytest.mark.parametrize("write", [sources.coco, sources.voc, sources.yolo, sources.labelme])
def test_every_format_gives_the_same_file_and_the_same_pictures(tmp_path, write, is_zipped):
    write(root := tmp_path / "data")
    before = {path: path.read_bytes() for path in root.rglob("*.*")}
    coco = read(out := pr.export(packed(root, "zip") if is_zipped else root, to="coco", out=tmp_path / "out"))
    assert [(key, category["name"]) for key, category in coco.cats.items()] == list(enumerate(CLASSES, 1))
    for number, (stem, box) in enumerate(BOXES.items(), 1):
        [image], [annotation] = coco.loadImgs(number), coco.imgToAnns[number]
        assert (image["file_name"], image["height"], image["width"]) == (f"{stem}.png", *SIZE)
        assert (corners(annotation), annotation["category_id"], annotation["area"]) == (
            box,
            number,
            [320, 512][number - 1],
        )
        assert (out / "images" / f"{stem}.png").read_bytes() == next(root.rglob(f"{stem}.png")).read_bytes()
    assert before == {path: path.read_bytes() for path in root.rglob("*.*")}


def test_the_command_prints_a_config_whose_files_score_themselves_perfectly(tmp_path, capsys):
    out = tmp_path / "my #1 数据"
    assert (
        main(["export", str(pr.sample_data("shapes")), "--to", "coco", "--out", str(out), "--split", ".8", ".2"]) == 0
    )
    config = yaml.safe_load(capsys.readouterr().out.split("\n\n")[1])
    assert (config["num_classes"], config["TrainDataset"]["dataset_dir"]) == (3, out.as_posix())
    train, val = (COCO(str(out / config[key]["anno_path"])) for key in ("TrainDataset", "EvalDataset"))
    assert not train.imgs.keys() & val.imgs.keys() and not train.anns.keys() & val.anns.keys()
    assert len(train.imgs) == 4 * len(val.imgs)
    results = [{**one, "score": 1, "segmentation": val.annToRLE(one)} for one in val.anns.values()]
    for kind in ("bbox", "segm"):
        scores = COCOeval(val, val.loadRes(results), kind)
        scores.evaluate(), scores.accumulate(), scores.summarize()
        assert scores.stats[0] == pytest.approx(1)


def test_polygons_crowds_and_keypoints_are_kept(tmp_path):
    sources.pictures(tmp_path / "data")
    document = sources.coco_document(keypoints=[10, 12, 2, 0, 0, 0, 999, 5, 1])
    for category in document["categories"]:
        category["keypoints"] = ["nose", "left_eye", "right_eye"]
    crowd = np.zeros(SIZE, np.uint8, order="F")
    crowd[:20, :30], crowd[5:9, 5:9], crowd[30:, 70:] = 1, 0, 1
    runs = {"size": SIZE, "counts": rle.encode(crowd)["counts"].decode()}
    polygons = [[8, 10, 24, 10, 8, 20.5], [20, 25, 24, 25, 24, 30]]
    document["annotations"][0]["segmentation"] = polygons
    document["annotations"][1].update(iscrowd=1, segmentation=runs, bbox=[0, 0, 80, 40])
    coco = read(pr.export(put(tmp_path / "data/all.json", document), "coco", tmp_path / "out"))
    person, people = coco.anns.values()
    assert (person["segmentation"], person["area"], person["iscrowd"]) == (polygons, 94, 0)
    assert (person["keypoints"], person["num_keypoints"]) == ([10, 12, 2, 0, 0, 0, 0, 0, 0], 1)
    assert coco.cats[1]["keypoints"] == ["nose", "left_eye", "right_eye"]
    assert (people["iscrowd"], people["area"]) == (1, crowd.sum())
    np.testing.assert_array_equal(coco.annToMask(people), crowd)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
@pytest.mark.parametrize("orientation", [3, 6, 7])
def test_a_turned_photo_is_upright_for_opencv_and_pillow_alike(tmp_path, suffix, orientation):
    (root := tmp_path / "data").mkdir()
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    painted(SIZE, [BOXES["a"]], [0]).save(root / f"a.{suffix}", exif=exif, quality=100, subsampling=0, lossless=True)
    box = list(map(int, found_box(pr.Images(root)[0][0][0])))
    put(root / "a.json", drawing(f"a.{suffix}", ("red", "rectangle", [box[:2], box[2:]])))
    coco = read(out := pr.export(root, "coco", tmp_path / "out"))
    path = out / "images" / coco.imgs[1]["file_name"]
    for red in (cv2.imread(str(path))[..., 2], np.asarray(PIL.Image.open(path))[..., 0]):
        assert red.shape == (coco.imgs[1]["height"], coco.imgs[1]["width"])
        assert found_box(red / 255) == corners(coco.anns[1]) == box


def test_shapes_that_were_drawn_on_the_stored_pixels_are_turned_with_them(tmp_path):
    (root := tmp_path / "data").mkdir()
    exif, box = PIL.Image.Exif(), BOXES["a"]
    exif[0x0112] = 6
    painted(SIZE, [box], [0]).save(root / "a.png", exif=exif)
    put(root / "a.json", drawing("a.png", ("red", "rectangle", [box[:2], box[2:]]), imageHeight=40, imageWidth=80))
    coco = read(out := pr.export(root, "coco", tmp_path / "out"))
    red = cv2.imread(str(out / "images/a.png"))[..., 2] // 255
    assert found_box(red) == corners(coco.anns[1]) != box
    np.testing.assert_array_equal(coco.annToMask(coco.anns[1]), red)


def test_an_embedded_picture_becomes_a_file(tmp_path):
    data = put(tmp_path / "a.jpg", painted(SIZE, [], [])).read_bytes()
    put(tmp_path / "data/a.json", drawing("gone.bmp", imageData=base64.b64encode(data).decode()))
    out = pr.export(tmp_path / "data", "coco", tmp_path / "out")
    assert (out / "images" / read(out).imgs[1]["file_name"]).read_bytes() == data
    assert read(out).imgs[1]["file_name"] == "a.jpg"


def test_what_is_clipped_left_out_or_not_applied_is_said(tmp_path, capsys):
    sources.pictures(tmp_path / "data")
    document = sources.coco_document()
    document["images"][0].update(width=160, height=80)
    document["annotations"][0]["bbox"], document["annotations"][1]["bbox"] = [70, -5, 20, 20], [90, 0, 5, 5]
    dataset = pr.COCO(put(tmp_path / "data/all.json", document), size=16)
    coco = read(pr.export(dataset, "coco", tmp_path / "out"))
    assert [corners(one) for one in coco.anns.values()] == [[70, 0, 80, 15]] and coco.imgs[1]["width"] == 80
    printed = capsys.readouterr().out
    for note in ("size= is not applied", "all.json, annotation 1.", "size of 160×80", "allow_empty: true trains"):
        assert note in printed


def test_views_and_sums_export_their_own_samples_in_order(tmp_path):
    sources.voc(tmp_path / "voc"), sources.yolo(tmp_path / "yolo")
    first = pr.VOC(tmp_path / "voc").filter(lambda labels: 1 in labels, "labels")
    dataset = pr.concat([first, pr.YOLO(tmp_path / "yolo")]).subset([2, 1, 0]).as_dicts()
    coco = read(pr.export(dataset, "coco", tmp_path / "out"))
    names = [image["file_name"] for image in coco.imgs.values()]
    assert names == ["yolo/images/train/b.png", "yolo/images/train/a.png", "voc/JPEGImages/b.png"]
    assert [corners(one) for one in coco.anns.values()] == [BOXES[stem] for stem in "bab"]


def test_names_that_lead_upwards_or_are_absolute_stay_inside(tmp_path):
    sources.pictures(tmp_path / "far away")
    document = sources.coco_document()
    document["images"][0]["file_name"] = "../../far away/a.png"
    document["images"][1]["file_name"] = str(tmp_path / "far away/b.png")
    file = put(tmp_path / "deep/data/all.json", json.dumps(document))
    before = set(tmp_path.rglob("*"))
    out = pr.export(file, "coco", tmp_path / "out")
    new = {path.relative_to(out).as_posix() for path in set(tmp_path.rglob("*")) - before if path.is_file()}
    assert new == {"images/a.png", "images/b.png", "annotations/train.json"}


def test_an_export_reads_back_as_its_source(tmp_path):
    shapes = pr.LabelMe(pr.sample_data("shapes")).subset(range(8))
    again = open_path(pr.export(shapes, "coco", tmp_path / "out"))
    assert again.classes == shapes.classes
    for ours, theirs in zip(again, shapes, strict=True):
        for value, expected in zip(ours, theirs, strict=True):
            np.testing.assert_allclose(value, expected, atol=2e-3)
