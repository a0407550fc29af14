"""A primal-dual interior-point method, the SVM solver for few features or rows.

It takes Mehrotra's predictor-corrector steps, by solving the normal equations in
feature space (Ferris and Munson, 2002). A few dozen steps reach nearly full precision,
regardless of the scale of the features and of the size of C.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.linalg import LinAlgError, cho_factor, cho_solve, lapack, solve_triangular
from sklearn.utils import gen_batches
from sklearn.utils.extmath import safe_sparse_dot

from sktextsem._core.matrices import used_columns
from sktextsem.classification._base import Features
from sktextsem.classification._problem import (
    Problem,
    Solution,
    loss_and_gap,
    make_feasible,
)

# The maximum order (number of unknowns) of the linear system. A system of this order
# takes 32 MB, and is factored in under a second.
MAX_ORDER = 2000
# The number of cells of X that are made dense at a time.
_BLOCK_CELLS = 2**18
# Up to this many multiplications per step, use QR, which is slower but more accurate.
_MAX_QR_WORK = 2**20
_FRACTION_TO_BOUNDARY = 0.995
# After this many steps near the solution that do not halve the duality gap, rounding
# error is assumed to prevent further progress.
_PATIENCE = 5


class RowBasis:
    """X's rows in a basis of at most ``min(n_rows, n_used_columns)`` dimensions.

    `rows` has the same pairwise inner products as the rows of X. If X has more used
    columns than rows, `rows` comes from a pivoted Cholesky factorisation of the Gram
    matrix.
    """

    def __init__(self, X: Features) -> None:
        self.n_features = X.shape[1]
        self.columns = slice(None) if isinstance(X, np.ndarray) else used_columns(X)
        self.rows = X = X[:, self.columns]
        self.pivots = None
        if X.shape[1] > X.shape[0]:
            gram = safe_sparse_dot(X, X.T, dense_output=True)
            factor, order, rank, _ = lapack.dpstrf(gram, lower=True)
            factor = np.tril(factor[:, :rank])
            self.rows = factor[np.argsort(order)]
            self.pivots, self.triangle = X[order[:rank] - 1], factor[:rank]

    def to_features(self, weights: np.ndarray) -> np.ndarray:
        """Convert weights for `rows` into a w for X, with the same scores and norm."""
        if self.pivots is not None and len(weights):
            pivot_weights = solve_triangular(
                self.triangle, weights, lower=True, trans="T"
            )
            weights = self.pivots.T @ pivot_weights
        coef = np.zeros(self.n_features)
        coef[self.columns] = weights if len(weights) else 0.0
        return coef


class _Point(NamedTuple):
    """An iterate, or a step from one.

    The first row of `distances` has each multiplier's distance from 0. For the hinge
    loss, a second row has its distance from its upper bound, the cost. `slack` has the
    complementary variables: how far each sample's margin is above 1 and, in the second
    row, how far it is below 1. At the solution, ``distances * slack`` is zero.
    """

    coef: np.ndarray
    intercept: float
    distances: np.ndarray
    slack: np.ndarray

    @property
    def complementarity(self) -> float:
        return (self.distances * self.slack).sum()


def interior_point(X: Features, problem: Problem) -> Iterator[tuple[int, Solution]]:
    """Yield the number of steps so far and the best solution so far.

    The iteration ends when rounding error prevents further progress. Values are also
    yielded during a step, so that the caller can check for Ctrl-C.
    """
    n_bounds = 1 if problem.squared else 2
    distances = np.tile(problem.costs / 2, (n_bounds, 1))
    point = _Point(np.zeros(X.shape[1]), 0.0, distances, np.ones_like(distances))
    scores = np.zeros(X.shape[0])
    best = _evaluate(X, problem, point, scores)
    n_steps = n_stalled = 0
    while n_stalled < _PATIENCE:
        system = _NewtonSystem(X, problem, point, scores)
        for _ in system.accumulate():
            yield n_steps, best
        try:
            point = system.advance()
        except LinAlgError:
            return
        scores = X @ point.coef
        solution = _evaluate(X, problem, point, scores)
        # Far from feasibility the gap is much larger than the objective and falls
        # slowly. So a step counts as stalled only once the complementarity is small
        # compared with both.
        reference = min(best.gap, best.objective)
        is_late = point.complementarity < 0.01 * reference
        n_steps, n_stalled = n_steps + 1, n_stalled + is_late
        if solution.gap < best.gap:
            if solution.gap <= best.gap / 2:
                n_stalled = 0
            best = solution
        yield n_steps, best


def _evaluate(
    X: Features, problem: Problem, point: _Point, scores: np.ndarray
) -> Solution:
    """Compute an iterate's gap, and zero the multipliers that are converging to 0."""
    upper = np.inf if problem.squared else problem.costs
    multipliers = np.empty(len(scores))
    make_feasible(problem, np.minimum(point.distances[0], upper), multipliers)
    loss, gap = loss_and_gap(problem, scores, point.intercept, multipliers)
    difference = point.coef - X.T @ (problem.signs * multipliers)
    multipliers[multipliers < point.slack[0] * multipliers.max()] = 0.0
    objective = 0.5 * point.coef @ point.coef + loss
    gap += 0.5 * difference @ difference
    return Solution(point.coef, point.intercept, multipliers, scores, objective, gap)


