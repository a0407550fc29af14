"""Agglomerative merging of clusters around exemplars."""

import numpy as np
import scipy.sparse as sp

from sktextsem._core.progress import progress


def merge_around_exemplars(
    distances: np.ndarray, leaves: np.ndarray, weights: np.ndarray, verbose: bool
) -> np.ndarray:
    """Merge clusters two at a time, and give the linkage in SciPy's format.

    The exemplar of a union is the member with the least total distance from all
    members. The union's height is the mean, over its two parts, of each part's
    mean distance to that exemplar. The lowest union is made first.
    """
    n_leaves = int(leaves.max()) + 1
    points = np.arange(len(leaves))
    owner = leaves.copy()
    sizes = np.bincount(owner, weights)
    # totals[c, p] is the summed distance from the members of cluster c to point p.
    totals = sp.csr_matrix((weights, (owner, points))) @ distances

    heights = np.array([_heights(c, owner, sizes, totals) for c in range(n_leaves)])
    partners = heights.argmin(axis=1)
    slots = np.arange(n_leaves)
    nodes, n_below = slots.copy(), np.ones(n_leaves)
    linkage = np.empty((n_leaves - 1, 4))
    with progress("Merging", n_leaves - 1, verbose) as bar:
        for step in range(n_leaves - 1):
            kept = int(heights[slots, partners].argmin())
            gone = int(partners[kept])
            n_below[kept] += n_below[gone]
            pair = sorted(nodes[[kept, gone]])
            linkage[step] = *pair, heights[kept, gone], n_below[kept]
            nodes[kept] = n_leaves + step

            owner[owner == gone] = kept
            totals[kept] += totals[gone]
            sizes[kept] += sizes[gone]
            heights[gone] = heights[:, gone] = np.inf
            heights[kept] = heights[:, kept] = _heights(kept, owner, sizes, totals)
            stale = (partners == kept) | (partners == gone) | (slots == kept)
            stale &= np.isfinite(heights[kept]) | (slots == kept)
            partners[stale] = heights[stale].argmin(axis=1)
            partners[heights[kept] < heights[slots, partners]] = kept
            bar.update()
    return linkage


def _heights(
    cluster: int, owner: np.ndarray, sizes: np.ndarray, totals: np.ndarray
) -> np.ndarray:
    """Give the height of one cluster's union with each other; infinite if none."""
    inside, outside = np.flatnonzero(owner == cluster), np.flatnonzero(owner != cluster)
    # The union's exemplar is the best member of the other cluster, or of this one.
    cost = totals[cluster, outside] + totals[owner[outside], outside]
    ranked = outside[np.argsort(cost, kind="stable")]
    others, first = np.unique(owner[ranked], return_index=True)
    theirs = ranked[first]
    costs = totals[np.ix_(others, inside)] + totals[cluster, inside]
    ours = inside[costs.argmin(axis=1)]
    their_cost = totals[cluster, theirs] + totals[others, theirs]
    exemplars = np.where(costs.min(axis=1) <= their_cost, ours, theirs)

    heights = np.full(len(sizes), np.inf)
    heights[others] = (
        totals[cluster, exemplars] / sizes[cluster]
        + totals[others, exemplars] / sizes[others]
    ) / 2
    return heights
