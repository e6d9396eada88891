"""The stream of records that some files hold, going by their names."""

from __future__ import annotations

from collections import defaultdict
from os import fspath
from os.path import splitext

from paddle_readers.core.stream import IterableDataset
from paddle_readers.datasets.recognition.shards import open_shard_target
from paddle_readers.datasets.streams.json_lines import JSONLines
from paddle_readers.datasets.streams.parquet import Parquet
from paddle_readers.decoders.image import Image
from paddle_readers.errors import StrPath
from paddle_readers.formats.annotations.signs import sign_of_file
from paddle_readers.formats.json_lines import files as json_files
from paddle_readers.formats.parquet import footers
from paddle_readers.formats.shards.webdataset import find_shards
from paddle_readers.formats.storage import IMAGE_SUFFIXES, Location, plain_suffix

_KINDS = {
    **dict.fromkeys((*IMAGE_SUFFIXES, ".csv", ".tsv"), "other"),
    **dict.fromkeys((".txt", ".data", ".dat"), "text"),
    **dict.fromkeys((".tar", ".tgz"), "shards"),
    **dict.fromkeys(footers.SUFFIXES, "Parquet"),
    **dict.fromkeys(json_files.SUFFIXES, "JSON"),
}


def open_record_target(target: StrPath) -> IterableDataset | None:
    """Return the records in a file, or in a folder or pattern in which those outnumber pictures, tables and texts."""
    files: dict[str, list[Location]] = defaultdict(list, other=[], JSON=[])
    try:
        for file in find_shards(target, suffixes=_KINDS):
            if kind := _KINDS.get(plain_suffix(file)):
                files[kind].append(file)
    except FileNotFoundError:
        return None
    if "Parquet" in files or "shards" in files:
        files["JSON"] = files["text"] = []  # Those describe the data, as dataset_info.json does.
    described = {splitext(file)[0] for file in files["other"]}  # So does 1.json beside 1.jpg.
    files["JSON"] = [file for file in files["JSON"] if fspath(file).removesuffix(".json") not in described]
    kind, found = max(files.items(), key=lambda item: len(item[1]))  # The first wins a tie.
    if kind == "Parquet":
        return Parquet(found, decoders=dict.fromkeys(footers.Footer.read(found[0]).pictures, Image()))
    if kind == "JSON":
        found = [file for file in found if plain_suffix(file) != ".json"] or found
        sign = sign_of_file(found[0])
        return JSONLines(found) if plain_suffix(found[0]) != ".json" or (sign and sign.kind == "records") else None
    return open_shard_target(found) if kind == "shards" else None
