"""What the user asked of a training run."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path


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

    # mnist
    route: str = "loader"

    # weight
    classify: bool = False
    csv: Path | None = None
    images: Path | None = None
    masks: Path | None = None
    joints: Path | None = None
    mask_suffix: str | None = None

    # images
    root: Path | None = None
    image_column: int | str | None = None
    label_column: int | str | None = None
    model: str = "resnet18"
    weights: Path | None = None
    size: int = 224
    batch_size: int = 32
