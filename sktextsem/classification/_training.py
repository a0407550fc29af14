"""Training one binary SVM per class: the choice of solver, stopping and threads."""

import math
from collections.abc import Callable, Sequence
from itertools import chain
from threading import Event, Lock

import numpy as np
import scipy.sparse as sp
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms

from sktextsem._core.jit import readonly
from sktextsem._core.matrices import csr_arrays, used_columns
from sktextsem._core.progress import progress
from sktextsem._core.threads import count_threads, thread_map
from sktextsem.classification._base import Features
from sktextsem.classification._coordinate_descent import (
    UPPER_BOUND_FRACTION,
    DesignMatrix,
    WarmStart,
    coordinate_descent,
)
from sktextsem.classification._interior_point import MAX_ORDER, RowBasis, interior_point
from sktextsem.classification._problem import (
    BinarySVM,
    Problem,
    Solution,
    central_intercept,
    constant_model,
    squared_norm,
)
from sktextsem.classification._warm_start import GROUP_SIZE, WarmStarter, min_group_size

# The lower limit on ||w||, as a fraction of the norm expected from the scale of the
# data (see `Trainer.min_norm`).
_MIN_NORM_FRACTION = 1e-6
# If the optimal w is zero, rounding leaves a gap of up to this fraction of the
# objective.
_DEGENERATE_GAP = 1e-6
# The tolerance that is accepted if the solver stalls. Identical rows of opposite
# classes can make a tighter tolerance unreachable.
_DEGENERATE_TOL = 1e-4
# If the interior-point method's linear system has at most this order, or a step takes
# at most this many multiplications, that method is so fast that coordinate descent is
# skipped.
_SMALL_ORDER, _SMALL_STEP = 16, 2**21
# The maximum number of passes of the joint warm start. Further passes would be spent on
# a few slowly converging rows, and those are faster to finish class by class.
_MAX_WARM_START_PASSES = 64
# The number of passes that `margin_violation_rate` runs. After these, few multipliers
# still reach or leave their upper bound.
_TRIAL_PASSES = 3


Observer = Callable[[BinarySVM, Solution], None]


