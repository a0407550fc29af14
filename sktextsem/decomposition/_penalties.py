"""The two penalties, as they fall from a safe start to their final values."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator, eigsh

# Three standard deviations of normal noise, in units of its median size.
_OUTLIER = 3 * 1.4826
# The penalties fall no faster than L can follow.
_FASTEST_FALL = 0.85
_SMALLEST_FALL = 0.99
# Data without noise would send them to zero.
_LOWEST_NOISE = 1e-6
# The spectral norm is estimated from below, to within this share.
_NORM_TOL = 0.01
# So many of the noisiest rows, and of columns, are evened out; of few, this share.
# Each may then become a component, so the number bounds the cost.
_LOUDEST, _LOUDEST_SHARE = 30, 0.05
# The most cells that the noise is read from: their median is good to a percent.
_SAMPLE = 2**14


def typical_cells(X: sp.csr_matrix) -> np.ndarray:
    """Pick non-zeros, by position, so that no few rows or columns supply many.

    A cell's chance is inverse to the non-zeros of its row and of its column. One
    long text fills a single row, and a heap of like texts a few columns.
    """
    in_row = np.diff(X.indptr)
    chances = 1 / np.bincount(X.indices)[X.indices] / np.repeat(in_row, in_row)
    ends = np.cumsum(chances, out=chances)
    size = min(X.nnz, _SAMPLE)
    # Evenly spaced picks could all fall into one column of a dense matrix.
    offsets = np.random.default_rng(0).uniform(0.01, 0.99, size)
    return np.searchsorted(ends, (np.arange(size) + offsets) * (ends[-1] / size))


class Penalties:
    """Penalties for a wide matrix whose `typical` cells have a median size of one.

    None finds a penalty from the noise, which is the median size of the residual on
    those cells. A small given `sparse` penalty would let L move only that much in
    a step, so the two start higher, in proportion, and fall to the given values.
    """

    def __init__(
        self,
        X: sp.csr_matrix,
        typical: np.ndarray,
        rank: float | None,
        sparse: float | None,
    ) -> None:
        self._X, self._typical = X, typical
        self._given_rank, self._given_sparse = rank, sparse
        self._noise = 1.0
        self._boost = 1.0 if sparse is None else max(_OUTLIER / sparse, 1.0)
        self._noise_norm = np.inf
        if rank is None:
            random = np.random.default_rng(0)
            self._signs = random.choice(np.array([-1, 1], np.int8), X.nnz)
            self._stir = random.standard_normal(X.shape[0]) / np.sqrt(X.shape[0])
            self._direction = self._stir
            self._noise_norm = self._norm_as_noise(np.abs(X.data), 0.0, X)

    @property
    def reads_residual(self) -> bool:
        return self._given_rank is None or self._given_sparse is None

    @property
    def is_exact(self) -> bool:
        return self._noise * _SMALLEST_FALL <= _LOWEST_NOISE

    @property
    def negligible(self) -> float:
        """The singular value of L that is owed only to the floor under the noise."""
        return self.rank if self.is_exact and self._given_rank is None else 0.0

    @property
    def rank(self) -> float:
        if self._given_rank is None:
            return min(self._noise_norm, _highest_ratio(*self._X.shape) * self.sparse)
        return self._given_rank * self._boost

    @property
    def sparse(self) -> float:
        if self._given_sparse is None:
            return _OUTLIER * self._noise
        return self._given_sparse * self._boost

    def lower(self, values: np.ndarray, cleaned: sp.csr_matrix) -> bool:
        """Take a step, from L on the non-zeros and X - S. Tell if anything changed."""
        before = self._boost, self._noise, self._noise_norm
        self._boost = max(self._boost * _FASTEST_FALL, 1.0)
        if self.reads_residual:
            sizes = np.abs(self._X.data - values)
            median = float(np.median(sizes[self._typical]))
            self._noise = _towards(max(median, _LOWEST_NOISE), self._noise)
        if self._given_rank is None:
            norm = self._norm_as_noise(sizes, self._noise * (1 - median), cleaned)
            self._noise_norm = _towards(norm, self._noise_norm)
        return before != (self._boost, self._noise, self._noise_norm)

    def _norm_as_noise(
        self, sizes: np.ndarray, least: float, cleaned: sp.csr_matrix
    ) -> float:
        """Give the spectral norm of the clipped residual, under random signs.

        No cell counts as under `least`, which rises to the noise as the fit gets
        close. Where most cells fit exactly, the norm would otherwise be that of one
        outlier, and L would absorb it.
        """
        X = self._X
        data = np.clip(sizes, least, self.sparse) * self._signs
        if X.shape[0] == 1:
            return float(np.linalg.norm(data))
        noise = sp.csr_matrix((data, X.indices, X.indptr), shape=X.shape)
        if cleaned.nnz > X.nnz:  # some zeros are outliers, and so count too
            rows, columns = (cleaned.astype(bool) > X.astype(bool)).nonzero()
            signs = self._signs[(rows * np.int64(X.shape[1]) + columns) % X.nnz]
            noise += sp.csr_matrix((signs * self.sparse, (rows, columns)), X.shape)
        _even_out(noise)
        gram = LinearOperator(
            (X.shape[0],) * 2, matvec=lambda v: noise @ (v @ noise), dtype=float
        )
        square, direction = eigsh(
            gram, 1, v0=self._direction, ncv=min(X.shape[0], 6), tol=_NORM_TOL
        )
        # Unstirred, it would never leave a block that shares no row with the rest.
        self._direction = direction[:, 0] + self._stir / 2
        return float(np.sqrt(square[0] * (1 + _NORM_TOL)))


def _even_out(noise: sp.csr_matrix) -> None:
    """Scale the noisiest rows and columns down, in place, to the usual ones' norm.

    The spectral norm is at least that of any row or column, so one could set it.
    """
    squares = noise.data**2
    of_rows = np.add.reduceat(squares, noise.indptr[:-1])
    of_columns = np.bincount(noise.indices, squares)
    noise.data *= np.minimum(
        np.repeat(_factors(of_rows), np.diff(noise.indptr)),
        _factors(of_columns)[noise.indices],
    )


def _factors(squares: np.ndarray) -> np.ndarray:
    n_loudest = min(_LOUDEST, int(_LOUDEST_SHARE * len(squares)))
    most = np.sort(squares)[-1 - n_loudest] or squares.max()
    return np.sqrt(most / np.maximum(squares, most))


def _highest_ratio(n_rows: int, n_columns: int) -> float:
    """Give the most that the rank penalty may be, in units of the sparse one.

    Shrinking moves a cell of L by about ``rank penalty / sqrt(n_rows * n_columns)``,
    and some cells by ten times that. These must not become outliers. But the ratio
    has to stay above that of normal noise, a third of the sum of the roots.
    """
    a, b = np.sqrt([n_rows, n_columns])
    return float(max(a * b / 11, 0.375 * (a + b)))


def _towards(target: float, current: float) -> float:
    if target > _SMALLEST_FALL * current:
        return current
    return max(target, _FASTEST_FALL * current)
