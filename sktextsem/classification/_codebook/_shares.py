"""Estimating the codes' shares from a coded sample and the classifier's output.

This is prediction-powered inference (Angelopoulos et al., 2023) with power tuning,
which survey statisticians know as the regression estimator. The share in the coded
sample is corrected by how far the classifier's mean output there is from its mean in
the corpus.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

# Each code's regression slope is shrunk towards the slope of all codes together. That
# prior has the weight of this many documents with the code.
_N_PRIOR_DOCUMENTS = 4


class Shares(NamedTuple):
    """An estimate for each code, and the bounds of its interval."""

    share: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


def estimate_shares(
    probabilities: np.ndarray, rows: np.ndarray, indicator: np.ndarray, tail: float
) -> Shares:
    """Estimate the shares among all the rows of `probabilities`.

    `rows` is a random sample, and `indicator` has its true codes. The probabilities
    must not come from a fit that has seen a row's own codes. `tail` is the chance that
    a share is above its interval, and also that it is below.
    """
    n_rows, n_coded = len(probabilities), len(rows)
    given, predicted = indicator.astype(float), probabilities[rows].astype(float)
    mean = probabilities.mean(axis=0, dtype=float)
    slopes = _fit_slopes(given, predicted)
    estimate = given.mean(axis=0) + slopes * (mean - predicted.mean(axis=0))

    # The sample may have none of a rare code's errors. So the error is pooled with that
    # of one more document that is wrong, as in the interval of Agresti and Coull.
    residuals = given - slopes * predicted
    squares = n_coded * residuals.var(axis=0) + 1
    variance = squares / n_coded**2 * (1 - n_coded / n_rows)
    lower, upper = _wilson_interval(estimate, variance, n_coded, tail)

    # The coded documents are known, so only the others can have a code or lack it.
    lowest = given.sum(axis=0) / n_rows
    highest = lowest + (n_rows - n_coded) / n_rows
    bounds = estimate, lower, upper
    return Shares(*np.clip(bounds, lowest, highest))


def _fit_slopes(given: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Regress each code's indicator on its probability. A useless one gets about 0."""
    centered = predicted - predicted.mean(axis=0)
    products, squares = (centered * given).sum(axis=0), (centered**2).sum(axis=0)
    pooled = products.sum() / (squares.sum() + 1)
    slopes = (products + _N_PRIOR_DOCUMENTS * pooled) / (squares + _N_PRIOR_DOCUMENTS)
    return slopes.clip(0)


def _wilson_interval(
    estimate: np.ndarray, variance: np.ndarray, n_coded: int, tail: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return Wilson's interval for a plain sample whose share has this variance."""
    share = estimate.clip(0, 1)
    smoothed = (share * n_coded + 1) / (n_coded + 2)
    ratio = ndtri(tail) ** 2 * variance / (smoothed * (1 - smoothed))  # z squared / n
    margin = np.sqrt(ratio * share * (1 - share) + ratio**2 / 4)
    lower, upper = (share + ratio / 2 + np.array([-margin, margin])) / (1 + ratio)
    return np.minimum(lower, share), np.maximum(upper, share)
