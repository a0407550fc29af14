"""Communities of the neighbour graph: Infomap, at a resolution chosen for the data."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import normalize
from sklearn.utils import gen_batches

from sktextsem._core.groups import indicator_matrix
from sktextsem._core.sampling import evenly_spaced_rows
from sktextsem.cluster._graph import NeighborGraph
from sktextsem.cluster._infomap import Flow, contract, infomap, stationary_flow
from sktextsem.cluster._linkage import average_linkage
from sktextsem.cluster._neighbors import NeighborIndex

# The Markov time is 1 up to this many nodes, and then grows as their square root. At a
# fixed time of 1, DBpedia gets over twice as many themes, and slightly worse parents.
_NODES_AT_UNIT_TIME = 5_000
# The time is capped so that the walk leaves its community with at most this chance.
# Without the cap, corpora whose subjects overlap keep only a third of their themes.
_MAX_EXIT_PROBABILITY = 0.4
# A community has high conductance if more than this share of its flow leaves it. The
# mixture may cut such a community; keeping them all whole costs 1 to 2 points of AMI.
HIGH_CONDUCTANCE = 0.25
# Two connected communities are merged if the mean similarity between their rows is at
# least this value, on the scale of `NeighborIndex.similarity_at`. On 20 classes of
# Banking77, that reduces 103 communities to 61, and adds 7 points of AMI.
_SAME_SUBJECT = 0.45
# Groups of nodes are disconnected if less than this share of flow runs between them. It
# matters for well-separated features, where one stray edge should not link two groups.
DISCONNECTED = 0.01
# Rows are unstructured if their nearest neighbours are at least this fraction as far
# away as those of Gaussian noise. No corpus of texts has had such rows. Without the
# test, a Gaussian blob of features is split into dozens of clusters.
_NOISE_DISTANCE_RATIO = 0.93
_NOISE_TEST_ROWS = 200
_BLOCK_PAIRS = 1_024


@dataclass(frozen=True)
class Communities:
    """Partitions of a graph's nodes, as labels from 0.

    Attributes
    ----------
    graph : the graph.
    labels : the communities at `markov_time`, with very similar ones merged.
    unmerged_labels : the same communities before that merging.
    markov_time : the resolution that was chosen for the graph.
    fine_labels : the communities at a Markov time of 1, before any are merged.
    merged_fine_labels : the same communities, with very similar ones merged.
    must_link : nodes with the same value here are in one community at every resolution.
    """

    graph: NeighborGraph
    labels: np.ndarray
    unmerged_labels: np.ndarray
    markov_time: float
    fine_labels: np.ndarray
    merged_fine_labels: np.ndarray
    must_link: np.ndarray

    def at(self, markov_time: float) -> np.ndarray:
        """Find the Infomap communities at any Markov time, without merging any."""
        if markov_time == self.markov_time:
            return self.unmerged_labels
        if markov_time == 1:
            return self.fine_labels
        return _constrained_infomap(self.graph.adjacency, markov_time, self.must_link)

    def within(self, groups: np.ndarray) -> np.ndarray:
        """Find communities that do not cross the boundaries between `groups`.

        A community that lies within a group stays as it is. The nodes of the others are
        clustered again, without the edges between different groups.
        """
        overlap = indicator_matrix(self.labels) @ indicator_matrix(groups).T
        n_groups = overlap.getnnz(axis=1)
        is_kept = n_groups[self.labels] == 1
        if is_kept.all():
            return self.labels
        groups = np.where(is_kept, groups.max() + 1, groups)
        adjacency, index = edges_within(self.graph.adjacency, groups), self.graph.index
        pairs, must_link = np.unique(
            [groups, self.must_link], axis=1, return_inverse=True
        )
        labels = _constrained_infomap(
            adjacency, self.markov_time, must_link.ravel(), components=pairs[0]
        )
        labels = merge_similar(
            labels, adjacency, index.uncentered, merge_threshold(index)
        )
        labels = np.where(is_kept, self.labels, len(n_groups) + labels)
        return np.unique(labels, return_inverse=True)[1]


def find_communities(graph: NeighborGraph, time_factor: float = 1.0) -> Communities:
    """Run Infomap on the graph, and merge the communities that are very similar.

    A subject with many texts has a community for each way to phrase it. A longer Markov
    time would join those, but would also join the subjects that have few texts. So the
    time grows only in a large graph, and the rest is left to `merge_similar`.
    `time_factor` multiplies the time that is chosen.
    """
    adjacency = graph.adjacency
    fine = infomap(stationary_flow(adjacency))
    must_link = _unstructured_groups(graph, fine)
    if must_link.max() + 1 < len(must_link):
        fine = _constrained_infomap(adjacency, 1.0, must_link)

    by_size = np.sqrt(len(fine) / _NODES_AT_UNIT_TIME)
    cap = _MAX_EXIT_PROBABILITY / max(cut_share(graph, fine), 1e-9)
    markov_time = time_factor * float(max(min(by_size, cap), 1.0))
    rows, threshold = graph.index.uncentered, merge_threshold(graph.index)
    merged_fine = merge_similar(fine, adjacency, rows, threshold)
    labels, merged = fine, merged_fine
    if markov_time > 1:
        labels = _constrained_infomap(adjacency, markov_time, must_link)
        merged = merge_similar(labels, adjacency, rows, threshold)
    return Communities(graph, merged, labels, markov_time, fine, merged_fine, must_link)


def flow_between(graph: NeighborGraph, labels: np.ndarray) -> Flow:
    """Compute the random walk's flow through, and between, groups of nodes."""
    return contract(stationary_flow(graph.adjacency), labels)


