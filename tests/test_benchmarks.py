"""The benchmark's own bookkeeping. Nothing here is timed."""

import numpy as np
import pytest

from benchmarks.__main__ import rounded, speed_up
from benchmarks.race import Race, summarise
from benchmarks.turns import require_same_data


def test_figures_have_two_digits():
    assert list(map(rounded, (0.02749, 1.0, 9.96, 23.4, 10597.3))) == ["0.027", "1.0", "10", "23", "11,000"]


def test_a_speed_up_compares_times_of_the_same_round():
    assert speed_up([1, 4, 2], baseline=[3, 8, 20]) == "3.0× (2.0–10)"


@pytest.mark.parametrize("other", [np.arange(12).reshape(6, 2), np.arange(10).reshape(5, 2) * 2, np.ones((5, 3))])
def test_a_contender_that_gives_other_data_stops_the_race(other):
    race, right = Race("", "nothing", []), np.arange(10).reshape(5, 2)
    require_same_data(race, summarise([[right[3:]], [right[:3]]]), summarise([[right]]))
    with pytest.raises(SystemExit, match="different data"):
        require_same_data(race, summarise([[other]]), summarise([[right]]))
