"""Where a YOLO dataset's files are, and what its data.yaml says."""

import pytest

import paddle_readers as pr
from tests.datasets.annotated.trees import fault_of, names_in, tree
from tests.datasets.pictures import packed

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:No ccache found")

TRAIN, VAL = {"1": ["cat"], "2": ["cat"]}, {"3": ["dog"]}
NAMES = "\nnames: [cat, dog]\n"
SPLITS = "train: images/train\nval: images/val"


def pets(root, picture="images/{split}/{stem}.jpg", note="labels/{split}/{stem}.txt", val="val"):
    for split, stem, label in (("train", 1, 0), ("train", 2, 0), (val, 3, 1)):
        words = {"split": split, "stem": stem}
        tree(root, {picture.format(**words): None, note.format(**words): f"{label} 0.5 0.5 0.2 0.2"})
    return root


def splits_of(path, **options):
    return names_in(pr.YOLO(path, **options)), names_in(pr.YOLO(path, split="val", **options))


@pytest.fixture(params=["folder", "zip"])
def stored(request):
    """Give a folder as it is, or its place in a zip."""
    return lambda folder: folder if request.param == "folder" else packed(folder, "zip") / folder.name


@pytest.mark.parametrize(
    "text",
    [
        SPLITS + NAMES,
        f"{SPLITS}\ntest:\nnc: 2\nnames:\n  1: dog\n  '0': cat",
        f"path: ../datasets/pets\n{SPLITS}{NAMES}",
        f"path: /content/drive/animals\n{SPLITS}{NAMES}",
        f"path: images\ntrain: train\nvalidation: [val]{NAMES}",
        f"train: D:\\my data\\images\\train\\\nval: /kaggle/input/x/images/val{NAMES}",
        f"train: [images/train/1.jpg, images/train/2.jpg]\nval: val.txt\ntest: null{NAMES}",
        f"\ufeff# 宠物\r\n{SPLITS}{NAMES}",
        NAMES,
    ],
)
def test_the_ways_to_write_a_data_yaml(tmp_path, stored, text):
    root = stored(tree(pets(tmp_path / "pets"), {"data.yaml": text, "val.txt": "./images/val/3.jpg"}))
    assert splits_of(root / "data.yaml") == splits_of(root) == (TRAIN, VAL)


def test_a_data_yaml_in_gbk_is_read_with_a_warning(tmp_path, stored):
    root = stored(tree(pets(tmp_path / "pets"), {"data.yaml": f"# 宠物的数据\r\n{SPLITS}{NAMES}".encode("gbk")}))
    with pytest.warns(UserWarning, match="read as gb18030"):
        assert splits_of(root) == (TRAIN, VAL)


def test_roboflows_export(tmp_path):
    root = pets(tmp_path / "pets", "{split}/images/{stem}.jpg", "{split}/labels/{stem}.txt", "valid")
    tree(root, {"data.yaml": f"train: ../train/images\nval: ../valid/images\ntest: ../test/images{NAMES}"})
    assert splits_of(root / "data.yaml") == splits_of(packed(root, "zip")) == (TRAIN, VAL)
    for entry in (pr.YOLO(root, split="valid"), pr.YOLO(root / "valid"), pr.YOLO(root / "valid/images")):
        assert names_in(entry) == VAL
    with pytest.raises(pr.FormatError, match=r"its 'test' is '../test/images', which is missing"):
        pr.YOLO(root, split="test")
    with pytest.raises(pr.FormatError, match=r"no split 'dev'. Its splits are \['train', 'val', 'test'\]"):
        pr.YOLO(root, split="dev")


def test_a_yaml_may_lie_elsewhere(tmp_path):
    root = pets(tmp_path / "datasets/pets")
    for path in ("../datasets/pets", root):
        tree(tmp_path, {"yolov5/data/pets.yaml": f"path: {path}\n{SPLITS}{NAMES}"})
        assert splits_of(tmp_path / "yolov5/data/pets.yaml") == (TRAIN, VAL)
    tree(tmp_path, {"pets.yaml": f"path: gone\n{SPLITS}{NAMES}"})
    assert splits_of(tmp_path / "pets.yaml", root=packed(root, "zip")) == (TRAIN, VAL)


def test_a_missing_split_is_not_taken_for_another(tmp_path):
    pets(tmp_path, "images/{stem}.jpg", "labels/{stem}.txt")
    with pytest.raises(pr.FormatError, match="missing or empty"):
        pr.YOLO(tree(tmp_path, {"data.yaml": f"train: images\nval: valid/images{NAMES}"}), split="val")
    with pytest.raises(pr.FormatError, match="'night/images', which is missing"):
        pr.YOLO(tree(tmp_path, {"data.yaml": f"train: [images, night/images]{NAMES}"}))


def test_other_pictures_do_not_hide_the_splits(tmp_path):
    assert splits_of(tree(pets(tmp_path), {"preview.jpg": None, "classes.txt": "cat\ndog"})) == (TRAIN, VAL)
    with pytest.warns(UserWarning, match=r"in no split are left out: .*preview\.jpg"):
        assert names_in(pr.YOLO(tree(tmp_path, {"preview.txt": ""}))) == TRAIN


def test_train_may_be_a_class(tmp_path):
    assert len(pr.YOLO(pets(tmp_path, "{split}/{stem}.jpg", "{split}/{stem}.txt", "bus"))) == 3