def cut_share(graph: NeighborGraph, labels: np.ndarray) -> float:
    """Compute the share of the edges' weight that runs between different groups."""
    return float(flow_between(graph, labels).edges.sum())


def edges_within(adjacency: sp.csr_matrix, groups: np.ndarray) -> sp.csr_matrix:
    """Remove the edges between nodes of different groups."""
    edges = adjacency.tocoo()
    inside = groups[edges.row] == groups[edges.col]
    kept = edges.data[inside], (edges.row[inside], edges.col[inside])
    return sp.csr_matrix(kept, shape=edges.shape)


def merge_threshold(index: NeighborIndex) -> float:
    """Return the mean cosine at or above which two communities are merged."""
    return index.similarity_at(_SAME_SUBJECT)


def merge_similar(
    labels: np.ndarray, adjacency: sp.csr_matrix, rows: np.ndarray, threshold: float
) -> np.ndarray:
    """Merge connected communities whose mean cosine is at least `threshold`.

    `rows` has a unit vector for each node. Each round merges the pairs that are each
    other's most strongly connected candidate.
    """
    flow, sizes = contract(stationary_flow(adjacency), labels), np.bincount(labels)
    sums = indicator_matrix(labels).astype(np.float32) @ rows
    while True:
        edges, means = flow.edges.tocoo(), sums / sizes[:, None]
        strength = edges.data / np.sqrt(flow.nodes[edges.row] * flow.nodes[edges.col])
        is_connected = strength > DISCONNECTED
        a, b = edges.row[is_connected], edges.col[is_connected]
        strength = strength[is_connected] * (_dot_pairs(means, a, b) >= threshold)
        if not strength.any():
            return labels
        candidates = sp.csr_matrix((strength, (a, b)), edges.shape)
        candidates = candidates.maximum(candidates.T)  # equal, but for rounding
        own, best = np.arange(len(sizes)), np.asarray(candidates.argmax(axis=1)).ravel()
        is_paired = (best[best] == own) & (candidates.sum(axis=1).A1 > 0)
        pairs = np.where(is_paired, np.minimum(own, best), own)
        merged = np.unique(pairs, return_inverse=True)[1]
        labels, flow = merged[labels], contract(flow, merged)
        sizes, sums = np.bincount(labels), indicator_matrix(merged) @ sums


def _dot_pairs(rows: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Compute ``(rows @ rows.T)[first, second]``, without the whole product."""
    products = np.empty(len(first))
    for part in gen_batches(max(len(first), 1), _BLOCK_PAIRS):
        products[part] = np.einsum("ij,ij->i", rows[first[part]], rows[second[part]])
    return products


def _constrained_infomap(
    adjacency: sp.csr_matrix,
    markov_time: float,
    must_link: np.ndarray,
    components: np.ndarray | None = None,
) -> np.ndarray:
    flow = contract(stationary_flow(adjacency, markov_time), must_link)
    return infomap(flow, components)[must_link]


def _unstructured_groups(graph: NeighborGraph, communities: np.ndarray) -> np.ndarray:
    """Label the nodes so that only those of an unstructured cloud share a label.

    The neighbour graph of a Gaussian cloud is a sparse random graph, in which Infomap
    finds spurious communities. They have high conductance. Such communities are merged
    into a tree, and the largest branches that resemble noise are the clouds.
    """
    flow = flow_between(graph, communities)
    labels = np.arange(len(communities))
    suspects = np.flatnonzero(flow.exits() > HIGH_CONDUCTANCE * flow.nodes)
    if len(suspects) < 2:
        return labels
    edges = flow.edges[suspects][:, suspects].toarray()
    children = average_linkage(edges, flow.nodes[suspects])[:, :2].astype(int)
    leaves = [[community] for community in suspects]
    for first, second in children:
        leaves.append(leaves[first] + leaves[second])

    stack = [len(leaves) - 1]  # the root
    while stack:
        if (branch := stack.pop()) >= len(suspects):
            members = np.flatnonzero(np.isin(communities, leaves[branch]))
            tested = members[evenly_spaced_rows(len(members), _NOISE_TEST_ROWS)]
            if _resembles_noise(graph.index.vectors.embeddings[tested]):
                labels[members] = members[0]
            else:
                stack += children[branch - len(suspects)].tolist()
    return np.unique(labels, return_inverse=True)[1]


def _resembles_noise(X: np.ndarray) -> bool:
    noise = np.random.default_rng(0).standard_normal(X.shape, np.float32)
    return _nearest_distance(X) > _NOISE_DISTANCE_RATIO * _nearest_distance(noise)


def _nearest_distance(X: np.ndarray) -> float:
    """Compute the mean cosine distance from each centred row to its nearest."""
    centered = X - X.mean(axis=0)
    # Scaled first, because `normalize` leaves very small rows as they are.
    directions = normalize(centered / (np.abs(centered).max() or 1))
    cosines = directions @ directions.T
    np.fill_diagonal(cosines, -1)
    return float(1 - cosines.max(axis=1).mean())
