"""Tables of passages: the theme and tone of each, and quotations for each theme."""

from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from sktextsem._adapters import (
    Themes,
    read_themes,
)
from sktextsem._core.columns import check_same_index
from sktextsem._core.parameters import check_integer, check_option
from sktextsem._core.spreadsheet import escape_cells
from sktextsem.inspection._documents import name_cells, with_all_names
from sktextsem.inspection._quotations import Quotations
from sktextsem.inspection._ratings import check_ratings
from sktextsem.inspection._tones import TONE_CLASSES, score_tones
from sktextsem.text import locate_spans


def label_passages(
    model: BaseEstimator, X: Any, *, ratings: Any = None
) -> pd.DataFrame:
    """List each passage, with its theme and its tone.

    For a model of whole texts, each document is one passage. Blank documents and
    non-answers have none; :func:`label_documents` gives their status. Cells are escaped
    for a spreadsheet, as they are there. See :doc:`/guide/passages`.

    Parameters
    ----------
    model : fitted estimator, Pipeline or search
        Usually a :class:`~sktextsem.ThemeModel`. For any other model of texts, the tone
        comes from the default :class:`~sktextsem.PretrainedEncoder`.
    X : documents
        The input of `model`.
    ratings : array-like of shape (n_documents,), default=None
        Each document's rating, as in :func:`topic_impact`. The tone is then learned
        from them, but never from the rating of the passage's own document.

    Returns
    -------
    DataFrame
        A row for each passage, in order:

        - ``document``: its label in the pandas index of X, or else its position;
        - ``start``, ``end`` and ``text``: where it is in the original document;
        - ``theme``, an id or -1, its ``name``, and the id of its ``parent``;
        - ``tone``: from -1 for a complaint to 1 for praise. The other tables count a
          tone between -0.25 and 0.25 as neither.

    Examples
    --------
    >>> from sktextsem import ThemeModel
    >>> from sktextsem.inspection import label_passages
    >>> reviews = [
    ...     "The pizza was delicious but the waiter was rude.",
    ...     "Our waiter was lovely. Sadly the pizza was burnt.",
    ...     "Great pizza, friendly waiter",
    ... ]
    >>> model = ThemeModel(2, unit="passage").fit(reviews)
    >>> passages = label_passages(model, reviews[:1])
    >>> passages[["start", "end", "text", "name"]].assign(praise=passages["tone"] > 0)
       start  end                     text    name  praise
    0      0   23  The pizza was delicious   pizza    True
    1     28   48     the waiter was rude.  waiter   False
    """
    themes, tones = _read_passages(model, X, ratings)
    return _make_table(themes, tones, *locate_passages(themes))


def top_passages(
    model: BaseEstimator,
    X: Any,
    n_passages: int = 3,
    *,
    tone: str | None = None,
    ratings: Any = None,
    level: str = "theme",
) -> pd.DataFrame:
    """Choose quotations for each theme.

    A quotation is typical of its theme, can be understood alone, and is short enough
    for a slide. A theme's quotations come from different documents, and say different
    things.

    Parameters
    ----------
    model : fitted estimator, Pipeline or search
        As in :func:`label_passages`.
    X : documents
        The input of `model`.
    n_passages : int, default=3
        The maximum number of quotations for each theme.
    tone : {"negative", "positive"} or None, default=None
        Quote only complaints, or only praise.
    ratings : array-like of shape (n_documents,), default=None
        Ratings from which to learn the tone, as in :func:`label_passages`.
    level : {"theme", "parent"}, default="theme"
        Whether to choose quotations for each theme, or for each parent.

    Returns
    -------
    DataFrame
        The chosen rows of :func:`label_passages`, by theme or parent, with their
        ``rank`` from 0.

    Examples
    --------
    >>> from sktextsem import ThemeModel
    >>> from sktextsem.inspection import top_passages
    >>> reviews = [
    ...     "The pizza was delicious but the waiter was rude.",
    ...     "Our waiter was lovely. Sadly the pizza was burnt.",
    ...     "Great pizza, friendly waiter",
    ... ]
    >>> model = ThemeModel(2, unit="passage").fit(reviews)
    >>> top_passages(model, reviews, tone="negative")[["name", "text"]]
         name                        text
    3   pizza  Sadly the pizza was burnt.
    1  waiter        the waiter was rude.
    """
    check_integer("n_passages", n_passages)
    if tone is not None:
        check_option("tone", tone, tuple(TONE_CLASSES))
    themes, tones = _read_passages(model, X, ratings)
    spans, texts = locate_passages(themes)
    chosen = Quotations(themes, texts, tones).choose(level, tone, n_passages)
    table = _make_table(themes, tones, spans, texts)
    table = table.iloc[[row for rows in chosen for row in rows]]
    ranks = [rank for rows in chosen for rank in range(len(rows))]
    return table.assign(rank=np.array(ranks, np.int64))


def _read_passages(
    model: BaseEstimator, X: Any, ratings: Any
) -> tuple[Themes, np.ndarray]:
    check_same_index(X=X, ratings=ratings)
    themes = with_all_names(read_themes(model, X, needs_vocabulary=False))
    if ratings is not None:
        ratings = check_ratings(ratings, themes.n_documents)
    return themes, score_tones(model, themes, ratings)


def locate_passages(themes: Themes) -> tuple[np.ndarray, list[str]]:
    """Return each passage's span in its original document, and its text there."""
    passages = themes.passages
    assert passages.cleaned is not None
    originals = passages.cleaned if themes.documents is None else themes.documents
    spans, texts = [], []
    own = (
        [(0, len(text)) for text in passages.list_texts()]
        if passages.spans is None
        else passages.spans.tolist()
    )
    pairs = zip(passages.documents.tolist(), own)
    for document, group in groupby(pairs, key=lambda pair: pair[0]):
        original, cleaned = originals[document], passages.cleaned[document]
        located = locate_spans(original, cleaned, [span for _, span in group])
        spans += located
        texts += [original[start:end] for start, end in located]
    return np.array(spans, np.int64).reshape(-1, 2), texts


def _make_table(
    themes: Themes, tones: np.ndarray, spans: np.ndarray, texts: list[str]
) -> pd.DataFrame:
    passages = themes.passages
    positions = passages.theme_positions
    table = {
        "document": themes.document_index[passages.documents].to_flat_index(),
        "start": spans[:, 0],
        "end": spans[:, 1],
        "text": escape_cells(texts),
        "theme": escape_cells(themes.ids_and_none)[positions],
        "name": name_cells(themes)[positions],
        "parent": np.append(themes.parent_ids, -1)[positions],
        "tone": tones,
    }
    return pd.DataFrame(table)
