"""A full disk costs no earlier file."""

import errno
import os
import stat

import numpy as np
import paddle
import pytest

import paddle_readers as pr
from paddle_readers import fluid
from paddle_readers.cli import main
from paddle_readers.formats.atomic import replacing
from paddle_readers.recipes.loop import Experiment, train
from paddle_readers.recipes.settings import Settings
from tests.support import numbers, room_for

pytest.importorskip("resource")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def tiny(settings):
    def loss(model, batch):
        return model(batch[0].astype("float32").reshape([-1, 1])).mean()

    return Experiment(paddle.nn.Linear(1, 500), pr.DataLoader(numbers(4), batch_size=2), loss, lambda _: "", 1, 0.1, 9)


@pytest.mark.parametrize(("epochs", "name"), [(1, "model.pdparams"), (2, "checkpoint.npz")])
def test_training_keeps_its_weights_and_its_checkpoint(tmp_path, epochs, name):
    train(tiny, Settings("mnist", out=tmp_path))
    before = contents(tmp_path)
    with pytest.raises(OSError) as caught, room_for(1000):
        train(tiny, Settings("mnist", out=tmp_path, epochs=epochs, resume=True))
    assert (caught.value.errno, caught.value.filename) == (errno.EFBIG, str(tmp_path / name))
    assert contents(tmp_path) == before
    weights = paddle.load(str(tmp_path / "model.pdparams"))["weight"]
    assert np.array_equal(weights, np.load(tmp_path / "checkpoint.npz")["model/weight"])


def test_save_dygraph_show_and_migrate_keep_their_files(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in "model.pdparams", "grid.png":
        (tmp_path / name).write_text("earlier")
    (tmp_path / "a.csv").write_text("1,2\n3,4\n")
    (tmp_path / "a.py").write_text("import paddle.fluid as fluid\n" + "x = 1\n" * 300)
    assert main(["show", "a.csv", "--out", "grid.png"]) == 0
    before = contents(tmp_path)
    with room_for(1000):
        with pytest.raises(OSError, match=r"model\.pdparams"):
            fluid.save_dygraph(paddle.nn.Linear(30, 30).state_dict(), "model")
        statuses = main(["show", "a.csv", "--out", "grid.png"]), main(["migrate", "a.py", "--write"])
    assert statuses == (2, 1) and "error: grid.png: " in capsys.readouterr().err
    assert contents(tmp_path) == before and before["grid.png"].startswith(b"\x89PNG")


def test_a_link_its_mode_and_a_pipe_stay(tmp_path):
    real, link, pipe = tmp_path / "real", tmp_path / "link", tmp_path / "pipe"
    real.touch(0o600)
    link.symlink_to(real)
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        for path in link, pipe:
            with replacing(path) as file:
                file.write(b"new")
        assert reader.read() == real.read_bytes() == b"new"
    assert link.is_symlink() and pipe.is_fifo() and stat.S_IMODE(real.stat().st_mode) == 0o600
