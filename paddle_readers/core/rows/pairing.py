"""Flagging the masks and joint maps of a table that do not fit their pictures."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from paddle_readers.core.field import Field, is_measured
from paddle_readers.decoders.fitting import Misfit, describe_misfit, misfit
from paddle_readers.decoders.pixels import Extent
from paddle_readers.errors import SampleError, warn
from paddle_readers.formats.storage import path_of_value
from paddle_readers.randomness import Indices


@dataclass(frozen=True)
class Pairing:
    """With ``may_stretch``, masks are known to have other proportions; with ``is_drawn``, they are made to fit."""

    may_stretch: bool = False
    is_drawn: bool = False
    warned: set[tuple[str, Misfit]] = field(default_factory=set)

    def compare(
        self, fields: Mapping[str, Field], extents: Mapping[str, list[Extent]], rows: Indices, ids: Indices
    ) -> None:
        """Compare each map with the picture that it fits best, since a sample may have several."""
        pictures = [name for name in extents if fields[name].role == "image"]
        for name in (name for name in extents if name not in pictures):
            size = getattr(fields[name].decoder, "size", None)
            samples = list(zip(extents[name], *(extents[other] for other in pictures), strict=True))
            for sample in dict.fromkeys(samples):  # Most datasets have few sizes.
                own = sample[0]
                kind, picture = min([(misfit(picture, own, size), picture) for picture in sample[1:]])
                if kind is Misfit.NONE or (kind is Misfit.STRETCHED and self.may_stretch):
                    continue
                # Without a size both are given as they are, and a user's own map may yet turn one.
                is_bad = kind is Misfit.SIDEWAYS and size is not None
                if is_bad or (name, kind) not in self.warned:
                    reason, place = describe_misfit(kind, picture, own), samples.index(sample)
                    error = _error(reason, fields[name], name, int(rows[place]), int(ids[place]))
                    if is_bad:
                        raise error
                    self.warned.add((name, kind))
                    warn(f"In {error} Other samples like it get no warning.")


def paired_fields(fields: Mapping[str, Field]) -> frozenset[str]:
    """Return the fields of pictures and of their maps, if there are both."""
    names = [name for name, one in fields.items() if is_measured(one.decoder) and one.role == one.decoder.role]
    return frozenset(names if len({fields[name].role == "image" for name in names}) == 2 else ())


def _error(reason: str, values: Field, name: str, row: int, index: int) -> SampleError:
    path = path_of_value(values.column.take(np.array([row]))[0])
    return SampleError(reason if path is None else f"{path}: {reason}", index, name, path, values.column.origin(row))
