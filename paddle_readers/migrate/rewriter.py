"""Migrates one file in memory: the rules in their order, then the review and its comments."""

import ast
from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from paddle_readers.errors import FormatError
from paddle_readers.migrate import calls, generator_loaders, graphs, imports, review, scalars, stacking
from paddle_readers.migrate.cell import Cell, first_line
from paddle_readers.migrate.documents import Document, read_notebook, read_script
from paddle_readers.migrate.editor import Editor
from paddle_readers.migrate.neighbours import ALONE, Neighbours, words
from paddle_readers.migrate.parsing import writes_module
from paddle_readers.migrate.program import Program

COMMENT = "# TODO(migrate): "

# Each runs until it finds nothing more to do, and sees the result of those before it.
_STEPS = (
    imports.drop_unused_imports,
    imports.split_from_imports,
    calls.rename,
    calls.list_generators,
    generator_loaders.convert_generator_loaders,
    stacking.convert_stacking_loops,
    calls.convert_to_variable,
    imports.retarget_fluid,
    imports.load_zlib_first,
    graphs.adopt_static_names,
    graphs.drop_static_mode,
    scalars.mend_first_items,
    scalars.mend_conversions,
)


@dataclass(frozen=True)
class Finding:
    """A line of the report. Something "left" needs a person; a "note" is only advice."""

    kind: Literal["left", "note"]
    message: str
    line: int = 1
    """In the file as it was given, or in its cell."""
    cell: int | None = None
    name: str | None = None


@dataclass
class Migration:
    """A file before and after, and what there is to say about it."""

    path: Path
    before: bytes
    after: bytes
    findings: list[Finding]
    cells: list[Cell] = field(default_factory=list)

    @property
    def changed(self) -> bool:
        """Whether there is anything to write."""
        return self.after != self.before

    @property
    def complete(self) -> bool:
        """Whether nothing is left."""
        return all(finding.kind != "left" for finding in self.findings)


def migrate(path: Path, data: bytes, neighbours: Neighbours = ALONE) -> Migration:
    """Migrate the bytes of a script or, by the suffix of `path`, a notebook.

    >>> print(migrate(Path("train.py"), b"import paddle.fluid as fluid").after.decode())
    import paddle_readers.fluid as fluid
    """
    try:
        document = read_notebook(data) if path.suffix.lower() == ".ipynb" else read_script(data)
    except FormatError as error:
        return Migration(path, data, data, [Finding("left", error.reason, error.line or 1)])
    cells = list(document.cells.values())
    findings = list(_unreadable_parts(document))
    modules = [[cell] for cell in cells if writes_module(cell.text)]
    try:
        for program in [[cell for cell in cells if [cell] not in modules], *modules]:
            unseen = [cell.text for cell in cells if cell.error or (cell not in program and program in modules)]
            if path.name == "__init__.py":  # A package binds names for others to use.
                unseen.append(document.text)
            findings += _migrate_program(program, neighbours, neighbours.names_used | words(" ".join(unseen)))
        after = document.render()
    except (SyntaxError, RecursionError, UnicodeError) as error:
        message = f"it could not be rewritten safely ({error}) and is left as it is; migrate it by hand"
        return Migration(path, data, data, [Finding("left", message)])
    findings = sorted(dict.fromkeys(findings), key=lambda finding: (finding.cell or 0, finding.line))
    return Migration(path, data, after, findings, cells)


def _unreadable_parts(document: Document) -> Iterator[Finding]:
    if not document.encoding_is_valid:
        yield Finding("left", f"it is not UTF-8 and was read as {document.encoding}; save it as UTF-8 so that it runs")
    for cell in document.cells.values():
        if cell.error:
            message = (
                f"it does not parse as Python 3 ({cell.error.msg}) and is left as it is; mend it and migrate again"
            )
            yield Finding("left", message, cell.error.lineno or 1, cell.number)
        for line in cell.magic_lines:
            if review.mentions_fluid(cell.lines[line - 1]):
                message = "fluid is named in a magic or shell command, which is not rewritten; use paddle_readers.fluid"
                yield Finding("left", message, line, cell.number, "fluid")


def _migrate_program(cells: list[Cell], neighbours: Neighbours, used_elsewhere: Set[str]) -> list[Finding]:
    has_graph = neighbours.build_graph or graphs.builds_graph(Program(cells))
    editor = Editor(cells, used_elsewhere, has_graph)
    for step in _STEPS:
        step(editor)
        while editor.commit():
            editor = Editor(cells, used_elsewhere, has_graph)
            step(editor)
    leftovers = list(review.leftovers(editor, neighbours.passed_on))
    findings = [_finding(editor, "left", remark) for remark in leftovers]
    findings += [_finding(editor, "note", remark) for remark in review.suggestions(editor)]
    comments = [(editor.line_opener(editor.program.statement(r.node)), COMMENT + r.message) for r in leftovers]
    for statement, comment in dict.fromkeys(comments):
        if comment not in _comments_above(editor, statement):
            editor.insert_above(statement, comment)
    editor.commit()
    return findings


def _finding(editor: Editor, kind: Literal["left", "note"], remark: review.Remark) -> Finding:
    cell = editor.program.cell(remark.node)
    line = min(getattr(remark.node, "lineno", 1), len(cell.lines))
    return Finding(kind, remark.message, cell.original_line(line), cell.number, remark.name)


def _comments_above(editor: Editor, statement: ast.stmt) -> Iterator[str]:
    for line in reversed(editor.program.cell(statement).lines[: first_line(statement) - 1]):
        if not line.lstrip().startswith("#"):
            return
        yield line.strip()