def test_darknets_folder(tmp_path, stored):
    root = pets(tmp_path / "pets", "obj/{stem}.jpg", "obj/{stem}.txt")
    lists = {"train.txt": "data/obj/1.jpg\ndata/obj/2.jpg\n", "valid.txt": "/home/me/darknet/data/obj/3.jpg"}
    root = stored(tree(root, {**lists, "obj.names": "cat\r\ndog\r\n"}))
    assert splits_of(root) == (TRAIN, VAL)
    assert names_in(pr.YOLO(root / "valid.txt")) == VAL
    assert names_in(pr.YOLO(root / "obj")) == TRAIN | VAL


@pytest.mark.parametrize(
    ("picture", "note", "classes"),
    [
        ("{stem}.jpg", "{stem}.txt", "classes.txt"),
        ("images/{stem}.png", "labels/{stem}.txt", "labels/classes.txt"),
        ("JPEGImages/{stem}.jpg", "labels/{stem}.txt", "pets.names"),
        ("images/x/images/{stem}.jpg", "images/x/labels/{stem}.txt", "classes.txt"),
    ],
)
def test_a_folder_without_splits_is_read_whole(tmp_path, stored, picture, note, classes):
    root = stored(tree(pets(tmp_path / "pets", picture, note), {classes: "cat\ndog"}))
    assert names_in(pr.YOLO(root)) == TRAIN | VAL
    with pytest.raises(pr.FormatError, match="leave split= out"):
        pr.YOLO(root, split="val")


def test_splits_agree_on_classes_however_little_is_said_of_them(tmp_path):
    assert pr.YOLO(pets(tmp_path)).classes == pr.YOLO(tmp_path / "images/val").classes == [0, 1]
    assert splits_of(tree(tmp_path, {"labels/train/classes.txt": "cat\ndog"})) == (TRAIN, VAL)
    assert pr.YOLO(tree(tmp_path, {"data.yaml": f"{SPLITS}\nnc: 3"})).classes == [0, 1, 2]


def test_names_stay_text_and_nothing_is_run(tmp_path):
    mark = tmp_path / "ran"
    text = f"{SPLITS}\nnames: [no, 010]\ndownload: touch {mark}\nx: !!python/object/apply:os.mkdir ['{mark}']"
    assert pr.YOLO(tree(pets(tmp_path), {"data.yaml": text})).classes == ["no", "010"]
    assert not mark.exists()


LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(12))
BAD_YAML = {
    "line 3: this is not valid YAML": f"{SPLITS}\n\tnames: [cat]",
    "not valid YAML": 'train: "\\U99999999"',
    "'gone/', which is missing": f"train: gone/{NAMES}",
    "expected keys": "train:images/train",
    "neither 'train' nor 'names'": "epochs: 3",
    "'nc' is 2, but its 'names' are 1": f"{SPLITS}\nnc: 2\nnames: [cat dog]",
    "'nc' must be": f"{SPLITS}\nnc: 99999999999",
    "no class 0": f"{SPLITS}\nnames: {{1: cat, 2: dog}}",
    "'kpt_shape' must be": f"{SPLITS}\nkpt_shape: 17",
    "'names' must be a list": f"{LAUGHS}names: *a12",
    "'train' must be one value": f"{LAUGHS}train: *a12",
    "deeper than the limit": "names: " + "[" * 100_000,
    "larger than the limit of 256 KiB": NAMES + "#" * 300_000,
}


@pytest.mark.parametrize("message", BAD_YAML)
def test_a_bad_yaml_is_refused(tmp_path, message):
    with pytest.raises(pr.FormatError, match=f"data.yaml.*{message}"):
        pr.YOLO(tree(pets(tmp_path), {"data.yaml": BAD_YAML[message]}) / "data.yaml")


def test_a_folder_must_have_one_yaml_that_names_classes(tmp_path):
    tree(pets(tmp_path), {"pets.yaml": SPLITS + NAMES, "model.yaml": "nc: 80"})
    assert splits_of(tmp_path) == (TRAIN, VAL)
    with pytest.raises(pr.FormatError, match=r"more\.yaml and pets\.yaml"):
        pr.YOLO(tree(tmp_path, {"more.yaml": SPLITS + NAMES}))


def test_no_label_file_at_all_is_an_error(tmp_path):
    with pytest.raises(pr.FormatError, match="no picture of its split has a label file"):
        pr.YOLO(pets(tmp_path, note="boxes/{split}/{stem}.txt"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("labels/train/01.txt", "", r"without a picture are left out: .*01\.txt"),
        ("images/train/1.png", None, r"serve several pictures of one stem: .*1\.txt"),
        ("images/train/night/4.jpg", None, "Whole folders have no label files: .*night"),
    ],
)
def test_what_hints_at_lost_labels_is_told(tmp_path, name, content, message):
    with pytest.warns(UserWarning, match=message):
        pr.YOLO(tree(pets(tmp_path), {name: content}))


def test_a_listed_picture_that_is_missing_is_a_bad_sample(tmp_path):
    tree(pets(tmp_path), {"all.txt": "images/train/1.jpg\nimages/train/9.jpg"})
    assert "all.txt line 2" in fault_of(pr.YOLO(tmp_path / "all.txt"), 1)
    with pytest.raises(pr.FormatError, match="none of its pictures is found"):
        pr.YOLO(tree(tmp_path, {"all.txt": "images/train/9.jpg"}) / "all.txt")
    with pytest.raises(pr.FormatError, match="line 1: expected only a picture's path"):
        pr.YOLO(tree(tmp_path, {"all.txt": "images/train/1.jpg 10,5,40,25,0"}) / "all.txt")
