"""Programs, their variables and their nodes, and which program is being built."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
import paddle

from paddle_readers.decoders.casting import as_dtype
from paddle_readers.fluid._common import refuse
from paddle_readers.fluid._dygraph.base import is_switched_on
from paddle_readers.fluid._static.operators import Operators
from paddle_readers.fluid._static.values import leaves, mapped

Role = Literal["forward", "backward", "optimize"]


class Example(NamedTuple):
    """A variable in one trial of inference.py. A few numbers may be a later result's shape, so they are kept."""

    shape: tuple[int, ...]
    values: np.ndarray[Any, Any] | None


class Variable(Operators):
    """The name of a value that exists while a program runs or, if it is persistable, in a scope. -1 is any size."""

    def __init__(
        self,
        block: Block,
        name: str,
        shape: Iterable[int | None] = (),
        dtype: Any = "float32",
        lod_level: int = 0,
        persistable: bool = False,
        stop_gradient: bool = False,
        is_data: bool = False,
    ) -> None:
        self.block, self.name, self.lod_level = block, name, lod_level
        self.shape = tuple(-1 if size is None or size < 0 else int(size) for size in shape)
        self.numpy_dtype = as_dtype(dtype)
        self.persistable, self.stop_gradient, self.is_data = persistable, stop_gradient, is_data
        self.checks_feed = False  # `fluid.data` refuses a feed of another shape, and `layers.data` does not.
        self.examples: Sequence[Example] = ()

    @property
    def dtype(self) -> Any:
        return getattr(paddle, self.numpy_dtype.name)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r}, shape={self.shape}, dtype={self.numpy_dtype.name})"

    def to_string(self, throw_on_error: bool = False, with_details: bool = False) -> str:
        return repr(self)

    def numpy(self) -> np.ndarray[Any, Any]:
        raise TypeError(
            f"{self!r} belongs to a static graph and has no value: fetch it with Executor.run(fetch_list=[...]), "
            "or run dygraph code inside fluid.dygraph.guard()."
        )

    def __array__(self, *args: Any, **kwargs: Any) -> np.ndarray[Any, Any]:
        return self.numpy()


class Parameter(Variable):
    """A persistable variable that optimizers train."""

    def __init__(self, block: Block, name: str, shape: Iterable[int], dtype: Any, trainable: bool = True) -> None:
        super().__init__(block, name, shape, dtype, persistable=True)
        self.trainable = trainable
        self.regularizer: Any = None
        self.gradient_clip_attr: Any = None
        self.optimize_attr = {"learning_rate": 1.0}


@dataclass(frozen=True, eq=False)
class Node:
    """One call of a registered operation. Its arguments are variables, constants and lists of the two."""

    type: str
    arguments: dict[str, Any]
    outputs: Sequence[Variable]
    origin: str = ""  # The file and line that built it.
    role: Role = "forward"

    @property
    def input_arg_names(self) -> list[str]:
        return [value.name for value in leaves(self.arguments) if isinstance(value, Variable)]

    @property
    def output_arg_names(self) -> list[str]:
        return [variable.name for variable in self.outputs]


class Block:
    """The variables of a program by name, and its nodes in the order in which they run."""

    idx = 0

    def __init__(self, program: Program) -> None:
        self.program = program
        self.vars: dict[str, Variable] = {}
        self.ops: list[Node] = []

    def var(self, name: str) -> Variable:
        if name not in self.vars:
            raise ValueError(f"The program has no variable named {name!r}.")
        return self.vars[name]

    def has_var(self, name: str) -> bool:
        return name in self.vars

    def all_parameters(self) -> list[Parameter]:
        return [variable for variable in self.vars.values() if isinstance(variable, Parameter)]

    def create_var(self, name: str | None = None, **settings: Any) -> Variable:
        return self.add(Variable(self, name or paddle.utils.unique_name.generate("_generated_var"), **settings))

    def add(self, variable: Variable) -> Variable:
        """Declare a variable here; one of another block is copied."""
        if variable.block is not self:
            variable = copy.copy(variable)
            variable.block = self
        self.vars[variable.name] = variable
        return variable

    def __getattr__(self, name: str) -> Any:
        refuse(f"framework.Block.{name}")


