"""Trees over clusters, in SciPy's format."""

from collections.abc import Callable
from operator import itemgetter

import numpy as np
from sklearn.metrics import euclidean_distances

Merge = tuple[float, int, int]  # its cost, and a leaf of each side
Pair = tuple[float, float]
# From two clusters' costs to all others, their sizes and their own cost: their union's.
Update = Callable[[np.ndarray, np.ndarray, Pair, float], np.ndarray]

_cost = itemgetter(0)


def ward_linkage(
    centers: np.ndarray, sizes: np.ndarray, groups: np.ndarray | None = None
) -> np.ndarray:
    """Merge by Ward's criterion. Each of `groups` is made whole before two join.

    SciPy's own takes points, which all weigh the same.
    """
    groups = np.zeros(len(sizes), int) if groups is None else groups
    members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    inside = [
        merge
        for leaves in members
        for merge in _ward_merges(centers[leaves], sizes[leaves], leaves)
    ]
    between = _ward_merges(
        np.array(
            [np.average(centers[at], axis=0, weights=sizes[at]) for at in members]
        ),
        np.array([sizes[leaves].sum() for leaves in members]),
        np.array([leaves[0] for leaves in members]),
    )
    return _as_linkage(sorted(inside, key=_cost) + sorted(between, key=_cost))


def average_linkage(links: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Merge first the clusters with the most links for each pair of their members."""

    def mean(
        first: np.ndarray, second: np.ndarray, weights: Pair, _: float
    ) -> np.ndarray:
        return np.average([first, second], axis=0, weights=weights)

    density = np.maximum(links, links.T) / np.outer(sizes, sizes)
    costs = density.max() - density
    return _as_linkage(sorted(_merges(costs, sizes.astype(float), mean), key=_cost))


def _ward_merges(
    centers: np.ndarray, sizes: np.ndarray, leaves: np.ndarray
) -> list[Merge]:
    sizes = sizes.astype(float)
    costs = euclidean_distances(centers.astype(float), squared=True)
    costs = np.maximum(costs, costs.T) * np.outer(sizes, sizes)
    costs /= np.add.outer(sizes, sizes)

    def lance_williams(
        first: np.ndarray, second: np.ndarray, weights: Pair, cost: float
    ) -> np.ndarray:
        joint = (weights[0] + sizes) * first + (weights[1] + sizes) * second
        return (joint - sizes * cost) / (sum(weights) + sizes)

    merges = _merges(costs, sizes, lance_williams)
    return [(cost, leaves[first], leaves[second]) for cost, first, second in merges]


def _merges(costs: np.ndarray, sizes: np.ndarray, union_costs: Update) -> list[Merge]:
    """Follow chains of nearest neighbours. `costs` and `sizes` change as they merge."""
    np.fill_diagonal(costs, np.inf)
    merges: list[Merge] = []
    chain: list[int] = []
    while len(merges) < len(sizes) - 1:
        chain = chain or [0]
        row = costs[chain[-1]]
        if len(chain) < 2 or row.min() < row[chain[-2]]:
            chain.append(int(row.argmin()))
            continue
        kept, gone = sorted([chain.pop(), chain.pop()])
        cost = float(costs[kept, gone])
        merges.append((cost, kept, gone))
        joint = union_costs(costs[kept], costs[gone], (sizes[kept], sizes[gone]), cost)
        costs[kept] = costs[:, kept] = joint
        costs[gone] = costs[:, gone] = np.inf
        sizes[kept] += sizes[gone]
    return merges


def _as_linkage(merges: list[Merge]) -> np.ndarray:
    n_leaves = len(merges) + 1
    nodes, linkage = np.arange(n_leaves), np.empty((len(merges), 4))
    for step, (cost, *leaves) in enumerate(merges):
        first, second = sorted(nodes[leaves])
        is_below = (nodes == first) | (nodes == second)
        nodes[is_below] = n_leaves + step
        linkage[step] = first, second, np.sqrt(2 * max(cost, 0)), is_below.sum()
    # Two small groups may cost less to join than a large one did to make.
    linkage[:, 2] = np.maximum.accumulate(linkage[:, 2])
    return linkage


def cut_linkage(linkage: np.ndarray, n_clusters: int) -> np.ndarray:
    """Label the leaves once all but `n_clusters` are merged, by their first leaf.

    This follows the order of the merges. SciPy's cuts follow their heights, and
    a union around a new exemplar can be lower than one of its parts.
    """
    n_leaves = len(linkage) + 1
    roots = np.arange(2 * n_leaves - 1)
    for step in reversed(range(n_leaves - n_clusters)):
        roots[linkage[step, :2].astype(int)] = roots[n_leaves + step]
    _, first, inverse = np.unique(
        roots[:n_leaves], return_index=True, return_inverse=True
    )
    return first.argsort().argsort()[inverse]
