"""Rewrites of single names and calls."""

import ast

from paddle_readers.migrate import rules
from paddle_readers.migrate.editor import Editor


def rename(editor: Editor) -> None:
    """Apply `rules.RENAMES`."""
    program = editor.program
    references: list[ast.Name | ast.Attribute] = [*program.find(ast.Attribute), *program.find(ast.Name)]
    for node in references:
        old = editor.values.name(node)
        new = rules.RENAMES.get(old)
        if not new or not isinstance(node.ctx, ast.Load) or not editor.can_edit(node) or editor.has_comment(node):
            continue
        if editor.values.name(program.parent[node]) in rules.RENAMES:  # The longer name has its own rule.
            continue
        module = old.rpartition(".")[0]
        if isinstance(node, ast.Attribute) and new.startswith(f"{module}."):
            end = program.cell(node).span(node)[1]
            editor.splice(node, end - len(node.attr), end, new.removeprefix(f"{module}."))
        elif isinstance(node, ast.Attribute) or all(isinstance(b, ast.alias) for b in program.definitions(node)):
            editor.replace(node, editor.spell(new, node))


def list_generators(editor: Editor) -> None:
    """Turn a generator expression into a list where numpy needs a sequence."""
    for node in editor.program.find(ast.GeneratorExp):
        call = editor.program.parent[node]
        is_first = isinstance(call, ast.Call) and call.args[:1] == [node]
        if is_first and editor.values.callee(call) in rules.NEED_A_SEQUENCE and editor.can_edit(node):
            cell = editor.program.cell(node)
            start, end = cell.span(node)
            shares_brackets = end == cell.span(call)[1]
            editor.splice(node, start, start + 1, "([" if shares_brackets else "[")
            editor.splice(node, end - 1, end, "])" if shares_brackets else "]")


def convert_to_variable(editor: Editor) -> None:
    """Rewrite `to_variable` of data as `paddle.to_tensor`, and drop it where a loader has made the tensor.

    Given a tensor, the old function returned it while the new one cuts it from the graph, so other calls stay.
    """
    for call in editor.program.find(ast.Call):
        if editor.values.callee(call) not in rules.TO_VARIABLE or len(call.args) != 1 or call.keywords:
            continue
        if not editor.can_edit(call) or editor.has_comment(call.func):
            continue
        if editor.values.is_data(call.args[0]):
            editor.replace(call.func, editor.spell("paddle.to_tensor", call))
        elif isinstance(call.args[0], ast.Name | ast.Subscript) and editor.values.is_loaded_tensor(call.args[0]):
            drop_conversion(editor, call)


def drop_conversion(editor: Editor, call: ast.Call) -> None:
    """Put a call's argument in its place; `x = convert(x)` goes altogether."""
    if editor.has_comment(call):
        return
    (argument,), parent = call.args, editor.program.parent[call]
    if isinstance(parent, ast.Assign) and list(map(ast.unparse, parent.targets)) == [ast.unparse(argument)]:
        editor.remove(parent)
    else:
        editor.unwrap(call, argument)
