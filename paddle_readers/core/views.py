"""How a dataset's methods make a new one of the same class."""

from __future__ import annotations

import copy
from typing import Any, TypeVar

View = TypeVar("View", bound="Viewable")


class Viewable:
    """A view shares every attribute that it does not replace, so a subclass's own, such as ``classes``, carry over."""

    def _with(self: View, **changes: Any) -> View:
        view = copy.copy(self)
        view.__dict__.update(changes)
        return view