class Trainer:
    """Train one-against-all SVMs, sharing the preprocessing of X among the classes.

    A class is first trained by coordinate descent, for up to `descent_budget` passes.
    If that does not converge, the interior-point method takes over.
    """

    def __init__(
        self,
        X: Features,
        codes: np.ndarray,
        costs: np.ndarray,
        *,
        fit_intercept: bool,
        tol: float,
        max_iter: int,
    ) -> None:
        self.codes, self.costs, self.fit_intercept = codes, costs, fit_intercept
        self.tol, self.max_iter = tol, max_iter
        if not isinstance(X, np.ndarray) and 3 * X.nnz > X.shape[0] * X.shape[1]:
            X = X.toarray()
        # Centre dense X. The unpenalised intercept absorbs the shift, and both solvers
        # converge faster.
        self.shift = None
        if fit_intercept and not sp.issparse(X):
            self.shift = costs @ X / costs.sum()
            X = np.subtract(X, self.shift, order="C")
        self.X, self.design = X, _make_design_matrix(X)
        self.squared_norms = self.design.squared_norms
        if fit_intercept and sp.issparse(X):  # use the norms of the centred rows too
            mean = costs @ X / costs.sum()
            self.squared_norms = (
                self.squared_norms - 2 * (X @ mean) + squared_norm(mean)
            )
        variance = np.average(self.squared_norms, weights=costs)
        spread = math.sqrt(variance) if variance > 0 else 1.0
        # Separating the classes takes ||w|| of about 1 / spread, and the bounds on the
        # multipliers allow at most about sum(costs) * spread.
        self.min_norm = _MIN_NORM_FRACTION * min(1 / spread, costs.sum() * spread)
        self.descent_budget = self._descent_budget()
        self.cancelled = Event()
        # The warm starter and the row basis are costly to build, so each is built only
        # when a class first needs it.
        self._warm_starter: WarmStarter | None = None
        self._row_basis: RowBasis | None = None
        self._lock = Lock()

    def train(
        self,
        targets: range,
        squared: bool,
        seed: int,
        observe: Observer | None,
        n_jobs: int | None,
        verbose: bool,
    ) -> tuple[np.ndarray, list[BinarySVM]]:
        """Train each class in `targets` against the rest.

        Returns the coefficients, with a row for each class, and each SVM's other fitted
        attributes. `observe` is called for each class in order, with that class's full
        solution. The solutions are not returned, because together they would take too
        much memory.
        """
        self.cancelled.clear()
        coef, svms = np.zeros((len(targets), self.X.shape[1])), []
        groups = [targets[rows] for rows in gen_batches(len(targets), GROUP_SIZE)]
        with (
            progress("Training", len(targets), verbose, unit="class") as bar,
            thread_map(n_jobs) as run,
        ):

            def start_group(group: range) -> Sequence[WarmStart | None]:
                passes = min(int(self.descent_budget / 2), _MAX_WARM_START_PASSES)
                if not passes or len(group) < min_group_size(self.design):
                    return [None] * len(group)
                return self._warm_start(
                    group, squared, self.tol, passes, seed + group[0]
                )

            def train_one(
                task: tuple[int, WarmStart | None],
            ) -> tuple[BinarySVM, Solution]:
                target, start = task
                w, problem = coef[target - targets[0]], self._problem(target, squared)
                solution, n_iter = self._solve(problem, w, seed + target, start)
                bar.update()
                return self._finish(problem, solution, n_iter, w)

            try:
                for batch in gen_batches(len(groups), count_threads(n_jobs)):
                    starts = chain(*run(start_group, groups[batch]))
                    tasks = zip(chain(*groups[batch]), starts)
                    for svm, solution in run(train_one, tasks):
                        svms.append(svm)
                        if observe:
                            observe(svm, solution)
            finally:  # stop the running classes, or Ctrl-C would wait for them
                self.cancelled.set()
        return coef, svms

    def margin_violation_rate(self) -> float:
        """Estimate the fraction of a class's rows that violate the margin.

        The estimate is a mean over up to `GROUP_SIZE` classes, each trained with the
        hinge loss for a few passes and with a fixed seed.
        """
        n_classes = self.codes.max() + 1
        targets = np.linspace(0, n_classes - 1, min(n_classes, GROUP_SIZE)).astype(int)
        starts = self._warm_start(targets.tolist(), False, 0.0, _TRIAL_PASSES, 0)
        shares = []
        for target, start in zip(targets, starts):
            own = self.codes == target
            violates_margin = (
                start.multipliers[own] >= UPPER_BOUND_FRACTION * self.costs[own]
            )
            shares.append(np.average(violates_margin, weights=self.costs[own]))
        return float(np.mean(shares))

    def _problem(self, target: int, squared: bool) -> Problem:
        signs = np.where(self.codes == target, 1.0, -1.0)
        return Problem(signs, self.costs, squared, self.fit_intercept)

    def _warm_start(
        self, targets: Sequence[int], squared: bool, tol: float, passes: int, seed: int
    ) -> list[WarmStart]:
        problem = self._problem(targets[0], squared)
        with self._lock:
            if self._warm_starter is None:
                self._warm_starter = WarmStarter(self.design, self.X.shape[1])
        return self._warm_starter.run(
            self.codes, targets, problem, tol, passes, seed, self._check_cancelled
        )

    def _descent_budget(self) -> float:
        """Return the number of passes that coordinate descent may take.

        These passes take about as long as the interior-point method would. If X is too
        large for that method, the budget is `max_iter`.
        """
        n_samples, order = self.X.shape[0], min(self.X.shape)
        if not isinstance(self.X, np.ndarray) and order > MAX_ORDER:
            order = min(order, len(used_columns(self.X)))
        if order > MAX_ORDER:
            return self.max_iter
        step = n_samples * order**2
        if order <= _SMALL_ORDER or step <= _SMALL_STEP:
            return 0
        # The interior-point method takes about 25 steps, and BLAS multiplies about 25
        # times as fast as coordinate descent, so the two factors cancel.
        passes = step / (len(self.design.data) + 16 * n_samples)
        return min(passes, self.max_iter / 2)

    def _solve(
        self, problem: Problem, coef: np.ndarray, seed: int, start: WarmStart | None
    ) -> tuple[Solution, int]:
        """Solve one class's problem. Return the solution and the iteration count."""
        passes = 0.0
        for passes, solution in coordinate_descent(
            self.design, problem, coef, self.tol, self.descent_budget, seed, start
        ):
            self._check_cancelled()
            if solution.is_within(self.tol) or passes >= self.max_iter:
                return solution, min(math.ceil(passes), self.max_iter)
        with self._lock:
            if self._row_basis is None:
                self._row_basis = RowBasis(self.X)
        for steps, solution in interior_point(self._row_basis.rows, problem):
            self._check_cancelled()
            # Full precision takes only a step or two more, so `tol` is ignored here.
            if solution.is_within(0.0) or passes + steps >= self.max_iter:
                break
        solution = solution._replace(coef=self._row_basis.to_features(solution.coef))
        if self.fit_intercept and not problem.squared:
            intercept = central_intercept(problem, solution.scores)
            solution = solution._replace(intercept=intercept)
        return solution, min(max(math.ceil(passes + steps), 1), self.max_iter)

    def _check_cancelled(self) -> None:
        if self.cancelled.is_set():
            raise KeyboardInterrupt

    def _finish(
        self, problem: Problem, solution: Solution, n_iter: int, coef: np.ndarray
    ) -> tuple[BinarySVM, Solution]:
        """Write w into `coef`, as zeros if it is negligible, and undo the centring."""
        norm = math.sqrt(squared_norm(solution.coef))
        constant, objective = constant_model(problem)
        is_tight = solution.gap <= _DEGENERATE_GAP * objective
        is_no_better = is_tight and objective <= solution.objective
        is_constant = is_no_better or (
            norm <= self.min_norm and solution.is_within(self.tol)
        )
        # A solver that stopped early without meeting tol was stalled by rounding error.
        is_stalled = n_iter < self.max_iter
        tol = max(self.tol, _DEGENERATE_TOL) if is_stalled else self.tol
        coef[:] = 0.0 if is_constant else solution.coef
        intercept = constant if is_constant else solution.intercept
        svm = BinarySVM(
            intercept if self.shift is None else intercept - self.shift @ coef,
            1 / (self.min_norm if is_constant else max(norm, self.min_norm)),
            int(np.count_nonzero(solution.multipliers)),
            n_iter,
            is_constant or solution.is_within(tol),
            is_constant,
        )
        if is_constant:
            scores = np.zeros_like(solution.scores)
            solution = solution._replace(intercept=constant, scores=scores)
        return svm, solution


def _make_design_matrix(X: Features) -> DesignMatrix:
    squared_norms = row_norms(X, squared=True)
    if sp.issparse(X):
        indptr, indices, data = csr_arrays(X)
        return DesignMatrix(
            indptr.view(np.uint64), indices.view(np.uint32), data, squared_norms
        )
    indptr = readonly(np.arange(X.shape[0] + 1) * X.shape[1], np.uint64)
    return DesignMatrix(indptr, None, readonly(X).ravel(), squared_norms)
