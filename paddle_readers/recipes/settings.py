"""What the user asked of a training run."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from paddle_readers.formats.storage import Location


@dataclass(frozen=True)
class Settings:
    """The options of ``paddle-readers train``."""

    recipe: str
    data: Location | None = None
    epochs: int | None = None
    device: str = "auto"
    seed: int = 0
    out: Path | None = None
    resume: bool = False

    # mnist
    route: str = "loader"

    # weight
    classify: bool = False
    csv: Location | None = None
    images: Location | None = None
    masks: Location | None = None
    joints: Location | None = None
    mask_suffix: str | None = None

    # images
    root: Location | None = None
    image_column: int | str | None = None
    label_column: int | str | None = None
    model: str = "resnet18"
    weights: Location | None = None
    size: int = 224
    batch_size: int = 32
