"""Regression of shares on covariates, with tests and intervals that allow for skew.

The functions here work on arrays only. A slope is a weighted sum of the shares. Its
p-value comes from the distribution of that sum under the null hypothesis that the
shares depend only on the other terms (see `_saddlepoint`). The slope is also a multiple
of the difference between two weighted means, and its interval is built from the
intervals of those means (see `_intervals`).
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.linalg import solve_triangular
from scipy.special import ndtr, ndtri
from scipy.stats import false_discovery_control, rankdata
from sklearn.utils import gen_batches

from sktextsem.inspection._intervals import fit_mean_posterior, prior_moments
from sktextsem.inspection._saddlepoint import NullModel, z_scores
from sktextsem.inspection._sparse_basis import SparseBasis

# The saddlepoint test works on discrete values. A document's score (its weight in the
# estimate of a slope) is put in one of `_N_SCORE_BINS` bins, and its topic proportion
# is rounded to one of `_N_TOPIC_LEVELS` levels.
_N_SCORE_BINS = 48
_N_TOPIC_LEVELS = 12
_SMALLEST_P_VALUE = 1e-15
# To bound its memory, `fit_indicator_slopes` works on blocks of terms. A block has
# about this many cells, one for each document and term.
_WEIGHTS_PER_BLOCK = 2**21

Basis = np.ndarray | SparseBasis


class Regressors(NamedTuple):
    """Three versions of the terms, each of shape (n_documents, n_terms).

    Attributes
    ----------
    values : the terms as given.
    inliers : `values`, with each outlier replaced by the term's median.
    clipped : `inliers`, winsorized at the limits that `limit_leverage` computes.
    """

    values: np.ndarray
    inliers: np.ndarray
    clipped: np.ndarray


class Slopes(NamedTuple):
    """Arrays of shape (n_terms, n_themes)."""

    effect: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    p_value: np.ndarray


class _Summary(NamedTuple):
    """The statistics of the shares that the tests and intervals need, by theme."""

    effect: np.ndarray  # (n_themes, n_terms), as are the next three
    below: np.ndarray  # the distance to the lower bound
    above: np.ndarray  # the distance to the upper bound
    sandwich_variance: np.ndarray
    coefficients: np.ndarray  # (n_themes, n_columns): the fit in the design's basis
    residual_squares: np.ndarray  # the residual sum of squares
    span: np.ndarray  # the signed range that `_to_unit_interval` divides by
    projections: np.ndarray  # (n_themes, n_columns, n_levels); see `_project_levels`


def limit_leverage(values: np.ndarray) -> Regressors:
    """Set each column's outliers to its median, and then clip its long tails.

    Values are clipped at a distance from the median of three times the 90th percentile
    of such distances, which is 4.9 standard deviations for normal data. The percentile
    excludes values equal to the median, so a column that is mostly zero keeps the range
    of its other values.
    """
    inliers, clipped = np.empty_like(values), np.empty_like(values)
    for term, column in enumerate(values.T):
        median = np.quantile(column, 0.5, method="lower")
        distances = np.abs(column[column != median] - median)
        radius = 3 * np.quantile(distances, 0.9, method="lower")
        is_outlier = _find_outliers(column - median, radius)
        inliers[:, term] = np.where(is_outlier, median, column)
        clipped[:, term] = inliers[:, term].clip(median - radius, median + radius)
    return Regressors(values, inliers, clipped)


def _find_outliers(deviations: np.ndarray, radius: float) -> np.ndarray:
    """Mark the values that a gap separates from the rest, such as an age of 9999.

    On each side of the median, the distances from it are sorted, and those below
    `radius` are raised to `radius`. There is a gap wherever a distance is more than
    twice the previous one. All values beyond the first gap are outliers.
    """
    is_outlier = np.zeros(len(deviations), bool)
    for distances in deviations, -deviations:
        steps = np.unique(distances.clip(radius))
        after_gaps = steps[1:][steps[1:] > 2 * steps[:-1]]
        is_outlier |= distances >= after_gaps.min(initial=np.inf)
    return is_outlier


def find_redundant_columns(columns: np.ndarray) -> np.ndarray:
    """Mark the columns that are linear combinations of a constant and earlier ones."""
    triangle = np.linalg.qr(_standardize(columns)[0], mode="r")
    return np.abs(np.diagonal(triangle)) < 1e-8


def adjust_p_values(p_values: np.ndarray) -> np.ndarray:
    """Compute q-values that control the false discovery rate per row and overall.

    The result is the larger of two Benjamini-Hochberg adjustments. Adjusting only
    within rows would let false discoveries accumulate over the rows. Adjusting only
    overall would let a row with many true effects relax the threshold for the others.
    """
    overall = false_discovery_control(p_values.ravel())
    by_row = false_discovery_control(p_values, axis=1)
    return np.maximum(by_row, np.reshape(overall, p_values.shape))


def fit_slopes(
    terms: Regressors,
    share_blocks: Iterable[np.ndarray],
    is_binary: bool,
    tail: float,
) -> Slopes:
    """Regress each theme's shares on the terms and an intercept.

    Each winsorized term is used as the instrumental variable for the unclipped term.
    This limits the leverage of a long tail, and is unbiased for a linear effect. A
    term's outliers have their own regressors, so they do not affect its slope. Shares
    are seldom linear in a long-tailed term, so the other terms' slopes are also
    adjusted for that term's ranks and for the amounts that were clipped off it.

    Parameters
    ----------
    terms : Regressors
        The columns must be linearly independent, before and after clipping.
    share_blocks : iterable of arrays of shape (n_documents, n_themes_in_block)
        Shares between 0 and 1.
    is_binary : bool
        Whether every share is 0 or 1.
    tail : float
        The probability of each tail outside an interval.
    """
    basis, directions = _build_design(terms)
    leverages = np.einsum("ij,ij->i", basis, basis)
    return _fit_directions(basis, leverages, directions, share_blocks, is_binary, tail)


def fit_indicator_slopes(
    indicators: sp.csr_matrix,
    n_terms: int,
    shares: np.ndarray,
    is_binary: bool,
    tail: float,
) -> Slopes:
    """Do what `fit_slopes` does for sparse terms, whose values need no clipping.

    Only the first `n_terms` columns get slopes, and they must be linearly independent.
    The others are controls, which may be redundant. The memory is linear in the number
    of non-zeros.
    """
    basis = SparseBasis(indicators)
    leverages = basis.compute_leverages()
    directions = list(basis.transform[1 : 1 + n_terms, None])
    blocks = [
        _fit_directions(basis, leverages, directions[terms], [shares], is_binary, tail)
        for terms in gen_batches(n_terms, max(_WEIGHTS_PER_BLOCK // len(shares), 1))
    ]
    return Slopes(*map(np.concatenate, zip(*blocks)))


def _fit_directions(
    basis: Basis,
    leverages: np.ndarray,
    directions: list[np.ndarray],
    share_blocks: Iterable[np.ndarray],
    is_binary: bool,
    tail: float,
) -> Slopes:
    """Estimate and test the slopes of some terms; see `_build_design`."""
    weights = (basis @ np.transpose([own[0] for own in directions])).T
    summary = _summarize(share_blocks, basis, leverages, weights, is_binary, tail)
    z = np.array(
        [
            _test_slope(summary, i, own, basis, is_binary)
            for i, own in enumerate(directions)
        ]
    )
    effect, below, above = summary.effect.T, summary.below.T, summary.above.T
    is_positive = effect >= 0
    near = _bound_towards_zero(
        np.abs(effect), np.where(is_positive, below, above), z, tail
    )
    return Slopes(
        effect,
        np.where(is_positive, near, effect - below),
        np.where(is_positive, effect + above, -near),
        np.maximum(2 * ndtr(-z), _SMALLEST_P_VALUE),
    )


def _build_design(terms: Regressors) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return an orthonormal basis of the design, and each term's directions in it.

    The first basis vector is the intercept. Each term has an array ``own`` whose rows
    are directions in this basis. The term's slope is ``own[0] @ basis.T @ shares``. The
    other rows are orthogonal to the first, and span what the term's control columns add
    to the design.
    """
    _, inliers, clipped = terms
    n_rows, n_terms = clipped.shape
    columns = [(values, term, "clipped") for term, values in enumerate(clipped.T)]
    columns += _make_controls(terms)
    # Leave one degree of freedom for the intercept, and one for the residual variance.
    design, owners, kinds = map(np.array, zip(*columns[: max(n_terms, n_rows - 2)]))
    is_kept = ~find_redundant_columns(design.T)
    design, lengths = _standardize(design[is_kept].T)
    owners, kinds = owners[is_kept], kinds[is_kept]
    basis, triangle = np.linalg.qr(design)
    basis = np.c_[np.full(n_rows, n_rows**-0.5), basis]
    inverse = solve_triangular(triangle, np.eye(len(lengths))) / lengths[:, None]
    inverse = np.c_[np.zeros(len(lengths)), inverse]
    directions = []
    for term, excess in enumerate((inliers - clipped).T @ basis):
        is_own = (owners == term) & (kinds != "outlier")
        own = _orthogonalize(inverse[is_own])
        if own[0] @ excess < 0:
            # After adjusting for the other terms, the clipped-off part of this term is
            # negatively correlated with its clipped values, which could flip the sign
            # of the slope. Use that part as a control instead; this is unbiased too.
            own = _orthogonalize(inverse[is_own & (kinds != "excess")])
        own[0] /= 1 + own[0] @ excess  # the slope of the term on its instrument
        directions.append(own)
    return basis, directions


