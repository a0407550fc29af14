"""The Dirichlet multinomial mixture, by collapsed Gibbs sampling."""

import math
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from sktextsem._core.base import Estimator
from sktextsem._core.jit import kernel
from sktextsem._core.limits import check_fits
from sktextsem._core.matrices import check_counts, csr_arrays, drop_unused_columns
from sktextsem._core.parameters import Seed, check_integer, check_number, draw_seed
from sktextsem._core.partitions import maps_partitions, partitionwise
from sktextsem._core.progress import progress
from sktextsem._core.random import random_bits, uniform, weighted_choice
from sktextsem._core.threads import count_threads, row_ranges, thread_map
from sktextsem.topics._priors import check_prior_range
from sktextsem.topics._tokens import check_has_words, check_token_limit

# The work of one kernel call, as non-zeros of X times clusters.
_CHUNK_SIZE = 2**21
# For a word count up to this value, the rising factorial is computed as a product. For
# larger counts it is computed with lgamma.
_MAX_DIRECT_COUNT = 8
# Each factor lies between 1e-10 and 1e20. So while a running product is between 1 /
# _MAX_PRODUCT and _MAX_PRODUCT, it can be multiplied by the factors of one more word
# without overflow or underflow.
_MAX_PRODUCT = 1e100


@maps_partitions
class GSDMM(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, Estimator):
    """Cluster short texts with a Dirichlet multinomial mixture.

    All words of a document come from one cluster, and a word may repeat. Clusters that
    are not needed become empty, so the model finds the number of clusters itself. For
    longer documents, which mix subjects, see :class:`CollapsedGibbsLDA`.

    Parameters
    ----------
    max_clusters : int, default=50
        The maximum number of clusters.
    cluster_prior : float, default=0.1
        The Dirichlet prior on the clusters' sizes. Larger values make a document more
        likely to join an empty cluster.
    cluster_word_prior : float, default=0.1
        The Dirichlet prior on a cluster's words. Larger values give fewer clusters.
    max_iter : int, default=30
        The number of sweeps over all documents. There is no early stopping.
    n_jobs : int, default=None
        The number of threads for `transform` and `predict`. `fit` uses one thread.
    random_state : int, RandomState or None, default=None
        Seeds the sampler.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    labels_ : ndarray of shape (n_documents,)
        Each document's cluster after the last sweep, or -1 for an empty document.
        Clusters are numbered from 0, largest first.
    n_clusters_ : int
        The number of clusters that hold a document.
    cluster_sizes_ : ndarray of shape (n_clusters_,)
        The number of documents in each cluster.
    components_ : ndarray of shape (n_clusters_, n_features)
        Pseudo-counts: each word's count in each cluster, plus the prior.
    weights_ : ndarray of shape (n_clusters_,)
        Each cluster's probability before a document's words are seen.
    n_iter_ : int
        The number of sweeps run.
    n_features_in_ : int
        The size of the vocabulary.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The words, if X had string column names.

    See Also
    --------
    CollapsedGibbsLDA : Several topics for each document.
    DeepFeatureClusterer : Clusters by meaning, where texts share few words.

    Notes
    -----
    X may have at most 2,147,483,647 tokens, and the priors must lie between 1e-10 and
    1e10.

    References
    ----------
    Yin and Wang (2014), "A Dirichlet multinomial mixture model-based approach for
    short text clustering".

    Examples
    --------
    >>> from sktextsem import GSDMM
    >>> X = [[9, 8, 0, 0], [8, 9, 0, 0], [9, 9, 0, 0], [0, 0, 9, 8], [0, 0, 8, 9]]
    >>> model = GSDMM(max_clusters=4, random_state=0).fit(X)
    >>> model.labels_
    array([0, 0, 0, 1, 1])
    >>> model.predict([[0, 0, 1, 2], [0, 0, 0, 0]])
    array([ 1, -1])
    """

    __theme_family__ = "topics"

    def __init__(
        self,
        max_clusters: int = 50,
        *,
        cluster_prior: float = 0.1,
        cluster_word_prior: float = 0.1,
        max_iter: int = 30,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.max_clusters = max_clusters
        self.cluster_prior = cluster_prior
        self.cluster_word_prior = cluster_word_prior
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> "GSDMM":
        """Cluster the documents.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_documents, n_features)
            Word counts.
        y : None
            Ignored.

        Returns
        -------
        self
        """
        self._check_parameters()
        X = check_counts(self, X, reset=True)
        check_has_words(X.nnz)
        check_token_limit(X.data.sum(), "GSDMM")
        check_fits(
            24 * int(self.max_clusters) * (X.shape[1] + 2),
            f"Fitting {self.max_clusters:,} clusters of {X.shape[1]:,} words",
            "Lower max_clusters, or use a smaller vocabulary.",
        )
        labels, sizes, word_counts = sample_partition(
            X,
            int(self.max_clusters),
            float(self.cluster_prior),
            float(self.cluster_word_prior),
            self.max_iter,
            draw_seed(self.random_state),
            self.verbose,
        )
        kept = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        # The extra last element maps the label -1 to itself.
        ids = np.full(len(sizes) + 1, -1)
        ids[kept] = np.arange(len(kept))
        self.labels_, self.n_clusters_ = ids[labels], len(kept)
        self.cluster_sizes_ = sizes[kept]
        weights = self.cluster_sizes_ + float(self.cluster_prior)
        self.weights_ = weights / weights.sum()
        self.components_ = word_counts.T[kept] + float(self.cluster_word_prior)
        self.n_iter_ = int(self.max_iter)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Compute each document's probability of belonging to each cluster.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_documents, n_features)
            Word counts.

        Returns
        -------
        ndarray of shape (n_documents, n_clusters_)
            Rows that sum to one. An empty document gets `weights_`.
        """
        check_is_fitted(self)
        return self._memberships(check_counts(self, X, reset=False))

    @partitionwise
    def predict(self, X: Any) -> np.ndarray:
        """Predict each document's most probable cluster.

        On the training documents this can differ from `labels_`, which is a random draw
        from the posterior.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_documents, n_features)
            Word counts.

        Returns
        -------
        ndarray of shape (n_documents,)
            The clusters, with -1 for an empty document.
        """
        check_is_fitted(self)
        X = check_counts(self, X, reset=False)
        return np.where(np.diff(X.indptr) > 0, self._memberships(X).argmax(axis=1), -1)

    def _memberships(self, X: sp.csr_matrix) -> np.ndarray:
        check_fits(
            8 * X.shape[0] * self.n_clusters_,
            f"Assigning {X.shape[0]:,} documents to {self.n_clusters_:,} clusters",
            "Transform the documents in batches.",
        )
        columns, X = drop_unused_columns(X)
        rows = csr_arrays(X)
        pseudo_counts = np.ascontiguousarray(self.components_.T[columns])
        masses = np.array(self.components_.sum(axis=1))
        memberships = np.tile(np.log(self.weights_), (X.shape[0], 1))

        def fill(span: tuple[int, int]) -> None:
            fill_memberships(*rows, *span, pseudo_counts, masses, memberships)

        with thread_map(self.n_jobs) as run:
            run(fill, row_ranges(rows.indptr, _CHUNK_SIZE / self.n_clusters_))
        return memberships

    def _check_parameters(self) -> None:
        check_integer("max_clusters", self.max_clusters)
        check_integer("max_iter", self.max_iter)
        count_threads(self.n_jobs)
        for name in "cluster_prior", "cluster_word_prior":
            check_number(name, getattr(self, name), positive=True)
            check_prior_range(name, getattr(self, name))

    @property
    def _n_features_out(self) -> int:
        return self.n_clusters_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "components_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float64"]
        return tags


def sample_partition(
    X: sp.csr_matrix,
    n_clusters: int,
    cluster_prior: float,
    word_prior: float,
    n_sweeps: int,
    seed: int,
    verbose: Any = False,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Run the chain, and return its final labels, cluster sizes and word counts.

    An extra first sweep assigns the documents to clusters at random.
    """
    rows = csr_arrays(X)
    labels = np.full(X.shape[0], -1, np.int64)
    sizes, totals = np.zeros(n_clusters, np.int64), np.zeros(n_clusters)
    word_counts = np.zeros((X.shape[1], n_clusters))
    state = labels, sizes, word_counts, totals, cluster_prior, word_prior
    spans = row_ranges(rows.indptr, _CHUNK_SIZE / n_clusters)
    with progress("Gibbs sampling", n_sweeps, verbose, unit="sweep") as bar:
        for sweep in range(n_sweeps + 1):
            for span in spans:
                sample_documents(
                    *rows, *span, *state, random_bits(seed, sweep), not sweep
                )
            bar.update(sweep > 0)
    return labels, sizes, word_counts


