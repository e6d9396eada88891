"""Static programs of dense and convolutional layers; see static_programs.py."""

from functools import partial

import numpy as np

from tests.fluid.cases import lines, noise
from tests.fluid.static_programs import persistables, start, stored, train

PROGRAMS = {}
FEED = {
    "x": noise(4, 3, seed=1),
    "steps": noise(4, 2, 6, seed=2),
    "image": noise(4, 2, 6, 6, seed=3),
    "label": np.array([[0], [2], [1], [2]], "int64"),
    "ids": np.array([[0, 4], [2, 2], [1, 0], [3, 4]], "int64"),
}

# Each is trained towards zero. `L`, `N`, `O`, `R` and `C` are `layers`, `nets`, `optimizer`, `regularizer` and `clip`.
MODELS = """
L.fc(x, 2)
L.fc(image, 2, act="tanh", name="head")
L.fc(steps, 3, num_flatten_dims=2, bias_attr=False)
L.fc(steps, 3, num_flatten_dims=-1)
L.fc([x, image], 2, param_attr=["first", fluid.ParamAttr(learning_rate=0.1)], act="softmax")
L.fc(L.fc(x, 3, param_attr="shared"), 3, param_attr="shared", bias_attr=fluid.initializer.Constant(1.0))
L.fc(L.fc(x, 3, param_attr=fluid.ParamAttr(initializer=fluid.initializer.Constant(0.5), trainable=False)), 2)
L.fc(stopped(L.fc(x, 3)), 2) + L.fc(x, 2)
L.conv2d(image, 3, 3, act="relu")
L.conv2d(image, 4, [3, 2], stride=2, padding=[1, 0], groups=2, bias_attr=False)
L.conv2d(image, 2, 3, groups=2, use_cudnn=False, dilation=2)
L.conv2d(image, 2, 3, stride=2, padding="SAME")
L.conv2d(image, 2, 3, padding=[0, 1, 2, 0])
L.conv2d(image, 2, 2, data_format="NHWC")
L.conv2d_transpose(image, 2, filter_size=3, stride=2, padding=1, act="tanh")
L.conv2d_transpose(image, 1, output_size=12, stride=2, padding=1)
L.conv2d_transpose(image, 2, output_size=[12, 12], filter_size=5, stride=2, padding=2, groups=2)
L.batch_norm(L.conv2d(image, 2, 3), act="relu")
L.batch_norm(L.fc(x, 2), momentum=0.5, name="bn", moving_mean_name="mean")
L.batch_norm(L.fc(steps, 2, 2), use_global_stats=True)
L.batch_norm(L.conv2d(image, 2, 1), data_layout="NHWC")
L.layer_norm(L.fc(steps, 3, 2), act="tanh")
L.layer_norm(L.fc(steps, 3, 2), shift=False, begin_norm_axis=2)
L.instance_norm(L.conv2d(image, 2, 3))
L.embedding(label, [3, 2])
L.embedding(label, [3, 2], is_sparse=True, padding_idx=-1, param_attr="table")
L.embedding(L.unsqueeze(ids, 2), [5, 2], padding_idx=0)
fluid.embedding(ids, [5, 2])
fluid.embedding(label, [3, 2])
L.fc(fluid.one_hot(ids, 5), 2) + L.fc(L.one_hot(label, 3), 2)
L.matmul(x, L.create_parameter([3, 2], "float32")) + L.create_parameter([2], "float32", "b", is_bias=True)
L.fc(x, 2) * L.create_global_var([1], 3.0, "float32", persistable=True, name="gain")
L.scale(L.fc(x, 2), 2.0, act="relu")
(1 - L.fc(x, 3) / 2) * -x + 2 / (x**2 + 1) - label
L.fc(x, 3) * L.reduce_sum(x, 1)
L.fc(steps[:, 1, 1:4], 2) * (x[:, :1] > 0).astype("float32")
L.fc(L.reshape(image, [L.shape(x)[0], 72]), 2)
L.fc(L.reshape(image, [4, 72]), 2) + L.fill_constant([4, 2], "float32", 1.0)
L.cross_entropy(L.fc(x, 3, act="softmax"), label)
L.softmax_with_cross_entropy(L.fc(x, 3), label)
N.simple_img_conv_pool(image, 2, 3, 2, 2, act="relu")
N.img_conv_group(image, [2, 3], 2, conv_act="relu", conv_with_batchnorm=[True, False], pool_stride=2)
N.scaled_dot_product_attention(L.fc(steps, 4, 2), L.fc(steps, 4, 2), steps)
"""

