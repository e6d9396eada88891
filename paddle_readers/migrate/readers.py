"""What the two rewrites to `pr.DataLoader` share: knowing a reader's samples, and finding the loops over it."""

import ast

from paddle_readers.migrate import rules
from paddle_readers.migrate.editor import Editor
from paddle_readers.migrate.values import Values, arguments

BATCH = "paddle_readers.batch"
# The fields of Paddle's own readers: as good as any other array.
_PAIR = ast.Tuple([ast.Constant(0), ast.Constant(0)], ast.Load())


def batch_arguments(values: Values, node: ast.AST) -> dict[str, ast.expr] | None:
    """Give the arguments, if a node is a plain call of `batch`."""
    parameters = ("reader", "batch_size", "drop_last")
    given = arguments(node, parameters) if isinstance(node, ast.Call) and values.callee(node) == BATCH else None
    return given if given and set(parameters[:2]) <= set(given) <= set(parameters) else None


def fields(values: Values, reader: ast.AST) -> list[list[ast.expr]] | None:
    """Give the fields of each tuple that a reader may yield; `None` unless all are known and equally long."""
    found = []
    for sample in _samples(values, reader, frozenset()):
        if not isinstance(sample, ast.Tuple | ast.List) or any(isinstance(e, ast.Starred) for e in sample.elts):
            return None
        if isinstance(sample, ast.List) and not any(map(values.is_array, sample.elts)):
            return None  # A list of numbers is one field.
        found.append(sample.elts)
    return found if len({len(sample) for sample in found}) == 1 and found[0] else None


def _samples(values: Values, reader: ast.AST, outer: frozenset[ast.AST]) -> list[ast.AST]:
    samples: list[ast.AST] = []
    for origin in values.origins(reader):
        callee = values.callee(origin)
        if not isinstance(origin, ast.Call) or origin in outer:
            samples += values.yields(origin) or [origin]
        elif callee in rules.TRANSPARENT_DECORATORS and (inner := _first_argument(origin, "reader")):
            samples += _samples(values, inner, outer | {origin})
        elif callee == "paddle_readers.reader.xmap_readers" and (mapper := _first_argument(origin, "mapper")):
            samples += [result for function in values.origins(mapper) for result in values.returns(function)]
        else:
            samples.append(_PAIR if callee.startswith(rules.PAIR_READERS) else origin)
    return samples


def _first_argument(call: ast.Call, name: str) -> ast.expr | None:
    return next(iter(call.args), None) or next((k.value for k in call.keywords if k.arg == name), None)


def sole_target(editor: Editor, value: ast.AST) -> ast.Name | None:
    """Give the variable, if a node is the right side of a plain assignment to one, outside a class body."""
    statement = editor.program.parent[value]
    if not isinstance(statement, ast.Assign) or isinstance(editor.program.scope(statement), ast.ClassDef):
        return None
    target = statement.targets[0]
    return target if len(statement.targets) == 1 and isinstance(target, ast.Name) else None


def exclusive_uses(editor: Editor, binding: ast.Name) -> list[ast.Name] | None:
    """Give the uses of a binding; `None` if one of them may also see another value, or be out of sight."""
    program = editor.program
    uses = program.uses(binding)
    is_shared = binding.id in editor.used_elsewhere and program.is_global(binding)
    return None if is_shared or any(program.definitions(use) != [binding] for use in uses) else uses


def loop_variable(editor: Editor, iterable: ast.AST) -> ast.expr | None:
    """Give the target that receives the items, if a node is what a `for` loop runs over."""
    parent = editor.program.parent[iterable]
    if isinstance(parent, ast.For):
        return parent.target if parent.iter is iterable else None
    if isinstance(parent, ast.Call) and parent.args[:1] == [iterable]:
        callee, target = editor.values.callee(parent), loop_variable(editor, parent)
        if callee == "builtins.enumerate" and isinstance(target, ast.Tuple) and len(target.elts) == 2:
            return target.elts[1]
        if callee.startswith("tqdm."):
            return target
    return None


def called(editor: Editor, node: ast.AST) -> ast.Call | None:
    """Give the call, if a node is called with no arguments."""
    call = editor.program.parent[node]
    return call if isinstance(call, ast.Call) and call.func is node and not call.args and not call.keywords else None


def loader_source(editor: Editor, at: ast.AST, dataset: list[str], options: list[str]) -> str:
    """Write `pr.DataLoader(pr.from_reader(*dataset), *options)`, on several lines if it is long."""
    loader, from_reader = (editor.spell(f"paddle_readers.{name}", at) for name in ("DataLoader", "from_reader"))
    parts = [f"{from_reader}({', '.join(dataset)})", *options]
    statement = editor.program.statement(at)
    cell = editor.program.cell(statement)
    indentation, text = cell.indentation(statement), f"{loader}({', '.join(parts)})"
    if indentation is None or len(indentation + text) <= 100:
        return text
    line_end = cell.line_end(statement.lineno)
    step = "\t" if "\t" in indentation else "    "
    return (
        f"{loader}({line_end}" + "".join(f"{indentation}{step}{part},{line_end}" for part in parts) + f"{indentation})"
    )


def batching_options(editor: Editor, given: dict[str, ast.expr], drop_last: str | None = None) -> list[str]:
    """Write the loader's `batch_size`, which must be an int where `batch` made it one, and its `drop_last`."""
    size = editor.source(given["batch_size"])
    if not editor.values.is_integer(given["batch_size"]):
        size = f"{editor.spell('builtins.int', given['batch_size'])}({size})"
    drop_last = editor.source(given["drop_last"]) if "drop_last" in given else drop_last
    return [f"batch_size={size}"] + ([f"drop_last={drop_last}"] if drop_last else [])
