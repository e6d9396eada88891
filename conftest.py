"""Settings that both the tests and the doctests need."""

import os

import pytest

os.environ["MPLBACKEND"] = "Agg"
os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"  # Or importing it asks the network for its latest version.


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keep the tests out of the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PADDLE_READERS_CACHE", os.fspath(tmp_path_factory.mktemp("cache")))
        yield
