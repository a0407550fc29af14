"""Dual coordinate descent with shrinking, for many features.

The method is that of Hsieh et al. (2008), who penalise the intercept. Here the
penalty is on the intercept's distance from its value after the last pass, so it
vanishes at the solution: the method of multipliers for the dual's equality.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sktextsem._core import lanes
from sktextsem._core.jit import REASSOCIATE, kernel
from sktextsem._core.random import random_bits, shuffle
from sktextsem.classification._problem import (
    Problem,
    Solution,
    balance,
    constant_model,
    loss_and_slackness,
    row_gap,
    squared_norm,
)

# Stored values that one call of a kernel may visit.
STRIDE = 2**25
# The intercept acts as a feature with this share of a typical row's curvature. More
# shortens every step; less slows the intercept.
_INTERCEPT_SHARE = 0.03
# The gap at which rows that were dropped early, on a poor w, are first looked at again.
_FIRST_GOAL = 1e-2
# A pass is slow if it leaves this share of the gap.
_SLOW = 0.6
# A row is restless if its slope is this many times the typical one.
_RESTLESS = 4.0
# The rows that stay may never reach the goal alone. After so many passes, all return.
_LONGEST_ROUND = 32
# A multiplier of this share of its cost is at its cost, in single precision.
AT_COST = 1 - 1e-6


class Design(NamedTuple):
    """Rows as the kernels take them: CSR, or dense, for which `indices` is None.

    Positions are unsigned, which spares a test for negative ones at every look-up.
    """

    indptr: np.ndarray
    indices: np.ndarray | None
    data: np.ndarray
    squared_norms: np.ndarray


class Start(NamedTuple):
    """Multipliers and an intercept to go on from, and the passes that they took."""

    multipliers: np.ndarray
    intercept: float
    passes: float


class _State(NamedTuple):
    """What the passes change. A number is held in an array of one.

    Throughout, `coef` is ``X.T @ (signs * multipliers)``, `imbalance` is
    ``signs @ multipliers``, and `squared_norm` is that of `coef`.
    """

    coef: np.ndarray
    multipliers: np.ndarray
    slopes: np.ndarray
    active: np.ndarray
    restless: np.ndarray
    intercept: np.ndarray
    imbalance: np.ndarray
    squared_norm: np.ndarray
    random: np.ndarray  # the key, and the number of shuffles so far


def descend(
    design: Design,
    problem: Problem,
    coef: np.ndarray,
    tol: float,
    max_passes: float,
    seed: int,
    start: Start | None,
) -> Iterator[tuple[float, Solution]]:
    """Improve `coef`, from zeros. Yield the passes so far, and the solution.

    A pass over some of the rows counts as that share of a pass.
    """
    n_samples = len(problem.signs)
    state = _State(
        coef,
        np.zeros(n_samples),
        np.zeros(n_samples),
        np.arange(n_samples),
        np.arange(n_samples),
        np.array([start.intercept if start else constant_model(problem)[0]]),
        np.zeros(1),
        np.zeros(1),
        np.array([seed, 0], np.int64),
    )
    pull = intercept_pull(design, problem)
    stride = max(STRIDE * n_samples // (len(design.data) + 16 * n_samples), 1)
    stride = min(stride, _LONGEST_ROUND * n_samples)
    scores, balanced = np.empty(n_samples), np.empty(n_samples)
    n_active, visits, goal = n_samples, 0, max(tol, _FIRST_GOAL)
    if start:
        n_active = _resume(design, problem, state, start.multipliers)
        visits, goal = int(start.passes * n_samples), tol
    while visits < max_passes * n_samples:
        budget = float(min(stride, max_passes * n_samples - visits))
        visits += _passes(design, problem, state, n_active, pull, goal, budget)
        _fill_scores(*design[:3], coef, scores)
        balance(problem, state.multipliers, balanced)
        intercept = state.intercept[0]
        loss, gap = loss_and_slackness(problem, scores, intercept, balanced)
        # The triangle inequality bounds how far balancing has moved the dual's w.
        moved = _weighted_distance(state.multipliers, balanced, design.squared_norms)
        objective = 0.5 * squared_norm(coef) + loss
        gap += 0.5 * moved**2
        yield (
            visits / n_samples,
            Solution(coef, intercept, state.multipliers, scores, objective, gap),
        )
        n_active = _activate(problem, state, scores)
        goal = min(tol, goal / 2)


def intercept_pull(design: Design, problem: Problem) -> float:
    """Give how far the intercept moves with a unit step of a multiplier."""
    ridge = problem.squared / (2 * problem.costs.mean())
    curvature = float(design.squared_norms.mean() + ridge)
    return _INTERCEPT_SHARE * (curvature or 1.0) * problem.fit_intercept


@kernel
def _resume(
    design: Design, problem: Problem, state: _State, multipliers: np.ndarray
) -> int:
    """Take rough multipliers into a state of zeros. One near its cost goes onto it.

    Lists the rows that have one at the start of `active`, and counts them.
    """
    indptr, indices, data, _ = design
    n_active = 0
    for i in range(len(multipliers)):
        if multipliers[i] > 0:
            is_held = (
                not problem.squared and multipliers[i] >= AT_COST * problem.costs[i]
            )
            state.multipliers[i] = problem.costs[i] if is_held else multipliers[i]
            step = problem.signs[i] * state.multipliers[i]
            _add(indices, data, indptr[i], indptr[i + 1], step, state.coef)
            state.imbalance[0] += step
            state.active[n_active] = i
            n_active += 1
    return n_active


@kernel
def _passes(
    design: Design,
    problem: Problem,
    state: _State,
    n_active: int,
    pull: float,
    goal: float,
    budget: float,
) -> int:
    """Pass over the active rows until their gap is under `goal`, or `budget` is spent.

    Returns the number of rows visited. Nearly equal rows, such as an article and its
    update, trade their multipliers in tiny steps long after the rest have settled. So
    after a pass that gains little, the few rows that moved most get one of their own
    many times over.
    """
    visits, threshold, last_gap = 0, np.inf, np.inf
    state.squared_norm[0] = squared_norm(state.coef)
    while True:
        visits += max(n_active, 1)
        n_active, gap, unrest = _sweep(
            design, problem, state, state.active, n_active, pull, threshold
        )
        state.intercept[0] += pull * state.imbalance[0]
        gap += pull * state.imbalance[0] ** 2
        if gap <= goal * 0.5 * state.squared_norm[0] or visits >= budget:
            return visits
        if gap > _SLOW * last_gap:
            n_restless = 0
            for position in range(n_active):
                state.restless[n_restless] = i = state.active[position]
                n_restless += state.slopes[i] > _RESTLESS * unrest
            for _ in range(n_active // n_restless if n_restless else 0):
                visits += n_restless
                left = _sweep(
                    design, problem, state, state.restless, n_restless, pull, np.inf
                )[2]
                if left < unrest:
                    break
        threshold, last_gap = unrest, gap


@kernel
def _sweep(
    design: Design,
    problem: Problem,
    state: _State,
    rows: np.ndarray,
    n_rows: int,
    pull: float,
    threshold: float,
) -> tuple[int, float, float]:
    """Minimise the dual along each of the first `n_rows` of `rows`, in random order.

    A row that its slope holds to a bound, by more than `threshold`, leaves `rows`.
    Returns how many stay, their gap, and the root mean square slope of those that
    moved, each taken at its turn.
    """
    indptr, indices, data, squared_norms = design
    coef, multipliers = state.coef, state.multipliers
    state.random[1] += 1
    shuffle(rows[:n_rows], random_bits(state.random[0], state.random[1]))
    n_kept, n_moved, gap, unrest = 0, 0, 0.0, 0.0
    for position in range(n_rows):
        fetch_ahead(indptr, indices, data, rows, position, n_rows)
        i = rows[position]
        sign, cost, old = problem.signs[i], problem.costs[i], multipliers[i]
        ridge, upper = (0.5 / cost, np.inf) if problem.squared else (0.0, cost)
        score = _dot(indices, data, indptr[i], indptr[i + 1], coef)
        shortfall = 1.0 - sign * (score + state.intercept[0])
        slope = shortfall - ridge * old
        if (old == 0 and slope < -threshold) or (old == upper and slope > threshold):
            continue
        rows[n_kept] = i
        n_kept += 1
        curvature = max(squared_norms[i] + ridge + pull, 1e-200)
        new = min(max(old + slope / curvature, 0.0), upper)
        state.slopes[i] = abs(slope) * (new != old)
        if new != old:
            step = sign * (new - old)
            _add(indices, data, indptr[i], indptr[i + 1], step, coef)
            multipliers[i] = new
            state.intercept[0] += pull * step
            state.imbalance[0] += step
            state.squared_norm[0] += step * (2 * score + step * squared_norms[i])
            gap += row_gap(shortfall, old, cost, problem.squared)
            unrest += slope * slope
            n_moved += 1
    return n_kept, gap, np.sqrt(unrest / max(n_moved, 1))


@kernel
def fetch_ahead(
    indptr: np.ndarray,
    indices: np.ndarray | None,
    data: np.ndarray,
    rows: np.ndarray,
    position: int,
    n_rows: int,
) -> None:
    """Ask for the sparse rows that come soon after `position` to be cached."""
    if indices is not None:
        # Each of these needs the one before, so they are fetched in stages.
        lanes.prefetch(indptr, rows[min(position + 8, n_rows - 1)])
        i = rows[min(position + 4, n_rows - 1)]
        start = np.int64(indptr[i])
        for k in range(start, start + 48, 8):
            lanes.prefetch(indices, k)
            lanes.prefetch(data, k)


@kernel
def _activate(problem: Problem, state: _State, scores: np.ndarray) -> int:
    """List the rows that no bound holds at the start of `active`, and count them."""
    n_active = 0
    for i in range(len(scores)):
        shortfall = 1.0 - problem.signs[i] * (scores[i] + state.intercept[0])
        at_upper = not problem.squared and state.multipliers[i] == problem.costs[i]
        held = (state.multipliers[i] == 0 and shortfall < 0) or (
            at_upper and shortfall > 0
        )
        state.active[n_active] = i
        n_active += not held
    return n_active


@kernel
def _fill_scores(
    indptr: np.ndarray,
    indices: np.ndarray | None,
    data: np.ndarray,
    coef: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Fill `scores` with ``X @ coef``."""
    for i in range(len(scores)):
        scores[i] = _dot(indices, data, indptr[i], indptr[i + 1], coef)


