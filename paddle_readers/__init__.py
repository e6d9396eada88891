"""Datasets, readers and a fast, dependable DataLoader for PaddlePaddle.

>>> import paddle_readers as pr
>>> digits = pr.MNIST(pr.sample_data("mnist"))
>>> images, labels = next(iter(pr.DataLoader(digits, batch_size=100, shuffle=True)))
>>> images.numpy().shape
(100, 1, 28, 28)
"""

import zlib as _zlib  # noqa: F401  If Paddle 2.6 loads first, with its own zlib, reading a compressed file crashes.
from importlib import import_module as _import_module
from typing import TYPE_CHECKING

__version__ = "0.3.0"

# Each name is imported on first use, so that `--help` and `migrate` start without Paddle.
_SUBPACKAGES = ("decoders", "fluid", "reader", "transforms")
_HOMES = {
    "COCO": "datasets.annotated.coco",
    "CSVDataset": "datasets.streams.csv",
    "DataError": "errors",
    "DataLoader": "loader.dataloader",
    "Dataset": "core.dataset",
    "Field": "core.field",
    "FixedLengthRecordDataset": "datasets.streams.lines",
    "FormatError": "errors",
    "GeneratorDataset": "datasets.mindspore.dataset",
    "HDF5Dataset": "datasets.arrays.hdf5",
    "ImageFolder": "datasets.images",
    "ImageList": "datasets.images",
    "ImageTable": "datasets.images",
    "Images": "datasets.images",
    "IterableDataset": "core.stream",
    "JSONLines": "datasets.streams.json_lines",
    "LabelMe": "datasets.annotated.labelme",
    "MNIST": "datasets.arrays.mnist",
    "NTUDataLoaders": "loader.ntu",
    "NTUDataset": "datasets.arrays.ntu",
    "OCRDetection": "datasets.annotated.ocr",
    "OCRRecognition": "datasets.annotated.ocr",
    "Parquet": "datasets.streams.parquet",
    "SampleError": "errors",
    "SegmentationList": "datasets.images",
    "Source": "core.feeds.source",
    "StorageError": "errors",
    "TableDataset": "datasets.tables.table",
    "TarShards": "datasets.streams.tar_shards",
    "TextLineDataset": "datasets.streams.lines",
    "TextList": "datasets.tables.text_list",
    "VOC": "datasets.annotated.voc",
    "WeightDataset": "datasets.images.weight",
    "WholeFileDataset": "datasets.streams.whole_files",
    "WorkerError": "errors",
    "YOLO": "datasets.annotated.yolo",
    "as_dataset": "core.combining",
    "batch": "reader.decorators",
    "check": "diagnose.check",
    "concat": "core.combining",
    "decode_csv": "formats.csv.tensorflow",
    "export": "exporting.export",
    "from_reader": "reader.adapters",
    "get_worker_info": "core.worker_info",
    "mix": "core.combining",
    "pad_collate": "convert.padding",
    "sample_data": "datasets.samples.catalogue",
    "to_arrays": "convert.arrays",
    "to_reader": "reader.adapters",
    "to_tensors": "convert.tensors",
    "to_tuples": "convert.arrays",
}

if TYPE_CHECKING:  # The same names, for editors and type checkers.
    from paddle_readers import decoders as decoders
    from paddle_readers import fluid as fluid
    from paddle_readers import reader as reader
    from paddle_readers import transforms as transforms
    from paddle_readers.convert.arrays import to_arrays as to_arrays
    from paddle_readers.convert.arrays import to_tuples as to_tuples
    from paddle_readers.convert.padding import pad_collate as pad_collate
    from paddle_readers.convert.tensors import to_tensors as to_tensors
    from paddle_readers.core.combining import as_dataset as as_dataset
    from paddle_readers.core.combining import concat as concat
    from paddle_readers.core.combining import mix as mix
    from paddle_readers.core.dataset import Dataset as Dataset
    from paddle_readers.core.feeds.source import Source as Source
    from paddle_readers.core.field import Field as Field
    from paddle_readers.core.stream import IterableDataset as IterableDataset
    from paddle_readers.core.worker_info import get_worker_info as get_worker_info
    from paddle_readers.datasets.annotated.coco import COCO as COCO
    from paddle_readers.datasets.annotated.labelme import LabelMe as LabelMe
    from paddle_readers.datasets.annotated.ocr import OCRDetection as OCRDetection
    from paddle_readers.datasets.annotated.ocr import OCRRecognition as OCRRecognition
    from paddle_readers.datasets.annotated.voc import VOC as VOC
    from paddle_readers.datasets.annotated.yolo import YOLO as YOLO
    from paddle_readers.datasets.arrays.hdf5 import HDF5Dataset as HDF5Dataset
    from paddle_readers.datasets.arrays.mnist import MNIST as MNIST
    from paddle_readers.datasets.arrays.ntu import NTUDataset as NTUDataset
    from paddle_readers.datasets.images import ImageFolder as ImageFolder
    from paddle_readers.datasets.images import ImageList as ImageList
    from paddle_readers.datasets.images import Images as Images
    from paddle_readers.datasets.images import ImageTable as ImageTable
    from paddle_readers.datasets.images import SegmentationList as SegmentationList
    from paddle_readers.datasets.images.weight import WeightDataset as WeightDataset
    from paddle_readers.datasets.mindspore.dataset import GeneratorDataset as GeneratorDataset
    from paddle_readers.datasets.samples.catalogue import sample_data as sample_data
    from paddle_readers.datasets.streams.csv import CSVDataset as CSVDataset
    from paddle_readers.datasets.streams.json_lines import JSONLines as JSONLines
    from paddle_readers.datasets.streams.lines import FixedLengthRecordDataset as FixedLengthRecordDataset
    from paddle_readers.datasets.streams.lines import TextLineDataset as TextLineDataset
    from paddle_readers.datasets.streams.parquet import Parquet as Parquet
    from paddle_readers.datasets.streams.tar_shards import TarShards as TarShards
    from paddle_readers.datasets.streams.whole_files import WholeFileDataset as WholeFileDataset
    from paddle_readers.datasets.tables.table import TableDataset as TableDataset
    from paddle_readers.datasets.tables.text_list import TextList as TextList
    from paddle_readers.diagnose.check import check as check
    from paddle_readers.errors import DataError as DataError
    from paddle_readers.errors import FormatError as FormatError
    from paddle_readers.errors import SampleError as SampleError
    from paddle_readers.errors import StorageError as StorageError
    from paddle_readers.errors import WorkerError as WorkerError
    from paddle_readers.exporting.export import export as export
    from paddle_readers.formats.csv.tensorflow import decode_csv as decode_csv
    from paddle_readers.loader.dataloader import DataLoader as DataLoader
    from paddle_readers.loader.ntu import NTUDataLoaders as NTUDataLoaders
    from paddle_readers.reader.adapters import from_reader as from_reader
    from paddle_readers.reader.adapters import to_reader as to_reader
    from paddle_readers.reader.decorators import batch as batch
else:
    __all__ = [*_HOMES, *_SUBPACKAGES]

    def __getattr__(name: str) -> object:
        if name in _SUBPACKAGES:
            return _import_module(f"{__name__}.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(_import_module(f"{__name__}.{_HOMES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return sorted(__all__)
