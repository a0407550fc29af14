"""The RobustPCA estimator."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize
from sklearn.utils import Tags
from sklearn.utils.extmath import row_norms
from sklearn.utils.validation import check_array, check_is_fitted, check_memory

from sktextsem import __version__
from sktextsem._core.base import Estimator
from sktextsem._core.limits import check_fits
from sktextsem._core.matrices import check_matrix, drop_unused_columns, is_counts
from sktextsem._core.parameters import (
    Seed,
    check_integer,
    check_number,
    check_option,
    draw_seed,
)
from sktextsem._core.partitions import maps_partitions, partitionwise
from sktextsem._core.threads import count_threads
from sktextsem._core.warnings import warn
from sktextsem.decomposition._low_rank import LowRank
from sktextsem.decomposition._penalties import select_fitting_rows
from sktextsem.decomposition._solver import Decomposition, decompose
from sktextsem.decomposition._subspace import count_directions, leading_directions

# If a row's norm in L is below this fraction of its norm in X - S, it is only the
# solver's error, and the row is treated as zero.
_NEGLIGIBLE_NORM = 1e-4
# The minimum number of components for weighted counts. L is found before the weighting,
# so its rank does not show how many components the weighted counts need.
_TEXT_COMPONENTS = 50
# The constant that is added to each document frequency, as a fraction of the mean
# frequency. Values from 0.25 to 1 do equally well on BBC and AG News.
_FREQUENCY_SMOOTHING = 0.5
# With at least this many documents, words that occur in only one document get zero
# weight. On StackOverflow, AG News, Banking77 and R5, keeping those words gains up to
# 20 points of accuracy below 400 documents, gains nothing at this size, and loses up to
# 3 points above it.
_LARGE_CORPUS = 1_000


@maps_partitions
class RobustPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """Principal components of a matrix, without its outlying cells.

    Finds the low-rank L and the sparse S that minimise::

        0.5 * ||X - L - S||_F^2 + rank_penalty * ||L||_* + sparse_penalty * ||S||_1

    and then takes the centred PCA of L. If a weighting is used, or if L has too few
    components, it takes the PCA of ``X - S`` instead. A sparse X is never made dense,
    and sparse word counts are weighted by default. See :doc:`/guide/robust_pca`.

    Parameters
    ----------
    n_components : int or None, default=None
        The number of components. If it exceeds the rank of the data (or the rank of L,
        if `rank_penalty` is given), the surplus components are zero and `fit` warns.
        None keeps as many components as the rank of L, and warns if they describe the
        rows poorly. With the log weighting and an automatic `rank_penalty`, None keeps
        at least 50, or the rank of the data if that is lower.
    rank_penalty : float or "auto", default="auto"
        The amount by which singular values are shrunk, in X's units. Larger values give
        a lower rank. ``"auto"`` is the largest singular value that the noise alone
        would have. With ``"auto"``, the fit also leaves out the few rows whose totals
        are far above the rest, and the copies of a frequently repeated row.
    sparse_penalty : float or "auto", default="auto"
        How far from L a cell may lie before it is an outlier, in X's units.
        ``"auto"`` takes three robust standard deviations of the noise.
    row_norm : {"sum", "l2"} or None, default=None
        Scale the rows before the PCA: ``"sum"`` turns counts into frequencies.
    weighting : {"auto", "log"} or None, default="auto"
        ``"log"`` takes the PCA of ``log(1 + X - S)``, after weighting common words down
        and scaling each row to unit norm. L, S, the penalties and `outliers` stay in
        X's units. ``"auto"`` is ``"log"`` with ``row_norm="l2"`` if X is a sparse
        matrix of non-negative whole numbers and neither `row_norm` nor a penalty is
        given. Otherwise ``"auto"`` is None, which means no weighting, as in Liu et al.
        (2016).
    max_rank : int or None, default=None
        The maximum rank of L, which bounds time and memory.
    memory : str, path, joblib.Memory or None, default=None
        A folder that caches L and S for each X. They do not depend on `n_components`,
        `row_norm` or `weighting`, so a search over those solves each fold once.
    tol : float, default=1e-4
        The solver stops when its estimated error in a step is at most this fraction of
        the norm of ``X - L - S``.
    max_iter : int, default=1000
        The maximum number of steps.
    n_jobs : int or None, default=None
        The number of threads for the passes over X. None means one thread, and -1 means
        one for each core.
    random_state : int, RandomState or None, default=None
        Seeds the solver's initial basis. The problem is convex, so the seed has little
        effect on the result. None uses a fixed seed.
    verbose : bool, default=False
        Show progress.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The principal axes of the scaled rows.
    singular_values_ : ndarray of shape (n_components,)
        The singular values of the scaled, centred rows.
    explained_variance_ratio_ : ndarray of shape (n_components,)
        Each component's share of the variance of the scaled low-rank rows. If the PCA
        is of ``X - S``, as with a weighting, the low-rank rows are the projections of
        the scaled ``X - S`` on its 64 or more leading singular vectors.
    mean_ : ndarray of shape (n_features,)
        The mean of the scaled low-rank rows.
    weighting_ : "log" or None
        The weighting that `fit` chose. It applies to all later rows.
    row_norm_ : {"sum", "l2"} or None
        The scaling of rows that `fit` chose.
    rank_ : int
        The rank of L.
    rank_penalty_ : float
        The rank penalty that was used.
    sparse_penalty_ : float
        The sparse penalty that was used.
    objective_ : float
        The objective at the solution, over the rows that were fitted.
    n_iter_ : int
        The number of steps.
    sparse_ : sparse matrix of shape (n_samples, n_features)
        S, the training rows' outliers.
    low_rank_factors_ : tuple of two ndarrays
        ``(left, right)``, with ``L = left @ right`` and orthonormal rows in `right`.
    n_features_in_ : int
        The number of columns of X.
    feature_names_in_ : ndarray of str
        The names of the features, if X had string column names.

    See Also
    --------
    sklearn.decomposition.PCA : Faster, and equally good if X has no outliers.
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
        weighting: str | None = "auto",
        max_rank: int | None = None,
        memory: Any = None,
        tol: float = 1e-4,
        max_iter: int = 1000,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.rank_penalty = rank_penalty
        self.sparse_penalty = sparse_penalty
        self.row_norm = row_norm
        self.weighting = weighting
        self.max_rank = max_rank
        self.memory = memory
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> "RobustPCA":
        """Decompose X into a low-rank part and outliers, and find the components.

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
        X = check_matrix(self, X, reset=True)
        self.weighting_, self.row_norm_ = self._choose_scaling(X)
        X = sp.csr_matrix(X)
        self._check_memory(X, rank=0)
        # An X of all zeros keeps one column, so that no array below is empty.
        self._columns, narrow = drop_unused_columns(X, None if X.nnz else np.arange(1))
        seed = 0 if self.random_state is None else draw_seed(self.random_state)

        is_fitted_row = np.ones(X.shape[0], bool)
        if self.rank_penalty == "auto":
            is_fitted_row = select_fitting_rows(narrow)
        fitting_rows = narrow if is_fitted_row.all() else narrow[is_fitted_row]
        solution = self._decompose(fitting_rows, seed)
        self._check_memory(X, rank=len(solution.spectrum))

        self._store_decomposition(solution, narrow, is_fitted_row)
        self._fit_components(solution, fitting_rows, seed)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Remove each row's outliers, and project it on the components.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Any rows.

        Returns
        -------
        scores : ndarray of shape (n_samples, n_components)
            The score on each component.
        """
        X, columns, low_rank = self._prepare_rows(X)
        rows, norms = low_rank.project(X, self.n_jobs)
        basis = low_rank.basis
        if self._projection is not None:
            cleaned = low_rank.clean(X, rows, self.n_jobs)
            if len(columns) > len(self._columns):
                cleaned = cleaned[:, np.searchsorted(columns, self._columns)]
            cleaned = _scale_rows(cleaned, self._weights, self.row_norm_)
            basis = self._projection
            rows, norms = cleaned @ basis, row_norms(cleaned)
        return (self._normalize(rows, norms, basis) - self._centre) @ self._axes.T

    @partitionwise
    def outliers(self, X: Any) -> sp.csr_matrix:
        """Compute S for any rows: X - L, soft-thresholded by `sparse_penalty_`.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Any rows.

        Returns
        -------
        outliers : sparse matrix of shape (n_samples, n_features)
            Positive where a cell is too large, and negative where it is too small.
        """
        X, columns, low_rank = self._prepare_rows(X)
        cleaned = low_rank.clean(X, low_rank.project(X, self.n_jobs)[0], self.n_jobs)
        return _restore_sparse_columns(X - cleaned, columns, self.n_features_in_)

    def inverse_transform(self, X: Any) -> np.ndarray:
        """Rebuild low-rank rows from scores, scaled by `weighting_` and `row_norm_`.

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
            "Pass fewer rows at a time.",
        )
        return scores @ self.components_ + self.mean_

    def _choose_scaling(self, X: Any) -> tuple[str | None, str | None]:
        """Resolve ``weighting="auto"`` into a weighting and a row norm."""
        if self.weighting != "auto":
            return self.weighting, self.row_norm
        has_auto_penalties = self.rank_penalty == self.sparse_penalty == "auto"
        if self.row_norm is None and has_auto_penalties and is_counts(X):
            return "log", "l2"
        return None, self.row_norm

    @property
    def _follows_rank(self) -> bool:
        """Whether the rank of L sets the number of components."""
        is_text = self.weighting_ == "log" and self.rank_penalty == "auto"
        return self.n_components is None and not is_text

    def _count_components(self, rank: int) -> int:
        """Return the number of components to compute, given the rank of L."""
        minimum = 1 if self._follows_rank else _TEXT_COMPONENTS
        return self.n_components or max(rank, minimum)

    def _check_memory(self, X: sp.csr_matrix, rank: int) -> None:
        """Raise if the model and the fit's temporary copies would exceed memory."""
        n_components = self.n_components or min(self._count_components(rank), *X.shape)
        n_vectors = rank + n_components + 1
        n_used = min(X.shape[1], X.nnz)
        check_fits(
            8 * n_vectors * (X.shape[1] + 2 * (X.shape[0] + n_used)) + 100 * X.nnz,
            f"RobustPCA of a {X.shape[0]:,} by {X.shape[1]:,} matrix, for "
            f"{n_components:,} components,",
            "Ask for fewer components, set max_rank, or use fewer columns.",
        )

    def _cached(self, function: Callable[..., Any]) -> Callable[..., Any]:
        memory = str(self.memory) if isinstance(self.memory, Path) else self.memory
        return check_memory(memory).cache(function, ignore=["threads"])

    def _decompose(self, X: sp.csr_matrix, seed: int) -> Decomposition:
        penalties = self.rank_penalty, self.sparse_penalty
        settings = (
            *(None if penalty == "auto" else float(penalty) for penalty in penalties),
            self.max_rank,
            self.tol,
            self.max_iter,
            seed,
        )
        threads = self.n_jobs, self.verbose
        solve = self._cached(_cacheable_decompose)
        solution = Decomposition(
            *solve(_plain_arrays(X), settings, __version__, threads)
        )
        if not solution.converged:
            warn(
                f"RobustPCA did not converge in max_iter={self.max_iter} steps. "
                "Raise max_iter or tol.",
                ConvergenceWarning,
            )
        return solution

    def _store_decomposition(
        self, solution: Decomposition, X: sp.csr_matrix, is_fitted_row: np.ndarray
    ) -> None:
        """Store L and S. Rows that were not fitted are decomposed like new rows."""
        left, outliers = solution.left, solution.outliers
        if not is_fitted_row.all():
            rest, low_rank = X[~is_fitted_row], solution.low_rank
            projected = low_rank.project(rest, self.n_jobs)[0]
            excess = rest - low_rank.clean(rest, projected, self.n_jobs)
            order = np.argsort(np.argsort(~is_fitted_row, kind="stable"))
            left = np.vstack([left, projected])[order]
            outliers = sp.vstack([outliers, excess], format="csr")[order]
        right = _restore_dense_columns(
            solution.basis, self._columns, self.n_features_in_
        ).T
        self.low_rank_factors_ = left, right
        self.sparse_ = _restore_sparse_columns(
            outliers, self._columns, self.n_features_in_
        )
        self.rank_ = len(solution.spectrum)
        self.rank_penalty_ = solution.rank_penalty
        self.sparse_penalty_ = solution.sparse_penalty
        self.objective_ = solution.objective
        self.n_iter_ = solution.n_iter
        self._spectrum = solution.spectrum

    def _fit_components(
        self, solution: Decomposition, X: sp.csr_matrix, seed: int
    ) -> None:
        """Take the PCA of L, or of X - S with a weighting or if L's rank is too low."""
        cleaned = solution.low_rank.clean(X, solution.left, self.n_jobs)
        if self._follows_rank and self.rank_:
            _warn_if_poorly_explained(cleaned, solution)
        self._weights = _compute_column_weights(cleaned) if self.weighting_ else None
        self._projection = None
        wanted = self._count_components(self.rank_)
        rows, basis = solution.left, solution.basis
        if self.weighting_ or self._lacks_components(solution):
            cleaned = _scale_rows(cleaned, self._weights, self.row_norm_)
            self._projection = basis = self._cached(_cacheable_directions)(
                _plain_arrays(cleaned),
                (count_directions(wanted), seed),
                __version__,
                self.n_jobs,
            )
            rows = cleaned @ basis
        elif X.nnz and not self.rank_ and solution.converged:
            warn(
                "RobustPCA found no low-rank part in X, so all scores are zero. Set "
                f"rank_penalty below {solution.rank_penalty:.4g}."
            )
        self._fit_axes(self._normalize(rows, row_norms(cleaned), basis), basis, wanted)

    def _lacks_components(self, solution: Decomposition) -> bool:
        """Check whether L is too weak to provide `n_components` components.

        That is so if the automatic rank penalty shrinks the singular value of a
        requested component to zero, or to less than half its size. L's rank must also
        exceed `n_components`, because centring may lower the rank by one. For noiseless
        data the result is False, since X - S has no components beyond those of L.
        """
        if (
            self.rank_penalty != "auto"
            or not self.n_components
            or solution.is_noiseless
        ):
            return False
        if self.rank_ <= self.n_components:
            return True
        return bool(solution.spectrum[self.n_components - 1] < solution.rank_penalty)

    def _fit_axes(self, rows: np.ndarray, basis: np.ndarray, wanted: int) -> None:
        """Take the PCA of rows that are given in an orthonormal basis."""
        self._centre = rows.mean(axis=0)
        triangle = np.linalg.qr(rows - self._centre, mode="r")
        _, values, axes = np.linalg.svd(triangle, full_matrices=False)
        rounding = 1e-12 * np.sqrt(rows.size) * np.abs(rows).max(initial=0)
        rank = int(np.count_nonzero(values > rounding))
        if self.n_components is None:
            wanted = min(wanted, max(rank, 1))
        elif wanted > rank:
            is_given = self.rank_penalty != "auto" and not self.weighting_
            remedy = " For more, lower rank_penalty, or leave it at 'auto'."
            warn(
                f"n_components={wanted}, but the centred "
                f"{'low-rank part' if is_given else 'data'} has rank {rank}. The "
                "surplus components are zero." + (remedy if is_given else "")
            )
        kept = min(wanted, rank)
        self._axes = np.pad(axes[:kept], [(0, wanted - kept), (0, 0)])
        components = self._axes @ basis.T
        signs = np.sign(components[range(wanted), np.abs(components).argmax(axis=1)])
        self._axes *= signs[:, None]
        self.components_ = np.zeros((wanted, self.n_features_in_))
        self.components_[:, self._columns] = components * signs[:, None]
        self.mean_ = _restore_dense_columns(
            basis @ self._centre, self._columns, self.n_features_in_
        )
        self.singular_values_ = np.pad(values[:kept], (0, wanted - kept))
        total = np.hypot.reduce(values[:rank]) if rank else 1.0
        self.explained_variance_ratio_ = (self.singular_values_ / total) ** 2

    def _prepare_rows(self, X: Any) -> tuple[sp.csr_matrix, np.ndarray, LowRank]:
        """Validate X, and keep only the columns that it or the model uses.

        Returns the narrowed X, those columns, and L restricted to them.
        """
        check_is_fitted(self)
        X = sp.csr_matrix(check_matrix(self, X, reset=False))
        columns, X = drop_unused_columns(X, keep=self._columns)
        basis = self.low_rank_factors_[1].T
        if len(self._columns) < self.n_features_in_:
            basis = basis[columns]
        penalties = self.rank_penalty_, self.sparse_penalty_
        return X, columns, LowRank(basis, self._spectrum, *penalties)

    def _normalize(
        self, rows: np.ndarray, cleaned_norms: np.ndarray, basis: np.ndarray
    ) -> np.ndarray:
        """Apply `row_norm_` to rows that are given as coordinates in `basis`."""
        if self.row_norm_ is None:
            return rows
        mass = norms = np.linalg.norm(rows, axis=1)
        if self.row_norm_ == "sum":
            # The sum of a row of counts is at least its norm. A row of L can have
            # negative cells and a sum near zero, so use its norm as a lower limit on
            # the divisor.
            mass = np.maximum(rows @ basis.sum(axis=0), norms)
        is_empty = (norms <= _NEGLIGIBLE_NORM * cleaned_norms) | (norms == 0)
        return rows / np.where(is_empty, np.inf, mass)[:, None]

    def _check_parameters(self) -> None:
        check_integer("n_components", self.n_components, also=[None])
        for name in ("rank_penalty", "sparse_penalty"):
            check_number(name, getattr(self, name), positive=True, also=["auto"])
        check_option("row_norm", self.row_norm, ["sum", "l2", None])
        check_option("weighting", self.weighting, ["auto", "log", None])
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


