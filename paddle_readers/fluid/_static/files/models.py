"""An inference model, whichever format it is read from, and what is checked before it may run."""

from __future__ import annotations

import inspect
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from paddle_readers.errors import DataError
from paddle_readers.fluid._static.files.folders import listed
from paddle_readers.fluid._static.files.tensors import COPY_AGAIN
from paddle_readers.fluid._static.graph import Node, Program
from paddle_readers.fluid._static.operations import find

_MAX_ELEMENTS = 2**31
# The arguments that decide the size of a result, whatever the size of the inputs.
_SIZES = ("shape", "out_shape", "output_size", "expand_times", "depth", "maxlen", "num_rows", "num_columns")


@dataclass
class Model:
    """A program, and the names of its inputs and outputs."""

    program: Program
    feeds: list[str]
    fetches: list[str]

    def check(self) -> None:
        """Refuse a model that could not run, without running any of it."""
        block = self.program.global_block()
        if unknown := [name for name in (*self.feeds, *self.fetches) if not block.has_var(name)]:
            raise DataError(f"the inputs and outputs name {listed(unknown)}, which the model does not declare.")
        known = {name for name, variable in block.vars.items() if variable.persistable or variable.is_data}
        known.update(self.feeds)
        for node in block.ops:
            _check_call(node)
            _check_known(node.input_arg_names, known, node.type)
            known.update(node.output_arg_names)
        _check_known(self.fetches, known, "an output")
        for name, variable in block.vars.items():
            if not variable.persistable:  # The size of its file limits a persistable one.
                _check_size(variable.shape, repr(name))


def not_a_model(reason: object) -> DataError:
    return DataError(
        f"this is cut or damaged, or is not the model file of save_inference_model: {str(reason).rstrip('.')}. "
        + COPY_AGAIN
    )


def _check_call(node: Node) -> None:
    function = find(node.type).function
    try:
        inspect.signature(function).bind(**node.arguments)
    except TypeError as error:
        raise DataError(f"{node.type} cannot make {listed(node.output_arg_names)}: {error}.") from None
    for key in node.arguments.keys() & _SIZES:
        value = node.arguments[key]
        _check_size(value if isinstance(value, list) else [value], f"the {key} of {node.type}")


def _check_known(names: Iterable[str], known: set[str], user: str) -> None:
    if unknown := [name for name in names if name not in known]:
        raise DataError(
            f"{user} needs {listed(unknown)}, which is neither an input nor a result that is computed here."
        )


def _check_size(sizes: Iterable[Any], owner: str) -> None:
    count = math.prod(float(min(size, 2**63)) for size in sizes if isinstance(size, int | float) and size > 1)
    if count > _MAX_ELEMENTS:
        raise DataError(f"{owner} asks for more than {_MAX_ELEMENTS} elements, so the file is taken to be damaged.")
