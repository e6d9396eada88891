import numpy as np
import PIL.Image
import pytest

import paddle_readers as pr
from paddle_readers.transforms import RandomRotation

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


def turned_joints(joints, degrees):
    dataset = pr.Dataset({"x": pr.Field(np.broadcast_to(joints, (300, *joints.shape)), role="joints")})
    return [sample for (sample,) in dataset.transform(RandomRotation(degrees)).reader(seed=0)()]


def test_joints_of_one_pixel_survive_even_side_by_side():
    joints = np.zeros((41, 41), np.int64)
    joints[10:12, 25:28] = np.arange(1, 7).reshape(2, 3)
    for turned in turned_joints(joints, 180):
        assert np.unique(turned).tolist() == list(range(7))
        assert abs(np.hypot(*(np.argwhere(turned == 1) - 20).T) - np.hypot(10, 5)).max() < 2


def test_angles_are_spread_over_both_sides():
    joints = np.zeros((81, 81), np.uint8)
    joints[40, 78] = 1
    angles = [np.degrees(np.arctan2(*(np.argwhere(turned)[0] - 40))) for turned in turned_joints(joints, 30)]
    np.testing.assert_allclose(np.quantile(angles, [0, 0.5, 1]), [-30, 0, 30], atol=4)
