"""Collects the edits of one rule to a program, with the imports that they need."""

import ast
import itertools
from collections import Counter, defaultdict
from collections.abc import Sequence, Set

from paddle_readers.migrate import rules
from paddle_readers.migrate.cell import Cell, Edit, first_line, last_line
from paddle_readers.migrate.program import Program, bound_name, fluid_name
from paddle_readers.migrate.values import Values


class Editor:
    """A program as it is now, what is known of its values, and the edits that are planned.

    `used_elsewhere` are the global names that code out of sight may use. `has_graph` tells that the program, or a
    module that it imports, builds a static graph with fluid.
    """

    def __init__(self, cells: Sequence[Cell], used_elsewhere: Set[str], has_graph: bool) -> None:
        self.used_elsewhere, self.has_graph = used_elsewhere, has_graph
        self.program = Program(cells)
        self.values = Values(self.program)
        self._edits: dict[Cell, list[Edit]] = defaultdict(list)
        self._removals: Counter[ast.stmt] = Counter()  # By the first statement of each block.
        self._imports: dict[tuple[ast.AST, str], list[ast.stmt]] = defaultdict(list)  # By scope and line.

    def commit(self) -> bool:
        """Make the edits and tell whether there were any, in which case this editor is out of date."""
        for cell, edits in self._edits.items():
            cell.apply(edits)
        return bool(self._edits)

    def source(self, node: ast.AST) -> str:
        """Give a node's text."""
        cell = self.program.cell(node)
        return cell.text[slice(*cell.span(node))]

    def can_edit(self, node: ast.expr) -> bool:
        """Tell whether a node is where the parser says; before Python 3.12, one in an f-string may not be."""
        if not any(isinstance(above, ast.JoinedStr) for above in self.program.ancestors(node)):
            return True
        try:
            return ast.dump(ast.parse(self.source(node), mode="eval").body) == ast.dump(node)
        except (SyntaxError, IndexError):
            return False

    def has_comment(self, node: ast.AST) -> bool:
        """Tell whether replacing a node may lose a comment."""
        text = self.source(node)
        return "#" in text and ("\n" in text or "\r" in text)

    def replace(self, node: ast.AST, text: str) -> None:
        """Put text in place of a node."""
        self.splice(node, *self.program.cell(node).span(node), text)

    def wrap(self, node: ast.AST, before: str, after: str) -> None:
        """Put text around a node, which other edits may still change."""
        start, end = self.program.cell(node).span(node)
        self.splice(node, start, start, before)
        self.splice(node, end, end, after)

    def unwrap(self, outer: ast.AST, inner: ast.AST) -> None:
        """Take away the text of a node around one inside it, which other edits may still change."""
        cell = self.program.cell(outer)
        (start, end), (inner_start, inner_end) = cell.span(outer), cell.span(inner)
        self.splice(outer, start, inner_start, "")
        self.splice(outer, inner_end, end, "")

    def splice(self, near: ast.AST, start: int, end: int, text: str) -> None:
        """Put text in place of some characters of the cell that holds a node."""
        self._edits[self.program.cell(near)].append(Edit(start, end, text))

    def remove(self, statement: ast.stmt) -> None:
        """Take a statement out, keeping a comment that follows it."""
        cell = self.program.cell(statement)
        start, end = cell.span(statement)
        line_start, next_line = cell.line_start(statement.lineno), cell.line_start(last_line(statement) + 1)
        block = self.program.block(statement)
        if not cell.is_alone(statement) or self._removals[block[0]] == len(block) - 1:
            self.replace(statement, "pass")
            return
        self._removals[block[0]] += 1
        if comment := cell.text[end:next_line].lstrip():
            self.splice(statement, start, next_line - len(comment), "")
        else:
            self.splice(statement, line_start, next_line, "")

    def insert_above(self, statement: ast.stmt, line: str) -> None:
        """Add a line above a statement that begins its own."""
        cell, number = self.program.cell(statement), first_line(statement)
        start = cell.line_start(number)
        self.splice(statement, start, start, f"{cell.indentation(statement) or ''}{line}{cell.line_end(number)}")

    def spell(self, dotted: str, at: ast.AST) -> str:
        """Give the text that means a dotted name at a node, importing its package if need be."""
        package, _, rest = dotted.partition(".")
        if package == "builtins" and not self.program.bindings(rest, at):
            return rest
        return f"{self.imported_as(package, at) or self._import(package, at)}.{rest}"

    def imported_as(self, package: str, at: ast.AST) -> str | None:
        """Give the name under which a package has surely been imported at a node, if it has."""
        for alias in self._imports_around(at):
            name = bound_name(alias)
            is_bound = self.program.imported(alias) == package and alias in self.program.bindings(name, at)
            if is_bound and self._is_free(name, package, at) and self.program.always_precedes(alias, at):
                return name
        return None

    def _imports_around(self, at: ast.AST) -> list[ast.alias]:
        """Give the imports of the scopes that hold a node, from the outermost."""
        scopes = reversed(list(self.program.ancestors(at)))
        return [alias for scope in scopes for alias in self.program.find_in(scope, ast.alias)]

    def _is_free(self, name: str, package: str, at: ast.AST) -> bool:
        """Tell whether a name means the package or nothing, both at a node and at the top level."""
        bindings = self.program.bindings(name, at) + self.program.bindings(name, self.program.root)
        return all(isinstance(b, ast.alias) and self.program.imported(b) == package for b in bindings)

    def _import(self, package: str, at: ast.AST) -> str:
        numbered = (f"{package}_{number}" for number in itertools.count(2))
        candidates = itertools.chain([rules.IMPORT_ALIASES.get(package, package), package], numbered)
        name = next(name for name in candidates if self._is_free(name, package, at))
        line = f"import {package}" if name == package else f"import {package} as {name}"
        anchor = self._import_to_follow(at)
        top = list(self.program.ancestors(at))[-2]
        assert isinstance(top, ast.stmt)
        planned = (place for scope in self.program.ancestors(at) for place in self._imports.get((scope, line), ()))
        if not any(self._serves(place, at) for place in planned):
            self._imports[self.program.scope(anchor or top), line].append(anchor or top)
            if anchor:
                self._insert_below(anchor, line)
            else:
                self.insert_above(self.line_opener(top), line)
        return name

    def _serves(self, place: ast.stmt, at: ast.AST) -> bool:
        return place in self.program.ancestors(at) or self.program.always_precedes(place, at)

    def _import_to_follow(self, at: ast.AST) -> ast.stmt | None:
        """Choose the first import of Paddle, since settings that must come before Paddle loads precede that."""
        program = self.program
        usable = [
            alias
            for alias in self._imports_around(at)
            if program.always_precedes(alias, at)
            and not isinstance(program.scope(alias), ast.ClassDef)
            and program.cell(alias).is_alone(program.statement(alias))
        ]
        of_paddle = [
            a for a in usable if program.imported(a) == "paddle" or fluid_name(program.imported(a)) is not None
        ]
        return next((program.statement(alias) for alias in of_paddle or reversed(usable)), None)

    def _insert_below(self, statement: ast.stmt, line: str) -> None:
        cell, number = self.program.cell(statement), last_line(statement)
        end = cell.line_start(number) + len(cell.lines[number - 1].rstrip("\r\n"))
        self.splice(statement, end, end, f"{cell.line_end(number)}{cell.indentation(statement)}{line}")

    def line_opener(self, statement: ast.stmt) -> ast.stmt:
        """Give the statement that begins the logical line of another: `a` for `b` in `a; b` and in `if a: b`."""
        while self.program.cell(statement).indentation(statement) is None:
            block = self.program.block(statement)
            index = block.index(statement)
            if index and self.program.cell(block[index - 1]) is self.program.cell(statement):
                statement = block[index - 1]
            elif self.program.parent[statement] is self.program.root:
                break
            else:
                statement = self.program.statement(self.program.parent[statement])
        return statement
