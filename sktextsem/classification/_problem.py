"""One class against the rest: the problem that both solvers take, and its duality gap.

The primal is ``||w||^2 / 2 + sum(costs * loss(signs * (X @ w + b)))``. The dual has a
multiplier for each row, and with an intercept requires ``signs @ multipliers == 0``.
"""

from typing import NamedTuple

import numpy as np

from sktextsem._core.jit import REASSOCIATE, kernel

# A gap under this share of the objective cannot be told from rounding.
ROUNDING = 1e-14


class Problem(NamedTuple):
    """Each row's side (1 or -1) and cost, and the form of the model."""

    signs: np.ndarray
    costs: np.ndarray
    squared: bool
    fit_intercept: bool


class Solution(NamedTuple):
    """A model, its multipliers, ``X @ coef``, and a bound on its objective's excess."""

    coef: np.ndarray
    intercept: float
    multipliers: np.ndarray
    scores: np.ndarray
    objective: float
    gap: float

    def meets(self, tol: float) -> bool:
        """Tell whether the gap proves ``||w - best w|| <= sqrt(tol) * ||w||``.

        Scores are divided by the norm of w. A gap relative to the objective would
        leave w undetermined wherever the loss outweighs it, as on small features.
        """
        return self.gap <= max(
            tol * 0.5 * squared_norm(self.coef), ROUNDING * self.objective
        )


class Machine(NamedTuple):
    """What is kept of one class's solution, beside its w."""

    intercept: float
    margin: float
    n_support: int
    n_iter: int
    converged: bool
    vanished: bool


@kernel(fastmath=REASSOCIATE)
def squared_norm(vector: np.ndarray) -> float:
    """Sum the squares. BLAS would wake its own threads beside ours."""
    total = 0.0
    for i in range(len(vector)):
        total += vector[i] * vector[i]
    return total


@kernel
def loss_and_slackness(
    problem: Problem, scores: np.ndarray, intercept: float, multipliers: np.ndarray
) -> tuple[float, float]:
    """Sum the rows' losses, and their shares of the duality gap.

    With feasible multipliers, the gap is the second sum plus half the squared
    distance from w to ``X.T @ (signs * multipliers)``. No term is negative, so the
    sum stays accurate where the two objectives agree to many digits.
    """
    loss = slackness = 0.0
    for i in range(len(scores)):
        shortfall = 1.0 - problem.signs[i] * (scores[i] + intercept)
        cost = problem.costs[i]
        hinge = max(shortfall, 0.0)
        loss += cost * (hinge * hinge if problem.squared else hinge)
        slackness += row_gap(shortfall, multipliers[i], cost, problem.squared)
    return loss, slackness


@kernel
def row_gap(shortfall: float, multiplier: float, cost: float, squared: bool) -> float:
    """Give a row's share of the gap, from how far its margin falls short of 1."""
    hinge = max(shortfall, 0.0)
    beyond = multiplier * (hinge - shortfall)
    if squared:
        return beyond + (multiplier - 2 * cost * hinge) ** 2 / (4 * cost)
    return beyond + (cost - multiplier) * hinge


@kernel
def balance(problem: Problem, multipliers: np.ndarray, balanced: np.ndarray) -> None:
    """Fill `balanced` with feasible multipliers, by scaling down the heavier side."""
    positive = _side(problem.signs, multipliers, 1.0)
    negative = _side(problem.signs, multipliers, -1.0)
    positive_scale = negative_scale = 1.0
    if problem.fit_intercept and positive > negative:
        positive_scale = negative / positive
    elif problem.fit_intercept and negative > positive:
        negative_scale = positive / negative
    for i in range(len(multipliers)):
        scale = positive_scale if problem.signs[i] > 0 else negative_scale
        balanced[i] = multipliers[i] * scale


@kernel(fastmath=REASSOCIATE)
def _side(signs: np.ndarray, values: np.ndarray, sign: float) -> float:
    """Sum the values of the rows that have this sign."""
    total = 0.0
    for i in range(len(signs)):
        total += values[i] if signs[i] == sign else 0.0
    return total


def constant_model(problem: Problem) -> tuple[float, float]:
    """Give the best intercept for w = 0, and its objective."""
    positive, negative = (_side(problem.signs, problem.costs, s) for s in (1.0, -1.0))
    total = positive + negative
    if not problem.fit_intercept:
        return 0.0, total
    lean = (positive - negative) / total
    if problem.squared:
        return lean, 4 * positive * (negative / total)
    return np.sign(lean) * (abs(lean) > ROUNDING), 2 * min(positive, negative)


def central_intercept(problem: Problem, scores: np.ndarray) -> float:
    """Give the intercept of least hinge loss; of an interval of them, the middle.

    The loss's slope starts at minus the positive rows' cost, and rises by a row's
    cost where that row's margin is 1. Its minimum is thus a weighted quantile.
    """
    kinks = problem.signs - scores
    order = np.argsort(kinks)
    rises = np.cumsum(problem.costs[order])
    fall = problem.costs[problem.signs > 0].sum()
    ends = np.searchsorted(rises, [fall * (1 - 1e-12), fall * (1 + 1e-12)])
    return kinks[order[np.minimum(ends, len(order) - 1)]].mean()
