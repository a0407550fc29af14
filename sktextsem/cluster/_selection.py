"""Choosing the number of broad clusters without labels."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.decomposition import TruncatedSVD

from sktextsem._core.blocks import LocalBlocks
from sktextsem._core.groups import indicator_matrix
from sktextsem._core.progress import progress
from sktextsem._core.threads import thread_map
from sktextsem._core.warnings import warn
from sktextsem.cluster._duplicates import find_distinct_rows, sample_by_value
from sktextsem.cluster._graph import modularity
from sktextsem.cluster._mixture import (
    EMSettings,
    Mixture,
    Sample,
    em_on_sample,
    merge_components,
    predict_clusters,
    prepare_sample,
)
from sktextsem.cluster._mixture_search import N_LEADING_AXES, fit_mixture
from sktextsem.cluster._neighbors import Vectors, build_index

# n_clusters="auto" tries up to _FIRST_LIMIT clusters. It doubles that limit, up to
# _MAX_CLUSTERS, while the largest number scores at least _NEARLY_BEST of the best.
_FIRST_LIMIT, _MAX_CLUSTERS = 50, 400
_NEARLY_BEST = 0.95
# It tries no number that leaves fewer rows than this in the average cluster.
_MIN_MEAN_SIZE = 5

# These only limit the time of the many trial fits.
_SAMPLE_SIZE = 5_000
_MAX_DENSE_FEATURES = 1_024
_QUICK_EM = EMSettings(shrinkage=0.1, tol=1e-2, max_iter=10)

# Up to this many clusters, a fit also starts again from k-means. Merging alone found
# the planted number in 8 of 15 small, noisy samples, and with restarts in all 15.
_MAX_RESTARTED = 12
# The silhouette is computed on this many principal axes. On all 64, noise can hide
# the classes of a small corpus: 300 docstrings lose 14 points of AMI.
_SCORED_AXES = 32


def score_n_clusters(
    X: np.ndarray | sp.csr_matrix,
    candidates: list[int] | None,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> pd.Series:
    """Cluster a sample of X quickly into each number of clusters, and score each.

    A number that exceeds the distinct rows scores NaN. The scores depend neither on a
    seed nor on the order of the rows. `candidates=None` is ``n_clusters="auto"``.
    """
    size = max(_SAMPLE_SIZE, 10 * max(candidates or [0]))
    sample, n_distinct = _draw_sample(X, size, n_jobs)
    index = build_index(Vectors(sample.rows), 0.0, n_jobs=n_jobs)
    neighbors = index.search(index.vectors).indices

    def score(numbers: Iterable[int]) -> pd.Series:
        scores = pd.Series(np.nan, index=sorted(set(map(int, numbers))), name="score")
        # From the largest down, so that each can start by merging the previous one.
        possible, mixture = [k for k in reversed(scores.index) if k <= n_distinct], None
        with progress("Choosing the number", len(possible), verbose, "fit") as bar:
            for k in possible:
                mixture = _fit_quickly(sample, k, mixture)
                scores[k] = _score(sample, neighbors, predict_clusters(sample, mixture))
                bar.update()
        return scores

    if candidates is not None:
        return score(candidates).rename_axis("n_clusters")
    limit = max(n_distinct // _MIN_MEAN_SIZE, _MIN_MEAN_SIZE)
    limit = min(limit, n_distinct, _MAX_CLUSTERS)
    scores = score(range(2, min(limit, _FIRST_LIMIT) + 1) or [1])
    while (last := scores.index[-1]) < limit and last in _nearly_best(scores):
        scores = pd.concat([scores, score(range(last + 1, min(2 * last, limit) + 1))])
    return scores.rename_axis("n_clusters")


def best_n_clusters(scores: pd.Series) -> int:
    """Return the number of clusters with the highest score."""
    return int(scores.fillna(-1).idxmax())


def warn_if_unsure(scores: pd.Series) -> None:
    """Warn of an automatic choice that is at its limit, or not clearly the best."""
    close = _nearly_best(scores)
    if close.max() == _MAX_CLUSTERS:
        reason = f"stops at {_MAX_CLUSTERS} clusters, and there seem to be more"
    elif close.max() > 2 * close.min():
        reason = f"cannot tell {close.min()} broad clusters from {close.max()} here"
    else:
        return
    warn(
        f"n_clusters='auto' {reason}; it took {best_n_clusters(scores)}. For any "
        "number of themes, use ThemeModel on texts, or clusterer='graph'."
    )


def silhouette(rows: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> float:
    """Compute the weighted mean silhouette under squared distances, in linear time."""
    members = indicator_matrix(labels, weights=weights)
    sizes, squares = np.bincount(labels, weights), (rows**2).sum(axis=1)
    # totals[i, c] is the weighted sum of squared distances from row i to cluster c.
    totals = (
        np.outer(squares, sizes) - 2 * rows @ (members @ rows).T + members @ squares
    )
    own = np.arange(len(rows)), labels
    is_singleton = np.bincount(labels)[labels] == 1
    n_others = np.where(is_singleton, 1, sizes[labels] - weights)
    inside = np.maximum(totals[own], 0) / n_others
    totals[own] = np.inf
    outside = (totals / sizes).min(axis=1)
    widths = (outside - inside) / np.maximum(np.maximum(outside, inside), 1e-300)
    return float(np.average(widths * ~is_singleton, weights=weights))


def _nearly_best(scores: pd.Series) -> pd.Index:
    return scores.index[scores >= _NEARLY_BEST * scores.max()]


def _draw_sample(
    X: np.ndarray | sp.csr_matrix, size: int, n_jobs: int | None
) -> tuple[Sample, int]:
    """Return a sample on its first principal axes, and its number of distinct rows."""
    with thread_map(n_jobs) as run:
        rows = sample_by_value(LocalBlocks(X, run), size)
    if rows.shape[1] > _MAX_DENSE_FEATURES:
        svd = TruncatedSVD(2 * N_LEADING_AXES, random_state=0)
        rows = svd.fit_transform(rows[find_distinct_rows(rows).inverse.argsort()])
    rows = sp.csr_matrix(rows).toarray() if sp.issparse(rows) else np.asarray(rows)

    # Duplicates would look like clusters, so they are dropped. With only a few distinct
    # rows they are kept, because they are then the only clusters that there are.
    distinct = find_distinct_rows(rows)
    is_tiny = len(distinct.rows) <= _MIN_MEAN_SIZE
    sample = prepare_sample(
        rows[distinct.inverse.argsort() if is_tiny else distinct.rows]
    )
    rows = np.ascontiguousarray(sample.rows[:, :N_LEADING_AXES])
    pca = sample.pca._replace(variances=sample.pca.variances[:N_LEADING_AXES])
    return Sample(rows, sample.weights, pca), len(distinct.rows)


def _fit_quickly(sample: Sample, n_clusters: int, previous: Mixture | None) -> Mixture:
    results = []
    if previous is not None and len(previous.centers) == n_clusters + 1:
        variances, shrinkage = sample.pca.variances, _QUICK_EM.shrinkage
        merged = merge_components(previous, n_clusters, variances, shrinkage)
        results.append(em_on_sample(sample, merged, _QUICK_EM))
    if not results or n_clusters <= _MAX_RESTARTED:
        results.append(fit_mixture(sample, n_clusters, 3, _QUICK_EM, seed=n_clusters))
    return min((result.mixture for result in results), key=lambda m: m.log_det)


def _score(sample: Sample, neighbors: np.ndarray, labels: np.ndarray) -> float:
    """Multiply the modularity by the odds of the silhouette, ``s / (1 - s)``.

    On text the silhouette is nearly flat, and peaks at the smallest or the largest
    candidate. Modularity peaks in between, but prefers to halve a large cluster. The
    odds grow without bound, so the silhouette decides if clusters are well separated.
    """
    labels = np.unique(labels, return_inverse=True)[1]
    if labels.max() == 0:
        return 0.0
    weights = sample.weights.astype(float)
    rows = sample.rows[:, :_SCORED_AXES].astype(float)
    width = np.clip(silhouette(rows, labels, weights), 0, 1 - 1e-9)
    return max(modularity(neighbors, labels, weights), 0) * width / (1 - width)
