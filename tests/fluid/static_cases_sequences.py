"""Static programs on sequences; see static_programs.py.

A case is an expression over the names of `INPUTS`. Its outcome is its parameters, its results with their lengths, and
the gradients of a weighted sum of them. `frozen` leaves out a gradient that 1.8.5 gets wrong; docs/fluid-sequences.md
lists those.
"""

import re
from functools import partial

import numpy as np

from tests.fluid.cases import leaves, lines, noise
from tests.fluid.static_programs import persistables, start, train


def whole(*values):
    return np.array(values, "int64")


def column(*values):
    return whole(*values)[:, None]


LENGTHS, GAPS = [2, 3, 1], [0, 2, 0, 4, 0]
# The values and the lengths of each input.
INPUTS = {
    "x": (noise(6, 2, seed=1), LENGTHS),
    "gappy": (noise(6, 2, seed=1), GAPS),
    "alone": (noise(3, 2, seed=2), [3]),
    "y": (noise(5, 2, seed=3), [1, 2, 2]),
    "some": (noise(3, 2, seed=3), [2, 0, 1]),
    "ties": (np.array([[1, 2], [1, 0], [0, 2]], "float32"), [3]),
    "cubes": (noise(6, 2, 2, seed=4), LENGTHS),
    "scores": (noise(6, 1, seed=5) * 9, LENGTHS),
    "flat": (noise(6, seed=5), GAPS),
    "wide": (noise(6, 12, seed=6), LENGTHS),
    "wide_gappy": (noise(6, 12, seed=6), GAPS),
    "wide_alone": (noise(1, 12, seed=7), [1]),
    "widest": (noise(3, 32, seed=7), [1, 2]),
    "emission": (noise(6, 3, seed=8) * 2, LENGTHS),
    "emission_gappy": (noise(6, 3, seed=8) * 2, GAPS),
    "logits": (noise(9, 3, seed=9) * 2, [4, 3, 2]),
    "tags": (column(2, 0, 1, 1, 2, 0), LENGTHS),
    "tags_gappy": (column(2, 0, 1, 1, 2, 0), GAPS),
    "text": (column(1, 1, 2, 1, 2).astype("int32"), [2, 2, 1]),
    "guess": (np.random.RandomState(0).randint(0, 5, (60, 1)), [25, 1, 34]),
    "truth": (np.random.RandomState(0).randint(0, 5, (60, 1)) * (np.arange(60)[:, None] % 7 > 0), [25, 1, 34]),
    "other": (np.random.RandomState(1).randint(0, 5, (20, 1)), [9, 4, 7]),
    "rows": (noise(3, 3, seed=10), None),
    "cells": (noise(3, 3, seed=11), None),
    "state": (noise(3, 4, seed=12), None),
    "gates": (noise(3, 12, seed=13), None),
    "padded": (noise(3, 4, 3, seed=14), None),
    "padded_tags": (whole([2, 0, 0, 0], [1, 1, 2, 0], [0, 1, 2, 2]), None),
    "image": (noise(2, 2, 2, 3, seed=15), None),
    "counts": (whole(2, 3, 1), None),
    "firsts": (column(1, 0, 0), None),
    "sizes": (column(1, 2, 1), None),
    "offsets": (np.array([0, 4, 6], "int32"), None),
}
POOLS = [
    f'L.sequence_pool(x, "{kind}"), L.sequence_pool(gappy, "{kind}", pad_value=7.0), L.sequence_pool(alone, "{kind}")'
    for kind in ("average", "sum", "sqrt", "MAX", "first", "last")
]
EXPRESSIONS = """
L.sequence_pool(ties, "max")
L.sequence_pool(cubes, "max"), L.sequence_pool(cubes, "average")
L.sequence_first_step(x), L.sequence_last_step(x)
L.sequence_softmax(scores)
L.sequence_softmax(flat)
L.sequence_conv(x, 3, act="tanh")
L.sequence_conv(gappy, 2, 4, bias_attr=False, name="window")
L.sequence_conv(alone, 2, 2, padding_start=0), L.sequence_conv(x, 1, 2, padding_start=-1)
fluid.nets.sequence_conv_pool(x, 3, 3), fluid.nets.sequence_conv_pool(gappy, 2, 2, act="tanh", pool_type="sqrt")
L.row_conv(x, 1, act="relu")
L.sequence_expand(rows, x)
L.sequence_expand(rows, some, 0)
L.sequence_expand(y, x)
L.sequence_expand(y, some)
L.sequence_expand_as(rows, x), L.sequence_expand_as(cells, some)
L.sequence_concat([x, y, some])
L.sequence_reverse(x), L.sequence_reverse(gappy), L.sequence_reverse(tags)
L.sequence_slice(x, firsts, sizes)
L.sequence_pad(x, L.fill_constant([1], "float32", 9))
L.sequence_pad(gappy, L.assign(np.array([1, 2], "float32")), 5)
L.sequence_pad(tags, L.fill_constant([1], "int64", -1))
L.sequence_unpad(padded, counts), L.sequence_unpad(padded_tags, counts)
L.sequence_reshape(wide, 4), L.sequence_reshape(gappy, 4)
L.sequence_scatter(rows, tags, scores)
L.sequence_enumerate(tags, 3), L.sequence_enumerate(tags_gappy, 2, 9)
L.lod_reset(x, gappy), L.lod_reset(x, offsets), L.lod_reset(rows, target_lod=[0, 1, 3])
L.im2sequence(image, [2, 1]), L.im2sequence(image, 2, [1, 2], [1, 0, 0, 1])
L.fc(x, 3) * 2, L.concat([x, scores], 1), L.relu(x)
L.embedding(tags, [3, 2]), L.cross_entropy(L.softmax(emission), tags)
L.dynamic_lstm(wide, 12)[0]
L.dynamic_lstm(wide, 12, use_peepholes=False, is_reverse=True, name="backwards")[0]
L.dynamic_lstm(wide, 12, rows, cells)[0]
L.dynamic_lstm(wide, 12, rows, cells, is_reverse=True)[0]
L.dynamic_lstm(wide, 12, gate_activation="tanh", cell_activation="relu", candidate_activation="identity")[0]
L.dynamic_lstm(wide, 12, cell_activation="sigmoid", candidate_activation="relu")[0]
L.dynamic_lstm(wide_gappy, 12)[0], L.dynamic_lstm(wide_alone, 12)[0]
frozen(L.dynamic_lstm(wide, 12)[1]), frozen(L.dynamic_lstm(widest, 32)[0])
L.dynamic_gru(wide, 4)
L.dynamic_gru(wide, 4, is_reverse=True, h_0=state)
L.dynamic_gru(wide, 4, origin_mode=True, bias_attr=False)
L.dynamic_gru(wide, 4, gate_activation="tanh", candidate_activation="relu")
L.dynamic_gru(wide_gappy, 4), L.dynamic_gru(wide_alone, 4)
L.dynamic_gru(L.fc(x, 24, bias_attr=False), 8)
first(L.gru_unit(gates, state, 12))
first(L.gru_unit(gates, state, 12, bias_attr=False, activation="relu", origin_mode=True))
L.lstm_unit(state, rows, cells, 0.5)
L.linear_chain_crf(emission, tags, crf), L.crf_decoding(emission, crf), L.crf_decoding(emission, crf, tags)
L.linear_chain_crf(emission_gappy, tags_gappy, crf), L.crf_decoding(emission_gappy, crf)
L.linear_chain_crf(padded, padded_tags, crf, counts), L.crf_decoding(padded, crf, length=counts)
frozen(L.linear_chain_crf(emission, tags, crf)), L.crf_decoding(padded, crf, padded_tags, counts)
L.chunk_eval(guess, truth, "IOB", 2), L.chunk_eval(guess, truth, "IOE", 2, [1])
L.chunk_eval(guess, truth, "IOBES", 1), L.chunk_eval(guess, truth, "plain", 4)
L.chunk_eval(padded_tags, padded_tags, "IOB", 1, seq_length=counts)
L.warpctc(logits, text)
L.warpctc(logits, text - 1, blank=2, norm_by_times=True)
L.warpctc(L.transpose(padded, [1, 0, 2]), L.cast(padded_tags, "int32") * 0 + 1, 0, False, counts, counts * 0 + 1)
L.ctc_greedy_decoder(logits, 0), L.ctc_greedy_decoder(emission, 1)
L.ctc_greedy_decoder(padded, 0, L.unsqueeze(counts, 1), -1)
L.edit_distance(guess, other), L.edit_distance(guess, other, False, [0, 3])
L.reshape(L.edit_distance(padded_tags, 2 - padded_tags, input_length=counts, label_length=counts + 1)[0], [-1])
"""


