"""What is known of a dataset's fields without loading them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Literal

from paddle_readers.errors import DataError

PICTURE_ROLES = ("image", "mask", "joints")
SHAPE_ROLES = ("boxes", "points", "polygons")
OBJECT_ROLES = (*SHAPE_ROLES, "labels")
ROLES = (*PICTURE_ROLES, "skeleton", *OBJECT_ROLES)

Form = Literal["tuple", "dict", "bare", "whole"]
"""What holds the fields of a sample. A ``whole`` one is a user's own, in one column, and is stacked as Paddle does."""


@dataclass(frozen=True)
class History:
    """How a field's values came about: its decoder, its transforms by label, and whether users' code changed it."""

    decoder: Any = None
    transforms: tuple[tuple[str, Any], ...] = ()
    is_mapped: bool = False


@dataclass(frozen=True)
class Spec:
    """What one field holds; ``None`` is unknown.

    ``role`` is how transforms find the field, and ``layout`` is ``"CHW"`` or ``"HWC"``. ``shape`` is that of one
    sample, with ``None`` for an axis that varies. A field with a ``fill`` is ragged: a batch of it is padded with that
    value. ``classes`` are the names that labels number, or those of an object's points. ``one_hot`` counts the planes
    of a one-hot mask, and ``ignore_index`` is what a mask holds where it has no class.

    >>> Spec(shape=(None, 4), dtype="float32", fill=0).is_ragged
    True
    """

    role: str | None = None
    _: KW_ONLY
    layout: str | None = None
    shape: tuple[int | None, ...] | None = None
    dtype: str | None = None
    fill: float | None = None
    classes: tuple[Any, ...] | None = None
    one_hot: int | None = None
    ignore_index: int | None = None
    history: History = field(default_factory=History, repr=False)

    @property
    def is_ragged(self) -> bool:
        return self.fill is not None


OBJECT_SPECS = {
    "boxes": Spec("boxes", shape=(None, 4), dtype="float32", fill=0),
    "points": Spec("points", shape=(None, None, 3), dtype="float32", fill=0),
    "polygons": Spec("polygons", shape=(None, None, 2), dtype="float32", fill=0),
    "labels": Spec("labels", shape=(None,), dtype="int64", fill=-1),
}
"""The fields that have an entry for each object in a picture, by role."""


def with_role(spec: Spec, role: str | None) -> Spec:
    """Return a field's spec once it has a role. Those of objects make it ragged."""
    is_filled = role in OBJECT_ROLES and spec.fill is None
    return replace(spec, role=role, fill=OBJECT_SPECS[role or ""].fill if is_filled else spec.fill)


def first_with_role(specs: Mapping[str, Spec], roles: Iterable[str]) -> str | None:
    """Return the name of the first field that has the first of these roles that any has."""
    return next((name for role in roles for name, spec in specs.items() if spec.role == role), None)


def leading_field(specs: Mapping[str, Spec]) -> str | None:
    """Return the name of the field that decides whether an object is still in its picture."""
    return first_with_role(specs, ("boxes", "polygons"))


def lacks_picture(specs: Mapping[str, Spec]) -> bool:
    """Tell whether there are shapes, but not the picture that they lie in."""
    return first_with_role(specs, SHAPE_ROLES) is not None and first_with_role(specs, PICTURE_ROLES) is None


def mapped(spec: Spec) -> Spec:
    """Return a field's spec after users' code. Its role stays, and its layout and classes are only likely."""
    return replace(spec, shape=None, dtype=None, history=replace(spec.history, is_mapped=True))


@dataclass(frozen=True)
class Schema:
    """The spec of each field, in order.

    While ``is_open``, users' code decides what the fields are, and ``specs`` holds those that it was given.
    ``keeps_dicts`` says that an indexable dataset gives dicts as they are, instead of making tuples of them.
    """

    specs: Mapping[str, Spec]
    form: Form = "tuple"
    is_open: bool = False
    keeps_dicts: bool = False

    @classmethod
    def blank(cls, names: Iterable[str], form: Form = "tuple") -> Schema:
        """Return the schema of fields of which only the names are known."""
        return cls(dict.fromkeys(names, Spec()), form)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.specs)

    def name_of(self, key: Any) -> str:
        """Return the name of the field that has this name or position."""
        if key not in self.specs and type(key) is int and -len(self.specs) <= key < len(self.specs):
            return self.names[key]
        require_field(key, self.names)
        name: str = key
        return name

    def only(self, names: Iterable[str]) -> Schema:
        """Return the schema of these fields, in this order."""
        return replace(self, specs={name: self.specs.get(name, Spec()) for name in names})

    def with_specs(self, specs: Mapping[str, Spec]) -> Schema:
        """Return the schema with some specs replaced."""
        return replace(self, specs={**self.specs, **specs})


def require_field(name: str, available: Iterable[str]) -> None:
    """Refuse a name that is not a field's."""
    if name not in (names := tuple(available)):
        raise DataError(f"There is no field {name!r}. The fields are {names}.")
