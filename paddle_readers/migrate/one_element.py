"""Tells where a program may hold an array of one element and treat it as a number, which numpy 2.4 refuses.

A wrong "yes" only adds a needless `.item()`, so values are also followed into parameters and lists.
"""

import ast
from collections import defaultdict
from functools import cached_property

from paddle_readers.migrate import rules
from paddle_readers.migrate.values import FROM_A_READER, UNKNOWN, Values, literal, method, viewed


class OneElement:
    """Follows a value back to a tensor, a reader's sample, or an array that is given an axis of size 1."""

    def __init__(self, values: Values) -> None:
        self._values = values
        self._program = values.program

    def is_possible(self, node: ast.AST) -> bool:
        """Tell whether a value may be such an array."""
        return not self._values.always(node, self._is_number)

    def is_out_of_sight(self, node: ast.AST) -> bool:
        """Tell whether a value may be computed from a parameter, or by a model or a function of another file."""

        def is_known(origin: ast.AST) -> bool | list[ast.expr]:
            if isinstance(origin, ast.BinOp):
                return [origin.left, origin.right]
            if isinstance(origin, ast.Call) and not viewed(origin):
                is_plain = self._values.callee(origin).startswith(rules.PLAIN_MODULES)
                return is_plain or _fetches(origin) or bool(method(origin, "item", "split"))
            return origin is not UNKNOWN and not isinstance(origin, ast.arg) and (viewed(origin) or True)

        return not self._values.always(node, is_known)

    def _is_number(self, origin: ast.AST) -> bool | list[ast.expr]:
        values = self._values
        is_source = origin is FROM_A_READER or method(origin, "numpy") or values.is_scalar_tensor(origin)
        if is_source or self._adds_axis(origin):
            return False
        if not isinstance(origin, ast.Call) or viewed(origin):
            return self._parts(origin) or True
        callee = values.callee(origin)
        if callee in rules.KEEP_THE_AXIS:
            return origin.args or True
        has_axis = len(origin.args) > 1 or any(keyword.arg == "axis" for keyword in origin.keywords)
        if callee in rules.MAKE_AN_ARRAY or (has_axis and callee.removeprefix("numpy.") in rules.ARRAY_REDUCTIONS):
            return self._copies(origin.args[:1])
        if (array := method(origin, *rules.ARRAY_REDUCTIONS)) and not callee and (origin.args or origin.keywords):
            return [array]
        return True

    def _copies(self, arrays: list[ast.expr]) -> bool | list[ast.expr]:
        """Judge what numpy makes of a value. A fetch of `Executor.run` converts to a number, but a copy does not."""
        return all(self._values.always(array, self._is_no_fetch) for array in arrays) and (arrays or True)

    def _is_no_fetch(self, origin: ast.AST) -> bool | list[ast.expr]:
        return not _fetches(origin) and (self._parts(origin) or True)

    def _parts(self, origin: ast.AST) -> list[ast.expr]:
        """Give the expressions of which a value is made, or from which it is taken."""
        if isinstance(origin, ast.BinOp):
            return [origin.left, origin.right]
        if isinstance(origin, ast.UnaryOp):
            return [origin.operand]
        if isinstance(origin, ast.List | ast.Tuple):
            return origin.elts + self._appended.get(origin, [])
        if isinstance(origin, ast.ListComp | ast.GeneratorExp):
            return [origin.elt]
        if isinstance(origin, ast.arg):
            return self._passed.get(origin, [])
        return viewed(origin)

    def _adds_axis(self, origin: ast.AST) -> bool:
        """Recognise `x.reshape(-1, 1)`, `x[:, None]`, `x[:, -1:]`, `np.array([y])`, `np.zeros(1)` and their like."""
        values = self._values
        if isinstance(origin, ast.Subscript):
            last = origin.slice.elts[-1] if isinstance(origin.slice, ast.Tuple) and origin.slice.elts else origin.slice
            if isinstance(last, ast.Slice):
                return _takes_one_item(last) and values.is_array(origin.value)
            return last is not origin.slice and (literal(last) is None or values.name(last) == "numpy.newaxis")
        if not isinstance(origin, ast.Call):
            return False
        callee = values.callee(origin)
        given = origin.args + [keyword.value for keyword in origin.keywords if keyword.arg in ("shape", "size")]
        if callee in rules.MAKE_AN_ARRAY and given and any(map(_ends_in_one_item, values.origins(given[0]))):
            return True
        if (method(origin, "reshape") or callee in rules.TAKE_A_SHAPE) and given:
            shape = given[-1]
            return literal(shape.elts[-1] if isinstance(shape, ast.Tuple | ast.List) and shape.elts else shape) == 1
        keeps_axes = any(keyword.arg == "keepdims" for keyword in origin.keywords)
        return keeps_axes or callee in rules.GIVE_AN_AXIS

    @cached_property
    def _appended(self) -> dict[ast.AST, list[ast.expr]]:
        """What is appended to each list."""
        appended: dict[ast.AST, list[ast.expr]] = defaultdict(list)
        for call in self._program.find(ast.Call):
            if owner := method(call, "append", "extend"):
                for listing in self._values.origins(owner):
                    appended[listing] += call.args
        return appended

    @cached_property
    def _passed(self) -> dict[ast.AST, list[ast.expr]]:
        """What the program's own calls pass to each parameter."""
        passed: dict[ast.AST, list[ast.expr]] = defaultdict(list)
        for call in self._program.find(ast.Call):
            for function in self._values.origins(call.func):
                if isinstance(function, ast.FunctionDef | ast.Lambda):
                    by_name = {keyword.arg: keyword.value for keyword in call.keywords}
                    for parameter, value in zip(
                        function.args.posonlyargs + function.args.args, call.args, strict=False
                    ):
                        passed[parameter].append(value)
                    for parameter in function.args.args + function.args.kwonlyargs:
                        passed[parameter] += [by_name[parameter.arg]] if parameter.arg in by_name else []
        return passed


def _takes_one_item(part: ast.Slice) -> bool:
    start, stop = literal(part.lower) if part.lower else 0, literal(part.upper) if part.upper else 0
    return isinstance(start, int) and stop == start + 1


def _ends_in_one_item(node: ast.AST) -> bool:
    """Tell whether a node is like `[y]` or `[[1], [2]]`."""
    if isinstance(node, ast.ListComp):
        return _ends_in_one_item(node.elt)
    if not isinstance(node, ast.List) or not node.elts:
        return False
    return _ends_in_one_item(node.elts[0]) if isinstance(node.elts[0], ast.List) else len(node.elts) == 1


def _fetches(node: ast.AST) -> bool:
    """Tell whether a node is a call of `Executor.run`."""
    if not isinstance(node, ast.Call) or not method(node, "run"):
        return False
    return len(node.args) == 3 or any(keyword.arg in ("feed", "fetch_list") for keyword in node.keywords)