class _NewtonSystem:
    """The optimality (KKT) conditions, linearised at a point."""

    def __init__(
        self, X: Features, problem: Problem, point: _Point, scores: np.ndarray
    ) -> None:
        self.X, self.problem, self.point = X, problem, point
        signs, multipliers = problem.signs, point.distances[0]
        ridge = 0.5 / problem.costs if problem.squared else 0.0
        # Increasing a multiplier moves it away from 0, and towards its cost.
        self.bound_signs = np.array([[1.0], [-1.0]])[: len(point.distances)]
        self.weights = 1 / (ridge + (point.slack / point.distances).sum(axis=0))
        self.shortfalls = 1 - signs * (scores + point.intercept) - ridge * multipliers
        self.order = X.shape[1] + problem.fit_intercept
        self.residual = self._multiply_transposed(signs * multipliers)
        self.residual[: X.shape[1]] -= point.coef
        self.matrix: Any = np.diag(np.arange(self.order) < X.shape[1]).astype(float)
        # With QR, `matrix` holds the Cholesky factor of the normal equations. It is
        # computed without forming them, and so has twice as many correct digits.
        self.uses_qr = X.shape[0] * self.order**2 <= _MAX_QR_WORK

    def accumulate(self) -> Iterator[None]:
        """Build the normal equations' matrix, yielding after each block of rows."""
        n_samples, n_features = self.X.shape
        for rows in gen_batches(n_samples, max(_BLOCK_CELLS // (n_features + 1), 512)):
            part, roots = self.X[rows], np.sqrt(self.weights[rows, None])
            block = np.empty((len(roots), self.order))
            dense = part.toarray() if sp.issparse(part) else part
            np.multiply(dense, roots, out=block[:, :n_features])
            block[:, n_features:] = roots
            if self.uses_qr:
                self.matrix = np.linalg.qr(np.vstack([block, self.matrix]), mode="r")
            else:
                self.matrix += block.T @ block
            yield

    def advance(self) -> _Point:
        """Return the next iterate, after a predictor-corrector step."""
        point, costs = self.point, self.problem.costs
        factor = self.matrix, False
        if not self.uses_qr:
            self.matrix.flat[:: self.order + 1] *= 1 + 1e-15 * self.order
            factor = cho_factor(self.matrix, check_finite=False)
        step = self._solve(factor, np.zeros_like(point.distances))
        current = point.complementarity
        predicted = _take_step(point, step, 1.0).complementarity
        # The centring target is proportional to each row's cost, so that a row of
        # weight 3 gives the same iterates as 3 copies of that row.
        centering = current / (len(point.distances) * costs.sum()) * costs
        step = self._solve(
            factor, (predicted / current) ** 3 * centering - step.distances * step.slack
        )
        candidate = _take_step(point, step, _FRACTION_TO_BOUNDARY)
        if candidate.complementarity < current:
            return candidate
        # Corrected steps can cycle. A short step without correction breaks the cycle.
        return _take_step(point, self._solve(factor, 0.3 * centering), 0.9)

    def _solve(self, factor: tuple[np.ndarray, bool], products: np.ndarray) -> _Point:
        """Solve for the step that takes ``distances * slack`` to `products`."""
        point, signs, n_features = self.point, self.problem.signs, self.X.shape[1]
        target_slack = products / point.distances
        signed_shortfalls = signs * (
            self.shortfalls + (self.bound_signs * target_slack).sum(axis=0)
        )
        coef, intercept, change = (
            np.zeros(n_features),
            0.0,
            self.weights * signed_shortfalls,
        )
        # Near the solution `self.weights` are huge, and so is the rounding error in
        # `change`. The second iteration of this loop removes that error (iterative
        # refinement). This keeps the multipliers feasible, so that the gap is a valid
        # bound.
        for _ in range(2):
            right = self.residual + self._multiply_transposed(change)
            right[:n_features] -= coef
            model = cho_solve(factor, right, check_finite=False)
            coef_step, intercept_step = model[:n_features], model[n_features:].sum()
            coef, intercept = coef + coef_step, intercept + intercept_step
            change -= self.weights * (self.X @ coef_step + intercept_step)
        distances = self.bound_signs * (signs * change)
        slack = target_slack - point.slack * (1 + distances / point.distances)
        return _Point(coef, intercept, distances, slack)

    def _multiply_transposed(self, values: np.ndarray) -> np.ndarray:
        """Multiply by the transpose of X, with the intercept's column of ones."""
        return np.append(self.X.T @ values, values.sum())[: self.order]


def _max_step_length(point: _Point, step: _Point) -> float:
    """Return the longest step that keeps `distances` and `slack` positive."""
    fastest_decrease = -min(
        (step.distances / point.distances).min(), (step.slack / point.slack).min()
    )
    return 1 / fastest_decrease if fastest_decrease > 0 else np.inf


def _take_step(point: _Point, step: _Point, fraction: float) -> _Point:
    """Take the whole step, or `fraction` of the way to the boundary if that is less."""
    length = min(1.0, fraction * _max_step_length(point, step))
    pairs: Iterator[tuple[Any, Any]] = zip(point, step)
    return _Point(*(here + length * change for here, change in pairs))
