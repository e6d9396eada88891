import pickle
import shutil
import warnings
from pathlib import Path

import numpy as np
import paddle
import pytest

import paddle_readers as pr
from paddle_readers.datasets.images import open_image_target
from tests.datasets.pictures import listed, packed, paint, pairs


@pytest.fixture
def pets(tmp_path):
    return paint(tmp_path / "pets", {"cat/1.jpg": 1, "cat/old/2.PNG": 2, "dog/3.jpeg": 3})


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("my cat.jpg", "my cat.jpg 4", "utf-8"),
        ("pear/1.jpg", "pear\\1.jpg\t4\r\n", "utf-8"),
        ("a.jpg", "a.jpg 4\n", "utf-8-sig"),
        ("a.jpg", "a.jpg 4\n", "utf-16"),
        ("苹果.jpg", "苹果.jpg 4\n", "gbk"),
        ("a, b.jpg", "path,label\n\na, b.jpg,4.0\n,\n", "utf-8"),
        ("a.jpg 2.jpg", '# exported\n  "a.jpg 2.jpg"   4  ', "utf-8"),
        ("a.jpg 2.jpg", "a.jpg 2.jpg 4", "utf-8"),
        ("#1.jpg", "#1.jpg 4\n# gone.jpg 3", "utf-8"),
        ("pear/1.jpg", "/pear/1.jpg 4", "utf-8"),
        ("a.jpg", "sep=;\npath;label\na.jpg;4", "utf-8"),
        ("no suffix", "./no suffix 4", "utf-8"),
    ],
)
def test_a_list_line_gives_the_right_file_and_label(tmp_path, name, text, encoding):
    assert pairs(pr.ImageList(listed(paint(tmp_path, {name: 9}), text, encoding))) == [(9, 4)]


def test_a_list_has_paddles_shapes_and_dtypes(pets):
    dataset = pr.ImageList(listed(pets, "cat/1.jpg 0\ndog/3.jpeg 2"), size=(8, 5))
    images, labels = dataset.fetch([0, 1])
    assert dataset.field_names == ("image", "label") and dataset.classes == [0, 1, 2]
    assert (images.shape, images.dtype, labels.tolist(), labels.dtype) == ((2, 3, 8, 5), "float32", [[0], [2]], "int64")


def test_a_given_encoding_is_used_and_reported(tmp_path):
    dataset = pr.ImageList(listed(paint(tmp_path, {"猫.jpg": 1, "è.jpg": 2}), "猫.jpg 0", "gbk"), encoding="gbk")
    assert (dataset.encoding, pairs(dataset)) == ("gbk", [(1, 0)])


def test_a_file_that_is_gone_is_named_with_its_line(pets):
    dataset = pr.ImageList(listed(pets, "cat/1.jpg 0\ncat/gone.jpg 0"))
    with pytest.raises(pr.SampleError, match=r"train\.txt line 2") as raised:
        dataset[1]
    assert f"{pets / 'cat' / 'gone.jpg'} does not exist" in str(raised.value)
    assert raised.value.path == str(pets / "cat" / "gone.jpg")


def test_paths_may_start_at_the_working_folder_or_be_absolute(pets, monkeypatch):
    monkeypatch.chdir(pets.parent)
    dataset = pr.ImageList(listed(pets / "dog", f"pets/cat/1.jpg 0\n{pets / 'dog/3.jpeg'} 1"))
    monkeypatch.chdir(pets)
    assert pairs(dataset) == [(1, 0), (3, 1)]


def test_validation_labels_take_the_numbers_of_training(pets):
    train = pr.ImageList(listed(pets, "dog/3.jpeg sheep dog\ncat/1.jpg cat"))
    valid = pr.ImageList(listed(pets, "dog/3.jpeg sheep dog", name="val.txt"), classes=train.classes)
    assert (train.classes, pairs(train), pairs(valid)) == (["cat", "sheep dog"], [(3, 1), (1, 0)], [(3, 1)])


@pytest.mark.parametrize(("classes", "label"), [(["cat", "dog", "fox"], 2), ([0, 1, 2], 2), ([2, 5], 0)])
def test_classes_name_or_renumber_numeric_labels(pets, classes, label):
    assert pairs(pr.ImageList(listed(pets, "cat/1.jpg 2"), classes=classes)) == [(1, label)]


@pytest.mark.parametrize(
    ("line", "classes", "message"),
    [
        ("cat/1.jpg", None, "expected a line like"),
        ("my cat.jpg", None, "expected a line like"),
        ("cat/1.jpg 1.5", None, "'1.5' is not one whole number"),
        ("cat/1.jpg 0 1", None, "'0 1' is not one whole number"),
        ("cat/1.jpg O", None, "'O' is not one whole number"),
        ("cat/1.jpg 2", ["cat", "dog"], "not between 0 and 1"),
    ],
)
def test_a_bad_line_is_an_error_with_its_number(pets, line, classes, message):
    with pytest.raises(pr.FormatError, match=f"line 3: .*{message}"):
        pr.ImageList(listed(pets, f"cat/1.jpg 0\n\n{line}\ndog/3.jpeg 0"), classes=classes)