OPTIMIZERS = """
O.SGD(0.1, regularization=R.L2Decay(0.1))
O.SGD(0.1, regularization=R.L1Decay(0.1), grad_clip=C.GradientClipByValue(0.05))
O.SGD(0.1, grad_clip=C.GradientClipByNorm(0.1))
O.SGD(0.1, grad_clip=C.GradientClipByGlobalNorm(0.1, need_clip=lambda p: "w" in p.name))
C.set_gradient_clip(C.GradientClipByGlobalNorm(0.1)) or O.SGD(0.1)
O.SGD(0.1, parameter_list=["fc_1.w_0"])
O.SGD(L.create_global_var([1], 0.2, "float32", persistable=True, name="rate"))
O.Momentum(0.1, 0.9)
O.Momentum(0.1, 0.9, use_nesterov=True, name="named")
O.Adagrad(0.1, initial_accumulator_value=0.1)
O.Adam(0.1)
O.Adam(0.1, 0.5, 0.9, 0.01)
O.Adamax(0.1)
O.RMSProp(0.01)
O.RMSProp(0.01, momentum=0.5, centered=True)
"""

SCHEDULES = """
L.exponential_decay(0.1, 2, 0.5, staircase=True)
L.natural_exp_decay(0.1, 2, 0.5)
L.inverse_time_decay(0.1, 2, 0.5)
L.polynomial_decay(0.1, 2, 0.01, cycle=True)
L.piecewise_decay([1, 3], [0.3, 0.2, 0.1])
L.cosine_decay(0.1, 2, 4)
L.noam_decay(100, 2)
L.linear_lr_warmup(0.1, 2, 0.01, 0.05)
L.linear_lr_warmup(L.piecewise_decay([3], [0.2, 0.1]), 2, 0.01, 0.05)
"""


def stopped(variable):
    variable.stop_gradient = True
    return variable


def inputs(fluid):
    return {name: fluid.layers.data(name, list(array.shape[1:]), dtype=array.dtype) for name, array in FEED.items()}


def evaluate(fluid, text, **variables):
    modules = {"L": fluid.layers, "N": fluid.nets, "O": fluid.optimizer, "R": fluid.regularizer, "C": fluid.clip}
    return eval(text, {"fluid": fluid, "stopped": stopped, **modules, **variables})


def classifier(fluid, x, label):
    own = fluid.ParamAttr(regularizer=fluid.regularizer.L2Decay(0.5), learning_rate=2.0)
    scores = fluid.layers.fc(fluid.layers.fc(x, 4, act="tanh", bias_attr=own), 3, act="softmax")
    return fluid.layers.mean(fluid.layers.cross_entropy(scores, label))


def dense_loss(fluid):
    given = inputs(fluid)
    return classifier(fluid, given["x"], given["label"])


def model(text, fluid):
    result = evaluate(fluid, text, **inputs(fluid))
    loss = fluid.layers.mean(fluid.layers.square(result - 0.3))
    test = fluid.default_main_program().clone(for_test=True)
    trained = train(fluid, loss, FEED)
    return list(result.shape[1:]), trained, fluid.Executor(fluid.CPUPlace()).run(test, FEED, [loss])


def optimizer(text, fluid):
    names, losses = train(fluid, dense_loss(fluid), FEED, evaluate(fluid, text), steps=4)
    return losses, {name: stored(fluid, name) for name in names if name.startswith("fc_0.b")}, names


def schedule(text, fluid):
    """Run a clone for testing between the steps, which must not advance the schedule."""
    loss, rate = dense_loss(fluid), evaluate(fluid, text)
    fluid.optimizer.SGD(rate).minimize(loss)
    names, programs = persistables(fluid), [None, fluid.default_main_program().clone(for_test=True)]
    executor = start(fluid)
    runs = [executor.run(p, FEED, [loss] if p else [loss, rate]) for _ in range(5) for p in programs]
    return names, runs, stored(fluid, "@LR_DECAY_COUNTER@")


for kind, texts in ((model, MODELS), (optimizer, OPTIMIZERS), (schedule, SCHEDULES)):
    PROGRAMS.update({text: partial(kind, text) for text in lines(texts)})


