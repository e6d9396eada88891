"""Transforms that follow a decoder work on its uint8 pixels, and give what they would give one at a time on floats."""

import io
import tracemalloc

import numpy as np
import PIL.Image
import PIL.ImageFilter
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import paddle_readers as pr
from paddle_readers import transforms as T
from paddle_readers.decoders import Image, Joints, Mask

SIZES = [(40, 56), (56, 40), (47, 61), (40, 56)]
RECIPE = [T.RandomResizedCrop(24), T.RandomHorizontalFlip(), T.Normalize([0.4, 0.5, 0.6], [0.2, 0.25, 0.3])]


def picture(height, width, seed=0):
    noise = np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)
    return PIL.Image.fromarray(noise).filter(PIL.ImageFilter.GaussianBlur(1))


def encoded(image, kind, orientation=1):
    file, exif = io.BytesIO(), PIL.Image.Exif()
    exif[0x0112] = orientation
    image.save(file, kind, exif=exif, quality=95)
    return file.getvalue()


def photos(kind="JPEG", **decoding):
    masks = [np.random.default_rng(1).integers(0, 3, size, np.uint8) for size in SIZES]
    files = [encoded(picture(*size, seed), kind) for seed, size in enumerate(SIZES)]
    joints = [np.eye(*size, dtype=np.uint8) * (np.arange(size[1]) % 9 == 4) for size in SIZES]
    size = decoding.get("size")
    return pr.Dataset(
        {
            "image": pr.Field(files, Image(**decoding)),
            "mask": pr.Field(masks, Mask(size, one_hot=3)),
            "joints": pr.Field(joints, Joints(size)),
        }
    )


def one_at_a_time(dataset, chain):
    """A map between two transforms makes the first finish its work."""
    for transform in chain:
        for name in dataset.field_names:
            dataset = dataset.map(np.asarray, name)
        dataset = dataset.transform(transform)
    return dataset


def samples(dataset):
    return list(dataset.reader(seed=3)())


def assert_alike(fused, plain, levels):
    for (image, *maps), (expected, *expected_maps) in zip(samples(fused), samples(plain), strict=True):
        assert (image.dtype, image.shape) == (expected.dtype, expected.shape)
        scale = 1 if image.dtype == np.uint8 else 255
        np.testing.assert_allclose(image * float(scale), expected * float(scale), rtol=0, atol=levels)
        for found, wanted in zip(maps, expected_maps, strict=True):
            assert found.dtype == wanted.dtype
            np.testing.assert_array_equal(found, wanted)


EXACT = [
    T.RandomHorizontalFlip(),
    T.RandomVerticalFlip(),
    T.CenterCrop((30, 50)),
    T.RandomCrop(26, pad_if_needed=True),
    T.RandomCrop(5, padding=40, fill=1),
    T.RandomCrop(33, padding=20, padding_mode="edge"),
    T.Pad((1, 2, 3, 4), fill=0.2),
    T.Pad(3, fill=0.5),
    T.RandomRotation(40),
    T.RandomAffine(10, (0.2, 0.2)),
]
RESIZING = [T.Resize(30), T.Resize((70, 20)), T.RandomResizedCrop(28), T.RandomScale(), T.Resize(25, "nearest")]
exact_chains = st.lists(st.sampled_from(EXACT), max_size=3)
DECODINGS = [{}, {"mode": "L"}, {"layout": "HWC"}, {"size": (36, 44)}, {"layout": "HWC", "mode": "L", "size": 36}]


@settings(max_examples=150)
@given(
    st.sampled_from(["JPEG", "PNG"]),
    st.sampled_from(DECODINGS),
    exact_chains,
    st.lists(st.sampled_from(RESIZING), max_size=1),
    exact_chains,
)
def test_any_chain_with_one_resizing_is_within_a_level_of_its_steps(kind, decoding, before, resizing, after):
    dataset, chain = photos(kind, **decoding), [*before, *resizing, *after]
    assert_alike(dataset.transform(*chain), one_at_a_time(dataset, chain), 1.01 if resizing else 1e-4)


@pytest.mark.parametrize("decoding", [*DECODINGS[:4], {"dtype": "uint8"}])
def test_cached_pictures_give_exactly_what_their_files_give(decoding, cache_dir):
    chain = [T.RandomCrop(34), T.Resize((20, 25)), T.RandomHorizontalFlip()]
    for some in (chain, chain[::2]):
        assert_alike(photos(**decoding).cache().transform(*some), photos(**decoding).transform(*some), 0)


