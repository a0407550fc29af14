"""The starts of a mixture, and the choice between them."""

import math
from collections.abc import Callable, Iterator
from itertools import compress

import numpy as np
from sklearn.cluster import kmeans_plusplus

from sktextsem.cluster._graph import APART, Graph, modularity
from sktextsem.cluster._mixture import (
    Mixture,
    Settings,
    Solution,
    maximize,
    membership,
    merge_down,
    refine,
    tally,
)
from sktextsem.cluster._sample import Sample
from sktextsem.cluster._tree import average_linkage, cut_linkage, ward_linkage

# Starts take turns to begin with this many times the clusters that are asked for.
_SURPLUS = (1, 1.5, 2)
_MAX_SURPLUS = 50
# k-means runs on the widest axes: the rest cost it time and add noise.
_KMEANS_AXES = 50
_KMEANS_ITERATIONS = 20
# EM improves on the graph up to about this many clusters. Among more, it evens out
# their sizes, and moves their borders from subjects to wordings.
_FEW_CLUSTERS = 20


def search(
    sample: Sample,
    n_clusters: int,
    n_init: int,
    settings: Settings,
    seed: int,
    graph: Graph | None = None,
    advance: Callable[[], object] = lambda: None,
) -> Solution:
    """Refine several starts, and keep the best. `graph` is that of the sample.

    The tightest of the starts from k-means meets those from the graph.
    """
    rng, solutions = np.random.default_rng(seed), []
    for turn in range(n_init):
        size = math.ceil(n_clusters * _SURPLUS[turn % len(_SURPLUS)])
        size = max(min(size, n_clusters + _MAX_SURPLUS, len(sample.rows)), n_clusters)
        start = _from_labels(sample, _kmeans(sample, size, rng), size, settings)
        solutions.append(
            improve(sample, _merged(sample, start, n_clusters, settings), settings)
        )
        advance()
    tightest = min(solutions, key=lambda solution: solution.mixture.log_det)
    if graph is None:
        return tightest
    starts = [
        _from_labels(sample, labels, n_clusters, settings)
        for make in (_merged_communities, _diffused)
        for labels in make(graph, sample.weights, n_clusters)
    ]
    if n_clusters > _FEW_CLUSTERS:
        solutions = [Solution(start, 1, True, is_final=True) for start in starts]
    else:
        solutions = [improve(sample, start, settings) for start in starts]
    return _best([*solutions, tightest], sample, graph)


def _best(solutions: list[Solution], sample: Sample, graph: Graph) -> Solution:
    """Keep the first solution, unless another is plainly better.

    That one keeps more neighbours together and, among few clusters, is tighter too.
    Neither will do alone: modularity favours what was made from the graph, and
    tightness favours clusters that follow the noise, the more so the more there are.
    """
    places, weights = graph.neighbors.places, sample.weights.astype(float)
    mixtures = [found.mixture for found in solutions]
    labellings = [nearest(sample, mixture) for mixture in mixtures]
    scores = [modularity(places, labels, weights) for labels in labellings]
    best, are_many = 0, len(mixtures[0].centers) > _FEW_CLUSTERS
    for other, mixture in enumerate(mixtures):
        is_tighter = mixture.log_det < mixtures[best].log_det
        if scores[other] > scores[best] and (is_tighter or are_many):
            best = other
    # Between clusters that no link joins the graph has no say, and distances decide.
    is_clean = [graph.share_cut(labels) < APART for labels in labellings]
    if not is_clean[best]:
        return solutions[best]
    return max(
        compress(solutions, is_clean),
        key=lambda found: found.mixture.shares @ (found.mixture.centers**2).sum(axis=1),
    )


def improve(sample: Sample, mixture: Mixture, settings: Settings) -> Solution:
    """Run EM on the sample."""
    return refine(
        lambda m: tally(sample.rows, m.slopes, m.offsets, sample.weights),
        mixture,
        sample.spread.variances,
        settings,
    )


def nearest(sample: Sample, mixture: Mixture) -> np.ndarray:
    """Give the cluster of each row of the sample."""
    scores = sample.rows @ mixture.slopes.astype(np.float32)
    return (scores + mixture.offsets.astype(np.float32)).argmax(axis=1)


def _merged(
    sample: Sample, mixture: Mixture, n_clusters: int, settings: Settings
) -> Mixture:
    """Merge away the clusters that a start has to spare.

    k-means often joins two themes and halves a third, and EM cannot undo that. A
    start with clusters to spare has a centre in every theme, and then merges halves.
    """
    if len(mixture.centers) == n_clusters:
        return mixture
    mixture = improve(sample, mixture, settings._replace(max_iter=3)).mixture
    return merge_down(mixture, n_clusters, sample.spread.variances, settings.shrinkage)


def _kmeans(sample: Sample, n_clusters: int, rng: np.random.Generator) -> np.ndarray:
    """Run k-means briefly, without the OpenMP threads of scikit-learn's.

    With those, a process that was forked after one fit hangs in the next.
    """
    rows, weights = sample.rows[:, :_KMEANS_AXES].astype(float), sample.weights
    centers, _ = kmeans_plusplus(
        rows,
        min(n_clusters, len(rows)),
        sample_weight=weights,
        random_state=rng.integers(2**31 - 1),
    )
    return _lloyd(rows, weights, centers)


def _lloyd(rows: np.ndarray, weights: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """Move the centres, in place, to the means of their rows, and give the labels."""
    labels = np.full(len(rows), -1)
    for _ in range(_KMEANS_ITERATIONS):
        last, labels = (
            labels,
            (rows @ centers.T - (centers**2).sum(axis=1) / 2).argmax(axis=1),
        )
        if np.array_equal(last, labels):
            break
        sizes = np.bincount(labels, weights, len(centers))[:, None]
        sums = membership(labels, weights, len(centers)) @ rows
        np.divide(sums, sizes, out=centers, where=sizes > 0)
    return labels


def _merged_communities(
    graph: Graph, weights: np.ndarray, n_clusters: int
) -> Iterator[np.ndarray]:
    """Yield labels from merging communities by their centres, and by their links."""
    communities = graph.at_least(n_clusters)
    if not 1 < n_clusters <= communities.max() + 1:
        return
    links, flow = graph.between(communities)
    for linkage in (
        ward_linkage(graph.centers(communities), np.bincount(communities, weights)),
        average_linkage(links.toarray(), flow),
    ):
        yield cut_linkage(linkage, n_clusters)[communities]


def _diffused(
    graph: Graph, weights: np.ndarray, n_clusters: int
) -> Iterator[np.ndarray]:
    """Yield labels from k-means on rows that have spread along the links.

    It starts from communities that were merged from twice as many, so it can cut one.
    """
    communities = graph.at_least(2 * n_clusters)
    if not 1 < n_clusters <= communities.max() + 1:
        return
    rows = graph.diffused()

    def means(labels: np.ndarray) -> np.ndarray:
        sizes = np.bincount(labels, weights)
        return membership(labels, weights, len(sizes)) @ rows / sizes[:, None]

    linkage = ward_linkage(means(communities), np.bincount(communities, weights))
    yield _lloyd(rows, weights, means(cut_linkage(linkage, n_clusters)[communities]))


def _from_labels(
    sample: Sample, labels: np.ndarray, n_clusters: int, settings: Settings
) -> Mixture:
    sizes = np.bincount(labels, sample.weights, n_clusters)
    sums = membership(labels, sample.weights, n_clusters) @ sample.rows
    return maximize(sizes, sums, sample.spread.variances, settings.shrinkage)
