import io
import pickle
import struct
import tarfile
import warnings
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from paddle_readers.errors import DataError, FormatError
from paddle_readers.formats.storage import existing, open_root, read_contents

FILES = {f"pets/{number}.bin": bytes([number]) * (1000 + number) for number in range(20)}


def write_zip(path, files=FILES, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return path


def write_tar(path, files=FILES, mode="w", **options):
    with tarfile.open(path, mode, **options) as archive:
        for name, data in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return path


def write_unmarked_zip(path, names, system=0, extra=b""):
    """A zip whose names are raw bytes, as old tools write them."""
    stand_ins = [chr(ord("A") + place) * len(name) for place, name in enumerate(names)]
    with zipfile.ZipFile(path, "w") as archive:
        for stand_in in stand_ins:
            info = zipfile.ZipInfo(stand_in)
            info.create_system, info.extra = system, extra
            archive.writestr(info, b"1")
    data = path.read_bytes()
    for stand_in, name in zip(stand_ins, names, strict=True):
        data = data.replace(stand_in.encode(), name)
    path.write_bytes(data)
    return path


def contents(root):
    return {name: root.file(name).read_bytes() for name in root.files()}


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_is_read_in_place(tmp_path, method):
    assert contents(open_root(write_zip(tmp_path / "a.zip", method=method))) == FILES


@pytest.mark.parametrize("write", [write_zip, write_tar])
def test_threads_share_a_pickled_archive(tmp_path, write):
    root = pickle.loads(pickle.dumps(open_root(write(tmp_path / "no-suffix"))))
    with ThreadPoolExecutor(4) as pool:
        assert all(found == FILES for found in pool.map(contents, [root] * 16))


@pytest.mark.parametrize("write", [write_zip, write_tar])
def test_a_path_leads_into_an_archive(tmp_path, write):
    path = write(tmp_path / "a", {"./train/cat/1": b"1", "train\\dog\\2": b"2", "test/cat/3": b"3"})
    assert contents(open_root(path / "train")) == {"cat/1": b"1", "dog/2": b"2"}
    with pytest.raises(FileNotFoundError, match=r"val does not exist.*\['test', 'train'\]"):
        open_root(path / "val")


@pytest.mark.parametrize(
    ("names", "encoding", "system"),
    [
        (["狗/苹果.jpg", "猫/1.jpg"], "gbk", 0),
        (["猫/1.jpg", "狗/1.jpg"], "gbk", 0),
        (["深淺顏色的照片/1.jpg"], "gbk", 3),  # The second byte of 淺 is a backslash.
        (["蘋果/紅色的.jpg", "香蕉/黃色的.jpg", "鳳梨/1.jpg"], "big5", 0),
        (["图片/1.jpg"], "gbk", 0),  # These bytes are valid UTF-8 too.
        (["犬/しば.jpg", "猫/みけ.jpg"], "cp932", 0),
        (["苹果/1.jpg"], "utf-8", 0),
        (["crème/1.jpg"], "utf-8", 3),
    ],
)
def test_unmarked_names_in_a_zip_are_decoded(tmp_path, names, encoding, system):
    path = write_unmarked_zip(tmp_path / "a.zip", [name.encode(encoding) for name in names], system)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert open_root(path).files() == open_root(path).files() == sorted(names)
    assert ["a.zip are not UTF-8" in str(warning.message) for warning in caught] == [True] * (encoding != "utf-8")


def test_a_given_encoding_decides(tmp_path):
    path = write_unmarked_zip(tmp_path / "a.zip", ["蘋果.jpg".encode("big5")])
    assert open_root(path, "big5").files() == ["蘋果.jpg"]
    with pytest.raises(DataError, match="'ascii'"):
        open_root(path, "ascii")


def test_the_unicode_path_of_a_zip_goes_before_a_guess(tmp_path):
    raw, name = "蘋果.jpg".encode("big5"), "蘋果.jpg".encode()
    extra = struct.pack("<HHBI", 0x7075, 5 + len(name), 1, zlib.crc32(raw)) + name
    assert open_root(write_unmarked_zip(tmp_path / "a.zip", [raw], extra=extra)).files() == ["蘋果.jpg"]


def test_gbk_names_in_a_tar_are_decoded(tmp_path):
    path = write_tar(tmp_path / "a.tar", {"苹果.jpg": b"1"}, format=tarfile.GNU_FORMAT, encoding="gbk")
    assert open_root(path).files() == ["苹果.jpg"]


def test_links_within_a_tar_are_followed(tmp_path):
    with tarfile.open(write_tar(tmp_path / "a.tar", {"a/1": b"1"}), "a") as archive:
        for name, kind, target in (("b/hard", tarfile.LNKTYPE, "a/1"), ("b/soft", tarfile.SYMTYPE, "../a/1")):
            info = tarfile.TarInfo(name)
            info.type, info.linkname = kind, target
            archive.addfile(info)
    assert contents(open_root(tmp_path / "a.tar" / "b")) == {"hard": b"1", "soft": b"1"}


def test_an_archive_within_an_archive_is_refused_with_advice(tmp_path):
    path = write_zip(tmp_path / "a.zip", {"data/b.zip": write_zip(tmp_path / "b.zip").read_bytes()})
    for use, name in ((open_root, ""), (open_root, "pets"), (read_contents, "pets/1.bin"), (existing, "pets/1.bin")):
        with pytest.raises(FormatError, match=r"b\.zip: it is an archive within an archive"):
            use(path / "data/b.zip" / name)


def test_a_compressed_tar_is_refused_with_advice(tmp_path):
    with pytest.raises(FormatError, match=r"gzip.*uncompressed tar"):
        open_root(write_tar(tmp_path / "a.tar.gz", mode="w:gz", format=tarfile.GNU_FORMAT))


@pytest.mark.parametrize(
    ("write", "length"), [(write_zip, 900), (write_zip, 0), (write_tar, 1536), (write_tar, 1600), (write_tar, 2500)]
)
def test_a_truncated_archive_is_an_error_not_a_shorter_dataset(tmp_path, write, length):
    path = write(tmp_path / "a")
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(FormatError, match="download"):
        open_root(path)


def test_a_damaged_member_is_named(tmp_path):
    path = write_zip(tmp_path / "a.zip", method=zipfile.ZIP_STORED)
    path.write_bytes(path.read_bytes().replace(b"\x07" * 1007, b"\x08" * 1007))
    with pytest.raises(FormatError, match=r"7\.bin: it is damaged"):
        contents(open_root(path))


def test_an_archive_that_was_replaced_is_not_misread(tmp_path):
    root = open_root(write_tar(tmp_path / "a.tar"))
    write_tar(tmp_path / "a.tar", {"other": b"x" * 100_000})
    with pytest.raises(FormatError, match="was changed"):
        contents(root)


def test_a_member_past_the_size_limit_is_refused(tmp_path):
    data = bytearray((path := write_zip(tmp_path / "a.zip", {"big": b"1"})).read_bytes())
    struct.pack_into("<I", data, data.index(b"PK\x01\x02") + 24, 1 << 31)
    path.write_bytes(data)
    with pytest.raises(FormatError, match="1 GiB"):
        contents(open_root(path))
