"""Lists of pictures and their masks, for PaddleSeg."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from paddle_readers.core.field import Field
from paddle_readers.decoders import Mask
from paddle_readers.decoders.fitting import Misfit, describe_misfit, misfit
from paddle_readers.errors import DataError, FormatError
from paddle_readers.exporting.originals import Original, Originals
from paddle_readers.exporting.pictures import ExportedPicture, encoded, write_new
from paddle_readers.exporting.placed import Placed, Remarks
from paddle_readers.exporting.suite import Suite, Written, quoted, write_lines
from paddle_readers.formats.annotations.masks import draw_mask
from paddle_readers.formats.annotations.objects import BACKGROUND
from paddle_readers.formats.storage import path_of_value

IGNORED = 255

Line = tuple[str, list[int]]
"""A line of a list, and the values in its mask."""

# Pascal VOC's colours, in which a number's bits go in turn to red, green and blue, from their highest bit down.
_PALETTE = [
    sum((number >> 3 * bit + channel & 1) << 7 - bit for bit in range(3))
    for number in range(256)
    for channel in range(3)
]


class MaskLists(Suite[Line]):
    """``image mask`` lines, and palette PNGs in ``masks/``: the dataset's own masks, or drawn from its outlines."""

    def __init__(self, originals: Originals) -> None:
        self._samples, self._remarks, self._has_own = originals.samples, Remarks(), originals.has_role("mask")
        spec = originals.spec("mask" if self._has_own else "labels")
        self.fields = originals.named("mask") if self._has_own else originals.named("boxes", "labels")
        self._classes: Sequence[Any] = spec.classes or range(spec.one_hot or 0)
        if not self._has_own:
            self._classes = [BACKGROUND, *(name for name in self._classes if name != BACKGROUND)]
        self._painted = {home: home.annotations.for_masks() for home in originals.homes if home.annotations}
        if len(self._classes) > IGNORED:
            raise DataError(f"PaddleSeg's masks hold up to {IGNORED} classes, but there are {len(self._classes)}.")
        self._ignores = spec.ignore_index is not None or any(home.annotations for home in originals.homes)

    def entry(self, row: int, picture: ExportedPicture, folder: Path) -> Line:
        sample = self._samples[row]
        field = sample.home.with_role("mask") if self._has_own else None
        mask = self._drawn(sample) if field is None else self._read(sample, field, picture)
        image = PIL.Image.fromarray(mask.astype(np.uint8))
        image.putpalette(_PALETTE)
        write_new(folder / "masks" / f"{picture.stem}.png", encoded(image, "PNG"))
        return f"images/{picture.name} masks/{picture.stem}.png", np.flatnonzero(image.histogram()).tolist()

    def finish(self, parts: Mapping[str, Sequence[Line]], folder: Path) -> Written:
        found = {part: {value for _, values in lines for value in values} for part, lines in parts.items()}
        values = set().union(*found.values())
        if values in ({0, IGNORED}, {IGNORED}) and not self._ignores:
            raise DataError(
                "The masks hold only 0 and 255, and PaddleSeg would ignore every pixel of 255. If that is the "
                "foreground, export pr.SegmentationList(..., mask_decoder=pr.decoders.Mask(threshold=127)) in Python. "
                "If it is meant, pass ignore_index=255. Nothing was written."
            )
        written, numbers = Written(notes=self._remarks.notes()), values - {IGNORED}
        if not self._classes:
            self._classes = range(max(numbers, default=0) + 1)
            if 2 * len(numbers) < len(self._classes):
                written.notes.append(
                    f"The masks hold only {sorted(numbers)!s:.200}, and every number up to the last counts as a class. "
                    "If those are shades of grey, pass colors= to pr.SegmentationList."
                )
        for part, lines in parts.items():
            write_lines(folder / f"{part}.txt", (line for line, _ in lines))
            written.files[f"{part}.txt"] = f"{len(lines):,} pictures and their masks"
        write_lines(folder / "labels.txt", map(str, self._classes))
        written.files["labels.txt"] = f"{len(self._classes):,} classes"
        written.note_untrained(self._classes, found["train"], numbers)
        return written

    def config(self, folder: Path, evaluated: str) -> list[str]:
        lines = ["# For PaddleSeg; keep the transforms of each dataset"]
        for mode, part in (("train", "train"), ("val", evaluated)):
            lines += [
                f"{mode}_dataset:",
                "  type: Dataset",
                f"  mode: {mode}",
                f"  num_classes: {len(self._classes)}",
                f"  dataset_root: {quoted(folder)}",
                f"  {mode}_path: {quoted(folder / f'{part}.txt')}",
            ]
        return lines

    def _drawn(self, sample: Original) -> NDArray[Any]:
        painted = self._painted.get(sample.home)
        placed = Placed.read(painted, sample.row, self._remarks)
        assert painted is not None
        places = placed.kept(self._remarks)
        for place in places:
            if not placed.outlines[place] and not placed.left_out[place]:
                raise placed.objects.error(place, 'it is a box, with no outline to draw in a mask. Export to "coco".')
        if not painted.is_layered:
            places.sort(key=lambda place: not placed.left_out[place])  # An object in front of a crowd keeps its class.
        are_objects = np.array([name != BACKGROUND for name in painted.classes], bool)
        numbers = are_objects.cumsum() * are_objects
        values = np.where(placed.left_out, IGNORED, numbers[placed.labels])[places].tolist()
        return draw_mask([placed.outlines[place] for place in places], values, placed.size)

    def _read(self, sample: Original, field: Field, picture: ExportedPicture) -> NDArray[Any]:
        if not isinstance(field.decoder, Mask):
            raise DataError(f"its mask is read by {field.decoder!r:.60}, but an export needs pr.decoders.Mask.")
        raw, ignored = sample.raw(field), field.spec.ignore_index
        name, decoder = (
            path_of_value(raw) or sample.path,
            replace(field.decoder, size=None, one_hot=None, fit="stretch"),
        )
        mask, extent = decoder.measured(raw)
        is_drawn = sample.home.annotations is not None  # On the upright picture, so it fits.
        kind = Misfit.NONE if is_drawn else misfit(picture.extent, extent, field.decoder.size)
        if kind > Misfit.MAYBE_UNTURNED:
            raise FormatError(describe_misfit(kind, picture.extent, extent), name)
        if kind is Misfit.MAYBE_UNTURNED:
            self._remarks.add("mask(s) may not fit", f"{name}: {describe_misfit(kind, picture.extent, extent)}")
        if mask.shape != picture.size:
            self._remarks.add("mask(s) were scaled to the size of their picture", f"{name}.")
            mask = replace(decoder, size=picture.size).compact(raw)
        mask = mask.astype(np.int64)
        are_ignored = mask == (IGNORED if ignored is None else ignored)
        most = (len(self._classes) or IGNORED) - 1
        if (strays := mask[((mask < 0) | (mask > most)) & ~are_ignored]).size:
            advice = "Mend it, or pass classes=, colors= or ignore_index= to pr.SegmentationList."
            raise FormatError(f"it holds {strays[0]}, but the classes run from 0 to {most}. {advice}", name)
        return np.where(are_ignored, IGNORED, mask)
