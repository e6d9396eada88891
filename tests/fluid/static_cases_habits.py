"""Static programs with several losses, shared parameters and cells that are run twice; see static_programs.py."""

from functools import partial

from tests.fluid.cases import lines, noise
from tests.fluid.static_cases import model
from tests.fluid.static_programs import start, stored, train

FEED = {"x": noise(4, 3)}

# Labels and weights that a model computes, as in distillation.
TEACHERS = """
L.cross_entropy(L.fc(x, 3, act="softmax"), L.fc(x, 3, act="softmax"), soft_label=True)
L.softmax_with_cross_entropy(L.fc(x, 3), L.fc(x, 3, act="softmax"), soft_label=True)
L.sigmoid_cross_entropy_with_logits(L.fc(x, 3), L.fc(x, 3, act="sigmoid"))
L.smooth_l1(L.fc(x, 3), L.fc(x, 3), L.fc(x, 3), L.fc(x, 3))
L.margin_rank_loss(L.fc(x, 1), L.fc(x, 1), L.fc(x, 1))
"""


def squares(fluid, x):
    return fluid.layers.mean(fluid.layers.square(x))


def two_tasks(fluid):
    shared = fluid.layers.fc(fluid.data("x", [None, 3]), 3, act="tanh")
    first, second = (squares(fluid, fluid.layers.fc(shared, size)) for size in (1, 2))
    fluid.optimizer.SGD(0.1).minimize(first)
    return train(fluid, second, FEED, fetch=[first])


def cell_run_twice(name, fluid):
    for rate in (0.1, 0.2):
        loss = squares(fluid, fluid.layers.fc(fluid.data("x", [None, 3]), 1, param_attr=name))
        fluid.optimizer.Momentum(rate, 0.9, regularization=fluid.regularizer.L2Decay(0.1)).minimize(loss)
    executor = start(fluid)
    return [executor.run(feed=FEED, fetch_list=[loss]) for _ in range(3)], stored(fluid, "fc_0.b_0")


def gradient_penalty(fluid):
    x = fluid.data("x", [None, 3])
    x.stop_gradient = False
    score = fluid.layers.fc(fluid.layers.fc(x, 3, bias_attr=False, act="relu"), 1, bias_attr=False)
    [slope] = fluid.gradients(score, x)
    return train(fluid, fluid.layers.reduce_mean(fluid.layers.square(slope)) + fluid.layers.mean(score), FEED)


def gradients_by_name(fluid):
    x = fluid.data("x", [None, 3])
    x.stop_gradient = False
    hidden = fluid.layers.fc(x, 2)
    return train(fluid, squares(fluid, hidden), FEED, fetch=["x@GRAD", hidden.name + "@GRAD", "fc_0.w_0@GRAD"])


def shared_with(settings, fluid):
    x = fluid.data("x", [None, 3])
    first, second = (fluid.layers.fc(x, 1, param_attr=fluid.ParamAttr("w", **given)) for given in ({}, settings))
    fluid.optimizer.SGD(0.1).minimize(squares(fluid, first + second))
    executor = start(fluid)
    before = stored(fluid, "w")
    executor.run(feed=FEED)
    return stored(fluid, "w") - before


PROGRAMS = {run.__name__: run for run in (two_tasks, gradient_penalty, gradients_by_name)}
PROGRAMS.update({f"cell run twice, weight {name}": partial(cell_run_twice, name) for name in (None, "w")})
PROGRAMS.update({f"shared with {s}": partial(shared_with, s) for s in ({"trainable": False}, {"learning_rate": 0.5})})
PROGRAMS.update({text: partial(model, text) for text in lines(TEACHERS)})
