"""Where a VOC dataset's files are, and how its classes are numbered."""

import pytest

import paddle_readers as pr
from tests.datasets.annotated.trees import fault_of, names_in, tree
from tests.datasets.pictures import packed

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:No ccache found")

PETS = {"1": ["dog"], "2": ["cat"], "3": ["ant"]}


def xml(name, filename="wrong.jpg"):
    box = "<bndbox><xmin>1</xmin><ymin>1</ymin><xmax>9</xmax><ymax>9</ymax></bndbox>"
    return f"<annotation><filename>{filename}</filename><object><name>{name}</name>{box}</object></annotation>"


def pets(root, picture="images/{}.jpg", note="annotations/{}.xml", stems=PETS):
    for stem in stems:
        tree(root, {picture.format(stem): None, note.format(stem): xml(*PETS[stem])})
    return root


@pytest.fixture(params=["folder", "zip"])
def stored(request):
    """Give a folder as it is, or its place in a zip."""
    return lambda folder: folder if request.param == "folder" else packed(folder, "zip") / folder.name


@pytest.mark.parametrize(
    ("picture", "note"),
    [
        ("JPEGImages/{}.jpg", "Annotations/{}.xml"),
        ("VOCdevkit/VOC2007/JPEGImages/{}.jpg", "VOCdevkit/VOC2007/Annotations/{}.xml"),
        ("images/{}.PNG", "annotations/{}.XML"),
        ("{}.jpg", "{}.xml"),
        ("{}.jpg", "{}.jpg.xml"),
        ("{}.jpg", "xml/{}.xml"),
        ("images/day/{}.jpg", "labels/day/{}.xml"),
        ("images/train/{}.jpg", "annotations/{}.xml"),
        ("images/{}.jpg", "annotations/xmls/{}.xml"),
        ("train_images/{}.jpg", "train_annotations/{}.xml"),
        ("照片/{}.jpg", "结果/{}.xml"),
    ],
)
def test_pictures_find_their_files_by_stem(tmp_path, stored, picture, note):
    dataset = pr.VOC(stored(pets(tmp_path / "pets", picture, note)))
    assert (names_in(dataset), dataset.classes) == (PETS, ["ant", "cat", "dog"])


def test_a_zip_or_the_folder_of_pictures_will_do(tmp_path):
    root = tree(pets(tmp_path / "pets"), {"label_list.txt": "dog\ncat\nant"})
    for dataset in (pr.VOC(packed(root, "zip")), pr.VOC(root / "images")):
        assert (names_in(dataset), dataset.classes) == (PETS, ["dog", "cat", "ant"])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Main/val.txt", "3\r\n1\r\n"),
        ("Main/cat_val.txt", "3 -1\n1  1\n"),
        ("Action/val.txt", "3  1\n3  2\n1  1\n"),
        ("val.txt", "3.jpg\n\n1.jpg"),
    ],
)
def test_image_sets_list_ids(tmp_path, stored, name, text):
    root = pets(tmp_path / "voc", "JPEGImages/{}.jpg", "Annotations/{}.xml")
    tree(root, {f"ImageSets/{name}": text, "SegmentationClass/1.png": None, "SegmentationClass/3.png": None})
    dataset = pr.VOC(stored(root) / "ImageSets" / name)
    assert list(names_in(dataset).items()) == [("3", ["ant"]), ("1", ["dog"])]
    assert (len(dataset), dataset.classes) == (2, ["ant", "cat", "dog"])
    assert names_in(pr.VOC(stored(root))) == PETS


@pytest.mark.parametrize(
    "line",
    [
        "./images/{0}.jpg ./annotations/{0}.xml",
        "images\\{0}.jpg\tannotations\\{0}.xml",
        "/home/aistudio/pets/images/{0}.jpg /home/aistudio/pets/annotations/{0}.xml",
        "dataset/pets/images/{0}.jpg dataset/pets/annotations/{0}.xml 1",
        "/content/training/data/images/{0}.jpg /content/training/data/annotations/{0}.xml",
        "{0}.jpg {0}.xml",
        "images/{0}.jpg",
        "{0}",
    ],
)
def test_paddledetections_lists(tmp_path, stored, line):
    root = tree(pets(tmp_path / "data"), {"train.txt": "\n".join(map(line.format, PETS))})
    assert names_in(pr.VOC(stored(root) / "train.txt")) == PETS


def test_a_list_may_pair_any_names_below_another_root(tmp_path):
    tree(tmp_path, {"far/my cat.jpg": None, "far/a b.xml": xml("cat"), "lists/all.txt": "my cat.jpg a b.xml"})
    assert names_in(pr.VOC(tmp_path / "lists/all.txt", root=packed(tmp_path / "far", "zip"))) == {"my cat": ["cat"]}
    with pytest.raises(pr.FormatError, match=r"none of its XML files is found.*Pass root="):
        pr.VOC(tmp_path / "lists/all.txt")


