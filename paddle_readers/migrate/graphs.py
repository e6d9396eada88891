"""Static graphs in programs of the Paddle 2.0 era, which mix fluid with `paddle.static`.

Both built one graph then. Now `paddle_readers.fluid` records its own, of which the rest of Paddle knows nothing.
"""

import ast
from collections.abc import Iterator

from paddle_readers import fluid_names
from paddle_readers.migrate import rules
from paddle_readers.migrate.editor import Editor
from paddle_readers.migrate.program import Program, fluid_name
from paddle_readers.migrate.values import Values


def builds_graph(program: Program) -> bool:
    """Tell whether a program uses a name of fluid that serves only static graphs."""
    names = (fluid_name(dotted) for _, dotted in program.references())
    return any(
        name.rpartition(".")[2] in rules.GRAPH_NAMES and not name.startswith("dygraph.") for name in names if name
    )


def adopt_static_names(editor: Editor) -> None:
    """Rewrite `paddle.static.Program` and its like as fluid's, where the graph is fluid's."""
    for node, dotted in editor.program.references() if editor.has_graph else ():
        name = rules.STATIC_COUNTERPARTS.get(dotted)
        if not name or not fluid_names.is_supported(name) or not isinstance(node, ast.expr):
            continue
        if editor.program.qualified(node) and editor.can_edit(node) and not editor.has_comment(node):
            fluid = editor.imported_as(rules.NEW_FLUID, node) or editor.spell(rules.NEW_FLUID, node)
            editor.replace(node, f"{fluid}.{name}")


def drop_static_mode(editor: Editor) -> None:
    """Take out `paddle.enable_static()`, under which the default programs would be those of `paddle.static`."""
    for statement in editor.program.find(ast.Expr) if editor.has_graph else ():
        if editor.values.callee(statement.value) == "paddle.enable_static" and not editor.has_comment(statement):
            editor.remove(statement)


def foreign_uses(editor: Editor) -> Iterator[tuple[ast.AST, str]]:
    """Give each name of today's Paddle that would have to work on fluid's graph."""
    if not editor.has_graph:
        return
    for node, dotted in editor.program.references():
        call = editor.program.parent[node]
        if not isinstance(call, ast.Call) or call.func is not node or not dotted.startswith("paddle."):
            continue
        given = call.args + [keyword.value for keyword in call.keywords]
        takes_variable = any(_is_variable(editor.values, value) for value in given)
        if dotted.startswith(rules.BUILD_ANOTHER_GRAPH) or takes_variable:
            yield node, dotted


def early_random_layers(editor: Editor) -> Iterator[tuple[ast.AST, str]]:
    """Give each random layer that runs before the graph begins, and so would be drawn once and not on every run."""
    program = editor.program
    for call in program.find(ast.Call) if editor.has_graph else ():
        callee = editor.values.callee(call)
        if callee.startswith("fluid.") and callee.rpartition(".")[2] in rules.BEGIN_A_GRAPH:
            return
        if callee in rules.RANDOM_LAYERS and program.scope(call) is program.root:
            yield call, callee


def _is_variable(values: Values, node: ast.expr) -> bool:
    makers = (values.callee(origin) for origin in values.origins(node))
    return any(maker.startswith("fluid.") and maker.rpartition(".")[2] in rules.GRAPH_NAMES for maker in makers)
