"""Transforms: augmentation of whole batches, with keyed random numbers."""

from paddle_readers.transforms.base import Transform

__all__ = ["Transform"]
