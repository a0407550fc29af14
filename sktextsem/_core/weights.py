"""The weight that a fitted model gives each word in each of its themes."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from sktextsem._core.matrices import check_matrix
from sktextsem._core.parts import can_fit
from sktextsem._core.pipelines import Found, check_feature_names, find_model


class WordWeights(NamedTuple):
    """Themes by words. A theme is a topic, a component, a cluster or a class."""

    ids: np.ndarray
    weights: np.ndarray
    vocabulary: np.ndarray | None

    @property
    def is_distribution(self) -> bool:
        """Tell weights that are probabilities, but for their scale."""
        return bool(self.weights.min() >= 0)

    def probabilities(self, user: str) -> np.ndarray:
        """Scale each row to sum to one; a row of zeros stays as it is."""
        if not self.is_distribution:
            raise ValueError(
                f"{user} needs a model whose word weights are never negative, such as "
                "CollapsedGibbsLDA, GSDMM or NMF."
            )
        return normalize_rows(self.weights)


def word_weights(
    model: Any, feature_names: Any = None, *, named: bool = True
) -> WordWeights:
    """Read the weights of a fitted estimator, Pipeline or search, or of a bare matrix.

    If `named`, a vocabulary must be found.
    """
    if not can_fit(model):
        return _of_matrix(model, feature_names, named)
    found = find_model(model)
    ids, weights = _read(found.model)
    if is_explainer(found.model):
        return WordWeights(ids, weights, _explainer_words(found, feature_names))
    find = found.vocabulary if named else found.find_vocabulary
    vocabulary = find(feature_names)
    weights = _back_to_words(found, weights)
    if vocabulary is not None and len(vocabulary) != weights.shape[1]:
        raise ValueError(
            f"The vocabulary has {len(vocabulary):,} words, but "
            f"{type(found.model).__name__} has {weights.shape[1]:,} columns. A step "
            "between them changes the columns without naming them: pass feature_names=."
        )
    return WordWeights(ids, weights, vocabulary)


def check_same_words(name: str, table: Any, vocabulary: np.ndarray | None) -> None:
    """Refuse a frame or Series whose labels are the words, but not in their order."""
    labels = table.index if isinstance(table, pd.Series) else None
    labels = getattr(table, "columns", labels)
    if labels is None or vocabulary is None or vocabulary.dtype != object:
        return
    if list(labels) != list(vocabulary) and not set(vocabulary).isdisjoint(labels):
        raise ValueError(
            f"{name} is labelled with other words than the model's, or in another "
            "order. Give it the model's words in their order, for example with reindex."
        )


def has_words(found: Found, feature_names: Any = None) -> bool:
    """Tell a model that weighs its columns, where those can be named."""
    if is_explainer(found.model):
        return True
    return (
        _attribute(found.model) is not None
        and found.find_vocabulary(feature_names) is not None
    )


def is_explainer(model: Any) -> bool:
    """Tell a fitted TCREExplainer."""
    return hasattr(model, "indication_words_")


def is_topic_model(model: Any) -> bool:
    """Tell a model whose components are mixed with non-negative shares."""
    if _attribute(model) != "components_":
        return False
    # The leading singular vector of counts is positive too, but is no topic.
    return not hasattr(model, "singular_values_") and model.components_.min() >= 0


def normalize_rows(matrix: np.ndarray) -> np.ndarray:
    """Scale each row to sum to one; a row of zeros stays as it is."""
    totals = matrix.sum(axis=1, keepdims=True)
    return matrix / np.where(totals > 0, totals, 1.0)


def top_columns(scores: np.ndarray, weights: np.ndarray, n_words: int) -> np.ndarray:
    """Rank one theme's words by score. Ties keep their order; zero weights are out."""
    columns = np.flatnonzero(weights)
    if len(columns) > n_words:
        lowest = np.partition(scores[columns], -n_words)[-n_words]
        columns = columns[scores[columns] >= lowest]
    return columns[np.argsort(-scores[columns], kind="stable")[:n_words]]


def _attribute(model: Any) -> str | None:
    """Name the attribute that holds a row of weights for each theme."""
    if hasattr(model, "core_sample_indices_"):  # DBSCAN's components_ are samples
        return None
    if hasattr(model, "support_") and len(getattr(model, "classes_", ())) > 2:
        return None  # SVC has a row for each pair of classes
    names = ("components_", "cluster_centers_", "centroids_", "coef_")
    return next((name for name in names if hasattr(model, name)), None)


def _read(model: Any) -> tuple[np.ndarray, np.ndarray]:
    name = _attribute(model)
    if name is None:
        raise ValueError(
            f"{type(model).__name__} has no weights for words. Explain its labels with "
            "TCREExplainer().fit(documents, labels), and pass that instead."
        )
    weights = getattr(model, name)
    weights = weights.toarray() if sp.issparse(weights) else weights
    weights = np.atleast_2d(np.asarray(weights, dtype=float))
    if name == "components_" or not hasattr(model, "classes_"):
        return np.arange(len(weights)), weights
    if len(weights) == 1 and len(model.classes_) == 2:
        weights = np.vstack([-weights, weights])
    return np.asarray(model.classes_), weights


def _explainer_words(found: Found, feature_names: Any) -> np.ndarray:
    """Give an explainer's words. Fitted on bare counts, it has only numbered them."""
    if found.model.vectorizer_ is None:
        vocabulary = found.find_vocabulary(feature_names)
        if vocabulary is not None and not found.word_reader().after:
            return vocabulary
    return found.model.feature_names_


def _back_to_words(found: Found, centres: np.ndarray) -> np.ndarray:
    """Take the centres of clusters back through the reducers before the clusterer."""
    for step in reversed(found.before[len(found.word_reader().before) :]):
        if hasattr(step, "inverse_transform"):
            centres = np.asarray(step.inverse_transform(centres))
        elif is_topic_model(step):
            centres = centres @ normalize_rows(step.components_)
    return centres


def _of_matrix(matrix: Any, feature_names: Any, named: bool) -> WordWeights:
    if np.ndim(matrix) != 2:
        raise TypeError(
            "Expected a fitted estimator, Pipeline or search, or a matrix of topics by "
            f"words; got {matrix!r:.40}."
        )
    if feature_names is None and hasattr(matrix, "columns"):
        feature_names = [str(name) for name in matrix.columns]
    weights = check_matrix(None, matrix, reset=True)
    weights = weights.toarray() if sp.issparse(weights) else weights
    vocabulary = None if feature_names is None else check_feature_names(feature_names)
    if named if vocabulary is None else len(vocabulary) != weights.shape[1]:
        raise ValueError(
            f"This matrix needs feature_names for its {weights.shape[1]:,} columns."
        )
    return WordWeights(np.arange(len(weights)), weights, vocabulary)
