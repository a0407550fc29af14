"""Pairing the themes of two models one to one, by their words or their documents."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.optimize import linear_sum_assignment
from sklearn.base import BaseEstimator
from sklearn.metrics.cluster import pair_confusion_matrix
from sklearn.metrics.pairwise import cosine_distances, cosine_similarity

from sktextsem._adapters import (
    LEVELS,
    Adapter,
    ModelOrMatrix,
    Themes,
    WordWeights,
    get_adapter,
    read_themes,
)
from sktextsem._core.groups import indicator_matrix
from sktextsem._core.jensen_shannon import jensen_shannon_distances
from sktextsem._core.meta import is_estimator
from sktextsem._core.parameters import check_integer, check_option
from sktextsem._core.pipelines import FeatureNames, fitted_steps
from sktextsem._core.warnings import warn
from sktextsem._core.weights import to_dense
from sktextsem.text import WordCounter

MAX_JENSEN_SHANNON = float(np.sqrt(np.log(2)))
# The minimum agreement for two labellings to be treated as labelling the same
# documents, on a scale from chance (0) to full agreement (1). Clusterings of the same
# documents score far above this, and clusterings of different documents near 0.
_MIN_AGREEMENT = 0.1


class Partition(NamedTuple):
    """The themes' ids, and each document's theme as a position in `ids`, or -1."""

    ids: np.ndarray
    positions: np.ndarray

    def to_members(self) -> "Members":
        """Convert the positions to a matrix."""
        return Members(self.ids, indicator_matrix(self.positions, len(self.ids)))


class Members(NamedTuple):
    """The themes' ids, and a matrix of themes by documents that is 1 for a member.

    A document can be a member of several themes.
    """

    ids: np.ndarray
    matrix: sp.csr_matrix


def find_members(themes: Themes) -> Members:
    """Mark the documents that have each theme, in any of their passages."""
    return Members(themes.ids, (themes.passage_counts.T > 0).tocsr().astype(float))


def match_topics(
    model: ModelOrMatrix,
    other: ModelOrMatrix,
    *,
    n_words: int = 10,
    feature_names: FeatureNames = None,
    X: Any = None,
    level: str = "theme",
) -> pd.DataFrame:
    """Pair the themes of two models one to one, at the least total distance.

    Models with word weights are compared by those weights. Vocabularies are aligned by
    word, so the models may come from different corpora. Unless both have a vocabulary,
    their columns must be the same.

    Other clusterers are compared by their clusters' documents: those of `X`, or else
    those that both were fitted on. Two :class:`~sktextsem.DeepFeatureClusterer` models
    with the same encoder and different training documents are compared by their
    clusters' mean features.

    Parameters
    ----------
    model, other : fitted estimator, Pipeline or search, or a matrix of topics by words
        Anything that :func:`top_words` takes, or any clusterer.
    n_words : int, default=10
        The number of top words to show and to compare.
    feature_names : array-like of str, default=None
        The vocabulary of any model that has none of its own.
    X : documents, or a matrix, default=None
        An input for both models. If given, models of any kind are compared by the
        themes that they assign to these documents. A document with several passages or
        codes counts under each of its themes.
    level : {"theme", "parent"}, default="theme"
        The level to compare, for models with two levels.

    Returns
    -------
    DataFrame
        A row for each pair, as many as the smaller model has themes: ``theme`` and
        ``other_theme``, their ids; ``distance``; ``overlap``; with a vocabulary or
        texts, ``words`` and ``other_words``; and ``name`` and ``other_name``, where a
        model has names.

        - By words: the Jensen-Shannon distance, from 0 to 0.83, or the cosine distance
          if weights can be negative. The arbitrary sign of a PCA or SVD component is
          ignored. The overlap is the share of top words that both themes have.
        - By documents: the Jaccard distance, from 0 to 1. The overlap is the share of
          the larger theme's documents that are in both themes.
        - By mean features: the cosine distance. The overlap is NaN.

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
    check_option("level", level, LEVELS)
    adapters = get_adapter(model), get_adapter(other)
    if X is not None:
        X = list(X) if isinstance(X, Iterator) else X
        table = _match_on_documents(X, (model, other), n_words, feature_names, level)
    elif all(adapter.find_word_weights() is not None for adapter in adapters):
        first, second = (_read_weights(side, feature_names, level) for side in adapters)
        spellings = _shared_spellings(model, other)
        table = pair_by_words(first, second, adapters, n_words, spellings)
    else:
        table = _match_fitted_clusters(*adapters, level)
    for prefix, adapter in zip(("", "other_"), adapters):
        if names := adapter.names_at(level):
            table[f"{prefix}name"] = table[f"{prefix}theme"].map(names)
    return table


