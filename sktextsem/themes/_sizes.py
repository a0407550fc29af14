"""Sizing and numbering the clusters of passages by their documents."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import cosine_similarity

from sktextsem._core.groups import indicator_matrix, map_labels
from sktextsem.cluster import Clustering, GraphSettings
from sktextsem.themes._corpus import Corpus


def size_by_documents(
    clustering: Clustering, corpus: Corpus, settings: GraphSettings
) -> Clustering:
    """Apply `min_size` to the clusters' numbers of documents, and renumber by those.

    The rows of a cluster that is too small get -1 or, if noise is not allowed, join the
    cluster with the nearest centre. The largest cluster is always kept.
    """
    if corpus.rules.unit == "text":
        return clustering
    labels, n_clusters = clustering.labels, len(clustering.parents)
    targets = np.arange(n_clusters)
    if isinstance(settings.n_clusters, str):
        sizes = corpus.documents.count_documents(labels, n_clusters)
        kept = np.flatnonzero(sizes >= min(settings.min_size, sizes.max()))
        centers = indicator_matrix(labels) @ corpus.embeddings
        nearest = kept[cosine_similarity(centers, centers[kept]).argmax(axis=1)]
        others = -1 if settings.allow_noise else nearest
        targets = np.where(np.isin(targets, kept), targets, others)

    return move_clusters(clustering, targets, corpus)


def move_clusters(
    clustering: Clustering, targets: np.ndarray, corpus: Corpus
) -> Clustering:
    """Move each cluster's rows to its target or to -1, and renumber by documents."""
    labels = map_labels(clustering.labels, targets)
    # A row that moves takes the vote weight of its new cluster.
    weights = clustering.vote_weights_of(labels[clustering.indexed_rows])
    order = _order_by_documents(labels, corpus)
    labels, parents = order.get_indexer(labels), clustering.parents[order]
    parent_order = _order_by_documents(map_labels(labels, parents), corpus)
    return replace(
        clustering,
        labels=labels,
        parents=parent_order.get_indexer(parents),
        vote_weights=weights,
    )


def _order_by_documents(labels: np.ndarray, corpus: Corpus) -> pd.Index:
    """List the rows' labels, from that with the most documents down."""
    sizes = corpus.documents.count_documents(labels, labels.max() + 1)
    return pd.Index(np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)])
