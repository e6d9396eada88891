"""What recordings of 1.8.5 cannot show of sequences: gradients that it gets wrong, empty batches, and refusals."""

import numpy as np
import paddle
import pytest

from paddle_readers import fluid
from paddle_readers.errors import DataError
from paddle_readers.fluid import layers
from paddle_readers.fluid._static.sequences import recurrent, tagging
from tests.fluid.static_programs import fresh, start, stored

LENGTHS = np.array([3, 0, 1, 4])
TAGS = np.array([0, 2, 2, 1, 1, 0, 2, 1])


@pytest.fixture(autouse=True)
def new_program():
    with fresh(fluid):
        yield


def lstm_case(width, peepholes, **settings):
    shapes = [(8, 4 * width), (width, 4 * width), (1, (7 if peepholes else 4) * width), (4, width), (4, width)]
    return shapes, lambda x, *rest: paddle.concat(recurrent.lstm(x, LENGTHS, *rest, **settings))


def gru_case(width, **settings):
    shapes = [(8, 3 * width), (width, 3 * width), (1, 3 * width), (4, width)]
    return shapes, lambda x, *rest: recurrent.gru(x, LENGTHS, *rest, **settings)


KERNELS = {
    "lstm of width 2": lstm_case(2, True),
    "lstm of width 8": lstm_case(8, True),
    "lstm of width 32, reversed": lstm_case(32, True, is_reverse=True),
    "lstm without peepholes": lstm_case(8, False, cell_activation="identity"),
    "gru": gru_case(8),
    "gru in the original form, reversed": gru_case(32, origin_mode=True, is_reverse=True),
    "crf": ([(8, 3), (5, 3)], lambda x, transition: tagging.crf_loss(x, LENGTHS, transition, TAGS)),
}


@pytest.mark.parametrize(("shapes", "kernel"), KERNELS.values(), ids=KERNELS)
def test_gradients_are_those_of_finite_differences(shapes, kernel):
    random = np.random.default_rng(0)
    inputs = [paddle.to_tensor(random.normal(0, 0.4, shape), stop_gradient=False) for shape in shapes]
    weights = paddle.to_tensor(random.normal(size=kernel(*inputs).shape))

    def loss(at=None, shift=0):
        return (kernel(*(x + shift if x is at else x for x in inputs)) * weights).sum()

    for x, gradient in zip(inputs, paddle.grad(loss(), inputs), strict=True):
        shift = paddle.to_tensor(random.normal(0, 1e-6, x.shape))
        assert (gradient * shift).sum().item() == pytest.approx((loss(x, shift) - loss(x, -shift)).item() / 2, rel=1e-5)


def test_a_long_sequence_with_large_scores_has_a_finite_crf_loss():
    scores = paddle.to_tensor(np.tile([[900.0, 0.0]], (2000, 1)), "float32")
    loss = tagging.crf_loss(scores, np.array([2000]), paddle.zeros([4, 2]), np.ones(2000, "int64"))
    assert loss.item() == pytest.approx(900 * 2000)


ENCODERS = {
    "conv": lambda x: fluid.nets.sequence_conv_pool(x, 2, 3, pool_type="sqrt"),
    "lstm": lambda x: layers.sequence_last_step(layers.dynamic_lstm(layers.fc(x, 8), 8, is_reverse=True)[0]),
    "gru": lambda x: layers.sequence_pool(layers.dynamic_gru(layers.fc(x, 6), 2), "max"),
    "softmax": lambda x: layers.sequence_pool(layers.sequence_softmax(layers.fc(x, 1)) * x, "sum"),
    "padded": lambda x: layers.reduce_sum(layers.sequence_pad(x, layers.zeros([1], "float32"), 4)[0], 1),
    "reshaped": lambda x: layers.sequence_pool(layers.sequence_reshape(x, 1), "average"),
    "expanded": lambda x: layers.sequence_last_step(x + layers.sequence_expand(layers.sequence_first_step(x), x)),
    "crf": lambda x: layers.linear_chain_crf(x, layers.argmax(x, 1)),
    "reverse": lambda x: layers.sequence_first_step(layers.sequence_concat([layers.sequence_reverse(x), x])),
}


