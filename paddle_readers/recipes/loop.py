"""The training loop that every recipe shares."""

from __future__ import annotations

import io
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from paddle_readers._paddle import paddle
from paddle_readers.convert.tensors import resolve_place
from paddle_readers.errors import DataError, without_controls
from paddle_readers.formats.atomic import replacing
from paddle_readers.progress import progress_bar
from paddle_readers.randomness import derive
from paddle_readers.recipes.checkpoint import FILE_NAME, Checkpoint
from paddle_readers.recipes.settings import Settings

LOSS_STEPS = 25


@dataclass(frozen=True)
class Experiment:
    """A model, its batches (a ``pr.DataLoader``, or the like) and how it is trained and judged.

    The learning rate halves every ``half_life`` steps. It does not depend on the number of epochs, so that a run
    which is resumed with more of them equals one that had them from the start. ``facts`` are stored for predicting,
    and a resumed run must have the same.
    """

    model: Any
    batches: Any
    loss: Callable[[Any, list[Any]], Any]
    evaluate: Callable[[Any], str]
    epochs: int
    learning_rate: float
    half_life: int
    facts: dict[str, Any] = field(default_factory=dict)
    checkpoint_steps: int = 25
    evaluates_each_epoch: bool = False


def train(build: Callable[[Settings], Experiment], settings: Settings) -> str:
    """Train, and return the line that says how well."""
    if settings.resume and settings.out is None:
        raise DataError("--resume needs --out DIR, the folder of the checkpoint.")
    use_device(settings.device)
    if paddle.distributed.get_world_size() > 1:
        paddle.distributed.init_parallel_env()
    paddle.seed(settings.seed)
    # The optimizer's state is keyed by generated names, which must not depend on what was built before.
    with paddle.utils.unique_name.guard():
        run = _Run(build(settings), settings)
        run.train()
    return run.evaluate()


def use_device(device: str) -> None:
    """Compute on ``cpu``, ``gpu`` or ``gpu:N`` from now on; ``auto`` leaves Paddle's choice."""
    if device != "auto":
        resolve_place(device)
        paddle.set_device(device)


def say(message: str) -> None:
    """Print a remark where it does not mix with the result."""
    print(without_controls(message), file=sys.stderr, flush=True)


def epochs_for(steps: int, batches: Any, least: int) -> int:
    """Return the number of epochs that takes about ``steps`` steps."""
    return max(round(steps / max(len(batches), 1)), least)


class _Run:
    def __init__(self, experiment: Experiment, settings: Settings) -> None:
        self.experiment, self.settings = experiment, settings
        self.optimizer = paddle.optimizer.Adam(experiment.learning_rate, parameters=experiment.model.parameters())
        self.identity = {name: getattr(settings, name) for name in ("recipe", "route", "classify", "seed")}
        self.path = settings.out and settings.out / FILE_NAME
        self.rank = paddle.distributed.get_rank()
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
            title = f"epoch {epoch + 1}/{epochs}"
            loss = self._train_epoch(model, title)
            self._save()
            score = f", {self.evaluate()}" if experiment.evaluates_each_epoch and epoch + 1 < epochs else ""
            say(f"{title}: loss {loss:.3f}{score}")
        if out is not None and self.rank == 0:
            paddle.save(experiment.model.state_dict(), weights := io.BytesIO())  # It takes no other kind of file.
            with replacing(out / "model.pdparams") as file:
                file.write(weights.getbuffer())
            say(f"The weights are in {out / 'model.pdparams'}.")

    def evaluate(self) -> str:
        self.experiment.model.eval()
        with paddle.no_grad():
            return self.experiment.evaluate(self.experiment.model)

    def _train_epoch(self, model: Any, title: str) -> float:
        """Return the mean loss."""
        experiment, steps = self.experiment, len(self.experiment.batches)
        model.train()
        total, count = paddle.zeros([]), 0
        with progress_bar(title, steps, "batch", initial=self.step % steps, mininterval=0.5, leave=False) as bar:
            for batch in experiment.batches:
                paddle.seed(derive(self.settings.seed, self.rank, self.step) % 2**31)  # So that dropout resumes too.
                self.optimizer.set_lr(experiment.learning_rate * 0.5 ** (self.step / experiment.half_life))
                loss = experiment.loss(model, batch)
                loss.backward()
                self.optimizer.step()
                self.optimizer.clear_grad()
                self.step += 1
                total, count = total + loss.detach(), count + 1
                bar.update()
                if self.step % LOSS_STEPS == 0:
                    bar.set_postfix(loss=f"{loss.item():.3f}", refresh=False)  # Not each step: it waits for the GPU.
                if self.step % experiment.checkpoint_steps == 0 and self.step % steps:
                    self._save()
        return float(total.item()) / count if count else math.nan

    def _save(self) -> None:
        if self.path is not None and self.rank == 0:
            model, optimizer = (
                {name: np.array(value) for name, value in part.state_dict().items()}
                for part in (self.experiment.model, self.optimizer)
            )
            data = self.experiment.batches.state_dict()
            Checkpoint(self.identity, self.step, data, model, optimizer, self.experiment.facts).save(self.path)

    def _restore(self) -> None:
        if self.path is None or not self.path.exists():
            if self.settings.resume:
                say(f"There is no {self.path} yet, so training starts from the beginning.")
            return
        if not self.settings.resume:
            raise DataError(f"{self.path} holds an earlier run. Pass --resume to go on with it, or another --out.")
        saved = Checkpoint.load(self.path)
        own = self.identity | self.experiment.facts
        for name, value in (saved.run | saved.facts).items():
            if value != own.get(name):
                raise DataError(
                    f"{self.path} is from a run with {name} {value!r:.200}, not {own.get(name)!r:.200}. "
                    "Give the same options and data, or another --out."
                )
        self.experiment.batches.set_state_dict(saved.data)
        saved.load_into(self.experiment.model)
        # An earlier release's model may have had more parameters. Each one's entries begin with its name.
        owners = tuple(f"{parameter.name}_" for parameter in self.experiment.model.parameters())
        self.optimizer.set_state_dict(
            {name: paddle.to_tensor(array) for name, array in saved.optimizer.items() if name.startswith(owners)}
        )
        self.step = saved.step
        say(f"Resuming after step {self.step}.")
