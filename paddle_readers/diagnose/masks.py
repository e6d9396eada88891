"""Checking that masks fit their pictures: as they are stored, and as the dataset gives them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from paddle_readers.core.batch import Batch
from paddle_readers.core.rows.base import Rows
from paddle_readers.core.rows.pairing import paired_fields
from paddle_readers.core.rows.table import Table
from paddle_readers.datasets.annotated.rows import Annotated
from paddle_readers.decoders.fitting import Misfit, describe_misfit, misfit
from paddle_readers.diagnose.doubts import Doubt, Doubts
from paddle_readers.diagnose.placement import given_size, spelled
from paddle_readers.diagnose.report import Problem
from paddle_readers.diagnose.stored import beneath, stored_path
from paddle_readers.formats.storage import is_file_value, path_of_value
from paddle_readers.randomness import Indices
from paddle_readers.schema import Spec, first_with_role

_Found = tuple[str, str | None, Doubt | None, str]
"""A mask's field and file, the doubt about it or ``None`` for a problem, and what to say."""


@dataclass(frozen=True)
class MaskChecks:
    """The checks of the masks in ``specs``. A stream has no ``rows``, so only its values are seen."""

    specs: Mapping[str, Spec]
    rows: Rows | None

    def run(self, batch: Batch, ids: Indices, doubts: Doubts) -> Iterator[Problem]:
        """Yield the problems of a loaded batch, and add to ``doubts``."""
        masks = [name for name, spec in self.specs.items() if spec.role == "mask" and name in batch.columns]
        for position, index in enumerate(ids.tolist() if masks or self._has_pairs else ()):
            found = list(self._as_stored(index)) or list(self._as_given(batch, masks, position, index))
            for name, path, doubt, reason in found:
                message = reason if path is None else f"{path}: {reason}"
                if doubt is None:
                    yield Problem(index, name, message, "mask that does not fit", path)
                else:
                    doubts.add(doubt, index, message if path else f"field {name!r}: {message}")

    @cached_property
    def _has_pairs(self) -> bool:
        nodes = () if self.rows is None else self.rows.walk()
        return any(isinstance(node, Table) and paired_fields(node.fields) for node in nodes)

    def _as_stored(self, index: int) -> Iterator[_Found]:
        """Resizing would hide a mask of other proportions."""
        if self.rows is None or not self._has_pairs:
            return
        *outer, (table, row) = beneath(self.rows, index)
        if not isinstance(table, Table) or any(isinstance(rows, Annotated) for rows, _ in outer):  # Drawn to fit.
            return
        paired = paired_fields(table.fields)
        raws = {name: field.column.take(np.array([row]))[0] for name, field in table.fields.items() if name in paired}
        if _have_one_frame(list(raws.values())):
            return
        decoders: dict[str, Any] = {name: table.fields[name].decoder for name in raws}
        extents = {name: decoders[name].measured(raw, later=True)[1] for name, raw in raws.items()}
        pictures = [extents.pop(name) for name in raws if table.fields[name].role == "image"]
        may_be_mended = any(spec.history.is_mapped for spec in self.specs.values())
        for name, own in extents.items():
            size = decoders[name].size
            kind, picture = min((misfit(picture, own, size), picture) for picture in pictures)
            if kind is Misfit.NONE or (kind is Misfit.STRETCHED and table.pairing.may_stretch):
                continue
            reason, doubt = describe_misfit(kind, picture, own), None
            if kind is Misfit.MAYBE_UNTURNED:
                reason, doubt = "it has no such EXIF data.", Doubt.MASK_UNTURNED
            elif size is not None or may_be_mended:
                reason, doubt = f"it is {spelled(own)}, but its picture is {spelled(picture)}.", Doubt.MASK_STRETCHED
            yield name, path_of_value(raws[name]), doubt, reason

    def _as_given(self, batch: Batch, masks: list[str], position: int, index: int) -> Iterator[_Found]:
        image = first_with_role(self.specs, ["image"])
        if image not in batch.columns or not (picture := given_size(batch.columns[image][position], self.specs[image])):
            return
        for name in masks:
            spec = self.specs[name]
            # A model may want its masks smaller than its pictures.
            is_chosen = spec.history.is_mapped or getattr(spec.history.decoder, "size", None)
            if is_chosen or (own := given_size(batch.columns[name][position], spec)) is None or own == picture:
                continue
            path = stored_path(self.rows, index, "mask") if len(masks) == 1 else None
            extents = (picture[0], picture[1], 1), (own[0], own[1], 1)
            if (kind := misfit(*extents, None)) is Misfit.NONE:
                yield name, path, Doubt.MASK_SIZE, f"it is {spelled(own)}, but its picture is {spelled(picture)}."
            else:
                yield name, path, None, describe_misfit(kind, *extents)


def _have_one_frame(raws: list[Any]) -> bool:
    """Tell from their headers that files have one size and turn, which spares decoding them again."""
    from paddle_readers.formats.pictures.frames import read_frame  # Brings Pillow and OpenCV.

    with suppress(OSError, ValueError):  # Such as a .npy file.
        return all(map(is_file_value, raws)) and len(set(map(read_frame, raws))) <= 1
    return False
