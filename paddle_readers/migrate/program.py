"""The names of a program: where each is bound, which bindings reach a use, and what an imported one stands for."""

import ast
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TypeVar

from paddle_readers import fluid_names
from paddle_readers.migrate import rules
from paddle_readers.migrate.cell import Cell

Node = TypeVar("Node", bound=ast.AST)

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SCOPES = (*FUNCTIONS, *COMPREHENSIONS, ast.ClassDef)
# The fields whose order in the tree is not that of their evaluation.
_EVALUATED_FIRST = {"value", "iter", "generators"}


def fluid_name(dotted: str | None) -> str | None:
    """Give a name relative to fluid, be it Paddle's or ours; `None` for any other name.

    >>> fluid_name("paddle.fluid.layers.fc"), fluid_name("paddle_readers.fluid"), fluid_name("paddle.nn")
    ('layers.fc', '', None)
    """
    for root in (rules.OLD_FLUID, rules.NEW_FLUID):
        if dotted and f"{dotted}.".startswith(f"{root}."):
            return dotted[len(root) + 1 :]
    return None


def rule_name(dotted: str | None) -> str:
    """Give a dotted name as `rules` spells it, or an empty one for `None`."""
    inside = fluid_name(dotted)
    return (dotted or "") if inside is None else f"fluid.{inside}"


