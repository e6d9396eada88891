"""Exports for PaddleClas and PaddleSeg, read as they do: lines cut at spaces, OpenCV for pictures, Pillow for masks."""

from collections import Counter

import cv2
import numpy as np
import PIL.Image
import pytest
import yaml

import paddle_readers as pr
from tests.datasets.annotated.drawn import painted
from tests.datasets.pictures import listed, packed, paint
from tests.exporting import sources
from tests.exporting.sources import BOXES, drawing, put


def lines(folder, part="train", gap=" "):
    return [line.split(gap) for line in (folder / f"{part}.txt").read_text(encoding="utf-8").splitlines()]


def shades(folder, part="train"):
    """On Windows, OpenCV cannot open a Chinese name itself."""
    pairs = [(np.fromfile(folder / name, np.uint8), label) for name, label in lines(folder, part)]
    return [(int(cv2.imdecode(data, cv2.IMREAD_COLOR).max()), int(label)) for data, label in pairs]


def masks(folder):
    opened = [PIL.Image.open(folder / mask) for _, mask in lines(folder)]
    assert {(mask.format, mask.mode) for mask in opened} == {("PNG", "P")}
    return list(map(np.asarray, opened))


def test_class_folders_are_split_class_by_class_and_by_the_seed(tmp_path, capsys):
    pets = paint(tmp_path / "pets", {f"{'cat' if n < 20 else 'sheep dog'}/{n}.png": n for n in range(30)})
    out = pr.export(pets, "list", tmp_path / "out", split=[0.6, 0.2, 0.2], seed=1)
    config = yaml.safe_load(capsys.readouterr().out.split("\n\n")[1])
    assert config["Arch"]["class_num"] == 2
    assert config["DataLoader"]["Eval"]["dataset"]["cls_label_path"] == (out / "val.txt").as_posix()
    parts = [shades(out, part) for part in ("train", "val", "test")]
    assert [Counter(label for _, label in part) for part in parts] == [{0: 12, 1: 6}, {0: 4, 1: 2}, {0: 4, 1: 2}]
    assert sorted(pair for part in parts for pair in part) == [(n, int(n >= 20)) for n in range(30)]
    assert (out / "label_list.txt").read_text() == "0 cat\n1 sheep dog\n"
    again, other = (pr.export(pets, "list", tmp_path / str(seed), [0.6, 0.2, 0.2], seed) for seed in (1, 2))
    assert shades(again) == parts[0] != shades(other)


@pytest.mark.parametrize("is_zipped", [False, True])
def test_names_with_spaces_and_names_that_clash_keep_their_own_pictures(tmp_path, capsys, is_zipped):
    names = ["a/my cat.png", "a/my_cat.png", "a/my_cat_2.png", "a/MY　CAT.jpg", "b/my cat.png", "b/猫.png"]
    pets = paint(tmp_path / "pets", {name: n for n, name in enumerate(names)})
    out = pr.export(packed(pets, "zip") if is_zipped else pets, "list", tmp_path / "out")
    assert sorted(shades(out)) == [(n, int(n > 3)) for n in range(6)]
    assert len({name.lower().rpartition(".")[0] for name, _ in lines(out)}) == 6
    assert "4 picture(s) were renamed" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "mode", "is_copied"),
    [
        ("a.jpg", "RGB", True),
        ("a.png", "RGBA", True),
        ("a.png", "P", True),
        ("a.png", "I;16", True),
        ("a.bmp", "RGB", True),
        ("a.tif", "RGB", True),
        ("a.gif", "P", False),
        ("a.tif", "F", False),
        ("a.jpg", "CMYK", None),
        ("a.tif", "RGBA", None),
        ("a.webp", "RGB", True),
        ("a.jp2", "RGB", False),
    ],
)
def test_opencv_sees_the_pixels_that_the_dataset_gives(tmp_path, name, mode, is_copied):
    noise = np.random.default_rng(0).integers(0, 256, (16, 24, 4), np.uint8)
    special = {"F": noise[..., 0] / np.float32(255), "I;16": noise[..., 0].astype(np.uint16) * 257}
    picture = PIL.Image.fromarray(special[mode]) if mode in special else PIL.Image.fromarray(noise).convert(mode)
    source = put(tmp_path / "data" / name, picture)
    dataset = pr.ImageList(listed(source.parent, f"{name} 0"))
    out = pr.export(dataset, "list", tmp_path / "out")
    [copy] = (out / "images").iterdir()
    assert is_copied in (None, copy.read_bytes() == source.read_bytes())
    np.testing.assert_allclose(cv2.imread(str(copy))[..., ::-1].transpose(2, 0, 1), dataset[0][0] * 255, atol=1.01)


