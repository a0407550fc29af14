"""Dividing the nodes of a graph into clusters, and into broader parents."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.metrics.pairwise import cosine_distances

from sktextsem._core.groups import indicator_matrix
from sktextsem.cluster._communities import (
    HIGH_CONDUCTANCE,
    Communities,
    flow_between,
)
from sktextsem.cluster._graph import cluster_centers
from sktextsem.cluster._linkage import cut_linkage, ward_linkage
from sktextsem.cluster._mixture import EMSettings, predict_clusters, prepare_sample
from sktextsem.cluster._mixture_search import fit_mixture
from sktextsem.cluster._neighbors import NeighborIndex
from sktextsem.cluster._selection import best_n_clusters, score_n_clusters
from sktextsem.cluster._settings import GraphSettings

# MahalanobisKMeans's defaults, with fewer starts and iterations.
_EM_SETTINGS = EMSettings(shrinkage=0.1, tol=1e-3, max_iter=30)
_N_STARTS = 3
# More parents than this would not give a reader an overview.
_MAX_PARENTS = 40
# Communities of passages whose centres have this cosine are one subject, like "helpful
# staff" and "unhelpful staff". At 0.4, reviews lose 4 to 6 points of macro F1.
# `_rare` also uses it, to decide whether a rare community repeats an existing cluster.
SYNONYM_COSINE = 0.55


class Hierarchy(NamedTuple):
    """The cluster of each node, or -1, and the parent of each cluster.

    Clusters and parents are numbered from 0 without gaps, in no particular order.
    """

    labels: np.ndarray
    parents: np.ndarray


def find_hierarchy(communities: Communities, settings: GraphSettings) -> Hierarchy:
    """Find the clusters and their parents.

    By default this works from the top down: a Gaussian mixture divides the nodes into
    parents, and the clusters are the Infomap communities within each parent. Infomap
    cannot be asked for a number, so a given number of clusters is found by the mixture
    instead, and those clusters are merged into parents.

    Without `finds_parents_first`, the communities themselves are merged into parents.
    The mixture would cut the subjects of passages apart, which costs 4 points of F1 on
    reviews of laptops.
    """
    if not isinstance(settings.n_clusters, str):
        labels = partition_nodes(communities, settings.n_clusters, settings.n_clusters)
        return Hierarchy(labels, merge_into_parents(communities, labels, settings))

    if not settings.finds_parents_first:
        labels = _merge_synonyms(communities)
        return Hierarchy(labels, merge_into_parents(communities, labels, settings))

    if isinstance(settings.n_parents, str):
        n_communities = communities.labels.max() + 1
        n_parents = _choose_n_parents(communities, n_communities, settings)
        min_parents = _min_parents(n_communities)
    else:
        n_parents = min_parents = settings.n_parents
    node_parents = partition_nodes(communities, n_parents, min_parents)
    labels = communities.within(node_parents)
    parents = np.zeros(labels.max() + 1, np.intp)
    parents[labels] = node_parents
    return Hierarchy(labels, parents)


def partition_nodes(
    communities: Communities, n_parts: int, min_parts: int
) -> np.ndarray:
    """Divide the nodes into `n_parts` parts, or fewer if the data does not allow it.

    The parts are the components of a Gaussian mixture, which can see what distant
    communities have in common. Its boundaries are then moved so that they do not cut
    communities. That may empty parts. If fewer than `min_parts` remain, the emptied
    ones get their nodes back.
    """
    embeddings = communities.graph.index.vectors.embeddings
    n_parts = min(n_parts, len(embeddings))
    if n_parts == 1:
        return np.zeros(len(embeddings), np.intp)
    sample = prepare_sample(embeddings)
    result = fit_mixture(sample, n_parts, _N_STARTS, _EM_SETTINGS, 0, communities)
    parts = np.unique(predict_clusters(sample, result.mixture), return_inverse=True)[1]
    aligned = _align_with_communities(parts, communities)
    if len(np.unique(aligned)) < min_parts:
        aligned = np.where(np.isin(parts, aligned), aligned, parts)
    return np.unique(aligned, return_inverse=True)[1]


def merge_into_parents(
    communities: Communities, labels: np.ndarray, settings: GraphSettings
) -> np.ndarray:
    """Find the parent of each given cluster of the nodes, by Ward's method."""
    n_clusters, n_parents = labels.max() + 1, settings.n_parents
    if isinstance(n_parents, str):
        n_parents = _choose_n_parents(communities, n_clusters, settings)
    tree = cluster_linkage(communities.graph.index, labels)
    return cut_linkage(tree, min(n_parents, n_clusters))


