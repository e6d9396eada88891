"""The oldest loaders, `layers.py_reader` and its kin, which declare their own inputs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from paddle_readers.fluid._readers import PyReader
from paddle_readers.fluid._static.graph import Variable
from paddle_readers.fluid._static.layers import data
from paddle_readers.fluid._static.recording import layer_name


class _InputReader(PyReader):
    def __init__(self, inputs: Sequence[Variable], capacity: int) -> None:
        super().__init__(inputs, capacity, iterable=False)
        self.inputs = list(inputs)

    decorate_paddle_reader = PyReader.decorate_sample_list_generator
    decorate_tensor_provider = PyReader.decorate_batch_generator


def py_reader(
    capacity: int,
    shapes: Sequence[Sequence[int]],
    dtypes: Sequence[Any],
    lod_levels: Sequence[int] | None = None,
    name: str | None = None,
    use_double_buffer: bool = True,
) -> _InputReader:
    prefix = layer_name("read_file", name)
    fields = enumerate(zip(shapes, dtypes, lod_levels or [0] * len(shapes), strict=True))
    inputs = [data(f"{prefix}.tmp_{n}", shape, False, dtype, level) for n, (shape, dtype, level) in fields]
    return _InputReader(inputs, capacity)


def create_py_reader_by_data(
    capacity: int, feed_list: Sequence[Variable], name: str | None = None, use_double_buffer: bool = True
) -> _InputReader:
    return _InputReader(feed_list, capacity)


def read_file(reader: _InputReader) -> Any:
    """Give the variables that a reader feeds, or its only one."""
    return reader.inputs[0] if len(reader.inputs) == 1 else list(reader.inputs)


def double_buffer(reader: _InputReader, place: Any = None, name: str | None = None) -> _InputReader:
    """Give the reader itself, which reads ahead already."""
    return reader
