import json
import pickle
import warnings

import numpy as np
import PIL.Image
import pytest

import paddle_readers as pr
from paddle_readers import transforms as T
from paddle_readers.core.dataset import view_of
from paddle_readers.decoders import Image, Joints, Mask
from tests.datasets.pictures import listed, packed, paint, pairs

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def two_folders(root, pictures, masks):
    """The n-th picture has the shade 10 + n, and the n-th mask the class n."""
    paint(root / "images", {name: 10 + number for number, name in enumerate(pictures)})
    paint(root / "masks", {name: number for number, name in enumerate(masks)})
    return root / "images", root / "masks"


@pytest.mark.parametrize(
    ("picture", "mask"),
    [
        ("{}.jpg", "{}.png"),
        ("{}.JPG", "{}_mask.gif"),
        ("p.{}.png", "p.{}_L.png"),
        ("{}.jpg", "{}.jpg.png"),
        ("IMG_{}.jpg", "mask_{}.png"),
        ("{}_sat.jpg", "{}_mask.png"),
        ("city{0}/a_leftImg8bit.png", "city{0}/a_gtFine_labelTrainIds.png"),
        ("part{0}/{0}.jpg", "{}.png"),
        ("猫 {}.jpg", "猫 {}-Label.png"),
    ],
)
def test_two_folders_are_matched_by_stem(tmp_path, picture, mask):
    folders = two_folders(tmp_path, *([form.format(number) for number in (1, 10, 2)] for form in (picture, mask)))
    dataset = pr.SegmentationList(*folders, (8, 12))
    assert sorted(pairs(dataset)) == [(10, 0), (11, 1), (12, 2)]
    assert dataset.paths == [str(folders[0] / name) for name in sorted(map(picture.format, (1, 10, 2)))]


def test_the_folders_may_be_zips_or_lie_in_one(tmp_path):
    images, masks = two_folders(tmp_path / "set", ["a/1.jpg", "b/1.jpg"], ["a/1.png", "b/1.png"])
    whole = packed(tmp_path / "set", "zip")
    for folders in ((whole / "set/images", whole / "set/masks"), (packed(images, "zip"), packed(masks, "tar"))):
        assert pairs(pr.SegmentationList(*folders)) == [(10, 0), (11, 1)]


@pytest.mark.parametrize(("mask", "folder"), [("a_mask.jpg", "."), ("a.png", "."), ("masks/a.png", "masks")])
def test_the_masks_may_lie_among_the_pictures(tmp_path, mask, folder):
    paint(tmp_path, {"a.jpg": 10, mask: 1})
    assert pairs(pr.SegmentationList(tmp_path, tmp_path / folder)) == [(10, 1)]


def test_a_whole_stem_goes_before_one_without_its_ending(tmp_path):
    folders = two_folders(tmp_path, ["a.jpg", "a_L.jpg"], ["a.png", "a_L.png"])
    assert pairs(pr.SegmentationList(*folders)) == [(10, 0), (11, 1)]


def test_files_without_a_partner_are_named(tmp_path):
    folders = two_folders(tmp_path, ["a/1.jpg", "a/2.jpg"], ["a/1.png", "b/2.png"])
    with pytest.warns(UserWarning) as caught:
        assert pairs(pr.SegmentationList(*folders)) == [(10, 0)]
    assert ["'a/2.jpg'" in str(caught[0].message), "'b/2.png'" in str(caught[1].message)] == [True, True]


@pytest.mark.parametrize(
    ("pictures", "masks", "message"),
    [
        (["1.jpg", "1.png"], ["1.png"], "'1.jpg' and '1.png' would both have the mask"),
        (["a/1.jpg", "b/1.jpg"], ["1.png"], "'a/1.jpg' and 'b/1.jpg'"),
        (["1.jpg"], ["1.png", "1_mask.png"], "'1.png' and '1_mask.png'.*mask_suffix="),
        (["train_1.jpg"], ["val_1.png"], "none of its masks.*mask_suffix="),
        (["1.jpg"], ["1.xml"], "no masks"),
    ],
)
def test_names_that_leave_a_doubt_are_refused(tmp_path, pictures, masks, message):
    with pytest.raises(pr.FormatError, match=message):
        pr.SegmentationList(*two_folders(tmp_path, pictures, masks))


