"""One-versus-rest logistic regressions on word presence, with an L2 penalty.

The solver is truncated Newton (Newton-CG), like scikit-learn's ``newton-cg``. It solves
a group of classes in the same passes over the documents, which makes it several times
faster when there are many classes; see ``docs/benchmarks``. Each column of a dense
array belongs to one regression, and the last row of the weights is the intercept.
"""

import numpy as np
import scipy.sparse as sp
from sklearn.exceptions import ConvergenceWarning

from sktextsem._core.jit import kernel, readonly
from sktextsem._core.progress import Bar
from sktextsem._core.threads import Map
from sktextsem._core.warnings import warn

# The most classes that are solved together. More would not fit in the CPU cache.
_MAX_GROUP_SIZE = 32
# On a large corpus fewer classes are solved together, to bound the memory and the delay
# in responding to Ctrl-C. Work is measured in non-zero counts, and a row of a dense
# array costs about as much as `_CELLS_PER_ROW` of them.
_WORK_PER_PASS, _CELLS_PER_ROW = 20_000_000, 10
_MAX_CG_STEPS = 200
_MAX_HALVINGS = 30
_SUFFICIENT_DECREASE = 1e-4  # the constant of Armijo's rule
_MIN_MARGIN = -700  # below this, exp(-margin) overflows


