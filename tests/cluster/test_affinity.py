import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import affinity_propagation

from sktextsem.cluster._affinity import _STABLE_ITERATIONS, propagate


@pytest.mark.parametrize("seed", range(6))
def test_it_agrees_with_scikit_learn(seed):
    rng = np.random.RandomState(seed)
    X = rng.normal(size=(60, 3))
    similarities = -cdist(X, X) * rng.randint(1, 4, size=(60, 1))
    preference, damping = -2.0 * (1 + seed), 0.8
    exemplars, _, n_iter = affinity_propagation(
        similarities,
        preference=preference,
        damping=damping,
        convergence_iter=_STABLE_ITERATIONS,
        max_iter=1000,
        return_n_iter=True,
        random_state=seed,
    )
    found = propagate(similarities, preference, damping, 1000, seed, False)
    assert found.exemplars.tolist() == list(exemplars)
    assert (found.n_iter, found.has_settled) == (n_iter, True)
