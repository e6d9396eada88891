"""A stream of JSON records."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain

from paddle_readers.core.feeds.parts import Read
from paddle_readers.core.stream import IterableDataset
from paddle_readers.datasets.streams.record_files import RecordFeed, asked_names
from paddle_readers.errors import FormatError, warn
from paddle_readers.formats.json_lines.columns import GoodRecords, JSONColumns, LateKey
from paddle_readers.formats.json_lines.files import SUFFIXES, records_of
from paddle_readers.formats.marks import Piece
from paddle_readers.formats.storage import Files, StorageOptions, find_files, reading_ahead
from paddle_readers.formats.text.lines import TextFile
from paddle_readers.workers.cores import thread_count
from paddle_readers.workers.prefetch import ahead

_MOST_THREADS = 4  # Making Python's strings holds the GIL.
_MOST_WARNINGS = 10


class JSONLines(IterableDataset):
    """JSON records as dicts, from files with one on each line or with one array of them, gzipped or not.

    ``columns`` are the keys to deliver; by default, those of the first 128 KiB. A key that a record lacks is ``None``.
    A column of numbers has one dtype, which those first records decide: int64, float32, or float64 if they are too
    large for that. A later number that does not fit is a bad record, unless ``dtypes`` gives its column ``"float32"``,
    ``"float64"`` or ``"object"``. Other values are as ``json.loads`` gives them. ``with_key`` puts ``path:line`` first.

    >>> import pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp(), "pets.jsonl")
    >>> _ = path.write_text('{"name": "cat", "toys": ["ball"]}\\n{"name": "dog"}\\n')
    >>> list(JSONLines(path))
    [{'name': 'cat', 'toys': ['ball']}, {'name': 'dog', 'toys': None}]
    """

    def __init__(
        self,
        files: Files,
        columns: Sequence[str] | None = None,
        *,
        dtypes: Mapping[str, str] | None = None,
        encoding: str | None = None,
        num_epochs: int | None = 1,
        shuffle_files: bool = False,
        with_key: bool = False,
        storage_options: StorageOptions = None,
    ) -> None:
        texts = [TextFile(path, encoding) for path in find_files(files, SUFFIXES, storage_options)]
        found = JSONColumns(texts, asked_names(columns), dtypes or {})
        super().__init__(_Records(shuffle_files, texts, with_key, found).for_epochs(num_epochs))


@dataclass(frozen=True, eq=False)
class _Records(RecordFeed[TextFile]):
    columns: JSONColumns

    @property
    def column_names(self) -> tuple[str, ...]:
        return self.columns.names

    @property
    def counting(self) -> object:
        return self.columns.numbers, self.files[0].given_encoding

    def read(self, pieces: Sequence[Piece[TextFile]], key: int) -> Read:
        threads = thread_count(_MOST_THREADS)
        late: set[str] = set()
        spans = ((piece.part.path, [piece.span]) for piece in pieces)
        blocks = reading_ahead(chain.from_iterable(map(records_of, pieces)), spans)
        with ThreadPoolExecutor(threads, "paddle-readers-json") as parsers:
            for records, parsing in ahead(((one, parsers.submit(self.columns.parse, one)) for one in blocks), threads):
                if records.mark:
                    yield records.mark
                for found in parsing.result():
                    if isinstance(found, GoodRecords):
                        yield self.batch(records.file, found.numbers, found.columns)
                    elif isinstance(found, FormatError):
                        yield found
                    elif found.key not in late and len(late) < _MOST_WARNINGS:
                        late.add(found.key)
                        _warn_of(found)


def _warn_of(late: LateKey) -> None:
    warn(
        f"{late.where}the key {late.key!r:.60} is not in the first records, so it is left out. To read it, give its "
        f"type: dtypes={{{late.key!r:.60}: 'object'}}. To go without it, name the others in columns=."
    )
