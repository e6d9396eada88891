"""Plain paths that lead into an archive."""

import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import paddle_readers as pr
from paddle_readers.decoders import Array, Image, Mask
from paddle_readers.formats.storage import read_contents
from tests.datasets.pictures import packed, paint, shade


@pytest.fixture
def comp(tmp_path):
    folder = paint(tmp_path / "comp", {f"{number}.png": number for number in range(8)})
    for number in range(8):
        np.save(folder / f"{number}.npy", [number])
    return folder


def declared(root):
    kinds = {"image": ("png", Image()), "mask": ("png", Mask()), "array": ("npy", Array())}
    return pr.Dataset(
        {
            name: pr.Field([f"{root}/{n}.{suffix}" for n in range(8)], decoder)
            for name, (suffix, decoder) in kinds.items()
        }
    )


@pytest.mark.parametrize(("kind", "is_cached"), [("zip", False), ("zip", True), ("tar", False)])
def test_fields_of_paths_into_an_archive_load_in_worker_processes(comp, tmp_path, kind, is_cached):
    dataset = declared(packed(comp, kind) / "comp")
    dataset = dataset.cache(tmp_path / "cache") if is_cached else dataset
    batches = list(pr.DataLoader(dataset, batch_size=4, num_workers=2, worker_type="process"))
    for found, expected in zip(zip(*batches, strict=True), declared(comp).fetch(slice(None)), strict=True):
        np.testing.assert_array_equal(np.concatenate([part.numpy() for part in found]), expected)


def test_an_archive_is_scanned_once_by_all_threads(comp, monkeypatch):
    archive, scans, infolist = packed(comp, "zip"), [], zipfile.ZipFile.infolist
    monkeypatch.setattr(zipfile.ZipFile, "infolist", lambda file: scans.append(file) or infolist(file))
    with ThreadPoolExecutor(4) as pool:
        shades = [shade(image) for image in pool.map(Image(), [archive / f"comp/{n}.png" for n in range(8)])]
    assert (shades, len(scans)) == (list(range(8)), 1)


def test_an_archive_that_was_replaced_is_scanned_again(comp):
    path = packed(comp, "zip") / "comp/1.png"
    assert shade(Image()(path)) == 1
    packed(paint(comp, {"1.png": 50, "0 new.png": 0}), "zip")
    assert shade(Image()(path)) == 50


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("comp.zip/comp/1.jpg", r"comp\.zip.comp.1\.jpg does not exist\. There is a 1\.png"),
        ("comp.zip/comp", "this is a folder"),
        ("comp/1.png/2.png", r"1\.png: not a folder, a whole zip"),
        ("gone.zip/1.png", "does not exist"),
    ],
)
def test_a_path_that_leads_nowhere_says_why(comp, monkeypatch, path, message):
    monkeypatch.chdir(packed(comp, "zip").parent)
    with pytest.raises(pr.DataError, match=message):
        read_contents(path)


def test_a_cache_is_rebuilt_when_the_archive_is_replaced(comp, tmp_path):
    dataset = declared(packed(comp, "zip") / "comp").select("image")
    assert shade(dataset.cache(tmp_path / "cache")[1][0]) == 1
    packed(paint(comp, {"1.png": 50, "0 new.png": 0}), "zip")
    assert shade(dataset.cache(tmp_path / "cache")[1][0]) == 50