@kernel
def _add_log_likelihoods(
    words: np.ndarray,
    counts: np.ndarray,
    word_counts: np.ndarray,
    word_prior: float,
    masses: np.ndarray,
    logs: np.ndarray,
    products: np.ndarray,
) -> None:
    """Add the log-probability of a document's words in each cluster to `logs`.

    A word's pseudo-count in a cluster is ``word_counts[word] + word_prior``, and
    `masses` has each cluster's sum of pseudo-counts. Each token is scored as if the
    document's earlier tokens had been added to the cluster. `products` is scratch
    space.
    """
    n_clusters = len(logs)
    products[:] = 1.0
    length = 0.0
    for j in range(len(words)):
        word, count = words[j], counts[j]
        length += count
        if count > _MAX_DIRECT_COUNT:
            for k in range(n_clusters):
                pseudo_count = word_counts[word, k] + word_prior
                logs[k] += math.lgamma(pseudo_count + count) - math.lgamma(pseudo_count)
            continue
        for repeat in range(int(count)):
            for k in range(n_clusters):
                products[k] *= word_counts[word, k] + word_prior + repeat
        may_overflow = False
        for k in range(n_clusters):
            may_overflow |= (products[k] > _MAX_PRODUCT) | (
                products[k] < 1 / _MAX_PRODUCT
            )
        if may_overflow:
            for k in range(n_clusters):
                logs[k] += math.log(products[k])
                products[k] = 1.0
    for k in range(n_clusters):
        logs[k] += math.log(products[k])
        logs[k] += math.lgamma(masses[k]) - math.lgamma(masses[k] + length)


