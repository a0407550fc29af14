"""Which topics of two fits are the same ones."""

from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.optimize import linear_sum_assignment
from sklearn.base import clone
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.pipeline import make_pipeline
from sklearn.utils import check_random_state

from sktextsem._core.parameters import check_integer, draw_seed
from sktextsem._core.parts import can_fit
from sktextsem._core.pipelines import fitted_steps
from sktextsem._core.progress import progress
from sktextsem._core.weights import top_columns
from sktextsem.metrics import jensen_shannon_distances
from sktextsem.text import WordCounter
from sktextsem.themes._adapter import WordWeights
from sktextsem.themes._steps import find_model
from sktextsem.themes._weights import adapter_of, word_weights

_FARTHEST = float(np.sqrt(np.log(2)))


def match_topics(
    model: Any, other: Any, *, n_words: int = 10, feature_names: Any = None
) -> pd.DataFrame:
    """Pair the topics of two models one to one, at the least total distance.

    Vocabularies are joined by word, so the models may come from different corpora. If
    only one has a vocabulary, or neither, their columns must be the same.

    Parameters
    ----------
    model, other : fitted estimator, Pipeline or search, or a matrix of topics by words
        Anything that :func:`top_words` takes.
    n_words : int, default=10
        The number of leading words to show and to compare.
    feature_names : array-like of str, default=None
        The vocabulary of whichever has none of its own.

    Returns
    -------
    DataFrame
        A row for each pair, as many as the smaller model has topics: ``theme`` and
        ``other_theme``, their ids; ``distance``; ``overlap``, the share of leading
        words that both have; and, with a vocabulary, ``words`` and ``other_words``. The
        distance is Jensen-Shannon's, from 0 to 0.83. If weights can be negative it is
        one minus the cosine, from 0 to 1 for components, whose sign means nothing.

    See Also
    --------
    topic_stability : The same comparison over several seeds.

    Examples
    --------
    >>> from sktextsem.inspection import match_topics
    >>> planted = [[0.7, 0.3, 0.0], [0.0, 0.1, 0.9]]
    >>> found = [[0.0, 0.1, 0.9], [0.6, 0.4, 0.0]]
    >>> match_topics(planted, found).round(3)
       theme  other_theme  distance  overlap
    0      0            1     0.074      1.0
    1      1            0     0.000      1.0
    """
    check_integer("n_words", n_words)
    first, second = (_weights(side, feature_names) for side in (model, other))
    spellings = _shared_spellings(model, other)
    if spellings and second.vocabulary is not None:
        words = [spellings.get(word, word) for word in second.vocabulary]
        second = second._replace(vocabulary=np.array(words, dtype=object))
    return _match(*_align(first, second), n_words, first.free_sign or second.free_sign)


def topic_stability(
    model: Any,
    X: Any,
    *,
    n_seeds: int = 5,
    n_words: int = 10,
    feature_names: Any = None,
    n_jobs: int | None = None,
    random_state: Any = None,
    verbose: bool = False,
) -> pd.DataFrame:
    """Refit a model with other seeds, and see how well each topic comes back.

    Each refit's topics are paired with the model's by :func:`match_topics`. A topic
    that does not come back is an accident of its seed: do not report it as a finding.

    Parameters
    ----------
    model : fitted estimator, Pipeline or search
        A topic model, a decomposition, or k-means on words. Only that step is refitted,
        on copies, with the parameters that it has.
    X : documents, or a matrix
        What `model` was fitted on.
    n_seeds : int, default=5
        The number of refits.
    n_words : int, default=10
        The number of leading words to show and to compare.
    feature_names : array-like of str, default=None
        The vocabulary, if the model has no vectorizer before it.
    n_jobs : int, default=None
        The number of refits at a time, through joblib; -1 is one for each core.
    random_state : int, RandomState or None, default=None
        Fixes the seeds.
    verbose : bool, default=False
        Show a progress bar.

    Returns
    -------
    DataFrame
        A row for each theme, under the model's own id: ``distance`` to its partners, as
        a mean, and ``max_distance``; ``overlap``, the mean share of its leading words
        that they have; and, with a vocabulary, ``words``. A topic that a smaller refit
        leaves without a partner gets the largest distance and no overlap.

    Examples
    --------
    >>> from sktextsem import CollapsedGibbsLDA
    >>> from sktextsem.datasets import make_topic_corpus
    >>> from sktextsem.inspection import topic_stability
    >>> counts = make_topic_corpus(60, 100, 3, random_state=0).data
    >>> model = CollapsedGibbsLDA(3, max_iter=200, random_state=0).fit(counts)
    >>> stability = topic_stability(model, counts, n_seeds=2, random_state=0)
    >>> bool(stability["overlap"].min() > 0.8)
    True
    """
    check_integer("n_seeds", n_seeds)
    check_integer("n_words", n_words)
    found = find_model(model)
    own = word_weights(adapter_of(model), feature_names, named=False)
    template = clone(found.model)
    parameters = template.get_params()
    if "random_state" not in parameters or hasattr(found.model, "classes_"):
        raise ValueError(
            "topic_stability needs a topic model, a decomposition or k-means, with a "
            f"random_state; got {type(found.model).__name__}."
        )
    if "checkpoint" in parameters:  # that file holds the model's own chain
        template.set_params(checkpoint=None)
    features, rng = found.model_input(X), check_random_state(random_state)
    refits = Parallel(n_jobs, return_as="generator")(
        delayed(clone(template).set_params(random_state=draw_seed(rng)).fit)(features)
        for _ in range(n_seeds)
    )
    free_sign, matches = own.free_sign, []
    with progress("Refitting", n_seeds, verbose, unit="fit") as bar:
        for refit in refits:
            weights = _weights(make_pipeline(*found.before, refit), None)
            pairs = _match(own, weights._replace(vocabulary=None), n_words, free_sign)
            matches.append(pairs.set_index("theme").reindex(own.ids))
            bar.update()
    unpaired = {"distance": _FARTHEST if own.is_distribution else 1.0, "overlap": 0.0}
    scores = pd.concat(matches)[list(unpaired)].fillna(unpaired).groupby("theme")
    table = scores.mean()
    table.insert(1, "max_distance", scores["distance"].max())
    if own.vocabulary is not None:
        leading = (top_columns(theme, theme, n_words) for theme in own.weights)
        table["words"] = [own.vocabulary[columns].tolist() for columns in leading]
    return table


