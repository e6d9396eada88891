"""A training run's checkpoint: one ``.npz`` file, replaced atomically and read without pickle."""

from __future__ import annotations

import json
import os
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import FormatError

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Checkpoint:
    """``run`` holds the settings that a resumed run must share, and ``data`` the state of the batches."""

    run: dict[str, Any]
    step: int
    data: dict[str, Any]
    model: dict[str, NDArray[Any]]
    optimizer: dict[str, NDArray[Any]]

    def save(self, path: Path) -> None:
        header = {"version": FORMAT_VERSION, "run": self.run, "step": self.step, "data": self.data}
        arrays: dict[str, Any] = {"header": np.array(json.dumps(header))}
        for part in ("model", "optimizer"):
            arrays |= {f"{part}/{name}": array for name, array in getattr(self, part).items()}
        partial = path.with_suffix(".partial")
        with open(partial, "wb") as file:
            np.savez(file, **arrays)
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, path)

    @classmethod
    def load(cls, path: Path) -> Checkpoint:
        try:
            with open(path, "rb") as file:
                arrays = dict(np.load(file, allow_pickle=False))
            header = json.loads(str(arrays["header"]))
            version = header["version"]
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise FormatError(f"not a whole checkpoint ({error}). Remove it to start again.", path) from error
        if version > FORMAT_VERSION:
            raise FormatError(f"its format version is {version}, later than this release's. Upgrade.", path)
        model, optimizer = (
            {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
            for prefix in ("model/", "optimizer/")
        )
        return cls(header["run"], header["step"], header["data"], model, optimizer)
