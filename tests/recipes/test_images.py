import csv
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import paddle_readers as pr
from paddle_readers.recipes import images
from paddle_readers.recipes.checkpoint import Checkpoint
from paddle_readers.recipes.settings import Settings
from tests.recipes.photos import TINY, draw_photos, refusal, succeed
from tests.support import launch

pytestmark = pytest.mark.slow


@pytest.fixture
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return draw_photos(tmp_path / "comp" / "train", 10)


def saved(run):
    return Checkpoint.load(Path(run, "checkpoint.npz"))


def built(data, **options):
    return images.build(Settings("images", Path(data), model="shufflenet_v2_x0_25", size=32, **options))


def test_a_zip_of_class_folders_becomes_a_result_file(photos, capsys):
    Path("comp/test").mkdir()
    shutil.move("comp/train/red/9.png", "comp/test/a,b.png")
    shutil.move("comp/train/蓝/9.png", "comp/test/图.png")
    shutil.make_archive("comp", "zip", "comp")
    options = [*TINY, "--model", "squeezenet1_1", "--epochs", 20]
    output = succeed(capsys, "train", "images", "--data", "comp.zip/train", "--out", "run", *options)
    assert output.out == "validation accuracy: 100.00%\n"
    assert "\r" not in output.err
    succeed(capsys, "predict", "run", "comp.zip/test", "--out", "out/result.csv")
    with open("out/result.csv", encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    assert (header, [row[:2] for row in rows]) == (["name", "class", "score"], [["a,b.png", "red"], ["图.png", "蓝"]])
    assert all(0.5 < float(row[2]) <= 1 for row in rows)


@pytest.mark.parametrize(
    ("name", "header", "line", "options"),
    [
        ("list.txt", "", "{} {}\n", {}),
        ("labels.csv", "id,label\n", "{},{}\n", {}),
        ("wide.csv", "kind,fold,file\n", "{1},3,{0}\n", {"image_column": 2, "label_column": "kind"}),
    ],
)
def test_a_list_or_a_table_gives_the_batches_of_the_folders(photos, name, header, line, options):
    Path(name).write_text(header + "".join(line.format(*entry) for entry in photos.items()), encoding="utf-8")
    listed, folders = built(name, root=Path("comp/train"), **options), built("comp/train")
    assert listed.facts["classes"] == ["red", "蓝"]
    for one, other in zip(next(iter(listed.batches)), next(iter(folders.batches)), strict=True):
        np.testing.assert_array_equal(one.numpy(), other.numpy())


@pytest.mark.parametrize("lone", ["a", "s", "龙"])
def test_a_fifth_of_each_class_is_held_out_but_never_its_only_picture(photos, lone):
    Path("comp/train", lone).mkdir()
    shutil.copy("comp/train/red/0.png", f"comp/train/{lone}")
    train = built("comp/train").batches.dataset
    counts = dict(zip(train.classes, np.bincount(train["label"][:, 0]), strict=True))
    assert counts[lone] == 1 and {counts["red"], counts["蓝"]} <= {8, 9}


def test_a_resumed_model_with_dropout_ends_like_an_unbroken_one(photos, capsys):
    train = ["train", "images", "--data", "comp/train", *TINY, "--model", "squeezenet1_1", "--out"]
    succeed(capsys, *train, "whole", "--epochs", 2)
    succeed(capsys, *train, "cut", "--epochs", 1)
    succeed(capsys, *train, "cut", "--epochs", 2, "--resume")
    np.testing.assert_equal(saved("cut").model, saved("whole").model)


def test_a_run_is_not_resumed_on_other_classes_or_sizes(photos, capsys):
    train = ["train", "images", "--data", "comp/train", *TINY, "--out", "run", "--epochs", 1, "--resume"]
    succeed(capsys, *train)
    assert "size 32, not 40" in refusal(capsys, *train, "--size", 40)
    shutil.move("comp/train/red", "comp/train/rose")
    assert "not ['rose', '蓝']" in refusal(capsys, *train)


@pytest.mark.parametrize("part", ["trained on", "held out"])
def test_a_bad_picture_is_named_in_the_first_epoch(photos, capsys, part):
    trained_on = set(map(Path, built("comp/train").batches.dataset.paths))
    held_out = {Path("comp/train", name).absolute() for name in photos} - trained_on
    bad = min(trained_on if part == "trained on" else held_out)
    bad.write_bytes(b"<html>")
    message = refusal(capsys, "train", "images", "--data", "comp/train", *TINY, "--epochs", 9, "--out", "run")
    assert str(bad) in message and "paddle-readers check" in message
    assert not Path("run/checkpoint.npz").exists() or saved("run").step == 2


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("0 1 0 1 -1", "4.png has the label -1"),
        ("0 0 0 0 0", "1 class"),
        (".5 .1 .2 .3 .4", "fractions"),
        ("a b c d e", "No class"),
    ],
)
def test_labels_that_are_not_classes_are_refused(photos, capsys, labels, message):
    Path("t.csv").write_text("id,label\n" + "".join(f"{n}.png,{label}\n" for n, label in enumerate(labels.split())))
    assert message in refusal(capsys, "train", "images", "--data", "t.csv", "--root", "comp/train/red", *TINY)


@pytest.mark.skipif(sys.platform != "linux", reason="Paddle's CPU ranks need Linux")
def test_two_ranks_share_an_epoch(photos, tmp_path):
    script = Path(pr.__file__).with_name("__main__.py")
    launch(tmp_path, script, "train", "images", "--data", "comp/train", *TINY, "--epochs", "3", "--out", "run")
    assert saved("run").step == 3
