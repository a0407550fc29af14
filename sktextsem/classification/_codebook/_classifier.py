"""The CodebookClassifier estimator: its input, its output and its cache."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import Tags, gen_batches
from sklearn.utils.validation import check_is_fitted

from sktextsem._core.base import keeps_index, outputs_frames
from sktextsem._core.columns import check_same_index
from sktextsem._core.documents import check_documents
from sktextsem._core.groups import map_labels
from sktextsem._core.hashing import digest_rows
from sktextsem._core.parameters import Seed, check_confidence, check_flag, check_integer
from sktextsem._core.partitions import maps_partitions, partitionwise
from sktextsem._core.progress import progress
from sktextsem._core.threads import count_threads
from sktextsem.classification._codebook._codes import (
    NONE_OF_THESE,
    Codebook,
    parse_codebook,
)
from sktextsem.classification._codebook._coding import Coding, parse_y
from sktextsem.classification._codebook._encoding import Documents
from sktextsem.classification._codebook._featurizer import (
    MAX_DOCUMENTS,
    Featurizer,
    fit_featurizer,
)
from sktextsem.classification._codebook._scorer import Definitions
from sktextsem.classification._codebook._shares import estimate_shares
from sktextsem.classification._codebook._state import (
    CodebookState,
    Predictions,
    fit_state,
    measure_agreement,
)
from sktextsem.classification._codebook._suggestions import (
    choose_documents,
    mix_with_random,
)
from sktextsem.encoders import (
    EncoderHolder,
    check_encoder,
)
from sktextsem.text import (
    check_cleaner,
)

# Texts are encoded and scored in blocks of this many, to bound the memory.
_BLOCK_DOCUMENTS = 10_000


class _Cache(NamedTuple):
    """What one fit leaves for the next. It is not pickled.

    Attributes
    ----------
    digests : the sorted hashes of the corpus's distinct documents.
    parameters : those that the features depend on, each with its repr.
    documents : the encoded documents, as in `Featurizer.known`.
    phrases, definitions : what identifies the codebook, and its adaptation to the
        corpus.
    """

    digests: np.ndarray
    parameters: dict[str, tuple[Any, str]]
    documents: Documents
    phrases: tuple
    definitions: tuple[Definitions, Definitions]


@maps_partitions
@keeps_index
class CodebookClassifier(ClassifierMixin, TransformerMixin, EncoderHolder):
    """Apply your own categories to texts, with few coded examples or none.

    It starts from the meaning of the codes' names, which it adapts to the corpus. The
    more texts are coded, the more it follows those, and `suggest` finds the ones that
    are worth coding next. A text is scored as a whole and by its passages, so it can
    get several codes, or none. A text that was coded keeps its codes. Only the first
    100,000 characters of a text are used. See :doc:`/guide/codebook`.

    To discover the categories instead, use :class:`ThemeModel`.

    Parameters
    ----------
    codes : list or dict
        The names of the codes, or a dict from each name to a description, to a list of
        example phrases, or to None.
    encoder : str, path, SentenceTransformer, transformer or None, default=None
        Computes the embeddings, as in :class:`ThemeModel`. None is the default English
        model for an English corpus, and otherwise a multilingual one.
    cleaner : "auto", transformer or None, default="auto"
        Any transformer from texts to texts. "auto" is a default :class:`TextCleaner`,
        and None leaves the texts as they are.
    allow_none : bool, default=True
        Whether a text that fits no code gets "none of these". Blank texts always do, as
        do texts that were coded so. A non-answer, such as "N/A", can only get a code
        such as "Don't know", or one that `y` gives to a non-answer.
    n_jobs : int or None, default=None
        Threads for finding neighbours, and for an encoder that this estimator makes.
    random_state : int, RandomState instance or None, default=None
        Seeds an encoder or cleaner that has no seed. Nothing else is random.
    verbose : bool, default=False
        Show progress.

    Attributes
    ----------
    classes_ : ndarray of shape (n_codes,)
        The codes, in the order of `codes`.
    agreement_ : pandas.DataFrame
        For each code, the ``precision``, ``recall`` and ``f1`` on the coded texts, each
        of which is predicted by a fit without it. ``support`` is the number of texts
        that were given the code. A figure for which there are no texts is NaN.
    cleaner_ : transformer or None
        The fitted cleaner.
    encoder_ : transformer
        The fitted encoder.
    vectorizer_ : WordCounter or None
        The fitted counter of words. It is None if no word is in three distinct texts.

    Examples
    --------
    >>> from sktextsem import CodebookClassifier
    >>> answers = [
    ...     "We waited for three hours", "The nurses were very kind",
    ...     "Rude receptionist. And nowhere to park!", "I like green tea", "N/A",
    ... ]
    >>> coder = CodebookClassifier(["waiting time", "staff", "parking"]).fit(answers)
    >>> coder.predict(answers[:2] + answers[3:]).tolist()
    ['waiting time', 'staff', 'none of these', 'none of these']
    >>> coder.transform(answers[2:3]).toarray()
    array([[0, 1, 1]])
    """

    __theme_family__ = "codes"
    _state_class = CodebookState
    _cache: _Cache | None = None

    def __init__(
        self,
        codes: Collection[Any] | Mapping[Any, Any],
        *,
        encoder: str | BaseEstimator | None = None,
        cleaner: str | BaseEstimator | None = "auto",
        allow_none: bool = True,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.codes = codes
        self.encoder = encoder
        self.cleaner = cleaner
        self.allow_none = allow_none
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Iterable[str], y: Any = None) -> "CodebookClassifier":
        """Adapt the codes to a corpus, and learn from the texts that are coded.

        A later fit on the same texts, with other `y` or `codes`, reuses their features.

        Parameters
        ----------
        X : iterable of str
            The corpus. Texts that have not been read help the fit too.
        y : array-like of shape (n_texts,), default=None
            For each text: None or a missing value if it has not been read, a code, or a
            list of codes. An empty list or "none of these" means that no code applies.
            Letter case and spacing are ignored, and one cell may list several codes,
            as in "staff; parking". A table with several columns of codes, or with a
            column of zeros and ones for each code, works too. There, an unread text has
            empty cells, as a row of zeros means that no code applies. A pandas index
            must be that of `X`.

        Returns
        -------
        self : CodebookClassifier
            The fitted estimator.
        """
        codebook = self._check_parameters()
        texts, coding = _check_input(X, y, codebook.codes)
        featurizer, cache = self._prepare(texts, codebook)

        # Encode the coded texts that a large corpus's sample lacks, and keep them too.
        coded, rows = featurizer.transform([texts[row] for row in coding.rows])
        if len(new := np.flatnonzero(cache.documents.find(coded.digests) < 0)):
            cache = cache._replace(documents=cache.documents.append(coded.take(new)))
        coded, copies = coded.without_copies()
        coding = coding._replace(rows=map_labels(rows, copies).astype(np.intp))

        with progress("Fitting", 1, self.verbose, "codebook") as bar:
            corpus, documents = featurizer.corpus, cache.documents
            state = fit_state(
                corpus, documents, cache.definitions, codebook, coded, coding
            )
            bar.update()
        self.cleaner_, self.encoder_ = featurizer.cleaner, featurizer.encoder
        self.vectorizer_, self.classes_ = featurizer.vectorizer, codebook.codes
        self._state, self._cache = state, cache
        agreement = measure_agreement(state, coded, coding, self.allow_none)
        self.agreement_ = agreement.set_axis(pd.Index(self.classes_, name="code"))
        return self

    @partitionwise
    def predict(self, X: Iterable[str]) -> np.ndarray:
        """Return the best code of each text.

        Parameters
        ----------
        X : iterable of str
            Texts. A Dask bag or Series gives a lazy Dask array.

        Returns
        -------
        codes : ndarray of shape (n_texts,)
            A code, or "none of these" if it is more likely than not that no code
            applies.
        """
        best = np.concatenate([block.best for block in self._predict_blocks(X)])
        return np.append(self.classes_, NONE_OF_THESE)[best]

    @partitionwise
    def predict_proba(self, X: Iterable[str]) -> np.ndarray:
        """Return the probability that each code applies to each text.

        They are calibrated once there are coded texts. A coded text has zeros and ones.

        Parameters
        ----------
        X : iterable of str
            Texts. A Dask bag or Series gives a lazy Dask array.

        Returns
        -------
        probabilities : ndarray of shape (n_texts, n_codes)
            In the order of `classes_`. A row need not sum to 1.
        """
        return np.concatenate([b.probabilities for b in self._predict_blocks(X)])

    def transform(self, X: Iterable[str]) -> sp.csr_matrix:
        """Mark all the codes of each text.

        Those are the code that `predict` gives, and any others that are likely enough.

        Parameters
        ----------
        X : iterable of str
            Texts. A Dask bag or Series gives a lazy Dask array.

        Returns
        -------
        indicator : sparse matrix of shape (n_texts, n_codes)
            Zeros and ones, in the order of `classes_`. ``set_output`` makes it a frame.
        """
        indicator = self._indicate(X)
        return indicator.toarray() if outputs_frames(self) else indicator

    def fit_transform(self, X: Iterable[str], y: Any = None) -> sp.csr_matrix:
        """Fit, and mark all the codes of the same texts.

        Parameters
        ----------
        X, y
            As in `fit`.

        Returns
        -------
        indicator : sparse matrix of shape (n_texts, n_codes)
            As from `transform`.
        """
        X = list(X) if isinstance(X, Iterator) else X
        return self.fit(X, y).transform(X)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the names of the columns of `transform`.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        names : ndarray of str objects
            The codes.
        """
        check_is_fitted(self, "classes_")
        return np.array(list(map(str, self.classes_)), dtype=object)

    def score(self, X: Iterable[str], y: Any) -> float:
        """Return the micro F1 of `transform`, on the texts that are coded.

        Parameters
        ----------
        X, y
            As in `fit`. Texts that the model was fitted with keep their codes, so use
            others, or see `agreement_`.

        Returns
        -------
        f1 : float
            From 0 to 1. It is 1 if no text has a code and none is given one.
        """
        check_is_fitted(self, "classes_")
        texts, coding = _check_input(X, y, self.classes_)
        if not len(coding.rows):
            raise ValueError("y has no coded text, so there is nothing to score.")
        predicted = self._indicate([texts[row] for row in coding.rows])
        n_codes = predicted.nnz + coding.indicator.nnz
        return (
            2 * predicted.multiply(coding.indicator).nnz / n_codes if n_codes else 1.0
        )

    def suggest(self, X: Iterable[str], n: int) -> np.ndarray:
        """Choose the texts that are most useful to code next.

        They are uncertain, and differ from each other. While no text is coded, half are
        random, to check the names. Blanks, non-answers, copies and texts that were
        coded in the last fit are left out.

        Parameters
        ----------
        X : iterable of str
            Texts, usually the corpus. Of more than 20,000, a sample is considered.
        n : int
            How many to choose.

        Returns
        -------
        positions : ndarray of shape (n,)
            Positions in X, for ``iloc``, in the order in which to code them. There are
            fewer than `n` if fewer texts are left.
        """
        check_integer("n", n, 0)
        featurizer, state, texts = self._featurizer(), self._state, check_documents(X)
        # Take the texts with the lowest hashes, because `fit` has already encoded
        # those.
        first = np.unique(digest_rows(texts), return_index=True)[1]
        positions = first[: max(MAX_DOCUMENTS, len(state.coded.keys) + 2 * n)]
        documents, rows = featurizer.transform([texts[row] for row in positions])
        positions, rows = positions[rows >= 0], rows[rows >= 0]
        keys = documents.keys[rows]
        is_known = np.isin(keys, state.coded.keys) | pd.Index(keys).duplicated()
        is_useful = ~(is_known | documents.is_non_answer[rows])
        documents = documents.take(rows[is_useful])
        found = state.predict(documents, state.score(documents), self.allow_none)
        chosen = choose_documents(
            found.probabilities, found.indicator, documents.whole, n
        )
        if not len(state.coded.keys):
            chosen = mix_with_random(chosen)
        return positions[is_useful][chosen]

    def estimate_shares(
        self, X: Iterable[str], y: Any, *, confidence: float = 0.95
    ) -> pd.DataFrame:
        """Estimate each code's share of the texts, corrected for the model's errors.

        The share is the one that coding every text of X would give. Blanks do not
        count, nor do non-answers unless `y` gives some of them a code.

        Parameters
        ----------
        X : iterable of str
            The corpus.
        y : array-like of shape (n_texts,)
            As in `fit`, but coded for a random sample of the texts, and for no others.
            Texts from `suggest` are not random. The model may have been fitted on the
            sample.
        confidence : float, default=0.95
            The level of the intervals.

        Returns
        -------
        DataFrame
            Indexed by code: ``share``, and its interval from ``lower`` to ``upper``.
        """
        check_is_fitted(self, "classes_")
        tail = check_confidence(confidence)
        texts, coding = _check_input(X, y, self.classes_)
        blocks = self._predict_blocks(texts, keeps_given_codes=False)
        found = Predictions(*map(np.concatenate, zip(*blocks)))
        counts_non_answers = coding.indicator[found.is_non_answer[coding.rows]].nnz > 0
        is_counted = ~found.is_blank & (counts_non_answers | ~found.is_non_answer)
        is_sampled = is_counted[coding.rows]
        if is_sampled.sum() < 2:
            raise ValueError(
                "estimate_shares needs y to be coded for a random sample of the texts, "
                f"but only {is_sampled.sum()} that say something are. A few hundred "
                "are usual."
            )
        shares = estimate_shares(
            found.probabilities[is_counted],
            (np.cumsum(is_counted) - 1)[coding.rows[is_sampled]],
            coding.indicator[is_sampled].toarray(),
            tail,
        )
        return pd.DataFrame(shares._asdict(), pd.Index(self.classes_, name="code"))

    def _check_parameters(self) -> Codebook:
        check_encoder(self.encoder)
        check_cleaner(self.cleaner)
        check_flag("allow_none", self.allow_none)
        count_threads(self.n_jobs)
        return parse_codebook(self.codes)

    def _prepare(
        self, texts: list[str], codebook: Codebook
    ) -> tuple[Featurizer, _Cache]:
        """Do what does not depend on `y`, unless the last fit has done it."""
        cache, digests = self._cache, np.unique(digest_rows(texts))
        parameters = {
            name: (value, repr(value))
            for name, value in self.get_params().items()
            if name.startswith(("encoder", "cleaner", "random_state", "n_jobs"))
        }
        phrases = (
            codebook.definitions,
            codebook.examples,
            codebook.example_codes.tolist(),
        )
        if (
            cache
            and np.array_equal(cache.digests, digests)
            and _are_identical(cache.parameters, parameters)
        ):
            featurizer = self._featurizer()
            if cache.phrases == phrases:
                return featurizer, cache
        else:
            featurizer = fit_featurizer(
                texts,
                self.cleaner,
                self.encoder,
                self.n_jobs,
                self.random_state,
                self.verbose,
            )
        assert featurizer.known is not None
        return featurizer, _Cache(
            digests, parameters, featurizer.known, phrases, featurizer.define(codebook)
        )

    def _featurizer(self) -> Featurizer:
        """Gather the fitted transformers. The adapter for tables uses this too."""
        check_is_fitted(self, "classes_")
        known = self._cache.documents if self._cache else None
        transformers = self.cleaner_, self.encoder_, self.vectorizer_
        return Featurizer(*transformers, self._state.corpus, known, self.n_jobs)

    def _predict_blocks(
        self, X: Iterable[str], keeps_given_codes: bool = True
    ) -> Iterator[Predictions]:
        """Yield the predictions for consecutive blocks of texts."""
        featurizer, state, texts = self._featurizer(), self._state, check_documents(X)
        with progress("Coding", len(texts), self.verbose, "text") as bar:
            for block in gen_batches(len(texts), _BLOCK_DOCUMENTS):
                documents, rows = featurizer.transform(texts[block])
                scores = state.score(documents)
                if keeps_given_codes:
                    found = state.predict(documents, scores, self.allow_none)
                else:
                    found = state.choose(
                        documents, scores.probabilities, self.allow_none
                    )
                yield found.take(rows)
                bar.update(len(rows))

    def _indicate(self, X: Iterable[str]) -> sp.csr_matrix:
        blocks = [
            sp.csr_matrix(b.indicator, dtype=np.int64) for b in self._predict_blocks(X)
        ]
        return sp.vstack(blocks, "csr")

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        state.pop("_cache", None)
        return state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        tags.target_tags.required = False
        tags.classifier_tags.multi_label = True
        tags.transformer_tags.preserves_dtype = []
        return tags


def _check_input(X: Any, y: Any, codes: np.ndarray) -> tuple[list[str], Coding]:
    if isinstance(X, pd.Series) and isinstance(y, pd.Series) and len(y) < len(X):
        raise ValueError(
            f"y has {len(y):,} entries for {len(X):,} documents. If it has only those "
            "that were read, pass y.reindex(X.index)."
        )
    check_same_index(X=X, y=y)
    texts = check_documents(X)
    return texts, parse_y(y, codes, len(texts))


def _are_identical(
    first: dict[str, tuple[Any, str]], second: dict[str, tuple[Any, str]]
) -> bool:
    """Check that parameters are the same objects, with the same reprs."""
    return first.keys() == second.keys() and all(
        value is second[name][0] and shown == second[name][1]
        for name, (value, shown) in first.items()
    )
