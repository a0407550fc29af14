"""Validation of numeric input, and its conversion to a canonical form."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator
from sklearn.exceptions import DataConversionWarning
from sklearn.utils.validation import check_array, check_non_negative, validate_data

from sktextsem._core.documents import check_not_empty, is_documents
from sktextsem._core.jit import readonly
from sktextsem._core.partitions import check_local
from sktextsem._core.warnings import warn

MAX_COLUMNS = 2**31 - 1
#: As a `dtype`, this keeps float32 and converts everything else to float64.
FLOATS = [np.float64, np.float32]


class Rows(NamedTuple):
    """A CSR matrix for kernels: read-only int64 indptr, int32 indices, float data."""

    indptr: np.ndarray
    indices: np.ndarray
    data: np.ndarray


def csr_arrays(X: sp.csr_matrix, dtype: Any = np.float64) -> Rows:
    """View a canonical CSR matrix as `Rows`."""
    return Rows(
        readonly(X.indptr, np.int64),
        readonly(X.indices, np.int32),
        readonly(X.data, dtype),
    )


def canonical(X: Any) -> sp.csr_matrix:
    """Convert a sparse matrix to float64 CSR with sorted indices and no stored zeros.

    The result may share the caller's buffers, so it must not be written to.
    """
    if X.ndim != 2:
        raise ValueError(
            f"Expected a 2D matrix, got a {X.ndim}D sparse array. Reshape your data."
        )
    if X.dtype.kind == "c":
        raise ValueError("Complex data not supported.")
    if X.shape[1] > MAX_COLUMNS:
        raise ValueError(f"X has {X.shape[1]:,} columns; the limit is {MAX_COLUMNS:,}.")
    # SciPy's own conversions sum duplicates in place, and in a dtype that overflows.
    given = X
    if X.format in ("csr", "csc"):
        build = sp.csr_matrix if X.format == "csr" else sp.csc_matrix
        X = build((np.asarray(X.data, float), X.indices, X.indptr), shape=X.shape)
        X.check_format(full_check=True)
    else:
        X = X.tocoo()
        X = sp.coo_matrix((np.asarray(X.data, float), (X.row, X.col)), shape=X.shape)
    X = X.tocsr()
    if not (X.has_canonical_format and X.data.all()):
        X.indptr, X.indices = X.indptr.copy(), X.indices.copy()
        if given.dtype == np.float64:
            X.data = X.data.copy()
        X.sum_duplicates()
        X.eliminate_zeros()
    return X.sign() if given.dtype == bool else X


def used_columns(X: sp.csr_matrix) -> np.ndarray:
    """List the columns that have a stored value, in ascending order."""
    if X.nnz < X.shape[1]:  # avoid a mask that is longer than the data
        return np.unique(X.indices).astype(np.int64)
    is_used = np.zeros(X.shape[1], bool)
    is_used[X.indices] = True
    return np.flatnonzero(is_used)


def drop_unused_columns(
    X: sp.csr_matrix, keep: np.ndarray | None = None
) -> tuple[np.ndarray, sp.csr_matrix]:
    """Drop the empty columns, except those in `keep`, without copying the values.

    Returns the remaining columns, in ascending order, and ``X[:, columns]``.
    """
    if keep is not None and len(keep) == X.shape[1]:
        return keep, X
    columns = used_columns(X) if keep is None else np.union1d(keep, used_columns(X))
    if len(columns) == X.shape[1]:
        return columns, X
    if X.nnz < X.shape[1]:
        indices = np.searchsorted(columns, X.indices)
    else:
        positions = np.empty(X.shape[1], np.int32)
        positions[columns] = np.arange(len(columns))
        indices = positions[X.indices]
    shape = X.shape[0], len(columns)
    return columns, sp.csr_matrix((X.data, indices, X.indptr), shape)


def check_matrix(
    estimator: BaseEstimator, X: Any, *, reset: bool, **options: Any
) -> Any:
    """Validate finite numbers: a float64 array, or canonical CSR if X is sparse.

    With `reset`, the number and names of the columns are recorded on the estimator;
    otherwise they are checked against the recorded ones. `estimator` is None when the
    caller is a plain function. `options` are passed to scikit-learn's ``check_array``.
    """
    check_local(X, _name(estimator))
    if isinstance(X, list | tuple):
        check_not_empty(len(X))
    if _is_sparse_frame(X):
        if estimator is not None:
            validate_data(estimator, X, reset=reset, skip_check_array=True)
        return check_matrix(None, X.sparse.to_coo(), reset=reset, **options)
    if sp.issparse(X):
        X = canonical(X)
    elif is_documents(X):
        raise ValueError(
            f"{_name(estimator)} takes numbers, not strings. Put WordCounter or "
            "PretrainedEncoder before it in a Pipeline."
        )
    options = {"accept_sparse": "csr", "dtype": np.float64, **options}
    if estimator is None:
        return check_array(X, input_name="X", **options)
    return validate_data(estimator, X, reset=reset, **options)


def check_dense(
    estimator: BaseEstimator, X: Any, *, reset: bool, **options: Any
) -> np.ndarray:
    """Validate dense features as `check_matrix` does, and refuse sparse ones."""
    if sp.issparse(X) or _is_sparse_frame(X):
        raise TypeError(
            f"{_name(estimator)} needs dense features, but X is sparse. Reduce it "
            "first, for example with sklearn.decomposition.TruncatedSVD."
        )
    return check_matrix(estimator, X, reset=reset, **options)


def is_counts(X: Any) -> bool:
    """Check whether a validated X is sparse and holds non-negative whole numbers."""
    if not sp.issparse(X):
        return False
    pieces = np.array_split(X.data, X.nnz // 2**16 + 1)  # to limit temporary memory
    return all(np.array_equal(piece, np.abs(np.rint(piece))) for piece in pieces)


def check_counts(estimator: BaseEstimator, X: Any, *, reset: bool) -> sp.csr_matrix:
    """Validate word counts: canonical float64 CSR of whole, positive numbers."""
    X = sp.csr_matrix(check_matrix(estimator, X, reset=reset))
    check_non_negative(X, _name(estimator))
    if is_counts(X):
        return X
    warn(
        f"{_name(estimator)} takes counts, but X holds fractions. Each was rounded "
        "to the nearest whole number, at least 1. Use WordCounter, not tf-idf.",
        DataConversionWarning,
    )
    whole = np.maximum(np.rint(X.data), 1.0)
    return sp.csr_matrix((whole, X.indices, X.indptr), shape=X.shape)


def _is_sparse_frame(X: Any) -> bool:
    """Check for a pandas frame of sparse columns whose fill value is zero."""
    return (
        getattr(X, "ndim", None) == 2
        and hasattr(type(X), "sparse")
        and X.shape[1] > 0
        and all(getattr(dtype, "fill_value", None) == 0 for dtype in X.dtypes)
    )


def _name(estimator: BaseEstimator) -> str:
    return "This function" if estimator is None else type(estimator).__name__
