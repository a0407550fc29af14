"""What the complaints about each theme cost in the rating."""

from typing import Any, cast

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.linalg import null_space, qr
from scipy.special import ndtri
from sklearn.base import BaseEstimator

from sktextsem._adapters import LEVELS, Themes, find_labeller, get_adapter, read_themes
from sktextsem._core.columns import check_same_index
from sktextsem._core.groups import theme_shares
from sktextsem._core.limits import check_fits, check_limit
from sktextsem._core.parameters import check_option
from sktextsem.inspection._documents import name_cells, with_all_names
from sktextsem.inspection._effects import MAX_TERMS
from sktextsem.inspection._intervals import check_confidence
from sktextsem.inspection._passages import find_complaints_and_praise, score_tones
from sktextsem.inspection._ratings import check_ratings
from sktextsem.inspection._regression import Regressors, adjust_p_values, fit_slopes


def topic_impact(
    model: BaseEstimator,
    X: Any,
    ratings: Any,
    *,
    confidence: float = 0.95,
    level: str = "theme",
) -> pd.DataFrame:
    """Estimate how much the complaints about each theme lower the mean rating.

    The ratings are regressed on whether each document complains about each theme. A
    theme's impact is its coefficient times the share of documents that complain about
    it.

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
        ordered categories, which count as 1, 2, 3 and so on. A rating may be missing. A
        pandas index must be that of X.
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
          about it, with the complaints about other themes held fixed. It is 0 if nobody
          complains. It is missing if the rated documents cannot tell it from the
          others, and for a theme of overall opinions, which only restate the rating;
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
    check_confidence(confidence)
    check_option("level", level, LEVELS)
    check_same_index(X=X, ratings=ratings)
    themes = with_all_names(read_themes(model, X, needs_vocabulary=False))
    return make_impact_table(model, themes, ratings, confidence, level)


def make_impact_table(
    model: BaseEstimator, themes: Themes, ratings: Any, confidence: float, level: str
) -> pd.DataFrame:
    """Build the table of `topic_impact` from a model's record of its themes."""
    tail = check_confidence(confidence)
    ratings = check_ratings(ratings, themes.n_documents)
    rated = np.flatnonzero(~np.isnan(ratings) & ~themes.is_blank)
    _check_ratings_vary(ratings[rated])
    tones = score_tones(model, themes, ratings)
    adapter = get_adapter(find_labeller(model))
    if level == "parent":
        adapter.require_parents()
        themes = cast(Themes, themes.parents)
    complains, praises = find_complaints_and_praise(themes, tones)
    has_theme = themes.passage_counts[rated] > 0
    n_rated = pd.Series(has_theme.getnnz(axis=0)).replace(0, np.nan)
    table = pd.DataFrame(
        {
            "name": name_cells(themes)[:-1],
            "share": themes.shares,
            "negative": theme_shares(complains.getnnz(axis=0), themes.is_blank),
            "positive": theme_shares(praises.getnnz(axis=0), themes.is_blank),
            "mean_rating": (has_theme.T @ ratings[rated]) / n_rated,
        }
    )

    # "Never again" only restates the rating, and would take the blame for its causes.
    overall = adapter.overall_opinions(level)
    tested = np.flatnonzero(~np.isin(themes.ids, overall) & (table["negative"] > 0))
    results = _estimate_impacts(complains[rated][:, tested], ratings[rated], tail)
    table = table.join(results.set_axis(tested))
    table.loc[table["negative"] == 0, results.columns] = 0, 0, 0, 1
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


def _estimate_impacts(
    complains: sp.csr_matrix, ratings: np.ndarray, tail: float
) -> pd.DataFrame:
    """Regress the ratings on the columns, and multiply each slope by its column's mean.

    The result has a row for each column: ``impact``, ``lower``, ``upper`` and
    ``q_value``. They are missing where the data do not determine the slope.
    """
    n_rows, n_columns = complains.shape
    used = np.flatnonzero(complains.getnnz(axis=0))
    remedy = "Pass level='parent', or fit fewer themes."
    limit = max(min(MAX_TERMS, n_rows - 2), 0)
    check_limit(len(used), limit, "themes with complaints here", "topic_impact", remedy)
    check_fits(100.0 * len(used) * n_rows, "This regression", remedy)
    table = pd.DataFrame(
        np.nan, range(n_columns), ["impact", "lower", "upper", "q_value"]
    )
    independent, is_determined = _find_independent_columns(complains[:, used])
    if not len(independent):
        return table

    values = complains[:, used[independent]].astype(float).toarray()
    low, span = ratings.min(), np.ptp(ratings)
    scaled = ((ratings - low) / span)[:, None]
    is_binary = len(np.unique(ratings)) == 2
    slopes = fit_slopes(Regressors(values, values, values), [scaled], is_binary, tail)
    slope, lower, upper = (span * column[:, 0] for column in slopes[:3])

    # The share is uncertain too. As in Fieller's method, its margin is scaled by each
    # bound of the slope, so the interval excludes zero exactly when the slope's does.
    share = values.mean(axis=0)
    margin = np.minimum(-ndtri(tail) * np.sqrt(share * (1 - share) / n_rows), share / 2)
    results = np.c_[
        share * slope,
        share * slope - np.hypot(share * (slope - lower), margin * lower),
        share * slope + np.hypot(share * (upper - slope), margin * upper),
        adjust_p_values(slopes.p_value.T)[0],
    ]
    table.iloc[used[independent][is_determined]] = results[is_determined]
    return table


def _find_independent_columns(columns: sp.csr_matrix) -> tuple[np.ndarray, np.ndarray]:
    """Choose columns that, with a constant, span all of them.

    Also marks the chosen ones whose slope does not depend on that choice. Two themes of
    which the same documents complain have only a joint slope.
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
