"""Our own format for the graph of an inference model: JSON that lists variables, and calls of registered operations.

An argument is a JSON constant, a list of arguments, or an object that stands for what JSON cannot hold.
"""

from __future__ import annotations

import base64
import math
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from paddle_readers.errors import DataError
from paddle_readers.fluid._static.files.models import Model, not_a_model
from paddle_readers.fluid._static.files.tensors import DTYPES
from paddle_readers.fluid._static.graph import Block, Node, Program, Variable

FORMAT, VERSION = "paddle_readers.fluid inference model", 1


class _Variable(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    name: str
    shape: list[int]
    dtype: str
    lod_level: int = 0
    persistable: bool = False
    is_data: bool = False
    checks_feed: bool = False


class _Call(msgspec.Struct, forbid_unknown_fields=True):
    type: str
    arguments: dict[str, Any]
    outputs: list[str]


class _Header(msgspec.Struct):
    format: str
    version: int


class _Description(_Header, forbid_unknown_fields=True):
    feeds: list[str]
    fetches: list[str]
    variables: list[_Variable]
    calls: list[_Call]


def encode(model: Model) -> bytes:
    block = model.program.global_block()
    variables = [
        _Variable(v.name, list(v.shape), v.numpy_dtype.name, v.lod_level, v.persistable, v.is_data, v.checks_feed)
        for v in block.vars.values()
    ]
    calls = [
        _Call(node.type, {key: _plain(value, node) for key, value in node.arguments.items()}, node.output_arg_names)
        for node in block.ops
    ]
    return msgspec.json.encode(_Description(FORMAT, VERSION, model.feeds, model.fetches, variables, calls)) + b"\n"


def decode(data: bytes, path: Path) -> Model:
    try:
        header = msgspec.json.decode(data, type=_Header)
        if header.format != FORMAT:
            raise ValueError(f"its format is {header.format!r}")
        if header.version != VERSION:
            raise DataError(f"this model has format version {header.version}, not {VERSION}. Upgrade paddle-readers.")
        description = msgspec.json.decode(data, type=_Description)
        return Model(_program(description, path), description.feeds, description.fetches)
    except DataError:
        raise
    except (ValueError, TypeError, RecursionError, msgspec.DecodeError) as error:
        raise not_a_model(error) from None


def _program(description: _Description, path: Path) -> Program:
    block = Program().global_block()
    for entry in description.variables:
        variable = Variable(block, entry.name, entry.shape, _dtype(entry.dtype), entry.lod_level, entry.persistable)
        variable.is_data, variable.checks_feed = entry.is_data, entry.checks_feed
        block.add(variable)
    for number, call in enumerate(description.calls):
        arguments = {key: _argument(value, block) for key, value in call.arguments.items()}
        block.ops.append(Node(call.type, arguments, list(map(block.var, call.outputs)), f"{path}, call {number}"))
    return block.program


def _plain(value: Any, node: Node) -> Any:
    if isinstance(value, Variable):
        return {"variable": value.name}
    if isinstance(value, list | tuple):
        return [_plain(item, node) for item in value]
    if isinstance(value, np.ndarray) and value.dtype.name in DTYPES.values():
        return {"dtype": value.dtype.name, "shape": value.shape, "base64": value.tobytes()}
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if isinstance(value, bool | int | float | str | None):
        return value
    raise DataError(
        f"{node.type} ({node.origin}) cannot be part of an inference model, whose file holds no Python object such as "
        f"{value!r}. Choose target_vars that do not depend on it, or use save_params."
    )


def _argument(value: Any, block: Block) -> Any:
    match value:
        case list():
            return [_argument(item, block) for item in value]
        case {"variable": str(name)}:
            return block.var(name)
        case {"dtype": str(dtype), "shape": list(shape), "base64": str(text)}:
            return np.frombuffer(base64.b64decode(text, validate=True), _dtype(dtype)).reshape(shape).copy()
        case {"float": str(text)}:
            return float(text)
        case dict():
            raise ValueError(f"an argument has the keys {list(value)}")
    return value


def _dtype(name: str) -> str:
    if name not in DTYPES.values():
        raise ValueError(f"{name!r} is not a dtype")
    return name
