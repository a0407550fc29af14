"""Two-dimensional layouts of documents by PCA, MDS and t-SNE.

`project` lays out a few thousand rows, from the distances between all pairs. `lay_out`
extends that to any number of rows, by projecting a sample and interpolating the rest.

MDS and trustworthiness are implemented here because scikit-learn's ``smacof`` and
``trustworthiness``, which give the same results, would add seconds to building each
page; see ``docs/benchmarks/views.rst``.
"""

from collections.abc import Collection
from typing import NamedTuple, TypeAlias

import numpy as np
import scipy.sparse as sp
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize
from sklearn.utils import gen_batches
from sklearn.utils.extmath import randomized_svd, safe_sparse_dot

from sktextsem._adapters import Themes
from sktextsem._core.hashing import digest_rows, group_duplicates
from sktextsem._core.limits import check_fits, check_limit
from sktextsem._core.parameters import check_integer, check_number
from sktextsem._core.progress import progress
from sktextsem._core.sampling import random_rows, stratified_order
from sktextsem.metrics import jensen_shannon_distances
from sktextsem.plotting._tsne import tsne

METHODS = {"pca": "PCA", "mds": "MDS", "tsne": "t-SNE"}
#: The candidates for ``perplexity="auto"``.
PERPLEXITIES = (10.0, 30.0, 60.0)
#: The maximum number of rows that `lay_out` projects. Time and memory are quadratic in
#: the number of rows.
MAX_SAMPLE_SIZE = 2500

_MAX_PROJECTED = 10_000
_BYTES_PER_PAIR = 52  # the peak memory of `project`, per pair of rows
_N_NEIGHBORS = 10  # for both trustworthiness and interpolation
_MDS_STEPS = 30
_MDS_BLOCK_ROWS = 64
_INTERPOLATION_BLOCK_ROWS = 2048

Features: TypeAlias = np.ndarray | sp.csr_matrix


class Projection(NamedTuple):
    """The x and y of each row, their trustworthiness, and t-SNE's perplexity."""

    points: np.ndarray
    trustworthiness: float
    perplexity: float | None = None


def check_layout_options(max_documents: int, perplexity: float | str) -> None:
    """Check the arguments that `ProjectionDisplay` and `DocumentMap` share."""
    check_integer("max_documents", max_documents)
    check_number("perplexity", perplexity, positive=True, also=["auto"])


def drawable_rows(themes: Themes) -> np.ndarray:
    """Return the positions of the documents that are not blank, outliers included."""
    if themes.is_blank.all():
        raise ValueError(
            "There is nothing to draw: every document is blank, or has no word that "
            "the model knows."
        )
    return np.flatnonzero(~themes.is_blank)


def sample_to_project(labels: np.ndarray, max_documents: int, seed: int) -> np.ndarray:
    """Draw a sorted, stratified sample, and refuse one too large to project."""
    size = min(len(labels), max_documents)
    remedy = "Lower max_documents: memory grows with its square."
    check_limit(size, _MAX_PROJECTED, "documents", "A projection", remedy)
    check_fits(_BYTES_PER_PAIR * size**2, f"Projecting {size:,} documents", remedy)
    return np.sort(stratified_order(labels, size, seed)[:size])


def lay_out(
    features: Features,
    rows: np.ndarray,
    n_drawn: int,
    metric: str,
    perplexity: float | str,
    seed: int,
    verbose: bool = False,
) -> dict[str, Projection]:
    """Lay out ``features[rows]`` by every method.

    The first rows are projected and the rest are interpolated, so `rows` must come from
    `stratified_order`. Trustworthiness is measured on the first `n_drawn`, which the
    reader sees when the page opens.
    """
    sample, rest = np.split(rows, [min(n_drawn, MAX_SAMPLE_SIZE)])
    maps = project(features[sample], metric, METHODS, perplexity, verbose)
    if not len(rest):
        return maps
    interpolator = _Interpolator(features[sample], maps, metric)
    parts = [{method: maps[method].points for method in maps}]
    with progress("Placing", len(rest), verbose, "documents") as bar:
        for block in gen_batches(len(rest), _INTERPOLATION_BLOCK_ROWS):
            parts.append(interpolator.transform(features[rest[block]]))
            bar.update(block.stop - block.start)
    points = {method: np.vstack([part[method] for part in parts]) for method in maps}
    scores = {method: maps[method].trustworthiness for method in maps}
    if n_drawn > len(sample):
        scored = random_rows(n_drawn, len(sample), seed)
        drawn = {method: points[method][scored] for method in maps}
        scores = _score_layouts(features[rows[scored]], metric, drawn)
    return {
        method: Projection(points[method], scores[method], maps[method].perplexity)
        for method in maps
    }


