"""Rewrites `batch(reader)`, with the loops that stack its samples by hand, as `pr.DataLoader`.

The loop then gets tensors where it had lists of samples and arrays, so this is done only when every batch is used for
nothing but stacking, and every stacked array for nothing but `to_variable`.
"""

import ast
import json
from dataclasses import dataclass

from paddle_readers.migrate import readers, rules
from paddle_readers.migrate.calls import drop_conversion
from paddle_readers.migrate.editor import Editor
from paddle_readers.migrate.values import arguments, literal, method

_STACKERS = ("numpy.array", "numpy.asarray", "numpy.stack")
_TO_TENSOR = {*rules.TO_VARIABLE, "paddle.to_tensor"}


@dataclass
class _Stack:
    """An expression such as `np.array([x[0].reshape(1, 28, 28) for x in data]).astype("float32").reshape(n, -1)`."""

    node: ast.expr
    batch: str
    field: int
    sample_shape: tuple[int, ...] | None = None
    dtype: str | None = None
    reshapes: str = ""

    def source(self) -> str:
        return f"{self.batch}[{self.field}]{self.reshapes}"


def convert_stacking_loops(editor: Editor) -> None:
    """Convert each `batch` whose loops all stack every field, and all in the same way."""
    for call in editor.program.find(ast.Call):
        given = readers.batch_arguments(editor.values, call)
        samples = readers.fields(editor.values, given["reader"]) if given else None
        stacks = _stacks(editor, call) if samples and not editor.has_comment(call) else None
        if not given or not samples or not stacks:
            continue
        layouts = sorted({(stack.field, stack.sample_shape, stack.dtype) for stack in stacks}, key=lambda row: row[0])
        routes = [route for stack in stacks if (route := _route(editor, stack.node))]
        if [field for field, _, _ in layouts] != list(range(len(samples[0]))) or len(routes) < len(stacks):
            continue
        _, shapes, dtypes = zip(*layouts, strict=True)
        integers = [sample[field] for sample in samples for field, dtype in enumerate(dtypes) if dtype == "int64"]
        if any(map(editor.values.suggests_fractions, integers)):  # numpy truncates them, and the loader refuses to.
            continue
        dataset = [
            editor.source(given["reader"]),
            *[f"shapes={list(shapes)}"] * any(shapes),
            f"dtypes={json.dumps(dtypes)}",
        ]
        editor.replace(call, readers.loader_source(editor, call, dataset, readers.batching_options(editor, given)))
        for stack, route in zip(stacks, routes, strict=True):
            _take_from_batch(editor, stack, route)


def _stacks(editor: Editor, batch_call: ast.Call) -> list[_Stack] | None:
    """Give what is done with the batches, if stacking is all."""
    target = readers.sole_target(editor, batch_call)
    references = readers.exclusive_uses(editor, target) if target else [batch_call]
    stacks = []
    for reference in references or []:
        iterable = readers.called(editor, reference)
        batch = readers.loop_variable(editor, iterable) if iterable else None
        uses = readers.exclusive_uses(editor, batch) if isinstance(batch, ast.Name) else None
        if uses is None:
            return None
        for use in uses:
            stack = _stack_over(editor, use)
            if not stack or stack.dtype not in rules.LOADER_DTYPES.values() or editor.has_comment(stack.node):
                return None
            stacks.append(stack)
    return stacks


def _stack_over(editor: Editor, batch: ast.Name) -> _Stack | None:
    parent = editor.program.parent
    loop = parent[batch]
    if not isinstance(loop, ast.comprehension) or loop.iter is not batch or loop.ifs:
        return None
    listing = parent[loop]
    if not isinstance(listing, ast.ListComp) or len(listing.generators) != 1:
        return None
    element, shape = _reshaped(editor, listing.elt) or (listing.elt, None)
    field, sample_shape = _field(element, loop.target), shape and tuple(map(literal, shape))
    if field is None or not all(type(size) is int for size in sample_shape or ()):
        return None
    stack = _Stack(listing, batch.id, field, sample_shape or None)  # type: ignore[arg-type]
    while _extend(editor, stack):
        pass
    return stack


def _field(element: ast.expr, sample: ast.expr) -> int | None:
    """Give the position that `x[0] for x in ...` or `image for image, _ in ...` picks."""
    if isinstance(element, ast.Subscript) and isinstance(element.value, ast.Name) and isinstance(sample, ast.Name):
        index = literal(element.slice)
        return index if type(index) is int and element.value.id == sample.id else None
    if isinstance(element, ast.Name) and isinstance(sample, ast.Tuple):
        variables = [getattr(part, "id", None) for part in sample.elts]
        return variables.index(element.id) if variables.count(element.id) == 1 and all(variables) else None
    return None


