"""The adapters for each family of models. Two long ones have their own modules."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from typing import Any, Protocol, TypeAlias, cast

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import row_norms

from sktextsem._adapters._assignment import (
    Centres,
    ClassScores,
    assign_components,
    assign_labels,
    assign_topics,
)
from sktextsem._adapters._base import Adapter, Parents, WordWeights, unique_cluster_ids
from sktextsem._adapters._codebook_adapter import CodesAdapter
from sktextsem._adapters._record import Names, Themes
from sktextsem._adapters._steps import Family, Step, find_model
from sktextsem._adapters._theme_adapter import NamedThemes
from sktextsem._core.matrices import check_matrix
from sktextsem._core.meta import is_estimator
from sktextsem._core.pipelines import FeatureNames, check_feature_names
from sktextsem._core.warnings import warn
from sktextsem._core.weights import likeliest_classes, strongest_words, to_dense

#: A fitted estimator, Pipeline or search, or a matrix of themes by words.
ModelOrMatrix: TypeAlias = BaseEstimator | ArrayLike | sp.spmatrix


class NewDocumentsError(ValueError):
    """Raised when a clusterer without ``predict`` is asked to label new documents."""


class RecognisesTrainingRows(Protocol):
    """A model that can tell its training documents from new ones."""

    def __training_rows__(self, X: Any) -> np.ndarray:
        """Return each row's position in the training data, or -1 for a new row."""


class ComponentsAdapter(Adapter):
    """Decompositions, whose components have weights of either sign."""

    def assign(self, X: Any, blank: np.ndarray) -> Themes:
        return assign_components(self.model, to_dense(self.model.transform(X)), blank)

    def feature_weights(self) -> WordWeights:
        weights = to_dense(self.model.components_)
        is_svd = hasattr(self.model, "singular_values_")
        return WordWeights(
            np.arange(len(weights)), weights, None, has_arbitrary_sign=is_svd
        )


class TopicsAdapter(ComponentsAdapter):
    """Topic models, whose components and document shares are non-negative."""

    is_topic_model = True

    def assign(self, X: Any, blank: np.ndarray) -> Themes:
        counts = sp.csr_matrix(check_matrix(None, X, reset=True))
        shares = to_dense(self.model.transform(X))
        return assign_topics(self.model, counts, shares, blank)


class ClassesAdapter(Adapter):
    """Classifiers. Linear and nearest-mean classifiers have word weights."""

    def assign(self, X: Any, blank: np.ndarray) -> Themes:
        model, metric = self.model, getattr(self.model, "metric", None)
        ids, labels = np.asarray(model.classes_), np.asarray(model.predict(X))
        features = _check_features(X)
        centres = _as_centres(getattr(model, "centroids_", None))
        # Pass a DataFrame unconverted, since the model may check its column names.
        reference = centres or self._scores(X if hasattr(X, "columns") else features)
        return assign_labels(model, ids, labels, features, blank, metric, reference)

    def feature_weights(self) -> WordWeights | None:
        model, ids = self.model, np.asarray(self.model.classes_)
        weights = getattr(model, "centroids_", getattr(model, "coef_", None))
        is_one_vs_one = hasattr(model, "support_") and len(ids) > 2  # as in SVC
        if weights is None or is_one_vs_one or self.step.steps_after_words():
            return None
        weights = to_dense(weights)
        if len(weights) == 1 and len(ids) == 2:
            weights = np.vstack([-weights, weights])
        return WordWeights(ids, weights, None)

    def _scores(self, X: Any) -> ClassScores | None:
        """Return the model's decision function on X, if it scores each class."""
        model = self.model
        is_one_vs_one = getattr(model, "decision_function_shape", None) == "ovo"
        if is_one_vs_one or not hasattr(model, "decision_function"):
            return None
        X = getattr(X, "iloc", X)
        return ClassScores(
            lambda rows: model.decision_function(X[rows]), len(model.classes_)
        )


