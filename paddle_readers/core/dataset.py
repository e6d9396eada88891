"""The indexable dataset, and the wrapping of anyone else's."""

from __future__ import annotations

import copy
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from paddle_readers._paddle import paddle
from paddle_readers.convert.padding import stack_field
from paddle_readers.core.batch import Batch
from paddle_readers.core.field import Field, Kept
from paddle_readers.core.foreign import is_indexable, length_of
from paddle_readers.core.ops.arrange import Arrange
from paddle_readers.core.ops.declare import DeclareClasses
from paddle_readers.core.ops.filter import VERDICT, Judge
from paddle_readers.core.ops.map import map_op
from paddle_readers.core.ops.select import require_selection
from paddle_readers.core.ops.transform import augment_ops
from paddle_readers.core.ops.unpack import Unpack
from paddle_readers.core.passes import EpochReader, fresh_key, samples_of
from paddle_readers.core.rows.base import Rows
from paddle_readers.core.rows.concat import concat_rows
from paddle_readers.core.rows.reading import read_all, read_lazily
from paddle_readers.core.rows.records import by_position, record_rows
from paddle_readers.core.rows.shortened import Shortened
from paddle_readers.core.rows.table import Table
from paddle_readers.core.rows.users import UsersRows
from paddle_readers.core.rows.view import View
from paddle_readers.core.splitting import split_rows
from paddle_readers.display.exhibits import Exhibit, exhibits_of, gathered
from paddle_readers.display.show import fields_table, show, show_classes
from paddle_readers.errors import DataError, StrPath, warn
from paddle_readers.formats.columns import Values
from paddle_readers.randomness import Draws, Indices, count_repeats, epoch_order, fresh_seed
from paddle_readers.schema import Schema
from paddle_readers.transforms.base import Transform

Self = TypeVar("Self", bound="Dataset")


