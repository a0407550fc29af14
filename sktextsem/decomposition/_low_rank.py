"""A fitted low-rank part, applied to any rows."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from sklearn.exceptions import ConvergenceWarning

from sktextsem._core.threads import thread_map
from sktextsem._core.warnings import warn
from sktextsem.decomposition._cells import factor_of, on_support, without_outliers
from sktextsem.decomposition._new_rows import place_rows


class LowRank(NamedTuple):
    """L's orthonormal basis, with a row for each column of X, and its penalties."""

    basis: np.ndarray
    spectrum: np.ndarray
    rank_penalty: float
    sparse_penalty: float

    def place(
        self, X: sp.csr_matrix, n_jobs: int | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give X's rows of L, in the basis, and the row norms of X - S."""
        with thread_map(n_jobs) as run:
            coordinates, norms = place_rows(X, *self, run)
        if n_unsolved := np.isnan(norms).sum():
            warn(
                f"The split of {n_unsolved} rows did not converge. Fit with a larger "
                "sparse_penalty.",
                ConvergenceWarning,
            )
        return coordinates, norms

    def clean(
        self, X: sp.csr_matrix, coordinates: np.ndarray, n_jobs: int | None
    ) -> sp.csr_matrix:
        """Give X - S, from X's rows of L."""
        roots, threshold = np.sqrt(self.spectrum), self.sparse_penalty
        left, right = coordinates / roots, factor_of(self.basis * roots)
        with thread_map(n_jobs) as run:
            values = on_support(X, left, right, threshold, run)
            return without_outliers(X, values, left, right, threshold, run)
