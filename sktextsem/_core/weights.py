"""Matrices that hold a weight for each word."""

from typing import Any

import numpy as np
import pandas as pd


def check_same_words(name: str, table: Any, vocabulary: np.ndarray | None) -> None:
    """Refuse a frame or Series whose labels are the words, but not in their order."""
    labels = table.index if isinstance(table, pd.Series) else None
    labels = getattr(table, "columns", labels)
    if labels is None or vocabulary is None or vocabulary.dtype != object:
        return
    if list(labels) != list(vocabulary) and not set(vocabulary).isdisjoint(labels):
        raise ValueError(
            f"{name} is labelled with other words than the model's, or in another "
            "order. Give it the model's words in their order, for example with reindex."
        )


def normalize_rows(matrix: np.ndarray) -> np.ndarray:
    """Scale each row to sum to one; a row of zeros stays as it is."""
    totals = matrix.sum(axis=1, keepdims=True)
    return matrix / np.where(totals > 0, totals, 1.0)


def top_columns(scores: np.ndarray, weights: np.ndarray, n_words: int) -> np.ndarray:
    """Rank one row's words by score. Ties keep their order; zero weights are out."""
    columns = np.flatnonzero(weights)
    if len(columns) > n_words:
        lowest = np.partition(scores[columns], -n_words)[-n_words]
        columns = columns[scores[columns] >= lowest]
    return columns[np.argsort(-scores[columns], kind="stable")[:n_words]]
