"""Choosing the two penalties from an estimate of the noise.

The estimate is robust: a small number of unusual rows cannot determine it.
"""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator, eigsh

from sktextsem._core.hashing import group_duplicates

# Three standard deviations of normal noise, in units of its median absolute value.
_OUTLIER_THRESHOLD = 3 * 1.4826
# Each step multiplies a penalty by a factor between these two values, or leaves it
# unchanged. If the penalties fell faster, the updates of L could not keep up.
_FASTEST_DECAY, _SLOWEST_DECAY = 0.85, 0.99
# The lower limit on the noise. Noiseless data would otherwise take the penalties to 0.
_MIN_NOISE = 1e-6
# The relative tolerance of the spectral norm, which is estimated from below.
_NORM_TOL = 0.01
# `_cap_norms` caps the norms of this number or this fraction of the rows, whichever is
# less, and likewise of the columns. Each capped row or column may then become a
# component of L, so _MAX_CAPPED bounds the extra cost.
_MAX_CAPPED, _MAX_CAPPED_FRACTION = 30, 0.05
# The noise is estimated from this many cells, whose median is accurate to about 1%.
_SAMPLE_SIZE = 2**14
# This limit has two uses. A row with more copies than this, such as an automatic reply,
# is fitted only once. And at most this many rows can count as oversized, because a
# larger number of them is a real group in the data.
_MAX_ATYPICAL_ROWS = 10
# A row is oversized if the sum of its absolute values is more than this many times the
# largest such sum that remains when the _MAX_ATYPICAL_ROWS largest are ignored.
_OVERSIZED_RATIO = 3
# With fewer rows than this, a typical row cannot be estimated, so all rows are fitted.
_MIN_ROWS = 100


def select_fitting_rows(X: sp.csr_matrix) -> np.ndarray:
    """Return a mask of the rows to fit, without those that would dominate the rest.

    It excludes oversized rows, and all but the first copy of a frequently repeated row.
    """
    # Hash the rows by a random projection, which works at any scale; `digest_rows` does
    # not, because it uses float32. One huge value can hide the differences in a row's
    # other cells, so rows with equal hashes are also compared cell by cell.
    keys = X @ np.random.default_rng(0).uniform(1, 2, X.shape[1])
    firsts, groups = group_duplicates(np.nan_to_num(keys))
    repeats = np.flatnonzero(np.bincount(groups)[groups] > _MAX_ATYPICAL_ROWS)
    is_selected = np.ones(X.shape[0], bool)
    is_selected[repeats] = (X[repeats] != X[firsts[groups[repeats]]]).getnnz(axis=1) > 0
    is_selected[firsts] = True
    if is_selected.sum() < _MIN_ROWS:
        return np.ones(X.shape[0], bool)
    totals = abs(X) @ np.ones(X.shape[1])
    typical_total = np.partition(totals, -1 - _MAX_ATYPICAL_ROWS)[
        -1 - _MAX_ATYPICAL_ROWS
    ]
    for row in np.flatnonzero(
        is_selected & (totals > _OVERSIZED_RATIO * typical_total)
    ):
        # Estimate the row's total from its median cell. If only a few cells are large,
        # they are outliers for S to absorb, and the row is kept.
        cells = np.abs(X.data[X.indptr[row] : X.indptr[row + 1]])
        is_selected[row] = (
            len(cells) * np.median(cells) <= _OVERSIZED_RATIO * typical_total
        )
    return is_selected


def sample_nonzeros(X: sp.csr_matrix) -> np.ndarray:
    """Sample positions in ``X.data``, giving less weight to full rows and columns.

    A cell's probability is inversely proportional to the numbers of non-zeros in its
    row and in its column. Otherwise one long text, or many similar texts, would fill
    the sample.
    """
    row_nnz = np.diff(X.indptr)
    weights = 1 / np.bincount(X.indices)[X.indices] / np.repeat(row_nnz, row_nnz)
    ends = np.cumsum(weights, out=weights)
    size = min(X.nnz, _SAMPLE_SIZE)
    # Stratified sampling. Evenly spaced picks could all fall into one column of a dense
    # matrix.
    offsets = np.random.default_rng(0).uniform(0.01, 0.99, size)
    return np.searchsorted(ends, (np.arange(size) + offsets) * (ends[-1] / size))


