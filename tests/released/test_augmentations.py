"""A seed gives the crops, flips, turns and colours that it gave in release 0.1.0."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.released.augmentations import CASES, ROUTES, observe

RECORDED = json.loads(Path(__file__).with_name("draws.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("name", CASES)
def test_a_seed_gives_the_same_augmentation(name, route):
    kind, _ = CASES[name]
    np.testing.assert_allclose(observe(name, route), RECORDED[f"{name}, {route}"], rtol=0, atol=kind.tolerance)
