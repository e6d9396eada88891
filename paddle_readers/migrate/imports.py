"""Points what is left of fluid at `paddle_readers.fluid`."""

import ast
import re

from paddle_readers import fluid_names
from paddle_readers.migrate import rules
from paddle_readers.migrate.editor import Editor
from paddle_readers.migrate.program import bound_name, fluid_name, rule_name

_OLD_MODULE = re.compile(r"\bpaddle(?=[\s\\]*\.[\s\\]*fluid\b)")
_FROM_MODULE = re.compile(r"from[\s\\]+([\w.]+)")
_DYNAMIC_IMPORTS = ("importlib.import_module", "importlib.util.find_spec")


def retarget_fluid(editor: Editor) -> None:
    """Rewrite `import paddle.fluid as fluid`, `from paddle.fluid import x`, and `paddle.fluid` in expressions."""
    program = editor.program
    for node in program.find(ast.Attribute):
        if node.attr == "fluid" and program.qualified(node.value) == "paddle" and editor.can_edit(node):
            editor.replace(node, editor.spell(rules.NEW_FLUID, node))
    for from_import in program.find(ast.ImportFrom):
        if not from_import.level and _is_old(from_import.module):
            _rename_package(editor, from_import)
    for plain_import in program.find(ast.Import):
        for alias in plain_import.names:
            if _is_old(alias.name) and (alias.asname or editor.imported_as("paddle", alias) == "paddle"):
                _rename_package(editor, alias)
            elif _is_old(alias.name):  # It binds `paddle`, which the rest of the program may need.
                editor.replace(alias, "paddle")
    for call in program.find(ast.Call):
        target = call.args[0] if call.args and editor.values.callee(call) in _DYNAMIC_IMPORTS else None
        if isinstance(target, ast.Constant) and _is_old(str(target.value)):
            _rename_package(editor, target)


def split_from_imports(editor: Editor) -> None:
    """Give names that have moved an import of their own: `from paddle import fluid`, `from numpy import NaN`."""
    for statement in editor.program.find(ast.ImportFrom):
        moved = {alias: new for alias in statement.names if (new := _new_home(editor.program.imported(alias)))}
        if not moved:
            continue
        alias, new = next(iter(moved.items()))
        module, _, name = new.rpartition(".")
        line = f"from {module} import {name}" + ("" if name == bound_name(alias) else f" as {bound_name(alias)}")
        if len(statement.names) == 1 and not editor.has_comment(statement):
            editor.replace(statement, line)
        elif len(statement.names) == 1:
            editor.replace(alias, line.partition(" import ")[2])
            _replace_module(editor, statement, module)
        else:
            _remove_alias(editor, statement, alias)
            indentation = editor.program.cell(statement).indentation(statement)
            line_end = editor.program.cell(statement).line_end(statement.lineno)
            editor.wrap(statement, line + ("; " if indentation is None else line_end + indentation), "")


def drop_unused_imports(editor: Editor) -> None:
    """Take out imports of names that are gone and never used, since they alone would stop the program."""
    program = editor.program
    if program.bindings("__all__", program.root):
        return
    mentioned = {node.id for node in program.find(ast.Name)} | editor.used_elsewhere
    statements: list[ast.Import | ast.ImportFrom] = [*program.find(ast.Import), *program.find(ast.ImportFrom)]
    for statement in statements:
        for alias in statement.names:
            if alias.name == "*" or bound_name(alias) in mentioned or not _is_lost(program.imported(alias)):
                continue
            if len(statement.names) > 1:
                _remove_alias(editor, statement, alias)
            elif not editor.has_comment(statement):
                editor.remove(statement)
            break


def load_zlib_first(editor: Editor) -> None:
    """Import zlib above a script's `import paddle`, if nothing has loaded it by then and the script may need it.

    Paddle 2.6 has a zlib of its own. If that loads first, reading any gzip or PNG file ends in a segmentation fault.
    """
    program = editor.program
    names = [rule_name(dotted) for _, dotted in program.references()]
    is_old = any(name.startswith(("fluid.", "paddle.dataset.")) for name in names)
    if not is_old or not any(name.startswith(rules.NEED_ZLIB) for name in names):
        return
    for alias in program.find_in(program.root, ast.alias):
        package = program.imported(alias).partition(".")[0]
        if package in rules.LOAD_ZLIB or program.cell(alias).number is not None:  # Jupyter has loaded it.
            return
        if package == "paddle":
            line = "import zlib  # Must come before Paddle 2.6, or reading a compressed file crashes."
            editor.insert_above(editor.line_opener(program.statement(alias)), line)
            return


def _is_lost(dotted: str) -> bool:
    if (name := fluid_name(dotted)) is not None:
        return not fluid_names.is_supported(name)
    return any(f"{dotted}.".startswith(f"{module}.") for module in rules.GONE)


def _is_old(module: str | None) -> bool:
    return f"{module}.".startswith(f"{rules.OLD_FLUID}.")


def _new_home(dotted: str) -> str | None:
    if dotted == rules.OLD_FLUID:
        return rules.NEW_FLUID
    return rules.RENAMES.get(rule_name(dotted))


def _rename_package(editor: Editor, node: ast.AST) -> None:
    start, _ = editor.program.cell(node).span(node)
    if found := _OLD_MODULE.search(editor.source(node)):
        editor.splice(node, start + found.start(), start + found.end(), "paddle_readers")


def _replace_module(editor: Editor, statement: ast.ImportFrom, module: str) -> None:
    start, _ = editor.program.cell(statement).span(statement)
    if found := _FROM_MODULE.match(editor.source(statement)):
        editor.splice(statement, start + found.start(1), start + found.end(1), module)


def _remove_alias(editor: Editor, statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> None:
    """Take one of several names out of an import, with its comma and without any comment."""
    cell = editor.program.cell(statement)
    start, end = cell.span(alias)
    if alias is statement.names[-1]:
        previous_end = cell.span(statement.names[-2])[1]
        if "#" not in cell.text[previous_end:start]:
            editor.splice(alias, previous_end, end, "")
            return
    comma = re.match(r"(?:[\s\\]*,[ \t]*)?", cell.text[end:])
    editor.splice(alias, start, end + (comma.end() if comma else 0), "")
