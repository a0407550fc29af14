"""Passes over documents for the Dirichlet multinomial mixture."""

import math

import numpy as np

from sktextsem._core.jit import kernel
from sktextsem._core.random import draw, uniform

# A count up to this is multiplied out; a larger one goes through the log-gamma.
_SMALL_COUNT = 8
# Factors lie within 1e-10 to 1e20, so a product inside this survives one more count.
_SAFE = 1e100


@kernel
def _log_weights(
    words: np.ndarray,
    counts: np.ndarray,
    word_counts: np.ndarray,
    word_prior: float,
    masses: np.ndarray,
    logs: np.ndarray,
    products: np.ndarray,
) -> None:
    """Add the log-probability of a document's words to `logs`, for each cluster.

    A word's pseudo-count in a cluster is ``word_counts[word] + word_prior``, and
    `masses` has their sums. Each token adds one to both before the next is weighed.
    """
    n_clusters = len(logs)
    products[:] = 1.0
    length = 0.0
    for j in range(len(words)):
        word, count = words[j], counts[j]
        length += count
        if count > _SMALL_COUNT:
            for k in range(n_clusters):
                held = word_counts[word, k] + word_prior
                logs[k] += math.lgamma(held + count) - math.lgamma(held)
            continue
        for repeat in range(int(count)):
            for k in range(n_clusters):
                products[k] *= word_counts[word, k] + word_prior + repeat
        is_unsafe = False
        for k in range(n_clusters):
            is_unsafe |= (products[k] > _SAFE) | (products[k] < 1 / _SAFE)
        if is_unsafe:
            for k in range(n_clusters):
                logs[k] += math.log(products[k])
                products[k] = 1.0
    for k in range(n_clusters):
        logs[k] += math.log(products[k])
        logs[k] += math.lgamma(masses[k]) - math.lgamma(masses[k] + length)


@kernel
def _exponentiate(logs: np.ndarray) -> None:
    """Turn log-weights into probabilities, in place."""
    top, total = -np.inf, 0.0
    for k in range(len(logs)):
        top = max(top, logs[k])
    for k in range(len(logs)):
        logs[k] = math.exp(logs[k] - top)
        total += logs[k]
    for k in range(len(logs)):
        logs[k] /= total


@kernel
def sample_documents(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    start: int,
    stop: int,
    labels: np.ndarray,
    sizes: np.ndarray,
    word_counts: np.ndarray,
    totals: np.ndarray,
    cluster_prior: float,
    word_prior: float,
    key: int,
    at_random: bool,
) -> None:
    """Draw a cluster for each of some documents, and keep the counts in step.

    A document labelled -1 is in no count yet; an empty one stays so. With
    `at_random`, every cluster is as likely as any other.
    """
    n_clusters = len(sizes)
    logs, products = np.empty(n_clusters), np.empty(n_clusters)
    masses = np.empty(n_clusters)
    prior_mass = len(word_counts) * word_prior
    for row in range(start, stop):
        words = indices[indptr[row] : indptr[row + 1]]
        counts = data[indptr[row] : indptr[row + 1]]
        if len(words) == 0:
            continue
        if labels[row] >= 0:
            _move(words, counts, labels[row], -1, sizes, word_counts, totals)
        # Numbered by its first word, a draw is the same with blank rows as without.
        fraction = uniform(key, indptr[row])
        if at_random:
            labels[row] = int(fraction * n_clusters)
        else:
            for k in range(n_clusters):
                logs[k] = math.log(sizes[k] + cluster_prior)
                masses[k] = totals[k] + prior_mass
            _log_weights(words, counts, word_counts, word_prior, masses, logs, products)
            _exponentiate(logs)
            labels[row] = draw(logs, fraction)
        _move(words, counts, labels[row], 1, sizes, word_counts, totals)


@kernel(inline="always")
def _move(
    words: np.ndarray,
    counts: np.ndarray,
    cluster: int,
    sign: int,
    sizes: np.ndarray,
    word_counts: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Put a document in a cluster, or take it out."""
    sizes[cluster] += sign
    for j in range(len(words)):
        word_counts[words[j], cluster] += sign * counts[j]
        totals[cluster] += sign * counts[j]


@kernel
def fill_memberships(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    start: int,
    stop: int,
    pseudo_counts: np.ndarray,
    masses: np.ndarray,
    memberships: np.ndarray,
) -> None:
    """Turn some rows of `memberships` from log-priors into posterior probabilities."""
    products = np.empty(len(masses))
    for row in range(start, stop):
        words = indices[indptr[row] : indptr[row + 1]]
        counts = data[indptr[row] : indptr[row + 1]]
        logs = memberships[row]
        _log_weights(words, counts, pseudo_counts, 0.0, masses, logs, products)
        _exponentiate(logs)
