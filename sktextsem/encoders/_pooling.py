"""Pooling of token vectors into one vector for each text."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

# The poolings that a user can choose, in the order in which the cache stores them.
POOLINGS = ("mean", "max", "last", "cls")
# The poolings that a sentence-transformers model can declare.
MODEL_POOLINGS = (*POOLINGS, "mean_sqrt_len_tokens", "weightedmean")
# The network does its own pooling, and returns one vector for each segment.
POOLED_BY_NETWORK = "graph"


# The signature of `pool_segments`. Its first argument is `Any`, because a backend may
# supply its own pooling function, for example one that takes torch tensors.
Pool = Callable[[Any, Sequence[int], Sequence[str], int], np.ndarray]


def pool_segments(
    states: np.ndarray, lengths: Sequence[int], poolings: Sequence[str], n_skipped: int
) -> np.ndarray:
    """Pool a batch of right-padded segments, to shape (segments, poolings, width)."""
    return np.array(
        [
            [_pool_segment(padded[:length], pooling, n_skipped) for pooling in poolings]
            for padded, length in zip(states, lengths)
        ],
        np.float64,
    )


def _pool_segment(states: np.ndarray, pooling: str, n_skipped: int) -> np.ndarray:
    """Pool one segment's token vectors, leaving out the first `n_skipped`."""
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
        # The final states of a BiLSTM: the backward half ends at the first token.
        half = states.shape[1] // 2
        return np.concatenate([states[-1, :half], states[0, half:]])
    return states[{"cls": 0, POOLED_BY_NETWORK: 0, "last": -1}[pooling]]


class SegmentPooler:
    """Accumulates the pooled vectors of texts whose segments arrive in any order.

    With `averages_segments`, a text's vector is the plain mean of its pooled segments.
    Otherwise "max" is taken over all segments, and the other poolings weight each
    segment by its number of tokens. A text without segments is all zeros.
    """

    def __init__(
        self,
        n_texts: int,
        poolings: Sequence[str],
        width: int,
        *,
        averages_segments: bool,
        n_skipped: int = 0,
    ) -> None:
        self.poolings = poolings
        self.averages_segments = averages_segments
        self.n_skipped = n_skipped
        self.totals = np.zeros((n_texts, len(poolings), width))
        self.weights = np.zeros((n_texts, len(poolings), 1))

    def add(
        self, rows: Sequence[int], pooled: np.ndarray, lengths: Sequence[int]
    ) -> None:
        """Add a result of `pool_segments`. `rows` gives the text of each segment."""
        for row, vectors, length in zip(rows, pooled, lengths):
            weight = 1 if self.averages_segments else max(length - self.n_skipped, 1)
            for column, (pooling, vector) in enumerate(zip(self.poolings, vectors)):
                total = self.totals[row, column]
                if pooling == "max" and not self.averages_segments:
                    is_first = not self.weights[row, column, 0]
                    total[:] = vector if is_first else np.maximum(total, vector)
                    self.weights[row, column] = 1
                else:
                    total += weight * vector
                    self.weights[row, column] += weight

    def features(self) -> np.ndarray:
        """Return the vectors, as float32 of shape (n_texts, n_poolings, width)."""
        return (self.totals / np.maximum(self.weights, 1)).astype(np.float32)
