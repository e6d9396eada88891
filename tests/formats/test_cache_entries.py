import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from paddle_readers.formats.cache.entries import CacheEntry, Recipe


class Doubling:
    """A recipe over a file of bytes that counts how often it is run."""

    def __init__(self, folder):
        self.source, self.builds = folder / "source", 0
        self.source.write_bytes(bytes([1, 2]))

    def pieces(self):
        self.builds += 1
        for value in self.source.read_bytes():
            yield {"x": np.array([[value, 2 * value]])}

    def open(self, settings=None):
        return CacheEntry(Recipe("test", [self.source], settings, self.pieces)).arrays["x"].tolist()


@pytest.fixture
def doubling(tmp_path, cache_dir):
    return Doubling(tmp_path)


def test_an_entry_is_built_once_for_each_setting_and_not_beside_the_data(doubling, tmp_path):
    assert doubling.open() == doubling.open() == doubling.open("other") == [[1, 2], [2, 4]]
    assert (doubling.builds, os.listdir(tmp_path)) == (2, ["source"])


def test_a_changed_source_replaces_its_entry(doubling, cache_dir):
    doubling.open()
    doubling.source.write_bytes(bytes([3]))
    assert doubling.open() == [[3, 6]]
    assert len(list(cache_dir.glob("*/0.npy"))) == 1


def test_an_entry_that_is_in_use_keeps_its_values_and_goes_later(doubling, cache_dir):
    old = CacheEntry(Recipe("test", [doubling.source], None, doubling.pieces))
    doubling.source.write_bytes(bytes([3]))
    assert (doubling.open(), old.arrays["x"].tolist()) == ([[3, 6]], [[1, 2], [2, 4]])
    del old
    doubling.open("other")
    assert len(list(cache_dir.glob("*/0.npy"))) == 2


@pytest.mark.parametrize("name", ["0.npy", "manifest.json"])
@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data[:-8] + b"\xff" * 8, None])
def test_a_damaged_entry_is_rebuilt(doubling, cache_dir, name, damage):
    doubling.open()
    [path] = cache_dir.glob(f"*/{name}")
    path.unlink() if damage is None else path.write_bytes(damage(path.read_bytes()))
    assert (doubling.open(), doubling.builds) == ([[1, 2], [2, 4]], 2)


def test_builders_at_once_share_one_entry(doubling):
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(doubling.open, [None] * 4)) == [[[1, 2], [2, 4]]] * 4
    assert doubling.builds == 1


def test_a_cache_that_cannot_be_written_costs_one_warning(doubling, monkeypatch):
    monkeypatch.setenv("PADDLE_READERS_CACHE", str(doubling.source / "below a file"))
    with pytest.warns(UserWarning, match="PADDLE_READERS_CACHE") as warned:
        assert doubling.open() == [[1, 2], [2, 4]]
    assert len(warned) == 1
