"""Kernel ridge regression, with its leave-one-out predictions in closed form.

The kernel is the sum of a Gaussian kernel on the raw embeddings, one on the smoothed
embeddings, and a linear kernel on the words. It is expanded on a bounded number of the
training rows, called landmarks (the Nyström method), so the time is linear in the
number of rows.
"""

import numpy as np
import scipy.sparse as sp
from scipy.linalg import cholesky, solve_triangular
from sklearn.utils import gen_batches

from sktextsem._core.sampling import evenly_spaced_rows
from sktextsem.classification._codebook._smoothing import Points

_PENALTY = 0.03
# The kernel falls by a factor of e for each step of this size in the cosine.
_WIDTH = 0.7
# The smoothed embeddings' part in the kernel. It is worth 4 points with 400 coded texts
# of Banking77. A larger part costs accuracy once there are thousands.
_SMOOTHED_SHARE = 0.3
# Words let the coded texts teach terms that the encoder does not know. That is worth 3
# points on the titles of StackOverflow.
_WORDS_WEIGHT = 0.1
# Keeps the system positive definite if two landmarks are equal.
_JITTER = 1e-5
_BLOCK_ROWS = 2_000


def evaluate_kernel(points: Points, landmarks: Points) -> np.ndarray:
    """Compute the kernel between each row and each landmark."""
    values = (points.tfidf @ landmarks.tfidf.T.astype(float) * _WORDS_WEIGHT).toarray()
    for rows, others, share in [
        (points.raw, landmarks.raw, 1 - _SMOOTHED_SHARE),
        (points.smoothed, landmarks.smoothed, _SMOOTHED_SHARE),
    ]:
        exponents = rows.astype(float) @ (others.T.astype(float) / _WIDTH)
        exponents += np.log(share) - 1 / _WIDTH
        values += np.exp(exponents, out=exponents)
    return values


class RidgeSolver:
    """The factorised regression on some rows, which can then be solved for any targets.

    The rows come in groups, such as the passages of a document, and a whole group is
    left out at a time. `indptr` has the first row of each group, and the end.

    Attributes
    ----------
    landmark_rows, landmarks : the positions of the landmarks, and their features.
    """

    def __init__(self, points: Points, indptr: np.ndarray, max_landmarks: int) -> None:
        self.landmark_rows = evenly_spaced_rows(len(points), max_landmarks)
        self.landmarks = points.take(self.landmark_rows)
        values = np.empty((len(points), len(self.landmark_rows)))
        blocks = list(gen_batches(len(values), _BLOCK_ROWS))
        system = np.diag(np.full(len(self.landmark_rows), _JITTER))
        for rows in blocks:
            values[rows] = evaluate_kernel(points.take(rows), self.landmarks)
            system += values[rows].T @ values[rows]
        self._factor = cholesky(
            system + _PENALTY * values[self.landmark_rows], lower=True
        )
        for rows in blocks:
            values[rows] = solve_triangular(self._factor, values[rows].T, lower=True).T
        # The hat matrix, which maps targets to fitted values, is whitened @ whitened.T.
        self._whitened = values
        self._inflation = _invert_blocks(self._whitened, indptr)

    def solve(self, targets: np.ndarray) -> np.ndarray:
        """Return the coefficients of the landmarks, for each column of `targets`."""
        return solve_triangular(self._factor.T, self._whitened.T @ targets)

    def leave_one_out(self, targets: np.ndarray) -> np.ndarray:
        """Predict each group's targets from those of the other groups."""
        residuals = targets - self._whitened @ (self._whitened.T @ targets)
        return targets - self._inflation @ residuals


def _invert_blocks(whitened: np.ndarray, indptr: np.ndarray) -> sp.csr_matrix:
    """Invert each group's diagonal block of the identity minus the hat matrix.

    That turns a group's residuals into those of a fit without the group.
    """
    sizes = np.diff(indptr)
    inverse = sp.csr_matrix((len(whitened), len(whitened)))
    for size in np.unique(sizes):
        rows = indptr[:-1][sizes == size, None] + np.arange(size)
        blocks = whitened[rows]
        blocks = np.linalg.inv(np.eye(size) - blocks @ blocks.transpose(0, 2, 1))
        cells = rows.repeat(size, axis=1).ravel(), np.tile(rows, size).ravel()
        inverse += sp.csr_matrix((blocks.ravel(), cells), shape=inverse.shape)
    return inverse
