"""Tables of passages: the theme and tone of each, and quotations for each theme."""

from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.base import BaseEstimator
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import safe_sparse_dot

from sktextsem._adapters import (
    Passages,
    Themes,
    find_labeller,
    get_adapter,
    read_themes,
)
from sktextsem._core.columns import check_same_index
from sktextsem._core.groups import count_pairs, rows_by_group
from sktextsem._core.hashing import digest_rows
from sktextsem._core.parameters import check_integer, check_option
from sktextsem._core.privacy import digest_normalized
from sktextsem._core.spreadsheet import escape_cells
from sktextsem._core.templates import mask_fields
from sktextsem._core.warnings import warn
from sktextsem.inspection._documents import name_cells, with_all_names
from sktextsem.inspection._ratings import check_ratings
from sktextsem.text import locate_spans, scores_from_ratings, stands_alone

# A passage is a complaint or praise if its tone is further than this from zero.
_NEUTRAL_TONE = 0.25
_N_FOLDS = 5

# The lengths, in bytes of UTF-8, that suit a slide. Shorter ones say too little.
_SHORTEST, _LONGEST = 40, 200
# What a quotation's cosine with its theme's centre loses for each flaw, and for its
# cosine with a quotation that was chosen before it. These were set by reading the
# results.
_FLAW_PENALTY, _OVERLAP_PENALTY = 0.15, 0.4
_SENTENCE_ENDS = tuple('.!?。！？।؟"”)')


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
    return _make_table(themes, tones, *_locate(themes))


def top_passages(
    model: BaseEstimator,
    X: Any,
    n_passages: int = 3,
    *,
    tone: str | None = None,
    ratings: Any = None,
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

    Returns
    -------
    DataFrame
        The chosen rows of :func:`label_passages`, by theme, with their ``rank`` from 0.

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
        check_option("tone", tone, ("negative", "positive"))
    themes, tones = _read_passages(model, X, ratings)
    passages, (spans, texts) = themes.passages, _locate(themes)
    positions, clarity = passages.theme_positions, np.ones(len(tones))
    if tone is not None:
        clarity = tones if tone == "positive" else -tones
        positions = np.where(clarity > _NEUTRAL_TONE, positions, -1)
    cleaned = passages.list_texts()
    chosen = [
        _choose_quotations(rows, passages, texts, cleaned, clarity, n_passages)
        for rows in rows_by_group(positions, len(themes.ids))
    ]
    table = _make_table(themes, tones, spans, texts)
    table = table.iloc[[row for rows in chosen for row in rows]]
    ranks = [rank for rows in chosen for rank in range(len(rows))]
    return table.assign(rank=np.array(ranks, np.int64))


def score_tones(
    model: BaseEstimator, themes: Themes, ratings: np.ndarray | None
) -> np.ndarray:
    """Compute the tone of each passage. `ratings` come from `check_ratings`."""
    passages = themes.passages
    if passages.cleaned is None:
        raise ValueError(
            "Tone is read from the texts, so X must be documents and not a matrix. "
            "Pass a model that takes them, such as a ThemeModel or a whole Pipeline."
        )
    if not len(passages.documents):
        return np.zeros(0)
    embeddings, scale = get_adapter(find_labeller(model)).encode_tone(passages)
    scores = scale.score(embeddings).astype(float)
    if ratings is not None:
        _warn_if_reversed(scores, passages.documents, ratings)
        # Copies of a document share a fold, which does not depend on the order of X.
        folds = digest_rows(passages.cleaned) % _N_FOLDS
        known = sp.hstack(find_complaints_and_praise(themes, np.tanh(scores)), "csr")
        scores = scores_from_ratings(
            scale, embeddings, passages.documents, ratings, folds, known
        )
    return np.tanh(scores)


def find_complaints_and_praise(
    themes: Themes, tones: np.ndarray
) -> list[sp.csr_matrix]:
    """Mark the themes that each document complains of, and then those it praises."""
    passages, shape = themes.passages, (themes.n_documents, len(themes.ids))
    return [
        count_pairs(
            passages.documents, np.where(is_marked, passages.theme_positions, -1), shape
        )
        > 0
        for is_marked in (tones < -_NEUTRAL_TONE, tones > _NEUTRAL_TONE)
    ]


def _warn_if_reversed(
    scores: np.ndarray, documents: np.ndarray, ratings: np.ndarray
) -> None:
    """Warn if the correlation of ratings with tone is four standard errors below 0."""
    means = pd.Series(scores).groupby(documents).mean()
    pairs = pd.DataFrame({"tone": means, "rating": ratings[means.index]}).dropna()
    if pairs.corr().iloc[0, 1] * np.sqrt(len(pairs)) < -4:
        warn(
            "Higher ratings are taken to be better, but here the texts that complain "
            "have the higher ones. If low is best, reverse the scale."
        )


def _read_passages(
    model: BaseEstimator, X: Any, ratings: Any
) -> tuple[Themes, np.ndarray]:
    check_same_index(X=X, ratings=ratings)
    themes = with_all_names(read_themes(model, X, needs_vocabulary=False))
    if ratings is not None:
        ratings = check_ratings(ratings, themes.n_documents)
    return themes, score_tones(model, themes, ratings)


def _locate(themes: Themes) -> tuple[np.ndarray, list[str]]:
    """Return each passage's span in its original document, and its text there."""
    passages = themes.passages
    assert passages.cleaned is not None and passages.spans is not None
    originals = passages.cleaned if themes.documents is None else themes.documents
    spans, texts = [], []
    pairs = zip(passages.documents.tolist(), passages.spans.tolist())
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


def _choose_quotations(
    rows: np.ndarray,
    passages: Passages,
    texts: list[str],
    cleaned: list[str],
    clarity: np.ndarray,
    n_passages: int,
) -> list[int]:
    """Choose among the passages at `rows`, by maximal marginal relevance.

    `clarity` is from 0 to 1: how clearly each passage has the tone that is wanted.
    """
    if not len(rows):
        return []
    features = normalize(passages.features[rows])
    centre = normalize(np.asarray(features.mean(axis=0)).reshape(1, -1))[0]
    flaws = np.array([_count_flaws(texts[row], cleaned[row]) for row in rows])
    scores = features @ centre - _FLAW_PENALTY * (flaws + 4 * (1 - clarity[rows]))
    keys = digest_normalized(mask_fields(cleaned[row]) for row in rows)
    documents, overlap = passages.documents[rows], np.zeros(len(rows))
    chosen: list[int] = []
    while len(chosen) < n_passages and np.isfinite(scores).any():
        best = np.argmax(scores - _OVERLAP_PENALTY * overlap)
        chosen.append(rows[best])
        scores[(documents == documents[best]) | (keys == keys[best])] = -np.inf
        cosines = safe_sparse_dot(features, features[[best]].T, dense_output=True)
        overlap = np.maximum(overlap, cosines[:, 0])
    return chosen


def _count_flaws(text: str, cleaned: str) -> float:
    """Count what makes a passage a poor quotation. A flaw that shows counts twice."""
    length = max(len(text.encode()), 1)
    misfit = np.log2(max(_SHORTEST / length, length / _LONGEST, 1))
    has_markup = text != cleaned or "\n\n" in text.replace("\r", "")
    is_unbalanced = text.count("(") != text.count(")") or text.count('"') % 2
    is_sentence = not text[:1].islower() and text.endswith(_SENTENCE_ENDS)
    n_minor = (not is_sentence) + (not stands_alone(cleaned))
    return 2 * (misfit + has_markup + is_unbalanced) + n_minor
