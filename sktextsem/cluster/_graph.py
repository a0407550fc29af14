"""The k-nearest-neighbour graph of a sample of the distinct rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy.sparse as sp

from sktextsem._core.groups import indicator_matrix
from sktextsem._core.limits import check_fits
from sktextsem._core.progress import progress
from sktextsem._core.sampling import random_rows
from sktextsem.cluster._duplicates import DistinctRows, find_distinct_rows
from sktextsem.cluster._neighbors import (
    NeighborIndex,
    Neighbors,
    Vectors,
    build_index,
    make_approximate,
)
from sktextsem.cluster._settings import GraphSettings, check_n_features

# A larger input is sampled, which bounds the time of Infomap and of the mixture. Its
# neighbours are then searched approximately, as the exact search takes quadratic time.
MAX_NODES = 25_000
# The size of the larger sample, in which `add_rare_clusters` looks. A subject with
# 0.02% of the rows has about 30 in it.
MAX_RARE_NODES = 150_000
# Fewer nodes than this say little about a cluster's size. Without the limit, a sample
# of 250,000 texts gave 30 themes that ended up with under five texts.
_MIN_NODES = 5


@dataclass(frozen=True)
class NodeSample:
    """The rows that become the nodes of the graph.

    Attributes
    ----------
    index : the nodes, ready to be searched.
    rows : the row of each node.
    node_of_row : the node of each row, or -1 if the row is not in the sample.
    row_copies, node_copies : the number of documents that each row or node stands for.
    distinct : the groups of duplicate rows, from which the nodes were drawn.
    """

    index: NeighborIndex
    rows: np.ndarray
    node_of_row: np.ndarray
    row_copies: np.ndarray
    node_copies: np.ndarray
    distinct: DistinctRows

    def estimate_documents(self, min_size: float = np.inf) -> np.ndarray:
        """Count each node's copies, plus an equal part of the unsampled documents.

        That part is capped, so that it takes `_MIN_NODES` nodes to reach `min_size`.
        """
        part = (self.row_copies.sum() - self.node_copies.sum()) / len(self.rows)
        return self.node_copies + np.clip(min_size / _MIN_NODES - 1, 0, part)


@dataclass(frozen=True)
class NeighborGraph:
    """The rows of an index, their neighbours, and the symmetric matrix of edges."""

    index: NeighborIndex
    neighbors: Neighbors
    adjacency: sp.csr_matrix


def sample_nodes(
    vectors: Vectors, n_copies: np.ndarray, settings: GraphSettings, seed: int
) -> NodeSample:
    """Merge duplicate rows, and index a sample of up to `MAX_NODES` of the rest.

    Each row stands for `n_copies` documents, and is sampled in proportion to them.
    """
    _check_size(vectors.embeddings.shape, settings)
    distinct = find_distinct_rows(vectors.embeddings)
    drawn = draw_groups(distinct, n_copies, MAX_NODES, seed)
    index = build_index(
        vectors.take(distinct.rows[drawn]),
        distinct.tolerance,
        settings.n_neighbors,
        settings.min_size,
        settings.n_jobs,
    )
    if len(drawn) < len(distinct.rows):
        index = make_approximate(index)
    return make_nodes(index, distinct, drawn, n_copies)


def draw_groups(
    distinct: DistinctRows, n_copies: np.ndarray, size: int, seed: int
) -> np.ndarray:
    """Draw groups of duplicates. A larger `size` draws the same ones, and more."""
    totals = np.bincount(distinct.inverse, n_copies)
    return random_rows(len(totals), size, seed, weights=totals)


def make_nodes(
    index: NeighborIndex,
    distinct: DistinctRows,
    groups: np.ndarray,
    n_copies: np.ndarray,
) -> NodeSample:
    """Describe an index that holds one row of each of these groups of duplicates."""
    node_of_row = pd.Index(groups).get_indexer(distinct.inverse)
    totals = np.bincount(distinct.inverse, n_copies)[groups]
    rows = distinct.rows[groups]
    return NodeSample(index, rows, node_of_row, n_copies, totals, distinct)


def neighbor_graph(index: NeighborIndex, verbose: bool = False) -> NeighborGraph:
    """Link each indexed row to its nearest neighbours.

    The weights a and b of an edge's two directions are combined as a + b - ab, which
    is UMAP's fuzzy union.
    """
    with progress("Finding neighbours", len(index), verbose, "row") as bar:
        neighbors = index.search(index.vectors, bar)
    n_nodes, n_neighbors = neighbors.indices.shape
    indptr = np.arange(n_nodes + 1) * n_neighbors
    cells = neighbors.weights.ravel(), neighbors.indices.ravel(), indptr
    directed = sp.csr_matrix(cells, shape=(n_nodes, n_nodes), copy=True)
    adjacency = sp.csr_matrix(directed + directed.T - directed.multiply(directed.T))
    return NeighborGraph(index, neighbors, adjacency)


def cluster_centers(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Compute the mean of each cluster's rows. Rows with the label -1 are ignored."""
    sizes = np.bincount(labels[labels >= 0])
    return indicator_matrix(labels, weights=1 / sizes[labels]) @ rows


def modularity(neighbors: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> float:
    """Compute the share of neighbours in a row's own cluster, minus that by chance."""
    together = (labels[neighbors] == labels[:, None]).mean(axis=1)
    shares = np.bincount(labels, weights) / weights.sum()
    return float(np.average(together, weights=weights) - shares @ shares)


def _check_size(shape: tuple[int, ...], settings: GraphSettings) -> None:
    n_rows, n_features = shape
    check_n_features(n_features, "Clustering by a graph")
    n_nodes = min(n_rows, MAX_NODES)
    n_neighbors = min(settings.n_neighbors, n_nodes)
    requested = (1, settings.n_clusters, settings.n_parents)
    n_clusters = min(max(n for n in requested if not isinstance(n, str)), n_nodes)
    # Rough sizes of the copies of the features, the edges and the mixture.
    bytes_per_node = 28 * n_features + 200 * n_neighbors + 24 * n_clusters
    bytes_per_row = 100 + 8 * n_neighbors
    # The graph in which rare clusters are found has fewer edges, and no mixture.
    n_rare_nodes = min(n_rows, MAX_RARE_NODES) if n_rows > MAX_NODES else 0
    check_fits(
        160 * n_features**2
        + max(n_nodes * bytes_per_node, (n_nodes + n_rare_nodes) * 12 * n_features)
        + n_rows * bytes_per_row,
        f"Clustering {n_rows:,} rows of {n_features:,} features by a graph",
        "Use fewer of either, fewer neighbours, or fewer clusters.",
    )
