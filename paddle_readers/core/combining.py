"""``as_dataset``, ``concat`` and ``mix``, which take datasets of any kind."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from paddle_readers.core.dataset import Dataset, as_indexable, concat_datasets, view_of, with_view
from paddle_readers.core.feeds.concat import concat_flows
from paddle_readers.core.feeds.mix import mix_flows
from paddle_readers.core.feeds.source import Source
from paddle_readers.core.field import Field, Kept
from paddle_readers.core.foreign import is_stream
from paddle_readers.core.ops.base import Op
from paddle_readers.core.ops.declare import DeclareRole
from paddle_readers.core.stream import IterableDataset, flow_of_fields, from_flow, is_our_stream, with_flow
from paddle_readers.decoders.casting import describe
from paddle_readers.errors import DataError, require_choice
from paddle_readers.schema import ROLES, Schema


def as_dataset(source: Any, roles: Mapping[Any, str] | None = None) -> Any:
    """Wrap a list of samples, a DataFrame, an Arrow table, a Hugging Face dataset, or any dataset or stream.

    Records stay dicts, and other samples become tuples of ``field_0``, ``field_1``, ... ``roles`` maps a field's name
    or position to the role by which transforms find it. No more than a first sample is read.

    >>> rows = as_dataset([{"text": "good", "label": 1}, {"text": "bad", "label": 0}])
    >>> rows.filter(lambda row: row["label"])["text"]
    ['good']
    """
    if isinstance(source, Mapping):
        if any(isinstance(value, Dataset | IterableDataset) or hasattr(value, "features") for value in source.values()):
            raise DataError(f"This is a dict of datasets. Pass one of them, such as source[{next(iter(source))!r}].")
        columns = {name: Field(values, Kept()) if type(values) is list else values for name, values in source.items()}
        source = Dataset(columns).as_dicts()
    if isinstance(source, str | bytes):
        raise DataError(f"as_dataset takes samples, not {describe(source)}. For files, see pr.CSVDataset and the like.")
    if isinstance(source, Source) or is_stream(source):
        flow = flow_of_fields(source)
        flow = flow.then(*_declarations(roles, flow.schema)) if roles else flow
        return with_flow(source, flow) if is_our_stream(source) else from_flow(flow)
    dataset = as_indexable(source)
    view = view_of(dataset)
    return with_view(dataset, view.then(*_declarations(roles, view.schema))) if roles else dataset


def concat(datasets: Iterable[Any]) -> Any:
    """Return the datasets one after another, as a stream if one of them is. Differing fields or classes are an error.

    >>> concat([Dataset({"n": [1, 2]}), Dataset({"n": [3]})])["n"].tolist()
    [1, 2, 3]
    """
    parts = _listed("concat", datasets)
    if all(isinstance(part, Dataset) for part in parts):
        return concat_datasets(parts)
    return from_flow(concat_flows([flow_of_fields(part) for part in parts]))


def mix(datasets: Iterable[Any], weights: Sequence[float] | None = None) -> IterableDataset:
    """Return a stream that draws each sample from one of the datasets, by weight, until the first of them ends.

    An indexable dataset is read in a new order in each pass. ``repeat()`` makes a stream, or the mixture, endless;
    ``mix([dataset]).repeat()`` does so for an indexable one.

    >>> ones, twos = Dataset({"n": [1] * 900}), Dataset({"n": [2] * 900})
    >>> drawn = [n for (n,) in mix([ones, twos], [9, 1]).take(500)]
    >>> drawn.count(1) > 4 * drawn.count(2) > 0
    True
    """
    return from_flow(
        mix_flows([flow_of_fields(part, shuffles_rows=True) for part in _listed("mix", datasets)], weights)
    )


def _listed(verb: str, datasets: Any) -> list[Any]:
    is_list = isinstance(datasets, Iterable) and not isinstance(datasets, Dataset | IterableDataset | Mapping)
    if not is_list or not (parts := [as_dataset(part) for part in datasets]):
        raise DataError(f"{verb} needs a list of one or more datasets, as in pr.{verb}([a, b]).")
    return parts


def _declarations(roles: Mapping[Any, str], schema: Schema) -> list[Op]:
    if not isinstance(roles, Mapping):
        raise DataError(f'roles maps a field\'s name or position to its role, as in {{0: "image"}}; got {roles!r:.60}.')
    for role in roles.values():
        require_choice("role", role, ROLES)
    if not schema.names:  # There is no sample to show the fields.
        return [DeclareRole(f"field_{key}" if isinstance(key, int) else key, role) for key, role in roles.items()]
    return [DeclareRole(schema.name_of(key), role) for key, role in roles.items()]
