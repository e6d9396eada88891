"""What recordings of 1.8.5 cannot show of `Print`, `auc` and averaged parameters."""

import numpy as np
import pytest

from paddle_readers import fluid
from paddle_readers.fluid import layers
from tests.fluid.static_programs import fresh, start, stored


@pytest.fixture(autouse=True)
def new_program():
    with fresh(fluid):
        yield


def test_print_shows_values_lengths_and_gradients_of_the_first_runs(capsys):
    x = fluid.data("x", [None, 1], lod_level=1)
    x.stop_gradient = False
    [gradient] = fluid.gradients(layers.Print(x, first_n=1, message="Seen:", summarize=2) * 3, x)
    feed = {"x": fluid.create_lod_tensor([[0.5], [1.5, 2.5]], [[1, 2]], None)}
    for _ in range(2):
        start(fluid).run(feed=feed, fetch_list=[gradient])
    assert capsys.readouterr().out.splitlines() == [
        "Seen: name=x dtype=float32 shape=[3, 1] lengths=[1, 2] data=[0.5 1.5]",
        "Seen: name=x@GRAD dtype=float32 shape=[3, 1] lengths=[1, 2] data=[3.0 3.0]",
    ]


def test_auc_refuses_scores_that_are_not_probabilities():
    area = layers.auc(fluid.data("scores", [None, 2]), fluid.data("label", [None, 1], "int64"))[0]
    with pytest.raises(ValueError, match="probabilities from 0 to 1"):
        start(fluid).run(feed={"scores": np.array([[0.0, 1.5]]), "label": np.array([[1]])}, fetch_list=[area])


def test_applying_averages_does_not_change_them():
    weight = layers.create_parameter([1], "float32", name="weight")
    average = fluid.optimizer.ExponentialMovingAverage(0.5)
    average.update()
    executor = start(fluid)
    for value in (3.0, 6.0):
        fluid.global_scope().var(weight.name).get_tensor().set(np.array([value], "float32"))
        executor.run()
    for _ in range(2):
        with average.apply(executor):
            assert stored(fluid, weight.name) == pytest.approx([5.0])
        assert stored(fluid, weight.name) == [6.0]
