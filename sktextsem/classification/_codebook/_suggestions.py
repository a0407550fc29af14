"""Choosing the documents to code next: uncertain, typical and unlike each other."""

import numpy as np
import pandas as pd

from sktextsem.classification._codebook._smoothing import Points

# Only so many of the most uncertain documents are compared with each other.
_POOL_SIZE = 2_000
# The similarity of two documents halves with each step of this size in their cosine.
_HALVING_DISTANCE = 0.07


def choose_documents(
    probabilities: np.ndarray, indicator: np.ndarray, points: Points, n: int
) -> np.ndarray:
    """Choose up to `n` documents greedily, the most useful first.

    A document's value is the expected number of errors in its row of `indicator`. That
    is multiplied by the square root of the errors expected in the documents like it,
    and discounted by its similarity to each one that has been chosen.
    """
    errors = np.abs(indicator - probabilities).sum(axis=1) + 1e-6
    pool = np.argsort(-errors, kind="stable")[: max(_POOL_SIZE, n)]
    errors, points = errors[pool], points.take(pool)
    some = slice(_POOL_SIZE)
    values = errors * np.sqrt(_similarity(points, some) @ errors[some])
    chosen = np.empty(min(n, len(pool)), np.intp)
    for rank in range(len(chosen)):
        chosen[rank] = row = values.argmax()
        values *= 1 - _similarity(points, slice(row, row + 1))[:, 0]
        values[row] = -np.inf
    return pool[chosen]


def mix_with_random(chosen: np.ndarray) -> np.ndarray:
    """Alternate the chosen documents with random ones, keeping the same total number.

    A misleading name makes the model sure of a wrong code, and choosing by uncertainty
    never shows that. The documents are already in random order, so the first ones are a
    random sample.
    """
    alternating = np.c_[chosen, np.arange(len(chosen))].ravel()
    return pd.unique(alternating)[: len(chosen)]


def _similarity(points: Points, columns: slice) -> np.ndarray:
    """Compare all the points with some of them. Equal ones get just under 1."""
    cosines = points.cosines(points.raw[columns], points.smoothed[columns]).mean(axis=2)
    return 0.5 ** ((1.001 - cosines) / _HALVING_DISTANCE)
