import itertools
from collections import Counter

import numba
import numpy as np
from scipy.stats import chisquare, kstest

from sktextsem._core.random import random_bits, shuffle, uniform


def test_kernels_and_python_get_the_same_bits():
    compiled = numba.njit(lambda key, position: random_bits(key, position))
    pairs = np.random.default_rng(0).integers(-(2**63), 2**63, (1000, 2)).tolist()
    for pair in [*pairs, *itertools.product([0, 1, -1, 2**63 - 1, -(2**63)], repeat=2)]:
        assert compiled(*pair) == random_bits(*pair)


def test_draws_are_uniform_along_a_stream_and_across_streams():
    along = [uniform(7, i) for i in range(5000)]
    across = [uniform(random_bits(7, i), 0) for i in range(5000)]
    assert min(kstest(draws, "uniform").pvalue for draws in (along, across)) > 0.001


def test_every_order_is_equally_likely():
    orders = Counter()
    for i in range(4800):
        items = np.arange(4)
        shuffle(items, random_bits(3, i))
        orders[tuple(items)] += 1
    assert len(orders) == 24
    assert chisquare(list(orders.values())).pvalue > 0.001
