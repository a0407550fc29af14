"""How each theme's share goes with what is known of the documents."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular
from scipy.special import ndtr
from scipy.stats import false_discovery_control
from sklearn.base import BaseEstimator

from sktextsem.inspection._covariates import terms_of
from sktextsem.inspection._intervals import (
    Mean,
    estimate_mean,
    placed_rows,
    prior_moments,
    share_blocks,
    tail_of,
)
from sktextsem.themes._reading import read_themes
from sktextsem.themes._record import Themes

# p-values are sought between 1 and 1e-15, as far as this many standard deviations.
_MOST_DEVIATIONS = 8.03
_N_HALVINGS = 22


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
    Blank documents and noise are left out. See :doc:`/guide/trends`.

    Parameters
    ----------
    model : fitted estimator, Pipeline or search
        A topic model, clusterer, classifier or :class:`~sktextsem.TCREExplainer`.
    X : documents, or a matrix
        What `model` takes.
    covariates : DataFrame, dict of columns, or array-like with a row for each document
        Taken by position. A column of numbers, booleans or dates is one term. Any
        other holds categories, and gives a term for each but the first: in sorted
        order, or in that of a pandas ``Categorical``.
    confidence : float, default=0.95
        The intervals' level, between 0 and 1.
    level : {"theme", "parent"}, default="theme"
        Which of a model's two levels to take.

    Returns
    -------
    DataFrame
        A row for each theme and term:

        - ``theme``, and ``term``, such as ``"year"`` or ``"source[web]"``;
        - ``effect``: the change in share, with the other terms held fixed, for one
          unit of a number, for one year of a date, or from the first category;
        - ``lower`` and ``upper``: its interval;
        - ``p_value``: two-sided, and no smaller than 1e-15;
        - ``q_value``: that, adjusted by Benjamini and Hochberg's rule for the term's
          being tested in every theme.

        Its ``attrs["units"]`` has each term's unit or baseline, such as ``"per year"``.

    Notes
    -----
    The effects are those of ordinary least squares, with an intercept. The intervals
    allow for skewed shares, unequal variances and rare themes. They reflect the
    sampling of independent documents. They do not hold the uncertainty of the themes
    themselves, which are taken as given.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> from sktextsem.inspection import topic_effects
    >>> X = [[0.0]] * 16 + [[5.0]] * 4 + [[0.0]] * 6 + [[5.0]] * 14
    >>> clusters = KMeans(2, init=[[0.0], [5.0]]).fit(X)
    >>> topic_effects(clusters, X, {"year": [2020] * 20 + [2025] * 20}).round(3)
       theme  term  effect  lower  upper  p_value  q_value
    0      0  year    -0.1 -0.143 -0.038    0.002    0.002
    1      1  year     0.1  0.038  0.143    0.002    0.002
    """
    tail_of(confidence)
    themes = read_themes(model, X, n_words=0, level=level)
    return effects_of(themes, covariates, confidence)


def effects_of(themes: Themes, covariates: Any, confidence: float) -> pd.DataFrame:
    """Make the table of `topic_effects`."""
    tail, rows = tail_of(confidence), placed_rows(themes)
    if not len(rows):
        raise ValueError("No document has a theme: all are blank, or noise.")
    terms, units, values = terms_of(covariates, themes.n_documents, rows)
    regression = _Regression(terms, values)
    is_binary = themes.memberships is None
    blocks = [regression.run(block, is_binary, tail) for block in share_blocks(themes)]
    effect, lower, upper, p_values = np.concatenate(blocks, axis=-1)
    table = pd.DataFrame(
        {
            "theme": themes.ids.repeat(len(terms)),
            "term": terms * len(themes.ids),
            "effect": effect.T.ravel(),
            "lower": lower.T.ravel(),
            "upper": upper.T.ravel(),
            "p_value": p_values.T.ravel(),
            "q_value": np.transpose([*map(_adjusted, p_values)]).ravel(),
        }
    )
    table.attrs["units"] = dict(zip(terms, units))
    return table


class _Regression:
    """Least squares of any shares on the same terms.

    A slope is a sum of the shares, under weights that add up to zero. So it is a
    multiple of the difference between two weighted means: of the documents with
    positive weights, and of those with negative. Each mean gets an interval that
    allows for skew, and the two are joined by squaring and adding their margins
    (Newcombe, 1998; Zou and Donner, 2008).
    """

    def __init__(self, terms: list[str], values: np.ndarray) -> None:
        n_rows, n_terms = values.shape
        if n_rows < n_terms + 2:
            raise ValueError(
                f"{n_terms} terms need at least {n_terms + 2} documents that have a "
                f"theme; got {n_rows}."
            )
        values = values - values[0]  # which is exact, however far they are from 0
        values -= values.mean(axis=0)
        lengths = np.linalg.norm(values, axis=0)
        self.basis, triangle = np.linalg.qr(values / lengths)
        if (is_redundant := np.abs(triangle.diagonal()) < 1e-8).any():
            raise ValueError(
                f"The term {terms[is_redundant.argmax()]!r} follows from the terms "
                "before it, so their effects cannot be told apart. Leave one of the "
                "covariates out."
            )
        weights = solve_triangular(triangle, self.basis.T) / lengths[:, None]
        self.scale = np.abs(weights).sum(axis=1, keepdims=True) / 2
        self.weights = weights / self.scale
        # A document pulls the fit towards itself, and so hides part of its error.
        leverage = 1 / n_rows + (self.basis**2).sum(axis=1, keepdims=True)
        self.correction = np.maximum(1 - leverage, 1e-8) ** -0.5

    def run(self, shares: np.ndarray, is_binary: bool, tail: float) -> np.ndarray:
        """Stack effects, lower and upper bounds and p-values, each terms by themes."""
        errors = shares - shares.mean(axis=0)
        errors -= self.basis @ (self.basis.T @ errors)
        errors *= self.correction
        squares, prior = errors * errors, prior_moments(shares)
        cubes = squares * errors

        def side(weights: np.ndarray) -> Mean:
            size = 1 / (weights**2).sum(axis=1, keepdims=True)
            mean, counts = weights @ shares, weights * size
            sums = counts**2 @ squares, counts**3 @ cubes
            return estimate_mean(mean, *sums, size, prior, is_binary)

        high, low = side(self.weights.clip(0)), side((-self.weights).clip(0))
        difference = high.value - low.value
        lower = difference - _margin(high, low, tail)
        upper = difference + _margin(low, high, tail)
        effects = self.scale * np.array([difference, lower, upper])
        return np.array([*effects, _p_values(high, low)])


def _margin(first: Mean, second: Mean, tail: np.ndarray | float) -> np.ndarray:
    """Give how much smaller the first mean less the second may be."""
    return np.hypot(first.below(tail), second.above(tail))


def _p_values(first: Mean, second: Mean) -> np.ndarray:
    """Find the level at which the difference's interval just reaches zero."""
    swap = first.value < second.value
    larger, smaller = second.where(swap, first), first.where(swap, second)
    gap = larger.value - smaller.value
    deviations, step = np.zeros_like(gap), _MOST_DEVIATIONS
    for _ in range(_N_HALVINGS):
        step /= 2
        deviations += step * (_margin(larger, smaller, ndtr(-deviations - step)) < gap)
    return np.maximum(2 * ndtr(-deviations), 1e-15)


def _adjusted(p_values: np.ndarray) -> np.ndarray:
    return np.atleast_1d(false_discovery_control(p_values))
