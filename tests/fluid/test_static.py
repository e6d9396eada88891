"""What users of static graphs meet besides the right numbers: modes, fetches, errors."""

import inspect
import pickle
import subprocess
import sys
import threading

import numpy as np
import paddle
import pytest

from paddle_readers import fluid
from paddle_readers.errors import DataError
from tests.fluid.cases import noise
from tests.fluid.static_programs import fresh, start, stored

L = fluid.layers
X = noise(4, 3)


@pytest.fixture
def x():
    with fresh(fluid):
        yield fluid.data("x", [None, 3])


def run(*fetch_list, **feed):
    return fluid.Executor(fluid.CPUPlace()).run(feed=feed, fetch_list=list(fetch_list))


def test_an_error_in_a_run_names_the_line_that_built_the_layer_and_changes_no_parameter(x):
    label = fluid.data("label", [None, 1], "int64")
    loss, line = L.cross_entropy(L.fc(x, 2, act="softmax"), label), inspect.currentframe().f_lineno
    fluid.optimizer.SGD(0.1).minimize(L.mean(loss))
    start(fluid)
    before = stored(fluid, "fc_0.w_0")
    with pytest.raises(ValueError, match=rf'(?s)cross_entropy\(input=float32\[4, 2\].*test_static.py", line {line}\n'):
        run(loss, x=X, label=np.full((4, 1), 7))
    assert np.array_equal(stored(fluid, "fc_0.w_0"), before)
    assert paddle.is_grad_enabled()


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda x: x + L.fc(x, 2), ValueError, r"x=float32\[-1, 3\], y=float32\[-1, 2\]\) cannot be built"),
        (lambda x: L.fc(x, 2, act="rectify"), ValueError, "'rectify' is not an activation"),
        (lambda x: L.fc(L.transpose(x, [1, 0]), 2), ValueError, "needs fixed sizes from axis 1 on"),
        (lambda x: [L.fc(x, n, param_attr="w") for n in (1, 2)], ValueError, r"'w' has shape \[3, 1\].*\[3, 2\]"),
        (lambda x: L.embedding(x.astype("int64"), [5, 2]), ValueError, "fluid.embedding takes any shape"),
        (lambda x: L.fc(X, 2), TypeError, "takes a variable.*not ndarray"),
        (lambda x: L.conv2d(paddle.ones([1, 1, 3, 3]), 2, 2), TypeError, "takes a variable.*fluid.dygraph"),
        (lambda x: L.conv2d(L.data("small", [1, 3, 3]), 2, 5), ValueError, r"\[5, 5\] does not fit"),
        (lambda x: x.astype("int64") * 2.5, TypeError, "2.5 would be cut to an integer"),
        (lambda x: x.numpy(), TypeError, "fetch it with Executor.run"),
        (lambda x: list(x), TypeError, "no fixed number of rows"),
        (lambda x: fluid.data("nested", [None, 1], lod_level=2), ValueError, "sequences of sequences"),
        (lambda x: x.block.append_op("relu"), AttributeError, "no operators of your own"),
        (lambda x: fluid.Executor().train_from_dataset, AttributeError, "Dataset API"),
    ],
)
def test_a_mistake_in_a_model_is_explained_where_it_is_built(x, build, error, message):
    with pytest.raises(error, match=message):
        build(x)


@pytest.mark.parametrize(
    ("feed", "fetch", "message"),
    [
        ({}, "doubled", r"test_static.py.*needs 'x', which is not fed"),
        ({"x": X[:, :2]}, "doubled", r"'x' is declared with shape \[-1, 3\], but fed \[4, 2\]"),
        ({"x": [[1, 2, 3], [1]]}, "doubled", "The feed of 'x'"),
        ({"x": X}, "scores", "'fc_0.w_0', which has no value.*Run the startup program"),
        ({"x": X}, "absent", "'absent', which is not a variable of the program"),
    ],
)
def test_a_run_says_what_it_lacks(x, feed, fetch, message):
    variables = {"doubled": x * 2, "scores": L.fc(x, 2)}
    with pytest.raises(DataError, match=message):
        run(variables.get(fetch, fetch), **feed)


def test_a_feed_is_cast_unless_that_changes_it_and_a_stray_one_is_named(x):
    label = fluid.data("label", [None], "int64")
    with pytest.warns(UserWarning, match="'lable'"):
        assert run(x, x=X.astype("float64"), lable=[1])[0].dtype == "float32"
    with pytest.raises(DataError, match=r"'label'.*1\.5"):
        run(label, label=[1.5])