def _extend(editor: Editor, stack: _Stack) -> bool:
    """Take in the stacking, cast or reshape that is applied next, and tell whether there was one."""
    above = editor.program.parent[stack.node]
    call = editor.program.parent[above] if isinstance(above, ast.Attribute) else above
    if not isinstance(call, ast.Call):
        return False
    reshaped, given = _reshaped(editor, call), arguments(call, ("object", "dtype")) or {}
    if reshaped and reshaped[0] is stack.node:
        stack.reshapes += _tensor_reshape(editor, reshaped[1])
    elif method(call, "astype") is stack.node and len(given) == 1 and not stack.dtype:
        stack.dtype = _dtype(editor, *given.values())
    elif editor.values.callee(call) in _STACKERS and given.get("object") is stack.node and len(given) <= 2:
        if len(given) == 2 and (stack.dtype or "dtype" not in given):
            return False
        stack.dtype = _dtype(editor, given["dtype"]) if "dtype" in given else stack.dtype
    else:
        return False
    stack.node = call
    return True


def _dtype(editor: Editor, node: ast.expr) -> str:
    text = literal(node)
    name = text if isinstance(text, str) else editor.values.name(node).rpartition(".")[2]
    return rules.LOADER_DTYPES.get(name, "other")


def _reshaped(editor: Editor, node: ast.expr) -> tuple[ast.expr, list[ast.expr]] | None:
    """Give the array and the sizes, if a node is a reshape whose sizes are all written out."""
    if not isinstance(node, ast.Call) or node.keywords:
        return None
    if editor.values.callee(node) == "numpy.reshape" and len(node.args) == 2:
        array, sizes = node.args[0], node.args[1:]
    elif receiver := method(node, "reshape"):
        array, sizes = receiver, node.args
    else:
        return None
    if len(sizes) == 1 and isinstance(sizes[0], ast.Tuple | ast.List):
        sizes = sizes[0].elts
    elif len(sizes) == 1 and not editor.values.is_integer(sizes[0]):
        return None
    return (array, sizes) if sizes else None


def _tensor_reshape(editor: Editor, sizes: list[ast.expr]) -> str:
    return f".reshape([{', '.join(map(editor.source, sizes))}])"


def _route(editor: Editor, array: ast.expr) -> list[ast.expr] | None:
    """Give the steps that make a tensor of an array, if it has no other use: new axes, reshapes, `to_variable`."""
    target = readers.sole_target(editor, array)
    uses = readers.exclusive_uses(editor, target) if target else [array]
    if not uses or len(uses) > 1:
        return None
    use, step = uses[0], editor.program.parent[uses[0]]
    step = editor.program.parent[step] if isinstance(step, ast.Attribute) else step
    if not isinstance(step, ast.Call | ast.Subscript) or editor.has_comment(step) or not editor.can_edit(step):
        return None
    if isinstance(step, ast.Call) and editor.values.callee(step) in _TO_TENSOR:
        return [step] if step.args == [use] and not step.keywords else None
    reshaped = _reshaped(editor, step) if target else None
    if not (reshaped and reshaped[0] is use) and not _adds_axes(editor, step, use):
        return None
    rest = _route(editor, step)
    return rest and [step, *rest]


def _adds_axes(editor: Editor, node: ast.expr, array: ast.expr) -> bool:
    """Tell whether a node is like `array[:, np.newaxis]`, which a tensor takes as well."""
    if not isinstance(node, ast.Subscript) or node.value is not array or not isinstance(node.slice, ast.Tuple):
        return False
    parts = [editor.values.name(part) or editor.source(part) for part in node.slice.elts]
    return set(parts) <= {":", "...", "None", "numpy.newaxis"}


def _take_from_batch(editor: Editor, stack: _Stack, route: list[ast.expr]) -> None:
    *steps, conversion = route
    assert isinstance(conversion, ast.Call)
    editor.replace(stack.node, stack.source())
    for step in steps:
        if reshaped := _reshaped(editor, step):
            editor.replace(step, editor.source(reshaped[0]) + _tensor_reshape(editor, reshaped[1]))
    drop_conversion(editor, conversion)
