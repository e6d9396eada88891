"""How LabelMe files and their pictures are found and read."""

import os
import pickle
import shutil

import numpy as np
import pytest

import paddle_readers as pr
from paddle_readers.formats.annotations import labelme_files
from tests.datasets.annotated.labelled import encoded, grey, labelled, note, picture, shape


def levels(dataset):
    return [round(float(sample[0].mean()) * 255) for sample in dataset]


@pytest.mark.parametrize("recorded", ["../images/a.png", "..\\images\\a.png", "D:\\old\\a.png", "a.png", "", None])
@pytest.mark.parametrize("is_zipped", [False, True])
def test_files_apart_from_their_pictures(tmp_path, recorded, is_zipped):
    picture(tmp_path / "data/images/a.png", 7)
    note(tmp_path / "data/notes/a.json", [shape()], imagePath=recorded)
    root = shutil.make_archive(tmp_path / "all", "zip", tmp_path, "data") if is_zipped else tmp_path / "data"
    assert levels(pr.LabelMe(root)) == [7]
    if recorded and recorded.startswith(".."):
        assert levels(pr.LabelMe(os.path.join(root, "data" * is_zipped, "notes"))) == [7]


def test_a_renamed_pair_stays_a_pair_whatever_it_records(tmp_path):
    labelled(tmp_path, [], [], [], imagePath="1.png")
    assert levels(pr.LabelMe(tmp_path)) == [0, 1, 2]


def test_a_file_that_alone_was_renamed_has_the_picture_that_it_records(tmp_path):
    picture(tmp_path / "a.png", 7)
    note(tmp_path / "a_checked.json", imagePath="C:\\data\\a.png")
    assert levels(pr.LabelMe(tmp_path)) == [7]


def test_namesakes_are_told_apart_by_their_folders(tmp_path):
    for level, part in enumerate(["train", "val"]):
        picture(tmp_path / f"images/{part}/a.png", level)
        note(tmp_path / f"notes/{part}/a.json")
    assert levels(pr.LabelMe(tmp_path)) == [0, 1]
    note(tmp_path / "notes/a.json")
    with pytest.raises(pr.SampleError, match=r"may be images/train/a\.png or images/val/a\.png"):
        pr.LabelMe(tmp_path)[0]


def test_a_missing_picture_is_not_replaced_by_anothers_or_by_a_mask(tmp_path):
    labelled(tmp_path / "train", [])
    note(tmp_path / "val/0.json")
    note(tmp_path / "val/1.json", imagePath="1.jpg")
    picture(tmp_path / "masks/1.png")
    with pytest.warns(UserWarning, match=r"masks/1\.png, have no LabelMe file"):
        dataset = pr.LabelMe(tmp_path)
    for row in (1, 2):
        with pytest.raises(pr.SampleError, match=r"val.\d\.\w+ does not exist"):
            dataset[row]


@pytest.mark.parametrize("is_zipped", [False, True])
def test_embedded_pictures_are_read_when_needed(tmp_path, cache_dir, is_zipped):
    noise = np.random.default_rng(0).integers(0, 256, (200, 300, 3), np.uint8)
    note(tmp_path / "data/a.json", [shape()], imageData=encoded(noise), imageHeight=200, imageWidth=300)
    labelled(tmp_path / "data", [], imageData=encoded(grey(99)))
    root = shutil.make_archive(tmp_path / "all", "zip", tmp_path / "data") if is_zipped else tmp_path / "data"
    dataset = pr.LabelMe(root, decoder=pr.decoders.Image(dtype="uint8", layout="HWC"))
    assert dataset.paths == [os.path.join(root, "0.png"), os.path.join(root, "a.json")]
    assert len(pickle.dumps(dataset)) < noise.size / 10
    for form in (dataset, dataset.cache(), pickle.loads(pickle.dumps(dataset))):
        assert (form[0][0] == 0).all()
        assert (form[1][0] == noise).all()


@pytest.mark.parametrize("data", ["A", "AAAA", "图"])
def test_damaged_image_data_names_its_file(tmp_path, data):
    note(tmp_path / "a.json", imageData=data)
    with pytest.raises(pr.SampleError, match=r"a\.json"):
        pr.LabelMe(tmp_path)[0]


def test_other_json_files_are_passed_over_and_broken_ones_are_flagged(tmp_path):
    labelled(tmp_path, [shape()])
    (tmp_path / "coco.json").write_text('{"images": [], "annotations": []}')
    (tmp_path / "list.json").write_text("[1, 2]")
    assert len(pr.LabelMe(tmp_path)) == 1
    (tmp_path / "cut.json").write_text('{"shapes": [], "imageData": "AA')
    with pytest.warns(UserWarning, match=r"cut\.json: it is not valid JSON"):
        assert len(pr.LabelMe(tmp_path)) == 1


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "not valid JSON at line 1"),
        ('{"shapes": [\n{"label"', "not valid JSON at line 2"),
        ('{"shapes": 3}', "not a list"),
        ('{"shapes": ' + "[" * 5000, "limit of 32"),
        (" " * (2 << 20), "limit of 1 MiB"),
    ],
    ids=range(5),
)
def test_a_broken_file_beside_its_picture_is_a_bad_sample(tmp_path, monkeypatch, text, reason):
    monkeypatch.setattr(labelme_files, "MAX_FILE_BYTES", 1 << 20)
    (labelled(tmp_path, [shape("[" * 99)], []) / "1.json").write_text(text)
    dataset = pr.LabelMe(tmp_path)
    assert dataset[0][2].tolist() == [0]
    with pytest.raises(pr.SampleError, match=rf"1\.json: .*{reason}"):
        dataset[1]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_all_files_spell_a_label_alike(tmp_path, encoding):
    # In GBK, 猫 is also valid UTF-8, and the second byte of 錦 is a backslash.
    labelled(tmp_path, [shape("猫")], [shape("苹果"), shape("錦鲤")], [shape("小狗")], [], encoding=encoding)
    note(tmp_path / "3.json", [shape("猫")])
    assert pr.LabelMe(tmp_path).classes == sorted(["猫", "苹果", "錦鲤", "小狗"])


def test_encoding_settles_what_no_guess_can(tmp_path):
    assert pr.LabelMe(labelled(tmp_path, [shape("猫")], encoding="gbk"), encoding="gbk").classes == ["猫"]


def test_roots_that_hold_no_dataset_say_what_is_wanted(tmp_path):
    with pytest.raises(pr.FormatError, match="no LabelMe files"):
        pr.LabelMe(tmp_path)
    note(tmp_path / "a.json")
    with pytest.raises(pr.FormatError, match=r"none of the pictures, such as 'a\.png' for a\.json"):
        pr.LabelMe(tmp_path)
    with pytest.raises(pr.FormatError, match="Pass the folder"):
        pr.LabelMe(tmp_path / "a.json")
