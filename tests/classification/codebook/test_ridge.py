"""The kernel ridge regression, against scikit-learn and against refitting."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import normalize

from sktextsem.classification._codebook import _ridge
from sktextsem.classification._codebook._ridge import RidgeSolver, evaluate_kernel
from sktextsem.classification._codebook._smoothing import Points

rng = np.random.default_rng(0)
POINTS = Points(
    normalize(rng.normal(size=(40, 12))),
    normalize(rng.normal(size=(40, 12))),
    normalize(sp.random(40, 9, 0.3, "csr", random_state=0)),
)
TARGETS = rng.normal(size=(40, 3))
INDPTR = np.array([0, 1, 2, 5, 8, 9, 20, 22, 40])


def test_the_kernel_is_two_gaussians_and_a_product_of_words():
    gamma, share = 0.5 / _ridge._WIDTH, _ridge._SMOOTHED_SHARE
    expected = (
        (1 - share) * rbf_kernel(POINTS.raw, gamma=gamma)
        + share * rbf_kernel(POINTS.smoothed, gamma=gamma)
        + _ridge._WORDS_WEIGHT * (POINTS.tfidf @ POINTS.tfidf.T).toarray()
    )
    assert_allclose(evaluate_kernel(POINTS, POINTS), expected)


def test_with_every_row_as_a_landmark_it_is_kernel_ridge_regression():
    kernel = evaluate_kernel(POINTS, POINTS)
    peer = KernelRidge(alpha=_ridge._PENALTY, kernel="precomputed").fit(kernel, TARGETS)
    fitted = kernel @ RidgeSolver(POINTS, INDPTR, 40).solve(TARGETS)
    assert_allclose(fitted, peer.predict(kernel), atol=1e-3)


@pytest.mark.parametrize("n_landmarks", [15, 40])
def test_leaving_a_group_out_equals_a_fit_without_it(n_landmarks, monkeypatch):
    monkeypatch.setattr(_ridge, "_BLOCK_ROWS", 16)
    solver = RidgeSolver(POINTS, INDPTR, n_landmarks)
    values, vectors = np.linalg.eigh(
        evaluate_kernel(solver.landmarks, solver.landmarks)
    )
    features = evaluate_kernel(POINTS, solver.landmarks) @ vectors / np.sqrt(values)
    groups = np.searchsorted(INDPTR, np.arange(40), side="right")
    expected = np.empty_like(TARGETS)
    for is_out in groups == np.unique(groups)[:, None]:
        peer = Ridge(_ridge._PENALTY, fit_intercept=False)
        expected[is_out] = peer.fit(features[~is_out], TARGETS[~is_out]).predict(
            features[is_out]
        )
    assert_allclose(solver.leave_one_out(TARGETS), expected, atol=1e-2)
