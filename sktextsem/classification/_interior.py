"""A primal-dual interior-point method, for few features or few rows.

It takes Mehrotra's predictor and corrector steps, through the normal equations in
feature space (Ferris and Munson, 2002). A few dozen steps reach nearly full
precision, however the features are scaled and however large C is.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.linalg import LinAlgError, cho_factor, cho_solve, lapack, solve_triangular
from sklearn.utils import gen_batches
from sklearn.utils.extmath import safe_sparse_dot

from sktextsem.classification._features import Features
from sktextsem.classification._problem import (
    Problem,
    Solution,
    balance,
    loss_and_slackness,
)

# The order of the largest system: 32 MB, factored in a fraction of a second.
MAX_ORDER = 2000
# Cells of X that are dense at a time.
_BLOCK = 2**18
_SMALL_FOR_QR = 2**20
_TO_BOUNDARY = 0.995
# Steps without a smaller gap, after which rounding has ended progress.
_PATIENCE = 5


class Basis:
    """X's rows in coordinates of which there are no more than rows or used columns."""

    def __init__(self, X: Features) -> None:
        self.n_features = X.shape[1]
        self.columns = (
            slice(None) if isinstance(X, np.ndarray) else np.unique(X.indices)
        )
        self.rows = X = X[:, self.columns]
        self.pivots = None
        if X.shape[1] > X.shape[0]:
            gram = safe_sparse_dot(X, X.T, dense_output=True)
            factor, order, rank, _ = lapack.dpstrf(gram, lower=True)
            factor = np.tril(factor[:, :rank])
            self.rows = factor[np.argsort(order)]
            self.pivots, self.triangle = X[order[:rank] - 1], factor[:rank]

    def to_features(self, weights: np.ndarray) -> np.ndarray:
        """Give the w that scores X as `weights` score `rows`. It has their norm."""
        if self.pivots is not None and len(weights):
            shares = solve_triangular(self.triangle, weights, lower=True, trans="T")
            weights = self.pivots.T @ shares
        coef = np.zeros(self.n_features)
        coef[self.columns] = weights if len(weights) else 0.0
        return coef


class _Point(NamedTuple):
    """An iterate, or a step.

    `room` is each multiplier's distance from 0 and, for the hinge, in a second row,
    from its cost. `slack` holds their partners: how far the row's margin is over 1,
    and how far under. At the solution each product of the two is zero.
    """

    coef: np.ndarray
    intercept: float
    room: np.ndarray
    slack: np.ndarray

    @property
    def complementarity(self) -> float:
        return (self.room * self.slack).sum()


def follow_path(X: Features, problem: Problem) -> Iterator[tuple[int, Solution]]:
    """Yield the steps so far and the best solution, until rounding ends progress."""
    n_bounds = 1 if problem.squared else 2
    room = np.tile(problem.costs / 2, (n_bounds, 1))
    point = _Point(np.zeros(X.shape[1]), 0.0, room, np.ones_like(room))
    scores = np.zeros(X.shape[0])
    best = _assess(X, problem, point, scores)
    n_steps = n_idle = 0
    while n_idle < _PATIENCE:
        system = _Newton(X, problem, point, scores)
        for _ in system.accumulate():
            yield n_steps, best
        try:
            point = system.advance()
        except LinAlgError:
            return
        scores = X @ point.coef
        solution = _assess(X, problem, point, scores)
        # Far from feasibility the gap dwarfs the objective, and falls slowly.
        reference = min(best.gap, best.objective)
        is_late = point.complementarity < 0.01 * reference
        n_steps, n_idle = n_steps + 1, n_idle + is_late
        if solution.gap < best.gap:
            n_idle *= solution.gap > best.gap / 2
            best = solution
        yield n_steps, best


def _assess(
    X: Features, problem: Problem, point: _Point, scores: np.ndarray
) -> Solution:
    """Find an iterate's gap, and which of its multipliers are heading for zero."""
    upper = np.inf if problem.squared else problem.costs
    multipliers = np.empty(len(scores))
    balance(problem, np.minimum(point.room[0], upper), multipliers)
    loss, gap = loss_and_slackness(problem, scores, point.intercept, multipliers)
    apart = point.coef - X.T @ (problem.signs * multipliers)
    multipliers[multipliers < point.slack[0] * multipliers.max()] = 0.0
    objective = 0.5 * point.coef @ point.coef + loss
    gap += 0.5 * apart @ apart
    return Solution(point.coef, point.intercept, multipliers, scores, objective, gap)


