"""Latent Dirichlet allocation by collapsed Gibbs sampling."""

import math
import os
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from sktextsem._core.base import Estimator
from sktextsem._core.hashing import digest
from sktextsem._core.limits import check_fits, check_limit
from sktextsem._core.matrices import check_counts
from sktextsem._core.parameters import (
    ParameterError,
    Seed,
    check_integer,
    draw_seed,
)
from sktextsem._core.partitions import (
    compute_blocks,
    is_partitioned,
    list_partitions,
    map_blocks,
    maps_partitions,
    partitionwise,
)
from sktextsem._core.threads import count_threads
from sktextsem._core.weights import check_same_words
from sktextsem._core.workers import current_client
from sktextsem.topics._chain import (
    MAX_BLOCKS,
    MAX_TOPICS,
    Chain,
    LocalSource,
    TokenSource,
    uses_dense_sampler,
)
from sktextsem.topics._checkpoint import Checkpoint
from sktextsem.topics._distributed import (
    distribute,
    gather,
)
from sktextsem.topics._estimates import CountSums, PseudoCounts, mean_proportions
from sktextsem.topics._fold_in import (
    Topics,
    completion_sums,
    dominant_topics,
    fold_in,
    per_token,
)
from sktextsem.topics._gibbs import FitState, Schedule, run_chain, warn_if_not_converged
from sktextsem.topics._priors import (
    DOC_PRIOR_START,
    WORD_PRIOR_START,
    Priors,
    check_prior,
)
from sktextsem.topics._tokens import (
    Vocabulary,
    check_has_words,
    expand_counts,
    partition_words,
)

# An estimate with up to this many cells is stored as a dense array by `fit`. A larger
# one stays sparse until its attribute is first read.
_MAX_EAGER_CELLS = 2**20


