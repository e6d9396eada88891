import os
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of public test sets and full-size data beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("there is no shared/ folder beside the checkout")
    return SHARED


@pytest.fixture
def cache_dir(tmp_path_factory, monkeypatch):
    """An empty cache, for tests that look into it."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("PADDLE_READERS_CACHE", os.fspath(folder))
    return folder


@pytest.fixture
def link():
    """A function that makes a symbolic link. Windows needs a privilege for that, and Wine 8 only pretends to."""

    def make(path, target):
        with suppress(OSError):
            os.symlink(target, path)
        if not os.path.islink(path):
            pytest.skip("symbolic links cannot be made here")

    return make


@pytest.fixture
def static_mode():
    import paddle

    paddle.enable_static()
    with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
        yield
    paddle.disable_static()
