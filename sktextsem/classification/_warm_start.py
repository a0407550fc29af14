"""The first passes of coordinate descent, for sixteen classes at once with SIMD.

One feature's coefficients in sixteen SVMs fill one cache line, so visiting a row for
all sixteen classes costs little more than visiting it for one. Single precision is
enough: any multipliers within their bounds are a valid start, and `coordinate_descent`
then finishes each class in double precision.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sktextsem._core import lanes
from sktextsem._core.jit import kernel, readonly
from sktextsem._core.random import random_bits, shuffle
from sktextsem.classification._coordinate_descent import (
    CHUNK_SIZE,
    DesignMatrix,
    WarmStart,
    intercept_penalty,
    prefetch_rows,
)
from sktextsem.classification._problem import Problem, constant_model

GROUP_SIZE = 2 * lanes.WIDTH
# A pass counts as slow if the duality gap after it is more than this fraction of the
# previous gap. Progress is then limited by a few rows or by rounding error.
_SLOW_GAP_RATIO = 0.7
# Rows whose multipliers did not change at their last visit are skipped, except in one
# pass out of this many.
_FULL_PASS_EVERY = 4
# The cost of visiting a row for a whole group, in units of a visit for one class.
_SPARSE_COST, _DENSE_COST = 1.5, 12.0
# Steps are lengthened by this factor, as in successive over-relaxation.
_OVER_RELAXATION = 1.15
# Rows whose squared step is more than this many times the mean get extra visits. This
# is also the maximum number of those visits per row and pass.
_UNCONVERGED_RATIO = 8
# Up to this many coefficients fit in the CPU cache, and need no prefetching.
_MAX_CACHED_WEIGHTS = 2**17
# Costs are clipped to this range, so that their squares fit in float32.
_COST_RANGE = 1e-15, 1e15
# The offset of each running total in `_Group.totals`.
_INTERCEPT, _IMBALANCE, _SQUARED_NORM, _GAP, _N_MOVED = range(
    0, 5 * GROUP_SIZE, GROUP_SIZE
)


class _Group(NamedTuple):
    """The state of a group of classes, as flat tables with a SIMD lane per class.

    `duals` are the multipliers times their signs, and `coef` is ``X.T @ duals``.
    `totals` has five running totals for each class, at the offsets defined above. Row
    i's signs start at ``signs[sign_offsets[i]]``. `squared_steps` has the square of
    each row's largest step at its last visit.
    """

    coef: np.ndarray
    duals: np.ndarray
    totals: np.ndarray
    signs: np.ndarray
    sign_offsets: np.ndarray
    squared_steps: np.ndarray


def min_group_size(design: DesignMatrix) -> float:
    """Return the group size at which a joint pass costs the same as separate passes."""
    return _DENSE_COST if design.indices is None else _SPARSE_COST


class WarmStarter:
    """Compute warm starts on a float32 copy of X.

    The copy has no unused columns, and is scaled to a mean squared row norm of 1.
    """

    def __init__(self, design: DesignMatrix, n_features: int) -> None:
        indptr, indices, data, squared_norms = design
        self.original = design
        self.scale = float(squared_norms.mean()) or 1.0
        self.n_columns, self.visit_cost = n_features, min_group_size(design)
        if indices is not None:
            indices, used = pd.factorize(indices)
            indices = readonly(indices, np.uint32)
            self.n_columns = len(used)
        self.design = DesignMatrix(
            indptr,
            indices,
            readonly(data / np.sqrt(self.scale), np.float32),
            readonly(squared_norms / self.scale, np.float32),
        )

    def run(
        self,
        codes: np.ndarray,
        targets: Sequence[int],
        problem: Problem,
        tol: float,
        max_passes: int,
        seed: int,
        check_cancelled: Callable[[], None],
    ) -> list[WarmStart]:
        """Return a warm start for each class in `targets`.

        The signs of `problem` are ignored. The passes stop when the estimated duality
        gap is small enough, when it falls slowly, or when so few multipliers change
        that it is faster to continue class by class.
        """
        n_samples = len(codes)
        group = self._new_group(codes, targets, problem)
        intercepts, imbalances, norms, gaps, n_moved = group.totals.reshape(
            -1, GROUP_SIZE
        )
        costs = readonly(np.clip(problem.costs * self.scale, *_COST_RANGE), np.float32)
        rho = min(
            intercept_penalty(self.original, problem) / self.scale, _COST_RANGE[1]
        )
        chunk_size = max(
            CHUNK_SIZE * n_samples // (len(self.design.data) + n_samples) // 4, 1
        )

        def sweep(rows: np.ndarray) -> None:
            for start in range(0, len(rows), chunk_size):
                part = rows[start : start + chunk_size]
                _sweep(*self.design, costs, problem.squared, rho, group, part)
                check_cancelled()

        passes, is_done, last_gap = 0.0, False, np.inf
        for n_pass in range(max_passes):
            is_full = is_done or n_pass % _FULL_PASS_EVERY == 0
            rows = (
                np.arange(n_samples)
                if is_full
                else np.flatnonzero(group.squared_steps > 0)
            )
            shuffle(rows, random_bits(seed, n_pass))
            gaps[:] = n_moved[:] = 0
            sweep(rows)
            gap = float(gaps.sum()) / max(float(norms.sum()) / 2, 1e-30)
            few_moved = (
                n_moved.sum() < self.visit_cost * (group.squared_steps > 0).sum()
            )
            if n_pass > _FULL_PASS_EVERY and gap > last_gap / 2:
                sweep(_unconverged_rows(group.squared_steps))
            intercepts += rho * imbalances
            passes += len(rows) / n_samples
            is_slow = few_moved or gap > _SLOW_GAP_RATIO * last_gap
            if n_pass > _FULL_PASS_EVERY and not is_full and is_slow:
                is_done = True
            is_done, last_gap = is_done or gap <= tol / 4, gap
            if is_done and is_full:
                break
        duals = group.duals.reshape(-1, GROUP_SIZE).T
        return [
            WarmStart(np.abs(dual, dtype=float) / self.scale, float(intercept), passes)
            for dual, intercept, _ in zip(duals, intercepts, targets)
        ]

    def _new_group(
        self, codes: np.ndarray, targets: Sequence[int], problem: Problem
    ) -> _Group:
        """Start each class at its best constant model. Unused SIMD lanes stay at 0."""
        lane_of = np.full(codes.max() + 1, GROUP_SIZE)
        lane_of[targets] = np.arange(len(targets))
        totals = np.zeros(5 * GROUP_SIZE, np.float32)
        totals[_INTERCEPT : _INTERCEPT + GROUP_SIZE] = -1
        costs = np.bincount(codes, problem.costs)
        for lane, class_cost in enumerate(costs[targets]):
            side_costs = np.array([class_cost, costs.sum() - class_cost])
            pooled = problem._replace(signs=np.array([1.0, -1.0]), costs=side_costs)
            totals[_INTERCEPT + lane] = constant_model(pooled)[0]
        return _Group(
            lanes.aligned_zeros(self.n_columns, GROUP_SIZE, np.float32).ravel(),
            lanes.aligned_zeros(len(codes), GROUP_SIZE, np.float32).ravel(),
            totals,
            2 * np.eye(GROUP_SIZE + 1, GROUP_SIZE, dtype=np.float32).ravel() - 1,
            lane_of[codes] * GROUP_SIZE,
            np.zeros(len(codes), np.float32),
        )


def _unconverged_rows(squared_steps: np.ndarray) -> np.ndarray:
    """List the few rows whose steps were far above the mean, each several times.

    These are near-duplicate rows, which shift weight from one multiplier to the other
    in tiny steps.
    """
    n_moved = int(np.count_nonzero(squared_steps > 0))
    rows = np.flatnonzero(
        squared_steps * n_moved > _UNCONVERGED_RATIO * squared_steps.sum()
    )
    return np.tile(rows, min(n_moved // (4 * len(rows) + 1), _UNCONVERGED_RATIO))


@kernel
def _sweep(
    indptr: np.ndarray,
    indices: np.ndarray | None,
    data: np.ndarray,
    squared_norms: np.ndarray,
    costs: np.ndarray,
    squared: bool,
    rho: float,
    group: _Group,
    rows: np.ndarray,
) -> None:
    """Take a coordinate step on every class's dual, for each row in `rows`.

    Changes `group`, and keeps its `coef` and `totals` consistent with its `duals`.
    """
    coef, duals, totals, signs, sign_offsets, squared_steps = group
    zero, one, last = lanes.broadcast(0), lanes.broadcast(1), len(rows) - 1
    steps = np.empty(GROUP_SIZE, np.float32)
    for position in range(len(rows)):
        prefetch_rows(indptr, indices, data, rows, position, len(rows))
        lanes.prefetch(duals, rows[min(position + 4, last)] * GROUP_SIZE)
        if indices is not None and len(coef) > _MAX_CACHED_WEIGHTS:
            i = rows[min(position + 1, last)]
            for k in range(indptr[i], indptr[i + 1]):
                lanes.prefetch(coef, np.int64(indices[k]) * GROUP_SIZE)

        i = rows[position]
        start, stop, cost = indptr[i], indptr[i + 1], costs[i]
        first = second = zero
        for k in range(start, stop):
            at = _column(indices, k, start) * GROUP_SIZE
            value = lanes.broadcast(data[k])
            first = first + value * lanes.load(coef, at)
            second = second + value * lanes.load(coef, at + lanes.WIDTH)

        ridge, bound = (0.5 / cost, 1e30) if squared else (0.0, 1.0 * cost)
        curvature = max(squared_norms[i] + ridge + rho, 1e-30) / _OVER_RELAXATION
        squares = zero  # negated, because lanes have a minimum but no maximum
        for lane in range(0, GROUP_SIZE, lanes.WIDTH):
            score = second if lane else first
            old = lanes.load(duals, i * GROUP_SIZE + lane)
            sign = lanes.load(signs, sign_offsets[i] + lane)
            low = lanes.select_le(sign, zero, lanes.broadcast(-bound), zero)
            high = low + lanes.broadcast(bound)
            intercept = lanes.load(totals, _INTERCEPT + lane)
            slope = sign - score - lanes.broadcast(ridge) * old - intercept
            new = old + slope * lanes.broadcast(1 / curvature)
            new = lanes.select_le(new, low, low, lanes.select_le(high, new, high, new))
            step = new - old
            lanes.store(duals, i * GROUP_SIZE + lane, new)
            lanes.store(steps, lane, step)
            if squared:
                gap = slope * step * lanes.broadcast(cost * curvature)
            else:
                gap = slope * (lanes.select_le(slope, zero, low, high) - old)
            growth = step * (score + score + step * lanes.broadcast(squared_norms[i]))
            squares = squares - step * step
            _add(totals, _INTERCEPT + lane, lanes.broadcast(rho) * step)
            _add(totals, _IMBALANCE + lane, step)
            _add(totals, _SQUARED_NORM + lane, growth)
            _add(totals, _GAP + lane, gap)
            _add(totals, _N_MOVED + lane, lanes.select_le(step * step, zero, zero, one))

        squared_steps[i] = -lanes.reduce_min(squares)
        if squared_steps[i]:
            first, second = lanes.load(steps, 0), lanes.load(steps, lanes.WIDTH)
            for k in range(start, stop):
                at = _column(indices, k, start) * GROUP_SIZE
                value = lanes.broadcast(data[k])
                _add(coef, at, value * first)
                _add(coef, at + lanes.WIDTH, value * second)


@kernel
def _add(table: np.ndarray, at: int, values: lanes.Lanes) -> None:
    lanes.store(table, at, lanes.load(table, at) + values)


@kernel
def _column(indices: np.ndarray | None, position: int, start: int) -> Any:
    """Return the column of a stored value, in the row that begins at `start`."""
    return np.int64(position - start if indices is None else indices[position])
