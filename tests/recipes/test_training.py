import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import paddle_readers as pr
from paddle_readers.cli import main
from paddle_readers.recipes.checkpoint import Checkpoint
from tests.support import COMMAND, launch, wait_until

pytestmark = pytest.mark.slow


def closing_numbers(capsys, *arguments):
    assert main(["train", *map(str, arguments)]) == 0
    return [float(number) for number in re.findall(r"\d+\.\d+", capsys.readouterr().out.splitlines()[-1])]


def saved(folder):
    return Checkpoint.load(folder / "checkpoint.npz")


def assert_same_weights(one, other):
    assert one.keys() == other.keys()
    assert all(np.array_equal(one[name], other[name]) for name in one)


@pytest.mark.parametrize("route", ["loader", "reader"])
def test_mnist_learns_and_a_killed_run_resumes_to_the_same_weights(tmp_path, capsys, route):
    arguments = ["mnist", "--route", route, "--epochs", "2", "--device", "cpu", "--out"]
    assert closing_numbers(capsys, *arguments, tmp_path / "whole")[0] > 95

    with subprocess.Popen([*COMMAND, "train", *arguments, tmp_path / "cut"], stderr=subprocess.DEVNULL) as process:
        wait_until((tmp_path / "cut" / "checkpoint.npz").exists)
        process.kill()
    assert saved(tmp_path / "cut").step < 80
    closing_numbers(capsys, *arguments, tmp_path / "cut", "--resume")
    assert_same_weights(saved(tmp_path / "cut").model, saved(tmp_path / "whole").model)


@pytest.mark.parametrize("options", [[], ["--classify"]])
def test_the_weight_model_beats_guessing_the_mean(capsys, options):
    error, guess = closing_numbers(capsys, "weight", "--epochs", 12, *options)
    assert error < 0.8 * guess


