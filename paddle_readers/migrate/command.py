"""`paddle-readers migrate`."""

import sys
from collections.abc import Iterator
from pathlib import Path

from paddle_readers.errors import DataError, printable, without_controls
from paddle_readers.migrate import files, report
from paddle_readers.migrate.neighbours import find_neighbours
from paddle_readers.migrate.rewriter import Finding, Migration, migrate


def run(paths: list[Path], *, write: bool, output: Path | None, as_json: bool) -> int:
    """Migrate scripts, notebooks and folders, print the report, and give the exit status: 1 if something is left.

    `write` edits in place and `output` takes a copy of the tree; with neither, the diff is printed.
    """
    if write and output:
        raise DataError("Give either --write or -o, not both.")
    migrations = list(_migrate_files(files.find_code(paths, output), write))
    if output:
        files.copy_tree(paths, output, {m.path.resolve(): m.after for m in migrations if m.changed})
    if as_json:
        print(report.as_json(migrations))
    else:
        diffs = "" if write or output else "".join(map(report.diff, migrations))
        if sys.stdout.isatty():  # Elsewhere the diff must stay one that can be applied.
            diffs = without_controls(diffs.replace("\r\n", "\n"))
        _print(diffs + without_controls(report.as_text(migrations)))
        if output or any(migration.changed for migration in migrations):
            _print(printable(_outcome(write, output)))
    return int(not all(migration.complete for migration in migrations))


def _migrate_files(paths: list[Path], write: bool) -> Iterator[Migration]:
    """Migrate files; one that cannot be read or written is reported, so that the rest go on."""
    sources = {}
    for path in paths:
        try:
            sources[path] = path.read_bytes()
        except OSError as error:
            yield _failure(path, error)
    for path, neighbours in find_neighbours(sources).items():
        migration = migrate(path, sources[path], neighbours)
        try:
            if write and migration.changed:
                files.replace_keeping_backup(path, migration.after)
        except OSError as error:
            migration = _failure(path, error)
        yield migration


def _failure(path: Path, error: OSError) -> Migration:
    return Migration(path, b"", b"", [Finding("left", f"it is left as it is: {error}")])


def _outcome(write: bool, output: Path | None) -> str:
    if output:
        return f"The copy is in {output}."
    if write:
        return "Each changed file has a backup beside it, ending in .bak."
    return "Nothing was written: add --write to edit in place, or -o DIR for a copy."


def _print(text: str) -> None:
    """Print, escaping what the console's encoding lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding))
