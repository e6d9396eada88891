import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from paddle.vision import transforms as stock

import paddle_readers as pr
from paddle_readers.transforms import CenterCrop, Pad, RandomCrop

PICTURE = np.arange(1, 1 + 9 * 12 * 3, dtype=np.float32).reshape(9, 12, 3)


@given(st.integers(1, 9), st.integers(1, 12))
def test_the_centre_is_where_paddle_has_it(height, width):
    np.testing.assert_array_equal(CenterCrop((height, width))(PICTURE), stock.CenterCrop((height, width))(PICTURE))


def test_a_small_picture_is_centred_on_zeros():
    np.testing.assert_array_equal(CenterCrop((12, 16))(PICTURE), np.pad(PICTURE, ((1, 2), (2, 2), (0, 0))))


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "symmetric"])
@pytest.mark.parametrize("padding", [2, (1, 3), (1, 2, 3, 4)])
def test_padding_means_what_it_does_in_paddle(padding, mode):
    expected = stock.pad(PICTURE, padding, (7, 8, 9), mode)
    cropped = RandomCrop(expected.shape[:2], padding, fill=(7, 8, 9), padding_mode=mode)(PICTURE)
    np.testing.assert_array_equal(cropped, expected)
    np.testing.assert_array_equal(Pad(padding, (7, 8, 9), mode)(PICTURE), expected)


def test_every_place_is_equally_likely_even_wholly_in_the_padding():
    pictures = pr.Field(np.tile(np.arange(1, 7).reshape(2, 3), (8000, 1, 1)), role="image")
    crops = pr.Dataset({"x": pictures}).transform(RandomCrop(1, padding=(2, 0, 0, 2)))
    shares = np.bincount(np.ravel(list(crops.reader(seed=0)()))) / 8000
    np.testing.assert_allclose(shares, [14 / 20, *[1 / 20] * 6], atol=0.015)


def test_fill_is_for_the_image_alone_and_no_joint_is_mirrored():
    ones = np.ones((1, 5, 5), np.uint8)
    dataset = pr.Dataset({role: pr.Field(ones, role=role) for role in ("image", "mask", "joints")})
    assert [field[0, 0] for field in dataset.transform(RandomCrop(7, 1, fill=9))[0]] == [9, 0, 0]
    assert [field[0, 0] for field in dataset.transform(RandomCrop(7, 1, padding_mode="reflect"))[0]] == [1, 1, 0]


def test_a_picture_that_is_too_small_is_named_unless_it_may_be_padded():
    dataset = pr.Dataset({"x": pr.Field([np.ones((9, 9)), np.ones((5, 9))], role="image")})
    with pytest.raises(pr.SampleError, match=r"sample 1, field 'x'.*\(5, 9\).*pad_if_needed"):
        dataset.transform(RandomCrop(8)).fetch([0, 1])
    assert dataset.transform(RandomCrop(8, pad_if_needed=True)).fetch([0, 1])[0].sum() == 8 * 8 + 5 * 8


def test_a_fill_for_another_scale_is_pointed_out():
    with pytest.warns(UserWarning, match="run from 0 to 1"):
        RandomCrop(12, 2, fill=255)(np.ones((8, 8), np.float32))
    with pytest.raises(pr.DataError, match="cannot be held as uint8"):
        RandomCrop(12, 2, fill=0.5)(np.ones((8, 8), np.uint8))
