import pickle

import albumentations as A
import numpy as np
import pytest

import paddle_readers as pr
from paddle_readers import transforms as T
from paddle_readers.decoders import Image, Mask

NOISE = np.random.default_rng(0).integers(0, 256, (20, 28, 3), np.uint8)
RANDOM = A.Compose([A.RandomCrop(12, 12), A.HorizontalFlip(), A.RandomRotate90()])


def pictures(count=8, **decoding):
    fields = {"image": pr.Field([NOISE] * count, Image(**decoding)), "mask": pr.Field([NOISE[..., 0]] * count, Mask())}
    return pr.Dataset(fields)


def epochs(dataset, **options):
    loader = pr.DataLoader(dataset, **{"batch_size": 4, "seed": 0, **options})
    return np.array([np.concatenate([batch[0].numpy() for batch in loader]) for _ in range(2)])


@pytest.mark.parametrize("decoding", [{}, {"layout": "HWC"}, {"dtype": "uint8"}, {"mode": "L"}])
@pytest.mark.parametrize("is_mapped", [False, True])
def test_a_horizontal_flip_is_horizontal_in_any_layout(decoding, is_mapped):
    dataset = pictures(**decoding).map(np.copy, "image") if is_mapped else pictures(**decoding)
    (image, mask), (flipped, flipped_mask) = dataset[0], dataset.transform(T.Albumentations(A.HorizontalFlip(p=1)))[0]
    assert (flipped.dtype, flipped_mask.dtype) == (image.dtype, np.int64)
    np.testing.assert_array_equal(flipped, np.flip(image, 1 if "layout" in decoding else 2))
    np.testing.assert_array_equal(flipped_mask, mask[:, ::-1])


def test_draws_are_fresh_for_each_sample_and_epoch_and_the_same_with_any_workers():
    dataset = pickle.loads(pickle.dumps(pictures().transform(T.Albumentations(RANDOM))))
    inline = epochs(dataset, num_workers=0)
    assert len(np.unique(inline.reshape(16, -1), axis=0)) == 16
    for options in ({"num_workers": 2}, {"num_workers": 2, "worker_type": "process", "batch_size": 1}):
        np.testing.assert_array_equal(epochs(dataset, **options), inline)


def test_every_image_and_mask_moves_by_one_draw():
    plain = {"other": pr.Field([NOISE] * 8, role="image"), "hot": pr.Field([NOISE[..., 0] // 128] * 8, Mask(one_hot=2))}
    dataset = pr.Dataset(
        {"image": pr.Field([NOISE] * 8, Image()), "mask": pr.Field([NOISE[..., 0]] * 8, Mask()), **plain}
    )
    image, mask, other, hot = dataset.transform(T.Albumentations(RANDOM)).fetch(range(8))
    for found in (np.rint(255 * image[:, 0]), other[..., 0]):
        np.testing.assert_array_equal(found, mask)
    np.testing.assert_array_equal(hot[:, 1], mask // 128)


@pytest.mark.parametrize("is_mapped", [False, True])
def test_its_normalize_gets_the_levels_that_it_expects(is_mapped):
    dataset = pictures().map(np.copy, "image") if is_mapped else pictures()
    expected = dataset.transform(T.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]))[0][0]
    np.testing.assert_allclose(dataset.transform(T.Albumentations(A.Normalize()))[0][0], expected, atol=1e-5)


def test_a_failure_names_the_sample():
    dataset = pr.Dataset({"image": pr.Field([NOISE, NOISE[:5]], Image())}).transform(T.Albumentations(RANDOM))
    with pytest.raises(pr.SampleError, match="sample 1: CropSizeError"):
        dataset.fetch([0, 1])
