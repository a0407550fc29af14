"""Finding the clusters that are too rare to show in the sample of a large input.

A subject with 0.02% of the rows has five nodes in the graph, and no community. So a
second, sparser graph is built on a much larger sample. Its small, well-separated
communities become clusters, and their rows become nodes. The clusters of the first
graph lose those rows, and one that loses most of them is merged into a rare cluster.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components
from sklearn.metrics.pairwise import cosine_similarity

from sktextsem.cluster._communities import (
    HIGH_CONDUCTANCE,
    edges_within,
    merge_similar,
    merge_threshold,
)
from sktextsem.cluster._graph import (
    MAX_RARE_NODES,
    NodeSample,
    cluster_centers,
    draw_groups,
    make_nodes,
    neighbor_graph,
)
from sktextsem.cluster._hierarchy import SYNONYM_COSINE, renumber
from sktextsem.cluster._infomap import Flow, contract, search_once, stationary_flow
from sktextsem.cluster._neighbors import IndexParams, NeighborIndex, Vectors, unit_rows
from sktextsem.cluster._settings import GraphSettings
from sktextsem.cluster._voting import Voters

# The constants were tested on 44 rare subjects of up to 40 texts each, hidden among
# 100,000 texts. With 20 neighbours in place of 10, only half as many of the subjects
# are well separated (have low conductance).
_N_NEIGHBORS = 10
# A longer Markov time makes Infomap merge small communities, unless they are well
# separated. A time of 1 gives three times as many communities, mostly parts of common
# subjects.
_MARKOV_TIME = 2.25
# The smallest and the largest share of the documents that a rare cluster may have. At
# the upper limit it has 25 nodes in the first graph, which is enough for a community.
_MIN_SHARE, _MAX_SHARE = 1e-4, 1e-3
# A community counts as typical of a cluster if its rows resemble the cluster's rows
# about as much as those resemble each other. This is the lowest ratio of the two mean
# similarities. A lower value would drop more rare subjects that resemble a common one.
_TYPICAL_SIMILARITY = 0.95
# Two rare communities are merged if the cosine of their centres is at least this, as
# they are then one subject in different words. It is above the highest cosine seen
# between two different classes of Banking77, which is about 0.85.
_WORDING_COSINE = 0.9


def add_rare_clusters(
    voters: Voters, vectors: Vectors, settings: GraphSettings, seed: int
) -> Voters:
    """Add the rare clusters, each under the parent of the nearest other cluster.

    Nothing changes if every row is a node, if the number of clusters was given, or if
    `min_size` is too large for a rare cluster.
    """
    nodes, parents = voters.nodes, voters.hierarchy.parents
    is_sampled = nodes.node_of_row.min() < 0
    allows_rare_size = settings.min_size < _MAX_SHARE * nodes.row_copies.sum()
    if not (is_sampled and allows_rare_size and isinstance(settings.n_clusters, str)):
        return voters
    distinct = nodes.distinct
    sample = draw_groups(distinct, nodes.row_copies, MAX_RARE_NODES, seed)
    communities = _find_rare_communities(sample, nodes, vectors, settings)
    if communities.empty:
        return voters
    embeddings = vectors.embeddings[distinct.rows[communities.index]]
    merged = _merge_wordings(communities.to_numpy(), embeddings, nodes.index.params)
    nearest = _find_nearest_clusters(merged, embeddings, voters, settings)
    # The communities that are kept become clusters, numbered after the existing ones.
    rare = pd.Series(merged + len(parents), communities.index)[nearest[merged] >= 0]

    # Index the labels and the weights by the id of a group of equal rows, like `rare`.
    old_groups = distinct.inverse[nodes.rows]
    rare_of_node = rare.reindex(old_groups, fill_value=-1).to_numpy()
    moved = _move_nodes(voters.hierarchy.labels, rare_of_node, nodes, settings.min_size)
    added = rare.drop(old_groups, errors="ignore")
    labels = pd.concat([pd.Series(moved, old_groups), added]).sort_index()
    # Rare clusters come from the larger sample, so they have more voters per row and
    # would win 20% too many rows. Weighting their votes by the ratio of the sample
    # sizes gives them 17% too few, so its square root is used.
    rare_weight = np.float32(np.sqrt(len(old_groups) / len(sample)))
    weights = pd.Series(voters.weights, old_groups).reindex(labels.index)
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
    rows = index.uncentered
    del index  # frees its two other copies of the embeddings

    # A long Markov time keeps the paraphrases of a subject in one community. But it can
    # also merge a rare subject with another subject. So each community is split into
    # parts, and both the communities and the parts are candidates for rare clusters.
    labels = search_once(stationary_flow(adjacency, _MARKOV_TIME))
    threshold = merge_threshold(nodes.index)
    parts = _split_communities(labels, adjacency, documents, rows, threshold)
    flow = stationary_flow(adjacency)
    is_rare = _mark_rare(labels, flow, documents, settings.min_size)
    is_rare_part = _mark_rare(parts, flow, documents, settings.min_size)

    # Keep a rare community as one cluster, unless two or more of its parts are rare.
    # From every other community, keep only the rare parts.
    rare_parts = pd.Series(parts).where(is_rare_part)
    n_rare_parts = rare_parts.groupby(labels).transform("nunique").to_numpy()
    is_whole = is_rare & (n_rare_parts < 2)
    # Communities and parts are both numbered from 0. To avoid collisions, give
    # communities even ids and parts odd ids.
    combined = np.where(is_whole, 2 * labels, 2 * parts + 1)
    is_kept = is_whole | is_rare_part
    return pd.Series(pd.factorize(combined[is_kept])[0], groups[is_kept])


def _mark_rare(
    labels: np.ndarray, flow: Flow, documents: np.ndarray, min_size: int
) -> np.ndarray:
    """Return a mask of the nodes whose community qualifies as a rare cluster.

    It qualifies if it has low conductance, and its size is within the limits.
    `documents` is the number of documents that each node stands for.
    """
    communities, sizes = contract(flow, labels), np.bincount(labels, documents)
    is_rare = (
        (communities.exits() < HIGH_CONDUCTANCE * communities.nodes)
        & (np.bincount(labels) > _N_NEIGHBORS)
        & (sizes >= max(min_size, _MIN_SHARE * sizes.sum()))
        & (sizes < _MAX_SHARE * sizes.sum())
    )
    return is_rare[labels]


def _split_communities(
    labels: np.ndarray,
    adjacency: sp.csr_matrix,
    documents: np.ndarray,
    rows: np.ndarray,
    threshold: float,
) -> np.ndarray:
    """Run Infomap at a Markov time of 1 within each community, and number the parts.

    `documents` is the number of documents that each node stands for, and `rows` has its
    unit vector. Parts whose mean cosine is at least `threshold` are merged again.
    """
    inside, parts = edges_within(adjacency, labels), np.full(len(labels), -1)
    # Infomap splits a community less readily when the rest of the graph is large. So
    # run it twice: on the small communities, which may each hold two rare subjects, and
    # on the large ones.
    sizes = np.bincount(labels, documents)
    is_small = sizes[labels] < 2 * _MAX_SHARE * sizes.sum()
    for is_searched in is_small, ~is_small:
        if is_searched.any():
            found = search_once(stationary_flow(inside[is_searched][:, is_searched]))
            parts[is_searched] = parts.max() + 1 + found
    return merge_similar(parts, inside, rows, threshold)


def _merge_wordings(
    communities: np.ndarray, embeddings: np.ndarray, params: IndexParams
) -> np.ndarray:
    """Merge the communities that have nearly the same centre, and number them from 0.

    `merge_similar` cannot do this, as it merges only communities that share edges. Two
    groups of paraphrases share none if each has more than `_N_NEIGHBORS` texts, because
    every text then finds all its neighbours in its own group.
    """
    centered = unit_rows(embeddings, params.mean, params.scale)
    cosines = cosine_similarity(cluster_centers(centered, communities))
    return connected_components(cosines >= _WORDING_COSINE)[1][communities]


def _find_nearest_clusters(
    communities: np.ndarray,
    embeddings: np.ndarray,
    voters: Voters,
    settings: GraphSettings,
) -> np.ndarray:
    """Find the cluster nearest to each community, or -1 if they have the same subject.

    `communities` has the community of each of the `embeddings`.
    """
    index, labels = voters.nodes.index, voters.hierarchy.labels
    mean, scale = index.params.mean, index.params.scale
    centers = cluster_centers(unit_rows(embeddings, mean, scale), communities)
    cosines = cosine_similarity(centers, cluster_centers(index.centered, labels))
    nearest = cosines.argmax(axis=1)
    is_close = cosines.max(axis=1) >= SYNONYM_COSINE

    # The mean similarity between two sets of rows is the dot product of their means.
    own = cluster_centers(unit_rows(embeddings, 0.0, scale), communities)
    other = cluster_centers(index.uncentered, labels)[nearest]
    between = (own * other).sum(axis=1) - index.mean_similarity()
    within = (other * other).sum(axis=1) - index.mean_similarity()
    is_typical = between >= _TYPICAL_SIMILARITY * within

    # A community has the same subject as its nearest cluster if both tests pass. Being
    # typical is not enough: a cluster such as world news is so varied that any single
    # story is typical of it. Passages (`finds_parents_first` is False) need only close
    # centres, which is also how `find_hierarchy` merges their communities.
    is_same = is_close & is_typical if settings.finds_parents_first else is_close
    # Drop a community only if the cluster that it resembles is large. A very small
    # cluster may itself be a poor sample of the same rare subject.
    is_common = np.bincount(labels[labels >= 0]) >= 2 * _MAX_SHARE * len(labels)
    return np.where(is_same & is_common[nearest], -1, nearest)


def _move_nodes(
    labels: np.ndarray, rare: np.ndarray, nodes: NodeSample, min_size: int
) -> np.ndarray:
    """Give the first graph's nodes their `rare` cluster, where that is not -1.

    A cluster that loses most of its documents, or falls below `min_size`, was a poor
    sample of a rare one. Its remaining nodes join the rare cluster that took most
    of its nodes.
    """
    documents = nodes.estimate_documents(min_size)
    moved = np.where(rare >= 0, rare, labels)
    for cluster in np.unique(labels[(labels >= 0) & (rare >= 0)]):
        is_left, is_lost = moved == cluster, (labels == cluster) & (rare >= 0)
        if documents[is_left].sum() < max(documents[is_lost].sum(), min_size):
            moved[is_left] = np.bincount(rare[is_lost]).argmax()
    return moved
