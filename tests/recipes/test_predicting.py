"""The fixtures of version 1 were written by release 0.1.0, and so were the figures that they are held to."""

import csv
import io
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import paddle
import PIL.Image
import pytest

import paddle_readers as pr
from paddle_readers.recipes import mnist
from paddle_readers.recipes.checkpoint import Checkpoint
from paddle_readers.recipes.results import as_csv, without_formulas
from tests.recipes.photos import draw_photos, predictions, refusal, succeed

MNIST_V1, WEIGHT_V1, IMAGES_V2, WEIGHT_V2 = (
    Path(__file__).with_name(f"checkpoint_{name}.npz") for name in ("v1", "v1_weight", "v2_images", "v2_weight")
)
KG_BY_THE_RELEASE = {"p000.jpg": 86.29, "p001.jpg": 98.47, "p002.jpg": 131.80}


@pytest.fixture(scope="module")
def digits():
    return pr.MNIST(pr.sample_data("mnist"), "test").fetch(range(30))


@pytest.fixture
def people(tmp_path):
    (tmp_path / "people").mkdir()
    for name in KG_BY_THE_RELEASE:
        shutil.copy(pr.sample_data("weight") / "images" / name, tmp_path / "people")
    return tmp_path / "people"


def test_mnist_weights_with_biases_give_the_same_scores(digits):
    nn, weights = paddle.nn, Checkpoint.load(MNIST_V1).model
    weights |= {name: np.linspace(-1, 1, len(weights[name]), dtype="float32") for name in ("0.bias", "4.bias")}
    released = nn.Sequential(
        *(nn.Conv2D(1, 16, 5), nn.MaxPool2D(2), nn.BatchNorm2D(16), nn.ReLU()),
        *(nn.Conv2D(16, 32, 5), nn.MaxPool2D(2), nn.BatchNorm2D(32), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(32 * 4 * 4, 128), nn.ReLU(), nn.Linear(128, 10)),
    )
    released.set_state_dict(weights)
    own = mnist.network(10)
    own.set_state_dict(released.state_dict())
    released.eval(), own.eval()
    images = paddle.to_tensor(digits[0])
    np.testing.assert_allclose(own(images).numpy(), released(images).numpy(), atol=1e-4)


def on_paper(digit):
    paper = PIL.Image.new("RGB", (400, 300), (200, 190, 170))
    paper.paste((20, 20, 90), (230, 20), digit.resize((140, 140), PIL.Image.BILINEAR))
    return paper


@pytest.mark.parametrize("style", [lambda digit: digit, lambda digit: digit.point(lambda v: 255 - v), on_paper])
def test_digits_are_read_in_light_or_dark_ink_at_any_size(tmp_path, capsys, digits, style):
    for number, image in enumerate(digits[0]):
        style(PIL.Image.fromarray(np.uint8(image[0] * 255))).save(tmp_path / f"{number:02}.png")
    _, *rows = predictions(capsys, MNIST_V1, tmp_path)
    assert (np.array([int(row[1]) for row in rows]) == digits[1][:, 0]).sum() >= 27


def test_a_blank_picture_is_no_digit(tmp_path, capsys):
    PIL.Image.new("L", (50, 50)).save(tmp_path / "blank.png")
    message = refusal(capsys, "predict", MNIST_V1, tmp_path)
    assert "blank.png" in message and "no digit" in message


@pytest.mark.parametrize("run", [WEIGHT_V1, WEIGHT_V2], ids=lambda path: path.stem)
def test_a_stored_weight_run_weighs_as_the_release_did(capsys, people, run):
    header, *rows = predictions(capsys, run, people)
    assert header == ["name", "kg"]
    assert {name: float(kg) for name, kg in rows} == pytest.approx(KG_BY_THE_RELEASE, abs=0.2)


def test_a_weight_run_of_format_1_warns_that_it_takes_the_drawn_scale(capsys, people):
    assert "pass the same --data" in succeed(capsys, "predict", WEIGHT_V1, people).err


def test_a_weight_run_of_format_1_takes_its_scale_from_the_data(tmp_path, capsys, people):
    with open(pr.sample_data("weight") / "Train.csv", encoding="latin-1", newline="") as file:
        rows = [[*row[:5], float(row[5]) + 10, *row[6:]] for row in csv.reader(file)]
    (tmp_path / "images").mkdir()
    with open(tmp_path / "Train.csv", "w", encoding="latin-1", newline="") as file:
        csv.writer(file).writerows(rows)
    _, (name, kg) = predictions(capsys, WEIGHT_V1, people / "p001.jpg", "--data", tmp_path)
    assert float(kg) == pytest.approx(KG_BY_THE_RELEASE[name] + 10, abs=0.2)


def test_a_weight_run_of_format_1_on_other_data_asks_for_it(tmp_path, capsys, people):
    saved = Checkpoint.load(WEIGHT_V1)
    replace(saved, data={**saved.data, "length": 99}).save(tmp_path / "checkpoint.npz")
    assert "Pass the --data" in refusal(capsys, "predict", tmp_path, people)


@pytest.mark.slow
def test_a_weight_run_of_format_1_resumes_and_then_holds_its_scale(tmp_path, capsys):
    shutil.copy(WEIGHT_V1, tmp_path / "checkpoint.npz")
    succeed(capsys, "train", "weight", "--epochs", 13, "--out", tmp_path, "--resume")
    saved = Checkpoint.load(tmp_path / "checkpoint.npz")
    assert (saved.step, saved.facts) == (260, Checkpoint.load(WEIGHT_V2).facts)


def test_an_image_run_of_format_2_knows_its_classes(tmp_path, capsys):
    photos = draw_photos(tmp_path, 2)
    _, *rows = predictions(capsys, IMAGES_V2, tmp_path)
    assert {name: label for name, label, _ in rows} == photos


def test_a_bad_picture_is_named_and_leaves_the_last_result(tmp_path, capsys):
    draw_photos(tmp_path, 2)
    (tmp_path / "red" / "1.png").write_bytes(b"")
    (tmp_path / "result.csv").write_text("earlier")
    assert "1.png" in refusal(capsys, "predict", IMAGES_V2, tmp_path, "--out", tmp_path / "result.csv")
    assert (tmp_path / "result.csv").read_text() == "earlier"


def test_a_skeleton_run_is_refused(tmp_path, capsys):
    replace(Checkpoint.load(WEIGHT_V2), run={"recipe": "ntu"}).save(tmp_path / "checkpoint.npz")
    assert "a run of ntu" in refusal(capsys, "predict", tmp_path, tmp_path)


@pytest.mark.parametrize(("options", "name"), [([], "'=1+1.png"), (["--verbatim"], "=1+1.png")])
def test_a_name_like_a_formula_is_kept_as_text(tmp_path, capsys, options, name):
    PIL.Image.new("RGB", (40, 40)).save(tmp_path / "=1+1.png")
    assert predictions(capsys, IMAGES_V2, tmp_path, *options)[1][0] == name


def test_only_formulas_get_an_apostrophe():
    formulas, plain = ["=A1", "+x", "-1+1", "@a", " =A1", "\tx"], ["-1", "+", "-", "=", "-0.5", "a=b", "猫", ""]
    with pytest.warns(UserWarning, match="6 cell"):
        assert without_formulas([formulas, plain]) == [[f"'{cell}" for cell in formulas], plain]


def test_any_text_is_read_back_from_the_csv():
    rows = [["a,b", 'say "x"', "two\nlines"], ["a\rb", " 007", "猫"]]
    assert list(csv.reader(io.StringIO(as_csv(rows), newline=""))) == rows
