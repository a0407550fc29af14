"""The fit of `MahalanobisKMeans`: search on a sample, then finish on every block."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from sktextsem._core.threads import Map
from sktextsem.cluster._blocks import DaskBlocks, LocalBlocks, add_up, slices_of
from sktextsem.cluster._mixture import (
    Mixture,
    Solution,
    Spread,
    Tally,
    maximize,
    refine,
    spread_of,
    tally,
)

Blocks = LocalBlocks | DaskBlocks


class Settings(NamedTuple):
    """The estimator's arguments that EM reads."""

    shrinkage: float
    tol: float
    max_iter: int


class Sample(NamedTuple):
    """The rows that are searched, in float32 and on their principal axes."""

    rows: np.ndarray
    spread: Spread


def prepare(X: np.ndarray, run: Map) -> Sample:
    """Centre, scale and rotate the rows of a sample."""
    blocks = LocalBlocks(X, run)
    spread = measure_spread(blocks, X[0].astype(float))
    return Sample(np.vstack(blocks.map(_rotate, spread)), spread)


def measure_spread(blocks: Blocks, near_mean: np.ndarray) -> Spread:
    """Find the total covariance in one pass. Moments about zero would cancel."""
    first, second = blocks.total(_moments, near_mean)
    shift = first / blocks.n_rows
    return spread_of(near_mean + shift, second / blocks.n_rows - np.outer(shift, shift))


def search(
    sample: Sample,
    n_clusters: int,
    n_init: int,
    settings: Settings,
    seed: int,
    bar: Any,
) -> Solution:
    """Refine several k-means starts, and keep the tightest."""
    rows, variances = sample.rows, sample.spread.variances
    solutions = []
    for start in np.random.default_rng(seed).integers(2**31 - 1, size=n_init):
        with warnings.catch_warnings(), threadpool_limits(1, "openmp"):
            warnings.simplefilter("ignore", ConvergenceWarning)
            labels = KMeans(n_clusters, n_init=1, random_state=start).fit_predict(rows)
        members = (labels == np.arange(n_clusters)[:, None]).astype(np.float32)
        mixture = maximize(
            members.sum(axis=1, dtype=float), members @ rows, variances, settings[0]
        )
        solutions.append(
            refine(
                lambda m: tally(rows, m.slopes, m.offsets),
                mixture,
                variances,
                *settings,
            )
        )
        bar.update()
    return min(solutions, key=lambda solution: solution.mixture.log_det)


def finish(
    blocks: Blocks, mixture: Mixture, sampled: Spread, settings: Settings
) -> tuple[Solution, Spread]:
    """Carry a sample's mixture over to all rows, and run EM there in float64."""
    spread = measure_spread(blocks, sampled.mean)

    def expect(mixture: Mixture, basis: Spread = spread) -> Tally:
        slopes = basis.axes @ mixture.slopes / basis.scale
        offsets = mixture.offsets + (spread.mean - basis.mean) @ slopes
        sizes, sums, evidence = blocks.total(_tally, spread.mean, slopes, offsets)
        return Tally(sizes, sums @ spread.axes / spread.scale, evidence)

    sizes, sums, _ = expect(mixture, sampled)
    mixture = maximize(sizes, sums, spread.variances, settings.shrinkage)
    return refine(expect, mixture, spread.variances, *settings), spread


def _rotate(block: np.ndarray, spread: Spread) -> np.ndarray:
    rows = ((block - spread.mean) / spread.scale).astype(np.float32)
    return rows @ spread.axes.astype(np.float32)


def _moments(block: np.ndarray, origin: np.ndarray) -> tuple:
    first, second = np.zeros(len(origin)), np.zeros((len(origin), len(origin)))
    for rows in slices_of(block):
        rows = rows - origin
        first += rows.sum(axis=0)
        second += rows.T @ rows
    return first, second


def _tally(
    block: np.ndarray, mean: np.ndarray, slopes: np.ndarray, offsets: np.ndarray
) -> tuple:
    return add_up([tally(rows - mean, slopes, offsets) for rows in slices_of(block)])
