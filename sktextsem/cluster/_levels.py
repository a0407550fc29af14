"""Clusters and their parents, from a graph."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from sktextsem._core.threads import Map
from sktextsem.cluster._communities import joined, walk_on
from sktextsem.cluster._graph import APART, Graph
from sktextsem.cluster._mixture import Settings, membership
from sktextsem.cluster._sample import prepare
from sktextsem.cluster._search import nearest, search
from sktextsem.cluster._selection import best_of, score_candidates
from sktextsem.cluster._shapeless import LEAKY
from sktextsem.cluster._tree import cut_linkage, ward_linkage

_SETTINGS = Settings(shrinkage=0.1, tol=1e-3, max_iter=30)
_N_STARTS = 3
# A community stays whole if this share of it falls in one part of a division.
_WHOLE = 2 / 3


class Levels(NamedTuple):
    """Each landmark's cluster and parent, in no particular numbering."""

    clusters: np.ndarray
    parents: np.ndarray


def find_levels(
    graph: Graph, n_clusters: int | str, n_parents: int | str, run: Map
) -> Levels:
    """Find both levels. A number that is not an integer is chosen."""
    if not isinstance(n_clusters, str):
        clusters = divide(graph, n_clusters)
        return Levels(
            clusters, group_clusters(graph, clusters, n_parents, run)[clusters]
        )
    if isinstance(n_parents, str):
        parents = divide(graph, _count_parents(graph, math.inf, run), exactly=False)
    else:
        parents = divide(graph, n_parents)
    return Levels(graph.communities_within(parents), parents)


def group_clusters(
    graph: Graph, clusters: np.ndarray, n_parents: int | str, run: Map
) -> np.ndarray:
    """Give a parent to each of the clusters that the landmarks already have."""
    n_clusters = clusters.max() + 1
    if isinstance(n_parents, str):
        n_parents = _count_parents(graph, n_clusters, run)
    return cut_linkage(tree_over(graph, clusters), min(n_parents, n_clusters))


def divide(graph: Graph, n_parts: int, *, exactly: bool = True) -> np.ndarray:
    """Divide the landmarks into so many parts, or fewer if they do not allow it.

    A mixture with a learned metric draws the borders, as it sees what far-apart
    communities have in common. It cuts only the communities that it finds mixed,
    the leaky ones of a leaky graph and, if the number must be met `exactly`, those
    without which a part would be empty.
    """
    n_parts = min(n_parts, len(graph.landmarks.points))
    if n_parts == 1:
        return np.zeros(len(graph.landmarks.points), np.intp)
    sample = prepare(graph.landmarks.features)
    found = search(sample, n_parts, _N_STARTS, _SETTINGS, 0, graph)
    parts = np.unique(nearest(sample, found.mixture), return_inverse=True)[1]

    ones, communities = np.ones(len(parts)), graph.finest
    overlap = (membership(communities, ones) @ membership(parts, ones).T).toarray()
    is_whole = overlap.max(axis=1) >= _WHOLE * overlap.sum(axis=1)
    if graph.share_cut(communities) > LEAKY:
        between, flow = joined(walk_on(graph.links), communities)
        is_whole &= between @ np.ones(len(flow)) < LEAKY * flow
    is_whole[communities[np.bincount(graph.atoms)[graph.atoms] > 1]] = True
    mended = np.where(is_whole[communities], overlap.argmax(axis=1)[communities], parts)
    if exactly:
        mended = np.where(np.isin(parts, mended), mended, parts)
    return np.unique(mended, return_inverse=True)[1]


def tree_over(
    graph: Graph, clusters: np.ndarray, parents: np.ndarray | None = None
) -> np.ndarray:
    """Give the linkage of clusters, in which each of their `parents` is one branch."""
    # By their roots, large clusters are not kept from their like for their size alone.
    sizes = np.sqrt(np.bincount(clusters[clusters >= 0]))
    return ward_linkage(graph.centers(clusters), sizes, parents)


def absorb_small(
    graph: Graph, labels: np.ndarray, sizes: np.ndarray, allow_noise: bool
) -> np.ndarray:
    """Give each cluster the one that it ends up in: itself, its best linked, or -1.

    `sizes` are in units of the least that a cluster may have. A small cluster that
    lies apart from all others is noise, or else joins the one with the nearest centre.
    """
    between, flow = joined(walk_on(graph.links), labels)
    links, sizes, targets = between.toarray(), sizes.copy(), np.arange(len(sizes))
    for small in np.argsort(sizes, kind="stable"):
        best = links[small].argmax()
        if sizes[small] < 1 and links[small, best] > APART * flow[small]:
            targets[targets == small] = best
            for totals in links, links.T, sizes, flow:
                totals[best] += totals[small]
                totals[small] = 0
            links[best, best] = 0
    is_kept = sizes >= min(1, sizes.max())
    centers = graph.centers(labels)
    closest = np.flatnonzero(is_kept)[(centers @ centers[is_kept].T).argmax(axis=1)]
    return np.where(is_kept[targets], targets, -1 if allow_noise else closest[targets])


def by_size(labels: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """List the labels other than -1, the largest first."""
    totals = (
        pd.Series(1.0 if weights is None else weights, labels).groupby(level=0).sum()
    )
    return (
        totals.drop(-1, errors="ignore")
        .sort_values(ascending=False, kind="stable")
        .index.to_numpy()
    )


def _count_parents(graph: Graph, most: float, run: Map) -> int:
    """Choose among numbers that leave most parents several communities."""
    n_communities = graph.finest.max() + 1
    most = min(most, n_communities, max(2 * math.isqrt(n_communities), 10))
    if most <= 2:
        return int(most)
    candidates = list(range(2, int(most) + 1))
    return best_of(score_candidates(graph.landmarks.features, candidates, run))
