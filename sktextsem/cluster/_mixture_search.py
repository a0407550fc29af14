"""Fitting the Gaussian mixture from several starts, and choosing the best.

EM has many local optima on text features, so the start decides the result. Several
starts come from k-means, and three from the communities of the neighbour graph.
"""

import numpy as np
import scipy.sparse as sp
from scipy.stats import entropy
from sklearn.cluster import kmeans_plusplus
from sklearn.preprocessing import normalize

from sktextsem._core.groups import indicator_matrix
from sktextsem._core.progress import NO_BAR, Bar
from sktextsem.cluster._communities import DISCONNECTED, Communities, cut_share
from sktextsem.cluster._graph import NeighborGraph
from sktextsem.cluster._linkage import cut_linkage, ward_linkage
from sktextsem.cluster._mixture import (
    EMResult,
    EMSettings,
    Mixture,
    Sample,
    em_on_sample,
    hard_stats,
    m_step,
    predict_clusters,
)

# k-means and the choice of the number of clusters use only this many principal axes,
# to save time.
N_LEADING_AXES = 64
_KMEANS_ITERATIONS = 20
# With more clusters than this, the starts from the graph skip EM, which would separate
# phrasings instead of subjects. The results are then compared without weights,
# as a group of very similar texts can be a subject of its own.
_MAX_BROAD_CLUSTERS = 20
# The steps of a lazy random walk by which the starts from the graph are smoothed.
_EMBEDDING_STEPS, _MEMBERSHIP_STEPS = 10, 4
# Smaller probabilities are dropped from the smoothed memberships, to keep them sparse.
_MIN_MEMBERSHIP = 1e-3
# The search for finer communities gives up at this Markov time.
_SHORTEST_MARKOV_TIME = 1 / 16


def fit_mixture(
    sample: Sample,
    n_clusters: int,
    n_init: int,
    settings: EMSettings,
    seed: int,
    communities: Communities | None = None,
    bar: Bar = NO_BAR,
) -> EMResult:
    """Fit from `n_init` k-means starts and from the communities, and keep the best.

    The nodes of the communities' graph must be the rows of the sample.
    """
    rng, results = np.random.default_rng(seed), []
    for _ in range(n_init):
        labels = _kmeans(sample, n_clusters, rng)
        start = _mixture_from_labels(sample, labels, n_clusters, settings)
        results.append(em_on_sample(sample, start, settings))
        bar.update()
    from_kmeans = min(results, key=lambda result: result.mixture.log_det)
    if communities is None:
        return from_kmeans
    is_broad, results = n_clusters <= _MAX_BROAD_CLUSTERS, []
    for labels in _labels_from_graph(communities, sample.weights, n_clusters):
        start = _mixture_from_labels(sample, labels, n_clusters, settings)
        unchanged = EMResult(start, 1, True, is_final=True)
        results.append(em_on_sample(sample, start, settings) if is_broad else unchanged)
    weights = sample.weights.astype(float) if is_broad else np.ones(len(sample.rows))
    return _choose_result([*results, from_kmeans], sample, communities.graph, weights)


def _choose_result(
    results: list[EMResult], sample: Sample, graph: NeighborGraph, weights: np.ndarray
) -> EMResult:
    """Choose by the graph. The likelihood would favour clusters that follow noise."""
    labellings = [predict_clusters(sample, result.mixture) for result in results]
    if all(cut_share(graph, labels) < DISCONNECTED for labels in labellings):
        # No edges are cut, so the graph would only prefer equal sizes. Use the
        # variance between the clusters instead.
        mixtures = [result.mixture for result in results]
        scores = [m.shares @ (m.centers**2).sum(axis=1) for m in mixtures]
    else:
        neighbors = graph.neighbors.indices
        scores = [
            _agreement_times_entropy(neighbors, labels, weights)
            for labels in labellings
        ]
    return results[np.argmax(scores)]


