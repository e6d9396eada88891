"""Small files that would inflate to fill the memory."""

import gzip
import io
import struct
import tracemalloc
import zipfile

import numpy as np
import pytest

import paddle_readers as pr
from paddle_readers.formats import inflating
from paddle_readers.formats.arrays.idx import read_idx
from paddle_readers.formats.arrays.npy import read_npy
from paddle_readers.recipes.checkpoint import Checkpoint


@pytest.fixture(scope="module")
def npz():
    """16 MB of zeros."""
    file = io.BytesIO()
    np.savez_compressed(file, np.zeros(16 << 20, np.uint8))
    return file.getvalue()


def stating(npz, size):
    place = npz.rindex(b"PK\x01\x02") + 24
    return npz[:place] + struct.pack("<I", size) + npz[place + 4 :]


def test_an_array_that_merely_shrinks_well_is_read(npz):
    assert read_npy(npz).shape == (16 << 20,)


@pytest.mark.parametrize(("size", "words"), [(3 << 30, "would inflate to 3,221,225,472"), (100, "damaged")])
def test_an_npz_is_not_inflated_whether_its_header_is_true_or_not(npz, size, words):
    tracemalloc.start()
    try:
        with pytest.raises(pr.FormatError, match=words):
            read_npy(stating(npz, size))
        assert tracemalloc.get_traced_memory()[1] < 4 << 20
    finally:
        tracemalloc.stop()


def test_compression_that_cannot_be_bounded_is_refused():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.npy", b"")
    with pytest.raises(pr.FormatError, match="not compressed as numpy does"):
        read_npy(file.getvalue())


def test_a_checkpoint(npz, tmp_path):
    (tmp_path / "checkpoint.npz").write_bytes(stating(npz, 3 << 30))
    with pytest.raises(pr.FormatError, match="would inflate"):
        Checkpoint.load(tmp_path / "checkpoint.npz")


def test_an_idx_file(tmp_path):
    header = gzip.compress(struct.pack(">4I", 0x803, 1_500_000, 28, 28))
    (tmp_path / "images").write_bytes(header + gzip.compress(bytes(28 * 28 * 1500)) * 1000)
    with pytest.raises(pr.FormatError, match="would inflate to 1,176,000,016"):
        read_idx(tmp_path / "images", 3)


@pytest.fixture(scope="module")
def blanks(tmp_path_factory):
    """A gigabyte of empty lines: gzipped, as a zip's member states it, and gzipped in a zip."""
    folder = tmp_path_factory.mktemp("blanks")
    (folder / "a.gz").write_bytes(gzip.compress(b"\n" * (1 << 20)) * 1000)
    for name, member, data in (("a.zip", "a", b"\n" * 1000), ("b.zip", "a.gz", (folder / "a.gz").read_bytes())):
        with zipfile.ZipFile(folder / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(member, data)
    (folder / "a.zip").write_bytes(stating((folder / "a.zip").read_bytes(), 1 << 30))
    return folder


@pytest.mark.parametrize("name", ["a.gz", "a.zip/a", "b.zip/a.gz"])
@pytest.mark.parametrize(
    "read", [pr.ImageList, pr.TextList, pr.OCRRecognition, pr.COCO, pr.TableDataset, pr.WholeFileDataset]
)
def test_no_reader_holds_a_file_that_inflates_hugely(blanks, name, read):
    with pytest.raises(pr.DataError, match="inflate"):
        list(read(blanks / name))


def test_gzipped_json_is_refused_before_it_is_held(tmp_path):
    (tmp_path / "a.json.gz").write_bytes(gzip.compress(b" " * (1 << 20)) * 1000)
    sizes = []
    with pytest.raises(pr.FormatError, match="would inflate"):
        for piece in inflating.inflate(tmp_path / "a.json.gz", 1 << 20):
            sizes.append(len(piece))
    assert sum(sizes) < 256 << 20
