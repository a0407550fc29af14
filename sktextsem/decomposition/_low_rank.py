"""Decomposing new rows under a fitted low-rank part.

Let V be L's orthonormal basis and s its singular values. A row x gets the coordinates u
that minimise ``huber(x - V u) + sum(ridge * u**2) / 2``, where ``ridge = rank_penalty /
s``. This has the same optimality conditions as the full robust PCA problem has for that
row, so for a training row it reproduces that row of L.

Because V is orthonormal, the zeros of x add nothing to the gradient unless they are
outliers. So only an active set of `cells` is visited: the non-zeros, and the zeros that
are outliers.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from sklearn.exceptions import ConvergenceWarning

from sktextsem._core.jit import kernel, readonly
from sktextsem._core.matrices import Rows, csr_arrays
from sktextsem._core.threads import Map, row_ranges, thread_map
from sktextsem._core.warnings import warn
from sktextsem.decomposition._subspace import TASK_SIZE
from sktextsem.decomposition._thresholding import (
    Factor,
    dot,
    evaluate_at_nonzeros,
    make_factor,
    remove_outliers,
)

_MAX_STEPS = 500


class LowRank(NamedTuple):
    """A fitted L: its orthonormal basis V, its singular values, and the penalties."""

    basis: np.ndarray
    spectrum: np.ndarray
    rank_penalty: float
    sparse_penalty: float

    def project(
        self, X: sp.csr_matrix, n_jobs: int | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the coordinates of X's rows of L, and the row norms of X - S."""
        with thread_map(n_jobs) as run:
            coordinates, norms = _project_rows(X, *self, run)
        if n_unsolved := np.isnan(norms).sum():
            warn(
                f"The decomposition of {n_unsolved} rows did not converge. Fit with a "
                "larger sparse_penalty.",
                ConvergenceWarning,
            )
        return coordinates, norms

    def clean(
        self, X: sp.csr_matrix, coordinates: np.ndarray, n_jobs: int | None
    ) -> sp.csr_matrix:
        """Return X - S, given the coordinates from `project`."""
        roots, threshold = np.sqrt(self.spectrum), self.sparse_penalty
        left, right = coordinates / roots, make_factor(self.basis * roots)
        with thread_map(n_jobs) as run:
            values = evaluate_at_nonzeros(X, left, right, threshold, run)
            return remove_outliers(X, values, left, right, threshold, run)


def _project_rows(
    X: sp.csr_matrix,
    basis: np.ndarray,
    spectrum: np.ndarray,
    rank_penalty: float,
    threshold: float,
    run: Map,
) -> tuple[np.ndarray, np.ndarray]:
    """Compute each row's u, and the norm of its row of X - S (NaN if unconverged)."""
    rank = len(spectrum)
    coordinates, norms = np.zeros((X.shape[0], rank)), np.zeros(X.shape[0])
    if rank:
        # Rescale by the threshold or by L's norm, so that squares do not overflow.
        unit = min(threshold, spectrum[0])
        indptr, indices, data = csr_arrays(X)
        rows = Rows(indptr, indices, readonly(data / unit))
        ridge = readonly(np.maximum(rank_penalty / spectrum, 1e-12))
        model = make_factor(basis, 1 / ridge), ridge, threshold / unit
        tasks = row_ranges(indptr, TASK_SIZE / (rank * (rank + 20)))
        run(lambda task: _solve_rows(rows, *model, coordinates, norms, *task), tasks)
        coordinates *= unit
        norms *= unit
    return coordinates, norms


