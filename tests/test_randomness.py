import random

import numpy as np
import pytest

from paddle_readers.randomness import Draws, derive, epoch_order
from paddle_readers.seeding import call_seeded, iterate_seeded


@pytest.mark.parametrize("length", [0, 1, 2, 255, 256, 257])
def test_an_epoch_order_is_a_permutation(length):
    assert sorted(epoch_order(length, 7)) == list(range(length))


def test_every_order_of_three_is_equally_likely():
    orders = [tuple(epoch_order(3, derive(0, epoch))) for epoch in range(3000)]
    assert all(420 < orders.count(order) < 580 for order in set(orders))
    assert len(set(orders)) == 6


def test_seed_and_epoch_are_not_added():
    assert derive(1, 0) != derive(0, 1)


def test_a_samples_draws_do_not_depend_on_its_batch():
    whole = Draws(5, np.arange(10)).uniform(3)
    assert np.array_equal(Draws(5, np.array([7, 2])).uniform(3), whole[[7, 2]])


def test_draws_are_uniform_and_unrelated():
    draws = Draws(0, np.arange(20_000))
    values = np.hstack([draws.uniform(2, -1, 1), draws.fork("other").uniform(1, -1, 1)])
    assert np.histogram(values, 10, (-1, 1))[0] == pytest.approx(6000, rel=0.05)
    assert np.corrcoef(np.vstack([values[1:].T, values[:-1, 0]])) == pytest.approx(np.eye(4), abs=0.03)


@pytest.mark.parametrize("generator", [np.random.MT19937, np.random.PCG64])
@pytest.mark.parametrize("before", [1, 2])  # An odd count leaves half of a pair of normals in each generator.
def test_seeded_code_and_its_caller_each_draw_as_if_alone(generator, before):
    def draw(count=3):
        for _ in range(count):
            yield random.gauss(0, 1), np.random.normal()

    def callers_draws(between):
        random.seed(0)
        np.random.set_bit_generator(generator(0))
        return list(draw(before)), between(), list(draw())

    usual = np.random.get_bit_generator()
    try:
        first, (stepped, whole), last = callers_draws(
            lambda: (list(iterate_seeded(1, draw)), call_seeded(1, list, draw()))
        )
        assert (first, None, last) == callers_draws(lambda: None)
        assert stepped == whole
    finally:
        np.random.set_bit_generator(usual)
