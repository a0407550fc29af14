"""Averaging each embedding with those of its nearest neighbours in the corpus.

The average shows which cluster a text is in, so one coded text informs the whole
cluster. That is how the uncoded texts help the classifier.
"""

import math
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from sklearn.utils.extmath import row_norms

from sktextsem._core.sampling import evenly_spaced_rows
from sktextsem.cluster import (
    IndexParams,
    NeighborIndex,
    Vectors,
    build_index,
    find_distinct_rows,
)

# The neighbours and the prototypes come from a sample of this many rows, which is 100
# for each of 100 codes.
_SAMPLE_SIZE = 10_000
_MAX_NEIGHBORS = 10
_N_ROWS_FOR_HALF_TRUST = 30
# A row's own weight in each step of averaging, and the number of steps.
_OWN_WEIGHT, _N_STEPS = 0.1, 4
# A neighbour gets its full weight above a threshold cosine. The threshold is this
# quantile of the sample's cosines with its neighbours, or this minimum if higher.
_UNRELATED_SHARE, _MIN_RELATED_COSINE = 0.1, 0.22


@dataclass(frozen=True)
class Points:
    """The features of some rows. Each row of each has unit length, or is zero.

    Attributes
    ----------
    raw, smoothed : the centred embeddings, before and after smoothing.
    tfidf : the words.
    """

    raw: np.ndarray
    smoothed: np.ndarray
    tfidf: sp.csr_matrix

    def __len__(self) -> int:
        return len(self.raw)

    def take(self, rows: np.ndarray | slice) -> "Points":
        return Points(self.raw[rows], self.smoothed[rows], self.tfidf[rows])

    def append(self, later: "Points") -> "Points":
        return Points(
            np.r_[self.raw, later.raw],
            np.r_[self.smoothed, later.smoothed],
            sp.vstack([self.tfidf, later.tfidf], "csr"),
        )

    def cosines(self, raw: np.ndarray, smoothed: np.ndarray) -> np.ndarray:
        """Return an array of these rows by other rows by raw and smoothed cosines."""
        return np.stack([self.raw @ raw.T, self.smoothed @ smoothed.T], axis=2)


@dataclass(frozen=True)
class CorpusSample:
    """The rows among which neighbours are found.

    Attributes
    ----------
    origin : the point on which embeddings are centred; see `_find_origin`.
    embeddings : the distinct embeddings of the sample, as the encoder gave them.
    neighbors : the nearest other rows of each, as positions in `embeddings`.
    averages : the centred embeddings after all the steps of averaging but the last.
    related_cosine : a neighbour has its full weight from this cosine on, and almost
        none at half of it. So unrelated neighbours cannot hide that a row is new.
    index_params : the parameters of the search.
    """

    origin: np.ndarray
    embeddings: np.ndarray
    neighbors: np.ndarray
    averages: np.ndarray
    related_cosine: float
    index_params: IndexParams

    def center(self, embeddings: np.ndarray) -> np.ndarray:
        """Centre embeddings on the origin, and give them unit length again."""
        return normalize_rows(embeddings - self.origin)

    def smooth(self, vectors: Vectors, n_jobs: int | None) -> Points:
        """Average rows with their neighbours, and through those with further rows."""
        embeddings, tfidf = vectors
        if not len(embeddings):
            return Points(embeddings, embeddings, tfidf)
        index = NeighborIndex(Vectors(self.embeddings), self.index_params, n_jobs)
        neighbors = index.search(Vectors(embeddings)).indices
        centered = self.center(embeddings)
        cosines = _neighbor_cosines(centered, neighbors, self.center(self.embeddings))
        weights = _weigh(cosines, self.related_cosine, len(self.embeddings))
        smoothed = _average(centered, neighbors, weights, self.averages)
        return Points(centered, normalize_rows(smoothed), tfidf)