def _make_controls(terms: Regressors) -> Iterator[tuple[np.ndarray, int, str]]:
    """Yield the control columns for extreme values, each with its term and its kind.

    "outlier" columns absorb the outliers. "excess" columns hold the amounts that were
    clipped off each tail. A "rank" column holds the ranks of a term that was clipped.
    """
    values, inliers, clipped = terms
    for term in range(values.shape[1]):
        far = values[:, term] - inliers[:, term]
        excess = inliers[:, term] - clipped[:, term]
        for kind, controls in [
            ("outlier", [far > 0, far < 0, far]),
            ("excess", [excess.clip(0), excess.clip(max=0)]),
            ("rank", [rankdata(inliers[:, term])] if excess.any() else []),
        ]:
            yield from ((control, term, kind) for control in controls if control.any())


def _orthogonalize(rows: np.ndarray) -> np.ndarray:
    """Make all rows but the first orthonormal, and project them out of the first."""
    others = np.linalg.qr(rows[1:].T)[0].T
    return np.vstack([rows[0] - others @ rows[0] @ others, others])


def _standardize(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Centre columns and scale them to unit length. Return their lengths too."""
    columns = columns - columns[0]  # avoids rounding error for values far from 0
    columns -= columns.mean(axis=0)
    lengths = np.linalg.norm(columns, axis=0)
    return columns / lengths, lengths


def _summarize(
    share_blocks: Iterable[np.ndarray],
    basis: Basis,
    leverages: np.ndarray,
    weights: np.ndarray,
    is_binary: bool,
    tail: float,
) -> _Summary:
    """Compute the slopes, their margins, and the inputs of their tests.

    A slope's weights add up to zero, so it is a multiple of the difference between two
    weighted means. Each mean gets an interval that allows for skew, and the two are
    combined by adding their margins in quadrature (Zou and Donner, 2008).
    """
    # HC2 correction: a squared residual underestimates the error variance by a factor
    # of 1 - leverage.
    inflation = 1 / np.maximum(1 - leverages, 1e-8)
    scale = np.abs(weights).sum(axis=1, keepdims=True) / 2
    sides = []
    for sign in 1, -1:
        parts = (sign * weights / scale).clip(0)
        size = 1 / (parts**2).sum(axis=1, keepdims=True)
        square_weights = (parts * size) ** 2 * inflation
        sides.append((parts, size, square_weights, square_weights**1.5))
    sandwich_weights = weights**2 * inflation

    blocks = []
    for shares in share_blocks:
        coefficients = shares.T @ basis
        residuals = shares - basis @ coefficients.T
        squares, prior = residuals * residuals, prior_moments(shares, is_binary)
        cubes = squares * residuals
        high, low = (
            fit_mean_posterior(
                parts @ shares, w2 @ squares, w3 @ cubes, size, prior, is_binary
            )
            for parts, size, w2, w3 in sides
        )
        scaled, span = _to_unit_interval(shares)
        block = _Summary(
            (weights @ scaled * span).T,
            (scale * np.hypot(high.lower_margin(tail), low.upper_margin(tail))).T,
            (scale * np.hypot(high.upper_margin(tail), low.lower_margin(tail))).T,
            (sandwich_weights @ squares).T,
            coefficients,
            squares.sum(axis=0),
            span,
            _project_levels(scaled, _share_levels(is_binary), basis),
        )
        blocks.append(block)
    return _Summary(*map(np.concatenate, zip(*blocks)))


def _share_levels(is_binary: bool) -> np.ndarray:
    """Return the values that a share can take in the null model."""
    # Squaring makes the grid finer near 0, where most topic proportions are.
    return np.linspace(0, 1, 2 if is_binary else _N_TOPIC_LEVELS) ** 2


def _to_unit_interval(shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Map each column to [0, 1] with its mean nearer to 0. Return the signed spans."""
    lowest, highest = shares.min(axis=0), shares.max(axis=0)
    is_high = 2 * shares.mean(axis=0) > lowest + highest
    span = np.where(is_high, lowest - highest, highest - lowest)
    origin = np.where(is_high, highest, lowest)
    return (shares - origin) / np.where(span == 0, 1, span), span


def _project_levels(scaled: np.ndarray, levels: np.ndarray, basis: Basis) -> np.ndarray:
    """Discretise the shares to `levels`, and project the result on `basis`.

    Each share is split between its two nearest levels by linear interpolation, which
    gives each document a weight for each level. The result is the projection of those
    weights, of shape (n_themes, n_columns, n_levels).
    """
    # A level's weight is a second difference of the hinge functions min(share, level).
    hinges = [np.minimum(scaled, level).T @ basis for level in levels[1:-1]]
    whole = scaled.T @ basis
    ramps = np.diff(np.stack([*hinges, whole], axis=-1), prepend=0) / np.diff(levels)
    ones = np.broadcast_to(np.ones(len(scaled)) @ basis, whole.shape)[..., None]
    return -np.diff(ramps, prepend=ones, append=0)


def _test_slope(
    summary: _Summary,
    term: int,
    directions: np.ndarray,
    basis: Basis,
    is_binary: bool,
) -> np.ndarray:
    """Compute each theme's z-score for the hypothesis that the term's slope is zero."""
    n_rows, n_columns = basis.shape
    levels = _share_levels(is_binary)
    weights = basis @ directions[0]
    unit = np.linalg.norm(weights) / np.sqrt(n_rows)
    scores, members = _bin_scores(weights / unit)
    sizes = members @ np.ones(n_rows)

    # The null model regresses the weights of each share level on the design, without
    # this term's directions.
    varies = np.abs(summary.span) > 1e-12
    z = np.zeros(len(varies))
    if not varies.any():
        return z
    span, projections = summary.span[varies], summary.projections[varies]
    own = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    others = members @ basis / sizes[:, None]
    others -= others @ own.T @ own
    overall = projections[:, :1].clip(0) / np.sqrt(n_rows)
    # A linear fit can give negative probabilities. Apply a floor, so that every level
    # that occurs in the data has a positive probability.
    probabilities = np.maximum(others @ projections, np.minimum(overall, 1 / n_rows))

    sums = summary.effect[varies, term] / span / unit
    # Binary shares get the full continuity correction. For other shares it is scaled by
    # the ratio of their variance to that of binary shares with the same mean.
    mean, mean_square = overall[:, 0] @ levels, overall[:, 0] @ levels**2
    steps = _average_gap(weights / unit) * (mean_square - mean**2) / (mean - mean**2)
    explained = ((summary.coefficients @ own.T) ** 2).sum(axis=1)
    variance = (summary.residual_squares + explained) / (n_rows - n_columns + len(own))
    sandwich_variance = summary.sandwich_variance[:, term] / unit**2
    if not is_binary:
        # Some documents, such as short ones, have a higher variance in every topic.
        # Estimate the resulting inflation from all topics together, because a single
        # topic may have no large shares by chance.
        variance *= max(sandwich_variance.sum() / (n_rows * variance.sum() + 1e-30), 1)
    z[varies] = z_scores(
        NullModel(scores, sizes, levels, probabilities),
        n_rows * mean,
        sums,
        steps,
        variance[varies] / span**2 * (1 - 1 / n_rows),
        sandwich_variance[varies] / span**2,
    )
    return z


def _bin_scores(scores: np.ndarray) -> tuple[np.ndarray, sp.csr_matrix]:
    """Split each score between the two nearest points of a grid, keeping its mean.

    Return the grid points that receive any weight, and a matrix of those weights, of
    shape (n_points, n_documents).
    """
    first, last = np.arcsinh([scores.min(), scores.max()])
    grid = np.sinh(np.linspace(first, last, _N_SCORE_BINS))
    places = np.interp(scores, grid, np.arange(len(grid)))
    left = np.minimum(places.astype(int), len(grid) - 2)
    parts = np.r_[left + 1 - places, places - left]
    cells = np.r_[left, left + 1], np.tile(np.arange(len(scores)), 2)
    is_used = np.bincount(cells[0], parts, len(grid)) > 1e-6
    return grid[is_used], sp.csr_matrix((parts, cells))[is_used]


def _average_gap(scores: np.ndarray) -> float:
    """Average the gaps between sorted scores, each weighted by the variance it adds.

    This is the spacing of evenly spaced scores, and nearly 0 for continuous ones.
    """
    gaps, ranks = np.diff(np.sort(scores)), np.arange(1, len(scores))
    return np.average(gaps, weights=gaps**2 * ranks * (len(scores) - ranks))


def _bound_towards_zero(
    size: np.ndarray, margin: np.ndarray, z: np.ndarray, tail: float
) -> np.ndarray:
    """Compute the lower bound of a positive effect so that it agrees with the test.

    The test-based bound ``size * (1 - critical / z)`` is above zero exactly when the
    test rejects, and is accurate near zero, where the null model holds. Elsewhere the
    margin-based bound ``size - margin`` is accurate. The result is a weighted mean of
    the two, in which the test-based bound gains weight as `z` nears the critical value.
    The margin-based bound is first clipped at zero if its sign contradicts the test.
    """
    ratio = np.maximum(z / -ndtri(tail), 1e-12)
    weight = np.minimum(ratio, 1 / ratio) ** 2
    bound = np.where(ratio > 1, (size - margin).clip(0), (size - margin).clip(max=0))
    return weight * size * (1 - 1 / ratio) + (1 - weight) * bound
