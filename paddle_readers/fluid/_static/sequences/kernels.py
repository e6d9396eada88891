"""What the `sequence_*` layers compute, as functions of the steps of all sequences and their lengths."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import paddle
from paddle import Tensor
from paddle.nn import functional as F

from paddle_readers.fluid._layers.activations import activate
from paddle_readers.fluid._static.sequences.lengths import Ints, owners, positions, runs, starts, windows

POOL_TYPES = ("average", "sum", "sqrt", "max", "first", "last")


def _take(x: Tensor, rows: Ints, filler: Tensor | float | None = None) -> Tensor:
    """Pick rows, by an index of any shape. The row after the last is `filler`."""
    if not rows.size:
        return paddle.zeros([*rows.shape, *x.shape[1:]], x.dtype)
    if filler is not None:
        x = _stacked([x, paddle.zeros([1, *x.shape[1:]], x.dtype) + filler])
    picked = paddle.gather(x, paddle.to_tensor(rows.ravel()))
    return picked if rows.ndim == 1 else picked.reshape([*rows.shape, *x.shape[1:]])


def _stacked(parts: Sequence[Tensor]) -> Tensor:
    filled = [part for part in parts if part.shape[0]]
    return paddle.concat(filled) if filled else parts[0]


def _sums(x: Tensor, lengths: Ints) -> Tensor:
    return paddle.geometric.segment_sum(x, paddle.to_tensor(owners(lengths)))


def _maxima(x: Tensor, lengths: Ints) -> Tensor:
    # Paddle's segment_max gives the whole gradient to each of several equal steps, such as a repeated word.
    values, firsts, width = x.numpy(), starts(lengths), x.shape[1]
    parts = (values[first : first + length] for first, length in zip(firsts, lengths, strict=True))
    best = np.array([part.argmax(0) for part in parts])
    return _take(x.flatten(), (firsts[:, None] + best) * width + np.arange(width))


def pool(x: Tensor, lengths: Ints, pool_type: str, pad_value: float = 0.0) -> Tensor:
    """Reduce each sequence to one row; that of an empty one is `pad_value`."""
    if not lengths.any():
        return paddle.full([len(lengths), *x.shape[1:]], pad_value, x.dtype)
    filled = lengths[lengths > 0]
    if pool_type in ("first", "last"):
        pooled = _take(x, starts(filled) + (filled - 1 if pool_type == "last" else 0))
    else:
        pooled = (_maxima if pool_type == "max" else _sums)(x.reshape([x.shape[0], -1]), filled)
        if pool_type in ("average", "sqrt"):
            pooled = pooled / paddle.to_tensor(filled[:, None] ** (0.5 if pool_type == "sqrt" else 1.0), x.dtype)
        pooled = pooled.reshape([-1, *x.shape[1:]])
    if lengths.all():
        return pooled
    return _take(pooled, np.where(lengths > 0, np.cumsum(lengths > 0) - 1, len(filled)), pad_value)


def softmax(x: Tensor, lengths: Ints) -> Tensor:
    if x.size != x.shape[0]:
        raise ValueError(f"sequence_softmax needs one score a step, of shape [N] or [N, 1], not {list(x.shape)}.")
    filled, scores = lengths[lengths > 0], x.reshape([-1, 1])
    highest = np.repeat(np.maximum.reduceat(scores.numpy(), starts(filled)), filled, 0)
    powers = paddle.exp(scores - paddle.to_tensor(highest))
    return (powers / _take(_sums(powers, filled), owners(filled))).reshape(x.shape)


def conv(
    x: Tensor, lengths: Ints, weight: Tensor, padding_start: int, bias: Tensor | None = None, act: str | None = None
) -> Tensor:
    """Multiply each step's window, which begins `padding_start` steps from it, by `weight`."""
    window = windows(lengths, padding_start, weight.shape[0] // x.shape[1])
    return activate(F.linear(_take(x, window, 0).reshape([x.shape[0], weight.shape[0]]), weight, bias), act)


def row_conv(x: Tensor, lengths: Ints, weight: Tensor, act: str | None = None) -> Tensor:
    return activate((_take(x, windows(lengths, 0, weight.shape[0]), 0) * weight).sum(1), act)


def enumerate_windows(x: Tensor, lengths: Ints, win_size: int, pad_value: int = 0) -> Tensor:
    return _take(x.reshape([x.shape[0]]), windows(lengths, 0, win_size), pad_value)


def expand(x: Tensor, lengths: Ints | None, repeats: Ints) -> tuple[Tensor, Ints | None]:
    """Repeat each sequence of `x`, or each row if it has no lengths."""
    count = x.shape[0] if lengths is None else len(lengths)
    if count != len(repeats):
        unit = "rows" if lengths is None else "sequences"
        raise ValueError(f"x has {count} {unit} to expand, but y has {len(repeats)} sequences.")
    if lengths is None:
        return _take(x, owners(repeats)), None
    expanded = np.repeat(lengths, repeats)
    return _take(x, runs(np.repeat(starts(lengths), repeats), expanded)), expanded


def concat(inputs: Sequence[Tensor], lengths: Sequence[Ints]) -> tuple[Tensor, Ints]:
    """Join the first sequences of all inputs, then the second ones, and so on."""
    if len(set(map(len, lengths))) > 1:
        raise ValueError(f"The inputs need as many sequences each, but have {[len(each) for each in lengths]}.")
    counts = np.stack(lengths)
    firsts = starts(counts.ravel()).reshape(counts.shape)
    return _take(_stacked(inputs), runs(firsts.T.ravel(), counts.T.ravel())), counts.sum(0)


def reverse(x: Tensor, lengths: Ints) -> Tensor:
    return _take(x, np.repeat(np.cumsum(lengths) - 1, lengths) - positions(lengths))


def pad(x: Tensor, lengths: Ints, pad_value: Tensor, maxlen: int | None = None) -> Tensor:
    longest = int(lengths.max(initial=0))
    if maxlen is not None and maxlen < longest:
        raise ValueError(f"Sequence {lengths.argmax()} has {longest} steps, more than maxlen={maxlen}.")
    places = np.arange(longest if maxlen is None else maxlen)
    rows = np.where(places < lengths[:, None], starts(lengths)[:, None] + places, x.shape[0])
    return _take(x, rows, pad_value.detach().astype(x.dtype))


def unpad(x: Tensor, length: Tensor) -> tuple[Tensor, Ints]:
    count, room = x.shape[:2]
    lengths = _one_each(length, count, "length")
    return cut(x.reshape([count * room, *(x.shape[2:] or [1])]), np.full(count, room), np.zeros_like(lengths), lengths)


def cut(x: Tensor, lengths: Ints, offset: Tensor | Ints, length: Tensor | Ints) -> tuple[Tensor, Ints]:
    """Keep `length[i]` steps of each sequence, from `offset[i]` on."""
    firsts, counts = _one_each(offset, len(lengths), "offset"), _one_each(length, len(lengths), "length")
    for bad in np.flatnonzero((firsts < 0) | (counts < 0) | (firsts + counts > lengths)):
        raise ValueError(f"Sequence {bad} has {lengths[bad]} steps, so not {counts[bad]} from step {firsts[bad]} on.")
    return _take(x, runs(starts(lengths) + firsts, counts)), counts


def _one_each(numbers: Tensor | Ints, count: int, argument: str) -> Ints:
    array = np.asarray(numbers, np.int64).ravel()
    if len(array) != count:
        raise ValueError(f"{argument} needs one number for each of the {count} sequences, but has {len(array)}.")
    return array


def reshape(x: Tensor, lengths: Ints, new_dim: int) -> tuple[Tensor, Ints]:
    sizes = lengths * x.shape[1]
    for bad in np.flatnonzero(sizes % new_dim):
        raise ValueError(f"Sequence {bad} has {sizes[bad]} values, which do not make steps of new_dim={new_dim}.")
    return x.reshape([x.size // new_dim, new_dim]), sizes // new_dim


def scatter(x: Tensor, index: Tensor, lengths: Ints, updates: Tensor) -> Tensor:
    """Add each sequence of `updates` to its row of `x`, at the columns that `index` gives."""
    columns = index.numpy().ravel()
    if len(lengths) != x.shape[0] or ((columns < 0) | (columns >= x.shape[1])).any():
        raise ValueError(f"index needs {x.shape[0]} sequences of columns from 0 to {x.shape[1] - 1}.")
    return paddle.scatter_nd_add(x, paddle.to_tensor(np.stack([owners(lengths), columns], 1)), updates.flatten())


def patches(x: Tensor, size: list[int], stride: list[int], padding: list[int]) -> tuple[Tensor, Ints]:
    """Make each image a sequence of its patches. The padding is up, left, down and right."""
    up, left, down, right = padding
    columns = F.unfold(F.pad(x, [left, right, up, down]), size, stride)
    count, width, length = columns.shape
    return columns.transpose([0, 2, 1]).reshape([-1, width]), np.full(count, length, np.int64)