def program(run):
    PROGRAMS[run.__name__] = run


def declared_freely(fluid, name):
    """Declare an input of FEED with only its second size fixed."""
    return fluid.data(name, [size if axis == 1 else None for axis, size in enumerate(FEED[name].shape)])


@program
def pictures_of_any_size_are_shrunk_and_enlarged(fluid):
    L, image = fluid.layers, declared_freely(fluid, "image")
    small = L.pool2d(L.conv2d(image, 3, 3, padding=1), 2, "max", 2)
    doubled, fitted = (
        L.conv2d_transpose(small, 2, filter_size=2, stride=2),
        L.resize_bilinear(small, L.shape(image)[2:]),
    )
    result = L.conv2d(L.concat([image, doubled, fitted], 1), 1, 5)
    return small.shape, result.shape, train(fluid, L.mean(L.square(result)), {"image": FEED["image"]})


@program
def rows_are_folded_back_into_sequences_of_any_length(fluid):
    L, steps = fluid.layers, fluid.data("steps", [None, None, 6])
    rows, sizes = L.fc(L.reshape(steps, [-1, 6]), 3), L.shape(steps)
    result = L.fc(L.reshape(rows, [sizes[0], sizes[1], 3]), 2, 2)
    return result.shape, train(fluid, L.mean(L.square(result)), {"steps": FEED["steps"]})


@program
def a_clone_for_testing_keeps_the_statistics_and_does_not_drop(fluid):
    L, x = fluid.layers, inputs(fluid)["x"]
    normal = L.batch_norm(L.fc(x, 2))
    dropped = L.dropout(normal, 0.25)
    fluid.optimizer.SGD(0.1).minimize(L.mean(L.square(normal - 1)))
    test = fluid.default_main_program().clone(for_test=True)
    executor = start(fluid)
    executor.run(feed=FEED)
    return [executor.run(test, FEED, [dropped.name]) for _ in range(2)], stored(fluid, "batch_norm_0.w_2")


@program
def a_second_program_shares_parameters_by_name(fluid):
    test = fluid.Program()
    with fluid.program_guard(test, fluid.Program()), fluid.unique_name.guard():
        dense_loss(fluid)
    loss = dense_loss(fluid)
    return train(fluid, loss, FEED), fluid.Executor(fluid.CPUPlace()).run(test, FEED, [loss])


@program
def one_optimizer_trains_two_adversaries(fluid):
    L, critic, maker = fluid.layers, fluid.Program(), fluid.default_main_program()

    def score(x):
        return L.mean(L.square(L.fc(x, 1, param_attr="critic.w", bias_attr="critic.b") - 1))

    with fluid.program_guard(critic):
        critic_loss = score(inputs(fluid)["x"])
    made = L.fc(inputs(fluid)["x"], 3, name="maker")
    sampler, maker_loss = maker.clone(), score(made)
    adam = fluid.optimizer.Adam(0.1)
    adam.minimize(critic_loss)
    adam.minimize(maker_loss, parameter_list=[p.name for p in sampler.all_parameters()])
    executor = start(fluid)
    runs = [(critic, critic_loss), (maker, maker_loss), (sampler, made)] * 3
    return [executor.run(one, FEED, [result]) for one, result in runs]


@program
def two_losses_are_minimized_in_one_program(fluid):
    L, x = fluid.layers, inputs(fluid)["x"]
    first, second = (L.mean(L.square(L.fc(x, 2))) for _ in range(2))
    fluid.optimizer.Adam(0.1).minimize(first)
    return train(fluid, second, FEED, fetch=[first])


@program
def gradients_are_fetched_and_used(fluid):
    given = inputs(fluid)
    given["x"].stop_gradient = False
    loss = classifier(fluid, given["x"], given["label"])
    [gradient] = fluid.gradients(loss, given["x"])
    return start(fluid).run(feed=FEED, fetch_list=[gradient.name, given["x"] + fluid.layers.sign(gradient)])