@pytest.mark.parametrize(("suffix", "number"), [("_road", 1), ("_road.png", 1), ("_gtFine_color", 0), ("bmp", 2)])
def test_a_suffix_chooses_among_the_masks_of_a_picture(tmp_path, suffix, number):
    folders = two_folders(tmp_path, ["1.jpg"], ["1_gtFine_color.png", "1_road.png", "1.bmp"])
    assert pairs(pr.SegmentationList(*folders, mask_suffix=suffix)) == [(10, number)]


def test_one_folder_alone_asks_for_the_other(tmp_path):
    with pytest.raises(pr.FormatError, match="folder of masks"):
        pr.SegmentationList(tmp_path)


def test_classes_are_given_or_read_or_found_beside_the_list(tmp_path):
    folders = two_folders(tmp_path, ["1.jpg"], ["1.png"])
    path, names = listed(tmp_path, "images/1.jpg masks/1.png"), ["_background_", "my cat"]
    assert pr.SegmentationList(path).classes is None
    own = listed(tmp_path, "__ignore__\r\n_background_\r\nmy cat \r\n\r\n", "utf-8-sig", "names.txt")
    datasets = [pr.SegmentationList(path, classes=names), pr.SegmentationList(path, classes=own)]
    own.rename(tmp_path / "labels.txt")
    for dataset in (*datasets, pr.SegmentationList(path), pr.SegmentationList(*folders)):
        assert dataset.classes == names == list(view_of(dataset).declared.specs["mask"].classes)


def test_only_classes_that_were_given_limit_the_masks(tmp_path):
    path = listed(paint(tmp_path, {"a.jpg": 9, "a.png": 255}), "a.jpg a.png")
    names = listed(tmp_path, "sky\nsea", name="labels.txt")
    assert pairs(pr.SegmentationList(path)) == pairs(pr.SegmentationList(path, classes=names, ignore_index=255))
    with pytest.raises(pr.SampleError, match=r"line 1.*a\.png.*holds 255"):
        pr.SegmentationList(path, classes=names)[0]


def test_a_list_called_labels_txt_names_no_classes(tmp_path):
    path = listed(paint(tmp_path, {"a.jpg": 9, "a.png": 1}), "a.jpg a.png", name="labels.txt")
    assert pr.SegmentationList(path).classes is None


def test_the_settings_of_the_mask_reach_its_decoder(tmp_path):
    folders = two_folders(tmp_path, ["1.jpg"], ["1.png"])
    dataset = pr.SegmentationList(*folders, decoder=Image(6, fit="pad"), ignore_index=255, colors={9: "sky", 0: "sea"})
    assert (dataset[0][1][:, 0].tolist(), dataset.classes) == ([255, 1, 1, 1, 1, 255], ["sky", "sea"])
    with pytest.raises(pr.DataError, match="one place"):
        pr.SegmentationList(*folders, ignore_index=255, mask_decoder=Mask(ignore_index=0))


def saved(path, size, orientation=1):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    PIL.Image.new("L", size, 1).save(path, exif=exif)
    return path


def pair_after_a_good_one(root, picture, mask, turn=1, mask_turn=1, suffix="jpg"):
    saved(root / "good.jpg", (40, 20)), saved(root / "good.png", (40, 20))
    saved(root / f"photo.{suffix}", picture, turn), saved(root / "odd.png", mask, mask_turn)
    return listed(root, f"good.jpg good.png\nphoto.{suffix} odd.png")


