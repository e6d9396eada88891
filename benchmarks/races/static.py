"""Training steps of static-graph programs, on real Paddle 1.8.5 and on `paddle_readers.fluid`; keep it Python 3.7."""

from __future__ import annotations

from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np

from benchmarks.race import Contender, Epoch, Race

BATCH, STEPS = 64, 10
OLD, OURS = "paddle.fluid", "paddle_readers.fluid"  # The old Paddle's Python is known by its dependency funcsigs.


def dense(fluid, image):
    return fluid.layers.fc(fluid.layers.fc(image, 200, act="relu"), 200, act="relu")


def convolutional(fluid, image):
    first = fluid.nets.simple_img_conv_pool(image, 20, 5, 2, 2, act="relu")
    return fluid.nets.simple_img_conv_pool(fluid.layers.batch_norm(first), 50, 5, 2, 2, act="relu")


def steps(module: str, features, folder: Path) -> Epoch:
    """Train a classifier of digits with Adam. The data to compare are the losses, from the same first weights."""
    fluid, random = import_module(module), np.random.RandomState(0)
    image, label = fluid.data("image", [None, 1, 28, 28]), fluid.data("label", [None, 1], "int64")
    scores = fluid.layers.fc(features(fluid, image), 10, act="softmax")
    loss = fluid.layers.mean(fluid.layers.cross_entropy(scores, label))
    accuracy = fluid.layers.accuracy(scores, label)
    fluid.optimizer.Adam(1e-4).minimize(loss)
    executor = fluid.Executor(fluid.CPUPlace())
    executor.run(fluid.default_startup_program())
    for weight in fluid.default_main_program().all_parameters():
        if len(weight.shape) > 1:
            values = random.normal(0, 0.05, weight.shape).astype("float32")
            fluid.global_scope().find_var(weight.name).get_tensor().set(values, fluid.CPUPlace())
    images, labels = random.rand(STEPS, BATCH, 1, 28, 28), random.randint(0, 10, (STEPS, BATCH, 1), "int64")
    feeds = [{"image": images[step].astype("float32"), "label": labels[step]} for step in range(STEPS)]
    return lambda: (executor.run(feed=feed, fetch_list=[loss, accuracy])[:1] for feed in feeds)


RACES = [
    Race(
        f"Static graph: {STEPS} training steps of a {features.__name__} model",
        "nothing",
        [
            Contender("Paddle 1.8.5", partial(steps, OLD, features), (OLD, "funcsigs")),
            Contender("`paddle_readers.fluid`", partial(steps, OURS, features), ("paddle", OURS), ours=True),
        ],
        tolerance=1e-3,
    )
    for features in (dense, convolutional)
]
