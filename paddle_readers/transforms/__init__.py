"""Transforms: augmentation of whole batches, with keyed random numbers."""

from paddle_readers.randomness import Draws
from paddle_readers.transforms.base import Operand, Transform
from paddle_readers.transforms.color import ColorJitter, Normalize
from paddle_readers.transforms.crop import CenterCrop, RandomCrop
from paddle_readers.transforms.flip import RandomHorizontalFlip
from paddle_readers.transforms.resize import RandomResizedCrop, Resize
from paddle_readers.transforms.rotate import RandomRotation
from paddle_readers.transforms.skeleton import RandomRotation3D, SampleSegments, SplitBodies

__all__ = [
    "CenterCrop",
    "ColorJitter",
    "Draws",
    "Normalize",
    "Operand",
    "RandomCrop",
    "RandomHorizontalFlip",
    "RandomResizedCrop",
    "RandomRotation",
    "RandomRotation3D",
    "Resize",
    "SampleSegments",
    "SplitBodies",
    "Transform",
]
