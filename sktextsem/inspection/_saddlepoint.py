"""Tail probabilities of a weighted sum of shares, by the saddlepoint approximation.

The sum is ``sum(score * share)`` over documents, conditional on the total of the
shares. A document's score is its weight in the regression slope. For a single
covariate, the distribution of this sum is the permutation distribution of the slope.
When scores or shares are skewed, the normal approximation is inaccurate far out in the
tails, and testing many themes at once requires such small p-values. The double
saddlepoint approximation (Skovgaard, 1987) keeps a small relative error there.

Scores and shares are binned, so the cost does not depend on the number of documents.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri_exp

_MAX_ITERATIONS = 200
_TOLERANCE = 1e-10
# A floor on the dispersion, so that rounding errors do not appear significant when the
# other terms explain a theme exactly.
_MIN_DISPERSION = 1e-6


class NullModel(NamedTuple):
    """The distribution of the shares if the scores have no effect.

    Attributes
    ----------
    scores : the score of each bin of documents, with a variance near 1.
    sizes : the number of documents in each bin.
    levels : the values that a share can take, from 0 to 1.
    probabilities : the probability of each level, of shape (n_themes, n_bins,
        n_levels). `z_scores` tilts them exponentially so that the weighted sum has a
        mean of zero.
    """

    scores: np.ndarray
    sizes: np.ndarray
    levels: np.ndarray
    probabilities: np.ndarray


class _Tilt(NamedTuple):
    """An exponential tilt of each theme's model, by ``intercept + slope * score``."""

    parameters: np.ndarray  # (n_themes, 2)
    log_likelihood: np.ndarray
    gradient: np.ndarray  # (n_themes, 2)
    information: np.ndarray  # (n_themes, 2, 2)
    variance: np.ndarray  # the variance of a share, averaged over documents


def z_scores(
    model: NullModel,
    totals: np.ndarray,
    sums: np.ndarray,
    steps: np.ndarray,
    pooled_variance: np.ndarray,
    sandwich_variance: np.ndarray,
) -> np.ndarray:
    """Compute each theme's tail probability, and return it as an absolute z-score.

    `totals` is each theme's sum of shares, and `sums` its sum of ``score * share``.
    `steps` is the distance between the values that each sum can take, for the
    continuity correction. `pooled_variance` is the observed variance of one share, and
    `sandwich_variance` that of the sum. The deviance is scaled to match them, as in
    quasi-likelihood.
    """
    corrected_sums = np.sign(sums) * (np.abs(sums) - steps / 2).clip(0)
    null = _fit_tilt(model, np.c_[totals, 0 * sums], np.zeros((len(sums), 2)))
    fitted = _fit_tilt(model, np.c_[totals, corrected_sums], null.parameters)
    observed = _fit_tilt(model, np.c_[totals, sums], fitted.parameters)
    # The pooled variance is precise, but too small if the variance depends on the
    # scores in a way that the model does not capture, so the sandwich variance sets a
    # lower limit on the dispersion. A real effect can also raise the variance, so the
    # sandwich variance is compared with the larger of the model's variances under the
    # null and at the observed sum.
    modelled = np.maximum(null.information, observed.information)[:, 1, 1]
    dispersion = np.maximum(
        pooled_variance / null.variance, sandwich_variance / modelled
    ).clip(_MIN_DISPERSION)

    gain = (
        fitted.log_likelihood
        - null.log_likelihood
        - null.parameters[:, 1] * corrected_sums
    )
    root = np.sqrt(2 * gain.clip(1e-20) / dispersion)
    slope = np.abs(fitted.parameters - null.parameters)[:, 1]
    slope = 2 * np.sinh(np.minimum(slope * steps / 2, 100)) / steps
    precision = np.linalg.det(fitted.information).clip(0) / null.information[:, 0, 0]
    wald = slope * np.sqrt(precision / dispersion)
    # Barndorff-Nielsen's r*. Its correction is 0 / 0 at the centre of the distribution.
    r_star = root + np.log((wald / root).clip(1e-300)) / root
    r_star = np.where(root > 0.01, r_star, 0)
    # At the edge of the support r* breaks down, and Chernoff's bound is exact.
    return np.maximum(r_star, -ndtri_exp(-(root**2) / 2)).clip(0)


def _fit_tilt(model: NullModel, targets: np.ndarray, start: np.ndarray) -> _Tilt:
    """Find the tilts whose expected total and sum are `targets`, by Newton's method."""
    with np.errstate(divide="ignore"):
        log_probabilities = np.log(model.probabilities)
    best = _evaluate_tilt(model, log_probabilities, targets, start.copy())
    step_sizes = np.ones(len(targets))
    for _ in range(_MAX_ITERATIONS):
        steps = np.linalg.solve(best.information, best.gradient[..., None])[..., 0]
        expected_gains = step_sizes * (steps * best.gradient).sum(axis=1)
        active = np.flatnonzero(expected_gains > _TOLERANCE)
        if not len(active):
            break
        parameters = (best.parameters + step_sizes[:, None] * steps)[active]
        trial = _evaluate_tilt(
            model, log_probabilities[active], targets[active], parameters
        )
        # Backtrack by Armijo's rule, since a full Newton step can overshoot into a
        # region where the likelihood is flat.
        gains = trial.log_likelihood - best.log_likelihood[active]
        is_better = gains > expected_gains[active] / 4
        for old, new in zip(best, trial):
            old[active[is_better]] = new[is_better]
        step_sizes[active] = np.minimum(
            step_sizes[active] * np.where(is_better, 4, 0.25), 1
        )
    return best


def _evaluate_tilt(
    model: NullModel,
    log_probabilities: np.ndarray,
    targets: np.ndarray,
    parameters: np.ndarray,
) -> _Tilt:
    """Compute the log-likelihood of each theme's tilt, and its derivatives."""
    design = np.c_[np.ones(len(model.scores)), model.scores]
    exponents = log_probabilities + (parameters @ design.T)[..., None] * model.levels
    largest = exponents.max(axis=-1)
    weights = np.exp(exponents - largest[..., None])
    mass, first, second = np.moveaxis(
        weights @ model.levels[:, None] ** [0, 1, 2], 2, 0
    )
    means = first / mass
    variances = (second / mass - means**2).clip(0) * model.sizes
    information = (design.T * variances[:, None]) @ design
    # A small ridge keeps the matrix invertible at the edge of the support.
    information += (1e-12 * information + 1e-20) * np.eye(2)
    return _Tilt(
        parameters,
        (parameters * targets).sum(axis=1) - (np.log(mass) + largest) @ model.sizes,
        targets - (means * model.sizes) @ design,
        information,
        information[:, 0, 0] / model.sizes.sum(),
    )
