"""How much of each group of documents each theme takes."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.special import betaincinv

from sktextsem._core.columns import check_labels
from sktextsem._core.limits import check_fits
from sktextsem._core.parameters import ParameterError, check_number
from sktextsem.themes._reading import read_themes
from sktextsem.themes._record import Themes


def topic_prevalence(
    model: Any, X: Any, groups: Any, *, confidence: float = 0.95
) -> pd.DataFrame:
    """Give each theme's mean share in each group of documents, with an interval.

    For a topic model a document adds its topic proportions; for a clustering, one to
    its cluster. Blank documents and noise are left out.

    Parameters
    ----------
    model : fitted estimator, Pipeline or search
        A topic model, clusterer, classifier or :class:`~sktextsem.TCREExplainer`.
    X : documents, or a matrix
        What `model` takes.
    groups : array-like of shape (n_rows,)
        Each document's group, such as its month or its source; taken by position.
    confidence : float, default=0.95
        The interval's level, between 0 and 1.

    Returns
    -------
    DataFrame
        A row for each group and theme: ``group``, ``theme``, ``prevalence``, ``lower``,
        ``upper`` and ``n_documents``. Groups are sorted, categories in their own order.
        A group of only blank documents has missing values.

    Notes
    -----
    The interval reflects the sampling of documents, not uncertainty about the model.
    For a clustering it is Jeffreys' interval for a proportion. For a topic model it is
    its extension to shares: the beta distribution with the mean and variance of the
    Bayesian bootstrap, after adding half a document at 0 and half at 1. So it stays
    within 0 and 1, and a small group never gets a narrow interval by chance.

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
    return prevalence_of(read_themes(model, X, n_words=0), groups, confidence)


def prevalence_of(themes: Themes, groups: Any, confidence: float) -> pd.DataFrame:
    """Make the table of `topic_prevalence`."""
    check_number("confidence", confidence, positive=True, high=1)
    if confidence == 1:
        raise ParameterError("confidence must be below 1; got 1.")
    codes, names = check_labels("groups", groups, themes.n_documents)
    n_themes = len(themes.ids)
    check_fits(
        150.0 * len(names) * n_themes,
        f"A table of {len(names):,} groups by {n_themes:,} themes",
        "Use fewer groups, for example months in place of times.",
    )
    sizes, sums, squares = _group_sums(themes, codes, len(names))
    n_documents = np.where(sizes > 0, sizes, np.nan)[:, None]
    prevalence = sums / n_documents
    lower, upper = _interval(n_documents, sums, squares, confidence)
    return pd.DataFrame(
        {
            "group": names.repeat(n_themes),
            "theme": np.tile(themes.ids, len(names)),
            "prevalence": prevalence.ravel(),
            "lower": np.minimum(lower, prevalence).ravel(),
            "upper": np.maximum(upper, prevalence).ravel(),
            "n_documents": sizes.repeat(n_themes),
        }
    )


def _group_sums(
    themes: Themes, codes: np.ndarray, n_groups: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give each group's size, and its sums of shares and of their squares."""
    rows = np.flatnonzero(themes.theme_positions >= 0)
    ones, sizes = np.ones(len(rows)), np.bincount(codes[rows], minlength=n_groups)
    if themes.memberships is None:
        cells = codes[rows], themes.theme_positions[rows]
        sums = sp.coo_matrix((ones, cells), (n_groups, len(themes.ids))).toarray()
        return sizes, sums, sums
    members = sp.csr_matrix((ones, (codes[rows], rows)), (n_groups, len(codes)))
    return sizes, members @ themes.memberships, members @ themes.memberships**2


def _interval(
    sizes: np.ndarray, sums: np.ndarray, squares: np.ndarray, confidence: float
) -> tuple[np.ndarray, np.ndarray]:
    mean = (sums + 0.5) / (sizes + 1)
    variance = ((squares + 0.5) / (sizes + 1) - mean**2) / (sizes + 2)
    concentration = mean * (1 - mean) / variance - 1
    a, b, tail = concentration * mean, concentration * (1 - mean), (1 - confidence) / 2
    return betaincinv(a, b, tail), betaincinv(a, b, 1 - tail)
