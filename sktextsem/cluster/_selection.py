"""Choosing the number of clusters without labels."""

import math
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.decomposition import TruncatedSVD
from sklearn.neighbors import NearestNeighbors

from sktextsem._core.progress import progress
from sktextsem.cluster._blocks import draw_rows
from sktextsem.cluster._mixture import Mixture, Settings, merge_closest
from sktextsem.cluster._search import Sample, improve, prepare, quiet_kmeans, search

MOST_CLUSTERS = 50
_HANDFUL = 5
_SAMPLE_SIZE = 5_000
_CLUSTERED_AXES = 64
_SCORED_AXES = 32
# From this many clusters down, merging alone falls behind fresh starts.
_FEW_CLUSTERS = 12
_ROUGH = Settings(shrinkage=0.1, tol=1e-2, max_iter=10)


def score_candidates(
    X: Any, candidates: list[int] | None, seed: int, verbose: bool
) -> pd.Series:
    """Cluster a sample of X roughly into each number of clusters, and score that.

    The candidates are taken from the largest down, so that each can start from the
    last with two clusters merged. One that exceeds the distinct rows scores NaN.
    """
    size = max(_SAMPLE_SIZE, 10 * max(candidates or [0]))
    rows = _dense(X[draw_rows(X.shape[0], size, seed)], seed)
    distinct = rows[np.sort(np.unique(rows, axis=0, return_index=True)[1])]
    # Copies of a text would pass for a theme. A handful of texts has no other themes.
    rows = distinct if len(distinct) > _HANDFUL else rows
    most = max(len(distinct) // _HANDFUL, _HANDFUL)
    if candidates is None:
        candidates = [*range(2, min(most, len(distinct), MOST_CLUSTERS) + 1)] or [1]
    scores = pd.Series(np.nan, index=sorted(set(map(int, candidates))), name="score")
    possible = [k for k in reversed(scores.index) if k <= len(distinct)]

    sample = _narrowed(prepare(rows, seed))
    mixture = None
    with quiet_kmeans(), progress("Choosing", len(possible), verbose, "fit") as bar:
        neighbors = _neighbors(sample.rows)
        for n_clusters in possible:
            mixture = _cluster(sample, n_clusters, mixture, seed)
            labels = (sample.rows @ mixture.slopes + mixture.offsets).argmax(axis=1)
            scores[n_clusters] = _score(sample, neighbors, labels)
            bar.update()
    return scores.rename_axis("n_clusters")


def _dense(X: Any, seed: int) -> np.ndarray:
    """Give rows that are narrow enough for their covariance to cost little."""
    if X.shape[1] > 1024:
        svd = TruncatedSVD(2 * _CLUSTERED_AXES, random_state=seed)
        return np.asarray(svd.fit_transform(X))
    return X.toarray() if sp.issparse(X) else X


def _narrowed(sample: Sample) -> Sample:
    rows = np.ascontiguousarray(sample.rows[:, :_CLUSTERED_AXES])
    variances = sample.spread.variances[:_CLUSTERED_AXES]
    return Sample(rows, sample.weights, sample.spread._replace(variances=variances))


def _neighbors(rows: np.ndarray) -> np.ndarray:
    """Give each row's nearest hundredth of the others, or its nearest few."""
    if len(rows) == 1:
        return np.zeros((1, 1), dtype=int)
    # With only a neighbour or two, any split into tiny clusters would score well.
    n_neighbors = max(-(-len(rows) // 100), min(math.isqrt(len(rows)), 10))
    finder = NearestNeighbors(n_neighbors=n_neighbors, algorithm="brute")
    return finder.fit(rows).kneighbors(return_distance=False)


def _cluster(
    sample: Sample, n_clusters: int, last: Mixture | None, seed: int
) -> Mixture:
    solutions = []
    if last is not None and len(last.centers) == n_clusters + 1:
        merged = merge_closest(last, sample.spread.variances, _ROUGH.shrinkage)
        solutions.append(improve(sample, merged, _ROUGH))
    if not solutions or n_clusters <= _FEW_CLUSTERS:
        solutions.append(search(sample, n_clusters, 3, _ROUGH, seed + n_clusters))
    return min((solution.mixture for solution in solutions), key=lambda m: m.log_det)


def _score(sample: Sample, neighbors: np.ndarray, labels: np.ndarray) -> float:
    """Combine two measures, of which neither will do alone on text.

    The silhouette is nearly flat there, and peaks at either end of the candidates.
    Modularity peaks in between, but would rather halve a large cluster than keep it.
    The silhouette's odds grow without bound, and so decide when clusters lie apart.
    """
    labels = np.unique(labels, return_inverse=True)[1]
    if labels.max() == 0:
        return 0.0
    weights = sample.weights.astype(float)
    rows = sample.rows[:, :_SCORED_AXES].astype(float)
    width = np.clip(silhouette(rows, labels, weights), 0, 1 - 1e-9)
    return max(modularity(neighbors, labels, weights), 0) ** 1.5 * width / (1 - width)


def silhouette(rows: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> float:
    """Give the mean silhouette under squared distances, in time linear in rows."""
    members = sp.csr_matrix((weights, (labels, np.arange(len(rows)))))
    sizes, squares = np.bincount(labels, weights), (rows**2).sum(axis=1)
    # totals[i, c] is the weighted sum of squared distances from row i to cluster c.
    totals = (
        np.outer(squares, sizes) - 2 * rows @ (members @ rows).T + members @ squares
    )
    own = np.arange(len(rows)), labels
    has_company = np.bincount(labels)[labels] > 1
    inside = np.maximum(totals[own], 0) / np.where(
        has_company, sizes[labels] - weights, 1
    )
    totals[own] = np.inf
    outside = (totals / sizes).min(axis=1)
    widths = (outside - inside) / np.maximum(np.maximum(outside, inside), 1e-300)
    return float(np.average(widths * has_company, weights=weights))


def modularity(neighbors: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> float:
    """Give the share of neighbours in a row's own cluster, less that by chance."""
    together = (labels[neighbors] == labels[:, None]).mean(axis=1)
    shares = np.bincount(labels, weights) / weights.sum()
    return float(np.average(together, weights=weights) - shares @ shares)