class Dataset(paddle.io.Dataset):
    """Named fields of equal length, each a ``Field`` or plain values. Methods return new datasets.

    ``ds[i]`` is a sample, ``ds["name"]`` a whole field, and ``a + b`` one dataset after another.

    >>> from paddle_readers.decoders import Label
    >>> pets = Dataset({"age": [1.5, 4.0], "label": Field(["dog", "cat"], Label())})
    >>> ages, labels = pets.fetch([0, 1])
    >>> ages, labels.tolist()
    (array([1.5, 4. ], dtype=float32), [[1], [0]])
    """

    def __init__(self, fields: Mapping[str, Any] | View) -> None:
        self._rows = fields if isinstance(fields, View) else View(Table.of(fields))

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int | str) -> Any:
        view = self._rows
        if isinstance(index, str):
            return _whole_field(view, index)[: len(self)]
        position = index if type(index) is int else _as_position(index)
        if not -(length := view.length) <= position < length:
            raise IndexError(f"There is no sample {position}: the dataset has {length}.")
        rows, cost = np.array((position % length,)), view.cost
        if cost.mixes_samples:
            warn("A sample that is loaded alone is not blended with another. For Mixup and CutMix, use pr.DataLoader.")
        batch = view.load(rows, Draws(fresh_seed() if cost.draws_keyed else 0, rows))
        return (batch.with_numpy_values() if cost.leaves_python else batch).first()

    def __iter__(self) -> Iterator[Any]:
        return iter(self.reader()())

    def __add__(self, other: Any) -> Any:
        return concat_datasets([self, other]) if is_indexable(other) else NotImplemented

    def __radd__(self, other: Any) -> Any:
        return concat_datasets([other, self]) if is_indexable(other) else NotImplemented

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self)} samples of {', '.join(map(str, self.field_names))}>"

    def _repr_html_(self) -> str:
        return fields_table(repr(self), partial(_exhibits, self))

    @property
    def field_names(self) -> tuple[str, ...]:
        """The names of the fields, in order; after a whole-sample ``map``, finding them loads one sample."""
        return self._rows.schema.names

    def fetch(self, indices: Any) -> Any:
        """Return one stacked array for each field, or a list for text: in a tuple, or a dict if the samples are."""
        batch = _fetched(self._rows, self._rows.checked(indices))
        return batch.columns if batch.form == "dict" else tuple(batch.columns.values())

    def reader(self, shuffle: bool = False, seed: int | None = None) -> Callable[[], Iterator[Any]]:
        """Return a reader of the samples. With a seed, its passes match the epochs of a loader with that seed."""
        rows = rows_of(self)
        return EpochReader(partial(_read_epoch, rows, shuffle), seed, shuffle or rows.cost.draws_keyed)

    def select(self: Self, *names: str) -> Self:
        """Return these fields in this order; the others are not decoded."""
        require_selection(names, self._rows)
        return with_view(self, self._rows.select(names))

    def subset(self: Self, indices: Any) -> Self:
        """Return a view of some samples, given as indices, a slice or a boolean mask."""
        return with_view(self, self._rows.subset(self._rows.checked(indices)))

    def split(
        self: Self, fractions: Sequence[float], seed: int = 0, stratify: Any = None, shuffle: bool = True
    ) -> tuple[Self, ...]:
        """Return disjoint views: random ones, or consecutive ones with ``shuffle=False``.

        ``stratify`` is a field's name, or labels, to share out evenly.
        """
        labels = _whole_field(self._rows, stratify) if isinstance(stratify, str) else stratify
        return tuple(self.subset(rows) for rows in split_rows(len(self), fractions, seed, labels, shuffle))

    def transform(self: Self, *transforms: Transform) -> Self:
        """Return the dataset with whole-batch transforms from ``pr.transforms`` applied in turn."""
        if (whole := self._rows.with_picture()) is not None:
            return with_view(self, whole).transform(*transforms).select(*self.field_names)
        schema = (fields_of(self) if is_ours(self) else self._rows).schema
        if isinstance(classes := getattr(self, "classes", None), list | tuple):  # Plain numbers too: Mixup counts them.
            schema = DeclareClasses(tuple(classes)).after(schema)
        return with_view(self, self._rows.then(*augment_ops(transforms, schema)))

    def map(self: Self, fn: Callable[..., Any], field: str | None = None, batched: bool = False) -> Self:
        """Return the dataset with ``fn`` applied to one field, or to each whole sample.

        Without ``field``, ``fn`` gets the sample, or its fields if it needs several arguments, and returns a tuple,
        a dict (whose keys name the fields) or one value. With ``batched``, it gets and gives whole columns.
        """
        return with_view(self, self._rows.then(map_op(fn, field, batched, self._rows)))

    def filter(self, fn: Callable[..., Any], field: str | None = None) -> Dataset:
        """Return the samples for which ``fn`` is true. It gets its arguments as in ``map``, and runs on all now."""
        dataset = as_indexable(self)
        view = view_of(dataset)
        judge = Judge.checked(fn, field, view)
        pieces = read_all((view if field is None else view.select([field])).then(judge))
        return dataset.subset(np.concatenate([np.zeros(0, bool), *(piece.columns[VERDICT] for piece in pieces)]))

    def as_dicts(self) -> Dataset:
        """Return the dataset with samples and batches as dicts by field name."""
        dataset = as_indexable(self)
        return with_view(dataset, view_of(dataset).then(Arrange("dict")))

    def as_tuples(self) -> Dataset:
        """Return the dataset with samples as tuples, and batches as lists, in field order."""
        dataset = as_indexable(self)
        return with_view(dataset, view_of(dataset).then(Arrange.tuples_of(view_of(dataset))))

    def materialize(self) -> Dataset:
        """Run all the steps once, and return a dataset that holds the results in memory, with their roles."""
        view = fields_of(self)
        kept = held(list(read_all(view)), view.schema, keeps_values=True) if len(view) else Dataset(view)
        return _with_classes(kept, [self])

    def cache(self: Self, dir: StrPath | None = None) -> Self:
        """Keep the built-in decoders' output in memory-mapped files; maps and transforms still run every time.

        Images, masks, joint maps and ``.npy`` files are decoded now, unless an earlier run did so and their files have
        not changed since. ``dir`` is by default ``PADDLE_READERS_CACHE``, else the user's cache folder.
        """
        return with_view(self, self._rows.cached(np.arange(len(self._rows), dtype=np.int64), dir))

    def show(self, n: int = 16, *, per_class: int | None = None) -> Any:
        """Return a matplotlib figure of the first ``n`` samples, or else of the first ``per_class`` of each class."""
        view = fields_of(self)
        look_at = partial(_exhibits_at, self, view)
        if per_class is None:
            return show(lambda count: look_at(np.arange(min(count, len(view)), dtype=np.int64)), n)
        return show_classes(look_at, partial(_whole_field, view), view.schema.specs, per_class)


