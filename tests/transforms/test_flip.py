import numpy as np
import pytest
from paddle.vision import transforms as stock

import paddle_readers as pr
from paddle_readers.transforms import RandomHorizontalFlip, RandomVerticalFlip


@pytest.mark.parametrize("prob", [0, 0.3, 1])
def test_samples_are_mirrored_with_the_given_probability(prob):
    dataset = pr.Dataset({"x": pr.Field(np.tile([[False, True]], (4000, 1, 1)), role="image")})
    flipped = np.array(list(dataset.transform(RandomHorizontalFlip(prob)).reader(seed=0)()))[..., 0]
    assert flipped.mean() == pytest.approx(prob, abs=0.025 if 0 < prob < 1 else 0)


@pytest.mark.parametrize("pairs", [[(1, 2)], {1: 2}, np.array([[2, 1]])])
def test_left_and_right_joints_change_places_only_in_mirrored_joint_maps(pairs):
    maps = np.tile([[1, 0, 3, 2, 0]], (20, 1, 1))
    dataset = pr.Dataset({role: pr.Field(maps, role=role) for role in ("mask", "joints")})
    samples = dataset.transform(RandomHorizontalFlip(swap_joints=pairs)).reader(seed=0)()
    assert {(*mask[0], *joints[0]) for mask, joints in samples} == {
        (*(1, 0, 3, 2, 0), *(1, 0, 3, 2, 0)),
        (*(0, 2, 3, 0, 1), *(0, 1, 3, 0, 2)),
    }


def test_a_pair_of_joints_may_be_listed_both_ways():
    joints = pr.Dataset({"joints": pr.Field(np.array([[[2, 0, 5, 1]]]), role="joints")})
    flipped = joints.transform(pr.transforms.RandomHorizontalFlip(1, swap_joints={2: 5, 5: 2}))
    assert flipped[0][0].tolist() == [[1, 2, 0, 5]]


def test_a_vertical_flip_is_that_of_paddle():
    picture = np.arange(60, dtype=np.uint8).reshape(5, 4, 3)
    np.testing.assert_array_equal(RandomVerticalFlip(1)(picture), stock.vflip(picture))
    np.testing.assert_array_equal(RandomVerticalFlip(0)(picture), picture)
