"""Labelling rows by a weighted vote of their labelled neighbours.

A plain vote favours large, diffuse clusters. New rows from the same source would then
be distributed differently from the fitted rows, and the difference would read as a
trend. So each cluster's votes get a weight, chosen such that the labelled rows, each
voted on by the others, reproduce the clusters' sizes.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.preprocessing import normalize
from sklearn.utils import gen_batches

from sktextsem._core.groups import indicator_matrix, labels_by_size
from sktextsem._core.progress import progress
from sktextsem.cluster._graph import NeighborGraph, NodeSample
from sktextsem.cluster._hierarchy import Hierarchy
from sktextsem.cluster._neighbors import IndexParams, Neighbors, Vectors

_BLOCK_ROWS = 4_096
# Rows are searched in blocks of this many. The approximate search copies each cell's
# candidate neighbours once per block, so small blocks would spend most of their time
# copying.
_SEARCH_ROWS = 100_000
# The label weights are fitted by so many damped steps on their logarithms. A step is
# half of the relative error in size, as the winners change by jumps. Without them, the
# chi-squared of the sizes in a fitted and a predicted half is a fifth above chance.
_N_ITERATIONS = 30
# L2 penalty on the log weights. A cluster of one row never wins its own leave-one-out
# vote, so without the penalty its weight would keep growing.
_WEIGHT_PENALTY = 2.0


@dataclass(frozen=True)
class Clustering:
    """The clusters of all rows, and what is needed to label new rows.

    Attributes
    ----------
    labels : the cluster of each row, or -1.
    parents : the parent of each cluster.
    indexed_rows : the rows that vote on new rows.
    vote_weights : the weight of each of their votes.
    index_params : the parameters with which they are searched.
    threshold : the density below which a row is an outlier.
    """

    labels: np.ndarray
    parents: np.ndarray
    indexed_rows: np.ndarray
    vote_weights: np.ndarray
    index_params: IndexParams
    threshold: float

    def vote_weights_of(self, clusters: np.ndarray) -> np.ndarray:
        """Look up the vote weight of each cluster. It is 1 if no row is indexed."""
        weights = pd.Series(self.vote_weights).groupby(self.labels[self.indexed_rows])
        return weights.first().reindex(clusters, fill_value=1).to_numpy(np.float32)


@dataclass(frozen=True)
class Voters:
    """The nodes, with all that is needed for them to label other rows.

    Attributes
    ----------
    nodes, hierarchy : the nodes, and their clusters.
    weights : the weight of each node's vote.
    threshold : the density below which a row is an outlier.
    """

    nodes: NodeSample
    hierarchy: Hierarchy
    weights: np.ndarray
    threshold: float


def make_voters(
    hierarchy: Hierarchy, threshold: float, graph: NeighborGraph, nodes: NodeSample
) -> Voters:
    """Weight the votes of the graph's nodes."""
    weights = calibrate_votes(graph.neighbors, hierarchy.labels, threshold)
    return Voters(nodes, hierarchy, weights, threshold)


def label_rows(voters: Voters, vectors: Vectors, verbose: bool = False) -> Clustering:
    """Extend the nodes' clusters to all rows, and number them from the largest.

    A row that is a node gets that node's cluster. The others are labelled by vote, as
    new rows will be.
    """
    nodes, hierarchy = voters.nodes, voters.hierarchy
    weights, threshold = voters.weights, voters.threshold
    labels = hierarchy.labels[nodes.node_of_row]
    rest = np.flatnonzero(nodes.node_of_row < 0)
    with progress("Labelling", len(rest), verbose and len(rest) > 0, "row") as bar:
        for start in range(0, len(rest), _SEARCH_ROWS):
            rows = rest[start : start + _SEARCH_ROWS]
            neighbors = nodes.index.search(vectors.take(rows), bar)
            labels[rows] = predict_labels(
                neighbors, hierarchy.labels, weights, threshold
            )

    n_copies = nodes.row_copies
    order = labels_by_size(labels, n_copies)
    labels, parents = pd.Index(order).get_indexer(labels), hierarchy.parents[order]
    sizes = np.bincount(labels[labels >= 0], n_copies[labels >= 0])
    parents = pd.Index(labels_by_size(parents, sizes)).get_indexer(parents)
    params = nodes.index.params
    return Clustering(labels, parents, nodes.rows, weights, params, threshold)


