"""Two estimates of the likelihood under LDA: left-to-right, and harmonic mean."""

import math
import zlib
from collections.abc import Iterator
from itertools import takewhile
from threading import Event
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.special import logsumexp
from sklearn.base import BaseEstimator
from sklearn.utils import check_array

from sktextsem._adapters import ModelOrMatrix, find_model, get_adapter
from sktextsem._core.jit import kernel, readonly
from sktextsem._core.limits import check_fits, check_limit
from sktextsem._core.matrices import check_counts
from sktextsem._core.meta import is_estimator
from sktextsem._core.parameters import (
    ParameterError,
    Seed,
    check_flag,
    check_integer,
    draw_seed,
)
from sktextsem._core.progress import progress
from sktextsem._core.random import random_bits, shuffle, uniform
from sktextsem._core.threads import thread_map
from sktextsem._core.weights import check_same_words

MAX_DOCUMENT_LENGTH = 100_000
# The maximum number of earlier tokens whose topics are resampled before each new token
# is added.
_N_GIBBS_MOVES = 50
_TERMS_PER_CALL = 20_000_000


def left_to_right_log_likelihood(
    model: ModelOrMatrix,
    X: Any,
    *,
    doc_topic_prior: Any = None,
    n_particles: int = 20,
    resample: bool = True,
    n_jobs: int | None = None,
    random_state: Seed = None,
    verbose: bool = False,
) -> np.ndarray:
    """Estimate the log-probability of each document's sequence of words under LDA.

    The left-to-right method of Wallach, Murray, Salakhutdinov and Mimno predicts each
    token from the tokens before it. It keeps a set of particles, each of which is one
    assignment of those earlier tokens to topics. Here the particles are also weighted,
    which makes the estimate of the probability unbiased. The estimate of the
    log-probability is slightly too low, and converges as particles are added.

    Parameters
    ----------
    model : fitted estimator, Pipeline or search; or a matrix of topics by words
        :class:`~sktextsem.CollapsedGibbsLDA`, scikit-learn's LDA, or any library's
        topics together with `doc_topic_prior`. Rows are scaled to sum to one.
    X : documents, or a matrix of counts
        The input of `model`. A document may have up to 100,000 tokens.
    doc_topic_prior : float or array-like of shape (n_topics,), default=None
        The Dirichlet parameter of each topic. By default, the model's.
    n_particles : int, default=20
        The number of particles. More particles are slower and more accurate.
    resample : bool, default=True
        Whether to resample the topics of earlier tokens before each new token. At most
        50 consecutive tokens are resampled, so that the time stays linear in a
        document's length.
    n_jobs : int, default=None
        The number of threads; -1 is one for each core.
    random_state : int, RandomState or None, default=None
        Seeds the particles. With a fixed seed, a document's estimate does not depend on
        the other documents or on `n_jobs`.
    verbose : bool, default=False
        Show a progress bar.

    Returns
    -------
    ndarray of shape (n_documents,)
        The log-probabilities, in nats. An empty document gets 0, and one with a word
        that has probability 0 in every topic gets ``-inf``. Perplexity is ``exp(-sum /
        number of tokens)``.

    See Also
    --------
    left_to_right_scorer : The same estimate as a scorer for ``GridSearchCV``.
    sktextsem.CollapsedGibbsLDA.score : A much faster score, by document completion.

    Examples
    --------
    >>> import numpy as np
    >>> from sktextsem.metrics import left_to_right_log_likelihood
    >>> topics = [[0.9, 0.1], [0.1, 0.9]]
    >>> scores = left_to_right_log_likelihood(
    ...     topics, [[2, 0], [1, 1]], doc_topic_prior=0.5, n_particles=20_000,
    ...     random_state=0,
    ... )
    >>> np.exp(scores).round(2)
    array([0.33, 0.17])
    """
    check_integer("n_particles", n_particles)
    check_flag("resample", resample)
    topic_word, prior, counts = read_lda(model, X, doc_topic_prior)
    longest = counts.sum(axis=1).max()
    job = "left_to_right_log_likelihood"
    check_limit(
        longest, MAX_DOCUMENT_LENGTH, "tokens in a document", job, "Split the longest."
    )
    check_fits(
        16.0 * n_particles * (longest + len(prior) + 2),
        f"{job} with {n_particles:,} particles",
        "Lower n_particles.",
    )
    word_topic, seed = readonly(topic_word.T), draw_seed(random_state)
    max_moves = _N_GIBBS_MOVES if resample else 0
    is_cancelled = Event()

    def estimate(row: int) -> float:
        words, key = _shuffled_tokens(counts, row, seed)
        steps = _run_particle_filter(
            words, word_topic, prior, int(n_particles), max_moves, key
        )
        total = sum(takewhile(lambda _: not is_cancelled.is_set(), steps), 0.0)
        bar.update()
        return total

    with (
        progress("Scoring", counts.shape[0], verbose, "document") as bar,
        thread_map(n_jobs) as run,
    ):
        try:
            return np.array(run(estimate, range(counts.shape[0])))
        finally:
            # Stop the threads, so that Ctrl-C does not wait for their documents.
            is_cancelled.set()


