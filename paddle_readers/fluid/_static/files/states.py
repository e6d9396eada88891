"""`fluid.save` and `fluid.load`, and the state of a program as a dict of arrays by name."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from paddle_readers.errors import DataError, FormatError, StrPath, warn
from paddle_readers.fluid._static.files import variables
from paddle_readers.fluid._static.files.folders import MODEL, file_in, listed, missing, names_in, write_files
from paddle_readers.fluid._static.files.tensors import Array, read_tensors
from paddle_readers.fluid._static.graph import Variable
from paddle_readers.formats.arrays.weights import NAME_TABLE, read_weights, write_weights

_PARAMETERS, _OPTIMIZER = ".pdparams", ".pdopt"


def save(program: Any, model_path: StrPath) -> None:
    """Write the parameters to `model_path.pdparams`, and the other persistable variables to `model_path.pdopt`."""
    folder, stem = os.path.split(model_path)
    if not stem:
        raise ValueError(f"model_path must end in a file name, such as {os.path.join(model_path, 'model')!r}.")
    writers = {
        stem + suffix: partial(write_weights, {variable.name: variables.value_of(variable) for variable in group})
        for suffix, group in _groups(program).items()
    }
    write_files(Path(folder), writers)


def load(program: Any, model_path: StrPath, executor: Any = None, var_list: Iterable[Variable] | None = None) -> None:
    """Load what `save` wrote; or a folder of `save_params` and its kin; or their one file, which holds `var_list`."""
    if _pickle(model_path, _PARAMETERS).is_file():
        arrays: dict[str, Array] = {}
        for suffix, group in _groups(program).items():
            arrays |= _unpickled(_pickle(model_path, suffix), group) if group else {}
    else:
        chosen = _present(program, Path(model_path)) if os.path.isdir(model_path) else var_list
        arrays = _from_tensor_files(Path(model_path), chosen)
    variables.store(arrays, executor)


def load_program_state(model_path: StrPath, var_list: Iterable[Variable] | None = None) -> dict[str, Array]:
    """Read the files that `load` takes, and give their arrays by name."""
    if not _pickle(model_path, _PARAMETERS).is_file():
        return _from_tensor_files(Path(model_path), var_list)
    paths = [_pickle(model_path, suffix) for suffix in (_PARAMETERS, _OPTIMIZER)]
    return {name: value for path in paths if path.is_file() for name, value in read_weights(path).items()}


def set_program_state(program: Any, state_dict: Mapping[str, Any]) -> None:
    """Set the persistable variables that `state_dict` names, and leave the others as they are."""
    named = {variable.name: variable for variable in variables.get_program_persistable_vars(program)}
    given = {name: value for name, value in state_dict.items() if name in named}
    variables.store({name: variables.fitting(named[name], np.asarray(value)) for name, value in given.items()})
    if unused := [name for name in state_dict if name not in named and name != NAME_TABLE]:
        warn(f"The program has no persistable variable for {listed(unused)}, so that part of the state is not set.")


def _groups(program: Any) -> dict[str, list[Variable]]:
    others = [v for v in variables.get_program_persistable_vars(program) if not variables.is_parameter(v)]
    return {
        _PARAMETERS: variables.get_program_parameter(program),
        _OPTIMIZER: [variable for variable in others if not variable.checks_feed],
    }


def _pickle(model_path: StrPath, suffix: str) -> Path:
    folder, name = os.path.split(model_path)
    return file_in(Path(folder), re.sub(r"\.pd(params|opt|model)$", "", name) + suffix)


def _unpickled(path: Path, group: list[Variable]) -> dict[str, Array]:
    cure = "To load only what is there, use fluid.set_program_state(program, fluid.load_program_state(path))."
    if not path.is_file():
        raise missing(path.parent, [path.name], f"It holds the optimizer's state, such as {group[0].name!r}. {cure}")
    content = read_weights(path)
    if absent := [variable.name for variable in group if variable.name not in content]:
        raise FormatError(
            f"this has no {listed(absent)}, but {listed(list(content))}. Build the program as it was when saved, "
            f"inside fluid.unique_name.guard() if it is the second one. {cure}",
            path,
        )
    return {variable.name: variables.fitting(variable, np.asarray(content[variable.name]), path) for variable in group}


def _present(program: Any, folder: Path) -> list[Variable]:
    """Give the variables that have a file, which for a pretrained backbone are not all."""
    files, known = set(names_in(folder)) - {MODEL}, variables.get_program_persistable_vars(program)
    present = [variable for variable in known if variable.name in files]
    if not present:
        raise missing(folder, [v.name for v in known], "Give the folder of save_params, or the path given to save.")
    if absent := [v.name for v in known if variables.is_parameter(v) and v.name not in files]:
        warn(f"{folder} has no file for {listed(absent)}, so that part of the model is not loaded.")
    if unused := files - {variable.name for variable in known}:
        warn(f"The program has no persistable variable for {listed(sorted(unused))} in {folder}.")
    return present


def _from_tensor_files(path: Path, var_list: Iterable[Variable] | None) -> dict[str, Array]:
    if path.is_dir():
        if var_list is not None:
            return variables.read_variables(var_list, path, None)
        if names := [name for name in names_in(path) if name != MODEL]:
            return {name: array for file in names for name, array in read_tensors(file_in(path, file), [file])}
        raise FormatError("this folder holds no variables. Give the folder that save_params wrote.", path)
    if not file_in(path.parent, path.name).is_file():
        wanted = _pickle(path, _PARAMETERS).name
        raise missing(path.parent, [wanted], "Give the path that fluid.save was given, or the folder of save_params.")
    if var_list is None:
        raise DataError(
            f"{path} is no .pdparams file. One that filename= named holds values without names, so pass the variables "
            "that were saved, as in var_list=fluid.io.get_program_parameter(program)."
        )
    return variables.read_variables(var_list, path.parent, path.name)
