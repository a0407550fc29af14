"""Hashes that stay the same from one release and machine to the next."""

import hashlib
from typing import Any

import numpy as np
import scipy.sparse as sp


def digest(*arrays: Any) -> str:
    """Hash the shapes and contents of arrays."""
    hashed = hashlib.sha256()
    for array in map(np.ascontiguousarray, arrays):
        hashed.update(repr(array.shape).encode())
        hashed.update(array.reshape(-1).view(np.uint8).data)
    return hashed.hexdigest()


def digest_cells(counts: Any) -> str:
    """Hash which cells of a matrix are not zero."""
    cells = sp.csr_matrix(counts).astype(bool).sorted_indices()
    cells.eliminate_zeros()
    return digest(cells.indptr.astype("<i8"), cells.indices.astype("<i8"))
