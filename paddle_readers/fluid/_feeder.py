"""`DataFeeder`: samples to the `feed` of a `fluid.Program` or of a `paddle.static` one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.convert.arrays import split_fields
from paddle_readers.convert.padding import Padding
from paddle_readers.convert.stacking import for_each, stack
from paddle_readers.decoders.casting import as_dtype, describe, to_array
from paddle_readers.errors import DataError
from paddle_readers.fluid._common import refuse
from paddle_readers.fluid._framework import default_main_program
from paddle_readers.fluid._static.graph import Variable
from paddle_readers.fluid._static.lod_tensor import LoDTensor
from paddle_readers.reader.protocol import Reader, read

_LENGTH = "_length"


@dataclass(frozen=True)
class _Input:
    """One declared input of a program; -1 in `shape` is any size."""

    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    lod_level: int | None  # Paddle 3 accepts lod_level= and forgets it.
    is_fluid: bool  # Of a `fluid.Program`, which takes sequences as a `LoDTensor`, and not padded.

    def is_sequence(self, values: Sequence[Any]) -> bool:
        if self.lod_level or (self.shape[1:2] == (-1,) and -1 not in self.shape[2:]):
            return True
        if self.lod_level is not None or len(self.shape) < 2:
            return False
        shapes = [array.shape for array in self._arrays(values)]
        are_steps = all(s[1:] == self.shape[1:] or (len(s) == 1 and self.shape[1:] == (1,)) for s in shapes)
        return are_steps and any(shape[0] != 1 for shape in shapes)

    def dense(self, values: Any) -> NDArray[Any]:
        array = np.asarray(stack(values, range(len(values)), self.name, dtype=self.dtype))
        if array.ndim == len(self.shape) or self.shape.count(-1) > 1:
            return array
        try:
            return array.reshape(len(array), *self.shape[1:]) if self.shape[0] == -1 else array.reshape(self.shape)
        except ValueError:
            raise DataError(
                f"A batch of {self.name!r} has shape {array.shape}, which cannot become {self.shape}."
            ) from None

    def padded(self, values: Sequence[Any]) -> dict[str, NDArray[Any]]:
        # With lod_level the first axis counts the steps of all samples; otherwise the second counts each one's.
        step = self.shape[2:] if self.shape[1:2] == (-1,) else self.shape[1:]
        sequences = for_each(lambda a: _steps(a, step), self._arrays(values), range(len(values)), self.name)
        batch, lengths = Padding().apply(sequences, range(len(values)), self.name)
        return {self.name: batch, self.name + _LENGTH: lengths}

    def joined(self, values: Sequence[Any]) -> LoDTensor:
        """Put the steps of all sequences one after the other."""
        arrays, step = self._arrays(values), self.shape[1:]
        if -1 in step:
            step = next((array.shape[1:] for array in arrays if array.size), tuple(map(abs, step)))
        sequences = for_each(lambda a: _steps(a, step), arrays, range(len(values)), self.name)
        return LoDTensor(np.concatenate(sequences), [[len(sequence) for sequence in sequences]])

    def _arrays(self, values: Sequence[Any]) -> list[NDArray[Any]]:
        return for_each(lambda value: to_array(value, dtype=self.dtype), values, range(len(values)), self.name)


def _steps(array: NDArray[Any], step: tuple[int, ...]) -> NDArray[Any]:
    is_transposed = array.ndim == len(step) + 1 and 1 not in step and array.shape[1:] != step
    if array.ndim == 0 or array.size != len(array) * np.prod(step) or is_transposed:
        raise DataError(f"expected a sequence of steps of shape {step}, found {describe(array)}.")
    return array.reshape(len(array), *step)


def _declared(variable: Any, program: Any) -> _Input:
    if isinstance(variable, str):
        variable = _find(variable, program or default_main_program())
    if not all(hasattr(variable, attribute) for attribute in ("name", "shape", "dtype")):
        raise TypeError(f"feed_list takes the variables of a static graph or their names, not {describe(variable)}.")
    lod_level = getattr(variable, "lod_level", None)
    if lod_level and lod_level > 1:
        raise DataError(f"{variable.name!r} has lod_level={lod_level}; pad nested sequences in the reader.")
    shape = tuple(-1 if size is None else int(size) for size in variable.shape)
    return _Input(variable.name, shape, as_dtype(variable.dtype), lod_level, isinstance(variable, Variable))


def _find(name: str, program: Any) -> Any:
    for variable in program.list_vars():
        with suppress(ValueError):  # Paddle 3 raises it for the name of an intermediate result.
            if variable.name == name:
                return variable
    raise DataError(f"The program has no input named {name!r}. Declare it before making the feeder.")


class DataFeeder:
    """Turns lists of samples into dicts of arrays, by the names, dtypes and shapes of `feed_list`.

    A sequence becomes a `LoDTensor`. For `paddle.static`, which has none, it is padded with zeros, and
    its lengths come under its name followed by `_length`.

    >>> import paddle
    >>> words = paddle.static.InputSpec([-1, -1], "int64", "words")
    >>> feed = DataFeeder([words], paddle.CPUPlace()).feed([([7, 8],), ([9],)])
    >>> feed["words"].tolist(), feed["words_length"].tolist()
    ([[7, 8], [9, 0]], [2, 1])
    """

    def __init__(self, feed_list: Iterable[Any], place: Any, program: Any = None) -> None:
        self._declared = [_declared(variable, program) for variable in feed_list]
        self.feed_names = [item.name for item in self._declared]
        self.place = place

    def feed(self, iterable: Iterable[Any]) -> dict[str, NDArray[Any]]:
        samples = [tuple(sample) if isinstance(sample, list | np.ndarray) else sample for sample in iterable]
        if not samples:
            raise DataError("There are no samples to feed: the batch is empty.")
        _, columns = split_fields(samples, range(len(samples)))
        inputs = self._inputs(len(columns))
        feed: dict[str, Any] = {}
        for item, values in zip(inputs, columns.values(), strict=True):
            wants_lengths = len(inputs) < len(self._declared) and item.name + _LENGTH in self.feed_names
            if item.is_fluid:
                feed[item.name] = item.joined(values) if item.lod_level else item.dense(values)
            elif wants_lengths or item.is_sequence(values):
                feed = item.padded(values) | feed  # Lengths that the samples bring themselves win.
            else:
                feed[item.name] = item.dense(values)
        return feed | {item.name: item.dense(feed[item.name]) for item in self._declared if item not in inputs}

    def __getattr__(self, name: str) -> Any:
        refuse(f"DataFeeder.{name}")

    def decorate_reader(
        self, reader: Reader, multi_devices: bool = False, num_places: int | None = None, drop_last: bool = True
    ) -> Reader:
        """Make a reader of feeds; with `multi_devices`, of lists that hold the feed of the one device."""

        def feeds() -> Iterator[Any]:
            for samples in read(reader):
                yield [self.feed(samples)] if multi_devices else self.feed(samples)

        return feeds

    def _inputs(self, field_count: int) -> list[_Input]:
        """Give the inputs that the samples supply: all of them, or all but the lengths of sequences."""
        lengths = {name + _LENGTH for name in self.feed_names}
        for inputs in (self._declared, [item for item in self._declared if item.name not in lengths]):
            if len(inputs) == field_count:
                return inputs
        raise DataError(f"A sample has {field_count} field(s), but feed_list has {self.feed_names}.")
