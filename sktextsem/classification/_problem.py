"""The binary SVM problem that the solvers share, and its duality gap.

The primal objective is ``||w||^2 / 2 + sum(costs * loss(signs * (X @ w + b)))``. The
dual has a multiplier for each row. A multiplier is at least 0 and, for the hinge loss,
at most the row's cost. With an intercept, the dual also requires ``signs @ multipliers
== 0``.

Throughout, a row's `shortfall` is ``1 - sign * (x @ w + b)``, whose positive part is
the hinge loss.
"""

from typing import NamedTuple

import numpy as np

from sktextsem._core.jit import REASSOCIATE, kernel

# A gap below this fraction of the objective is only rounding error.
ROUNDING = 1e-14


class Problem(NamedTuple):
    """The labels and settings of one binary SVM.

    `signs` has each row's label, 1 or -1, and `costs` has C times each row's weight.
    `squared` selects the squared hinge loss instead of the hinge loss.
    """

    signs: np.ndarray
    costs: np.ndarray
    squared: bool
    fit_intercept: bool


class Solution(NamedTuple):
    """A solver's iterate.

    `scores` is ``X @ coef``. `gap` is the duality gap, which bounds how far `objective`
    is above the optimum.
    """

    coef: np.ndarray
    intercept: float
    multipliers: np.ndarray
    scores: np.ndarray
    objective: float
    gap: float

    def is_within(self, tol: float) -> bool:
        """Check whether the gap guarantees ``||w - best w|| <= sqrt(tol) * ||w||``.

        The tolerance is relative to the norm of w, because a signed distance is a score
        divided by that norm. A tolerance relative to the objective would leave w
        inaccurate when the loss dominates the objective, as it does for features of
        small scale.
        """
        return self.gap <= max(
            tol * 0.5 * squared_norm(self.coef), ROUNDING * self.objective
        )


class BinarySVM(NamedTuple):
    """The fitted attributes of one class's SVM, apart from w.

    `is_constant` means that the optimal w is zero.
    """

    intercept: float
    margin: float
    n_support: int
    n_iter: int
    converged: bool
    is_constant: bool


@kernel(fastmath=REASSOCIATE)
def squared_norm(vector: np.ndarray) -> float:
    """Sum the squares, without BLAS, whose threads would compete with ours."""
    total = 0.0
    for i in range(len(vector)):
        total += vector[i] * vector[i]
    return total


@kernel
def loss_and_gap(
    problem: Problem, scores: np.ndarray, intercept: float, multipliers: np.ndarray
) -> tuple[float, float]:
    """Sum the rows' losses, and their terms of the duality gap.

    For feasible multipliers, the whole duality gap is the sum of the rows' terms plus
    half the squared distance from w to ``X.T @ (signs * multipliers)``. No term is
    negative, so this sum is accurate even when the primal and dual objectives agree to
    many digits.
    """
    loss = gap = 0.0
    for i in range(len(scores)):
        shortfall = 1.0 - problem.signs[i] * (scores[i] + intercept)
        cost = problem.costs[i]
        hinge = max(shortfall, 0.0)
        loss += cost * (hinge * hinge if problem.squared else hinge)
        gap += row_gap(shortfall, multipliers[i], cost, problem.squared)
    return loss, gap


@kernel
def row_gap(shortfall: float, multiplier: float, cost: float, squared: bool) -> float:
    """Compute one row's term of the duality gap."""
    hinge = max(shortfall, 0.0)
    beyond = multiplier * (hinge - shortfall)
    if squared:
        return beyond + (multiplier - 2 * cost * hinge) ** 2 / (4 * cost)
    return beyond + (cost - multiplier) * hinge


@kernel
def make_feasible(
    problem: Problem, multipliers: np.ndarray, feasible: np.ndarray
) -> None:
    """Fill `feasible` with multipliers that satisfy the intercept's constraint.

    The constraint is that the multipliers of the positive rows and of the negative rows
    have equal sums, so those with the larger sum are scaled down.
    """
    positive = _sum_by_sign(problem.signs, multipliers, 1.0)
    negative = _sum_by_sign(problem.signs, multipliers, -1.0)
    positive_scale = negative_scale = 1.0
    if problem.fit_intercept and positive > negative:
        positive_scale = negative / positive
    elif problem.fit_intercept and negative > positive:
        negative_scale = positive / negative
    for i in range(len(multipliers)):
        scale = positive_scale if problem.signs[i] > 0 else negative_scale
        feasible[i] = multipliers[i] * scale


@kernel(fastmath=REASSOCIATE)
def _sum_by_sign(signs: np.ndarray, values: np.ndarray, sign: float) -> float:
    """Sum the values of the rows that have this sign."""
    total = 0.0
    for i in range(len(signs)):
        total += values[i] if signs[i] == sign else 0.0
    return total


def constant_model(problem: Problem) -> tuple[float, float]:
    """Return the optimal intercept for w = 0, and its objective."""
    positive, negative = (
        _sum_by_sign(problem.signs, problem.costs, s) for s in (1.0, -1.0)
    )
    total = positive + negative
    if not problem.fit_intercept:
        return 0.0, total
    mean_sign = (positive - negative) / total
    if problem.squared:
        return mean_sign, 4 * positive * (negative / total)
    return np.sign(mean_sign) * (abs(mean_sign) > ROUNDING), 2 * min(positive, negative)


def central_intercept(problem: Problem, scores: np.ndarray) -> float:
    """Find the intercept that minimises the hinge loss, or the midpoint of a tie.

    As a function of the intercept, the loss is piecewise linear. Its slope starts at
    minus the total cost of the positive rows. Each row has a breakpoint, the intercept
    at which its margin is 1, and there the slope rises by the row's cost. The minimum
    is therefore at a weighted quantile of the breakpoints.
    """
    breakpoints = problem.signs - scores
    order = np.argsort(breakpoints)
    cumulative_costs = np.cumsum(problem.costs[order])
    positive_cost = problem.costs[problem.signs > 0].sum()
    ends = np.searchsorted(
        cumulative_costs, [positive_cost * (1 - 1e-12), positive_cost * (1 + 1e-12)]
    )
    return breakpoints[order[np.minimum(ends, len(order) - 1)]].mean()
