"""Saves the values of variables from the global scope, and loads them: each in a file of its name, or all in one."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from paddle_readers.errors import DataError, FormatError, StrPath, warn
from paddle_readers.fluid._dygraph.base import on_place
from paddle_readers.fluid._static.executor import as_program
from paddle_readers.fluid._static.files.folders import Writer, file_in, missing, write_files
from paddle_readers.fluid._static.files.tensors import Array, read_tensors, write_tensors
from paddle_readers.fluid._static.graph import Parameter, Variable
from paddle_readers.fluid._static.scope import global_scope
from paddle_readers.fluid._static.values import eagerly

_Predicate = Callable[[Variable], object]


def is_parameter(var: Variable) -> bool:
    return isinstance(var, Parameter)


def is_persistable(var: Variable) -> bool:
    return var.persistable


def get_program_parameter(program: Any) -> list[Variable]:
    return _chosen(program, None, is_parameter)


def get_program_persistable_vars(program: Any) -> list[Variable]:
    return _chosen(program, None, is_persistable)


def save_vars(
    executor: Any,
    dirname: StrPath,
    main_program: Any = None,
    vars: Iterable[Variable] | None = None,
    predicate: _Predicate | None = None,
    filename: StrPath | None = None,
) -> None:
    """Save `vars`, or else the program's variables that `predicate` accepts."""
    if variables := _chosen(main_program, vars, predicate):
        folder, name = _place(dirname, filename)
        write_files(folder, writers_of(variables, name))
    else:
        warn("Nothing is saved, since the program has no such variable. Is main_program= missing?")


def save_params(executor: Any, dirname: StrPath, main_program: Any = None, filename: StrPath | None = None) -> None:
    save_vars(executor, dirname, main_program, None, is_parameter, filename)


def save_persistables(
    executor: Any, dirname: StrPath, main_program: Any = None, filename: StrPath | None = None
) -> None:
    """Save the parameters and the optimizer's state."""
    save_vars(executor, dirname, main_program, None, is_persistable, filename)


def load_vars(
    executor: Any,
    dirname: StrPath,
    main_program: Any = None,
    vars: Iterable[Variable] | None = None,
    predicate: _Predicate | None = None,
    filename: StrPath | None = None,
) -> None:
    """Load `vars`, or else the program's variables that `predicate` accepts: all of them or, after an error, none."""
    if variables := _chosen(main_program, vars, predicate):
        store(read_variables(variables, *_place(dirname, filename)), executor)
    else:
        warn(f"Nothing is loaded from {dirname}, since no variable of the program is chosen.")


def load_params(executor: Any, dirname: StrPath, main_program: Any = None, filename: StrPath | None = None) -> None:
    load_vars(executor, dirname, main_program, None, is_parameter, filename)


def load_persistables(
    executor: Any, dirname: StrPath, main_program: Any = None, filename: StrPath | None = None
) -> None:
    load_vars(executor, dirname, main_program, None, is_persistable, filename)


def value_of(variable: Variable) -> Array:
    if (slot := global_scope().find_var(variable.name)) is None:
        raise DataError(
            f"{variable.name!r} has no value to save. Run the startup program first, and save inside the "
            "scope_guard in which the model was trained. Only persistable variables keep a value."
        )
    return np.asarray(slot)


def writers_of(variables: Iterable[Variable], filename: str | None) -> dict[str, Writer]:
    """Give what writes each file. A value is copied from its device only when its turn comes."""
    ordered = sorted(variables, key=lambda variable: variable.name)
    files = {variable.name: [variable] for variable in ordered} if filename is None else {filename: ordered}
    return {name: partial(write_tensors, map(value_of, group)) for name, group in files.items()}


def read_variables(variables: Iterable[Variable], folder: Path, filename: str | None) -> dict[str, Array]:
    """Read values, and check that each fits its variable."""
    named = {variable.name: variable for variable in variables}
    files = {name: [name] for name in named} if filename is None else {filename: sorted(named)}
    if absent := [name for name in files if not file_in(folder, name).is_file()]:
        cure = _IN_ONE_FILE + _OTHER_PROGRAM if filename is None else "Give the file name with which it was saved."
        raise missing(folder, absent, cure)
    arrays = {}
    for file, names in files.items():
        for name, array in read_tensors(path := file_in(folder, file), names):
            arrays[name] = fitting(named[name], array, path)
    return arrays


_IN_ONE_FILE = "If all variables were saved in one file, name it with filename= or params_filename=. "
_OTHER_PROGRAM = (
    "Otherwise build the program as it was when saved: layers are numbered as they are made, so build a second model "
    "inside fluid.unique_name.guard(), and load with load_params what save_params saved."
)


def fitting(variable: Variable, array: Array, path: Path | None = None) -> Array:
    """Give the array back if it has the variable's shape and dtype."""
    array, declared = np.atleast_1d(array), variable.shape or (1,)
    has_shape = array.ndim == len(declared) and all(n in (-1, m) for n, m in zip(declared, array.shape, strict=True))
    if not has_shape or array.dtype != variable.numpy_dtype:
        raise FormatError(
            f"{variable.name!r} is {variable.numpy_dtype}{list(declared)} in the program, but the value to load is "
            f"{array.dtype}{list(array.shape)}. Build the model with the layers and sizes that it was saved with, or "
            "leave this variable out, as with load_vars(predicate=...).",
            path,
        )
    return array


def store(arrays: Mapping[str, Array], executor: Any = None) -> None:
    """Put values into the global scope, on the executor's device."""
    with eagerly(), on_place(getattr(executor, "place", None)):
        for name, array in arrays.items():
            global_scope().var(name).set(array)


def folder_of(dirname: StrPath) -> Path:
    if not isinstance(dirname, str | os.PathLike):
        raise TypeError(
            f"dirname must be the path of a folder, not {type(dirname).__name__}. Check the order of the arguments; "
            "saving to memory and loading from it are not supported."
        )
    return Path(dirname)


def _place(dirname: StrPath, filename: StrPath | None) -> tuple[Path, str | None]:
    """Give the folder and the name of the one file, for which the caller may give a whole path."""
    if filename is None:
        return folder_of(dirname), None
    path = folder_of(dirname) / filename
    return path.parent, path.name


def _chosen(program: Any, variables: Iterable[Variable] | None, predicate: _Predicate | None) -> list[Variable]:
    chosen = list(filter(predicate, as_program(program).list_vars()) if variables is None else variables)
    for variable in chosen:
        if not isinstance(variable, Variable):
            raise TypeError(f"vars takes variables, such as program.global_block().var(name), not {variable!r}.")
    return list({variable.name: variable for variable in chosen}.values())
