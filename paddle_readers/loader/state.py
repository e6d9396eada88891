"""Where a loader is, and the form in which that is saved."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from paddle_readers.errors import DataError, whole_number

FORMAT_VERSION = 1
_KEYS = ("version", "seed", "shuffle", "length", "epoch", "offset")


@dataclass(slots=True)
class Position:
    """An epoch, and how many of its samples all the ranks together have been given or have skipped."""

    epoch: int
    offset: int = 0


def write_state(seed: int, shuffle: bool, length: int | None, position: Position) -> dict[str, Any]:
    return dict(zip(_KEYS, (FORMAT_VERSION, seed, shuffle, length, position.epoch, position.offset), strict=True))


def read_state(state: Any, shuffle: bool, length: int | None) -> tuple[int, Position]:
    """Return the seed and position of a saved state, if it fits a loader of this kind."""
    if not isinstance(state, Mapping) or "version" not in state:
        raise DataError(f"Expected the dict that loader.state_dict() gave, got {state!r:.80}.")
    if whole_number("The state's version", state["version"], 1) > FORMAT_VERSION:
        raise DataError(
            f"The state has format version {state['version']}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade paddle_readers."
        )
    if missing := [key for key in _KEYS if key not in state]:
        raise DataError(f"The state lacks {missing}. Save all of loader.state_dict().")
    if state["length"] != length:
        raise DataError(
            f"The state is for {_sized(state['length'])}, but this loader has {_sized(length)}. "
            "Resume on the same data, or start anew with set_epoch."
        )
    if state["shuffle"] != shuffle:
        raise DataError(f"The state was saved with shuffle={state['shuffle']}. Make the loader in the same way.")
    seed, epoch, offset = (whole_number(f"The state's {key}", state[key], 0) for key in ("seed", "epoch", "offset"))
    return seed, Position(epoch, offset)


def _sized(length: int | None) -> str:
    return "a stream" if length is None else f"a dataset of length {length}"
