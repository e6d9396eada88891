"""Taking a sample's objects, and its masks' padding, through the steps of an Albumentations pipeline."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.transforms.base import Operand
from paddle_readers.transforms.moves import Mirror
from paddle_readers.transforms.shapes import Shapes
from paddle_readers.transforms.visible import Floats, is_empty

SAMPLE_KEY = "paddle_readers_sample"
"""The library hands on a key that it does not know from step to step."""


@dataclass
class Sample:
    """``paddings`` has the value to pad with for some masks' keys. ``limits`` is the pipeline's processor of boxes."""

    size: tuple[int, ...]
    paddings: Mapping[str, int]
    shapes: Shapes | None
    limits: Any

    def boxes(self) -> NDArray[np.float32]:
        """Return the boxes as the library has them: in shares of the picture, and followed by their label."""
        fields = [] if self.shapes is None else self.shapes.now()
        boxes, labels = (_first(fields, role) for role in ("boxes", "labels"))
        if boxes is None:
            return np.zeros((0, 4), np.float32)
        shares = boxes.values[0] / np.tile(self.size[::-1], 2)
        names = np.asarray([] if labels is None else labels.values[0])
        is_numbered = names.shape == (len(shares),) and names.dtype.kind in "iuf"
        return np.column_stack([shares, *[names] * is_numbered]).astype(np.float32)

    def place(self, matrix: Floats, size: tuple[int, ...]) -> None:
        """Move the objects by a matrix into a picture of a new size."""
        if self.shapes is not None:
            if np.linalg.det(matrix[:2, :2]) < 0:  # Left and right points change places.
                sizes = np.array([self.size])
                self.shapes.follow([mirror := Mirror(sizes, 1, np.ones(1, bool), (), None)], sizes)
                matrix = matrix @ mirror.placing(sizes)[0]
            self.shapes.place(matrix[None], np.array([size]))
        self.size = size

    def follow(self, transform: Any, params: dict[str, Any], size: tuple[int, ...]) -> None:
        """Move the objects as a step has moved the picture."""
        if self.shapes is None:
            return
        from paddle_readers.transforms.albumentations_steps import DrawnStep  # Brings OpenCV.

        step = DrawnStep(transform, params, size)
        matrix = step.matrix()
        if matrix is not None:
            self.enforce_limits(partial(transform.apply_to_bboxes, **params), size)
            self.place(matrix, size)
        else:
            self.shapes.set([replace(field, values=[_bent(field, step)]) for field in self.shapes.now()])
            self.place(np.eye(3), size)

    def enforce_limits(self, move: Any, size: tuple[int, ...]) -> None:
        """Drop the objects that ``bbox_params`` finds too small or too hidden once the library has moved them."""
        if self.shapes is None or self.limits is None or not len(boxes := self.boxes()):
            return
        numbered = np.column_stack([boxes[:, :4], np.arange(len(boxes), dtype=np.float32)])
        kept = self.limits.filter(move(numbered), {"height": size[0], "width": size[1]})[:, -1]
        if not (are_kept := np.isin(numbered[:, -1], kept)).all():
            leader = _first(fields := self.shapes.now(), "boxes")
            emptied = [
                replace(one, values=[one.values[0] * are_kept[:, None]]) if one is leader else one for one in fields
            ]
            self.shapes.set(emptied)
            self.place(np.eye(3), self.size)


def install_hooks(pipeline: Any) -> None:
    """Make each step that may move pixels tell the ``Sample`` that comes with them."""
    for processor in getattr(pipeline, "processors", {}).values():
        processor.params.label_fields, processor.params.remove_invisible = None, False
    if hasattr(pipeline, "transforms"):
        pipeline.strict = False
        for part in pipeline.transforms:
            install_hooks(part)
    elif {"mask", "keypoints"} <= pipeline.targets.keys() and "apply_with_params" not in vars(pipeline):
        pipeline.apply_with_params = partial(_apply, pipeline)
        pipeline.get_params_dependent_on_data = partial(_draw, pipeline)


def _draw(transform: Any, params: dict[str, Any], data: dict[str, Any]) -> Any:
    """Show the boxes to the steps that crop around them."""
    if SAMPLE_KEY in data and any(word in type(transform).__name__ for word in ("BBox", "Constrained")):
        data = {**data, "bboxes": data[SAMPLE_KEY].boxes()}
    return type(transform).get_params_dependent_on_data(transform, params, data)


def _apply(transform: Any, params: dict[str, Any], **data: Any) -> Any:
    apply, sample = type(transform).apply_with_params, data.get(SAMPLE_KEY)
    if sample is None:
        return apply(transform, params, **data)
    # One fill_mask serves all masks, but each has its own padding. That of a dropout is no padding.
    paddings = sample.paddings if hasattr(transform, "fill_mask") and hasattr(transform, "border_mode") else {}
    made = apply(transform, params, **{key: value for key, value in data.items() if key not in paddings})
    for key, fill in paddings.items():
        padder = copy.copy(transform)
        padder.fill_mask = fill
        made[key] = padder.apply_to_mask(data[key], **{**params, "fill_mask": fill})
    if "generated_mesh" in params:  # GridElasticDeform has no fill_mask.
        for key, fill in sample.paddings.items():
            made[key] = np.where(transform.apply_to_mask(np.ones_like(data[key]), **params), made[key], fill)
    sample.follow(transform, params, made["image"].shape[:2])
    return made


def _first(fields: list[Operand], role: str) -> Operand | None:
    return next((field for field in fields if field.role == role), None)


def _bent(field: Operand, step: Any) -> Any:
    values = field.values[0]
    if field.role == "labels" or not values.size:
        return values
    if field.role == "boxes":
        return step.bent_boxes(values) * ~is_empty(values.reshape(-1, 2, 2))[:, None]
    moved, are_seen = step.bent_points(values[..., :2])
    return np.concatenate([moved, values[..., 2:] * are_seen[..., None]], axis=-1)
