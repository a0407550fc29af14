import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from sktextsem import MahalanobisKMeans


@pytest.fixture(scope="module")
def overlapping():
    rng = np.random.default_rng(0)
    centers = 2 * rng.normal(size=(3, 5))
    mixing = np.eye(5) + 0.3 * rng.normal(size=(5, 5))
    return (centers[np.arange(600) % 3] + rng.normal(size=(600, 5))) @ mixing


@pytest.mark.parametrize("shrinkage", [0, 0.1, 1])
def test_ends_at_a_fixed_point_of_plain_em(overlapping, shrinkage):
    X = overlapping
    model = MahalanobisKMeans(3, shrinkage=shrinkage, tol=1e-12, random_state=0).fit(X)
    centers, covariance = model.cluster_centers_, model.covariance_

    logs = np.array([multivariate_normal(c, covariance).logpdf(X) for c in centers])
    shares = softmax(logs, axis=0)
    within = sum((r * (X - c).T) @ (X - c) for r, c in zip(shares, centers)) / len(X)
    sphere = np.trace(within) / 5 * np.eye(5)
    assert_allclose(centers, shares @ X / shares.sum(axis=1)[:, None], atol=1e-4)
    assert_allclose(covariance, within + shrinkage * (sphere - within), atol=1e-4)

    distances = cdist(X, centers, "mahalanobis", VI=np.linalg.inv(covariance))
    assert_allclose(model.transform(X), distances)
    assert_allclose(model.score_samples(X), -distances.min(axis=1))
    assert_array_equal(model.labels_, distances.argmin(axis=1))
    assert_array_equal(model.predict(X), model.labels_)
    assert model.score(X) == pytest.approx(logs.max(axis=0).mean() - np.log(3))


def test_agrees_with_a_tied_gaussian_mixture(overlapping):
    labels = MahalanobisKMeans(3, shrinkage=0, random_state=0).fit_predict(overlapping)
    tied = GaussianMixture(3, covariance_type="tied", n_init=3, random_state=0)
    assert adjusted_rand_score(tied.fit_predict(overlapping), labels) > 0.98


def test_separates_long_clusters_that_kmeans_cuts_across():
    X, y = make_blobs(600, centers=3, random_state=170)
    X = X @ [[0.6, -0.6], [-0.4, 0.8]]
    assert adjusted_rand_score(y, KMeans(3, random_state=0).fit_predict(X)) < 0.7
    labels = MahalanobisKMeans(3, random_state=0).fit_predict(X)
    assert adjusted_rand_score(y, labels) > 0.98


@pytest.mark.parametrize(("scale", "shift"), [(1e-30, 0), (1e30, 0), (1, 1e9)])
def test_units_and_origin_do_not_matter(overlapping, scale, shift):
    model = MahalanobisKMeans(3, n_init=2, random_state=0)
    expected = model.fit_transform(overlapping)
    assert_allclose(model.fit_transform(scale * overlapping + shift), expected, 1e-3)


def test_more_rows_than_the_sample_and_any_number_of_threads():
    X, y = make_blobs([20_000, 9_000, 1_000], n_features=40, random_state=0)
    one, two = (
        MahalanobisKMeans(3, n_init=2, n_jobs=n_jobs, random_state=0).fit(X)
        for n_jobs in (1, 2)
    )
    assert_array_equal(one.labels_, y)  # the largest cluster comes first
    assert_allclose(one.cluster_centers_, [X[y == c].mean(axis=0) for c in range(3)])
    assert_allclose(one.covariance_, two.covariance_)


@pytest.mark.parametrize("shrinkage", [0, 0.1])
def test_more_features_than_rows(shrinkage):
    X, y = make_blobs(30, n_features=200, random_state=0)
    model = MahalanobisKMeans(3, shrinkage=shrinkage, random_state=0).fit(X[:20])
    assert adjusted_rand_score(y[:20], model.labels_) == 1
    assert np.isfinite(model.transform(X)).all()


@pytest.mark.parametrize("spread", [0, 1e-9, 1e-4])
@pytest.mark.filterwarnings("error")
def test_clusters_with_next_to_no_spread(spread):
    X, y = make_blobs(200, n_features=20, centers=5, cluster_std=spread, random_state=0)
    labels = MahalanobisKMeans(5, random_state=0).fit_predict(X.astype(np.float32))
    assert adjusted_rand_score(y, labels) == 1


def test_equal_rows_warn_and_give_finite_centres():
    with pytest.warns(ConvergenceWarning, match="only 1 distinct") as caught:
        model = MahalanobisKMeans(2).fit(np.full((5, 3), 0.1))
    assert len(caught) == 1
    assert_allclose(model.cluster_centers_, 0.1)
    assert model.labels_.tolist() == [0] * 5


def test_one_cluster_is_the_mean(overlapping):
    model = MahalanobisKMeans(1, shrinkage=0).fit(overlapping)
    assert_allclose(model.cluster_centers_[0], overlapping.mean(axis=0))
    assert_allclose(model.covariance_, np.cov(overlapping.T, bias=True), atol=1e-4)


def test_stopping_short_warns(overlapping):
    with pytest.warns(ConvergenceWarning, match="max_iter=1"):
        MahalanobisKMeans(6, tol=1e-9, max_iter=1, random_state=0).fit(overlapping)


@given(
    arrays(
        st.sampled_from([np.float32, np.float64, np.int16]),
        array_shapes(min_dims=2, max_dims=2, max_side=8),
        elements=st.integers(-3, 3),
    ),
    st.integers(1, 4),
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_any_small_input_gives_consecutive_nearest_labels(X, n_clusters):
    model = MahalanobisKMeans(min(n_clusters, len(X)), n_init=2, random_state=0).fit(X)
    distances = model.transform(X)
    assert np.isfinite(distances).all()
    assert np.bincount(model.labels_).all()
    assert_array_equal(model.predict(X), model.labels_)
    own = distances[np.arange(len(X)), model.labels_]
    assert_allclose(own, distances.min(axis=1), atol=1e-6)


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({"n_clusters": 3}, np.eye(2), "n_clusters=3"),
        ({"shrinkage": 1.5}, np.eye(9), "shrinkage"),
        ({}, sp.eye(9), "TruncatedSVD"),
        ({}, ["tea"] * 9, "PretrainedEncoder"),
    ],
)
def test_bad_input(options, X, message):
    with pytest.raises((ValueError, TypeError), match=message):
        MahalanobisKMeans(**options).fit(X)


def test_finds_many_clusters_that_one_kmeans_start_would_miss():
    X, y = make_blobs(1_200, n_features=30, centers=30, cluster_std=4, random_state=0)
    assert adjusted_rand_score(y, KMeans(30, random_state=0).fit_predict(X)) < 0.97
    labels = MahalanobisKMeans(30, n_init=3, random_state=0).fit_predict(X)
    assert adjusted_rand_score(y, labels) > 0.99


def test_templates_within_a_theme_do_not_take_another_themes_cluster():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1, 2], [900, 300, 300])
    X = 6 * np.eye(3, 100)[y] + rng.normal(size=(1_500, 100))
    X[:600] = X[np.arange(600) % 2] + 0.05 * rng.normal(size=(600, 100))
    assert (
        adjusted_rand_score(y, KMeans(3, n_init=10, random_state=0).fit_predict(X))
        < 0.6
    )
    labels = MahalanobisKMeans(3, random_state=0).fit_predict(X)
    assert adjusted_rand_score(y, labels) > 0.9
