import os
import pickle
import shutil
import subprocess
import sys
import time

import numpy as np
import PIL.Image
import pytest

import paddle_readers as pr
from paddle_readers.decoders import Array, Image, Joints, Mask

pytestmark = pytest.mark.usefixtures("cache_dir")

# Builds a cache, notes each file that it decodes, and stalls at the file named by its second argument.
BUILDER = """
import pathlib, sys, time
import paddle_readers as pr

folder, measured = pathlib.Path(sys.argv[1]), pr.decoders.Image.measured
def noted(self, raw):
    with open(folder / "decoded.log", "a") as log:
        log.write(raw.name + "\\n")
    time.sleep(600 if raw.name == sys.argv[2] else 0.1)
    return measured(self, raw)
pr.decoders.Image.measured = noted
dataset = pr.Dataset({"image": pr.Field(sorted(folder.glob("*.png")), pr.decoders.Image((6, 6)))})
print(dataset.cache().fetch(slice(None))[0].sum())
"""


@pytest.fixture
def paths(tmp_path):
    rng = np.random.default_rng(0)
    for number in range(12):
        PIL.Image.fromarray(rng.integers(0, 256, (8 + number, 9), np.uint8)).save(tmp_path / f"{number:02}.png")
    return sorted(tmp_path.glob("*.png"))


@pytest.fixture
def decoded(monkeypatch):
    """The raw values that have been decoded so far."""
    raws = []
    for name in ("compact", "measured"):
        decode = getattr(Image, name)
        monkeypatch.setattr(Image, name, lambda self, raw, decode=decode: raws.append(raw) or decode(self, raw))
    return raws


def photos(raws, size=(6, 6)):
    return pr.Dataset({"image": pr.Field(raws, Image(size))})


