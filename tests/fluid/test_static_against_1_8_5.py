"""Static programs against what real Paddle 1.8.5 gave for them."""

from importlib import import_module

import pytest

from paddle_readers import fluid
from tests.fluid import static_programs
from tests.fluid.test_against_1_8_5 import close

PROGRAMS = {stem: import_module(f"tests.fluid.{stem}").PROGRAMS for stem in static_programs.CASE_FILES}


@pytest.mark.parametrize(("stem", "name"), [(stem, name) for stem in PROGRAMS for name in PROGRAMS[stem]])
def test_a_program_gives_what_it_gave_on_1_8_5(stem, name, recorded):
    assert static_programs.outcome(fluid, PROGRAMS[stem][name]) == close(recorded(stem)[name])
