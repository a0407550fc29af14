"""A place on each map for every document: a sample is laid out, and places the rest."""

import numpy as np
from scipy.spatial import KDTree
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from sktextsem._core.progress import progress
from sktextsem.plotting._embedding import (
    METHODS,
    N_NEIGHBORS,
    Features,
    Projection,
    comparable,
    distinct_rows,
    project,
    trustworthiness_of,
)
from sktextsem.plotting._page import Content

# Time and memory grow with the square of this.
MAX_LAID_OUT = 2500
_BLOCK_ROWS = 2048
# A map's side in a page, which holds whole numbers.
_SIDE = 30_000


def lay_out(
    features: Features,
    rows: np.ndarray,
    n_drawn: int,
    metric: str,
    perplexity: float | str,
    seed: int,
    verbose: bool = False,
) -> dict[str, Projection]:
    """Project the features at `rows`, of which any first few must be a fair sample.

    Trustworthiness is that of the first `n_drawn`.
    """
    sample, rest = np.split(rows, [min(n_drawn, MAX_LAID_OUT)])
    maps = project(features[sample], metric, METHODS, perplexity, verbose)
    if not len(rest):
        return maps
    placer = _Placer(features[sample], maps, metric)
    parts = [{method: maps[method].points for method in maps}]
    with progress("Placing", len(rest), verbose, "documents") as bar:
        for block in np.split(rest, range(_BLOCK_ROWS, len(rest), _BLOCK_ROWS)):
            parts.append(placer.place(features[block]))
            bar.update(len(block))
    points = {method: np.vstack([part[method] for part in parts]) for method in maps}
    quality = {method: maps[method].trustworthiness for method in maps}
    if n_drawn > len(sample):
        judged = np.random.default_rng(seed).choice(n_drawn, len(sample), replace=False)
        shown = {method: points[method][judged] for method in maps}
        quality = trustworthiness_of(features[rows[judged]], metric, shown)
    return {
        method: Projection(points[method], quality[method], maps[method].perplexity)
        for method in maps
    }


def describe_layouts(maps: dict[str, Projection]) -> list[Content]:
    """Give each map in whole numbers from 0, at one scale on both axes."""
    layouts = []
    for method, (points, trustworthiness, perplexity) in maps.items():
        scale = _SIDE / (np.ptp(points, axis=0).max() or 1)
        x, y = np.rint((points - points.min(axis=0)) * scale).astype(np.int16).T
        facts = {"trustworthiness": trustworthiness, "perplexity": perplexity}
        layouts.append(
            {"method": method, "name": METHODS[method], "x": x, "y": y, **facts}
        )
    return layouts


class _Placer:
    """Places further rows on the maps of a sample.

    PCA projects them. On the other maps a row goes among its nearest neighbours in the
    sample. For proportions those are sought by Hellinger distance, which is within a
    fifth of a multiple of Jensen-Shannon's and, unlike it, a product of matrices.
    """

    def __init__(
        self, features: Features, maps: dict[str, Projection], metric: str
    ) -> None:
        self.metric = metric
        features = comparable(features, metric)
        plane = maps["pca"].points
        # The plane was fitted on the distinct rows, whose mean is its origin.
        first = distinct_rows(features)[1]
        features, plane = features[first], plane[first]
        variances = np.square(plane).sum(axis=0)
        self.axes = features.T @ (plane / np.where(variances > 0, variances, 1))
        self.origin = (features @ self.axes).mean(axis=0)
        self.n_neighbors = min(N_NEIGHBORS, len(first))
        # Single precision halves the time, and is enough near the origin.
        is_dense = isinstance(features, np.ndarray)
        self.centre = self._coordinates(features).mean(axis=0) if is_dense else None
        self.sample = self._searchable(features)
        self.points = {
            method: maps[method].points[first] for method in maps if method != "pca"
        }
        self.spacing = {
            method: np.median(KDTree(points).query(points, [self.n_neighbors])[0]) or 1
            for method, points in self.points.items()
        }

    def _coordinates(self, features: Features) -> Features:
        return np.sqrt(features) if self.metric == "jensenshannon" else features

    def _searchable(self, features: Features) -> Features:
        rows = self._coordinates(features)
        return rows if self.centre is None else (rows - self.centre).astype(np.float32)

    def place(self, features: Features) -> dict[str, np.ndarray]:
        features = comparable(features, self.metric)
        neighbors, weights = self._neighbors(self._searchable(features))
        return {"pca": features @ self.axes - self.origin} | {
            method: _among(points[neighbors], weights, self.spacing[method])
            for method, points in self.points.items()
        }

    def _neighbors(self, rows: Features) -> tuple[np.ndarray, np.ndarray]:
        """Give each row's nearest rows of the sample, and Shepard's weights for them.

        A weight is nothing at the furthest neighbour and has no bound at an equal row.
        """
        costs = safe_sparse_dot(-2 * rows, self.sample.T, dense_output=True)
        costs += row_norms(self.sample, squared=True)
        last = self.n_neighbors - 1
        neighbors = np.argpartition(costs, last, axis=1)[:, : last + 1]
        squares = np.take_along_axis(costs, neighbors, axis=1).astype(np.float64)
        squares = np.maximum(squares + row_norms(rows, squared=True)[:, None], 0)
        furthest = squares.max(axis=1, keepdims=True)
        ratios = squares / np.where(furthest > 0, furthest, 1)
        return neighbors, (1 - ratios + 1e-9) / (ratios + 1e-9)


def _among(near: np.ndarray, weights: np.ndarray, spacing: float) -> np.ndarray:
    """Give the weighted mean of each row's heaviest bunch of points.

    A plain mean would put a row with neighbours on two islands into the sea between.
    """
    gaps = np.square(near[:, :, None] - near[:, None]).sum(axis=3)
    pulls = weights[:, None] / (1 + gaps / spacing**2)
    bunch = pulls[np.arange(len(near)), pulls.sum(axis=2).argmax(axis=1)]
    return np.einsum("ij,ijk->ik", bunch / bunch.sum(axis=1, keepdims=True), near)