def _compute_column_weights(X: sp.csr_matrix) -> np.ndarray:
    """Weight each column by one over the square root of its document frequency.

    A rare word's variance is roughly proportional to its document frequency, so these
    weights equalise the noise across words. The frequencies are smoothed, because
    otherwise a few rare words would make a component of their own. Words that occur in
    a single document are left out of the smoothing term, and in a large corpus they get
    zero weight, as with min_df=2.
    """
    frequencies = np.bincount(X.indices, minlength=X.shape[1])
    is_shared = frequencies > 1
    if not is_shared.any():
        return np.ones(X.shape[1])
    weights = 1 / np.sqrt(
        frequencies + _FREQUENCY_SMOOTHING * frequencies[is_shared].mean()
    )
    return weights * is_shared if X.shape[0] >= _LARGE_CORPUS else weights


def _scale_rows(
    X: sp.csr_matrix, weights: np.ndarray | None, row_norm: str | None
) -> sp.csr_matrix:
    """Apply the log weighting, if there are weights, and normalise the rows."""
    if weights is not None:
        data = np.copysign(np.log1p(np.abs(X.data)), X.data) * weights[X.indices]
        X = sp.csr_matrix((data, X.indices, X.indptr), X.shape)
        row_norm = row_norm or "l2"
    if row_norm is None or not X.nnz:
        return X
    return normalize(X, "l1" if row_norm == "sum" else "l2")


