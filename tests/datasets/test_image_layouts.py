"""Folders and lists that would give the wrong classes."""

import pytest

import paddle_readers as pr
from paddle_readers.datasets.images import open_image_target
from tests.datasets.pictures import listed, packed, paint, pairs

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def tree(root, names):
    return paint(root / "root", dict.fromkeys(names.split(), 1))


@pytest.mark.parametrize(
    ("names", "advice"),
    [
        ("train/1.jpg test/2.jpg", r"pr\.Images\('.*train'\).*pr\.ImageTable"),
        ("train/1.jpg test/2.jpg meta/train.txt", r"pr\.ImageTable"),
        ("cat_12_train/1.jpg cat_12_test/2.jpg", r"cat_12_train'\)"),
        ("TrainSet/1.jpg testA/2.jpg", r"TrainSet'\)"),
        ("训练集/1.jpg 测试集/2.jpg", r"训练集'\)"),
        ("train/cat/1.jpg train/dog/1.jpg val/cat/2.jpg meta/train.txt", "Pass .*train, or"),
        ("images/cat/1.jpg images/dog/1.jpg meta/train.txt", "Pass .*images, or"),
        ("JPEGImages/1.jpg Annotations/1.xml ImageSets/Main/a.txt SegmentationClass/1.png", "JPEGImages'"),
        ("images/train/1.jpg images/val/2.jpg labels/train/1.txt", r"pr\.Images\("),
        ("train/images/1.jpg train/labels/1.txt valid/images/1.jpg", r"pr\.Images\("),
        ("images/1.jpg masks/1.png", r"pr\.SegmentationList"),
    ],
)
def test_parts_of_the_data_are_refused_as_classes(tmp_path, names, advice):
    folder = tree(tmp_path, names)
    for root in (folder, packed(folder, "zip")):
        with pytest.raises(pr.FormatError, match=f"not classes.*{advice}"):
            pr.ImageFolder(root)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("cat/1.jpg meta/a.txt pug/1.jpg", r"\['meta'\] hold other files"),
        ("test/1.jpg", r"not classes.*pr\.Images"),
        ("extra/1.jpg test/1.jpg train/1.jpg", r"\['test', 'train'\] are taken for classes"),
        ("sheep_dog/1.jpg sheepdog/1.jpg", "are two classes"),
        ("0/1.jpg 1/1.jpg 3/1.jpg", r"folder 3 is class 2.*range\(4\)"),
        ("100/1.jpg 50/1.jpg", r"folder 100 is class 0.*key=int"),
    ],
)
def test_doubtful_folders_stay_classes_with_a_warning_that_classes_ends(tmp_path, names, message):
    with pytest.warns(UserWarning, match=message) as caught:
        dataset = pr.ImageFolder(tree(tmp_path, names))
    assert caught[0].filename == __file__ and dataset.classes == [name.split("/")[0] for name in names.split()]
    assert pr.ImageFolder(tmp_path / "root", classes=dataset.classes).classes == dataset.classes


@pytest.mark.parametrize(
    "classes", ["bus train", "freight_train steam_train", "1 2 3", "00 01 02", "face mask", "cat label", "image text"]
)
def test_ordinary_classes_are_not_flagged(tmp_path, classes):
    assert pr.ImageFolder(tree(tmp_path, classes.replace(" ", "/1.jpg ") + "/1.jpg")).classes == classes.split()


def test_folders_0_to_11_are_flagged_and_the_advice_numbers_them(tmp_path):
    paint(tmp_path, {f"{number}/a.jpg": number for number in range(12)})
    with pytest.warns(UserWarning, match=r"folder 10 is class 2.*classes=range\(12\)"):
        pr.ImageFolder(tmp_path)
    assert sorted(pairs(pr.ImageFolder(tmp_path, classes=range(12)))) == [(number, number) for number in range(12)]


@pytest.mark.parametrize("suffix", ["", ".jpg"])
@pytest.mark.parametrize(
    "top",
    ["id,breed", "Dog breeds\nid,breed", "Dogs\n\nExported 2024-01-02,\nid,breed", "Dog breeds 2024", "col1,col2"],
)
def test_titles_and_a_header_above_a_list_are_no_samples(tmp_path, top, suffix):
    paint(tmp_path, {"train/00a.jpg": 1, "train/rex.jpg": 2})
    path = listed(tmp_path, f"{top}\nrex{suffix},pug\n00a{suffix},collie")
    for dogs in (pr.ImageList(path, tmp_path / "train"), pr.ImageList(path)):
        assert (dogs.classes, pairs(dogs)) == (["collie", "pug"], [(2, 1), (1, 0)])


@pytest.mark.parametrize("line", ["gone.jpg husky", "gone pug", "0012 husky", "cat/gone husky"])
def test_a_first_line_whose_picture_is_gone_is_no_header(tmp_path, line):
    dogs = pr.ImageList(listed(paint(tmp_path, {"rex.jpg": 1}), f"{line}\nrex.jpg pug"))
    with pytest.raises(pr.SampleError, match=r"line 1.*does not exist"):
        dogs[0]


@pytest.mark.parametrize("kind", [pr.ImageList, pr.ImageTable])
@pytest.mark.parametrize("other", ["Cat", "cat.", "ｃａｔ"])
def test_labels_that_are_spelled_almost_alike_are_flagged(tmp_path, kind, other):
    path = listed(paint(tmp_path, {"1.jpg": 1, "2.jpg": 2}), f"1.jpg,cat\n2.jpg,{other}")
    with pytest.warns(UserWarning, match=f"'cat' and '{other}' are two classes"):
        kind(path)
    assert pairs(kind(path, classes=["cat", other])) == [(1, 0), (2, 1)]


@pytest.mark.parametrize(
    ("names", "labels", "kind"),
    [
        ("train/1.jpg test/2.jpg", "labels.csv", pr.ImageTable),
        ("images/1.jpg", "train.csv", pr.ImageTable),
        ("train/1.jpg test/2.jpg", "notes.csv", pr.Images),
        ("JPEGImages/1.jpg Annotations/1.xml", "notes.csv", pr.Images),
    ],
)
def test_the_command_line_finds_the_training_part_of_a_root(tmp_path, names, labels, kind):
    root = tree(tmp_path, names)
    listed(root, "id,breed\n1,pug", name=labels)
    found = open_image_target(root)
    assert type(found) is kind and found.paths == [str(root / names.split()[0])]


@pytest.mark.parametrize("gap", [",", ", ", " ,", ";", " "])
def test_ids_without_a_suffix_and_their_labels_may_hold_spaces(tmp_path, gap):
    paint(tmp_path, {"my dog.jpg": 1, "rex.jpg": 2})
    dogs = pr.ImageList(listed(tmp_path, f"id{gap}breed\nmy dog{gap}pug\nrex{gap}sheep dog"))
    assert (dogs.classes, pairs(dogs)) == (["pug", "sheep dog"], [(1, 0), (2, 1)])