def frozen(variable):
    variable.stop_gradient = True
    return variable


def described(tensor):
    return {"values": np.array(tensor), "lengths": tensor.recursive_sequence_lengths()}


def evaluate(case, fluid, inputs=INPUTS):
    layers, names, feed = fluid.layers, {}, {}
    for name in sorted(set(re.findall(r"\w+", case)) & set(inputs)):
        values, lengths = inputs[name]
        names[name] = fluid.data(name, [None, *values.shape[1:]], values.dtype.name, 1 if lengths else 0)
        names[name].stop_gradient = values.dtype.kind != "f"
        feed[name] = fluid.create_lod_tensor(values, [lengths], fluid.CPUPlace()) if lengths else values
    tools = {"np": np, "fluid": fluid, "L": layers, "crf": fluid.ParamAttr("crf"), "frozen": frozen}
    tools["first"] = lambda results: [results[0], *map(frozen, results[1:])]
    results = list(leaves(eval(case, {**tools, **names})))
    outcome = {"parameters": persistables(fluid), "widths": [result.shape[1:][-1:] for result in results]}

    executor = start(fluid)
    values = executor.run(feed=feed, fetch_list=results, return_numpy=False)
    outcome["results"] = list(map(described, values))
    terms = [
        layers.reduce_sum(layers.reshape(result, [-1]) * layers.assign(noise(np.array(value).size, seed=99)))
        for result, value in zip(results, values)  # noqa: B905
        if np.array(value).dtype.kind == "f" and not result.stop_gradient
    ]
    sources = [v for v in [*names.values(), *fluid.default_main_program().all_parameters()] if not v.stop_gradient]
    if terms and sources:
        found = zip(sources, fluid.gradients(layers.sums(terms), sources))  # noqa: B905
        gradients = {source.name: gradient for source, gradient in found if gradient is not None}
        values = executor.run(feed=feed, fetch_list=list(gradients.values()), return_numpy=False)
        outcome["gradients"] = {n: np.array(v) for n, v in zip(gradients, values) if np.any(v)}  # noqa: B905
    return outcome


