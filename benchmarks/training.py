"""Whole MNIST runs, from the start of the process to one test accuracy. Only the data code differs."""

from __future__ import annotations

import gzip
import itertools
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.race import PeakMemory, with_cache_in

ACCURACY = 0.98
BATCH = 100
STEPS_BETWEEN_TESTS = 250
TITLE = f"MNIST: from process start to {ACCURACY:.0%} test accuracy"


def the_courses_way(path: Path):
    """`json.load`, then a generator that reshapes each sample and stacks lists."""
    import paddle

    with gzip.open(path) as file:
        train, _, test = json.load(file)

    def batches(images, labels, shuffle):
        order = list(range(len(labels)))
        if shuffle:
            random.shuffle(order)
        for start in range(0, len(order), BATCH):
            rows = order[start : start + BATCH]
            x = [np.reshape(images[row], [1, 28, 28]).astype("float32") for row in rows]
            y = [np.reshape(labels[row], [1]).astype("int64") for row in rows]
            yield paddle.to_tensor(np.array(x)), paddle.to_tensor(np.array(y))

    return lambda: batches(*train, shuffle=True), lambda: batches(*test, shuffle=False)


def our_way(path: Path):
    import paddle_readers as pr

    train, test = pr.MNIST(path), pr.MNIST(path, "test")
    return pr.DataLoader(train, batch_size=BATCH, shuffle=True, seed=0), pr.DataLoader(test, batch_size=BATCH)


def steps_to_accuracy(train, test) -> int:
    import paddle

    from paddle_readers.recipes.mnist import network

    paddle.seed(0)
    random.seed(0)
    model = network(classes=10)
    optimizer = paddle.optimizer.Adam(parameters=model.parameters())
    for step, (images, labels) in enumerate(itertools.chain.from_iterable(train() for _ in range(5)), 1):
        optimizer.set_lr(3e-3 * 0.5 ** (step / 150))
        paddle.nn.functional.cross_entropy(model(images), labels).backward()
        optimizer.step()
        optimizer.clear_grad()
        if step % STEPS_BETWEEN_TESTS == 0:
            model.eval()
            with paddle.no_grad():
                if np.concatenate([(model(x).argmax(1) == y[:, 0]).numpy() for x, y in test()]).mean() >= ACCURACY:
                    return step
            model.train()
    sys.exit(f"The model did not reach {ACCURACY:.0%}.")


def run_all(folder: Path) -> Iterator[dict[str, Any]]:
    """Yield the figures of each run; here memory includes the imports."""
    runs = {"The course's way": "the_courses_way", "Ours, first run": "our_way", "Ours, later runs": "our_way"}
    with tempfile.TemporaryDirectory() as cache:
        for name, way in runs.items():
            command = [sys.executable, "-m", __name__, way, folder / "mnist.json.gz"]
            start = time.perf_counter()
            with PeakMemory(interval=0.5) as memory:
                done = subprocess.run(command, env=with_cache_in(cache), capture_output=True, text=True)
            if done.returncode:
                sys.exit(done.stderr)
            figures = {"seconds": time.perf_counter() - start, "megabytes": memory.megabytes}
            yield {"name": f"{name}, {done.stdout.split()[-1]} steps", "ours": way == "our_way", **figures}


if __name__ == "__main__":
    print(steps_to_accuracy(*globals()[sys.argv[1]](Path(sys.argv[2]))))
