"""What the layers for transcribing images and speech compute: the CTC loss, its decoding, and edit distances."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import paddle
from paddle import Tensor
from paddle.nn import functional as F

from paddle_readers.fluid._static.sequences.kernels import pad
from paddle_readers.fluid._static.sequences.lengths import Array, Ints, owners, positions


def _check_pairs(lengths: Ints, label_lengths: Ints) -> None:
    if len(lengths) != len(label_lengths):
        raise ValueError(f"There are {len(lengths)} sequences, but {len(label_lengths)} labels.")


def ctc_loss(
    logits: Tensor, lengths: Ints, label: Tensor, label_lengths: Ints, blank: int = 0, norm_by_times: bool = False
) -> Tensor:
    """Give each sequence's loss. `norm_by_times` divides only its gradient by its length."""
    _check_pairs(lengths, label_lengths)
    tokens, classes = label.numpy().ravel(), logits.shape[1]
    for bad in np.flatnonzero((tokens < 0) | (tokens >= classes)):
        raise ValueError(f"Label {owners(label_lengths)[bad]} has {tokens[bad]}, but there are {classes} classes.")
    zero = paddle.zeros([1])
    labels = pad(label.flatten().astype("int32"), label_lengths, zero, int(label_lengths.max(initial=1)))
    counts = paddle.to_tensor(lengths), paddle.to_tensor(label_lengths)
    losses = F.ctc_loss(pad(logits, lengths, zero).transpose([1, 0, 2]), labels, *counts, blank, "none", norm_by_times)
    return losses.reshape([-1, 1])


def greedy_path(scores: Tensor, lengths: Ints, blank: int) -> tuple[Tensor, Ints]:
    """Give each step's best class, less repeats and blanks."""
    best = scores.numpy().argmax(1)
    is_kept = (best != blank) & ((positions(lengths) == 0) | (best != np.roll(best, 1)))
    return paddle.to_tensor(best[is_kept, None]), np.bincount(owners(lengths)[is_kept], minlength=len(lengths))


def edit_distances(
    guess: Tensor, lengths: Ints, label: Tensor, label_lengths: Ints, normalized: bool, ignored: Sequence[int] = ()
) -> Tensor:
    """Give each pair's Levenshtein distance; if `normalized`, divided by the label's length."""
    _check_pairs(lengths, label_lengths)
    guesses, labels = (
        [tokens[~np.isin(tokens, ignored)] for tokens in np.split(x.numpy().ravel(), np.cumsum(counts)[:-1])]
        for x, counts in ((guess, lengths), (label, label_lengths))
    )
    divisors = [len(tokens) if normalized else 1 for tokens in labels]
    if 0 in divisors:
        raise ValueError(f"Label {divisors.index(0)} is empty, so its distance needs normalized=False.")
    return paddle.to_tensor(np.divide(list(map(_distance, guesses, labels)), divisors)[:, None], "float32")


def _distance(guess: Array, label: Array) -> int:
    row = ramp = np.arange(len(label) + 1)
    for token in guess:
        without_insertions = np.append(row[0] + 1, np.minimum(row[1:] + 1, row[:-1] + (label != token)))
        row = np.minimum.accumulate(without_insertions - ramp) + ramp
    return int(row[-1])
