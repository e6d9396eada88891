import io

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddle_readers.decoders import Image, Joints, Mask
from paddle_readers.errors import DataError, FormatError

PERSON = np.zeros((32, 32), np.uint8)
PERSON[8:24, 16:] = 1


def encoded(values, format="PNG", palette=None, **options):
    image, file = PIL.Image.fromarray(values), io.BytesIO()
    if palette is not None:
        image.putpalette(palette)
    image.save(file, format, **options)
    return file.getvalue()


def in_alpha(values):
    return np.dstack([np.zeros((*values.shape, 3), np.uint8), values])


def test_a_palette_gives_its_indices():
    mask = Mask()(encoded(np.uint8([[0, 1, 2]]), palette=[0, 0, 0, 128, 0, 0, 0, 128, 0]))
    assert mask.dtype == np.int64 and mask.tolist() == [[0, 1, 2]]


def test_sixteen_bit_classes_are_kept():
    assert Mask()(encoded(np.uint16([[0, 300, 40000]]))).tolist() == [[0, 300, 40000]]


def test_a_npy_file_is_a_mask_too(tmp_path):
    np.save(tmp_path / "mask.npy", np.float32([[[0], [-1]]]))
    assert Mask()(tmp_path / "mask.npy").tolist() == [[0, -1]]


@given(st.integers(1, 70), st.integers(1, 70), st.sampled_from(["stretch", "crop", "pad"]))
def test_resizing_invents_no_class(height, width, fit):
    mask = Mask((height, width), fit=fit)(encoded(PERSON * 10))
    assert mask.shape == (height, width) and set(np.unique(mask)) <= {0, 10}


def test_resizing_picks_the_pixels_that_pillow_does():
    classes = np.random.default_rng(0).integers(0, 20, (50, 37), np.uint8)
    expected = PIL.Image.fromarray(classes).resize((64, 16), PIL.Image.Resampling.NEAREST)
    np.testing.assert_array_equal(Mask((16, 64))(classes), expected)


@pytest.mark.parametrize("fit", ["stretch", "crop", "pad", "left"])
def test_a_mask_stays_on_its_image(fit):
    data = encoded(PERSON * 255)
    grey, mask = Image((8, 16), "L", fit=fit)(data)[0], Mask((8, 16), 127, fit=fit)(data)
    np.testing.assert_array_equal(grey > 0.5, mask)


def test_only_grey_above_the_threshold_is_foreground():
    assert Mask(threshold=100)(encoded(np.uint8([[0, 100, 101, 255]]))).tolist() == [[0, 0, 1, 1]]
    assert Mask(threshold=100)(encoded(np.uint8([[0, 50, 100]]))).tolist() == [[0, 0, 0]]


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(encoded(PERSON), id="0 and 1"),
        pytest.param(encoded(PERSON, "JPEG", quality=100), id="0 and 1 as a JPEG"),
        pytest.param(encoded(PERSON * 255, "JPEG"), id="JPEG"),
        pytest.param(encoded(np.dstack([PERSON * 255] * 3), "JPEG"), id="colour JPEG"),
        pytest.param(encoded(PERSON > 0), id="1 bit"),
        pytest.param(encoded(PERSON.astype(np.uint16) * 65000 + 300), id="16 bits"),
        pytest.param(encoded(np.dstack([PERSON] * 3)), id="0 and 1 in RGB"),
        pytest.param(encoded(np.dstack([PERSON * 255, 0 * PERSON, 0 * PERSON])), id="red"),
        pytest.param(encoded(in_alpha(PERSON * 255)), id="alpha"),
        pytest.param(encoded(PERSON, palette=[0, 0, 0, 128, 0, 0]), id="dark palette"),
        pytest.param(encoded(PERSON, palette=[0, 0, 0, 0, 0, 0]), id="black palette"),
        pytest.param(encoded(1 - PERSON, palette=[255, 255, 255, 0, 0, 0]), id="palette with white first"),
        pytest.param(encoded(1 - PERSON, palette=[128, 0, 0, 0, 0, 0]), id="palette with red first"),
        pytest.param(PERSON * 0.9, id="probabilities"),
    ],
)
def test_a_threshold_finds_the_person_however_the_mask_was_saved(data):
    np.testing.assert_array_equal(Mask(threshold=100)(data), PERSON)


