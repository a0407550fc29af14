"""Tables of documents and their themes: summaries, top documents and labels."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from sktextsem._adapters import GivenNames, Themes, read_themes, with_default_names
from sktextsem._core.columns import check_column, check_same_index
from sktextsem._core.documents import iter_documents
from sktextsem._core.parameters import check_flag, check_integer
from sktextsem._core.pipelines import FeatureNames
from sktextsem._core.spreadsheet import escape_cell, escape_cells
from sktextsem._core.templates import mask_fields
from sktextsem._naming import UNASSIGNED


def top_documents(
    model: BaseEstimator,
    X: Any,
    n_documents: int = 5,
    *,
    titles: Any = None,
    level: str = "theme",
) -> pd.DataFrame:
    """List the documents that are most typical of each theme.

    A document is listed only under its predicted theme. With passages, it can be listed
    under each of its themes, after the documents whose main theme that is. An
    explainer's training documents are listed under the labels that it was fitted with.
    Blank documents are left out. Of texts that differ only in case, spacing, numbers,
    codes, links or addresses, only the strongest is listed.

    Parameters
    ----------
    model : fitted estimator, Pipeline or search
        A topic model, decomposition, clusterer, classifier or
        :class:`~sktextsem.TCREExplainer`.
    X : documents, or a matrix
        The input of `model`. For a clusterer without ``predict``, its training data.
    n_documents : int, default=5
        The maximum number of documents for each theme.
    titles : array-like of shape (n_rows,), default=None
        Shown beside each document. A pandas index must be that of X.
    level : {"theme", "parent"}, default="theme"
        The level to describe, for a model with two levels.

    Returns
    -------
    DataFrame
        A row for each listed document: ``theme``, ``rank`` (from 0), ``document`` (its
        position in X, for ``iloc``) and ``strength``, as in :func:`label_documents`;
        then ``title`` if given and ``text`` if X is text.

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
    check_same_index(X=X, titles=titles)
    themes = read_themes(model, X, n_words=0, level=level)
    return make_top_documents_table(themes, n_documents, titles)


def summarize(
    model: BaseEstimator,
    X: Any,
    *,
    n_words: int = 10,
    n_examples: int = 3,
    titles: Any = None,
    feature_names: FeatureNames = None,
    names: GivenNames = None,
    level: str = "theme",
    plain: bool = False,
) -> pd.DataFrame:
    """Describe each topic or cluster by its size, its words and a few examples.

    Parameters
    ----------
    model : fitted estimator, Pipeline or search
        A topic model, decomposition, clusterer, classifier or
        :class:`~sktextsem.TCREExplainer`.
    X : documents, or a matrix
        The input of `model`. For a clusterer without ``predict``, its training data.
    n_words : int, default=10
        The maximum number of words for each theme, chosen as in :func:`top_words`.
        For a model without word weights, they are the words that are more common in
        the theme than in the rest of X. There are none if X has no text or counts.
    n_examples : int, default=3
        The maximum number of examples for each theme, as in :func:`top_documents`.
    titles : array-like of shape (n_rows,), default=None
        Shown as the examples in place of whole texts. A pandas index must be that
        of X.
    feature_names : array-like of str, default=None
        The vocabulary, if the model has no vectorizer before it.
    names : list or dict, default=None
        Names for the themes: a list in order, or a dict by id for some. They override
        the model's names. Any other theme is named from its texts in X. Names must be
        distinct, and "unassigned" and "No theme" are reserved.
    level : {"theme", "parent"}, default="theme"
        The level to describe, for a model with two levels.
    plain : bool, default=False
        Return words and examples as strings instead of lists, for a spreadsheet. They
        are escaped as in :func:`label_documents`. Names are always escaped.

    Returns
    -------
    DataFrame
        A row for each theme, indexed by its id:

        - ``name``, if `names` is given or the model has names;
        - ``parent``, the parent's id, if the model has two levels;
        - ``size``: the number of documents that have the theme;
        - ``share``: its share of the documents that are neither blank nor non-answers,
          which for a topic is its mean proportion in them;
        - ``words`` and ``examples``: lists. Examples are titles if given, else texts,
          else positions in X.

        If some documents have no theme, they get a last row with index -1 (or -2, if -1
        is a class). Its ``size`` counts them all, and its ``share`` leaves out
        blank documents and non-answers.

    Examples
    --------
    >>> from sklearn.decomposition import NMF
    >>> from sklearn.feature_extraction.text import CountVectorizer
    >>> from sklearn.pipeline import make_pipeline
    >>> from sktextsem.inspection import summarize
    >>> texts = ["tea tea tea milk", "tea tea milk", "bus bus fare", ""]
    >>> topics = make_pipeline(CountVectorizer(), NMF(2, random_state=0)).fit(texts)
    >>> summarize(topics, texts, n_words=2, n_examples=1).round(2)
           size  share        words            examples
    theme
     0        2   0.67  [tea, milk]  [tea tea tea milk]
     1        1   0.33  [bus, fare]      [bus bus fare]
    -1        1   0.00           []                  []
    """
    check_integer("n_words", n_words)
    check_integer("n_examples", n_examples, 0)
    check_flag("plain", plain)
    check_same_index(X=X, titles=titles)
    themes = read_themes(
        model, X, n_words=n_words, feature_names=feature_names, names=names, level=level
    )
    if names is not None or themes.names:
        themes = with_all_names(themes)
    table = make_summary_table(themes, n_examples, titles)
    if plain:
        for column, separator in ("words", ", "), ("examples", "\n\n"):
            table[column] = [
                escape_cell(separator.join(map(str, cell))) for cell in table[column]
            ]
        table.index = pd.Index(escape_cells(table.index.to_numpy()), name="theme")
    return table


