"""What can be told of a program's values without running it. When in doubt, the answer is no."""

import ast
import re
from collections.abc import Callable, Iterable, Sequence

from paddle_readers.migrate import rules
from paddle_readers.migrate.program import Program, rule_name

UNKNOWN = ast.Constant(...)
_INTEGER = ast.Constant(0)
FROM_A_READER = ast.Constant(...)
_FROM_A_LOADER = ast.Constant(...)

_READER_NAME = re.compile(r"reader|loader|generator", re.IGNORECASE)
_LOADER_NAME = re.compile(r"(?:reader|loader)$", re.IGNORECASE)
_ARRAY_METHODS = {"astype", "clip", "copy", "flatten", "ravel", "reshape", "squeeze", "swapaxes", "transpose"}
# With no more than this many arguments, these give a Python float.
_RANDOM_FLOATS = {"rand": 0, "randn": 0, "random": 0, "random_sample": 0, "normal": 2, "uniform": 2}


def method(node: ast.AST, *wanted: str) -> ast.expr | None:
    """Give the object if a node is a call of one of these methods."""
    is_call = isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in wanted
    return node.func.value if is_call else None  # type: ignore[attr-defined]


def arguments(call: ast.Call, parameters: Sequence[str]) -> dict[str, ast.expr] | None:
    """Give a call's arguments by name; `None` if it unpacks some or passes more than `parameters` by position."""
    unpacks = any(isinstance(a, ast.Starred) for a in call.args) or any(k.arg is None for k in call.keywords)
    if unpacks or len(call.args) > len(parameters):
        return None
    return dict(zip(parameters, call.args, strict=False)) | {k.arg: k.value for k in call.keywords if k.arg}


def literal(node: ast.AST | None) -> object:
    """Give a literal's value, or `...` for any other node."""
    try:
        return ast.literal_eval(node)  # type: ignore[arg-type]
    except (ValueError, TypeError):
        return ...


