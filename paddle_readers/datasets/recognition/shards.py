"""Telling shards from other tar files, and the decoders with which the commands read them."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

from paddle_readers.cost import LIGHT
from paddle_readers.datasets.streams.tar_shards import TarShards
from paddle_readers.decoders import Array, Decoder, Image, Label, Text
from paddle_readers.errors import FormatError
from paddle_readers.formats.shards.webdataset import find_shards, first_samples, usual_suffixes
from paddle_readers.formats.storage import IMAGE_SUFFIXES, Files, StorageOptions, plain_suffix

_MOST_SUFFIXES = 32


@dataclass(frozen=True)
class _JSONText(Decoder, cost=LIGHT):
    """Text that is valid JSON. It stays text, since its values need not be alike from sample to sample."""

    def __call__(self, raw: Any) -> str:
        text: str = raw.decode("utf-8-sig")
        json.loads(text)
        return text


_DECODERS: dict[str, Decoder] = {
    **dict.fromkeys((suffix[1:] for suffix in IMAGE_SUFFIXES), Image()),
    **dict.fromkeys(("cls", "cls2"), Label()),
    **dict.fromkeys(("txt", "text", "transcript"), Text()),
    **dict.fromkeys(("json", "jsn"), _JSONText()),
    "npy": Array(),
}


def open_shard_target(files: Files, storage_options: StorageOptions = None) -> TarShards | None:
    """Return the shards in a file, folder, glob or brace pattern, decoded by their suffixes; ``None`` for other data.

    In shards, most samples have the same two or more members. In a tar of class folders, each picture stands alone.
    A tar of pictures that lie beside their annotation files looks like a shard, so ask for those formats first.
    """
    try:
        shards = find_shards(files, storage_options)
        if not all(plain_suffix(shard) in (".tar", ".tgz") for shard in shards):
            return None
        samples = first_samples(shards)
    except (FormatError, FileNotFoundError):
        return None
    usual = usual_suffixes(samples)
    decoders = {suffix: _DECODERS.get(suffix.rpartition(".")[2]) for suffix in usual}
    are_numbered = all(isinstance(decoders[suffix], Image) for suffix in usual) and any(s[:1].isdigit() for s in usual)
    are_grouped = 2 * sum(len(sample) > 1 for sample in samples) > len(samples)
    if not are_grouped or are_numbered or len(usual) > _MOST_SUFFIXES:  # Numbered as cat.0.jpg and cat.1.jpg are.
        return None
    pictures = [{suffix for suffix in sample if f".{suffix}" in IMAGE_SUFFIXES} for sample in samples]
    if max(map(len, pictures)) == 1:  # One picture for each sample, in whichever format.
        seen = sorted(set().union(*pictures))
        either = ";".join(dict.fromkeys([*seen, *(suffix[1:] for suffix in IMAGE_SUFFIXES)]))
        decoders = {either: Image(), **{suffix: one for suffix, one in decoders.items() if suffix not in seen}}
    return TarShards(shards, {suffix: one for suffix, one in decoders.items() if one}, storage_options=storage_options)
