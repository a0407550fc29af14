"""Applying fixed topics to new documents: fold-in and document completion.

Fold-in estimates a document's topic proportions. Document completion folds in half of a
document's tokens, and scores the other half. Both take validated counts, and treat each
row independently. Rows are processed in batches, and the topics are made dense only for
the words of one batch.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from sktextsem._core.jit import REASSOCIATE, kernel, readonly
from sktextsem._core.limits import check_fits
from sktextsem._core.matrices import csr_arrays, drop_unused_columns
from sktextsem._core.random import random_bits, uniform
from sktextsem._core.threads import count_threads, row_ranges, thread_map
from sktextsem._core.warnings import warn
from sktextsem.topics._estimates import PseudoCounts
from sktextsem.topics._tokens import check_has_words, check_token_limit

_TOLERANCE = 1e-5
_MAX_PASSES = 5000
# The work of one kernel call, as non-zeros of X times topics.
_CHUNK_SIZE = 2**19
# A batch has enough rows for this many kernel calls on each thread.
_CALLS_PER_THREAD = 16

# Topics by words, as probabilities or as pseudo-counts.
Topics = np.ndarray | PseudoCounts


class _Batch(NamedTuple):
    """A batch of rows, with their topic proportions.

    `X` has the counts of the tokens to score, restricted to the columns that occur in
    the batch. `word_topic` has the probability of each of those words in each topic.
    """

    rows: slice
    X: sp.csr_matrix
    word_topic: np.ndarray
    proportions: np.ndarray


def fold_in(
    X: sp.csr_matrix,
    topics: Topics,
    doc_topic_prior: ArrayLike,
    n_jobs: int | None = None,
) -> np.ndarray:
    """Estimate each row's mean topic proportions, deterministically.

    This is CVB0, the zeroth-order collapsed variational update (Asuncion, Welling,
    Smyth and Teh, 2009): the Gibbs conditional, with expected counts in place of
    sampled ones.
    """
    _check_size(X.shape[0], topics.shape[0], "documents", "Transform them in batches.")
    proportions = np.empty((X.shape[0], topics.shape[0]))
    for batch in _fold_in_batches(X, topics, doc_topic_prior, n_jobs):
        proportions[batch.rows] = batch.proportions
    return proportions


def dominant_topics(
    X: sp.csr_matrix,
    topics: Topics,
    doc_topic_prior: ArrayLike,
    n_jobs: int | None = None,
) -> np.ndarray:
    """Return each row's largest topic under `fold_in`, or -1 for an empty row."""
    batches = _fold_in_batches(X, topics, doc_topic_prior, n_jobs)
    largest = np.concatenate([batch.proportions.argmax(axis=1) for batch in batches])
    return np.where(np.diff(X.indptr) > 0, largest, -1)


def _fold_in_batches(
    X: sp.csr_matrix,
    topics: Topics,
    doc_topic_prior: ArrayLike,
    n_jobs: int | None,
    hold_out: bool = False,
) -> Iterator[_Batch]:
    """Fold in the rows, batch by batch.

    With `hold_out`, only half of each row's tokens are folded in, and the batch's `X`
    has the other half.
    """
    n_topics = topics.shape[0]
    prior = readonly(np.broadcast_to(doc_topic_prior, n_topics))
    longest = int(np.diff(X.indptr).max())
    _check_size(longest, n_topics, "words of one document", "Split it into parts.")
    chunk_size, n_unconverged = _CHUNK_SIZE / (n_topics + 8), 0
    with thread_map(n_jobs) as run:
        for start, stop in row_ranges(
            X.indptr, chunk_size * _CALLS_PER_THREAD * count_threads(n_jobs)
        ):
            part = X[start:stop]
            columns, counts = drop_unused_columns(part)
            observed = split_tokens(part)[:, columns] if hold_out else counts
            rows = csr_arrays(observed)
            word_topic = readonly(_word_probabilities(topics, columns))
            proportions = np.empty((stop - start, n_topics))
            fill = partial(_fold_in, *rows, word_topic, prior, proportions)
            n_unconverged += sum(run(fill, row_ranges(rows.indptr, chunk_size)))
            to_score = counts - observed if hold_out else counts
            yield _Batch(slice(start, stop), to_score, word_topic, proportions)
    if n_unconverged:
        warn(
            f"The topic proportions of {n_unconverged} document(s) did not converge "
            f"in {_MAX_PASSES} passes. Some topics may be nearly equal.",
            ConvergenceWarning,
        )


def _word_probabilities(topics: Topics, columns: np.ndarray) -> np.ndarray:
    """Return the probabilities of some words, as words by topics."""
    if isinstance(topics, PseudoCounts):
        return topics.for_words(columns) / topics.totals
    return topics.T[columns]


def _check_size(size: int, n_topics: int, unit: str, remedy: str) -> None:
    job = f"Estimating the proportions of {n_topics:,} topics in {size:,} {unit}"
    check_fits(8 * n_topics * size, job, remedy)


