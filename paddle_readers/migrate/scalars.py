"""Mends the ways in which old code took a number out of a tensor or an array.

A loss had the shape `[1]`. From today's Paddle it has no axis to index, and from `paddle_readers.fluid` it has one,
which today's numpy refuses to convert to a number. The rewritten code works with both.
"""

import ast
import re

from paddle_readers.migrate import rules
from paddle_readers.migrate.editor import Editor
from paddle_readers.migrate.one_element import OneElement
from paddle_readers.migrate.program import fluid_name
from paddle_readers.migrate.values import literal, method

_SOUNDS_SCALAR = re.compile(r"loss|cost|acc|avg|mean|metric|top_?[15]|learning_rate|\blr\b", re.IGNORECASE)
_PERCENT_FIELD = re.compile(r"%[-+ #0]*\d*(?:\.\d*)?[hlL]?(.)", re.DOTALL)
_NUMPY, _FIRST = r"numpy\( *\)", r" *\[ *0 *\]"
_NUMERIC_FIELDS = "diouxXeEfFgG"


def mend_first_items(editor: Editor) -> None:
    """Rewrite `x.numpy()[0]` where `x` is, or may be, a scalar."""
    program = editor.program
    numbers = set(_converted_to_numbers(editor))
    for node in program.find(ast.Subscript):
        tensor, parent = method(node.value, "numpy"), program.parent[node]
        if tensor is None or literal(node.slice) != 0 or not isinstance(node.ctx, ast.Load):
            continue
        if (isinstance(parent, ast.Subscript) and parent.value is node) or not editor.can_edit(node):
            continue
        is_scalar = editor.values.is_scalar_tensor(tensor) and not isinstance(parent, ast.Attribute)
        if is_scalar and _replace_ending(editor, node, _NUMPY + _FIRST, "item()"):
            continue
        is_number = node in numbers or (isinstance(parent, ast.FormattedValue) and parent.format_spec is not None)
        if is_number and _replace_ending(editor, node, _FIRST, ".item(0)"):
            continue
        if _may_be_scalar(editor, tensor):  # `atleast_1d` changes nothing else, so a wrong guess does no harm.
            editor.wrap(node.value, editor.spell("numpy.atleast_1d", node) + "(", ")")


def mend_conversions(editor: Editor) -> None:
    """Rewrite `float(x.numpy())`, `"%f" % label` and their like."""
    program, values = editor.program, editor.values
    # TensorFlow's tensors have `numpy` too, but no `item`.
    all_have_item = not any(program.imported(alias).startswith("tensorflow") for alias in program.find(ast.alias))
    one_element = OneElement(values)
    uses_fluid = any(fluid_name(program.imported(alias)) is not None for alias in program.find(ast.alias))
    for node in filter(editor.can_edit, _converted_to_numbers(editor)):
        if all_have_item and method(node, "numpy") and _replace_ending(editor, node, _NUMPY, "item()"):
            continue
        if not one_element.is_possible(node) and not (uses_fluid and _is_result_of_model(one_element, node)):
            continue
        has_item = values.is_array(node) or values.is_scalar_tensor(node)
        if has_item and isinstance(node, ast.Name | ast.Call | ast.Subscript):
            editor.wrap(node, "", ".item()")
        else:
            editor.wrap(node, editor.spell("numpy.asarray", node) + "(", ").item()")


def _replace_ending(editor: Editor, node: ast.expr, pattern: str, text: str) -> bool:
    """Replace the end of a node, and tell whether it was spelled as expected."""
    ending = re.search(pattern + r"\Z", editor.source(node))
    if ending:
        end = editor.program.cell(node).span(node)[1]
        editor.splice(node, end - len(ending[0]), end, text)
    return bool(ending)


def _may_be_scalar(editor: Editor, tensor: ast.expr) -> bool:
    def is_todays(origin: ast.AST) -> bool:
        callee = editor.values.callee(origin)
        is_reduction = method(origin, "max", "mean", "min", "sum") is not None
        return is_reduction or (callee.startswith("paddle.") and callee != "paddle.to_tensor")

    origins = editor.values.origins(tensor)
    is_item = any(isinstance(origin, ast.Subscript) for origin in origins)  # A vector's item had the shape [1] too.
    return is_item or _SOUNDS_SCALAR.search(editor.source(tensor)) is not None or any(map(is_todays, origins))


def _is_result_of_model(one_element: OneElement, node: ast.expr) -> bool:
    """Recognise `float(loss)` or `"%f" % (total_loss / n)` by the name, where the loss cannot be followed."""
    if isinstance(node, ast.BinOp):
        return _is_result_of_model(one_element, node.left) or _is_result_of_model(one_element, node.right)
    return isinstance(node, ast.Name) and bool(_SOUNDS_SCALAR.search(node.id)) and one_element.is_out_of_sight(node)


def _converted_to_numbers(editor: Editor) -> list[ast.expr]:
    """Give the arguments of `float` and its like, and the values of numeric fields in `%` formats."""
    found = []
    for call in editor.program.find(ast.Call):
        if editor.values.callee(call) in rules.NEED_A_NUMBER and len(call.args) == 1:
            found += call.args
        elif method(call, *rules.LOGGING_METHODS) and call.args:
            found += _numeric_fields(call.args[0], call.args[1:])
    for node in editor.program.find(ast.BinOp):
        if isinstance(node.op, ast.Mod):
            given = node.right.elts if isinstance(node.right, ast.Tuple) else [node.right]
            templates = editor.values.origins(node.left)
            found += _numeric_fields(templates[0], given) if len(templates) == 1 else []
    return [node for node in found if not isinstance(node, ast.Starred)]


def _numeric_fields(template: ast.AST, given: list[ast.expr]) -> list[ast.expr]:
    text = literal(template)
    kinds = [kind for kind in _PERCENT_FIELD.findall(text) if kind != "%"] if isinstance(text, str) else []
    if len(kinds) != len(given):
        return []
    return [value for kind, value in zip(kinds, given, strict=True) if kind in _NUMERIC_FIELDS]
