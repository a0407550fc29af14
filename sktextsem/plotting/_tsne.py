"""t-SNE for the few thousand points of a map.

The affinities and the optimiser follow scikit-learn's ``TSNE``. The repulsive forces
are summed exactly over all pairs, in a loop that compiles to SIMD instructions. At this
size that is several times faster than scikit-learn's Barnes-Hut approximation, and
t-SNE takes most of the time to build a page; see ``docs/benchmarks/views.rst``.
"""

import numpy as np
import scipy.sparse as sp

from sktextsem._core.jit import REASSOCIATE, kernel, readonly

# The number of steps, the exaggeration and the momentum of each phase.
_PHASES = (250, 12.0, 0.5), (500, 1.0, 0.8)
_INITIAL_STD = 1e-4
_MIN_STD = 1e-6
_LOG_PRECISION_BOUNDS = -20.0, 60.0
_N_BISECTIONS = 24


def tsne(
    distances: np.ndarray, ranks: np.ndarray, init: np.ndarray, perplexity: float
) -> np.ndarray:
    """Run t-SNE from the layout `init`, of shape (n_rows, 2).

    ``ranks[i, j]`` is the rank of j by distance from i: 0 for i itself, then from 1.
    """
    joint = affinities(distances, ranks, perplexity)
    init = init * (_INITIAL_STD / init[:, 0].std())
    points = np.ascontiguousarray(init.T, np.float32)
    for n_steps, exaggeration, momentum in _PHASES:
        # The same as scikit-learn's learning_rate="auto".
        learning_rate = max(len(init) / exaggeration / 4, 50)
        update, gains = np.zeros_like(points), np.ones_like(points)
        for _ in range(n_steps):
            grad = gradient(points, joint, exaggeration)
            gains = np.where(update * grad < 0, gains + 0.2, 0.8 * gains).clip(0.01)
            update = momentum * update - learning_rate * gains * grad
            points += update
            # Without clear clusters, early exaggeration would shrink the layout until
            # all points are equal in float32, and then no force can separate them.
            if exaggeration > 1 and points.std(axis=1).max() < _MIN_STD:
                break
    return points.T.astype(np.float64)


def affinities(
    distances: np.ndarray, ranks: np.ndarray, perplexity: float
) -> sp.csr_matrix:
    """Compute the joint probabilities P, over about 3 * `perplexity` neighbours a row.

    The precision of each row's Gaussian is found by bisection, to match `perplexity`.
    """
    rows, columns = np.nonzero((ranks > 0) & (ranks <= 3 * perplexity + 1))
    squares = np.square(distances[rows, columns]).reshape(len(ranks), -1)
    squares -= squares.min(axis=1, keepdims=True)
    furthest = squares.max(axis=1, keepdims=True)
    squares /= np.where(furthest > 0, furthest, 1)
    low, high = (np.full_like(furthest, end) for end in _LOG_PRECISION_BOUNDS)
    for _ in range(_N_BISECTIONS):
        middle = (low + high) / 2
        energies = np.exp(middle) * squares
        weights = np.exp(-energies)
        total = weights.sum(axis=1, keepdims=True)
        weights /= total
        entropy = np.log(total) + (weights * energies).sum(axis=1, keepdims=True)
        is_too_wide = entropy > np.log(perplexity)
        low = np.where(is_too_wide, middle, low)
        high = np.where(is_too_wide, high, middle)
    conditional = sp.csr_matrix((weights.ravel(), (rows, columns)), ranks.shape)
    return ((conditional + conditional.T) / (2 * len(ranks))).astype(np.float32)


def gradient(
    points: np.ndarray, joint: sp.csr_matrix, exaggeration: float = 1.0
) -> np.ndarray:
    """Compute the gradient of KL(P || Q) at `points`, of shape (2, n_rows)."""
    x, y = readonly(points, np.float32)
    attraction, repulsion = np.empty((2, *points.shape), np.float32)
    indptr = readonly(joint.indptr, np.uint32)
    columns = readonly(joint.indices, np.uint32)
    _attract(x, y, indptr, columns, readonly(joint.data, np.float32), attraction)
    total = _repel(x, y, repulsion)
    return 4 * (exaggeration * attraction - repulsion / total)


@kernel(fastmath=REASSOCIATE)
def _attract(
    x: np.ndarray,
    y: np.ndarray,
    indptr: np.ndarray,
    columns: np.ndarray,
    joint: np.ndarray,
    attraction: np.ndarray,
) -> None:
    """Overwrite `attraction` with each point's sum of p_ij w_ij (y_i - y_j).

    P is a CSR matrix with the data `joint`, and w_ij = 1 / (1 + |y_i - y_j|^2).
    """
    for i in range(len(x)):
        force_x = force_y = np.float32(0)
        for cell in range(indptr[i], indptr[i + 1]):
            dx, dy = x[i] - x[columns[cell]], y[i] - y[columns[cell]]
            weight = joint[cell] / (np.float32(1) + dx * dx + dy * dy)
            force_x += weight * dx
            force_y += weight * dy
        attraction[0, i], attraction[1, i] = force_x, force_y


@kernel(fastmath=REASSOCIATE)
def _repel(x: np.ndarray, y: np.ndarray, repulsion: np.ndarray) -> float:
    """Overwrite `repulsion` with each point's sum of w_ij^2 (y_i - y_j).

    Returns the sum of w_ij over all i != j, which normalises Q.
    """
    total = 0.0
    for i in range(len(x)):
        force_x = force_y = row_total = np.float32(0)
        for j in range(len(x)):
            dx, dy = x[i] - x[j], y[i] - y[j]
            weight = np.float32(1) / (np.float32(1) + dx * dx + dy * dy)
            row_total += weight if i != j else np.float32(0)
            force_x += weight * weight * dx
            force_y += weight * weight * dy
        repulsion[0, i], repulsion[1, i] = force_x, force_y
        total += np.float64(row_total)
    return total
