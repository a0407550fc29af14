"""Hashes that are the same on every machine and in every release.

Models store them to recognise their training rows without keeping the texts, and
duplicates are found by comparing them.
"""

from collections.abc import Iterable
from hashlib import blake2b, sha256
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

#: The multiplier of the hashes of word sequences: 2**64 divided by the golden ratio.
HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def digest_rows(X: Iterable[str] | np.ndarray | sp.csr_matrix) -> np.ndarray:
    """Hash each text, or each row of a 2D array or canonical CSR matrix, to 64 bits.

    Numbers are hashed as float32.
    """
    if isinstance(X, sp.csr_matrix | sp.csr_array):
        columns, values = X.indices.astype("<i8"), X.data.astype("<f4")
        rows = (
            columns[start:stop].tobytes() + values[start:stop].tobytes()
            for start, stop in pairwise(X.indptr)
        )
    elif isinstance(X, np.ndarray) and X.ndim == 2:
        rows = (row.tobytes() for row in X.astype("<f4"))
    else:
        return digest_texts(X, 8).view("<u8").astype(np.uint64)
    return _digest_bytes(rows, 8).view("<u8").astype(np.uint64)


def digest_texts(texts: Iterable[str], size: int) -> np.ndarray:
    """Hash each text to a string of `size` bytes."""
    return _digest_bytes(
        (text.encode("utf-8", "surrogatepass") for text in texts), size
    )


def _digest_bytes(items: Iterable[bytes], size: int) -> np.ndarray:
    digests = b"".join(blake2b(item, digest_size=size).digest() for item in items)
    return np.frombuffer(digests, f"S{size}")


def group_duplicates(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Group equal keys, such as the hashes of `digest_rows`.

    Returns
    -------
    first : the position of each group's first key, in ascending order.
    groups : the group of each key, so that ``keys[first][groups]`` equals `keys`.
    """
    groups = pd.factorize(keys)[0]
    return np.unique(groups, return_index=True)[1], groups


def find_digests(digests: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Find each digest's position in `known`, or -1.

    The n-th occurrence of a digest matches its n-th occurrence in `known`, or the last
    one if `known` has fewer.
    """
    order = np.argsort(known, kind="stable")
    first, stop = (np.searchsorted(known[order], digests, s) for s in ("left", "right"))
    occurrence = pd.Series(digests).groupby(digests).cumcount().to_numpy()
    found = np.where(first < stop, np.minimum(first + occurrence, stop - 1), -1)
    return np.append(order, -1)[found]


def digest(*arrays: Any) -> str:
    """Hash the shapes and contents of arrays."""
    hashed = sha256()
    for array in map(np.ascontiguousarray, arrays):
        hashed.update(repr(array.shape).encode())
        hashed.update(array.reshape(-1).view(np.uint8).data)
    return hashed.hexdigest()


def digest_cells(counts: Any) -> str:
    """Hash which cells of a matrix are not zero."""
    cells = sp.csr_matrix(counts).astype(bool).sorted_indices()
    cells.eliminate_zeros()
    return digest(cells.indptr.astype("<i8"), cells.indices.astype("<i8"))
