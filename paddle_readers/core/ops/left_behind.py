"""Warnings about coordinates that stay put while their picture moves."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from typing import Any

from paddle_readers.errors import warn
from paddle_readers.formats.columns import Values
from paddle_readers.schema import SHAPE_ROLES, Schema, first_with_role

_NAMES = {"boxes": "box", "points": "point|landmark|kpts", "polygons": "poly"}


def undeclared_fields(schema: Schema) -> tuple[str, ...]:
    """Return the fields without a role that may turn out to hold coordinates."""
    specs = [(name, spec.shape) for name, spec in schema.specs.items() if spec.role is None]
    return tuple(name for name, shape in specs if shape is None or _likely_role(name, shape))


def warn_of_undeclared(name: str, values: Values, transform: str) -> None:
    """Warn if a field that a transform passes over looks like shapes, or is a dict that holds some."""
    first = next((value for value in values if 0 not in _shape(value)), None)
    parts = first.items() if isinstance(first, Mapping) else [(name, first)]
    for role in filter(None, (_likely_role(key, _shape(value)) for key, value in parts)):
        warn(
            f"Field {name!r} seems to hold {role}, but has no role, so it stays put while {transform} moves the "
            f'picture. Declare them with pr.Field(values, role="{role}"), or pr.as_dataset(dataset, roles=...).'
        )


def picture_beside_shapes(schema: Schema, changed: Collection[str | None]) -> str | None:
    """Return the image's name, if it is among the fields that some code changes and the shapes in it are not."""
    image, shapes = first_with_role(schema.specs, ["image"]), first_with_role(schema.specs, SHAPE_ROLES)
    return image if image in changed and shapes is not None and shapes not in changed else None


def warn_if_resized(name: str, before: Values, after: Values) -> None:
    """Warn if users' code has given a picture another size. Its channels may have gone to another axis."""
    old, new = (sorted(_shape(values[0]))[-2:] if len(values) else [] for values in (before, after))
    if len(old) == len(new) == 2 and old != new:
        warn(
            f"Your code changes the size of {name!r} alone, so its boxes, points and polygons no longer fit it. "
            "Use pr.transforms, or a map of the whole sample that moves them too."
        )


def _likely_role(name: Any, shape: tuple[int | None, ...]) -> str | None:
    if not shape or shape[-1] not in (2, 3, 4):
        return None
    named = (role for role, pattern in _NAMES.items() if re.search(pattern, str(name).lower()))
    return next(named, "boxes" if shape[1:] == (4,) else None)


def _shape(value: Any) -> tuple[int, ...]:
    if isinstance(value, list | tuple):
        return (len(value), *(_shape(value[0]) if value else ()))
    return tuple(getattr(value, "shape", ()))