def test_a_table_gives_classes_or_several_labels_but_not_fractions(tmp_path):
    root = paint(tmp_path / "data", {"p1.png": 1, "p2.png": 2})
    table = listed(root, "id,breed,old,sick,kg\np1,pug,0,1,2.5\np2,collie,1,1,9.5", name="dogs.csv")
    assert shades(pr.export(pr.ImageTable(table, label="breed"), "list", tmp_path / "one")) == [(1, 1), (2, 0)]
    out = pr.export(pr.ImageTable(table, label=["old", "sick"]), "list", tmp_path / "two")
    assert lines(out, gap="\t") == [["images/p1.png", "0,1"], ["images/p2.png", "1,1"]]
    with pytest.raises(pr.DataError, match=r"needs a class.*2\.5"):
        pr.export(pr.ImageTable(table, label="kg"), "list", tmp_path / "three")


def test_labelme_shapes_become_the_masks_that_the_dataset_gives(tmp_path, capsys):
    sources.labelme(root := tmp_path / "data")
    shapes = ("blue", "circle", [[20, 20], [30, 20]]), ("__ignore__", "polygon", [[0, 0], [25, 0], [25, 25]])
    put(root / "a.json", drawing("a.png", *shapes))
    out = pr.export(root, "list", tmp_path / "out")
    config = yaml.safe_load(capsys.readouterr().out.split("\n\n")[1])
    assert config["train_dataset"]["num_classes"] == 3
    assert config["val_dataset"]["val_path"] == (out / "train.txt").as_posix()
    assert (out / "labels.txt").read_text() == "_background_\nblue\ngreen\n"
    assert [np.unique(mask).tolist() for mask in masks(out)] == [[0, 1, 255], [0, 2]]
    np.testing.assert_array_equal(masks(out), pr.LabelMe(root, mask=True)["mask"])
    np.testing.assert_array_equal(masks(out), pr.SegmentationList(out / "train.txt")["mask"])


def test_a_dataset_of_outlines_is_drawn_and_one_of_plain_boxes_is_refused(tmp_path):
    sources.labelme(tmp_path / "labelme"), sources.voc(tmp_path / "voc"), sources.masks(tmp_path / "masks")
    drawn = pr.export(pr.LabelMe(tmp_path / "labelme"), "list", tmp_path / "drawn")
    np.testing.assert_array_equal(masks(drawn), masks(pr.export(tmp_path / "masks", "list", tmp_path / "copied")))
    with pytest.raises(pr.SampleError, match=r"a\.xml: object 1.*no outline"):
        pr.export(tmp_path / "voc", "list", tmp_path / "out")


@pytest.mark.parametrize(
    ("values", "settings", "expected"),
    [
        ((1, 3), {"size": 8}, [1, 3]),
        ((1, 255), {}, [1, 255]),
        ((1, 9), {"ignore_index": 9}, [1, 255]),
        ((200, 255), {"mask_decoder": pr.decoders.Mask(threshold=127, one_hot=2)}, [1, 1]),
    ],
)
def test_masks_hold_what_their_decoder_reads_at_their_own_size(tmp_path, values, settings, expected):
    dataset = pr.SegmentationList(sources.masks(tmp_path / "data", values), **settings)
    out = pr.export(dataset, "list", tmp_path / "out")
    for mask, value, (x1, y1, x2, y2) in zip(masks(out), expected, BOXES.values(), strict=True):
        assert (mask[y1:y2, x1:x2] == value).all() and np.count_nonzero(mask) == (x2 - x1) * (y2 - y1)
    assert len(lines(out, "labels")) == max(set(expected) - {255}) + 1


def test_black_and_white_masks_are_refused_since_paddleseg_would_ignore_the_white(tmp_path):
    with pytest.raises(pr.DataError, match="threshold=127"):
        pr.export(sources.masks(tmp_path / "data", (255, 255)), "list", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("mask", "message"),
    [(PIL.Image.new("L", (40, 80)), "40×80 pixels.*80×40"), (PIL.Image.new("L", (80, 40), 7), "holds 7.*0 to 2")],
)
def test_a_mask_that_does_not_fit_is_a_bad_sample(tmp_path, mask, message):
    pairs = sources.masks(tmp_path / "data")
    put(tmp_path / "data/masks/b.png", mask), put(tmp_path / "data/labels.txt", "ground\nblue\ngreen")
    with pytest.raises(pr.SampleError, match=rf"pairs\.txt line 2.*b\.png.*{message}"):
        pr.export(pairs, "list", tmp_path / "out")


