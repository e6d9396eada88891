import threading

import numpy as np
import paddle
import pytest

from paddle_readers import fluid
from paddle_readers.errors import DataError, SampleError


def loader(**options):
    return fluid.io.DataLoader.from_generator(capacity=2, **options)


def run(feed, result):
    return paddle.static.Executor(fluid.CPUPlace()).run(feed=feed, fetch_list=[result])[0].tolist()


def test_a_loader_can_be_read_again_and_a_break_leaves_no_thread():
    batches = loader().set_sample_generator(lambda: ((n,) for n in range(100)), batch_size=2)
    threads = threading.active_count()
    for _ in range(3):
        for (numbers,) in batches():
            assert numbers.tolist() == [0, 1]
            break
    assert threading.active_count() == threads


def test_a_readers_error_reaches_the_loop_after_its_batches():
    def failing():
        yield [np.ones(1)]
        raise KeyError("broken")

    batches = iter(loader().set_batch_generator(failing))
    next(batches)
    with pytest.raises(KeyError, match="broken"):
        next(batches)


def test_a_reader_may_reuse_its_buffer():
    def reusing():
        buffer = np.zeros(1)
        for buffer[0] in range(5):
            yield (buffer,)

    assert [batch[0].item() for batch in list(loader().set_batch_generator(reusing))] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(("bad", "message"), [(([1], 0), r"shape \(1,\)"), ((None, 0), "None"), (([1, 2],), "1 field")])
def test_a_bad_sample_is_named_by_its_place_in_the_pass(bad, message):
    samples = [([1, 2], 0)] * 5 + [bad]
    with pytest.raises(SampleError, match=f"sample 5.*{message}"):
        list(loader().set_sample_generator(lambda: samples, batch_size=3))


def test_a_loader_says_what_it_lacks():
    with pytest.raises(DataError, match="capacity"):
        fluid.io.DataLoader.from_generator()
    with pytest.raises(DataError, match="set_batch_generator"):
        iter(loader())
    with pytest.raises(DataError, match="Pass the function itself"):
        loader().set_sample_list_generator(iter([]))


def test_a_feed_runs_a_static_program_whose_inputs_are_given_by_name(static_mode):
    image, label = paddle.static.data("image", [-1, 2, 1]), paddle.static.data("label", [-1, 1], "int64")
    total = image.sum(1) + label.astype("float32")
    feeder = fluid.DataFeeder(feed_list=["image", "label"], place=fluid.CPUPlace())
    assert run(feeder.feed([([1, 2], 10), ([3, 4], 20)]), total) == [[13], [27]]


@pytest.mark.parametrize("length_shape", [[-1], [-1, 1]])
def test_sequences_reach_a_static_program_as_padding_and_lengths(static_mode, length_shape):
    words, lengths = (
        paddle.static.data("words", [-1, -1], "int64"),
        paddle.static.data("words_length", length_shape, "int64"),
    )
    feed = fluid.DataFeeder([words, lengths], fluid.CPUPlace()).feed([([1, 2, 3],), ([],), ([4],)])
    assert feed["words"].tolist() == [[1, 2, 3], [0, 0, 0], [4, 0, 0]]
    assert run(feed, words.sum(1) * 10 + lengths.reshape([-1])) == [63, 0, 41]


@pytest.mark.parametrize("sequences", [[[1, 2], [3]], [[1, 2], [3, 4]], [[[1], [2]], [[3]]]])
def test_an_input_declared_with_lod_level_keeps_its_lengths(static_mode, sequences):
    inputs = paddle.static.data("words", [-1, 1], "int64", lod_level=1), paddle.static.data("label", [-1, 1], "int64")
    feed = fluid.DataFeeder(inputs, fluid.CPUPlace()).feed([(sequence, 0) for sequence in sequences])
    assert list(feed) == ["words", "words_length", "label"]
    assert feed["words"].shape == (2, 2, 1)
    assert feed["words_length"].tolist() == [len(sequence) for sequence in sequences]


def test_lengths_that_the_samples_bring_are_kept(static_mode):
    inputs = paddle.static.data("words_length", [-1], "int64"), paddle.static.data("words", [-1, -1], "int64")
    assert fluid.DataFeeder(inputs, fluid.CPUPlace()).feed([(1, [5, 0])])["words_length"].tolist() == [1]


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        ([([1, 2], 0), ([1, 2], 0), ([1], 0)], r"sample 2, field 'x'.*shape \(1,\)"),
        ([([1, 2], 0), ([1, 2], 1.5)], "sample 1, field 'y'.*1.5"),
        ([([1, 2],)], r"1 field\(s\), but feed_list has \['x', 'y'\]"),
        ([([[1, 2, 3]], 0)], "'x'.*cannot become"),
        ([([[1, 2, 3, 4]], 0)], "'x'.*cannot become"),
        ([], "no samples"),
    ],
)
def test_a_batch_that_does_not_fit_its_inputs_is_an_error(static_mode, samples, message):
    feeder = fluid.DataFeeder([paddle.static.data("x", [-1, 2]), paddle.static.data("y", [-1], "int64")], None)
    with pytest.raises(DataError, match=message):
        feeder.feed(samples)


@pytest.mark.parametrize(
    "connect",
    [
        lambda batches: batches.set_sample_generator(lambda: [(1,), (2,), (3,)], 2, places=fluid.cpu_places(1)),
        lambda batches: batches.set_batch_generator(lambda: [[np.array([[1], [2]], "float32")]]),
    ],
)
def test_a_loader_feeds_a_static_program(static_mode, connect):
    x = paddle.static.data("x", [-1, 1])
    doubled = x * 2
    assert [run(feed, doubled) for feed in connect(loader(feed_list=[x]))] == [[[2], [4]]]


def test_a_loader_cannot_be_started_inside_a_graph_of_paddle_static(static_mode):
    with pytest.raises(DataError, match="iterable=True"):
        fluid.io.PyReader([paddle.static.data("x", [-1, 1])], capacity=2, iterable=False)
