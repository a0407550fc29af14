"""The solver that decomposes a matrix into a low-rank part, outliers and noise."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from sktextsem._core.matrices import drop_unused_columns
from sktextsem._core.progress import progress
from sktextsem._core.threads import Map, thread_map
from sktextsem.decomposition._low_rank import LowRank
from sktextsem.decomposition._penalties import PenaltySchedule, sample_nonzeros
from sktextsem.decomposition._subspace import (
    ShrunkMatrix,
    SubspaceIteration,
    multiply,
    orthonormalize,
)
from sktextsem.decomposition._thresholding import (
    evaluate_at_nonzeros,
    make_factor,
    remove_outliers,
)

# A random basis needs a few iterations to find the largest singular values.
_MIN_ITERATIONS = 5


class Decomposition(NamedTuple):
    """The solution: ``L = left @ basis.T``, and S as `outliers`.

    `basis` is orthonormal, and `spectrum` has L's singular values. `is_noiseless` means
    that X is exactly L + S.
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
    is_noiseless: bool

    @property
    def low_rank(self) -> LowRank:
        return LowRank(
            self.basis, self.spectrum, self.rank_penalty, self.sparse_penalty
        )


def decompose(
    X: sp.csr_matrix,
    rank_penalty: float | None,
    sparse_penalty: float | None,
    max_rank: int | None,
    tol: float,
    max_iter: int,
    seed: int,
    n_jobs: int | None,
    verbose: bool,
) -> Decomposition:
    """Minimise RobustPCA's objective. A penalty of None is estimated from the data."""
    if not X.nnz:
        left, basis = np.zeros((X.shape[0], 0)), np.zeros((X.shape[1], 0))
        penalties = rank_penalty or 1.0, sparse_penalty or 1.0
        return Decomposition(
            left, np.zeros(0), basis, X.copy(), *penalties, 0.0, 0, True, True
        )
    # L and S are zero in the empty rows and columns of X, so drop those. Transpose the
    # rest if it has more rows than columns, and rescale it so that squares do not
    # overflow.
    rows = np.flatnonzero(np.diff(X.indptr))
    columns, core = drop_unused_columns(X[rows])
    is_tall = len(rows) > len(columns)
    if is_tall:
        core = core.T.tocsr()
    sample = sample_nonzeros(core)
    unit = float(np.median(np.abs(core.data[sample])))
    core.data = core.data / unit
    given = (None if p is None else p / unit for p in (rank_penalty, sparse_penalty))
    schedule = PenaltySchedule(core, sample, *given)

    with thread_map(n_jobs) as run:
        subspace = SubspaceIteration(
            core.shape[0], max_rank or core.shape[0], np.random.default_rng(seed), run
        )
        low_rank, cleaned, n_iter, converged = _alternate(
            core, schedule, subspace, tol, max_iter, verbose, run
        )
        outliers = core - cleaned
        objective = (
            _squared_distance(cleaned, low_rank, run) / 2
            + schedule.rank * low_rank.spectrum.sum()
            + schedule.sparse * np.abs(outliers.data).sum()
        )

    # Undo the rescaling, the transposition and the removal of empty rows and columns.
    rank = np.count_nonzero(low_rank.spectrum > schedule.negligible)
    factors = low_rank.left[:, :rank], low_rank.right[:, :rank]
    row_factor, column_factor = factors[::-1] if is_tall else factors
    left, basis = np.zeros((X.shape[0], rank)), np.zeros((X.shape[1], rank))
    basis[columns] = orthonormal = orthonormalize(column_factor)[0]
    left[rows] = row_factor @ (column_factor.T @ orthonormal * unit)
    cells = (outliers.T if is_tall else outliers).tocoo()
    return Decomposition(
        left,
        low_rank.spectrum[:rank] * unit,
        basis,
        sp.csr_matrix(
            (cells.data * unit, (rows[cells.row], columns[cells.col])), X.shape
        ),
        rank_penalty if rank_penalty and converged else schedule.rank * unit,
        sparse_penalty if sparse_penalty and converged else schedule.sparse * unit,
        float(objective) * unit * unit,
        n_iter,
        converged,
        schedule.is_noiseless,
    )


def _alternate(
    X: sp.csr_matrix,
    penalties: PenaltySchedule,
    subspace: SubspaceIteration,
    tol: float,
    max_iter: int,
    verbose: bool,
    run: Map,
) -> tuple[ShrunkMatrix, sp.csr_matrix, int, bool]:
    """Alternate the updates of L and S. Return L, X - S, n_iter and `converged`.

    Shrinking the singular values of X - S and then thresholding X - L is a proximal
    gradient step in S. The iteration is therefore accelerated by Nesterov's momentum,
    which is reset to zero whenever a step overshoots.
    """
    data = np.clip(X.data, -penalties.sparse, penalties.sparse)
    cleaned = sp.csr_matrix((data, X.indices, X.indptr), shape=X.shape)
    momentum = sp.csr_matrix(X.shape)
    is_decreasing = True
    n_since_restart = 0
    step = np.linalg.norm(data) / 50
    tolerance = 0.0
    with progress("RobustPCA", None, verbose) as bar:
        for n_iter in range(1, max_iter + 1):
            # Update L. Momentum amplifies the error of the truncated SVD, so keep that
            # error below the size of the previous step.
            low_rank = subspace.shrink(
                cleaned + momentum, penalties.rank, max(step, tolerance) / 2
            )

            # Update the penalties, and then S.
            right = make_factor(low_rank.right)
            skip_below = (
                0.0 if penalties.needs_residual or is_decreasing else penalties.sparse
            )
            values = evaluate_at_nonzeros(X, low_rank.left, right, skip_below, run)
            is_decreasing = (
                is_decreasing
                and n_iter < max_iter
                and penalties.decrease(values, cleaned)
            )
            next_cleaned = remove_outliers(
                X, values, low_rank.left, right, penalties.sparse, run
            )
            change, cleaned = next_cleaned - cleaned, next_cleaned
            gradient = change - momentum
            bar.set_postfix(rank=len(low_rank.spectrum))
            bar.update()

            # Stop if converged, unless the final residual calls for lower penalties.
            step = np.linalg.norm(gradient.data)
            error = np.hypot(low_rank.error, step)
            tolerance = tol * _residual_norm(cleaned, low_rank, penalties.rank)
            if not is_decreasing and n_iter >= _MIN_ITERATIONS and error <= tolerance:
                is_decreasing = penalties.decrease(values, cleaned)
                if not is_decreasing:
                    return low_rank, cleaned, n_iter, True
            overshot = gradient.multiply(change).sum() <= 0
            n_since_restart = 0 if overshot else n_since_restart + 1
            momentum = change * (max(n_since_restart - 1, 0) / (n_since_restart + 2))
    return low_rank, cleaned, max_iter, False


def _residual_norm(
    cleaned: sp.csr_matrix, low_rank: ShrunkMatrix, threshold: float
) -> float:
    """Estimate the norm of X - L - S from the singular values of X - S and of L."""
    tail = cleaned.data @ cleaned.data - np.sum((low_rank.spectrum + threshold) ** 2)
    return float(np.sqrt(max(tail, 0) + len(low_rank.spectrum) * threshold**2))


def _squared_distance(
    cleaned: sp.csr_matrix, low_rank: ShrunkMatrix, run: Map
) -> float:
    """Compute the squared Frobenius norm of X - L - S."""
    inner = np.vdot(low_rank.left, multiply(cleaned, low_rank.right, run))
    squares = cleaned.data @ cleaned.data + low_rank.spectrum @ low_rank.spectrum
    return max(float(squares - 2 * inner), 0.0)