def view_of(dataset: Dataset) -> View:
    """Return the ``View`` inside one of our datasets, ignoring any ``__getitem__`` of a subclass."""
    return dataset._rows


def with_view(dataset: Self, view: View) -> Self:
    """Return a dataset of the same class, so that a subclass's attributes, such as ``classes``, carry over."""
    changed = copy.copy(dataset)
    changed._rows = view
    return changed


def with_field(dataset: Self, name: str, field: Field) -> Self:
    """Return a dataset with one of the fields that it was declared with replaced, beneath its views and ops."""
    view = view_of(dataset)
    if not isinstance(view.base, Table) or name not in view.base.fields:
        raise DataError(f"The field {name!r} was not selected, so it cannot be changed. Call select afterwards.")
    return with_view(dataset, replace(view, base=Table({**view.base.fields, name: field})))


def declared_rows(dataset: Dataset) -> Indices | slice:
    """Return which of the rows that a dataset was declared with are in this view of it."""
    index = view_of(dataset).index
    return slice(None) if index is None else index


def is_ours(dataset: Any) -> bool:
    """Tell whether a dataset can be loaded a whole batch at a time. One that overrides ``__getitem__`` cannot."""
    return isinstance(dataset, Dataset) and type(dataset).__getitem__ is Dataset.__getitem__


def rows_of(dataset: Any, *, in_batches: bool = True) -> Rows:
    """Return the rows of any indexable dataset, as the loader takes them: anyone else's samples stay whole."""
    if not is_ours(dataset):
        return UsersRows(dataset, in_batches)
    return Shortened(view_of(dataset), dataset) if _has_own_length(dataset) else view_of(dataset)


def fields_of(dataset: Any) -> View:
    """Return any indexable dataset as fields, with the names in its ``classes`` attribute for its labels."""
    view = view_of(as_indexable(dataset))
    if (classes := _class_names(dataset)) is None:
        return view
    named = view.then(DeclareClasses(classes))
    # Without a needless op, a sum that is built up one dataset at a time stays flat.
    return view if not view.declared.is_open and named.declared == view.declared else named


def as_indexable(source: Any) -> Dataset:
    """Return any indexable dataset, or a table of another library, as one of ours."""
    if is_ours(source):
        dataset: Dataset = source
        if not _has_own_length(dataset):
            return dataset
        return _with_classes(Dataset(view_of(dataset).subset(np.arange(len(dataset), dtype=np.int64))), [dataset])
    if (records := record_rows(source)) is not None:
        return Dataset(View(records).then(Arrange("dict")))
    length_of(source)
    beneath = getattr(source, "_rows", None)  # That of a subclass, whose fields are likely to be the same.
    like = beneath.schema if isinstance(beneath, View) else Schema({})
    unpack = Unpack(replace(like, keeps_dicts=True), copies=True)
    return _with_classes(Dataset(View(UsersRows(by_position(source))).then(unpack)), [source])


