"""Finding the outliers among the nodes, and the clusters that are too small.

Some subjects are worded more variously than others: complaints more than praise. One
threshold on the density would drop their texts most, and bias every share. So a node of
low density is an outlier only for one of three reasons:

- It is isolated, and its density is far below that of its own community.
- It is isolated, and so is most of its community, which is also unrelated to the rest
  of the corpus. Texts from another source are like that.
- Its density is extreme. New rows are judged by this, and by their neighbours' vote.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components
from sklearn.metrics.pairwise import cosine_similarity

from sktextsem._core.groups import indicator_matrix
from sktextsem._core.warnings import warn
from sktextsem.cluster._communities import DISCONNECTED, Communities, flow_between
from sktextsem.cluster._graph import NeighborGraph, NodeSample, cluster_centers
from sktextsem.cluster._hierarchy import Hierarchy, renumber
from sktextsem.cluster._neighbors import NeighborIndex
from sktextsem.cluster._settings import GraphSettings

# An outlier's density must be at least this fraction of the way from the median density
# down to the similarity of two random rows. A uniform corpus then has no outliers.
_MIN_DENSITY_DROP = 0.3
# The same fraction for a density that is far below its own community's median.
_LOCAL_DENSITY_DROP = 2 / 3
# A row's density, or a community's median, must also be in this share of the lowest.
# Most Reuters texts follow templates, which raises the median density. Without this
# share, the other quarter of them is dropped.
_LOWEST_SHARE = 0.1
# A density is extreme if it is in this share of the lowest.
_EXTREME_SHARE = 0.01

# These two are on the scale of `NeighborIndex.similarity_at`.
_ISOLATED = 1 / 3  # below this density, no other row shares its subject
# Above this similarity, two rows are variants of one message. On average, 4.6 of five
# automatic replies in two wordings get a single theme, against 2.6 without this rule.
_VARIANT = 2 / 3

# A community is unrelated to the rest of the corpus if their centres have a cosine
# below this. Without this test, 9.5% of the complaints in reviews become outliers, and
# not 5.5%.
_FOREIGN_COSINE = 0.3
# A small cluster joins another only if their centres have a cosine above this. Over
# 60% of the texts merged above it join a theme of their own class, and under 40% below.
_MERGE_COSINE = 0.5


class Outliers(NamedTuple):
    """The result of `find_outliers`.

    Attributes
    ----------
    threshold : the density below which a row is an outlier in any community.
    is_outlier : marks the nodes that are outliers.
    is_isolated_repeat : marks the repeated nodes that have few similar ones.
    """

    threshold: float
    is_outlier: np.ndarray
    is_isolated_repeat: np.ndarray


def outlier_threshold(density: np.ndarray, index: NeighborIndex) -> float:
    """Compute the density below which a row is an outlier in any community."""
    extreme = np.quantile(density, _EXTREME_SHARE, method="lower")
    return min(float(extreme), _low_density(density, index))


def isolation_threshold(density: np.ndarray, index: NeighborIndex) -> float:
    """Compute the density below which a row counts as far from all others."""
    return min(_low_density(density, index), index.similarity_at(_ISOLATED))


def min_repeats(n_copies: np.ndarray, min_size: int) -> float:
    """Return how many copies make a row repeated, so that it can be a cluster alone.

    That is at least `min_size` and 2. It is also at least `min_size` times the median
    number of copies, or 1% of the documents if that is less. Otherwise 1,000 texts that
    were each entered five times get 260 themes, and not 56.
    """
    unusual = min(min_size * float(np.median(n_copies)), n_copies.sum() / 100)
    return max(min_size, unusual, 2)


def find_outliers(
    communities: Communities, nodes: NodeSample, settings: GraphSettings
) -> Outliers:
    """Find the nodes of low density. A repeated row is never an outlier."""
    index, density = communities.graph.index, communities.graph.neighbors.density
    isolated = index.similarity_at(_ISOLATED)
    is_repeated = nodes.node_copies >= min_repeats(nodes.node_copies, settings.min_size)
    is_isolated_repeat = is_repeated & (density < isolated)
    if not settings.allow_noise:
        return Outliers(-np.inf, np.zeros(len(density), bool), is_isolated_repeat)

    labels, copies = communities.labels, nodes.node_copies
    medians = pd.Series(density).groupby(labels).transform("median").to_numpy()
    low = isolation_threshold(density, index)
    cap = min(low, np.quantile(density, _LOWEST_SHARE, method="lower"))
    local = medians - _LOCAL_DENSITY_DROP * (medians - index.mean_similarity())
    is_foreign = _is_foreign(labels, medians < cap, index)
    is_outlier = density < np.where(is_foreign, low, np.minimum(local, cap))
    threshold = outlier_threshold(density[~is_outlier], index)
    is_outlier = (is_outlier | (density < threshold)) & ~is_repeated

    # A dense community keeps its outliers if it needs them to reach `min_size`. All of
    # its rows would otherwise be lost.
    sizes = np.bincount(labels, copies)
    n_inliers = np.bincount(labels, copies * ~is_outlier)
    needs_all = (n_inliers < settings.min_size) & (settings.min_size <= sizes)
    is_outlier &= ~needs_all[labels] | (medians < low)
    return Outliers(threshold, is_outlier, is_isolated_repeat)


def enforce_min_size(
    hierarchy: Hierarchy,
    outliers: Outliers,
    graph: NeighborGraph,
    nodes: NodeSample,
    settings: GraphSettings,
) -> Hierarchy:
    """Merge or remove the clusters that have under `min_size` documents.

    Outliers do not count towards a size. An isolated, repeated row, such as an
    automatic reply, first becomes a cluster of its own. If the number of clusters was
    given, nothing is changed.
    """
    if not isinstance(settings.n_clusters, str):
        return hierarchy
    hierarchy = _split_off(
        hierarchy, np.flatnonzero(outliers.is_isolated_repeat), graph
    )
    weights = nodes.estimate_documents(settings.min_size) * ~outliers.is_outlier
    labels = _merge_small_clusters(graph, hierarchy.labels, weights, settings)
    return renumber(labels, hierarchy.parents)


def remove_outliers(hierarchy: Hierarchy, outliers: Outliers) -> Hierarchy:
    """Label the outliers -1, unless that would leave their cluster empty."""
    labels, is_outlier = hierarchy.labels, outliers.is_outlier
    has_inliers = np.isin(labels, labels[~is_outlier])
    return renumber(np.where(is_outlier & has_inliers, -1, labels), hierarchy.parents)


def _is_foreign(
    labels: np.ndarray, is_sparse: np.ndarray, index: NeighborIndex
) -> np.ndarray:
    """Mark the nodes of sparse communities that are unrelated to the other nodes."""
    centers = indicator_matrix(labels) @ index.uncentered
    rest = ~is_sparse @ index.uncentered
    cosines = cosine_similarity(centers, [rest]).ravel()
    return is_sparse & (cosines[labels] < _FOREIGN_COSINE)


def _low_density(density: np.ndarray, index: NeighborIndex) -> float:
    """Compute the density `_MIN_DENSITY_DROP` of the way from the median to chance."""
    median = float(np.median(density))
    # The minimum keeps rounding errors from making outliers among near-duplicates.
    return median - max(_MIN_DENSITY_DROP * (median - index.mean_similarity()), 1e-3)


def _split_off(
    hierarchy: Hierarchy, nodes: np.ndarray, graph: NeighborGraph
) -> Hierarchy:
    """Make a cluster of each of these nodes and its variants, under the same parent."""
    rows, neighbors = graph.index.uncentered, graph.neighbors.indices[nodes]
    similarities = np.einsum("ik,ijk->ij", rows[nodes], rows[neighbors])
    is_variant = similarities > graph.index.similarity_at(_VARIANT)
    pairs = nodes[np.nonzero(is_variant)[0]], neighbors[is_variant]
    links = sp.csr_matrix((np.ones(len(pairs[0])), pairs), graph.adjacency.shape)
    groups = connected_components(links, directed=False)[1]
    first = np.unique(groups, return_index=True)[1]
    parents = np.r_[hierarchy.parents, hierarchy.parents[hierarchy.labels[first]]]
    is_split = np.isin(groups, groups[nodes])
    labels = np.where(is_split, len(hierarchy.parents) + groups, hierarchy.labels)
    return renumber(labels, parents)


def _merge_small_clusters(
    graph: NeighborGraph,
    labels: np.ndarray,
    weights: np.ndarray,
    settings: GraphSettings,
) -> np.ndarray:
    """Merge each cluster under `min_size` into the one that it is most connected to.

    Only clusters on related subjects are merged. A small cluster that is
    left gets -1 or, if noise is not allowed, joins the cluster with the nearest centre.
    The largest cluster is always kept.
    """
    min_size, sizes = settings.min_size, np.bincount(labels, weights)
    flow = flow_between(graph, labels)
    cosines = cosine_similarity(indicator_matrix(labels) @ graph.index.uncentered)
    edges = flow.edges.toarray() * (cosines > _MERGE_COSINE)
    targets = np.arange(len(sizes))
    for small in np.argsort(sizes, kind="stable"):
        best = edges[small].argmax()
        is_connected = edges[small, best] > DISCONNECTED * flow.nodes[small]
        if sizes[small] < min_size and is_connected:
            targets[targets == small] = best
            for totals in edges, edges.T, sizes, flow.nodes:
                totals[best] += totals[small]
                totals[small] = 0
            edges[best, best] = 0
    if sizes.max() < min_size <= sizes.sum() / 2:
        warn(
            f"No cluster has min_size={min_size} rows, so the largest, of "
            f"{sizes.max():,.0f}, was kept. Lower min_size."
        )

    is_kept = sizes >= min(min_size, sizes.max())
    if settings.allow_noise:
        return np.where(is_kept[targets], targets, -1)[labels]
    centers = cluster_centers(graph.index.centered, labels)
    nearest = np.flatnonzero(is_kept)[(centers @ centers[is_kept].T).argmax(axis=1)]
    return np.where(is_kept[targets], targets, nearest[targets])[labels]
