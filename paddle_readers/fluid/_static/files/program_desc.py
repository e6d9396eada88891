"""Reads the `__model__` file of Paddle 1.8, a protobuf message of the type `ProgramDesc`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from google.protobuf.message import DecodeError
from paddle.base.proto.framework_pb2 import ProgramDesc

from paddle_readers.errors import DataError
from paddle_readers.fluid._static.files.folders import listed
from paddle_readers.fluid._static.files.models import Model, not_a_model
from paddle_readers.fluid._static.files.old_ops import OldOp
from paddle_readers.fluid._static.files.tensors import DTYPES
from paddle_readers.fluid._static.files.translations import TRANSLATIONS, translate
from paddle_readers.fluid._static.graph import Block, Node, Program, Variable

# Paddle 3 has renamed this kind of variable and these fields, so they are given by number.
_TENSOR, _TENSOR_FIELD, _LOD_LEVEL_FIELD = 7, 3, 2
_USE_PADDLE = "Run this model with the Paddle that saved it, or with paddle.inference."


def decode(data: bytes, path: Path) -> Model:
    try:
        message = ProgramDesc.FromString(data)
    except (DecodeError, UnicodeDecodeError) as error:
        raise not_a_model(error) from None
    if not message.blocks or not message.IsInitialized():
        raise not_a_model("it holds no complete program")
    kinds = {op.type for block in message.blocks for op in block.ops}
    if unknown := sorted(kinds - TRANSLATIONS.keys() - {"feed", "fetch"}, key=str):
        raise DataError(f"paddle_readers.fluid has no counterpart of the ops {listed(unknown, 20)}. {_USE_PADDLE}")
    try:
        return _model(message.blocks[0], path)
    except DataError as error:
        raise DataError(f"{error} {_USE_PADDLE}") from None
    except (ValueError, TypeError, LookupError, AttributeError) as error:  # An attribute of the wrong type or length.
        raise not_a_model(error) from None


def _model(message: Any, path: Path) -> Model:
    block = Program().global_block()
    for entry in message.vars:
        if entry.type.type == _TENSOR:
            block.add(_variable(entry, block))
    ends: dict[str, dict[int, str]] = {"feed": {}, "fetch": {}}
    for number, entry in enumerate(message.ops):
        op = OldOp(entry, block)
        if op.type in ends:
            [variable] = op.outputs("Out") if op.type == "feed" else op.take("X*")
            ends[op.type][op.take("col")] = variable.name
        else:
            call = translate(op)
            block.ops.append(Node(call.operation, call.arguments, call.outputs, f"{path}, op {number} ({op.type})"))
    if not ends["fetch"]:
        raise ValueError("it has no outputs, like the program that fluid.save writes")
    feeds, fetches = ([names[column] for column in range(len(names))] for names in ends.values())
    made = {name for op in message.ops if op.type != "feed" for slot in op.outputs for name in slot.arguments}
    # Ops declare by-products that nothing here computes. A file of all parameters also holds those that no op reads.
    used = {name for node in block.ops for name in (*node.input_arg_names, *node.output_arg_names)}.union(fetches)
    block.vars = {name: v for name, v in block.vars.items() if name in used or name in feeds or v.persistable}
    for name, variable in block.vars.items():
        variable.is_data = not variable.persistable and name not in made
    return Model(block.program, feeds, fetches)


def _variable(entry: Any, block: Block) -> Variable:
    if not isinstance(entry.name, str):
        raise ValueError(f"the name {entry.name!r} is not text")
    description = _field(entry.type, _TENSOR_FIELD)
    if (code := description.tensor.data_type) not in DTYPES:
        raise DataError(f"{entry.name!r} has dtype number {code}, which Paddle 1.8 does not have.")
    if (lod_level := _field(description, _LOD_LEVEL_FIELD)) > 1:
        raise DataError(f"{entry.name!r} holds sequences of sequences, which are not supported.")
    variable = Variable(block, entry.name, description.tensor.dims, DTYPES[code], lod_level)
    variable.persistable = entry.persistable
    variable.checks_feed = entry.need_check_feed
    return variable


def _field(message: Any, number: int) -> Any:
    return getattr(message, message.DESCRIPTOR.fields_by_number[number].name)
