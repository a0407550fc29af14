"""Tables that describe a corpus: its size, and where words occur in its documents."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from sktextsem._core.documents import check_documents, is_documents
from sktextsem._core.hashing import digest_rows, group_duplicates
from sktextsem._core.matrices import check_counts
from sktextsem._core.meta import is_estimator
from sktextsem._core.parameters import ParameterError
from sktextsem._core.pipelines import transform_to_counts
from sktextsem.text import WordCounter


def corpus_statistics(model: BaseEstimator, X: Any = None) -> pd.DataFrame:
    """Count a corpus's documents, words and tokens.

    Call ``corpus_statistics(model, X)`` to count X with the model's vectorizer, or
    ``corpus_statistics(X)`` without a model.

    Parameters
    ----------
    model : fitted vectorizer, Pipeline or search; or the corpus itself
        The corpus may be counts, or documents, which a default
        :class:`~sktextsem.WordCounter` then counts.
    X : documents, or a matrix of counts, default=None
        The input of `model`.

    Returns
    -------
    DataFrame
        One row: ``n_documents``; ``n_words``, the size of the vocabulary; ``n_tokens``;
        ``n_empty``, the documents without a token; ``n_repeated``, the non-empty
        documents with the same counts as an earlier one; ``min_length``,
        ``median_length`` and ``max_length``, in tokens; and ``density``, the share of
        non-zero counts.

    Examples
    --------
    >>> from sktextsem.inspection import corpus_statistics
    >>> statistics = corpus_statistics(["Tea and milk", "tea, milk", "the bus", ""])
    >>> statistics.iloc[:, :5]
       n_documents  n_words  n_tokens  n_empty  n_repeated
    0            4        3         5        1           1
    """
    if is_estimator(model) == (X is None):
        raise TypeError(
            "Call corpus_statistics(model, X) with a fitted model and the corpus, or "
            "corpus_statistics(X) with the corpus alone."
        )
    if X is not None:
        X = transform_to_counts(model, X)
    else:
        X = WordCounter().fit_transform(model) if is_documents(model) else model
    counts = check_counts(None, X, reset=True)
    lengths = np.asarray(counts.sum(axis=1)).ravel()
    non_empty = np.flatnonzero(lengths)
    distinct, _ = group_duplicates(digest_rows(counts)[non_empty])
    n_documents, n_words = counts.shape
    statistics = {
        "n_documents": n_documents,
        "n_words": n_words,
        "n_tokens": int(lengths.sum()),
        "n_empty": n_documents - len(non_empty),
        "n_repeated": len(non_empty) - len(distinct),
        "min_length": int(lengths.min()),
        "median_length": float(np.median(lengths)),
        "max_length": int(lengths.max()),
        "density": counts.nnz / n_documents / n_words,
    }
    return pd.DataFrame([statistics])


def word_positions(X: Any, words: str | Iterable[str]) -> pd.DataFrame:
    """Find how far into each document each word first appears.

    News articles put the main point first, so a word that names a theme tends to appear
    early, while a word that is merely frequent can appear anywhere. Words are split and
    compared as in :class:`~sktextsem.WordCounter`, ignoring case. Stop words count
    towards a document's length.

    Parameters
    ----------
    X : iterable of str
        The documents.
    words : str or iterable of str
        The words to look for. A string with spaces is matched as a phrase.

    Returns
    -------
    positions : DataFrame
        A row for each ``word`` and each ``document`` (its position in X) that has
        it. ``position`` is the share of the document's words that come before the
        first occurrence: 0 for the first word, and always under 1.

    Examples
    --------
    >>> from sktextsem.inspection import word_positions
    >>> word_positions(["Tea for the two", "no", "we like hot tea"], ["tea"])
      word  document  position
    0  tea         0      0.00
    1  tea         2      0.75
    """
    is_many = isinstance(words, Iterable) and not isinstance(words, str)
    words = list(words) if is_many else [words]  # type: ignore[list-item]
    if not all(isinstance(word, str) for word in words):
        raise ParameterError(f"words must be strings; got {words!r:.60}.")
    tokenize = WordCounter(stop_words=None, min_length=1).build_analyzer()
    # Spaces around every word let one substring search match whole words and phrases.
    patterns = {word: f" {' '.join(tokenize(word))} " for word in words}
    found: dict[str, list] = {word: [] for word in patterns}
    for index, document in enumerate(check_documents(X)):
        if not (tokens := tokenize(document)):
            continue
        text = f" {' '.join(tokens)} "
        for word, pattern in patterns.items():
            if (at := text.find(pattern)) >= 0:
                found[word].append((word, index, text.count(" ", 0, at) / len(tokens)))
    rows = [row for word_rows in found.values() for row in word_rows]
    table = pd.DataFrame(rows, columns=["word", "document", "position"])
    return table.astype({"document": "int64", "position": "float64"})