ROUTES = {
    "plain": lambda dataset: dataset,
    "cached": lambda dataset: pickle.loads(pickle.dumps(dataset.cache().cache())),
    "fused": lambda dataset: dataset.transform(T.Resize((8, 8))),
    "cached and fused": lambda dataset: dataset.cache().transform(T.Resize((8, 8))),
}


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    ("mask", "turn", "suffix", "message"),
    [
        ((20, 40), 1, "jpg", "20×40 pixels, but its picture is 40×20"),
        ((40, 20), 6, "jpg", "20×40 once it is turned by its EXIF"),
        ((20, 10), 8, "png", "EXIF"),
    ],
)
def test_a_mask_that_lies_on_its_side_is_a_bad_sample(tmp_path, cache_dir, route, mask, turn, suffix, message):
    path = pair_after_a_good_one(tmp_path, (40, 20), mask, turn, suffix=suffix)
    dataset = ROUTES[route](pr.SegmentationList(path, size=(16, 16)))
    assert dataset[0][1].all()
    with pytest.raises(pr.SampleError, match=rf"sample 1 \(train.txt line 2\), field 'mask': .*odd\.png: .*{message}"):
        dataset.fetch([0, 1])
    assert [problem.index for problem in pr.check(dataset).problems] == [1]


@pytest.mark.parametrize("decoder", [Mask(8), Joints(8)])
def test_so_is_one_in_a_dataset_of_the_users_own(decoder):
    picture = np.zeros((20, 40), np.uint8)
    dataset = pr.Dataset({"x": pr.Field([picture] * 2, Image(8)), "y": pr.Field([picture.T, picture], decoder)})
    with pytest.raises(pr.SampleError, match=r"sample 0, field 'y'.*on its side"):
        dataset[0]
    with pytest.warns(UserWarning, match="Skipped"):
        assert [len(y) for _, y in pr.DataLoader(dataset, batch_size=2, on_error="skip")] == [1]


def test_a_mask_need_fit_only_one_of_several_pictures():
    wide = np.zeros((20, 40), np.uint8)
    fields = {"a": pr.Field([wide], Image(8)), "b": pr.Field([wide.T], Image(8)), "mask": pr.Field([wide.T], Mask(8))}
    assert pr.Dataset(fields)[0][2].shape == (8, 8)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    ("picture", "mask", "turn", "size", "message"),
    [
        ((40, 20), (30, 30), 1, 16, "other proportions"),
        ((40, 20), (20, 40), 1, None, "on its side"),
        ((40, 20), (40, 20), 3, 16, "EXIF data that the mask lacks"),
        ((20, 20), (20, 20), 6, 16, "EXIF data that the mask lacks"),
    ],
)
def test_a_mask_that_may_be_meant_gets_one_warning(tmp_path, cache_dir, route, picture, mask, turn, size, message):
    dataset = ROUTES[route](pr.SegmentationList(pair_after_a_good_one(tmp_path, picture, mask, turn), size=size))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert dataset[1][1].all() and dataset[1][1].all()
    [warning] = [str(one.message) for one in caught if one.category is UserWarning]
    assert "odd.png" in warning and message in warning


@pytest.mark.parametrize(
    ("picture", "mask", "turns"),
    [
        ((500, 333), (128, 85), ()),
        ((500, 333), (62, 41), ()),
        ((40, 20), (16, 16), ()),
        ((40, 20), (20, 40), (6,)),
        ((40, 20), (40, 20), (6, 6)),
        ((40, 20), (40, 20), (3, 3)),
    ],
)
def test_an_ordinary_mask_is_not_flagged(tmp_path, picture, mask, turns):
    assert pr.SegmentationList(pair_after_a_good_one(tmp_path, picture, mask, *turns), size=16)[1][1].all()


def test_a_mask_that_is_drawn_from_shapes_fits_a_turned_photo(tmp_path):
    saved(tmp_path / "a.jpg", (40, 20), 3)
    shape = {"label": "cat", "shape_type": "rectangle", "points": [[0, 0], [40, 20]]}
    (tmp_path / "a.json").write_text(json.dumps({"imagePath": "a.jpg", "shapes": [shape]}))
    assert pr.LabelMe(tmp_path, 8, mask=True)[0][1].all()


def test_the_square_masks_of_the_weight_data_are_ordinary_at_any_size():
    folder = pr.sample_data("weight")
    people = pr.WeightDataset(
        folder / "Train.csv", folder / "images", folder / "masks", folder / "joints", size=(48, 32)
    )
    assert people[0][2].shape == (2, 48, 32)
