"""Every LDA kernel samples the exact posterior, and a count off by one shows."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.stats import chi2, chisquare

from sktextsem import CollapsedGibbsLDA
from sktextsem._core.random import random_bits
from sktextsem.topics import _dense_sampler
from tests.topics import exact
from tests.topics.chains import SAMPLERS, apply, make_chain, tokens_of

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


def seeded(n_topics):
    """Make a prior on two words with values of many sizes."""
    eta = np.random.default_rng(0).uniform(0.05, 0.6, (n_topics, 2))
    eta[1, 0], eta[-1] = 4, (0.05, 0.5)
    return eta


BY_WORD, BY_DOCUMENT = SAMPLERS["by word"], SAMPLERS["by document"]
KERNELS = {
    "dense": (CORPUS, ALPHA, 0.4, {}),
    "dense, seeded": (CORPUS, ALPHA, SEEDS, {}),
    "dense, 32-bit tables": (
        CORPUS,
        ALPHA,
        0.4,
        {(_dense_sampler, "MAX_SHORT_COUNT"): 0},
    ),
    "dense, three rows of lanes": (TINY, uneven(20), 0.3, {}),
    "dense, six rows of lanes": (TINY, uneven(43), 0.3, {}),
    "by document": (CORPUS, ALPHA, 0.4, BY_DOCUMENT),
    "by document, two groups": (TINY, uneven(105), 0.3, BY_DOCUMENT),
    "by word": (CORPUS, ALPHA, 0.4, BY_WORD),
    "by word, a prior for each word": (CORPUS, ALPHA, SEEDS[0], BY_WORD),
    "by word, seeded": (CORPUS, ALPHA, SEEDS, BY_WORD),
    "by word, two groups": (TINY, uneven(105), 0.3, BY_WORD),
    "by word, two groups, seeded": (TINY, uneven(105), seeded(105), BY_WORD),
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


def error_of_chain(X, alpha, eta, miscount=None):
    """Average the counts of topics by words over every sweep."""
    chain, priors = make_chain(X, alpha, eta)
    chain.start(priors, 0)
    if miscount:
        miscount(chain)
    sample, (span,) = chain._sampler(priors), chain._spans(0, 0)
    states = np.empty((N_SWEEPS, chain.n_tokens), int)
    for sweep in range(N_SWEEPS):
        sample(span, chain.totals, random_bits(1, sweep))
        states[sweep] = chain.topics
    means = np.zeros((len(alpha), X.shape[1]))
    np.add.at(means, (states, tokens_of(chain)[1]), 1 / N_SWEEPS)
    return means - exact.mean_word_counts(X, alpha, eta)


@pytest.fixture
def kernel(request, monkeypatch):
    *problem, constants = KERNELS[request.param]
    apply(monkeypatch, constants)
    return problem


@pytest.mark.parametrize("kernel", KERNELS, indirect=True)
def test_a_chain_has_the_posterior_mean(kernel):
    assert abs(error_of_chain(*kernel)).max() < TOLERANCE


def test_components_are_the_posterior_mean():
    assert abs(error_of_components(CORPUS, ALPHA, 0.4)).max() < 2 * TOLERANCE


@pytest.mark.parametrize("table", ["words", "totals"])
@pytest.mark.parametrize("kernel", SAMPLERS, indirect=True)
def test_a_count_off_by_one_is_caught(kernel, table):
    def miscount(chain):
        counts = chain.word_counts().toarray()
        counts[0, 1] += table == "words"
        chain.set_word_counts(sp.csr_matrix(counts))
        chain.totals[1] += (table == "totals") - (table == "words")

    assert abs(error_of_chain(*kernel, miscount)).max() > 2 * TOLERANCE


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("n_others", [0, 20])
def test_one_sweep_follows_the_conditionals(sampler, n_others, monkeypatch):
    """Eight tokens make one batch, and most leave their topic, so its bounds break.

    With other tokens in the totals, the lower bounds are above zero.
    """
    apply(monkeypatch, SAMPLERS[sampler])
    is_sparse = sampler != "dense"
    n, alpha, eta = 8, np.array([0.2, 0.7]), 0.5
    chain, priors = make_chain(np.eye(n), alpha, eta)
    assert is_sparse or chain.tokens.batch_remaining[0] == n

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

    n_runs, seen, (span,) = 10_000, np.zeros(len(states)), chain._spans(0, 0)
    chain.assign(np.zeros(n, np.uint16))
    chain.totals[:2] += n_others
    tables = chain.lists if is_sparse else (chain.by_document, chain.by_word)
    arrays, sample = [chain.topics, chain.totals, *tables], chain._sampler(priors)
    first = [array.copy() for array in arrays]
    for key in range(n_runs):
        for array, values in zip(arrays, first):
            array[:] = values
        sample(span, chain.totals, random_bits(1, key))
        seen[chain.topics @ 2 ** np.arange(n)[::-1]] += 1

    # Rare states are pooled, as the test needs.
    groups = np.where(expected * n_runs < 10, 0, np.arange(len(states)))
    seen, expected = np.bincount(groups, seen), np.bincount(groups, expected * n_runs)
    seen, expected = seen[expected > 0], expected[expected > 0]
    assert chi2.sf(((seen - expected) ** 2 / expected).sum(), len(seen) - 1) > 1e-3


@pytest.mark.parametrize("sampler", ["by word", "by document"])
@pytest.mark.parametrize("eta", [0.7, 1e-10])
def test_a_token_is_drawn_from_its_conditional_in_a_long_list(
    sampler, eta, monkeypatch
):
    """One token is drawn again and again, among 300 that stay in 150 topics."""
    apply(monkeypatch, SAMPLERS[sampler])
    rng, X = np.random.default_rng(0), np.array([[1, 99], [200, 0]])
    alpha = rng.uniform(0.05, 0.5, 150)
    chain, priors = make_chain(X, alpha, eta)
    chain.assign(rng.permutation(300).astype(np.uint16) % 150)
    (documents, words), others = tokens_of(chain), chain.topics[1:]
    in_document, in_word, totals = (
        np.bincount(others, is_with[1:], 150)
        for is_with in (documents == 0, words == words[0], np.ones(300))
    )
    weights = (in_document + alpha) * (in_word + eta) / (totals + 2 * eta)
    sample, seen = chain._sampler(priors), np.zeros(150)
    span = chain._spans(0, 0)[0]._replace(stop=1)
    for key in range(N_SWEEPS):
        sample(span, chain.totals, random_bits(1, key))
        seen[chain.topics[0]] += 1
    assert chisquare(seen, N_SWEEPS * weights / weights.sum()).pvalue > 1e-3


def run_python(code, **environment):
    subprocess.run(
        [sys.executable, "-c", code],
        env={**os.environ, **environment},
        cwd=Path(__file__).parents[2],
        check=True,
        timeout=300,
    )


def test_the_dense_kernel_is_right_with_16_lanes_on_a_generic_processor():
    """LLVM splits vectors that are wider than the processor's, so any can run this."""
    run_python(
        "from unittest.mock import patch\n"
        "with patch('numba.core.codegen.CPUCodegen.magic_tuple') as target:\n"
        "    target.return_value = ('', '', '+avx512f')\n"
        "    from sktextsem._core import lanes\n"
        "assert lanes.WIDE == 16\n"
        "from tests.topics.test_posterior import *\n"
        "error = error_of_chain(TINY, uneven(43), 0.3)\n"
        "assert abs(error).max() < TOLERANCE, error",
        NUMBA_CPU_NAME="generic",
        NUMBA_CPU_FEATURES="",
    )


def short_chains():
    X = np.random.default_rng(0).poisson(0.4, (40, 50))
    models = (CollapsedGibbsLDA(k, max_iter=1, random_state=0) for k in (20, 170))
    return np.vstack([model.fit(X).components_ for model in models])


def test_compiled_lanes_do_what_their_numpy_definitions_say(tmp_path):
    path = tmp_path / "uncompiled.npy"
    run_python(
        "from tests.topics.test_posterior import *\n"
        f"np.save({str(path)!r}, short_chains())",
        NUMBA_DISABLE_JIT="1",
    )
    np.testing.assert_allclose(np.load(path), short_chains())
