import numpy as np
import pytest
import scipy.sparse as sp
from scipy.spatial.distance import cdist, pdist
from sklearn.decomposition import PCA
from sklearn.manifold import smacof

from sktextsem.plotting._embedding import METHODS, PERPLEXITIES, project, sample


def brute_trustworthiness(distances, points, k):
    n, penalty = len(points), 0
    for i in range(n):
        true_order = [j for j in np.argsort(distances[i]) if j != i]
        near = [j for j in np.argsort(cdist(points[[i]], points)[0]) if j != i][:k]
        penalty += sum(max(true_order.index(j) + 1 - k, 0) for j in near)
    return 1 - 2 * penalty / (n * k * (2 * n - 3 * k - 1))


def test_sample_is_proportional_and_keeps_rare_themes():
    labels = np.repeat([0, 1, 2, 3], [6000, 3000, 990, 3])
    rows = sample(labels, 500, seed=0)
    assert len(np.unique(rows)) == 500
    np.testing.assert_allclose(np.bincount(labels[rows]), [299, 149, 49, 3], atol=1)
    np.testing.assert_array_equal(rows, sample(labels, 500, seed=0))
    assert not np.array_equal(rows, sample(labels, 500, seed=1))
    assert set(labels[sample(labels, 4, seed=0)]) == {0, 1, 2, 3}
    np.testing.assert_array_equal(sample(labels[:50], 10**9, seed=0), np.arange(50))


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "jensenshannon"])
def test_trustworthiness_is_measured_in_the_metric(metric):
    X = np.random.default_rng(0).dirichlet(np.full(6, 0.3), 40)
    for projection in project(X, metric, METHODS, 5).values():
        expected = brute_trustworthiness(cdist(X, X, metric), projection.points, 10)
        assert projection.trustworthiness == pytest.approx(expected, abs=1e-3)


def test_perplexity_is_the_most_trustworthy_candidate():
    X = np.random.default_rng(0).normal(size=(190, 5))
    tried = [project(X, "euclidean", ["tsne"], p)["tsne"] for p in PERPLEXITIES]
    assert [projection.perplexity for projection in tried] == list(PERPLEXITIES)
    best = max(tried, key=lambda projection: projection.trustworthiness)
    chosen = project(X, "euclidean", ["tsne"], "auto")["tsne"]
    assert chosen.perplexity == best.perplexity
    np.testing.assert_allclose(chosen.points, best.points, atol=1e-3)


@pytest.mark.parametrize("form", [np.asarray, sp.csr_matrix])
def test_pca_is_scikit_learns_and_mds_has_less_stress(form):
    X = np.random.default_rng(0).normal(size=(70, 8))
    maps = project(form(X), "euclidean", ["pca", "mds"], "auto")
    np.testing.assert_allclose(abs(maps["pca"].points), abs(PCA(2).fit_transform(X)))
    stress = {name: np.sum((pdist(maps[name].points) - pdist(X)) ** 2) for name in maps}
    assert stress["mds"] < 0.6 * stress["pca"]
    options = {"n_init": 1, "max_iter": 30, "eps": 0, "normalized_stress": False}
    theirs = smacof(cdist(X, X), init=maps["pca"].points, **options)[0]
    np.testing.assert_allclose(maps["mds"].points, theirs, atol=1e-6)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_features", [1, 3])
@pytest.mark.parametrize("n_distinct", [1, 2, 3, 4, 5])
def test_few_distinct_rows_get_real_points_that_their_copies_share(
    n_distinct, n_features
):
    X = np.tile(np.random.default_rng(0).random((n_distinct, n_features)), (3, 1))
    for points, trustworthiness, _ in project(X, "euclidean", METHODS, 50).values():
        assert np.isfinite(points).all() and 0 <= trustworthiness <= 1
        np.testing.assert_array_equal(points[:n_distinct], points[-n_distinct:])
        assert len(np.unique(points, axis=0)) == n_distinct


@pytest.mark.filterwarnings("error")
def test_rows_that_differ_but_have_no_distance():
    X = np.arange(1.0, 9)[:, None] * [1, 1]
    for points, _, _ in project(X, "jensenshannon", METHODS, "auto").values():
        assert np.isfinite(points).all()


def test_rows_that_differ_by_rounding():
    rng = np.random.default_rng(0)
    X = np.tile(rng.normal(size=(10, 50)), (3, 1)) + rng.normal(0, 1e-7, (30, 50))
    points = project(X, "euclidean", ["mds"], "auto")["mds"].points
    np.testing.assert_allclose(points[:10], points[20:], atol=0.05)