class PenaltySchedule:
    """The two penalties, which start high and decrease to their final values.

    X must have at least as many columns as rows, and be scaled so that its `sample`
    cells have a median absolute value of 1. `rank` and `sparse` are the two penalties.
    A penalty of None is estimated from the noise, which is the median absolute residual
    on the sampled cells.

    A step changes L by at most the sparse penalty, so a small sparse penalty would make
    the solver slow. If `sparse` is small, the given penalties are therefore multiplied
    by a common factor, which decreases to 1 (a continuation method).
    """

    def __init__(
        self,
        X: sp.csr_matrix,
        sample: np.ndarray,
        rank: float | None,
        sparse: float | None,
    ) -> None:
        self._X, self._sample = X, sample
        self._given_rank, self._given_sparse = rank, sparse
        self._noise = 1.0
        self._inflation = (
            1.0 if sparse is None else max(_OUTLIER_THRESHOLD / sparse, 1.0)
        )
        self._noise_norm = np.inf
        if rank is None:
            random = np.random.default_rng(0)
            self._signs = random.choice(np.array([-1, 1], np.int8), X.nnz)
            self._perturbation = random.standard_normal(X.shape[0]) / np.sqrt(
                X.shape[0]
            )
            self._direction = self._perturbation
            self._noise_norm = self._estimate_noise_norm(np.abs(X.data), 0.0, X)

    @property
    def needs_residual(self) -> bool:
        return self._given_rank is None or self._given_sparse is None

    @property
    def is_noiseless(self) -> bool:
        return self._noise * _SLOWEST_DECAY <= _MIN_NOISE

    @property
    def negligible(self) -> float:
        """The size up to which L's singular values are artefacts of `_MIN_NOISE`."""
        return self.rank if self.is_noiseless and self._given_rank is None else 0.0

    @property
    def rank(self) -> float:
        """The current rank penalty."""
        if self._given_rank is None:
            return min(
                self._noise_norm, _max_penalty_ratio(*self._X.shape) * self.sparse
            )
        return self._given_rank * self._inflation

    @property
    def sparse(self) -> float:
        """The current sparse penalty."""
        if self._given_sparse is None:
            return _OUTLIER_THRESHOLD * self._noise
        return self._given_sparse * self._inflation

    def decrease(self, values: np.ndarray, cleaned: sp.csr_matrix) -> bool:
        """Decrease the penalties by one step, and return whether they changed.

        `values` has L at the non-zeros of X, and `cleaned` is X - S.
        """
        before = self._inflation, self._noise, self._noise_norm
        self._inflation = max(self._inflation * _FASTEST_DECAY, 1.0)
        if self.needs_residual:
            sizes = np.abs(self._X.data - values)
            median = float(np.median(sizes[self._sample]))
            self._noise = _decay_towards(max(median, _MIN_NOISE), self._noise)
        if self._given_rank is None:
            norm = self._estimate_noise_norm(sizes, self._noise * (1 - median), cleaned)
            self._noise_norm = _decay_towards(norm, self._noise_norm)
        return before != (self._inflation, self._noise, self._noise_norm)

    def _estimate_noise_norm(
        self, sizes: np.ndarray, minimum: float, cleaned: sp.csr_matrix
    ) -> float:
        """Compute the spectral norm of the clipped residual, with random signs.

        The absolute residuals, `sizes`, are raised to at least `minimum`, which
        approaches the noise level as the residuals become small. Without this lower
        limit, if most cells fit exactly, the norm would be that of a single outlier,
        and L would absorb that outlier.
        """
        X = self._X
        data = np.clip(sizes, minimum, self.sparse) * self._signs
        if X.shape[0] == 1:
            return float(np.linalg.norm(data))
        noise = sp.csr_matrix((data, X.indices, X.indptr), shape=X.shape)
        if cleaned.nnz > X.nnz:  # some zeros are outliers, and so count too
            rows, columns = (cleaned.astype(bool) > X.astype(bool)).nonzero()
            signs = self._signs[(rows * np.int64(X.shape[1]) + columns) % X.nnz]
            noise += sp.csr_matrix((signs * self.sparse, (rows, columns)), X.shape)
        _cap_norms(noise)
        gram = LinearOperator(
            (X.shape[0],) * 2, matvec=lambda v: noise @ (v @ noise), dtype=float
        )
        square, direction = eigsh(
            gram, 1, v0=self._direction, ncv=min(X.shape[0], 6), tol=_NORM_TOL
        )
        # Start the next call from this eigenvector. Without the perturbation, the
        # vector could never leave one block of a block-diagonal matrix.
        self._direction = direction[:, 0] + self._perturbation / 2
        return float(np.sqrt(square[0] * (1 + _NORM_TOL)))


def _cap_norms(noise: sp.csr_matrix) -> None:
    """Scale the noisiest rows and columns down, in place, to the next largest norm.

    The spectral norm is at least the norm of any row or column, so a single one could
    otherwise determine it.
    """
    squares = noise.data**2
    row_squares = np.add.reduceat(squares, noise.indptr[:-1])
    column_squares = np.bincount(noise.indices, squares)
    noise.data *= np.minimum(
        np.repeat(_cap_factors(row_squares), np.diff(noise.indptr)),
        _cap_factors(column_squares)[noise.indices],
    )


def _cap_factors(squares: np.ndarray) -> np.ndarray:
    n_capped = min(_MAX_CAPPED, int(_MAX_CAPPED_FRACTION * len(squares)))
    cap = np.sort(squares)[-1 - n_capped] or squares.max()
    return np.sqrt(cap / np.maximum(squares, cap))


def _max_penalty_ratio(n_rows: int, n_columns: int) -> float:
    """Return the upper limit on the ratio of the rank penalty to the sparse penalty.

    Shrinking the singular values changes a typical cell of L by about ``rank penalty /
    sqrt(n_rows * n_columns)``, and some cells by ten times that. The limit keeps this
    change below the sparse penalty, so that those cells do not become outliers. But the
    limit must stay above the ratio that normally distributed noise gives, which is
    ``(sqrt(n_rows) + sqrt(n_columns)) / 3``.
    """
    a, b = np.sqrt([n_rows, n_columns])
    return float(max(a * b / 11, 0.375 * (a + b)))


def _decay_towards(target: float, current: float) -> float:
    if target > _SLOWEST_DECAY * current:
        return current
    return max(target, _FASTEST_DECAY * current)
