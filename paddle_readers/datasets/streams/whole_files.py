"""A stream of whole files."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from paddle_readers.convert.stacking import for_each
from paddle_readers.core.batch import Batch
from paddle_readers.core.feeds.parts import Read
from paddle_readers.core.field import as_decoder
from paddle_readers.core.ops.decode import Decode
from paddle_readers.core.stream import IterableDataset
from paddle_readers.cost import LIGHT, THREADED, Cost
from paddle_readers.datasets.streams.files import FileFeed
from paddle_readers.errors import DataError, SampleError
from paddle_readers.formats.columns import Values
from paddle_readers.formats.inflating import read_whole
from paddle_readers.formats.marks import Piece
from paddle_readers.formats.storage import (
    IMAGE_SUFFIXES,
    Files,
    Location,
    StorageOptions,
    Url,
    find_files,
    in_parallel,
    passing_over,
)
from paddle_readers.randomness import Draws, Indices


class WholeFileDataset(IterableDataset):
    """One sample for each file, in the field ``content``: its bytes, or what ``decoder`` makes of them.

    ``decoder`` is one of ``pr.decoders``, such as ``Image(size=(224, 224))``, or any function of bytes. A key is the
    file's path. The other arguments are those of ``CSVDataset``.

    >>> import tempfile
    >>> from pathlib import Path
    >>> path = Path(tempfile.mkdtemp(), "note.txt")
    >>> _ = path.write_bytes(b"hello")
    >>> list(WholeFileDataset(path.parent))
    [(b'hello',)]
    """

    def __init__(
        self,
        files: Files,
        decoder: Callable[[bytes], Any] | None = None,
        *,
        num_epochs: int | None = 1,
        shuffle_files: bool = False,
        with_key: bool = False,
        storage_options: StorageOptions = None,
    ) -> None:
        contents = _ReadAndDecode("content", as_decoder(decoder))
        suffixes = IMAGE_SUFFIXES if getattr(decoder, "role", None) in ("image", "mask") else ()
        paths = find_files(files, suffixes, storage_options)
        # The source gives only paths, so that files are read by the workers, and by one rank alone.
        super().__init__(_Paths(shuffle_files, paths, with_key).for_epochs(num_epochs), (contents,))


@dataclass(frozen=True, eq=False)
class _Paths(FileFeed[Location]):
    reading = LIGHT
    counting = None
    has_lanes = False  # Every rank can list the paths, and only one reads each file.

    def signature(self) -> list[Any]:
        return [len(self.files)]  # There may be millions, too many to look at in each epoch.

    @property
    def names(self) -> tuple[str, ...]:
        return ("key", "content") if self.with_key else ("content",)

    def read(self, pieces: Sequence[Piece[Location]], key: int) -> Read:
        paths = [piece.part for piece in pieces]
        names: dict[str, Values] = {"key": list(map(str, paths))} if self.with_key else {}
        yield Batch({**names, "content": paths})


class _ReadAndDecode(Decode):
    """Decodes the files whose paths are in a field, and names the file that fails."""

    @property
    def cost(self) -> Cost:
        return THREADED | super().cost

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        paths = batch.columns[self.field]
        try:
            contents = _read_files(paths, draws.indices, self.field)
            return super().apply(batch.replaced({self.field: contents}), draws)
        except SampleError as error:
            error.path = error.origin = str(paths[draws.indices.tolist().index(error.index)])
            raise


def _read_files(paths: Any, ids: Indices, field: str) -> list[bytes]:
    if any(isinstance(path, Url) for path in paths):
        with passing_over(OSError, DataError):  # They are read one at a time, below, to find the file at fault.
            return in_parallel(read_whole, paths)
    return for_each(read_whole, paths, ids, field)
