"""Each theme's share by group of documents, or as a smooth curve over time."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.interpolate import BSpline
from scipy.special import expit, log_expit, logit, ndtri, softmax
from sklearn.base import BaseEstimator

from sktextsem._adapters import Themes, read_themes
from sktextsem._core.columns import check_groups, check_same_index
from sktextsem._core.dates import to_numbers
from sktextsem._core.groups import indicator_matrix
from sktextsem._core.limits import check_fits
from sktextsem._core.parameters import check_confidence
from sktextsem.inspection._intervals import (
    fit_mean_posterior,
    prior_moments,
)

# More segments than a curve needs, so that its smoothness is set by the penalty and not
# by the number of knots.
_N_SPLINE_SEGMENTS = 20
# Times are rounded to a grid of this many steps, on which the curve is also evaluated.
_N_TIME_STEPS = 400
# Roughness is the standard deviation of the second differences of the spline weights.
# It has a half-Cauchy prior with scale `_ROUGHNESS_SCALE`. At that roughness, the
# log-odds depart from a straight line by about 1.
_ROUGHNESS_GRID = np.geomspace(0.002, 4, 16)
_ROUGHNESS_SCALE = 0.15
_MAX_NEWTON_STEPS = 50


def topic_prevalence(
    model: BaseEstimator,
    X: Any,
    groups: Any,
    *,
    confidence: float = 0.95,
    level: str = "theme",
) -> pd.DataFrame:
    """Compute each theme's mean share in each group of documents, with an interval.

    A document's share of a theme is its topic proportion, or 1 or 0 for a clustering.
    Blank documents are left out. Outliers and documents that were set aside count with
    a share of 0, so a group's shares can add up to less than 1.

    Parameters
    ----------
    model : fitted estimator, Pipeline or search
        A topic model, clusterer, classifier or :class:`~sktextsem.TCREExplainer`.
    X : documents, or a matrix
        The input of `model`.
    groups : array-like of shape (n_rows,)
        Each document's group, such as its month or its source. A pandas index must be
        that of X.
    confidence : float, default=0.95
        The interval's level, between 0 and 1.
    level : {"theme", "parent"}, default="theme"
        The level to describe, for a model with two levels.

    Returns
    -------
    DataFrame
        A row for each group and theme: ``group``, ``theme``, ``prevalence``, ``lower``,
        ``upper`` and ``n_documents``. Groups are sorted: text that holds dates or
        numbers by its value, and categories in their own order. A group of
        only blank documents has missing values.

    Notes
    -----
    The interval reflects the sampling of documents, not uncertainty about the model.
    For a clustering it is Jeffreys' interval for a proportion. For a topic model it is
    an extension to skewed shares; see :doc:`/guide/trends`. The interval stays within
    0 and 1, and is wide for a small group even if its shares happen to be similar.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> from sktextsem.inspection import topic_prevalence
    >>> X = [[0.0], [0.1], [0.2], [5.0], [5.1], [5.2]]
    >>> clusters = KMeans(2, init=[[0.0], [5.0]]).fit(X)
    >>> topic_prevalence(clusters, X, [2024] * 4 + [2025] * 2).round(2)
       group  theme  prevalence  lower  upper  n_documents
    0   2024      0        0.75   0.28   0.97            4
    1   2024      1        0.25   0.03   0.72            4
    2   2025      0        0.00   0.00   0.67            2
    3   2025      1        1.00   0.33   1.00            2
    """
    check_same_index(X=X, groups=groups)
    themes = read_themes(model, X, n_words=0, level=level)
    return make_prevalence_table(themes, groups, confidence)


def make_prevalence_table(
    themes: Themes, groups: Any, confidence: float
) -> pd.DataFrame:
    """Build the table of `topic_prevalence` from a `Themes` record."""
    tail = check_confidence(confidence)
    codes, names = check_groups("groups", groups, themes.is_blank)
    n_themes = len(themes.ids)
    check_fits(
        150.0 * len(names) * n_themes,
        f"A table of {len(names):,} groups by {n_themes:,} themes",
        "Use fewer groups, for example months in place of times.",
    )
    rows = themes.nonblank_rows
    codes = codes[rows]
    members = indicator_matrix(codes, len(names))
    sizes = np.bincount(codes, minlength=len(names))
    size = np.where(sizes > 0, sizes, np.nan)[:, None]
    is_binary, blocks = themes.memberships is None, []
    for shares in themes.iter_share_blocks(rows):
        means = members @ shares / size
        errors = shares - means[codes]
        sums = members @ (errors * errors), members @ (errors * errors * errors)
        prior = prior_moments(shares, is_binary)
        mean = fit_mean_posterior(means, *sums, size, prior, is_binary)
        blocks.append(
            [means, means - mean.lower_margin(tail), means + mean.upper_margin(tail)]
        )
    prevalence, lower, upper = np.concatenate(blocks, axis=-1).clip(0, 1)
    return pd.DataFrame(
        {
            "group": names.repeat(n_themes),
            "theme": np.tile(themes.ids, len(names)),
            "prevalence": prevalence.ravel(),
            "lower": lower.ravel(),
            "upper": upper.ravel(),
            "n_documents": sizes.repeat(n_themes),
        }
    )


def fit_prevalence_curves(
    themes: Themes, times: pd.Index, confidence: float
) -> pd.DataFrame:
    """Estimate each theme's share as a smooth curve over time, with a confidence band.

    `times` holds each document's time, as returned by `to_scale`. The result has the
    columns ``group`` (the time), ``theme``, ``prevalence``, ``lower`` and ``upper``.
    """
    z = -ndtri(check_confidence(confidence))
    rows = themes.nonblank_rows
    times = times[rows]
    if times.nunique() < 3:
        raise ValueError(
            "A smooth curve needs documents from at least three times; got "
            f"{times.nunique()}."
        )
    numbers = to_numbers(times)
    scaled = (numbers - numbers.min()) / np.ptp(numbers)
    steps = np.rint(scaled * _N_TIME_STEPS).astype(int)
    grid = np.linspace(0, 1, _N_TIME_STEPS + 1)
    members = indicator_matrix(steps, len(grid))
    sizes = np.bincount(steps)
    knots = np.arange(-3, _N_SPLINE_SEGMENTS + 4) / _N_SPLINE_SEGMENTS
    basis = BSpline.design_matrix(grid, knots, 3).toarray()
    has_data, curves = sizes > 0, []
    for shares in themes.iter_share_blocks(rows):
        sums, squares = (members @ shares)[has_data], (members @ shares**2)[has_data]
        for theme_sums in zip(sums.T, squares.T):
            weights, covariance = _fit_averaged_spline(
                basis[has_data], sizes[has_data], *theme_sums
            )
            margin = z * np.sqrt(((basis @ covariance) * basis).sum(axis=1))
            curves.append(expit(basis @ weights + np.outer([0, -1, 1], margin)))
    prevalence, lower, upper = np.hstack(curves)
    first, last = times.to_numpy().min(), times.to_numpy().max()
    grid_times = first + grid * (last - first)
    return pd.DataFrame(
        {
            "group": np.tile(grid_times, len(themes.ids)),
            "theme": themes.ids.repeat(len(grid)),
            "prevalence": prevalence,
            "lower": lower,
            "upper": upper,
        }
    )


def _fit_averaged_spline(
    basis: np.ndarray, sizes: np.ndarray, sums: np.ndarray, squares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Fit a spline to a theme's log-odds. Return its weights and their covariance.

    The model is a quasi-binomial P-spline (Eilers and Marx, 1996). Each row of `basis`
    is a time step, with `sizes` documents whose shares and squared shares add up to
    `sums` and `squares`.

    The fits for a grid of penalties are combined by Bayesian model averaging. The best
    fit alone is often a straight line, with a band too narrow to cover a mild curve.
    """
    n_rows = sizes.sum()
    # A pseudo-document with a share of 1/2, spread over all times, keeps the log-odds
    # finite where the theme is absent. Its weight is the dispersion of the shares.
    mean = (sums.sum() + 0.5) / (n_rows + 1)
    dispersion = ((squares.sum() + 0.5) / (n_rows + 1) - mean**2) / (mean * (1 - mean))
    extra = dispersion * sizes / n_rows
    sizes, sums, squares = sizes + extra, sums + extra / 2, squares + extra / 2

    # Estimate the dispersion again, from the residuals of a pilot fit.
    weights = np.full(basis.shape[1], logit(mean))
    weights = _fit_spline(
        basis, sizes / dispersion, sums / dispersion, _ROUGHNESS_SCALE, weights
    )[0]
    means = expit(basis @ weights)
    dispersion = (squares - 2 * means * sums + sizes * means**2).sum()
    dispersion /= (sizes * means * (1 - means)).sum()

    fits, trials, successes = [], sizes / dispersion, sums / dispersion
    for roughness in _ROUGHNESS_GRID:
        fits.append(_fit_spline(basis, trials, successes, roughness, weights))
        weights = fits[-1][0]
    all_weights, covariances, evidence = map(np.array, zip(*fits))
    prior = _ROUGHNESS_GRID / (_ROUGHNESS_SCALE**2 + _ROUGHNESS_GRID**2)
    posterior = softmax(evidence + np.log(prior))
    weights = posterior @ all_weights
    between = ((all_weights - weights).T * posterior) @ (all_weights - weights)
    return weights, np.tensordot(posterior, covariances, 1) + between


def _fit_spline(
    basis: np.ndarray,
    trials: np.ndarray,
    successes: np.ndarray,
    roughness: float,
    weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, float]:
    """Fit a binomial P-spline by Newton's method, starting from `weights`.

    Returns the weights, their covariance, and the Laplace approximation of the log
    marginal likelihood.
    """
    differences = np.diff(np.eye(len(weights)), 2, axis=0) / roughness
    penalty = differences.T @ differences
    for _ in range(_MAX_NEWTON_STEPS):
        means = expit(basis @ weights)
        information = (basis.T * (trials * means * (1 - means))) @ basis + penalty
        gradient = basis.T @ (successes - trials * means) - penalty @ weights
        step = np.linalg.solve(information, gradient)
        weights = weights + step / max(np.abs(step).max(), 1)
        if np.abs(step).max() < 1e-4:
            break
    log_odds = basis @ weights
    evidence = successes @ log_expit(log_odds) + (trials - successes) @ log_expit(
        -log_odds
    )
    evidence -= (weights @ penalty @ weights + np.linalg.slogdet(information)[1]) / 2
    return (
        weights,
        np.linalg.inv(information),
        evidence - len(differences) * np.log(roughness),
    )