class Values:
    """Follows names, unpacking, loops and calls of the program's own functions to where values are made."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._known: dict[ast.AST, list[ast.AST]] = {}

    def name(self, node: ast.AST) -> str:
        """Give an expression's dotted name as `rules` spells it, or an empty one."""
        return rule_name(self.program.qualified(node))

    def callee(self, node: ast.AST) -> str:
        """Give the dotted name of what a node calls, or an empty one."""
        return self.name(node.func) if isinstance(node, ast.Call) else ""

    def origins(self, node: ast.AST) -> list[ast.AST]:
        """Give the expressions and definitions that may make a node's value."""
        if node not in self._known:
            self._known[node] = [UNKNOWN]
            self._known[node] = list(dict.fromkeys(self._trace(node))) or [UNKNOWN]
        return self._known[node]

    def yields(self, function: ast.AST) -> list[ast.AST]:
        """Give the origins of what a function yields; none if it is no generator."""
        inside = self.program.find_in(function, ast.Yield)
        delegates = bool(self.program.find_in(function, ast.YieldFrom))
        return [origin for node in inside for origin in self.origins(node.value or UNKNOWN)] + [UNKNOWN] * delegates

    def returns(self, function: ast.AST) -> list[ast.AST]:
        """Give the origins of what a function returns."""
        if isinstance(function, ast.Lambda):
            return self.origins(function.body)
        if not isinstance(function, ast.FunctionDef) or function.decorator_list:
            return [UNKNOWN]
        inside = self.program.find_in(function, ast.Return)
        return [origin for node in inside for origin in self.origins(node.value or UNKNOWN)] or [UNKNOWN]

    def is_data(self, node: ast.AST) -> bool:
        """Tell whether a value comes from numpy or a reader, and so has no gradient to lose."""

        def judge(origin: ast.AST) -> bool | list[ast.expr]:
            return origin is FROM_A_READER or self._makes_array(origin) or viewed(origin) or self._operands(origin)

        return self.always(node, judge)

    def is_loaded_tensor(self, node: ast.AST) -> bool:
        """Tell whether a value is one field of a batch from a loader, which has made a tensor of it."""
        return all(
            isinstance(origin, ast.Subscript) and self.origins(origin.value) == [_FROM_A_LOADER]
            for origin in self.origins(node)
        )

    def is_array(self, node: ast.AST) -> bool:
        """Tell whether a value is an array or a numpy scalar, and so has its own dtype."""

        def judge(origin: ast.AST) -> bool | list[ast.expr]:
            return (
                bool(method(origin, "astype")) or self._makes_array(origin) or viewed(origin) or self._operands(origin)
            )

        return self.always(node, judge)

    def is_integer(self, node: ast.AST) -> bool:
        """Tell whether a value is a Python int."""

        def judge(origin: ast.AST) -> bool | list[ast.expr]:
            if isinstance(origin, ast.BinOp) and isinstance(
                origin.op, ast.Add | ast.Sub | ast.Mult | ast.FloorDiv | ast.Mod
            ):
                return [origin.left, origin.right]
            return type(literal(origin)) is int or self.callee(origin) in ("builtins.int", "builtins.len")

        return self.always(node, judge)

    def suggests_fractions(self, node: ast.AST) -> bool:
        """Tell whether the code shows a division, a float or a random real on the way to a value."""

        def is_free(origin: ast.AST) -> bool | list[ast.expr]:
            if isinstance(origin, ast.BinOp):
                return not isinstance(origin.op, ast.Div) and [origin.left, origin.right]
            if not isinstance(origin, ast.Call):
                return type(literal(origin)) is not float and (viewed(origin) or getattr(origin, "elts", None) or True)
            callee = self.callee(origin)
            if callee in ("numpy.array", "numpy.asarray", "numpy.full"):
                return origin.args or True
            return callee.rpartition(".")[2] not in {"float", *_RANDOM_FLOATS} and (viewed(origin) or True)

        return not self.always(node, is_free)

    def is_scalar_tensor(self, node: ast.AST) -> bool:
        """Tell whether a value is a tensor of one number, with at most one axis."""

        def judge(origin: ast.AST) -> bool | list[ast.expr]:
            if not isinstance(origin, ast.Call):
                return self._operands(origin)
            callee, count = self.callee(origin), len(origin.args) + len(origin.keywords)
            return callee in rules.SCALAR_OPERATIONS or (callee in rules.REDUCTIONS and count == 1)

        return self.always(node, judge)

    def always(self, node: ast.AST, judge: Callable[[ast.AST], bool | list[ast.expr]]) -> bool:
        """Tell whether every origin passes `judge`, which may defer to other expressions."""
        pending, seen = [node], set()
        while pending:
            for origin in self.origins(pending.pop()):
                if origin not in seen:
                    seen.add(origin)
                    verdict = judge(origin)
                    if not verdict:
                        return False
                    pending += verdict if isinstance(verdict, list) else []
        return True

    def _operands(self, node: ast.AST) -> list[ast.expr]:
        """Give the sides of an arithmetic operation that are not plain numbers, and so decide its type."""
        sides = [node.left, node.right] if isinstance(node, ast.BinOp) else []
        return [side for side in sides if not all(type(literal(o)) in (int, float) for o in self.origins(side))]

    def _makes_array(self, node: ast.AST) -> bool:
        if not isinstance(node, ast.Call):
            return False
        callee = self.callee(node)
        if callee.startswith("numpy.random."):
            return len(node.args) + len(node.keywords) > _RANDOM_FLOATS.get(callee.rpartition(".")[2], -1)
        return callee.startswith(("numpy.", "cv2.")) or bool(method(node, "numpy"))

    def _trace(self, node: ast.AST) -> Iterable[ast.AST]:
        if isinstance(node, ast.Name):
            return [origin for binding in self.program.definitions(node) for origin in self._bound(binding)]
        if isinstance(node, ast.IfExp):
            return self.origins(node.body) + self.origins(node.orelse)
        if isinstance(node, ast.Call) and self.callee(node) in rules.NEXT_ITEM and node.args:
            return self._items(node.args[0])
        if isinstance(node, ast.Call):
            functions = self.origins(node.func)
            if all(isinstance(f, ast.FunctionDef | ast.Lambda) and not self.yields(f) for f in functions):
                return [origin for function in functions for origin in self.returns(function)]
        if isinstance(node, ast.Subscript) and type(index := literal(node.slice)) is int:
            wholes = self.origins(node.value)
            if all(isinstance(whole, ast.Tuple) for whole in wholes):
                return [part for whole in wholes for part in self._part(whole, index)]
        return [node]

    def _bound(self, target: ast.AST) -> list[ast.AST]:
        """Give the origins of what a binding, or a tuple of them, receives."""
        parent = self.program.parent[target]
        if isinstance(target, ast.FunctionDef):
            return [UNKNOWN if target.decorator_list else target]
        if not isinstance(target, ast.Name | ast.Tuple | ast.List):
            return [target if isinstance(target, ast.arg) else UNKNOWN]
        if value := self.program.assigned(target):
            return self.origins(value)
        if isinstance(parent, ast.AugAssign):
            return self._known.setdefault(parent, [ast.BinOp(target, parent.op, parent.value)])
        if isinstance(parent, ast.For | ast.comprehension):
            return self._items(parent.iter)
        if isinstance(parent, ast.Tuple | ast.List) and not any(isinstance(e, ast.Starred) for e in parent.elts):
            return [part for whole in self._bound(parent) for part in self._part(whole, parent.elts.index(target))]
        return [UNKNOWN]

    def _part(self, whole: ast.AST, index: int | None) -> list[ast.AST]:
        if not isinstance(whole, ast.expr):
            return [UNKNOWN]
        if isinstance(whole, ast.Tuple) and index is not None and -len(whole.elts) <= index < len(whole.elts):
            return self.origins(whole.elts[index])
        return [ast.Subscript(whole, UNKNOWN, ast.Load())]

    def _items(self, iterable: ast.expr) -> list[ast.AST]:
        """Give the origins of what a loop gets."""
        source = iterable.func if isinstance(iterable, ast.Call) and not iterable.args else iterable
        makers = [self.callee(origin) for origin in self.origins(source)]
        if all(maker in rules.LOADERS for maker in makers):
            return [_FROM_A_LOADER]
        pattern = _LOADER_NAME if source is iterable else _READER_NAME  # `generator_outputs` is no reader.
        is_named = pattern.search(getattr(source, "id", None) or getattr(source, "attr", ""))
        if any(
            maker.startswith(rules.READER_MAKERS) or (is_named and not maker.startswith("csv.")) for maker in makers
        ):
            return [FROM_A_READER]
        if not isinstance(iterable, ast.Call):
            return self._part(iterable, None)
        callee = self.callee(iterable)
        if callee == "builtins.range":
            return [_INTEGER]
        if callee in ("builtins.enumerate", "builtins.zip"):
            counter: list[ast.expr] = [_INTEGER] if callee == "builtins.enumerate" else []
            return [
                ast.Tuple(counter + [self._one_of(self._items(argument)) for argument in iterable.args], ast.Load())
            ]
        if callee.startswith("tqdm.") and iterable.args:
            return self._items(iterable.args[0])
        return [item for f in self.origins(iterable.func) for item in self.yields(f) or self._part(iterable, None)]

    def _one_of(self, origins: list[ast.AST]) -> ast.expr:
        """Make an expression that has these origins."""
        placeholder = ast.Constant(...)
        self._known[placeholder] = origins
        return placeholder


def viewed(node: ast.AST) -> list[ast.expr]:
    """Give the value of which a node is an item or a rearrangement, if any."""
    base = node.value if isinstance(node, ast.Subscript) else method(node, *_ARRAY_METHODS)
    return [base] if base else []
