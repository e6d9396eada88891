"""Tables of other libraries as rows: pandas, Arrow and Hugging Face. None of them is imported until it is met."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from paddle_readers.convert.stacking import for_each
from paddle_readers.core.batch import Batch
from paddle_readers.core.field import Field, Kept
from paddle_readers.core.rows.base import Rows
from paddle_readers.core.rows.table import Table
from paddle_readers.cost import USERS_CODE, Cost
from paddle_readers.errors import DataError
from paddle_readers.formats.columns import ArrayColumn, Column, Values, object_array
from paddle_readers.randomness import Draws, Indices
from paddle_readers.schema import Schema, Spec


def record_rows(source: Any) -> Rows | None:
    """Return the rows of a DataFrame, an Arrow table or a Hugging Face dataset; ``None`` for anything else."""
    if _is_a(source, "pandas", "DataFrame"):
        return _table(source.columns, [_frame_column(series) for _, series in source.items()])
    if _is_a(source, "pyarrow", "Table") or _is_a(source, "pyarrow", "RecordBatch"):
        return _table(source.column_names, [_arrow_column(values) for values in source.columns])
    # With a transform of the user's, only a sample can tell what the fields are.
    if _is_a(source, "datasets", "Dataset") and source.format["type"] != "custom":
        shown = source.column_names if source.format["output_all_columns"] else source.format["columns"]
        plain = source if source.format["type"] in (None, "numpy") else source.with_format(None, list(shown))
        return HuggingFaceRows(plain, tuple(name for name in source.column_names if name in shown))
    return None


def by_position(source: Any) -> Any:
    """Return something whose index is a position, which that of a pandas Series is not."""
    return source.to_numpy() if _is_a(source, "pandas", "Series") else source


@dataclass(frozen=True, eq=False)
class HuggingFaceRows(Rows):
    """Asks for whole batches, as columns, and takes over the names of classes."""

    dataset: Any
    names: tuple[str, ...]

    @property
    def own_cost(self) -> Cost:
        return replace(USERS_CODE, draws_globally=False)

    @property
    def declared(self) -> Schema:
        classes = {name: getattr(self.dataset.features[name], "names", None) for name in self.names}
        return Schema({name: Spec(classes=tuple(names) if names else None) for name, names in classes.items()})

    def __len__(self) -> int:
        return len(self.dataset)

    def load(self, items: Indices, draws: Draws) -> Batch:
        try:
            columns = self.dataset[items.tolist()]
        except Exception:
            for_each(self.dataset.__getitem__, items.tolist(), draws.indices)  # To find the sample at fault.
            raise
        return Batch({name: Kept().decode_batch(_writable(columns[name])) for name in self.names})

    def select(self, names: Sequence[str]) -> HuggingFaceRows:
        return HuggingFaceRows(self.dataset.select_columns(list(names)), tuple(names))


class _ArrowColumn(Column):
    """Text, lists, nested values, and numbers with gaps, as Python's objects."""

    def __init__(self, values: Any) -> None:
        self._chunks = list(getattr(values, "chunks", [values]))
        self._starts = np.cumsum([0, *map(len, self._chunks)])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def take(self, rows: Indices) -> Values:
        # Chunk by chunk, since Arrow would first join all of them, on every call.
        owners, taken = np.searchsorted(self._starts, rows, side="right") - 1, np.empty(len(rows), object)
        for owner in np.unique(owners).tolist():
            is_its = owners == owner
            taken[is_its] = object_array(self._chunks[owner].take(rows[is_its] - self._starts[owner]).to_pylist())
        values: list[Any] = taken.tolist()
        return values


def _is_a(value: Any, module: str, name: str) -> bool:
    kind = getattr(sys.modules.get(module), name, None)  # A user's own module may be called `datasets`.
    return isinstance(kind, type) and isinstance(value, kind) and (module != "datasets" or hasattr(value, "features"))


def _table(labels: Any, columns: list[Column]) -> Table:
    names = list(map(str, labels))
    if len(set(names)) < len(names):
        raise DataError(f"Two columns have one name, among {names!r:.200}. Rename one of them.")
    return Table.of({name: Field(column, Kept()) for name, column in zip(names, columns, strict=True)})


def _frame_column(series: Any) -> Column:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "biufc" and not series.hasnans:
        return ArrayColumn(series.to_numpy())
    if series.dtype.kind in "biuf" and not series.hasnans:
        return ArrayColumn(series.to_numpy(series.dtype.numpy_dtype))
    # By way of objects, since floats could not hold every large integer beside a gap.
    return ArrayColumn(series.astype(object).where(series.notna(), None).to_numpy())


def _arrow_column(values: Any) -> Column:
    types = sys.modules["pyarrow"].types
    is_number = types.is_integer(values.type) or types.is_floating(values.type) or types.is_boolean(values.type)
    return ArrayColumn(np.asarray(values)) if is_number and not values.null_count else _ArrowColumn(values)


def _writable(values: Any) -> Values:
    return np.array(values) if isinstance(values, np.ndarray) and values.dtype.kind not in "OSU" else list(values)
