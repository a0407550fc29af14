"""Helpers for matrices of word weights, with a row for each theme."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.preprocessing import normalize

_SCORES_PER_BLOCK = 2**20


def check_same_words(name: str, table: Any, vocabulary: np.ndarray | None) -> None:
    """Refuse a DataFrame or Series whose word labels differ from `vocabulary`.

    The values are matched to the vocabulary by position, so the order must be the same.
    Labels that include no word of the vocabulary are ignored.
    """
    labels = table.index if isinstance(table, pd.Series) else None
    labels = getattr(table, "columns", labels)
    if labels is None or vocabulary is None or vocabulary.dtype != object:
        return
    if list(labels) != list(vocabulary) and not set(vocabulary).isdisjoint(labels):
        raise ValueError(
            f"{name} is labelled with words that differ from the model's, or are in "
            "another order. Align it with the model's words, for example with reindex."
        )


def to_dense(matrix: Any) -> np.ndarray:
    """Convert a sparse matrix or an array-like to a 2D array of floats."""
    matrix = matrix.toarray() if sp.issparse(matrix) else matrix
    return np.atleast_2d(np.asarray(matrix, dtype=float))


def normalize_rows(matrix: np.ndarray) -> np.ndarray:
    """Scale each row to sum to one; a row of zeros stays as it is."""
    totals = matrix.sum(axis=1, keepdims=True)
    return matrix / np.where(totals > 0, totals, 1.0)


def sublinear_tfidf(counts: sp.csr_matrix, idf: np.ndarray) -> sp.csr_matrix:
    """Convert counts to sublinear tf-idf vectors of unit length, in place."""
    counts.data = np.log1p(np.abs(counts.data)) * idf[counts.indices]
    counts.eliminate_zeros()
    return normalize(counts, copy=False) if min(counts.shape) else counts


def top_columns(scores: np.ndarray, weights: np.ndarray, n_words: int) -> np.ndarray:
    """Return the `n_words` columns with the highest scores, best first.

    Columns of zero weight are left out, and ties keep their order.
    """
    columns = np.flatnonzero(weights)
    if len(columns) > n_words:
        lowest = np.partition(scores[columns], -n_words)[-n_words]
        columns = columns[scores[columns] >= lowest]
    return columns[np.argsort(-scores[columns], kind="stable")[:n_words]]


def strongest_words(weights: np.ndarray, n_words: int) -> np.ndarray:
    """Return the positions of the largest positive weights. Ties keep their order."""
    # Round, so that weights that differ only by floating-point error are tied.
    rounded = np.round(weights / (np.abs(weights).max(initial=0) or 1), 9)
    return top_columns(rounded, rounded > 0, n_words)


def likeliest_classes(
    counts: sp.csr_matrix, coef: np.ndarray, intercept: np.ndarray
) -> np.ndarray:
    """Predict each document's class with a linear model of binary word presence.

    Returns positions in `coef`. Documents are scored in blocks, to bound the memory.
    """
    by_word = np.ascontiguousarray(coef.T)
    best = np.empty(counts.shape[0], np.intp)
    n_rows = _SCORES_PER_BLOCK // len(coef)
    for start in range(0, len(best), n_rows):
        scores = counts[start : start + n_rows].sign() @ by_word
        scores += intercept
        best[start : start + n_rows] = scores.argmax(axis=1)
    return best
