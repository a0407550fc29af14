"""The loop that trains a machine for each class: solvers, stopping and threads."""

import math
from functools import cached_property
from threading import Event
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from sklearn.utils.extmath import row_norms

from sktextsem._core.jit import frozen
from sktextsem._core.matrices import rows_of
from sktextsem._core.progress import progress
from sktextsem._core.threads import thread_map
from sktextsem.classification._descent import Design, descend
from sktextsem.classification._interior import MAX_ORDER, Basis, follow_path
from sktextsem.classification._problem import (
    Problem,
    Solution,
    central_intercept,
    constant_model,
    squared_norm,
)

# The floor under the norm of w, as a share of the norm that the data's scale suggests.
_FLOOR = 1e-6
# Where w = 0 is best, rounding leaves a gap of up to this share of the objective.
_DEGENERATE_GAP = 1e-6
# Equal rows of opposite classes can keep a tighter tol than this from being proved.
_DEGENERATE_TOL = 1e-4
# Up to this order, or this many multiplications a step, descent is not worth a try.
_SMALL_ORDER, _SMALL_STEP = 16, 2**21


class Machine(NamedTuple):
    """What is kept of one class's solution, beside its w."""

    intercept: float
    margin: float
    n_support: int
    n_iter: int
    converged: bool
    vanished: bool


class Trainer:
    """X in the forms that the solvers take, shared by all classes."""

    def __init__(
        self,
        X: Any,
        costs: np.ndarray,
        *,
        squared: bool,
        fit_intercept: bool,
        tol: float,
        max_iter: int,
    ) -> None:
        self.costs, self.squared, self.fit_intercept = costs, squared, fit_intercept
        self.tol, self.max_iter = tol, max_iter
        if sp.issparse(X) and 3 * X.nnz > X.shape[0] * X.shape[1]:
            X = X.toarray()
        # A free intercept absorbs a shift, and both solvers do better near the origin.
        self.shift = None
        if fit_intercept and not sp.issparse(X):
            self.shift = costs @ X / costs.sum()
            X = np.subtract(X, self.shift, order="C")
        self.X, self.design = X, _design_of(X)
        variance = np.average(self.design.squared_norms, weights=costs)
        if fit_intercept and sp.issparse(X):  # as if shifted, like its dense form
            variance -= squared_norm(costs @ X / costs.sum())
        spread = math.sqrt(variance) if variance > 0 else 1.0
        # The loss asks for about 1 / spread, and the costs allow their sum * spread.
        self.floor = _FLOOR * min(1 / spread, costs.sum() * spread)
        self.descent_passes = self._descent_passes()
        self.cancelled = Event()

    def train(
        self, codes: np.ndarray, targets: range, seed: int, n_jobs: Any, verbose: Any
    ) -> tuple[np.ndarray, list[Machine]]:
        """Train each class in `targets` against the rest. Give each w, and the rest."""
        coef = np.zeros((len(targets), self.X.shape[1]))
        with (
            progress("Training", len(targets), verbose, unit="class") as bar,
            thread_map(n_jobs) as run,
        ):

            def train_one(row: int) -> Machine:
                signs = np.where(codes == targets[row], 1.0, -1.0)
                problem = Problem(signs, self.costs, self.squared, self.fit_intercept)
                solution, n_iter = self._solve(problem, coef[row], seed + row)
                bar.update()
                return self._finish(problem, solution, n_iter, coef[row])

            try:
                return coef, run(train_one, range(len(targets)))
            finally:  # on Ctrl-C, the pool waits for the classes that have begun
                self.cancelled.set()

    def _descent_passes(self) -> float:
        """Give descent as long as the interior-point method would take, if it can."""
        n_samples, order = self.X.shape[0], min(self.X.shape)
        if sp.issparse(self.X) and order > MAX_ORDER:
            order = min(order, np.count_nonzero(np.bincount(self.X.indices)))
        if order > MAX_ORDER:
            return self.max_iter
        step = n_samples * order**2
        if order <= _SMALL_ORDER or step <= _SMALL_STEP:
            return 0
        # It takes some 25 steps, and BLAS multiplies some 25 times as fast as descent.
        passes = step / (len(self.design.data) + 16 * n_samples)
        return min(passes, self.max_iter / 2)

    @cached_property
    def _basis(self) -> Basis:
        return Basis(self.X)

    def _solve(
        self, problem: Problem, coef: np.ndarray, seed: int
    ) -> tuple[Solution, int]:
        passes = 0.0
        for passes, solution in descend(
            self.design, problem, coef, self.tol, self.descent_passes, seed
        ):
            self._check_cancelled()
            if solution.meets(self.tol) or passes >= self.max_iter:
                return solution, min(math.ceil(passes), self.max_iter)
        for steps, solution in follow_path(self._basis.rows, problem):
            self._check_cancelled()
            # The last digits take a step or two, so they are not traded for time.
            if solution.meets(0.0) or passes + steps >= self.max_iter:
                break
        solution = solution._replace(coef=self._basis.to_features(solution.coef))
        if self.fit_intercept and not self.squared:
            intercept = central_intercept(problem, self.X @ solution.coef)
            solution = solution._replace(intercept=intercept)
        return solution, min(max(math.ceil(passes + steps), 1), self.max_iter)

    def _check_cancelled(self) -> None:
        if self.cancelled.is_set():
            raise KeyboardInterrupt

    def _finish(
        self, problem: Problem, solution: Solution, n_iter: int, coef: np.ndarray
    ) -> Machine:
        """Write w into `coef`, as exact zeros if it vanishes, and undo the shift."""
        norm = math.sqrt(squared_norm(solution.coef))
        constant, objective = constant_model(problem)
        is_tight = solution.gap <= _DEGENERATE_GAP * objective
        is_no_better = is_tight and objective <= solution.objective
        vanished = is_no_better or (norm <= self.floor and solution.meets(self.tol))
        is_stalled = n_iter < self.max_iter  # if short of tol, rounding stopped it
        tol = max(self.tol, _DEGENERATE_TOL) if is_stalled else self.tol
        coef[:] = 0.0 if vanished else solution.coef
        intercept = constant if vanished else solution.intercept
        return Machine(
            intercept if self.shift is None else intercept - self.shift @ coef,
            1 / (self.floor if vanished else max(norm, self.floor)),
            int(np.count_nonzero(solution.multipliers)),
            n_iter,
            vanished or solution.meets(tol),
            vanished,
        )


def _design_of(X: Any) -> Design:
    squared_norms = row_norms(X, squared=True)
    if sp.issparse(X):
        indptr, indices, data = rows_of(X)
        return Design(
            indptr.view(np.uint64), indices.view(np.uint32), data, squared_norms
        )
    indptr = frozen(np.arange(X.shape[0] + 1) * X.shape[1], np.uint64)
    return Design(indptr, None, frozen(X).ravel(), squared_norms)
