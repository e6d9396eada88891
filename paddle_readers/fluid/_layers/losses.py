"""Losses and accuracy. Unless its name says otherwise, a loss gives one value a sample and does not average.

As in Paddle 1.8, no gradient flows into soft labels or weights, so a student does not train its teacher.
"""

from __future__ import annotations

import paddle
from paddle import Tensor
from paddle.nn import functional as F

from paddle_readers.fluid._common import at_least_1d

# Keeps the logarithm of a probability of 0, and its gradient, finite in float32.
_TINY = 1e-37


def _check_classes(function: str, scores: Tensor, label: Tensor, axis: int = -1) -> None:
    if label.is_floating_point():
        raise TypeError(f"{function} needs integer labels, not {label.dtype}: use .astype('int64').")
    if label.size * scores.shape[axis] != scores.size:
        raise ValueError(
            f"{function} needs one label a sample, but scores have shape {list(scores.shape)} "
            f"and labels {list(label.shape)}."
        )


def cross_entropy(input: Tensor, label: Tensor, soft_label: bool = False, ignore_index: int = -100) -> Tensor:
    """Take probabilities, not logits, and give each sample's loss."""
    logs = paddle.log(input + _TINY)
    if soft_label:
        return -(label.detach() * logs).sum(-1, keepdim=True)
    _check_classes("cross_entropy", input, label)
    rows, classes = logs.reshape([-1, input.shape[-1]]), label.reshape([-1]).astype("int64")
    losses = F.nll_loss(rows, classes, ignore_index=ignore_index, reduction="none")
    return losses.reshape(label.shape)


def softmax_with_cross_entropy(
    logits: Tensor,
    label: Tensor,
    soft_label: bool = False,
    ignore_index: int = -100,
    numeric_stable_mode: bool = True,
    return_softmax: bool = False,
    axis: int = -1,
) -> Tensor | tuple[Tensor, Tensor]:
    if soft_label:
        loss = -(label.detach() * F.log_softmax(logits, axis)).sum(axis, keepdim=True)
    else:
        _check_classes("softmax_with_cross_entropy", logits, label, axis)
        classes = label if label.ndim == logits.ndim else label.unsqueeze(axis)
        loss = F.cross_entropy(logits, classes, ignore_index=ignore_index, reduction="none", axis=axis)
    return (loss, F.softmax(logits, axis)) if return_softmax else loss


def sigmoid_cross_entropy_with_logits(
    x: Tensor, label: Tensor, ignore_index: int = -100, name: str | None = None, normalize: bool = False
) -> Tensor:
    label = _like(x, label, "sigmoid_cross_entropy_with_logits")
    counted = (label != ignore_index).astype(x.dtype)
    loss = F.binary_cross_entropy_with_logits(x, label, reduction="none") * counted
    return loss / counted.sum().clip(min=1e-5) if normalize else loss


def square_error_cost(input: Tensor, label: Tensor) -> Tensor:
    return paddle.square(input - label)


def mse_loss(input: Tensor, label: Tensor) -> Tensor:
    return at_least_1d(square_error_cost(input, label).mean())


def log_loss(input: Tensor, label: Tensor, epsilon: float = 1e-4, name: str | None = None) -> Tensor:
    return F.log_loss(input, label, epsilon)


def huber_loss(input: Tensor, label: Tensor, delta: float) -> Tensor:
    distance = paddle.abs(input - _like(input, label, "huber_loss"))
    return paddle.where(distance <= delta, 0.5 * distance.square(), delta * (distance - 0.5 * delta))


def smooth_l1(
    x: Tensor,
    y: Tensor,
    inside_weight: Tensor | None = None,
    outside_weight: Tensor | None = None,
    sigma: float | None = None,
) -> Tensor:
    sharpness = 1.0 if sigma is None else sigma**2
    difference = x - _like(x, y, "smooth_l1")
    difference = difference if inside_weight is None else difference * inside_weight.detach()
    losses = huber_loss(difference, paddle.zeros_like(x), 1 / sharpness) * sharpness
    losses = losses if outside_weight is None else losses * outside_weight.detach()
    return losses.reshape([x.shape[0], -1]).sum(1, keepdim=True)


def kldiv_loss(x: Tensor, target: Tensor, reduction: str = "mean", name: str | None = None) -> Tensor:
    return at_least_1d(F.kl_div(x, target, reduction))


def margin_rank_loss(
    label: Tensor, left: Tensor, right: Tensor, margin: float = 0.1, name: str | None = None
) -> Tensor:
    return F.relu(margin - label.detach() * (left - right))


def rank_loss(label: Tensor, left: Tensor, right: Tensor, name: str | None = None) -> Tensor:
    return F.binary_cross_entropy_with_logits(left - right, _like(left, label, "rank_loss"), reduction="none")


def dice_loss(input: Tensor, label: Tensor, epsilon: float = 1e-5, name: str | None = None) -> Tensor:
    return at_least_1d(F.dice_loss(input, label, epsilon))


def label_smooth(
    label: Tensor,
    prior_dist: Tensor | None = None,
    epsilon: float = 0.1,
    dtype: str = "float32",
    name: str | None = None,
) -> Tensor:
    return F.label_smooth(label, prior_dist, epsilon)


def accuracy(
    input: Tensor, label: Tensor, k: int = 1, correct: Tensor | None = None, total: Tensor | None = None
) -> Tensor:
    _check_classes("accuracy", input, label)
    hits = (paddle.topk(input.detach(), k)[1].reshape([-1, k]) == label.reshape([-1, 1]).astype("int64")).any(1)
    for out, count in ((correct, hits.sum), (total, hits.numel)):
        if out is not None:
            paddle.assign(count().reshape([1]).astype("int32"), out)
    return at_least_1d(hits.astype("float32").mean())


def mean_iou(input: Tensor, label: Tensor, num_classes: int) -> tuple[Tensor, Tensor, Tensor]:
    """Give the mean IoU of the classes that occur, and each class's counts of wrong and of correct pixels."""
    guess, truth = (F.one_hot(x.reshape([-1]), num_classes).astype("int64") for x in (input, label))
    wrong, correct = (guess != truth).astype("int64").sum(0), (guess * truth).sum(0)
    union = (wrong + correct).astype("float32")
    mean = (correct.astype("float32") / union.clip(min=1)).sum() / (union > 0).astype("float32").sum()
    return at_least_1d(mean), wrong.astype("int32"), correct.astype("int32")


def _like(x: Tensor, label: Tensor, function: str) -> Tensor:
    """Refuse labels that today's operators would broadcast in silence."""
    if x.shape != label.shape:
        raise ValueError(f"{function} needs labels of the input's shape {list(x.shape)}, not {list(label.shape)}.")
    return label
