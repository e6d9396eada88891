"""Where a loader is, and the form in which that is saved."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, astuple, dataclass, fields
from typing import Any, NamedTuple

from paddle_readers._paddle import paddle
from paddle_readers.errors import DataError, whole_number
from paddle_readers.randomness import derive

FORMAT_VERSION = 3
RESTART = "or start the epoch anew by setting the state's 'offset' to 0"
"""The cure once a state has been taken, since ``set_epoch`` then keeps its place."""
_ADDED: list[dict[str, Any]] = [
    dict.fromkeys(("version", "seed", "shuffle", "length", "epoch", "offset")),
    {"order": "", "seeded": False, **dict.fromkeys(("told", "batch_size", "fingerprint", "rank"))},
    {"lanes": None},
]
"""The keys that each version added, with their values in an earlier state."""
_START_ANEW = "or start anew with set_epoch"


@dataclass(slots=True)
class Position:
    """An epoch, and how many of its samples all the ranks together have been given or have skipped.

    - ``told``: the epoch that a user's sampler or stream was set to; ``None`` if it was left alone.
    - ``batch_size``: the one that the epoch began with, on which its buckets depend.
    - ``fingerprint``: that of a stream's samples, or a sampler's indices, before ``offset``, or of its lanes.
    - ``lanes``: how many a stream was cut into when the epoch began; ``None`` if each rank reads all of it.
    """

    epoch: int
    offset: int = 0
    told: int | None = None
    batch_size: int | None = None
    fingerprint: int | None = None
    lanes: int | None = None

    @classmethod
    def start_of(cls, epoch: int) -> Position:
        return cls(epoch, told=epoch)


class Start(NamedTuple):
    """A position with its epoch's key, as workers get it; ``number`` tells a repeated epoch from the one before."""

    key: int
    offset: int = 0
    told: int | None = None
    batch_size: int | None = None
    fingerprint: int | None = None
    lanes: int | None = None
    number: int = 0

    @classmethod
    def at(cls, position: Position, seed: int, number: int) -> Start:
        epoch, *rest = astuple(position)
        return cls(derive(seed, epoch), *rest)._replace(number=number)


@dataclass(frozen=True)
class Identity:
    """What a loader must have in common with the one that saved a state. A stream's ``length`` is ``None``."""

    shuffle: bool
    length: int | None
    order: str = ""


@dataclass(frozen=True)
class State:
    """A saved loader. ``seeded`` says that users' code ran on seeded generators, so a resume must seed them too."""

    seed: int
    position: Position
    seeded: bool = True

    def write(self, identity: Identity, is_sharded: bool) -> dict[str, Any]:
        record = {"version": FORMAT_VERSION, "seed": self.seed, **asdict(identity), **asdict(self.position)}
        return {**record, "seeded": self.seeded, "rank": _own_rank(is_sharded)}

    @classmethod
    def read(cls, record: Any, identity: Identity, is_sharded: bool) -> State:
        """Return a saved state of any version, if it fits a loader of this kind."""
        record = _upgraded(record)
        _require_same(Identity(*(record[field.name] for field in fields(Identity))), identity)
        seed, epoch, offset = (
            whole_number(f"The state's {key}", record[key], 0) for key in ("seed", "epoch", "offset")
        )
        told, batch_size, fingerprint, lanes = (
            None if record[key] is None else whole_number(f"The state's {key}", record[key], least)
            for key, least in (("told", 0), ("batch_size", 1), ("fingerprint", 0), ("lanes", 1))
        )
        if not offset:
            batch_size = fingerprint = lanes = None
        if record["rank"] != _own_rank(is_sharded) and None not in (record["rank"], _own_rank(is_sharded)):
            fingerprint = None  # Another rank saved it, and a stream or sampler may give each rank other samples.
        return cls(seed, Position(epoch, offset, told, batch_size, fingerprint, lanes), bool(record["seeded"]))


def _own_rank(is_sharded: bool) -> int | None:
    return None if is_sharded else int(paddle.distributed.get_rank())


def _upgraded(record: Any) -> Mapping[str, Any]:
    if not isinstance(record, Mapping) or "version" not in record:
        raise DataError(f"Expected the dict that loader.state_dict() gave, got {record!r:.80}.")
    version = whole_number("The state's version", record["version"], 1)
    if version > FORMAT_VERSION:
        raise DataError(
            f"The state has format version {version}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade paddle_readers."
        )
    if missing := [key for keys in _ADDED[:version] for key in keys if key not in record]:
        raise DataError(f"The state lacks {missing}. Save all of loader.state_dict().")
    later = {key: value for keys in _ADDED[version:] for key, value in keys.items()}
    # Version 1 always seeded an indexable dataset and set its sampler's epoch. It never set a stream's.
    if version == 1 and record["length"] is not None:
        later.update(told=record["epoch"], seeded=True)
    return {**record, **later}


def _require_same(saved: Identity, own: Identity) -> None:
    if saved.length != own.length:
        raise DataError(
            f"The state is for {_sized(saved.length)}, but this loader has {_sized(own.length)}. "
            f"Resume on the same data, {_START_ANEW}."
        )
    if saved.shuffle != own.shuffle:
        raise DataError(f"The state was saved with shuffle={saved.shuffle}. Make the loader in the same way.")
    if saved.order != own.order:
        raise DataError(
            f"The state was saved with {saved.order or 'no weights or buckets'}, but this loader has "
            f"{own.order or 'none'}. Give the same data, weights, balance and bucket_by, {_START_ANEW}."
        )


def _sized(length: int | None) -> str:
    return "a stream" if length is None else f"a dataset of length {length}"
