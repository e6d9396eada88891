"""What is known of a Parquet file without reading its rows."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, takewhile
from typing import Any, BinaryIO
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from paddle_readers.errors import FormatError
from paddle_readers.formats.storage import Location, Span, Stamp, changed, open_raw, stamp_of

SUFFIXES = (".parquet", ".parq", ".pq")

_MAGIC = b"PAR1"
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True, eq=False)
class Footer:
    """A file's row groups, the columns that it stores, and what pandas or Hugging Face noted about them."""

    file: Location
    metadata: pq.FileMetaData
    schema: pa.Schema
    stamp: Stamp

    @classmethod
    def read(cls, file: Location) -> Footer:
        with open_raw(file) as raw:
            try:
                with naming_damage(file, "its footer"):
                    metadata = pq.read_metadata(raw)
                    return cls(file, metadata, metadata.schema.to_arrow_schema(), stamp_of(raw))
            except FormatError:
                raw.seek(0)
                if (start := raw.read(20)).startswith(_MAGIC):
                    raise
        if start.startswith(b"version https://git"):
            raise FormatError("this is only Git LFS's pointer to a file. Fetch it with `git lfs pull`.", file)
        what = f"it starts with {start!r}" if start else "it is empty"
        raise FormatError(f"this is not a Parquet file: {what}. Is it the right file?", file)

    def reopened(self, spans: Sequence[Span] = ()) -> BinaryIO:
        """Open the file, which must still be the one that this footer describes."""
        with ExitStack() as on_failure:
            if stamp_of(raw := on_failure.enter_context(open_raw(self.file, spans))) != self.stamp:
                raise changed(self.file)
            on_failure.pop_all()
        return raw

    @cached_property
    def starts(self) -> list[int]:
        """How many rows come before each row group, and then the number of all."""
        groups = map(self.metadata.row_group, range(self.metadata.num_row_groups))
        return list(accumulate((group.num_rows for group in groups), initial=0))

    @cached_property
    def ranges(self) -> dict[str, range]:
        """A named index of evenly spaced numbers, of which pandas stores only the bounds."""
        indexes = [index for index in self._notes(b"pandas").get("index_columns", ()) if isinstance(index, dict)]
        named = {str(one["name"]): range(one["start"], one["stop"], one["step"]) for one in indexes if one.get("name")}
        # Whoever cuts a table into several files copies the note into each.
        return {name: numbers for name, numbers in named.items() if len(numbers) == self.starts[-1]}

    @cached_property
    def classes(self) -> dict[str, tuple[str, ...]]:
        """The names that each of Hugging Face's ``ClassLabel`` columns numbers."""
        return {name: tuple(feature.get("names", ())) for name, feature in self._features("ClassLabel").items()}

    @property
    def pictures(self) -> list[str]:
        """Hugging Face's ``Image`` columns."""
        return list(self._features("Image"))

    def is_row_number(self, name: str) -> bool:
        """Tell whether a column holds only the numbers that pandas gave its rows."""
        return bool(re.fullmatch(r"__index_level_\d+__", name)) and pa.types.is_integer(self.schema.field(name).type)

    def _features(self, kind: str) -> dict[str, dict[str, Any]]:
        features = self._notes(b"huggingface").get("info", {}).get("features") or {}
        stored = ((name, features.get(name)) for name in self.schema.names)
        return {name: one for name, one in stored if isinstance(one, dict) and one.get("_type") == kind}

    def _notes(self, writer: bytes) -> dict[str, Any]:
        with naming_damage(self.file, "its footer"):
            return dict(json.loads((self.schema.metadata or {}).get(writer, b"{}")))


@contextmanager
def naming_damage(file: Location, part: str) -> Iterator[None]:
    """Turn Arrow's complaints about some part of a file into a ``FormatError``."""
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError, OverflowError, json.JSONDecodeError) as error:
        if isinstance(error, OSError) and (error.errno or type(error) is not OSError):
            raise  # The storage has failed; Arrow's own are plain ones without a number.
        reason = f"{part} is damaged or cut short ({str(error).strip():.200}). Copy or write the file again."
        raise FormatError(reason, file) from error


def partition_of(file: Location) -> dict[str, str | None]:
    """Return what the folders right above a file say, as ``year=2024/city=Xi%27an/0.parquet`` does."""
    folders = re.split(r"[/\\]", str(file))[-2::-1]
    pairs = [folder.split("=", 1) for folder in takewhile(lambda folder: "=" in folder[1:], folders)]
    return {unquote(name): None if value == _NO_PARTITION else unquote(value) for name, value in reversed(pairs)}


def partition_types(files: Sequence[Location]) -> dict[str, pa.DataType]:
    """Return each partition's type: whole numbers if all its folders have such, written plainly, or else text."""
    are_numbers: dict[str, bool] = {}
    for file in files:
        for name, value in partition_of(file).items():
            is_number = value is None or re.fullmatch(r"0|-?[1-9][0-9]{0,17}", value) is not None
            are_numbers[name] = are_numbers.get(name, True) and is_number
    return {name: pa.int64() if is_number else pa.string() for name, is_number in are_numbers.items()}