@kernel(fastmath=REASSOCIATE)
def _weighted_distance(a: np.ndarray, b: np.ndarray, squares: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += (a[i] - b[i]) * np.sqrt(squares[i])
    return total


@kernel
def _dot(
    indices: np.ndarray | None,
    data: np.ndarray,
    start: int,
    stop: int,
    coef: np.ndarray,
) -> float:
    """Multiply one row by `coef`.

    A sparse row is summed in order. Vectors would gather its weights, which on some
    processors takes several times as long.
    """
    if indices is None:
        return _dense_dot(data, start, stop, coef)
    total = 0.0
    for k in range(start, stop):
        total += data[k] * coef[indices[k]]
    return total


@kernel(fastmath=REASSOCIATE)
def _dense_dot(data: np.ndarray, start: int, stop: int, coef: np.ndarray) -> float:
    total = 0.0
    for k in range(start, stop):
        total += data[k] * coef[k - start]
    return total


@kernel(fastmath=REASSOCIATE)
def _add(
    indices: np.ndarray | None,
    data: np.ndarray,
    start: int,
    stop: int,
    step: float,
    coef: np.ndarray,
) -> None:
    """Add a multiple of one row to `coef`."""
    for k in range(start, stop):
        if indices is None:
            coef[k - start] += step * data[k]
        else:
            coef[indices[k]] += step * data[k]