@pytest.mark.parametrize("encode", ENCODERS.values(), ids=ENCODERS)
def test_a_sequence_gives_alone_what_it_gives_in_a_batch_even_if_it_is_empty(encode):
    words = fluid.data("words", [None], "int64", lod_level=1)
    features = encode(fluid.embedding(words, [9, 3], param_attr="table"))
    fluid.optimizer.SGD(0.0).minimize(layers.mean(features))
    executor, feeder = start(fluid), fluid.DataFeeder([words], fluid.CPUPlace())
    table = stored(fluid, "table")

    def run(*samples):
        return executor.run(feed=feeder.feed(samples), fetch_list=[features])[0]

    samples = [([],), ([1, 8, 1],), ([],), ([4],), ([0, 5, 7, 2],), ([],)]
    np.testing.assert_allclose(np.concatenate([run(sample) for sample in samples]), run(*samples), atol=1e-6)
    assert not run(([],), ([],)).any()
    np.testing.assert_array_equal(stored(fluid, "table"), table)


def test_a_transcript_of_blanks_is_empty():
    scores = fluid.data("scores", [None, 2], lod_level=1)
    label = fluid.data("label", [None, 1], "int64", lod_level=1)
    text = layers.ctc_greedy_decoder(scores, blank=0)
    feed = fluid.DataFeeder([scores, label], None).feed([([[1, 0], [1, 0]], [1, 1]), ([[1, 0]], [1])])
    wanted = [text, layers.edit_distance(text, label, normalized=False)[0]]
    decoded, distances = start(fluid).run(feed=feed, fetch_list=wanted, return_numpy=False)
    assert (decoded.recursive_sequence_lengths(), np.array(distances).tolist()) == ([[0, 0]], [[2], [1]])


def test_the_first_sequence_decides_a_step_size_that_was_not_declared():
    feeder = fluid.DataFeeder([fluid.data("x", [None, None], lod_level=1)], None)
    assert np.array(feeder.feed([([],), ([[1, 2]],), ([[3, 4]],)])["x"]).tolist() == [[1, 2], [3, 4]]
    with pytest.raises(DataError, match=r"sample 1, field 'x': .* steps of shape \(2,\)"):
        feeder.feed([([[1, 2]],), ([[3]],)])


def test_steps_with_their_axes_in_another_order_are_refused():
    feeder = fluid.DataFeeder([fluid.data("x", [None, 2, 3], lod_level=1)], None)
    with pytest.raises(DataError, match=r"steps of shape \(2, 3\), found .* \(1, 3, 2\)"):
        feeder.feed([(np.zeros((1, 3, 2)),)])


@pytest.mark.parametrize("iterable", [True, False])
@pytest.mark.parametrize("kind", ["sample", "sample_list", "batch"])
def test_each_kind_of_loader_feeds_the_lengths(kind, iterable):
    x = fluid.data("x", [None, 1], lod_level=1)
    loader = fluid.io.DataLoader.from_generator([x], capacity=2, iterable=iterable)
    sums, samples = layers.sequence_pool(x, "sum"), [([1.0, 2.0],), ([5.0],)]
    batch = [fluid.create_lod_tensor([[1.0, 2.0], [5.0]], [[2, 1]], None)]
    items, *size = {"sample": (samples, 2), "sample_list": ([samples],), "batch": ([batch],)}[kind]
    getattr(loader, f"set_{kind}_generator")(lambda: iter(items), *size, places=fluid.CPUPlace())
    executor = start(fluid)
    [feed] = loader() if iterable else [loader.start()]
    assert executor.run(feed=feed, fetch_list=[sums])[0].tolist() == [[3], [5]]
    if not iterable:
        loader.reset()


