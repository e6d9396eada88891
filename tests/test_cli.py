import json
import sys

import PIL.Image
import pytest

import paddle_readers as pr
from paddle_readers.cli import main
from tests.support import run

SCRIPT = """
import numpy as np
print("noise")
class Mine:
    def __len__(self): return 4
    def __getitem__(self, index): return print("more noise") or np.ones((1, 8, 8), "float32"), 6 // (3 - index)
class NoLength(Mine):
    def __len__(self): return self.count
bad = Mine()
def reader(): yield from [(1,), (2,)]
def make(): return [(1,), (2,)]
def broken(): raise KeyError("k")
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "mine.py").write_text(SCRIPT)
    (tmp_path / "表.csv").write_bytes("名字,体重\n张三,70.5\n李四,61\n".encode("gbk"))
    return tmp_path


@pytest.mark.parametrize(
    "command",
    [
        "",
        "train",
        "train images",
        "train mnist",
        "train weight",
        "train ntu",
        "predict",
        "check",
        "show",
        "export",
        "migrate",
    ],
)
@pytest.mark.parametrize(("flag", "text"), [("--help", "usage: paddle-readers"), ("--version", pr.__version__)])
def test_every_command_has_help_and_version(capsys, command, flag, text):
    with pytest.raises(SystemExit, match="0"):
        main([*command.split(), flag])
    assert text in capsys.readouterr().out


def without_paddle(*arguments):
    program = "import sys; sys.modules['paddle'] = None; from paddle_readers.cli import main; sys.exit(main())"
    return run([sys.executable, "-c", program, *arguments])


def test_without_paddle_migrate_works_and_train_says_what_to_install(folder):
    (folder / "old.py").write_text("import paddle.fluid as fluid\nplace = fluid.CPUPlace()\n")
    assert "paddle_readers" in without_paddle("migrate", "old.py").stdout
    done = without_paddle("train", "mnist")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "pip install paddlepaddle" in done.stderr


@pytest.mark.parametrize(
    ("target", "status", "samples"),
    [("mine.py:bad", 1, 4), ("mine.py:Mine", 1, 4), ("mine.py:reader", 0, 2), ("mine.py:make", 0, 2), ("*.csv", 0, 2)],
)
def test_check_gives_json_and_a_status(folder, capsys, target, status, samples):
    assert main(["check", target, "--json"]) == status
    report = json.loads(capsys.readouterr().out)
    assert (report["samples"], [problem["index"] for problem in report["problems"]]) == (samples, [3] * status)


def test_check_reports_the_encoding(folder, capsys):
    assert main(["check", "表.csv"]) == 0
    assert "read as gb18030" in capsys.readouterr().out.lower()


@pytest.mark.parametrize(("name", "field"), [("mnist", "image"), ("weight", "joints"), ("ntu", "skeleton")])
def test_check_and_show_recognise_each_kind_of_data(folder, capsys, name, field):
    assert main(["check", str(pr.sample_data(name)), "--limit", "8"]) == 0
    assert field in capsys.readouterr().out
    assert main(["show", str(pr.sample_data(name)), "-n", "2"]) == 0
    assert len(PIL.Image.open("grid.png").getcolors(1 << 24)) > 10


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train mnist --data gone.gz", "gone.gz: No such file"),
        ("train mnist --data mine.py", "expected a JSON array"),
        ("train mnist --resume", "--out"),
        ("train mnist --device gpu:99", "GPU"),
        ("train weight --data .", "Train.csv"),
        ("train weight --csv 表.csv", "Pass --images"),
        ("train images --data gone.zip/train", "gone.zip"),
        ("train images --data . --root .", "list file or a table"),
        ("predict . grid.png", "checkpoint.npz"),
        ("train ntu --data mine.py", "HDF5"),
        ("check mine.py", "mine.py:train_set"),
        ("check mine.py:absent", "'bad'"),
        ("check mine.py:broken", "line 12: KeyError"),
        ("check mine.py:NoLength", "AttributeError"),
        ("show mine.py:bad", "sample 3"),
        ("show mine.py:make --out grid.txt", "grid.png"),
        ("migrate gone.py", "gone.py"),
    ],
)
def test_a_mistake_is_one_message(folder, capsys, command, message):
    assert main(command.split()) == 2
    last = capsys.readouterr().err.splitlines()[-1]
    assert last.startswith("paddle-readers: error: ")
    assert message in last
