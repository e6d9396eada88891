"""Some fields of an indexable dataset, without the work that only the others need."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from paddle_readers.core.ops.select import narrowed
from paddle_readers.core.rows.view import View


def select_fields(view: View, names: Sequence[str]) -> View:
    """Return a view of these fields, in this order."""
    if view.pipeline.only_for(names) is None:  # An op needs whole samples, but those after it may not.
        return replace(view, pipeline=narrowed(view.pipeline, names))
    return view.select(names)
