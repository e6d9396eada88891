"""Grey, blur, erasing, RandAugment, Mixup and CutMix."""

import numpy as np
import paddle
import PIL.Image
import pytest
from paddle.vision import transforms as stock
from PIL import ImageEnhance, ImageFilter, ImageOps

import paddle_readers as pr
from paddle_readers import transforms as T
from paddle_readers.decoders import Image, Label, Mask

NOISE = np.random.default_rng(0).integers(40, 200, (30, 44, 3), np.uint8)


def many(picture, transform, count=300, **decoding):
    field = pr.Field([picture] * count, Image(**decoding)) if decoding else pr.Field([picture] * count, role="image")
    return np.array([image for (image,) in pr.Dataset({"x": field}).transform(transform).reader(seed=0)()])


@pytest.mark.parametrize("channels", [1, 3])
def test_grey_is_that_of_paddle_in_any_layout(channels):
    expected = np.atleast_3d(stock.Grayscale(channels)(PIL.Image.fromarray(NOISE)))
    np.testing.assert_allclose(T.Grayscale(channels)(NOISE).astype(int), expected, atol=1)
    [floats] = many(NOISE, T.Grayscale(channels), 1, layout="CHW")
    np.testing.assert_allclose(255 * floats.transpose(1, 2, 0), expected, atol=1.01)


@pytest.mark.parametrize("sigma", [1, 2])
def test_a_blur_is_that_of_pillow(sigma):
    expected = np.asarray(PIL.Image.fromarray(NOISE).filter(ImageFilter.GaussianBlur(sigma)))
    difference = abs(T.GaussianBlur(sigma=sigma)(NOISE).astype(int) - expected)[6:-6, 6:-6]
    assert difference.mean() < 0.7 and difference.max() <= 3  # Pillow's is three box blurs.


def test_a_blurs_kernel_is_height_by_width():
    dot = np.zeros((9, 9), np.float32)
    dot[4, 4] = 1
    assert np.ptp(np.argwhere(T.GaussianBlur((3, 7), 5)(dot)), axis=0).tolist() == [2, 6]


def erased_boxes(pictures):
    is_erased = pictures[..., 0] == 0
    return np.array([(one.any(axis=1).sum(), one.any(axis=0).sum()) for one in is_erased if one.any()])


def test_erased_boxes_are_spread_as_paddles():
    arguments = {"prob": 0.7, "scale": (0.05, 0.2), "ratio": (1, 3)}
    np.random.seed(0)
    theirs = erased_boxes(np.array([stock.RandomErasing(**{**arguments, "prob": 1})(NOISE) for _ in range(400)]))
    ours = erased_boxes(many(NOISE, T.RandomErasing(**arguments), 600))
    assert len(ours) / 600 == pytest.approx(0.7, abs=0.06)
    np.testing.assert_allclose(np.quantile(ours, [0.1, 0.5, 0.9], 0), np.quantile(theirs, [0.1, 0.5, 0.9], 0), atol=1.5)


def test_erasing_paints_a_colour_or_seeded_noise():
    assert (many(NOISE, T.RandomErasing(1, value=(1, 2, 3)), 5) == (1, 2, 3)).all(axis=3).any(axis=(1, 2)).all()
    first, again = (many(np.zeros((30, 44), np.float32), T.RandomErasing(1, value="random"), 20) for _ in range(2))
    assert np.array_equal(first, again) and first[first != 0].std() == pytest.approx(1, abs=0.05)


def test_randaugment_draws_each_of_its_operations_as_pillow_does_them():
    image = PIL.Image.fromarray(NOISE)
    kinds = (ImageEnhance.Brightness, ImageEnhance.Color, ImageEnhance.Contrast, ImageEnhance.Sharpness)

    def shift(x, y):
        return image.transform(image.size, PIL.Image.Transform.AFFINE, (1, 0, x, 0, 1, y))

    def shear(x, y):
        return image.transform(image.size, PIL.Image.Transform.AFFINE, (1, x, -15 * x, y, 1, -22 * y))

    expected = [
        *(kind(image).enhance(factor) for kind in kinds for factor in (0.55, 1.45)),
        *(image.rotate(15 * sign) for sign in (-1, 1)),
        *(shift(x * sign, y * sign) for x, y in ((9, 0), (0, 6)) for sign in (-1, 1)),
        *(shear(x * sign, y * sign) for x, y in ((0.15, 0), (0, 0.15)) for sign in (-1, 1)),
        ImageOps.posterize(image, 6),
        ImageOps.solarize(image, 128),
        ImageOps.autocontrast(image),
        ImageOps.equalize(image),
        image,
    ]
    results = np.unique(many(NOISE, T.RandAugment(1, 15), 400), axis=0)
    agreement = (abs(results[:, None].astype(int) - np.stack(expected)) <= 1).mean(axis=(2, 3, 4))
    assert len(results) == len(expected) and agreement.max(axis=0).min() > 0.97


