"""The RobustPCA estimator."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.extmath import row_norms
from sklearn.utils.validation import check_array, check_is_fitted, check_memory

from sktextsem import __version__
from sktextsem._core.base import Estimator
from sktextsem._core.limits import check_fits
from sktextsem._core.matrices import check_matrix
from sktextsem._core.parameters import (
    check_integer,
    check_number,
    check_option,
    draw_seed,
)
from sktextsem._core.partitions import partitionwise
from sktextsem._core.threads import count_threads, thread_map
from sktextsem.decomposition._cells import factor_of, on_support, without_outliers
from sktextsem.decomposition._new_rows import place_rows
from sktextsem.decomposition._split import Split, split_matrix

# A row of L this much smaller than its row of X - S is within the solver's error.
_NO_MASS = 1e-4


class RobustPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """Principal components of a matrix, without its outlying cells.

    Finds the low-rank L and the sparse S that minimise::

        0.5 * ||X - L - S||_F^2 + rank_penalty * ||L||_* + sparse_penalty * ||S||_1

    and then takes the centred PCA of L. A sparse X is never made dense. See
    :doc:`/guide/robust_pca`.

    Parameters
    ----------
    n_components : int or None, default=None
        The number of components. None keeps the rank of the scaled, centred L, at
        least 1. Components beyond that rank are zero, with a warning.
    rank_penalty : float or "auto", default="auto"
        What each singular value is shrunk by, in X's units: larger gives a lower
        rank. ``"auto"`` takes the largest that the noise alone would have.
    sparse_penalty : float or "auto", default="auto"
        How far from L a cell may lie before it is an outlier, in X's units.
        ``"auto"`` takes three robust standard deviations of the noise.
    row_norm : {"sum", "l2"} or None, default=None
        Scale L's rows before the PCA: ``"sum"`` turns counts into frequencies.
    max_rank : int or None, default=None
        The highest rank of L, which bounds time and memory.
    memory : str, path, joblib.Memory or None, default=None
        A folder that keeps the split of each X. It does not depend on
        `n_components` or `row_norm`, so a search over them solves each fold once.
    tol : float, default=1e-4
        Stop when a step's error is this share of the norm of ``X - L - S``.
    max_iter : int, default=1000
        The most steps.
    n_jobs : int or None, default=None
        Threads for the passes over X. None is one, and -1 one for each core.
    random_state : int, RandomState or None, default=None
        Seeds the solver's start, which matters little, as the problem is convex.
        None takes a fixed start.
    verbose : bool, default=False
        Show progress.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The principal axes of the scaled L.
    singular_values_ : ndarray of shape (n_components,)
        The singular values of the scaled, centred L.
    explained_variance_ratio_ : ndarray of shape (n_components,)
        Each component's share of the variance of the scaled L.
    mean_ : ndarray of shape (n_features,)
        The mean row of the scaled L.
    rank_ : int
        The rank of L.
    rank_penalty_ : float
        The rank penalty that was used.
    sparse_penalty_ : float
        The sparse penalty that was used.
    objective_ : float
        The objective at the solution.
    n_iter_ : int
        The number of steps.
    sparse_ : sparse matrix of shape (n_samples, n_features)
        S, the training rows' outliers.
    low_rank_factors_ : tuple of two ndarrays
        ``(left, right)``, with ``L = left @ right`` and orthonormal rows in `right`.
    n_features_in_ : int
        The number of columns of X.
    feature_names_in_ : ndarray of str
        The names of X's columns, where it had any.

    See Also
    --------
    sklearn.decomposition.PCA : Quicker, and as good where no cell is an outlier.
    sktextsem.inspection.outlier_words : The words in S.

    Examples
    --------
    >>> import numpy as np
    >>> from sktextsem import RobustPCA
    >>> X = np.outer(np.arange(1.0, 11), np.ones(10))
    >>> X[2, 5] += 40
    >>> model = RobustPCA().fit(X)
    >>> model.rank_, round(float(model.sparse_[2, 5]), 2)
    (1, 40.0)
    """

    __theme_family__ = "components"

    def __init__(
        self,
        n_components: int | None = None,
        *,
        rank_penalty: float | str = "auto",
        sparse_penalty: float | str = "auto",
        row_norm: str | None = None,
        max_rank: int | None = None,
        memory: Any = None,
        tol: float = 1e-4,
        max_iter: int = 1000,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.rank_penalty = rank_penalty
        self.sparse_penalty = sparse_penalty
        self.row_norm = row_norm
        self.max_rank = max_rank
        self.memory = memory
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> "RobustPCA":
        """Split X, and find the components of its low-rank part.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Word counts, or any numbers.
        y : None
            Ignored.

        Returns
        -------
        self : RobustPCA
            The fitted model.
        """
        self._check_parameters()
        X = sp.csr_matrix(check_matrix(self, X, reset=True))
        check_fits(
            8 * (self.n_components or 1) * sum(X.shape),
            f"RobustPCA of {X.shape[1]:,} columns and {self.n_components} components",
            "Ask for fewer components.",
        )
        split = self._split(X)
        self.low_rank_factors_ = split.left, split.basis.T
        self.sparse_ = split.outliers
        self.rank_ = len(split.spectrum)
        self.rank_penalty_ = split.rank_penalty
        self.sparse_penalty_ = split.sparse_penalty
        self.objective_ = split.objective
        self.n_iter_ = split.n_iter
        self._spectrum = split.spectrum
        self._fit_axes(self._scale(split.left, row_norms(X - split.outliers)))
        return self

    @partitionwise
    def transform(self, X: Any) -> np.ndarray:
        """Split each row as the training rows were, and score its low-rank part.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Any rows.

        Returns
        -------
        scores : ndarray of shape (n_samples, n_components)
            The score on each component.
        """
        _, coordinates, norms = self._place(X)
        return (self._scale(coordinates, norms) - self._centre) @ self._axes.T

    @partitionwise
    def outliers(self, X: Any) -> sp.csr_matrix:
        """Give S for any rows: how far each cell lies beyond `sparse_penalty_` of L.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Any rows.

        Returns
        -------
        outliers : sparse matrix of shape (n_samples, n_features)
            Positive where a cell is too large, and negative where it is too small.
        """
        X, coordinates, _ = self._place(X)
        roots, threshold = np.sqrt(self._spectrum), self.sparse_penalty_
        left = coordinates / roots
        right = factor_of(self.low_rank_factors_[1].T * roots)
        with thread_map(self.n_jobs) as run:
            values = on_support(X, left, right, threshold, run)
            return X - without_outliers(X, values, left, right, threshold, run)

    def inverse_transform(self, X: Any) -> np.ndarray:
        """Rebuild low-rank rows from scores, scaled as `row_norm` says.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_components)
            Scores.

        Returns
        -------
        rows : ndarray of shape (n_samples, n_features)
            Dense rows, without outliers or noise.
        """
        check_is_fitted(self)
        scores = check_array(X, dtype=np.float64, input_name="X")
        if scores.shape[1] != len(self.components_):
            raise ValueError(
                f"X has {scores.shape[1]} columns, but RobustPCA has "
                f"{len(self.components_)} components."
            )
        check_fits(
            16 * len(scores) * self.n_features_in_,
            f"Rebuilding {len(scores):,} dense rows",
            "Pass fewer at a time.",
        )
        return scores @ self.components_ + self.mean_

    def _split(self, X: sp.csr_matrix) -> Split:
        memory = str(self.memory) if isinstance(self.memory, Path) else self.memory
        solve = check_memory(memory).cache(_solve, ignore=["n_jobs", "verbose"])
        penalties = self.rank_penalty, self.sparse_penalty
        settings = (
            *(None if penalty == "auto" else float(penalty) for penalty in penalties),
            self.max_rank,
            self.tol,
            self.max_iter,
            0 if self.random_state is None else draw_seed(self.random_state),
        )
        parts = X.data, X.indices, X.indptr
        split = Split(
            *solve(parts, X.shape, settings, __version__, self.n_jobs, self.verbose)
        )
        if not split.converged:
            warnings.warn(
                f"RobustPCA did not converge in max_iter={self.max_iter} steps. "
                "Raise max_iter or tol.",
                ConvergenceWarning,
                stacklevel=3,
            )
        elif X.nnz and not len(split.spectrum):
            warnings.warn(
                "RobustPCA found no low-rank part in X, so all scores are zero. Set "
                f"rank_penalty below {split.rank_penalty:.4g}.",
                stacklevel=3,
            )
        return split

    def _fit_axes(self, rows: np.ndarray) -> None:
        """Take the PCA of L from its rows in the orthonormal basis."""
        basis = self.low_rank_factors_[1]
        self._centre = rows.mean(axis=0)
        triangle = np.linalg.qr(rows - self._centre, mode="r")
        _, values, axes = np.linalg.svd(triangle, full_matrices=False)
        rounding = 1e-12 * np.sqrt(rows.size) * np.abs(rows).max(initial=0)
        rank = int(np.count_nonzero(values > rounding))
        wanted = self.n_components or max(rank, 1)
        if self.n_components and wanted > rank:
            warnings.warn(
                f"n_components={wanted}, but the centred low-rank part has rank "
                f"{rank}. The surplus components are zero. For more, lower "
                "rank_penalty.",
                stacklevel=3,
            )
        kept = min(wanted, rank)
        self._axes = np.pad(axes[:kept], [(0, wanted - kept), (0, 0)])
        components = self._axes @ basis
        signs = np.sign(components[range(wanted), np.abs(components).argmax(axis=1)])
        self._axes *= signs[:, None]
        self.components_ = components * signs[:, None]
        self.mean_ = self._centre @ basis
        self.singular_values_ = np.pad(values[:kept], (0, wanted - kept))
        total = np.hypot.reduce(values[:rank]) if rank else 1.0
        self.explained_variance_ratio_ = (self.singular_values_ / total) ** 2

    def _place(self, X: Any) -> tuple[sp.csr_matrix, np.ndarray, np.ndarray]:
        """Give X as CSR, its rows of L in the basis, and the row norms of X - S."""
        check_is_fitted(self)
        X = sp.csr_matrix(check_matrix(self, X, reset=False))
        basis = self.low_rank_factors_[1].T
        penalties = self.rank_penalty_, self.sparse_penalty_
        with thread_map(self.n_jobs) as run:
            coordinates, norms = place_rows(X, basis, self._spectrum, *penalties, run)
        if n_unsolved := np.isnan(norms).sum():
            warnings.warn(
                f"The split of {n_unsolved} rows did not converge. Fit with a larger "
                "sparse_penalty.",
                ConvergenceWarning,
                stacklevel=3,
            )
        return X, coordinates, norms

    def _scale(self, rows: np.ndarray, cleaned_norms: np.ndarray) -> np.ndarray:
        if self.row_norm is None:
            return rows
        mass = norms = np.linalg.norm(rows, axis=1)
        if self.row_norm == "sum":
            # No row of counts sums to less than its norm. A row of L can, as it has
            # negative cells, and dividing by that sum would blow it up.
            mass = np.maximum(rows @ self.low_rank_factors_[1].sum(axis=1), norms)
        is_empty = (norms <= _NO_MASS * cleaned_norms) | (norms == 0)
        return rows / np.where(is_empty, np.inf, mass)[:, None]

    def _check_parameters(self) -> None:
        check_integer("n_components", self.n_components, also=[None])
        for name in ("rank_penalty", "sparse_penalty"):
            check_number(name, getattr(self, name), positive=True, also=["auto"])
        check_option("row_norm", self.row_norm, ["sum", "l2", None])
        check_integer("max_rank", self.max_rank, also=[None])
        check_number("tol", self.tol)
        check_integer("max_iter", self.max_iter)
        count_threads(self.n_jobs)

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _solve(
    parts: tuple[np.ndarray, ...],
    shape: tuple[int, int],
    settings: tuple[Any, ...],
    version: str,
    n_jobs: int | None,
    verbose: bool,
) -> tuple[Any, ...]:
    """Split a matrix, with plain values in and out for the cache.

    The version is part of its key only, so that an upgrade solves afresh.
    """
    arguments: Any = (sp.csr_matrix(parts, shape), *settings, n_jobs, verbose)
    return tuple(split_matrix(*arguments))
