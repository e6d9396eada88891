"""Rewrites `DataLoader.from_generator` and `PyReader`, with the call that gives them a reader, as `pr.DataLoader`."""

import ast

from paddle_readers.migrate import readers, rules
from paddle_readers.migrate.editor import Editor
from paddle_readers.migrate.values import arguments, literal


def convert_generator_loaders(editor: Editor) -> None:
    """Convert each loader of dygraph code that is given one reader and then only looped over."""
    for call in editor.program.find(ast.Call):
        parameters = rules.GENERATOR_LOADERS.get(editor.values.callee(call))
        given = arguments(call, parameters) if parameters else None
        if given is None or not _keeps(given, "feed_list", None) or not _keeps(given, "iterable", True):
            continue
        target = readers.sole_target(editor, call)
        setter = _only_setter(editor, target) if target else None
        if not target or not setter:
            continue
        creation, setting = editor.program.statement(call), editor.program.statement(setter)
        if not editor.has_comment(creation) and not editor.has_comment(setting) and (text := _loader(editor, setter)):
            editor.remove(creation)
            editor.replace(setting, f"{target.id} = {text}")


def _keeps(given: dict[str, ast.expr], name: str, default: object) -> bool:
    return name not in given or literal(given[name]) is default


def _only_setter(editor: Editor, loader: ast.Name) -> ast.Call | None:
    program = editor.program
    first, *others = readers.exclusive_uses(editor, loader) or [loader]
    attribute = program.parent[first]
    if not isinstance(attribute, ast.Attribute) or attribute.attr not in rules.READER_SETTERS:
        return None
    setter = program.parent[attribute]
    statement = program.parent[setter]
    if not isinstance(setter, ast.Call) or not isinstance(statement, ast.Expr):
        return None
    only_looped = all(readers.loop_variable(editor, readers.called(editor, use) or use) for use in others)
    return setter if only_looped and program.block(statement) is program.block(program.statement(loader)) else None


def _loader(editor: Editor, setter: ast.Call) -> str | None:
    assert isinstance(setter.func, ast.Attribute)
    kind = rules.READER_SETTERS[setter.func.attr]
    given = arguments(
        setter, ("reader", "batch_size", "drop_last", "places") if kind == "sample" else ("reader", "places")
    )
    reader = given and (given.get("reader") or given.get("sample_generator"))
    if not given or not reader:
        return None
    if kind == "batch":
        return _write(editor, reader, ["batch_size=None"]) if _has_own_dtypes(editor, reader) else None
    if kind == "sample":
        if "batch_size" not in given or not _has_own_dtypes(editor, reader):
            return None
        return _write(editor, reader, readers.batching_options(editor, given, drop_last="True"))
    return _loader_of_lists(editor, reader)


def _loader_of_lists(editor: Editor, reader: ast.expr) -> str | None:
    batches = [readers.batch_arguments(editor.values, origin) for origin in editor.values.origins(reader)]
    if not all(batch and _has_own_dtypes(editor, batch["reader"]) for batch in batches):
        return None
    if batch := readers.batch_arguments(editor.values, reader):
        return _write(editor, batch["reader"], readers.batching_options(editor, batch))
    map_readers, to_arrays = (editor.spell(f"paddle_readers.{n}", reader) for n in ("reader.map_readers", "to_arrays"))
    return readers.loader_source(
        editor, reader, [f"{map_readers}({to_arrays}, {editor.source(reader)})"], ["batch_size=None"]
    )


def _has_own_dtypes(editor: Editor, reader: ast.expr) -> bool:
    """Tell whether no field is made of Python floats, which were float64 then and would be float32 now."""
    values = editor.values
    samples = readers.fields(values, reader)
    return samples is not None and all(_is_typed(editor, field) for sample in samples for field in sample)


def _is_typed(editor: Editor, field: ast.expr) -> bool:
    if isinstance(field, ast.List):
        return bool(field.elts) and all(editor.values.is_integer(item) for item in field.elts)
    return editor.values.is_array(field) or editor.values.is_integer(field)


def _write(editor: Editor, reader: ast.expr, options: list[str]) -> str:
    return readers.loader_source(editor, reader, [editor.source(reader)], options)
