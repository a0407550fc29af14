"""Classification by the nearest class mean."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.spatial.distance import cdist
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms

from sktextsem._core.groups import indicator_matrix
from sktextsem._core.limits import check_fits
from sktextsem._core.parameters import check_option
from sktextsem._core.partitions import partitionwise
from sktextsem.classification._base import (
    Features,
    ScoringClassifier,
    check_features,
    check_indexes,
    check_targets,
    check_weights,
    drop_zero_weights,
    exact_labels,
)

# A batch of dense distances with this many multiplications takes about 0.1 s, so Ctrl-C
# is handled promptly.
_MULTIPLICATIONS_PER_BATCH = 2**27


class NearestMean(ScoringClassifier):
    """Assign each row to the class whose mean is nearest.

    It has nothing to tune, learns in one pass, and can learn from a stream. Sparse
    input stays sparse. Where classes differ in spread, or depend on a few words,
    :class:`OvAMarginSVM` is more accurate.

    Parameters
    ----------
    metric : {"euclidean", "cosine"}, default="euclidean"
        The distance measure. ``"cosine"`` ignores a row's length, which suits
        word counts and tf-idf.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted. `fit` leaves out a class whose weights are all zero.
    centroids_ : ndarray of shape (n_classes, n_features)
        Each class's weighted mean.
    class_count_ : ndarray of shape (n_classes,)
        Each class's total weight: without `sample_weight`, its number of rows.
    n_features_in_ : int
        The number of features.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The names of the features, if X had string column names.

    See Also
    --------
    OvAMarginSVM : A linear support vector machine for each class.
    sklearn.neighbors.NearestCentroid : Also shrinks centroids, and takes priors.

    Examples
    --------
    >>> from sktextsem import NearestMean
    >>> X, y = [[10, 0], [1, 1]], ["a", "b"]
    >>> print(NearestMean().fit(X, y).predict([[1, 0]]))
    ['b']
    >>> print(NearestMean(metric="cosine").fit(X, y).predict([[1, 0]]))
    ['a']
    """

    def __init__(self, *, metric: str = "euclidean") -> None:
        self.metric = metric

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "NearestMean":
        """Compute each class's mean.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The features.
        y : array-like of shape (n_samples,)
            The labels, of at least two classes.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row.

        Returns
        -------
        self
        """
        self._check_metric()
        check_indexes(X, y, sample_weight)
        X = check_features(self, X, reset=True)
        X, classes, codes, weights = drop_zero_weights(
            self,
            X,
            *check_targets(self, X, y),
            check_weights(sample_weight, X.shape[0]),
        )
        self.class_count_ = np.bincount(codes, weights)
        self.centroids_ = _weighted_means(X, codes, weights, self.class_count_)
        self.classes_ = classes
        return self

    def partial_fit(
        self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None
    ) -> "NearestMean":
        """Add a batch of rows to the means.

        The result equals that of `fit` on all the batches together. A class is not
        predicted until a row of it has been seen.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The features.
        y : array-like of shape (n_samples,)
            The labels.
        classes : array-like of shape (n_classes,), default=None
            Every label that will occur. It is required in the first call.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row.

        Returns
        -------
        self
        """
        self._check_metric()
        check_indexes(X, y, sample_weight)
        is_first = not self.__sklearn_is_fitted__()
        classes = self._check_classes(classes, is_first)
        X = check_features(self, X, reset=is_first)
        labels, codes = check_targets(self, X, y)
        weights = check_weights(sample_weight, X.shape[0])
        codes = _encode_labels(labels, classes)[codes]
        before = np.zeros(len(classes)) if is_first else self.class_count_
        counts: np.ndarray = before + np.bincount(codes, weights, len(classes))
        if not counts.any():
            raise ValueError("Every sample's weight is zero.")
        divisors = np.where(counts > 0, counts, 1.0)
        centroids = _weighted_means(X, codes, weights, divisors)
        if not is_first:
            centroids += self.centroids_ * (before / divisors)[:, None]
        self.classes_, self.class_count_, self.centroids_ = classes, counts, centroids
        return self

    @partitionwise
    def decision_function(self, X: Any) -> np.ndarray:
        """Score how close each row is to each class mean.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The features.

        Returns
        -------
        ndarray of shape (n_samples, n_classes), or (n_samples,) for two classes
            The negated Euclidean distance, or the cosine similarity. The cosine is 0 if
            the row or the mean is all zeros. For two classes, the result is the second
            class's score minus the first's. A class that `partial_fit` has not yet seen
            scores minus infinity.
        """
        return self._checked_scores(X)

    def _scores(self, X: Features) -> np.ndarray:
        self._check_metric()
        score = _cosines if self.metric == "cosine" else _negated_distances
        scores = score(X, self.centroids_)
        scores[:, self.class_count_ == 0] = -np.inf
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def _check_metric(self) -> None:
        check_option("metric", self.metric, ["euclidean", "cosine"])

    def _check_classes(self, classes: Any, is_first: bool) -> np.ndarray:
        if classes is None:
            if is_first:
                raise ValueError(
                    "classes must be passed on the first call to partial_fit."
                )
            return self.classes_
        classes = np.unique(exact_labels(list(classes)))
        if len(classes) < 2:
            raise ValueError(f"classes must hold at least two labels; got {classes}.")
        if not (is_first or np.array_equal(classes, self.classes_)):
            raise ValueError(
                f"classes={classes} is not the same as on the last call to "
                f"partial_fit: {self.classes_}."
            )
        return classes


def _encode_labels(labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Return the index of each label in `classes`."""
    positions = {label: i for i, label in enumerate(classes.tolist())}
    unknown = [label for label in labels.tolist() if label not in positions]
    if unknown:
        raise ValueError(f"y holds {unknown[0]!r}, which is not in classes: {classes}.")
    return np.array([positions[label] for label in labels.tolist()])


