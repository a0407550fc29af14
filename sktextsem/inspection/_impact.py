"""What the complaints about each theme cost in the rating."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.linalg import null_space, qr
from scipy.special import betaincinv
from sklearn.base import BaseEstimator

from sktextsem._adapters import Themes, read_themes
from sktextsem._core.columns import check_same_index
from sktextsem._core.groups import theme_shares
from sktextsem._core.limits import check_limit
from sktextsem._core.parameters import check_confidence
from sktextsem.inspection._documents import name_cells, with_all_names
from sktextsem.inspection._effects import MAX_TERMS
from sktextsem.inspection._ratings import check_ratings
from sktextsem.inspection._regression import adjust_p_values, fit_indicator_slopes
from sktextsem.inspection._tones import classify_tones, mark_documents, score_tones

# Praise is held fixed unless this share of the documents have the same number of
# passages.
_MAX_SAME_LENGTH = 0.8
# The praise of a theme gets its own term if this many documents have it.
_MIN_PRAISES = 10


def topic_impact(
    model: BaseEstimator,
    X: Any,
    ratings: Any,
    *,
    confidence: float = 0.95,
    level: str = "theme",
) -> pd.DataFrame:
    """Estimate how much the complaints about each theme lower the mean rating.

    The ratings are regressed on whether each document complains of, or praises, each
    theme. A theme's impact is the coefficient of its complaints times the share of
    documents that complain about it.

    This is association, and not proof of cause. People who are unhappy for another
    reason also complain more, so fixing a theme may gain less than its impact. See
    :doc:`/guide/passages`.

    Parameters
    ----------
    model : fitted estimator, Pipeline or search
        As in :func:`label_passages`.
    X : documents
        The input of `model`.
    ratings : array-like of shape (n_documents,)
        Each document's rating; higher is better. Numbers on any scale, booleans, or
        ordered categories, which count as 1, 2, 3 unless they are rising numbers. A
        rating may be missing. A pandas index must be that of X.
    confidence : float, default=0.95
        The intervals' level, between 0 and 1.
    level : {"theme", "parent"}, default="theme"
        The level to describe, for a model with two levels.

    Returns
    -------
    DataFrame
        A row for each theme, indexed by its id, with the most damaging first:

        - ``name``, and ``share`` as in :func:`summarize`;
        - ``negative`` and ``positive``: the shares of all documents that complain about
          it and that praise it. A document can do both, or neither;
        - ``mean_rating``: that of the documents that have the theme;
        - ``impact``: the change in the overall mean rating that goes with complaints
          about it, with other complaints held fixed. Praise is held fixed too, unless
          most documents have the same number of passages, as whole texts do. The impact
          is 0 if nobody complains. It is missing if the rated documents cannot tell it
          from the others, and for a theme of overall opinions, which only restate the
          rating;
        - ``lower`` and ``upper``: its interval;
        - ``q_value``: the Benjamini-Hochberg adjusted p-value for no impact.

        Blank documents and non-answers are left out. The last five columns also leave
        out documents without a rating.

    Notes
    -----
    The inference is that of :func:`topic_effects`. The intervals reflect the sampling
    of documents, and take the themes and tones as given.

    Examples
    --------
    >>> from sktextsem import ThemeModel
    >>> from sktextsem.inspection import topic_impact
    >>> reviews = [
    ...     "The pizza was delicious but the waiter was rude.",
    ...     "Our waiter was lovely. Sadly the pizza was burnt.",
    ...     "Great pizza, friendly waiter",
    ... ] * 4
    >>> model = ThemeModel(2, unit="passage").fit(reviews)
    >>> impact = topic_impact(model, reviews, [2, 4, 5] * 4).set_index("name")
    >>> impact[["negative", "impact"]].round(2)
            negative  impact
    name
    waiter      0.33   -1.00
    pizza       0.33   -0.33
    """
    check_same_index(X=X, ratings=ratings)
    themes = with_all_names(read_themes(model, X, needs_vocabulary=False))
    return make_impact_table(model, themes, ratings, confidence, level)


def make_impact_table(
    model: BaseEstimator, themes: Themes, ratings: Any, confidence: float, level: str
) -> pd.DataFrame:
    """Build the table of `topic_impact` from a model's record of its themes."""
    tail = check_confidence(confidence)
    ratings = check_ratings(ratings, themes.n_documents)
    grouped = themes.at_level(level)
    return tabulate_impact(grouped, ratings, score_tones(model, themes, ratings), tail)


def tabulate_impact(
    themes: Themes, ratings: np.ndarray, tones: np.ndarray, tail: float = 0.025
) -> pd.DataFrame:
    """Build the table from the results of `check_ratings` and `score_tones`."""
    rated = np.flatnonzero(~np.isnan(ratings) & ~themes.is_blank)
    _check_ratings_vary(ratings[rated])
    classes = classify_tones(tones)
    is_complaint, is_praise = classes < 0, classes > 0
    n_complaints, n_praises = (
        mark_documents(themes, marks).getnnz(axis=0)[:-1]
        for marks in (is_complaint, is_praise)
    )
    has_theme = themes.passage_counts[rated] > 0
    n_rated = pd.Series(has_theme.getnnz(axis=0)).replace(0, np.nan)
    table = pd.DataFrame(
        {
            "name": name_cells(themes)[:-1],
            "share": themes.shares,
            "negative": theme_shares(n_complaints, themes.is_blank),
            "positive": theme_shares(n_praises, themes.is_blank),
            "mean_rating": (has_theme.T @ ratings[rated]) / n_rated,
        }
    )

    # "Never again" only restates the rating, and would take the blame for its causes.
    has_subject = ~np.broadcast_to(themes.passages.is_verdict, len(tones))
    complains = mark_documents(themes, is_complaint & has_subject)[rated]
    controls = [complains[:, -1:]]
    if _vary_in_length(themes, has_subject):
        controls.append(
            _pool_rare(mark_documents(themes, is_praise & has_subject)[rated])
        )
    results = _estimate_impacts(
        complains[:, :-1], sp.hstack(controls, "csr"), ratings[rated], tail
    )
    n_subjects = mark_documents(themes, has_subject).getnnz(axis=0)[:-1]
    results[(n_subjects == 0) & (themes.sizes > 0)] = np.nan
    table = table.join(results)
    table.index = pd.Index(themes.ids, name="theme")
    return table.sort_values("impact", kind="stable")


