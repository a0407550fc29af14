"""Truncated SVDs of sparse matrices, by subspace iteration."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from sktextsem._core.jit import REASSOCIATE, kernel, readonly
from sktextsem._core.limits import check_fits
from sktextsem._core.matrices import Rows, csr_arrays
from sktextsem._core.threads import Map, row_ranges, thread_map

# The number of multiplications in one thread's task, which takes a few hundredths of a
# second.
TASK_SIZE = 10**7
# The rounding error of a squared singular value, in units of machine epsilon times the
# largest squared singular value.
_ROUNDING = 40
_INITIAL_WIDTH = 16
_MAX_ITERATIONS = 10
# `count_directions` returns this number times a power of two, so that a search over
# n_components needs only a few different projections, which can be cached.
_MIN_DIRECTIONS = 64
# Extra directions beyond those asked for, because the last ones converge slowest.
_N_OVERSAMPLES = 10
_POWER_ITERATIONS = 5


class ShrunkMatrix(NamedTuple):
    """A matrix with soft-thresholded singular values, as ``left @ right.T``.

    `spectrum` has the singular values that remain positive after thresholding. Column k
    of each factor has the norm ``sqrt(spectrum[k])``. `error` estimates the Frobenius
    distance to the exact result.
    """

    left: np.ndarray
    right: np.ndarray
    spectrum: np.ndarray
    error: float


class SubspaceIteration:
    """Singular value thresholding of a matrix that changes little between calls.

    Each call continues Chebyshev-accelerated subspace iteration from the previous
    call's basis. The basis spans the left singular vectors, so the matrix should have
    no more rows than columns. The basis grows until it has a few more columns than the
    rank.
    """

    def __init__(
        self, n_rows: int, max_rank: int, random: np.random.Generator, run: Map
    ) -> None:
        self.max_rank = max_rank
        self.random = random
        self.run = run
        self.largest_square = 0.0
        start = random.standard_normal((n_rows, min(_INITIAL_WIDTH, n_rows)))
        self.basis = orthonormalize(start)[0]

    def shrink(
        self, A: sp.csr_matrix, threshold: float, tolerance: float
    ) -> ShrunkMatrix:
        """Soft-threshold A's singular values, to within the error `tolerance`."""
        self._choose_precision(A, threshold, tolerance)
        A = A.astype(self.basis.dtype, copy=False)
        transposed = A.T.tocsr()
        previous = np.zeros_like(self.basis)
        for iterations_left in reversed(range(_MAX_ITERATIONS)):
            projected = multiply(transposed, self.basis, self.run)
            image = multiply(A, projected, self.run)
            # Rayleigh-Ritz: `squares` estimates the squared singular values.
            squares, rotation = np.linalg.eigh(self.basis.T @ image)
            squares, rotation = np.maximum(squares[::-1], 0), rotation[:, ::-1].copy()
            vectors = self.basis @ rotation
            residuals = image @ rotation - vectors * squares
            rank, possible_rank, error = self._estimate_rank(
                squares, residuals, threshold
            )
            if len(squares) == A.shape[0]:
                error = 0.0
                break
            # The Chebyshev step damps the directions whose singular values are below
            # the smallest one in the basis.
            next_basis = residuals + vectors * (squares - squares[-1] / 2)
            next_basis -= previous @ (rotation * (squares[-1] / 4) ** 2)
            self.basis, inverse = orthonormalize(next_basis)
            added = self._widen(possible_rank, A.shape)
            if error <= tolerance or not iterations_left:
                break
            previous = np.pad(vectors @ inverse, [(0, 0), (0, added)])
        self.largest_square = float(squares[0])
        values = np.sqrt(squares[:rank], dtype=float)
        spectrum = values - threshold
        left = vectors[:, :rank] * np.sqrt(spectrum)
        rotation = rotation[:, :rank] * (np.sqrt(spectrum) / values)
        right = projected @ rotation.astype(projected.dtype)
        return ShrunkMatrix(left, right.astype(float, copy=False), spectrum, error)

    def _choose_precision(
        self, A: sp.csr_matrix, threshold: float, tolerance: float
    ) -> None:
        """Use float32, which is twice as fast, if its rounding error is negligible."""
        largest = self.largest_square or A.data @ A.data
        rounding = _ROUNDING * float(np.finfo(np.float32).eps) * largest
        is_accurate_enough = rounding < threshold * min(tolerance, threshold / 20)
        dtype = np.float32 if is_accurate_enough and A.nnz > 10**5 else np.float64
        if dtype != self.basis.dtype:
            self.basis = orthonormalize(self.basis.astype(dtype))[0]

    def _estimate_rank(
        self, squares: np.ndarray, residuals: np.ndarray, threshold: float
    ) -> tuple[int, int, float]:
        """Return the current rank, the rank that it may yet reach, and the error."""
        rounding = _ROUNDING * np.finfo(squares.dtype).eps * squares[0]
        cutoff = max(threshold**2, rounding)
        rank = min(int(np.count_nonzero(squares > cutoff)), self.max_rank)
        # An unconverged Ritz value may still rise by about the norm of its residual.
        error_bounds = np.maximum(
            np.sqrt(np.einsum("ij,ij->j", residuals, residuals)) - rounding, 0
        )
        candidates = np.flatnonzero(squares + error_bounds > cutoff)[: self.max_rank]
        upper_values = np.sqrt((squares + error_bounds)[candidates])
        error = np.linalg.norm(
            error_bounds[candidates] / upper_values * (1 - threshold / upper_values)
        )
        return rank, len(upper_values), np.inf if rank == len(squares) else float(error)

    def _widen(self, rank: int, shape: tuple[int, int]) -> int:
        """Add random columns if the basis has too few spare ones. Return how many."""
        width = self.basis.shape[1]
        n_spare = max(8, rank // 6)
        if rank + n_spare // 2 <= width:
            return 0
        wanted = min(2 * rank if rank == width else rank, self.max_rank) + n_spare
        wanted = min(wanted + -wanted % 8, shape[0])  # a multiple of the SIMD width
        check_fits(
            8 * wanted * (8 * shape[0] + 3 * shape[1]),
            f"RobustPCA of a {shape[0]:,} by {shape[1]:,} matrix at rank {rank:,}",
            "Set max_rank, or raise rank_penalty.",
        )
        new_columns = self.random.standard_normal(
            (shape[0], wanted - width), self.basis.dtype
        )
        for _ in range(2):  # one pass of Gram-Schmidt leaves rounding errors
            new_columns -= self.basis @ (self.basis.T @ new_columns)
        self.basis = np.hstack([self.basis, orthonormalize(new_columns)[0]])
        return wanted - width


def orthonormalize(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return an orthonormal basis Q, and the matrix T with ``Q = columns @ T``.

    Cholesky QR is several times as fast as Householder QR, but needs well-conditioned
    columns. For other columns, Householder QR is used and T is returned as zeros.
    """
    gram = columns.T @ columns
    norms = np.sqrt(np.diag(gram))
    if norms.all():
        try:
            inverse = np.linalg.inv(np.linalg.cholesky(gram / np.outer(norms, norms)))
        except np.linalg.LinAlgError:
            pass
        else:
            if np.abs(inverse).max(initial=0) < 10:
                inverse = (inverse / norms).T
                return columns @ inverse, inverse
    return np.linalg.qr(columns)[0], np.zeros_like(gram)


def multiply(A: sp.csr_matrix, dense: np.ndarray, run: Map) -> np.ndarray:
    """Compute ``A @ dense`` on threads, in A's precision."""
    rows, dense = csr_arrays(A, A.dtype), readonly(dense, A.dtype)
    product = np.empty((A.shape[0], dense.shape[1]), A.dtype)
    tasks = row_ranges(rows.indptr, TASK_SIZE / max(dense.shape[1], 8))
    run(lambda task: _multiply(rows, dense, product, *task), tasks)
    return product


@kernel(fastmath=REASSOCIATE)
def _multiply(
    rows: Rows, dense: np.ndarray, product: np.ndarray, start: int, stop: int
) -> None:
    """Fill the rows of `product` from `start` to `stop`, four non-zeros at a time."""
    indptr, indices, data = rows
    width = dense.shape[1]
    for i in range(start, stop):
        out = product[i]
        for k in range(width):
            out[k] = 0.0
        p, end = indptr[i], indptr[i + 1]
        while p + 4 <= end:
            a, b, c, d = data[p], data[p + 1], data[p + 2], data[p + 3]
            u, v = dense[indices[p]], dense[indices[p + 1]]
            w, x = dense[indices[p + 2]], dense[indices[p + 3]]
            for k in range(width):
                out[k] += a * u[k] + b * v[k] + c * w[k] + d * x[k]
            p += 4
        for q in range(p, end):
            a, u = data[q], dense[indices[q]]
            for k in range(width):
                out[k] += a * u[k]


def count_directions(n_components: int) -> int:
    """Return the number of leading directions to compute for `n_components`."""
    width = _MIN_DIRECTIONS
    while width < n_components + _N_OVERSAMPLES:
        width *= 2
    return width


def leading_directions(
    X: sp.csr_matrix, width: int, seed: int, n_jobs: int | None
) -> np.ndarray:
    """Find orthonormal columns that nearly span X's leading right singular vectors.

    This is the range finder of a randomized SVD.
    """
    width = min(width, *X.shape)
    if not X.nnz:
        return np.zeros((X.shape[1], 0))
    check_fits(
        40 * width * sum(X.shape),
        f"Finding {width:,} directions in a {X.shape[0]:,} by {X.shape[1]:,} matrix",
        "Ask for fewer components.",
    )
    X = X / np.abs(X.data).max()
    single = X.astype(np.float32)
    transposed = single.T.tocsr()
    left = np.random.default_rng(seed).standard_normal((X.shape[0], width), np.float32)
    with thread_map(n_jobs) as run:
        for _ in range(_POWER_ITERATIONS):
            right = orthonormalize(multiply(transposed, left, run))[0]
            left = orthonormalize(multiply(single, right, run))[0]
        # The last step is in float64, so that the result spans the rows exactly if
        # `width` is at least their rank.
        return orthonormalize(multiply(X.T.tocsr(), left, run))[0]
