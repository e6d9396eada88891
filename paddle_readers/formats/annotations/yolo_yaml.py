"""The ``data.yaml`` of Ultralytics, which names a dataset's classes and where its splits are."""

from __future__ import annotations

import posixpath
import re
from dataclasses import dataclass
from typing import Any

import yaml

from paddle_readers.errors import FormatError
from paddle_readers.formats.annotations.volume import Volume
from paddle_readers.formats.text.lines import read_lines

MAX_YAML_BYTES = 256 << 10
MAX_YAML_DEPTH = 16
SUFFIXES = (".yaml", ".yml")

_USUAL_NAMES = ("data.yaml", "data.yml", "dataset.yaml", "dataset.yml")
_OWN_KEY = re.compile(rb"""^(?:\xef\xbb\xbf)?[ {]*["']?names["']? *:""", re.MULTILINE)
_SPLITS = ("train", "val", "valid", "validation", "test", "minival")
_NOTHING = ("", "~", "null", "Null", "NULL", "None")


@dataclass(frozen=True)
class Config:
    """What the file ``name`` says. ``keypoints`` counts the numbers that follow a box."""

    name: str
    path: str | None
    splits: dict[str, list[str]]
    classes: list[Any] | None
    keypoints: int


def configs_in(volume: Volume, folder: str) -> list[str]:
    """Return the file with the usual name in a folder, or else all YAML files there that name classes."""
    files = [posixpath.join(folder, file) for file in volume.files(folder) if file.lower().endswith(SUFFIXES)]
    usual = [file for file in files if posixpath.basename(file).lower() in _USUAL_NAMES]
    return usual[:1] or [file for file in files if _OWN_KEY.search(volume.read(file))]


def read_config(volume: Volume, name: str, encoding: str | None) -> Config:
    """Read such a file. Its other keys, ``download`` among them, are never looked at."""
    volume.read(name, MAX_YAML_BYTES)
    text = "\n".join(read_lines(volume.location(name), encoding).lines)
    try:
        keys = {key: value for key, value in _load(text).items() if value not in _NOTHING}
        path = _texts(keys, "path")[0] if "path" in keys else None
        splits = {key: _texts(keys, key) for key in _SPLITS if keys.get(key)}
        return Config(name, path, splits, _classes(keys), _keypoints(keys))
    except FormatError as error:
        raise FormatError(error.reason, volume.path(name), error.line) from None


def _load(text: str) -> dict[str, Any]:
    """BaseLoader builds only text, lists and dicts, so that a class called ``no`` or ``010`` also keeps its name."""
    try:
        depth = 0
        for event in yaml.parse(text, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_YAML_DEPTH:
                raise FormatError(f"it is nested deeper than the limit of {MAX_YAML_DEPTH}. Is it the right file?")
        keys = yaml.load(text, yaml.BaseLoader)
    except FormatError:
        raise
    except (yaml.YAMLError, ValueError, OverflowError) as error:  # The last two are for escapes such as \U99999999.
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None) or str(error)
        raise FormatError(f"this is not valid YAML ({problem:.200}). Mend it.", line=mark and mark.line + 1) from None
    if not isinstance(keys, dict):
        raise FormatError("expected keys such as 'train: images/train' and 'names: [cat, dog]'.")
    return keys


def _texts(keys: dict[str, Any], key: str) -> list[str]:
    values = keys[key] if isinstance(keys[key], list) else [keys[key]]
    if not values or not all(isinstance(value, str) for value in values):
        raise FormatError(f"its {key!r} must be one value or a plain list of them.")
    return values


def _classes(keys: dict[str, Any]) -> list[Any] | None:
    names, count = keys.get("names"), None
    if "nc" in keys:
        if not isinstance(keys["nc"], str) or not re.fullmatch("[0-9]{1,5}", keys["nc"]):
            raise FormatError("its 'nc' must be the number of classes.")
        count = int(keys["nc"])
    if not names:
        return list(range(count)) if count else None
    if isinstance(names, dict):
        if missing := [number for number in range(len(names)) if str(number) not in names]:
            raise FormatError(f"its 'names' have no class {missing[0]}. Number them from 0, without gaps.")
        names = [names[str(number)] for number in range(len(names))]
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise FormatError("its 'names' must be a list, such as [cat, dog], or lines such as '0: cat'.")
    if count not in (None, len(names)):
        raise FormatError(f"its 'nc' is {count}, but its 'names' are {len(names)}. Mend one of them.")
    return names


def _keypoints(keys: dict[str, Any]) -> int:
    if "kpt_shape" not in keys:
        return 0
    shape = _texts(keys, "kpt_shape")
    if len(shape) != 2 or not re.fullmatch("[0-9]{1,5}", shape[0]) or shape[1] not in ("2", "3"):
        raise FormatError("its 'kpt_shape' must be the number of keypoints and then 2 or 3, such as [17, 3].")
    return int(shape[0]) * int(shape[1])
