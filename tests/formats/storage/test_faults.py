"""Servers that fail, and the credentials that no error may show."""

import pickle
import random
import subprocess
import sys
import traceback
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest

import paddle_readers as pr
from paddle_readers.formats.storage import (
    WHOLE,
    copies,
    downloads,
    find_files,
    in_parallel,
    location_of,
    open_raw,
    open_root,
    read_contents,
    stamps_of,
    stores,
)
from tests.servers import WebServer

DATA = random.Random(0).randbytes(50_000)
SECRET = "s3cr3t-w0rd"


@pytest.fixture
def folder(folder):
    (folder / "a").write_bytes(DATA)
    with zipfile.ZipFile(folder / "a.zip", "w") as archive:
        archive.writestr("a", DATA)
    return folder


def read(server, name="a"):
    with open_raw(location_of(f"{server.url}/{name}", server.options()), WHOLE) as file:
        return file.read()


@pytest.mark.parametrize("fault", ["drop", "close", 503])
def test_a_passing_fault_is_retried_and_a_lasting_one_is_an_error(server, fault):
    server.fail(fault, times=2)
    assert read(server) == DATA
    server.fail(fault)
    with pytest.raises(pr.StorageError, match="/a could not be read in 4 tries"):
        read(server)


def test_a_retry_starts_where_the_answer_broke_off(server, folder):
    (folder / "a").write_bytes(DATA * 80)
    server.upload()
    server.fail("drop", times=1)
    assert read(server) == DATA * 80
    assert server.bytes_sent() < 1.3 * len(DATA * 80)


def test_a_silent_server_is_given_up(server, monkeypatch):
    monkeypatch.setattr(stores, "TIMEOUT", 0.05)
    server.fail("stall")
    with pytest.raises(pr.StorageError, match="Timeout"):
        read(server)


@pytest.mark.parametrize("answers", range(6))
def test_a_failing_server_is_not_taken_for_a_damaged_archive(folder, answers):
    with zipfile.ZipFile(folder / "a.zip", "a") as archive:
        archive.writestr("filler", DATA * 2)
    with WebServer(folder) as server:
        server.fault = lambda request: 503 if len(server.requests) > answers else None
        with suppress(pr.StorageError):
            assert read(server, "a.zip/a") == DATA
        server.reset()
        assert read(server, "a.zip/a") == DATA


def test_a_file_that_changes_while_it_is_read_is_an_error(store, folder):
    store.upload()
    file = open_raw(location_of(f"{store.url}/a", store.options()))
    file.read(10)
    (folder / "a").write_bytes(DATA[::-1])
    store.upload()
    for use in (file.read, file.close):
        with pytest.raises(pr.StorageError, match="was changed"):
            use()


@pytest.mark.parametrize("length", ["header", "chunked"])
def test_a_server_without_ranges_sends_a_file_once_for_all_its_parts(folder, monkeypatch, length):
    monkeypatch.setattr(downloads, "_REQUEST_BYTES", 4000)
    with WebServer(folder, ranges=False, length=length) as server:
        server.fail("drop", times=1)
        with open_raw(url := location_of(f"{server.url}/a"), [(30_000, 50_000)]) as file:
            assert (file.seek(30_000), file.read()) == (30_000, DATA[30_000:])
            assert (file.seek(5), file.read(5)) == (5, DATA[5:10])
        assert len(server.requests) == 2
        assert stamps_of([url])[0].size == len(DATA)
        assert read(server) == read_contents(url)[0] == DATA
        member = open_root(f"{server.url}/a.zip").file("a")
        server.reset()
        assert (in_parallel(type(member).read_bytes, [member] * 20), server.requests) == ([DATA] * 20, [])
        (folder / "a").write_bytes(DATA[::-1])
        assert read(server) == DATA[::-1]


def test_only_a_few_large_copies_are_kept(folder, monkeypatch):
    monkeypatch.setattr(copies, "_KEPT_BYTES", 0)
    with WebServer(folder, ranges=False) as server:
        for number in range(8):
            with open_raw(location_of(f"{server.url}/a?copy={number}")) as file:
                assert (file.seek(100), file.read(5)) == (100, DATA[100:105])
    assert [url.query for url in copies._copies] == [f"copy={number}" for number in range(4, 8)]