@kernel
def _softmax(logs: np.ndarray) -> None:
    """Turn log-weights into probabilities, in place."""
    largest, total = -np.inf, 0.0
    for k in range(len(logs)):
        largest = max(largest, logs[k])
    for k in range(len(logs)):
        logs[k] = math.exp(logs[k] - largest)
        total += logs[k]
    for k in range(len(logs)):
        logs[k] /= total


@kernel
def sample_documents(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    start: int,
    stop: int,
    labels: np.ndarray,
    sizes: np.ndarray,
    word_counts: np.ndarray,
    totals: np.ndarray,
    cluster_prior: float,
    word_prior: float,
    key: int,
    at_random: bool,
) -> None:
    """Resample the cluster of each document from `start` to `stop`.

    Changes `labels`, and keeps `sizes`, `word_counts` and `totals` consistent with
    them. A document labelled -1 is not in the counts, and an empty document keeps that
    label. With `at_random`, the clusters are drawn uniformly.
    """
    n_clusters = len(sizes)
    logs, products = np.empty(n_clusters), np.empty(n_clusters)
    masses = np.empty(n_clusters)
    prior_mass = len(word_counts) * word_prior
    for row in range(start, stop):
        words = indices[indptr[row] : indptr[row + 1]]
        counts = data[indptr[row] : indptr[row + 1]]
        if len(words) == 0:
            continue
        if labels[row] >= 0:
            _update_counts(words, counts, labels[row], -1, sizes, word_counts, totals)
        # The random number is indexed by the row's position in `data`, not by its row
        # number, so that empty rows do not change the other rows' draws.
        fraction = uniform(key, indptr[row])
        if at_random:
            labels[row] = int(fraction * n_clusters)
        else:
            for k in range(n_clusters):
                logs[k] = math.log(sizes[k] + cluster_prior)
                masses[k] = totals[k] + prior_mass
            _add_log_likelihoods(
                words, counts, word_counts, word_prior, masses, logs, products
            )
            _softmax(logs)
            labels[row] = weighted_choice(logs, fraction)
        _update_counts(words, counts, labels[row], 1, sizes, word_counts, totals)


@kernel(inline="always")
def _update_counts(
    words: np.ndarray,
    counts: np.ndarray,
    cluster: int,
    sign: int,
    sizes: np.ndarray,
    word_counts: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Add a document to a cluster's counts, or with ``sign=-1`` remove it."""
    sizes[cluster] += sign
    for j in range(len(words)):
        word_counts[words[j], cluster] += sign * counts[j]
        totals[cluster] += sign * counts[j]


@kernel
def fill_memberships(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    start: int,
    stop: int,
    pseudo_counts: np.ndarray,
    masses: np.ndarray,
    memberships: np.ndarray,
) -> None:
    """Turn some rows of `memberships` from log-priors into posterior probabilities."""
    products = np.empty(len(masses))
    for row in range(start, stop):
        words = indices[indptr[row] : indptr[row + 1]]
        counts = data[indptr[row] : indptr[row + 1]]
        logs = memberships[row]
        _add_log_likelihoods(words, counts, pseudo_counts, 0.0, masses, logs, products)
        _softmax(logs)
