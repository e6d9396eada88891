import numpy as np
import pytest

import paddle_readers as pr
from paddle_readers.datasets.images import open_image_target
from tests.datasets.pictures import listed, packed, paint, pairs


@pytest.fixture
def comp(tmp_path):
    return paint(tmp_path / "comp", {"train/007.jpg": 1, "train/7.png": 2, "train/a.b.JPG": 3, "test/9.jpg": 9})


def table(comp, text, encoding="utf-8", name="labels.csv"):
    return listed(comp, text, encoding, name)


@pytest.mark.parametrize(
    "text",
    [
        "id,breed\n007,pug\n7,collie\na.b,pug",
        "007,pug\n7,collie\na.b,pug",
        "breed;file\npug;007.jpg\ncollie;7.png\npug;a.b.JPG",
        "Dog breeds\n\nid,breed\n007,pug\n7,collie\n,\na.b,pug\n",
        "Dogs, 2024\nid,breed\n007,pug\n7,collie\na.b,pug",
        "Dog breeds\n007,pug\n7,collie\na.b,pug",
        ",id,breed\n0,007,pug\n1,7,collie\n2,a.b,pug",
        "0,1\n007,pug\n7,collie\na.b,pug",
        "id\twidth\tLabel\ntrain\\007\t6\tpug\ntrain\\7\t6\tcollie\ntrain\\a.b\t6\tpug",
    ],
)
def test_a_table_gives_the_right_pictures_and_labels(comp, text):
    dogs = pr.ImageTable(table(comp, text))
    assert (dogs.classes, pairs(dogs)) == (["collie", "pug"], [(1, 1), (2, 0), (3, 1)])


@pytest.mark.parametrize("columns", [{"image": "ID", "label": "age"}, {"image": 0, "label": -1}, {"label": 2}])
def test_columns_are_chosen_by_name_or_number(comp, columns):
    path = table(comp, "id,breed,age\n007,pug,4\n7,collie,2")
    assert pairs(pr.ImageTable(path, comp / "train", **columns)) == [(1, 4), (2, 2)]


def test_table_and_pictures_may_be_in_a_zip(comp):
    path, archive = table(comp, "id,breed\n007,pug\n7,collie"), packed(comp, "zip")
    for dogs in (pr.ImageTable(archive / "comp/labels.csv", size=8), pr.ImageTable(path, archive / "comp/train", 8)):
        assert pairs(dogs) == [(1, 1), (2, 0)] and dogs[0][0].shape == (3, 8, 8)
        assert dogs.paths == [str(archive / "comp/train" / name) for name in ("007.jpg", "7.png")]


def test_an_error_names_the_table_in_its_zip(comp):
    table(comp, "id,breed\n007,pug\n7,")
    with pytest.raises(pr.FormatError, match=r"comp\.zip.comp.labels\.csv, line 3: .*label is empty"):
        pr.ImageTable(packed(comp, "zip") / "comp/labels.csv")


def test_a_table_in_gbk_finds_its_pictures(comp):
    with pytest.warns(UserWarning, match="read as gb18030"):
        dogs = pr.ImageTable(table(paint(comp, {"train/小狗.jpg": 5}), "id,label\n小狗,1", "gbk"))
    assert pairs(dogs) == [(5, 1)]


def test_several_columns_give_a_vector_in_the_order_of_classes(comp):
    train = pr.ImageTable(table(comp, "id,rust,scab\n-,(share),(share)\n007,1,0\n7,0.5,1"))
    valid = pr.ImageTable(table(comp, "id,scab,rust\n007,0,1"), classes=train.classes)
    assert (train.classes, train["label"].tolist()) == (["rust", "scab"], [[1, 0], [0.5, 1]])
    assert (valid[0][1].tolist(), valid[0][1].dtype) == ([1, 0], np.float32)


@pytest.mark.parametrize(("text", "label", "value"), [("id;kg\n007;4,5", None, 4.5), ("id,kg\n007,4", ["kg"], 4)])
def test_a_measurement_is_a_float(comp, text, label, value):
    _, found = pr.ImageTable(table(comp, text), label=label)[0]
    assert (found.tolist(), found.dtype) == ([value], np.float32)


def test_given_classes_number_the_names(comp):
    assert pairs(pr.ImageTable(table(comp, "id,breed\n007,pug"), classes=["a", "b", "pug"])) == [(1, 2)]