def _weights(model: Any, feature_names: Any) -> WordWeights:
    weights = word_weights(adapter_of(model), named=False)
    if weights.vocabulary is None and feature_names is not None:
        return word_weights(adapter_of(model), feature_names)
    return weights


def _shared_spellings(model: Any, other: Any) -> dict[str, str]:
    """Map `other`'s name for each stem to `model`'s. Each took its commonest."""
    own, others = _spelling_of_stems(model), _spelling_of_stems(other)
    return {others[stem]: own[stem] for stem in own.keys() & others.keys()}


def _spelling_of_stems(model: Any) -> dict[str, str]:
    for step in fitted_steps(model) if can_fit(model) else ():
        if getattr(step, "vectorizer_", None) is not None:
            return _spelling_of_stems(step.vectorizer_)
        if isinstance(step, WordCounter) and step.stemmer:
            return dict(zip(step._stems, step.vocabulary_))
    return {}


def _align(first: WordWeights, second: WordWeights) -> tuple[WordWeights, WordWeights]:
    """Give both the same columns."""
    if first.vocabulary is None or second.vocabulary is None:
        if first.weights.shape[1] != second.weights.shape[1]:
            raise ValueError(
                f"The models have {first.weights.shape[1]:,} and "
                f"{second.weights.shape[1]:,} words, and no vocabularies to join them "
                "by. Pass whole Pipelines, or frames with words as their columns."
            )
        known = second.vocabulary if first.vocabulary is None else first.vocabulary
        return first._replace(vocabulary=known), second
    if np.array_equal(first.vocabulary, second.vocabulary):
        return first, second
    codes, words = pd.factorize(np.concatenate([first.vocabulary, second.vocabulary]))
    aligned = []
    for side, columns in zip((first, second), np.split(codes, [len(first.vocabulary)])):
        weights = np.zeros((len(side.ids), len(words)))
        np.add.at(weights.T, columns, side.weights.T)
        aligned.append(WordWeights(side.ids, weights, words))
    return aligned[0], aligned[1]


def _match(
    first: WordWeights, second: WordWeights, n_words: int, free_sign: bool
) -> pd.DataFrame:
    """Pair themes that have the same columns, which `first` names if any does."""
    signs = np.ones((len(first.ids), len(second.ids)))
    if first.is_distribution and second.is_distribution and not free_sign:
        distances = _topic_distances(first.weights, second.weights)
    else:
        cosines = cosine_similarity(first.weights, second.weights)
        if free_sign:
            signs[cosines < 0] = -1.0
        distances = np.maximum(1 - signs * cosines, 0.0)
    rows, columns = linear_sum_assignment(distances)
    partners = signs[rows, columns, None] * second.weights[columns]
    leading = [top_columns(theme, theme, n_words) for theme in first.weights[rows]]
    others = [top_columns(theme, theme, n_words) for theme in partners]
    table = pd.DataFrame(
        {
            "theme": first.ids[rows],
            "other_theme": second.ids[columns],
            "distance": distances[rows, columns],
            "overlap": [
                len(np.intersect1d(own, other)) / max(len(own), len(other), 1)
                for own, other in zip(leading, others)
            ],
        }
    )
    if first.vocabulary is not None:
        table["words"] = [first.vocabulary[own].tolist() for own in leading]
        table["other_words"] = [first.vocabulary[other].tolist() for other in others]
    return table


def _topic_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Give Jensen-Shannon distances; a topic without words is far from all."""
    distances = np.full((len(first), len(second)), _FARTHEST)
    rows, columns = first.any(axis=1), second.any(axis=1)
    if rows.any() and columns.any():
        found = jensen_shannon_distances(first[rows], second[columns])
        distances[np.ix_(rows, columns)] = found
    return distances
