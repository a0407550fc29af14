"""The solver that splits a matrix into a low-rank part, outliers and noise."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from sktextsem._core.progress import progress
from sktextsem._core.threads import Map, thread_map
from sktextsem.decomposition._cells import factor_of, on_support, without_outliers
from sktextsem.decomposition._columns import narrowed, used_columns
from sktextsem.decomposition._low_rank import LowRank
from sktextsem.decomposition._penalties import Penalties, typical_cells
from sktextsem.decomposition._subspace import (
    Shrunk,
    Subspace,
    multiply,
    orthonormalize,
)

# A random basis says nothing of the largest singular values until it has turned.
_FEWEST_STEPS = 5


class Split(NamedTuple):
    """``L = left @ basis.T``, with L's singular values and an orthonormal basis.

    `is_exact` says that X has no noise: it is L and S alone.
    """

    left: np.ndarray
    spectrum: np.ndarray
    basis: np.ndarray
    outliers: sp.csr_matrix
    rank_penalty: float
    sparse_penalty: float
    objective: float
    n_iter: int
    converged: bool
    is_exact: bool

    @property
    def low_rank(self) -> LowRank:
        return LowRank(
            self.basis, self.spectrum, self.rank_penalty, self.sparse_penalty
        )


def split_matrix(
    X: sp.csr_matrix,
    rank_penalty: float | None,
    sparse_penalty: float | None,
    max_rank: int | None,
    tol: float,
    max_iter: int,
    seed: int,
    n_jobs: int | None,
    verbose: bool,
) -> Split:
    """Minimise RobustPCA's objective. A penalty of None is found from the data."""
    if not X.nnz:
        left, basis = np.zeros((X.shape[0], 0)), np.zeros((X.shape[1], 0))
        penalties = rank_penalty or 1.0, sparse_penalty or 1.0
        return Split(left, np.zeros(0), basis, X.copy(), *penalties, 0.0, 0, True, True)
    # L and S are zero in empty rows and columns. The rest is solved lying on its
    # long side, in units that keep squares far from overflow.
    rows, columns = np.flatnonzero(np.diff(X.indptr)), used_columns(X)
    core = narrowed(X[rows], columns)
    is_tall = len(rows) > len(columns)
    if is_tall:
        core = core.T.tocsr()
    typical = typical_cells(core)
    unit = float(np.median(np.abs(core.data[typical])))
    core.data = core.data / unit
    given = (None if p is None else p / unit for p in (rank_penalty, sparse_penalty))
    schedule = Penalties(core, typical, *given)
    with thread_map(n_jobs) as run:
        subspace = Subspace(
            core.shape[0], max_rank or core.shape[0], np.random.default_rng(seed), run
        )
        low, cleaned, n_iter, converged = _alternate(
            core, schedule, subspace, tol, max_iter, verbose, run
        )
        outliers = core - cleaned
        objective = (
            _squared_distance(cleaned, low, run) / 2
            + schedule.rank * low.spectrum.sum()
            + schedule.sparse * np.abs(outliers.data).sum()
        )
    rank = np.count_nonzero(low.spectrum > schedule.negligible)
    factors = low.left[:, :rank], low.right[:, :rank]
    of_rows, of_columns = factors[::-1] if is_tall else factors
    left, basis = np.zeros((X.shape[0], rank)), np.zeros((X.shape[1], rank))
    basis[columns] = orthonormal = orthonormalize(of_columns)[0]
    left[rows] = of_rows @ (of_columns.T @ orthonormal * unit)
    cells = (outliers.T if is_tall else outliers).tocoo()
    return Split(
        left,
        low.spectrum[:rank] * unit,
        basis,
        sp.csr_matrix(
            (cells.data * unit, (rows[cells.row], columns[cells.col])), X.shape
        ),
        rank_penalty if rank_penalty and converged else schedule.rank * unit,
        sparse_penalty if sparse_penalty and converged else schedule.sparse * unit,
        float(objective) * unit * unit,
        n_iter,
        converged,
        schedule.is_exact,
    )


def _alternate(
    X: sp.csr_matrix,
    penalties: Penalties,
    subspace: Subspace,
    tol: float,
    max_iter: int,
    verbose: bool,
    run: Map,
) -> tuple[Shrunk, sp.csr_matrix, int, bool]:
    """Give L, X - S, the number of steps, and whether they were enough.

    Shrinking the singular values of X - S and then thresholding X - L is a proximal
    gradient step in S, so it takes Nesterov's momentum, restarted when it overshoots.
    """
    data = np.clip(X.data, -penalties.sparse, penalties.sparse)
    cleaned = sp.csr_matrix((data, X.indices, X.indptr), shape=X.shape)
    push = sp.csr_matrix(X.shape)
    falling, streak, step, allowed = True, 0, np.linalg.norm(data) / 50, 0.0
    with progress("RobustPCA", None, verbose) as bar:
        for n_iter in range(1, max_iter + 1):
            # Momentum amplifies an error in L unless it is small beside the step.
            low = subspace.shrink(
                cleaned + push, penalties.rank, max(step, allowed) / 2
            )
            right = factor_of(low.right)
            slack = 0.0 if penalties.reads_residual or falling else penalties.sparse
            values = on_support(X, low.left, right, slack, run)
            falling = falling and n_iter < max_iter and penalties.lower(values, cleaned)
            following = without_outliers(
                X, values, low.left, right, penalties.sparse, run
            )
            change, cleaned = following - cleaned, following
            gradient = change - push
            bar.set_postfix(rank=len(low.spectrum))
            bar.update()

            step = np.linalg.norm(gradient.data)
            error = np.hypot(low.error, step)
            allowed = tol * _residual_norm(cleaned, low, penalties.rank)
            if not falling and n_iter >= _FEWEST_STEPS and error <= allowed:
                falling = penalties.lower(values, cleaned)
                if not falling:
                    return low, cleaned, n_iter, True
            streak = streak + 1 if gradient.multiply(change).sum() > 0 else 0
            push = change * (max(streak - 1, 0) / (streak + 2))
    return low, cleaned, max_iter, False


def _residual_norm(cleaned: sp.csr_matrix, low: Shrunk, threshold: float) -> float:
    """Estimate the norm of X - L - S, from the singular values that L leaves of it."""
    beyond = cleaned.data @ cleaned.data - np.sum((low.spectrum + threshold) ** 2)
    return float(np.sqrt(max(beyond, 0) + len(low.spectrum) * threshold**2))


def _squared_distance(cleaned: sp.csr_matrix, low: Shrunk, run: Map) -> float:
    inner = np.vdot(low.left, multiply(cleaned, low.right, run))
    squares = cleaned.data @ cleaned.data + low.spectrum @ low.spectrum
    return max(float(squares - 2 * inner), 0.0)
