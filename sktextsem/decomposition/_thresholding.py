"""The update of S: soft-thresholding X - L, without making L dense.

L is given as ``left @ right.T``. By the Cauchy-Schwarz inequality, ``|L[i, j]|`` is at
most the norm of ``left[i]`` times the norm of ``right[j]``. This bound shows that
nearly all of X's zeros cannot be outliers, so they are never visited.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from sktextsem._core.jit import REASSOCIATE, kernel, readonly
from sktextsem._core.limits import check_fits
from sktextsem._core.matrices import Rows, csr_arrays
from sktextsem._core.threads import Map, row_ranges
from sktextsem.decomposition._subspace import TASK_SIZE


class Factor(NamedTuple):
    """L's right factor, with a vector for each column of L, and the vectors' norms."""

    vectors: np.ndarray
    norms: np.ndarray
    by_descending_norm: np.ndarray


def make_factor(vectors: np.ndarray, weights: np.ndarray | None = None) -> Factor:
    """Compute and sort the vectors' norms. `weights` scale the squared coordinates."""
    weights = np.ones(vectors.shape[1]) if weights is None else weights
    norms = np.sqrt(np.einsum("ij,ij,j->i", vectors, vectors, weights))
    return Factor(
        readonly(vectors), readonly(norms), readonly(np.argsort(-norms), np.int64)
    )


def evaluate_at_nonzeros(
    X: sp.csr_matrix, left: np.ndarray, right: Factor, skip_below: float, run: Map
) -> np.ndarray:
    """Compute L at the non-zeros of X.

    Where the Cauchy-Schwarz bound proves that ``|X - L| < skip_below``, L is not
    computed, and X's own value is returned instead. With a threshold of `skip_below`,
    both values show that the cell is not an outlier.
    """
    rows, left, values = csr_arrays(X), readonly(left), np.empty(X.nnz)
    tasks = row_ranges(rows.indptr, TASK_SIZE / max(left.shape[1], 8))
    run(
        lambda task: _evaluate_at_nonzeros(
            rows, left, right, skip_below, values, *task
        ),
        tasks,
    )
    return values


def remove_outliers(
    X: sp.csr_matrix,
    values: np.ndarray,
    left: np.ndarray,
    right: Factor,
    threshold: float,
    run: Map,
) -> sp.csr_matrix:
    """Return X - S, which is X clipped to within `threshold` of L.

    `values` has L at the non-zeros of X. Clipping, unlike subtracting S, loses no
    precision however large an outlier is.
    """
    data = np.clip(X.data, values - threshold, values + threshold)
    cleaned = sp.csr_matrix((data, X.indices, X.indptr), shape=X.shape)
    rows, left = csr_arrays(X), readonly(left)
    # A zero of X is an outlier if |L| exceeds the threshold there. In each row, that is
    # possible only in the `n_candidates` columns of largest norm.
    with np.errstate(divide="ignore", over="ignore"):
        min_norms = threshold / np.linalg.norm(left, axis=1)
    n_candidates = np.searchsorted(-right.norms[right.by_descending_norm], -min_norms)
    n_candidates[np.diff(X.indptr) == X.shape[1]] = 0
    if not n_candidates.any():
        return cleaned
    offsets = np.concatenate([[0], np.cumsum(n_candidates)])
    sizes = []

    def search(task: tuple[int, int]) -> sp.csr_matrix:
        start, stop = task
        capacity = offsets[stop] - offsets[start]
        found = Rows(
            np.zeros(stop - start + 1, np.int64),
            np.empty(capacity, np.int32),
            np.empty(capacity),
        )
        _find_outliers_at_zeros(
            rows, left, right, n_candidates, threshold, found, start, stop
        )
        size = found.indptr[-1]
        sizes.append(size)
        check_fits(
            80 * sum(sizes),
            f"RobustPCA with over {sum(sizes):,} outliers",
            "Raise sparse_penalty.",
        )
        parts = found.data[:size].copy(), found.indices[:size].copy(), found.indptr
        return sp.csr_matrix(parts, shape=(stop - start, X.shape[1])).sorted_indices()

    blocks = run(search, row_ranges(offsets, TASK_SIZE / max(left.shape[1], 8)))
    return cleaned + sp.vstack(blocks, format="csr") if any(sizes) else cleaned


@kernel(fastmath=REASSOCIATE)
def dot(a: np.ndarray, b: np.ndarray) -> float:
    """Compute the inner product, without the overhead of a BLAS call."""
    total = 0.0
    for k in range(len(a)):
        total += a[k] * b[k]
    return total


@kernel
def _evaluate_at_nonzeros(
    rows: Rows,
    left: np.ndarray,
    right: Factor,
    skip_below: float,
    values: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Fill `values` for the rows from start to stop."""
    indptr, indices, data = rows
    vectors, norms, _ = right
    for i in range(start, stop):
        row = left[i]
        norm = np.sqrt(dot(row, row))
        for p in range(indptr[i], indptr[i + 1]):
            j = indices[p]
            if abs(data[p]) + norm * norms[j] < skip_below:
                values[p] = data[p]
            else:
                values[p] = dot(row, vectors[j])


@kernel
def _find_outliers_at_zeros(
    rows: Rows,
    left: np.ndarray,
    right: Factor,
    n_candidates: np.ndarray,
    threshold: float,
    found: Rows,
    start: int,
    stop: int,
) -> None:
    """Fill `found` with the non-zeros of X - S that lie where X is zero.

    Row i is searched only in the ``n_candidates[i]`` columns of largest norm.
    """
    indptr, indices, _ = rows
    vectors, _, by_descending_norm = right
    last_row_with = np.full(len(vectors), -1)
    size = 0
    for i in range(start, stop):
        row = left[i]
        if n_candidates[i]:
            for p in range(indptr[i], indptr[i + 1]):
                last_row_with[indices[p]] = i
        for position in range(n_candidates[i]):
            j = by_descending_norm[position]
            if last_row_with[j] != i:
                value = dot(row, vectors[j])
                if abs(value) > threshold:
                    found.indices[size] = j
                    found.data[size] = value - np.copysign(threshold, value)
                    size += 1
        found.indptr[i - start + 1] = size
