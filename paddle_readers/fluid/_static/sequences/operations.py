"""Registers the kernels as operations, which take and give `Sequences`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import paddle
from paddle import Tensor

from paddle_readers.fluid._static.operations import operation
from paddle_readers.fluid._static.sequences import kernels, recurrent, tagging, transcribing
from paddle_readers.fluid._static.sequences.lengths import Ints, from_offsets
from paddle_readers.fluid._static.values import SPARE_ROWS, Sequences, Value, mapped, on_no_rows, rows_of


def _split(value: Value, length: Value | None = None) -> tuple[Tensor, Ints]:
    """Give the rows and the lengths of sequences, which are padded ones if `length` is given."""
    if length is not None:
        return kernels.unpad(rows_of(value), rows_of(length))
    if not isinstance(value, Sequences):
        raise ValueError(
            "it needs sequences, and got an array without lengths. Declare the input with lod_level=1, "
            "and feed it through a DataFeeder or fluid.create_lod_tensor."
        )
    return value.rows, np.array(value.lengths, np.int64)


def _joined(rows: Tensor, lengths: Ints | None) -> Value:
    return rows if lengths is None else Sequences(rows, tuple(lengths.tolist()))


def _dense(kernel: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, **settings: kernel(*_split(x), **mapped(settings, rows_of))


def _stepwise(kernel: Callable[..., Any]) -> Callable[..., Any]:
    def function(x: Value, **settings: Any) -> Any:
        rows, lengths = _split(x)
        if rows.shape[0]:
            results = kernel(rows, lengths, **mapped(settings, rows_of))
        else:
            results = on_no_rows(kernel, {"x": rows, "lengths": np.append(lengths[1:], SPARE_ROWS), **settings})
        return mapped(results, lambda result: _joined(result, lengths))

    return function


def _resizing(kernel: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, **settings: _joined(*_dense(kernel)(x, **settings))


def _expand(x: Value, y: Value) -> Value:
    rows, lengths = _split(x) if isinstance(x, Sequences) else (x, None)
    return _joined(*kernels.expand(rows, lengths, _split(y)[1]))


def _expand_as(x: Value, y: Value) -> Value:
    return _joined(rows_of(_expand(rows_of(x), y)), _split(y)[1])


def _concat(inputs: list[Value]) -> Value:
    return _joined(*kernels.concat(*zip(*map(_split, inputs), strict=True)))


def _pad(x: Value, pad_value: Value, maxlen: int | None = None) -> tuple[Tensor, Tensor]:
    rows, lengths = _split(x)
    return kernels.pad(rows, lengths, rows_of(pad_value), maxlen), paddle.to_tensor(lengths)


def _unpad(x: Value, length: Value) -> Value:
    return _joined(*_split(x, length))


def _scatter(x: Value, index: Value, updates: Value) -> Tensor:
    return kernels.scatter(rows_of(x), *_split(index), rows_of(updates))


def _lod_reset(x: Value, y: Value | list[int]) -> Value:
    """Take the lengths of `y`, or its values as offsets."""
    rows = rows_of(x)
    lengths = _split(y)[1] if isinstance(y, Sequences) else from_offsets(y)
    if lengths.sum() != rows.shape[0]:
        raise ValueError(f"the new lengths add up to {lengths.sum()}, but x has {rows.shape[0]} rows.")
    return _joined(rows, lengths)


def _im2sequence(x: Value, size: list[int], stride: list[int], padding: list[int]) -> Value:
    return _joined(*kernels.patches(rows_of(x), size, stride, padding))


def _tags(label: Value, length: Value | None) -> Tensor:
    return rows_of(label) if length is None else _split(label, length)[0]


def _crf(x: Value, transition: Tensor, label: Value, length: Value | None = None) -> Tensor:
    return tagging.crf_loss(*_split(x, length), transition, _tags(label, length))


def _crf_decoding(x: Value, transition: Tensor, label: Value | None = None, length: Value | None = None) -> Value:
    rows, lengths = _split(x, length)
    path = tagging.best_path(rows, lengths, transition)
    if label is not None:
        path = (path == _tags(label, length).reshape(path.shape)).astype("int64")
    if length is None:
        return _joined(path, lengths)
    return kernels.pad(path.flatten(), lengths, paddle.zeros([1]), rows_of(x).shape[1])


def _chunk_eval(x: Value, label: Value, length: Value | None = None, **settings: Any) -> tuple[Tensor, ...]:
    return tagging.chunk_scores(*_split(x, length), _tags(label, length), **settings)


def _warpctc(
    x: Value, label: Value, blank: int, norm_by_times: bool, length: Value | None, label_length: Value | None
) -> Tensor:
    logits = x if length is None else rows_of(x).transpose([1, 0, 2])  # Padded logits have time first.
    return transcribing.ctc_loss(*_split(logits, length), *_split(label, label_length), blank, norm_by_times)


def _ctc_greedy_decoder(x: Value, blank: int, length: Value | None = None, padding_value: int = 0) -> Any:
    tokens, lengths = transcribing.greedy_path(*_split(x, length), blank)
    if length is not None:
        padded = kernels.pad(tokens.flatten(), lengths, paddle.to_tensor([padding_value]), rows_of(x).shape[1])
        return padded, paddle.to_tensor(lengths[:, None])
    return _joined(tokens, lengths)


def _edit_distance(x: Value, label: Value, length: Value | None, label_length: Value | None, **settings: Any) -> Any:
    distances = transcribing.edit_distances(*_split(x, length), *_split(label, label_length), **settings)
    return distances, paddle.to_tensor([distances.shape[0]], "int64")


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "sequence_pool": _dense(kernels.pool),
    "sequence_softmax": _stepwise(kernels.softmax),
    "sequence_conv": _stepwise(kernels.conv),
    "row_conv": _stepwise(kernels.row_conv),
    "sequence_enumerate": _stepwise(kernels.enumerate_windows),
    "sequence_reverse": _stepwise(kernels.reverse),
    "dynamic_lstm": _stepwise(recurrent.lstm),
    "dynamic_gru": _stepwise(recurrent.gru),
    "sequence_slice": _resizing(kernels.cut),
    "sequence_reshape": _resizing(kernels.reshape),
    "sequence_expand": _expand,
    "sequence_expand_as": _expand_as,
    "sequence_concat": _concat,
    "sequence_pad": _pad,
    "sequence_unpad": _unpad,
    "sequence_scatter": _scatter,
    "lod_reset": _lod_reset,
    "im2sequence": _im2sequence,
    "linear_chain_crf": _crf,
    "crf_decoding": _crf_decoding,
    "chunk_eval": _chunk_eval,
    "warpctc": _warpctc,
    "ctc_greedy_decoder": _ctc_greedy_decoder,
    "edit_distance": _edit_distance,
}
for _name, _function in _OPERATIONS.items():
    operation(_name, takes_sequences=True)(_function)
