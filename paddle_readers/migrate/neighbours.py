"""What files take from each other: names that a rewrite must leave alone, and modules of fluid."""

import ast
import re
from collections import defaultdict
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
    """Give, for each file, the words of the other files that seem to import it.

    >>> names_used_elsewhere({Path("a.py"): b"x = 1", Path("b.py"): b"import a"})[Path("a.py")] == {"import", "a"}
    True
    """
    # A notebook's JSON writes a line break as `\n`, which would stick to the next word.
    texts = {path: data.decode(errors="replace").replace("\\n", "\n") for path, data in sources.items()}
    stems = {path.stem for path in sources if path.suffix == ".py"}
    importers: dict[str, dict[Path, set[str]]] = defaultdict(dict)
    for path, text in texts.items():
        if modules := stems & words(" ".join(_IMPORT.findall(text))):
            used = words(text)
            for module in modules:
                importers[module][path] = used
    return {
        path: {word for other, used in importers[path.stem].items() if other != path for word in used}
        for path in sources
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