def test_a_fetch_prints_and_converts_like_an_array_of_old_numpy(x):
    mean, column = run(L.mean(x), x[:, :1], x=np.full((2, 3), 2.5))
    assert ("%.1f %d" % (mean, mean), f"{mean:.2f} {mean} {[mean]}") == (  # noqa: UP031
        "2.5 2",
        "2.50 [2.5] [array([2.5], dtype=float32)]",
    )
    assert [float(value) for value in (0 + mean / 2, *column, column.sum(0))] == [1.25, 2.5, 2.5, 5]
    plain = mean.sum(), np.mean(column), np.argmax(column), column.max(), pickle.loads(pickle.dumps(mean))
    assert [type(value) for value in plain] == [np.float32, np.float32, np.int64, np.float32, np.ndarray]
    assert paddle.to_tensor(column).shape == [2, 1]


def test_a_fetched_parameter_is_a_copy(x):
    loss = L.mean(L.batch_norm(x))
    start(fluid)
    [first] = run("batch_norm_0.w_1", x=X)
    kept = first.copy()
    assert not np.array_equal(run("batch_norm_0.w_1", loss, x=X)[0], kept)
    assert np.array_equal(first, kept)


def test_names_that_repeat_under_a_guard_stay_apart(x):
    results = []
    for factor in (2, 3):
        with fluid.unique_name.guard():
            results.append(x * factor)
    assert [value[0, 0] for value in run(*results, x=np.ones((1, 3)))] == [2, 3]


def test_a_changed_model_is_not_given_the_old_ones_parameters(x):
    with fluid.unique_name.guard():
        L.fc(x, 2)
    with fluid.program_guard(fluid.Program()), pytest.raises(ValueError, match=r"'fc_0.w_0' has shape \[3, 2\]"):
        L.fc(fluid.data("x", [None, 3]), 5)


def test_each_scope_has_parameters_of_its_own(x):
    scores, scope = L.fc(x, 1, bias_attr=False), fluid.Scope()
    executor = start(fluid)
    scope.var("fc_0.w_0").get_tensor().set(np.zeros((3, 1), "float32"), fluid.CPUPlace())
    assert not executor.run(feed={"x": X}, fetch_list=[scores], scope=scope)[0].any()
    assert executor.run(feed={"x": X}, fetch_list=[scores])[0].all()
    assert scope.find_var("fc_0.b_0") is None


def test_a_run_trains_whatever_it_fetches_unless_it_is_pruned(x):
    loss = L.mean(L.fc(x, 1))
    fluid.optimizer.SGD(1.0).minimize(loss)
    executor = start(fluid)
    before = stored(fluid, "fc_0.b_0")
    executor.run(feed={"x": X}, fetch_list=[loss], use_prune=True)
    executor.run(feed={"x": X})
    assert stored(fluid, "fc_0.b_0") == pytest.approx(before - 1)


def test_dropout_drops_in_training_whatever_a_dygraph_model_has_set(x):
    dropped, model = L.dropout(x, 0.5), paddle.nn.Layer()
    model.eval()
    try:
        assert set(run(dropped, x=np.ones((99, 3)))[0].flat) == {0, 1}
    finally:
        model.train()


def test_a_seed_repeats_the_first_weights_and_the_random_layers():
    def draw():
        with fresh(fluid):
            fluid.default_startup_program().random_seed = 3
            result = L.fc(L.uniform_random([2, 3]), 2)
            fluid.Executor().run(fluid.default_startup_program())
            return [run(result)[0].tolist() for _ in range(2)]

    first, second = draw()
    assert first != second
    assert draw() == [first, second]


@pytest.mark.parametrize(
    ("build", "deviation"),
    [
        (lambda image: L.fc(image, 100), (2 / (180 + 100)) ** 0.5),
        (lambda image: L.conv2d(image, 100, 3), (2 / 180) ** 0.5),
        (lambda image: L.conv2d_transpose(image, 100, filter_size=3), (2 / (180 + 900)) ** 0.5),
    ],
)
def test_first_weights_have_the_spread_of_1_8_5(x, build, deviation):
    build(L.data("image", [20, 3, 3]))
    fluid.Executor().run(fluid.default_startup_program())
    weight, bias = (stored(fluid, parameter.name) for parameter in fluid.default_main_program().all_parameters())
    assert (weight.std(), bias.any()) == (pytest.approx(deviation, rel=0.05), False)


def test_adadelta_steps_as_in_dygraph_mode(x):
    loss = L.mean(L.square(L.fc(x, 2, bias_attr=False)))
    fluid.optimizer.Adadelta(1.0, 0.01).minimize(loss)
    start(fluid)
    with fluid.dygraph.guard():
        weight = paddle.create_parameter([3, 2], "float32")
        weight.set_value(stored(fluid, "fc_0.w_0"))
        optimizer = fluid.optimizer.Adadelta(1.0, 0.01, parameter_list=[weight])
        for _ in range(3):
            expected = (paddle.to_tensor(X) @ weight).square().mean()
            expected.backward()
            optimizer.minimize(expected)
            optimizer.clear_gradients()
            assert float(run(loss, x=X)[0]) == pytest.approx(expected.item(), rel=1e-5)


