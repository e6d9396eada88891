"""What only Windows has: drives, files that cannot be replaced, code pages, and workers behind TCP."""

import os
import socket
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import paddle_readers as pr
from paddle_readers.formats.annotations.volume import Volume, resolved_name
from paddle_readers.formats.atomic import replacing
from paddle_readers.formats.storage import folder_at, is_url, location_of
from paddle_readers.workers.pool import Pool
from tests.datasets.pictures import listed, packed, paint, shade
from tests.support import COMMAND

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")


@pytest.fixture
def pets(tmp_path):
    return paint(tmp_path / "宠物", {"猫/1.png": 1, "狗/2.png": 2})


@pytest.mark.parametrize("slash", ["\\", "/", "//"])
def test_a_path_with_a_drive_is_no_url(pets, slash):
    folder, archive = (slash.join(str(path).split("\\")) for path in (pets, packed(pets, "zip") / "宠物"))
    assert not is_url(folder) and location_of(folder) == pets
    assert pr.ImageFolder(folder).classes == pr.ImageFolder(archive).classes == pr.ImageFolder(pets).classes


def test_a_list_may_hold_paths_with_a_drive(pets):
    dataset = pr.ImageList(listed(pets, f"{pets / '猫/1.png'} 0\n狗\\2.png 1"))
    assert [(shade(image), label) for image, label in dataset] == [(1, 0), (2, 1)]


@pytest.mark.parametrize("top", ["D:", "//server/share"])
def test_annotations_may_lie_on_another_drive_or_a_share(top):
    volume, name = Volume(folder_at(Path(f"{top}/pets"))), f"{top}/pets/labels/1.txt"
    assert resolved_name(volume.start, r"labels\1.txt") == resolved_name("C:/work", str(Path(name))) == name
    assert Path(volume.path(name)) == volume.location(name) == Path(name)


def test_pictures_on_two_drives_are_refused_with_a_way_out():
    with pytest.raises(pr.DataError, match=r"one drive.*pr\.Field"):
        pr.Images([r"C:\a\1.jpg", r"D:\a\2.jpg"])


def test_a_file_that_is_open_elsewhere_is_named_and_kept(tmp_path):
    (path := tmp_path / "result.csv").write_bytes(b"old")
    with open(path), pytest.raises(PermissionError) as raised, replacing(path) as file:
        file.write(b"new")
    assert (raised.value.filename, path.read_bytes(), os.listdir(tmp_path)) == (str(path), b"old", [path.name])


def test_a_failure_to_replace_a_read_only_file_leaves_nothing_behind(tmp_path):
    (path := tmp_path / "train.py").touch()
    path.chmod(stat.S_IREAD)
    with pytest.raises(KeyError), replacing(path):
        raise KeyError
    assert os.listdir(tmp_path) == [path.name]


@pytest.mark.parametrize(("code_page", "name"), [("cp1252", r"\u732b"), ("gbk", "猫")])
def test_a_report_is_written_in_any_code_page(pets, code_page, name):
    (pets / "猫/bad.png").write_bytes(b"no picture")
    with open(report := pets.parent / "report.txt", "wb") as file:
        done = subprocess.run([*COMMAND, "check", pets], stdout=file, env={**os.environ, "PYTHONIOENCODING": code_page})
    assert done.returncode == 1 and name in report.read_text(code_page)


def test_a_workers_socket_sends_each_piece_at_once(monkeypatch):
    ours, theirs = socket.socketpair()
    monkeypatch.setattr(socket, "socketpair", lambda: (ours, theirs))
    with theirs.dup() as workers_end, Pool([abs], processes=True):
        assert all(end.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY) for end in (ours, workers_end))
