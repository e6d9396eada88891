"""A training run's checkpoint: one ``.npz`` file, replaced atomically and read without pickle."""

from __future__ import annotations

import json
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import DataError, FormatError
from paddle_readers.formats.atomic import replacing
from paddle_readers.formats.storage import require_plausible

FORMAT_VERSION = 2
FILE_NAME = "checkpoint.npz"


@dataclass(frozen=True)
class Checkpoint:
    """``run`` holds the settings that a resumed run must share, and ``data`` the state of the batches.

    ``facts`` is what predicting needs beside the weights, such as the classes. Version 1 has none.
    """

    run: dict[str, Any]
    step: int
    data: dict[str, Any]
    model: dict[str, NDArray[Any]]
    optimizer: dict[str, NDArray[Any]]
    facts: dict[str, Any]

    def load_into(self, model: Any) -> None:
        """Give a model these weights. Paddle itself only warns of those that do not fit."""
        missing, unknown = model.set_state_dict(self.model)
        if missing or unknown:
            raise DataError(
                f"The checkpoint's weights do not fit the model, at {[*missing, *unknown][0]}. "
                "Use the data and the options of the run that wrote it."
            )

    def save(self, path: Path) -> None:
        header = {"version": FORMAT_VERSION, "run": self.run, "step": self.step, "data": self.data}
        arrays: dict[str, Any] = {"header": np.array(json.dumps({**header, "facts": self.facts}))}
        for part in ("model", "optimizer"):
            arrays |= {f"{part}/{name}": array for name, array in getattr(self, part).items()}
        with replacing(path) as file:
            np.savez(file, **arrays)

    @classmethod
    def load(cls, path: Path) -> Checkpoint:
        try:
            with open(path, "rb") as file:
                members = zipfile.ZipFile(file).infolist()
                require_plausible(sum(member.file_size for member in members), path.stat().st_size, path)
                file.seek(0)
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
        return cls(header["run"], header["step"], header["data"], model, optimizer, header.get("facts", {}))