def constant(*values):
    return layers.assign(np.array(values, "int32"))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda x: layers.sequence_pool(layers.sequence_pool(x, "sum"), "sum"), "without lengths.*lod_level=1"),
        (lambda x: layers.sequence_softmax(x), "one score a step"),
        (lambda x: layers.sequence_expand(layers.ones([3, 1], "float32"), x), "3 rows to expand.*2 sequences"),
        (lambda x: layers.sequence_concat([x, layers.lod_reset(x, target_lod=[0, 3])]), r"but have \[2, 1\]"),
        (lambda x: layers.sequence_pad(x, layers.zeros([1], "float32"), 1), "Sequence 1 has 2 steps"),
        (lambda x: layers.sequence_slice(x, constant(0, 1), constant(1, 2)), "Sequence 1 has 2 steps, so not 2"),
        (lambda x: layers.sequence_reshape(x, 8), "Sequence 0 has 4 values"),
        (lambda x: layers.lod_reset(x, target_lod=[1, 2]), "offsets that rise from 0"),
        (lambda x: layers.lod_reset(x, target_lod=[0, 2]), "add up to 2, but x has 3 rows"),
        (lambda x: layers.dynamic_lstm(x, 4, h_0=layers.ones([3, 1], "float32")), r"h_0 needs .* \[2, 1\]"),
        (lambda x: layers.linear_chain_crf(x, constant(0, 1, 4)), "Sequence 1 has the tag 4"),
        (lambda x: layers.warpctc(x, layers.lod_reset(constant(1, 4), target_lod=[0, 1, 2])), "Label 1 has 4"),
    ],
)
def test_a_batch_that_does_not_fit_a_layer_is_explained_with_its_line(build, message):
    results = build(fluid.data("x", [None, 4], lod_level=1))
    feed = {"x": fluid.create_lod_tensor(np.ones((3, 4), "float32"), [[1, 2]], None)}
    with pytest.raises(ValueError, match=f"(?s)test_sequences.py.*{message}"):
        start(fluid).run(feed=feed, fetch_list=[results])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda x: layers.sequence_pool(x, "avg"), "one of average, sum"),
        (lambda x: layers.dynamic_lstm(x, 16), r"fc\(size=16\)"),
        (lambda x: layers.dynamic_gru(x, 4), r"fc\(size=12\)"),
        (lambda x: layers.dynamic_lstm(x, 4, cell_activation="elu"), "'elu' is not an activation"),
        (lambda x: layers.sequence_conv(layers.unsqueeze(x, 1), 2), r"\[steps, values\]"),
        (lambda x: layers.sequence_conv(x, 2, filter_stride=2), "filter_stride=1"),
        (lambda x: layers.sequence_expand(x, x, ref_level=1), "sequences of sequences"),
        (lambda x: layers.crf_decoding(x, fluid.ParamAttr("crfw")), "none named 'crfw'"),
    ],
)
def test_a_layer_that_cannot_work_is_refused_when_it_is_built(build, message):
    with pytest.raises(ValueError, match=message):
        build(fluid.data("x", [None, 4], lod_level=1))


@pytest.mark.parametrize(
    ("data", "lengths", "message"),
    [
        (np.zeros(3), [[1, 1], [2, 1]], "sequences of sequences"),
        (np.zeros(3), [2, 1], "a list for each level"),
        (np.zeros(3), [[2, 2]], "do not add up to the 3 rows"),
        (np.zeros(3), [[4, -1]], "negative"),
        ([[1], [2, 3]], [[2, 1]], r"have the lengths \[\[1, 2\]\]"),
    ],
)
def test_lengths_that_do_not_describe_the_data_are_refused(data, lengths, message):
    with pytest.raises(DataError, match=message):
        fluid.create_lod_tensor(data, lengths, fluid.CPUPlace())
