from functools import partial

import pytest

import paddle_readers as pr
from tests.datasets.pictures import listed, packed, paint, shade

SHADES = {f"{number % 2}/{number}.png": number for number in range(6)}


@pytest.fixture(params=["ImageFolder", "ImageList", "SegmentationList", "ImageTable", "Images", "WeightDataset"])
def make(request, tmp_path):
    archive = packed(paint(tmp_path / "all", SHADES), "zip")
    kind = getattr(pr, request.param)
    if kind in (pr.ImageFolder, pr.Images):
        return partial(kind, archive)
    lines = [f"{name},{name if kind is pr.SegmentationList else 50}" for name in SHADES]
    columns = {"name_column": 0, "weight_column": 1} if kind is pr.WeightDataset else {}
    return partial(kind, listed(tmp_path, "\n".join(lines)), archive, **columns)


def test_paths_follow_every_view(make, tmp_path):
    whole = make()
    bright = whole.filter(lambda image: shade(image) > 2, "image")
    views = [whole, whole.subset([4, 4, 1]), *whole.split([0.5, 0.5]), bright, bright.subset([1]).select("image")]
    for view in views:
        numbers = map(shade, view["image"])
        assert view.paths == [str(tmp_path / "all.zip" / "all" / f"{n % 2}" / f"{n}.png") for n in numbers]


def test_a_transform_argument_points_to_the_method(make):
    with pytest.raises(TypeError, match=r"takes no transform=.*\.transform\(t\)"):
        make(transform=pr.transforms.RandomHorizontalFlip())


def test_a_transform_in_the_place_of_size_points_to_the_method(tmp_path):
    with pytest.raises(pr.DataError, match=r"\.transform\(t\)"):
        pr.ImageFolder(tmp_path, pr.transforms.RandomHorizontalFlip())


def test_a_subclass_may_have_a_transform_argument_and_paths_of_its_own(tmp_path):
    class Mine(pr.ImageFolder):
        def __init__(self, root, transform):
            self.paths = [transform]
            super().__init__(root)

    assert Mine(paint(tmp_path, SHADES), transform="mine").paths == ["mine"]
