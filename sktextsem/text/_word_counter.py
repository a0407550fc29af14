"""The WordCounter estimator."""

import warnings
from collections.abc import Callable, Collection, Iterable
from numbers import Integral
from typing import Any

import numpy as np
import scipy.sparse as sp
import Stemmer
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from sktextsem._core.base import Estimator
from sktextsem._core.documents import check_any, iter_documents
from sktextsem._core.parameters import (
    ParameterError,
    check_flag,
    check_integer,
    check_number,
    check_option,
)
from sktextsem._core.partitions import is_partitioned, partitionwise, reduce_partitions
from sktextsem.text._stop_words import list_stop_words
from sktextsem.text._terms import Analyzer, Counts, count_terms
from sktextsem.text._tokens import find_clause, split_stop_words
from sktextsem.text._vocabulary import Totals, add_totals, select_stems, totals_of


class WordCounter(TransformerMixin, Estimator, auto_wrap_output_keys=None):
    """Turn documents into a sparse matrix of word counts.

    It adds to :class:`~sklearn.feature_extraction.text.CountVectorizer` a threshold
    on the corpus count, a minimum word length, stemming with readable names, stop
    words in many languages, and words in any script. See :doc:`/guide/counting`.

    Parameters
    ----------
    stop_words : str, list of str or None, default="english"
        Words to leave out, or the name of a language, or several joined by ``+``.
        They are matched before stemming, in any case.
    stemmer : str or None, default=None
        The language of a Snowball stemmer, such as ``"english"``. The spellings of
        a stem share a column, named by the commonest of them.
    min_length : int, default=2
        The fewest characters of a word, before stemming. It does not apply to
        scripts that are written without spaces.
    min_count : int, default=1
        The fewest occurrences of a term in the whole training corpus.
    min_df : int or float, default=1
        The fewest documents that hold a term: a number, or a share if a float.
    max_df : int or float, default=1.0
        The most documents that hold a term: a number, or a share if a float.
    max_features : int or None, default=None
        Keep only this many of the commonest terms. Ties go by alphabet.
    ngram_range : (int, int), default=(1, 1)
        The fewest and most neighbouring words in a term, among the words kept.
    token_pattern : str or None, default=None
        A regular expression for a word of the lower-cased text. None takes runs
        of letters, digits and combining marks, and cuts Chinese, Japanese, Thai,
        Lao, Khmer and Burmese into overlapping pairs of characters.
    binary : bool, default=False
        Give 1 for a term that is present, in place of its count.

    Attributes
    ----------
    vocabulary_ : dict of str to int
        The column of each term. Columns are in alphabetical order.

    Examples
    --------
    >>> from sktextsem import WordCounter
    >>> counter = WordCounter(stemmer="english")
    >>> counter.fit_transform(["Ponies, ponies and a pony", "The ponies ran"]).toarray()
    array([[3, 0],
           [1, 1]])
    >>> counter.get_feature_names_out()
    array(['ponies', 'ran'], dtype=object)
    """

    def __init__(
        self,
        *,
        stop_words: str | Collection[str] | None = "english",
        stemmer: str | None = None,
        min_length: int = 2,
        min_count: int = 1,
        min_df: float = 1,
        max_df: float = 1.0,
        max_features: int | None = None,
        ngram_range: tuple[int, int] = (1, 1),
        token_pattern: str | None = None,
        binary: bool = False,
    ) -> None:
        self.stop_words = stop_words
        self.stemmer = stemmer
        self.min_length = min_length
        self.min_count = min_count
        self.min_df = min_df
        self.max_df = max_df
        self.max_features = max_features
        self.ngram_range = ngram_range
        self.token_pattern = token_pattern
        self.binary = binary

    def fit(self, X: Iterable[str], y: Any = None) -> "WordCounter":
        """Learn the vocabulary.

        Parameters
        ----------
        X : iterable of str, or Dask bag or Series
            The documents.
        y : None
            Ignored.

        Returns
        -------
        self : WordCounter
            The fitted counter.
        """
        self._fit(X)
        return self

    def fit_transform(self, X: Iterable[str], y: Any = None) -> sp.csr_matrix:
        """Learn the vocabulary and count it, in one pass over the documents.

        Parameters
        ----------
        X : iterable of str, or Dask bag or Series
            The documents.
        y : None
            Ignored.

        Returns
        -------
        counts : sparse matrix of shape (n_documents, n_terms)
            The counts.
        """
        counts = self._fit(X)
        return self.transform(X) if counts is None else self._in_vocabulary(counts)

    @partitionwise
    def transform(self, X: Iterable[str]) -> sp.csr_matrix:
        """Count the vocabulary in each document. Other words are ignored.

        Parameters
        ----------
        X : iterable of str, or Dask bag or Series
            The documents.

        Returns
        -------
        counts : sparse matrix of shape (n_documents, n_terms)
            The counts.
        """
        check_is_fitted(self)
        analyzer = self._analyzer(self._stop_words)
        counts = count_terms(iter_documents(X), analyzer, self.stemmer)
        check_any(counts.matrix.shape[0])
        return self._in_vocabulary(counts)

    def build_analyzer(self) -> Callable[[str], list[str]]:
        """Give the function that lists a text's terms, before any stemming.

        Returns
        -------
        analyzer : callable
            From a string to a list of strings.
        """
        self._check_parameters()
        return self._analyzer(list_stop_words(self.stop_words))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        names : ndarray of str objects
            The term of each column.
        """
        check_is_fitted(self)
        return np.array(list(self.vocabulary_), dtype=object)

    def _fit(self, X: Any) -> Counts | None:
        """Learn the vocabulary, and give the counts unless X is partitioned."""
        self._check_parameters()
        stop_words = list_stop_words(self.stop_words)
        settings = self._analyzer(stop_words), self.stemmer
        counts = None
        if is_partitioned(X):
            totals = reduce_partitions(X, _totals_of_block, add_totals, *settings)
        else:
            counts = count_terms(iter_documents(X), *settings)
            totals = totals_of(counts)
        check_any(totals.n_documents)
        if self.token_pattern is not None:
            self._check_pattern(totals)
        selected = select_stems(
            totals, self.min_count, self.min_df, self.max_df, self.max_features
        )
        self.vocabulary_ = {name: i for i, (name, _) in enumerate(selected)}
        self._stems = {stem: i for i, (_, stem) in enumerate(selected)}
        # Kept so that a stored model does not change with the published lists.
        self._stop_words = stop_words
        return counts

    def _check_pattern(self, totals: Totals) -> None:
        if not totals.documents:
            raise ValueError(
                f"The vocabulary is empty: token_pattern={self.token_pattern!r} finds "
                "no word to keep. It is matched against lower-cased text."
            )
        if clause := next(filter(find_clause, totals.documents), None):
            warnings.warn(
                f"token_pattern takes {clause[:30]!r} for one word. For text without "
                "spaces, leave token_pattern as None, or segment the text first.",
                stacklevel=4,
            )

    def _analyzer(self, stop_words: list[str]) -> Analyzer:
        tokenize, stop_words = split_stop_words(self.token_pattern, stop_words)
        return Analyzer(tokenize, stop_words, self.min_length, self.ngram_range)

    def _in_vocabulary(self, counts: Counts) -> sp.csr_matrix:
        matrix = counts.in_columns(self._stems)
        return matrix.sign() if self.binary else matrix

    def _check_parameters(self) -> None:
        check_option("stemmer", self.stemmer, [*Stemmer.algorithms(), None])
        check_integer("min_length", self.min_length)
        check_integer("min_count", self.min_count, 0)
        check_integer("max_features", self.max_features, also=[None])
        check_flag("binary", self.binary)
        for name, bound in [("min_df", self.min_df), ("max_df", self.max_df)]:
            if isinstance(bound, Integral):
                check_integer(name, bound, 0)
            else:
                check_number(f"{name}, as a share,", bound, high=1)
        if np.shape(self.ngram_range) != (2,):
            raise ParameterError(
                f"ngram_range must be a pair such as (1, 2); got {self.ngram_range!r}."
            )
        check_integer("ngram_range[0]", self.ngram_range[0])
        check_integer("ngram_range[1]", self.ngram_range[1], self.ngram_range[0])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags


def _totals_of_block(block: Any, analyzer: Analyzer, stemmer: str | None) -> Totals:
    return totals_of(count_terms(iter_documents(block), analyzer, stemmer))
