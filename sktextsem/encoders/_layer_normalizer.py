"""Layer normalisation of features."""

from typing import Any

import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags

from sktextsem._core.base import Estimator
from sktextsem._core.matrices import FLOATS, check_dense
from sktextsem._core.partitions import (
    dummy_row,
    is_partitioned,
    maps_partitions,
)


@maps_partitions
class LayerNormalizer(OneToOneFeatureMixin, TransformerMixin, Estimator):
    """Standardise each row to zero mean and unit variance.

    This normalisation suits max-pooled features, whose values are all large. The
    transformer is stateless, so ``transform`` works without ``fit``. A constant row
    becomes zeros. To scale columns instead, use
    :class:`~sklearn.preprocessing.StandardScaler`.

    Attributes
    ----------
    n_features_in_ : int
        The number of features seen by ``fit``.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X had string column names.

    Examples
    --------
    >>> from sktextsem import LayerNormalizer
    >>> LayerNormalizer().fit_transform([[1.0, 5.0], [3.0, 3.0]])
    array([[-1.,  1.],
           [ 0.,  0.]])
    """

    def fit(self, X: Any, y: Any = None) -> "LayerNormalizer":
        """Check the features and record their number.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Dense features.
        y : None
            Ignored.

        Returns
        -------
        self
            The normaliser.
        """
        if is_partitioned(X):
            X = dummy_row(X)
        check_dense(self, X, reset=True, dtype=FLOATS)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Normalise each row.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Dense features.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            The rows, as float32 if X is float32 and else as float64.
        """
        X = check_dense(self, X, reset=False, dtype=FLOATS)
        # Scaling by a power of two is exact, and keeps squares from overflowing.
        _, exponents = np.frexp(np.abs(X).max(axis=1, keepdims=True))
        rows = np.ldexp(X, -exponents)
        # Without this shift, rounding in the mean would turn a constant row into noise.
        rows -= rows[:, :1].copy()
        rows -= rows.mean(axis=1, keepdims=True)
        deviations = rows.std(axis=1, keepdims=True)
        rows /= np.where(deviations > 0, deviations, 1)
        return rows

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
