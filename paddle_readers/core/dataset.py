"""The indexable dataset."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from paddle_readers._paddle import paddle
from paddle_readers.convert.stacking import for_each
from paddle_readers.core.batch import Batch
from paddle_readers.core.epochs import EpochReader, in_growing_pieces
from paddle_readers.core.field import Field, is_users_code
from paddle_readers.core.splitting import split_rows
from paddle_readers.core.steps import Augment, Steps, map_step, run_steps, with_numpy_values, with_selection
from paddle_readers.core.views import Viewable
from paddle_readers.core.vision import refuse_hwc_transform
from paddle_readers.errors import DataError, StrPath
from paddle_readers.formats.columns import Values
from paddle_readers.randomness import Draws, Indices, epoch_order, fresh_seed
from paddle_readers.transforms.base import Transform
from paddle_readers.workers.prefetch import in_background

View = TypeVar("View", bound="Dataset")

_READ_SAMPLES = 8192  # The most that a reader loads at once; with more to come, it loads ahead on a thread.


class Dataset(Viewable, paddle.io.Dataset):
    """Named fields of equal length, each a ``Field`` or plain values. Methods return new datasets.

    >>> from paddle_readers.decoders import Label
    >>> pets = Dataset({"age": [1.5, 4.0], "label": Field(["dog", "cat"], Label())})
    >>> ages, labels = pets.fetch([0, 1])
    >>> ages, labels.tolist()
    (array([1.5, 4. ], dtype=float32), [[1], [0]])
    """

    def __init__(self, fields: Mapping[str, Any]) -> None:
        if not isinstance(fields, Mapping) or not fields:
            raise DataError('A Dataset needs a dict of one or more fields, such as {"x": xs, "y": ys}.')
        self._fields = {name: field if isinstance(field, Field) else Field(field) for name, field in fields.items()}
        lengths = {name: len(field) for name, field in self._fields.items()}
        if len(set(lengths.values())) > 1:
            raise DataError(f"The fields differ in length: {lengths}. Each needs one value for each sample.")
        self._length = max(lengths.values())
        self._rows: Indices | None = None
        self._steps: Steps = ()

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: int) -> Any:
        try:
            position = operator.index(index)
        except TypeError:
            raise TypeError(f"An index is one integer, not {index!r:.40}. Use fetch, subset or select.") from None
        return next(self._samples(self._checked([position]), self._fresh_key()))

    def __iter__(self) -> Iterator[Any]:
        return iter(self.reader()())

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self)} samples of {', '.join(map(str, self.field_names))}>"

    def _repr_html_(self) -> str:
        from paddle_readers.diagnose.show import fields_table

        return fields_table(self)

    @property
    def field_names(self) -> tuple[str, ...]:
        """The names of the fields, in order; after a whole-sample ``map``, finding them loads one sample."""
        if len(self) and any(step.opaque for step in self._steps):
            return tuple(self._load(np.zeros(1, np.int64), key=0).columns)
        return tuple(self._fields)

    def fetch(self, indices: Any) -> tuple[Values, ...]:
        """Return one stacked array for each field, or a list for text."""
        checked = self._checked(indices)
        if len(self) and not len(checked):
            return tuple(values[:0] for values in self.fetch([0]))
        return tuple(self._load(checked, self._fresh_key()).stacked(checked))

    def reader(self, shuffle: bool = False, seed: int | None = None) -> Callable[[], Iterator[Any]]:
        """Return a reader of the samples. With a seed, its k-th pass is the loader's epoch k."""
        return EpochReader(partial(self._read_epoch, shuffle), seed, shuffle or bool(self._steps))

    def select(self: View, *names: str) -> View:
        """Return these fields in this order; the others are not decoded."""
        view = self._with(_steps=with_selection(self._steps, names, self.field_names))
        if not any(step.opaque for step in self._steps):
            view._fields = {name: self._fields[name] for name in names}
            view._steps = view._steps[:-1]
        return view

    def subset(self: View, indices: Any) -> View:
        """Return a view of some samples, given as indices, a slice or a boolean mask."""
        checked = self._checked(indices)
        return self._with(_rows=checked if self._rows is None else self._rows[checked], _length=len(checked))

    def split(self: View, fractions: Sequence[float], seed: int = 0, stratify: Any = None) -> tuple[View, ...]:
        """Return random, disjoint views; ``stratify`` is a field's name, or labels, to share out evenly."""
        labels = self.select(stratify).fetch(slice(None))[0] if isinstance(stratify, str) else stratify
        return tuple(self.subset(rows) for rows in split_rows(len(self), fractions, seed, labels))

    def transform(self: View, *transforms: Transform) -> View:
        """Return the dataset with whole-batch transforms from ``pr.transforms`` applied in turn."""
        steps, names = self._steps, self.field_names
        for transform in transforms:
            if not isinstance(transform, Transform):
                raise DataError(f"transform takes those of pr.transforms, not {transform!r:.60}. Use map for others.")
            kind = type(transform).__name__
            fields = {
                name: (field.role, field.decoder)
                for name, field in self._fields.items()
                if name in names and field.role is not None and field.role in transform.roles
            }
            if not fields:
                raise DataError(
                    f"{kind} needs a field whose role is {' or '.join(transform.roles)}, and none of {names} has one. "
                    f'Declare it with pr.Field(values, role="{transform.roles[0]}").'
                )
            # Keyed by kind, not by position, so that adding another transform leaves these draws alone.
            repeat = sum(isinstance(step, Augment) and type(step.transform) is type(transform) for step in steps)
            steps = (*steps, Augment(transform, fields, f"{kind} {repeat}"))
        return self._with(_steps=steps)

    def map(self: View, fn: Callable[..., Any], field: str | None = None) -> View:
        """Return the dataset with ``fn`` applied to one field, or to each whole sample.

        Without ``field``, ``fn`` gets the sample's tuple, or its fields if it needs several arguments, and returns
        a tuple, a dict (whose keys name the fields) or one value.
        """
        step = map_step(fn, field, lambda: self.field_names)
        name = next(iter(self._fields)) if field is None else field
        mapped_before = any(earlier.users_code and earlier.affects([name]) for earlier in self._steps)
        if not mapped_before and getattr(self._fields[name].decoder, "layout", None) == "CHW":
            refuse_hwc_transform(fn, name)
        return self._with(_steps=(*self._steps, step))

    def cache(self: View, dir: StrPath | None = None) -> View:
        """Keep the built-in decoders' output in memory-mapped files; maps and transforms still run every time.

        Images, masks, joint maps and ``.npy`` files are decoded now, unless an earlier run did so and their files have
        not changed since. ``dir`` is by default ``PADDLE_READERS_CACHE``, else the user's cache folder.
        """
        from paddle_readers.core.caching import cached_fields

        rows = np.arange(self._length, dtype=np.int64) if self._rows is None else self._rows
        return self._with(_fields=cached_fields(self._fields, rows, dir))

    def show(self, n: int = 16) -> Any:
        """Return a matplotlib figure of the first ``n`` samples."""
        from paddle_readers.diagnose.show import show

        return show(self, n)

    # What follows is for the loader and the rest of the package.

    @property
    def _users_code(self) -> bool:
        decoders = (field.decoder for field in self._fields.values())
        return any(step.users_code for step in self._steps) or any(map(is_users_code, decoders))

    @property
    def _threaded(self) -> bool:
        return any(step.threaded for step in self._steps) or any(f.decoder.threaded for f in self._fields.values())

    @property
    def _is_overridden(self) -> bool:
        """Whether a subclass has its own idea of a sample, which whole-batch loading would pass by."""
        return type(self).__getitem__ is not Dataset.__getitem__

    def _load(self, indices: Indices, key: int) -> Batch:
        rows = indices if self._rows is None else self._rows[indices]
        batch = Batch({name: field._load(rows, indices, name) for name, field in self._fields.items()})
        if not self._steps:
            return batch
        return Batch(run_steps(self._steps, batch, Draws(key, indices)).columns)

    def _samples(self, indices: Indices, key: int) -> Iterator[Any]:
        batch = self._load(indices, key)
        return (with_numpy_values(batch) if self._users_code else batch).samples()

    def _fresh_key(self) -> int:
        return fresh_seed() if self._steps else 0

    def _checked(self, indices: Any) -> Indices:
        length = self._length
        if isinstance(indices, slice):
            return np.arange(*indices.indices(length), dtype=np.int64)
        array = np.asarray(indices if hasattr(indices, "__len__") or not np.iterable(indices) else list(indices))
        if array.dtype == bool and array.shape == (length,):
            return np.flatnonzero(array)
        if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
            raise DataError(f"Expected a list of integers, or a mask of {length} booleans; got {indices!r:.60}.")
        array = array.astype(np.int64)
        if (outside := (array < -length) | (array >= length)).any():
            raise IndexError(f"There is no sample {array[outside][0]}: the dataset has {length}.")
        array[array < 0] += length
        return array

    def _read_epoch(self, shuffle: bool, key: int) -> Iterator[Any]:
        order = epoch_order(len(self), key) if shuffle else np.arange(len(self), dtype=np.int64)
        if self._is_overridden:
            return (for_each(self.__getitem__, [index], [index])[0] for index in order.tolist())
        if self._users_code:  # One at a time, so that it runs no sooner than a reader's user expects.
            return chain.from_iterable(self._samples(order[at : at + 1], key) for at in range(len(order)))
        read = partial(in_growing_pieces, partial(self._load, key=key), order, 32 if self._threaded else _READ_SAMPLES)
        pieces = in_background(read, 2) if self._threaded or len(order) > _READ_SAMPLES else read()
        return chain.from_iterable(map(Batch.samples, pieces))
