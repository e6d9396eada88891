"""A stream of the rows of Parquet files."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from paddle_readers.core.feeds.parts import START, Read, Stretches
from paddle_readers.core.field import as_decoder
from paddle_readers.core.ops.decode import Decode
from paddle_readers.core.stream import IterableDataset
from paddle_readers.datasets.streams.record_files import RecordFeed, asked_names
from paddle_readers.formats.marks import Mark, Piece
from paddle_readers.formats.parquet.columns import ParquetColumns
from paddle_readers.formats.parquet.footers import SUFFIXES, Footer
from paddle_readers.formats.parquet.groups import RowGroup
from paddle_readers.formats.storage import Files, Location, StorageOptions, find_files
from paddle_readers.schema import Schema, Spec, require_field
from paddle_readers.workers.prefetch import ahead

_GROUPS_AHEAD, _FOOTERS_AHEAD, _FOOTERS_KEPT = 4, 8, 32


class Parquet(IterableDataset):
    """The rows of Parquet files as dicts, from a path, a folder, a glob or a list of them.

    Only ``columns`` are read, if given. Numbers keep their dtype, a list of numbers is an array, a gap is ``None``,
    and other values are Python's objects. Folders such as ``year=2024`` give a column too. ``decoders`` maps a column
    to a decoder or a function; ``pr.decoders.Image`` takes Hugging Face's ``{bytes, path}``. ``shuffle_files`` reads
    the row groups of all files in a new order on each pass, and ``with_key`` puts ``path:row`` first.

    >>> import pandas, pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp(), "pets.parquet")
    >>> pandas.DataFrame({"name": ["cat", "dog"], "kg": [4.5, 20.0]}).to_parquet(path)
    >>> [(pet["name"], float(pet["kg"])) for pet in Parquet(path)]
    [('cat', 4.5), ('dog', 20.0)]
    """

    def __init__(
        self,
        files: Files,
        columns: Sequence[str] | None = None,
        *,
        decoders: Mapping[str, Callable[[Any], Any]] | None = None,
        num_epochs: int | None = 1,
        shuffle_files: bool = False,
        with_key: bool = False,
        storage_options: StorageOptions = None,
    ) -> None:
        found = find_files(files, SUFFIXES, storage_options)
        self._columns = ParquetColumns(found, asked_names(columns))
        for name in decoders or ():
            require_field(name, self._columns.names)
        steps = [Decode(name, as_decoder(decoder)) for name, decoder in (decoders or {}).items()]
        super().__init__(_Rows(shuffle_files, found, with_key, self._columns).for_epochs(num_epochs), steps)

    @property
    def classes(self) -> list[str] | None:
        """The names that Hugging Face's ``ClassLabel`` column numbers; of several, those of ``label`` or the first."""
        found = self._columns.classes
        return list(found.get("label") or next(iter(found.values()))) if found else None


@dataclass(frozen=True, eq=False)
class _Rows(RecordFeed[Location]):
    """A mark's offset is the number of a row group. Shuffled, each row group is a part: a piece of its file."""

    columns: ParquetColumns

    @property
    def column_names(self) -> tuple[str, ...]:
        return self.columns.names

    @property
    def declared(self) -> Schema:
        return super().declared.with_specs({name: Spec(classes=names) for name, names in self.columns.classes.items()})

    @property
    def counting(self) -> object:
        return None

    def scan(self, file: Location, spacing: int) -> Iterator[tuple[Mark, int]]:
        starts = Footer.read(file).starts
        for group, (start, stop) in enumerate(pairwise(starts) if starts[1:] else [(0, 0)]):
            yield Mark(group, start + 1) if group else START, stop - start

    def parts(self) -> Sequence[Any]:
        if not self.shuffles:
            return self.files
        stretches = super().stretches().tolist()
        marks = [None if Mark(*stretch[2:]) == START else Mark(*stretch[2:]) for stretch in stretches]
        bounds = zip(stretches, pairwise([*marks, None]), strict=True)
        return [Piece(self.files[stretch[0]], start, stop) for stretch, (start, stop) in bounds]

    def stretches(self) -> Stretches:
        stretches = np.array(super().stretches())
        if self.shuffles:
            stretches[:, 0], stretches[:, 2:] = np.arange(len(stretches)), START
        return stretches

    def read(self, pieces: Sequence[Piece[Any]], key: int) -> Read:
        with ThreadPoolExecutor(_GROUPS_AHEAD + _FOOTERS_AHEAD, "paddle-readers-parquet") as pool:
            for fetching in ahead(self._fetching(pieces, pool), _GROUPS_AHEAD):
                group = fetching.result()
                for rows, columns in self.columns.read(group):
                    yield self.batch(group.footer.file, rows, columns)

    def _fetching(self, pieces: Sequence[Piece[Any]], pool: ThreadPoolExecutor) -> Iterator[Future[RowGroup]]:
        footer_of = lru_cache(_FOOTERS_KEPT)(lambda file: pool.submit(self.columns.footer_of, file))
        of_files = (piece.part if self.shuffles else piece for piece in pieces)
        for piece, reading in ahead(((piece, footer_of(piece.part)) for piece in of_files), _FOOTERS_AHEAD):
            footer = reading.result()
            groups = range(footer.metadata.num_row_groups)
            for number in groups[piece.start and piece.start.offset : piece.stop and piece.stop.offset]:
                yield pool.submit(RowGroup, footer, number, self.column_names)