def assert_same(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        for value, wanted in zip(ours, theirs, strict=True):
            np.testing.assert_array_equal(value, wanted, strict=True)


def start_builder(folder, stall_at=""):
    return subprocess.Popen([sys.executable, "-c", BUILDER, folder, stall_at], stdout=subprocess.PIPE, text=True)


@pytest.mark.parametrize(
    "decoder",
    [Image((5, 7)), Image(), Image(4, "L", dtype="uint8", layout="HWC"), Mask(), Mask(5, 100, 2), Joints(20)],
    ids=repr,
)
def test_values_are_identical_and_no_longer_decoded(paths, decoder, decoded):
    dataset = pr.Dataset({"x": pr.Field(paths, decoder), "number": range(12)})
    expected, cached = list(dataset), dataset.cache()
    decoded.clear()
    assert_same(cached, expected)
    assert not decoded


def test_arrays_of_any_shape_and_dtype_are_kept_exactly(tmp_path):
    arrays = [np.uint8([1, 2, 3]), np.float64([[0.1, np.nan]]), np.int16(-5), np.zeros((0, 2), np.float32)]
    files = [tmp_path / f"{number}.npy" for number in range(len(arrays))]
    for file, array in zip(files, arrays, strict=True):
        np.save(file, array)
    cached = pr.Dataset({"x": pr.Field(files, Array())}).cache()
    for file in files:
        file.unlink()
    assert_same(cached, [(array,) for array in arrays])


def test_class_numbers_past_a_byte_are_kept_exactly():
    masks = [np.array([[0, 1]]), np.array([[-1, 70000]])]
    np.testing.assert_array_equal(pr.Dataset({"m": pr.Field(masks, Mask())}).cache().fetch([0, 1])[0], masks)


def test_a_later_run_and_a_worker_decode_nothing(paths, decoded, capsys):
    first = photos(paths).cache()
    assert len(decoded) == 12 and capsys.readouterr().err == ""
    assert_same(pickle.loads(pickle.dumps(photos(paths).cache())), first)
    assert len(decoded) == 12


def test_a_pickle_does_not_carry_the_pixels(paths):
    assert len(pickle.dumps(photos(paths, (200, 200)).cache())) < 20_000


def test_a_subset_decodes_only_its_own_rows(paths, decoded):
    cached = photos(paths).subset([7, 2, 7]).cache()
    assert sorted(decoded) == [paths[2], paths[7]]
    assert_same(cached.subset([1, 0]).cache(), photos([paths[2], paths[7]]))
    assert_same(photos(paths).subset([3, 4]).cache(), photos(paths[3:5]))


def test_a_changed_file_is_noticed_and_its_old_entry_removed(paths, cache_dir):
    photos(paths).cache()
    PIL.Image.new("L", (9, 9), 255).save(paths[3])
    assert photos(paths).cache()[3][0].min() == 1
    assert sum(entry.is_dir() for entry in cache_dir.iterdir()) == 1


def test_a_changed_archive_is_noticed(tmp_path):
    (folder := tmp_path / "pets" / "cat").mkdir(parents=True)
    for second, shade in enumerate((0, 255)):
        PIL.Image.new("L", (2, 2), shade).save(folder / "1.bmp")
        os.utime(archive := shutil.make_archive(str(tmp_path / "pets"), "tar", folder.parent), (second, second))
        assert pr.ImageFolder(archive).cache()[0][0].max() * 255 == shade


def test_other_settings_order_or_contents_get_their_own_entry(paths):
    contents = [path.read_bytes() for path in paths]
    arrays = [np.full((2, 2), shade, np.uint8) for shade in (1, 2)]
    images = [PIL.Image.fromarray(array) for array in arrays]
    for raws in (paths, paths[::-1], contents, contents[::-1], arrays, arrays[::-1], images, images[::-1]):
        for size in (3, 4):
            assert_same(photos(raws, size).cache(), photos(raws, size))


def test_random_steps_and_users_decoders_are_not_frozen(paths):
    fields = {"image": pr.Field(paths, Image(6)), "noise": pr.Field(paths, lambda _: np.random.rand())}
    dataset = pr.Dataset(fields).transform(pr.transforms.RandomCrop(3))
    cached = dataset.cache()
    assert all((a != b).any() for a, b in zip(cached.fetch(range(12)), cached.fetch(range(12)), strict=True))
    assert_same(cached.select("image").reader(seed=1)(), dataset.select("image").reader(seed=1)())


@pytest.mark.parametrize("size", [(6, 6), None])
def test_writing_to_a_sample_does_not_reach_the_cache(paths, size):
    cached = pr.Dataset({"image": pr.Field(paths, Image(size, dtype="uint8"))}).cache()
    cached[0][0][:] = 0
    assert cached[0][0].any()


def test_a_bad_sample_fails_when_it_is_loaded_and_can_be_skipped(paths):
    whole = paths[5].read_bytes()
    paths[4].write_bytes(b"")
    paths[5].unlink()
    with pytest.warns(UserWarning, match=r"2 of 12 samples.*04\.png"):
        cached = photos(paths).cache()
    with pytest.raises(pr.SampleError, match=r"sample 4.*04\.png: the file is empty"):
        cached.fetch(range(12))
    with pytest.warns(UserWarning):
        assert sum(len(images) for (images,) in pr.DataLoader(cached, batch_size=4, on_error="skip")) == 10
    paths[5].write_bytes(whole)
    with pytest.warns(UserWarning, match="1 of 12"):
        photos(paths).cache()


def test_a_damaged_entry_is_rebuilt(paths, tmp_path):
    photos(paths).cache(tmp_path / "kept")
    [pixels] = (tmp_path / "kept").glob("*/0.npy")
    pixels.write_bytes(pixels.read_bytes()[:200])
    assert_same(photos(paths).cache(tmp_path / "kept"), photos(paths))


def test_an_unwritable_cache_costs_one_warning(paths):
    dataset = pr.Dataset({"image": pr.Field(paths, Image(6)), "mask": pr.Field(paths, Mask(6))})
    with pytest.warns(UserWarning, match="cannot be written") as caught:
        cached = dataset.cache(paths[0] / "not a folder")
    assert len(caught) == 1
    assert_same(cached, dataset)


def test_a_build_that_was_killed_leaves_nothing_behind(paths, tmp_path, cache_dir):
    log = tmp_path / "decoded.log"
    with start_builder(tmp_path, stall_at="11.png") as builder:
        while builder.poll() is None and not (log.exists() and "11.png" in log.read_text()):
            time.sleep(0.05)
        builder.kill()
    assert list(cache_dir.glob("*.partial"))
    assert_same(photos(paths).cache(), photos(paths))
    assert not list(cache_dir.glob("*.partial"))


def test_two_ranks_at_once_build_one_entry(paths, tmp_path):
    ranks = [start_builder(tmp_path) for _ in range(2)]
    sums = [float(rank.communicate()[0]) for rank in ranks]
    assert sums == pytest.approx([photos(paths).fetch(slice(None))[0].sum()] * 2)
    assert len((tmp_path / "decoded.log").read_text().split()) == 12


def test_a_row_that_was_not_cached_can_still_show_the_fields(tmp_path):
    dataset = pr.Dataset({"image": pr.Field(np.arange(6, dtype=np.uint8).reshape(6, 1, 1), Image(dtype="uint8"))})
    part = dataset.subset([5, 0, 1, 2]).map(lambda sample: sample).subset([1, 2]).cache(tmp_path)
    assert part.field_names == ("image",)
    assert [image.max() for (image,) in part] == [0, 1]
