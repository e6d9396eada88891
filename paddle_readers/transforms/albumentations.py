"""A pipeline of the Albumentations library as one of our transforms."""

from __future__ import annotations

import copy
import math
import random
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.cost import KEYED, THREADED
from paddle_readers.decoders.casting import describe, to_array
from paddle_readers.errors import DataError, blame
from paddle_readers.randomness import Draws
from paddle_readers.schema import OBJECT_ROLES, Spec
from paddle_readers.transforms.albumentations_hooks import SAMPLE_KEY, Sample, install_hooks
from paddle_readers.transforms.base import Operand, are_alike
from paddle_readers.transforms.chain import Moving, moved_objects
from paddle_readers.transforms.pictures import ignored_value, layout_of, runs_to_one, size_of_picture, to_dtype
from paddle_readers.transforms.shapes import Shapes
from paddle_readers.transforms.tracks import Track

_BYTE = np.dtype(np.uint8)


@dataclass(frozen=True, eq=False)
class Albumentations(Moving, cost=THREADED | KEYED):
    """Runs an Albumentations pipeline, or one of its transforms, on each sample's pictures and objects.

    The pipeline gets HWC pictures, in uint8 if they came from an ``Image`` decoder, and is seeded for each sample as
    our own transforms are. The results have the layout and scale that the fields had, unless it normalises them.

    Boxes, points and polygons follow as they do our own transforms. The pipeline needs no ``bbox_params``; if it has
    them, limits such as ``min_visibility`` apply. A mask's ``ignore_index`` is its padding, whatever ``fill_mask``.
    """

    pipeline: Any

    def __post_init__(self) -> None:
        if not all(hasattr(self.pipeline, name) for name in ("set_random_state", "add_targets")):
            raise DataError(
                f"Albumentations takes A.Compose([...]) or one transform, of version 2 or later; got "
                f"{describe(self.pipeline)}. Use map for any other function."
            )

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle  # A pipeline may hold lambdas. The threads' copies stay behind.

        return _revived, (type(self), cloudpickle.dumps(self.pipeline))

    def output_spec(self, spec: Spec) -> Spec:
        return moved_objects(spec) if spec.role in OBJECT_ROLES else super().output_spec(spec)

    def advance(self, tracks: Sequence[Track], draws: Draws) -> None:
        targets = [_Target(track.now()) for track in tracks]
        keys = _keys_for(targets)
        pipeline = self._own_copy(keys)
        shapes = next((track.shapes for track in tracks if track.shapes is not None), None)
        fields, moved = [] if shapes is None else shapes.now(), []
        for row, seed in enumerate((draws.uniform(1)[:, 0] * 2**31).astype(np.int64).tolist()):
            own = [replace(field, values=[field.values[row]]) for field in fields]
            try:
                moved.append(
                    _run(pipeline, keys, row, seed, Shapes(own, draws.indices[row : row + 1]) if own else None)
                )
            except Exception as cause:
                raise blame(cause, draws.indices[row].item())  # noqa: B904 (blame sets the cause)
        if shapes is not None:
            shapes.set([replace(field, values=[own[at].values[0] for own in moved]) for at, field in enumerate(fields)])
        for track, target in zip(tracks, targets, strict=True):
            results = target.results
            is_normalised = track.role == "image" and any(result.dtype != _BYTE for result in results)
            track.set(np.stack(results) if are_alike(results) else results, is_final=is_normalised)

    def _own_copy(self, keys: dict[str, _Target]) -> Any:
        """A pipeline keeps its generator and its last parameters, so each thread needs its own."""
        this_thread = vars(self).setdefault("_threads", threading.local())
        if getattr(this_thread, "keys", None) != list(keys):
            this_thread.keys, this_thread.pipeline = list(keys), copy.deepcopy(self.pipeline)
            this_thread.pipeline.add_targets({key: target.kind for key, target in keys.items() if key != target.kind})
            install_hooks(this_thread.pipeline)
        return this_thread.pipeline


def _run(pipeline: Any, keys: dict[str, _Target], row: int, seed: int, shapes: Shapes | None) -> list[Operand]:
    """Add one sample's pictures to their targets' results, and return its objects."""
    given = {key: target.given(row) for key, target in keys.items()}
    given.setdefault("image", np.zeros((*next(iter(given.values())).shape[:2], 3), np.uint8))
    paddings = {key: target.padding for key, target in keys.items() if target.padding is not None}
    sample = Sample(given["image"].shape[:2], paddings, shapes, pipeline.processors.get("bboxes"))
    sample.place(np.eye(3), sample.size)
    # With set_random_seed, every step would draw the same numbers, and two flips would be both or neither.
    pipeline.set_random_state(np.random.default_rng(seed), random.Random(seed))
    made = pipeline(**given, **{SAMPLE_KEY: sample})
    for key, target in keys.items():
        target.take(made[key])
    sample.enforce_limits(np.copy, sample.size)
    return [] if shapes is None else shapes.now()


class _Target:
    """One field, on its way to the library's layout and back."""

    def __init__(self, operand: Operand) -> None:
        self._operand, self.kind = operand, "image" if operand.role == "image" else "mask"
        self.results: list[NDArray[Any]] = []
        self.padding: int | None = None

    def given(self, row: int) -> NDArray[Any]:
        value, spec = to_array(self._operand.values[row]), self._operand.spec
        self._layout, self._dtype = layout_of(value.shape, spec), value.dtype
        if self._layout is None:
            raise DataError(f"{self._operand.name!r} has shape {value.shape}, which is not a picture's. Reshape it.")
        # Most of the library expects levels of 0 to 255, and its Normalize would not notice others.
        is_decoded = self.kind == "image" and spec.layout is not None and value.dtype.kind == "f"
        self._is_scaled = is_decoded and value.min() >= 0 and (runs_to_one(value) or not value.any())
        if self._is_scaled:
            value = to_dtype(value * 255, _BYTE)
        elif value.dtype.char not in "Bf":  # OpenCV lacks the others.
            value = value.astype(np.int32 if self.kind == "mask" and value.dtype.kind in "biu" else np.float32)
        self._sent = value.dtype
        if spec.role == "joints" or spec.ignore_index is not None:
            channels = value.size // math.prod(size_of_picture(value.shape, spec))
            self.padding = ignored_value(spec, channels, self._dtype)
        return np.ascontiguousarray(np.moveaxis(value, 0, 2) if self._layout == "CHW" else value)

    def take(self, made: Any) -> None:
        if not isinstance(made, np.ndarray):
            raise DataError(f"the pipeline gave {describe(made)}. Leave ToTensorV2 out: the loader makes the tensors.")
        if made.dtype == self._sent or self.kind == "mask":
            made = made / self._dtype.type(255) if self._is_scaled else to_dtype(made, self._dtype)
        if self._layout != "HW":
            made = np.atleast_3d(made)
            if self.padding is None and self._operand.spec.one_hot == made.shape[2]:
                made[~made.any(axis=2), 0] = 1  # The padding is class 0.
        self.results.append(np.ascontiguousarray(np.moveaxis(made, 2, 0) if self._layout == "CHW" else made))


def _keys_for(targets: Sequence[_Target]) -> dict[str, _Target]:
    keys: dict[str, _Target] = {}
    for place, target in enumerate(targets):
        keys[f"{target.kind}_{place}" if target.kind in keys else target.kind] = target
    return keys


def _revived(kind: type[Albumentations], pickled: bytes) -> Albumentations:
    import cloudpickle

    return kind(cloudpickle.loads(pickled))
