import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from paddle_readers.errors import DataError
from paddle_readers.migrate import command
from tests.support import room_for

OLD = b"import paddle.fluid as fluid\n"
NEW = b"import paddle_readers.fluid as fluid\n"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links and file modes")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*paths, write=False, output=None, as_json=False):
    return command.run([Path(p) for p in paths], write=write, output=output and Path(output), as_json=as_json)


def make(tree):
    for name, data in tree.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data)


def contents(folder="."):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()}


def test_by_default_the_diff_is_printed_and_nothing_is_written(capsys):
    make({"a.py": OLD})
    assert run("a.py") == 0
    assert capsys.readouterr().out.startswith(
        f"--- a.py\n+++ a.py\n@@ -1 +1 @@\n-{OLD.decode()}+{NEW.decode()}1 file: 1"
    )
    assert contents() == {"a.py": OLD}


def test_something_left_gives_status_1_and_a_line_that_says_where(capsys):
    cell = {"cell_type": "code", "source": "import paddle\npaddle.fluid.DistributeTranspiler"}
    make(
        {
            "a.py": OLD + b"fluid.layers.While",
            "b.ipynb": json.dumps({"cells": [cell]}).encode(),
            "c.py": OLD,
            "d.py": b"",
        }
    )
    assert run(".") == 1
    report = capsys.readouterr().out
    assert "\na.py:2: left: fluid.layers.While is not supported: " in report
    assert "\nb.ipynb:cell 1:2: left: fluid.DistributeTranspiler" in report
    assert "4 files: 1 migrated, 2 with something left, 1 with nothing to change." in report


def test_json_is_all_that_is_printed(capsys):
    make({"a.py": OLD + b"fluid.layers.While"})
    assert run("a.py", as_json=True) == 1
    report = json.loads(capsys.readouterr().out)
    (file,) = report["files"]
    assert (file["path"], file["status"], file["changed"]) == ("a.py", "incomplete", True)
    assert [(f["kind"], f["line"], f["cell"], f["name"]) for f in file["findings"]] == [
        ("left", 2, None, "fluid.layers.While")
    ]
    assert NEW.decode() in file["diff"]
    assert report["summary"] == {"migrated": 0, "incomplete": 1, "unchanged": 0}


def test_write_keeps_a_backup_and_a_second_run_changes_nothing():
    make({"a.py": OLD, "b.py": b"x = 1"})
    assert run(".", "a.py", write=True) == run(".", write=True) == 0
    assert contents() == {"a.py": NEW, "a.py.bak": OLD, "b.py": b"x = 1"}


def test_an_earlier_backup_is_never_overwritten():
    make({"a.py": OLD, "a.py.bak": b"mine"})
    run("a.py", write=True)
    assert contents() == {"a.py": NEW, "a.py.bak": b"mine", "a.py.bak1": OLD}


def test_a_failed_write_leaves_the_file_whole_and_the_rest_go_on(monkeypatch, capsys):
    replace = os.replace

    def full_disk(source, target):
        if Path(target).name == "a.py":
            raise OSError("No space left on device")
        replace(source, target)

    make({"a.py": OLD, "b.py": OLD})
    monkeypatch.setattr(os, "replace", full_disk)
    assert run(".", write=True) == 1
    assert contents() == {"a.py": OLD, "b.py": NEW, "b.py.bak": OLD}
    assert "a.py:1: left: it is left as it is: No space" in capsys.readouterr().out


@pytest.mark.parametrize("room", [5, len(OLD)], ids=["not for the backup", "only for the backup"])
def test_a_full_disk_leaves_nothing_beside_a_file(room, capsys):
    make({"a.py": OLD})
    with room_for(room):
        assert run(".", write=True) == 1
    assert contents() == {"a.py": OLD}
    assert "backup" not in capsys.readouterr().out


def test_a_copy_that_fills_the_disk_is_taken_away_and_can_be_made_again():
    make({"src/a.py": OLD, "src/data/small": b"1", "src/data/wide": bytes(999), "out/mine": b"1"})
    with room_for(100), pytest.raises(OSError, match="wide"):
        run("src", output="out/new/deep")
    assert os.listdir("out") == ["mine"]
    assert run("src", output="out/new/deep") == 0
    assert contents("out/new/deep") == contents("src") | {"a.py": NEW}


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root can give a file away")
def test_root_leaves_a_users_file_and_its_backup_to_that_user():
    make({"a.py": OLD})
    os.chown("a.py", 1234, 5678)
    run("a.py", write=True)
    assert {(os.stat(name).st_uid, os.stat(name).st_gid) for name in ("a.py", "a.py.bak")} == {(1234, 5678)}


