"""DeepFeatureClusterer: the clustering of pretrained features of Guan et al."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from sktextsem._core.base import keeps_index
from sktextsem._core.blocks import DaskBlocks
from sktextsem._core.columns import check_same_index
from sktextsem._core.documents import check_documents, is_documents
from sktextsem._core.hashing import digest_texts
from sktextsem._core.matrices import FLOATS, check_dense, check_matrix
from sktextsem._core.meta import check_subestimator, clone_with_seed, fit_labels
from sktextsem._core.parameters import (
    Seed,
    check_option,
    draw_seed,
)
from sktextsem._core.partitions import (
    count_rows,
    is_partitioned,
    list_partitions,
    maps_partitions,
    partitionwise,
)
from sktextsem._core.threads import count_threads
from sktextsem.cluster._deep_steps import (
    ClustererSpec,
    apply_step,
    drop_blanks,
    encode,
    encode_blocks,
    fit_step,
    normalize_nonzero,
    restore_blanks,
)
from sktextsem.cluster._mahalanobis import SAMPLE_SIZE, MahalanobisKMeans
from sktextsem.cluster._settings import check_n_rows
from sktextsem.encoders import (
    EncoderHolder,
    check_encoder,
    check_lengths,
    choose_encoder,
    make_encoder,
)

_DIGEST_SIZE = 16  # bytes, as in stored models


def _clusterer_has(*methods: str) -> Callable[[Any], bool]:
    def check(self: Any) -> bool:
        clusterer = getattr(self, "clusterer_", self.clusterer)
        return isinstance(clusterer, str) or any(hasattr(clusterer, m) for m in methods)

    return check


@maps_partitions
@keeps_index
class DeepFeatureClusterer(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, EncoderHolder
):
    """Cluster documents by their meaning: encode, normalise, reduce, cluster.

    Blank documents are skipped, and get the label -1. So do rows of features that
    are all zero, under either normalisation. The training documents are recognised
    later by their hashes, so they are not encoded again. To learn what the
    clusters are about, wrap this in :class:`TCREExplainer`. For many themes of unknown
    number, with names, use :class:`ThemeModel`.

    Parameters
    ----------
    n_clusters : int, "auto", list of int or None, default=None
        The number of clusters. None is 8 for a built-in `clusterer`, and leaves any
        other unchanged. "auto" chooses a number of broad clusters from 2 to 400,
        and warns if the choice is unclear. With ``clusterer="graph"`` it finds any
        number of fine clusters. A list gives the candidates to choose among.
    encoder : str, path, SentenceTransformer, transformer or None, default=None
        A model for :class:`PretrainedEncoder`, or any transformer, which
        runs on documents and on numbers alike. None is the English model for English
        documents, a multilingual one for others (see :doc:`/guide/languages`), and
        nothing for numbers.
    normalization : {"l2", "layer", None}, default="l2"
        Scale each row to unit length, or to zero mean and unit variance, or not at all.
    reducer : transformer or None, default=None
        Applied after normalisation, such as :class:`~sklearn.decomposition.PCA`.
    clusterer : {"mahalanobis", "graph", "kmeans"} or clusterer, default="mahalanobis"
        :class:`MahalanobisKMeans`, :class:`GraphClustering`, plain k-means, or any
        clusterer. The last has its own number of clusters, so `n_clusters` must be
        None with it.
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
        None if the number was given, or found by the graph.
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
    With the default encoder, ``DeepFeatureClusterer("auto").fit(texts)`` is enough.
    This example needs no download:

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
        n_clusters: Any = None,
        *,
        encoder: Any = None,
        normalization: str | None = "l2",
        reducer: Any = None,
        clusterer: BaseEstimator | str = "mahalanobis",
        n_jobs: int | None = None,
        random_state: Seed = None,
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
            Documents, or features that are already computed. They may be in a Dask
            bag, Series or array.
        y : array-like, default=None
            Not used, but a pandas index that differs from the documents' is refused.

        Returns
        -------
        self : DeepFeatureClusterer
            The fitted estimator.
        """
        self._check_parameters()
        if is_partitioned(X):
            return self._fit_partitions(X)
        given, X = X, self._check_input(X, reset=True)
        if self._takes_documents:
            check_same_index(X=given, y=y)
        n_rows = count_rows(X)
        rows, data = drop_blanks(X)
        check_n_rows(len(rows), self._clusterer_spec.min_rows)

        self.encoder_ = self._make_encoder(data)
        if self._takes_documents:
            check_lengths(self.encoder_, X)
        rows, features = normalize_nonzero(
            rows, fit_step(data, self.encoder_), self.normalization
        )
        check_n_rows(len(rows), self._clusterer_spec.min_rows)
        self.reducer_ = self._clone(self.reducer)
        features = fit_step(features, self.reducer_)
        self.clusterer_ = self._make_clusterer(features)

        # k-means has no n_jobs, and would leave OpenMP threads that hang after a fork.
        n_threads = count_threads(self.n_jobs) if self.clusterer == "kmeans" else None
        with threadpool_limits(n_threads, "openmp"):
            self._set_labels(fit_labels(self.clusterer_, features), rows, n_rows)
        self.features_ = restore_blanks(features, rows, n_rows)
        self._n_features_out = features.shape[1]
        self._remember([X[row] for row in rows] if self._takes_documents else [], rows)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit, and return the features that were clustered.

        Parameters
        ----------
        X : iterable of str, or array-like of shape (n_samples, n_features)
            As in `fit`.
        y : array-like, default=None
            As in `fit`.

        Returns
        -------
        features : ndarray of shape (n_samples, n_features_out)
            A copy of `features_`.
        """
        self.fit(X, y)
        return self.transform(X) if is_partitioned(X) else self.features_.copy()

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
        return restore_blanks(*self._features(X))

    @available_if(_clusterer_has("predict"))
    @partitionwise
    def predict(self, X: Any) -> np.ndarray:
        """Assign each document to a cluster.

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
        """Measure how well each document fits its cluster.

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
        """Return the features of non-blank rows, their positions, and len(X)."""
        check_is_fitted(self, "labels_")
        X = self._check_input(X, reset=False)
        if self._takes_documents:
            check_lengths(self.encoder_, X)
        n_rows = count_rows(X)
        parts, new = [], np.arange(n_rows)
        if len(self._digests):
            digests = digest_texts(X, _DIGEST_SIZE)
            matches = np.searchsorted(self._digests, digests) % len(self._digests)
            known = self._digests[matches] == digests
            if known.any():
                earlier = self._digest_rows[matches[known]]
                parts.append((new[known], self.features_[earlier]))
            X, new = [X[row] for row in new[~known]], new[~known]
        rows, features = encode(X, self.encoder_, self.normalization)
        if len(rows):
            parts.append((new[rows], apply_step(features, self.reducer_)))
        if not parts:
            is_sparse = sp.issparse(self.features_)
            nothing = np.zeros((0, self._n_features_out))
            return sp.csr_matrix(nothing) if is_sparse else nothing, rows, n_rows
        positions, blocks = zip(*parts)
        stack = sp.vstack if sp.issparse(blocks[0]) else np.vstack
        return stack(blocks), np.concatenate(positions), n_rows

    def _fit_partitions(self, X: Any) -> "DeepFeatureClusterer":
        """Fit the steps to samples, and the clusterer to blocks that Dask holds."""
        if not (
            self.clusterer == "mahalanobis"
            or isinstance(self.clusterer, MahalanobisKMeans)
        ):
            raise ValueError(
                f"Only MahalanobisKMeans fits Dask collections; got clusterer="
                f"{self.clusterer!r}. Fit that to a sample, and predict the collection."
            )
        seed = draw_seed(self.random_state)
        source = DaskBlocks(list_partitions(X))
        check_n_rows(source.n_rows, self._clusterer_spec.min_rows)
        sample = self._check_input(source.sample(SAMPLE_SIZE, seed), reset=True)
        self.encoder_ = self._make_encoder(sample)
        if self.encoder_ is not None:
            self.encoder_.fit(drop_blanks(sample)[1])

        self.reducer_ = self._clone(self.reducer)
        steps = self.encoder_, self.normalization, self.reducer_
        rows, blocks, sample = encode_blocks(
            source, *steps, self._clusterer_spec.min_rows, seed
        )
        self.clusterer_ = self._make_clusterer(sample).fit(blocks.as_array(sample))
        self._set_labels(self.clusterer_.labels_, rows, source.n_rows)
        self.features_, self._n_features_out = None, sample.shape[1]
        self._remember([], rows)
        return self

    @property
    def _clusterer_spec(self) -> ClustererSpec:
        return ClustererSpec(self.clusterer, self.n_clusters)

    def _check_parameters(self) -> None:
        self._clusterer_spec.check()
        check_encoder(self.encoder)
        check_option("normalization", self.normalization, ["l2", "layer", None])
        if self.reducer is not None:
            check_subestimator(
                "reducer", self.reducer, ("transform",), "a transformer or None"
            )
        count_threads(self.n_jobs)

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

    def _clone(self, step: BaseEstimator | None) -> Any:
        return None if step is None else clone_with_seed(step, self.random_state)

    def _make_encoder(self, X: Any) -> Any:
        if self.encoder is None and not self._takes_documents:
            return None
        encoder = choose_encoder(self.encoder, X, self.verbose)
        return make_encoder(encoder, self.n_jobs, self.random_state, self.verbose)

    def _make_clusterer(self, features: Any) -> Any:
        made = self._clusterer_spec.build(features, self.n_jobs, self.verbose)
        clusterer, self.n_clusters_scores_ = made
        return self._clone(clusterer)

    def _remember(self, documents: list[str], rows: np.ndarray) -> None:
        """Store the hash of each distinct document, and its row in `features_`."""
        digests = digest_texts(documents, _DIGEST_SIZE)
        self._digests, first = np.unique(digests, return_index=True)
        self._digest_rows = rows[first]

    def _set_labels(self, labels: Any, rows: np.ndarray, n_rows: int) -> None:
        self.labels_ = np.full(n_rows, -1)
        self.labels_[rows] = np.maximum(labels, -1)
        self.n_clusters_ = len(np.unique(self.labels_[self.labels_ >= 0]))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        given = (self.encoder, self.reducer, self.clusterer)
        first = next((s for s in given if hasattr(s, "__sklearn_tags__")), None)
        if first is not None:
            tags.input_tags.sparse = get_tags(first).input_tags.sparse
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
