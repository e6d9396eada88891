"""Any arrays of an HDF5 file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from paddle_readers.core.dataset import Dataset
from paddle_readers.core.field import Field
from paddle_readers.errors import DataError, FormatError, StrPath
from paddle_readers.formats.arrays.hdf5 import HDF5Column
from paddle_readers.formats.storage import StorageOptions, existing
from paddle_readers.schema import require_field


class HDF5Dataset(Dataset):
    """One field for each of ``keys``, read only when it is asked for, and safely from any thread or process.

    Arrays keep their dtype, and strings are ``str``, or ``bytes`` if they are not UTF-8. ``roles``, such as
    ``{"x": "image"}``, lets transforms find fields.

    >>> import paddle_readers as pr
    >>> clips = HDF5Dataset(pr.sample_data("ntu"), ["x", "y"])
    >>> clips.field_names, clips[0][0].shape
    (('x', 'y'), (300, 150))
    """

    def __init__(
        self,
        path: StrPath,
        keys: str | Sequence[str],
        *,
        roles: Mapping[str, str] | None = None,
        storage_options: StorageOptions = None,
    ) -> None:
        path, roles = existing(path, storage_options), roles or {}
        names = [keys] if isinstance(keys, str) else list(keys)
        if not names or not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
            raise DataError(f'keys must name one or more arrays, each once, such as ["x", "y"]; got {keys!r}.')
        for name in roles:
            require_field(name, names)
        columns = {name: HDF5Column(path, name) for name in names}
        lengths = {name: len(column) for name, column in columns.items()}
        if len(set(lengths.values())) > 1:
            raise FormatError(f"the arrays differ in length: {lengths}. Each needs one row for each sample.", path)
        super().__init__({name: Field(column, role=roles.get(name)) for name, column in columns.items()})
