"""Encode, normalise, reduce, cluster."""

from collections.abc import Callable
from hashlib import blake2b
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.cluster import KMeans
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from sktextsem._core.base import Estimator
from sktextsem._core.documents import check_documents, is_documents
from sktextsem._core.matrices import check_dense, check_matrix
from sktextsem._core.parameters import (
    ParameterError,
    check_integer,
    check_option,
    draw_seed,
)
from sktextsem._core.partitions import is_partitioned, partitions_of, partitionwise
from sktextsem._core.parts import check_part, cluster_labels, fresh
from sktextsem._core.threads import count_threads
from sktextsem.cluster._blocks import DaskBlocks, count_rows
from sktextsem.cluster._mahalanobis import SAMPLE_SIZE, MahalanobisKMeans, check_enough
from sktextsem.cluster._selection import score_candidates
from sktextsem.cluster._stages import (
    FLOATS,
    apply_stage,
    encode,
    fit_stage,
    normalized,
    scattered,
    select,
    without_blanks,
)

_DEFAULT_N_CLUSTERS = 8


def _clusterer_has(*methods: str) -> Callable[[Any], bool]:
    def check(self: Any) -> bool:
        clusterer = getattr(self, "clusterer_", self.clusterer)
        return isinstance(clusterer, str) or any(hasattr(clusterer, m) for m in methods)

    return check


