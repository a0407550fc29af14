"""Rows that belong to no cluster."""

import numpy as np
from scipy.stats import median_abs_deviation

# A stray is at least this far along the way from a typical row's closeness to that
# of two rows at random.
_LEAST_FALL = 0.3
# Piles of templates and free text have a wide range of closeness, so that alone could
# take a third of them. No more than this share is taken, but for rows that lie
# `_FAR_OUT` robust deviations under the median.
_MOST_STRAYS = 0.09
_FAR_OUT = 3.0


def stray_threshold(closeness: np.ndarray, by_chance: float) -> float:
    """Give the closeness under which a row is a stray, from that of all landmarks."""
    typical = np.median(closeness)
    # The floor keeps rounding from making strays in a pile of near-copies.
    fall = max(_LEAST_FALL * (typical - by_chance), 1e-3)
    far_out = typical - _FAR_OUT * median_abs_deviation(closeness, scale="normal")
    lowest = np.quantile(closeness, _MOST_STRAYS, method="lower")
    if len(closeness) * _MOST_STRAYS >= 1:  # or the deviation says nothing
        lowest = max(lowest, far_out)
    return float(min(typical - fall, lowest))


def is_repeated(copies: np.ndarray, min_size: int) -> np.ndarray:
    """Mark the rows that have enough copies to be a cluster, and more than is usual.

    Where a whole pile was entered several times, its rows are not marked for that.
    """
    unusual = min(min_size * np.median(copies), copies.sum() / 100)
    return copies >= max(min_size, unusual, 2)


def is_isolated(closeness: np.ndarray, by_chance: float) -> np.ndarray:
    """Mark the rows whose neighbours are more like rows at random than like copies."""
    return closeness - by_chance < (1 - by_chance) / 3
