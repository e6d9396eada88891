"""Mixup (Zhang et al., 2018) and CutMix (Yun et al., 2019), which blend each sample with another of its batch."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.cost import Cost, Work
from paddle_readers.decoders.casting import to_array
from paddle_readers.decoders.scalars import Label
from paddle_readers.errors import DataError, SampleError, blame, whole_number
from paddle_readers.formats.columns import Values
from paddle_readers.randomness import Draws
from paddle_readers.schema import Schema, Spec
from paddle_readers.transforms.arguments import number_in
from paddle_readers.transforms.base import Operand, Transform, settle
from paddle_readers.transforms.pictures import Pictures, to_dtype

Floats = NDArray[np.float64]

_MIXING = Cost(Work.RELEASES_GIL, draws_keyed=True, mixes_samples=True)


@dataclass(frozen=True)
class _Mixing(Transform):
    """A sample's partner is the one before it in the batch, and the first one's is the last."""

    alpha: float = 1.0
    _: KW_ONLY
    prob: float = 1.0
    num_classes: int | None = None

    roles = ("image",)

    def __post_init__(self) -> None:
        settle(self, alpha=number_in("alpha", self.alpha, 1e-3, 1e3), prob=number_in("prob", self.prob, 0, 1))
        if self.num_classes is not None:
            settle(self, num_classes=whole_number("num_classes", self.num_classes, 2))

    @abstractmethod
    def _blend(self, pictures: Pictures, shares: Floats, draws: Draws) -> Floats:
        """Give each picture about this share of its partner, and return the shares that it really has."""

    def choose_fields(self, schema: Schema) -> list[str]:
        if not (images := super().choose_fields(schema)):
            return []
        kind, others = type(self).__name__, [name for name in schema.names if name not in images]
        if moving := [name for name in others if schema.specs[name].role is not None]:
            raise DataError(f"{kind} blends images and labels, which would leave {moving[0]!r} wrong. Select the two.")
        if "label" not in others and len(others) != 1:
            raise DataError(f"{kind} needs a field named 'label' beside the image, but the fields are {schema.names}.")
        return [*images, "label" if "label" in others else others[0]]

    def output_spec(self, spec: Spec) -> Spec:
        return spec if spec.role else replace(spec, shape=None, dtype="float32")

    def apply(self, operands: Sequence[Operand], draws: Draws) -> list[Values]:
        seeds, chances = draws.uniform(2).T
        shares = np.array([np.random.default_rng(int(seed * 2**53)).beta(self.alpha, self.alpha) for seed in seeds])
        shares = real_shares = shares * (chances < self.prob)
        results: list[Values] = []
        for operand in operands:  # The label comes last.
            stack = _stacked(operand, draws)
            if operand.role:
                pictures = Pictures.of(stack, operand.spec)
                real_shares = self._blend(pictures, shares, draws)
                results.append(pictures.restore(pictures.pixels))
            else:
                labels = self._soft(stack.reshape(len(stack), -1), operand, draws)
                results.append(labels + (np.roll(labels, 1, axis=0) - labels) * real_shares[:, None].astype(np.float32))
        return results

    def _soft(self, labels: NDArray[Any], operand: Operand, draws: Draws) -> NDArray[np.float32]:
        """Return class numbers as one-hot rows; vectors, and floats to regress on, are blended as they are."""
        if labels.shape[1] > 1 or labels.dtype.kind == "f":
            return labels.astype(np.float32)
        spec, numbers = operand.spec, labels[:, 0].astype(np.int64)
        declared = len(spec.classes or ()) or (isinstance(operand.decoder, Label) and operand.decoder.count)
        if not (count := self.num_classes or (not spec.history.is_mapped and declared) or len(spec.classes or ())):
            raise DataError(f"{type(self).__name__} cannot tell how many classes there are. Pass num_classes=.")
        if len(bad := np.flatnonzero((numbers < 0) | (numbers >= count))):
            reason = f"the label {numbers[bad[0]]} is not one of {count} classes. Mend it, or pass num_classes=."
            raise SampleError(reason, int(draws.indices[bad[0]]), operand.name)
        return np.asarray(numbers[:, None] == np.arange(count), np.float32)


class Mixup(_Mixing, cost=_MIXING):
    """With probability ``prob``, blends each image and ``label`` with another's, by a share from Beta(alpha, alpha).

    ``label`` becomes float32 ``(classes,)``, for ``cross_entropy(..., soft_label=True)``. It needs whole batches, so it
    works under ``pr.DataLoader`` and in ``fetch``. ``num_classes`` is by default the dataset's.

    >>> import paddle_readers as pr
    >>> images, labels = pr.MNIST(pr.sample_data("mnist")).transform(Mixup(0.4)).fetch(range(8))
    >>> labels.shape, bool(np.allclose(labels.sum(axis=1), 1))
    ((8, 10), True)
    """

    def _blend(self, pictures: Pictures, shares: Floats, draws: Draws) -> Floats:
        partner = pictures.pixels[-1].copy()
        for own, share in zip(pictures.pixels, shares.astype(np.float32), strict=True):
            blended = np.multiply(partner, share, dtype=np.result_type(own, np.float32))
            partner[:] = own
            blended += own * (1 - share)
            own[:] = to_dtype(blended, own.dtype)
        return shares


class CutMix(_Mixing, cost=_MIXING):
    """Pastes a box of another image into each, and blends ``label`` by the box's area. The rest is as for ``Mixup``.

    >>> import paddle_readers as pr
    >>> pr.MNIST(pr.sample_data("mnist")).transform(CutMix()).fetch(range(8))[1].shape
    (8, 10)
    """

    def _blend(self, pictures: Pictures, shares: Floats, draws: Draws) -> Floats:
        middles, reach = draws.fork("box").uniform(2), np.sqrt(shares)[:, None] / 2
        starts, stops = (np.rint((middles + side * reach).clip(0, 1) * pictures.size).astype(int) for side in (-1, 1))
        boxes = [(slice(None), *map(slice, start, stop)) for start, stop in zip(starts, stops, strict=True)]
        patches = [pictures.pixels[row - 1][box].copy() for row, box in enumerate(boxes)]
        for own, box, patch in zip(pictures.pixels, boxes, patches, strict=True):
            own[box] = patch
        areas: Floats = (stops - starts).prod(axis=1) / np.prod(pictures.size)
        return areas


def _stacked(operand: Operand, draws: Draws) -> NDArray[Any]:
    if isinstance(operand.values, np.ndarray):
        return operand.values
    arrays = []
    for index, value in zip(draws.indices.tolist(), operand.values, strict=True):
        try:
            arrays.append(to_array(value))
        except DataError as cause:
            raise blame(cause, index, operand.name)  # noqa: B904 (blame sets the cause)
    if len(shapes := {array.shape for array in arrays}) > 1:
        raise DataError(f"Field {operand.name!r} has the shapes {sorted(shapes)[:2]}. Resize it before it is blended.")
    return np.stack(arrays)
