"""Datasets, readers and a fast, dependable DataLoader for PaddlePaddle.

>>> import paddle_readers as pr
>>> digits = pr.MNIST(pr.sample_data("mnist"))
>>> images, labels = next(iter(pr.DataLoader(digits, batch_size=100, shuffle=True)))
>>> images.numpy().shape
(100, 1, 28, 28)
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

__version__ = "0.1.0"

# Each name is imported on first use, so that `--help` and `migrate` start without Paddle.
_SUBPACKAGES = ("decoders", "fluid", "reader", "transforms")
_HOMES = {
    "CSVDataset": "datasets.csv",
    "DataError": "errors",
    "DataLoader": "loader.dataloader",
    "Dataset": "core.dataset",
    "Field": "core.field",
    "FixedLengthRecordDataset": "datasets.records",
    "FormatError": "errors",
    "GeneratorDataset": "datasets.generator",
    "HDF5Dataset": "datasets.hdf5",
    "ImageFolder": "datasets.images",
    "ImageList": "datasets.images",
    "IterableDataset": "core.stream",
    "MNIST": "datasets.mnist",
    "NTUDataLoaders": "loader.ntu",
    "NTUDataset": "datasets.ntu",
    "SampleError": "errors",
    "SegmentationList": "datasets.images",
    "TableDataset": "datasets.table",
    "TextLineDataset": "datasets.records",
    "WeightDataset": "datasets.weight",
    "WholeFileDataset": "datasets.records",
    "WorkerError": "errors",
    "batch": "reader.decorators",
    "check": "diagnose.check",
    "decode_csv": "formats.decode_csv",
    "from_reader": "reader.adapters",
    "get_worker_info": "core.worker_info",
    "pad_collate": "loader.padding",
    "sample_data": "datasets.samples",
    "to_arrays": "convert.arrays",
    "to_reader": "reader.adapters",
    "to_tensors": "convert.tensors",
    "to_tuples": "convert.arrays",
}

if not _TYPE_CHECKING:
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
