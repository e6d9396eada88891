"""Parsing of Python source, and of notebook cells with their IPython syntax."""

import ast
import re
import warnings

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_CELL_MAGIC = re.compile(r"\s*%%(\w+)(.*)")
_MAGICS_OVER_PYTHON = {"time", "timeit", "capture", "prun", "debug"}
_MAGICS_THAT_WRITE = {"writefile", "file"}
_TIMED_STATEMENT = re.compile(r"(\s*)(%(?:time|prun|timeit(?: +-[nrp] *\d+| +-[tcqo])*) +)")
_IPYTHON_LINE = re.compile(
    r"""\s*(?: [%!?] | [\w.*]+\?\??\s*$
    | (?:pip|conda|cd|ls|ll|cat|cp|mv|rm|mkdir|rmdir|env|run|load|matplotlib|load_ext)\ +[^\s=(] )""",
    re.VERBOSE,
)
_IPYTHON_ASSIGNMENT = re.compile(r"(\s*[\w.,() ]+=\s*)[%!]")


def lines_with_ends(text: str) -> list[str]:
    """Split where Python does, keeping the line ends; `str.splitlines` also splits at form feeds and U+2028."""
    return _LINE.findall(text)


def writes_module(text: str) -> bool:
    """Tell whether a cell is the text of a Python file that `%%writefile` saves."""
    magic = _CELL_MAGIC.match(text)
    return magic is not None and magic[1] in _MAGICS_THAT_WRITE and ".py" in magic[2]


def parse_script(text: str) -> ast.Module:
    """Parse a file's text; whatever stops that is a `SyntaxError`."""
    return _parse([line.rstrip("\r\n") for line in lines_with_ends(text)])


def parse_cell(text: str) -> tuple[ast.Module, list[int]]:
    """Parse a cell, and give the numbers of the lines that are IPython's and not Python's.

    Those lines are masked by Python of the same layout, so every position in the tree is one in `text`.
    """
    lines = [line.rstrip("\r\n") for line in lines_with_ends(text)]
    masked = []
    if magic := _CELL_MAGIC.match(text):
        if magic[1] not in _MAGICS_OVER_PYTHON and not writes_module(text):
            return _parse([]), list(range(1, len(lines) + 1))
        first = next(index for index, line in enumerate(lines) if line.strip())
        lines[first] = ""
        masked.append(first + 1)
    # Only a line that the parser stops at is masked: `% (a, b)` may as well continue an expression.
    while True:
        try:
            return _parse_indented(lines), masked
        except SyntaxError as error:
            stop = min(error.lineno or 0, len(lines))
            while stop > 1 and lines[stop - 2].endswith("\\") and stop - 1 not in masked:
                stop -= 1
            if not stop or not _mask(lines, stop - 1, masked):
                raise


def _mask(lines: list[str], index: int, masked: list[int]) -> bool:
    line = lines[index]
    if timed := _TIMED_STATEMENT.match(line):
        lines[index] = timed[1] + "0;".ljust(len(timed[2])) + line[timed.end() :]
        return True
    if _IPYTHON_LINE.match(line):
        lines[index] = line[: len(line) - len(line.lstrip())] + "_"
    elif assignment := _IPYTHON_ASSIGNMENT.match(line):
        lines[index] = assignment[1] + "_"
    else:
        return False
    masked.append(index + 1)
    while line.endswith("\\") and index + 1 < len(lines):
        index += 1
        line, lines[index] = lines[index], ""
        masked.append(index + 1)
    return True


def _parse_indented(lines: list[str]) -> ast.Module:
    """Parse code that may be indented as a whole, which IPython allows."""
    first = next((line for line in lines if line.strip() and not line.lstrip().startswith("#")), "")
    if not first.startswith((" ", "\t")):
        return _parse(lines)
    try:
        tree = _parse(["if 1:", *lines])
    except SyntaxError as error:
        error.lineno = error.lineno and error.lineno - 1
        raise
    block, *rest = ast.increment_lineno(tree, -1).body
    assert isinstance(block, ast.If)
    tree.body = block.body + rest
    return tree


def _parse(lines: list[str]) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Old code is full of invalid escapes such as "\d".
        try:
            return ast.parse("\n".join(lines) + "\n")
        except (ValueError, RecursionError, MemoryError) as error:  # Null bytes, and nesting past the parser's limit.
            raise SyntaxError(str(error) or "too deeply nested") from error