class ClustersAdapter(Adapter):
    """Clusterers and mixture models. Their centres, if any, are the word weights."""

    def assign(self, X: Any, blank: np.ndarray) -> Themes:
        features, labels = self._features_and_labels(X, blank)
        fitted_labels = getattr(self.model, "labels_", labels)
        ids = unique_cluster_ids(labels, fitted_labels, self._centre_ids())
        self._warn_of_blank_clusters(ids, labels, blank)
        model, centres = self.model, self.find_centres(ids)
        metric = getattr(model, "metric", None)
        return assign_labels(model, ids, labels, features, blank, metric, centres)

    def feature_weights(self) -> WordWeights | None:
        ids, points = self._centre_ids(), self._centre_points()
        if points is None or not len(ids):
            return None
        return WordWeights(ids, to_dense(points), None)

    def find_centres(self, ids: np.ndarray) -> Centres | None:
        """Return the model's own centres, if it has one for each of `ids`."""
        if not np.array_equal(self._centre_ids(), ids):
            return None
        return _as_centres(self._centre_points())

    def _centre_points(self) -> np.ndarray | sp.csr_matrix | None:
        model = self.model
        return getattr(model, "cluster_centers_", getattr(model, "centroids_", None))

    def _centre_ids(self) -> np.ndarray:
        """Return the cluster id of each centre, or no ids if they cannot be matched."""
        model, points = self.model, self._centre_points()
        if points is None:  # count a mixture's components, including empty ones
            return np.arange(len(getattr(model, "means_", ())))
        positions = np.arange(np.shape(points)[0])
        has_labels = hasattr(model, "labels_")
        ids = unique_cluster_ids(model.labels_ if has_labels else model.predict(points))
        if set(ids.tolist()) <= set(positions.tolist()):
            return positions
        return ids if len(ids) == len(positions) else positions[:0]

    def _features_and_labels(self, X: Any, blank: np.ndarray) -> tuple[Any, np.ndarray]:
        features = _check_features(X)
        if hasattr(self.model, "predict"):
            return features, np.asarray(self.model.predict(X))
        is_training_data = len(self.model.labels_) == features.shape[0]
        return features, self._training_labels(is_training_data)

    def _training_labels(self, is_training_data: bool) -> np.ndarray:
        if not is_training_data:
            raise NewDocumentsError(
                f"This {type(self.model).__name__} cannot predict, so X must be the "
                f"{len(self.model.labels_):,} documents that it was fitted on, in "
                "the same order."
            )
        return np.asarray(self.model.labels_)

    def _warn_of_blank_clusters(
        self, ids: np.ndarray, labels: np.ndarray, blank: np.ndarray
    ) -> None:
        shares = pd.Series(blank).groupby(labels).mean().reindex(ids)
        if (shares > 0.5).any():
            warn(
                f"{type(self.model).__name__} used cluster {shares.idxmax()} mostly on "
                "blank documents, which are counted under -1 here. Drop them before "
                "fitting, or put the steps in a DeepFeatureClusterer, which leaves "
                "them out."
            )


class NestedClustersAdapter(ClustersAdapter):
    """Clusterers whose ``parents_`` holds the parent of each cluster."""

    def parents(self) -> Parents:
        parent_by_theme = pd.Series(self.model.parents_)
        return Parents(unique_cluster_ids(parent_by_theme), parent_by_theme, {})


class EncodedClustersAdapter(ClustersAdapter):
    """Models that encode their input and cluster it with an inner ``clusterer_``."""

    def parents(self) -> Parents | None:
        return get_adapter(self.model.clusterer_).parents()

    def find_centres(self, ids: np.ndarray) -> Centres | None:
        return ClustersAdapter(Step(self.model.clusterer_, [], [])).find_centres(ids)

    def _features_and_labels(self, X: Any, blank: np.ndarray) -> tuple[Any, np.ndarray]:
        model, encoded = self.model, self.model.transform(X)
        features = _check_features(encoded)
        if not hasattr(model, "predict"):
            fitted = model.features_
            is_training_data = fitted.shape == features.shape and (
                sp.issparse(fitted) or np.allclose(fitted, features, atol=1e-4)
            )
            return features, self._training_labels(is_training_data)
        rows = np.flatnonzero(~blank)
        if not (len(rows) and row_norms(features)[rows].all()):
            # Use the outer predict, which handles rows whose features are all zero.
            return features, model.predict(X)
        # Call the inner clusterer, as the outer predict would encode X again.
        dtype = getattr(encoded, "dtype", features.dtype)
        labels = np.full(len(blank), -1)
        labels[rows] = model.clusterer_.predict(
            features[rows].astype(dtype, copy=False)
        )
        return features, labels


