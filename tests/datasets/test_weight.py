import shutil
import warnings

import numpy as np
import PIL.Image
import pytest

import paddle_readers as pr
from paddle_readers.datasets.samples.weight import draw

HEADER = "id,post,sex,age,height,Weight (kg),Image\n"


def row(kg, name="a.jpg", post="post"):
    return f"1,{post},F,30,170,{kg},{name}\n"


@pytest.fixture
def folder(tmp_path):
    for part in ("images", "masks", "joints"):
        (tmp_path / part).mkdir()
    mask, joints = np.zeros((256, 256), np.uint8), np.zeros((512, 512))
    mask[:, 128:], joints[101, 302] = 255, 9
    PIL.Image.new("RGB", (300, 400), (255, 0, 0)).save(tmp_path / "images/a.jpg")
    PIL.Image.fromarray(mask).save(tmp_path / "masks/a.jpg")
    np.save(tmp_path / "joints/a.npy", joints)
    return tmp_path


def people(folder, text, parts=("images", "masks", "joints"), saved_as="iso-8859-1", **options):
    (folder / "Train.csv").write_bytes(text.encode(saved_as))
    return pr.WeightDataset(folder / "Train.csv", *(part and folder / part for part in parts), **options)


def test_a_sample_has_its_five_fields(folder):
    dataset = people(folder, row(72.5))
    name, image, mask, joints, weight = dataset[0]
    assert dataset.field_names == ("name", "image", "mask", "joints", "weight")
    assert name == str(folder / "images" / "a.jpg")
    assert [value.dtype for value in (image, mask, joints, weight)] == ["float32", "float32", "int64", "float32"]
    assert image.shape == (3, 128, 128) and np.allclose(image.mean((1, 2)), [1, 0, 0], atol=0.01)
    assert mask.shape == (2, 128, 128) and mask[0, :, :64].all() and mask[1, :, 64:].all() and mask.sum() == 128**2
    assert joints.shape == (128, 128) and joints[25, 75] == joints.sum() == 9
    assert weight.tolist() == [np.float32(0.725)]


def test_a_folder_left_out_leaves_its_field_out(folder):
    assert people(folder, row(70), ["images"]).field_names == ("name", "image", "weight")
    assert people(folder, row(70), ["images", None, "joints"]).field_names == ("name", "image", "joints", "weight")


def test_classes_are_nine_kilos_wide_after_rounding_half_to_even(folder):
    classes = {20: 0, 40.5: 0, 40.6: 1, 49.4: 1, 49.5: 2, 58.5: 2, 166.5: 14, 166.6: 15, 167: 15, 300: 15}
    (found,) = people(folder, "".join(map(row, classes)), classify=True).select("weight").fetch(slice(None))
    assert found.dtype == np.int64 and found.tolist() == [[number] for number in classes.values()]


def test_mean_and_std_are_in_kilos_and_a_subsets_own(folder):
    dataset = people(folder, row(60) + row(70) + row(80), normalize=10)
    assert (dataset.mean, dataset.std, dataset.subset([0, 1]).mean, dataset[0][-1][0]) == (70, 10, 65, 6)


def test_a_header_is_passed_over_and_names_the_columns(folder):
    assert people(folder, HEADER + row(70)).mean == 70
    assert people(folder, "file;kg\na.jpg;70,5\n", name_column="File", weight_column="kg").mean == 70.5
    assert people(folder, "图片,体重\na.jpg,70\n", saved_as="gbk", name_column="图片", weight_column="体重").mean == 70


def test_a_header_that_puts_the_weight_elsewhere_warns(folder):
    with pytest.warns(UserWarning, match='weight_column="weight"'):
        people(folder, "id,post,sex,age,weight,height,image\n" + row(170))


@pytest.mark.parametrize("saved_as", ["iso-8859-1", "utf-8", "utf-8-sig"])
def test_a_name_with_an_accent_is_found_and_only_a_guess_is_warned_of(folder, saved_as):
    shutil.copy(folder / "images/a.jpg", folder / "images/andrée.jpg")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        dataset = people(folder, row(70, "andrée.jpg", post="côté"), ["images"], saved_as)
    assert ["is not UTF-8" in str(warning.message) for warning in caught] == [True] * (saved_as == "iso-8859-1")
    assert dataset[0][0].endswith("andrée.jpg")


