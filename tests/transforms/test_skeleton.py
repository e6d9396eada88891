import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import paddle_readers as pr
from paddle_readers.transforms import RandomRotation3D, SampleSegments, SplitBodies


def skeletons(values):
    return pr.Dataset({"clip": pr.Field(values, role="skeleton")})


def two_people():
    """Frames with the first body, nobody, the second body and both; and the rows that they give."""
    clip = np.zeros((5, 2, 4, 3), np.float32)
    clip[0, 0], clip[2, 1], clip[3, 0], clip[3, 1] = rows = np.arange(1, 49, dtype=np.float32).reshape(4, 4, 3)
    return clip, rows.reshape(4, 12)


@pytest.mark.parametrize(
    "arrange",
    [lambda c: c, lambda c: c.reshape(5, 24), lambda c: c.reshape(5, 2, 12), lambda c: c.transpose(3, 0, 2, 1)],
    ids=["axes", "flat", "flat bodies", "st-gcn"],
)
def test_each_body_that_is_present_gets_a_row(arrange):
    clip, rows = two_people()
    np.testing.assert_array_equal(SplitBodies()(arrange(clip)), rows)


def test_a_flat_frame_of_one_body_is_not_cut_in_two():
    assert SplitBodies()(np.ones((4, 75))).shape == (4, 75)
    assert SplitBodies(bodies=1)(np.ones((4, 54))).shape == (4, 54)
    assert SplitBodies()(np.ones((4, 18, 3))).shape == (4, 54)


def test_a_body_whose_coordinates_sum_to_zero_is_kept():
    assert SplitBodies()([[1.0, -1.0, 0.0, 0.0, 0.0, 0.0]]).tolist() == [[1, -1, 0]]


def test_an_empty_clip_is_blamed_and_can_be_skipped():
    clips = np.ones((4, 6, 150), np.float32)
    clips[2] = 0
    dataset = skeletons(clips).transform(SplitBodies(), SampleSegments(3))
    with pytest.raises(pr.SampleError, match="sample 2, field 'clip': the clip is all zeros"):
        dataset.fetch(range(4))
    with pytest.warns(UserWarning):
        [[batch]] = pr.DataLoader(dataset, batch_size=4, on_error="skip")
    assert batch.numpy().shape == (3, 3, 75)


@given(st.lists(st.integers(0, 70), min_size=1, max_size=5), st.integers(1, 30))
def test_one_row_comes_from_each_segment(lengths, seg):
    clips = [np.arange(1, length + 1, dtype=np.float32)[:, None] for length in lengths]
    [sampled] = skeletons(clips).transform(SampleSegments(seg)).fetch(slice(None))
    for rows, length in zip(sampled[:, :, 0], lengths, strict=True):
        if length < seg:
            assert rows.tolist() == [*range(1, length + 1), *[0] * (seg - length)]
        else:
            assert ((rows - 1) // (length // seg)).tolist() == list(range(seg))


def test_each_segment_draws_its_own_uniform_offset():
    dataset = skeletons(np.tile(np.arange(43), (4000, 1))).transform(SampleSegments(10))
    offsets = np.array(list(dataset.reader(seed=0)()))[:, 0] % 4
    np.testing.assert_allclose(np.bincount(offsets.ravel()) / offsets.size, 0.25, atol=0.01)
    assert abs(np.corrcoef(offsets.T) - np.eye(10)).max() < 0.06


def test_fixed_draws_differ_from_each_other_but_not_between_passes():
    dataset = skeletons(np.tile(np.arange(300), (3, 1))).transform(SampleSegments(10, draws=5, fixed=True))
    [first], [second] = dataset.fetch([0, 1, 2]), dataset.fetch([2, 1, 0])
    np.testing.assert_array_equal(first, second[::-1])
    assert len(np.unique(first.reshape(15, 10), axis=0)) == 15


def test_rotation_keeps_bone_lengths_and_leaves_padding_zero():
    clips = np.random.default_rng(0).normal(size=(8, 6, 25, 3)).astype(np.float32)
    clips[:, -1] = 0
    [turned] = skeletons(clips).transform(RandomRotation3D(0.5)).fetch(range(8))
    bones, turned_bones = (np.linalg.norm(x[:, :, :, None] - x[:, :, None], axis=4) for x in (clips, turned))
    np.testing.assert_allclose(turned_bones, bones, atol=1e-5)
    assert not turned[:, -1].any() and abs(turned - clips).max() > 0.1


def test_a_clip_is_turned_by_one_rz_ry_rx_of_independent_uniform_angles():
    dataset = skeletons(np.tile(np.eye(3).ravel(), (3000, 2, 1))).transform(RandomRotation3D(0.3))
    turned = np.array(list(dataset.reader(seed=0)()))[:, 0]
    np.testing.assert_allclose(turned[:, 0], turned[:, 1], atol=1e-12)
    r = turned[:, 0].reshape(-1, 3, 3).transpose(0, 2, 1)
    np.testing.assert_allclose(np.linalg.det(r), 1)
    angles = np.array([np.arctan2(r[:, 2, 1], r[:, 2, 2]), -np.arcsin(r[:, 2, 0]), np.arctan2(r[:, 1, 0], r[:, 0, 0])])
    assert abs(angles).max() <= 0.3
    np.testing.assert_allclose(np.quantile(angles, [0, 0.25, 0.5, 1], axis=1).T, [[-0.3, -0.15, 0, 0.3]] * 3, atol=0.02)
    assert abs(np.corrcoef(angles) - np.eye(3)).max() < 0.06


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: SampleSegments(0), "seg must be a whole number"),
        (lambda: SampleSegments(2.5), "seg must be a whole number"),
        (lambda: RandomRotation3D(30), "radians"),
        (lambda: RandomRotation3D()(np.ones((4, 25, 2))), "x, y and z"),
        (lambda: SplitBodies()(np.ones((4, 100))), r"shape \(4, 100\)"),
        (lambda: SampleSegments()(1.0), "axis of frames"),
    ],
)
def test_a_mistake_is_explained(attempt, message):
    with pytest.raises(pr.DataError, match=message):
        attempt()


def test_a_joint_that_is_nan_does_not_spoil_its_neighbours():
    clip = np.ones((4, 25, 3), np.float32)
    clip[1, 5] = np.nan
    np.testing.assert_array_equal(np.isnan(RandomRotation3D()(clip)), np.isnan(clip))