def _read_weights(
    adapter: Adapter, feature_names: FeatureNames, level: str
) -> WordWeights:
    """Read the word weights. Use `feature_names` only if they have no vocabulary."""
    weights = adapter.require_word_weights(needs_vocabulary=False, level=level)
    if weights.vocabulary is None and feature_names is not None:
        return adapter.require_word_weights(feature_names, level=level)
    return weights


def _match_on_documents(
    X: Any,
    models: tuple[BaseEstimator, BaseEstimator],
    n_words: int,
    feature_names: FeatureNames,
    level: str,
) -> pd.DataFrame:
    """Pair themes by the documents of X that each model assigns to them."""
    sides = [
        read_themes(
            model,
            X,
            n_words=n_words,
            feature_names=feature_names,
            level=level,
            needs_vocabulary=False,
        )
        for model in models
    ]
    table = pair_by_documents(*map(find_members, sides))
    for prefix, themes in zip(("", "other_"), sides):
        if any(themes.words):
            words = dict(zip(themes.ids.tolist(), themes.words))
            table[f"{prefix}words"] = [words[id_] for id_ in table[f"{prefix}theme"]]
    return table


def _match_fitted_clusters(
    adapter: Adapter, other: Adapter, level: str
) -> pd.DataFrame:
    """Pair clusters by their training labels, or else by their mean features."""
    first, second = (_fitted_partition(side, level) for side in (adapter, other))
    is_same_length = len(first.positions) == len(second.positions)
    if is_same_length and _agree_beyond_chance(first.positions, second.positions):
        return pair_by_documents(first.to_members(), second.to_members())
    if _have_same_encoder(adapter, other):
        distances = cosine_distances(
            _sum_features(adapter, first), _sum_features(other, second)
        )
        return _solve_assignment(first.ids, second.ids, distances)[0].assign(
            overlap=np.nan
        )
    if not is_same_length:
        raise ValueError(
            f"The models were fitted on {len(first.positions):,} and "
            f"{len(second.positions):,} documents, and have no word weights. Pass X=, "
            "some documents on which to compare them."
        )
    warn(
        "The models' labels_ agree hardly more than chance would. If they were not "
        "fitted on the same documents in the same order, pass X=, some documents on "
        "which to compare them."
    )
    return pair_by_documents(first.to_members(), second.to_members())


def _fitted_partition(adapter: Adapter, level: str) -> Partition:
    if not hasattr(adapter.model, "labels_"):
        raise ValueError(
            f"{type(adapter.model).__name__} has no labels_, and at least one model "
            "has no weights for words. Pass X=, some documents on which to compare "
            "them."
        )
    return Partition(*adapter.encode_labels(adapter.model.labels_, level))


def _agree_beyond_chance(first: np.ndarray, second: np.ndarray) -> bool:
    """Check whether two labellings group the same pairs more often than by chance."""
    pairs = pair_confusion_matrix(first, second) / max(len(first) * (len(first) - 1), 1)
    together = pairs[1].sum(), pairs[:, 1].sum()
    chance = together[0] * together[1]
    return pairs[1, 1] - chance >= _MIN_AGREEMENT * (min(together) - chance) - 1e-12


def _have_same_encoder(*adapters: Adapter) -> bool:
    """Check whether the models store their features, and encode a test input alike."""
    models = [adapter.model for adapter in adapters]
    widths = {getattr(model, "n_features_in_", None) for model in models}
    if len(widths) > 1 or any(
        adapter.step.family != "encoded clusters"
        or adapter.step.before
        or adapter.model.features_ is None
        for adapter in adapters
    ):
        return False
    (width,) = widths
    probe = ["Is this the same to both?"] if width is None else [range(1, width + 1)]
    first, second = (to_dense(model.transform(probe)) for model in models)
    return (
        first.shape == second.shape
        and bool(first.any())
        and np.allclose(first, second, atol=1e-4)
    )


def _sum_features(adapter: Adapter, clusters: Partition) -> Any:
    return clusters.to_members().matrix @ adapter.model.features_


def _shared_spellings(model: ModelOrMatrix, other: ModelOrMatrix) -> dict[str, str]:
    """Map each word of `other` to the word of `model` with the same stem.

    A counter with a stemmer displays each stem as its most frequent spelling, which
    varies by corpus.
    """
    own, others = _find_stemming_counter(model), _find_stemming_counter(other)
    if own is None or others is None:
        return {}
    words, other_words = own.get_feature_names_out(), others.get_feature_names_out()
    # Two terms match if each counter maps the other's term to its own term's column.
    is_same = others.transform(words).multiply(own.transform(other_words).T)
    rows, columns = is_same.nonzero()
    return dict(zip(other_words[columns], words[rows]))


def _find_stemming_counter(model: ModelOrMatrix) -> WordCounter | None:
    for step in fitted_steps(model) if is_estimator(model) else ():
        if getattr(step, "vectorizer_", None) is not None:
            return _find_stemming_counter(step.vectorizer_)
        if isinstance(step, WordCounter) and step.stemmer:
            return step
    return None


