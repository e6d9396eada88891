"""`Executor`, and the classes that in Paddle 1.8 spread a program over several devices."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any

import paddle
from paddle import Tensor

from paddle_readers.errors import DataError
from paddle_readers.fluid._common import refuse
from paddle_readers.fluid._dygraph.base import on_place
from paddle_readers.fluid._static.early import warn_if_frozen
from paddle_readers.fluid._static.exchange import fed, fetched
from paddle_readers.fluid._static.graph import Program, Variable, main_program, require_program
from paddle_readers.fluid._static.replay import Plan
from paddle_readers.fluid._static.scope import Scope, global_scope
from paddle_readers.fluid._static.values import eagerly, leaves


class BuildStrategy:
    """Takes any setting and ignores it: none changes a result on one device."""

    class ReduceStrategy:
        AllReduce, Reduce = range(2)

    class GradientScaleStrategy:
        CoeffNumDevice, One = range(2)


class ExecutionStrategy:
    """Takes any setting and ignores it."""

    num_threads, num_iteration_per_drop_scope = 0, 100


class CompiledProgram:
    """A program, which runs on one device whatever `with_data_parallel` is given."""

    def __init__(self, program_or_graph: Program, build_strategy: BuildStrategy | None = None) -> None:
        self.program = as_program(program_or_graph)

    def with_data_parallel(
        self,
        loss_name: str | None = None,
        build_strategy: BuildStrategy | None = None,
        exec_strategy: ExecutionStrategy | None = None,
        share_vars_from: CompiledProgram | None = None,
        places: Any = None,
    ) -> CompiledProgram:
        return self


def as_program(program: Any) -> Program:
    """Read an argument that is a program, a compiled one, or None for the default one."""
    if isinstance(program, CompiledProgram):
        return program.program
    return main_program() if program is None else require_program(program)


class Executor:
    """Runs programs on one device."""

    def __init__(self, place: Any = None) -> None:
        self.place = place

    def run(
        self,
        program: Program | CompiledProgram | None = None,
        feed: Any = None,
        fetch_list: Any = None,
        feed_var_name: str = "feed",
        fetch_var_name: str = "fetch",
        scope: Scope | None = None,
        return_numpy: bool = True,
        use_program_cache: bool = False,
        return_merged: bool = True,
        use_prune: bool = False,
    ) -> list[Any]:
        """Run the whole program once, and give the values of `fetch_list`, which holds variables or their names."""
        program = as_program(program)
        block = program.global_block()
        wanted = [] if fetch_list is None else list(leaves(fetch_list))
        wanted = [item.name if isinstance(item, Tensor) and block.has_var(item.name) else item for item in wanted]
        names = tuple(_name(item) for item in wanted if not isinstance(item, Tensor))
        for tensor in (item for item in wanted if isinstance(item, Tensor)):
            warn_if_frozen(tensor)
        given = _one_feed(feed)
        if unused := [name for name in given if not block.has_var(name)]:
            warnings.warn(f"The program has no variable named {unused[0]!r}, so that feed is not used.", stacklevel=2)
        for reader in program.readers:
            given = reader.next_feed(given) | given
        with eagerly(), on_place(self.place):
            feeds = {name: fed(block.vars[name], value) for name, value in given.items() if name in block.vars}
            key = str(self.place), len(block.ops), frozenset(feeds), names, use_prune
            if key not in program.plans:
                program.plans[key] = Plan(block, set(feeds), names, use_prune)
            values = iter(program.plans[key].run(feeds, scope or global_scope()))
            return [fetched(item if isinstance(item, Tensor) else next(values), return_numpy) for item in wanted]

    def close(self) -> None:
        """Do nothing, since an executor holds nothing."""

    def __getattr__(self, name: str) -> Any:
        refuse(f"Executor.{name}")


def _name(item: Any) -> str:
    if not isinstance(item, Variable | str):
        raise TypeError(
            f"fetch_list takes variables or their names, not {type(item).__name__}. A function of fluid.layers gives "
            "a variable after the first fluid.data, or inside fluid.program_guard."
        )
    return item if isinstance(item, str) else item.name


def _one_feed(feed: Any) -> dict[str, Any]:
    """Read a feed, which a loader gives as a list with a dict for each device."""
    if isinstance(feed, list | tuple) and len(feed) == 1:
        [feed] = feed
    if feed is not None and not isinstance(feed, Mapping):
        raise DataError(f"feed must be a dict of arrays by name, as DataFeeder.feed gives, not {type(feed).__name__}.")
    return dict(feed or {})


class ParallelExecutor:
    """An executor of one program, on one device."""

    device_count = 1

    def __init__(
        self,
        use_cuda: bool,
        loss_name: str | None = None,
        main_program: Program | None = None,
        share_vars_from: ParallelExecutor | None = None,
        exec_strategy: ExecutionStrategy | None = None,
        build_strategy: BuildStrategy | None = None,
        num_trainers: int = 1,
        trainer_id: int = 0,
        scope: Scope | None = None,
    ) -> None:
        if num_trainers != 1:
            raise ValueError(f"Static graphs train on one device here, not with num_trainers={num_trainers}.")
        self._program, self._scope = as_program(main_program), scope or global_scope()
        self._executor = Executor(None if use_cuda else paddle.CPUPlace())

    def run(self, fetch_list: Any, feed: Any = None, feed_dict: Any = None, return_numpy: bool = True) -> list[Any]:
        feed = feed_dict if feed is None else feed
        return self._executor.run(self._program, feed, fetch_list, scope=self._scope, return_numpy=return_numpy)

    def drop_local_exe_scopes(self) -> None:
        """Do nothing, since a run leaves only persistable variables behind."""
