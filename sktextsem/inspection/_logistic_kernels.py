"""Passes over documents for several logistic regressions at once.

A column of each dense array is one regression. The weights' last row is the intercept.
"""

import numpy as np

from sktextsem._core.jit import kernel


@kernel
def add_words(
    indptr: np.ndarray, indices: np.ndarray, weights: np.ndarray, sums: np.ndarray
) -> None:
    """Set each document's row of `sums` to the intercept plus its words' weights."""
    for document in range(len(indptr) - 1):
        for lane in range(weights.shape[1]):
            sums[document, lane] = weights[-1, lane]
        for cell in range(indptr[document], indptr[document + 1]):
            word = np.uint64(indices[cell])
            for lane in range(weights.shape[1]):
                sums[document, lane] += weights[word, lane]


@kernel
def add_to_words(
    indptr: np.ndarray, indices: np.ndarray, values: np.ndarray, sums: np.ndarray
) -> None:
    """Add each document's row of `values` to the `sums` of its words and intercept."""
    for document in range(len(indptr) - 1):
        for lane in range(values.shape[1]):
            sums[-1, lane] += values[document, lane]
        for cell in range(indptr[document], indptr[document + 1]):
            word = np.uint64(indices[cell])
            for lane in range(values.shape[1]):
                sums[word, lane] += values[document, lane]