def test_a_program_can_end_while_a_server_is_silent(folder):
    with WebServer(folder) as server:
        server.fault = lambda request: 400 if request.path == "/a" else "stall"
        urls = [f"{server.url}/{name}" for name in "abc"]
        script = f"from paddle_readers.formats.storage import find_files; find_files({urls})"
        result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=50)
    assert result.stderr.splitlines()[-1].endswith("(ValueError: HTTP status 400). Check the URL and storage_options=.")


def test_a_server_that_tells_no_length_needs_ranges(folder):
    with WebServer(folder, length=None) as server:
        server.fail("drop", times=1)
        assert read(server) == DATA
        server.ranges = False
        with pytest.raises(pr.StorageError, match="tells no length"):
            read(server)


@pytest.mark.parametrize("fault", [401, 403, 404, 400, 500, "close", "drop"])
def test_no_error_shows_a_credential(server, fault):
    if isinstance(server, WebServer):
        url = f"{server.url.replace('//', f'//ann:{SECRET}@')}/a?Signature={SECRET}"
        options = {"headers": {"X-Key": SECRET}}
    else:
        url, options = f"{server.url}/a", {**server.options(SECRET), "secret": SECRET}
    [file] = find_files(url, (), options)
    server.fail(fault)
    with pytest.raises(OSError, match="/a") as raised, open_raw(file, WHOLE) as opened:
        opened.read()
    assert raised.value.__context__ is None
    assert SECRET not in "".join(traceback.format_exception(raised.value)) + repr((raised.value, file, str(file)))


@pytest.mark.parametrize("password", ["b%2Fc", "b/c"])
def test_credentials_reach_the_server_as_they_were_written(folder, password):
    with WebServer(folder) as server:
        top = server.url.replace("//", f"//ann:{password}@")
        url = location_of(f"{top}/a.zip/a?sig=x%2By%3D&b=1", server.options("me"))
        with open_raw(pickle.loads(pickle.dumps(url))) as file:
            assert file.read() == DATA
    seen = {(one.client, one.query, one.headers["authorization"]) for one in server.requests}
    assert seen == {("me", "sig=x%2By%3D&b=1", "Basic YW5uOmIvYw==")}


def test_a_stamp_tells_queries_apart_but_not_signatures(folder):
    with WebServer(folder) as server:
        queries = ("id=1&X-Amz-Signature=a", "id=1&X-Amz-Signature=b", "id=2&X-Amz-Signature=a")
        one, again, other = stamps_of([location_of(f"{server.url}/a?{query}") for query in queries])
    assert one == again != other


@pytest.mark.parametrize("written", ["s3://KEY:ab/c+d@data/a.csv", "s3://data/a.csv"])
def test_a_key_in_a_url_is_not_shown(written):
    assert str(location_of(written)) == "s3://data/a.csv"


@pytest.mark.parametrize(
    ("written", "words"),
    [
        (Path(f"http://ann:{SECRET}@127.0.0.1:1/a"), "Pass it as a str"),
        (f"memory://data/a?X-Amz-Signature={SECRET}", "A signed URL starts with https"),
        (f"zip://a::http://ann:{SECRET}@127.0.0.1:1/a.zip", "chained"),
    ],
)
def test_a_miswritten_url_is_explained_and_not_shown(written, words):
    with pytest.raises(pr.DataError, match=words) as raised:
        find_files(written)
    assert SECRET not in str(raised.value)


def test_a_url_in_a_list_file_is_neither_asked_for_nor_shown(folder):
    with WebServer(folder) as server:
        (folder / "list.txt").write_text(f"{server.url}/1.png?token={SECRET} 0\n")
        with pytest.raises(pr.SampleError, match=r"line 1.*/1.png is a URL") as raised:
            pr.ImageList(folder / "list.txt")[0]
    assert SECRET not in "".join(traceback.format_exception(raised.value)) and not server.requests


def test_a_missing_back_end_says_what_to_install(server):
    package = "aiohttp" if isinstance(server, WebServer) else "s3fs"
    script = (
        f"import sys; sys.modules[{package!r}] = None; from paddle_readers.formats.storage import find_files; "
        f"find_files({server.url!r} + '/a', (), {server.options()!r})"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert f"pip install {package}" in result.stderr
