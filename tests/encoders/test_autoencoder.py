import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning

from sktextsem import DeepFeatureClusterer, DenoisingAutoencoder
from sktextsem.metrics import clustering_accuracy

torch = pytest.importorskip("torch")

RNG = np.random.default_rng(0)
PLANE = RNG.normal(size=(300, 2)) @ RNG.normal(size=(2, 20)) + 7
X = PLANE + RNG.normal(0, 0.3, PLANE.shape)


def small(sizes=2, **options):
    defaults = {"learning_rate": 0.02, "batch_size": 100, "random_state": 0}
    return DenoisingAutoencoder(sizes, **defaults | options)


def error(model, given, clean):
    return np.mean((model.inverse_transform(model.transform(given)) - clean) ** 2)


def test_one_linear_layer_without_noise_reaches_pcas_optimum():
    optimum = error(PCA(2).fit(X), X, X)
    model = small(noise=0, tol=1e-4).fit(X)
    assert optimum <= error(model, X, X) < 1.05 * optimum
    assert_allclose(model.loss_curve_[-1], optimum / X.var(axis=0).mean(), rtol=0.1)
    assert model.n_iter_ == len(model.loss_curve_) < 200


def test_noise_teaches_it_to_restore_hidden_values():
    is_kept = np.random.default_rng(1).random(X.shape) > 0.3
    masked = (X - X.mean(0)) * is_kept / 0.7 + X.mean(0)
    plain, denoising = (small(30, noise=noise).fit(X) for noise in (0, 0.3))
    assert error(denoising, masked, X) < 0.6 * error(plain, masked, X)


def test_it_learns_a_curve_that_pca_cannot():
    t = np.linspace(-1, 1, 300)
    curve = np.column_stack([t, 2 * t**2])
    model = small((16, 1, 16), noise=0, learning_rate=0.01).fit(curve)
    assert error(model, curve, curve) < 0.3 * error(PCA(1).fit(curve), curve, curve)


@pytest.mark.parametrize(
    ("sizes", "depth"),
    [((8, 3), 2), ((8, 3, 8), 2), ((3, 3), 2), ([3], 1), ((3, 8), 1)],
)
def test_the_code_is_the_narrowest_layer(sizes, depth):
    with pytest.warns(ConvergenceWarning):
        model = small(sizes, max_iter=1).fit(X)
    code = (X - model.mean_) / model.scale_ @ model.coefs_[0] + model.intercepts_[0]
    if depth == 2:
        code = np.maximum(code, 0) @ model.coefs_[1] + model.intercepts_[1]
    assert_allclose(model.transform(X), code)
    assert len(model.get_feature_names_out()) == 3


def test_a_seed_fixes_it_at_any_scale_and_global_state_is_left_alone():
    state, n_threads = torch.get_rng_state(), torch.get_num_threads()
    codes = small(tol=1).fit_transform(X)
    assert_allclose(small(tol=1, n_jobs=2).fit_transform(X), codes, atol=1e-4)
    assert_allclose(small(tol=1).fit_transform(X * 1e200), codes, atol=1e-4)
    assert not np.allclose(small(tol=1, random_state=1).fit_transform(X), codes)
    assert_array_equal(torch.get_rng_state(), state)
    assert torch.get_num_threads() == n_threads


def test_constant_data():
    assert np.isfinite(small().fit_transform(np.ones((3, 4)))).all()


def test_only_fit_needs_torch(monkeypatch):
    model = small(tol=1).fit(X)
    monkeypatch.setitem(sys.modules, "torch", None)
    assert model.transform(X).shape == (300, 2)
    with pytest.raises(ImportError, match=r"sktextsem\[torch\]"):
        model.fit(X)


@pytest.mark.parametrize("reducer", [small((16, 3, 16), tol=0.01), PCA(3)])
def test_as_a_reducer(reducer):
    blobs, labels = make_blobs(150, 20, centers=3, random_state=0)
    model = DeepFeatureClusterer(3, reducer=reducer, random_state=0).fit(blobs)
    assert model.features_.shape == (150, 3)
    assert clustering_accuracy(labels, model.labels_) == 1


@pytest.mark.parametrize(
    "options",
    [
        {"hidden_layer_sizes": ()},
        {"hidden_layer_sizes": (4, 0)},
        {"hidden_layer_sizes": 2.5},
        {"noise": 1},
        {"noise": -0.1},
        {"learning_rate": 0},
        {"batch_size": 0},
        {"max_iter": 0},
    ],
)
def test_bad_arguments(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must"):
        DenoisingAutoencoder(**options).fit(X)


def test_divergence_is_an_error():
    with pytest.raises(ValueError, match="Lower learning_rate"):
        small((8, 2, 8), learning_rate=1e30).fit(X)


def test_a_network_that_cannot_fit_is_refused(run_capped):
    run_capped("""
        import pytest
        from sktextsem import DenoisingAutoencoder
        with pytest.raises(MemoryError, match="GB"):
            DenoisingAutoencoder((10**6, 10**6)).fit([[1.0, 2.0]])
    """)
