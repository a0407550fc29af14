"""Sums, means and shares of rows by label. The label -1 means no group."""

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import ArrayLike


def indicator_matrix(
    labels: np.ndarray, n_groups: int = 0, weights: np.ndarray | None = None
) -> sp.csr_matrix:
    """Build the groups-by-rows matrix whose product with X sums its rows by label.

    It has a row for each label up to the highest, and at least `n_groups` rows.
    """
    rows = np.flatnonzero(labels >= 0)
    values = np.ones(len(rows)) if weights is None else weights[rows]
    shape = max(n_groups, labels.max(initial=-1) + 1), len(labels)
    return sp.csr_matrix((values, (labels[rows], rows)), shape=shape)


def count_pairs(
    rows: np.ndarray, labels: np.ndarray, shape: tuple[int, int]
) -> sp.csr_matrix:
    """Count how often each row has each label, in a matrix of rows by labels."""
    cells = rows[labels >= 0], labels[labels >= 0]
    return sp.csr_matrix((np.ones(len(cells[0]), np.int64), cells), shape=shape)


def rows_by_group(labels: np.ndarray, n_groups: int) -> list[np.ndarray]:
    """List the positions of each group's rows, in ascending order."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.searchsorted(labels[order], range(n_groups)))[1:]


def map_labels(labels: np.ndarray, mapping: ArrayLike) -> np.ndarray:
    """Replace each label i with ``mapping[i]``, and keep -1 as it is."""
    return np.append(mapping, -1)[labels]


def labels_by_size(labels: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """List the labels other than -1, from the largest group to the smallest."""
    rows = pd.Series(1.0 if weights is None else weights, labels)
    sizes = rows.groupby(level=0).sum().drop(-1, errors="ignore")
    return sizes.sort_values(ascending=False, kind="stable").index.to_numpy()


def theme_shares(sizes: np.ndarray, is_blank: np.ndarray) -> np.ndarray:
    """Divide the themes' sizes by the number of documents that say something.

    `is_blank` marks the others: blank documents and, for ThemeModel, non-answers.
    Outliers and documents that were set aside count in the denominator, so a theme's
    share does not change when another theme is edited.
    """
    return sizes / max(np.count_nonzero(~is_blank), 1)