@pytest.mark.parametrize("header", ["", "id,breed\n"])
def test_a_first_row_whose_picture_is_gone_is_a_bad_sample_and_no_header(comp, header):
    dogs = pr.ImageTable(table(comp, f"{header}008,husky\n007,pug"))
    with pytest.raises(pr.SampleError, match=r"labels\.csv line \d.*008\.jpg does not exist"):
        dogs[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,breed,age\n007,pug,4", r"\['breed', 'age'\] may be the label"),
        ("id\n007", r"pr\.Images"),
        ("id,breed\n", "no rows"),
        ("", "no rows"),
        ("id,rust,scab\n007,0,1\n7,1,0\na.b,1,n/a", "line 4: .*'scab'.*'n/a' is not a number"),
        ("id,breed\n007,pug\n,pug", "line 3: .*needs a picture's name"),
        ("id,breed\n007,pug\n7,pug,4", "line 3: expected 2 columns"),
        ("id,label\n007,0\n7,1\na.b,n/a", "line 4: .*'n/a' is not one whole number"),
        ("id,breed\n07,pug", r"line 2: .*no picture '07'.*like '007\.jpg'"),
    ],
)
def test_a_table_in_doubt_is_an_error(comp, text, message):
    with pytest.raises(pr.FormatError, match=message):
        pr.ImageTable(table(comp, text), comp / "train")


def test_an_id_that_fits_two_files_is_an_error(comp):
    with pytest.raises(pr.FormatError, match=r"7\.jpg or 7\.png"):
        pr.ImageTable(table(paint(comp, {"train/7.jpg": 5}), "id,breed\n7,pug"))


def test_ids_that_train_and_test_share_go_by_the_tables_name_or_are_an_error(tmp_path):
    paint(tmp_path, {"test/1.jpg": 1, "train/1.jpg": 2})
    assert pairs(pr.ImageTable(table(tmp_path, "id,y\n1,0", name="train_labels.csv"))) == [(2, 0)]
    with pytest.raises(pr.FormatError, match="root="):
        pr.ImageTable(table(tmp_path, "id,y\n1,0"))


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("labels.csv", "id,breed\n007,pug\n7,collie", pr.ImageTable),
        ("labels.csv", "label,size,file\npug,4,007.jpg\ncollie,5,7.png", pr.ImageTable),
        ("train.txt", "007 1\n7 0", pr.ImageList),
        ("ids.csv", "id\n007\n7", pr.Images),
        ("test.txt", "train/007.jpg\ntrain/7.png", pr.Images),
    ],
)
def test_the_command_line_recognises_a_file_of_ids(comp, name, text, kind):
    found = open_image_target(table(comp, text, name=name))
    assert type(found) is kind and found.paths == [str(comp / "train/007.jpg"), str(comp / "train/7.png")]


def test_a_test_table_that_finds_only_training_pictures_is_flagged(comp):
    with pytest.warns(UserWarning, match=r"test\.csv are taken from .*train"):
        pr.ImageTable(table(comp, "id,y\n7,0", name="test.csv"))


@pytest.mark.parametrize("suffix", ["", ".jpg"])
def test_ids_are_found_in_the_folders_below_the_root(tmp_path, suffix):
    paint(tmp_path, {"all/blast/1.jpg": 1, "all/blast/2.jpg": 2, "all/rust/3.jpg": 3})
    path = table(tmp_path, f"id,y\n3{suffix},0\n1{suffix},1\n2{suffix},1")
    for root in (tmp_path, tmp_path / "all"):
        assert pairs(pr.ImageTable(path, root)) == [(3, 0), (1, 1), (2, 1)]


def test_an_id_that_is_in_two_class_folders_is_an_error(tmp_path):
    paint(tmp_path, {"a/1.jpg": 1, "a/2.jpg": 2, "b/1.jpg": 3, "b/3.jpg": 3})
    with pytest.raises(pr.FormatError, match=r"a/1\.jpg or b/1\.jpg"):
        pr.ImageTable(table(tmp_path, "id,y\n1,0\n2,0\n3,1"), tmp_path)


def test_labels_with_leading_zeros_are_names(comp):
    codes = pr.ImageTable(table(comp, "id,code\n007,12\n7,012"))
    assert (codes.classes, pairs(codes)) == (["012", "12"], [(1, 1), (2, 0)])


def test_the_command_line_leaves_a_table_without_a_clear_label_to_the_csv_reader(comp):
    assert open_image_target(table(comp, "id,x,y\n007,30,40\n7,50,60")) is None


@pytest.mark.parametrize("kind", [pr.ImageTable, pr.ImageList])
def test_a_rare_class_is_found_in_its_folder(tmp_path, kind):
    paint(tmp_path, {f"{'rare' if number == 2 else 'usual'}/{number}.png": number for number in range(70)})
    path = table(tmp_path, "\n".join(f"{number}.png,0" for number in range(70)))
    assert pairs(kind(path, tmp_path)) == [(number, 0) for number in range(70)]
