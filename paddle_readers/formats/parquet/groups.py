"""Reading some columns of one row group, in few requests and bounded memory."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from paddle_readers.errors import FormatError
from paddle_readers.formats.parquet.footers import Footer, naming_damage

FETCHED_BYTES = 16 << 20
"""A row group up to this size is fetched at once. Of a larger one, about so much is held at a time."""

_GAP_BYTES = 8 << 10  # Columns that lie closer together than this come in one request.
_LEAST_BUFFER = 64 << 10
_BATCH_BYTES, _BATCH_ROWS = 2 << 20, 8192


class RowGroup:
    """Making one fetches and decodes it as far as it is small, so that a thread can do that ahead."""

    def __init__(self, footer: Footer, number: int, names: Sequence[str]) -> None:
        self.footer, self.number = footer, number
        self._names = [name for name in names if name in footer.schema.names]
        group, prefixes = footer.metadata.row_group(number), tuple(f"{name}." for name in self._names)
        chunks = map(group.column, range(group.num_columns))
        self._chunks = [chunk for chunk in chunks if f"{chunk.path_in_schema}.".startswith(prefixes)]
        spans = _joined(sorted(map(_span, self._chunks)))
        self._fetched: dict[int, bytes] = {}
        if spans and sum(stop - start for start, stop in spans) <= FETCHED_BYTES:
            with footer.reopened(spans) as raw:
                for start, stop in spans:
                    raw.seek(start)
                    self._fetched[start] = raw.read(stop - start)
        self._size = sum(max(chunk.total_uncompressed_size, 8 * chunk.num_values) for chunk in self._chunks)
        self.batches: Iterable[pa.RecordBatch] = self._decoded()
        if self._size <= FETCHED_BYTES // 2:
            self.batches, self._fetched = list(self.batches), {}

    @property
    def part(self) -> str:
        """What an error calls it."""
        starts = self.footer.starts
        return f"the row group of rows {starts[self.number] + 1} to {starts[self.number + 1]}"

    def _decoded(self) -> Iterator[pa.RecordBatch]:
        """Yield the rows, a few megabytes at a time."""
        footer, found = self.footer, 0
        rows = footer.starts[self.number + 1] - footer.starts[self.number]
        batch_rows = min(_BATCH_BYTES * rows // (self._size + 1) + 1, _BATCH_ROWS)
        buffer = 0 if self._fetched else max(FETCHED_BYTES // (len(self._chunks) + 1), _LEAST_BUFFER)
        with _Source(footer, self._fetched) as source, naming_damage(footer.file, self.part):
            # Arrow's own threads stay out of it: one that waits for the GIL can hang the program's exit.
            file = pq.ParquetFile(
                source, metadata=footer.metadata, buffer_size=buffer, pre_buffer=False, page_checksum_verification=True
            )
            for batch in file.iter_batches(batch_rows, [self.number], self._names, use_threads=False):
                found += batch.num_rows
                yield batch
        if found != rows:
            raise FormatError(f"{self.part} is damaged: it has {found} rows. Copy or write it again.", footer.file)


class _Source(io.RawIOBase):
    """A file for Arrow, which is opened only for bytes that were not fetched."""

    def __init__(self, footer: Footer, fetched: dict[int, bytes]) -> None:
        self._footer, self._fetched, self._position = footer, fetched, 0
        self._raw: BinaryIO | None = None

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        # Arrow looks for the end only to bound its reads, and it notices a short one anyway.
        self._position = offset + (0, self._position, 1 << 62)[whence]
        return self._position

    def read(self, size: int = -1) -> Any:
        start, self._position = self._position, self._position + size
        for first, data in self._fetched.items():
            if first <= start and start + size <= first + len(data):
                return memoryview(data)[start - first : start - first + size]
        self._raw = self._raw or self._footer.reopened()
        self._raw.seek(start)
        return self._raw.read(size)

    def close(self) -> None:
        if self._raw is not None:
            self._raw.close()
        super().close()


def _span(chunk: pq.ColumnChunkMetaData) -> tuple[int, int]:
    start = min(chunk.dictionary_page_offset or chunk.data_page_offset, chunk.data_page_offset)
    return max(start, 0), max(start, 0) + max(chunk.total_compressed_size, 0)


def _joined(spans: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    joined: list[tuple[int, int]] = []
    for start, stop in spans:
        if joined and start - joined[-1][1] <= _GAP_BYTES:
            start = joined.pop()[0]
        joined.append((start, stop))
    return joined