@pytest.mark.parametrize("label", ["0 cat", "cat 0", "cat,indoors", "cat\tindoors"])
def test_a_third_column_does_not_become_part_of_a_class_name(pets, label):
    path = listed(pets, f"cat/1.jpg\t{label}")
    with pytest.raises(pr.FormatError, match="several columns"):
        pr.ImageList(path)
    assert pairs(pr.ImageList(path, classes=["dog", label])) == [(1, 1)]


def test_a_list_of_the_other_kind_points_to_the_right_dataset(pets):
    with pytest.raises(pr.FormatError, match="SegmentationList"):
        pr.ImageList(listed(pets, "cat/1.jpg dog/3.jpeg"))
    with pytest.raises(pr.FormatError, match="ImageList"):
        pr.SegmentationList(listed(pets, "cat/1.jpg 0"))


def test_missing_inputs_fail_when_the_dataset_is_made(pets):
    with pytest.raises(FileNotFoundError):
        pr.ImageList(pets / "gone.txt")
    with pytest.raises(FileNotFoundError):
        pr.ImageList(listed(pets, "cat/1.jpg 0"), pets / "gone")
    with pytest.raises(FileNotFoundError):
        pr.ImageFolder(pets / "gone")
    with pytest.raises(pr.FormatError, match="lists no images"):
        pr.ImageList(listed(pets, "\n"))


@pytest.mark.parametrize("kind", ["zip", "tar"])
def test_a_list_finds_its_files_in_an_archive_and_may_be_in_it(pets, kind):
    path = listed(pets, "cat\\1.jpg 0\ndog/3.jpeg 1\ndog/gone.jpg 1")
    listed(pets, "cat/1.jpg", name="bad.txt")
    archive = packed(pets, kind)
    for dataset in (pr.ImageList(path, archive), pr.ImageList(archive / "pets" / "train.txt")):
        assert pairs(dataset.subset([0, 1])) == [(1, 0), (3, 1)]
        with pytest.raises(pr.SampleError, match=rf"line 3.*pets\.{kind}.*gone\.jpg does not exist"):
            dataset[2]
    with pytest.raises(pr.FormatError, match=rf"pets\.{kind}.pets.bad\.txt, line 1"):
        pr.ImageList(archive / "pets" / "bad.txt")


def test_a_segmentation_list_pairs_paths_that_hold_spaces(tmp_path):
    paint(tmp_path, {"my images/a 1.jpg": 200, "my masks/a 1.png": 7})
    dataset = pr.SegmentationList(listed(tmp_path, "my images/a 1.jpg my masks\\a 1.png"), size=(8, 9))
    image, mask = dataset[0]
    assert (dataset.field_names, pairs(dataset)) == (("image", "mask"), [(200, 7)])
    assert (image.shape, mask.shape, mask.dtype) == ((3, 8, 9), (8, 9), "int64")


def test_the_mask_is_fitted_like_the_image(tmp_path):
    path = listed(paint(tmp_path, {"a.jpg": 255, "a.png": 255}), "a.jpg a.png")
    decoders = {"decoder": pr.decoders.Image(12, fit="pad"), "mask_decoder": pr.decoders.Mask(threshold=127)}
    image, mask = pr.SegmentationList(path, **decoders)[0]
    assert 0 < mask.mean() < 1 and (image[0] == mask).all()


@pytest.mark.parametrize("kind", [None, "zip", "tar"])
def test_litter_among_class_folders_shifts_no_number(pets, kind):
    paint(pets, {".ipynb_checkpoints/1.jpg": 9, "__MACOSX/cat/._1.jpg": 9, "cat/._a.jpg": 9, "cat/.old/1.jpg": 9})
    (pets / "cat" / "Thumbs.db").touch()
    (pets / "labels.txt").touch()
    dataset = pr.ImageFolder(pets if kind is None else packed(pets, kind))
    assert (dataset.classes, pairs(dataset)) == (["cat", "dog"], [(1, 0), (2, 0), (3, 1)])


def test_a_class_with_no_images_keeps_its_number(pets):
    (pets / "ant").mkdir()
    assert pairs(pr.ImageFolder(pets))[0] == (1, 1)


