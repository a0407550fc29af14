"""GraphClustering: Infomap on the graph of nearest neighbours."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted

from sktextsem._core.base import Estimator
from sktextsem._core.groups import labels_by_size, map_labels
from sktextsem._core.matrices import FLOATS, check_dense
from sktextsem._core.parameters import ParameterError, Seed, check_integer, draw_seed
from sktextsem._core.partitions import partitionwise
from sktextsem._core.progress import progress
from sktextsem.cluster._communities import find_communities
from sktextsem.cluster._graph import neighbor_graph, sample_nodes
from sktextsem.cluster._hierarchy import cluster_linkage, find_hierarchy
from sktextsem.cluster._linkage import cut_linkage
from sktextsem.cluster._neighbors import (
    N_NEIGHBORS,
    IndexParams,
    NeighborIndex,
    Neighbors,
    Vectors,
)
from sktextsem.cluster._outliers import enforce_min_size, find_outliers, remove_outliers
from sktextsem.cluster._rare import add_rare_clusters
from sktextsem.cluster._settings import GraphSettings
from sktextsem.cluster._voting import label_rows, make_voters, predict_labels


@dataclass(frozen=True)
class GraphState:
    """The nodes of the graph, which vote on new rows. See `Clustering`."""

    features: np.ndarray
    labels: np.ndarray
    vote_weights: np.ndarray
    index_params: IndexParams
    threshold: float


class GraphClustering(ClusterMixin, Estimator):
    """Find any number of clusters, in two levels, in the graph of nearest neighbours.

    Each row is linked to its nearest neighbours by the cosine of the centred features.
    A Gaussian mixture divides the rows into a few broad parents, and the clusters are
    the Infomap communities of the graph within each parent. Rows that are unlike all
    others are outliers, and get -1. :class:`ThemeModel` runs the same method on texts,
    and names the clusters.

    The graph has at most 25,000 distinct rows, which label the rest, so the time is
    linear beyond that. Up to that size the result does not depend on the seed. It never
    depends on the order of the rows. In a larger input, a second graph of up to 150,000
    rows finds the clusters that are too rare for the first, down to 0.01% of the rows
    or 11 rows, whichever is more.
    The limit is 8,192 features.

    Parameters
    ----------
    n_clusters : int or "auto", default="auto"
        The number of clusters. "auto" finds it, and has no cap.
    n_parents : int or "auto", default="auto"
        The number of broad groups of clusters.
    n_neighbors : int, default=20
        The number of neighbours of each row, but at most a third of the rows. More
        neighbours give fewer clusters.
    min_size : int, default=5
        The minimum size of a cluster, under ``n_clusters="auto"``. A smaller one joins
        the cluster that it is most connected to if their centres are close, and is
        otherwise noise.
    allow_noise : bool, default=True
        Whether a row that fits no cluster gets -1.
    n_jobs : int or None, default=None
        Threads for the neighbour search, in addition to those of BLAS.
        -1 uses every core.
    random_state : int, RandomState instance or None, default=None
        Seeds the sample, if there are more than 25,000 distinct rows.
    verbose : bool, default=False
        Show progress.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The cluster of each row, or -1. Cluster 0 is the largest.
    n_clusters_ : int
        The number of clusters.
    parents_ : ndarray of shape (n_clusters_,)
        The parent of each cluster. Parent 0 is the largest.
    linkage_ : ndarray of shape (n_clusters_ - 1, 4)
        The tree over the clusters, as :func:`scipy.cluster.hierarchy.linkage` returns
        it. Each parent is one branch.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X had any.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from sktextsem import GraphClustering
    >>> X, _ = make_blobs([200, 50, 10], n_features=50, random_state=0)
    >>> model = GraphClustering().fit(X)
    >>> model.n_clusters_
    3
    >>> model.predict([X[0] + 0.1, -X.mean(axis=0)]).tolist()
    [0, -1]
    """

    __theme_family__ = "nested clusters"
    _state_class = GraphState

    def __init__(
        self,
        n_clusters: int | str = "auto",
        *,
        n_parents: int | str = "auto",
        n_neighbors: int = N_NEIGHBORS,
        min_size: int = 5,
        allow_noise: bool = True,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_parents = n_parents
        self.n_neighbors = n_neighbors
        self.min_size = min_size
        self.allow_noise = allow_noise
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> "GraphClustering":
        """Find the clusters, their parents and their tree.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Dense features.
        y : None
            Ignored.

        Returns
        -------
        self : GraphClustering
            The fitted estimator.
        """
        settings = GraphSettings(
            self.n_clusters,
            self.n_parents,
            self.n_neighbors,
            self.min_size,
            self.allow_noise,
            self.n_jobs,
            self.verbose,
        )
        seed = draw_seed(self.random_state)
        X = check_dense(self, X, reset=True, dtype=FLOATS)
        settings.check_n_rows(len(X))
        vectors, n_copies = Vectors(X), np.ones(len(X))

        nodes = sample_nodes(vectors, n_copies, settings, seed)
        graph = neighbor_graph(nodes.index, self.verbose)
        communities = find_communities(graph)
        hierarchy = find_hierarchy(communities, settings)
        outliers = find_outliers(communities, nodes, settings)
        hierarchy = enforce_min_size(hierarchy, outliers, graph, nodes, settings)
        hierarchy = remove_outliers(hierarchy, outliers)
        voters = make_voters(hierarchy, outliers.threshold, graph, nodes)
        voters = add_rare_clusters(voters, vectors, settings, seed)
        result = label_rows(voters, vectors, self.verbose)
        settings.warn_if_fewer_found(result.parents)

        self.labels_, self.parents_ = result.labels, result.parents
        self.n_clusters_ = len(result.parents)
        node_labels = result.labels[result.indexed_rows]
        self.linkage_ = cluster_linkage(voters.nodes.index, node_labels, result.parents)
        self._state = GraphState(
            X[result.indexed_rows],
            node_labels,
            result.vote_weights,
            result.index_params,
            result.threshold,
        )
        return self

    @partitionwise
    def predict(self, X: Any) -> np.ndarray:
        """Assign each row to a cluster by a weighted vote of its neighbours.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Dense features.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            Clusters, as in `labels_`. Under `allow_noise`, -1 for a row that fits none.
        """
        neighbors, state = self._search(X), self._state
        return predict_labels(
            neighbors, state.labels, state.vote_weights, state.threshold
        )

    @partitionwise
    def score_samples(self, X: Any) -> np.ndarray:
        """Measure how similar each row is to the training rows.

        The score is the mean cosine similarity with the row's ``min_size - 1`` nearest
        neighbours, or with all its neighbours if those are fewer. A training row is not
        its own neighbour, so it scores as a new one would.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Dense features.

        Returns
        -------
        scores : ndarray of shape (n_samples,)
            At most 1, and lower for a row that fits no cluster.
        """
        return self._search(X).density

    def cut(self, n_clusters: int) -> np.ndarray:
        """Label the training rows at a coarser level of the tree.

        Parameters
        ----------
        n_clusters : int
            From 1 to `n_clusters_`.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            Unions of clusters, the largest first. Noise keeps its -1.
        """
        check_is_fitted(self, "labels_")
        check_integer("n_clusters", n_clusters)
        if n_clusters > self.n_clusters_:
            raise ParameterError(
                f"The tree has {self.n_clusters_} clusters; got n_clusters="
                f"{n_clusters}. For more, fit with that number."
            )
        merged = map_labels(self.labels_, cut_linkage(self.linkage_, n_clusters))
        return pd.Index(labels_by_size(merged)).get_indexer(merged)

    def _search(self, X: Any) -> Neighbors:
        check_is_fitted(self, "labels_")
        X = check_dense(self, X, reset=False, dtype=FLOATS)
        state = self._state
        index = NeighborIndex(Vectors(state.features), state.index_params, self.n_jobs)
        with progress("Labelling", len(X), self.verbose, "row") as bar:
            return index.search(Vectors(X), bar)
