"""Converting a model's output to each document's theme and strength."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.linalg import eigh
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.decomposition import NMF, MiniBatchNMF
from sklearn.metrics import euclidean_distances
from sklearn.preprocessing import KernelCenterer, normalize
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms

from sktextsem._adapters._record import Themes
from sktextsem._core.groups import indicator_matrix, rows_by_group
from sktextsem._core.weights import normalize_rows

# Rows are processed in blocks of about this many array elements, to bound the memory.
_CELLS_PER_BLOCK = 2**21
# A document is compared with the centres of only this many of the largest themes, so
# that the time stays linear when there are nearly as many themes as documents.
_MAX_OTHER_CENTRES = 2_000
_N_MDS_DIMENSIONS = 50


class Centres(NamedTuple):
    """The centre of each theme in feature space.

    Attributes
    ----------
    points : a row for each theme.
    sizes : the number of documents that each centre is the mean of. A theme of size 0
        has no centre.
    is_included : for each document being assigned, whether it was used to compute its
        theme's centre.
    """

    points: np.ndarray | sp.csr_matrix
    sizes: np.ndarray
    is_included: np.ndarray | bool


class ClassScores(NamedTuple):
    """A classifier's decision function. `compute` maps row positions to scores."""

    compute: Callable[[np.ndarray], np.ndarray]
    n_classes: int


def assign_topics(
    model: BaseEstimator, counts: sp.csr_matrix, shares: np.ndarray, blank: np.ndarray
) -> Themes:
    """Assign each document to the topic with the largest share."""
    has_no_topic = np.count_nonzero(shares, axis=1) == 0
    shares = normalize_rows(np.where(has_no_topic[:, None], 1.0, shares))
    blank = blank | has_no_topic
    positions = np.where(blank, -1, shares.argmax(axis=1))
    closeness, unit_rows = np.zeros(len(shares)), normalize(counts)
    # Mixture models and NMF give a share of 1 to many documents, even to ambiguous
    # ones, so their shares do not measure strength.
    strength_is_share = not isinstance(model, ClusterMixin | NMF | MiniBatchNMF)
    strength = shares.max(axis=1)
    if not strength_is_share:
        topics = normalize(model.components_)
        centres = Centres(topics, topics.any(axis=1).astype(float), False)
        strength = silhouette_strength(unit_rows, positions, centres)
    for topic, rows in zip(
        model.components_, rows_by_group(positions, shares.shape[1])
    ):
        closeness[rows] = unit_rows[rows] @ topic
    return Themes(
        model,
        np.arange(shares.shape[1]),
        positions,
        strength=np.where(blank, 0.0, strength),
        closeness=closeness,
        is_blank=blank,
        features=shares,
        metric="jensenshannon",
        memberships=shares,
        strength_is_share=strength_is_share,
        counts=counts,
    )


def assign_components(
    model: BaseEstimator, scores: np.ndarray, blank: np.ndarray
) -> Themes:
    """Assign each document to the component on which it scores highest."""
    positions, highest = np.where(blank, -1, scores.argmax(axis=1)), scores.max(axis=1)
    cosines = normalize(scores).max(axis=1).clip(0, 1)
    ids, strength = np.arange(scores.shape[1]), np.where(blank, 0.0, cosines)
    return Themes(model, ids, positions, strength, highest, blank, scores)


def assign_labels(
    model: BaseEstimator,
    ids: np.ndarray,
    labels: np.ndarray,
    features: np.ndarray | sp.csr_matrix,
    blank: np.ndarray,
    metric: str | None = None,
    reference: Centres | ClassScores | None = None,
) -> Themes:
    """Assign each document to its label, or to no theme if that is not in `ids`.

    `metric` is the distance that the model uses between rows of `features`. Strength is
    measured against `reference`, which holds the model's own centres or class scores.
    If `reference` is None, each theme's centre is the mean of its rows in `features`.
    """
    positions = np.where(blank, -1, pd.Index(ids).get_indexer(labels))
    blank = blank | ((positions < 0) & (row_norms(features) == 0))
    if metric == "cosine":
        features = normalize(features.astype(float))
    elif metric == "precomputed":
        features, reference = _classical_mds(features), None
    if isinstance(reference, ClassScores):
        strength = _margin_strength(features, positions, reference)
    else:
        # Normalise sparse counts, so that distances do not depend on text length.
        points = normalize(features) if sp.issparse(features) else features
        if reference is None:
            reference = compute_centres(points, positions, len(ids))
        elif sp.issparse(features) or metric == "cosine":
            reference = reference._replace(points=normalize(reference.points))
        strength = silhouette_strength(points, positions, reference)
    metric = "jensenshannon" if metric == "jensenshannon" else "euclidean"
    return Themes(model, ids, positions, strength, strength, blank, features, metric)


