import ast
import sys
from pathlib import Path

import paddle_readers as pr
from tests.public_api import PAGE, render
from tests.support import run


def test_public_names_and_signatures_are_those_of_the_reference():
    assert render().splitlines() == PAGE.read_text(encoding="utf-8").splitlines()


def test_type_checkers_see_every_lazy_name():
    tree = ast.parse(Path(pr.__file__).read_text(encoding="utf-8"))
    imported = {alias.asname for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) for alias in node.names} - {
        None
    }
    assert {name for name in imported if not name.startswith("_")} == set(pr.__all__)


def test_importing_the_package_imports_nothing_heavy():
    program = "import sys, paddle_readers; print(sorted({'paddle', 'numpy', 'cv2'} & set(sys.modules)))"
    assert run([sys.executable, "-c", program]).stdout.strip() == "[]"