def cluster_linkage(
    index: NeighborIndex, labels: np.ndarray, parents: np.ndarray | None = None
) -> np.ndarray:
    """Merge the clusters by Ward's method, within each of their `parents` first."""
    sizes = np.bincount(labels[labels >= 0])
    return ward_linkage(cluster_centers(index.centered, labels), sizes, parents)


def renumber(labels: np.ndarray, parents: np.ndarray) -> Hierarchy:
    """Number the clusters and parents that remain from 0, in the order of the nodes."""
    kept = pd.Index(pd.unique(labels[labels >= 0]))
    return Hierarchy(kept.get_indexer(labels), pd.factorize(parents[kept])[0])


def _merge_synonyms(communities: Communities) -> np.ndarray:
    """Merge communities whose centres are close, by average linkage.

    Unlike `merge_similar`, this needs no edge between them. A short wording that is
    often repeated has all its neighbours among its own variants.
    """
    labels = communities.labels
    if labels.max() == 0:
        return labels
    distances = cosine_distances(
        cluster_centers(communities.graph.index.centered, labels)
    )
    tree = linkage(squareform(distances, checks=False), "average")
    return (fcluster(tree, 1 - SYNONYM_COSINE, "distance") - 1)[labels]


def _align_with_communities(parts: np.ndarray, communities: Communities) -> np.ndarray:
    """Move each well-separated community wholly into the part that has most of it.

    A boundary would otherwise cut some themes in two, which costs a point of AMI on
    Banking77. Communities of high conductance often mix subjects, so the mixture may
    cut those.
    """
    graph, must_link = communities.graph, communities.must_link
    # A longer Markov time can join subjects that the mixture rightly separates.
    labels = communities.merged_fine_labels
    overlap = (indicator_matrix(labels) @ indicator_matrix(parts).T).toarray()
    flow = flow_between(graph, labels)
    is_moved = flow.exits() < HIGH_CONDUCTANCE * flow.nodes
    is_moved[labels[np.bincount(must_link)[must_link] > 1]] = True
    return np.where(is_moved[labels], overlap.argmax(axis=1)[labels], parts)


def _choose_n_parents(
    communities: Communities, n_clusters: int, settings: GraphSettings
) -> int:
    """Choose the number of parents for about `n_clusters` clusters.

    The candidates stop at twice the square root of the number of communities, or at 10
    if that is more.
    """
    n_communities = communities.fine_labels.max() + 1
    most = max(2 * math.isqrt(n_communities), 10)
    most = min(most, n_communities, n_clusters, _MAX_PARENTS)
    best = most
    if most > 2:
        embeddings = communities.graph.index.vectors.embeddings
        numbers = list(range(2, most + 1))
        scores = score_n_clusters(
            embeddings, numbers, settings.n_jobs, settings.verbose
        )
        best = best_n_clusters(scores)
    return int(max(best, _min_parents(n_clusters)))


def _min_parents(n_clusters: int) -> int:
    """Return the minimum number of parents, so that none has too many clusters.

    The score alone would often choose the few broadest divisions of a large corpus.
    This gives 4 parents to 50 clusters, 8 to 100, and 16 to 400.
    """
    return min(n_clusters // 11, round(0.8 * math.sqrt(n_clusters)), _MAX_PARENTS)