class ExplainerAdapter(Adapter):
    """TCREExplainer, which supplies the word weights.

    Assignments, names and parents come from its clusterer, if it has one.
    """

    def assign(self, X: Any, blank: np.ndarray) -> Themes:
        model, clusterer = self.model, self._clusterer()
        if clusterer is not None and hasattr(model, "predict"):
            return clusterer.assign_documents(X, blank)
        rows = cast(RecognisesTrainingRows, model).__training_rows__(X)
        if clusterer is not None and np.array_equal(rows, range(len(model.labels_))):
            # A clusterer from another library was fitted without the blank documents,
            # so it raises NewDocumentsError if X has any.
            with suppress(NewDocumentsError):
                return clusterer.assign_documents(X, blank)
        return self._assign_by_words(X, blank, rows)

    def _assign_by_words(
        self, X: Any, blank: np.ndarray, training_rows: np.ndarray
    ) -> Themes:
        """Keep the labels of training documents, and label new ones by their words."""
        model = self.model
        counts = X if model.vectorizer_ is None else model.vectorizer_.transform(X)
        counts = sp.csr_matrix(_check_features(counts))
        labels = model.labels_[training_rows]
        new = np.flatnonzero((training_rows < 0) & ~blank)
        if len(new):
            if model.clusterer_ is not None:
                warn(
                    f"The explainer's clusterer cannot predict, and {len(new):,} of "
                    "these documents were not in its training data. They are labelled "
                    "by their words, so none of them is an outlier."
                )
            best = likeliest_classes(counts[new], model.coef_, model.intercept_)
            labels[new] = model.classes_[best]
        presence, ids, scores = counts.sign(), model.classes_, None
        if len(ids) > 1:
            coef = np.ascontiguousarray(model.coef_.T)
            scores = ClassScores(
                lambda rows: presence[rows] @ coef + model.intercept_, len(ids)
            )
        themes = assign_labels(model, ids, labels, presence, blank, reference=scores)
        if model.vectorizer_ is not None:
            # An outlier often has no word of the vocabulary, but it is not blank.
            themes = replace(themes, is_blank=blank)
        return replace(themes, features=normalize(presence))

    def feature_weights(self) -> WordWeights:
        model = self.model
        weights = model.coef_ if model.word_scores_ is None else model.word_scores_
        return WordWeights(model.classes_, to_dense(weights), model.feature_names_)

    def find_word_weights(self, feature_names: FeatureNames = None) -> WordWeights:
        themes = self.feature_weights()
        if self.model.vectorizer_ is None and not self.step.steps_after_words():
            # An explainer fitted on counts may have only placeholder names ("x0", "x1",
            # ...), so prefer the Pipeline's vocabulary or `feature_names`.
            vocabulary = self.step.find_vocabulary(feature_names)
            if vocabulary is not None:
                return themes._replace(vocabulary=vocabulary)
        return themes

    def top_word_columns(self, themes: WordWeights, n_words: int) -> list[np.ndarray]:
        return [strongest_words(row, n_words) for row in themes.weights]

    def vectorizer(self) -> BaseEstimator | None:
        return self.model.vectorizer_

    def names(self) -> Names:
        clusterer = self._clusterer()
        return {} if clusterer is None else clusterer.names()

    def generated_names(self, level: str) -> set[Hashable]:
        clusterer = self._clusterer()
        return set() if clusterer is None else clusterer.generated_names(level)

    def parents(self) -> Parents | None:
        clusterer = self._clusterer()
        return None if clusterer is None else clusterer.parents()

    def _clusterer(self) -> Adapter | None:
        clusterer = self.model.clusterer_
        return None if clusterer is None else get_adapter(clusterer)


class MatrixAdapter(Adapter):
    """A matrix of themes by words, passed in place of a model."""

    def find_word_weights(self, feature_names: FeatureNames = None) -> WordWeights:
        matrix = self.model
        if np.ndim(matrix) != 2:
            raise TypeError(
                "Expected a fitted estimator, Pipeline or search, or a matrix of "
                f"topics by words; got {matrix!r:.40}."
            )
        if feature_names is None and hasattr(matrix, "columns"):
            feature_names = [str(name) for name in matrix.columns]
        weights = to_dense(check_matrix(None, matrix, reset=True))
        names = (
            None if feature_names is None else self.require_vocabulary(feature_names)
        )
        return WordWeights(np.arange(len(weights)), weights, names)

    def require_vocabulary(self, feature_names: FeatureNames = None) -> np.ndarray:
        names = None if feature_names is None else check_feature_names(feature_names)
        n_columns = np.shape(self.model)[1]
        if names is None or len(names) != n_columns:
            raise ValueError(
                f"This matrix needs feature_names for its {n_columns:,} columns."
            )
        return names


ADAPTERS: dict[Family | None, type[Adapter]] = {
    "topics": TopicsAdapter,
    "components": ComponentsAdapter,
    "clusters": ClustersAdapter,
    "nested clusters": NestedClustersAdapter,
    "encoded clusters": EncodedClustersAdapter,
    "classes": ClassesAdapter,
    "codes": CodesAdapter,
    "explainer": ExplainerAdapter,
    "themes": NamedThemes,
    None: Adapter,
}


def get_adapter(model: ModelOrMatrix | Step) -> Adapter:
    """Return the adapter of a fitted estimator, Pipeline, search, `Step` or matrix."""
    if isinstance(model, Step):
        return ADAPTERS[model.family](model)
    if is_estimator(model):
        return get_adapter(find_model(model))
    return MatrixAdapter(Step(model, [], []))


def _check_features(X: Any) -> np.ndarray | sp.csr_matrix:
    return check_matrix(None, X, reset=True, dtype=[np.float64, np.float32])


def _as_centres(points: np.ndarray | sp.csr_matrix | None) -> Centres | None:
    """Wrap a model's fitted centres, whose sizes are unknown."""
    if points is None:
        return None
    return Centres(to_dense(points), np.ones(np.shape(points)[0]), False)
