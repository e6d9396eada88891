"""A version 1 state goes on with the batches that followed it in release 0.1.0."""

import copy
import json
from pathlib import Path

import paddle
import pytest

from tests.released.loaders import CASES
from tests.support import plain

RECORDED = json.loads(Path(__file__).with_name("states.json").read_text(encoding="utf-8"))
# The state's seed replaces the loader's. A chain of readers resumes only on a loader that was given one.
RESTORED = [(name, seed) for name in CASES for seed in (0, None) if (name, seed) != ("from_reader", None)]

pytestmark = [
    pytest.mark.filterwarnings("ignore:Skipped"),
    pytest.mark.parametrize("epoch", [0, 1], ids="epoch {}".format),
    pytest.mark.parametrize(("name", "seed"), RESTORED),
]


@pytest.fixture
def recorded(name, epoch):
    return RECORDED[f"{name}, epoch {epoch}"]


@pytest.fixture
def loader(name, seed, recorded, tmp_path):
    restored = CASES[name](tmp_path, seed)
    restored.set_state_dict(recorded["state"])
    return restored


def test_the_rest_of_the_epoch_is_the_same(loader, recorded):
    assert plain(list(loader)) == recorded["rest"] != []


def test_the_next_epoch_is_the_same(loader, recorded, name):
    list(loader)
    expected = recorded["next"]
    if name == "user's stream with set_epoch":  # It now moves on from its epoch 0, where release 0.1.0 left it.
        stream = copy.copy(loader.dataset)
        stream.set_epoch(1)
        expected = [plain(batch) for batch in paddle.io.DataLoader(stream, batch_size=loader.batch_size)]
        assert expected != recorded["next"]
    assert plain(list(loader)) == expected