class Program:
    """Cells that share their global names and run from first to last.

    A binding is the node that binds a name: a `Name` that is stored, a parameter, an import's alias or a definition.
    """

    def __init__(self, cells: Sequence[Cell]) -> None:
        self.cells = cells
        self.root = ast.Module([statement for cell in cells for statement in cell.tree.body], [])
        self.parent: dict[ast.AST, ast.AST] = {}
        self._cell: dict[ast.AST, Cell] = {statement: cell for cell in cells for statement in cell.tree.body}
        self._field: dict[ast.AST, str] = {}
        self._order: dict[ast.AST, int] = {}
        self._scope: dict[ast.AST, ast.AST] = {}
        self._frame: dict[ast.AST, ast.AST] = {}  # The scope, but for comprehensions, which run where they stand.
        self._by_type: dict[type, list[ast.AST]] = defaultdict(list)
        self._by_scope: dict[tuple[ast.AST, type], list[ast.AST]] = defaultdict(list)
        self._bindings: dict[tuple[ast.AST, str], list[ast.AST]] = defaultdict(list)
        self._meanings: dict[ast.AST, set[str | None]] = {}
        self._bound_elsewhere: dict[tuple[ast.AST, str, ast.AST], list[ast.AST]] = {}
        self._index()
        self._bind()

    def find(self, kind: type[Node]) -> list[Node]:
        """Give every node of one type, in the order of evaluation."""
        return self._by_type[kind]  # type: ignore[return-value]

    def find_in(self, scope: ast.AST, kind: type[Node]) -> list[Node]:
        """Give the nodes of one type that are evaluated in a scope."""
        return self._by_scope.get((scope, kind), [])  # type: ignore[return-value]

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        """Give a node, its parent and so on up to the root."""
        yield node
        while node in self.parent:
            node = self.parent[node]
            yield node

    def cell(self, node: ast.AST) -> Cell:
        """Give the cell that holds a node."""
        return next(self._cell[above] for above in self.ancestors(node) if above in self._cell)

    def statement(self, node: ast.AST) -> ast.stmt:
        """Give the innermost statement that holds a node."""
        return next(above for above in self.ancestors(node) if isinstance(above, ast.stmt))

    def block(self, statement: ast.stmt) -> list[ast.stmt]:
        """Give the list of statements that holds a statement."""
        block: list[ast.stmt] = getattr(self.parent[statement], self._field[statement])
        return block

    def scope(self, node: ast.AST) -> ast.AST:
        """Give the function, class, comprehension or root in which a node is evaluated."""
        return self._scope[node]

    def bindings(self, name: str, at: ast.AST) -> list[ast.AST]:
        """Give all the bindings of the variable that `name` is at a node."""
        scope = innermost = self._scope[at]
        while scope is not self.root:
            visible = scope is innermost or not isinstance(scope, ast.ClassDef)
            if visible and (scope, name) in self._bindings:
                break
            scope = self._scope[scope]
        return self._bindings.get((scope, name), [])

    def is_global(self, name: ast.Name) -> bool:
        """Tell whether a name is a variable of the top level."""
        return self.bindings(name.id, name) is self.bindings(name.id, self.root)

    def definitions(self, use: ast.Name) -> list[ast.AST]:
        """Give the bindings whose value a name may have."""
        bindings = self.bindings(use.id, use)
        if len(bindings) < 2:
            return bindings
        frame = self._frame[use]
        end = bisect_left(bindings, self._order[use], key=self._order.__getitem__)
        for start in reversed(range(end)):
            if self._frame[bindings[start]] is frame and self.always_precedes(bindings[start], use):
                break
        else:
            return bindings
        # Others are overwritten by then, unless an earlier round of a loop or another function may run them later.
        loops = {above for above in self.ancestors(use) if isinstance(above, ast.For | ast.While)}
        loops.difference_update(self.ancestors(bindings[start]))
        while end < len(bindings) and not loops.isdisjoint(self.ancestors(bindings[end])):
            end += 1
        if (key := (bindings[0], use.id, frame)) not in self._bound_elsewhere:
            self._bound_elsewhere[key] = [binding for binding in bindings if self._frame[binding] is not frame]
        return list(dict.fromkeys(bindings[start:end] + self._bound_elsewhere[key]))

    def uses(self, binding: ast.AST) -> list[ast.Name]:
        """Give the places that may read the value of a binding."""
        return self._uses.get(binding, [])

    @cached_property
    def _uses(self) -> dict[ast.AST, list[ast.Name]]:
        uses = defaultdict(list)
        for node in self.find(ast.Name):
            if not isinstance(node.ctx, ast.Store) or isinstance(self.parent[node], ast.AugAssign):
                for binding in self.definitions(node):
                    uses[binding].append(node)
        return uses

    def always_precedes(self, earlier: ast.AST, later: ast.AST) -> bool:
        """Tell whether one node has surely been evaluated by the time that another is."""
        if self._order[earlier] >= self._order[later]:
            return False
        if isinstance(earlier, ast.arg) or isinstance(self._scope[earlier], COMPREHENSIONS):
            return True
        statement = self.statement(earlier)
        if isinstance(statement, ast.For):
            owner, field = statement, "body"
        else:
            while isinstance(outer := self.parent[statement], ast.With):
                statement = outer
            owner, field = self.parent[statement], self._field[statement]  # type: ignore[assignment]
        return any(self.parent.get(above) is owner and self._field[above] == field for above in self.ancestors(later))

    def qualified(self, node: ast.AST) -> str | None:
        """Give the dotted name that an expression stands for through imports, if it is always the same one."""
        meanings = self.meanings(node)
        return next(iter(meanings)) if len(meanings) == 1 else None

    def meanings(self, node: ast.AST) -> set[str | None]:
        """Give each dotted name that an expression may stand for, and `None` if it may be something else."""
        if node not in self._meanings:
            self._meanings[node] = set()  # `a = b` and `b = a` in one loop must not recurse for ever.
            self._meanings[node] = self._resolve(node)
        return self._meanings[node]

    def references(self) -> Iterator[tuple[ast.AST, str]]:
        """Give every import, and every dotted name at its full length, with what it may stand for."""
        for alias in self.find(ast.alias):
            is_plain = isinstance(self.parent[alias], ast.Import)
            yield alias, alias.name if is_plain else self.imported(alias).removesuffix(".*")
        expressions: list[ast.Name | ast.Attribute] = [*self.find(ast.Name), *self.find(ast.Attribute)]
        for node in expressions:
            parent = self.parent[node]
            goes_on = isinstance(parent, ast.Attribute) and isinstance(parent.ctx, ast.Load)
            if isinstance(node.ctx, ast.Load) and not goes_on:
                yield from ((node, dotted) for dotted in sorted(filter(None, self.meanings(node))))

    def imported(self, alias: ast.alias) -> str:
        """Give the dotted name that an import's alias binds."""
        statement = self.parent[alias]
        if isinstance(statement, ast.ImportFrom):
            return f"{'.' * statement.level}{statement.module or ''}.{alias.name}"
        return alias.name if alias.asname else alias.name.partition(".")[0]

    def assigned(self, binding: ast.AST) -> ast.expr | None:
        """Give the right side, if a binding is the whole left side of an assignment."""
        statement = self.parent[binding]
        return statement.value if isinstance(statement, ast.Assign | ast.AnnAssign | ast.NamedExpr) else None

    def _resolve(self, node: ast.AST) -> set[str | None]:
        if isinstance(node, ast.Attribute):
            return {base and f"{base}.{node.attr}" for base in self.meanings(node.value)}
        if isinstance(node, ast.IfExp):
            return self.meanings(node.body) | self.meanings(node.orelse)
        if isinstance(node, ast.Call) and self.qualified(node.func) == "importlib.import_module":
            return {str(first.value) if isinstance(first, ast.Constant) else None for first in node.args[:1]} or {None}
        if not isinstance(node, ast.Name) or isinstance(node.ctx, ast.Store):
            return {None}
        if not (definitions := self.definitions(node)):
            return {rules.CUSTOMARY_NAMES.get(node.id, f"builtins.{node.id}")}
        meanings: set[str | None] = set()
        for binding in definitions:
            if isinstance(binding, ast.alias):
                dotted = self.imported(binding).replace("*", node.id)
                # `from utils import fluid` passes on what that module imported.
                meanings.add(rules.NEW_FLUID if binding.name == "fluid" and fluid_name(dotted) is None else dotted)
            elif not isinstance(binding, ast.Name) or (value := self.assigned(binding)) is None:
                meanings.add(None)
            elif not (isinstance(value, ast.Constant) and value.value is None):  # The fallback of an optional import.
                meanings |= self.meanings(value)
        return meanings

    def _index(self) -> None:
        pending: list[tuple[ast.AST, ast.AST]] = [(self.root, self.root)]
        while pending:  # Not recursive: a sum of a thousand terms is a tree a thousand deep.
            node, scope = pending.pop()
            self._order[node], self._scope[node] = len(self._order), scope
            self._frame[node] = self._frame[scope] if isinstance(scope, COMPREHENSIONS) else scope
            self._by_type[type(node)].append(node)
            self._by_scope[scope, type(node)].append(node)
            children = []
            for field in sorted(node._fields, key=lambda field: field not in _EVALUATED_FIRST):
                value = getattr(node, field, None)
                for child in value if isinstance(value, list) else [value]:
                    if isinstance(child, ast.AST) and field not in ("ctx", "op", "ops"):
                        self.parent[child], self._field[child] = node, field
                        children.append((child, self._scope_of_field(node, field, scope)))
            pending += reversed(children)

    def _scope_of_field(self, node: ast.AST, field: str, scope: ast.AST) -> ast.AST:
        if isinstance(node, _SCOPES):
            return scope if field in ("decorator_list", "bases", "keywords", "returns") else node
        is_first_loop = isinstance(node, ast.comprehension) and node is getattr(scope, "generators", [None])[0]
        is_outside = field in ("defaults", "kw_defaults") or (is_first_loop and field == "iter")
        return self._scope[scope] if is_outside else scope

    def _bind(self) -> None:
        declarations: list[ast.Global | ast.Nonlocal] = [*self.find(ast.Global), *self.find(ast.Nonlocal)]
        shared = {(self._scope[node], name): node for node in declarations for name in node.names}
        for node in self._order:
            for name in self._names_bound(node):
                scope = self._frame[node] if isinstance(self.parent[node], ast.NamedExpr) else self._scope[node]
                while scope is not self.root and (scope, name) in shared:
                    scope = self.root if isinstance(shared[scope, name], ast.Global) else self._scope[scope]
                self._bindings[scope, name].append(node)

    def _names_bound(self, node: ast.AST) -> list[str]:
        if isinstance(node, ast.Name):
            return [node.id] if isinstance(node.ctx, ast.Store) else []
        if isinstance(node, ast.arg):
            return [node.arg]
        if isinstance(node, ast.alias) and node.name == "*":
            module = fluid_name(self.imported(node).removesuffix(".*"))
            return [] if module is None else list(fluid_names.exported(module))
        if isinstance(node, ast.alias):
            return [bound_name(node)]
        name = getattr(node, "name", None)  # Of a definition, an exception handler or a pattern.
        return [name] if isinstance(name, str) else []


def bound_name(alias: ast.alias) -> str:
    """Give the variable that an import's alias binds."""
    return alias.asname or alias.name.partition(".")[0]
