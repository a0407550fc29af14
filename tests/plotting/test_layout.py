import numpy as np
import pytest
import scipy.sparse as sp
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness

from sktextsem.plotting import _layout
from sktextsem.plotting._layout import lay_out


@pytest.mark.parametrize("form", [np.asarray, sp.csr_matrix])
def test_the_rest_get_the_samples_own_principal_components(form):
    X = np.random.default_rng(0).normal(5, np.arange(1, 9), size=(300, 8))
    X[1] = X[0]  # a copy does not weigh on the axes
    points = lay_out(form(X), np.arange(300), 41, "euclidean", 5, 0)["pca"].points
    np.testing.assert_allclose(abs(points), abs(PCA(2).fit(X[1:41]).transform(X)))


@pytest.mark.parametrize("metric", ["euclidean", "jensenshannon"])
@pytest.mark.parametrize("form", [np.asarray, sp.csr_matrix])
def test_the_rest_land_on_their_own_islands_and_copies_on_their_originals(form, metric):
    X, blobs = make_blobs(2400, 12, centers=6, center_box=(20, 40), random_state=0)
    X[-10:], blobs[-10:] = X[:10], blobs[:10]
    maps = lay_out(form(X), np.arange(2400), 90, metric, 8, 0)
    points = maps["tsne"].points
    apart = cdist(points[90:], points[:90])
    np.testing.assert_array_equal(blobs[apart.argmin(axis=1)], blobs[90:])
    assert len(np.unique(points, axis=0)) >= 2390
    for points, _, _ in maps.values():
        np.testing.assert_allclose(
            points[-10:], points[:10], atol=1e-4 * np.ptp(points)
        )


def test_a_row_between_two_islands_goes_to_one_of_them():
    X, _ = make_blobs(81, 5, centers=[[0] * 5, [50] * 5], random_state=0)
    X[-1] = 25
    points = lay_out(X, np.arange(81), 80, "euclidean", 10, 0)["tsne"].points
    gaps = cdist(points, points) + np.diag([np.inf] * 81)
    assert gaps[-1].min() < gaps[:-1, :-1].min(axis=1).max()


def test_trustworthiness_is_that_of_the_points_drawn(monkeypatch):
    monkeypatch.setattr(_layout, "MAX_LAID_OUT", 100)
    X = np.random.default_rng(0).normal(size=(1000, 6))
    for points, stated, _ in lay_out(
        X, np.arange(1000), 1000, "euclidean", 9, 0
    ).values():
        measured = [
            trustworthiness(X[rows], points[rows], n_neighbors=10)
            for rows in np.arange(100, 1000).reshape(9, 100)
        ]
        assert stated == pytest.approx(np.mean(measured), abs=3 * np.std(measured))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_drawn", [1, 2, 5])
def test_a_tiny_or_uniform_sample_still_places_the_rest(n_drawn):
    for X in (np.ones((12, 3)), np.random.default_rng(0).random((12, 3))):
        maps = lay_out(X, np.arange(12), n_drawn, "euclidean", "auto", 0)
        assert all(np.isfinite(one.points).all() for one in maps.values())
