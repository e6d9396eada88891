"""Tracing one sample through a user's function, to see which result is which field, so that roles follow values."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from paddle_readers.errors import warn
from paddle_readers.schema import Form, Schema, Spec, mapped

Sample = Mapping[str, Any]


def opened(schema: Schema) -> Schema:
    """Return what is known of a function's result before it has run."""
    return replace(schema, specs={name: mapped(spec) for name, spec in schema.specs.items()}, is_open=True)


def traced(schema: Schema, given: Sample, made: Sample, form: Form) -> Schema:
    """Return the schema of ``made``, which a function made of ``given``.

    A value that is passed on as it is takes its spec along. Any other has the spec that its name had.
    """
    sources = {name: name for name in made if name in given}
    passed = {new: old for new in made for old in given if made[new] is given[old] and made[new] is not given.get(new)}
    for new, old in passed.items():
        is_vacated = old not in made or old in passed or (form != "dict" and _axes(made[old]) != _axes(given[old]))
        if is_vacated and (form != "dict" or new not in given):
            if (displaced := sources.get(new)) and sources.get(old) == old:
                sources[old] = displaced  # The two have changed places.
            elif sources.get(old) == old:
                del sources[old]
            sources[new] = old
    if form != "dict":
        _warn_of_swaps(schema, given, made, sources)
    specs = {name: _spec(schema, sources.get(name), given, value) for name, value in made.items()}
    return replace(schema, specs=specs, form=form, is_open=False)


def _spec(schema: Schema, source: str | None, given: Sample, value: Any) -> Spec:
    if source is None or source not in schema.specs:
        return Spec()
    return schema.specs[source] if value is given[source] else mapped(schema.specs[source])


def _warn_of_swaps(schema: Schema, given: Sample, made: Sample, sources: Mapping[str, str]) -> None:
    for name, source in sources.items():
        role = schema.specs[source].role if source in schema.specs else None
        if role is None or _shape(made[name]) == _shape(given[source]):
            continue
        others = [other for other in made if other in given and _shape(made[other]) != _shape(given[other])]
        is_moved = any(_shape(made[other]) == _shape(given[source]) for other in others)
        if is_moved or any(_shape(made[name]) == _shape(given[other]) for other in others):
            warn(
                f"A function given to map seems to return its fields in another order, but {name!r} keeps the role "
                f"{role!r} by its place, and transforms will change it. Return a dict, whose keys name the fields."
            )


def _shape(value: Any) -> tuple[int, ...] | None:
    shape = getattr(value, "shape", None)
    return None if shape is None else tuple(shape)


def _axes(value: Any) -> int | None:
    return None if (shape := _shape(value)) is None else len(shape)
