"""Matrices without their empty columns, so that unused width costs nothing."""

import numpy as np
import pandas as pd
import scipy.sparse as sp


def used_columns(X: sp.csr_matrix) -> np.ndarray:
    """List the columns that hold a value, in order."""
    return np.sort(pd.unique(X.indices)).astype(np.int64)


def narrowed(X: sp.csr_matrix, columns: np.ndarray) -> sp.csr_matrix:
    """Keep only these columns, which are in order and include all that are used."""
    if len(columns) == X.shape[1]:
        return X
    indices = pd.Index(columns).get_indexer(X.indices)
    return sp.csr_matrix((X.data, indices, X.indptr), (X.shape[0], len(columns)))


def widened(X: sp.csr_matrix, columns: np.ndarray, n_columns: int) -> sp.csr_matrix:
    """Undo `narrowed`."""
    return sp.csr_matrix(
        (X.data, columns[X.indices], X.indptr), (X.shape[0], n_columns)
    )


def spread(vectors: np.ndarray, columns: np.ndarray, n_columns: int) -> np.ndarray:
    """Put each row of `vectors` at its column's place, among rows of zeros."""
    full = np.zeros((n_columns, *vectors.shape[1:]))
    full[columns] = vectors
    return full
