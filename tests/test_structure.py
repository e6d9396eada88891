"""The package's modules keep out of each other's private members, and no two import each other."""

import ast
import re
import textwrap
from collections import defaultdict
from functools import cache
from pathlib import Path

import paddle_readers

PACKAGE = Path(paddle_readers.__file__).parent

_ACCESSING_CALL = re.compile(
    r"open|(io|os|gzip|codecs|tarfile)\.open|os\.(l?stat|scandir|listdir|walk|access)"
    r"|os\.path\.(l?exists|is(file|dir|link)|get(size|mtime)|realpath)"
    r"|.*\.(read_text|read_bytes|exists|is_file|is_dir|r?glob|iterdir|l?stat)"
    r"|cv2\.imread|h5py\.File|np\.(load|loadtxt|genfromtxt|fromfile|memmap)|zipfile\.\w+|pa\.(memory_map|OSFile)"
    r"|(pd|pandas)\.read_\w+|pq\.read_table|paddle\.load|shutil\.copy\w*"
)
_ACCESSING_IMPORT = re.compile(r"(import|from) (fsspec|aiohttp|requests|urllib\.request|glob|tarfile|fileinput)\b.*")
# These handle what the package itself has written, or the source code that `migrate` rewrites in place.
_WITH_FILES_OF_THEIR_OWN = (
    *("cli", "install.", "migrate.", "exporting.", "recipes.", "fluid.", "datasets.samples."),
    *("formats.atomic", "formats.cache."),
)
# These are given what storage has opened or read.
_ON_BEHALF_OF_STORAGE = {
    ("formats.arrays.hdf5", "h5py.File"),
    ("formats.arrays.hdf5", "np.memmap"),
    ("formats.arrays.npy", "zipfile.ZipFile"),
}


@cache
def parsed(folder):
    """The tree of each module by its dotted name, in which a package is ``name.__init__``."""
    return {
        ".".join(path.relative_to(folder.parent).with_suffix("").parts): ast.parse(path.read_text(encoding="utf-8"))
        for path in sorted(folder.rglob("*.py"))
    }


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def imported(module, tree, modules):
    """Yield each module of the package that an import statement names, the member if it takes one, and the line."""

    def file_of(name):
        return next((found for found in (name, f"{name}.__init__") if found in modules), None)

    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((file, None, node.lineno) for alias in node.names if (file := file_of(alias.name)))
        elif isinstance(node, ast.ImportFrom):
            base = ".".join([*(module.split(".")[: -node.level] if node.level else []), *filter(None, [node.module])])
            for alias in node.names:
                if file := file_of(f"{base}.{alias.name}"):
                    yield file, None, node.lineno
                elif file := file_of(base):
                    yield file, alias.name, node.lineno


def defined(tree):
    """The names that a module defines, declares, or assigns on ``self`` or ``cls``."""
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            names.update([node.attr] if getattr(node.value, "id", None) in ("self", "cls") else [])
    return names


def used(tree):
    """Yield each attribute's object, name and line, also where ``getattr`` or its kin is given the name as text."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            yield ast.unparse(node.value), node.attr, node.lineno
        elif isinstance(node, ast.Call) and getattr(node.func, "id", None) in ("getattr", "hasattr", "setattr"):
            owner, name = node.args[:2]
            if isinstance(name, ast.Constant):
                yield ast.unparse(owner), name.value, node.lineno


@cache
def classes(tree):
    return [node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]


def ancestors(module, modules, homes):
    """The modules that define a direct or indirect base of this one's classes."""
    found, waiting = set(), [module]
    while waiting:
        bases = (ast.unparse(base) for kind in classes(modules[waiting.pop()]) for base in kind.bases)
        new = {home for base in bases for home in homes[base.split("[")[0].split(".")[-1]]} - found
        found |= new
        waiting += new
    return found


def private_uses(modules):
    owned = {module: defined(tree) for module, tree in modules.items()}
    ours = set().union(*owned.values())
    homes, found = defaultdict(list), []
    for module, tree in modules.items():
        for kind in classes(tree):
            homes[kind.name].append(module)
    for module, tree in modules.items():
        # What `self` has from Paddle's classes may share its name with a member of an unrelated class of ours.
        inherited = set().union(*(owned[home] for home in ancestors(module, modules, homes)))
        uses = [
            (name, line)
            for owner, name, line in used(tree)
            if name in (inherited if owner in ("self", "cls", "super()") else ours) and name not in owned[module]
        ]
        uses += [(member, line) for _, member, line in imported(module, tree, modules) if member]
        found += [f"{module}:{line} {name}" for name, line in uses if is_private(name)]
    return sorted(found)


def mutual_imports(modules):
    needs = {module: {file for file, _, _ in imported(module, tree, modules)} for module, tree in modules.items()}
    return sorted((one, other) for one in needs for other in needs[one] if one < other and one in needs[other])


def file_accesses(tree):
    """Yield the line and the name of each call that opens, lists or stats a path by itself."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Call | ast.Import | ast.ImportFrom):
            is_call = isinstance(node, ast.Call)
            name = ast.unparse(node.func if is_call else node)
            if (_ACCESSING_CALL if is_call else _ACCESSING_IMPORT).fullmatch(name):
                yield node.lineno, name


def package_of(folder, **sources):
    (folder / "sample").mkdir()
    for name, source in sources.items():
        (folder / "sample" / f"{name}.py").write_text(textwrap.dedent(source), encoding="utf-8")
    return parsed(folder / "sample")


def test_no_module_uses_a_private_member_of_another():
    assert private_uses(parsed(PACKAGE)) == []


def test_no_two_files_import_each_other():
    assert mutual_imports(parsed(PACKAGE)) == []


def test_only_storage_opens_lists_or_stats_users_files():
    modules = {module.removeprefix("paddle_readers."): tree for module, tree in parsed(PACKAGE).items()}
    found = [
        f"{module}:{line} {name}"
        for module, tree in modules.items()
        if not module.startswith(("formats.storage.", *_WITH_FILES_OF_THEIR_OWN))
        for line, name in file_accesses(tree)
        if (module, name) not in _ON_BEHALF_OF_STORAGE
    ]
    assert found == []


def test_each_way_to_a_file_is_found():
    ways = ["open(p)", "Path(p).read_text()", "os.path.isfile(p)", "cv2.imread(p)", "np.load(p)", "import fsspec.core"]
    assert len(list(file_accesses(ast.parse("\n".join([*ways, "open_raw(p)", "os.path.join(p)"]))))) == len(ways)


def test_each_way_to_a_private_member_is_found_and_an_overridden_hook_is_not(tmp_path):
    base = """\
        _LIMIT = 1
        class Base:
            def _hook(self):
                self._kept = self._other = 1
    """
    child = """\
        from sample.base import _LIMIT, Base
        class Child(Base):
            def _hook(self, other):
                other._other = super()._hook(), other._replace()
                return self._kept
        getattr(Base, "_kept")
    """
    found = private_uses(package_of(tmp_path, base=base, child=child))
    assert found == [f"sample.child:{place}" for place in ("1 _LIMIT", "4 _other", "5 _kept", "6 _kept")]


def test_imports_in_a_function_or_for_types_count(tmp_path):
    modules = package_of(
        tmp_path,
        a="def f():\n    from . import b",
        b="if TYPE_CHECKING:\n    from sample.a import f",
        c="import sample.a",
    )
    assert mutual_imports(modules) == [("sample.a", "sample.b")]
