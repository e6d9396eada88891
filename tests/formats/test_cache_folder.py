"""Which entries of the cache are removed, and ``paddle-readers cache``."""

import re
import sys

import fsspec
import numpy as np
import PIL.Image
import pytest

import paddle_readers as pr
from paddle_readers.cli import main
from paddle_readers.formats.cache.entries import CacheEntry, Recipe
from paddle_readers.formats.storage import Stamp, location_of

DEAD_BUILD = f"decoded-{'a' * 24}-{'b' * 24}.partial"


@pytest.fixture
def pets(tmp_path):
    for number in range(10):
        add(tmp_path, number)
    return tmp_path


def add(root, number):
    (folder := root / ("cat", "dog")[number % 2]).mkdir(exist_ok=True)
    PIL.Image.new("L", (4, 4), number).save(folder / f"{number:02}.png")


def entries(cache_dir):
    return {path.name for path in cache_dir.iterdir() if path.is_dir()}


def command(capsys, *arguments):
    assert main(["cache", *map(str, arguments)]) == 0
    return capsys.readouterr().out


def one_piece():
    return [{"x": np.zeros(1)}]


@pytest.mark.parametrize("shares", [[1.0], [0.6, 0.4]])
def test_five_runs_with_one_more_photo_each_leave_one_copy(pets, cache_dir, shares):
    for number in range(10, 15):
        add(pets, number)
        sizes = [len(part.cache()) for part in pr.ImageFolder(pets, size=4).split(shares, seed=0)]
        assert len(entries(cache_dir)) == len(shares) >= len(list(cache_dir.glob("*.lock")))
    assert sum(sizes) == 15


def test_an_entry_with_a_photo_that_is_gone_is_removed(pets, cache_dir):
    before = pr.ImageFolder(pets, size=4).cache()
    (pets / "cat/02.png").unlink()
    pr.ImageFolder(pets, size=4).cache()
    assert len(entries(cache_dir)) == (2 if sys.platform == "win32" else 1)  # There, one that is in use stays.
    assert round(before[1][0].max() * 255) == 2


def test_live_splits_folds_and_sizes_do_not_remove_each_other(pets, cache_dir):
    whole, paths = pr.ImageFolder(pets, size=4), sorted(pets.glob("*/*"))
    folds = [pr.Dataset({"x": pr.Field(part, pr.decoders.Image(3))}) for part in (paths[:5], paths[2:])]
    datasets = [*whole.split([0.3, 0.7], seed=0), whole, *folds, pr.ImageFolder(pets, size=2)]
    for dataset in datasets:
        dataset.cache()
    assert len(entries(cache_dir)) == len(datasets)


def test_a_dead_build_of_other_data_is_removed(pets, cache_dir, capsys):
    (cache_dir / DEAD_BUILD).mkdir()
    (cache_dir / DEAD_BUILD / "0.npy").write_bytes(bytes(50))
    assert re.search(r"50B +decoded +unknown sources \(unfinished\)", command(capsys))
    pr.ImageFolder(pets, size=4).cache()
    assert DEAD_BUILD not in entries(cache_dir)


def test_the_command_lists_and_clears_only_our_entries(pets, cache_dir, capsys):
    pr.ImageFolder(pets, size=100).cache()
    (lines := pets / "\x9b2J.txt").write_text("a\nb\n")
    list(pr.DataLoader(pr.TextLineDataset(lines), shard=(0, 2)))
    with fsspec.open("memory://cache-test/a.txt", "wb") as file:
        file.write(b"a")
    CacheEntry(Recipe("test", [location_of("memory://cache-test/a.txt")], None, one_piece))
    listed = command(capsys)
    assert re.match(rf" +30\dkB +decoded +10 files in {re.escape(str(pets))}", listed)
    assert re.search(r"counts +.*\\x9b2J\.txt\n", listed) and "memory://cache-test/a.txt\n" in listed
    assert "holds 3 entries" in listed

    others = [cache_dir / name for name in ("notes.txt", "mine.lock", "photos/0.npy", f"{DEAD_BUILD}/thesis.tex")]
    for path in others:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    assert "Removed 3 entries" in command(capsys, "--clear", "--dir", cache_dir)
    assert {path for path in cache_dir.rglob("*") if path.is_file()} == set(others)
    assert "holds no entries" in command(capsys)


def test_a_running_build_is_listed_and_left(cache_dir, capsys):
    said = []

    def pieces():
        yield {"x": np.ones(1)}
        said.extend([command(capsys), command(capsys, "--clear")])
        CacheEntry(Recipe("other", [], None, one_piece))

    assert CacheEntry(Recipe("test", [], None, pieces)).arrays["x"].tolist() == [1]
    assert "(being built)" in said[0] and "Left 1 running build" in said[1] and len(entries(cache_dir)) == 2


def test_clearing_spares_the_arrays_of_a_running_program(cache_dir, capsys):
    entry = CacheEntry(Recipe("test", [], None, one_piece))
    CacheEntry(Recipe("other", [], None, one_piece))
    said = command(capsys, "--clear")
    assert entry.arrays["x"].tolist() == [0]
    if sys.platform == "win32":
        assert re.search(r"Removed 1 entry .* Left 1 entry .* that a running program has open", said)
        assert CacheEntry(Recipe("test", [], None, pytest.fail)).arrays["x"].tolist() == [0]
        del entry
        command(capsys, "--clear")
    assert entries(cache_dir) == set()


def test_no_credential_is_stored(cache_dir, capsys, monkeypatch):
    monkeypatch.setattr("paddle_readers.formats.cache.entries.stamps_of", lambda sources: [Stamp(1, "v")])
    url = location_of("http://ann:secret@127.0.0.1:9/a.csv?token=secret", {"key": "secret"})
    CacheEntry(Recipe("test", [url], None, one_piece))
    assert "  http://127.0.0.1:9/a.csv\n" in command(capsys)
    assert not [path for path in cache_dir.rglob("*.*") if b"secret" in path.read_bytes()]


def test_a_folder_that_is_not_there(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("PADDLE_READERS_CACHE", str(tmp_path / "none"))
    assert "holds no entries" in command(capsys)
    assert main(["cache", "--dir", str(tmp_path / "none")]) == 2
