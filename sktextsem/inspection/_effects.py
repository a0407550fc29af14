"""The effects of covariates on each theme's share.

This module converts the user's covariates to numeric terms and builds the table.
`_regression` estimates the slopes.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from sktextsem._adapters import Themes, read_themes
from sktextsem._core.columns import check_column, check_groups, check_same_index
from sktextsem._core.dates import to_numbers, to_scale
from sktextsem._core.documents import from_arrow
from sktextsem._core.limits import check_fits, check_limit
from sktextsem._core.parameters import check_confidence
from sktextsem.inspection._regression import (
    Regressors,
    adjust_p_values,
    find_redundant_columns,
    fit_slopes,
    limit_leverage,
)

MAX_TERMS = 1000
# A text column that looks numeric but cannot be parsed raises an error if it has more
# distinct values than this. Otherwise it is treated as categorical.
_MAX_NUMERIC_CATEGORIES = 20
_NUMBER_LIKE = r"\W*\d[\d\s.,']*\W*"


class _Term(NamedTuple):
    """One column of the regression.

    Attributes
    ----------
    name : such as "year" or "source[web]".
    covariate : the name of the user's column that it comes from.
    unit : the unit or baseline of its effect, such as "per year" or "against mail".
    values : its value for each document.
    scale : the parsed numbers or dates that `values` was computed from; None for a
        category.
    """

    name: str
    covariate: str
    unit: str
    values: np.ndarray
    scale: pd.Index | None = None


def topic_effects(
    model: BaseEstimator,
    X: Any,
    covariates: Any,
    *,
    confidence: float = 0.95,
    level: str = "theme",
) -> pd.DataFrame:
    """Regress each theme's share of a document on numbers, categories and dates.

    For a topic model a share is a topic proportion; for a clustering it is 1 or 0.
    Blank documents are left out. Outliers and documents that were set aside count, with
    a share of 0. See :doc:`/guide/trends`.

    Parameters
    ----------
    model : fitted estimator, Pipeline or search
        A topic model, clusterer, classifier or :class:`~sktextsem.TCREExplainer`.
    X : documents, or a matrix
        The input of `model`.
    covariates : DataFrame, dict of columns, or array-like with a row for each document
        A column of numbers, booleans or dates is one term, even if they are written as
        text. Any other column holds categories, and gives a term for each but the
        first. Categories are in sorted order, or in the order of a pandas
        ``Categorical`` or a polars ``Enum``. A pandas index must be that of X.
    confidence : float, default=0.95
        The intervals' level, between 0 and 1.
    level : {"theme", "parent"}, default="theme"
        The level to describe, for a model with two levels.

    Returns
    -------
    DataFrame
        A row for each theme and term:

        - ``theme``, and ``term``, such as ``"year"`` or ``"source[web]"``;
        - ``effect``: the change in share, with the other terms held fixed, per unit of
          a number, per year of a date, or relative to the first category;
        - ``lower`` and ``upper``: its interval, which excludes 0 exactly when
          ``p_value`` is under ``1 - confidence``;
        - ``p_value``: two-sided, and no smaller than 1e-15;
        - ``q_value``: the p-value after Benjamini-Hochberg adjustment for the number
          of themes and terms.

        Its ``attrs["units"]`` has each term's unit or baseline, such as ``"per year"``,
        and ``attrs["covariates"]`` has the name of each term's column.

    Notes
    -----
    The effects are those of ordinary least squares, with an intercept, unless a number
    or date has extreme values. The influence of a long tail is then limited, in a way
    that leaves a linear effect unbiased. Values far from all the rest, such as an age
    of 9999, are ignored, and ``attrs["units"]`` then gives the range that was used.

    The p-values come from a saddlepoint approximation, which holds for skewed
    covariates, small categories and rare themes. They reflect the sampling of
    independent documents, not the uncertainty of the themes, which are taken as given.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> from sktextsem.inspection import topic_effects
    >>> X = [[0.0]] * 16 + [[5.0]] * 4 + [[0.0]] * 6 + [[5.0]] * 14
    >>> clusters = KMeans(2, init=[[0.0], [5.0]]).fit(X)
    >>> topic_effects(clusters, X, {"year": [2020] * 20 + [2025] * 20}).round(3)
       theme  term  effect  lower  upper  p_value  q_value
    0      0  year    -0.1 -0.143 -0.036    0.004    0.004
    1      1  year     0.1  0.036  0.143    0.004    0.004
    """
    check_confidence(confidence)
    check_same_index(X=X, covariates=covariates)
    themes = read_themes(model, X, n_words=0, level=level)
    return make_effects_table(themes, covariates, confidence)


def make_effects_table(
    themes: Themes, covariates: Any, confidence: float
) -> pd.DataFrame:
    """Build the table of `topic_effects` from a `Themes` record."""
    tail, rows = check_confidence(confidence), themes.nonblank_rows
    if not len(rows) or not len(themes.ids):
        raise ValueError("No document has a theme: all are blank, or outliers.")
    terms = _make_terms(covariates, themes.n_documents, rows)
    regressors = _make_regressors(terms)
    is_binary = themes.memberships is None
    slopes = fit_slopes(regressors, themes.iter_share_blocks(rows), is_binary, tail)

    names = [term.name for term in terms]
    results = slopes._asdict() | {"q_value": adjust_p_values(slopes.p_value)}
    table = pd.DataFrame(
        {"theme": themes.ids.repeat(len(names)), "term": names * len(themes.ids)}
        | {name: result.T.ravel() for name, result in results.items()}
    )
    is_inlier = (regressors.values == regressors.inliers).T
    table.attrs["units"] = dict(zip(names, map(_describe_unit, terms, is_inlier)))
    table.attrs["covariates"] = {term.name: term.covariate for term in terms}
    return table


def _make_regressors(terms: list[_Term]) -> Regressors:
    """Stack the terms, and check that each one's slope can be estimated."""
    values = np.stack([term.values for term in terms], axis=1, dtype=float)
    n_rows, n_terms = values.shape
    if n_rows < n_terms + 2:
        raise ValueError(
            f"{n_terms} terms need at least {n_terms + 2} documents that are not "
            f"blank; got {n_rows}."
        )
    regressors = limit_leverage(values)
    is_redundant = find_redundant_columns(values)
    is_redundant |= find_redundant_columns(regressors.clipped)
    if is_redundant.any():
        raise ValueError(
            f"The term {terms[is_redundant.argmax()].name!r} follows from the terms "
            "before it, so their effects cannot be told apart. Leave one of the "
            "covariates out."
        )
    return regressors


