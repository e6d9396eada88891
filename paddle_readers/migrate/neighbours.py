"""What files take from each other: names that a rewrite must leave alone, and modules of fluid."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

from paddle_readers import fluid_names
from paddle_readers.migrate import rules
from paddle_readers.migrate.documents import read_script
from paddle_readers.migrate.program import Program, bound_name, fluid_name

_IMPORT = re.compile(r"\b(?:from|import)[ \t]+([\w., \t]+)")


def words(text: str) -> set[str]:
    """Give everything in a text that may be a name."""
    return set(re.findall(r"\w+", text))


def names_used_elsewhere(sources: Mapping[Path, bytes]) -> dict[Path, set[str]]:
    """Give, for each file, those of its words that are also in another file which seems to import it.

    >>> names_used_elsewhere({Path("a.py"): b"x = y", Path("b.py"): b"from a import x"})[Path("a.py")]
    {'x'}
    """
    stems = {path.stem for path in sources if path.suffix == ".py"}
    # By the name of a module, how many of its importers have each word. Many files may share that name.
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    imports_own_name = set()
    for path, data in sources.items():
        if modules := stems & _imported_words(data):
            used = words(_text(data))
            for module in modules:
                counts[module].update(used)
            if path.stem in modules:
                imports_own_name.add(path)
    return {
        path: {word for word in words(_text(data)) if counts[path.stem][word] > (path in imports_own_name)}
        for path, data in sources.items()
    }


def modules_passed_on(sources: Mapping[Path, bytes]) -> dict[str, str]:
    """Give the modules of fluid that scripts import, under the names by which other files can take them.

    >>> modules_passed_on({Path("utils.py"): b"from paddle.fluid import layers as L"})
    {'utils.L': 'paddle_readers.fluid.layers'}
    """
    found = {}
    for path, data in sources.items():
        if path.suffix == ".py" and b"fluid" in data:
            program = Program(list(read_script(data).cells.values()))
            for alias in program.find(ast.alias):
                if (module := fluid_name(program.imported(alias))) in fluid_names.MODULES:
                    found[f"{path.stem}.{bound_name(alias)}"] = f"{rules.NEW_FLUID}.{module}".removesuffix(".")
    return found


def _imported_words(data: bytes) -> set[str]:
    return words(" ".join(_IMPORT.findall(_text(data))))


def _text(data: bytes) -> str:
    """A notebook's JSON writes a line break as an escape, whose `n` would stick to the next word."""
    return data.decode(errors="replace").replace("\\n", "\n")