@program
def a_step_is_recorded_in_two_parts(fluid):
    loss, sgd = dense_loss(fluid), fluid.optimizer.SGD(0.1)
    pairs = sgd.backward(loss, no_grad_set={"fc_1.b_0"})
    sgd.apply_gradients([(parameter, gradient * 2) for parameter, gradient in pairs])
    executor, fetch = start(fluid), [loss, "fc_0.w_0@GRAD", "fc_0.w_0", sgd._global_learning_rate()]
    return sorted(gradient.name for _, gradient in pairs), [executor.run(feed=FEED, fetch_list=fetch) for _ in range(2)]


@program
def variables_are_written_in_place(fluid):
    L, given = fluid.layers, inputs(fluid)
    count, total = L.create_global_var([1], 0, "float32", True), L.create_global_var([3], 1, "float32", True)
    L.increment(count, 2)
    L.assign(total + L.reduce_sum(given["x"], 0), total)
    seen = L.create_tensor("int64")
    accuracy = L.accuracy(given["x"], given["label"], total=seen)
    fetch = [count, total, accuracy, seen, L.autoincreased_step_counter(begin=5, step=2)]
    executor = start(fluid)
    return [executor.run(feed=FEED, fetch_list=fetch) for _ in range(2)]


@program
def compiled_programs_and_parallel_executors_train(fluid):
    loss = dense_loss(fluid)
    fluid.optimizer.SGD(0.1).minimize(loss)
    executor, strategy = start(fluid), fluid.BuildStrategy()
    strategy.enable_inplace = True
    compiled = fluid.CompiledProgram(fluid.default_main_program().clone()).with_data_parallel(loss.name, strategy)
    parallel = fluid.ParallelExecutor(False, loss.name, exec_strategy=fluid.ExecutionStrategy())
    return [(executor.run(compiled, FEED, [loss.name]), parallel.run([loss.name], FEED)) for _ in range(2)]


def samples():
    return zip(FEED["x"].tolist(), FEED["label"][:, 0].tolist())  # noqa: B905


def batches():
    yield FEED["x"][:3], FEED["label"][:3]
    yield FEED["x"][3:], FEED["label"][3:]


def started_epochs(fluid, loader, x, label):
    loss = classifier(fluid, x, label)
    fluid.optimizer.SGD(0.1).minimize(loss)
    executor, losses = start(fluid), []
    for _ in range(2):
        loader.start()
        try:
            while True:
                losses.append(executor.run(fetch_list=[loss]))
        except fluid.core.EOFException:
            losses.append("end")
        loader.reset()
    return losses


@program
def an_iterable_loader_feeds(fluid):
    x, label = fluid.data("x", [None, 3]), fluid.data("label", [None, 1], "int64")
    loader = fluid.io.DataLoader.from_generator([x, label], capacity=2)
    loader.set_sample_generator(samples, 3, drop_last=False, places=fluid.cpu_places(1))
    loss, executor = classifier(fluid, x, label), start(fluid)
    return [(executor.run(feed=feed, fetch_list=[loss]), np.array(feed[0]["label"])) for feed in loader()]


@program
def a_started_loader_feeds(fluid):
    x, label = fluid.data("x", [None, 3]), fluid.data("label", [None, 1], "int64")
    loader = fluid.io.PyReader([x, label], capacity=2, iterable=False)
    loader.decorate_batch_generator(batches)
    return started_epochs(fluid, loader, x, label)


@program
def a_py_reader_feeds(fluid):
    loader = fluid.layers.py_reader(2, [[-1, 3], [-1, 1]], ["float32", "int64"])
    loader.decorate_paddle_reader(fluid.io.batch(samples, 3))
    return started_epochs(fluid, loader, *fluid.layers.read_file(loader))


@program
def a_py_reader_of_declared_inputs_feeds(fluid):
    declared = [fluid.layers.data("x", [3]), fluid.layers.data("label", [1], dtype="int64")]
    loader = fluid.layers.create_py_reader_by_data(2, declared)
    loader.decorate_tensor_provider(batches)
    return started_epochs(fluid, loader, *fluid.layers.read_file(fluid.layers.double_buffer(loader)))


@program
def a_feeder_casts_and_reshapes(fluid):
    declared = [fluid.layers.data("image", [1, 2, 2]), fluid.layers.data("label", [1], dtype="int64")]
    feed = fluid.DataFeeder(["image", declared[1]], fluid.CPUPlace()).feed([([1, 2, 3, 4], "3"), ([5, 6, 7, 8], "1")])
    return start(fluid).run(feed=feed, fetch_list=[variable * 2 for variable in declared])
