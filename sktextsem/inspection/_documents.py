"""Each theme's typical documents, and the summary of all themes."""

from collections.abc import Hashable, Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from sktextsem._core.columns import check_column
from sktextsem._core.parameters import check_integer
from sktextsem.themes._reading import read_themes
from sktextsem.themes._record import Themes


def top_documents(
    model: Any, X: Any, n_documents: int = 5, *, titles: Any = None
) -> pd.DataFrame:
    """List the documents that are most typical of each theme.

    A document is listed only under the theme that ``predict`` gives it or, among an
    explainer's own documents, under the label that was explained. Blank documents
    are left out, and of equal ones only the first is listed.

    Parameters
    ----------
    model : fitted estimator, Pipeline or search
        A topic model, decomposition, clusterer, classifier or
        :class:`~sktextsem.TCREExplainer`.
    X : documents, or a matrix
        What `model` takes. For a clusterer without ``predict``, what it was fitted on.
    n_documents : int, default=5
        The most that a theme gets.
    titles : array-like of shape (n_rows,), default=None
        Shown beside each document; taken by position.

    Returns
    -------
    DataFrame
        A row for each listed document: ``theme``, ``rank`` (from 0), ``document`` (its
        position in X) and ``strength``, then ``title`` if given and ``text`` if X is
        text. For a topic model the strength is the topic's share of the document. For a
        cluster it is the share of members that lie at least as far from the centre.

    Examples
    --------
    >>> from sklearn.decomposition import NMF
    >>> from sklearn.feature_extraction.text import CountVectorizer
    >>> from sklearn.pipeline import make_pipeline
    >>> from sktextsem.inspection import top_documents
    >>> texts = ["tea tea tea bus", "tea milk tea tea", "bus fare", "bus fare tea"]
    >>> topics = make_pipeline(CountVectorizer(), NMF(2, random_state=0)).fit(texts)
    >>> top_documents(topics, texts, 1)[["theme", "document", "text"]]
       theme  document              text
    0      0         1  tea milk tea tea
    1      1         2          bus fare
    """
    check_integer("n_documents", n_documents)
    return top_documents_of(read_themes(model, X, n_words=0), n_documents, titles)


def summarize(
    model: Any,
    X: Any,
    *,
    n_words: int = 10,
    n_examples: int = 3,
    titles: Any = None,
    feature_names: Any = None,
) -> pd.DataFrame:
    """Describe each topic or cluster by its size, its words and a few examples.

    Parameters
    ----------
    model : fitted estimator, Pipeline or search
        A topic model, decomposition, clusterer, classifier or
        :class:`~sktextsem.TCREExplainer`.
    X : documents, or a matrix
        What `model` takes. For a clusterer without ``predict``, what it was fitted on.
    n_words : int, default=10
        The most words that a theme gets. They are those of :func:`top_words`. For a
        model that weighs no words, they are those that the theme's documents hold more
        often than the rest of X does; there are none if X is only features.
    n_examples : int, default=3
        The most examples that a theme gets. They are those of :func:`top_documents`.
    titles : array-like of shape (n_rows,), default=None
        Shown as the examples in place of whole texts; taken by position.
    feature_names : array-like of str, default=None
        The vocabulary, if the model has no vectorizer before it.

    Returns
    -------
    DataFrame
        A row for each theme, under the model's own id: ``size`` (the documents that
        it has, as in :func:`top_documents`), ``share`` (of all of X), ``words`` and
        ``examples`` (lists; of titles, or texts, or else positions in X). If X has
        blank documents or noise, a last row -1 counts them, so that the sizes add up.
        If -1 is a class, that row is -2.

    Examples
    --------
    >>> from sklearn.decomposition import NMF
    >>> from sklearn.feature_extraction.text import CountVectorizer
    >>> from sklearn.pipeline import make_pipeline
    >>> from sktextsem.inspection import summarize
    >>> texts = ["tea tea tea milk", "tea tea milk", "bus bus fare", ""]
    >>> topics = make_pipeline(CountVectorizer(), NMF(2, random_state=0)).fit(texts)
    >>> summarize(topics, texts, n_words=2, n_examples=1)
           size  share        words            examples
    theme
     0        2   0.50  [tea, milk]  [tea tea tea milk]
     1        1   0.25  [bus, fare]      [bus bus fare]
    -1        1   0.25           []                  []
    """
    check_integer("n_words", n_words)
    check_integer("n_examples", n_examples, 0)
    themes = read_themes(model, X, n_words=n_words, feature_names=feature_names)
    return summary_of(themes, n_examples, titles)


def top_documents_of(
    themes: Themes, n_documents: int, titles: Any = None
) -> pd.DataFrame:
    """Make the table of `top_documents`."""
    typical = _typical_rows(themes, n_documents)
    rows = np.array([row for rows in typical for row in rows], dtype=np.int64)
    table = {
        "theme": themes.ids[themes.theme_positions[rows]],
        "rank": np.array([rank for rows in typical for rank in range(len(rows))], int),
        "document": rows,
        "strength": themes.strength[rows],
    }
    if titles is not None:
        table["title"] = _check_titles(titles, themes)[rows]
    if themes.documents is not None:
        table["text"] = np.array([themes.documents[row] for row in rows], dtype=object)
    return pd.DataFrame(table)


def summary_of(themes: Themes, n_examples: int = 3, titles: Any = None) -> pd.DataFrame:
    """Make the table of `summarize`."""
    n_rows = themes.n_documents
    shown: Any = range(n_rows) if themes.documents is None else themes.documents
    if titles is not None:
        shown = _check_titles(titles, themes)
    typical = _typical_rows(themes, n_examples)
    sizes = np.append(themes.sizes, n_rows - themes.sizes.sum())
    table = pd.DataFrame(
        {
            "size": sizes,
            "share": sizes / n_rows,
            "words": [*themes.words, []],
            "examples": [[shown[row] for row in rows] for rows in [*typical, []]],
        },
        index=pd.Index(themes.ids_and_none, name="theme"),
    )
    return table if sizes[-1] else table.iloc[:-1].copy()


def _check_titles(titles: Any, themes: Themes) -> np.ndarray:
    return check_column("titles", titles, themes.n_documents).to_numpy(dtype=object)


def _typical_rows(themes: Themes, n_rows: int) -> list[list[int]]:
    """List each theme's strongest rows, without repeats."""
    typical = []
    for rows in themes.members():
        order = np.lexsort((-themes.closeness[rows], -themes.strength[rows]))
        typical.append(list(islice(_distinct(themes, rows[order]), n_rows)))
    return typical


def _distinct(themes: Themes, rows: np.ndarray) -> Iterator[int]:
    seen = set()
    for row in rows.tolist():
        content = _content(themes, row)
        if content not in seen:
            seen.add(content)
            yield row


def _content(themes: Themes, row: int) -> Hashable:
    """Give what equal documents share. Case and spacing make no difference."""
    if themes.documents is not None:
        return tuple(themes.documents[row].casefold().split())
    matrix = themes.features if themes.counts is None else themes.counts
    if not sp.issparse(matrix):
        return matrix[row].tobytes()
    cells = slice(*matrix.indptr[row : row + 2])
    return matrix.indices[cells].tobytes(), matrix.data[cells].tobytes()
