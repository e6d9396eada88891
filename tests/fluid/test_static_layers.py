"""The functions of `fluid.layers`, recorded and replayed, against what 1.8.5 gave for them in dygraph mode."""

import re

import pytest

from paddle_readers import fluid
from tests.fluid import cases
from tests.fluid.static_programs import fresh
from tests.fluid.test_against_1_8_5 import close

# These use dygraph's classes or methods, or have a static form of their own, which static_cases.py covers.
DYGRAPH_ONLY = re.compile(r"\b([DOI]|io|fluid)\.|\b(?<!\.)[a-z_]+\(|\.(numpy|shape)|create_|instance_norm|L.scale")
# A variable has at least one axis, and the same number of them in every run.
OTHER_RANK = re.compile(r"argmax\(v\)|squeeze\(image, \[\]")
CASES = [case for case in cases.CASES if not DYGRAPH_ONLY.search(case) and not OTHER_RANK.search(case)]


@pytest.mark.parametrize("case", CASES)
def test_a_function_gives_its_dygraph_values_and_knows_their_shapes_beforehand(case, recorded):
    with fresh(fluid):
        inputs = {name: fluid.data(name, [None, *x.shape[1:]], x.dtype) for name, x in cases.INPUTS.items()}
        results = cases.leaves(cases.evaluate(cases.Programs(fluid), case.replace(".detach()", ""), inputs))
        values = fluid.Executor().run(feed=cases.INPUTS, fetch_list=results)
    assert cases.leaves(cases.plain(values)) == close(cases.leaves(recorded("outcomes")[case]["values"]))
    for result, value in zip(results, values, strict=True):
        assert all(size in (-1, found) for size, found in zip(result.shape, value.shape, strict=True))
