import colorsys
import warnings

import numpy as np
import PIL.Image
import pytest
from paddle.vision import transforms as stock
from PIL import ImageEnhance

import paddle_readers as pr
from paddle_readers.transforms import ColorJitter, Normalize

BYTES = np.random.default_rng(0).integers(0, 256, (12, 16, 3), np.uint8)
FLOATS = BYTES.transpose(2, 0, 1) / np.float32(255)
MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def test_normalize_gives_what_paddle_does_without_a_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        floats = Normalize(MEAN, STD)(FLOATS)
        from_bytes = Normalize(255 * MEAN, 255 * STD, data_format="HWC", to_rgb=True)(BYTES)
        Normalize(127.5, 127.5)(FLOATS * 255)
    assert floats.dtype == from_bytes.dtype == np.float32
    np.testing.assert_allclose(floats, stock.Normalize(MEAN, STD)(FLOATS), atol=1e-6)
    np.testing.assert_allclose(from_bytes, stock.Normalize(255 * MEAN, 255 * STD, "HWC", True)(BYTES), atol=1e-6)


@pytest.mark.parametrize(
    ("mean", "std", "image", "advice"),
    [(127.5, 127.5, FLOATS, "Divide"), (0, 255, FLOATS, "Divide"), (MEAN, STD, BYTES, "Multiply")],
)
def test_statistics_for_another_scale_get_a_warning(mean, std, image, advice):
    with pytest.warns(UserWarning, match=f"{advice} them by 255"):
        Normalize(mean, std)(image)


def test_three_means_for_a_grey_image_are_refused():
    with pytest.raises(pr.DataError, match="mean has 3 values, but the CHW image has 1 channel"):
        Normalize(MEAN, STD)(FLOATS[:1])


@pytest.mark.parametrize("factor", [0, 0.6, 1.5])
@pytest.mark.parametrize(
    ("name", "enhancer"),
    [("brightness", ImageEnhance.Brightness), ("contrast", ImageEnhance.Contrast), ("saturation", ImageEnhance.Color)],
)
def test_each_change_is_that_of_pillow(name, enhancer, factor):
    expected = np.asarray(enhancer(PIL.Image.fromarray(BYTES)).enhance(factor)).astype(int)
    jitter = ColorJitter(**{name: (factor, factor)})
    np.testing.assert_allclose(jitter(BYTES), expected, atol=2)
    np.testing.assert_allclose(jitter(FLOATS).transpose(1, 2, 0) * 255, expected, atol=2)


@pytest.mark.parametrize("shift", [-0.4, 0.1, 0.5])
def test_hue_goes_round_the_colour_circle(shift):
    hsv = [colorsys.rgb_to_hsv(*pixel) for pixel in FLOATS.reshape(3, -1).T.tolist()]
    expected = [colorsys.hsv_to_rgb((h + shift) % 1, s, v) for h, s, v in hsv]
    np.testing.assert_allclose(ColorJitter(hue=(shift, shift))(FLOATS).reshape(3, -1).T, expected, atol=1e-4)


def test_each_sample_has_its_own_amount():
    dataset = pr.Dataset({"x": pr.Field(np.full((2000, 1, 5, 5), 0.5, np.float32), role="image")})
    factors = 2 * np.array(list(dataset.transform(ColorJitter(0.4)).reader(seed=0)()))[..., 0, 0]
    np.testing.assert_allclose(np.quantile(factors, [0, 0.5, 1]), [0.6, 1, 1.4], atol=0.03)


def test_changes_come_in_either_order():
    dataset = pr.Dataset({"x": pr.Field(np.tile(np.float32([[0, 0.8]]), (20, 1, 1)), role="image")})
    samples = dataset.transform(ColorJitter(brightness=(2, 2), contrast=(0, 0))).reader(seed=0)()
    assert {round(float(image[0, 0]), 3) for (image,) in samples} == {0.5, 0.8}


def test_no_change_is_asked_for_by_default_and_alpha_is_left_alone():
    np.testing.assert_array_equal(ColorJitter()(BYTES), BYTES)
    rgba = np.dstack([BYTES, BYTES[..., 0]])
    np.testing.assert_array_equal(ColorJitter(0.5, 0.5, 0.5, 0.5)(rgba)[..., 3], rgba[..., 3])


@pytest.mark.parametrize("image", [FLOATS * 2 - 1, FLOATS * 255])
def test_jitter_refuses_values_that_it_would_clip(image):
    with pytest.raises(pr.DataError, match="before Normalize"):
        ColorJitter(0.1)(image)