def test_randaugment_gives_floats_what_it_gives_bytes():
    floats = many(NOISE.transpose(2, 0, 1) / np.float32(255), T.RandAugment(3), 40)
    np.testing.assert_allclose(255 * floats.transpose(0, 2, 3, 1), many(NOISE, T.RandAugment(3), 40), atol=1e-3)
    with pytest.raises(pr.SampleError, match="before Normalize"):
        many(floats[0] - 2, T.RandAugment(), 1)


def test_randaugment_moves_the_mask_along():
    mask = np.zeros((40, 40), np.uint8)
    mask[8:20, 12:30] = 1
    fields = {"image": pr.Field([mask * 100] * 60, Image(mode="L")), "mask": pr.Field([mask] * 60, Mask())}
    images, masks = pr.to_arrays(pr.Dataset(fields).transform(T.RandAugment(1, 6)).reader(seed=0)())
    assert len(np.unique(masks, axis=0)) > 5
    assert all(image[moved == 1].min() > image[moved == 0].max() for (image,), moved in zip(images, masks, strict=True))


def levels(count=12, labels=None):
    """Picture n is plain, at level n + 1, and of class n."""
    images = np.arange(1, count + 1, dtype=np.float32)[:, None, None, None] * np.ones((1, 20, 30), np.float32)
    label = pr.Field(list(range(count)), Label()) if labels is None else labels
    return pr.Dataset({"image": pr.Field(images, role="image"), "label": label})


@pytest.mark.parametrize("chain", [[T.Mixup(1)], [T.CutMix(1)], [T.Mixup(1, prob=0.5), T.CutMix(1, prob=0.5)]])
def test_a_blended_label_has_the_shares_that_its_image_has(chain):
    for images, labels in pr.DataLoader(levels().transform(*chain), batch_size=6, shuffle=True, seed=0):
        images, labels = images.numpy(), labels.numpy()
        assert (labels.dtype, labels.shape) == (np.float32, (6, 12)) and (labels.max(axis=1) < 1).any()
        np.testing.assert_allclose(labels.sum(axis=1), 1, atol=1e-6)
        np.testing.assert_allclose(images.mean(axis=(1, 2, 3)), labels @ np.arange(1, 13), rtol=1e-5)


def test_cutmix_pastes_one_box_and_blends_no_pixel():
    for own, image in enumerate(levels().transform(T.CutMix()).fetch(range(12))[0][:, 0], 1):
        rows, columns = np.nonzero(image != own)
        assert set(image.ravel().tolist()) <= {own, (own - 2) % 12 + 1}
        assert len(rows) == len(set(rows)) * len(set(columns))


@pytest.mark.parametrize(("alpha", "deviation"), [(0.2, 0.423), (1, 0.289), (8, 0.121)])
def test_shares_follow_the_beta_distribution(alpha, deviation):
    [(_, labels)] = pr.DataLoader(levels(600).transform(T.Mixup(alpha)), batch_size=600, seed=0)
    assert np.diag(labels.numpy()).std() == pytest.approx(deviation, abs=0.02)


def test_blending_resumes_exactly_and_ignores_the_workers():
    def loader(**options):
        return pr.DataLoader(levels(40).transform(T.Mixup()), batch_size=4, shuffle=True, seed=0, **options)

    whole, first, resumed = [labels.tolist() for _, labels in loader(num_workers=0)], loader(), loader(num_workers=2)
    next(iter(first))
    resumed.set_state_dict(first.state_dict())
    assert [labels.tolist() for _, labels in resumed] == whole[1:]


def test_the_number_of_classes_is_that_of_the_whole_dataset():
    assert levels().subset([0, 1]).transform(T.Mixup()).fetch([0, 1])[1].shape == (2, 12)
    named = levels(2, pr.Field(["b", "a"], Label(["a", "b", "c"])))
    assert named.transform(T.CutMix()).fetch([0, 1])[1].shape == (2, 3)
    with pytest.raises(pr.DataError, match="num_classes"):
        levels(2, np.arange(2)).transform(T.Mixup()).fetch([0, 1])
    with pytest.raises(pr.SampleError, match="sample 2, field 'label': the label 2 is not one of 2"):
        levels(3).transform(T.Mixup(num_classes=2)).fetch([0, 1, 2])


def test_blending_refuses_a_mask():
    dataset = pr.Dataset({role: pr.Field(np.zeros((2, 5, 5)), role=role) for role in ("image", "mask")})
    with pytest.raises(pr.DataError, match="leave 'mask' wrong"):
        dataset.transform(T.Mixup())


def test_blending_says_that_single_samples_are_not_blended():
    with pytest.warns(UserWarning, match="pr.DataLoader"):
        [(_, labels)] = paddle.io.DataLoader(levels().transform(T.Mixup()), batch_size=12)()
    assert np.array_equal(labels.numpy(), np.eye(12))


def test_balancing_goes_by_the_labels_before_they_are_blended():
    dataset = levels(400, pr.Field([0] * 380 + [1] * 20, Label())).transform(T.Mixup(), T.Normalize())
    [(_, labels)] = pr.DataLoader(dataset, batch_size=400, balance="label", seed=0)
    assert labels.numpy()[:, 1].mean() == pytest.approx(0.5, abs=0.08)