@posix_only
def test_write_keeps_modes_and_links():
    make({"real/a.py": OLD})
    Path("real/a.py").chmod(0o750)
    Path("link.py").symlink_to("real/a.py")
    run("link.py", write=True)
    assert Path("link.py").is_symlink()
    assert (Path("real/a.py").read_bytes(), Path("real/a.py").stat().st_mode & 0o777) == (NEW, 0o750)


def test_the_copy_is_the_whole_tree_with_only_the_users_code_rewritten():
    others = {
        "data/x.bin": b"\0",
        ".ipynb_checkpoints/a.py": OLD,
        "env/pyvenv.cfg": b"",
        "env/a.py": OLD,
        "._a.py": b"\0",
    }
    make({f"src/{name}": data for name, data in {"模型/a.py": OLD, **others}.items()})
    Path("src/empty").mkdir()
    assert run("src", output="out/new") == 0
    assert contents("out/new") == {"模型/a.py": NEW, **others}
    assert contents("src") == {"模型/a.py": OLD, **others}
    assert Path("out/new/empty").is_dir()


def test_several_paths_are_copied_under_their_names():
    make({"one/a.py": OLD, "two/b.py": OLD})
    run("one", "two/b.py", output="out")
    assert contents("out") == {"one/a.py": NEW, "b.py": NEW}


def test_a_copy_inside_the_tree_does_not_copy_itself_when_made_again():
    make({"a.py": OLD, "data.txt": b"1"})
    assert run(".", output="out") == run(".", output="out") == 0
    assert contents("out") == {"a.py": NEW, "data.txt": b"1"}


@posix_only
def test_links_work_from_the_copy_and_nothing_is_written_through_them():
    make({"src/a.py": OLD, "shared/b.py": OLD, "data/x": b"1"})
    for link, target in {"b.py": "../shared/b.py", "data": "../data", "loop": ".", "broken": "nowhere"}.items():
        Path("src", link).symlink_to(target)
    os.mkfifo("src/pipe.py")
    assert run("src", output="deep/out") == run("src", output="deep/out") == 0
    assert [Path("deep/out", name).read_bytes() for name in ("b.py", "data/x", "loop/a.py")] == [NEW, b"1", NEW]
    assert Path("shared/b.py").read_bytes() == OLD


@pytest.mark.parametrize(
    ("paths", "options", "error", "message"),
    [
        (["one", "missing.py"], {"write": True}, FileNotFoundError, "missing.py"),
        (["notes/a.txt"], {}, DataError, "not a .py file"),
        (["notes"], {}, DataError, "no .py file or notebook in notes"),
        (["one"], {"output": "one"}, DataError, "use --write"),
        (["one/a.py"], {"output": "one"}, DataError, "use --write"),
        (["one"], {"output": "notes/a.txt"}, DataError, "is a file"),
        (["one"], {"output": "two"}, DataError, "would be overwritten"),
        (["one/a.py", "two/a.py"], {"output": "out"}, DataError, "would both be"),
        (["one"], {"output": "out", "write": True}, DataError, "not both"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(paths, options, error, message):
    tree = {"one/0.py": OLD, "one/a.py": OLD, "two/a.py": b"mine = 1", "notes/a.txt": b""}
    make(tree)
    with pytest.raises(error, match=message):
        run(*paths, **options)
    assert contents() == tree


def test_a_reader_that_another_file_imports_keeps_its_batches_of_samples():
    train = b"""
import numpy as np, paddle
def samples(): yield np.ones(2),
reader = paddle.batch(samples, 2)
for data in reader(): paddle.to_tensor(np.array([x[0] for x in data], "float32"))
"""
    make({"alone/train.py": train, "shared/train.py": train, "shared/test.py": b"from train import reader"})
    run("alone", write=True), run("shared", write=True)
    assert b"reader = pr.DataLoader(" in Path("alone/train.py").read_bytes()
    assert b"reader = pr.batch(" in Path("shared/train.py").read_bytes()


def test_a_console_that_lacks_chinese_still_gets_the_diff(monkeypatch):
    make({"a.py": OLD + "# 猫\n".encode()})
    console = io.TextIOWrapper(io.BytesIO(), encoding="ascii", write_through=True)
    monkeypatch.setattr(sys, "stdout", console)
    run("a.py")
    assert b"# \\u732b" in console.buffer.getvalue()


def test_neither_paddle_nor_the_users_code_is_run():
    make({"a.py": OLD + b"open('ran', 'w')"})
    script = """
import pathlib, sys
from paddle_readers.migrate.command import run
sys.exit(run([pathlib.Path("a.py")], write=True, output=None, as_json=True) or "paddle" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
    assert set(contents()) == {"a.py", "a.py.bak"}
