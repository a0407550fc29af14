"""Scorers of topic models, for ``GridSearchCV`` and ``cross_validate``."""

from typing import Any, TypeVar

import numpy as np
from sklearn.base import BaseEstimator

from sktextsem.metrics._coherence import compute_coherences, topic_diversity
from sktextsem.metrics._likelihood import (
    harmonic_mean_log_likelihood,
    left_to_right_log_likelihood,
    read_lda,
)
from sktextsem.topics import completion_log_likelihood

Scorer = TypeVar("Scorer")


def _public(scorer: Scorer) -> Scorer:
    """Set the scorer's module to the public one, which pickles will then refer to."""
    scorer.__module__ = "sktextsem.metrics"
    return scorer


@_public
def neg_perplexity_scorer(estimator: BaseEstimator, X: Any, y: Any = None) -> float:
    """Score an LDA model by minus its held-out perplexity, by document completion.

    It ranks models in the same order as :meth:`CollapsedGibbsLDA.score
    <sktextsem.CollapsedGibbsLDA.score>`, and also accepts scikit-learn's LDA. Scores
    are comparable only between models with the same vocabulary.

    Parameters
    ----------
    estimator : fitted estimator or Pipeline
        An LDA model, with any steps before and after it.
    X : documents, or a matrix of counts
        Held-out data.
    y : ignored
        Present for compatibility with scikit-learn.

    Returns
    -------
    float
        Higher is better.

    Examples
    --------
    >>> from sklearn.model_selection import GridSearchCV
    >>> from sktextsem import CollapsedGibbsLDA
    >>> from sktextsem.datasets import make_topic_corpus
    >>> from sktextsem.metrics import neg_perplexity_scorer
    >>> counts = make_topic_corpus(60, 100, 3, random_state=0).data
    >>> model = CollapsedGibbsLDA(max_iter=200, random_state=0)
    >>> grid = {"n_components": [1, 2, 3]}
    >>> search = GridSearchCV(model, grid, scoring=neg_perplexity_scorer, cv=2)
    >>> search.fit(counts).best_params_
    {'n_components': 3}
    """
    topic_word, prior, counts = read_lda(estimator, X, None)
    return -float(np.exp(-completion_log_likelihood(counts, topic_word, prior)))


@_public
def left_to_right_scorer(
    estimator: BaseEstimator, X: Any, y: Any = None, *, n_particles: int = 20
) -> float:
    """Score an LDA model by :func:`left_to_right_log_likelihood` per token.

    The seed is fixed, so a model always gets the same score. Scores are comparable only
    for the same vocabulary.

    Parameters
    ----------
    estimator : fitted estimator or Pipeline
        An LDA model, with any steps before and after it.
    X : documents, or a matrix of counts
        Held-out data.
    y : ignored
        Present for compatibility with scikit-learn.
    n_particles : int, default=20
        The number of particles. Set it with :func:`functools.partial`.

    Returns
    -------
    float
        In nats; higher is better.

    Examples
    --------
    >>> from sktextsem import CollapsedGibbsLDA
    >>> from sktextsem.metrics import left_to_right_scorer
    >>> model = CollapsedGibbsLDA(1, topic_word_prior=1.0, max_iter=10).fit([[3, 3]])
    >>> round(left_to_right_scorer(model, [[2, 2]]), 3)  # log(1 / 2)
    -0.693
    """
    topic_word, prior, counts = read_lda(estimator, X, None)
    if not counts.nnz:
        raise ValueError("X has no word of the model's vocabulary: nothing to score.")
    scores = left_to_right_log_likelihood(
        topic_word,
        counts,
        doc_topic_prior=prior,
        n_particles=n_particles,
        random_state=0,
    )
    return float(scores.sum() / counts.sum())


@_public
def harmonic_mean_scorer(
    estimator: BaseEstimator, X: Any = None, y: Any = None
) -> float:
    """Score an LDA model by :func:`harmonic_mean_log_likelihood`, which is biased.

    Parameters
    ----------
    estimator : fitted estimator or Pipeline
        A :class:`~sktextsem.CollapsedGibbsLDA`, with any steps before and after it.
    X, y : ignored
        The estimate is of the training corpus.

    Returns
    -------
    float
        In nats; higher is better, apart from the bias.

    Examples
    --------
    >>> from sktextsem import CollapsedGibbsLDA
    >>> from sktextsem.metrics import harmonic_mean_scorer
    >>> model = CollapsedGibbsLDA(1, topic_word_prior=1.0, max_iter=10).fit([[1, 1]])
    >>> round(harmonic_mean_scorer(model), 3)  # log(1 / 2 * 1 / 3)
    -1.792
    """
    return harmonic_mean_log_likelihood(estimator)


@_public
def coherence_scorer(
    estimator: BaseEstimator,
    X: Any,
    y: Any = None,
    *,
    measure: str = "npmi",
    n_words: int = 10,
) -> float:
    """Score a model by :func:`topic_coherence` in held-out documents.

    A small fold lacks many pairs of words, and these pairs get the lowest score without
    a warning. So compare scores only between folds of the same size.

    Parameters
    ----------
    estimator : fitted estimator or Pipeline
        Any model with word weights.
    X : documents, or a matrix of counts
        Held-out data.
    y : ignored
        Present for compatibility with scikit-learn.
    measure : {"npmi", "umass"}, default="npmi"
        The formula that scores a pair of words. Set it with :func:`functools.partial`.
    n_words : int, default=10
        The number of top words. Set it with :func:`functools.partial`.

    Returns
    -------
    float
        Higher is better.

    Examples
    --------
    >>> from sklearn.decomposition import NMF
    >>> from sktextsem.metrics import coherence_scorer
    >>> counts = [[2, 1, 0, 0], [4, 2, 0, 0], [0, 0, 1, 2], [0, 0, 2, 4]]
    >>> model = NMF(2, init="random", random_state=0).fit(counts)
    >>> coherence_scorer(model, counts, n_words=2)
    1.0
    """
    scores, *_ = compute_coherences(estimator, X, measure, n_words, None)
    return float(scores.mean())


@_public
def diversity_scorer(
    estimator: BaseEstimator, X: Any = None, y: Any = None, *, n_words: int = 25
) -> float:
    """Score a model by :func:`topic_diversity`.

    Parameters
    ----------
    estimator : fitted estimator or Pipeline
        Any model with word weights.
    X, y : ignored
        The score needs no documents.
    n_words : int, default=25
        The number of top words. Set it with :func:`functools.partial`.

    Returns
    -------
    float
        From 0 to 1; higher is better.

    Examples
    --------
    >>> from sklearn.decomposition import NMF
    >>> from sktextsem.metrics import diversity_scorer
    >>> counts = [[2, 1, 0, 0], [4, 2, 0, 0], [0, 0, 1, 2], [0, 0, 2, 4]]
    >>> diversity_scorer(NMF(2, init="random", random_state=0).fit(counts), n_words=2)
    1.0
    """
    return topic_diversity(estimator, n_words)
