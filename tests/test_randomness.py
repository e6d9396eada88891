import random

import numpy as np
import pytest

from paddle_readers.randomness import Draws, call_seeded, derive, epoch_order, iterate_seeded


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


def test_seeded_code_leaves_the_callers_generators_as_they_were():
    def draw():
        return random.gauss(0, 1), np.random.normal()

    def draws(between):
        random.seed(0)
        np.random.seed(0)
        first = draw()  # Leaves half of a pair of normals cached in each generator.
        between()
        return first, draw()

    assert draws(lambda: None) == draws(lambda: (call_seeded(1, draw), list(iterate_seeded(1, draw))))
