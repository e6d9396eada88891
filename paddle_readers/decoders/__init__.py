"""Decoders: small frozen objects that turn raw values into arrays."""

from paddle_readers.decoders.array import Array
from paddle_readers.decoders.base import Decoder
from paddle_readers.decoders.image import Image
from paddle_readers.decoders.mask import Joints, Mask
from paddle_readers.decoders.scalars import Label, Number, Text
from paddle_readers.schema import Spec

__all__ = ["Array", "Decoder", "Image", "Joints", "Label", "Mask", "Number", "Spec", "Text"]