def held(batches: Sequence[Batch], schema: Schema, *, keeps_values: bool) -> Dataset:
    """Return a dataset of loaded samples. Unless it ``keeps_values``, it makes arrays of lists as ``Dataset`` does."""
    view = View(Table.holding(batches, schema, Kept() if keeps_values else None))
    return Dataset(view.then(Arrange("dict")) if schema.form == "dict" and schema.keeps_dicts else view)


def concat_datasets(datasets: Sequence[Any]) -> Dataset:
    """Return several indexable datasets as one."""
    return _with_classes(Dataset(concat_rows([fields_of(dataset) for dataset in datasets])), datasets)


def _has_own_length(dataset: Dataset) -> bool:
    return type(dataset).__len__ is not Dataset.__len__


def _as_position(index: Any) -> int:
    try:
        return operator.index(index)
    except TypeError:
        raise TypeError(f"An index is an integer or a field's name, not {index!r:.40}. Use fetch or subset.") from None


def _class_names(dataset: Any) -> tuple[Any, ...] | None:
    classes = getattr(dataset, "classes", None)
    is_named = isinstance(classes, list | tuple) and list(classes) != list(range(len(classes)))
    return tuple(classes or ()) if is_named else None


def _with_classes(dataset: Dataset, origins: Sequence[Any]) -> Dataset:
    """Carry ``classes`` over. Lists of plain numbers may differ in length, and the longest holds them all."""
    lists = [classes for origin in origins if isinstance(classes := getattr(origin, "classes", None), list | tuple)]
    names = {names for origin in origins if (names := _class_names(origin))}
    if lists and len(names) < 2:
        dataset.classes = list(names.pop() if names else max(lists, key=len))
    return dataset


def _read_epoch(rows: Rows, shuffle: bool, key: int) -> Iterator[Any]:
    order = epoch_order(len(rows), key) if shuffle else np.arange(len(rows), dtype=np.int64)
    return samples_of(read_lazily(rows, order, key), rows)


def _fetched(view: View, rows: Indices) -> Batch:
    if len(view) and not len(rows):
        return _fetched(view, np.zeros(1, np.int64))[:0]
    if not len(rows) and (view.pipeline.ops or not isinstance(view.base, Table)):
        return Batch({name: [] for name in view.schema.names}, view.schema.form)
    batch = view.load(rows, Draws(fresh_key(view), rows, count_repeats(rows) if view.cost.draws_keyed else None))
    return Batch(dict(zip(batch.columns, batch.stacked(rows, view.fills), strict=True)), batch.form)


def _whole_field(view: View, name: str) -> Values:
    view.require_field(name)
    pieces = list(read_all(view.select([name])))
    column = Batch.join(pieces) if pieces else Batch({name: []})
    try:
        values: Values = stack_field(column.columns[name], range(len(view)), name, None)
    except DataError:  # Values that differ in shape, or have gaps, come as a list.
        return column.with_numpy_values().columns[name]
    return values


def _exhibits_at(dataset: Dataset, view: View, rows: Indices) -> list[Exhibit]:
    paths = getattr(dataset.subset(rows), "paths", ()) if is_ours(dataset) else ()
    pieces = (exhibits_of(piece.with_numpy_values().columns, view.schema) for piece in read_all(view.subset(rows)))
    # A user's own attribute of that name does not follow the subset.
    return gathered(pieces, len(rows), paths if isinstance(paths, list) and len(paths) == len(rows) else ())


def _exhibits(dataset: Dataset, count: int) -> list[Exhibit]:
    view = fields_of(dataset)
    pieces = list(read_all(view.subset(np.arange(min(count, len(view)), dtype=np.int64))))
    return exhibits_of(Batch.join(pieces).with_numpy_values().columns if pieces else {}, view.schema)
