"""The check of features that both classifiers make."""

from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator

from sktextsem._core.matrices import check_matrix

Features: TypeAlias = np.ndarray | sp.csr_matrix

# Squares of larger values, summed over a corpus, would overflow.
_LARGEST = 1e100


def check_features(estimator: BaseEstimator, X: Any, *, reset: bool) -> Features:
    """Validate X: a float64 array or CSR matrix, whose squares are finite too."""
    X = check_matrix(estimator, X, reset=reset)
    values = X.data if sp.issparse(X) else X
    largest = max(values.max(initial=0), -values.min(initial=0))
    if largest > _LARGEST:
        raise ValueError(
            f"{type(estimator).__name__} takes values of at most {_LARGEST:g} in "
            f"size; X holds {largest:.3g}. Scale the features."
        )
    return X
