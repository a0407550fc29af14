"""Knowing the training texts again by their digests, so that none is encoded twice."""

from hashlib import blake2b

import numpy as np


def remember(documents: list[str], rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the sorted digests of the distinct documents, and one of `rows` for each."""
    digests, first = np.unique(_digests(documents), return_index=True)
    return digests, rows[first]


def recall(documents: list[str], digests: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Give the row that each document was remembered with, or -1."""
    asked = _digests(documents)
    at = np.searchsorted(digests, asked) % len(digests)
    return np.where(digests[at] == asked, rows[at], -1)


def _digests(documents: list[str]) -> np.ndarray:
    """Hash texts as stored models have them."""
    hashes = [
        blake2b(document.encode("utf-8", "surrogatepass"), digest_size=16).digest()
        for document in documents
    ]
    return np.array(hashes, dtype="S16")
