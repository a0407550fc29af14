"""Rows that would outweigh the rest: heaps of copies, and rows of giant size."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

# More copies than this are a heap, as of an automatic reply. More giants are a kind.
_FEW = 10
# A giant is this many times the size that all but a few rows stay under.
_GIANT = 3
# Fewer rows than this do not show what is ordinary, and every copy is evidence.
_FEWEST_ROWS = 100


def ordinary_rows(X: sp.csr_matrix) -> np.ndarray:
    """Mark all rows but the giants, and the repeats of a row that forms a heap."""
    keys = X @ np.random.default_rng(0).uniform(1, 2, X.shape[1])
    groups = pd.factorize(keys)[0]
    # Equal rows have equal keys. So have rows that differ only beside a huge value.
    _, firsts, sizes = np.unique(groups, return_index=True, return_counts=True)
    repeats = np.flatnonzero(sizes[groups] > _FEW)
    is_ordinary = np.ones(X.shape[0], bool)
    is_ordinary[repeats] = (X[repeats] != X[firsts[groups[repeats]]]).getnnz(axis=1) > 0
    is_ordinary[firsts] = True
    if is_ordinary.sum() < _FEWEST_ROWS:
        return np.ones(X.shape[0], bool)
    totals = abs(X) @ np.ones(X.shape[1])
    usual = np.partition(totals, -1 - _FEW)[-1 - _FEW]
    for row in np.flatnonzero(is_ordinary & (totals > _GIANT * usual)):
        # By the median, as a few large cells are outliers and no reason to drop a row.
        cells = np.abs(X.data[X.indptr[row] : X.indptr[row + 1]])
        is_ordinary[row] = len(cells) * np.median(cells) <= _GIANT * usual
    return is_ordinary