def label_documents(
    model: BaseEstimator,
    X: Any,
    *,
    names: GivenNames = None,
    feature_names: FeatureNames = None,
) -> pd.DataFrame:
    """List each document's theme, in a table for ``to_csv`` or ``to_excel``.

    Cells are escaped so that a spreadsheet can store them and does not evaluate them as
    formulas. An apostrophe is put before a text that starts like a formula (with ``=``,
    ``+``, ``-`` or ``@``), and before one that would be read as missing, such as "N/A".
    Control characters become spaces, line ends become ``"\\n"``, and a text is
    truncated to Excel's limit of 32,767 characters.

    Parameters
    ----------
    model : fitted estimator, Pipeline or search
        A :class:`~sktextsem.ThemeModel`, topic model, decomposition, clusterer,
        classifier or :class:`~sktextsem.TCREExplainer`.
    X : documents, or a matrix
        The input of `model`. For a clusterer without ``predict``, its training data.
    names : list or dict, default=None
        Names for the themes: a list in order, or a dict by id for some. They override
        the model's names. Any other theme is named from its texts in X. Names must be
        distinct, and "unassigned" and "No theme" are reserved.
    feature_names : array-like of str, default=None
        The vocabulary, if the model has no vectorizer before it.

    Returns
    -------
    DataFrame
        A row for each document, with the pandas index of X, or else its positions:
        ``theme``, an id, and its ``name``; ``parent`` and ``parent_name``, if the model
        has two levels; ``strength``; ``status``; and ``text``, if X is text.

        For a :class:`~sktextsem.ThemeModel` of passages, or a codebook, those describe
        the document's main theme. ``themes`` then has the names of all its themes,
        joined by "; ". Those of passages are in the order in which it mentions them.

        The status is "theme", or says why a document has the theme -1, the name
        "unassigned" and strength 0. It is "blank", or fits "no theme". For a
        :class:`~sktextsem.ThemeModel` or a codebook it can be "no answer", and for the
        former also "set aside".

        The strength, from 0 to 1, is low for a document whose theme is in doubt. Except
        for a codebook, it is a ranking and not a probability. For a cluster, it is the
        ratio ``b/(a+b)``, where ``a`` is the distance to the centre of the document's
        theme and ``b`` that to the nearest other centre, so 0.5 is a tie. See
        :ref:`strength` for other models.

    See Also
    --------
    summarize : A row for each theme.

    Examples
    --------
    >>> from sktextsem import TCREExplainer
    >>> from sktextsem.inspection import label_documents
    >>> model = TCREExplainer().fit(["green tea", "night bus"], [4, 7])
    >>> names = {4: "Drink", 7: "Travel"}
    >>> label_documents(model, ["@Ann tea?", None], names=names).round(1)
              theme        name  strength status        text
    document
    0             4       Drink       0.7  theme  '@Ann tea?
    1            -1  unassigned       0.0  blank
    """
    themes = read_themes(
        model, X, feature_names=feature_names, names=names, needs_vocabulary=False
    )
    themes = with_all_names(themes)
    table = {}
    levels = ("theme", "name", themes), ("parent", "parent_name", themes.parents)
    for id_column, name_column, level in levels:
        if level is not None:
            table[id_column] = escape_cells(level.ids_and_none)[level.theme_positions]
            table[name_column] = name_cells(level)[level.theme_positions]
    if themes.is_multilabel:
        table["themes"] = _list_theme_names(themes)
    table["strength"] = themes.strength
    table["status"] = themes.statuses
    if themes.documents is not None:
        table["text"] = escape_cells(themes.documents)
    return pd.DataFrame(table, index=themes.document_index)


