"""Dual coordinate descent with shrinking, the SVM solver for many features.

The method is that of Hsieh et al. (2008), who penalise the intercept. To leave the
intercept unpenalised, the dual's equality constraint is enforced by the method of
multipliers (an augmented Lagrangian) with the penalty parameter `rho`. In effect, only
the intercept's change since the last pass is penalised, and that change is zero at the
solution.

Each row has one dual variable, its `multiplier`. A row's `slope` is the negative
gradient of the dual with respect to that multiplier. Shrinking means skipping the rows
whose multipliers are likely to stay at a bound; the other rows are called active.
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
    constant_model,
    loss_and_gap,
    make_feasible,
    row_gap,
    squared_norm,
)

# The maximum number of stored values of X that one kernel call visits.
CHUNK_SIZE = 2**25
# `rho` as a fraction of the dual's mean second derivative along one multiplier. A
# larger value shortens every step, and a smaller one makes the intercept converge more
# slowly.
_RHO_FRACTION = 0.03
# The first call of `_run_passes` stops at this tolerance, so that rows that were shrunk
# while w was still inaccurate are checked again early.
_INITIAL_TOL = 1e-2
# A pass counts as slow if the duality gap after it is more than this fraction of the
# gap after the previous pass.
_SLOW_GAP_RATIO = 0.6
# After a slow pass, rows whose slope is this many times the RMS slope get extra passes.
_UNCONVERGED_RATIO = 4.0
# Optimising only the active rows may never reach the tolerance, so the shrunk rows are
# checked again after at most this many passes.
_MAX_PASSES_BEFORE_UNSHRINK = 32
# A dual variable's upper bound is its row's cost. To allow for float32 rounding, it
# counts as being at that bound once it reaches this fraction of the cost.
UPPER_BOUND_FRACTION = 1 - 1e-6


class DesignMatrix(NamedTuple):
    """X as the kernels take it: CSR arrays, or flat dense data with no `indices`.

    Indices are unsigned, because numba would otherwise test for negative ones.
    """

    indptr: np.ndarray
    indices: np.ndarray | None
    data: np.ndarray
    squared_norms: np.ndarray


class WarmStart(NamedTuple):
    """Initial multipliers and intercept, and the number of passes spent on them."""

    multipliers: np.ndarray
    intercept: float
    passes: float


class _State(NamedTuple):
    """The arrays that the kernels change. Scalars are arrays of length one.

    Invariants: `coef` is ``X.T @ (signs * multipliers)``, `imbalance` is ``signs @
    multipliers``, and `squared_norm` is the squared norm of `coef`. The leading
    elements of `active` are the rows that have not been shrunk, and those of
    `unconverged` are the rows that get extra passes. `slopes` has each row's absolute
    slope at its last visit, or 0 if its multiplier did not change.
    """

    coef: np.ndarray
    multipliers: np.ndarray
    slopes: np.ndarray
    active: np.ndarray
    unconverged: np.ndarray
    intercept: np.ndarray
    imbalance: np.ndarray
    squared_norm: np.ndarray
    random: np.ndarray  # the random key, and the number of shuffles so far


def coordinate_descent(
    design: DesignMatrix,
    problem: Problem,
    coef: np.ndarray,
    tol: float,
    max_passes: float,
    seed: int,
    start: WarmStart | None,
) -> Iterator[tuple[float, Solution]]:
    """Optimise `coef` in place. It must start as zeros.

    Repeatedly yields the number of passes so far and the current solution, until the
    caller stops or `max_passes` is reached. A pass over a fraction of the rows counts
    as that fraction of a pass.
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
    rho = intercept_penalty(design, problem)
    chunk_size = max(CHUNK_SIZE * n_samples // (len(design.data) + 16 * n_samples), 1)
    chunk_size = min(chunk_size, _MAX_PASSES_BEFORE_UNSHRINK * n_samples)
    scores, feasible = np.empty(n_samples), np.empty(n_samples)
    n_active, visits, target_tol = n_samples, 0, max(tol, _INITIAL_TOL)
    if start:
        n_active = _load_warm_start(design, problem, state, start.multipliers)
        visits, target_tol = int(start.passes * n_samples), tol
    while visits < max_passes * n_samples:
        budget = float(min(chunk_size, max_passes * n_samples - visits))
        visits += _run_passes(design, problem, state, n_active, rho, target_tol, budget)
        _fill_scores(*design[:3], coef, scores)
        make_feasible(problem, state.multipliers, feasible)
        intercept = state.intercept[0]
        loss, gap = loss_and_gap(problem, scores, intercept, feasible)
        # By the triangle inequality, making the multipliers feasible moved the dual's w
        # by at most this much.
        moved = _weighted_distance(state.multipliers, feasible, design.squared_norms)
        objective = 0.5 * squared_norm(coef) + loss
        gap += 0.5 * moved**2
        yield (
            visits / n_samples,
            Solution(coef, intercept, state.multipliers, scores, objective, gap),
        )
        n_active = _unshrink(problem, state, scores)
        target_tol = min(tol, target_tol / 2)


def intercept_penalty(design: DesignMatrix, problem: Problem) -> float:
    """Compute `rho`: how far the intercept moves per unit step of a multiplier."""
    ridge = problem.squared / (2 * problem.costs.mean())
    curvature = float(design.squared_norms.mean() + ridge)
    return _RHO_FRACTION * (curvature or 1.0) * problem.fit_intercept


@kernel
def _load_warm_start(
    design: DesignMatrix, problem: Problem, state: _State, multipliers: np.ndarray
) -> int:
    """Load approximate multipliers into a state of zeros.

    A multiplier close to its upper bound is set to the bound. The rows with a non-zero
    multiplier become active, and their number is returned.
    """
    indptr, indices, data, _ = design
    n_active = 0
    for i in range(len(multipliers)):
        if multipliers[i] > 0:
            at_upper = (
                not problem.squared
                and multipliers[i] >= UPPER_BOUND_FRACTION * problem.costs[i]
            )
            state.multipliers[i] = problem.costs[i] if at_upper else multipliers[i]
            step = problem.signs[i] * state.multipliers[i]
            _add_row(indices, data, indptr[i], indptr[i + 1], step, state.coef)
            state.imbalance[0] += step
            state.active[n_active] = i
            n_active += 1
    return n_active


@kernel
def _run_passes(
    design: DesignMatrix,
    problem: Problem,
    state: _State,
    n_active: int,
    rho: float,
    target_tol: float,
    budget: float,
) -> int:
    """Sweep the active rows until their gap meets `target_tol`, or `budget` is spent.

    Returns the number of row visits. Near-duplicate rows, such as an article and its
    update, keep shifting weight from one multiplier to the other in tiny steps, long
    after the other rows have converged. So after a slow pass, the few rows with the
    largest slopes get many extra passes.
    """
    visits, threshold, last_gap = 0, np.inf, np.inf
    state.squared_norm[0] = squared_norm(state.coef)
    while True:
        visits += max(n_active, 1)
        n_active, gap, rms_slope = _sweep(
            design, problem, state, state.active, n_active, rho, threshold
        )
        state.intercept[0] += rho * state.imbalance[0]
        gap += rho * state.imbalance[0] ** 2
        if gap <= target_tol * 0.5 * state.squared_norm[0] or visits >= budget:
            return visits
        if gap > _SLOW_GAP_RATIO * last_gap:
            n_unconverged = 0
            for position in range(n_active):
                state.unconverged[n_unconverged] = i = state.active[position]
                n_unconverged += state.slopes[i] > _UNCONVERGED_RATIO * rms_slope
            for _ in range(n_active // n_unconverged if n_unconverged else 0):
                visits += n_unconverged
                remaining_slope = _sweep(
                    design,
                    problem,
                    state,
                    state.unconverged,
                    n_unconverged,
                    rho,
                    np.inf,
                )[2]
                if remaining_slope < rms_slope:
                    break
        threshold, last_gap = rms_slope, gap


@kernel
def _sweep(
    design: DesignMatrix,
    problem: Problem,
    state: _State,
    rows: np.ndarray,
    n_rows: int,
    rho: float,
    threshold: float,
) -> tuple[int, float, float]:
    """Take a coordinate step for each row in ``rows[:n_rows]``, in random order.

    Each step minimises the dual over the row's multiplier, and keeps the invariants of
    `state`. Shrinking: a row is removed from `rows` if its multiplier is at a bound and
    its slope points past that bound by more than `threshold`. Returns the number of
    rows that remain, their part of the duality gap, and the RMS slope of the rows whose
    multipliers changed. Gaps and slopes are measured when each row is visited.
    """
    indptr, indices, data, squared_norms = design
    coef, multipliers = state.coef, state.multipliers
    state.random[1] += 1
    shuffle(rows[:n_rows], random_bits(state.random[0], state.random[1]))
    n_kept, n_moved, gap, rms_slope = 0, 0, 0.0, 0.0
    for position in range(n_rows):
        prefetch_rows(indptr, indices, data, rows, position, n_rows)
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
        curvature = max(squared_norms[i] + ridge + rho, 1e-200)
        new = min(max(old + slope / curvature, 0.0), upper)
        state.slopes[i] = abs(slope) * (new != old)
        if new != old:
            step = sign * (new - old)
            _add_row(indices, data, indptr[i], indptr[i + 1], step, coef)
            multipliers[i] = new
            state.intercept[0] += rho * step
            state.imbalance[0] += step
            state.squared_norm[0] += step * (2 * score + step * squared_norms[i])
            gap += row_gap(shortfall, old, cost, problem.squared)
            rms_slope += slope * slope
            n_moved += 1
    return n_kept, gap, np.sqrt(rms_slope / max(n_moved, 1))


@kernel
def prefetch_rows(
    indptr: np.ndarray,
    indices: np.ndarray | None,
    data: np.ndarray,
    rows: np.ndarray,
    position: int,
    n_rows: int,
) -> None:
    """Prefetch the sparse rows that will be visited soon after `position`."""
    if indices is not None:
        # A row's address comes from `indptr`, so that is prefetched further ahead.
        lanes.prefetch(indptr, rows[min(position + 8, n_rows - 1)])
        i = rows[min(position + 4, n_rows - 1)]
        start = np.int64(indptr[i])
        for k in range(start, start + 48, 8):
            lanes.prefetch(indices, k)
            lanes.prefetch(data, k)


@kernel
def _unshrink(problem: Problem, state: _State, scores: np.ndarray) -> int:
    """Rebuild the list of active rows from all rows, and return its length.

    A row is left out if its multiplier is at a bound and its slope points past that
    bound.
    """
    n_active = 0
    for i in range(len(scores)):
        shortfall = 1.0 - problem.signs[i] * (scores[i] + state.intercept[0])
        at_upper = not problem.squared and state.multipliers[i] == problem.costs[i]
        is_at_bound = (state.multipliers[i] == 0 and shortfall < 0) or (
            at_upper and shortfall > 0
        )
        state.active[n_active] = i
        n_active += not is_at_bound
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
    """Compute ``sum((a - b) * sqrt(squares))``, where ``a >= b`` elementwise."""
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
    """Compute the dot product of one row and `coef`.

    A sparse row is summed without SIMD, because gather instructions are several times
    slower on some processors.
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
def _add_row(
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
