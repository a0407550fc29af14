"""MahalanobisKMeans: k-means with a learned metric."""

from typing import Any

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.spatial.distance import cdist
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from sktextsem._core.base import Estimator
from sktextsem._core.blocks import Blocks, DaskBlocks, LocalBlocks, row_blocks
from sktextsem._core.limits import check_fits
from sktextsem._core.matrices import FLOATS, check_dense
from sktextsem._core.parameters import Seed, check_integer, check_number, draw_seed
from sktextsem._core.partitions import (
    is_partitioned,
    list_partitions,
    maps_partitions,
    partitionwise,
)
from sktextsem._core.progress import progress
from sktextsem._core.threads import Map, thread_map
from sktextsem._core.warnings import warn
from sktextsem.cluster._communities import find_communities
from sktextsem.cluster._duplicates import find_distinct_rows, sample_by_value
from sktextsem.cluster._graph import neighbor_graph
from sktextsem.cluster._mixture import (
    EMSettings,
    em_on_blocks,
    prepare_sample,
    shared_covariance,
)
from sktextsem.cluster._mixture_search import fit_mixture
from sktextsem.cluster._neighbors import NeighborIndex, Vectors, build_index
from sktextsem.cluster._settings import check_n_features, check_n_rows

SAMPLE_SIZE = 10_000


