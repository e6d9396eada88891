import sys

import pytest

from paddle_readers import fluid
from tests.support import launch

RANK = """
import numpy as np
from paddle_readers import fluid

with fluid.dygraph.guard(fluid.CPUPlace()):
    strategy = fluid.dygraph.parallel.prepare_context()
    rank = fluid.dygraph.parallel.Env().local_rank
    model = fluid.dygraph.Linear(1, 1, param_attr=fluid.initializer.Constant(rank))
    model = fluid.dygraph.parallel.DataParallel(model, strategy)
    optimizer = fluid.optimizer.SGD(1.0, parameter_list=model.parameters())
    batches = fluid.io.batch(lambda: ([n] for n in range(7)), 1)
    for batch in fluid.contrib.reader.distributed_batch_reader(batches)():
        loss = model.scale_loss(fluid.layers.mean(model(fluid.dygraph.to_variable(np.array(batch, "float32")))))
        loss.backward()
        model.apply_collective_grads()
        optimizer.minimize(loss)
        model.clear_gradients()
    fluid.save_dygraph(model.state_dict(), f"rank{rank}")
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Paddle's CPU ranks need Linux")
def test_two_ranks_start_from_the_first_ones_weights_and_average_their_gradients(tmp_path):
    (tmp_path / "rank.py").write_text(RANK)
    launch(tmp_path, "rank.py")
    for rank in range(2):
        state, _ = fluid.load_dygraph(tmp_path / f"rank{rank}")
        assert (state["weight"].item(), state["bias"].item()) == (-(0.5 + 2.5 + 4.5), -3)


@pytest.mark.parametrize(("selected", "expected"), [(None, 0), ("2", 2)])
def test_the_environment_has_a_device_number_without_a_gpu(monkeypatch, selected, expected):
    monkeypatch.delenv("FLAGS_selected_gpus", raising=False)
    if selected:
        monkeypatch.setenv("FLAGS_selected_gpus", selected)
    environment = fluid.dygraph.parallel.Env()
    assert (environment.dev_id, environment.local_rank, environment.nranks) == (expected, 0, 1)
