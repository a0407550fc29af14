"""Themes from labels that were made elsewhere, for `ThemeModel.from_labels`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from sktextsem._core.documents import from_arrow, is_blank
from sktextsem._core.groups import labels_by_size
from sktextsem._core.hashing import group_duplicates
from sktextsem._core.limits import check_fits
from sktextsem._core.sampling import evenly_spaced_rows
from sktextsem._core.spreadsheet import unescape_cell
from sktextsem._core.warnings import warn
from sktextsem._naming import is_reserved, name_key
from sktextsem.cluster import (
    MAX_NODES,
    Clustering,
    GraphSettings,
    build_index,
    calibrate_votes,
    find_communities,
    find_distinct_rows,
    merge_into_parents,
    neighbor_graph,
    outlier_threshold,
)
from sktextsem.themes._corpus import Corpus
from sktextsem.themes._state import index_themes


def parse_labels(labels: Any, n_documents: int) -> tuple[np.ndarray, dict[int, str]]:
    """Return each document's theme id or -1, and the name of each id, if there is one.

    Whole numbers are ids, and strings are names. A missing or blank cell, a negative
    number and a reserved name mean no theme. Names that differ only in case or spacing
    are one theme, with the commonest spelling.
    """
    labels = from_arrow(labels)
    labels = list(labels) if isinstance(labels, Iterator) else labels
    cells = np.asarray(labels, dtype=object)
    if cells.shape not in ((n_documents,), (n_documents, 1)):
        raise ValueError(
            f"labels must have one entry for each of the {n_documents:,} texts; got "
            f"shape {cells.shape}."
        )
    cells = np.array([_parse_cell(cell) for cell in cells.ravel()], dtype=object)
    codes, distinct = pd.factorize(cells)
    if not any(isinstance(label, str) for label in distinct):
        return np.array([*distinct, -1], np.int64)[codes], {}
    # A spreadsheet's column of names may hold some that look like numbers.
    names = pd.Series(np.array([*map(str, distinct), None], dtype=object)[codes])
    spellings = _by_frequency(names).to_series()
    names = names.map(spellings.groupby(spellings.map(name_key)).transform("first"))
    order = _by_frequency(names)
    return order.get_indexer(names), dict(enumerate(order))


def majority_labels(corpus: Corpus, document_labels: np.ndarray) -> np.ndarray:
    """Label each row as most of its documents are labelled, or -1."""
    rows, documents = corpus.documents.passage_rows, corpus.documents.passage_documents
    pairs = pd.DataFrame({"row": rows, "label": document_labels[documents]})
    is_labelled = (pairs >= 0).all(axis=1)
    counts = pairs[is_labelled].value_counts(sort=False).sort_index()
    ranked = counts.sort_values(ascending=False, kind="stable").reset_index()
    winners = ranked.drop_duplicates("row")
    if winners.empty:
        raise ValueError("No text that is not blank has a label, so there is no theme.")
    labels = np.full(corpus.n_rows, -1)
    labels[winners["row"]] = winners["label"]
    is_outvoted = is_labelled & (labels[rows] != pairs["label"])
    if is_outvoted.any():
        warn(
            f"{is_outvoted.sum():,} texts, the first at position "
            f"{documents[is_outvoted.argmax()]}, have a copy with another label. "
            "Equal texts share a theme, so each took the label that most of its copies "
            "have."
        )
    return labels


def clustering_from_labels(
    corpus: Corpus, labels: np.ndarray, settings: GraphSettings
) -> Clustering:
    """Find the parents of given clusters, numbered from 0, and index their rows.

    Unlabelled rows are not indexed: they may be unread rather than outliers.
    """
    n_clusters, rows = labels.max() + 1, np.flatnonzero(labels >= 0)
    remedy = "Are these labels, or ids of the texts?"
    # The tree of parents needs five float64 matrices of clusters by clusters.
    check_fits(40 * n_clusters**2, f"A tree over {n_clusters:,} themes", remedy)
    # The index takes distinct rows. Of equal embeddings, keep one for each label.
    distinct = find_distinct_rows(corpus.embeddings[rows])
    rows = rows[group_duplicates(distinct.inverse * n_clusters + labels[rows])[0]]
    is_indexable = np.isin(np.arange(len(labels)), rows)
    rows = rows[evenly_spaced_rows(len(rows), MAX_NODES)]
    rows = index_themes(
        rows, np.where(is_indexable, labels, -1), list(range(n_clusters))
    )
    vectors, tolerance = corpus.vectors(rows), distinct.tolerance
    index = build_index(
        vectors, tolerance, settings.n_neighbors, settings.min_size, settings.n_jobs
    )
    graph = neighbor_graph(index, settings.verbose)

    parents = merge_into_parents(find_communities(graph), labels[rows], settings)
    order = labels_by_size(parents, np.bincount(labels[rows]))
    parents = pd.Index(order).get_indexer(parents)
    settings.warn_if_fewer_found(parents)
    threshold = -np.inf
    if settings.allow_noise:
        threshold = outlier_threshold(graph.neighbors.density, index)
    weights = calibrate_votes(graph.neighbors, labels[rows], threshold)
    return Clustering(labels, parents, rows, weights, index.params, threshold)


def _by_frequency(names: pd.Series) -> pd.Index:
    """List the distinct names, commonest first, with ties in alphabetical order."""
    counts = names.value_counts().sort_index()
    return counts.sort_values(ascending=False, kind="stable").index


def _parse_cell(cell: object) -> int | str | None:
    if isinstance(cell, str):
        name = unescape_cell(cell.strip())
        return None if is_blank(cell) or is_reserved(name) else name
    if pd.isna(cell) is True:
        return None
    if (
        isinstance(cell, int | float | np.integer | np.floating | np.bool_)
        and float(cell).is_integer()
    ):
        return int(cell) if cell >= 0 else None
    raise ValueError(f"A label must be a string or a whole number; got {cell!r:.40}.")