@maps_partitions
class MahalanobisKMeans(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, Estimator
):
    """k-means with a learned metric: one covariance that all clusters share.

    Text features vary widely in directions that have nothing to do with the subject,
    such as style and place names. Plain k-means cuts along those directions, and this
    estimator discounts them. It runs EM for a Gaussian mixture with equal weights,
    starting from k-means and from the communities of the graph of nearest neighbours.

    The starts are compared on a sample of at most 10,000 rows, in which near-duplicates
    have less weight. The best is then refined by EM on all rows, unweighted. With more
    than 20 clusters, EM would make a start from the graph worse, so it is skipped for
    those starts. The time is linear in the rows, and their order does not matter. The
    limit is 8,192 features.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters.
    shrinkage : float, default=0.1
        How far the covariance is moved towards a sphere, from 0 to 1. At 1 the
        metric is Euclidean.
    n_init : int, default=10
        The number of starts from k-means, in addition to those from the graph.
    tol : float, default=1e-3
        EM stops when the centres' mean squared move is at most this, in units of
        the clusters' spread.
    max_iter : int, default=300
        The maximum number of EM iterations, for each start and on all rows.
    n_jobs : int or None, default=None
        Threads for blocks of rows, in addition to those of BLAS. -1 uses every core.
    random_state : int, RandomState instance or None, default=None
        Seeds the starts from k-means.
    verbose : bool, default=False
        Show progress.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The nearest centre to each row. Cluster 0 is the largest.
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The centres, in the units of X.
    covariance_ : ndarray of shape (n_features, n_features)
        The shrunken within-cluster covariance, whose inverse is the metric.
    n_iter_ : int
        EM iterations of the best start plus those on all rows, at most `max_iter`.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X had any.

    Examples
    --------
    >>> from sktextsem import MahalanobisKMeans
    >>> X = [[0, 0], [1, 0], [0, 1], [9, 9], [10, 9]]
    >>> model = MahalanobisKMeans(2, random_state=0).fit(X)
    >>> model.labels_.tolist()
    [0, 0, 0, 1, 1]
    >>> model.predict([[8, 8]]).tolist()
    [1]
    """

    __theme_family__ = "clusters"

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        shrinkage: float = 0.1,
        n_init: int = 10,
        tol: float = 1e-3,
        max_iter: int = 300,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.shrinkage = shrinkage
        self.n_init = n_init
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> "MahalanobisKMeans":
        """Learn the centres and the metric.

        Parameters
        ----------
        X : array-like or Dask array of shape (n_samples, n_features)
            Dense features. A Dask array stays on its workers, except for the sample.
        y : None
            Ignored.

        Returns
        -------
        self : MahalanobisKMeans
            The fitted estimator.
        """
        check_integer("n_clusters", self.n_clusters)
        check_number("shrinkage", self.shrinkage, high=1)
        check_integer("n_init", self.n_init)
        check_number("tol", self.tol)
        check_integer("max_iter", self.max_iter)
        settings = EMSettings(self.shrinkage, self.tol, self.max_iter)
        seed = draw_seed(self.random_state)

        with (
            thread_map(self.n_jobs) as run,
            progress("Clustering", self.n_init + 1, self.verbose, "start") as bar,
        ):
            blocks = self._check_blocks(X, run)
            index = self._index_sample(blocks)
            sample = prepare_sample(index.vectors.embeddings)
            communities = find_communities(neighbor_graph(index))
            best = fit_mixture(
                sample, self.n_clusters, self.n_init, settings, seed, communities, bar
            )
            result, pca = em_on_blocks(blocks, best, sample.pca, settings)

            centers = pca.mean + pca.scale * result.mixture.centers @ pca.axes.T
            self.covariance_ = shared_covariance(result.mixture, pca, self.shrinkage)
            self._set_metric(centers, pca.mean)
            labels = np.concatenate(blocks.map(_predict, *self._linear_scores()))
            bar.update()

        sizes = np.bincount(labels, minlength=self.n_clusters)
        order = np.argsort(-sizes, kind="stable")
        self.cluster_centers_ = centers[order]
        self.labels_ = order.argsort()[labels]
        self.n_iter_ = min(result.n_iter, self.max_iter)
        self._warn_if_unconverged(result.converged, int(np.count_nonzero(sizes)))
        return self

    @partitionwise
    def predict(self, X: Any) -> np.ndarray:
        """Find the nearest centre to each row.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Dense features.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            Clusters, numbered as in `labels_`.
        """
        return _predict(self._check_rows(X), *self._linear_scores())

    def transform(self, X: Any) -> np.ndarray:
        """Measure the Mahalanobis distance from each row to each centre.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Dense features.

        Returns
        -------
        distances : ndarray of shape (n_samples, n_clusters)
            Distances, not squared.
        """
        return self._distances(X)

    @partitionwise
    def score_samples(self, X: Any) -> np.ndarray:
        """Compute the negative distance from each row to its nearest centre.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Dense features.

        Returns
        -------
        scores : ndarray of shape (n_samples,)
            Lower for a row that fits no cluster.
        """
        return -self._distances(X).min(axis=1)

    def score(self, X: Any, y: Any = None) -> float:
        """Compute the mean log-likelihood of rows, each in its nearest cluster.

        Unlike distances, this compares models with different metrics.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Dense features.
        y : None
            Ignored.

        Returns
        -------
        score : float
            Nats for each row; higher is better.
        """
        squares = float((self.score_samples(X) ** 2).mean())
        n_clusters, n_features = self.cluster_centers_.shape
        constant = n_features * np.log(2 * np.pi) / 2 + np.log(n_clusters)
        return float(np.log(self._whitening.diagonal()).sum() - squares / 2 - constant)

    def _check_blocks(self, X: Any, run: Map) -> Blocks:
        if not is_partitioned(X):
            X = check_dense(self, X, reset=True, dtype=FLOATS)
            check_n_rows(len(X), self.n_clusters)
            return LocalBlocks(X, run)
        source = DaskBlocks(list_partitions(X))
        check_n_rows(source.n_rows, self.n_clusters)
        check_dense(self, source.sample(1, seed=0), reset=True)
        return DaskBlocks(source.lazily(_check_block))

    def _index_sample(self, blocks: Blocks) -> NeighborIndex:
        """Draw the sample on which the starts are compared, without duplicates."""
        n_clusters, n_features = self.n_clusters, self.n_features_in_
        size = min(max(SAMPLE_SIZE, 10 * n_clusters), blocks.n_rows)
        check_n_features(n_features, "MahalanobisKMeans")
        check_fits(
            8 * (20 * n_features**2 + 2 * size * n_clusters + 4 * n_clusters**2),
            f"MahalanobisKMeans with {n_clusters:,} clusters of "
            f"{n_features:,} features",
            "Use fewer of either.",
        )
        rows = sample_by_value(blocks, size)
        distinct = find_distinct_rows(rows)
        vectors = Vectors(rows[distinct.rows])
        return build_index(vectors, distinct.tolerance, n_jobs=self.n_jobs)

    def _set_metric(self, centers: np.ndarray, mean: np.ndarray) -> None:
        root = cholesky(self.covariance_, lower=True)
        self._whitening = solve_triangular(root, np.eye(len(root)), lower=True).T
        self._mean, self.cluster_centers_ = mean, centers

    def _linear_scores(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the arguments of `_predict`, which does not need to whiten rows."""
        centers = (self.cluster_centers_ - self._mean) @ self._whitening
        return self._mean, self._whitening @ centers.T, -(centers**2).sum(axis=1) / 2

    def _distances(self, X: Any) -> np.ndarray:
        X = self._check_rows(X)
        centers = (self.cluster_centers_ - self._mean) @ self._whitening
        whitened = ((rows - self._mean) @ self._whitening for rows in row_blocks(X))
        return np.vstack([cdist(rows, centers) for rows in whitened])

    def _check_rows(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "labels_")
        return check_dense(self, X, reset=False, dtype=FLOATS)

    def _warn_if_unconverged(self, converged: bool, n_found: int) -> None:
        if not converged:
            message = (
                f"The centres were still moving after max_iter={self.max_iter} "
                "iterations. Raise max_iter or tol."
            )
            warn(message, ConvergenceWarning)
        if n_found < self.n_clusters:
            message = (
                f"Found only {n_found} distinct clusters of n_clusters="
                f"{self.n_clusters}. X may hold too few distinct rows."
            )
            warn(message, ConvergenceWarning)

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)


def _check_block(block: Any) -> np.ndarray:
    return check_dense(None, block, reset=False, dtype=FLOATS)


def _predict(
    X: np.ndarray, mean: np.ndarray, coef: np.ndarray, intercept: np.ndarray
) -> np.ndarray:
    scores = ((rows - mean) @ coef + intercept for rows in row_blocks(X))
    return np.concatenate([block.argmax(axis=1) for block in scores])
