import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestCentroid

from sktextsem import NearestMean

METRICS = ["euclidean", "cosine"]
FORMS = [np.asarray, sp.csr_matrix]


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    y = np.arange(60) % 4
    return rng.poisson(0.5 + np.eye(4, 9)[y]) + np.eye(9)[y], y


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("metric", METRICS)
def test_scores_are_distances_to_weighted_means(metric, form, data):
    X, y = data
    weights = np.linspace(0.1, 3, len(y))
    means = [np.average(X[y == k], 0, weights[y == k]) for k in range(4)]
    model = NearestMean(metric=metric).fit(form(X), y, weights)
    assert_allclose(model.centroids_, means)
    expected = (metric == "cosine") - cdist(X, means, metric)
    assert_allclose(model.decision_function(form(X)), expected)
    assert_array_equal(model.predict(form(X)), expected.argmax(axis=1))


@pytest.mark.parametrize("n_classes", [2, 4])
def test_it_agrees_with_nearest_centroid(n_classes, data):
    X, y = data[0], data[1] % n_classes
    expected = NearestCentroid().fit(X, y).predict(X)
    assert_array_equal(NearestMean().fit(X, y).predict(X), expected)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("metric", "label"), [("cosine", "a"), ("euclidean", "b")])
def test_the_metrics_differ_on_length(metric, label, form):
    model = NearestMean(metric=metric).fit(form([[10, 0], [1, 1]]), ["a", "b"])
    assert model.predict(form([[1, 0]])).tolist() == [label]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("X", [[[0, 0], [0, 0], [1, 2], [2, 0]], [[0, 0]] * 4])
def test_a_class_of_empty_rows_gives_finite_scores(X, metric, form):
    model = NearestMean(metric=metric).fit(form(X), [0, 0, 1, 2])
    assert np.isfinite(model.decision_function(form(X))).all()
    assert model.predict(form([[0, 0]])).tolist() == [0]


def test_features_far_from_the_origin(data):
    X, y = data
    near = NearestMean().fit(X, y).decision_function(X)
    far = NearestMean().fit(X + 1e9, y).decision_function(X + 1e9)
    assert_allclose(far, near, atol=1e-5)


@pytest.mark.parametrize("form", FORMS)
def test_batches_add_up_to_one_fit(form, data):
    X, y = data
    weights, model = np.arange(len(y)) % 3 * 1.5, NearestMean()
    for rows in np.array_split(np.argsort(y), 7):
        model.partial_fit(form(X[rows]), y[rows], range(4), weights[rows])
    whole = NearestMean().fit(X, y, weights)
    assert_allclose(model.centroids_, whole.centroids_)
    assert_allclose(model.class_count_, whole.class_count_)


@pytest.mark.parametrize("classes", ["ab", "abc"])
@pytest.mark.parametrize("metric", METRICS)
def test_a_class_is_not_predicted_before_it_is_seen(metric, classes):
    model = NearestMean(metric=metric).partial_fit([[5, 5]], ["b"], list(classes))
    assert model.predict([[0, 0], [-1, -1]]).tolist() == ["b", "b"]


def test_a_bad_batch_changes_nothing():
    with pytest.raises(ValueError, match="classes must be passed"):
        NearestMean().partial_fit([[1]], [0])
    model = NearestMean().partial_fit([[1], [3]], [0, 1], [0, 1])
    with pytest.raises(ValueError, match="2, which is not in classes"):
        model.partial_fit([[5], [5]], [0, 2])
    with pytest.raises(ValueError, match="not the same"):
        model.partial_fit([[5]], [0], [0, 1, 2])
    assert model.centroids_.tolist() == [[1], [3]]
