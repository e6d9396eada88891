"""The three loaders that SGN's training code asks for."""

from __future__ import annotations

from functools import cached_property

from paddle_readers.datasets.arrays.ntu import FILE_NAMES, NTUDataset
from paddle_readers.errors import DataError, StrPath, whole_number
from paddle_readers.formats.storage import StorageOptions, existing, is_folder
from paddle_readers.loader.dataloader import DataLoader


class NTUDataLoaders:
    """``NTUDataset`` with ``merge_valid``, behind the methods of SGN's class of this name.

    ``root`` is the folder of ``NTU_CS.h5`` (case 0) and ``NTU_CV.h5`` (case 1), or a file. Training shuffles and drops
    the last short batch; evaluation drops nothing. A split is read when it is first asked for.

    >>> import paddle_readers as pr
    >>> loaders = NTUDataLoaders(pr.sample_data("ntu"), case=1, seg=20)
    >>> skeletons, labels = next(iter(loaders.get_train_loader(32, 0)))
    >>> skeletons.numpy().shape
    (32, 20, 75)
    """

    def __init__(
        self, root: StrPath, case: int = 0, aug: int = 1, seg: int = 30, *, storage_options: StorageOptions = None
    ) -> None:
        if case not in (0, 1):
            raise DataError(f"case is {case!r}, but must be 0 (cross-subject) or 1 (cross-view).")
        root, name = existing(root, storage_options), FILE_NAMES[int(case)]
        if is_folder(root):
            root = existing(root / name)
        elif case and root.name == FILE_NAMES[0]:  # Case 0 is also the default, so it never overrules a file.
            root = existing(root.parent / name)
        self._path, self._aug, self._seg = root, bool(aug), whole_number("seg", seg, 1)
        self._theta = 0.5 if case else None

    @cached_property
    def train_set(self) -> NTUDataset:
        """The training clips, then the validation clips."""
        return self._dataset("train")

    @cached_property
    def val_set(self) -> NTUDataset:
        """The test clips, one draw of each."""
        return self._dataset("valid")

    @cached_property
    def test_set(self) -> NTUDataset:
        """The test clips, five draws of each."""
        return self._dataset("test")

    def get_train_loader(self, batch_size: int, num_workers: int | None = None) -> DataLoader:
        """Return a loader of ``(batch, seg, 75)`` clips and their labels."""
        return DataLoader(self.train_set, batch_size=batch_size, shuffle=True, drop_last=True, num_workers=num_workers)

    def get_val_loader(self, batch_size: int, num_workers: int | None = None) -> DataLoader:
        """Return a loader of ``(batch, seg, 75)`` clips and their labels."""
        return DataLoader(self.val_set, batch_size=batch_size, num_workers=num_workers)

    def get_test_loader(self, batch_size: int, num_workers: int | None = None) -> DataLoader:
        """Return a loader of ``(batch, 5, seg, 75)`` clips and their labels."""
        return DataLoader(self.test_set, batch_size=batch_size, num_workers=num_workers)

    def get_train_size(self) -> int:
        """Return the count of training clips."""
        return len(self.train_set)

    def get_val_size(self) -> int:
        """Return the count of validation clips."""
        return len(self.val_set)

    def get_test_size(self) -> int:
        """Return the count of test clips."""
        return len(self.test_set)

    def _dataset(self, mode: str) -> NTUDataset:
        return NTUDataset(self._path, mode, self._seg, self._aug, self._theta, merge_valid=True)