def _check_ratings_vary(ratings: np.ndarray) -> None:
    if not len(ratings):
        raise ValueError("No document has both a rating and something to say.")
    if not np.ptp(ratings):
        raise ValueError(
            f"The rating is {ratings[0]:g} for all {len(ratings):,} documents that "
            "have one and say something, so no theme can have an impact."
        )


def _vary_in_length(themes: Themes, has_subject: np.ndarray) -> bool:
    """Check whether the documents differ in their numbers of passages.

    If all have the same number, as whole texts do, one complaint less is one praise
    more. The regression then cannot control for praise.
    """
    lengths = np.bincount(themes.passages.documents[has_subject])
    n_documents = np.bincount(lengths, minlength=2)[1:]
    return bool(n_documents.max() < _MAX_SAME_LENGTH * n_documents.sum())


def _pool_rare(praises: sp.csr_matrix) -> sp.csr_matrix:
    """Replace the columns that few documents have by their sum."""
    is_rare = praises.getnnz(axis=0) < _MIN_PRAISES
    pooled = praises[:, is_rare].getnnz(axis=1)[:, None]
    return sp.hstack([praises[:, ~is_rare], sp.csr_matrix(pooled)], "csr")


def _estimate_impacts(
    complains: sp.csr_matrix, controls: sp.csr_matrix, ratings: np.ndarray, tail: float
) -> pd.DataFrame:
    """Regress the ratings on both matrices, and scale each slope by its share.

    The result has a row for each column of `complains`: ``impact``, ``lower``,
    ``upper`` and ``q_value``. They are missing where the data do not determine the
    slope.
    """
    n_rows, n_themes = complains.shape
    low, span = ratings.min(), np.ptp(ratings)
    # Without a complaint, a slope could be anything within the range of the ratings.
    slopes = np.tile([0, -span, span, 1], (n_themes, 1))
    used, controls = (
        np.flatnonzero(complains.getnnz(axis=0)),
        controls[:, controls.getnnz(axis=0) > 0],
    )
    _check_size(len(used), controls.shape[1], n_rows)
    slopes[used] = np.nan
    independent, is_determined = _find_independent_columns(complains[:, used])
    columns = used[independent]
    if is_determined.any():
        terms = sp.hstack([complains[:, columns], controls], "csr")
        scaled = (ratings[:, None] - low) / span  # outcomes must be from 0 to 1
        is_binary = len(np.unique(ratings)) == 2
        fitted = fit_indicator_slopes(terms, len(columns), scaled, is_binary, tail)
        *estimates, p_values = np.hstack(fitted)[is_determined].T
        q_values = adjust_p_values(p_values[None])[0]
        slopes[columns[is_determined]] = np.c_[span * np.transpose(estimates), q_values]

    # The share is uncertain too, with Jeffreys' interval. As in Fieller's method, its
    # margin is scaled by each bound of the slope, so a bound is zero exactly when the
    # slope's is.
    slope, lower, upper, q_values = slopes.T
    counts = complains.getnnz(axis=0)
    share = counts / n_rows
    least, most = betaincinv(counts + 0.5, n_rows - counts + 0.5, [[tail], [1 - tail]])
    below = np.hypot(
        share * (slope - lower),
        lower * np.where(lower < 0, most - share, share - least),
    )
    above = np.hypot(
        share * (upper - slope),
        upper * np.where(upper > 0, most - share, share - least),
    )
    impact = share * slope
    return pd.DataFrame(
        {
            "impact": impact,
            "lower": impact - below,
            "upper": impact + above,
            "q_value": q_values,
        }
    )


def _check_size(n_themes: int, n_controls: int, n_rows: int) -> None:
    remedy, n_terms = "Pass level='parent', or fit fewer themes.", n_themes + n_controls
    if n_terms and n_rows < n_terms + 2:
        raise ValueError(
            f"Only {n_rows:,} documents have a rating and say something, and telling "
            f"their complaints apart takes at least {n_terms + 2:,}. {remedy}"
        )
    check_limit(n_themes, MAX_TERMS, "themes with complaints", "topic_impact", remedy)


def _find_independent_columns(columns: sp.csr_matrix) -> tuple[np.ndarray, np.ndarray]:
    """Choose columns that, with a constant, span all of them.

    Also marks the chosen ones whose slope does not depend on that choice. Collinear
    columns have no separate slopes.
    """
    if not columns.shape[1]:
        return np.zeros(0, int), np.zeros(0, bool)
    n_rows, sums = columns.shape[0], columns.getnnz(axis=0).astype(float)
    columns = columns.astype(float)
    scatter = (columns.T @ columns).toarray() - np.outer(sums, sums) / n_rows
    undetermined = null_space(scatter, rcond=1e-10)
    pivots = qr(scatter, mode="r", pivoting=True)[1]
    chosen = np.sort(pivots[: len(sums) - undetermined.shape[1]])
    return chosen, np.linalg.norm(undetermined[chosen], axis=1) < 1e-6