def project(
    features: Features,
    metric: str,
    methods: Collection[str],
    perplexity: float | str,
    verbose: bool = False,
) -> dict[str, Projection]:
    """Project rows by each method. For t-SNE, "auto" keeps the most trustworthy run.

    Duplicate rows are projected once, so that they share a point, and their tied
    distances do not lower the trustworthiness.
    """
    features = _normalize(features, metric)
    first, groups = group_duplicates(digest_rows(features))
    features = features[first]
    gram = safe_sparse_dot(features, features.T, dense_output=True)
    pca = principal_coordinates(gram)
    if len(first) < 4 or not pca.any():  # these points already lie in a plane
        return dict.fromkeys(methods, Projection(pca[groups], 1.0))

    distances = compute_distances(features, metric)
    ranks = _rank_neighbors(distances)
    if perplexity == "auto":
        candidates = np.unique(np.minimum(PERPLEXITIES, (len(first) - 1) / 3)).tolist()
    else:
        candidates = [min(float(perplexity), len(first) - 1.0)]
    runs = [
        (method, candidate)
        for method in methods
        for candidate in (candidates if method == "tsne" else [None])
    ]
    best: dict[str, Projection] = {}
    with progress("Projecting", len(runs), verbose) as bar:
        for method, candidate in runs:
            if candidate is not None:
                points = tsne(distances, ranks, pca, candidate)
            else:
                # Use SMACOF, as classical MDS of Euclidean distances equals PCA.
                points = _smacof(distances, pca) if method == "mds" else pca
            score = _trustworthiness(ranks, points)
            if method not in best or score > best[method].trustworthiness:
                best[method] = Projection(points[groups], score, candidate)
            bar.update()
    return best


def compute_distances(features: Features, metric: str) -> np.ndarray:
    """Compute the symmetric matrix of distances between all rows."""
    if metric == "jensenshannon":
        return jensen_shannon_distances(features)
    distances = pairwise_distances(features, metric=metric)
    return np.maximum(distances, distances.T)  # the two halves differ by rounding


def principal_coordinates(gram: np.ndarray) -> np.ndarray:
    """Compute the first two principal coordinates of points from their Gram matrix.

    ``KernelPCA`` does the same, but raises if the points differ only by rounding.
    """
    centred = gram - gram.mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    vectors, values, _ = randomized_svd(centred, 2, n_oversamples=20, random_state=0)
    values[values < 1e-12 * np.abs(gram).max()] = 0
    return np.pad(vectors * np.sqrt(values), [(0, 0), (0, 2 - len(values))])


def _normalize(features: Features, metric: str) -> Features:
    """Copy rows to float64, and scale them to unit norm if `metric` ignores scale."""
    features = features.astype(np.float64)
    if not isinstance(features, np.ndarray):
        features.sum_duplicates()  # so that equal rows have equal hashes
    if metric == "euclidean":
        return features
    return normalize(features, "l2" if metric == "cosine" else "l1")


