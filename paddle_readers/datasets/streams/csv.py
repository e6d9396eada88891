"""A stream of CSV rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from paddle_readers.core.batch import Batch
from paddle_readers.core.feeds.parts import Read
from paddle_readers.core.stream import IterableDataset
from paddle_readers.datasets.streams.files import FileFeed, encodings_of, keys
from paddle_readers.datasets.streams.lines import TextLineDataset
from paddle_readers.formats.columns import Values
from paddle_readers.formats.csv.layout import Header, Options, sniff
from paddle_readers.formats.csv.numbers import is_number
from paddle_readers.formats.csv.reader import Chunk, Results, TypedReader
from paddle_readers.formats.csv.schema import LAYOUT_BYTES, SUFFIXES, Selection, TypedColumns, unique_names
from paddle_readers.formats.marks import Piece
from paddle_readers.formats.storage import Files, Span, StorageOptions, find_files, plain_suffix, reading_ahead
from paddle_readers.formats.text.lines import TextFile
from paddle_readers.workers.cores import thread_count
from paddle_readers.workers.prefetch import ahead

_MOST_THREADS = 4  # More would parse faster than one thread can make tensors.


class CSVDataset(IterableDataset):
    """The rows of CSV files, one scalar for each column, from a path, a folder, a glob or a list of them.

    ``record_defaults`` is TensorFlow's, with one entry for each selected column: ``["None"]``, ``[4.0]`` (float32)
    and ``[0]`` (int32) give type and default, a numpy scalar its own dtype, and a dtype's name a required column.
    Without it, int64, float32 or text is inferred from the first rows. The encoding, the delimiter, the
    ``decimal`` mark and the header are found for each file, unless given. ``num_epochs=None`` is endless, and
    ``with_key`` puts ``path:line`` first.

    >>> import pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp(), "pets.csv")
    >>> _ = path.write_text("name;kg\\ncat;4,5\\ndog;\\n")
    >>> pets = CSVDataset(path, [["None"], [1.0]])
    >>> pets.field_names, [(name, float(kg)) for name, kg in pets]
    (('name', 'kg'), [('cat', 4.5), ('dog', 1.0)])
    """

    def __init__(
        self,
        files: Files,
        record_defaults: Sequence[Any] | None = None,
        *,
        header: Header = "auto",
        field_delim: str | None = None,
        select_cols: Selection | None = None,
        na_value: str = "",
        use_quote_delim: bool = True,
        encoding: str | None = None,
        decimal: str | None = None,
        num_epochs: int | None = 1,
        shuffle_files: bool = False,
        with_key: bool = False,
        storage_options: StorageOptions = None,
    ) -> None:
        options = Options(header, field_delim, use_quote_delim, na_value, decimal)
        self._files = [TextFile(path, encoding) for path in find_files(files, SUFFIXES, storage_options)]
        schema = TypedColumns(self._files, options, record_defaults, select_cols)
        rows = _Rows(shuffle_files, self._files, with_key, schema, na_value)
        super().__init__(rows.for_epochs(num_epochs))

    @property
    def encoding(self) -> str:
        """The encoding that the files are read in; several, separated by commas, if they differ."""
        return encodings_of(self._files)


def open_text_target(target: Files) -> CSVDataset | TextLineDataset:
    """Return the rows of files that are named as CSV or hold a table with numbers, and the lines of others."""
    paths = find_files(target, SUFFIXES)
    if plain_suffix(paths[0]) in SUFFIXES:
        return CSVDataset(paths)
    layout, rows = sniff(TextFile(paths[0]), Options())
    columns = zip(*(row.cells for row in rows), strict=False)
    is_table = layout.width > 1 and any(2 * sum(map(is_number, cells)) > len(cells) for cells in columns)
    return CSVDataset(paths) if is_table else TextLineDataset(paths)


@dataclass(frozen=True, eq=False)
class _Rows(FileFeed[TextFile]):
    table: TypedColumns
    na_value: str
    said: set[object] = field(default_factory=set, repr=False)

    @cached_property
    def names(self) -> tuple[str, ...]:
        # A column that is called "key" keeps its name.
        return unique_names([*self.table.names, "key"])[-1:] * self.with_key + self.table.names

    @property
    def counting(self) -> object:
        return self.table.settings, [file.given_encoding for file in self.files]

    def identity(self) -> list[Any]:
        return [*super().identity(), *self.table.header]

    def read(self, pieces: Sequence[Piece[TextFile]], key: int) -> Read:
        threads = thread_count(_MOST_THREADS)
        spans = [(piece.part.path, _spans(piece)) for piece in pieces]
        with ThreadPoolExecutor(threads, "paddle-readers-csv") as pool:
            started = ((file, pool.submit(part)) for file, part in reading_ahead(self._parts(pieces), spans))
            for file, results in ahead(started, threads):
                for found in results.result():
                    yield self._batch(file, found) if isinstance(found, Chunk) else found

    def _parts(self, pieces: Sequence[Piece[TextFile]]) -> Iterator[tuple[TextFile, Callable[[], Results]]]:
        for piece, located in zip(pieces, self.table.locate([piece.part for piece in pieces]), strict=True):
            for part in TypedReader(*located, self.na_value, self.with_key, self.said).parts(piece):
                yield piece.part, part

    def _batch(self, file: TextFile, chunk: Chunk) -> Batch:
        key: list[Values] = [keys(file.path, chunk.lines.tolist())] if self.with_key else []
        return Batch(dict(zip(self.names, [*key, *chunk.columns], strict=True)))


def _spans(piece: Piece[TextFile]) -> list[Span]:
    """Return the bytes of a piece, after those that show the layout of its file."""
    start, stop = piece.span
    return [(0, LAYOUT_BYTES), (start, stop)] if start > LAYOUT_BYTES else [(0, stop)]