class DeepFeatureClusterer(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, Estimator
):
    """Cluster documents by their meaning: encode, normalise, reduce, cluster.

    Blank documents take no part, and get the label -1. So do rows of features that
    are all zero, under either normalisation. The training documents are recognised
    later by their digests, so that nothing encodes them twice. To learn what the
    clusters are about, wrap this in :class:`TCREExplainer`.

    Parameters
    ----------
    n_clusters : int, "auto" or list of int, default=8
        The number of clusters. "auto" chooses it without labels, from 2 to 50, and
        a list chooses among its members.
    encoder : str, transformer or None, default=None
        A model's name for :class:`PretrainedEncoder`, or any transformer, which
        runs on documents and on numbers alike. None is the default
        :class:`PretrainedEncoder` for documents, and nothing for numbers.
    normalization : {"l2", "layer", None}, default="l2"
        Give each row unit length; or zero mean and unit variance; or leave it.
    reducer : transformer or None, default=None
        Applied after normalisation, such as :class:`~sklearn.decomposition.PCA`.
    clusterer : {"mahalanobis", "kmeans"} or clusterer, default="mahalanobis"
        :class:`MahalanobisKMeans`, plain k-means, or any clusterer. The last has
        its own number of clusters, so `n_clusters` must be left alone.
    n_jobs : int or None, default=None
        Threads for the encoder and clusterer that this estimator makes itself.
    random_state : int, RandomState instance or None, default=None
        Seeds every step that has no seed of its own.
    verbose : bool, default=False
        Show progress.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The cluster of each document; -1 for blanks and for the clusterer's noise.
    n_clusters_ : int
        The number of clusters that were found.
    n_clusters_scores_ : pandas.Series or None
        The score of each candidate, by number of clusters; the highest was chosen.
        None if the number was given.
    features_ : ndarray of shape (n_samples, n_features_out) or None
        What was clustered, with zeros for blanks. None after a fit on Dask input.
    encoder_, reducer_ : transformer or None
        The fitted steps.
    clusterer_ : clusterer
        Fitted to the rows that are not blank.
    n_features_in_ : int
        The number of columns seen in `fit`, if X was numbers.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X had any.

    Examples
    --------
    With the default encoder, ``DeepFeatureClusterer("auto").fit(texts)`` is all.
    This needs no download:

    >>> from sklearn.feature_extraction.text import TfidfVectorizer
    >>> from sktextsem import DeepFeatureClusterer
    >>> texts = ["green tea", "black tea", "tea pot", "", "night bus", "bus stop"]
    >>> model = DeepFeatureClusterer(
    ...     2, encoder=TfidfVectorizer(), clusterer="kmeans", random_state=0
    ... ).fit(texts)
    >>> int(model.labels_[3])
    -1
    >>> bool(model.predict(["iced tea"])[0] == model.labels_[0])
    True
    """

    __theme_family__ = "encoded clusters"

    def __init__(
        self,
        n_clusters: Any = _DEFAULT_N_CLUSTERS,
        *,
        encoder: Any = None,
        normalization: str | None = "l2",
        reducer: Any = None,
        clusterer: Any = "mahalanobis",
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.encoder = encoder
        self.normalization = normalization
        self.reducer = reducer
        self.clusterer = clusterer
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> "DeepFeatureClusterer":
        """Fit every step.

        Parameters
        ----------
        X : iterable of str, or array-like of shape (n_samples, n_features)
            Documents, or features that are already computed; here, or in a Dask
            bag, Series or array.
        y : None
            Ignored.

        Returns
        -------
        self : DeepFeatureClusterer
            The fitted estimator.
        """
        self._check_parameters()
        if is_partitioned(X):
            return self._fit_partitions(X)
        X = self._check_input(X, reset=True)
        n_rows = count_rows(X)
        rows, data = without_blanks(X)
        check_enough(len(rows), self._fewest_clusters())

        self.encoder_ = self._make_encoder()
        self._check_lengths(X)
        rows, features = normalized(
            rows, fit_stage(data, self.encoder_), self.normalization
        )
        check_enough(len(rows), self._fewest_clusters())
        self.reducer_ = self._fresh(self.reducer)
        features = fit_stage(features, self.reducer_)
        self.clusterer_ = self._make_clusterer(features)

        # k-means has no n_jobs, and would leave OpenMP threads that hang after a fork.
        n_threads = count_threads(self.n_jobs) if self.clusterer == "kmeans" else None
        with threadpool_limits(n_threads, "openmp"):
            self._set_labels(cluster_labels(self.clusterer_, features), rows, n_rows)
        self.features_ = scattered(features, rows, n_rows)
        self._n_features_out = features.shape[1]
        self._remember(select(X, rows) if self._takes_documents else [], rows)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit, and give the features that were clustered.

        Parameters
        ----------
        X : iterable of str, or array-like of shape (n_samples, n_features)
            As in `fit`.
        y : None
            Ignored.

        Returns
        -------
        features : ndarray of shape (n_samples, n_features_out)
            A copy of `features_`.
        """
        self.fit(X)
        return self.transform(X) if is_partitioned(X) else self.features_.copy()

    @partitionwise
    def transform(self, X: Any) -> Any:
        """Encode, normalise and reduce.

        Parameters
        ----------
        X : iterable of str, or array-like of shape (n_samples, n_features)
            Of the kind that `fit` took.

        Returns
        -------
        features : ndarray of shape (n_samples, n_features_out)
            Features like `features_`, with zeros for blanks.
        """
        return scattered(*self._features(X))

    @available_if(_clusterer_has("predict"))
    @partitionwise
    def predict(self, X: Any) -> np.ndarray:
        """Give each document the nearest cluster.

        Parameters
        ----------
        X : iterable of str, or array-like of shape (n_samples, n_features)
            Of the kind that `fit` took.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            Clusters, numbered as in `labels_`; -1 for blanks.
        """
        features, rows, n_rows = self._features(X)
        labels = np.full(n_rows, -1)
        if len(rows):
            labels[rows] = self.clusterer_.predict(features)
        return labels

    @available_if(_clusterer_has("score_samples", "transform"))
    @partitionwise
    def score_samples(self, X: Any) -> np.ndarray:
        """Tell how well each document fits its cluster.

        This is the clusterer's own score, or else minus the distance to the nearest
        centre. Compare new documents with each other or with held-out ones: the
        training documents shaped the clusters, and score a little higher.

        Parameters
        ----------
        X : iterable of str, or array-like of shape (n_samples, n_features)
            Of the kind that `fit` took.

        Returns
        -------
        scores : ndarray of shape (n_samples,)
            Lower for a document that fits no cluster; minus infinity for blanks.
        """
        features, rows, n_rows = self._features(X)
        scores = np.full(n_rows, -np.inf)
        if len(rows) and hasattr(self.clusterer_, "score_samples"):
            scores[rows] = self.clusterer_.score_samples(features)
        elif len(rows):
            scores[rows] = -np.asarray(self.clusterer_.transform(features)).min(axis=1)
        return scores

    def _features(self, X: Any) -> tuple[Any, np.ndarray, int]:
        """Give the features of the rows that are not blank, those rows, and all."""
        check_is_fitted(self, "labels_")
        X = self._check_input(X, reset=False)
        self._check_lengths(X)
        n_rows = count_rows(X)
        parts, new = [], np.arange(n_rows)
        if len(self._digests):
            digests = _digests(X)
            at = np.searchsorted(self._digests, digests) % len(self._digests)
            known = self._digests[at] == digests
            if known.any():
                parts.append((new[known], self.features_[self._digest_rows[at[known]]]))
            X, new = select(X, new[~known]), new[~known]
        rows, features = encode(X, self.encoder_, self.normalization)
        if len(rows):
            parts.append((new[rows], apply_stage(features, self.reducer_)))
        if not parts:
            is_sparse = sp.issparse(self.features_)
            nothing = np.zeros((0, self._n_features_out))
            return sp.csr_matrix(nothing) if is_sparse else nothing, rows, n_rows
        positions, blocks = zip(*parts)
        stack = sp.vstack if sp.issparse(blocks[0]) else np.vstack
        return stack(blocks), np.concatenate(positions), n_rows

    def _fit_partitions(self, X: Any) -> "DeepFeatureClusterer":
        """Fit the steps to samples, and the clusterer to blocks that Dask holds."""
        import dask

        if not (
            self.clusterer == "mahalanobis"
            or isinstance(self.clusterer, MahalanobisKMeans)
        ):
            raise ValueError(
                f"Only MahalanobisKMeans fits Dask collections; got clusterer="
                f"{self.clusterer!r}. Fit that to a sample, and predict the collection."
            )
        seed = draw_seed(self.random_state)
        source = DaskBlocks(partitions_of(X))
        check_enough(source.n_rows, self._fewest_clusters())
        sample = self._check_input(source.sample(SAMPLE_SIZE, seed), reset=True)
        self.encoder_ = self._make_encoder()
        if self.encoder_ is not None:
            self.encoder_.fit(without_blanks(sample)[1])

        pairs = dask.persist(*source.lazily(encode, self.encoder_, self.normalization))
        blocks = DaskBlocks([pair[1] for pair in pairs])
        check_enough(blocks.n_rows, self._fewest_clusters())
        sample = blocks.sample(SAMPLE_SIZE, seed)
        self.reducer_ = self._fresh(self.reducer)
        if self.reducer_ is not None:
            sample = fit_stage(sample, self.reducer_)
            blocks = DaskBlocks(blocks.lazily(apply_stage, self.reducer_))
        sample = check_dense(None, sample, reset=True, dtype=FLOATS)
        self.clusterer_ = self._make_clusterer(sample).fit(blocks.as_array(sample))

        positions = dask.compute(*(pair[0] for pair in pairs))
        rows = np.concatenate([*map(np.add, positions, source.starts)])
        self._set_labels(self.clusterer_.labels_, rows, source.n_rows)
        self.features_, self._n_features_out = None, sample.shape[1]
        self._remember([], rows)
        return self

    def _remember(self, documents: list[str], rows: np.ndarray) -> None:
        """Keep sorted digests of the documents, and the row of `features_` of each."""
        self._digests, first = np.unique(_digests(documents), return_index=True)
        self._digest_rows = rows[first]

    def _check_parameters(self) -> None:
        if (candidates := self._candidates()) is None:
            check_integer("n_clusters", self.n_clusters, also=["auto"])
        elif not candidates:
            raise ParameterError("n_clusters must not be an empty list.")
        for candidate in candidates or []:
            check_integer("Each candidate in n_clusters", candidate)
        if not (self.encoder is None or isinstance(self.encoder, str)):
            wanted = "a model's name, a transformer or None"
            check_part("encoder", self.encoder, ("transform",), wanted)
        check_option("normalization", self.normalization, ["l2", "layer", None])
        if self.reducer is not None:
            check_part("reducer", self.reducer, ("transform",), "a transformer or None")
        count_threads(self.n_jobs)
        if isinstance(self.clusterer, str):
            check_option("clusterer", self.clusterer, ["mahalanobis", "kmeans"])
            return
        wanted = "'mahalanobis', 'kmeans' or a clusterer"
        check_part("clusterer", self.clusterer, ("fit_predict", "predict"), wanted)
        if candidates or self.n_clusters != _DEFAULT_N_CLUSTERS:
            raise ParameterError(
                f"n_clusters={self.n_clusters!r} has no effect beside clusterer="
                f"{self.clusterer!r}, which is used as given. Set the number of "
                "clusters on that clusterer."
            )

    def _candidates(self) -> list[int] | None:
        is_list = isinstance(self.n_clusters, list | tuple | range | np.ndarray)
        return list(self.n_clusters) if is_list else None

    def _fewest_clusters(self) -> int:
        if isinstance(self.n_clusters, str) or not isinstance(self.clusterer, str):
            return 1
        return min(self._candidates() or [self.n_clusters])

    def _check_input(self, X: Any, *, reset: bool) -> Any:
        is_text = is_documents(X) or isinstance(self.encoder, str)
        if reset:
            self._takes_documents = is_text
        elif is_text and not self._takes_documents:
            raise ValueError(
                "DeepFeatureClusterer was fitted on numbers, and got documents. "
                "Encode them as the training features were encoded."
            )
        if self._takes_documents:
            if reset:
                self.__dict__.pop("n_features_in_", None)
                self.__dict__.pop("feature_names_in_", None)
            return check_documents(X)
        check = check_matrix if get_tags(self).input_tags.sparse else check_dense
        return check(self, X, reset=reset, dtype=FLOATS)

    def _check_lengths(self, X: Any) -> None:
        """Refuse too long a text now, while it still has the caller's position."""
        if self._takes_documents and hasattr(self.encoder_, "_max_characters"):
            self.encoder_._count(X)

    def _fresh(self, part: Any) -> Any:
        return None if part is None else fresh(part, self.random_state)

    def _make_encoder(self) -> Any:
        if self.encoder is None and not self._takes_documents:
            return None
        if not (self.encoder is None or isinstance(self.encoder, str)):
            return self._fresh(self.encoder)
        from sktextsem.encoders import PretrainedEncoder

        encoder = PretrainedEncoder(n_jobs=self.n_jobs, verbose=self.verbose)
        return (
            encoder if self.encoder is None else encoder.set_params(model=self.encoder)
        )

    def _make_clusterer(self, features: Any) -> Any:
        """Make the unfitted clusterer, choosing its size from the features if asked."""
        self.n_clusters_scores_ = None
        if not isinstance(self.clusterer, str):
            return self._fresh(self.clusterer)
        n_clusters, candidates = self.n_clusters, self._candidates()
        if candidates or n_clusters == "auto":
            seed = draw_seed(self.random_state)
            scores = score_candidates(features, candidates, seed, self.verbose)
            self.n_clusters_scores_ = scores
            n_clusters = int(scores.fillna(-1).idxmax())
        if self.clusterer == "kmeans":
            return self._fresh(KMeans(n_clusters, n_init=10))
        options: dict[str, Any] = {"n_jobs": self.n_jobs, "verbose": self.verbose}
        return self._fresh(MahalanobisKMeans(n_clusters, **options))

    def _set_labels(self, labels: Any, rows: np.ndarray, n_rows: int) -> None:
        self.labels_ = np.full(n_rows, -1)
        self.labels_[rows] = np.maximum(labels, -1)
        self.n_clusters_ = len(np.unique(self.labels_[self.labels_ >= 0]))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        given = (self.encoder, self.reducer, self.clusterer)
        first = next((s for s in given if hasattr(s, "__sklearn_tags__")), None)
        if first is not None:
            tags.input_tags.sparse = get_tags(first).input_tags.sparse
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _digests(documents: list[str]) -> np.ndarray:
    hashes = [
        blake2b(document.encode("utf-8", "surrogatepass"), digest_size=16).digest()
        for document in documents
    ]
    return np.array(hashes, dtype="S16")