class _Newton:
    """The optimality conditions, linearised at a point."""

    def __init__(
        self, X: Features, problem: Problem, point: _Point, scores: np.ndarray
    ) -> None:
        self.X, self.problem, self.point = X, problem, point
        signs, multipliers = problem.signs, point.room[0]
        ridge = 0.5 / problem.costs if problem.squared else 0.0
        # A multiplier's step adds to its room from 0, and takes from that above.
        self.sides = np.array([[1.0], [-1.0]])[: len(point.room)]
        self.weights = 1 / (ridge + (point.slack / point.room).sum(axis=0))
        self.shortfalls = 1 - signs * (scores + point.intercept) - ridge * multipliers
        self.order = X.shape[1] + problem.fit_intercept
        self.residual = self._gather(signs * multipliers)
        self.residual[: X.shape[1]] -= point.coef
        self.matrix: Any = np.diag(np.arange(self.order) < X.shape[1]).astype(float)
        # Then `matrix` is the Cholesky factor, found by QR with twice the digits.
        self.is_small = X.shape[0] * self.order**2 <= _SMALL_FOR_QR

    def accumulate(self) -> Iterator[None]:
        """Sum the normal equations' matrix, pausing after each block of rows."""
        n_samples, n_features = self.X.shape
        for rows in gen_batches(n_samples, max(_BLOCK // (n_features + 1), 512)):
            part, roots = self.X[rows], np.sqrt(self.weights[rows, None])
            block = np.empty((len(roots), self.order))
            dense = part.toarray() if sp.issparse(part) else part
            np.multiply(dense, roots, out=block[:, :n_features])
            block[:, n_features:] = roots
            if self.is_small:
                self.matrix = np.linalg.qr(np.vstack([block, self.matrix]), mode="r")
            else:
                self.matrix += block.T @ block
            yield

    def advance(self) -> _Point:
        """Take the predictor's step, corrected towards the central path."""
        point, costs = self.point, self.problem.costs
        factor = self.matrix, False
        if not self.is_small:
            self.matrix.flat[:: self.order + 1] *= 1 + 1e-15 * self.order
            factor = cho_factor(self.matrix, check_finite=False)
        step = self._solve(factor, np.zeros_like(point.room))
        now, then = point.complementarity, _moved(point, step, 1.0).complementarity
        # Weighted by cost, so that a row of weight 3 follows the path of 3 copies.
        level = now / (len(point.room) * costs.sum()) * costs
        step = self._solve(factor, (then / now) ** 3 * level - step.room * step.slack)
        ahead = _moved(point, step, _TO_BOUNDARY)
        if ahead.complementarity < now:
            return ahead
        # Corrected steps can go round in a cycle. A cautious, plain one breaks it.
        return _moved(point, self._solve(factor, 0.3 * level), 0.9)

    def _solve(self, factor: tuple[np.ndarray, bool], products: np.ndarray) -> _Point:
        """Find the step that takes each ``room * slack`` to `products`."""
        point, signs, n_features = self.point, self.problem.signs, self.X.shape[1]
        wanted = products / point.room
        pulls = signs * (self.shortfalls + (self.sides * wanted).sum(axis=0))
        coef, intercept, change = np.zeros(n_features), 0.0, self.weights * pulls
        # Late weights are huge, and so is the rounding in `change`. The second round
        # removes it, which keeps the multipliers feasible and so the gap provable.
        for _ in range(2):
            right = self.residual + self._gather(change)
            right[:n_features] -= coef
            model = cho_solve(factor, right, check_finite=False)
            more, shift = model[:n_features], model[n_features:].sum()
            coef, intercept = coef + more, intercept + shift
            change -= self.weights * (self.X @ more + shift)
        room = self.sides * (signs * change)
        slack = wanted - point.slack * (1 + room / point.room)
        return _Point(coef, intercept, room, slack)

    def _gather(self, values: np.ndarray) -> np.ndarray:
        """Multiply by the transpose of X, with the intercept's column of ones."""
        return np.append(self.X.T @ values, values.sum())[: self.order]


def _reach(point: _Point, step: _Point) -> float:
    """Give the length of the longest step that keeps room and slack positive."""
    fall = -min((step.room / point.room).min(), (step.slack / point.slack).min())
    return 1 / fall if fall > 0 else np.inf


def _moved(point: _Point, step: _Point, share: float) -> _Point:
    """Take the whole step, or `share` of the way to the boundary if that is less."""
    length = min(1.0, share * _reach(point, step))
    pairs: Iterator[tuple[Any, Any]] = zip(point, step)
    return _Point(*(here + length * change for here, change in pairs))