def pair_by_documents(first: Members, second: Members) -> pd.DataFrame:
    """Pair themes of the same documents, at the least total Jaccard distance."""
    shared = (first.matrix @ second.matrix.T).toarray()
    sizes = first.matrix.getnnz(axis=1)[:, None]
    other_sizes = second.matrix.getnnz(axis=1)
    distances = 1 - shared / np.maximum(sizes + other_sizes - shared, 1)
    overlaps = shared / np.maximum(np.maximum(sizes, other_sizes), 1)
    table, rows, columns = _solve_assignment(first.ids, second.ids, distances)
    return table.assign(overlap=overlaps[rows, columns])


def pair_by_words(
    first: WordWeights,
    second: WordWeights,
    adapters: tuple[Adapter, Adapter],
    n_words: int,
    spellings: dict[str, str] | None = None,
) -> pd.DataFrame:
    """Pair themes by their word weights. `spellings` renames the words of `second`."""
    words, other_words = _name_columns(first, second, spellings or {})
    weights, other_weights = _align_columns(
        first.weights, words, second.weights, other_words
    )
    has_arbitrary_sign = first.has_arbitrary_sign or second.has_arbitrary_sign
    is_flipped = np.zeros((len(first.ids), len(second.ids)), bool)
    if first.is_non_negative and second.is_non_negative and not has_arbitrary_sign:
        distances = _topic_distances(weights, other_weights)
    else:
        cosines = cosine_similarity(weights, other_weights)
        is_flipped = (cosines < 0) & has_arbitrary_sign
        distances = np.maximum(1 - np.where(is_flipped, -cosines, cosines), 0.0)
    table, rows, columns = _solve_assignment(first.ids, second.ids, distances)

    # A component that matches with its sign flipped is listed with that sign.
    signs = np.ones((len(second.ids), 1))
    signs[columns[is_flipped[rows, columns]]] = -1.0
    oriented = second._replace(weights=signs * second.weights)
    own = adapters[0].top_word_columns(first, n_words)
    others = adapters[1].top_word_columns(oriented, n_words)
    lists = [words[own[row]].tolist() for row in rows]
    other_lists = [other_words[others[column]].tolist() for column in columns]
    table["overlap"] = [
        len({*one} & {*other}) / max(len(one), len(other), 1)
        for one, other in zip(lists, other_lists)
    ]
    if first.vocabulary is not None or second.vocabulary is not None:
        table["words"], table["other_words"] = lists, other_lists
    return table


def _solve_assignment(
    ids: np.ndarray, other_ids: np.ndarray, distances: np.ndarray
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Return a table of the pairs of least total distance, and their positions."""
    rows, columns = linear_sum_assignment(distances)
    table = {
        "theme": ids[rows],
        "other_theme": other_ids[columns],
        "distance": distances[rows, columns],
    }
    return pd.DataFrame(table), rows, columns


def _name_columns(
    first: WordWeights, second: WordWeights, spellings: dict[str, str]
) -> tuple[np.ndarray, np.ndarray]:
    """Return both vocabularies.

    If one is missing, the other is used for both. If both are missing, the column
    numbers are used.
    """
    if first.vocabulary is not None and second.vocabulary is not None:
        words = [spellings.get(word, word) for word in second.vocabulary]
        return first.vocabulary, np.array(words, dtype=object)
    if first.weights.shape[1] != second.weights.shape[1]:
        raise ValueError(
            f"The models have {first.weights.shape[1]:,} and "
            f"{second.weights.shape[1]:,} words, and no vocabularies to align them "
            "by. Pass whole Pipelines, or frames with words as their columns."
        )
    known = second.vocabulary if first.vocabulary is None else first.vocabulary
    names = np.arange(first.weights.shape[1]) if known is None else known
    return names, names


def _align_columns(
    weights: np.ndarray, words: np.ndarray, others: np.ndarray, other_words: np.ndarray
) -> list[np.ndarray]:
    """Expand both weight matrices to the union of their vocabularies."""
    if np.array_equal(words, other_words):
        return [weights, others]
    codes, union = pd.factorize(np.concatenate([words, other_words]))
    aligned = []
    for side, columns in zip((weights, others), np.split(codes, [len(words)])):
        aligned.append(np.zeros((len(side), len(union))))
        np.add.at(aligned[-1].T, columns, side.T)
    return aligned


def _topic_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Compute Jensen-Shannon distances. A topic of all zeros gets the maximum."""
    distances = np.full((len(first), len(second)), MAX_JENSEN_SHANNON)
    rows, columns = first.any(axis=1), second.any(axis=1)
    if rows.any() and columns.any():
        found = jensen_shannon_distances(first[rows], second[columns])
        distances[np.ix_(rows, columns)] = found
    return distances