def _make_terms(covariates: Any, n_documents: int, rows: np.ndarray) -> list[_Term]:
    """Convert covariates to the terms of a regression, with their values at `rows`."""
    terms: list[_Term] = []
    for name, values in _iter_columns(covariates):
        label = f"The covariate {name!r}"
        column = _check_present(label, values, n_documents, rows)
        # Text with only two values, such as two months, is treated as categories.
        is_pair = pd.api.types.infer_dtype(column) == "string" and column.nunique() == 2
        scale = None if is_pair else to_scale(label, column)
        if scale is not None:
            numbers = _check_finite(label, scale, column, rows)
            terms.append(_Term(name, name, _find_unit(column, scale), numbers, scale))
            continue
        codes, levels = check_groups(label, column)
        _check_levels(label, levels, len(terms), len(rows))
        terms += [
            _Term(f"{name}[{level}]", name, f"against {levels[0]}", codes == code)
            for code, level in enumerate(levels[1:], 1)
        ]
    if not terms:
        raise ValueError("covariates has no columns.")
    return terms


def _iter_columns(covariates: Any) -> Iterator[tuple[str, Any]]:
    """Yield the name and values of each column, from any supported container."""
    covariates = from_arrow(covariates)
    if isinstance(covariates, list | tuple) and np.ndim(covariates[:1]) == 2:
        covariates = pd.DataFrame(covariates).add_prefix("x")
    if isinstance(covariates, Mapping | pd.DataFrame):
        yield from ((str(name), values) for name, values in covariates.items())
    elif hasattr(covariates, "get_columns"):  # polars
        yield from ((column.name, column) for column in covariates.get_columns())
    elif getattr(covariates, "ndim", 1) == 2:
        yield from ((f"x{i}", c) for i, c in enumerate(np.asarray(covariates).T))
    else:
        yield str(getattr(covariates, "name", None) or "x0"), covariates


