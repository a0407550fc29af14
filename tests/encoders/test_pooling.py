import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sktextsem.encoders._pooling import Pool

POOLINGS = ("mean", "max", "last", "cls", "ends")


def test_padding_takes_no_part_and_an_empty_text_is_zero():
    pool = Pool(2, POOLINGS, 2, average=False)
    pool.add([0], np.array([[[-1, -2], [-3, -4], [0, 0]]], np.float32), [2])
    text, empty = pool.features()
    assert_array_equal(text, [[-2, -3], [-1, -2], [-3, -4], [-1, -2], [-3, -2]])
    assert_array_equal(empty, 0)


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
@pytest.mark.parametrize(
    ("average", "expected"),
    [(False, [-4, -1, -13 / 3, -11 / 3]), (True, [-5.25, -5, -5.5, -5])],
)
def test_pieces_combine_in_any_order(order, average, expected):
    states, lengths = np.array([[[-1], [-2]], [[-9], [7]]], np.float32), [2, 1]
    pool = Pool(1, POOLINGS[:4], 1, average=average)
    for piece in order:
        pool.add([0], states[[piece]], [lengths[piece]])
    assert_allclose(pool.features().ravel(), expected, rtol=1e-6)
