import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from sktextsem.metrics import jensen_shannon_distances


def test_disjoint_and_equal_rows():
    distances = jensen_shannon_distances([[1, 0], [0, 1]], [[0, 1], [0, 7]])
    assert_allclose(distances[0], np.sqrt(np.log(2)))
    assert_array_equal(distances[1], 0)
    row = [[0.1, 0.2, 0.7]]
    assert jensen_shannon_distances(row, row) == 0


@pytest.mark.parametrize("form", [np.array, sp.csc_matrix, sp.coo_array])
@pytest.mark.parametrize("concentration", [0.3, 1000])
def test_agrees_with_scipy(form, concentration):
    rng = np.random.default_rng(0)
    rows = rng.dirichlet(np.full(12, concentration), 30)
    rows[rows < 0.01] = 0
    expected = cdist(rows[:10], rows[10:], "jensenshannon")
    found = jensen_shannon_distances(form(rows[:10]), form(rows[10:]))
    assert_allclose(found, expected, rtol=1e-10)


def test_nearly_equal_rows_lose_no_precision():
    gap = 2.0**-30
    distance = jensen_shannon_distances([[0.5 + gap, 0.5 - gap]], [[0.5, 0.5]])
    assert distance[0, 0] == pytest.approx(gap / np.sqrt(2), rel=1e-5)


@given(arrays(float, (5, 4), elements=st.floats(0, 1e308)))
def test_is_a_metric(rows):
    rows[~rows.any(axis=1)] = 1
    distances = jensen_shannon_distances(rows)
    assert_array_equal(distances, distances.T)
    assert_allclose(distances, jensen_shannon_distances(rows, rows), atol=1e-12)
    assert distances.min() == 0
    assert distances.max() <= np.sqrt(np.log(2))
    detours = (distances[:, :, None] + distances[None]).min(axis=1)
    assert np.all(distances <= detours + 1e-9)


def test_threads_change_nothing():
    rows = np.random.default_rng(0).random((700, 8))
    assert_array_equal(
        jensen_shannon_distances(rows, n_jobs=2), jensen_shannon_distances(rows)
    )


def test_wide_sparse_rows_stay_sparse_and_unchanged():
    indices, data = np.array([2, 0, 2, 1]), np.array([1.0, 1, 1, 0])
    row = sp.csr_matrix((data, indices, [0, 4]), shape=(1, 2**31 - 1))
    clean = sp.csr_matrix(([1, 2], [0, 2], [0, 2]), shape=row.shape)
    assert jensen_shannon_distances(row, clean) == 0
    assert row.indices.tolist() == [2, 0, 2, 1]
    assert row.data.tolist() == [1, 1, 1, 0]


@pytest.mark.parametrize(
    ("P", "Q", "message"),
    [
        ([[1, 0], [0, 0]], None, "Row 1 of P is all zeros"),
        ([[1, -1]], None, "Negative"),
        ([[1, np.nan]], None, "NaN"),
        ([[1, 1]], [[1, 1, 1]], "2 columns, but Q has 3"),
        ([0.5, 0.5], None, "2D"),
    ],
)
def test_bad_rows(P, Q, message):
    with pytest.raises(ValueError, match=message):
        jensen_shannon_distances(P, Q)
