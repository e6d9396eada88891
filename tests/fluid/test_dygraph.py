import copy
import gc
import weakref

import numpy as np
import paddle
import pytest
from paddle_readers.fluid.dygraph import BatchNorm, Conv2D, Layer, Linear, Pool2D, to_variable

from paddle_readers import fluid
from paddle_readers.fluid import layers

pytestmark = pytest.mark.usefixtures("dygraph")


def ones(*shape):
    return layers.ones(shape, "float32")


class Classifier(Layer):
    def __init__(self, name_scope):
        super().__init__(name_scope)
        self.conv = Conv2D(num_channels=1, num_filters=4, filter_size=3, act="relu")
        self.norm = BatchNorm(4)
        self.pool = Pool2D(pool_size=2, pool_stride=2)
        self.fc = Linear(input_dim=16, output_dim=2, act="softmax")

    def forward(self, images):
        features = layers.dropout(self.pool(self.norm(self.conv(images))), 0.1)
        return self.fc(layers.reshape(features, [-1, 16]))


def test_a_course_model_learns():
    fluid.default_startup_program().random_seed = 1
    labels = np.arange(64).reshape(-1, 1) % 2
    images = np.random.RandomState(0).normal(labels[..., None, None], 1, (64, 1, 6, 6)).astype("float32")
    model = Classifier("net")
    optimizer = fluid.optimizer.AdamOptimizer(learning_rate=0.02, parameter_list=model.parameters())
    for _ in range(60):
        loss = layers.mean(layers.cross_entropy(model(to_variable(images)), to_variable(labels)))
        loss.backward()
        optimizer.minimize(loss)
        model.clear_gradients()
    model.eval()
    assert layers.accuracy(model(to_variable(images)), to_variable(labels)).numpy()[0] > 0.95


def test_random_seed_makes_initial_values_repeat():
    def weight(seed):
        fluid.default_main_program().random_seed = seed
        return Linear(2, 2).weight.tolist()

    assert weight(3) == weight(3) != weight(4)


@pytest.mark.skipif(fluid.is_compiled_with_cuda(), reason="there is a GPU")
def test_cuda_place_without_a_gpu_warns_and_uses_the_cpu():
    with pytest.warns(UserWarning, match="no GPU"):
        places = [fluid.CUDAPlace(0), *fluid.cuda_places()]
    assert [isinstance(place, fluid.CPUPlace) for place in places] == [True, True]
    assert not isinstance(places[0], fluid.CUDAPlace)
    assert fluid.core.get_cuda_device_count() == 0
    with fluid.dygraph.guard(places[0]):
        assert ones(1).place.is_cpu_place()


def test_guard_works_inside_static_mode_and_restores_it(static_mode):
    with pytest.raises(ZeroDivisionError), fluid.dygraph.guard():
        assert Linear(1, 1)(ones(1, 1)).numpy().shape == (1, 1)
        raise ZeroDivisionError
    assert not fluid.in_dygraph_mode()
    assert fluid.default_main_program() is paddle.static.default_main_program()


@pytest.mark.parametrize("kind", [fluid.Layer, paddle.nn.Layer])
def test_dropout_follows_the_last_train_or_eval_and_a_new_guard_trains(kind):
    def is_dropping(**how):
        return not layers.dropout(ones(100), 0.5, **how).numpy().all()

    model = kind()
    model.eval()
    assert not is_dropping()
    with fluid.dygraph.guard():
        assert is_dropping()
    assert not is_dropping()
    model.train()
    assert is_dropping()
    assert not is_dropping(is_test=True)


def test_no_grad_decorates_and_guards():
    model = Linear(1, 1)
    with fluid.dygraph.no_grad():
        assert model(ones(1, 1)).stop_gradient
    quiet = fluid.dygraph.no_grad(model.forward)
    assert [quiet(ones(1, 1)).stop_gradient for _ in range(2)] == [True, True]
    assert not model(ones(1, 1)).stop_gradient


def test_a_copy_of_a_model_has_its_own_gradients_which_backward_replaces():
    model = Linear(1, 1)
    twin = copy.deepcopy(model)
    model(ones(1, 1) * 5).backward()
    for _ in range(2):
        twin(ones(1, 1)).backward()
    assert (model.weight.grad.item(), twin.weight.grad.item()) == (5, 1)


def test_a_parameter_is_freed_with_its_model_even_before_backward():
    model = Linear(1, 1)
    x = ones(1, 1)
    x.stop_gradient = False
    result, expected, bias = model(x), model.weight.item(), weakref.ref(model.bias)
    del model
    gc.collect()
    assert bias() is None
    result.backward()
    assert x.grad.item() == expected


def test_an_attribute_may_hold_a_tensor_and_then_anything_else():
    model = Layer()
    model.state = Linear(1, 1)(ones(1, 1))
    model.state = [1]
    assert (model.state, model.state_dict()) == ([1], {})


