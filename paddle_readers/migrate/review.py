"""Finds what would still fail in rewritten code, and what is worth replacing though it runs."""

import ast
import builtins
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from paddle_readers import fluid_names
from paddle_readers.migrate import graphs, rules
from paddle_readers.migrate.editor import Editor
from paddle_readers.migrate.program import Program, fluid_name
from paddle_readers.migrate.values import arguments, literal, method

_PREDEFINED = {*dir(builtins), "__file__", "display", "get_ipython", "_", "In", "Out"}
_MENTIONS_FLUID = re.compile(r"\bpaddle\.fluid\b|\bfluid\.\w|\bfrom paddle import fluid\b")
_RUNS_TEXT = ("builtins.eval", "builtins.exec", "builtins.getattr", "builtins.__import__", "importlib.import_module")


class Remark(NamedTuple):
    """Something to say about a node; `name` is what it is about."""

    node: ast.AST
    name: str
    message: str


def leftovers(editor: Editor, passed_on: Mapping[str, str]) -> Iterator[Remark]:
    """Give each place where the program would fail for a name that is gone, or where that cannot be ruled out."""
    program = editor.program
    stars = [program.imported(alias).removesuffix(".*") for alias in program.find(ast.alias) if alias.name == "*"]
    for node, dotted in program.references():
        if remark := _missing(program, node, _through_neighbours(dotted, stars, passed_on)):
            yield remark
    yield from _lost_to_star_imports(program, stars)
    yield from _missing_methods(editor)
    for node, dotted in graphs.foreign_uses(editor):
        yield Remark(
            node, dotted, f"{dotted} does not work on the static graph of fluid; use fluid's own layer or optimizer"
        )
    for node, callee in graphs.early_random_layers(editor):
        advice = "move it below the first fluid.data, or into fluid.program_guard"
        yield Remark(node, callee, f"{callee} comes before the graph begins and would be drawn only once; {advice}")
    yield from _optimizers_without_parameters(editor)
    for call in program.find(ast.Call):
        yield from _outdated_call(editor, call)


def suggestions(editor: Editor) -> Iterator[Remark]:
    """Give each place that runs as it is, but has a better replacement."""
    for node, dotted in editor.program.references():
        module, _, function = dotted.removeprefix("paddle.dataset.").partition(".")
        if dotted.startswith("paddle.dataset.") and module in rules.DATASETS and not isinstance(node, ast.alias):
            mode = rules.DATASET_MODES.get(function.rstrip("01"))
            advice = rules.DATASETS[module].format(
                mode=f'mode="{mode}"' if mode else "mode=...", classes=100 if function.endswith("100") else 10
            )
            yield Remark(node, dotted, f"{dotted} is deprecated; use {advice}")
    for call in editor.program.find(ast.Call):
        if editor.values.callee(call) in ("json.load", "json.loads") and _mentions_mnist(editor, call):
            advice = 'pr.MNIST(path, mode) reads its "train", "valid" or "test" part faster, and has .reader()'
            yield Remark(call, "json.load", f"json.load parses the whole MNIST file on every run; {advice}")


def mentions_fluid(text: str) -> bool:
    """Tell whether text that is not read as Python names fluid."""
    return bool(_MENTIONS_FLUID.search(text))


def _through_neighbours(dotted: str, stars: list[str], passed_on: Mapping[str, str]) -> str:
    """Give the fluid name behind `utils.layers.fc`, or behind `layers.fc` after `from utils import *`."""
    unbound = dotted.removeprefix("builtins.")
    for spelling in [dotted] if unbound == dotted else [f"{star}.{unbound}" for star in stars]:
        parts = spelling.split(".")
        for end in range(2, len(parts) + 1):
            if (module := passed_on.get(".".join(parts[end - 2 : end]))) and fluid_name(dotted) is None:
                return ".".join([module, *parts[end:]])
    return dotted


def _missing_methods(editor: Editor) -> Iterator[Remark]:
    """Give each method that an object made by a class of fluid lacks."""
    for node in editor.program.find(ast.Attribute):
        for origin in editor.values.origins(node.value):
            package, _, maker = editor.values.callee(origin).partition(".")
            if (
                package == "fluid"
                and fluid_names.is_supported(maker)
                and not fluid_names.is_supported(f"{maker}.{node.attr}")
            ):
                yield _unsupported(node, f"{maker}.{node.attr}")


def _missing(program: Program, node: ast.AST, dotted: str) -> Remark | None:
    for module, advice in rules.GONE.items():
        if f"{dotted}.".startswith(f"{module}."):
            return Remark(node, module, f"{module} is gone: {advice}")
    name = fluid_name(dotted)
    if name is None:
        return None
    shown = f"fluid.{name}".removesuffix(".")
    if name in fluid_names.MODULES and isinstance(node, ast.expr):
        return _module_as_value(program, node, name)
    if not fluid_names.is_supported(name):
        return _unsupported(node, name)
    if dotted.startswith(f"{rules.OLD_FLUID}."):
        return Remark(node, shown, f"paddle.{shown} could not be rewritten here; use paddle_readers.{shown}")
    return None


def _unsupported(node: ast.AST, name: str) -> Remark:
    return Remark(node, f"fluid.{name}", f"fluid.{name} is not supported: {fluid_names.advice(name)}")