@kernel
def _solve_rows(
    rows: Rows,
    basis: Factor,
    ridge: np.ndarray,
    threshold: float,
    coordinates: np.ndarray,
    norms: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Fill `coordinates` and `norms` for the rows from `start` to `stop`.

    Each row is solved on its active cells. Any zeros that turn out to be outliers are
    added to them, and the row is solved again.
    """
    indptr, indices, data = rows
    V = basis.vectors
    cells, x = np.empty(len(V), np.int64), np.empty(len(V))
    last_row_with = np.full(len(V), -1)
    for i in range(start, stop):
        u, size, n_solved = coordinates[i], 0, 0
        for p in range(indptr[i], indptr[i + 1]):
            cells[size], x[size] = indices[p], data[p]
            last_row_with[indices[p]] = i
            size += 1
        while n_solved < size:
            norms[i] = _minimize(V, cells[:size], x[:size], ridge, threshold, u)
            n_solved, square = size, 0.0
            for k in range(len(u)):
                square += ridge[k] * u[k] ** 2
            for j in basis.by_descending_norm:
                if square * basis.norms[j] ** 2 <= threshold**2:
                    break
                if last_row_with[j] != i and abs(dot(V[j], u)) > threshold:
                    cells[size], x[size], last_row_with[j] = j, 0.0, i
                    size += 1


@kernel
def _minimize(
    V: np.ndarray,
    cells: np.ndarray,
    x: np.ndarray,
    ridge: np.ndarray,
    threshold: float,
    u: np.ndarray,
) -> float:
    """Minimise over u in place, by Newton's method. Return the row's norm in X - S.

    An outlier adds no curvature to the Huber loss, which gives poor Newton steps far
    from the minimum. So each outlier starts with the curvature that iteratively
    reweighted least squares would give it, and `damping` reduces that curvature towards
    zero at each step. Returns NaN if the method does not converge.
    """
    rank, size = len(u), len(cells)
    descent, step = np.empty(rank), np.empty(rank)
    fitted, slopes, lost_curvature = np.empty(size), np.empty(size), np.empty(size)
    damping = 1.0
    for _ in range(_MAX_STEPS):
        square = 0.0
        for k in range(rank):
            descent[k] = -(1 + ridge[k]) * u[k]
        for c in range(size):
            v = V[cells[c]]
            fitted[c] = dot(v, u)
            cleaned = min(max(x[c], fitted[c] - threshold), fitted[c] + threshold)
            _axpy(descent, cleaned, v)
            square += cleaned**2
            residual = abs(x[c] - fitted[c])
            lost_curvature[c] = (
                1 - damping * threshold / residual if residual > threshold else 0.0
            )
        if dot(descent, descent) <= 1e-24 * square:
            return np.sqrt(square)
        _solve_newton_step(V, cells, lost_curvature, ridge, descent, step)
        for c in range(size):
            slopes[c] = dot(V[cells[c]], step)
        _axpy(u, _line_search(x, fitted, slopes, ridge, threshold, u, step), step)
        damping *= 0.3
    return np.nan


@kernel
def _solve_newton_step(
    V: np.ndarray,
    cells: np.ndarray,
    lost_curvature: np.ndarray,
    ridge: np.ndarray,
    residual: np.ndarray,
    step: np.ndarray,
) -> None:
    """Fill `step` with the Newton step, by preconditioned conjugate gradients.

    The system is ``(1 + ridge - V.T @ diag(lost_curvature) @ V) @ step = residual``.
    With n outliers, solving it takes at most n + 1 iterations. Overwrites `residual`.
    """
    rank = len(step)
    direction, image = np.zeros(rank), np.empty(rank)
    for k in range(rank):
        step[k] = 0.0
    first = last = 0.0
    for count in range(2 * rank):
        size = 0.0
        for k in range(rank):
            size += residual[k] ** 2 / (1 + ridge[k])
        if count == 0:
            first = last = size
        if size <= 1e-12 * first:
            return
        for k in range(rank):
            direction[k] = residual[k] / (1 + ridge[k]) + size / last * direction[k]
            image[k] = (1 + ridge[k]) * direction[k]
        for c in range(len(cells)):
            if lost_curvature[c]:
                v = V[cells[c]]
                _axpy(image, -lost_curvature[c] * dot(v, direction), v)
        length, last = size / dot(direction, image), size
        _axpy(step, length, direction)
        _axpy(residual, -length, image)


@kernel
def _line_search(
    x: np.ndarray,
    fitted: np.ndarray,
    slopes: np.ndarray,
    ridge: np.ndarray,
    threshold: float,
    u: np.ndarray,
    step: np.ndarray,
) -> float:
    """Find the optimal step length, as the root of a piecewise linear derivative."""
    at_zero = curvature = 0.0
    for k in range(len(u)):
        at_zero += (1 + ridge[k]) * u[k] * step[k]
        curvature += (1 + ridge[k]) * step[k] ** 2
    low, high, length = 0.0, np.inf, 1.0
    for _ in range(60):
        slope, second_derivative = at_zero + length * curvature, curvature
        for c in range(len(x)):
            value = fitted[c] + length * slopes[c]
            slope -= slopes[c] * min(max(x[c], value - threshold), value + threshold)
            if abs(x[c] - value) > threshold:
                second_derivative -= slopes[c] ** 2
        if slope > 0:
            high = length
        else:
            low = length
        guess = length - slope / second_derivative
        if abs(guess - length) <= 1e-9 * length or high - low <= 1e-9 * length:
            break
        length = guess if low < guess < high else min((low + high) / 2, 2 * length)
    return length


@kernel(inline="always")
def _axpy(total: np.ndarray, factor: float, vector: np.ndarray) -> None:
    for k in range(len(total)):
        total[k] += factor * vector[k]