def test_normalising_bytes_gives_what_normalising_their_floats_does():
    for decoding in ({}, {"layout": "HWC"}):
        chain = [T.CenterCrop(30), T.Normalize([0.4, 0.5, 0.6], [0.2, 0.25, 0.3], to_rgb=True), T.Pad(2, fill=-1)]
        assert_alike(photos(**decoding).transform(*chain), one_at_a_time(photos(**decoding), chain), 1e-3)


def test_statistics_for_bytes_are_still_pointed_out():
    with pytest.warns(UserWarning, match="run from 0 to 1"):
        photos().transform(T.Resize(8), T.Normalize(127.5, 127.5))[0]


def test_colours_may_change_anywhere_in_the_chain():
    chain = [T.ColorJitter(0.2, 0.2), T.RandomResizedCrop(24), T.Grayscale(3), T.RandomErasing(1), T.GaussianBlur()]
    assert_alike(photos().transform(*chain), one_at_a_time(photos(), chain), 2)


def test_two_resizings_are_one():
    assert_alike(
        photos().select("image").transform(T.Resize((30, 30)), T.Resize((20, 20))),
        photos().select("image").transform(T.Resize((20, 20))),
        0,
    )


def test_shrinking_and_enlarging_again_still_loses_the_detail():
    chain = [T.Resize((5, 5)), T.Resize((40, 40))]
    assert_alike(photos().transform(*chain), one_at_a_time(photos(), chain), 2.5)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_large_photo_is_cut_and_shrunk_as_if_it_were_decoded_whole(orientation):
    large = picture(41, 53).resize((1253, 1031), PIL.Image.Resampling.BICUBIC)
    dataset = pr.Dataset({"image": pr.Field([encoded(large, "JPEG", orientation)] * 2, Image())})
    chain = [T.RandomResizedCrop(32, scale=(0.2, 1))]
    for (fused,), (plain,) in zip(
        samples(dataset.transform(*chain)), samples(one_at_a_time(dataset, chain)), strict=True
    ):
        assert 255 * abs(fused - plain).mean() < 1 and 255 * abs(fused - plain).max() < 6


def test_a_batch_never_holds_its_photos_at_full_size():
    large = encoded(picture(40, 40).resize((1000, 1000)), "JPEG")
    dataset = pr.Dataset({"image": pr.Field([large] * 16, Image())}).transform(T.RandomCrop(32), RECIPE[2])
    dataset[0]
    tracemalloc.start()
    try:
        dataset.fetch(range(16))
        assert tracemalloc.get_traced_memory()[1] < 3 * 1000 * 1000 * 3
    finally:
        tracemalloc.stop()


@pytest.fixture
def folder(tmp_path):
    for number, size in enumerate(SIZES):
        (tmp_path / f"{number}.jpg").write_bytes(encoded(picture(*size, number), "JPEG"))
    return tmp_path


def test_streams_joins_and_subsets_give_exactly_what_the_dataset_gives(folder):
    dataset = pr.Dataset({"content": pr.Field(sorted(folder.iterdir()), Image())})
    stream = pr.WholeFileDataset(folder, Image())
    halves = dataset.split([2, 2], shuffle=False)
    for other in (stream, halves[0] + halves[1], stream.take(2) + halves[1]):
        assert_alike(other.transform(*RECIPE), dataset.transform(*RECIPE), 0)


def test_a_damaged_photo_is_named_with_its_line_although_it_is_decoded_late(folder):
    whole = (folder / "2.jpg").read_bytes()
    (folder / "2.jpg").write_bytes(whole[: len(whole) // 2] + b"\xff\xd9")
    stream = pr.WholeFileDataset(folder, Image()).transform(*RECIPE)
    (folder / "list.txt").write_text("".join(f"{number}.jpg 0\n" for number in range(4)))
    dataset = pr.ImageList(folder / "list.txt").transform(*RECIPE)
    with pytest.raises(pr.SampleError, match=r"sample 2 \(list.txt line 3\), field 'image': .*2.jpg"):
        dataset.fetch(range(4))
    for source in (dataset, stream):
        loader = pr.DataLoader(source, batch_size=4, on_error="skip")
        with pytest.warns(UserWarning, match="2.jpg"):
            assert [len(batch[0]) for batch in loader] == [3]


def test_a_users_subclass_gets_floats_and_has_its_own_apply_called():
    class Inverted(T.RandomHorizontalFlip):
        def apply(self, operands, draws):
            return [[1 - value for value in values] for values in super().apply(operands, draws)]

    images = photos().select("image")
    np.testing.assert_allclose(
        images.transform(Inverted(1), Inverted(1), Inverted(0))[0][0], 1 - images[0][0], atol=1e-6
    )
