"""From a vector for each token to a vector for each text."""

from collections.abc import Sequence

import numpy as np

# What a user may ask for, in the order in which the cache stores them.
POOLINGS = ("mean", "max", "last", "cls")
DECLARABLE = (*POOLINGS, "mean_sqrt_len_tokens", "weightedmean")
# The network gives one vector for a piece.
BY_GRAPH = "graph"


def pool(states: np.ndarray, pooling: str, n_skipped: int) -> np.ndarray:
    """Reduce a piece's token vectors, but for padding and the first few, to one."""
    n_skipped = min(n_skipped, len(states) - 1)
    states = states[n_skipped:]
    if pooling == "mean":
        return states.mean(axis=0)
    if pooling == "mean_sqrt_len_tokens":
        return states.sum(axis=0) / np.sqrt(len(states))
    if pooling == "weightedmean":
        positions = n_skipped + 1 + np.arange(len(states))
        return np.average(states, axis=0, weights=positions)
    if pooling == "max":
        return states.max(axis=0)
    if pooling == "ends":
        # A backward LSTM, the second half, has read everything at the first token.
        half = states.shape[1] // 2
        return np.concatenate([states[-1, :half], states[0, half:]])
    return states[{"cls": 0, BY_GRAPH: 0, "last": -1}[pooling]]


class Pool:
    """Running features of some texts, whose pieces arrive in any order.

    With `average`, a text is the plain mean of its pooled pieces. Without, they are
    pooled together: the maximum is over all of them, and for the other poolings a
    piece weighs as much as it has tokens. A text without pieces is all zeros.
    """

    def __init__(
        self,
        n_texts: int,
        poolings: Sequence[str],
        width: int,
        *,
        average: bool,
        n_skipped: int = 0,
    ) -> None:
        self.poolings = poolings
        self.average = average
        self.n_skipped = n_skipped
        self.totals = np.zeros((n_texts, len(poolings), width))
        self.weights = np.zeros((n_texts, len(poolings), 1))

    def add(
        self, owners: Sequence[int], states: np.ndarray, lengths: Sequence[int]
    ) -> None:
        """Take in a batch of pieces, padded at the end, and the text of each."""
        for owner, padded, length in zip(owners, states, lengths):
            weight = 1 if self.average else max(length - self.n_skipped, 1)
            for column, pooling in enumerate(self.poolings):
                vector = pool(padded[:length], pooling, self.n_skipped).astype(
                    np.float64
                )
                total = self.totals[owner, column]
                if pooling == "max" and not self.average:
                    is_first = not self.weights[owner, column, 0]
                    total[:] = vector if is_first else np.maximum(total, vector)
                    self.weights[owner, column] = 1
                else:
                    total += weight * vector
                    self.weights[owner, column] += weight

    def features(self) -> np.ndarray:
        """Give float32 of shape (n_texts, n_poolings, width)."""
        return (self.totals / np.maximum(self.weights, 1)).astype(np.float32)
