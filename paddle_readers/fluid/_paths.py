"""Makes the modules of `paddle.fluid` from the table of names, so that each old import path works.

The code itself lives in private modules, arranged by job.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from paddle_readers import fluid_names

PACKAGE = "paddle_readers.fluid"

# Where to look for a name, by the first part of its module's path; the first module that has it wins.
SOURCES = {
    "layers": """._static.dispatch:LAYERS
        ._static.convolutions ._static.layers ._static.norms ._static.py_readers ._static.schedules
        ._static.sequences.layers ._static.sequences.recurrent_layers ._static.sequences.tagging_layers
        ._static.watching
        """,
    "nets": "._static.nets ._static.sequences.layers",
    "io": "._static.files.variables ._static.files.states ._static.files.deployment ..reader ._readers",
    "profiler": "._profiler",
    "unique_name": "paddle.utils.unique_name",
    "": """._static.lod_tensor ._static.dispatch:TOP_LEVEL
        ..reader ._framework ._parameters ._optimizers ._metrics ._feeder ._readers ._dygraph.base
        ._dygraph.checkpoint ._dygraph.decays ._dygraph.layer ._dygraph.losses ._dygraph.nn ._dygraph.norms
        ._dygraph.parallel
        ._static.backward ._static.executor ._static.graph ._static.inputs ._static.scope ._static.training
        ._static.averaging ._static.files.states ._static.watching
        """,
}


class OldPaths(Loader):
    """Imports the modules of the table, and explains any other path, as in `from fluid import Executor`."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if not name.startswith(f"{PACKAGE}.") or name.rpartition(".")[2].startswith("__"):
            return None
        if _relative(name) not in fluid_names.MODULES:
            raise ImportError(fluid_names.explain(_relative(name)), name=name)
        return ModuleSpec(name, self, is_package=True)

    def exec_module(self, module: ModuleType) -> None:
        populate(module)


def populate(module: ModuleType) -> None:
    """Give a module the names that the table lists for it; each is looked up on first use."""
    path = _relative(module.__name__)
    vars(module).update(
        __all__=sorted(fluid_names.exported(path)),
        __getattr__=partial(_attribute, module),
        __dir__=lambda: sorted(fluid_names.exported(path)),
    )


def _attribute(module: ModuleType, name: str) -> Any:
    path = _relative(module.__name__)
    dotted = _relative(f"{module.__name__}.{name}")
    if dotted in fluid_names.MODULES:
        return import_module(f"{module.__name__}.{name}")
    if name not in fluid_names.MODULES[path]:
        raise AttributeError(fluid_names.explain(dotted))
    import_module("paddle_readers._paddle")  # Says what to install if Paddle is missing.
    sources = SOURCES.get(path.partition(".")[0], SOURCES[""]).split()
    namespaces = (_namespace(source) for source in sources)
    vars(module)[name] = next(namespace[name] for namespace in namespaces if name in namespace)
    return vars(module)[name]


def _namespace(source: str) -> dict[str, Any]:
    """Give the names of a module or, for `module:NAME`, those of a dict in it."""
    path, _, table = source.partition(":")
    names = vars(import_module(path, PACKAGE))
    return dict(names[table]) if table else names


def _relative(name: str) -> str:
    return name.removeprefix(PACKAGE).removeprefix(".")
