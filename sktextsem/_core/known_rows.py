"""Knowing the rows of a fit again, without keeping them."""

from collections.abc import Iterable
from hashlib import blake2b
from itertools import pairwise

import numpy as np
import pandas as pd
import scipy.sparse as sp


def digest_rows(X: Iterable[str] | sp.csr_matrix) -> np.ndarray:
    """Hash each text, or each row of a canonical CSR matrix, to 64 bits."""
    if isinstance(X, sp.csr_matrix | sp.csr_array):
        columns, values = X.indices.astype("<i8"), X.data.astype("<f4")
        rows = (
            columns[start:stop].tobytes() + values[start:stop].tobytes()
            for start, stop in pairwise(X.indptr)
        )
    else:
        rows = (text.encode("utf-8", "surrogatepass") for text in X)
    hashes = b"".join(blake2b(row, digest_size=8).digest() for row in rows)
    return np.frombuffer(hashes, "<u8").astype(np.uint64)


def find_digests(digests: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Give each digest's position in `known`, or -1.

    Copies are paired in their order, and those left over go with the last.
    """
    order = np.argsort(known, kind="stable")
    first, stop = (np.searchsorted(known[order], digests, s) for s in ("left", "right"))
    turn = pd.Series(digests).groupby(digests).cumcount().to_numpy()
    found = np.where(first < stop, np.minimum(first + turn, stop - 1), -1)
    return np.append(order, -1)[found]