def test_any_byte_of_iso_8859_1_may_stand_in_an_unused_column(folder):
    dataset = people(folder, row(70, post="".join(map(chr, range(128, 256)))) + row(80))
    assert dataset.mean == 75


@pytest.mark.parametrize("line", [1, 2, 3])
@pytest.mark.parametrize("cell", ["", "heavy", "nan", "inf", "70 kg", "-70"])
def test_a_bad_weight_is_an_error_with_its_line(folder, cell, line):
    rows = [row(70), row(80), row(90)]
    rows[line - 1] = row(cell)
    with pytest.raises(pr.FormatError, match="column 5") as raised:
        people(folder, "".join(rows))
    assert raised.value.line == line


@pytest.mark.parametrize("first", ["1,post,F,30,170,a.jpg\n", "a.jpg\n", "1,post,F,30,170,70,\n"])
def test_a_broken_first_row_is_not_taken_for_a_title(folder, first):
    with pytest.raises(pr.FormatError) as raised:
        people(folder, first + row(70) * 5)
    assert raised.value.line == 1


def test_a_mask_with_another_suffix_gets_advice_that_works(folder):
    (folder / "masks/a.jpg").rename(folder / "masks/a.png")
    with pytest.raises(pr.SampleError, match=r"Train\.csv line 2\), field 'mask'.*mask_suffix=\"\.png\""):
        people(folder, HEADER + row(70))[0]
    assert people(folder, row(70), mask_suffix=".png")[0][2][1].mean() == 0.5


def test_a_full_path_does_not_make_the_photo_its_own_mask(folder):
    assert people(folder, row(70, folder / "images/a.jpg"))[0][2][1].mean() == 0.5


def test_selected_fields_do_not_touch_the_other_files(folder):
    dataset = people(folder, row(70))
    for path in ("Train.csv", "masks/a.jpg", "joints/a.npy"):
        (folder / path).unlink()
    assert [value.shape for value in dataset.select("image", "weight")[0]] == [(3, 128, 128), (1,)]


def test_each_folder_may_be_an_archive(folder):
    expected = people(folder, row(70))[0]
    for part, kind in (("images", "zip"), ("masks", "tar"), ("joints", "zip")):
        shutil.make_archive(str(folder / part), kind, folder, part)
    found = people(folder, row(70), ["images.zip", "masks.tar", "joints.zip"])[0]
    np.testing.assert_equal(found[1:], expected[1:])


def test_wrong_inputs_fail_when_the_dataset_is_made(folder):
    with pytest.raises(FileNotFoundError):
        people(folder, row(70), ["images", "Mask"])
    with pytest.raises(pr.FormatError, match="no rows"):
        people(folder, "")
    with pytest.raises(pr.DataError, match="normalize"):
        people(folder, row(70), normalize=0)


def test_the_drawn_weights_can_be_learnt_from_the_figures(tmp_path):
    draw(tmp_path)
    dataset = pr.WeightDataset(*(tmp_path / part for part in ("Train.csv", "images", "masks", "joints")), size=64)
    _, images, masks, joints, weights = dataset.fetch(range(100))
    person = masks[:, 1] > 0
    assert np.corrcoef(person.mean((1, 2)), weights[:, 0])[0, 1] > 0.95
    assert images.mean(1)[person].mean() < images.mean(1)[~person].mean() - 0.2
    assert all(np.unique(sample).tolist() == list(range(8)) for sample in joints)
    assert person[joints > 0].mean() > 0.5
    assert "drawn" in (tmp_path / "README.txt").read_text(encoding="utf-8")


def test_the_column_numbers_that_pandas_writes_are_not_a_person(folder):
    dataset = people(folder, "0,1,2,3,4,5,6\n" + row(70) + row(80))
    assert (len(dataset), dataset.mean) == (2, 75)


def test_words_in_unused_columns_of_the_first_row_cause_no_warning(folder):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        dataset = people(folder, "1,post,F,unknown,unknown,60,a.jpg\n" + row(70) + row(80))
    assert (len(dataset), dataset.mean) == (3, 70)
