"""Worker processes get copies of a dataset's own generator, which must not all give the same numbers."""

import random
import sys
import types

import numpy as np
import paddle
import pytest

import paddle_readers as pr
from tests.support import Made, Streamed, flat, numbers

GENERATOR = np.random.default_rng(0)
helpers = types.ModuleType("helpers")
helpers.__file__ = "helpers.py"
exec("import random\nown = random.Random(0)\ndef draw(): return own.random()", vars(helpers))


class Attribute(Made):
    def __init__(self, generator):
        self.count, self.generator = 4, generator

    def __getitem__(self, index):
        return (self.generator.random(),)


class Slotted:
    __slots__ = ("generator", "unset")

    def __init__(self):
        self.generator = np.random.default_rng(0)

    def __call__(self, index):
        return (self.generator.random(),)


class Global(Made):
    def __getitem__(self, index):
        return (GENERATOR.random(),)


class Inherited(Global):
    def __getitem__(self, index):
        return super().__getitem__(index)


class Static(Made):
    def __getitem__(self, index):
        return self.draw()

    @staticmethod
    def draw():
        return tuple(GENERATOR.random() for _ in range(1))


def closure():
    generator = np.random.default_rng(0)
    return lambda index: (generator.random(),)


DATASETS = {
    "attribute": lambda: Attribute(np.random.default_rng(0)),
    "RandomState": lambda: Attribute(np.random.RandomState(0)),
    "random.Random": lambda: Attribute(random.Random(0)),
    "slot": lambda: Made(4, Slotted()),
    "closure": lambda: Made(4, closure()),
    "global": lambda: Global(4),
    "global in a base class": lambda: Inherited(4),
    "global in a static method's comprehension": lambda: Static(4),
    "global of another module": lambda: Made(4, lambda index: (helpers.draw(),)),
    "inside a Subset": lambda: paddle.io.Subset(Attribute(np.random.default_rng(0)), range(4)),
    "map": lambda: numbers(4).map(closure()),
    "map of a stream": lambda: pr.from_reader(lambda: range(4)).map(closure()),
}


def two_epochs(dataset, **options):
    loader = pr.DataLoader(dataset, **{"num_workers": 2, "seed": 0, **options})
    return flat(loader) + flat(loader)


@pytest.mark.skipif(sys.platform != "linux", reason="starts many workers, which is quick only by fork")
@pytest.mark.parametrize("kind", DATASETS)
def test_each_worker_and_epoch_gets_fresh_numbers(kind):
    assert len(set(two_epochs(DATASETS[kind]()))) == 8


def test_persistent_workers_go_on_to_fresh_numbers():
    assert len(set(two_epochs(DATASETS["attribute"](), persistent_workers=True))) == 8


def test_the_numbers_follow_the_loaders_seed():
    first, again, other = (two_epochs(DATASETS["attribute"](), seed=seed) for seed in (0, 0, 1))
    assert first == again != other


def test_generators_that_were_equal_stay_equal():
    image, mask = np.random.default_rng(3), np.random.default_rng(3)
    assert two_epochs(Made(4, lambda index: (image.random() - mask.random(),))) == [0] * 8


def test_worker_init_fn_has_the_last_word():
    generator = random.Random(0)
    drawn = two_epochs(Attribute(generator), worker_init_fn=generator.seed)
    assert drawn[:2] == [random.Random(0).random(), random.Random(1).random()]


@pytest.mark.parametrize(
    ("stream", "options", "holder"),
    [
        (Streamed(4, closure()), {}, "The stream"),
        (pr.from_reader(lambda: [GENERATOR.random()]), {}, "The stream"),
        (pr.from_reader(lambda: range(4)).map(closure()).filter(bool), {}, "The stream"),
        (Streamed(4), {"collate_fn": closure()}, "collate_fn"),
    ],
)
def test_a_stream_is_left_to_repeat_itself_with_a_warning(stream, options, holder):
    with pytest.warns(UserWarning, match=f"{holder} holds a random generator.*Draw from np.random"):
        pr.DataLoader(stream, num_workers=2, **options)


@pytest.mark.filterwarnings("error:.*holds a random generator")
@pytest.mark.parametrize(
    "stream",
    [
        Streamed(2, lambda index: (np.random.rand() + random.random(),)),
        pr.from_reader(pr.reader.buffered(pr.reader.shuffle(lambda: [(1,), (2,)], 2), 2)).shuffle(2).filter(bool),
    ],
)
def test_the_global_generators_get_no_warning(stream):
    assert len(two_epochs(stream)) == 4