def _check_present(
    label: str, values: Any, n_documents: int, rows: np.ndarray
) -> pd.Series:
    column = check_column(label, values, n_documents).iloc[rows]
    if (is_missing := column.isna().to_numpy()).any():
        raise ValueError(
            f"{label} is missing at position {rows[is_missing][0]}. Leave those "
            "documents out, or fill it in, for example with .fillna()."
        )
    return column


def _check_finite(
    label: str, scale: pd.Index, column: pd.Series, rows: np.ndarray
) -> np.ndarray:
    if scale.hasnans:
        first = scale.isna().argmax()
        raise ValueError(
            f"{label} holds dates, but {column.tolist()[first]!r} at position "
            f"{rows[first]} is not one. Correct it, or leave those documents out."
        )
    numbers = to_numbers(scale)
    if (is_infinite := np.isinf(numbers)).any():
        raise ValueError(f"{label} is infinite at position {rows[is_infinite][0]}.")
    _check_varies(label, np.ptp(numbers) > 0, len(rows))
    return numbers


def _check_varies(label: str, varies: bool, n_rows: int) -> None:
    if not varies:
        raise ValueError(
            f"{label} is the same for all {n_rows:,} documents that are not blank, so "
            "it can have no effect."
        )


def _find_unit(column: pd.Series, scale: pd.Index) -> str:
    kind = pd.api.types.infer_dtype(column)
    if kind == "boolean":
        return "against False"
    is_time = isinstance(scale, pd.DatetimeIndex) or kind.startswith("timedelta")
    return "per year" if is_time else "per unit"


def _describe_unit(term: _Term, is_inlier: np.ndarray) -> str:
    """Return the term's unit, with the range of its inliers if it has outliers."""
    if term.scale is None or is_inlier.all():
        return term.unit
    inliers = term.scale[is_inlier]
    spec = "%Y-%m-%d" if isinstance(inliers, pd.DatetimeIndex) else "g"
    return f"{term.unit}, from {inliers.min():{spec}} to {inliers.max():{spec}}"


def _check_levels(label: str, levels: pd.Index, n_terms: int, n_rows: int) -> None:
    """Refuse categories that are constant, too many, or probably misread numbers."""
    _check_varies(label, len(levels) > 1, n_rows)
    if len(levels) > _MAX_NUMERIC_CATEGORIES and levels.inferred_type == "string":
        unparsed = levels[pd.to_numeric(levels, errors="coerce").isna()]
        if len(unparsed) and levels.str.fullmatch(_NUMBER_LIKE).mean() > 0.5:
            raise ValueError(
                f"{label} is text that mostly holds numbers, but {unparsed[0]!r} "
                "cannot be read as one. Convert it with pd.to_numeric, or with "
                "read_csv's decimal=, thousands= and na_values=. If these are not "
                "numbers, use .astype('category')."
            )
    remedy = (
        f"{label} gives a term for each of its {len(levels):,} values but the first. "
        "Convert text to numbers or dates with pd.to_numeric or pd.to_datetime, or "
        "merge the rare values."
    )
    n_terms += len(levels) - 1
    limit = min(MAX_TERMS, n_rows - 2)
    check_limit(n_terms, limit, "terms here", "topic_effects", remedy)
    check_fits(50.0 * n_terms * n_rows, "This regression", remedy)
