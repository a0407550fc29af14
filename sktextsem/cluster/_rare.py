"""Finding the clusters that are too rare to show in the sample of a large input.

A subject with 0.02% of the rows has five nodes in the graph, and no community. So a
second, sparser graph is built on a much larger sample. Its small, well-separated
communities become clusters, and their rows become nodes. The clusters of the first
graph lose those rows, and otherwise stay as they are.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize

from sktextsem._core.groups import indicator_matrix
from sktextsem.cluster._communities import HIGH_CONDUCTANCE, merge_similar
from sktextsem.cluster._graph import (
    MAX_RARE_NODES,
    NodeSample,
    cluster_centers,
    draw_groups,
    make_nodes,
    neighbor_graph,
)
from sktextsem.cluster._hierarchy import SYNONYM_COSINE, renumber
from sktextsem.cluster._infomap import contract, search_once, stationary_flow
from sktextsem.cluster._neighbors import NeighborIndex, Vectors, unit_rows
from sktextsem.cluster._settings import GraphSettings
from sktextsem.cluster._voting import Voters

# The constants were tested on 44 rare subjects of up to 40 texts each, hidden among
# 100,000 texts. With 20 neighbours in place of 10, only half as many of the subjects
# are well separated (have low conductance).
_N_NEIGHBORS = 10
# A longer Markov time makes Infomap merge small communities, unless they are well
# separated. A time of 1 finds about as many of the subjects as 2 does, but gives three
# times as many communities.
_MARKOV_TIME = 2.25
# The smallest and the largest share of the documents that a rare cluster may have. At
# the upper limit it has 25 nodes in the first graph, which is enough for a community.
_MIN_SHARE, _MAX_SHARE = 1e-4, 1e-3
# A community is dropped if it has the same subject as its nearest cluster. That is
# assumed if the mean similarity between the two is at least this fraction of the mean
# similarity within the cluster. The rule drops a quarter of the communities, and one of
# the 44 subjects. At 0.9 it drops four subjects.
_TYPICAL_SIMILARITY = 0.95


def add_rare_clusters(
    voters: Voters, vectors: Vectors, settings: GraphSettings, seed: int
) -> Voters:
    """Add the rare clusters, each under the parent of the nearest other cluster.

    Nothing changes if every row is a node, or if the number of clusters was given.
    """
    nodes, (labels, parents) = voters.nodes, voters.hierarchy
    if nodes.node_of_row.min() >= 0 or not isinstance(settings.n_clusters, str):
        return voters
    distinct = nodes.distinct
    sample = draw_groups(distinct, nodes.row_copies, MAX_RARE_NODES, seed)
    rare = _find_rare_communities(sample, nodes, vectors, settings)
    if rare.empty:
        return voters
    embeddings = vectors.embeddings[distinct.rows[rare.index]]
    nearest = _find_nearest_clusters(rare.to_numpy(), embeddings, voters, settings)
    rare = len(parents) + rare[nearest[rare] >= 0]

    # Index the labels and the weights by the id of a group of equal rows, like `rare`.
    groups = distinct.inverse[nodes.rows]
    rare_of_node = rare.reindex(groups, fill_value=-1).to_numpy()
    moved = _move_nodes(labels, rare_of_node, nodes, settings.min_size)
    labels = pd.concat([pd.Series(moved, groups), rare.drop(groups, errors="ignore")])
    labels = labels.sort_index()
    # Rare clusters come from the larger sample, so they have more voters per row and
    # would win 20% too many rows. Weighting their votes by the ratio of the sample
    # sizes gives them 17% too few, so its square root is used.
    rare_weight = np.float32(np.sqrt(len(groups) / len(sample)))
    weights = pd.Series(voters.weights, groups).reindex(labels.index)
    weights = weights.mask(labels >= len(parents), rare_weight)

    groups = labels.index.to_numpy()
    index = NeighborIndex(
        vectors.take(distinct.rows[groups]), nodes.index.params, settings.n_jobs
    )
    return Voters(
        make_nodes(index, distinct, groups, nodes.row_copies),
        renumber(labels.to_numpy(), np.r_[parents, parents[nearest]]),
        weights.to_numpy(np.float32, copy=True),
        voters.threshold,
    )


def _find_rare_communities(
    groups: np.ndarray, nodes: NodeSample, vectors: Vectors, settings: GraphSettings
) -> pd.Series:
    """Find the small, well-separated communities in a sample of the distinct rows.

    Equal rows form a group, and `groups` has the ids of the sampled groups. The result
    is indexed by group id, and has community numbers from 0. Groups outside such a
    community are left out.
    """
    distinct, n_copies = nodes.distinct, nodes.row_copies
    params = replace(nodes.index.params, n_neighbors=_N_NEIGHBORS)
    index = NeighborIndex(vectors.take(distinct.rows[groups]), params, settings.n_jobs)
    documents = make_nodes(index, distinct, groups, n_copies).estimate_documents()
    adjacency = neighbor_graph(index, settings.verbose).adjacency

    flow = stationary_flow(adjacency)

    def mark_rare(labels: np.ndarray) -> np.ndarray:
        modules, sizes = contract(flow, labels), np.bincount(labels, documents)
        return (
            (modules.exits() < HIGH_CONDUCTANCE * modules.nodes)
            & (np.bincount(labels) > _N_NEIGHBORS)
            & (sizes >= max(settings.min_size, _MIN_SHARE * sizes.sum()))
            & (sizes < _MAX_SHARE * sizes.sum())
        )[labels]

    labels = search_once(stationary_flow(adjacency, _MARKOV_TIME))
    is_rare = mark_rare(labels)
    # The long Markov time also joins rare subjects that are related, such as two
    # stories from one country. Split a community if several of its parts are rare.
    parts = _split_communities(labels, is_rare, adjacency, index)
    is_rare_part = mark_rare(parts) & is_rare
    n_parts = pd.Series(parts).where(is_rare_part).groupby(labels).transform("nunique")
    is_split = n_parts.to_numpy() > 1
    labels = np.where(is_split, len(labels) + parts, labels)
    is_rare &= is_rare_part | ~is_split
    return pd.Series(pd.factorize(labels[is_rare])[0], groups[is_rare])


def _split_communities(
    labels: np.ndarray,
    is_wanted: np.ndarray,
    adjacency: sp.csr_matrix,
    index: NeighborIndex,
) -> np.ndarray:
    """Split the communities of the marked nodes into subjects, as in a small graph."""
    edges = adjacency.tocoo()
    is_inside = is_wanted[edges.row] & (labels[edges.row] == labels[edges.col])
    kept = edges.data[is_inside], (edges.row[is_inside], edges.col[is_inside])
    inside = sp.csr_matrix(kept, shape=edges.shape)
    parts = search_once(stationary_flow(inside))
    parts = pd.factorize(np.where(is_wanted, len(labels) + parts, labels))[0]
    return merge_similar(parts, inside, index)


def _find_nearest_clusters(
    rare: np.ndarray, embeddings: np.ndarray, voters: Voters, settings: GraphSettings
) -> np.ndarray:
    """Find the cluster nearest to each community, or -1 if they have the same subject.

    `rare` is the community of each of the `embeddings`.
    """
    index, labels = voters.nodes.index, voters.hierarchy.labels
    mean, scale = index.params.mean, index.params.scale
    averages = normalize(indicator_matrix(rare), "l1")
    centers = averages @ unit_rows(embeddings, mean, scale)
    cosines = cosine_similarity(centers, cluster_centers(index, labels))
    nearest = cosines.argmax(axis=1)

    # The mean similarity between two sets of rows is the dot product of their means.
    own = averages @ unit_rows(embeddings, 0.0, scale)
    other = (normalize(indicator_matrix(labels), "l1") @ index.uncentered)[nearest]
    between = (own * other).sum(axis=1) - index.mean_similarity()
    within = (other * other).sum(axis=1) - index.mean_similarity()
    is_same = between >= _TYPICAL_SIMILARITY * within
    if not settings.finds_parents_first:  # as `find_hierarchy` does for passages
        is_same |= cosines.max(axis=1) >= SYNONYM_COSINE
    # A nearest cluster that is rare itself has too few nodes to represent its subject.
    # The community is then kept, and may replace that cluster.
    is_common = np.bincount(labels[labels >= 0]) >= _MAX_SHARE * len(labels)
    return np.where(is_same & is_common[nearest], -1, nearest)


def _move_nodes(
    labels: np.ndarray, rare: np.ndarray, nodes: NodeSample, min_size: int
) -> np.ndarray:
    """Give the first graph's nodes their `rare` cluster, where that is not -1.

    A cluster that loses most of its documents, or falls below `min_size`, was a poor
    sample of a rare one. Its other nodes follow those that it lost.
    """
    documents = nodes.estimate_documents(min_size)
    moved = np.where(rare >= 0, rare, labels)
    for cluster in np.unique(labels[(labels >= 0) & (rare >= 0)]):
        is_left, is_lost = moved == cluster, (labels == cluster) & (rare >= 0)
        if documents[is_left].sum() < max(documents[is_lost].sum(), min_size):
            moved[is_left] = np.bincount(rare[is_lost]).argmax()
    return moved
