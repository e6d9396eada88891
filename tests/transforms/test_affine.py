import numpy as np
import PIL.Image
import pytest
from paddle.vision import transforms as stock

import paddle_readers as pr
from paddle_readers.transforms import RandomAffine, RandomPerspective, RandomRotation

NOISE = np.random.default_rng(0).integers(1, 256, (30, 44, 3), np.uint8)


@pytest.mark.parametrize("quarters", range(4))
@pytest.mark.parametrize("interpolation", ["nearest", "bilinear"])
def test_quarter_turns_are_exact(quarters, interpolation):
    turn = RandomRotation((90 * quarters,) * 2, interpolation, expand=True)
    np.testing.assert_array_equal(turn(NOISE), np.rot90(NOISE, quarters))


@pytest.mark.parametrize("center", [None, (10, 20)])
def test_direction_centre_and_fill_are_those_of_pillow(center):
    expected = np.asarray(PIL.Image.fromarray(NOISE).rotate(25, center=center, fillcolor=(1, 2, 3)))
    assert (RandomRotation((25, 25), center=center, fill=(1, 2, 3))(NOISE) == expected).mean() > 0.99


def test_one_fill_value_is_for_every_channel():
    assert RandomRotation((45, 45), fill=200)(NOISE)[0, 0].tolist() == [200] * 3


@pytest.mark.parametrize(("dtype", "channels"), [("int64", 1), ("float64", 3), ("uint8", 2), ("float32", 6)])
def test_every_type_of_picture_gets_the_same_pixels(dtype, channels):
    transform = RandomRotation((25, 25))
    grey = np.random.default_rng(0).integers(1, 256, (200, 300, 1), np.uint8)
    found = transform(np.repeat(grey, channels, axis=2).astype(dtype))
    np.testing.assert_array_equal(found, np.repeat(transform(grey), channels, axis=2))


def test_class_numbers_of_any_size_stay_exact():
    assert np.unique(RandomRotation((25, 25))(np.full((9, 9), 2**62 + 1))).tolist() == [0, 2**62 + 1]


def moved_by(transform, picture, role="joints"):
    dataset = pr.Dataset({"x": pr.Field(np.broadcast_to(picture, (300, *picture.shape)), role=role)})
    return [sample for (sample,) in dataset.transform(transform).reader(seed=0)()]


def test_joints_of_one_pixel_survive_even_side_by_side():
    joints = np.zeros((41, 41), np.int64)
    joints[10:12, 25:28] = np.arange(1, 7).reshape(2, 3)
    for turned in moved_by(RandomRotation(180), joints):
        assert np.unique(turned).tolist() == list(range(7))
        assert abs(np.hypot(*(np.argwhere(turned == 1) - 20).T) - np.hypot(10, 5)).max() < 2


def test_angles_are_spread_over_both_sides():
    joints = np.zeros((81, 81), np.uint8)
    joints[40, 78] = 1
    angles = [np.degrees(np.arctan2(*(np.argwhere(turned)[0] - 40))) for turned in moved_by(RandomRotation(30), joints)]
    np.testing.assert_allclose(np.quantile(angles, [0, 0.5, 1]), [-30, 0, 30], atol=4)


@pytest.mark.parametrize("center", [None, (10, 20)])
def test_an_affine_transform_is_that_of_paddle(center):
    ours = RandomAffine((20, 20), scale=(1.2, 1.2), shear=(10, 10, -5, -5), center=center)(NOISE)
    image = PIL.Image.fromarray(NOISE)
    expected = stock.affine(image, 20, (0, 0), 1.2, (10, -5), center=center)
    assert (ours == np.asarray(expected)).mean() > 0.99


def test_shifts_are_whole_pixels_within_their_shares_of_width_and_height():
    joints = np.zeros((41, 61), np.uint8)
    joints[20, 30] = 1
    shifts = np.array([np.argwhere(moved)[0] for moved in moved_by(RandomAffine(0, (0.11, 0.25)), joints)]) - (20, 30)
    assert (shifts.min(axis=0).tolist(), shifts.max(axis=0).tolist()) == ([-10, -6], [10, 6])


def test_a_perspective_is_that_of_paddle_for_the_same_corners():
    corners, joints = [[0, 0], [43, 0], [43, 29], [0, 29]], np.zeros((30, 44), np.uint8)
    for number, (x, y) in enumerate(corners, 1):
        joints[y, x] = number
    ramp = np.dstack([*np.indices((30, 44)) * 5, np.full((30, 44), 200)]).astype(np.uint8)
    fields = {"image": pr.Field([ramp] * 8, role="image"), "joints": pr.Field([joints] * 8, role="joints")}
    transform = RandomPerspective(1, 0.5, "bilinear")
    for image, moved in pr.Dataset(fields).transform(transform).reader(seed=0)():
        ends = [np.argwhere(moved == number)[0][::-1].tolist() for number in range(1, 5)]
        assert (abs(np.subtract(ends, corners)) <= (11, 7)).all() and ends != corners
        expected = stock.perspective(ramp, corners, ends, "bilinear")
        assert abs(image.astype(int) - expected).mean() < 0.5


def test_a_perspective_leaves_its_share_of_samples_alone():
    alone = [np.array_equal(moved, NOISE[..., 0]) for moved in moved_by(RandomPerspective(0.3), NOISE[..., 0], "mask")]
    assert np.mean(alone) == pytest.approx(0.7, abs=0.08)