def _smacof(distances: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Run metric MDS by SMACOF from `points`, in blocks that fit in the CPU cache."""
    for _ in range(_MDS_STEPS):
        moved = np.empty_like(points)
        for rows in gen_batches(len(points), _MDS_BLOCK_ROWS):
            ratios = cdist(points[rows], points)
            np.divide(distances[rows], ratios, out=ratios, where=ratios > 0)
            moved[rows] = ratios.sum(axis=1)[:, None] * points[rows] - ratios @ points
        points = moved / len(points)
    return points


def _rank_neighbors(distances: np.ndarray) -> np.ndarray:
    """Compute ``ranks[i, j]``, the rank of row j by distance from row i.

    Row i itself has rank 0, and its nearest neighbour has rank 1.
    """
    order = np.argsort(distances - np.eye(len(distances)), axis=1)
    ranks = np.empty(order.shape, np.int32)
    np.put_along_axis(ranks, order, np.arange(len(order), dtype=np.int32), axis=1)
    return ranks


def _trustworthiness(ranks: np.ndarray, points: np.ndarray) -> float:
    """Compute a layout's trustworthiness from the ranks of `_rank_neighbors`."""
    n, k = len(points), min(_N_NEIGHBORS, (len(points) - 1) // 2)
    near = NearestNeighbors(n_neighbors=k).fit(points).kneighbors(return_distance=False)
    excess = np.maximum(np.take_along_axis(ranks, near, axis=1) - k, 0).sum(dtype=float)
    return float(1 - 2 * excess / (n * k * (2 * n - 3 * k - 1)))


def _score_layouts(
    features: Features, metric: str, layouts: dict[str, np.ndarray]
) -> dict[str, float]:
    """Compute each layout's trustworthiness on the distinct rows, as `project` does."""
    features = _normalize(features, metric)
    first = group_duplicates(digest_rows(features))[0]
    if len(first) < 4:
        return dict.fromkeys(layouts, 1.0)
    ranks = _rank_neighbors(compute_distances(features[first], metric))
    return {name: _trustworthiness(ranks, layouts[name][first]) for name in layouts}


class _Interpolator:
    """Adds new rows to the layouts of a sample.

    For PCA, a row is projected on the sample's axes. For MDS and t-SNE, it gets a
    weighted mean of the points of its nearest neighbours in the sample.
    """

    def __init__(
        self, features: Features, maps: dict[str, Projection], metric: str
    ) -> None:
        self.metric = metric
        features = _normalize(features, metric)
        # `project` ran PCA on the distinct rows, so recover the axes from those rows.
        first = group_duplicates(digest_rows(features))[0]
        features, pca = features[first], maps["pca"].points[first]
        variances = np.square(pca).sum(axis=0)
        self.axes = features.T @ (pca / np.where(variances > 0, variances, 1))
        self.origin = (features @ self.axes).mean(axis=0)

        k = min(_N_NEIGHBORS, len(first))
        self.index = NearestNeighbors(n_neighbors=k, algorithm="brute")
        self.index.fit(self._to_euclidean(features))
        self.points = {
            method: maps[method].points[first] for method in maps if method != "pca"
        }
        # The typical distance on each map from a point to its k-th neighbour.
        self.bandwidths = {
            method: np.median(KDTree(points).query(points, [k])[0]) or 1
            for method, points in self.points.items()
        }

    def transform(self, features: Features) -> dict[str, np.ndarray]:
        """Compute the points of new rows on each layout."""
        features = _normalize(features, self.metric)
        distances, neighbors = self.index.kneighbors(self._to_euclidean(features))
        weights = _shepard_weights(distances)
        return {"pca": features @ self.axes - self.origin} | {
            method: _local_mean(points[neighbors], weights, self.bandwidths[method])
            for method, points in self.points.items()
        }

    def _to_euclidean(self, features: Features) -> Features:
        """Take the square roots of proportions, to search by Hellinger distance.

        Searching by Hellinger distance is much faster than by Jensen-Shannon distance,
        and the two agree to within 20%, up to a constant factor.
        """
        return np.sqrt(features) if self.metric == "jensenshannon" else features


def _shepard_weights(distances: np.ndarray) -> np.ndarray:
    """Weight each row's neighbours by inverse squared distance (Shepard's method).

    The furthest neighbour gets almost no weight, and an exact duplicate almost all.
    """
    furthest = distances.max(axis=1, keepdims=True)
    ratios = np.square(distances / np.where(furthest > 0, furthest, 1))
    return (1 - ratios + 1e-9) / (ratios + 1e-9)


def _local_mean(
    neighbors: np.ndarray, weights: np.ndarray, bandwidth: float
) -> np.ndarray:
    """Compute a weighted mean of each row's neighbours, favouring their densest group.

    `neighbors` has the shape (n_rows, n_neighbors, 2). The neighbour with the highest
    weighted kernel density is found, and the others are down-weighted by their distance
    from it. A plain mean would put a row whose neighbours are in two clusters into the
    empty space between them.
    """
    squared = np.square(neighbors[:, :, None] - neighbors[:, None]).sum(axis=3)
    kernel = weights[:, None] / (1 + squared / bandwidth**2)
    local = kernel[np.arange(len(neighbors)), kernel.sum(axis=2).argmax(axis=1)]
    return np.einsum("ij,ijk->ik", local / local.sum(axis=1, keepdims=True), neighbors)