def predict_labels(
    neighbors: Neighbors, labels: np.ndarray, weights: np.ndarray, threshold: float
) -> np.ndarray:
    """Vote, but return -1 for outliers."""
    voted = vote(neighbors, labels, weights)
    return np.where(is_outlier(neighbors, threshold), -1, voted)


def vote(neighbors: Neighbors, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the label with the most weight among each row's neighbours.

    `labels` and `weights` are those of the indexed rows. A duplicate of an indexed row
    gets that row's label.
    """
    votes = labels[neighbors.indices]
    support = _support(votes, neighbors.weights * weights[neighbors.indices])
    is_known = neighbors.duplicate >= 0
    return np.where(is_known, labels[neighbors.duplicate], _winners(votes, support))


def is_outlier(neighbors: Neighbors, threshold: float) -> np.ndarray:
    """Mark the rows that are not in the index, and have a density under `threshold`."""
    return (neighbors.density < threshold) & (neighbors.duplicate < 0)


def calibrate_votes(
    neighbors: Neighbors, labels: np.ndarray, threshold: float
) -> np.ndarray:
    """Compute the weight of each node's vote, from the nodes' own neighbours."""
    codes = np.unique(labels, return_inverse=True)[1]
    rows = np.flatnonzero(neighbors.density >= threshold)
    votes = codes[neighbors.indices[rows]]
    sizes = np.bincount(codes[rows], minlength=codes.max() + 1)
    support = _support(votes, neighbors.weights[rows])
    return _fit_label_weights(votes, support, sizes)[codes]


def propagate_labels(
    graph: NeighborGraph, labels: np.ndarray, is_known: np.ndarray
) -> np.ndarray:
    """Relabel the nodes that are not known, by a random walk of two steps from each.

    The walk also passes through other unknown nodes, so it follows the gaps between
    clusters better than a vote does. A node keeps its label if no walk reaches a known
    node with one of its neighbours' labels.
    """
    ids, codes = np.unique(labels, return_inverse=True)
    one_hot = indicator_matrix(np.where(is_known, codes, -1), len(ids)).T.tocsr()
    step = normalize(graph.adjacency, "l1")
    # A walk that returns to its start would let a known node vote for itself.
    returning = sp.diags(step.multiply(step.T) @ np.ones(len(codes)))
    reached = step @ (step @ one_hot) - returning @ one_hot

    votes = codes[graph.neighbors.indices]
    rows = np.arange(len(codes)).repeat(votes.shape[1])
    support = np.asarray(reached[rows, votes.ravel()]).reshape(votes.shape)
    sizes = np.bincount(codes[is_known], minlength=len(ids))
    weights = _fit_label_weights(votes[is_known], support[is_known], sizes)
    winners = ids[_winners(votes, support * weights[votes])]
    return np.where(is_known | (support.max(axis=1) <= 0), labels, winners)


def _fit_label_weights(
    votes: np.ndarray, support: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """Find a weight for each label under which it wins about `sizes` of the rows."""
    logs = np.zeros(len(sizes))
    for _ in range(_N_ITERATIONS):
        winners = _winners(votes, support * np.exp(logs)[votes])
        wins = np.bincount(winners, minlength=len(sizes))
        error = sizes - wins - _WEIGHT_PENALTY * logs
        logs += error / (2 * (np.maximum(sizes, wins) + _WEIGHT_PENALTY))
    return np.exp(logs).astype(np.float32)


def _support(votes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each vote, sum the weights of the equal votes in its row."""
    support = np.empty_like(weights)
    for rows in gen_batches(max(len(votes), 1), _BLOCK_ROWS):
        agree = votes[rows, :, None] == votes[rows, None, :]
        support[rows] = np.einsum("ijk,ik->ij", agree, weights[rows])
    return support


def _winners(votes: np.ndarray, support: np.ndarray) -> np.ndarray:
    return votes[np.arange(len(votes)), support.argmax(axis=1)]