def test_containers_are_fluid_layers():
    assert isinstance(fluid.dygraph.LayerList([Linear(1, 1)]), fluid.Layer)


def test_set_dict_changes_nothing_unless_the_whole_checkpoint_fits():
    model = Linear(2, 1)
    before = model.weight.tolist()
    with pytest.raises(RuntimeError, match="lacks bias; it has weight"):
        model.set_dict({"weight": np.ones((2, 1))})
    with pytest.raises(ValueError, match=r"bias has shape \[3\] in the checkpoint but \[1\] here"):
        model.load_dict({"weight": np.ones((2, 1)), "bias": np.ones(3)})
    assert model.weight.tolist() == before


def test_set_dict_takes_tensors_and_parameter_names_and_warns_of_leftovers():
    model, other = Linear(2, 1), Linear(2, 1)
    with pytest.warns(UserWarning, match="no use for extra"):
        model.set_dict({**other.state_dict(), "extra": 0})
    assert model.weight.tolist() == other.weight.tolist()
    model.set_dict({"linear_0.w_0": np.ones((2, 1)), "linear_0.b_0": np.ones(1)}, use_structured_name=False)
    assert model.weight.tolist() == [[1], [1]]


def test_to_variable_keeps_the_values_of_unsigned_and_strided_arrays():
    assert to_variable(np.array([1000], "uint16")).tolist() == [1000]
    assert to_variable(np.arange(4, dtype=">i4")[::-2]).tolist() == [3, 1]


def test_a_probability_of_zero_gives_a_finite_loss_and_gradient():
    probabilities = paddle.to_tensor([[0.0, 1.0]], stop_gradient=False)
    loss = layers.cross_entropy(probabilities, to_variable(np.array([[0]])))
    loss.backward()
    assert np.isfinite(loss.numpy()).all() and np.isfinite(probabilities.grad.numpy()).all()


def test_accuracy_fills_correct_and_total():
    correct, total = layers.create_tensor("int32"), layers.create_tensor("int32")
    layers.accuracy(to_variable(np.eye(3, dtype="float32")), to_variable([[0], [1], [0]]), 1, correct, total)
    assert (correct.tolist(), total.tolist()) == ([2], [3])


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: layers.cross_entropy(ones(2, 3), ones(2, 1)), "integer labels"),
        (lambda: layers.cross_entropy(ones(2, 3), to_variable([[3], [0]])), "label"),
        (lambda: layers.accuracy(ones(2, 3), to_variable([[0]])), r"one label a sample.*\[2, 3\].*\[1, 1\]"),
        (lambda: layers.sigmoid_cross_entropy_with_logits(ones(2, 1), ones(2)), r"input's shape \[2, 1\]"),
        (lambda: layers.one_hot(to_variable([0, 1]), 2), "use fluid.one_hot"),
        (lambda: layers.piecewise_decay([1], [0.1]), "need 2 values"),
        (lambda: Linear(1, 1, act="Relu")(ones(1, 1)), "'Relu' is not an activation.* relu,"),
        (lambda: Pool2D()(ones(1, 1, 2, 2)), "needs a pool_size"),
        (lambda: Pool2D(2, "mean")(ones(1, 1, 2, 2)), "'max' or 'avg'"),
        (lambda: to_variable(np.array(["a"])), "expected numbers"),
        (lambda: fluid.optimizer.SGD(0.1), r"dygraph mode.*parameter_list=model.parameters\(\)"),
    ],
)
def test_a_mistake_is_an_error_that_says_what_is_wrong(mistake, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mistake()


def test_a_users_schedule_drives_the_optimizer():
    class Halving(fluid.dygraph.learning_rate_scheduler.LearningRateDecay):
        def step(self):
            return self.create_lr_var(0.5**self.step_num)

    weight = layers.create_parameter([1], "float32", is_bias=True)
    optimizer = fluid.optimizer.SGD(Halving(), parameter_list=[weight])
    for _ in range(3):
        layers.mean(weight).backward()
        optimizer.minimize(weight)
    assert (weight.item(), optimizer.current_step_lr()) == (-1.75, 0.25)


def test_adadelta_ignores_the_learning_rate_and_follows_its_formula():
    weight = layers.create_parameter([1], "float32", is_bias=True)
    optimizer = fluid.optimizer.Adadelta(0.001, epsilon=0.01, parameter_list=[weight])
    layers.mean(weight * 2).backward()
    optimizer.minimize(weight)
    assert weight.item() == pytest.approx(-2 * np.sqrt(0.01 / (0.05 * 2**2 + 0.01)))


def test_sublayers_never_lists_the_model_itself_and_can_stop_at_its_children():
    leaf = fluid.dygraph.Linear(1, 1)
    block = fluid.dygraph.Sequential(leaf)
    model = fluid.dygraph.Sequential(block)
    assert model.sublayers() == model.sublayers(True) == [block, leaf]
    assert model.sublayers(include_sublayers=False) == [block]