def _agreement_times_entropy(
    neighbors: np.ndarray, labels: np.ndarray, weights: np.ndarray
) -> float:
    """Approximate the information that a row's cluster gives about its neighbours'.

    This is the entropy of the clusters' sizes, times the share of neighbours that are
    in the row's own cluster. Modularity hardly depends on the sizes if there are many
    clusters, and then prefers to join large subjects and spend clusters on tiny ones.
    """
    together = (labels[neighbors] == labels[:, None]).mean(axis=1)
    return np.average(together, weights=weights) * entropy(np.bincount(labels, weights))


def _kmeans(sample: Sample, n_clusters: int, rng: np.random.Generator) -> np.ndarray:
    rows = sample.rows[:, :N_LEADING_AXES].astype(float)
    centers, _ = kmeans_plusplus(
        rows,
        min(n_clusters, len(rows)),
        sample_weight=sample.weights,
        random_state=rng.integers(2**31 - 1),
    )
    return _lloyd(rows, sample.weights, centers)


def _lloyd(
    rows: np.ndarray | sp.csr_matrix, weights: np.ndarray, centers: np.ndarray
) -> np.ndarray:
    """Run a few iterations of k-means, changing `centers`, and return the labels.

    scikit-learn's k-means uses OpenMP, which hangs in a process forked after a fit.
    """
    labels = np.full(len(weights), -1)
    for _ in range(_KMEANS_ITERATIONS):
        scores = rows @ centers.T - (centers**2).sum(axis=1) / 2
        last, labels = labels, scores.argmax(axis=1)
        if np.array_equal(last, labels):
            break
        sizes, sums = hard_stats(rows, labels, weights, len(centers))
        np.divide(sums, sizes[:, None], out=centers, where=sizes[:, None] > 0)
    return labels


def _labels_from_graph(
    communities: Communities, weights: np.ndarray, n_clusters: int
) -> list[np.ndarray]:
    """Run k-means on rows that were smoothed along the edges of the graph.

    Smoothed embeddings keep a large subject together, which suits subjects of uneven
    sizes. Smoothed memberships of the communities keep similar subjects apart, which
    suits even ones. Each run starts from the communities, merged by Ward's method. The
    list is empty if there are too few communities.
    """
    graph, labels = communities.graph, communities.fine_labels
    markov_time = 1.0
    while labels.max() + 1 < 2 * n_clusters and markov_time > _SHORTEST_MARKOV_TIME:
        markov_time /= 1.5
        labels = communities.at(markov_time)
    if not 1 < n_clusters <= labels.max() + 1:
        return []

    step = normalize(graph.adjacency + sp.identity(len(labels)) / 2, "l1")
    step = step.astype(np.float32)
    embeddings = graph.index.centered
    for _ in range(_EMBEDDING_STEPS):
        embeddings = step @ embeddings
    memberships = indicator_matrix(labels).T.tocsr()
    for _ in range(_MEMBERSHIP_STEPS):
        memberships = step @ memberships
        memberships = memberships.multiply(memberships >= _MIN_MEMBERSHIP)
    # Distances between square roots of probabilities are Hellinger distances.
    embeddings, memberships = normalize(embeddings), normalize(memberships.sqrt())
    return [
        _kmeans_from_groups(embeddings, weights, labels, n_clusters),
        _kmeans_from_groups(memberships, weights, labels, n_clusters),
        _kmeans_from_groups(memberships, np.ones_like(weights), labels, n_clusters),
    ]


def _kmeans_from_groups(
    rows: np.ndarray | sp.csr_matrix,
    weights: np.ndarray,
    groups: np.ndarray,
    n_clusters: int,
) -> np.ndarray:
    def means(labels: np.ndarray) -> np.ndarray:
        sizes, sums = hard_stats(rows, labels, weights)
        return sums / sizes[:, None]

    linkage = ward_linkage(means(groups), np.bincount(groups, weights))
    return _lloyd(rows, weights, means(cut_linkage(linkage, n_clusters)[groups]))


def _mixture_from_labels(
    sample: Sample, labels: np.ndarray, n_clusters: int, settings: EMSettings
) -> Mixture:
    stats = hard_stats(sample.rows, labels, sample.weights, n_clusters)
    return m_step(stats, sample.pca.variances, settings.shrinkage)