def make_top_documents_table(
    themes: Themes, n_documents: int, titles: Any = None
) -> pd.DataFrame:
    """Build the table of `top_documents` from a `Themes` record."""
    typical = _find_typical_rows(themes, n_documents)
    rows = np.array([row for rows in typical for row in rows], dtype=np.int64)
    table = {
        "theme": themes.ids.repeat(list(map(len, typical))),
        "rank": np.array([rank for rows in typical for rank in range(len(rows))], int),
        "document": rows,
        "strength": themes.strength[rows],
    }
    if titles is not None:
        table["title"] = _check_titles(titles, themes)[rows]
    if themes.documents is not None:
        table["text"] = np.array([themes.documents[row] for row in rows], dtype=object)
    return pd.DataFrame(table)


def make_summary_table(
    themes: Themes, n_examples: int = 3, titles: Any = None
) -> pd.DataFrame:
    """Build the table of `summarize` from a `Themes` record."""
    n_rows = themes.n_documents
    shown: Any = range(n_rows) if themes.documents is None else themes.documents
    if titles is not None:
        titles = _check_titles(titles, themes)
        shown = np.where(pd.isna(titles), "", titles)
    typical = _find_typical_rows(themes, n_examples)
    sizes = np.append(themes.sizes, np.count_nonzero(themes.theme_positions < 0))
    table = pd.DataFrame(
        {
            "size": sizes,
            "share": np.append(themes.shares, themes.outlier_share),
            "words": [*themes.words, []],
            "examples": [[shown[row] for row in rows] for rows in [*typical, []]],
        },
        index=pd.Index(themes.ids_and_none, name="theme"),
    )
    if themes.parents is not None:
        table.insert(0, "parent", np.append(themes.parent_ids, -1))
    if themes.names:
        table.insert(0, "name", name_cells(themes))
    table.attrs["n_blank"] = int(themes.is_blank.sum())  # for HierarchyDisplay
    return table if sizes[-1] else table.iloc[:-1].copy()


def _check_titles(titles: Any, themes: Themes) -> np.ndarray:
    if isinstance(titles, list):  # pandas' string dtype refuses lone surrogates
        titles = pd.Series(titles, dtype=object)
    cells = np.array(check_column("titles", titles, themes.n_documents), dtype=object)
    is_text = [isinstance(cell, str) for cell in cells]
    cells[is_text] = list(iter_documents(cells[is_text]))
    return cells


def with_all_names(themes: Themes) -> Themes:
    """Give every theme a name. An unnamed theme with a string id is named by its id."""
    own = {id_: id_ for id_ in themes.ids.tolist() if isinstance(id_, str)}
    return with_default_names(replace(themes, names=own | themes.names))


def name_cells(themes: Themes) -> np.ndarray:
    """Return each theme's escaped name or id, followed by the name for no theme."""
    *ids, none = themes.ids_and_none.tolist()
    names = [themes.names.get(id_, str(id_)) for id_ in ids]
    return escape_cells([*names, themes.names.get(none, UNASSIGNED)])


def _list_theme_names(themes: Themes) -> np.ndarray:
    """Join the names of each document's themes in one escaped cell."""
    names = [themes.names.get(id_, str(id_)) for id_ in themes.ids.tolist()]
    listed: list[dict[str, None]] = [{} for _ in range(themes.n_documents)]
    passages = themes.passages
    for document, theme in zip(passages.documents, passages.theme_positions):
        if theme >= 0:
            listed[document][names[theme]] = None
    return escape_cells(map("; ".join, listed))


def _find_typical_rows(themes: Themes, n_rows: int) -> list[list[int]]:
    """List up to `n_rows` of each theme's strongest rows, without duplicates."""
    typical = []
    for theme, rows in enumerate(themes.members()):
        is_minor = themes.theme_positions[rows] != theme
        order = np.lexsort((-themes.closeness[rows], -themes.strength[rows], is_minor))
        typical.append(list(islice(_skip_duplicates(themes, rows[order]), n_rows)))
    return typical


def _skip_duplicates(themes: Themes, rows: np.ndarray) -> Iterator[int]:
    """Yield the rows that are not duplicates. Lazy, as callers need only a few."""
    seen = set()
    for row in rows.tolist():
        key = _duplicate_key(themes, row)
        if key not in seen:
            seen.add(key)
            yield row


def _duplicate_key(themes: Themes, row: int) -> Hashable:
    """Return a key that is equal for duplicate documents."""
    if themes.documents is not None:
        return mask_fields(themes.documents[row])
    matrix = themes.features if themes.counts is None else themes.counts
    if isinstance(matrix, np.ndarray):
        return matrix[row].tobytes()
    cells = slice(*matrix.indptr[row : row + 2])
    return matrix.indices[cells].tobytes(), matrix.data[cells].tobytes()
