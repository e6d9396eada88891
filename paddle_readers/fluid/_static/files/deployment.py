"""`save_inference_model` and `load_inference_model`."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from paddle_readers.errors import DataError, FormatError, StrPath
from paddle_readers.fluid._static.executor import as_program
from paddle_readers.fluid._static.files import descriptions, program_desc, variables
from paddle_readers.fluid._static.files.folders import MODEL, file_in, listed, missing, write_files
from paddle_readers.fluid._static.files.models import Model
from paddle_readers.fluid._static.files.tensors import refuse_lfs_pointer
from paddle_readers.fluid._static.graph import Block, Node, Program, Variable


def save_inference_model(
    dirname: StrPath,
    feeded_var_names: str | Iterable[str],
    target_vars: Variable | Iterable[Variable],
    executor: Any,
    main_program: Any = None,
    model_filename: str | None = None,
    params_filename: str | None = None,
    export_for_deployment: bool = True,
    program_only: bool = False,
) -> list[str]:
    """Save what computes the targets from the feeds, as for testing, and give the names of the model's outputs."""
    if not export_for_deployment:
        raise ValueError("export_for_deployment=False is not supported: use save_persistables to go on training later.")
    folder, model_file = variables.folder_of(dirname), _base_name(model_filename) or MODEL
    feeds = [feeded_var_names] if isinstance(feeded_var_names, str) else list(feeded_var_names)
    targets = [target_vars] if isinstance(target_vars, Variable) else list(target_vars)
    model = _for_inference(as_program(main_program), feeds, targets)
    description = descriptions.encode(model)
    persistables = [] if program_only else variables.get_program_persistable_vars(model.program)
    writers = variables.writers_of(persistables, _base_name(params_filename)) if persistables else {}
    if model_file in writers:
        raise ValueError(f"The model and its parameters cannot both be in {model_file!r}: change model_filename.")
    write_files(folder, writers | {model_file: lambda file: file.write(description)})
    return model.fetches


def load_inference_model(
    dirname: StrPath,
    executor: Any,
    model_filename: str | None = None,
    params_filename: str | None = None,
    pserver_endpoints: Any = None,
) -> list[Any]:
    """Load a model that this package or Paddle 1.8 saved; give its program, its feeds' names and its targets."""
    if pserver_endpoints:
        raise ValueError("Parameter servers are not supported: leave out pserver_endpoints.")
    folder, model_file = variables.folder_of(dirname), _base_name(model_filename) or MODEL
    if not (path := file_in(folder, model_file)).is_file():
        cure = "Name the model's file with model_filename=. What save_params wrote has none, and needs load_params."
        raise missing(folder, [model_file], cure)
    model = _read(path)
    if persistables := variables.get_program_persistable_vars(model.program):
        variables.store(variables.read_variables(persistables, folder, _base_name(params_filename)), executor)
    return [model.program, model.feeds, list(map(model.program.global_block().var, model.fetches))]


def _base_name(filename: str | None) -> str | None:
    return None if filename is None else os.path.basename(filename)


def _read(path: Path) -> Model:
    data = path.read_bytes()
    refuse_lfs_pointer(data, path)
    try:
        model = descriptions.decode(data, path) if data.startswith(b"{") else program_desc.decode(data, path)
        model.check()
    except DataError as error:
        raise FormatError(str(error), path) from None
    return model


def _for_inference(program: Program, feeds: list[str], targets: list[Variable]) -> Model:
    if not all(isinstance(name, str) for name in feeds):
        raise ValueError("feeded_var_names takes names, such as [image.name], not variables.")
    if not targets or not all(isinstance(target, Variable) for target in targets):
        raise ValueError("target_vars takes one variable or a list of them, not names.")
    names = [target.name for target in targets]
    forward = program.clone(for_test=True)
    if unknown := [name for name in (*feeds, *names) if not forward.global_block().has_var(name)]:
        raise ValueError(f"The program has no {listed(unknown)}. Pass the one in which it was built as main_program=.")
    block = forward.pruned(feeds, names).global_block()
    model = Model(block.program, feeds, [_output(block, name, number) for number, name in enumerate(names)])
    try:
        model.check()
    except DataError as error:
        raise DataError(f"The inference model could not be loaded again: {error}") from None
    return model


def _output(block: Block, name: str, number: int) -> str:
    """Copy a target to a variable of the name that Paddle 1.8 gives it."""
    names = (f"save_infer_model/scale_{number}.tmp_{count}" for count in itertools.count())
    source, free = block.var(name), next(name for name in names if not block.has_var(name))
    output = block.create_var(free, shape=source.shape, dtype=source.numpy_dtype, lod_level=source.lod_level)
    block.ops.append(Node("assign", {"input": source}, [output]))
    return free
