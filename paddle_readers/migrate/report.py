"""The diff and the report, as text and as JSON."""

import difflib
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict

from paddle_readers.errors import without_controls
from paddle_readers.migrate.parsing import lines_with_ends
from paddle_readers.migrate.rewriter import Migration

_SUMMARY = {"migrated": "migrated", "incomplete": "with something left", "unchanged": "with nothing to change"}


def diff(migration: Migration) -> str:
    """Give a unified diff; that of a notebook shows the code of each cell, not its JSON."""
    lines = []
    for cell in migration.cells if migration.changed else ():
        label = f"{migration.path}" if cell.number is None else f"{migration.path}:cell {cell.number}"
        label = without_controls(label)
        for line in difflib.unified_diff(lines_with_ends(cell.original), cell.lines, label, label):
            marker = "\\ No newline at end of file\n" if cell.number is None else ""
            lines.append(line if line.endswith("\n") else f"{line}\n" + ("" if line.endswith("\r") else marker))
    return "".join(lines)


def as_text(migrations: Sequence[Migration]) -> str:
    """Give a line for each finding, and one that counts the files."""
    lines = []
    for migration in migrations:
        for finding in migration.findings:
            cell = "" if finding.cell is None else f"cell {finding.cell}:"
            lines.append(f"{migration.path}:{cell}{finding.line}: {finding.kind}: {finding.message}.")
    counts = Counter(map(_status, migrations))
    parts = ", ".join(f"{counts[status]} {words}" for status, words in _SUMMARY.items() if counts[status])
    return "\n".join([*lines, f"{len(migrations)} file{'s' * (len(migrations) != 1)}: {parts}."])


def as_json(migrations: Sequence[Migration]) -> str:
    """Give the findings and the diff of each file, and the counts."""
    files = [
        {
            "path": str(migration.path),
            "status": _status(migration),
            "changed": migration.changed,
            "findings": [asdict(finding) for finding in migration.findings],
            "diff": diff(migration),
        }
        for migration in migrations
    ]
    counts = Counter(map(_status, migrations))
    return json.dumps({"files": files, "summary": {status: counts[status] for status in _SUMMARY}}, indent=2)


def _status(migration: Migration) -> str:
    if not migration.complete:
        return "incomplete"
    return "migrated" if migration.changed else "unchanged"
