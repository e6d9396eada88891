"""Images in folders, archives, list files and tables."""

from paddle_readers.datasets.images.folders import ImageFolder
from paddle_readers.datasets.images.lists import ImageList
from paddle_readers.datasets.images.segmentation import SegmentationList
from paddle_readers.datasets.images.tables import ImageTable
from paddle_readers.datasets.images.targets import open_image_target
from paddle_readers.datasets.images.unlabelled import Images

__all__ = ["ImageFolder", "ImageList", "ImageTable", "Images", "SegmentationList", "open_image_target"]
