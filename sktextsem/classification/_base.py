"""The classifiers' base class, and the validation of their input."""

import json
from abc import ABCMeta, abstractmethod
from string import digits
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.base import BaseEstimator, ClassifierMixin, ClassNamePrefixFeaturesOutMixin
from sklearn.utils import Tags, gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
)

from sktextsem._core.base import Estimator
from sktextsem._core.columns import check_same_index, pandas_index
from sktextsem._core.limits import check_fits
from sktextsem._core.matrices import check_matrix
from sktextsem._core.partitions import check_local, partitionwise

Features: TypeAlias = np.ndarray | sp.csr_matrix

# Squares of larger values, summed over a corpus, would overflow.
_MAX_VALUE = 1e100
# The number of scores that `predict` holds in memory at a time.
_MAX_SCORES_PER_BATCH = 2**22


class ScoringClassifier(ClassifierMixin, Estimator, metaclass=ABCMeta):
    """A classifier that predicts the class with the highest score."""

    __theme_family__ = "classes"

    classes_: np.ndarray

    @partitionwise
    def predict(self, X: Any) -> np.ndarray:
        """Predict the class that `decision_function` ranks first.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The features.

        Returns
        -------
        ndarray of shape (n_samples,)
            The labels. A tie goes to the class that comes first in `classes_`.
        """
        check_is_fitted(self)
        X = check_features(self, X, reset=False)
        codes = np.empty(X.shape[0], np.intp)
        # Scoring a batch may copy the model's n_classes by n_features array, so a batch
        # of fewer than n_features rows would save little memory.
        size = max(_MAX_SCORES_PER_BATCH // len(self.classes_), X.shape[1])
        for rows in gen_batches(X.shape[0], size):
            scores = self._scores(X[rows] if size < X.shape[0] else X)
            codes[rows] = scores > 0 if scores.ndim == 1 else scores.argmax(axis=1)
        return self.classes_[codes]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Compute the accuracy.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The features.
        y : array-like of shape (n_samples,)
            The true labels.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row.

        Returns
        -------
        float
            The accuracy.
        """
        check_indexes(X, y, sample_weight)
        return super().score(X, exact_labels(y), sample_weight)

    def _checked_scores(self, X: Any) -> np.ndarray:
        """Validate X and score it. Raise if the scores would not fit in memory."""
        check_is_fitted(self)
        X = check_features(self, X, reset=False)
        check_fits(
            8 * X.shape[0] * len(self.classes_),
            f"Scoring {X.shape[0]:,} rows for {len(self.classes_):,} classes",
            "Pass the rows in batches, or call predict.",
        )
        return self._scores(X)

    @abstractmethod
    def _scores(self, X: Features) -> np.ndarray:
        """Score validated rows. Two classes get one score, positive for the second."""

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def check_features(estimator: BaseEstimator, X: Any, *, reset: bool) -> Features:
    """Validate X as a float64 array or CSR matrix whose squares do not overflow."""
    X = check_matrix(estimator, X, reset=reset)
    values = X.data if sp.issparse(X) else X
    largest = max(values.max(initial=0), -values.min(initial=0))
    if largest > _MAX_VALUE:
        raise ValueError(
            f"{type(estimator).__name__} takes absolute values of at most "
            f"{_MAX_VALUE:g}; X holds {largest:.3g}. Scale the features."
        )
    return X


def check_targets(
    estimator: BaseEstimator, X: Features, y: Any
) -> tuple[np.ndarray, np.ndarray]:
    """Validate y. Return the sorted classes, and each row's index into them."""
    name = type(estimator).__name__
    if y is None:
        raise ValueError(f"{name} requires y to be passed, but the target y is None.")
    check_local(y, name)
    # NumPy would turn a NaN in a list of strings into the class "nan".
    cells = np.array(y, object) if isinstance(y, list | tuple) else np.asarray(y)
    missing = np.argwhere(pd.isna(cells))
    if missing.size:
        raise ValueError(
            f"The label at position {missing[0, 0]} is missing (None or NaN). Drop the "
            "rows that have no label."
        )
    y = column_or_1d(exact_labels(y), warn=True)
    check_consistent_length(X, y)
    codes, classes = pd.factorize(y)
    if classes.dtype == object:
        if len({isinstance(label, str) for label in classes}) > 1:
            raise ValueError("y mixes strings and numbers. Convert it with str.")
        check_classification_targets(classes[:2])
    else:
        check_classification_targets(y)
    order = np.argsort(classes)
    return classes[order], np.argsort(order)[codes]


def exact_labels(y: Any) -> np.ndarray:
    """Convert labels to an array, keeping integers as integers.

    scikit-learn converts pandas' nullable integers to floats, and NumPy does the same
    for a list with a value that does not fit in int64. As floats, different large ids
    can become equal.
    """
    labels = np.asarray(y)
    if labels.dtype.kind in "fO":
        cells = np.array(y, object) if isinstance(y, list | tuple) else labels
        kind = pd.api.types.infer_dtype(cells.ravel(), skipna=False)
        if kind in ("integer", "boolean", "floating"):
            return (
                pd.Series(cells.ravel()).infer_objects().to_numpy().reshape(cells.shape)
            )
    return labels


def check_indexes(X: Any, y: Any, sample_weight: Any) -> None:
    """Raise if the arguments have different pandas indexes.

    X's index is not compared if an earlier Pipeline step replaced it with a default
    one.
    """
    other = pandas_index(sample_weight if pandas_index(y) is None else y)
    if other is not None and _has_lost_index(X, other):
        X = None
    check_same_index(X=X, y=y, sample_weight=sample_weight)


def _has_lost_index(X: Any, other: pd.Index) -> bool:
    """Check whether X had the index `other`, and a Pipeline step reset it.

    A sparse matrix has no index, so under ``set_output`` the step that follows a sparse
    step numbers its rows from 0. If `other` is a permutation of those numbers, either
    the data was shuffled as a whole, or y alone was reordered by mistake. The indexes
    cannot distinguish the two cases, so X then counts as having lost its index only if
    its column names were generated by a transformer.
    """
    index = pandas_index(X)
    if index is None or index.equals(other):
        return False
    if not index.equals(pd.RangeIndex(len(index))):
        return False
    is_permutation = index.isin(other.to_flat_index()).all()
    return not is_permutation or _has_generated_columns(X)


def _has_generated_columns(X: Any) -> bool:
    """Check for a column named after a transformer, such as "truncatedsvd0"."""
    prefixes, classes = set(), ClassNamePrefixFeaturesOutMixin.__subclasses__()
    while classes:
        transformer = classes.pop()
        prefixes.add(transformer.__name__.lower())
        classes += transformer.__subclasses__()
    # FeatureUnion and ColumnTransformer put "<step>__" in front.
    names = (str(column).split("__")[-1] for column in getattr(X, "columns", ()))
    return any(
        name[-1:].isdigit() and name.rstrip(digits) in prefixes for name in names
    )


def label_from_json(key: Any) -> Any:
    """Restore a number or boolean that JSON turned into a string key of a dict."""
    try:
        label = json.loads(key)
    except (TypeError, ValueError):
        return key
    return label if isinstance(label, int | float) else key


def check_weights(sample_weight: Any, n_samples: int) -> np.ndarray:
    """Validate `sample_weight`, and return a finite, non-negative weight per row."""
    if sample_weight is None:
        return np.ones(n_samples)
    check_local(sample_weight, "sample_weight")
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_samples, sample_weight)
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weights.shape != (n_samples,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}; expected ({n_samples},)."
        )
    if weights.min() < 0:
        raise ValueError(
            f"sample_weight is negative at position {np.argmax(weights < 0)}."
        )
    return weights


def drop_zero_weights(
    estimator: BaseEstimator,
    X: Features,
    classes: np.ndarray,
    codes: np.ndarray,
    weights: np.ndarray,
) -> tuple[Features, np.ndarray, np.ndarray, np.ndarray]:
    """Drop rows and classes of zero weight. Raise if fewer than two classes remain."""
    if not weights.any():
        raise ValueError("Every sample's weight is zero.")
    if not weights.all():
        kept = np.flatnonzero(weights)
        present, codes = np.unique(codes[kept], return_inverse=True)
        X, classes, weights = X[kept], classes[present], weights[kept]
    if len(classes) < 2:
        raise ValueError(
            f"{type(estimator).__name__} needs samples of at least two classes, but "
            f"there is only one class with any weight: {classes.tolist()[0]!r}."
        )
    return X, classes, codes, weights
