"""Agreement between a clustering and known classes."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

from sktextsem._core.columns import check_labels, check_same_index


def clustering_accuracy(y_true: Any, y_pred: Any) -> float:
    """Compute the accuracy under the best one-to-one matching of clusters to classes.

    Parameters
    ----------
    y_true : array-like of shape (n_documents,)
        Known classes, of any type.
    y_pred : array-like of shape (n_documents,)
        Cluster labels, of any type. There may be any number of clusters; documents in a
        cluster that is not matched to a class count as wrong. As in scikit-learn's
        scores, -1 is a label like any other: select ``y_pred != -1`` first to leave out
        blank documents and outliers.

    Returns
    -------
    float
        From 0 to 1.

    Examples
    --------
    >>> from sktextsem.metrics import clustering_accuracy
    >>> clustering_accuracy(["tea", "tea", "bus", "bus"], [1, 1, 0, 1])
    0.75
    """
    return _accuracy(*_encode(y_true, y_pred))


def clustering_scores(y_true: Any, y_pred: Any) -> dict[str, float]:
    """Compute three scores of a clustering against known classes: ACC, NMI and ARI.

    Parameters
    ----------
    y_true : array-like of shape (n_documents,)
        Known classes, of any type.
    y_pred : array-like of shape (n_documents,)
        Clusters. -1 is a label like any other.

    Returns
    -------
    dict
        ``"acc"`` (:func:`clustering_accuracy`), ``"nmi"`` (mutual information over the
        arithmetic mean of the entropies) and ``"ari"`` (the adjusted Rand index). Each
        is 1 for a perfect clustering.

    Examples
    --------
    >>> from sktextsem.metrics import clustering_scores
    >>> clustering_scores([0, 0, 1, 1], [5, 5, 2, 2])
    {'acc': 1.0, 'nmi': 1.0, 'ari': 1.0}
    """
    classes, clusters = _encode(y_true, y_pred)
    return {
        "acc": _accuracy(classes, clusters),
        "nmi": float(normalized_mutual_info_score(classes, clusters)),
        "ari": float(adjusted_rand_score(classes, clusters)),
    }


def _encode(y_true: Any, y_pred: Any) -> tuple[np.ndarray, np.ndarray]:
    check_same_index(y_true=y_true, y_pred=y_pred)
    classes, _ = check_labels("y_true", y_true)
    clusters, _ = check_labels("y_pred", y_pred, len(classes))
    return classes, clusters


def _accuracy(classes: np.ndarray, clusters: np.ndarray) -> float:
    """Compute the accuracy of the best matching of clusters to classes.

    The contingency table is sparse, so memory is linear in the number of documents.
    """
    overlap = contingency_matrix(classes, clusters, sparse=True).tocsr()
    if overlap.shape[0] > overlap.shape[1]:
        overlap = overlap.T.tocsr()
    # Each row gets a dummy column, so that a full matching exists. A weight of zero
    # would mean no edge, so 1 is added to every weight and subtracted from the total.
    n_rows = overlap.shape[0]
    overlap.data += 1
    graph = sp.hstack([overlap, sp.identity(n_rows)], format="csr", dtype=float)
    rows, columns = min_weight_full_bipartite_matching(graph, maximize=True)
    return float((graph[rows, columns].sum() - n_rows) / len(classes))