def test_given_classes_number_the_folders_and_refuse_others(pets):
    assert pairs(pr.ImageFolder(pets, classes=["dog", "fox", "cat"])) == [(1, 2), (2, 2), (3, 0)]
    with pytest.raises(pr.FormatError, match="'dog' is not one of the classes"):
        pr.ImageFolder(pets, classes=["cat"])


def test_train_and_test_are_not_taken_for_classes(tmp_path):
    paint(tmp_path, {"train/cat/1.jpg": 1, "test/cat/2.jpg": 2})
    with pytest.raises(pr.FormatError, match="not classes"):
        pr.ImageFolder(tmp_path)


def test_images_outside_class_folders_are_not_dropped_in_silence(pets):
    with pytest.warns(UserWarning, match=r"loose\.jpg"):
        pr.ImageFolder(paint(pets, {"loose.jpg": 9}))
    with pytest.raises(pr.FormatError, match="not in folders"):
        pr.ImageFolder(pets / "dog")


def test_linked_folders_are_followed_but_not_in_circles(pets, link):
    link(pets / "fox", pets / "dog")
    link(pets / "cat" / "again", pets / "cat")
    assert pairs(pr.ImageFolder(pets)) == [(1, 0), (2, 0), (3, 1), (3, 2)]


def test_a_decoder_suits_a_folder_to_paddle_vision(pets):
    dataset = pr.ImageFolder(pets, (8, 8), decoder=pr.decoders.Image(layout="HWC", dtype="uint8"))
    assert dataset.map(paddle.vision.transforms.CenterCrop(2), "image")[0][0].shape == (2, 2, 3)


@pytest.mark.parametrize("kind", ["zip", "tar"])
def test_an_archive_is_read_by_threads_processes_and_the_stock_loader(tmp_path, kind):
    folder = paint(tmp_path / "many", {f"{number % 3}/{number}.png": number for number in range(48)})
    dataset = pickle.loads(pickle.dumps(pr.ImageFolder(packed(folder, kind))))
    expected = pr.ImageFolder(folder).fetch(slice(None))[0]
    for loader in (
        pr.DataLoader(dataset, batch_size=4, num_workers=3, worker_type="thread"),
        pr.DataLoader(dataset, batch_size=4, num_workers=2, worker_type="process"),
        paddle.io.DataLoader(dataset, batch_size=4, num_workers=2),
    ):
        np.testing.assert_array_equal(np.concatenate([images.numpy() for images, _ in loader]), expected)


def test_a_target_is_recognised_by_what_it_holds(pets):
    flat = paint(pets.parent / "flat", {"1.jpg": 1, "2.jpg": 2})
    splits = paint(pets.parent / "splits", {"val/a/1.jpg": 1, "train/a/1.jpg": 1, "train/b/1.jpg": 1})
    weight = Path(shutil.copytree(pr.sample_data("weight"), pets.parent / "weight"))
    people = (400, ("name", "image", "mask", "joints", "weight"))
    for target, expected in [
        (pets, (3, ("image", "label"))),
        (packed(pets, "zip"), (3, ("image", "label"))),
        (pets.with_suffix(".zip") / "pets" / "dog", (1, ("image", "name"))),
        (splits, (2, ("image", "label"))),
        (flat, (2, ("image", "name"))),
        (packed(flat, "tar"), (2, ("image", "name"))),
        (flat / "1.jpg", (1, ("image", "name"))),
        (listed(pets, "cat/1.jpg 0"), (1, ("image", "label"))),
        (listed(pets, "cat/1.jpg dog/3.jpeg", name="pairs.list"), (1, ("image", "mask"))),
        (weight, people),
        (weight / "Train.csv", people),
        (packed(weight, "zip"), people),
    ]:
        with warnings.catch_warnings():
            warnings.simplefilter("error", UserWarning)
            dataset = open_image_target(target)
        assert (len(dataset), dataset.field_names) == expected and len(dataset[0]) == len(expected[1]), target


def test_other_targets_are_left_to_other_readers(tmp_path):
    np.savez(tmp_path / "arrays.npz", [1])
    (tmp_path / "bytes.bin").write_bytes(bytes(range(256)))
    tables = [listed(tmp_path, "a,b\n1,2", name="a.csv"), listed(tmp_path, "a.jpg,1,2,3", name="boxes.csv")]
    for target in (tmp_path, tmp_path / "gone", tmp_path / "arrays.npz", tmp_path / "bytes.bin", *tables):
        assert open_image_target(target) is None, target
    assert open_image_target(pr.sample_data("mnist")) is None


def test_mixup_counts_the_classes_that_have_no_picture_too(tmp_path):
    dataset = pr.ImageFolder(paint(tmp_path, {"0/a.png": 1, "1/b.png": 2}), classes=range(12))
    assert dataset.transform(pr.transforms.Mixup()).fetch([0, 1])[1].shape == (2, 12)
