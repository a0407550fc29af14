"""From a model's output to each document's theme and strength."""

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.linalg import eigh
from sklearn.base import BaseEstimator
from sklearn.preprocessing import KernelCenterer, normalize
from sklearn.utils.extmath import row_norms

from sktextsem._core.weights import normalize_rows
from sktextsem.themes._record import Themes, rows_by_group


def place_in_topics(
    model: BaseEstimator, counts: sp.csr_matrix, shares: np.ndarray, blank: np.ndarray
) -> Themes:
    """Give each document to its largest topic."""
    has_no_topic = np.count_nonzero(shares, axis=1) == 0
    shares = normalize_rows(np.where(has_no_topic[:, None], 1.0, shares))
    blank = blank | has_no_topic
    positions = np.where(blank, -1, shares.argmax(axis=1))
    # A mixture gives many documents a share of 1; the cosine with the topic parts them.
    closeness, unit_rows = np.zeros(len(shares)), normalize(counts)
    for topic, rows in zip(
        model.components_, rows_by_group(positions, shares.shape[1])
    ):
        closeness[rows] = unit_rows[rows] @ topic
    return Themes(
        model,
        np.arange(shares.shape[1]),
        positions,
        strength=np.where(blank, 0.0, shares.max(axis=1)),
        closeness=closeness,
        is_blank=blank,
        features=shares,
        metric="jensenshannon",
        memberships=shares,
        counts=counts,
    )


def place_on_components(
    model: BaseEstimator, scores: np.ndarray, blank: np.ndarray
) -> Themes:
    """Give each document to the component on which it scores highest."""
    positions, highest = np.where(blank, -1, scores.argmax(axis=1)), scores.max(axis=1)
    ids, strength = np.arange(scores.shape[1]), _ranks_within(positions, highest)
    return Themes(model, ids, positions, strength, highest, blank, scores)


def place_in_groups(
    model: BaseEstimator,
    ids: np.ndarray,
    labels: np.ndarray,
    features: np.ndarray | sp.csr_matrix,
    blank: np.ndarray,
    metric: str | None = None,
) -> Themes:
    """Give each document its label, if that is among `ids`, and rank it there.

    `metric` is the one by which the model compared `features`.
    """
    positions = np.where(blank, -1, pd.Index(ids).get_indexer(labels))
    blank = blank | ((positions < 0) & (row_norms(features) == 0))
    if metric == "cosine":
        features = normalize(features.astype(float))
    elif metric == "precomputed":
        features = _coordinates(features)
    closeness = _closeness(features, positions, len(ids))
    strength = _ranks_within(positions, closeness)
    metric = "jensenshannon" if metric == "jensenshannon" else "euclidean"
    return Themes(model, ids, positions, strength, closeness, blank, features, metric)


def _coordinates(distances: np.ndarray | sp.csr_matrix) -> np.ndarray:
    """Give points that lie about so far apart, by classical scaling."""
    n_rows = distances.shape[0]
    if sp.issparse(distances) or distances.shape[1] != n_rows:
        raise ValueError(
            "Under metric='precomputed', X must be the dense, square matrix of "
            "distances that the model was fitted on."
        )
    gram = KernelCenterer().fit_transform(-0.5 * distances.astype(float) ** 2)
    values, axes = eigh(gram, subset_by_index=(max(n_rows - 50, 0), n_rows - 1))
    return (axes * np.sqrt(np.maximum(values, 0)))[:, ::-1]


def _closeness(
    features: np.ndarray | sp.csr_matrix, positions: np.ndarray, n_themes: int
) -> np.ndarray:
    """Give minus each row's squared distance from the mean of its theme."""
    if sp.issparse(features):
        features = normalize(features)  # or the shortest texts would be the closest
    closeness = np.zeros(len(positions))
    for rows in filter(len, rows_by_group(positions, n_themes)):
        members = features[rows].astype(float, copy=False)
        centre = np.asarray(members.mean(axis=0)).ravel()
        if sp.issparse(members):
            closeness[rows] = members @ centre
        else:
            closeness[rows] = -row_norms(members - centre, squared=True)
    return closeness


def _ranks_within(positions: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Give the share of each row's theme whose value is no higher than its own."""
    ranks = pd.Series(values).groupby(positions).rank(method="max", pct=True)
    return np.where(positions >= 0, ranks, 0.0)
