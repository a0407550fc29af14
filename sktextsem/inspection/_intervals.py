"""Confidence intervals for the mean of shares, which are skewed and mostly near 0.

The posterior of the mean is that of the Bayesian bootstrap, approximated by a shifted
and scaled beta distribution with the same first three moments. For shares of 0 or 1
this is Jeffreys' interval.

By chance, a small group may contain none of the rare high shares. So, as in Jeffreys'
interval, the prior adds two pseudo-documents of weight 1/2 to each group, one with a
high share and one with a low share. Their shares are distributed according to the
theme's shares in the whole corpus. The skewness that the pseudo-documents add can mask
the spread of a group's own low shares, so each bound is also computed without them, and
the wider bound is used.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

# Large enough for Student's t distribution to equal the normal.
_LARGE_DEGREES_OF_FREEDOM = 1e9


class MeanPosterior(NamedTuple):
    """A sample's mean `value`, and its posterior ``start + span * Beta(a, b)``.

    The first axis of `start`, `span`, `a` and `b` indexes the posteriors: the one with
    the pseudo-documents and, unless the shares are binary, the one without them.
    """

    value: np.ndarray
    start: np.ndarray
    span: np.ndarray
    a: np.ndarray
    b: np.ndarray
    degrees_of_freedom: np.ndarray

    def lower_margin(self, tail: float) -> np.ndarray:
        """Compute the distance from the mean down to the quantile `tail`."""
        bound = self.start + self.span * betaincinv(self.a, self.b, tail)
        return (self.value - bound).max(axis=0, initial=0) * self._student_factor(tail)

    def upper_margin(self, tail: float) -> np.ndarray:
        """Compute the distance from the mean up to the quantile ``1 - tail``."""
        bound = self.start + self.span * (1 - betaincinv(self.b, self.a, tail))
        return (bound - self.value).max(axis=0, initial=0) * self._student_factor(tail)

    def _student_factor(self, tail: float) -> np.ndarray:
        """Return the t-to-normal quantile ratio, to allow for an estimated variance."""
        return stdtrit(self.degrees_of_freedom, tail) / ndtri(tail)


def prior_moments(shares: np.ndarray, is_binary: bool) -> np.ndarray:
    """Compute the first three raw moments of the pseudo-documents, for each theme.

    The high pseudo-document takes the share of a random document, chosen with
    probability proportional to that share's distance above the minimum. The low
    pseudo-document uses the distance below the maximum instead. With probability ``1 /
    (n + 1)``, for ``n`` documents, their shares are 1 and 0, so that a few equal shares
    do not give an interval of zero width.
    """
    if is_binary:
        return np.full((3, shares.shape[1]), 0.5)
    n_rows = len(shares)
    powers = shares, shares * shares, shares * shares * shares
    moments = np.zeros((3, shares.shape[1]))
    above = shares - shares.min(axis=0, initial=1)
    below = shares.max(axis=0, initial=0) - shares
    for extreme, weights in (1, above), (0, below):
        totals = weights.sum(axis=0)
        sums = np.array([np.einsum("ij,ij->j", weights, power) for power in powers])
        drawn = np.divide(sums, totals, out=sums * 0 + extreme, where=totals > 0)
        moments += (n_rows * drawn + extreme) / (n_rows + 1) / 2
    return moments


def fit_mean_posterior(
    mean: np.ndarray,
    squares: np.ndarray,
    cubes: np.ndarray,
    size: np.ndarray,
    prior: np.ndarray,
    is_binary: bool,
) -> MeanPosterior:
    """Match a beta distribution to the moments of each group's shares.

    `squares` and `cubes` are the sums of the squared and cubed deviations from `mean`,
    over `size` documents. `prior` comes from `prior_moments`.
    """
    first, second, third = prior
    # The mean of binary shares determines their variance, so Jeffreys' interval needs
    # neither the posterior without pseudo-documents nor Student's t correction.
    weight = np.array([1.0] if is_binary else [1.0, 0.0])[:, None, None]
    degrees_of_freedom = size * (_LARGE_DEGREES_OF_FREEDOM if is_binary else 1)
    total = size + weight
    shift = weight * (first - mean) / total
    squares = squares + weight * (second - 2 * mean * first + mean**2)
    cubes = cubes + weight * (third - 3 * mean * second + 3 * mean**2 * first - mean**3)
    variance = np.maximum(squares / total - shift**2, 1e-60)
    skewness = (cubes / total - 3 * shift * variance - shift**3) / variance**1.5
    # Find the two-point distribution with these moments. Each point gets the weight of
    # at least half a document, or one remote point would carry all the variance.
    p_high = (1 - skewness / np.hypot(skewness, 2)) / 2
    p_high = np.clip(p_high, 0.5 / total, 1 - 0.5 / total)
    span = np.sqrt(variance / (p_high * (1 - p_high)))
    start = mean + shift - p_high * span
    a, b = total * p_high, total * (1 - p_high)
    return MeanPosterior(mean, start, span, a, b, degrees_of_freedom)
