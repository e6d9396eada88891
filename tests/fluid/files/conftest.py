import json
import shutil
from pathlib import Path

import pytest

from paddle_readers import fluid

HERE = Path(__file__).parent


@pytest.fixture(autouse=True)
def own_scope():
    with fluid.scope_guard(fluid.Scope()):
        yield


@pytest.fixture
def executor():
    return fluid.Executor(fluid.CPUPlace())


@pytest.fixture(scope="session")
def old():
    """The folder of what Paddle 1.8.5 saved."""
    return HERE / "by_1.8.5"


@pytest.fixture(scope="session")
def results(old):
    return json.loads((old / "results.json").read_text(encoding="utf-8"))


@pytest.fixture
def old_classifier(old, tmp_path):
    """A copy of an inference model of 1.8.5's, to damage."""
    return Path(shutil.copytree(old / "classifier", tmp_path / "classifier"))
