"""Streams of text lines and binary records."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from paddle_readers.core.batch import Batch
from paddle_readers.core.feeds.parts import START, Read
from paddle_readers.core.stream import IterableDataset
from paddle_readers.datasets.streams.files import FileFeed, encodings_of, keys
from paddle_readers.errors import whole_number
from paddle_readers.formats.arrays.fixed_length import count_records, read_records
from paddle_readers.formats.columns import Values
from paddle_readers.formats.marks import Mark, Piece
from paddle_readers.formats.storage import Files, Location, StorageOptions, find_files, reading_ahead
from paddle_readers.formats.text.lines import UNDECODABLE, TextFile


class TextLineDataset(IterableDataset):
    """The lines of text files, blank ones too, without their ends, in the field ``line``.

    ``skip_header_lines`` are passed over in each file. The other arguments are those of ``CSVDataset``.

    >>> import tempfile
    >>> from pathlib import Path
    >>> path = Path(tempfile.mkdtemp(), "words.txt")
    >>> _ = path.write_text("word\\ncat\\ndog\\n")
    >>> list(TextLineDataset(path, skip_header_lines=1))
    [('cat',), ('dog',)]
    """

    def __init__(
        self,
        files: Files,
        skip_header_lines: int = 0,
        *,
        encoding: str | None = None,
        num_epochs: int | None = 1,
        shuffle_files: bool = False,
        with_key: bool = False,
        storage_options: StorageOptions = None,
    ) -> None:
        first_line = whole_number("skip_header_lines", skip_header_lines, 0) + 1
        self._files = [TextFile(path, encoding) for path in find_files(files, (), storage_options)]
        super().__init__(_Lines(shuffle_files, self._files, with_key, first_line).for_epochs(num_epochs))

    @property
    def encoding(self) -> str:
        """The encoding that the files are read in; several, separated by commas, if they differ."""
        return encodings_of(self._files)


class FixedLengthRecordDataset(IterableDataset):
    """The records of binary files, each uint8 of shape ``(record_bytes,)``, in the field ``record``.

    Each file has ``header_bytes`` before its records and ``footer_bytes`` after them. A key ends with the number of
    the record, from 1. The other arguments are those of ``CSVDataset``.

    >>> import tempfile
    >>> from pathlib import Path
    >>> path = Path(tempfile.mkdtemp(), "pairs.bin")
    >>> _ = path.write_bytes(bytes([9, 1, 2, 3, 4]))
    >>> [record.tolist() for (record,) in FixedLengthRecordDataset(path, 2, header_bytes=1)]
    [[1, 2], [3, 4]]
    """

    def __init__(
        self,
        files: Files,
        record_bytes: int,
        header_bytes: int = 0,
        footer_bytes: int = 0,
        *,
        num_epochs: int | None = 1,
        shuffle_files: bool = False,
        with_key: bool = False,
        storage_options: StorageOptions = None,
    ) -> None:
        sizes = (
            whole_number("record_bytes", record_bytes, 1),
            whole_number("header_bytes", header_bytes, 0),
            whole_number("footer_bytes", footer_bytes, 0),
        )
        paths = find_files(files, [".bin"], storage_options)
        super().__init__(_Records(shuffle_files, paths, with_key, sizes).for_epochs(num_epochs))


@dataclass(frozen=True, eq=False)
class _Lines(FileFeed[TextFile]):
    first_line: int

    @property
    def names(self) -> tuple[str, ...]:
        return ("key", "line") if self.with_key else ("line",)

    @property
    def counting(self) -> object:
        return self.first_line, [file.given_encoding for file in self.files]

    def identity(self) -> list[Any]:
        return [*super().identity(), self.first_line]

    def read(self, pieces: Sequence[Piece[TextFile]], key: int) -> Read:
        yield from reading_ahead(self._lines(pieces), [(piece.part.path, [piece.span]) for piece in pieces])

    def _lines(self, pieces: Sequence[Piece[TextFile]]) -> Read:
        for piece in pieces:
            file = piece.part
            for block in file.blocks_of(piece, first_line=self.first_line):
                if block.mark:
                    yield block.mark
                lines, start = block.lines, 0
                for place in () if block.is_valid else [p for p, line in enumerate(lines) if UNDECODABLE.search(line)]:
                    yield _numbered("line", lines[start:place], file.path, block.line + start, self.with_key)
                    yield file.undecodable(lines[place], block.line + place)
                    start = place + 1
                yield _numbered("line", lines[start:], file.path, block.line + start, self.with_key)


@dataclass(frozen=True, eq=False)
class _Records(FileFeed[Location]):
    sizes: tuple[int, int, int]

    @property
    def names(self) -> tuple[str, ...]:
        return ("key", "record") if self.with_key else ("record",)

    @property
    def counting(self) -> object:
        return self.sizes

    def identity(self) -> list[Any]:
        return [*super().identity(), *self.sizes]

    def scan(self, file: Location, spacing: int) -> Iterator[tuple[Mark, int]]:
        if (count := count_records(file, *self.sizes)) is None or count <= 0:
            yield from super().scan(file, spacing)
            return
        record_bytes, header_bytes, _ = self.sizes
        step = max(spacing // record_bytes, 1)
        for first in range(0, count, step):
            yield Mark(header_bytes + first * record_bytes, first + 1) if first else START, min(step, count - first)

    def read(self, pieces: Sequence[Piece[Location]], key: int) -> Read:
        yield from reading_ahead(self._records(pieces), [(piece.part, [piece.span]) for piece in pieces])

    def _records(self, pieces: Sequence[Piece[Location]]) -> Read:
        for piece in pieces:
            number = piece.start.number if piece.start else 1
            for records in read_records(piece, *self.sizes):
                if isinstance(records, np.ndarray):
                    yield _numbered("record", records, piece.part, number, self.with_key)
                    number += len(records)
                else:
                    yield records


def _numbered(name: str, values: Values, path: Location, first: int, with_key: bool) -> Batch:
    key: dict[str, Values] = {"key": keys(path, range(first, first + len(values)))} if with_key else {}
    return Batch({**key, name: values})