def compute_centres(
    features: np.ndarray | sp.csr_matrix,
    positions: np.ndarray,
    n_themes: int,
    weights: np.ndarray | None = None,
) -> Centres:
    """Compute the mean of each theme's rows, optionally weighted."""
    members = indicator_matrix(positions, n_themes, weights).astype(float)
    sizes = members @ np.ones(len(positions))
    members.data /= sizes.repeat(members.getnnz(axis=1))
    # Matching the dtype avoids a float64 copy of float32 features.
    members = members.astype(np.result_type(features.dtype, np.float32))
    return Centres(members @ features, sizes, True)


def _classical_mds(distances: np.ndarray | sp.csr_matrix) -> np.ndarray:
    """Embed a distance matrix as points, by classical multidimensional scaling."""
    n_rows = distances.shape[0]
    if sp.issparse(distances) or distances.shape[1] != n_rows:
        raise ValueError(
            "With metric='precomputed', X must be the dense, square matrix of "
            "distances that the model was fitted on."
        )
    gram = KernelCenterer().fit_transform(-0.5 * distances.astype(float) ** 2)
    largest = max(n_rows - _N_MDS_DIMENSIONS, 0), n_rows - 1
    values, axes = eigh(gram, subset_by_index=largest)
    return (axes * np.sqrt(np.maximum(values, 0)))[:, ::-1]


def silhouette_strength(
    features: np.ndarray | sp.csr_matrix, positions: np.ndarray, centres: Centres
) -> np.ndarray:
    """Compute ``b / (a + b)``, a simplified silhouette on a scale from 0 to 1.

    ``a`` is a row's distance to its theme's centre, and ``b`` its distance to the
    nearest other centre. A row is left out when computing its own theme's centre;
    otherwise the rows of small themes would get too high a strength.
    """
    strength, rows = np.zeros(len(positions)), np.flatnonzero(positions >= 0)
    if not len(rows):
        return strength
    own, points = positions[rows], centres.points.astype(float)
    largest = np.argsort(-centres.sizes, kind="stable")[:_MAX_OTHER_CENTRES]
    candidates = largest[centres.sizes[largest] > 0]
    a, b = np.empty(len(rows)), np.empty(len(rows))
    cells_per_row = len(largest) + (0 if sp.issparse(features) else features.shape[1])
    for block in gen_batches(len(rows), max(_CELLS_PER_BLOCK // cells_per_row, 1)):
        columns = np.union1d(candidates, own[block])
        distances = euclidean_distances(
            features[rows[block]].astype(float), points[columns]
        )
        own_cells = np.arange(len(distances)), np.searchsorted(columns, own[block])
        a[block] = distances[own_cells]
        distances[own_cells] = distances[:, ~np.isin(columns, candidates)] = np.inf
        b[block] = distances.min(axis=1)
    # Removing one of n rows from their mean scales its distance by n / (n - 1).
    sizes = centres.sizes[own]
    n_others = sizes - np.broadcast_to(centres.is_included, len(positions))[rows]
    a *= sizes / np.maximum(n_others, 1)
    b[np.isinf(b)] = a.mean()  # with no other centre, compare with the mean distance
    is_defined = (n_others > 0) & (a + b > 0)
    strength[rows] = np.where(is_defined, b / np.where(is_defined, a + b, 1), 0.5)
    return strength.round(6)  # so that floating-point error does not break ties


def _margin_strength(
    features: np.ndarray | sp.csr_matrix, positions: np.ndarray, scores: ClassScores
) -> np.ndarray:
    """Map each row's margin over the next best class to [0, 1]. A tie is 0.5.

    For sparse counts, the margin grows with the length of the text, so it is divided by
    the norm of the row.
    """
    strength, rows = np.zeros(len(positions)), np.flatnonzero(positions >= 0)
    size = max(_CELLS_PER_BLOCK // scores.n_classes, 1)
    for start in range(0, len(rows), size):
        block = rows[start : start + size]
        values = np.array(scores.compute(block), dtype=float)
        if values.ndim == 1:  # a binary classifier scores only the second class
            values = np.column_stack([np.zeros(len(block)), values])
        own_cells = np.arange(len(block)), positions[block]
        own = values[own_cells]
        values[own_cells] = -np.inf
        margins = own - values.max(axis=1)
        if sp.issparse(features):
            margins /= np.maximum(row_norms(features[block]), 1)
        strength[block] = 0.5 + 0.5 * margins / (1 + np.abs(margins))
    return strength.round(6)
