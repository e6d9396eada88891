"""Transforms: augmentation of whole batches, with keyed random numbers."""

from paddle_readers.randomness import Draws
from paddle_readers.transforms.affine import RandomAffine, RandomPerspective, RandomRotation
from paddle_readers.transforms.albumentations import Albumentations
from paddle_readers.transforms.base import Operand, Transform
from paddle_readers.transforms.color import ColorJitter, GaussianBlur, Grayscale
from paddle_readers.transforms.crop import CenterCrop, Pad, RandomCrop
from paddle_readers.transforms.erase import RandomErasing
from paddle_readers.transforms.flip import RandomHorizontalFlip, RandomVerticalFlip
from paddle_readers.transforms.mixing import CutMix, Mixup
from paddle_readers.transforms.normalize import Normalize
from paddle_readers.transforms.randaugment import RandAugment
from paddle_readers.transforms.resize import RandomResizedCrop, RandomScale, Resize
from paddle_readers.transforms.skeleton import RandomRotation3D, SampleSegments, SplitBodies

__all__ = [
    "Albumentations",
    "CenterCrop",
    "ColorJitter",
    "CutMix",
    "Draws",
    "GaussianBlur",
    "Grayscale",
    "Mixup",
    "Normalize",
    "Operand",
    "Pad",
    "RandAugment",
    "RandomAffine",
    "RandomCrop",
    "RandomErasing",
    "RandomHorizontalFlip",
    "RandomPerspective",
    "RandomResizedCrop",
    "RandomRotation",
    "RandomRotation3D",
    "RandomScale",
    "RandomVerticalFlip",
    "Resize",
    "SampleSegments",
    "SplitBodies",
    "Transform",
]
