import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sktextsem.encoders._pooling import MODEL_POOLINGS, SegmentPooler, pool_segments
from sktextsem.encoders._torch_backend import pool_tensor

POOLINGS = ("mean", "max", "last", "cls", "ends")


def test_padding_takes_no_part_and_an_empty_text_is_zero():
    pool = SegmentPooler(2, POOLINGS, 2, averages_segments=False)
    states = np.array([[[-1, -2], [-3, -4], [0, 0]]], np.float32)
    pool.add([0], pool_segments(states, [2], POOLINGS, 0), [2])
    text, empty = pool.features()
    assert_array_equal(text, [[-2, -3], [-1, -2], [-3, -4], [-1, -2], [-3, -2]])
    assert_array_equal(empty, 0)


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
@pytest.mark.parametrize(
    ("averages_segments", "expected"),
    [(False, [-4, -1, -13 / 3, -11 / 3]), (True, [-5.25, -5, -5.5, -5])],
)
def test_segments_combine_in_any_order(order, averages_segments, expected):
    states, lengths = np.array([[[-1], [-2]], [[-9], [7]]], np.float32), [2, 1]
    pool = SegmentPooler(1, POOLINGS[:4], 1, averages_segments=averages_segments)
    pooled = pool_segments(states, lengths, POOLINGS[:4], 0)
    for segment in order:
        pool.add([0], pooled[[segment]], [lengths[segment]])
    assert_allclose(pool.features().ravel(), expected, rtol=1e-6)


@pytest.mark.parametrize("n_skipped", [0, 2])
def test_a_tensor_is_pooled_as_an_array_is(n_skipped):
    torch = pytest.importorskip("torch")
    lengths = [5, 1, 3, 2]
    states = np.random.default_rng(0).normal(size=(4, 5, 3)).astype(np.float32)
    states[np.arange(5) >= np.array(lengths)[:, None]] = np.nan
    options = lengths, MODEL_POOLINGS, n_skipped
    pooled = pool_tensor(torch.from_numpy(states), *options)
    assert_allclose(pooled.numpy(), pool_segments(states, *options), atol=1e-6)
    # This device has no data, and refuses to mix with tensors on the host.
    assert pool_tensor(torch.empty(4, 5, 3, device="meta"), *options).is_meta