def _restore_sparse_columns(
    X: sp.csr_matrix, columns: np.ndarray, n_columns: int
) -> sp.csr_matrix:
    """Undo `drop_unused_columns`."""
    return sp.csr_matrix(
        (X.data, columns[X.indices], X.indptr), (X.shape[0], n_columns)
    )


def _restore_dense_columns(
    vectors: np.ndarray, columns: np.ndarray, n_columns: int
) -> np.ndarray:
    """Put ``vectors[i]`` at position ``columns[i]`` of an array of zeros."""
    full = np.zeros((n_columns, *vectors.shape[1:]))
    full[columns] = vectors
    return full


def _warn_if_poorly_explained(cleaned: sp.csr_matrix, solution: Decomposition) -> None:
    """Warn if L explains less than half of the median row's squared norm in X - S."""
    squares = row_norms(cleaned, squared=True)
    explained = (solution.left * (2 * (cleaned @ solution.basis) - solution.left)).sum(
        axis=1
    )
    share = np.median(explained[squares > 0] / squares[squares > 0])
    if share < 0.5:
        warn(
            f"The low-rank part, of rank {len(solution.spectrum)}, explains "
            f"{share:.0%} of a typical row, which is too little to describe the data. "
            "Set n_components or, for word counts, set weighting='log' and "
            "row_norm='l2'."
        )


# The functions that `memory` caches take and return plain values, so that the cache
# files refer to no private class. `version` is unused, but is part of the cache key, so
# that results cached by another version of sktextsem are not reused.


def _plain_arrays(X: sp.csr_matrix) -> tuple[Any, ...]:
    return (X.data, X.indices, X.indptr), X.shape


def _cacheable_decompose(
    matrix: Any, settings: Any, version: str, threads: Any
) -> tuple[Any, ...]:
    return tuple(decompose(sp.csr_matrix(*matrix), *settings, *threads))


def _cacheable_directions(
    matrix: Any, settings: Any, version: str, threads: Any
) -> np.ndarray:
    width, seed = settings
    return leading_directions(sp.csr_matrix(*matrix), width, seed, threads)
