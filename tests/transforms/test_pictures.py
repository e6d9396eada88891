"""What all image transforms promise."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

import paddle_readers as pr
from paddle_readers import transforms as T
from paddle_readers.decoders import Image, Joints, Mask

GEOMETRIC = [
    T.Resize((30, 25)),
    T.Resize(64),
    T.CenterCrop((30, 70)),
    T.RandomHorizontalFlip(),
    T.RandomCrop(44, padding=6),
    T.RandomCrop(44, padding=6, padding_mode="reflect"),
    T.RandomResizedCrop(32, scale=(0.5, 1)),
    T.RandomRotation(60),
    T.RandomRotation(60, "bilinear", center=(20, 25)),
    T.RandomVerticalFlip(),
    T.Pad((1, 2, 3, 4)),
    T.Pad(5, padding_mode="edge"),
    T.RandomScale((0.7, 0.7)),
    T.RandomAffine(20, (0.1, 0.1), (0.9, 1.1), 10),
    T.RandomPerspective(0.7, 0.3, "bilinear"),
]
ALL = [*GEOMETRIC, T.GaussianBlur(), T.RandomErasing(), T.ColorJitter(0.4, 0.4, 0.4, 0.2), T.Normalize(1, 1)]
each_geometric = pytest.mark.parametrize("transform", GEOMETRIC, ids=lambda transform: type(transform).__name__)
each = pytest.mark.parametrize("transform", ALL, ids=lambda transform: type(transform).__name__)


def epoch(dataset, **options):
    batches = list(pr.DataLoader(dataset, **{"batch_size": 5, "seed": 1, **options}))
    return [np.concatenate([field.numpy() for field in fields]) for fields in zip(*batches, strict=True)]


def boxes(count=12, one_hot=None):
    """A bright box, its mask, and a joint of one pixel at its middle."""
    masks, joints = np.zeros((2, count, 48, 56), np.uint8)
    for sample in range(count):
        masks[sample, 14 + sample % 5 : 30, 8 + sample : 26 + sample] = 1
        joints[sample, 23, 17 + sample] = 3
    return pr.Dataset(
        {
            "image": pr.Field(masks[..., None].repeat(3, axis=3) * 255, Image()),
            "mask": pr.Field(masks, Mask(one_hot=one_hot)),
            "joints": pr.Field(joints, Joints()),
            "label": np.arange(count),
        }
    )


def images(values, role="image"):
    return pr.Dataset({"x": pr.Field(values, role=role)})


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


@each_geometric
def test_one_draw_moves_image_mask_and_joints_together(transform):
    image, mask, joints, label = epoch(boxes().transform(transform))
    assert (image.dtype, mask.dtype, joints.dtype) == ("float32", "int64", "int64")
    assert (image[:, 0][mask == 1] > 0.2).all() and (image[:, 0][mask == 0] < 0.8).all()
    assert (joints == 3).any() and (mask[joints == 3] == 1).all()
    assert label.tolist() == list(range(12))


@each_geometric
@pytest.mark.parametrize("classes", [2, 6, 70])
def test_a_one_hot_mask_moves_as_its_classes_do_and_is_padded_with_background(transform, classes):
    [numbers] = epoch(boxes().transform(transform).select("mask"))
    expected = np.eye(classes, dtype=np.float32)[numbers].transpose(0, 3, 1, 2)
    decoded = boxes(one_hot=classes).select("mask")
    np.testing.assert_array_equal(epoch(decoded.transform(transform))[0], expected)
    if classes < 48:  # Only its decoder can tell which axis of a deeper one holds the classes.
        plain = images(decoded.fetch(slice(None))[0], "mask")
        np.testing.assert_array_equal(epoch(plain.transform(transform))[0], expected)


@each
def test_a_result_does_not_depend_on_batch_size_workers_or_other_fields(transform):
    dataset = pickle.loads(pickle.dumps(boxes().transform(transform)))
    expected = epoch(dataset, batch_size=1, num_workers=0)
    for found, wanted in zip(epoch(dataset, batch_size=12, num_workers=2), expected, strict=True):
        np.testing.assert_array_equal(found, wanted)
    np.testing.assert_array_equal(epoch(dataset.select("joints"))[0], expected[2])


@each
def test_every_layout_gives_the_same_pixels(transform):
    hwc = noise(6, 48, 56, 3)
    [expected] = epoch(images(hwc).transform(transform))
    [chw] = epoch(images(hwc.transpose(0, 3, 1, 2)).transform(transform))
    np.testing.assert_array_equal(chw.transpose(0, 2, 3, 1), expected)
    [flat], [first], [last] = (
        epoch(images(grey).transform(transform)) for grey in (hwc[..., 0], hwc[:, None, :, :, 0], hwc[..., :1])
    )
    np.testing.assert_array_equal(first[:, 0], flat)
    np.testing.assert_array_equal(last[..., 0], flat)


@each_geometric
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int32", "int64"])
def test_any_dtype_and_count_of_channels_is_kept(transform, dtype):
    pixels = noise(4, 48, 56, 7)
    [expected] = epoch(images(pixels).transform(transform))
    [found] = epoch(images(pixels.astype(dtype)).transform(transform))
    assert (found.dtype, found.shape[3]) == (dtype, 7)
    # OpenCV 5 blends uint8 and float32 at the exact position, and other types at the nearest 1/32 of a pixel.
    is_coarser = dtype != "float32" and isinstance(transform, T.RandomRotation | T.RandomAffine | T.RandomPerspective)
    np.testing.assert_allclose(found, expected, atol=9 if is_coarser else 1.1)


@each
def test_the_dataset_is_never_changed(transform):
    pixels, kept = noise(4, 3, 48, 56) / np.float32(255), noise(3, 48, 56) / np.float32(255)
    before = pixels.copy(), kept.copy()
    epoch(images(pixels).transform(transform))
    epoch(images(pixels).map(lambda _: kept, "x").transform(transform), num_workers=0)
    transform(kept)
    np.testing.assert_array_equal(pixels, before[0])
    np.testing.assert_array_equal(kept, before[1])


def test_pictures_of_different_sizes_get_the_draws_that_they_would_get_alone():
    dataset = images([noise(3, 30 + extra, 40) for extra in range(5)]).transform(
        T.RandomHorizontalFlip(), T.RandomRotation(30, expand=True), T.RandomResizedCrop(16), T.ColorJitter(0.5)
    )
    np.testing.assert_array_equal(epoch(dataset)[0], epoch(dataset, batch_size=1)[0])


def test_a_map_may_move_the_channels_of_a_decoded_image():
    pixels = noise(2, 8, 10, 3)
    dataset = pr.Dataset({"x": pr.Field(pixels, Image(layout="HWC", dtype="uint8"))})
    [flipped] = dataset.map(lambda x: x.transpose(2, 0, 1), "x").transform(T.RandomHorizontalFlip(1)).fetch([0, 1])
    np.testing.assert_array_equal(flipped, pixels[:, :, ::-1].transpose(0, 3, 1, 2))


def test_mnist_is_augmented_afresh_on_each_pass():
    digits = pr.MNIST(pr.sample_data("mnist")).transform(T.RandomRotation(15), T.RandomCrop(28, 2))
    first, second = digits.fetch(range(8))[0], digits.fetch(range(8))[0]
    assert first.shape == (8, 1, 28, 28) and not np.array_equal(first, second)


def test_a_mask_of_another_size_is_refused_until_it_is_resized():
    dataset = pr.Dataset({"x": pr.Field(noise(2, 3, 9, 9), role="image"), "y": pr.Field(noise(2, 5, 5), role="mask")})
    with pytest.raises(pr.SampleError, match=r"sample 1, field 'y': its size is \(5, 5\).*Resize"):
        dataset.transform(T.RandomCrop(4))[1]
    assert dataset.transform(T.Resize((6, 6)), T.RandomCrop(4))[1][1].shape == (4, 4)


def test_a_list_of_points_is_not_taken_for_a_joint_map():
    fields = {"x": pr.Field(noise(2, 3, 9, 9), role="image"), "y": pr.Field(noise(2, 17, 2), role="joints")}
    with pytest.raises(pr.SampleError, match='a list of points role="points"'):
        pr.Dataset(fields).transform(T.RandomHorizontalFlip())[0]


@each
def test_a_flat_image_is_refused(transform):
    with pytest.raises(pr.SampleError, match=r"sample 1, field 'x': it has shape \(784,\)"):
        images(noise(2, 784)).transform(transform)[1]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: T.Resize(0), "size"),
        (lambda: T.Resize((3, 8, 8)), "height, width"),
        (lambda: T.Resize(8, "cubic"), "bicubic"),
        (lambda: T.CenterCrop("big"), "size"),
        (lambda: T.RandomCrop(8, padding=(1, 2, 3)), "one, two or four"),
        (lambda: T.RandomCrop(8, padding=-1), "padding"),
        (lambda: T.RandomHorizontalFlip(50), "prob"),
        (lambda: T.RandomHorizontalFlip(swap_joints=[(0, 1)]), "start at 1"),
        (lambda: T.RandomHorizontalFlip(swap_joints=[(1, 2), (2, 3)]), "each once"),
        (lambda: T.RandomResizedCrop(8, scale=(1, 0.5)), "least, most"),
        (lambda: T.RandomRotation(-5), "degrees"),
        (lambda: T.RandomAffine(5, translate=(2, 2)), "shares of width"),
        (lambda: T.RandomAffine(5, shear=(1, 2, 3)), "shear"),
        (lambda: T.RandomPerspective(distortion_scale=2), "distortion_scale"),
        (lambda: T.RandomScale(2), "least, most"),
        (lambda: T.RandomErasing(value="noise"), "value"),
        (lambda: T.GaussianBlur(4), "odd"),
        (lambda: T.Grayscale(2), "1 or 3"),
        (lambda: T.RandAugment(magnitude=31), "below"),
        (lambda: T.Mixup(0), "alpha"),
        (lambda: T.Albumentations(abs), "A.Compose"),
        (lambda: T.ColorJitter(hue=0.6), "hue"),
        (lambda: T.Normalize(0.5, [1, 0, 1]), "std"),
    ],
)
def test_a_bad_argument_is_refused_at_once(make, message):
    with pytest.raises(pr.DataError, match=message):
        make()


def test_importing_the_transforms_brings_no_heavy_library():
    code = "import sys, paddle_readers.transforms; print(*{'cv2', 'PIL', 'paddle', 'h5py'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""


def test_a_list_of_transforms_is_taken_as_those_transforms():
    chain = [T.RandomCrop(20), T.RandomHorizontalFlip()]
    np.testing.assert_array_equal(epoch(boxes().transform(chain))[0], epoch(boxes().transform(*chain))[0])
