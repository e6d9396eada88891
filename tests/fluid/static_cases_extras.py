"""Static programs of the less common layers, of metrics and of averaged parameters; see static_programs.py."""

from functools import partial

import numpy as np

from tests.fluid.cases import lines, noise
from tests.fluid.static_cases import FEED, dense_loss, model
from tests.fluid.static_programs import persistables, start, stored

MODELS = """
L.prelu(L.fc(x, 3), "all")
L.prelu(L.conv2d(image, 2, 3), "channel", name="slope")
L.prelu(L.fc(x, 3), "channel")
L.prelu(L.fc(steps, 2, 2), "element")
L.group_norm(L.conv2d(image, 4, 3), 2, param_attr="scale", bias_attr="shift", act="tanh")
L.fc(L.group_norm(image, 1), 2)
L.conv3d(L.unsqueeze(image, 1), 2, [1, 3, 3], stride=2, padding=1, act="relu")
L.pool3d(L.conv3d(L.unsqueeze(image, 2), 2, 3, padding="SAME", groups=2, bias_attr=False), [1, 2, 2], "avg")
L.bilinear_tensor_product(x, L.fc(x, 2), 4, act="tanh")
L.bilinear_tensor_product(x, x, 1, bias_attr=False)
L.affine_channel(image, L.create_parameter([2], "float32"), L.create_parameter([2], "float32"))
L.crop(L.conv2d(image, 2, 3), [-1, 2, 3, 3], [0, 0, 1, 1])
L.Print(L.fc(x, 2), first_n=1)
N.glu(L.fc(x, 4))
"""


def auc(slide_steps, fluid):
    scores, label = fluid.data("scores", [None, 2]), fluid.data("label", [None, 1], "int64")
    total, recent, counts = fluid.layers.auc(scores, label, num_thresholds=7, slide_steps=slide_steps)
    executor, areas = start(fluid), []
    for seed in range(5):
        if seed == 4:
            for variable in counts:
                tensor = fluid.global_scope().var(variable.name).get_tensor()
                tensor.set(np.zeros(tensor._get_dims(), "int64"), fluid.CPUPlace())
        values = abs(noise(9, 2, seed=seed))
        labels = (values[:, 1:] + noise(9, 1, seed=9) > 0.5).astype("int64") * (seed > 0)
        areas.append(executor.run(feed={"scores": values, "label": labels}, fetch_list=[total, recent]))
    return persistables(fluid), areas, [stored(fluid, variable.name) for variable in counts]


def moving_average(warms_up, fluid):
    loss = dense_loss(fluid)
    test = fluid.default_main_program().clone(for_test=True)
    fluid.optimizer.SGD(0.5).minimize(loss)
    steps = fluid.layers.cast(fluid.layers.autoincreased_step_counter(), "float32") if warms_up else None
    average = fluid.optimizer.ExponentialMovingAverage(0.3, steps)
    average.update()
    executor = start(fluid)
    losses = [executor.run(feed=FEED, fetch_list=[loss]) for _ in range(4)]
    with average.apply(executor):
        losses.append(executor.run(test, FEED, [loss]))
    return persistables(fluid), losses, executor.run(test, FEED, [loss])


def metrics(fluid):
    chunks, distances = fluid.metrics.ChunkEvaluator(), fluid.metrics.EditDistance("distance")
    mean, figures = fluid.average.WeightedAverage(), [chunks.eval()]
    for count in (2, 3):
        chunks.update(*np.array([[5], [count], [1]]))
        distances.update(np.arange(count, dtype="float32")[:, None], np.array([count]))
        mean.add(np.array([1 / count]), count)
        figures += [chunks.eval(), distances.eval(), [mean.eval()]]
    return [[float(np.ravel(figure)[0]) for figure in row] for row in figures]


def memory(fluid):
    fluid.layers.relu(fluid.layers.tanh(fluid.data("x", [None, 100])))
    program = fluid.default_main_program()
    fluid.memory_optimize(program)
    fluid.release_memory(program)
    return [fluid.contrib.memory_usage(program, size) for size in (1, 10, 10000)]


PROGRAMS = {text: partial(model, text) for text in lines(MODELS)}
PROGRAMS.update({f"auc of {count} steps": partial(auc, count) for count in range(3)})
PROGRAMS.update({f"moving average, warming up: {flag}": partial(moving_average, flag) for flag in (False, True)})
PROGRAMS.update(metrics=metrics, memory=memory)
