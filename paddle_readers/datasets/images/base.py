"""What the datasets of picture files have in common."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import wraps
from typing import ParamSpec, cast

from paddle_readers.core.dataset import Dataset, declared_rows
from paddle_readers.core.field import Field
from paddle_readers.core.rows.view import View
from paddle_readers.formats.storage import FileColumn

Arguments = ParamSpec("Arguments")

TRANSFORM_ADVICE = (
    "Make the dataset first, then call .transform(t) with one of pr.transforms, "
    'or .map(fn, "image") or .map(fn, "label") with any other function.'
)


class ImageDataset(Dataset):
    """A dataset whose field ``image`` is read from files."""

    _given_paths: list[str] | None = None

    def __init__(self, fields: Mapping[str, Field] | View, pictures: FileColumn | None = None) -> None:
        super().__init__(fields)
        self._pictures = cast(FileColumn, pictures if isinstance(fields, View) else fields["image"].column)

    @property
    def paths(self) -> list[str]:
        """The full path of each sample's picture; a subset has its own. The list is made anew each time."""
        return list(self._pictures.paths[declared_rows(self)]) if self._given_paths is None else self._given_paths

    @paths.setter
    def paths(self, value: list[str]) -> None:  # A user's subclass may keep an attribute of this name.
        self._given_paths = value


def explains_transform(init: Callable[Arguments, None]) -> Callable[Arguments, None]:
    """Make a constructor answer the ``transform=`` of other libraries with the way to do it here."""

    @wraps(init)
    def checked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        for name in ("transform", "transforms", "target_transform"):
            if name in kwargs:
                raise TypeError(f"{init.__qualname__.partition('.')[0]} takes no {name}=. {TRANSFORM_ADVICE}")
        init(*args, **kwargs)

    return checked