def test_a_detection_loss_is_built_without_boxes_outside_the_picture(x):
    head, boxes = fluid.data("head", [None, 7, 2, 2]), fluid.data("boxes", [None, 1, 4])
    labels = fluid.data("labels", [None, 1], "int32")
    assert {L.yolov3_loss(head, boxes, labels, [10, 13], [0], 2, 0.7, 32).shape for _ in range(20)} == {(-1,)}


def test_a_sampling_grid_is_built_for_a_fed_shape(x):
    grid = L.affine_grid(fluid.data("theta", [None, 2, 3]), fluid.data("size", [4], "int32"))
    assert grid.shape == (-1, -1, -1, 2)
    assert run(grid, theta=np.ones((2, 2, 3)), size=[2, 1, 4, 5])[0].shape == (2, 4, 5, 2)


def test_a_batch_of_one_may_be_reshaped_as_such(x):
    assert L.reshape(x, [3]).shape == (3,)


def test_a_started_loader_passes_on_an_error_and_leaves_no_thread(x):
    def batches():
        yield from [[X]] * 50
        raise OSError("no such picture")

    loader, threads = fluid.io.DataLoader.from_generator([x], 2, iterable=False), set(threading.enumerate())
    loader.set_batch_generator(batches)
    with pytest.raises(DataError, match=r"start\(\) its loader"):
        run(x)
    loader.start()
    assert [len(run(x)[0]), len(run(x, x=X[:1])[0])] == [4, 1]
    loader.start()
    with pytest.raises(OSError, match="no such picture"):
        for _ in range(51):
            run(x)
    loader.reset()
    for thread in set(threading.enumerate()) - threads:
        thread.join(10)
        assert not thread.is_alive()


def test_tensors_and_dygraph_mode_still_compute_at_once_beside_a_graph(x):
    assert L.relu(paddle.to_tensor([-1.0, 2.0])).tolist() == [0, 2]
    assert (fluid.in_dygraph_mode(), isinstance(x, fluid.Variable)) == (False, True)
    with fluid.dygraph.guard():
        ones = L.ones([1], "int64")
        assert (fluid.in_dygraph_mode(), isinstance(ones, fluid.Variable), ones.item()) == (True, True, 1)


# Everything that it makes before its first input is made before anything shows that it is a static graph.
SCRIPT = """
import numpy as np
from paddle_readers import fluid
L = fluid.layers
main, startup = fluid.default_main_program(), fluid.default_startup_program()
two, weight = L.fill_constant([1], "float32", 2), L.create_parameter([1], "float32", is_bias=True)
steps, sgd = L.create_global_var([1], 0, "int64", True), fluid.optimizer.SGD(L.piecewise_decay([1], [1.0, 0.25]))
loss = L.mean(fluid.data("x", [None, 1]) * L.scale(weight) * two)
L.increment(steps)
sgd.minimize(loss)
exe = fluid.Executor(fluid.CPUPlace())
exe.run(startup)
for _ in range(2):
    values = exe.run(main, {"x": np.ones((3, 1), "float32")}, [weight, steps, two])
print(*map(float, values))
"""


def test_a_script_trains_in_the_default_programs():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=False)
    assert done.stdout.split() == ["-2.5", "2.0", "2.0"], done.stderr


@pytest.mark.parametrize(
    ("make", "function"),
    [
        (lambda: L.uniform_random([3]) * 2, "uniform_random"),
        (lambda: L.create_global_var([1], 1, "float32") * 2, "create_global_var"),
        (lambda: L.increment(L.create_global_var([1], 1, "float32")), "increment"),
    ],
)
def test_what_ran_once_before_the_graph_began_is_named(make, function):
    tensor = make()
    with fresh(fluid), pytest.warns(UserWarning, match=rf"{function} \(.*test_static.py.*keep its first values"):
        fluid.data("x", [None, 3]) + tensor


def test_a_profiled_block_runs_and_is_told_that_nothing_is_measured(x):
    with pytest.warns(UserWarning, match="measures nothing"), fluid.profiler.profiler("All", "total"):
        fluid.profiler.reset_profiler()
        assert np.array_equal(run(x, x=X)[0], X)


def test_a_graph_also_runs_in_the_static_mode_of_paddle_whose_programs_are_refused(static_mode):
    with pytest.raises(TypeError, match=r"paddle.enable_static\(\).*remove that call"):
        fluid.Executor().run(fluid.default_startup_program())
    with fresh(fluid):
        loss = L.mean(L.fc(fluid.data("x", [None, 3]), 1))
        fluid.optimizer.SGD(1.0).minimize(loss)
        executor = start(fluid)
        first, second = (executor.run(feed={"x": X * 0}, fetch_list=[loss])[0] for _ in range(2))
    assert (float(first - second), paddle.in_dynamic_mode()) == (pytest.approx(1), False)