def test_one_hot_is_float32_with_background_first():
    planes = Mask(one_hot=3)([[0, 2]])
    assert planes.dtype == np.float32 and planes.tolist() == [[[1, 0]], [[0, 0]], [[0, 1]]]


@pytest.mark.parametrize(
    ("decoder", "data", "message"),
    [
        (Mask(one_hot=2), encoded(PERSON * 255), "holds 255.*threshold="),
        (Mask(), encoded(np.dstack([PERSON * 255, PERSON, PERSON])), "in colour"),
    ],
)
def test_a_mask_that_holds_no_classes_is_named(tmp_path, decoder, data, message):
    (path := tmp_path / "mask.png").write_bytes(data)
    with pytest.raises(FormatError, match=rf"mask\.png: .*{message}"):
        decoder(path)


def test_a_jpeg_without_a_threshold_warns():
    with pytest.warns(UserWarning, match="threshold"):
        Mask()(encoded(PERSON * 255, "JPEG"))


def test_one_hot_is_a_count_not_a_switch():
    with pytest.raises(DataError, match="number of classes"):
        Mask(one_hot=True)


@given(st.lists(st.tuples(st.integers(0, 199), st.integers(0, 149)), min_size=1, max_size=20, unique=True))
def test_every_one_pixel_joint_survives_shrinking_near_its_place(points):
    joints = np.zeros((200, 150))
    for number, point in enumerate(points, 1):
        joints[point] = number
    small = Joints((20, 15))(joints)
    for number, point in enumerate(points, 1):
        [place] = np.argwhere(small == number)
        assert np.abs(place - np.array(point) // 10).max() <= 4


def test_joints_that_share_a_pixel_both_survive():
    joints = np.zeros((40, 40), int)
    joints[20, 20:23] = 1, 2, 3
    assert np.unique(Joints((4, 4))(joints)).tolist() == [0, 1, 2, 3]


def test_the_same_joint_of_two_people_survives_twice():
    joints = np.zeros((40, 40), int)
    joints[0, 0] = joints[39, 39] = 5
    assert Joints((2, 2))(joints).tolist() == [[5, 0], [0, 5]]


def test_a_joint_that_is_cropped_away_does_not_move_to_the_edge():
    joints = np.zeros((10, 40), int)
    joints[5, 0], joints[5, 20] = 1, 2
    assert np.unique(Joints((5, 5), fit="crop")(joints)).tolist() == [0, 2]


@pytest.mark.parametrize(("values", "message"), [([[0.5]], "0.5"), ([[np.nan]], "nan"), (np.ones((7, 4, 4)), "argmax")])
def test_what_is_no_map_of_joint_numbers_is_named(tmp_path, values, message):
    np.save(tmp_path / "joints.npy", values)
    with pytest.raises(FormatError, match=rf"joints\.npy: .*{message}"):
        Joints()(tmp_path / "joints.npy")


@pytest.mark.parametrize("shape", [(17, 2), (18, 3), (1, 25, 3)])
def test_a_list_of_points_is_not_stretched_into_a_map(tmp_path, shape):
    np.save(tmp_path / "pose.npy", np.random.default_rng(0).integers(0, 500, shape))
    with pytest.raises(FormatError, match=r"pose\.npy: .*list of points"):
        Joints((128, 128))(tmp_path / "pose.npy")


def test_a_threshold_of_one_keeps_the_foreground_of_a_binary_mask():
    assert Mask(threshold=1)([[0, 1]]).tolist() == [[0, 1]]
