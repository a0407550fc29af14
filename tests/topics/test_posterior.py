"""Every LDA kernel samples the exact posterior, and a count off by one shows."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.stats import chi2

from sktextsem import CollapsedGibbsLDA
from sktextsem.topics import _chain, _gibbs
from sktextsem.topics._priors import Priors
from sktextsem.topics._tokens import deal_words, expand
from tests.topics import exact

CORPUS = np.array([[2, 1, 0], [0, 1, 1], [1, 0, 1]])
TINY = np.array([[1, 1], [1, 0]])
ALPHA = np.array([0.3, 0.7, 1.5])
SEEDS = np.array([[1.0, 0.2, 0.3], [0.2, 0.9, 0.2], [0.3, 0.2, 0.6]])
# About four standard errors of an average over this many sweeps.
N_SWEEPS, TOLERANCE = 20_000, 0.04


def uneven(n_topics):
    """Make a prior with most of its weight on a few topics, in different lanes."""
    alpha = np.full(n_topics, 0.2 / n_topics)
    alpha[[1, n_topics // 2, n_topics - 1]] = 0.3, 0.9, 0.6
    return alpha


KERNELS = {
    "vector": (CORPUS, ALPHA, 0.4, {}),
    "vector, seeded": (CORPUS, ALPHA, SEEDS, {}),
    "vector, integer tables": (CORPUS, ALPHA, 0.4, {"EXACT_FLOATS": 0}),
    "vector, three rows of lanes": (TINY, uneven(20), 0.3, {}),
    "vector, six rows of lanes": (TINY, uneven(43), 0.3, {}),
    "vector, not unrolled": (TINY, uneven(105), 0.3, {"SPARSE_FROM": 999}),
    "sparse": (CORPUS, ALPHA, 0.4, {"SPARSE_FROM": 0}),
    "sparse, many topics": (TINY, uneven(105), 0.3, {}),
}


def error_of_components(X, alpha, eta):
    model = CollapsedGibbsLDA(
        len(alpha),
        doc_topic_prior=alpha,
        topic_word_prior=eta,
        max_iter=N_SWEEPS,
        burn_in=10,
        random_state=0,
    )
    return model.fit(X).components_ - eta - exact.mean_word_counts(X, alpha, eta)


@pytest.fixture
def kernel(request, monkeypatch):
    *problem, constants = KERNELS[request.param]
    for name, value in constants.items():
        monkeypatch.setattr(_chain, name, value)

    def look(chain, run, plan):
        """Only average, so that it can be done at every sweep."""
        chain.word_counts.add_to(run.word_sums)
        run.n_summed, run.trace = run.n_summed + 1, [[0, 0.0, 0.0]]

    monkeypatch.setattr(_gibbs, "_look", look)
    monkeypatch.setattr(_gibbs.Plan, "interval", 2)
    return problem


@pytest.mark.parametrize("kernel", KERNELS, indirect=True)
def test_components_are_the_posterior_mean(kernel):
    assert abs(error_of_components(*kernel)).max() < TOLERANCE


def test_components_are_the_posterior_mean_with_nothing_patched():
    assert abs(error_of_components(CORPUS, ALPHA, 0.4)).max() < 2 * TOLERANCE


@pytest.mark.parametrize("table", ["documents", "words", "totals"])
@pytest.mark.parametrize("kernel", ["vector", "sparse"], indirect=True)
def test_a_count_off_by_one_is_caught(kernel, table, monkeypatch):
    set_word_counts = _chain.Chain.set_word_counts

    def miscount(chain, counts):
        counts[0, 1] += table == "words"
        set_word_counts(chain, counts)
        chain.totals[1] += (table == "totals") - (table == "words")
        chain.doc_counts[0, 1] += table == "documents"

    monkeypatch.setattr(_chain.Chain, "set_word_counts", miscount)
    error = error_of_components(*kernel)
    # The stray count is itself in components_; only its effect on draws may show.
    error[1, 0] -= table == "words"
    assert abs(error).max() > 2 * TOLERANCE


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize("n_others", [0, 20])
def test_one_sweep_follows_the_conditionals(is_sparse, n_others, monkeypatch):
    """Eight tokens make one batch, and most leave their topic, so its floors break.

    With other tokens in the totals, the floors are above zero.
    """
    monkeypatch.setattr(_chain, "SPARSE_FROM", 0 if is_sparse else 99)
    n, alpha, eta = 8, np.array([0.2, 0.7]), 0.5
    priors = Priors(alpha, eta, np.full(2, n * eta))
    chain = _chain.Chain(expand(sp.csr_matrix(np.eye(n))))
    chain.arrange(deal_words(chain.frequencies, 1), priors)
    assert chain.tokens.batch_rest[0] == (1 if is_sparse else n)

    states = exact.all_states(n, 2)
    expected, totals = (
        np.ones(len(states)),
        np.tile([n + n_others, n_others], (2**n, 1)),
    )
    for topic in states.T:
        totals[:, 0] -= 1
        weights = alpha * eta / (totals + n * eta)
        expected *= weights[np.arange(2**n), topic] / weights.sum(axis=1)
        totals[np.arange(2**n), topic] += 1

    n_runs, seen, padded = 10_000, np.zeros(len(states)), chain._pad(priors)
    for key in range(n_runs):
        chain.assign(np.zeros(n, np.uint16))
        chain.totals[:2] += n_others
        chain._sample(padded, key, slice(0, n))
        seen[chain.topics @ 2 ** np.arange(n)[::-1]] += 1

    # Rare states are pooled, as the test needs.
    groups = np.where(expected * n_runs < 10, 0, np.arange(len(states)))
    seen, expected = np.bincount(groups, seen), np.bincount(groups, expected * n_runs)
    seen, expected = seen[expected > 0], expected[expected > 0]
    assert chi2.sf(((seen - expected) ** 2 / expected).sum(), len(seen) - 1) > 1e-3


def run_python(code, **environment):
    subprocess.run(
        [sys.executable, "-c", code],
        env={**os.environ, **environment},
        cwd=Path(__file__).parents[2],
        check=True,
        timeout=300,
    )


def test_the_vector_kernel_is_right_on_a_generic_processor():
    run_python(
        "from tests.topics.test_posterior import *\n"
        "error = error_of_components(TINY, uneven(20), 0.3)\n"
        "assert abs(error).max() < 2 * TOLERANCE, error",
        NUMBA_CPU_NAME="generic",
        NUMBA_CPU_FEATURES="",
    )


def short_chains():
    X = np.random.default_rng(0).poisson(0.4, (40, 50))
    models = (CollapsedGibbsLDA(k, max_iter=1, random_state=0) for k in (20, 105))
    return np.vstack([model.fit(X).components_ for model in models])


def test_compiled_lanes_do_what_their_numpy_definitions_say(tmp_path):
    path = tmp_path / "uncompiled.npy"
    run_python(
        "from tests.topics.test_posterior import *\n"
        f"np.save({str(path)!r}, short_chains())",
        NUMBA_DISABLE_JIT="1",
    )
    np.testing.assert_allclose(np.load(path), short_chains())
