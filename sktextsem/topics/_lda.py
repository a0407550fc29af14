"""Latent Dirichlet allocation by collapsed Gibbs sampling."""

import math
import os
from contextlib import AbstractContextManager, nullcontext
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from sktextsem._core.base import Estimator
from sktextsem._core.digests import digest
from sktextsem._core.limits import check_fits, check_limit
from sktextsem._core.matrices import check_counts
from sktextsem._core.parameters import (
    ParameterError,
    check_integer,
    check_number,
    draw_seed,
)
from sktextsem._core.partitions import is_partitioned, maps_partitions, partitionwise
from sktextsem._core.threads import count_threads
from sktextsem._core.weights import check_same_words
from sktextsem._core.workers import current_client
from sktextsem.topics._chain import MAX_BLOCKS, MAX_TOPICS, Chain, count_blocks
from sktextsem.topics._checkpoint import Checkpoint
from sktextsem.topics._counts import check_has_words
from sktextsem.topics._distributed import (
    distribute,
    gather,
    score_partitions,
)
from sktextsem.topics._fold_in import completion_log_likelihood, fold_in
from sktextsem.topics._gibbs import Plan, Run, sample, warn_if_climbing
from sktextsem.topics._priors import (
    DOC_PRIOR_START,
    WORD_PRIOR_START,
    Priors,
    check_prior_range,
)
from sktextsem.topics._tokens import Vocabulary, deal_words, expand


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
        The Dirichlet prior on a topic's words. "auto" learns one value for all
        words, and a number fixes it. An array of shape (n_features,) has a value for
        each word. One of shape (n_components, n_features) seeds topics;
        :func:`~sktextsem.topics.seed_prior` makes it from words.
    max_iter : int, default=1000
        The number of sweeps over all tokens. All are run.
    burn_in : int, default=None
        The sweeps that are left out of the estimates. None is half of `max_iter`.
    n_blocks : "auto" or int, default="auto"
        Into how many parts, at most 256, documents and words are each cut. That many
        threads can work at once. 1 is the exact serial chain; with more, a block sees
        other blocks' changes to the topics' totals late. "auto" goes by the number
        of tokens, and is 1 below 200,000. A Dask array's row blocks take its place.
    checkpoint : str or path, default=None
        A file in which `fit` saves its state, and from which it resumes if the file
        exists. The result is that of an unbroken run. A file made from other data or
        settings is refused. The file is kept when the fit ends.
    checkpoint_every : int, default=100
        The sweeps between saves.
    n_jobs : int, default=None
        The number of threads. It does not change the result.
    random_state : int, RandomState or None, default=None
        Fixes the chain. Nothing after fitting is random.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        Pseudo-counts: the prior, plus how often each word is assigned to each topic,
        averaged over the traced sweeps after burn-in.
    topic_word_ : ndarray of shape (n_components, n_features)
        `components_`, with rows that sum to one.
    doc_topic_ : ndarray of shape (n_documents, n_components)
        The training documents' proportions, averaged over the same sweeps. It is
        close to ``transform(X)``. After `partial_fit` it is the last batch's, and
        after a fit on a Dask cluster it is None.
    doc_topic_prior_ : ndarray of shape (n_components,)
        The prior on proportions, as given or learned.
    topic_word_prior_ : float or ndarray
        The prior on words, as given or learned.
    trace_ : DataFrame
        A row for every tenth sweep (more often in runs under 200 sweeps), ending at
        the last: `sweep`, `log_likelihood` of words and assignments, and
        `word_log_likelihood` of words given assignments. After `partial_fit` it is
        the last batch's.
    burn_in_ : int
        The sweeps that were left out of the estimates.
    n_blocks_ : int
        The number of parts used.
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
    A fit takes at most 2,147,483,647 tokens, and priors from 1e-10 to 1e10.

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
        random_state: Any = None,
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

    def fit(self, X: Any, y: Any = None) -> "CollapsedGibbsLDA":
        """Learn the topics of a corpus.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask array of shape (n_documents, n_features)
            Word counts. The row blocks of a Dask array are sampled on the current
            client's workers; with no client, they are gathered here.
        y : None
            Ignored.

        Returns
        -------
        self
        """
        return self._fit(X, resumes=True)

    def partial_fit(self, X: Any, y: Any = None) -> "CollapsedGibbsLDA":
        """Sample new documents, and add their counts to the topics.

        The first call is a `fit`, and learns the priors. Later calls keep the priors
        and all earlier counts as they are, so the first batch should be large and
        varied. Each call runs `max_iter` sweeps, and none uses `checkpoint`.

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
        return self._fit(X, extends=hasattr(self, "components_"))

    def transform(self, X: Any) -> np.ndarray:
        """Give each document's topic proportions.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_documents, n_features)
            Word counts.

        Returns
        -------
        ndarray of shape (n_documents, n_components)
            Rows that sum to one. An empty document gets the normalised prior.
        """
        X = self._check_new(X)
        return fold_in(X, self.topic_word_, self.doc_topic_prior_, self.n_jobs)

    @partitionwise
    def predict(self, X: Any) -> np.ndarray:
        """Give each document's dominant topic.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_documents, n_features)
            Word counts.

        Returns
        -------
        ndarray of shape (n_documents,)
            The topic with the largest proportion, or -1 for an empty document.
        """
        X = self._check_new(X)
        proportions = fold_in(X, self.topic_word_, self.doc_topic_prior_, self.n_jobs)
        return np.where(np.diff(X.indptr) > 0, proportions.argmax(axis=1), -1)

    def score(self, X: Any, y: Any = None) -> float:
        """Give the log-likelihood per token of held-out documents. Higher is better.

        Each document's tokens are split in two, in a way that its content fixes. One
        half gives its proportions, and the other half is scored by them. Scores
        compare only between models with the same vocabulary.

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
        if is_partitioned(X):
            check_is_fitted(self)
            return score_partitions(self, X)
        X = self._check_new(X)
        return completion_log_likelihood(
            X, self.topic_word_, self.doc_topic_prior_, self.n_jobs
        )

    def perplexity(self, X: Any) -> float:
        """Give ``exp(-score(X))``. Lower is better.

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
        self, X: Any, *, resumes: bool = False, extends: bool = False
    ) -> "CollapsedGibbsLDA":
        plan = self._plan(extends)
        with self._read(X, reset=not extends) as chain:
            if extends and not chain.n_tokens:
                return self
            check_has_words(chain.n_tokens)
            self._check_size(chain.frequencies, chain.n_documents)
            doc_prior, word_prior = given = self._first_priors(extends)
            vocabulary = deal_words(chain.frequencies, self._count_parts(chain))
            priors = Priors.of(
                doc_prior, word_prior, vocabulary.columns, self.n_features_in_
            )
            chain.arrange(vocabulary, priors)
            run = Run(
                draw_seed(self.random_state),
                priors,
                np.zeros((len(vocabulary.columns), self.n_components)),
                np.zeros((chain.n_documents, self.n_components)),
            )
            checkpoint = None
            if resumes and self.checkpoint is not None:
                settings = self._settings(chain, vocabulary, given, plan)
                checkpoint = Checkpoint(
                    self.checkpoint, self.checkpoint_every, settings
                )
            sample(chain, run, plan, checkpoint, self.n_jobs, self.verbose)

        if plan.learns_word_prior:
            word_prior = float(run.priors.word)
        if not extends:
            self.doc_topic_prior_ = run.priors.document
            self.topic_word_prior_ = word_prior
        self.n_blocks_, self.n_iter_ = chain.n_parts, plan.n_sweeps
        self.burn_in_ = plan.burn_in
        self._store_estimates(run, vocabulary, word_prior)
        warn_if_climbing(run, plan, chain.n_tokens)
        return self

    def _read(self, X: Any, reset: bool) -> AbstractContextManager[Any]:
        if is_partitioned(X):
            if client := current_client():
                return distribute(client, self, X, reset)
            X = gather(X)
        return nullcontext(Chain(expand(check_counts(self, X, reset=reset))))

    def _count_parts(self, chain: Any) -> int:
        if not isinstance(chain, Chain):  # the row blocks are the parts
            return 1
        is_auto = isinstance(self.n_blocks, str)
        return count_blocks(chain.n_tokens) if is_auto else int(self.n_blocks)

    def _store_estimates(
        self, run: Run, vocabulary: Vocabulary, word_prior: Any
    ) -> None:
        components = np.full((self.n_components, self.n_features_in_), word_prior)
        run.word_sums /= run.n_summed
        components[:, vocabulary.columns] += run.word_sums.T
        self.components_ = components
        self.topic_word_ = components / components.sum(axis=1, keepdims=True)
        doc_topic = run.doc_sums
        doc_topic /= run.n_summed
        doc_topic += self.doc_topic_prior_
        doc_topic /= doc_topic.sum(axis=1, keepdims=True)
        self.doc_topic_ = doc_topic if len(doc_topic) else None
        self.trace_ = pd.DataFrame(
            run.trace, columns=["sweep", "log_likelihood", "word_log_likelihood"]
        ).astype({"sweep": np.int64})

    def _plan(self, extends: bool) -> Plan:
        """Check all that needs no data, and say what the sampler is to do."""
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
        if extends and self.n_components != len(self.components_):
            raise ValueError(
                f"n_components is {self.n_components}, but partial_fit began with "
                f"{len(self.components_)}. Call fit to start afresh."
            )
        burn_in = self.max_iter // 2 if self.burn_in is None else self.burn_in
        if burn_in >= self.max_iter:
            raise ParameterError(
                f"burn_in must be less than max_iter, {self.max_iter}, so that there "
                f"is a state to estimate from; got {burn_in}."
            )
        return Plan(
            int(self.max_iter),
            int(burn_in),
            isinstance(self.doc_topic_prior, str) and not extends,
            isinstance(self.topic_word_prior, str) and not extends,
        )

    def _check_size(self, frequencies: np.ndarray, n_documents: int) -> None:
        n_words = len(frequencies)
        # Two results for every word; counts and their sums for the words that occur.
        per_topic = (
            16 * n_words + 24 * int(np.count_nonzero(frequencies)) + 12 * n_documents
        )
        check_fits(
            per_topic * (int(self.n_components) + 7),
            f"Fitting {self.n_components:,} topics to {n_documents:,} documents of "
            f"{n_words:,} words",
            "Use fewer topics, a smaller vocabulary, or partial_fit on batches.",
        )

    def _first_priors(self, extends: bool) -> tuple[np.ndarray, Any]:
        """Give the priors on proportions and on words that the chain starts with."""
        if extends:
            return self.doc_topic_prior_, self.components_
        n_topics, n_words = int(self.n_components), self.n_features_in_
        doc_prior = _check_prior(
            "doc_topic_prior", self.doc_topic_prior, DOC_PRIOR_START, [(n_topics,)]
        )
        words = getattr(self, "feature_names_in_", None)
        check_same_words("topic_word_prior", self.topic_word_prior, words)
        word_prior = _check_prior(
            "topic_word_prior",
            self.topic_word_prior,
            WORD_PRIOR_START,
            [(n_words,), (n_topics, n_words)],
        )
        return np.full(n_topics, doc_prior), word_prior

    def _settings(
        self, chain: Any, vocabulary: Vocabulary, priors: tuple[Any, Any], plan: Plan
    ) -> dict[str, Any]:
        """Describe all that decides a fit's result, to match it with a checkpoint."""
        doc_prior, word_prior = priors
        # Without an integer seed any chain will do, so the saved one goes on.
        is_seeded = isinstance(self.random_state, Integral)
        return {
            "data": [digest(vocabulary.columns), self.n_features_in_, chain.digest()],
            "n_components": int(self.n_components),
            "doc_topic_prior": [plan.learns_document_prior, digest(doc_prior)],
            "topic_word_prior": [plan.learns_word_prior, digest(word_prior)],
            "max_iter": plan.n_sweeps,
            "burn_in": plan.burn_in,
            "n_blocks": chain.n_parts,
            "random_state": int(self.random_state) if is_seeded else None,
        }

    def _check_new(self, X: Any) -> Any:
        check_is_fitted(self)
        return check_counts(self, X, reset=False)

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "components_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags


def _check_prior(
    name: str, value: Any, start: float, shapes: list[tuple[int, ...]]
) -> Any:
    """Give a prior as a float, or as an array of its own."""
    if sp.issparse(value):
        raise ParameterError(f"{name} must be dense, as every value must be positive.")
    if isinstance(value, list | tuple | dict) and _holds_words(value):
        raise ParameterError(
            f"{name} must hold numbers, not words. To seed topics, pass the result "
            "of sktextsem.topics.seed_prior."
        )
    if isinstance(value, str) or np.ndim(value) == 0:
        check_number(name, value, positive=True, also=["auto"])
        prior: Any = start if isinstance(value, str) else float(value)
    else:
        if np.asarray(value).dtype.kind not in "iuf":
            raise ParameterError(f"As an array, {name} must hold numbers.")
        prior = np.array(value, dtype=np.float64)
        if prior.shape not in shapes:
            raise ParameterError(
                f"As an array, {name} must have shape {' or '.join(map(str, shapes))}; "
                f"got {prior.shape}."
            )
    check_prior_range(name, prior)
    return prior


def _holds_words(value: Any) -> bool:
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple):
        return any(map(_holds_words, value))
    return isinstance(value, str)
