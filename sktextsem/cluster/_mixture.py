"""EM for a Gaussian mixture with equal weights and one shrunken covariance.

The within-cluster scatter is the total scatter, which is found once, less that of
the centres. In the total's eigenbasis that is a diagonal matrix less one of rank
`n_clusters`, so an iteration is two thin products with the data and one small solve.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

# Clusters without spread still need a metric. This share of the total variance is
# also above the rounding of its subtraction in float32.
_FLOOR = 1e-6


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
    evidence: float


class Mixture(NamedTuple):
    """Centres in the basis of `Spread.axes`, and the linear rule that they imply.

    The log-likelihood of the data is `constant` plus the mean log-sum-exp of
    ``rows @ slopes + offsets``.
    """

    centers: np.ndarray
    shares: np.ndarray
    slopes: np.ndarray
    offsets: np.ndarray
    diagonal: np.ndarray
    log_det: float
    constant: float


class Solution(NamedTuple):
    """A mixture, its mean log-likelihood up to a constant, and how it was reached."""

    mixture: Mixture
    likelihood: float
    n_iter: int
    converged: bool


def spread_of(mean: np.ndarray, covariance: np.ndarray) -> Spread:
    """Diagonalise the total covariance."""
    variance = float(covariance.diagonal().mean()) or 1.0
    variances, axes = eigh(covariance / variance, driver="evd")
    return Spread(mean, variance**0.5, np.maximum(variances[::-1], 0), axes[:, ::-1])


def tally(rows: np.ndarray, slopes: np.ndarray, offsets: np.ndarray) -> Tally:
    """The E-step, in the precision of `rows`."""
    memberships = slopes.T.astype(rows.dtype) @ rows.T
    memberships += offsets[:, None].astype(rows.dtype)
    top = memberships.max(axis=0)
    memberships -= top
    # The bound keeps subnormal numbers, which are slow, out of the product.
    np.exp(np.maximum(memberships, -40, out=memberships), out=memberships)
    totals = memberships.sum(axis=0)
    memberships /= totals
    return Tally(
        memberships.sum(axis=1, dtype=float),
        (memberships @ rows).astype(float),
        float((top + np.log(totals)).sum(dtype=float)),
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
    scaled = between / diagonal
    gains, rotation = np.linalg.eigh(np.eye(len(sizes)) - scaled @ between.T)
    gains = np.maximum(gains, _FLOOR / 2)
    # The precision is diag(1 / diagonal) + factor.T @ factor.
    factor = (rotation / np.sqrt(gains)).T @ scaled
    slopes = (centers / diagonal).T + factor.T @ (factor @ centers.T)
    offsets = -0.5 * np.einsum("kd,dk->k", centers, slopes)
    log_det = np.log(diagonal).sum() + np.log(gains).sum()
    trace = variances @ (1 / diagonal + (factor**2).sum(axis=0))
    constant = -0.5 * (log_det + trace) - np.log(len(sizes))
    return Mixture(centers, shares, slopes, offsets, diagonal, log_det, constant)


def refine(
    expect: Callable[[Mixture], Tally],
    mixture: Mixture,
    variances: np.ndarray,
    shrinkage: float,
    tol: float,
    max_iter: int,
) -> Solution:
    """Run EM until the centres move by less than `tol`.

    That is their squared distance in the learned metric, averaged over rows.
    """
    n_iter, converged = 0, False
    while not converged and n_iter < max_iter:
        sizes, sums, evidence = expect(mixture)
        likelihood = mixture.constant + evidence / sizes.sum()
        last, mixture = mixture, maximize(sizes, sums, variances, shrinkage)
        moves = (mixture.centers - last.centers) ** 2 / mixture.diagonal
        converged = bool(mixture.shares @ moves.sum(axis=1) <= tol)
        n_iter += 1
    return Solution(mixture, likelihood, n_iter, converged)


def covariance_of(mixture: Mixture, spread: Spread, shrinkage: float) -> np.ndarray:
    """Give the shared covariance in the units and basis of the features."""
    between = np.sqrt((1 - shrinkage) * mixture.shares)[:, None] * mixture.centers
    between = between @ spread.axes.T
    total = (spread.axes * mixture.diagonal) @ spread.axes.T
    return spread.scale**2 * (total - between.T @ between)
