"""A stream of WebDataset shards."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from paddle_readers.convert.stacking import for_each
from paddle_readers.core.batch import Batch
from paddle_readers.core.feeds.parts import Read
from paddle_readers.core.field import as_decoder
from paddle_readers.core.ops.decode import Decode
from paddle_readers.core.stream import IterableDataset
from paddle_readers.cost import LIGHT, THREADED, Cost
from paddle_readers.datasets.streams.files import FileFeed
from paddle_readers.decoders import Decoder, Label, Number
from paddle_readers.errors import DataError, FormatError, SampleError, warn
from paddle_readers.formats.marks import Mark, Piece
from paddle_readers.formats.shards.webdataset import find_shards, first_samples, read_parts, usual_suffixes
from paddle_readers.formats.storage import Files, Location, StorageOptions, reading_ahead
from paddle_readers.randomness import Draws
from paddle_readers.schema import Schema

Decoders = Mapping[str, Callable[[bytes], Any] | None]

_CHUNK_SAMPLES, _CHUNK_BYTES = 1024, 2 << 20
_LARGE_SAMPLE_BYTES = 16 << 10


class TarShards(IterableDataset):
    """The samples of WebDataset shards, as dicts with a field for each suffix: ``7.jpg`` and ``7.cls`` are one sample.

    ``files`` may have braces, as in ``train-{000..127}.tar``. A field holds its member's bytes, or what its entry in
    ``decoders`` makes of them: one of ``pr.decoders``, or any function of bytes. Nothing is unpickled. A sample that
    lacks a member is a bad one, unless that entry is ``None``. An entry ``"jpg;png"`` puts either into the field
    ``jpg``. A key is ``path:name``. The other arguments are those of ``CSVDataset``.

    >>> import pathlib, tarfile, tempfile
    >>> folder = pathlib.Path(tempfile.mkdtemp())
    >>> with tarfile.open(folder / "pets-0.tar", "w") as shard:
    ...     for name, text in {"7.txt": "cat", "7.cls": "3"}.items():
    ...         _ = (folder / name).write_text(text)
    ...         shard.add(folder / name, name)
    >>> list(TarShards(folder / "pets-{0..0}.tar", {"cls": Label()}))
    [{'cls': array([3]), 'txt': b'cat'}]
    """

    def __init__(
        self,
        files: Files,
        decoders: Decoders | None = None,
        *,
        num_epochs: int | None = 1,
        shuffle_files: bool = False,
        with_key: bool = False,
        storage_options: StorageOptions = None,
    ) -> None:
        decoders = {} if decoders is None else decoders
        if not isinstance(decoders, Mapping) or not all(isinstance(entry, str) for entry in decoders):
            raise DataError(f'decoders is a dict by suffix, such as {{"cls": Label()}}, not {decoders!r:.60}.')
        shards = find_shards(files, storage_options)
        samples = first_samples(shards)
        fields, chosen = _chosen_fields(decoders, samples)
        if with_key and "key" in fields.values():
            raise DataError("The shards have members with the suffix 'key'. Leave with_key out, which uses that name.")
        # Light work is done on a thousand samples at a time, which large ones would make a burden on memory.
        least = THREADED if sum(samples[0].values()) > _LARGE_SAMPLE_BYTES else LIGHT
        ops = [_decoding(name, chosen, least) for name in dict.fromkeys(fields.values())]
        super().__init__(_Shards(shuffle_files, shards, with_key, fields).for_epochs(num_epochs), ops)


def _chosen_fields(decoders: Decoders, samples: list[dict[str, int]]) -> tuple[dict[str, str], Decoders]:
    """Return the field of each suffix, and the decoders by field."""
    fields: dict[str, str] = {}
    chosen, seen = {}, sorted({suffix for sample in samples for suffix in sample})
    for entry, decoder in decoders.items():
        suffixes = [suffix.strip().lstrip(".").lower() for suffix in entry.split(";")]
        if not fields.keys().isdisjoint(suffixes):
            raise DataError(f"decoders names a suffix twice, the second time in {entry!r}. Keep one entry for it.")
        if decoder is not None and set(seen).isdisjoint(suffixes):
            raise DataError(f"decoders names {entry!r}, but the first samples have the suffixes {seen!r:.200}.")
        fields |= dict.fromkeys(suffixes, suffixes[0])
        chosen[suffixes[0]] = decoder
    return fields | {suffix: suffix for suffix in usual_suffixes(samples) if suffix not in fields}, chosen


class _Member(NamedTuple):
    """A raw value that knows where it is from. Without ``content``, it has a ``fault`` or else it is missing."""

    shard: str
    name: str
    content: bytes | None
    fault: str | None = None


@dataclass(frozen=True, eq=False)
class _Shards(FileFeed[Location]):
    fields: Mapping[str, str]

    @property
    def names(self) -> tuple[str, ...]:
        return ("key",) * self.with_key + tuple(dict.fromkeys(self.fields.values()))

    @property
    def declared(self) -> Schema:
        return Schema(Schema.blank(self.names).specs, "dict", keeps_dicts=True)

    @property
    def counting(self) -> object:
        return sorted(self.fields)

    def read(self, pieces: Sequence[Piece[Location]], key: int) -> Read:
        left_out: list[str] = []
        chunks = (chunk for piece in pieces for chunk in self._chunks(piece, left_out))
        yield from reading_ahead(chunks, [(piece.part, [piece.span]) for piece in pieces])

    def _chunks(self, piece: Piece[Location], left_out: list[str]) -> Read:
        shard, fields, size, last_key = str(piece.part), self.fields, 0, None
        samples: list[tuple[str, dict[str, _Member]]] = []
        members: dict[str, _Member] = {}
        try:
            for part in read_parts(piece, [piece.span]):
                if isinstance(part, Mark):
                    yield from self._batch(shard, samples)
                    yield part
                    continue
                key, suffix, name, content = part
                if key != last_key:
                    if size >= _CHUNK_BYTES or len(samples) == _CHUNK_SAMPLES:
                        yield from self._batch(shard, samples)
                        size = 0
                    last_key, members = key, {}
                if (field := fields.get(suffix)) is None:
                    _warn_once(left_out, shard, name, suffix)
                    continue
                if not members:
                    samples.append((key, members))
                fault = _TWICE if field in members else _LINK if content is None else None
                members[field] = _Member(shard, name, None if fault else content, fault)
                size += len(content or b"")
        except FormatError:
            if samples and samples[-1][1] is members and len(members) < len(set(fields.values())):
                samples.pop()  # The rest of it was lost with the rest of the file.
            yield from self._batch(shard, samples)
            raise
        yield from self._batch(shard, samples)

    def _batch(self, shard: str, samples: list[tuple[str, dict[str, _Member]]]) -> Iterator[Batch]:
        """Yield the samples, if there are any, and empty their list."""
        columns: dict[str, Any] = {"key": [f"{shard}:{key}" for key, _ in samples]} if self.with_key else {}
        for name in self.names[self.with_key :]:
            columns[name] = [members.get(name) or _Member(shard, f"{key}.{name}", None) for key, members in samples]
        if samples:
            samples.clear()
            yield Batch(columns, "dict")


_TWICE = "the sample has two members for this field. Give each sample a name of its own, up to the first dot."
_LINK = "it is a link or a sparse file. Pack it again with tar --dereference --hard-dereference, without --sparse."
_MISSING = (
    "the sample has no such member. Those of one sample must follow one another, as tar --sort=name packs them. "
    "If the field is optional, leave it out with select, or give it the decoder None."
)


def _warn_once(left_out: list[str], shard: str, name: str, suffix: str) -> None:
    if not left_out:
        left_out.append(name)
        warn(
            f"{shard}: {name!r} is left out, as is every member with a suffix that most of the first samples lack. "
            f"To keep such members, add {suffix!r}: None to decoders. If they belong to samples elsewhere in the "
            "shard, pack it again with tar --sort=name."
        )


@dataclass(frozen=True)
class _DecodeMember(Decode):
    """Decodes the members in a field, and names the one that fails."""

    least: Cost
    is_optional: bool

    @property
    def cost(self) -> Cost:
        return self.least | super().cost

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        members = batch.columns[self.field]
        try:
            raws = for_each(self._content, members, draws.indices, self.field)
            if isinstance(self.decoder, Label | Number):
                raws = for_each(_written, raws, draws.indices, self.field)
            return super().apply(batch.replaced({self.field: raws}), draws)
        except SampleError as error:
            member = members[draws.indices.tolist().index(error.index)]
            error.path, error.origin = f"{member.shard}/{member.name}", f"{member.shard}, member {member.name!r}"
            raise

    def _content(self, member: _Member) -> Any:
        if member.content is None and (member.fault or not self.is_optional):
            raise DataError(member.fault or _MISSING)
        return member.content


def _written(content: bytes) -> str:
    """Return a label or a number as the text that it is."""
    return content.decode().removeprefix("\ufeff").strip()


@dataclass(frozen=True)
class _Stored(Decoder, cost=LIGHT):
    """Leaves a member as it is stored."""

    def __call__(self, raw: Any) -> Any:
        return raw


def _decoding(name: str, chosen: Decoders, least: Cost) -> _DecodeMember:
    decoder = chosen.get(name)
    return _DecodeMember(
        name, _Stored() if decoder is None else as_decoder(decoder), least, name in chosen and decoder is None
    )