@maps_partitions
class CollapsedGibbsLDA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """Latent Dirichlet allocation, fitted by collapsed Gibbs sampling.

    Each topic is a distribution over words, and each document a mixture of topics.
    For texts of a sentence or two, which have one subject each, see :class:`GSDMM`.

    Parameters
    ----------
    n_components : int, default=10
        The number of topics, at most 65,535.
    doc_topic_prior : "auto", float or array of shape (n_components,), default="auto"
        The Dirichlet prior on a document's proportions. "auto" learns a value for
        each topic. A number is a fixed value for every topic.
    topic_word_prior : "auto", float or array, default="auto"
        The Dirichlet prior on a topic's words. "auto" learns one value for all words,
        and a number is a fixed value for all words. An array of shape (n_features,) has
        a value for each word. An array of shape (n_components, n_features) seeds the
        topics; :func:`~sktextsem.topics.seed_prior` builds such an array from lists of
        words.
    max_iter : int, default=1000
        The number of sweeps over all tokens. There is no early stopping.
    burn_in : int, default=None
        The number of initial sweeps that are left out of the estimates. None means half
        of `max_iter`.
    n_blocks : "auto" or int, default="auto"
        The number of parts, at most 256, into which the documents and the words are
        each split. It is also the largest number of threads that can sample at once. 1
        gives exact Gibbs sampling. With more parts, each thread sees the other threads'
        changes to the topics' token totals only after a delay. "auto" depends on the
        number of tokens, and is 1 below 200,000. On a Dask cluster this parameter is
        ignored, and the array's row blocks are used.
    checkpoint : str or path, default=None
        A file in which `fit` saves its state, and from which it resumes if the file
        exists. The result is that of an uninterrupted run. A file made from other
        data or settings is refused. The file is kept when the fit ends.
    checkpoint_every : int, default=100
        The number of sweeps between saves of the checkpoint.
    n_jobs : int, default=None
        The number of threads. It does not change the result.
    random_state : int, RandomState or None, default=None
        Seeds the sampler. `transform`, `predict` and `score` are deterministic.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        Pseudo-counts: the prior, plus how often each word is assigned to each topic,
        averaged over the sweeps in `trace_` that follow burn-in.
    topic_word_ : ndarray of shape (n_components, n_features)
        `components_`, with rows that sum to one.
    doc_topic_ : ndarray of shape (n_documents, n_components)
        The training documents' topic proportions, averaged over the same sweeps as
        `components_`. They are close to ``transform(X)``. After `partial_fit` they
        cover only the last batch. None after a fit on a Dask cluster.
    doc_topic_prior_ : ndarray of shape (n_components,)
        The prior on proportions, as given or learned.
    topic_word_prior_ : float or ndarray
        The prior on words, as given or learned.
    trace_ : DataFrame
        A row for every tenth sweep (more often in runs under 200 sweeps), and for the
        last sweep. The columns are `sweep`, `log_likelihood` (of the words and their
        topic assignments) and `word_log_likelihood` (of the words given the
        assignments). After `partial_fit` it covers only the last batch.
    burn_in_ : int
        The number of initial sweeps that were left out of the estimates.
    n_blocks_ : int
        The number of parts that `n_blocks` resolved to. On a Dask cluster, the number
        of row blocks that have tokens.
    n_iter_ : int
        The number of sweeps run.
    n_features_in_ : int
        The size of the vocabulary.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The words, if X had string column names.

    See Also
    --------
    GSDMM : One topic for each document.
    sktextsem.inspection.top_words : The words of each topic.

    Notes
    -----
    X may have at most 2,147,483,647 tokens, and the priors must lie between 1e-10 and
    1e10.

    A large model stores only its non-zero counts. The dense arrays `components_`,
    `topic_word_` and `doc_topic_` are then built when they are first read, and cached.
    None of the methods needs them.

    References
    ----------
    Griffiths and Steyvers (2004), "Finding scientific topics".

    Examples
    --------
    >>> from sktextsem import CollapsedGibbsLDA
    >>> X = [[9, 7, 0, 0], [8, 8, 0, 0], [0, 0, 9, 6], [0, 0, 7, 9]]
    >>> lda = CollapsedGibbsLDA(2, doc_topic_prior=0.1, random_state=0).fit(X)
    >>> first, second, third = lda.predict([[3, 2, 0, 0], [1, 4, 0, 0], [0, 0, 2, 2]])
    >>> print(first == second, first == third)
    True False
    >>> lda.transform([[5, 5, 5, 5]]).round(1)
    array([[0.5, 0.5]])
    """

    __theme_family__ = "topics"

    def __init__(
        self,
        n_components: int = 10,
        *,
        doc_topic_prior: Any = "auto",
        topic_word_prior: Any = "auto",
        max_iter: int = 1000,
        burn_in: int | None = None,
        n_blocks: int | str = "auto",
        checkpoint: str | os.PathLike[str] | None = None,
        checkpoint_every: int = 100,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.doc_topic_prior = doc_topic_prior
        self.topic_word_prior = topic_word_prior
        self.max_iter = max_iter
        self.burn_in = burn_in
        self.n_blocks = n_blocks
        self.checkpoint = checkpoint
        self.checkpoint_every = checkpoint_every
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @cached_property
    def components_(self) -> np.ndarray:
        """Pseudo-counts, as topics by words."""
        return PseudoCounts.unpack(self._fitted("_pseudo_counts")).toarray()

    @cached_property
    def topic_word_(self) -> np.ndarray:
        """Probabilities, as topics by words."""
        counts = PseudoCounts.unpack(self._fitted("_pseudo_counts"))
        table = counts.toarray()
        table /= counts.totals[:, None]
        return table

    @cached_property
    def doc_topic_(self) -> np.ndarray | None:
        """The training documents' proportions."""
        sums, n_states, prior = self._fitted("_doc_sums")
        return mean_proportions(sums, n_states, prior) if sums else None

    def fit(self, X: Any, y: Any = None) -> "CollapsedGibbsLDA":
        """Learn the topics of a corpus.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask array of shape (n_documents, n_features)
            Word counts. The row blocks of a Dask array are sampled on the current
            client's workers. Without a client, the whole array is loaded into this
            process.
        y : None
            Ignored.

        Returns
        -------
        self
        """
        return self._fit(X, use_checkpoint=True)

    def partial_fit(self, X: Any, y: Any = None) -> "CollapsedGibbsLDA":
        """Sample new documents, and add their counts to the topics.

        The first call works like `fit`, and learns the priors. Later calls keep the
        priors and all earlier counts as they are, so the first batch should be large
        and varied. Each call runs `max_iter` sweeps. `checkpoint` is not used.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask array of shape (n_documents, n_features)
            Word counts.
        y : None
            Ignored.

        Returns
        -------
        self
        """
        return self._fit(X, is_update=self.__sklearn_is_fitted__())

    def transform(self, X: Any) -> np.ndarray:
        """Estimate each document's topic proportions.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_documents, n_features)
            Word counts.

        Returns
        -------
        ndarray of shape (n_documents, n_components)
            Rows that sum to one. An empty document gets the normalised prior.
        """
        X = self._check_new_documents(X)
        return fold_in(X, self._topics(), self.doc_topic_prior_, self.n_jobs)

    @partitionwise
    def predict(self, X: Any) -> np.ndarray:
        """Predict each document's dominant topic.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_documents, n_features)
            Word counts.

        Returns
        -------
        ndarray of shape (n_documents,)
            The topic with the largest proportion, or -1 for an empty document.
        """
        X = self._check_new_documents(X)
        return dominant_topics(X, self._topics(), self.doc_topic_prior_, self.n_jobs)

    def score(self, X: Any, y: Any = None) -> float:
        """Compute the held-out log-likelihood per token. Higher is better.

        This is document completion. Each document's tokens are split in two,
        deterministically. One half gives its topic proportions, and the other half is
        scored under them. Scores are comparable only between models with the same
        vocabulary.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask array of shape (n_documents, n_features)
            Word counts, of documents that were not in the fit.
        y : None
            Ignored.

        Returns
        -------
        float
            The mean natural logarithm of the scored tokens' probabilities.
        """
        check_is_fitted(self)
        if not is_partitioned(X):
            return per_token(*_score_sums(X, self, self.n_jobs))
        sums = compute_blocks(map_blocks(list_partitions(X), _score_block, self))
        return per_token(*np.sum(sums, axis=0))

    def perplexity(self, X: Any) -> float:
        """Compute the perplexity, ``exp(-score(X))``. Lower is better.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask array of shape (n_documents, n_features)
            Word counts, of documents that were not in the fit.

        Returns
        -------
        float
            The number of equally likely words that would be as hard to guess.
        """
        return math.exp(-self.score(X))

    def _fit(
        self, X: Any, *, use_checkpoint: bool = False, is_update: bool = False
    ) -> "CollapsedGibbsLDA":
        """Fit to X. With `is_update`, the current pseudo-counts are the word prior."""
        schedule = self._make_schedule(is_update)
        with self._read(X, reset=not is_update) as source:
            if is_update and not source.n_tokens:
                return self
            check_has_words(source.n_tokens)
            self._check_size(source)
            doc_prior, word_prior = self._initial_priors(is_update)

            n_parts = source.choose_n_parts(self.n_blocks)
            vocabulary = partition_words(source.frequencies, n_parts)
            state = self._initial_state(
                doc_prior, word_prior, vocabulary, source.n_documents
            )
            chain = source.make_chain(vocabulary, state.priors, state.prior_table)
            checkpoint = None
            if use_checkpoint and self.checkpoint is not None:
                settings = self._checkpoint_settings(
                    chain, vocabulary, doc_prior, word_prior, schedule
                )
                checkpoint = Checkpoint(
                    self.checkpoint, self.checkpoint_every, settings
                )
            run_chain(chain, state, schedule, checkpoint, self.n_jobs, self.verbose)

        self.n_blocks_, self.n_iter_ = chain.n_parts, schedule.n_sweeps
        self.burn_in_ = schedule.burn_in
        del chain  # to free memory for the estimates
        if schedule.learns_word_prior:
            learned = float(state.priors.word)
            word_prior = PseudoCounts.from_prior(learned, *word_prior.shape)
        if not is_update:
            self.doc_topic_prior_ = state.priors.document
            self.topic_word_prior_ = word_prior.prior
        self._store_estimates(state, vocabulary, word_prior)
        warn_if_not_converged(state, source.n_tokens)
        return self

    def _read(self, X: Any, reset: bool) -> AbstractContextManager[TokenSource]:
        """Validate X and expand it into tokens, locally or on a Dask cluster."""
        if is_partitioned(X):
            if client := current_client():
                return distribute(client, self, X, reset)
            X = gather(X)
        return nullcontext(
            LocalSource(expand_counts(check_counts(self, X, reset=reset)))
        )

    def _initial_state(
        self,
        doc_prior: np.ndarray,
        word_prior: PseudoCounts,
        vocabulary: Vocabulary,
        n_documents: int,
    ) -> FitState:
        n_topics, n_words = word_prior.shape
        is_symmetric = np.ndim(word_prior.prior) == 0 and not word_prior.counts.nnz
        if is_symmetric:
            eta, prior_table = float(word_prior.prior), None
        else:
            eta, prior_table = 0.0, word_prior.to_prior_table(vocabulary.columns)
        return FitState(
            seed=draw_seed(self.random_state),
            priors=Priors(doc_prior, eta, word_prior.totals),
            prior_table=prior_table,
            n_words=n_words,
            word_sums=CountSums(len(vocabulary.columns), n_topics),
            doc_sums=CountSums(n_documents, n_topics),
        )

    def _store_estimates(
        self, state: FitState, vocabulary: Vocabulary, word_prior: PseudoCounts
    ) -> None:
        """Store the sparse estimates, and replace small ones by their dense arrays."""
        counts = word_prior.add_mean(
            state.word_sums.blocks, state.n_states, vocabulary.word_ids
        )
        self._pseudo_counts = counts.pack()
        self._doc_sums = state.doc_sums.blocks, state.n_states, state.priors.document
        for sparse_name, n_rows, dense_names in (
            ("_pseudo_counts", state.n_words, ["components_", "topic_word_"]),
            ("_doc_sums", state.doc_sums.n_rows, ["doc_topic_"]),
        ):
            for name in dense_names:
                self.__dict__.pop(name, None)  # clear the cached property
            if n_rows * len(counts.totals) <= _MAX_EAGER_CELLS:
                self.__dict__.update(
                    {name: getattr(self, name) for name in dense_names}
                )
                delattr(self, sparse_name)
        self.trace_ = pd.DataFrame(
            state.trace, columns=["sweep", "log_likelihood", "word_log_likelihood"]
        ).astype({"sweep": np.int64})

    def _fitted(self, name: str) -> tuple:
        check_is_fitted(self)  # NotFittedError is an AttributeError, as hasattr needs
        return getattr(self, name)

    def _topics(self) -> Topics:
        """Return the topics, as probabilities or as sparse pseudo-counts.

        `topic_word_` is used if it has been computed, because the user may have edited
        it.
        """
        if "topic_word_" in vars(self):
            return np.asarray(self.topic_word_)
        return PseudoCounts.unpack(self._pseudo_counts)

    def _make_schedule(self, is_update: bool) -> Schedule:
        """Validate the parameters that do not depend on X, and build the schedule."""
        check_integer("n_components", self.n_components)
        check_integer("max_iter", self.max_iter)
        check_integer("burn_in", self.burn_in, 0, also=[None])
        check_integer("n_blocks", self.n_blocks, also=["auto"])
        check_integer("checkpoint_every", self.checkpoint_every)
        count_threads(self.n_jobs)
        job = type(self).__name__
        check_limit(self.n_components, MAX_TOPICS, "topics", job, "Lower n_components.")
        if not isinstance(self.n_blocks, str):
            check_limit(self.n_blocks, MAX_BLOCKS, "blocks", job, "Lower n_blocks.")
        if not isinstance(self.checkpoint, str | os.PathLike | None):
            raise ParameterError(
                f"checkpoint must be a path or None; got {self.checkpoint!r}."
            )
        if is_update and self.n_components != self._n_features_out:
            raise ValueError(
                f"n_components is {self.n_components}, but partial_fit began with "
                f"{self._n_features_out}. Call fit to start afresh."
            )
        burn_in = self.max_iter // 2 if self.burn_in is None else self.burn_in
        if burn_in >= self.max_iter:
            raise ParameterError(
                f"burn_in must be less than max_iter, {self.max_iter}, so that there "
                f"is a state to estimate from; got {burn_in}."
            )
        return Schedule(
            int(self.max_iter),
            int(burn_in),
            isinstance(self.doc_topic_prior, str) and not is_update,
            isinstance(self.topic_word_prior, str) and not is_update,
        )

    def _check_size(self, source: TokenSource) -> None:
        n_topics, n_words = int(self.n_components), len(source.frequencies)
        # Upper bounds on the numbers of non-zero word-topic and document-topic counts
        # in one state of the chain. The sums over several states can have more.
        by_word = np.minimum(source.frequencies, n_topics).sum()
        by_document = min(source.n_tokens, source.n_documents * n_topics)
        size = 24 * int(by_word) + 12 * by_document
        if uses_dense_sampler(n_topics, source.n_documents, source.n_tokens):
            n_rows = source.n_documents + int(np.count_nonzero(source.frequencies))
            size += 4 * (n_topics + 15) * n_rows
        check_fits(
            # Include `components_`, since the topics could not be read without it.
            size + 8 * n_topics * n_words,
            f"Fitting {n_topics:,} topics to {source.n_documents:,} documents of "
            f"{n_words:,} words",
            "Use fewer topics, a smaller vocabulary, or partial_fit on batches.",
        )

    def _initial_priors(self, is_update: bool) -> tuple[np.ndarray, PseudoCounts]:
        """Return the document prior and the word prior that the chain starts with."""
        shape = n_topics, n_words = int(self.n_components), self.n_features_in_
        if is_update and "components_" in vars(self):
            return self.doc_topic_prior_, PseudoCounts.from_prior(
                self.components_, *shape
            )
        if is_update:
            return self.doc_topic_prior_, PseudoCounts.unpack(self._pseudo_counts)
        doc_prior = check_prior(
            "doc_topic_prior", self.doc_topic_prior, DOC_PRIOR_START, [(n_topics,)]
        )
        words = getattr(self, "feature_names_in_", None)
        check_same_words("topic_word_prior", self.topic_word_prior, words)
        word_prior = check_prior(
            "topic_word_prior",
            self.topic_word_prior,
            WORD_PRIOR_START,
            [(n_words,), (n_topics, n_words)],
        )
        return np.full(n_topics, doc_prior), PseudoCounts.from_prior(word_prior, *shape)

    def _checkpoint_settings(
        self,
        chain: Chain,
        vocabulary: Vocabulary,
        doc_prior: np.ndarray,
        word_prior: PseudoCounts,
        schedule: Schedule,
    ) -> dict[str, object]:
        """Return the settings that determine the result, which a checkpoint stores."""
        # If random_state is not an integer, the fit need not be reproducible, so a
        # saved chain is resumed with its own seed.
        seed = self.random_state
        return {
            "data": [digest(vocabulary.columns), self.n_features_in_, chain.digest()],
            "n_components": int(self.n_components),
            "doc_topic_prior": [schedule.learns_document_prior, digest(doc_prior)],
            "topic_word_prior": [schedule.learns_word_prior, digest(word_prior.prior)],
            "max_iter": schedule.n_sweeps,
            "burn_in": schedule.burn_in,
            "n_blocks": chain.n_parts,
            "random_state": int(seed) if isinstance(seed, Integral) else None,
        }

    def _check_new_documents(self, X: Any) -> sp.csr_matrix:
        check_is_fitted(self)
        return check_counts(self, X, reset=False)

    @property
    def _n_features_out(self) -> int:
        return len(self.doc_topic_prior_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "doc_topic_prior_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags


def _score_sums(
    X: Any, model: CollapsedGibbsLDA, n_jobs: int | None
) -> tuple[float, float]:
    return completion_sums(
        model._check_new_documents(X), model._topics(), model.doc_topic_prior_, n_jobs
    )


def _score_block(block: Any, model: CollapsedGibbsLDA) -> tuple[float, float]:
    return _score_sums(block, model, None) if block.shape[0] else (0.0, 0.0)
