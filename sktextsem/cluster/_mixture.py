"""EM for a Gaussian mixture with equal weights and one shrunken covariance.

The within-cluster scatter is the total scatter, which is found once, less that of
the centres. In the total's eigenbasis that is a diagonal matrix less one of rank
`n_clusters`, so an iteration is two thin products with the data and one small solve.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from sktextsem.cluster._tree import cut_linkage, ward_linkage

# Clusters without spread still need a metric. This share of the total variance is
# also above the rounding of its subtraction in float32.
_FLOOR = 1e-6


class Settings(NamedTuple):
    """The estimator's arguments that EM reads."""

    shrinkage: float
    tol: float
    max_iter: int


class Spread(NamedTuple):
    """The mean and principal axes of all rows, widest first.

    Rows are used as ``(row - mean) / scale``, whose mean variance is 1.
    """

    mean: np.ndarray
    scale: float
    variances: np.ndarray
    axes: np.ndarray


class Tally(NamedTuple):
    """What one pass gives: each cluster's summed memberships and weighted rows."""

    sizes: np.ndarray
    sums: np.ndarray


class Mixture(NamedTuple):
    """Centres in the basis of `Spread.axes`, and the linear rule that they imply.

    Memberships are the softmax of ``rows @ slopes + offsets``. The covariance is
    `diagonal` less the centres' scatter, and a lower `log_det` of it is a tighter fit.
    Its inverse is ``diag(1 / diagonal) + factor.T @ factor``.
    """

    centers: np.ndarray
    shares: np.ndarray
    slopes: np.ndarray
    offsets: np.ndarray
    diagonal: np.ndarray
    factor: np.ndarray
    log_det: float


class Solution(NamedTuple):
    """A mixture, and how EM reached it. More EM would harm one that `is_final`."""

    mixture: Mixture
    n_iter: int
    converged: bool
    is_final: bool = False


def spread_of(mean: np.ndarray, covariance: np.ndarray) -> Spread:
    """Diagonalise the total covariance."""
    variance = float(covariance.diagonal().mean()) or 1.0
    variances, axes = np.linalg.eigh(covariance / variance)
    return Spread(mean, variance**0.5, np.maximum(variances[::-1], 0), axes[:, ::-1])


def tally(
    rows: np.ndarray, slopes: np.ndarray, offsets: np.ndarray, weights: Any = 1
) -> Tally:
    """The E-step, in the precision of `rows`."""
    memberships = slopes.T.astype(rows.dtype) @ rows.T
    memberships += offsets[:, None].astype(rows.dtype)
    memberships -= memberships.max(axis=0)
    # The bound keeps subnormal numbers, which are slow, out of the product.
    np.exp(np.maximum(memberships, -40, out=memberships), out=memberships)
    memberships *= weights / memberships.sum(axis=0)
    return Tally(
        memberships.sum(axis=1, dtype=float), (memberships @ rows).astype(float)
    )


def maximize(
    sizes: np.ndarray, sums: np.ndarray, variances: np.ndarray, shrinkage: float
) -> Mixture:
    """The M-step, with the covariance inverted by Woodbury's identity."""
    centers = sums / np.maximum(sizes, 1e-300)[:, None]
    shares = sizes / sizes.sum()
    between = np.sqrt(shares)[:, None] * centers
    within = max(variances.sum() - (between**2).sum(), 0.0) / len(variances)
    diagonal = (1 - shrinkage + _FLOOR) * variances + shrinkage * within + _FLOOR
    between *= np.sqrt(1 - shrinkage)
    if len(between) > len(variances):  # the same scatter, in fewer rows
        between = np.linalg.qr(between, mode="r")
    scaled = between / diagonal
    gains, rotation = np.linalg.eigh(np.eye(len(between)) - scaled @ between.T)
    gains = np.maximum(gains, _FLOOR / 2)
    factor = (rotation / np.sqrt(gains)).T @ scaled
    slopes = (centers / diagonal).T + factor.T @ (factor @ centers.T)
    offsets = -0.5 * np.einsum("kd,dk->k", centers, slopes)
    log_det = np.log(diagonal).sum() + np.log(gains).sum()
    return Mixture(centers, shares, slopes, offsets, diagonal, factor, log_det)


def merge_down(
    mixture: Mixture, n_clusters: int, variances: np.ndarray, shrinkage: float
) -> Mixture:
    """Join the clusters whose union raises the log-determinant least.

    That is Ward's criterion, in the learned metric. The metric is learned anew after
    each half of the merges that remain, so its cost does not follow their number.
    """
    while (n_spare := len(mixture.centers) - n_clusters) > 0:
        shares = np.maximum(mixture.shares, 1e-100)
        whitened = np.hstack(
            [
                mixture.centers / np.sqrt(mixture.diagonal),
                mixture.centers @ mixture.factor.T,
            ]
        )
        groups = cut_linkage(ward_linkage(whitened, shares), n_clusters + n_spare // 2)
        members = membership(groups, shares)
        sizes, sums = np.bincount(groups, shares), members @ mixture.centers
        mixture = maximize(sizes, sums, variances, shrinkage)
    return mixture


def membership(labels: np.ndarray, weights: np.ndarray, size: int = 0) -> sp.csr_matrix:
    """Give the matrix that sums weighted rows by label. It has `size` rows, or more."""
    shape = max(size, labels.max() + 1), len(labels)
    return sp.csr_matrix((weights, (labels, np.arange(len(labels)))), shape=shape)


def refine(
    expect: Callable[[Mixture], Tally],
    mixture: Mixture,
    variances: np.ndarray,
    settings: Settings,
) -> Solution:
    """Run EM until the centres move by less than `tol`.

    That is their squared distance in the learned metric, averaged over rows.
    """
    shrinkage, tol, max_iter = settings
    n_iter, converged = 0, False
    while not converged and n_iter < max_iter:
        last, mixture = mixture, maximize(*expect(mixture), variances, shrinkage)
        moves = (mixture.centers - last.centers) ** 2 / mixture.diagonal
        converged = bool(mixture.shares @ moves.sum(axis=1) <= tol)
        n_iter += 1
    return Solution(mixture, n_iter, converged)


def covariance_of(mixture: Mixture, spread: Spread, shrinkage: float) -> np.ndarray:
    """Give the shared covariance in the units and basis of the features."""
    between = np.sqrt((1 - shrinkage) * mixture.shares)[:, None] * mixture.centers
    between = between @ spread.axes.T
    total = (spread.axes * mixture.diagonal) @ spread.axes.T
    return spread.scale**2 * (total - between.T @ between)