def _shuffled_tokens(
    counts: sp.csr_matrix, row: int, seed: int
) -> tuple[np.ndarray, int]:
    """Return a row's shuffled tokens, and the key of its random stream.

    Both depend only on the seed and the row's content, and so not on the other rows.
    """
    cells = slice(*counts.indptr[row : row + 2])
    words = np.repeat(counts.indices[cells], counts.data[cells].astype(np.int64))
    words = words.astype(np.int32)
    key = random_bits(seed, zlib.crc32(words.tobytes()))
    shuffle(words, random_bits(key, -1))
    return readonly(words, np.int32), key


def _run_particle_filter(
    words: np.ndarray,
    word_topic: np.ndarray,
    prior: np.ndarray,
    n_particles: int,
    max_moves: int,
    key: int,
) -> Iterator[float]:
    """Yield terms that sum to a document's log-probability.

    Each term covers a few tokens, so that the caller can stop promptly on Ctrl-C.
    """
    particles = _Particles(
        np.zeros((n_particles, len(words)), np.int32),
        np.zeros((n_particles, len(prior)), np.int32),
        np.full(n_particles, 1 / n_particles),
    )
    terms_per_token = n_particles * (len(prior) + 10) * (max_moves + 1)
    step = max(_TERMS_PER_CALL // terms_per_token, 1)
    for start in range(0, len(words), step):
        stop = min(start + step, len(words))
        yield _advance(particles, words, start, stop, word_topic, prior, max_moves, key)


def read_lda(
    model: ModelOrMatrix, X: Any, doc_topic_prior: Any
) -> tuple[np.ndarray, np.ndarray, sp.csr_matrix]:
    """Return the topics' word probabilities, the prior over topics, and X as counts."""
    if is_estimator(model):
        step = find_model(model).word_step()
        model, X = step.model, step.model_input(X)
    if doc_topic_prior is None:
        if not hasattr(model, "doc_topic_prior_"):
            raise ValueError(
                f"This {type(model).__name__} has no prior over topics. Pass an LDA "
                "model, or doc_topic_prior=."
            )
        doc_topic_prior = model.doc_topic_prior_
    weights = get_adapter(model).require_word_weights(needs_vocabulary=False)
    check_same_words("X", X, weights.vocabulary)
    topic_word = weights.probabilities("A likelihood")
    if not topic_word.any(axis=1).all():
        raise ValueError("A topic is all zeros, so it is not a distribution.")
    counts = check_counts(None, X, reset=True)
    if counts.shape[1] != topic_word.shape[1]:
        raise ValueError(
            f"X has {counts.shape[1]:,} columns, but the topics have "
            f"{topic_word.shape[1]:,} words."
        )
    return topic_word, _check_prior(doc_topic_prior, len(topic_word)), counts


def _check_prior(doc_topic_prior: Any, n_topics: int) -> np.ndarray:
    prior = np.asarray(doc_topic_prior)
    is_numbers = prior.dtype.kind in "iuf" and prior.shape in ((), (n_topics,))
    if not (is_numbers and np.all(np.isfinite(prior) & (prior > 0))):
        raise ParameterError(
            f"doc_topic_prior must be a positive number, or one for each of the "
            f"{n_topics:,} topics; got {doc_topic_prior!r:.60}."
        )
    return readonly(np.broadcast_to(prior, n_topics))


class _Particles(NamedTuple):
    """For each particle: its tokens' topics, their counts by topic, and its weight."""

    assignments: np.ndarray
    topic_counts: np.ndarray
    weights: np.ndarray


@kernel
def _advance(
    particles: _Particles,
    words: np.ndarray,
    start: int,
    stop: int,
    word_topic: np.ndarray,
    prior: np.ndarray,
    max_moves: int,
    key: int,
) -> float:
    """Add ``words[start:stop]`` to `particles`, in place.

    Returns the log-probability of those tokens, given the earlier ones. Before and
    after, the weights sum to one, and the weighted particles represent the posterior
    over the topics of the tokens so far.
    """
    assignments, topic_counts, weights = particles
    running_sums = np.empty(len(prior))
    prior_total, log_probability = prior.sum(), 0.0
    for position in range(start, stop):
        n_moves = min(position, max_moves)
        stream, n_draws = random_bits(key, position), 2
        first = int(uniform(stream, 0) * position)
        total = squares = 0.0
        for particle in range(len(weights)):
            counts, topics = topic_counts[particle], assignments[particle]
            token = first
            # Resample the topics of `n_moves` earlier tokens, and then draw the topic
            # of the new token.
            for move in range(n_moves + 1):
                if move < n_moves:
                    token = token + 1 if token + 1 < position else 0
                    counts[topics[token]] -= 1
                else:
                    token = position
                mass = 0.0
                for topic in range(len(prior)):
                    share = counts[topic] + prior[topic]
                    mass += share * word_topic[words[token], topic]
                    running_sums[topic] = mass
                threshold, drawn = uniform(stream, n_draws) * mass, 0
                n_draws += 1
                for topic in range(len(prior) - 1):
                    drawn += running_sums[topic] <= threshold
                topics[token] = drawn
                counts[drawn] += 1
            weights[particle] *= mass
            total += weights[particle]
        if total == 0.0:
            return -math.inf
        log_probability += math.log(total / (position + prior_total))
        for particle in range(len(weights)):
            weights[particle] /= total
            squares += weights[particle] ** 2
        if squares * len(weights) > 2.0:  # the effective sample size is under half
            _resample(particles, position + 1, uniform(stream, 1))
    return log_probability


@kernel
def _resample(particles: _Particles, n_tokens: int, offset: float) -> None:
    """Resample the particles in place (systematic resampling), to equal weights."""
    assignments, topic_counts, weights = particles
    n_particles = len(weights)
    n_copies = np.zeros(n_particles, np.int64)
    source, cumulative = 0, weights[0]
    for slot in range(n_particles):
        while cumulative * n_particles <= slot + offset and source < n_particles - 1:
            source += 1
            cumulative += weights[source]
        n_copies[source] += 1
    source = 0
    for slot in range(n_particles):
        weights[slot] = 1.0 / n_particles
        if n_copies[slot] == 0:
            while n_copies[source] <= 1:
                source += 1
            n_copies[source] -= 1
            for token in range(n_tokens):
                assignments[slot, token] = assignments[source, token]
            for topic in range(topic_counts.shape[1]):
                topic_counts[slot, topic] = topic_counts[source, topic]


def harmonic_mean_log_likelihood(model: BaseEstimator) -> float:
    """Estimate the training corpus's log-likelihood by the (biased) harmonic mean.

    This is the logarithm of the harmonic mean of ``p(words | assignments)`` over the
    states of the Gibbs chain after burn-in (Griffiths and Steyvers). The estimate looks
    stable, but it is too high. Its bias grows with the number of topics, so it favours
    models with too many topics. Use it only to compare with published work such as
    Hooge (2016). To choose a model, use held-out ``score`` or
    :func:`left_to_right_log_likelihood`.

    Parameters
    ----------
    model : fitted CollapsedGibbsLDA, Pipeline or search; or array-like
        The model, or the log-likelihoods of a chain's states.

    Returns
    -------
    float
        In nats, for the whole corpus; after ``partial_fit``, for the last batch.

    Examples
    --------
    >>> import numpy as np
    >>> from sktextsem.metrics import harmonic_mean_log_likelihood
    >>> round(float(np.exp(harmonic_mean_log_likelihood(np.log([0.2, 0.05])))), 6)
    0.08
    """
    states = _read_trace(model) if is_estimator(model) else model
    if np.ndim(states) != 1:
        raise ValueError(
            "Expected a fitted CollapsedGibbsLDA, or one log-likelihood for each state "
            f"of a chain; got {states!r:.40}."
        )
    states = check_array(states, ensure_2d=False, dtype=float)
    return float(np.log(len(states)) - logsumexp(-states))


def _read_trace(model: BaseEstimator) -> Any:
    """Return the log-likelihood of each of the chain's states after burn-in."""
    lda = find_model(model).word_step().model
    if not hasattr(lda, "burn_in_"):
        raise ValueError(
            "The harmonic mean needs the chain of a CollapsedGibbsLDA; got "
            f"{type(lda).__name__}."
        )
    return lda.trace_.loc[lda.trace_["sweep"] > lda.burn_in_, "word_log_likelihood"]