def sample_corpus(embeddings: np.ndarray, n_jobs: int | None) -> CorpusSample:
    """Sample the distinct rows, and find their neighbours and smoothed embeddings.

    The sample does not depend on the order of the rows.
    """
    distinct = find_distinct_rows(embeddings)
    sample = embeddings[
        distinct.rows[evenly_spaced_rows(len(distinct.rows), _SAMPLE_SIZE)]
    ]
    # In a small corpus a code has few texts, and further neighbours have other codes.
    n_neighbors = min(max(math.isqrt(len(sample)) // 4, 1), _MAX_NEIGHBORS)
    index = build_index(Vectors(sample), distinct.tolerance, n_neighbors, n_jobs=n_jobs)
    neighbors = index.search(index.vectors).indices
    origin = _find_origin(sample[evenly_spaced_rows(len(sample), 500)])
    averages = centered = normalize_rows(sample - origin)
    cosines = _neighbor_cosines(centered, neighbors, centered)
    related = max(float(np.quantile(cosines, _UNRELATED_SHARE)), _MIN_RELATED_COSINE)
    weights = _weigh(cosines, related, len(sample))
    for _ in range(_N_STEPS - 1):
        averages = _average(centered, neighbors, weights, averages)
    return CorpusSample(origin, sample, neighbors, averages, related, index.params)


def _neighbor_cosines(
    rows: np.ndarray, neighbors: np.ndarray, others: np.ndarray
) -> np.ndarray:
    by_rank = [np.einsum("ij,ij->i", rows, others[column]) for column in neighbors.T]
    return np.stack(by_rank, axis=1)


def trust_in_neighbors(n_rows: int) -> float:
    """Return a factor from 0 to 1 for the weight of neighbours in a corpus.

    It is low for a small corpus, where the nearest texts are often on other subjects.
    """
    return n_rows / (n_rows + _N_ROWS_FOR_HALF_TRUST)


def _weigh(cosines: np.ndarray, related_cosine: float, n_rows: int) -> np.ndarray:
    """Weight each row's neighbours. The row itself gets what is left of 1."""
    relatedness = (cosines / related_cosine).clip(0, 1) ** 4
    total = (1 - _OWN_WEIGHT) * trust_in_neighbors(n_rows)
    return relatedness * np.float32(total / cosines.shape[1])


def _find_origin(embeddings: np.ndarray) -> np.ndarray:
    """Find the point to subtract so that unrelated texts get a cosine of about 0.

    Most encoders need no centring. Others, such as E5, give unrelated texts a cosine of
    0.7, and no constant for cosines would suit both kinds. Full centring would also
    remove what the texts of a dominant code have in common.
    """
    mean = embeddings.mean(axis=0)
    # Estimate the cosine of unrelated texts by the 5th percentile. In a tiny sample,
    # even those pairs may be related, so the estimate is reduced.
    lowest = np.quantile(embeddings @ embeddings.T, 0.05) * (1 - 1 / len(embeddings))
    share = np.clip(lowest / max(mean @ mean, 1e-6), 0, 1)
    return (mean * (1 - np.sqrt(1 - share))).astype(np.float32)


def normalize_rows(X: np.ndarray) -> np.ndarray:
    """Scale rows to unit length. Unlike scikit-learn's, it accepts an empty array."""
    return X / row_norms(X).clip(1e-12)[:, None]


def neighbor_matrix(
    neighbors: np.ndarray, weights: np.ndarray | float, n_columns: int
) -> sp.csr_matrix:
    """Make the matrix that takes a weighted sum over each row's neighbours."""
    n_rows, n_neighbors = neighbors.shape
    weights = np.broadcast_to(weights, neighbors.shape).astype(np.float32)
    cells = weights.ravel(), neighbors.ravel(), np.arange(n_rows + 1) * n_neighbors
    return sp.csr_matrix(cells, shape=(n_rows, n_columns))


def _average(
    rows: np.ndarray, neighbors: np.ndarray, weights: np.ndarray, others: np.ndarray
) -> np.ndarray:
    """Average rows with those of `others` that are their neighbours."""
    own = 1 - weights.sum(axis=1, keepdims=True)
    return own * rows + neighbor_matrix(neighbors, weights, len(others)) @ others
