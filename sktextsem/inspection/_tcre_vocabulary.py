"""TCREExplainer's default vocabulary, which keeps rare words out of its pickle.

Normally the vocabulary has only words that occur in at least `MIN_TEXTS` distinct
texts; see `_core.privacy`. A very small corpus has hardly any such words, so its rarer
words are used too. They are looked up by hash, so that the pickle can store the hashes
instead of the words.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator, TransformerMixin

from sktextsem._core.documents import check_documents, is_blank
from sktextsem._core.hashing import digest_rows, group_duplicates
from sktextsem._core.privacy import MIN_TEXTS, distinct_rows, has_digit
from sktextsem.text import WordCounter

_SMALL_CORPUS = 10  # a corpus with fewer distinct texts keeps its rare words, hashed
_PREFIX = -1  # in place of a column, marks the start of a phrase that is not a term


def fit_default_vectorizer(counter: WordCounter, documents: list[str]) -> BaseEstimator:
    """Choose the ``min_df`` of an unfitted `counter`, and return a vectorizer."""
    rows = distinct_rows(documents)
    if len(rows) < _SMALL_CORPUS:
        return _fit_small_corpus(counter, documents, rows)
    min_df = int(np.clip(len(rows) // 1_000, MIN_TEXTS, 5))
    try:
        return counter.set_params(min_df=min_df).fit([documents[row] for row in rows])
    except ValueError as error:
        raise _no_words_error(min_df) from error


def _fit_small_corpus(
    counter: WordCounter, documents: list[str], distinct: np.ndarray
) -> "_HashedWordCounter":
    counts = _count_with_low_min_df(counter, documents)
    terms = counter.get_feature_names_out()
    is_rare = counts[distinct].getnnz(axis=0) < MIN_TEXTS
    # Drop rare terms with digits: the hash of a phone or card number can be reversed by
    # brute force.
    is_kept = ~(is_rare & has_digit(terms))
    if not is_kept.any():
        raise _no_words_error(MIN_TEXTS)
    return _HashedWordCounter.from_terms(terms[is_kept], is_rare[is_kept])


def _count_with_low_min_df(counter: WordCounter, documents: list[str]) -> sp.csr_matrix:
    """Fit with ``min_df=2``, or 1 if that would leave most documents without a word."""
    try:
        counts = counter.set_params(min_df=2).fit_transform(documents)
        n_nonblank = sum(not is_blank(document) for document in documents)
        if 2 * np.count_nonzero(counts.getnnz(axis=1)) > n_nonblank:
            return counts
    except ValueError:  # no word is in two documents; other errors recur below
        pass
    return counter.set_params(min_df=1).fit_transform(documents)


def _no_words_error(min_df: int) -> ValueError:
    return ValueError(
        f"Apart from stop words, no word occurs in {min_df} distinct texts, so there "
        "are no words to explain the labels with. To use rarer words, which the model "
        "then stores, pass vectorizer=WordCounter()."
    )


class _HashedWordCounter(TransformerMixin, BaseEstimator):
    """Counts a fixed vocabulary by hash, so that the terms need not be stored.

    Parameters
    ----------
    columns : maps the hash of each term to its column. The hash of a phrase's leading
        words maps to `_PREFIX`, unless those words are a term themselves.
    terms : the name of each column. It is not used for counting.
    is_rare : marks the terms that must not be stored.
    """

    def __init__(
        self, columns: dict[int, int], terms: np.ndarray, is_rare: np.ndarray
    ) -> None:
        self.columns = columns
        self.terms = terms
        self.is_rare = is_rare

    @classmethod
    def from_terms(cls, terms: np.ndarray, is_rare: np.ndarray) -> "_HashedWordCounter":
        """Build a counter whose vocabulary is `terms`, which may include phrases."""
        phrases = list(map(_make_tokenizer(), terms))
        prefixes = (words[:n] for words in phrases for n in range(1, len(words)))
        columns = {_hash(" ".join(words)): _PREFIX for words in prefixes}
        columns |= {_hash(" ".join(words)): i for i, words in enumerate(phrases)}
        return cls(columns, terms, is_rare)

    def without_rare_terms(self) -> "_HashedWordCounter":
        """Return a counter of the same columns, with placeholders for rare terms."""
        terms = self.terms.copy()
        terms[self.is_rare] = [f"[rare {i}]" for i in np.flatnonzero(self.is_rare)]
        return _HashedWordCounter(self.columns, terms, self.is_rare)

    @property
    def vocabulary_(self) -> dict[str, int]:
        """The column of each term."""
        return {term: column for column, term in enumerate(self.terms)}

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the term of each column."""
        return self.terms.copy()

    def fit(self, X: Iterable[str], y: Any = None) -> "_HashedWordCounter":
        """Do nothing, as the vocabulary is fixed."""
        return self

    def transform(self, X: Iterable[str]) -> sp.csr_matrix:
        """Count the terms in each document."""
        documents, tokenize = check_documents(X), _make_tokenizer()
        distinct, groups = group_duplicates(digest_rows(documents))
        look_up = cache(lambda term: self.columns.get(_hash(term)))
        rows = [list(_match(tokenize(documents[row]), look_up)) for row in distinct]
        indptr = np.cumsum([0, *map(len, rows)])
        indices = [column for row in rows for column in row]
        cells = np.ones(len(indices), np.int64), indices, indptr
        counts = sp.csr_matrix(cells, (len(rows), len(self.terms)))
        counts.sum_duplicates()
        return counts[groups]

    def __sklearn_is_fitted__(self) -> bool:
        return True


def _match(words: list[str], look_up: Callable[[str], int | None]) -> Iterator[int]:
    """Yield the columns of the terms in `words`, by greedy longest match."""
    start = 0
    while start < len(words):
        longest, end = None, start + 1
        for stop in range(start + 1, len(words) + 1):
            column = look_up(" ".join(words[start:stop]))
            if column is None:
                break
            if column != _PREFIX:
                longest, end = column, stop
        if longest is not None:
            yield longest
        start = end


def _make_tokenizer() -> Callable[[str], list[str]]:
    return WordCounter(stop_words=None, min_length=1).build_analyzer()


def _hash(term: str) -> int:
    return int(digest_rows([term])[0])
