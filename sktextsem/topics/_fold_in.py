"""New documents under fixed topics: their proportions, and how well they are foreseen.

Both take validated counts and any topics, and treat each row by itself.
"""

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from sktextsem._core.jit import REASSOCIATE, frozen, kernel
from sktextsem._core.limits import check_fits
from sktextsem._core.matrices import rows_of
from sktextsem._core.random import random_bits, uniform
from sktextsem._core.threads import row_ranges, thread_map
from sktextsem._core.warnings import warn
from sktextsem.topics._counts import (
    check_has_words,
    check_token_limit,
    drop_unused_columns,
)

_TOLERANCE = 1e-5
_MAX_PASSES = 5000
# Non-zeros times topics for one call of a kernel.
_STRIDE = 2**19


def fold_in(
    X: sp.csr_matrix,
    topic_word: ArrayLike,
    doc_topic_prior: ArrayLike,
    n_jobs: int | None = None,
) -> np.ndarray:
    """Estimate each row's mean topic proportions, without random numbers.

    This is the zeroth-order collapsed variational update (Asuncion, Welling, Smyth
    and Teh, 2009): the Gibbs conditional, with expected counts for sampled ones.
    """
    topic_word = np.asarray(topic_word)
    n_topics = len(topic_word)
    prior = frozen(np.broadcast_to(doc_topic_prior, n_topics))
    check_fits(
        8 * n_topics * (X.shape[0] + int(np.diff(X.indptr).max())),
        f"Finding {n_topics:,} topics' shares of {X.shape[0]:,} documents",
        "Transform the documents in batches.",
    )
    columns, X = drop_unused_columns(X)
    word_topic = frozen(topic_word.T[columns])
    rows, proportions = rows_of(X), np.empty((X.shape[0], n_topics))

    def fill(span: tuple[int, int]) -> int:
        return _fold_in(*rows, *span, word_topic, prior, proportions)

    with thread_map(n_jobs) as run:
        n_unsettled = sum(run(fill, row_ranges(rows.indptr, _STRIDE / (n_topics + 8))))
    if n_unsettled:
        warn(
            f"The topic proportions of {n_unsettled} document(s) were still moving "
            f"after {_MAX_PASSES} passes. Some topics may be nearly equal.",
            ConvergenceWarning,
        )
    return proportions


@kernel(fastmath=REASSOCIATE)
def _fold_in(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    start: int,
    stop: int,
    word_topic: np.ndarray,
    prior: np.ndarray,
    proportions: np.ndarray,
) -> int:
    """Fill some rows of `proportions`, and say how many did not settle.

    `shares` has a token's chance of each topic, for each word of the document, and
    `counts` their sum over its tokens. A word that no topic has is passed over.
    """
    n_topics = len(prior)
    longest = 0
    for row in range(start, stop):
        longest = max(longest, indptr[row + 1] - indptr[row])
    shares = np.empty((longest, n_topics))
    counts, before, weights = np.empty(n_topics), np.empty(n_topics), np.empty(n_topics)
    n_unsettled = 0
    for row in range(start, stop):
        first, size = indptr[row], indptr[row + 1] - indptr[row]
        counts[:] = 0.0
        whole = 0.0
        for j in range(size):
            word, total = np.uint32(indices[first + j]), 0.0
            for k in range(n_topics):
                total += word_topic[word, k] * prior[k]
            for k in range(n_topics):
                shares[j, k] = word_topic[word, k] * prior[k] / total if total else 0.0
                counts[k] += data[first + j] * shares[j, k]
        for k in range(n_topics):
            whole += counts[k] + prior[k]

        for _ in range(_MAX_PASSES):
            for k in range(n_topics):
                before[k] = counts[k]
            for j in range(size):
                word, total = np.uint32(indices[first + j]), 0.0
                for k in range(n_topics):
                    others = counts[k] - shares[j, k]
                    others = others if others > 0 else 0.0
                    weights[k] = word_topic[word, k] * (others + prior[k])
                    total += weights[k]
                scale, n_tokens = 1 / total if total else 0.0, data[first + j]
                for k in range(n_topics):
                    share = weights[k] * scale
                    counts[k] += n_tokens * (share - shares[j, k])
                    shares[j, k] = share
            change = 0.0
            for k in range(n_topics):
                change = max(change, abs(counts[k] - before[k]))
            if change <= _TOLERANCE * whole:
                break
        else:
            n_unsettled += 1

        for k in range(n_topics):
            proportions[row, k] = (max(counts[k], 0.0) + prior[k]) / whole
    return n_unsettled


def completion_log_likelihood(
    X: sp.csr_matrix,
    topic_word: ArrayLike,
    doc_topic_prior: ArrayLike,
    n_jobs: int | None = None,
) -> float:
    """Score half of each row's tokens by the proportions that its other half gives.

    Gives the mean log-probability of the tokens scored.
    """
    return per_token(*completion_sums(X, topic_word, doc_topic_prior, n_jobs))


def per_token(log_likelihood: float, n_tokens: float) -> float:
    """Divide a log-likelihood by its tokens, of which there must be some."""
    check_has_words(n_tokens)
    return float(log_likelihood / n_tokens)


def completion_sums(
    X: sp.csr_matrix,
    topic_word: ArrayLike,
    doc_topic_prior: ArrayLike,
    n_jobs: int | None = None,
) -> tuple[float, float]:
    """Give the log-likelihood of the held-out halves, and their number of tokens."""
    check_token_limit(X.data.sum(), "Document completion")
    topic_word = np.asarray(topic_word)
    seen = split_tokens(X)
    held = X - seen
    proportions = fold_in(seen, topic_word, doc_topic_prior, n_jobs)
    columns, held = drop_unused_columns(held)
    rows, word_topic = rows_of(held), frozen(topic_word.T[columns])
    log_likelihood = sum(
        _score(*rows, *span, word_topic, proportions)
        for span in row_ranges(rows.indptr, _STRIDE)
    )
    return log_likelihood, held.data.sum()


def split_tokens(X: sp.csr_matrix) -> sp.csr_matrix:
    """Pick half of each row's tokens, rounded down, by a seed from its content."""
    rows, seen = rows_of(X), np.zeros(X.nnz)
    for span in row_ranges(rows.indptr, _STRIDE):
        _split(*rows, *span, seen)
    half = sp.csr_matrix((seen, X.indices.copy(), X.indptr.copy()), shape=X.shape)
    half.eliminate_zeros()
    return half


@kernel
def _split(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    start: int,
    stop: int,
    seen: np.ndarray,
) -> None:
    """Count each word's picked tokens into `seen`. Every half is equally likely."""
    for row in range(start, stop):
        key = left = 0
        for entry in range(indptr[row], indptr[row + 1]):
            key = random_bits(random_bits(key, indices[entry] + 1), int(data[entry]))
            left += int(data[entry])
        wanted = left // 2
        for entry in range(indptr[row], indptr[row + 1]):
            for _ in range(int(data[entry])):
                is_picked = uniform(key, left) * left < wanted
                seen[entry] += is_picked
                wanted -= is_picked
                left -= 1


@kernel(fastmath=REASSOCIATE)
def _score(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    start: int,
    stop: int,
    word_topic: np.ndarray,
    proportions: np.ndarray,
) -> float:
    """Sum the log-probabilities of some rows' tokens."""
    total = 0.0
    for row in range(start, stop):
        for entry in range(indptr[row], indptr[row + 1]):
            probability = 0.0
            for k in range(word_topic.shape[1]):
                probability += proportions[row, k] * word_topic[indices[entry], k]
            total += data[entry] * np.log(probability)
    return total
