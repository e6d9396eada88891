from pathlib import Path
from textwrap import dedent

import pytest

from paddle_readers.migrate.rewriter import migrate


@pytest.fixture
def migrated():
    """Migrate a script, and make sure that a second run would neither change it nor judge it otherwise."""

    def run(source, name="train.py"):
        first = migrate(Path(name), source if isinstance(source, bytes) else dedent(source).lstrip("\n").encode())
        second = migrate(Path(name), first.after)
        assert second.after == first.after
        assert [finding.message for finding in second.findings] == [finding.message for finding in first.findings]
        return first

    return run


@pytest.fixture
def rewrite(migrated):
    """Give the migrated text of a script in which nothing is left."""

    def run(source):
        migration = migrated(source)
        assert migration.complete, migration.findings
        return migration.after.decode()

    return run


@pytest.fixture
def execute():
    """Run a program and give its variables."""

    def run(source):
        variables = {}
        exec(dedent(source), variables)
        return variables

    return run
