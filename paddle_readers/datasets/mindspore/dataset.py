"""MindSpore's GeneratorDataset."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from paddle_readers.convert.stacking import for_each
from paddle_readers.convert.tensors import resolve_place, to_place
from paddle_readers.core.batch import Batch
from paddle_readers.core.feeds.base import Feed, Pass
from paddle_readers.core.feeds.repeat import Repeated
from paddle_readers.core.feeds.take import Taken
from paddle_readers.core.foreign import is_indexable
from paddle_readers.core.ops.base import Op
from paddle_readers.core.passes import fresh_key
from paddle_readers.core.portable import Held, Portable
from paddle_readers.core.stream import IterableDataset, flow_of_fields, own_flow, with_flow
from paddle_readers.cost import USERS_CODE
from paddle_readers.datasets.mindspore.sources import GeneratorFeed, require_usable
from paddle_readers.decoders.casting import is_text, to_array
from paddle_readers.errors import DataError, whole_number
from paddle_readers.randomness import Draws
from paddle_readers.schema import Form, Schema, Spec, mapped, require_field

MAX_COUNTED = 2_000_000
"""How far ``get_dataset_size`` counts a source that has no ``__len__``."""

Names = str | Sequence[str]


class GeneratorDataset(IterableDataset):
    """A stream over a random-access object, a generator function or an iterable, as in MindSpore.

    An array is one column, and a tuple or list one for each item. Random access is shuffled by default. A shard is
    every ``num_shards``-th sample, padded by wrapping round, and ``num_samples`` limits each shard.
    ``num_parallel_workers``, ``python_multiprocessing`` and ``max_rowsize``, here and in the methods, change no sample
    and start no worker: that is up to the loader's ``num_workers``.

    >>> pairs = GeneratorDataset(lambda: ((i, i * i) for i in range(4)), ["x", "y"]).batch(2)
    >>> [row["y"].tolist() for row in pairs.create_dict_iterator(output_numpy=True)]
    [[0, 1], [4, 9]]
    """

    def __init__(
        self,
        source: Any,
        column_names: Names | None = None,
        shuffle: bool | None = None,
        num_samples: int | None = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        *,
        num_parallel_workers: int | None = 1,
        python_multiprocessing: bool = True,
        max_rowsize: int | None = None,
    ) -> None:
        _require_worker_count(num_parallel_workers)
        require_usable(source)
        if shuffle and not is_indexable(source):
            raise DataError("shuffle=True needs random access. For a generator, call .shuffle(buffer_size) instead.")
        if (num_shards is None) != (shard_id is None):
            raise DataError("Give num_shards and shard_id together.")
        shard = whole_number("shard_id", shard_id or 0, 0)
        shards = 1 if num_shards is None else whole_number(f"num_shards, for shard_id {shard},", num_shards, shard + 1)
        names = None if column_names is None else _as_names(column_names)
        samples: Feed = GeneratorFeed(
            Held(source), names, is_indexable(source) if shuffle is None else shuffle, shards, shard
        )
        if num_samples:  # In MindSpore, 0 is all of them.
            samples = Taken(samples, whole_number("num_samples", num_samples, 1))
        super().__init__(samples)

    def map(
        self,
        fn: Any = None,
        field: Names | None = None,
        batched: bool = False,
        *,
        operations: Any = None,
        input_columns: Names | None = None,
        output_columns: Names | None = None,
        column_order: Names | None = None,
        num_parallel_workers: int | None = None,
        python_multiprocessing: bool = False,
        max_rowsize: int | None = None,
    ) -> GeneratorDataset:
        """Apply a function, or a list of them in turn, to some columns, which it gets as arrays and gives back.

        The keywords are MindSpore's. As there, ``operations`` alone gets the first column, and ``output_columns``
        names the results: they take the inputs' places if they are as many, and otherwise come first. ``fn`` alone
        gets the whole sample of several columns, as in any other stream.
        """
        _require_worker_count(num_parallel_workers)
        if not isinstance(batched, bool):  # MindSpore's third argument.
            output_columns, batched = batched, False
        columns = field if input_columns is None else input_columns
        given = fn if operations is None else operations
        functions = tuple(given) if isinstance(given, list | tuple) else (given,)
        if not all(map(callable, functions)):
            raise DataError(f"map needs a function or a list of them, not {given!r:.60}.")
        names = self.field_names
        inputs = names[:1] if columns is None else _as_names(columns)
        if batched and (len(inputs) > 1 or output_columns is not None or len(functions) > 1):
            raise DataError("With batched=True, map takes one function, and one field or none.")
        if batched or (columns is None and output_columns is None and callable(fn) and len(names) > 1):
            result = super().map(functions[0], None if columns is None else inputs[0], batched)
        else:
            outputs = inputs if output_columns is None else _as_names(output_columns)
            flow = own_flow(self)
            result = with_flow(self, flow.then(_MapColumns.checked(functions, inputs, outputs, flow.schema)))
        return result if column_order is None else result.select(*_as_names(column_order))

    def batch(  # type: ignore[override]  # MindSpore's name for the second argument came first.
        self,
        batch_size: int,
        drop_remainder: bool = False,
        num_parallel_workers: int | None = None,
        *,
        drop_last: bool = False,
    ) -> IterableDataset:
        """Return a stream of stacked batches, which a loader takes with ``batch_size=None``."""
        _require_worker_count(num_parallel_workers)
        flow = own_flow(self)
        may_be_dicts = not flow.declared.keeps_dicts and any(op.touches is None for op in flow.pipeline.ops)
        return IterableDataset.batch(
            self.as_tuples() if may_be_dicts else self, batch_size, drop_remainder or drop_last
        )

    def get_batch_size(self) -> int:
        """Return the size that ``batch`` was given, or 1."""
        return own_flow(self).batch_size or 1

    def get_repeat_count(self) -> int:
        """Return how many passes ``repeat`` has joined, or -1 if they are endless."""
        counts = [node.count for node in own_flow(self).walk() if isinstance(node, Repeated)]
        return -1 if None in counts else math.prod(count or 0 for count in counts)

    def get_col_names(self) -> list[str]:
        """Return ``field_names`` as a list."""
        return list(self.field_names)

    def get_dataset_size(self) -> int:
        """Return the number of samples, or of batches; a source without ``__len__`` is read to count them."""
        feed = own_flow(self).feed
        if (length := feed.length) is not None:
            return length
        count = 0
        for chunk in () if feed.is_endless else feed.chunks(Pass(0, 64)):
            count += len(chunk)
            if count * self.get_batch_size() > MAX_COUNTED:
                break
        else:
            if not feed.is_endless:
                next(feed.chunks(Pass(0, 1)), None)  # Raises if counting has used the source up.
                return count
        raise DataError(
            f"The source has not ended after {MAX_COUNTED:,} samples, so it may be endless. "
            "Limit it with take or num_samples, or give it a __len__."
        )

    def create_dict_iterator(self, num_epochs: int = -1, output_numpy: bool = False) -> Iterator[dict[str, Any]]:
        """Return an iterator of dicts of tensors, which can be looped over ``num_epochs`` times (-1: any number)."""
        return _Epochs(lambda: self._rows(output_numpy), num_epochs)

    def create_tuple_iterator(
        self, columns: Names | None = None, num_epochs: int = -1, output_numpy: bool = False
    ) -> Iterator[list[Any]]:
        """Return the same as lists, of all the columns or of some."""
        chosen = self if columns is None else self.select(*_as_names(columns))
        return _Epochs(lambda: (list(row.values()) for row in chosen._rows(output_numpy)), num_epochs)

    def _rows(self, output_numpy: bool) -> Iterator[dict[str, Any]]:
        place, flow = resolve_place(None), flow_of_fields(self)
        batches = flow.pieces(Pass(fresh_key(flow), 1))
        samples = (batch[row : row + 1] for batch in batches for row in range(len(batch)))
        for index, sample in enumerate(samples):
            row = {name: for_each(_as_array, values, [index], name)[0] for name, values in sample.columns.items()}
            yield row if output_numpy else {name: to_place(value, place) for name, value in row.items()}


@dataclass(frozen=True)
class _MapColumns(Op, Portable):
    functions: tuple[Callable[..., Any], ...]
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    keeps_dicts: bool

    cost = USERS_CODE

    @classmethod
    def checked(
        cls, functions: tuple[Any, ...], inputs: tuple[str, ...], outputs: tuple[str, ...], schema: Schema
    ) -> _MapColumns:
        names = schema.names
        for name in inputs:
            require_field(name, names)
        if taken := [name for name in outputs if name in names and name not in inputs]:
            raise DataError(f"output_columns names {taken[0]!r}, which is another column already. Choose a new name.")
        return cls(functions, inputs, outputs, schema.keeps_dicts)

    def after(self, schema: Schema) -> Schema:
        specs = [mapped(schema.specs.get(name, Spec()) if name in self.inputs else Spec()) for name in self.outputs]
        return replace(schema, specs=self._placed(schema.specs, specs), form=self._form(schema.form))

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        rows = zip(*(batch.columns[name] for name in self.inputs), strict=True)
        results = zip(*for_each(self._call, rows, draws.indices, self.inputs[0]), strict=True)
        return Batch(self._placed(batch.columns, list(map(list, results))), self._form(batch.form))

    def _form(self, form: Form) -> Form:
        return form if self.keeps_dicts and form == "dict" else "tuple"

    def _placed(self, columns: Mapping[str, Any], results: list[Any]) -> dict[str, Any]:
        made = list(zip(self.outputs, results, strict=True))
        if len(self.outputs) != len(self.inputs):
            return dict([*made, *(entry for entry in columns.items() if entry[0] not in self.inputs)])
        replacements = dict(zip(self.inputs, made, strict=True))
        return dict(replacements.get(name, (name, value)) for name, value in columns.items())

    def _call(self, row: tuple[Any, ...]) -> tuple[Any, ...]:
        values = tuple(_as_array(value) if isinstance(value, np.ndarray | list) else value for value in row)
        for function in self.functions:
            result = function(*values)
            values = result if isinstance(result, tuple) else (result,)
        if len(values) != len(self.outputs):
            raise DataError(
                f"the function gave {len(values)} column(s) for {len(self.outputs)}. Name each in output_columns."
            )
        return values


class _Epochs:
    """An iterator that starts a new epoch for each loop."""

    def __init__(self, start: Callable[[], Iterator[Any]], count: int) -> None:
        self._start, self._count = start, count if count == -1 else whole_number("num_epochs", count, 1)
        self._started = 0
        self._rows: Iterator[Any] | None = None

    def __iter__(self) -> _Epochs:
        return self

    def __next__(self) -> Any:
        if self._rows is None:
            if self._started == self._count:
                raise DataError(f"This iterator has given its {self._count} epoch(s). Raise num_epochs, or pass -1.")
            self._started, self._rows = self._started + 1, self._start()
        try:
            return next(self._rows)
        except BaseException:
            self._rows = None
            raise


def _require_worker_count(count: int | None) -> None:
    if count is not None:
        whole_number("num_parallel_workers", count, 1)


def _as_array(value: Any) -> Any:
    return value if is_text(value) else to_array(value)


def _as_names(names: Names) -> tuple[str, ...]:
    listed = (names,) if isinstance(names, str) else tuple(names)
    if not listed or len(set(listed)) < len(listed) or not all(isinstance(name, str) for name in listed):
        raise DataError(f"Column names are one or more different strings, not {names!r}.")
    return listed
