"""Images in folders, archives and list files."""

from paddle_readers.datasets.images.folders import ImageFolder
from paddle_readers.datasets.images.lists import ImageList, SegmentationList
from paddle_readers.datasets.images.targets import open_image_target

__all__ = ["ImageFolder", "ImageList", "SegmentationList", "open_image_target"]
