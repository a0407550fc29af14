"""An orthonormal basis of sparse columns that is never stored as a dense matrix."""

import numpy as np
import scipy.sparse as sp
from scipy.linalg import solve_triangular
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms, safe_sparse_dot

_CELLS_PER_BLOCK = 2**21
# A column is redundant if the earlier ones leave less than this part of its squared
# length unexplained.
_TOLERANCE = 1e-10


class SparseBasis:
    """The Q of the QR decomposition of a constant and some sparse columns.

    Columns that follow from earlier ones are dropped. ``Q = design @ transform``, and
    it can be multiplied from either side with ``@``.

    Attributes
    ----------
    design : the constant, and the columns that were kept.
    transform : the inverse of R. Row i maps ``y @ Q`` to the least-squares coefficient
        of column i of `design`.
    """

    __array_ufunc__ = None  # makes ``array @ basis`` call `__rmatmul__`

    def __init__(self, columns: sp.csr_matrix) -> None:
        design = sp.hstack([np.ones((columns.shape[0], 1)), columns], "csr", float)
        triangle = _cholesky((design.T @ design).toarray())
        kept = np.flatnonzero(triangle.diagonal())
        self.design = design[:, kept]
        self.transform = solve_triangular(
            triangle[np.ix_(kept, kept)], np.eye(len(kept))
        )
        self.shape: tuple[int, int] = self.design.shape

    def __matmul__(self, right: np.ndarray) -> np.ndarray:
        return self.design @ (self.transform @ right)

    def __rmatmul__(self, left: np.ndarray | sp.csr_matrix) -> np.ndarray:
        return safe_sparse_dot(left, self.design, dense_output=True) @ self.transform

    def compute_leverages(self) -> np.ndarray:
        """Compute the squared length of each row."""
        n_rows, n_columns = self.shape
        blocks = gen_batches(n_rows, _CELLS_PER_BLOCK // n_columns)
        return np.concatenate(
            [row_norms(self.design[b] @ self.transform, squared=True) for b in blocks]
        )


def _cholesky(gram: np.ndarray) -> np.ndarray:
    """Compute the upper Cholesky factor, with a row of zeros for a redundant column."""
    triangle = np.zeros_like(gram)
    for i in range(len(gram)):
        row = gram[i, i:] - triangle[:i, i] @ triangle[:i, i:]
        if row[0] > _TOLERANCE * gram[i, i]:
            triangle[i, i:] = row / np.sqrt(row[0])
    return triangle
