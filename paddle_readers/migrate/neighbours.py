"""What files take from each other: names that a rewrite must leave alone, modules of fluid, and graphs."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Set
from pathlib import Path
from typing import NamedTuple

from paddle_readers import fluid_names
from paddle_readers.migrate import rules
from paddle_readers.migrate.documents import read_script
from paddle_readers.migrate.graphs import builds_graph
from paddle_readers.migrate.program import Program, bound_name, fluid_name

_IMPORT = re.compile(r"\b(?:from|import)[ \t]+([\w., \t]+)")


class Neighbours(NamedTuple):
    """What the other files mean for one file."""

    names_used: Set[str]
    """The names that they may import from it."""
    passed_on: Mapping[str, str]
    """The modules of fluid that it may import from them, under names such as `utils.layers`."""
    build_graph: bool
    """Whether one that it imports builds a static graph with fluid."""


ALONE = Neighbours(frozenset(), {}, build_graph=False)


def find_neighbours(sources: Mapping[Path, bytes]) -> dict[Path, Neighbours]:
    """Tell each file about the others.

    >>> files = {Path("utils.py"): b"from paddle.fluid import layers as L", Path("a.py"): b"from utils import L"}
    >>> find_neighbours(files)[Path("a.py")].passed_on
    {'utils.L': 'paddle_readers.fluid.layers'}
    """
    passed_on, with_graph = {}, set()
    imports = {path: words(" ".join(_IMPORT.findall(_text(data)))) for path, data in sources.items()}
    imported = set().union(*imports.values())
    for path, data in sources.items():
        module = path.absolute().with_suffix("")
        if path.suffix != ".py" or b"fluid" not in data or imported.isdisjoint(module.parts):
            continue
        program = Program(list(read_script(data).cells.values()))
        for alias in program.find(ast.alias):
            if (name := fluid_name(program.imported(alias))) in fluid_names.MODULES:
                passed_on[f"{path.stem}.{bound_name(alias)}"] = f"{rules.NEW_FLUID}.{name}".removesuffix(".")
        if builds_graph(program):
            with_graph.update([module, *module.parents])
    return {
        path: Neighbours(names, passed_on, any(path.absolute().with_name(word) in with_graph for word in imports[path]))
        for path, names in _names_used_elsewhere(sources, imports).items()
    }


def words(text: str) -> set[str]:
    """Give everything in a text that may be a name."""
    return set(re.findall(r"\w+", text))


def _names_used_elsewhere(sources: Mapping[Path, bytes], imports: Mapping[Path, set[str]]) -> dict[Path, set[str]]:
    """Give, for each file, those of its words that are also in another file which seems to import it."""
    stems = {path.stem for path in sources if path.suffix == ".py"}
    # By the name of a module, how many of its importers have each word. Many files may share that name.
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    imports_own_name = set()
    for path, data in sources.items():
        if modules := stems & imports[path]:
            used = words(_text(data))
            for module in modules:
                counts[module].update(used)
            if path.stem in modules:
                imports_own_name.add(path)
    return {
        path: {word for word in words(_text(data)) if counts[path.stem][word] > (path in imports_own_name)}
        for path, data in sources.items()
    }


def _text(data: bytes) -> str:
    """A notebook's JSON writes a line break as an escape, whose `n` would stick to the next word."""
    return data.decode(errors="replace").replace("\\n", "\n")