def fit_one_vs_rest(
    counts: sp.csr_matrix,
    codes: np.ndarray,
    *,
    C: float,
    tol: float,
    max_iter: int,
    run: Map,
    bar: Bar,
) -> tuple[np.ndarray, np.ndarray]:
    """Fit a regression for each class in `codes`. Return the weights and intercepts.

    `run` maps over the groups of classes, and `bar` advances by one for each class.
    """
    presence, n_classes = _PresenceMatrix(counts), codes.max() + 1
    coef, intercept = np.empty((n_classes, counts.shape[1])), np.empty(n_classes)

    def fit_classes(classes: np.ndarray) -> int:
        is_member = codes[:, None] == classes
        weights, n_unconverged = _fit_group(presence, is_member, C, tol, max_iter)
        coef[classes], intercept[classes] = weights[:-1].T, weights[-1]
        bar.update(len(classes))
        return n_unconverged

    if n_classes == 2:  # the two regressions are mirror images
        n_unconverged = 2 * fit_classes(np.array([1]))
        coef[0], intercept[0] = -coef[1], -intercept[1]
        bar.update()
    else:
        work = counts.nnz + _CELLS_PER_ROW * sum(counts.shape)
        group_size = np.clip(_WORK_PER_PASS // work, 1, _MAX_GROUP_SIZE)
        n_groups = -(-n_classes // group_size)
        n_unconverged = sum(
            run(fit_classes, np.array_split(np.arange(n_classes), n_groups))
        )
    if n_unconverged:
        warn(
            f"{n_unconverged} of the {n_classes} regressions did not converge "
            f"in max_iter={max_iter} steps. Raise max_iter or tol, or lower C.",
            ConvergenceWarning,
        )
    return coef, intercept


class _PresenceMatrix:
    """The binary matrix of documents by words, with a last column of ones."""

    def __init__(self, counts: sp.csr_matrix) -> None:
        self.cells = (
            readonly(counts.indptr, np.int64),
            readonly(counts.indices, np.int32),
        )
        self.n_documents, self.n_words = counts.shape

    def times(self, weights: np.ndarray) -> np.ndarray:
        """Compute ``self @ weights``."""
        sums = np.empty((self.n_documents, weights.shape[1]), weights.dtype)
        _multiply(*self.cells, readonly(weights, sums.dtype), sums)
        return sums

    def gradient(
        self, derivatives: np.ndarray, weights: np.ndarray, C: float
    ) -> np.ndarray:
        """Compute ``self.T @ derivatives``, plus the gradient of the L2 penalty."""
        sums = np.divide(weights, C, dtype=weights.dtype, order="C")
        sums[-1] = 0
        _add_transposed(*self.cells, readonly(derivatives, sums.dtype), sums)
        return sums


def _fit_group(
    presence: _PresenceMatrix,
    is_member: np.ndarray,
    C: float,
    tol: float,
    max_iter: int,
) -> tuple[np.ndarray, int]:
    """Fit a regression for each column of `is_member`.

    Returns the weights, and the number of regressions that did not converge. A
    regression has converged when no component of the gradient of its mean loss exceeds
    `tol` in absolute value.
    """
    solution = np.zeros((presence.n_words + 1, is_member.shape[1]))
    active = np.arange(is_member.shape[1])
    signs = np.where(is_member, 1.0, -1.0)
    n_members = is_member.sum(axis=0)
    solution[-1] = np.log((n_members + 0.5) / (len(signs) - n_members + 0.5))
    weights, margins = solution.copy(), signs * solution[-1]
    loss, p_error = _compute_loss(margins, weights, C)
    for iteration in range(max_iter + 1):
        gradient = presence.gradient(-signs * p_error, weights, C)
        is_running = np.abs(gradient).max(axis=0) > tol * presence.n_documents
        if not is_running.all():
            active, loss, weights, gradient, signs, margins, p_error = (
                array.compress(is_running, axis=-1)
                for array in (active, loss, weights, gradient, signs, margins, p_error)
            )
        if not len(active) or iteration == max_iter:
            break
        step = _newton_step(presence, gradient, p_error * (1 - p_error), C)
        # Backtracking line search, for each regression separately.
        change = signs * presence.times(step)
        required_change = _SUFFICIENT_DECREASE * _column_dots(gradient, step)
        rounding = 16 * np.spacing(loss)
        weights += step
        margins += change
        new_loss, p_error = _compute_loss(margins, weights, C)
        for _ in range(_MAX_HALVINGS):
            too_far = np.flatnonzero(new_loss > loss + required_change + rounding)
            if not len(too_far):
                break
            for array in (step, change, required_change):
                array[..., too_far] /= 2
            weights[:, too_far] -= step[:, too_far]
            margins[:, too_far] -= change[:, too_far]
            new_loss[too_far], p_error[:, too_far] = _compute_loss(
                margins[:, too_far], weights[:, too_far], C
            )
        loss = new_loss
        solution[:, active] = weights
    return solution, len(active)


def _compute_loss(
    margins: np.ndarray, weights: np.ndarray, C: float
) -> tuple[np.ndarray, np.ndarray]:
    """Compute each regression's loss, and each document's probability of error."""
    odds = np.exp(-np.maximum(margins, _MIN_MARGIN))
    loss = np.log1p(odds).sum(axis=0) + _column_dots(weights[:-1], weights[:-1]) / (
        2 * C
    )
    odds /= 1 + odds
    return loss, odds


def _newton_step(
    presence: _PresenceMatrix, gradient: np.ndarray, curvature: np.ndarray, C: float
) -> np.ndarray:
    """Solve the Newton equations by conjugate gradients, with early stopping.

    The tolerance tightens as the gradient shrinks. Single precision halves the memory
    traffic, and the next Newton step corrects its rounding errors.
    """
    size = np.abs(gradient).sum(axis=0)
    tolerance = np.minimum(0.5, np.sqrt(size / presence.n_documents))
    residual, curvature = (
        (-gradient / size).astype(np.float32),
        curvature.astype(np.float32),
    )
    step, direction = np.zeros_like(residual), residual.copy()
    square = _column_dots(residual, residual)
    is_running = np.ones(len(size), bool)
    for _ in range(_MAX_CG_STEPS):
        derivatives = presence.times(direction)
        derivatives *= curvature
        hessian_product = presence.gradient(derivatives, direction, C)
        length = _masked_divide(
            square, _column_dots(direction, hessian_product), is_running
        )
        step += length * direction
        hessian_product *= length
        residual -= hessian_product
        is_running &= (np.abs(residual).sum(axis=0) > tolerance) & (length > 0)
        if not is_running.any():
            break
        last_square, square = square, _column_dots(residual, residual)
        direction *= _masked_divide(square, last_square, is_running)
        direction += residual
    return step * size


def _column_dots(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", first, second)


def _masked_divide(
    top: np.ndarray, bottom: np.ndarray, where: np.ndarray
) -> np.ndarray:
    return np.divide(top, bottom, out=np.zeros_like(top), where=where & (bottom > 0))


@kernel
def _multiply(
    indptr: np.ndarray, indices: np.ndarray, weights: np.ndarray, sums: np.ndarray
) -> None:
    """Overwrite `sums` with the presence matrix times `weights`.

    `indptr` and `indices` are the CSR structure of the counts.
    """
    for document in range(len(indptr) - 1):
        for column in range(weights.shape[1]):
            sums[document, column] = weights[-1, column]
        for cell in range(indptr[document], indptr[document + 1]):
            word = np.uint64(indices[cell])
            for column in range(weights.shape[1]):
                sums[document, column] += weights[word, column]


@kernel
def _add_transposed(
    indptr: np.ndarray, indices: np.ndarray, values: np.ndarray, sums: np.ndarray
) -> None:
    """Add the transposed presence matrix times `values` to `sums`, in place."""
    for document in range(len(indptr) - 1):
        for column in range(values.shape[1]):
            sums[-1, column] += values[document, column]
        for cell in range(indptr[document], indptr[document + 1]):
            word = np.uint64(indices[cell])
            for column in range(values.shape[1]):
                sums[word, column] += values[document, column]