def _weighted_means(
    X: Features, codes: np.ndarray, weights: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """Sum each class's weighted rows, and divide by `counts`.

    In `partial_fit`, `counts` includes the earlier batches, so the result is this
    batch's contribution to the means.
    """
    n_features = X.shape[1]
    check_fits(
        8 * len(counts) * n_features,
        f"Storing {len(counts):,} means of {n_features:,} features",
        "Use fewer features.",
    )
    if not isinstance(X, np.ndarray):
        # Build the means in Fortran order, so that ``X @ centroids.T`` does not have to
        # copy them.
        lengths = np.diff(X.indptr)
        cells = np.repeat(codes, lengths)
        cells += X.indices * np.int64(len(counts))
        values = np.repeat(weights, lengths)
        values *= X.data
        sums: np.ndarray = np.bincount(cells, values, len(counts) * n_features)
        sums = sums.astype(np.float64, copy=False).reshape(n_features, -1).T
    else:
        sums = indicator_matrix(codes, len(counts), weights) @ X
    sums /= counts[:, None]
    return sums


def _cosines(X: Features, centroids: np.ndarray) -> np.ndarray:
    scores = X @ centroids.T
    for norms in row_norms(X)[:, None], row_norms(centroids):
        scores /= np.where(norms > 0, norms, 1.0)
    return scores


def _negated_distances(X: Features, centroids: np.ndarray) -> np.ndarray:
    if sp.issparse(X):
        scores = X @ centroids.T
        scores *= -2
        scores += row_norms(centroids, squared=True)
        scores += row_norms(X, squared=True)[:, None]
        np.sqrt(np.maximum(scores, 0, out=scores), out=scores)
    else:
        # cdist subtracts the vectors before squaring, so it stays accurate for points
        # far from the origin.
        scores = np.empty((len(X), len(centroids)))
        centroids = np.ascontiguousarray(centroids)
        for rows in gen_batches(
            len(X), _MULTIPLICATIONS_PER_BATCH // centroids.size + 1
        ):
            cdist(X[rows], centroids, out=scores[rows])
    return np.negative(scores, out=scores)
