"""What the layers for tagging compute: a linear-chain CRF, its best path, and the chunks that tags mark.

The rows of a CRF's `transition` are the scores of a first tag, of a last tag, and then of each tag's successors.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np
import paddle
from paddle import Tensor

from paddle_readers.fluid._static.sequences.bridge import Outcome, differentiable
from paddle_readers.fluid._static.sequences.lengths import Array, Ints, Schedule, owners, positions

# The marks of one type of chunk, in the order of their tags.
SCHEMES = {"IOB": "BI", "IOE": "IE", "IOBES": "BIES", "plain": "I"}


def _tags(label: Tensor, lengths: Ints, count: int) -> Ints:
    tags = np.asarray(label, np.int64).ravel()
    if len(tags) != lengths.sum():
        raise ValueError(f"There are {len(tags)} tags for {lengths.sum()} steps; each step needs one.")
    for bad in np.flatnonzero((tags < 0) | (tags >= count)):
        raise ValueError(f"Sequence {owners(lengths)[bad]} has the tag {tags[bad]}, but tags go from 0 to {count - 1}.")
    return tags


def crf_loss(emission: Tensor, lengths: Ints, transition: Tensor, label: Tensor) -> Tensor:
    """Give the negative log-likelihood of each sequence's tags; that of an empty sequence is 0."""
    [loss] = differentiable(partial(_crf, lengths, _tags(label, lengths, emission.shape[1])), emission, transition)
    return loss


def _crf(lengths: Ints, tags: Ints, emission: Array, transition: Array) -> Outcome:
    schedule, count = Schedule(lengths), len(lengths)
    scores, tags, owner = emission[schedule.rows].astype("float64"), tags[schedule.rows], owners(lengths)[schedule.rows]
    every, is_first = np.arange(len(tags)), schedule.previous < count
    is_last = positions(lengths)[schedule.rows] == lengths[owner] - 1
    earlier = schedule.previous[~is_first] - count
    arrivals = np.zeros_like(tags)  # The row of `transition` by which each step's tag is reached.
    arrivals[~is_first] = tags[earlier] + 2

    # The forward algorithm, with each step's probabilities scaled to a sum of 1.
    powers, highest = np.exp(transition.astype("float64")), scores.max(1, keepdims=True)
    emitted = np.exp(scores - highest)
    alpha, scale, prior = np.empty_like(scores), np.empty_like(highest), np.tile(powers[0], (count + len(tags), 1))
    for visits, before, now in schedule.times:
        weights = prior[before] * emitted[visits]
        scale[visits] = weights.sum(1, keepdims=True)
        alpha[visits] = weights / scale[visits]
        prior[now] = alpha[visits] @ powers[2:]
    endings = alpha[is_last] @ powers[1]
    losses = (np.log(scale) + highest).ravel() - scores[every, tags] - transition[arrivals, tags]
    losses[is_last] += np.log(endings) - transition[1, tags[is_last]]

    def backward(given: Array) -> list[Array]:
        weight, evidence = given[owner], emitted / scale
        table = np.zeros_like(prior)
        beta = table[count:]
        beta[is_last] = weight[is_last] * powers[1] / endings[:, None]
        for visits, before, now in schedule.times[::-1]:
            table[before] = (evidence[visits] * table[now]) @ powers[2:].T
        d_scores = alpha * beta
        d_scores[every, tags] -= weight.ravel()
        d_moves = powers[2:] * (alpha[earlier].T @ (evidence * beta)[~is_first])
        np.subtract.at(d_moves, (tags[earlier], tags[~is_first]), weight[~is_first, 0])
        d_transition = np.vstack([d_scores[is_first].sum(0), d_scores[is_last].sum(0), d_moves])
        return [d_scores[schedule.visits].astype(emission.dtype), d_transition.astype(transition.dtype)]

    return [np.bincount(owner, losses, count).astype(emission.dtype)[:, None]], backward


def best_path(emission: Tensor, lengths: Ints, transition: Tensor) -> Tensor:
    """Give the tag of each step on the most likely path, by Viterbi's algorithm."""
    schedule, count = Schedule(lengths), len(lengths)
    scores, (first, last, *_), moves = emission.numpy()[schedule.rows], transition.numpy(), transition.numpy()[2:]
    prior = np.tile(first, (count + len(scores), 1))
    for visits, before, now in schedule.times:
        scores[visits] += prior[before]
        prior[now] = (scores[visits, :, None] + moves).max(1)
    path, onward = np.empty(len(scores), np.int64), np.tile(last, (len(prior), 1))
    for visits, before, now in schedule.times[::-1]:
        path[visits] = (scores[visits] + onward[now]).argmax(1)
        onward[before] = moves.T[path[visits]]
    return paddle.to_tensor(path[schedule.visits, None])


def _chunks(label: Tensor, lengths: Ints, scheme: str, type_count: int) -> set[tuple[int, int, int]]:
    """Give the first row, the end and the type of each chunk. The last type is that of the steps outside any chunk."""
    marks = np.array(list(SCHEMES[scheme]))
    types, mark = np.divmod(_tags(label, lengths, type_count * len(marks) + 1), len(marks))
    begins = (positions(lengths) == 0) | np.isin(marks[mark], ["B", "S"])
    begins[1:] |= (types[1:] != types[:-1]) | np.isin(marks[mark[:-1]], ["E", "S"])
    bounds = np.flatnonzero(np.append(begins, True))
    return set(zip(bounds[:-1].tolist(), bounds[1:].tolist(), types[begins].tolist(), strict=True))


def chunk_scores(
    guess: Tensor, lengths: Ints, label: Tensor, scheme: str, type_count: int, excluded: Sequence[int] = ()
) -> tuple[Tensor, ...]:
    """Give the precision, the recall and F1, and the numbers of guessed, true and correct chunks."""
    guessed, true = (
        {chunk for chunk in _chunks(tags, lengths, scheme, type_count) if chunk[2] not in (*excluded, type_count)}
        for tags in (guess, label)
    )
    correct = len(guessed & true)
    ratios = [correct / max(total, 1) for total in (len(guessed), len(true), (len(guessed) + len(true)) / 2)]
    counts = [paddle.to_tensor([count], "int64") for count in (len(guessed), len(true), correct)]
    return *(paddle.to_tensor([ratio], "float32") for ratio in ratios), *counts