class Program:
    """A recorded computation."""

    num_blocks = 1

    def __init__(self) -> None:
        self.blocks = [Block(self)]
        self.readers: list[Any] = []  # The loaders that feed it between their `start()` and `reset()`.
        self.plans: dict[Any, Any] = {}  # What executors have prepared for its runs.
        self._seed = 0

    @property
    def random_seed(self) -> int:
        return self._seed

    @random_seed.setter
    def random_seed(self, seed: int) -> None:
        self._seed = seed
        if seed:  # 0 means unseeded.
            paddle.seed(seed)

    def global_block(self) -> Block:
        return self.blocks[0]

    current_block = global_block

    def block(self, index: int) -> Block:
        return self.blocks[index]

    def list_vars(self) -> Iterator[Variable]:
        return iter(list(self.global_block().vars.values()))

    def all_parameters(self) -> list[Parameter]:
        return self.global_block().all_parameters()

    def clone(self, for_test: bool = False) -> Program:
        """Copy the program; for testing, without its training steps and with `is_test` set in every layer."""
        nodes = self.global_block().ops
        if not for_test:
            return self._with(nodes, self.global_block().vars)
        forward = [node for node in nodes if node.role == "forward"]
        dropped = _names(node for node in nodes if node.role != "forward") - _names(forward)
        return self._with(map(_for_test, forward), [name for name in self.global_block().vars if name not in dropped])

    def pruned(self, feeds: Iterable[str], targets: Iterable[str]) -> Program:
        """Copy only what computes the variables named `targets` from those named `feeds`."""
        feeds, targets = set(feeds), set(targets)
        nodes = needed(self.global_block().ops, feeds, targets)
        names = _names(nodes) | feeds | targets
        return self._with(nodes, [name for name in self.global_block().vars if name in names])

    def to_string(self, throw_on_error: bool = False, with_details: bool = False) -> str:
        calls = (f"{', '.join(n.output_arg_names)} = {n.type}({n.arguments})" for n in self.global_block().ops)
        return "\n".join([*map(repr, self.list_vars()), *calls])

    __str__ = to_string

    def _with(self, nodes: Iterable[Node], names: Iterable[str]) -> Program:
        program = Program()
        program._seed, program.readers = self._seed, list(self.readers)
        block = program.global_block()
        for name in names:
            block.add(self.global_block().vars[name])

        def own(value: Any) -> Any:
            return block.vars.get(value.name, value) if isinstance(value, Variable) else value

        block.ops = [replace(n, arguments=mapped(n.arguments, own), outputs=mapped(n.outputs, own)) for n in nodes]
        return program

    def __getattr__(self, name: str) -> Any:
        refuse(f"Program.{name}")


def _names(nodes: Iterable[Node]) -> set[str]:
    return {name for node in nodes for name in (*node.input_arg_names, *node.output_arg_names)}


def _for_test(node: Node) -> Node:
    return replace(node, arguments=node.arguments | {"is_test": True}) if "is_test" in node.arguments else node


def needed(nodes: Sequence[Node], feeds: set[str], targets: set[str], always: Iterable[Node] = ()) -> list[Node]:
    """Give the nodes of `always`, and those that they and the variables named `targets` depend on."""
    wanted, kept, always = set(targets), [], set(always)
    for node in reversed(nodes):
        if node in always or (wanted - feeds).intersection(node.output_arg_names):
            kept.append(node)
            wanted.update(node.input_arg_names)
    return kept[::-1]


@dataclass
class _Building:
    main: Program
    startup: Program
    is_guarded: bool = False


_BUILDING = [_Building(Program(), Program())]


def main_program() -> Program:
    return _BUILDING[-1].main


def startup_program() -> Program:
    return _BUILDING[-1].startup


def is_building() -> bool:
    """Tell whether a static graph is being built. Paddle 1.8 assumed so outside dygraph mode; here it takes a sign."""
    has_begun = _BUILDING[-1].is_guarded or bool(main_program().global_block().vars)
    return has_begun and not is_switched_on()


def require_program(program: Any) -> Program:
    if isinstance(program, paddle.static.Program):
        raise TypeError(
            "This is a program of paddle.static, and not a fluid.Program. After paddle.enable_static(), fluid's "
            "default programs are Paddle's until the first fluid.data: remove that call."
        )
    if not isinstance(program, Program):
        raise TypeError(f"Expected a fluid.Program, not {type(program).__name__}.")
    return program


@contextmanager
def program_guard(main_program: Program, startup_program: Program | None = None) -> Iterator[None]:
    """Record layers in `main_program`, and the initialisation of their parameters in `startup_program`."""
    for program in (main_program, startup_program or main_program):
        require_program(program)
    _BUILDING.append(_Building(main_program, startup_program or _BUILDING[-1].startup, is_guarded=True))
    try:
        yield
    finally:
        _BUILDING.pop()
