"""EM for a Gaussian mixture with equal weights and one shared, shrunken covariance.

The within-cluster scatter is the total scatter, which is computed once, minus the
scatter of the centres. On the principal axes that is a diagonal matrix minus one of
rank `n_clusters`. So an iteration needs only two thin products with the data and one
small eigendecomposition.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from sklearn.utils import gen_batches

from sktextsem._core.blocks import Blocks, row_blocks, sum_tuples
from sktextsem._core.groups import indicator_matrix
from sktextsem._core.sampling import evenly_spaced_rows
from sktextsem.cluster._linkage import cut_linkage, ward_linkage

# Added to the covariance, as a share of the mean variance, so that it stays invertible
# for clusters without spread. It is larger than the rounding errors of float32.
_RIDGE = 1e-6

# For `template_weights`, which add over 10 points of AMI on Reuters if the number of
# clusters is given. A row's spacing is measured to its `_SPACING_RANK`-th nearest among
# so many reference rows. Spacings under `_MIN_SPACING` count as equal, so that all rows
# weigh the same in data with few dimensions or with well-separated clusters.
_N_REFERENCE_ROWS = 1_000
_SPACING_RANK = 4
_MIN_SPACING = 0.25
_SPACING_POWER = 3


class EMSettings(NamedTuple):
    """The arguments of `MahalanobisKMeans` that EM uses."""

    shrinkage: float
    tol: float
    max_iter: int


class PrincipalAxes(NamedTuple):
    """A PCA of the rows. EM works on ``(row - mean) @ axes / scale``.

    `variances` are those of the result: in decreasing order, with a mean of 1.
    """

    mean: np.ndarray
    scale: float
    variances: np.ndarray
    axes: np.ndarray


class Sample(NamedTuple):
    """Weighted float32 rows, on their principal axes."""

    rows: np.ndarray
    weights: np.ndarray
    pca: PrincipalAxes


class SufficientStats(NamedTuple):
    """For each cluster, the sum of the responsibilities and of the weighted rows."""

    sizes: np.ndarray
    sums: np.ndarray


class Mixture(NamedTuple):
    """The parameters of a mixture, on the principal axes.

    Attributes
    ----------
    centers, shares : each cluster's mean, and its share of the rows.
    coef, intercept : responsibilities are the softmax of ``rows @ coef + intercept``.
    diagonal, factor : the precision is ``diag(1 / diagonal) + factor.T @ factor``.
    log_det : the log-determinant of the covariance. Lower means tighter clusters.
    """

    centers: np.ndarray
    shares: np.ndarray
    coef: np.ndarray
    intercept: np.ndarray
    diagonal: np.ndarray
    factor: np.ndarray
    log_det: float


class EMResult(NamedTuple):
    """A fitted mixture. If it `is_final`, further iterations would make it worse."""

    mixture: Mixture
    n_iter: int
    converged: bool
    is_final: bool = False


def prepare_sample(X: np.ndarray) -> Sample:
    """Weight the rows of a sample, and rotate them to their principal axes."""
    # Centred and scaled before the conversion, so that float32 loses nothing.
    origin = X.mean(axis=0, dtype=float)
    rows = X - origin
    unit = float(max(rows.max(), -rows.min())) or 1.0
    rows = np.divide(rows, unit, out=rows).astype(np.float32)
    weights = template_weights(rows)

    shares = weights / weights.sum()
    mean = shares @ rows
    rows -= mean
    covariance = np.zeros((X.shape[1], X.shape[1]))
    for block in row_blocks(rows * np.sqrt(shares)[:, None]):
        covariance += block.T @ block
    pca = _principal_axes(origin + unit * mean.astype(float), covariance)
    rotation = (pca.axes / pca.scale).astype(np.float32)
    rows = np.vstack([block @ rotation for block in row_blocks(rows)])
    return Sample(rows, weights, pca._replace(scale=unit * pca.scale))


def template_weights(rows: np.ndarray) -> np.ndarray:
    """Compute weights of at most 1, which are low for rows with very near neighbours.

    Texts that follow a template lie so close together that a cluster for each template
    would raise the likelihood more than separating the subjects does. A row's spacing
    is its squared distance to a near neighbour, relative to that between random rows.
    Rows in the top quarter of spacings have full weight. The rows must be centred.
    """
    squares = np.einsum("ij,ij->i", rows, rows)
    chosen = evenly_spaced_rows(len(rows), _N_REFERENCE_ROWS)
    references, rank = -2 * rows[chosen].T, min(_SPACING_RANK, len(chosen)) - 1
    spacing = squares.copy()
    for batch in gen_batches(len(rows), 1024):
        rest = rows[batch] @ references + squares[chosen]
        spacing[batch] += np.partition(rest, rank)[:, rank]
    spacing /= 2 * float(squares.mean()) or 1.0
    spacing = np.maximum(spacing, _MIN_SPACING)
    return np.minimum(spacing / np.quantile(spacing, 0.75), 1) ** _SPACING_POWER


def e_step(
    rows: np.ndarray,
    coef: np.ndarray,
    intercept: np.ndarray,
    weights: np.ndarray | float = 1,
) -> SufficientStats:
    """Compute the responsibilities, in the precision of `rows`, and sum them up."""
    resp = coef.T.astype(rows.dtype) @ rows.T
    resp += intercept[:, None].astype(rows.dtype)
    resp -= resp.max(axis=0)
    # The bound keeps subnormal numbers, which are slow, out of the product.
    np.exp(np.maximum(resp, -40, out=resp), out=resp)
    resp *= weights / resp.sum(axis=0)
    return SufficientStats(resp.sum(axis=1, dtype=float), (resp @ rows).astype(float))


def m_step(stats: SufficientStats, variances: np.ndarray, shrinkage: float) -> Mixture:
    """Estimate the mixture, inverting the covariance by the Woodbury identity."""
    centers = stats.sums / np.maximum(stats.sizes, 1e-300)[:, None]
    shares = stats.sizes / stats.sizes.sum()
    between = np.sqrt(shares)[:, None] * centers
    within = max(variances.sum() - (between**2).sum(), 0.0) / len(variances)
    diagonal = (1 - shrinkage + _RIDGE) * variances + shrinkage * within + _RIDGE
    between *= np.sqrt(1 - shrinkage)
    if len(between) > len(variances):  # the same scatter, in fewer rows
        between = np.linalg.qr(between, mode="r")
    scaled = between / diagonal
    eigenvalues, rotation = np.linalg.eigh(np.eye(len(between)) - scaled @ between.T)
    eigenvalues = np.maximum(eigenvalues, _RIDGE / 2)
    factor = (rotation / np.sqrt(eigenvalues)).T @ scaled
    coef = (centers / diagonal).T + factor.T @ (factor @ centers.T)
    intercept = -0.5 * np.einsum("kd,dk->k", centers, coef)
    log_det = np.log(diagonal).sum() + np.log(eigenvalues).sum()
    return Mixture(centers, shares, coef, intercept, diagonal, factor, log_det)


def hard_stats(
    rows: np.ndarray | sp.csr_matrix,
    labels: np.ndarray,
    weights: np.ndarray,
    n_clusters: int = 0,
) -> SufficientStats:
    """Compute the statistics of weighted rows that each belong to one cluster."""
    sums = indicator_matrix(labels, n_clusters, weights) @ rows
    sums = sums.toarray() if sp.issparse(sums) else sums
    return SufficientStats(np.bincount(labels, weights, n_clusters), sums)


def em_on_sample(sample: Sample, mixture: Mixture, settings: EMSettings) -> EMResult:
    """Run EM on a weighted sample."""

    def expect(current: Mixture) -> SufficientStats:
        return e_step(sample.rows, current.coef, current.intercept, sample.weights)

    return _em(expect, mixture, sample.pca.variances, settings)


def em_on_blocks(
    blocks: Blocks, start: EMResult, sample_pca: PrincipalAxes, settings: EMSettings
) -> tuple[EMResult, PrincipalAxes]:
    """Continue from a sample's mixture with EM on all rows, unweighted, in float64.

    Only each block's sums are gathered. Returns the axes of the result too.
    """
    if start.is_final:
        return start, sample_pca
    # Moments about zero would lose precision for data that lies far from it.
    first, second = blocks.total(_block_moments, sample_pca.mean)
    shift = first / blocks.n_rows
    covariance = second / blocks.n_rows - np.outer(shift, shift)
    pca = _principal_axes(sample_pca.mean + shift, covariance)

    def expect(mixture: Mixture, basis: PrincipalAxes = pca) -> SufficientStats:
        coef = basis.axes @ mixture.coef / basis.scale
        intercept = mixture.intercept + (pca.mean - basis.mean) @ coef
        sizes, sums = blocks.total(_block_e_step, pca.mean, coef, intercept)
        return SufficientStats(sizes, sums @ pca.axes / pca.scale)

    stats = expect(start.mixture, sample_pca)
    mixture = m_step(stats, pca.variances, settings.shrinkage)
    result = _em(expect, mixture, pca.variances, settings)
    return result._replace(n_iter=start.n_iter + result.n_iter), pca


def predict_clusters(sample: Sample, mixture: Mixture) -> np.ndarray:
    """Find the most likely cluster of each row of the sample."""
    scores = sample.rows @ mixture.coef.astype(np.float32)
    return (scores + mixture.intercept.astype(np.float32)).argmax(axis=1)


def merge_components(
    mixture: Mixture, n_clusters: int, variances: np.ndarray, shrinkage: float
) -> Mixture:
    """Reduce a mixture to `n_clusters`, by Ward's method in the learned metric.

    That merges the clusters whose union raises the log-determinant least. The metric is
    estimated again after each half of the remaining merges, not after every merge.
    """
    while (n_extra := len(mixture.centers) - n_clusters) > 0:
        centers, shares = mixture.centers, np.maximum(mixture.shares, 1e-100)
        whitened = np.hstack(
            [centers / np.sqrt(mixture.diagonal), centers @ mixture.factor.T]
        )
        groups = cut_linkage(ward_linkage(whitened, shares), n_clusters + n_extra // 2)
        mixture = m_step(hard_stats(centers, groups, shares), variances, shrinkage)
    return mixture


def shared_covariance(
    mixture: Mixture, pca: PrincipalAxes, shrinkage: float
) -> np.ndarray:
    """Compute the covariance in the units and coordinates of the original features."""
    between = np.sqrt((1 - shrinkage) * mixture.shares)[:, None] * mixture.centers
    between = between @ pca.axes.T
    total = (pca.axes * mixture.diagonal) @ pca.axes.T
    return pca.scale**2 * (total - between.T @ between)


def _em(
    expect: Callable[[Mixture], SufficientStats],
    mixture: Mixture,
    variances: np.ndarray,
    settings: EMSettings,
) -> EMResult:
    """Iterate until the centres' mean squared standardised move is at most `tol`."""
    shrinkage, tol, max_iter = settings
    n_iter, converged = 0, False
    while not converged and n_iter < max_iter:
        last, mixture = mixture, m_step(expect(mixture), variances, shrinkage)
        moves = (mixture.centers - last.centers) ** 2 / mixture.diagonal
        converged = bool(mixture.shares @ moves.sum(axis=1) <= tol)
        n_iter += 1
    return EMResult(mixture, n_iter, converged)


def _principal_axes(mean: np.ndarray, covariance: np.ndarray) -> PrincipalAxes:
    variance = float(covariance.diagonal().mean()) or 1.0
    variances, axes = np.linalg.eigh(covariance / variance)
    variances = np.maximum(variances[::-1], 0)
    return PrincipalAxes(mean, variance**0.5, variances, axes[:, ::-1])


def _block_moments(block: np.ndarray, origin: np.ndarray) -> tuple:
    first, second = np.zeros(len(origin)), np.zeros((len(origin), len(origin)))
    for rows in row_blocks(block):
        rows = rows - origin
        first += rows.sum(axis=0)
        second += rows.T @ rows
    return first, second


def _block_e_step(
    block: np.ndarray, mean: np.ndarray, coef: np.ndarray, intercept: np.ndarray
) -> tuple:
    return sum_tuples(
        [e_step(rows - mean, coef, intercept) for rows in row_blocks(block)]
    )