def classifier(encode, fluid):
    """Train on reviews that come through a DataFeeder."""
    words = fluid.layers.data("words", [1], dtype="int64", lod_level=1)
    label = fluid.layers.data("label", [1], dtype="int64")
    features = encode(fluid, fluid.layers.embedding(words, [9, 4]))
    loss = fluid.layers.mean(fluid.layers.cross_entropy(fluid.layers.fc(features, 2, act="softmax"), label))
    reviews = [([1, 8, 1, 4], 0), ([3], 1), ([], 0), ([0, 5, 7, 2, 2, 6], 1)]
    feed = fluid.DataFeeder([words, label], fluid.CPUPlace()).feed(reviews)
    return described(feed["words"]), train(fluid, loss, feed, fluid.optimizer.Adagrad(0.05), steps=4)


def convolutions(fluid, vectors):
    return [fluid.nets.sequence_conv_pool(vectors, 3, size, act="tanh", pool_type="sqrt") for size in (3, 4)]


def stacked_lstms(fluid, vectors):
    pair = [vectors]
    for depth in range(3):
        gates = fluid.layers.fc(pair, 20)
        pair = [gates, fluid.layers.dynamic_lstm(gates, 20, is_reverse=depth == 1)[0]]
    return [fluid.layers.sequence_pool(steps, "max") for steps in pair]


def attended_gru(fluid, vectors):
    states = fluid.layers.dynamic_gru(fluid.layers.fc(vectors, 24), 8)
    weights = fluid.layers.sequence_softmax(fluid.layers.fc(states, 1, bias_attr=False))
    return fluid.layers.sequence_pool(fluid.layers.elementwise_mul(states, weights, axis=0), "sum")


def recognizer(fluid):
    """Train a reader of text in images: columns of features, a GRU and the CTC loss."""
    layers, image = fluid.layers, fluid.data("image", [None, 1, 3, 5])
    text = fluid.data("text", [None, 1], "int32", lod_level=1)
    columns = layers.im2sequence(layers.conv2d(image, 2, 2, act="tanh"), [2, 1])
    scores = layers.fc(layers.dynamic_gru(layers.fc(columns, 12), 4, is_reverse=True), 4)
    loss = layers.reduce_sum(layers.warpctc(scores, text, blank=3, norm_by_times=True))
    distance = layers.edit_distance(layers.ctc_greedy_decoder(scores, 3), layers.cast(text, "int64"))[0]
    samples = [(noise(1, 3, 5, seed=1), [0, 0]), (noise(1, 3, 5, seed=2), [2])]
    return train(fluid, loss, fluid.DataFeeder([image, text], fluid.CPUPlace()).feed(samples), fetch=[distance])


def tensors(fluid):
    place, by_hand = fluid.CPUPlace(), fluid.LoDTensor()
    by_hand.set_lod([[0, 1, 3]])
    by_hand.set(noise(3, 2), place)
    np.random.seed(0)
    made = [
        by_hand,
        fluid.create_lod_tensor(by_hand, [[3]], place),
        fluid.create_lod_tensor([[1, 2], [], [3]], [[2, 0, 1]], place),
        fluid.create_lod_tensor([np.ones((2, 2), "float32")], [[2]], place),
        fluid.create_random_int_lodtensor([[2, 4]], [2], place, 1, 3),
    ]
    return [[described(t), t.lod(), t.shape(), t.has_valid_recursive_sequence_lengths()] for t in made]


PROGRAMS = {case: partial(evaluate, case) for case in [*POOLS, *lines(EXPRESSIONS)]}
PROGRAMS.update(
    {encode.__name__: partial(classifier, encode) for encode in (convolutions, stacked_lstms, attended_gru)}
)
PROGRAMS.update(recognizer=recognizer, tensors=tensors)