def test_what_a_list_names_in_vain_is_a_bad_sample(tmp_path):
    lines = ["images/1.jpg annotations/1.xml", "images/2.jpg annotations/9.xml", "images/9.jpg annotations/3.xml"]
    tree(pets(tmp_path), {"train.txt": "\n".join([*lines, "images/4.jpg", "images/3.jpg \0.xml"])})
    tree(tmp_path, {"images/4.jpg": None})
    dataset = pr.VOC(tmp_path / "train.txt")
    assert "train.txt line 2" in fault_of(dataset, 1)
    assert "9.xml: it does not exist" in fault_of(dataset, 1)
    assert "9.jpg does not exist" in fault_of(dataset, 2)
    assert "4.jpg: it has no XML file" in fault_of(dataset, 3)
    assert "it does not exist" in fault_of(dataset, 4)


def test_files_without_a_partner_are_told_and_left_out(tmp_path):
    tree(pets(tmp_path), {"images/4.jpg": None, "images/5.jpg": None, "annotations/6.xml": xml("cat", "4.jpg")})
    with pytest.warns(UserWarning) as caught:
        assert names_in(pr.VOC(tmp_path)) == PETS
    bare, stray = (str(warning.message) for warning in caught)
    assert f"without an XML file are left out: {tmp_path / 'images/4.jpg'} and 1 more" in bare
    assert f"without a picture are left out: {tmp_path / 'annotations/6.xml'}." in stray


@pytest.mark.parametrize("other", ["test/images/1.jpg", "train/drawn/1.jpg"])
def test_a_picture_does_not_take_the_file_of_its_namesake(tmp_path, other):
    tree(pets(tmp_path, "train/images/{}.jpg", "train/annotations/{}.xml"), {other: None})
    with pytest.warns(UserWarning, match="without an XML file"):
        assert pr.VOC(tmp_path).paths == [str(tmp_path / f"train/images/{stem}.jpg") for stem in PETS]


def test_of_two_pictures_with_one_stem_the_file_must_name_one(tmp_path):
    tree(tmp_path, {"1.jpg": None, "1.png": None, "1.xml": xml("cat", "C:\\pets\\1.png")})
    with pytest.warns(UserWarning, match=r"names another are left out: .*1\.jpg"):
        assert pr.VOC(tmp_path).paths == [str(tmp_path / "1.png")]
    assert "it may belong to" in fault_of(pr.VOC(tree(tmp_path, {"1.xml": xml("cat")})))


@pytest.mark.parametrize("folders", [("all", "all"), ("monday", "tuesday")])
def test_the_lists_of_one_root_agree_on_classes(tmp_path, stored, folders):
    root = tmp_path / "pets"
    for name, folder, stem in zip(("train_list.txt", "val_list.txt"), folders, "12", strict=True):
        pets(root, f"{folder}/{{}}.jpg", f"{folder}/{{}}.xml", stem)
        tree(root, {name: f"{folder}/{stem}.jpg {folder}/{stem}.xml", "test_list.txt": ""})
    root = stored(root)
    assert pr.VOC(root / "train_list.txt").classes == pr.VOC(root / "val_list.txt").classes == ["cat", "dog"]


@pytest.mark.parametrize("inner", [("", ""), ("images/", "annotations/")])
def test_the_folders_of_splits_agree_on_classes(tmp_path, stored, inner):
    for split, stem in (("train", "1"), ("valid", "2")):
        pets(tmp_path / "pets" / split, inner[0] + "{}.jpg", inner[1] + "{}.xml", stem)
    root = stored(tmp_path / "pets")
    assert pr.VOC(root / "train").classes == pr.VOC(root / "valid").classes == ["cat", "dog"]


def test_label_list_numbers_the_classes_from_wherever_the_dataset_is_entered(tmp_path, stored):
    pets(tmp_path / "voc/VOCdevkit/VOC2007", "JPEGImages/{}.jpg", "Annotations/{}.xml")
    files = {"label_list.txt": "\ufeffdog \r\n鸟\r\ncat\r\n\r\n", "VOCdevkit/VOC2007/ImageSets/Main/val.txt": "1\n2\n3"}
    root = stored(tree(tmp_path / "voc", files))
    for entry in ("", "VOCdevkit/VOC2007", "VOCdevkit/VOC2007/ImageSets/Main/val.txt"):
        dataset = pr.VOC(root / entry)
        assert (dataset.classes, dataset[1][2].tolist()) == (["dog", "鸟", "cat"], [2])
    assert "3.xml: object 1: 'ant' is not one of the classes" in fault_of(dataset, 2)
    assert f"add it to {root / 'label_list.txt'}" in fault_of(dataset, 2)
    assert pr.VOC(root, classes=["cat", "ant", "dog"])[2][2].tolist() == [1]


def test_the_label_list_of_another_dataset_is_not_used(tmp_path):
    tree(tmp_path, {"label_list.txt": "helmet"})
    assert pr.VOC(pets(tmp_path / "pets")).classes == ["ant", "cat", "dog"]


@pytest.mark.parametrize(
    ("files", "entry", "message"),
    [
        ({}, "annotations", "holds no pictures"),
        ({}, "annotations/1.xml", "this is one sample"),
        ({"other/1.jpg": None}, "other", "no picture has an XML file"),
        ({"label_list.txt": "cat\ndog\ncat"}, "", "names 'cat' twice"),
        ({"train.txt": "images/1.jpg cat"}, "train.txt", "line 1: .*'cat' is no XML file"),
    ],
)
def test_what_is_no_voc_dataset_is_refused(tmp_path, files, entry, message):
    with pytest.raises(pr.FormatError, match=message):
        pr.VOC(tree(pets(tmp_path), files) / entry)
