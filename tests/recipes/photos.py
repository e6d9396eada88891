"""Tiny photos whose class is their colour, and the commands run on them."""

import csv
import io

import numpy as np
import PIL.Image

from paddle_readers.cli import main

COLOURS = {"red": (220, 30, 30), "蓝": (30, 30, 220)}
TINY = ["--model", "shufflenet_v2_x0_25", "--size", "32", "--batch-size", "8", "--device", "cpu"]


def draw_photos(folder, count):
    """Write ``count`` pictures of unequal sizes for each class, and return their names and classes."""
    random, drawn = np.random.default_rng(0), {}
    for label, colour in COLOURS.items():
        (folder / label).mkdir(parents=True)
        for number in range(count):
            pixels = colour + random.integers(-30, 30, (40 + number, 48, 3))
            PIL.Image.fromarray(pixels.astype(np.uint8)).save(folder / label / f"{number}.png")
            drawn[f"{label}/{number}.png"] = label
    return drawn


def succeed(capsys, *arguments):
    capsys.readouterr()
    status, output = main(list(map(str, arguments))), capsys.readouterr()
    assert status == 0, output.err
    return output


def refusal(capsys, *arguments):
    assert main(list(map(str, arguments))) == 2
    return capsys.readouterr().err.splitlines()[-1]


def predictions(capsys, *arguments):
    return list(csv.reader(io.StringIO(succeed(capsys, "predict", *arguments).out, newline="")))
