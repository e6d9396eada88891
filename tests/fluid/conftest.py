import json
from functools import cache
from pathlib import Path

import pytest

from paddle_readers import fluid


@pytest.fixture(scope="session")
def recordings():
    return Path(__file__).with_name("recorded")


@pytest.fixture(scope="session")
def recorded(recordings):
    """What Paddle 1.8.5 gave, by the name of a file that record.py wrote."""
    return cache(lambda name: json.loads((recordings / f"{name}.json").read_text(encoding="utf-8")))


@pytest.fixture
def dygraph():
    with fluid.dygraph.guard(fluid.CPUPlace()):
        yield
