import pytest

import paddle_readers as pr
from tests.datasets.pictures import listed, packed, paint, shade

ALL = [(1, "01.jpg"), (2, "more/my 2.png")]


@pytest.fixture
def test(tmp_path):
    return paint(tmp_path / "test", {"01.jpg": 1, "more/my 2.png": 2, ".ipynb_checkpoints/01.jpg": 9})


def named(*args, **options):
    return [(shade(image), name) for image, name in pr.Images(*args, **options)]


def test_a_folder_a_zip_and_a_folder_in_one_give_the_same_names(test):
    archive = packed(test, "zip")
    assert named(test) == named(archive) == named(archive / "test") == ALL


def test_one_picture_is_a_dataset(test):
    assert named(test / "01.jpg") == named(packed(test, "zip") / "test/01.jpg") == ALL[:1]


def test_a_list_of_paths_keeps_its_order(test):
    for top in (test, packed(test, "zip") / "test"):
        assert named([top / "more/my 2.png", str(top / "01.jpg")]) == ALL[::-1]
    assert named(["01", "more/my 2.png"], root=test) == ALL


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("test.txt", "01.jpg\nmore\\my 2.png\n"),
        ("test.txt", "Test pictures\nname\n01\nmore/my 2"),
        ("test.txt", '01.jpg 0\n"more/my 2.png" 1'),
        ("submission.csv", "id,cat,dog\n01,0.5,0.5\nmore/my 2,0.5,0.5"),
    ],
)
def test_a_file_lists_pictures_with_or_without_labels(test, name, text):
    assert named(listed(test, text, name=name)) == named(listed(test.parent, text, name=name), root=test) == ALL


def test_a_batch_has_sized_images_and_a_list_of_names(test):
    images, names = next(iter(pr.DataLoader(pr.Images(test, (8, 5)), batch_size=2)))
    assert (list(images.shape), list(names)) == ([2, 3, 8, 5], ["01.jpg", "more/my 2.png"])


def test_a_listed_picture_that_is_gone_is_named_with_its_line(test):
    with pytest.raises(pr.SampleError, match=r"line 2.*gone\.jpg does not exist"):
        named(listed(test, "01.jpg\ngone.jpg"))


def test_no_pictures_are_an_error(test):
    (test / "empty").mkdir()
    for nothing in (test / "empty", [], [1], listed(test, "\n")):
        with pytest.raises(pr.DataError, match=r"no images|one or more paths"):
            pr.Images(nothing)
    with pytest.raises(FileNotFoundError):
        pr.Images(test / "gone.jpg")
