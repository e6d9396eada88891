import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

import paddle_readers as pr
from paddle_readers.decoders import Mask, antialiasing
from paddle_readers.transforms import RandomResizedCrop, RandomScale, Resize

NOISE = np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8)
sizes = st.tuples(st.integers(5, 90), st.integers(5, 90))


def resized(values, role, size):
    return pr.Dataset({"x": pr.Field([values], role=role)}).transform(Resize(size))[0][0]


@given(sizes)
def test_an_image_is_antialiased_as_by_pillow(size):
    expected = np.asarray(PIL.Image.fromarray(NOISE).resize(size[::-1], PIL.Image.Resampling.BILINEAR))
    np.testing.assert_allclose(Resize(size)(NOISE).astype(int), expected, atol=1)
    floats = Resize(size)(NOISE.transpose(2, 0, 1) / np.float32(255))
    np.testing.assert_allclose(floats.transpose(1, 2, 0) * 255, expected, atol=1.1)


@pytest.mark.parametrize("name", ["nearest", "bicubic", "lanczos", "hamming", "box"])
def test_other_interpolations_are_those_of_pillow(name):
    expected = PIL.Image.fromarray(NOISE).resize((20, 8), PIL.Image.Resampling[name.upper()])
    np.testing.assert_array_equal(Resize((8, 20), name)(NOISE), expected)


def test_one_number_is_the_shorter_side():
    assert Resize(25)(NOISE).shape == (25, 37, 3)
    assert Resize(25)(NOISE.transpose(1, 0, 2)).shape == (37, 25, 3)


@given(sizes)
def test_a_mask_is_resized_as_its_decoder_would(size):
    mask = NOISE[..., 0] // 128 * 10
    np.testing.assert_array_equal(resized(mask, "mask", size), Mask(size)(mask))


@given(sizes)
def test_joints_of_one_pixel_survive(size):
    joints = np.zeros((100, 100), np.int64)
    joints[[0, 50, 50, 99], [0, 31, 32, 99]] = 1, 2, 3, 300
    assert np.unique(resized(joints, "joints", size)).tolist() == [0, 1, 2, 3, 300]


def crop_boxes(size, **arguments):
    """Return top, left, height and width of some crops, read from pictures of their own coordinates."""
    pictures = pr.Field(np.broadcast_to(np.indices(size, np.int16), (400, 2, *size)), role="image")
    transform = RandomResizedCrop(max(size), interpolation="nearest", **arguments)
    crops = np.array(list(pr.Dataset({"x": pictures}).transform(transform).reader(seed=0)()))[:, 0]
    return (*crops[:, :, 0, 0].T, *(crops[:, :, -1, -1] - crops[:, :, 0, 0] + 1).T)


def test_crops_cover_their_ranges_of_area_ratio_and_place():
    top, left, height, width = crop_boxes((80, 100), scale=(0.2, 0.4), ratio=(1, 2))
    areas, ratios = height * width / 8000, width / height
    np.testing.assert_allclose([areas.min(), areas.max()], [0.2, 0.4], atol=0.015)
    np.testing.assert_allclose([ratios.min(), np.median(ratios), ratios.max()], [1, 2**0.5, 2], atol=0.07)
    assert (top.min(), left.min(), (top + height).max(), (left + width).max()) == (0, 0, 80, 100)


def test_the_largest_central_box_is_taken_when_no_crop_fits():
    assert set(zip(*crop_boxes((10, 100), scale=(0.9, 1), ratio=(0.5, 2)), strict=True)) == {(0, 40, 10, 20)}


def test_without_the_faster_library_pillow_resizes(monkeypatch):
    monkeypatch.setattr(antialiasing, "fast", None)
    expected = PIL.Image.fromarray(NOISE).resize((25, 17), PIL.Image.Resampling.BILINEAR)
    np.testing.assert_array_equal(Resize((17, 25))(NOISE), expected)


def test_a_random_scale_covers_its_range_and_keeps_the_proportions():
    pictures = pr.Dataset({"x": pr.Field([NOISE] * 200, role="image")}).transform(RandomScale((0.5, 1.5)))
    scaled = [picture for (picture,) in pictures.reader(seed=0)()]
    heights, widths = np.array([picture.shape[:2] for picture in scaled]).T
    np.testing.assert_allclose([heights.min(), heights.max()], [20, 60], atol=1)
    np.testing.assert_allclose(widths, 1.5 * heights, atol=1.25)
    expected = PIL.Image.fromarray(NOISE).resize((widths[0], heights[0]), PIL.Image.Resampling.BILINEAR)
    np.testing.assert_allclose(scaled[0].astype(int), expected, atol=1)