@kernel(fastmath=REASSOCIATE)
def _fold_in(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    word_topic: np.ndarray,
    prior: np.ndarray,
    proportions: np.ndarray,
    rows: tuple[int, int],
) -> int:
    """Fill a range of rows of `proportions`, and return how many did not converge.

    ``responsibilities[j, k]`` is the probability that a token of the document's j-th
    word has topic k, and `counts` is their sum over the tokens. A word with zero
    probability in every topic is ignored.
    """
    (start, stop), n_topics = rows, len(prior)
    longest = 0
    for row in range(start, stop):
        longest = max(longest, indptr[row + 1] - indptr[row])
    responsibilities = np.empty((longest, n_topics))
    counts, before, weights = np.empty(n_topics), np.empty(n_topics), np.empty(n_topics)
    n_unconverged = 0
    for row in range(start, stop):
        first, size = indptr[row], indptr[row + 1] - indptr[row]
        counts[:] = 0.0
        normalizer = 0.0
        for j in range(size):
            word, total = np.uint32(indices[first + j]), 0.0
            for k in range(n_topics):
                total += word_topic[word, k] * prior[k]
            for k in range(n_topics):
                responsibilities[j, k] = (
                    word_topic[word, k] * prior[k] / total if total else 0.0
                )
                counts[k] += data[first + j] * responsibilities[j, k]
        for k in range(n_topics):
            normalizer += counts[k] + prior[k]

        for _ in range(_MAX_PASSES):
            for k in range(n_topics):
                before[k] = counts[k]
            for j in range(size):
                word, total = np.uint32(indices[first + j]), 0.0
                for k in range(n_topics):
                    others = counts[k] - responsibilities[j, k]
                    others = others if others > 0 else 0.0
                    weights[k] = word_topic[word, k] * (others + prior[k])
                # Do not merge this loop into the one above. That one has a scalar and a
                # vectorised version, chosen at run time by the arrays' addresses. They
                # would add in different orders, so results would vary between calls.
                for k in range(n_topics):
                    total += weights[k]
                scale, n_tokens = 1 / total if total else 0.0, data[first + j]
                for k in range(n_topics):
                    share = weights[k] * scale
                    counts[k] += n_tokens * (share - responsibilities[j, k])
                    responsibilities[j, k] = share
            change = 0.0
            for k in range(n_topics):
                change = max(change, abs(counts[k] - before[k]))
            if change <= _TOLERANCE * normalizer:
                break
        else:
            n_unconverged += 1

        for k in range(n_topics):
            proportions[row, k] = (max(counts[k], 0.0) + prior[k]) / normalizer
    return n_unconverged


def completion_log_likelihood(
    X: sp.csr_matrix,
    topics: Topics,
    doc_topic_prior: ArrayLike,
    n_jobs: int | None = None,
) -> float:
    """Compute the mean log-probability of held-out tokens, by document completion.

    Half of each row's tokens give its topic proportions, and the other half is scored.
    """
    return per_token(*completion_sums(X, topics, doc_topic_prior, n_jobs))


def per_token(log_likelihood: float, n_tokens: float) -> float:
    """Divide a log-likelihood by its number of tokens. Raise if there are none."""
    check_has_words(n_tokens)
    return float(log_likelihood / n_tokens)


def completion_sums(
    X: sp.csr_matrix,
    topics: Topics,
    doc_topic_prior: ArrayLike,
    n_jobs: int | None = None,
) -> tuple[float, float]:
    """Return the log-likelihood of the held-out tokens, and their number."""
    check_token_limit(X.data.sum(), "Document completion")
    scores, n_tokens = np.empty(X.shape[0]), 0.0
    for batch in _fold_in_batches(X, topics, doc_topic_prior, n_jobs, hold_out=True):
        _score(
            *csr_arrays(batch.X),
            batch.word_topic,
            batch.proportions,
            scores[batch.rows],
        )
        n_tokens += batch.X.data.sum()
    return scores.sum(), n_tokens


def split_tokens(X: sp.csr_matrix) -> sp.csr_matrix:
    """Choose half of each row's tokens at random, rounding down.

    The random choice is seeded by the row's content, so it is reproducible and does not
    depend on the other rows.
    """
    rows, seen = csr_arrays(X), np.zeros(X.nnz)
    for span in row_ranges(rows.indptr, _CHUNK_SIZE):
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
    """Draw a random half of each row's tokens, and write their counts to `seen`.

    The tokens are drawn without replacement, by selection sampling.
    """
    for row in range(start, stop):
        key = remaining = 0
        for entry in range(indptr[row], indptr[row + 1]):
            key = random_bits(random_bits(key, indices[entry] + 1), int(data[entry]))
            remaining += int(data[entry])
        wanted = remaining // 2
        for entry in range(indptr[row], indptr[row + 1]):
            for _ in range(int(data[entry])):
                is_picked = uniform(key, remaining) * remaining < wanted
                seen[entry] += is_picked
                wanted -= is_picked
                remaining -= 1


@kernel(fastmath=REASSOCIATE)
def _score(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    word_topic: np.ndarray,
    proportions: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Fill `scores` with the sum of the log-probabilities of each row's tokens."""
    for row in range(len(scores)):
        total = 0.0
        for entry in range(indptr[row], indptr[row + 1]):
            probability = 0.0
            for k in range(word_topic.shape[1]):
                probability += proportions[row, k] * word_topic[indices[entry], k]
            total += data[entry] * np.log(probability)
        scores[row] = total
