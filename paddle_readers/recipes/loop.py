"""The training loop that every recipe shares."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from paddle_readers._paddle import paddle
from paddle_readers.convert.tensors import resolve_place
from paddle_readers.errors import DataError
from paddle_readers.progress import progress_bar
from paddle_readers.recipes.checkpoint import Checkpoint

CHECKPOINT_STEPS = 25


@dataclass(frozen=True)
class Settings:
    """The options of ``paddle-readers train``."""

    recipe: str
    data: Path | None = None
    epochs: int | None = None
    device: str = "auto"
    seed: int = 0
    out: Path | None = None
    resume: bool = False
    route: str = "loader"
    classify: bool = False


@dataclass(frozen=True)
class Experiment:
    """A model, its batches (a ``pr.DataLoader``, or the like) and how it is trained and judged.

    The learning rate halves every ``half_life`` steps. It does not depend on the number of epochs, so that a run
    which is resumed with more of them equals one that had them from the start.
    """

    model: Any
    batches: Any
    loss: Callable[[Any, list[Any]], Any]
    evaluate: Callable[[Any], str]
    epochs: int
    learning_rate: float
    half_life: int


def train(build: Callable[[Settings], Experiment], settings: Settings) -> str:
    """Train, and return the line that says how well."""
    if settings.resume and settings.out is None:
        raise DataError("--resume needs --out DIR, the folder of the checkpoint.")
    if settings.device != "auto":
        resolve_place(settings.device)
        paddle.set_device(settings.device)
    if paddle.distributed.get_world_size() > 1:
        paddle.distributed.init_parallel_env()
    paddle.seed(settings.seed)
    # The optimizer's state is keyed by generated names, which must not depend on what was built before.
    with paddle.utils.unique_name.guard():
        run = _Run(build(settings), settings)
        run.train()
    run.experiment.model.eval()
    with paddle.no_grad():
        return run.experiment.evaluate(run.experiment.model)


def say(message: str) -> None:
    """Print a remark where it does not mix with the result."""
    print(message, file=sys.stderr, flush=True)


def epochs_for(steps: int, batches: Any, least: int) -> int:
    """Return the number of epochs that takes about ``steps`` steps."""
    return max(round(steps / max(len(batches), 1)), least)


class _Run:
    def __init__(self, experiment: Experiment, settings: Settings) -> None:
        self.experiment, self.settings = experiment, settings
        self.optimizer = paddle.optimizer.Adam(experiment.learning_rate, parameters=experiment.model.parameters())
        self.identity = {name: getattr(settings, name) for name in ("recipe", "route", "classify", "seed")}
        self.path = settings.out and settings.out / "checkpoint.npz"
        self.saves = paddle.distributed.get_rank() == 0
        self.step = 0

    def train(self) -> None:
        experiment, out = self.experiment, self.settings.out
        if not len(experiment.batches):
            raise DataError("The training set has no samples. Check --data.")
        if out is not None:
            out.mkdir(parents=True, exist_ok=True)
        self._restore()
        model = experiment.model
        if paddle.distributed.get_world_size() > 1:
            model = paddle.DataParallel(model)
        epochs = self.settings.epochs or experiment.epochs
        say(f"Training on {paddle.get_device()} for {epochs} epoch(s).")
        for epoch in range(experiment.batches.state_dict()["epoch"], epochs):
            experiment.batches.set_epoch(epoch)
            self._train_epoch(model, f"epoch {epoch + 1}/{epochs}")
            self._save()
        if out is not None and self.saves:
            paddle.save(experiment.model.state_dict(), str(out / "model.pdparams"))
            say(f"The weights are in {out / 'model.pdparams'}.")

    def _train_epoch(self, model: Any, title: str) -> None:
        experiment, steps = self.experiment, len(self.experiment.batches)
        with progress_bar(title, steps, "batch", initial=self.step % steps, mininterval=0.5) as bar:
            for batch in experiment.batches:
                self.optimizer.set_lr(experiment.learning_rate * 0.5 ** (self.step / experiment.half_life))
                loss = experiment.loss(model, batch)
                loss.backward()
                self.optimizer.step()
                self.optimizer.clear_grad()
                self.step += 1
                bar.update()
                if self.step % CHECKPOINT_STEPS == 0:
                    bar.set_postfix(loss=f"{loss.item():.3f}", refresh=False)  # Not each step: it waits for the GPU.
                    self._save()

    def _save(self) -> None:
        if self.path is not None and self.saves:
            model, optimizer = (
                {name: np.array(value) for name, value in part.state_dict().items()}
                for part in (self.experiment.model, self.optimizer)
            )
            Checkpoint(self.identity, self.step, self.experiment.batches.state_dict(), model, optimizer).save(self.path)

    def _restore(self) -> None:
        if self.path is None or not self.path.exists():
            if self.settings.resume:
                say(f"There is no {self.path} yet, so training starts from the beginning.")
            return
        if not self.settings.resume:
            raise DataError(f"{self.path} holds an earlier run. Pass --resume to go on with it, or another --out.")
        saved = Checkpoint.load(self.path)
        if saved.run != self.identity:
            raise DataError(f"{self.path} is from a run with {saved.run}, not {self.identity}. Give the same options.")
        self.experiment.batches.set_state_dict(saved.data)
        self.experiment.model.set_state_dict(saved.model)
        self.optimizer.set_state_dict({name: paddle.to_tensor(array) for name, array in saved.optimizer.items()})
        self.step = saved.step
        say(f"Resuming after step {self.step}.")
