"""MindSpore's GeneratorDataset."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from paddle_readers.convert.stacking import for_each
from paddle_readers.convert.tensors import resolve_place, to_place
from paddle_readers.core.batch import Batch
from paddle_readers.core.foreign import is_indexable
from paddle_readers.core.portable import Held, Portable
from paddle_readers.core.sources import Pass, Source, Taken
from paddle_readers.core.steps import Step, require_field
from paddle_readers.core.stream import IterableDataset
from paddle_readers.datasets.generator_sources import Batched, UserSource, require_usable
from paddle_readers.decoders.casting import is_text, to_array
from paddle_readers.errors import DataError, whole_number
from paddle_readers.randomness import Draws

MAX_COUNTED = 2_000_000
"""How far ``get_dataset_size`` counts a source that has no ``__len__``."""

Names = str | Sequence[str]


class GeneratorDataset(IterableDataset):
    """A stream over a random-access object, a generator function or an iterable, as in MindSpore.

    An array is one column, and a tuple or list one for each item. Random access is shuffled by default. A shard is
    every ``num_shards``-th sample, padded by wrapping round, and ``num_samples`` limits each shard.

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
    ) -> None:
        require_usable(source)
        if shuffle and not is_indexable(source):
            raise DataError("shuffle=True needs random access. For a generator, call .shuffle(buffer_size) instead.")
        if (num_shards is None) != (shard_id is None):
            raise DataError("Give num_shards and shard_id together.")
        shard = whole_number("shard_id", shard_id or 0, 0)
        shards = 1 if num_shards is None else whole_number(f"num_shards, for shard_id {shard},", num_shards, shard + 1)
        names = None if column_names is None else _as_names(column_names)
        samples: Source = UserSource(
            Held(source), names, is_indexable(source) if shuffle is None else shuffle, shards, shard
        )
        if num_samples:  # In MindSpore, 0 is all of them.
            samples = Taken(samples, whole_number("num_samples", num_samples, 1))
        super().__init__(samples)

    def map(
        self,
        fn: Any = None,
        field: Names | None = None,
        *,
        operations: Any = None,
        input_columns: Names | None = None,
    ) -> GeneratorDataset:
        """Apply a function, or a list of them in turn, to some columns, which it gets as arrays and gives back.

        ``operations`` and ``input_columns`` are MindSpore's names. As there, ``operations`` alone gets the first
        column; ``fn`` alone gets the whole sample of several columns, as in any other stream.
        """
        columns = field if input_columns is None else input_columns
        given = fn if operations is None else operations
        functions = tuple(given) if isinstance(given, list | tuple) else (given,)
        if not all(map(callable, functions)):
            raise DataError(f"map needs a function or a list of them, not {given!r:.60}.")
        names = self.field_names
        if columns is None and callable(fn) and len(names) > 1:
            return super().map(fn)
        chosen = names[:1] if columns is None else _as_names(columns)
        for name in chosen:
            require_field(name, names)
        return self._with(_steps=(*self._steps, _MapColumns(functions, chosen)))

    def batch(self, batch_size: int, drop_remainder: bool = False) -> GeneratorDataset:
        """Return a stream of stacked batches, which a loader takes with ``batch_size=None``."""
        if self._source.is_batched:
            raise DataError("This dataset is batched already, and batching it twice would add an axis. Batch it once.")
        return self._with(_source=Batched(self, whole_number("batch_size", batch_size, 1), drop_remainder), _steps=())

    def get_dataset_size(self) -> int:
        """Return the number of samples, or of batches; a source without ``__len__`` is read to count them."""
        if (length := self._source.length) is not None:
            return length
        count = 0
        for chunk in () if self._source.endless else self._source.chunks(Pass(0, 64)):
            count += len(chunk)
            if count * (self._source.size if isinstance(self._source, Batched) else 1) > MAX_COUNTED:
                break
        else:
            if not self._source.endless:
                next(self._source.chunks(Pass(0, 1)), None)  # Raises if counting has used the source up.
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
        place = resolve_place(None)
        for index, batch in enumerate(self._read_batches(Pass(self._fresh_key(), 1), 0, 1)):
            row = {name: for_each(_as_array, values, [index], name)[0] for name, values in batch.columns.items()}
            yield row if output_numpy else {name: to_place(value, place) for name, value in row.items()}


@dataclass(frozen=True)
class _MapColumns(Step, Portable):
    functions: tuple[Callable[..., Any], ...]
    names: tuple[str, ...]

    users_code = True

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        rows = zip(*(batch.columns[name] for name in self.names), strict=True)
        results = zip(*for_each(self._call, rows, draws.indices, self.names[0]), strict=True)
        return Batch({**batch.columns, **dict(zip(self.names, map(list, results), strict=True))})

    def _call(self, row: tuple[Any, ...]) -> tuple[Any, ...]:
        values = tuple(_as_array(value) if isinstance(value, np.ndarray | list) else value for value in row)
        for function in self.functions:
            result = function(*values)
            values = result if isinstance(result, tuple) else (result,)
        if len(values) != len(row):
            raise DataError(f"the function gave {len(values)} column(s) for {len(row)}. Map the whole sample instead.")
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


def _as_array(value: Any) -> Any:
    return value if is_text(value) else to_array(value)


def _as_names(names: Names) -> tuple[str, ...]:
    listed = (names,) if isinstance(names, str) else tuple(names)
    if not listed or len(set(listed)) < len(listed) or not all(isinstance(name, str) for name in listed):
        raise DataError(f"Column names are one or more different strings, not {names!r}.")
    return listed