def test_weight_data_may_have_the_original_layout(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sample = pr.sample_data("weight")
    for usual, original in [("images", "REDDIT_WEIGHT_DATASET"), ("masks", "Mask"), ("joints", "Reddit-Joints")]:
        shutil.copytree(sample / usual, original)
    Path("data").mkdir()
    shutil.copy(sample / "Train.csv", "data")
    parts = ["--images", "REDDIT_WEIGHT_DATASET", "--masks", "Mask", "--joints", "Reddit-Joints"]
    closing_numbers(capsys, "weight", "--epochs", 1, "--out", "usual")
    for run, table in [("named", ["--csv", "data/Train.csv"]), ("mixed", ["--data", "data"])]:
        closing_numbers(capsys, "weight", "--epochs", 1, "--out", run, *table, *parts)
        assert_same_weights(saved(tmp_path / run).model, saved(tmp_path / "usual").model)


def test_the_skeleton_model_learns(capsys):
    assert closing_numbers(capsys, "ntu", "--epochs", 15)[0] > 80


def test_a_checkpoint_of_format_1_resumes(tmp_path, capsys):
    shutil.copy(Path(__file__).with_name("checkpoint_v1.npz"), tmp_path / "checkpoint.npz")
    before = saved(tmp_path)
    assert closing_numbers(capsys, "mnist", "--epochs", 1, "--out", tmp_path, "--resume")[0] > 90
    assert (before.step, saved(tmp_path).step) == (25, 40)
    powers = [value.item() for name, value in saved(tmp_path).optimizer.items() if "beta1_pow" in name]
    assert powers == pytest.approx([0.9**41] * 10, rel=1e-4)


def test_the_optimizer_of_format_1_goes_on_where_it_was(tmp_path, capsys):
    shutil.copy(Path(__file__).with_name("checkpoint_v1.npz"), tmp_path / "checkpoint.npz")
    before = saved(tmp_path).optimizer
    closing_numbers(capsys, "mnist", "--epochs", 1, "--out", tmp_path, "--resume")
    after = saved(tmp_path).optimizer
    assert {name.partition(".b_0")[0] for name in before.keys() - after.keys()} == {"conv2d_0", "conv2d_1"}
    # Adam's second moment can shrink by no more than this in 15 steps.
    assert all((after[name] >= 0.98 * before[name]).all() for name in after if "moment2" in name)


def test_a_checkpoint_is_never_overwritten_or_misread(tmp_path, capsys):
    def refusal(*arguments):
        assert main(["train", "mnist", "--out", str(tmp_path), *arguments]) == 2
        return capsys.readouterr().err

    path = shutil.copy(Path(__file__).with_name("checkpoint_v1.npz"), tmp_path / "checkpoint.npz")
    assert "Pass --resume" in refusal()
    assert "same options" in refusal("--resume", "--seed", "1")
    path.write_bytes(path.read_bytes()[:5000])
    assert "not a whole checkpoint" in refusal("--resume")
    np.savez(path, header=json.dumps({"version": 3}))
    assert "Upgrade" in refusal("--resume")


RANK = """
import os, numpy as np, paddle
import paddle_readers as pr
from paddle_readers.recipes import loop, mnist

built = []
line = loop.train(lambda settings: built.append(mnist.build(settings)) or built[0], loop.Settings("mnist", epochs=2))
weights = {name: value.numpy() for name, value in built[0].model.named_parameters() if not value.stop_gradient}
seen = [n for batch in pr.DataLoader(list(range(5)), shard=True, even=False) for n in batch.tolist()]
np.savez(f"rank{paddle.distributed.get_rank()}", line=line, seen=seen, steps=len(built[0].batches), **weights)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Paddle's CPU ranks need Linux")
def test_two_ranks_share_the_data_and_agree_on_the_weights(tmp_path):
    (tmp_path / "rank.py").write_text(RANK)
    launch(tmp_path, "rank.py")
    first, second = (dict(np.load(tmp_path / f"rank{rank}.npz")) for rank in range(2))
    assert (first.pop("seen").tolist(), second.pop("seen").tolist(), first["steps"]) == ([0, 2, 4], [1, 3], 20)
    assert all(float(re.search(r"[\d.]+", str(rank.pop("line")))[0]) > 90 for rank in (first, second))
    assert_same_weights(first, second)


@pytest.mark.skipif(sys.platform != "linux", reason="Paddle's CPU ranks need Linux")
def test_the_command_runs_under_the_launcher(tmp_path):
    script = Path(pr.__file__).with_name("__main__.py")
    launch(tmp_path, script, "train", "mnist", "--route", "reader", "--epochs", "1", "--out", "run")
    assert "test accuracy" in (tmp_path / "logs" / "workerlog.0").read_text(encoding="utf-8")
    assert saved(tmp_path / "run").step == 20


MODEL = """
import numpy as np, paddle
import paddle_readers as pr

paddle.distributed.init_parallel_env()
data = [(np.float32([n == 0, n > 0]), np.int64([1])) for n in range(5)]
network = paddle.nn.Linear(2, 2, paddle.nn.initializer.Assign(np.eye(2, dtype="float32")))
model = paddle.Model(network)
optimizer = paddle.optimizer.SGD(0.01, parameters=network.parameters())
model.prepare(optimizer, paddle.nn.CrossEntropyLoss(), paddle.metric.Accuracy())
model.fit(pr.DataLoader(data, shuffle=True, shard=True), epochs=2, accumulate_grad_batches=2, verbose=0)
accuracy = model.evaluate(pr.DataLoader(data, shard=True), verbose=0)["acc"]
np.savez(f"rank{paddle.distributed.get_rank()}", accuracy=accuracy, weight=network.weight.numpy())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Paddle's CPU ranks need Linux")
def test_paddles_model_on_two_ranks_counts_five_samples(tmp_path):
    (tmp_path / "rank.py").write_text(MODEL)
    launch(tmp_path, "rank.py")
    first, second = (dict(np.load(tmp_path / f"rank{rank}.npz")) for rank in range(2))
    assert first["accuracy"] == 4 / 5  # The one wrong sample is also the one that is repeated to fill the last step.
    assert_same_weights(first, second)