def _module_as_value(program: Program, node: ast.expr, module: str) -> Remark | None:
    """Judge a module that is not followed by a dot, after which its names may be out of sight."""
    parent = program.parent[node]
    while isinstance(parent, ast.IfExp):
        parent = program.parent[parent]
    if isinstance(parent, ast.Assign) and all(isinstance(target, ast.Name) for target in parent.targets):
        return None
    if isinstance(parent, ast.Attribute | ast.Expr | ast.Compare):
        return None
    callee = program.qualified(parent.func) if isinstance(parent, ast.Call) else None
    if callee in ("builtins.hasattr", "builtins.dir", "builtins.help", "builtins.print"):
        return None
    given = parent.args if isinstance(parent, ast.Call) and callee == "builtins.getattr" else []
    if len(given) > 1 and isinstance(attribute := literal(given[1]), str):
        name = f"{module}.{attribute}".removeprefix(".")
        return None if fluid_names.is_supported(name) or len(given) > 2 else _unsupported(node, name)
    shown = f"fluid.{module}".removesuffix(".")
    return Remark(node, shown, f"the names taken from {shown} here cannot be checked; write them out as {shown}.NAME")


def _lost_to_star_imports(program: Program, stars: list[str]) -> Iterator[Remark]:
    """Give the names that nothing binds, in a program that imports all the names of a fluid module."""
    modules = [name for star in stars if (name := fluid_name(star)) is not None]
    for node in program.find(ast.Name) if modules else ():
        if node.id not in _PREDEFINED and node.id not in rules.CUSTOMARY_NAMES and not program.bindings(node.id, node):
            candidates = [f"{module}.{node.id}".removeprefix(".") for module in modules]
            if not any(map(fluid_names.is_supported, candidates)):
                remark = _unsupported(node, next(filter(fluid_names.is_static, candidates), candidates[0]))
                yield remark._replace(message=f"if {node.id} comes from fluid's `import *`, {remark.message}")


def _outdated_call(editor: Editor, call: ast.Call) -> Iterator[Remark]:
    callee = editor.values.callee(call)
    layer = callee.rpartition(".")[2]
    if callee.startswith("fluid.dygraph.") and layer in rules.ONCE_NAMED_LAYERS:
        origins = editor.values.origins(call.args[0]) if call.args else []
        is_named = any(
            method(o, "full_name") or isinstance(o, ast.JoinedStr) or isinstance(literal(o), str) for o in origins
        )
        if is_named or any(keyword.arg == "name_scope" for keyword in call.keywords):
            advice = "drop the name and give the sizes of its input, as Paddle 1.8 takes them"
            yield Remark(call, callee, f"{layer} is called with a name, as in Paddle 1.6; {advice}")
    if callee in _RUNS_TEXT and call.args:
        texts = [str(node.value) for node in ast.walk(call) if isinstance(node, ast.Constant)]
        takes_fluid = callee == "builtins.getattr" and editor.values.name(call.args[0]) == "paddle" and "fluid" in texts
        if takes_fluid or any(re.search(r"(?<!paddle_readers\.)\bfluid\.|paddle\.fluid", text) for text in texts):
            yield Remark(call, "fluid", "fluid is named in a string here, which cannot be checked; write it as code")


def _optimizers_without_parameters(editor: Editor) -> Iterator[Remark]:
    """Give each optimizer of dygraph code that is made as for a static graph."""
    program, values = editor.program, editor.values
    names = (fluid_name(dotted) or "" for node, dotted in program.references() if isinstance(node, ast.expr))
    is_dygraph = not editor.has_graph and any(name.startswith(("dygraph.", "enable_")) for name in names)
    for call in program.find(ast.Call):
        callee = values.callee(call)
        count = rules.BEFORE_PARAMETER_LIST.get(callee.removeprefix("fluid.optimizer.").removesuffix("Optimizer"))
        given = arguments(call, [str(index) for index in range(count)]) if count else None
        if given is None or "parameter_list" in given:
            continue
        above = list(program.ancestors(call))
        branches = [node for node in above if isinstance(node, ast.If) and not set(node.orelse).isdisjoint(above)]
        if any(values.callee(branch.test).endswith(".in_dygraph_mode") for branch in branches):
            continue
        guards = [item.context_expr for node in above if isinstance(node, ast.With) for item in node.items]
        if is_dygraph or any(values.callee(guard) in rules.DYGRAPH_GUARDS for guard in guards):
            advice = "add parameter_list=model.parameters()"
            yield Remark(call, callee, f"{callee.rpartition('.')[2]} is given no parameters in dygraph mode; {advice}")


def _mentions_mnist(editor: Editor, call: ast.Call) -> bool:
    """Tell whether the name of the MNIST file flows into a call."""
    program = editor.program
    pending: list[ast.AST] = [call]
    seen = set()
    while pending:
        for node in ast.walk(pending.pop()):
            if isinstance(node, ast.Constant) and re.search(r"mnist[^/\\]*\.json", str(node.value), re.IGNORECASE):
                return True
            for binding in program.definitions(node) if isinstance(node, ast.Name) else ():
                if binding not in seen and isinstance(binding, ast.Name | ast.arg):
                    seen.add(binding)
                    pending.append(program.parent[binding])  # An assignment, a `with` item or the defaults.
    return False
