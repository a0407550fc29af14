import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import zscore

from sktextsem import LayerNormalizer

X = np.random.default_rng(0).normal(5, 2, (6, 7))


@pytest.mark.parametrize("scale", [1, 1e-300, 1e300])
def test_rows_are_z_scores_at_any_scale(scale):
    given = X * scale
    assert_allclose(LayerNormalizer().transform(given), zscore(X, axis=1), atol=1e-12)
    assert_array_equal(given, X * scale)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_constant_row_is_zero(dtype):
    rows = LayerNormalizer().fit_transform(np.array([[0.1] * 7, [0] * 7], dtype))
    assert rows.dtype == dtype
    assert_array_equal(rows, 0)


def test_sparse_input_is_refused():
    with pytest.raises(TypeError, match="TruncatedSVD"):
        LayerNormalizer().fit(sp.csr_matrix(X))
