"""The search, on a sample, for the mixture that EM should start from."""

import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import gen_batches
from threadpoolctl import threadpool_limits

from sktextsem.cluster._blocks import draw_rows, slices_of
from sktextsem.cluster._mixture import (
    Mixture,
    Settings,
    Solution,
    Spread,
    maximize,
    merge_closest,
    refine,
    spread_of,
    tally,
)

# Starts take turns to begin with this many times the clusters that are asked for.
_SURPLUS = (1, 1.5, 2)
_MAX_SURPLUS = 50
_SKETCH_AXES = 50
_N_REFERENCES = 1_000
_NEIGHBOR = 3


class Sample(NamedTuple):
    """Weighted rows, in float32 and on their principal axes."""

    rows: np.ndarray
    weights: np.ndarray
    spread: Spread


def prepare(X: np.ndarray, seed: int) -> Sample:
    """Weigh, centre, scale and rotate the rows of a sample."""
    origin = X.mean(axis=0, dtype=float)
    rows = X - origin
    unit = float(max(rows.max(), -rows.min())) or 1.0
    rows = np.divide(rows, unit, out=rows).astype(np.float32)
    weights = distinctness(rows, seed)

    shares = weights / weights.sum()
    mean = shares @ rows
    rows -= mean
    covariance = np.zeros((X.shape[1], X.shape[1]))
    for block in slices_of(rows * np.sqrt(shares)[:, None]):
        covariance += block.T @ block
    spread = spread_of(origin + unit * mean.astype(float), covariance)
    rotation = (spread.axes / spread.scale).astype(np.float32)
    rows = np.vstack([block @ rotation for block in slices_of(rows)])
    return Sample(rows, weights, spread._replace(scale=unit * spread.scale))


def distinctness(rows: np.ndarray, seed: int) -> np.ndarray:
    """Weigh centred rows from 1 down to 0.057, by how near their neighbours are.

    Texts written to a template lie so close together that a cluster for each
    template tightens the fit more than telling themes apart does. A row's reach is
    its squared distance to its near neighbours, as a share of that between two rows
    at random. Where most rows reach under a quarter, as in any data with few
    dimensions or far-apart clusters, all weigh the same; so do all from 0.65 up, as
    ordinary texts reach that far.
    """
    squares = np.einsum("ij,ij->i", rows, rows)
    chosen = draw_rows(len(rows), _N_REFERENCES, seed)
    references, rank = -2 * rows[chosen].T, min(_NEIGHBOR, len(chosen) - 1)
    reach = squares.copy()
    for batch in gen_batches(len(rows), 1024):
        rest = rows[batch] @ references + squares[chosen]
        reach[batch] += np.partition(rest, rank)[:, rank]
    reach /= 2 * float(squares.mean()) or 1.0
    usual = float(np.clip(np.quantile(reach, 0.75), 0.25, 0.65))
    return (np.clip(reach, 0.25, usual) / usual) ** 3


def search(
    sample: Sample,
    n_clusters: int,
    n_init: int,
    settings: Settings,
    seed: int,
    advance: Callable[[], Any] = lambda: None,
) -> Solution:
    """Refine several starts, and keep the tightest.

    k-means often joins two themes and halves a third, and EM cannot undo that. A
    start with clusters to spare has a centre in every theme, and then merges halves.
    """
    rng, solutions = np.random.default_rng(seed), []
    sketch = _sketch(sample, n_clusters)
    for turn in range(n_init):
        size = math.ceil(n_clusters * _SURPLUS[turn % len(_SURPLUS)])
        size = min(size, n_clusters + _MAX_SURPLUS, len(sample.rows))
        mixture = _from_kmeans(sample, sketch, size, settings.shrinkage, rng)
        if size > n_clusters:
            mixture = improve(sample, mixture, settings._replace(max_iter=3)).mixture
        for _ in range(size - n_clusters):
            mixture = merge_closest(
                mixture, sample.spread.variances, settings.shrinkage
            )
        solutions.append(improve(sample, mixture, settings))
        advance()
    return min(solutions, key=lambda solution: solution.mixture.log_det)


def _sketch(sample: Sample, n_clusters: int) -> np.ndarray:
    """Keep the widest axes, for k-means: the rest cost it time and add noise."""
    # In float32, k-means++ would convert the rows again for each centre.
    return sample.rows[:, : max(_SKETCH_AXES, n_clusters)].astype(float, order="C")


def _from_kmeans(
    sample: Sample,
    sketch: np.ndarray,
    n_clusters: int,
    shrinkage: float,
    rng: np.random.Generator,
) -> Mixture:
    """Make a mixture of the clusters of one short run of k-means."""
    seed = rng.integers(2**31 - 1)
    kmeans = KMeans(n_clusters, n_init=1, max_iter=20, random_state=seed)
    labels = kmeans.fit_predict(sketch, sample_weight=sample.weights)
    members = (labels == np.arange(n_clusters)[:, None]) * sample.weights
    sizes, sums = members.sum(axis=1, dtype=float), members @ sample.rows
    return maximize(sizes, sums, sample.spread.variances, shrinkage)


def improve(sample: Sample, mixture: Mixture, settings: Settings) -> Solution:
    """Run EM on the sample."""
    return refine(
        lambda m: tally(sample.rows, m.slopes, m.offsets, sample.weights),
        mixture,
        sample.spread.variances,
        settings,
    )


@contextmanager
def quiet_kmeans() -> Iterator[None]:
    """Keep k-means from warning about a mere start, and from starting OpenMP threads.

    With those, a process that was forked after one fit hangs in the next.
    """
    with warnings.catch_warnings(), threadpool_limits(1, "openmp"):
        warnings.filterwarnings("ignore", "Number of distinct", ConvergenceWarning)
        yield
