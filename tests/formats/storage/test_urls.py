"""Finding and reading files at URLs."""

import gzip
import io
import random
import tarfile
import zipfile

import pytest

import paddle_readers as pr
from paddle_readers.formats.inflating import open_bytes
from paddle_readers.formats.storage import (
    WHOLE,
    downloads,
    existing,
    find_files,
    location_of,
    open_raw,
    read_contents,
    reading_ahead,
    remote,
    stamps_of,
    stores,
)
from tests.servers import S3Server, WebServer

DATA = random.Random(0).randbytes(300_000)
NAMES = ["b.csv", "a.csv.gz", "sub/c.CSV", "sub/猫 100%+#1.csv", "README.md", ".ipynb_checkpoints/a.csv"]


def fill(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def pack(folder, files):
    for name, method in (("packed.zip", zipfile.ZIP_DEFLATED), ("stored.zip", zipfile.ZIP_STORED)):
        with zipfile.ZipFile(folder / name, "w", method) as archive:
            for member, data in files.items():
                archive.writestr(member, data)
    with tarfile.open(folder / "a.tar", "w") as archive:
        for member, data in files.items():
            (info := tarfile.TarInfo(member)).size = len(data)
            archive.addfile(info, io.BytesIO(data))


@pytest.mark.parametrize("top", ["data", "packed.zip", "a.tar"])
def test_folders_and_globs_give_what_they_give_on_disk(store, folder, top):
    files = {name: name.encode() for name in NAMES}
    fill(folder / "data", files)
    pack(folder, {f"{name}": data for name, data in files.items()})
    store.upload()
    for pattern in ["*.csv*", "**/[!c]*.csv", "s*", "sub", "sub/", "b.csv", "[ab].csv", "*/c*.CSV", "**"]:
        expected = [path.read_bytes() for path in find_files(f"{folder}/data/{pattern}", [".csv"])]
        for base in (store.url, folder):
            found = find_files(f"{base}/{top}/{pattern}", [".csv"], store.options())
            assert [read_contents(file)[0] for file in found] == expected, pattern
            assert [stamp.size for stamp in stamps_of(found)] == list(map(len, expected))
    for pattern in ["gone.csv", "*.bin", "gone/*.csv"]:
        with pytest.raises(FileNotFoundError, match=top):
            find_files(f"{store.url}/{top}/{pattern}", (), store.options())


@pytest.mark.parametrize("name", ["data", "packed.zip/data", "stored.zip/data", "a.tar/data"])
def test_seeks_and_reads_agree_with_a_file_in_memory(store, folder, monkeypatch, name):
    monkeypatch.setattr(downloads, "_REQUEST_BYTES", 50_000)
    monkeypatch.setattr(downloads, "_KEPT_BYTES", 200_000)
    monkeypatch.setattr(downloads, "_AHEAD_BYTES", 100_000)
    fill(folder, {"data": DATA})
    pack(folder, {"first": b"1", "data": DATA})
    store.upload()
    rng = random.Random(name)
    for base, spans in ((folder, ()), (store.url, ()), (store.url, WHOLE), (store.url, [(9, 70_000), (10**5, 10**6)])):
        model = io.BytesIO(DATA)
        with open_raw(existing(f"{base}/{name}", store.options()), spans) as file:
            for _ in range(8):
                move = rng.choice([(0, 1), (rng.randrange(310_000), 0), (-rng.randrange(9000), 2)])
                count = rng.choice([1, 1000, 120_000, -1])
                assert (file.seek(*move), file.read(count)) == (model.seek(*move), model.read(count))


def test_empty_and_gzipped_files(store, folder):
    fill(folder, {"empty": b"", "packed": gzip.compress(DATA)})
    store.upload()
    for name, data in (("empty", b""), ("packed", DATA)):
        with open_bytes(existing(f"{store.url}/{name}", store.options())) as file:
            assert file.read() == data


def test_a_stamp_changes_with_the_file(store, folder):
    fill(folder, {"a": b"1"})
    store.upload()
    files = [location_of(f"{store.url}/{name}", store.options()) for name in ("a", "gone")]
    before = stamps_of(files)
    assert (before[0].size, before[1], stamps_of(files)) == (1, None, before)
    fill(folder, {"a": b"2"})
    store.upload()
    assert stamps_of(files)[0] != before[0]


def test_a_probe_is_small_and_a_span_is_not_read_past(server, folder):
    fill(folder, {"a": DATA * 20})
    server.upload()
    url = location_of(f"{server.url}/a", server.options())
    with open_raw(url) as file:
        file.read(1024), file.seek(-8, 2), file.read(8)
    assert server.bytes_sent() < 10_000
    server.reset()
    with open_raw(url, [(100_000, 5_000_000)]) as file:
        file.seek(100_000)
        assert b"".join(file.read(1000) for _ in range(4900)) == (DATA * 20)[100_000:5_000_000]
    assert (server.bytes_sent(), len(server.requests)) == (4_900_000, 2)


def test_the_next_files_are_asked_for_before_they_are_opened(folder):
    fill(folder, {str(number): DATA for number in range(4)})
    with WebServer(folder) as server:
        urls = [location_of(f"{server.url}/{number}") for number in range(4)]

        def read():
            for url in urls:
                with open_raw(url) as file:
                    yield file.read()

        results = reading_ahead(read(), [(url, WHOLE) for url in urls])
        assert next(results) == DATA
        for _ in range(500):
            server.stopping.wait(0.01 * (len(server.requests) < 4))
        assert len(server.requests) == 4
        assert (list(results), len(server.requests)) == ([DATA] * 3, 4)


def test_many_objects_are_stamped_by_one_listing(folder):
    fill(folder, {f"a/{number}": b"1" * number for number in range(40)})
    with S3Server(folder) as server:
        urls = find_files([f"{server.url}/a/{number}" for number in range(40)], (), server.options())
        stamps = stamps_of(urls)
        assert ([stamp.size for stamp in stamps], len(server.requests)) == (list(range(40)), 2)
        assert stamps_of(urls[7:8]) == stamps[7:8]


def test_threads_share_one_client_unless_their_keys_differ(folder):
    with S3Server(folder) as server:
        # fsspec then makes a new file system each time, as its older versions do for each thread.
        urls = [location_of(server.url, {**server.options(key), "skip_instance_cache": True}) for key in "ab" * 8]
        systems = remote.in_parallel(lambda url: stores.S3Store(url).fs, urls)
    assert len(set(map(id, systems))) == 2
    assert [system.key for system in systems] == list("ab" * 8)


def test_other_kinds_of_url(tmp_path):
    assert location_of(f"file://{tmp_path}") == location_of(tmp_path.as_uri()) == tmp_path
    with pytest.raises(pr.DataError, match="chained"):
        find_files("zip://a.csv::memory://a.zip")
    with pytest.raises(OSError, match="Protocol not known: nosuch"):
        find_files("nosuch://a/b.csv")