def test_a_smaller_mask_is_scaled_and_a_doubt_about_exif_is_noted(tmp_path, capsys):
    pairs = sources.masks(root := tmp_path / "data")
    whole, exif = PIL.Image.open(root / "masks/a.png").copy(), PIL.Image.Exif()
    put(root / "masks/a.png", whole.resize((40, 20), PIL.Image.Resampling.NEAREST))
    exif[0x0112] = 3
    PIL.Image.new("RGB", (80, 40)).save(root / "images/b.png", exif=exif)
    np.testing.assert_array_equal(masks(pr.export(pairs, "list", tmp_path / "out"))[0], whole)
    printed = capsys.readouterr().out
    assert "1 mask(s) were scaled" in printed and "b.png: its picture is turned" in printed


def test_colours_become_numbers_and_their_names_the_labels(tmp_path):
    pairs = sources.masks(root := tmp_path / "data")
    for stem, box in BOXES.items():
        put(root / f"masks/{stem}.png", painted(sources.SIZE, [box], [2]))
    out = pr.export(
        pr.SegmentationList(pairs, colors={(0, 0, 0): "ground", (0, 0, 255): "water"}), "list", tmp_path / "out"
    )
    assert lines(out, "labels") == [["ground"], ["water"]] and [mask.sum() for mask in masks(out)] == [320, 512]


def test_a_dataset_of_ones_own_fields_is_exported_and_the_rest_is_named(tmp_path, capsys):
    files = list(paint(tmp_path / "data", {"1.png": 1}).iterdir())
    dataset = pr.Dataset(
        {"photo": pr.Field([*files, files[0].read_bytes()], pr.decoders.Image()), "label": [1, 0], "kg": [2, 3]}
    )
    assert shades(pr.export(dataset, "list", tmp_path / "out")) == [(1, 1), (1, 0)]
    assert "The fields ['kg'] are not written" in capsys.readouterr().out


def test_a_labelme_dataset_of_boxes_gives_the_masks_that_its_shapes_paint(tmp_path):
    sources.labelme(root := tmp_path / "data")
    shapes = [
        ("blue", "rectangle", [[0, 0], [79, 39]]),
        ("_background_", "rectangle", [[10, 10], [20, 20]]),
        ("__ignore__", "rectangle", [[30, 10], [40, 20]]),
        ("green", "point", [[50, 15]]),
    ]
    put(root / "a.json", drawing("a.png", *shapes, imageHeight=40, imageWidth=80))
    expected = pr.LabelMe(root, mask=True)["mask"]
    put(root / "a.json", drawing("a.png", *shapes, ("nose", "point", [[70, 15]]), imageHeight=40, imageWidth=80))
    with pytest.warns(UserWarning, match="are points"):
        boxes = pr.LabelMe(root)
    out = pr.export(boxes, "list", tmp_path / "out")
    assert masks(out)[0][15, [15, 35, 50, 70, 79]].tolist() == [0, 255, 2, 1, 1]
    np.testing.assert_array_equal(masks(out), expected)
    assert (boxes.classes, boxes[0][2].tolist()) == (["blue", "green"], [0])


def test_a_category_for_the_background_is_class_0_and_not_a_second_one(tmp_path):
    document = sources.coco_document(segmentation=[[0, 0, 8, 0, 8, 8, 0, 8]])
    document["categories"].insert(0, {"id": 99, "name": "_background_"})  # As labelme2coco.py writes.
    out = pr.export(put(sources.coco(tmp_path / "data"), document), "list", tmp_path / "out")
    assert (out / "labels.txt").read_text().split() == ["_background_", "blue", "green"]
    assert [mask[4, 4] for mask in masks(out)] == [1, 2]


def test_a_mask_that_is_drawn_on_a_turned_photo_gets_no_note(tmp_path, capsys):
    put(tmp_path / "data/a.json", drawing("a.jpg", ("blue", "rectangle", [[0, 0], [8, 8]])))
    exif = PIL.Image.Exif()
    exif[274] = 3
    PIL.Image.new("RGB", (80, 40)).save(tmp_path / "data/a.jpg", exif=exif)
    assert masks(pr.export(tmp_path / "data", "list", tmp_path / "out"))[0][4, 4] == 1
    assert "may not fit" not in capsys.readouterr().out
