"""Adding a later batch: labelling its rows, and making themes of its new subjects.

A *subject* is a group of rows that may become a theme. `add_batch` runs these steps:

1. Append the batch to the state, without labels, and add it to the index.
2. Find a provisional theme for each new row and each earlier outlier, by a vote of its
   neighbours. An outlier still keeps its -1, unless it joins a subject.
3. Build the graph of the batch and the themes near it, and refine the batch's labels by
   label propagation.
4. Find the subjects in that graph that lack earlier rows (see `_novelty`), and the
   outliers that have many copies.
5. Make a theme of each subject. If an earlier batch already made one, add to that.

They share a table `rows`, with a line for each row of the corpus and these columns:

- theme : the row's theme or, if it has none, its provisional one.
- in_batch : whether the row came with this batch.
- is_unlabelled : whether its label will be -1, unless it joins a subject. A row of the
  batch is judged as ``predict`` would judge it.
- is_far : whether it has no theme yet, and is far from every row that has one. Unlike
  `is_unlabelled`, this is also set if ``allow_noise=False``.
- is_fixed : whether a fit or an edit placed it. Such a row never moves.
- is_founder : whether it was among the first rows of a theme that a batch added. Such a
  row never moves either, but it is no evidence against a new subject.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from sktextsem._core.groups import labels_by_size
from sktextsem._core.hashing import group_duplicates
from sktextsem._core.sampling import evenly_spaced_rows
from sktextsem._core.warnings import warn
from sktextsem.cluster import (
    MAX_NODES,
    GraphSettings,
    NeighborGraph,
    build_index,
    find_communities,
    find_distinct_rows,
    is_outlier,
    isolation_threshold,
    min_repeats,
    neighbor_graph,
    outlier_threshold,
    predict_labels,
    propagate_labels,
    vote,
)
from sktextsem.themes._corpus import Corpus
from sktextsem.themes._novelty import find_new_subjects, observed_and_expected
from sktextsem.themes._state import ThemeState, index_themes

# Of the nodes that are clustered again, at most this many are rows that are not fixed.
# The rest of `MAX_NODES` is left for fixed rows, against which novelty is tested.
_MAX_NOT_FIXED = 15_000
# A batch never moves fixed rows, so it cannot split a fitted theme, and gets coarser
# themes than a fit would give it. Warn if it is over this many times the corpus's size.
_MAX_GROWTH = 3
# The thresholds rest on quantiles, which a sample of this size gives well.
_THRESHOLD_SAMPLE = 2_000


class _LocalGraph(NamedTuple):
    """The graph of a batch and of the themes near it.

    Attributes
    ----------
    graph : the graph.
    node_rows : the row of the corpus for each node.
    node_of_row : the node of each row that is in the graph. Equal rows share a node.
    corpus_share : the share of the model's indexed rows that are in those themes.
    """

    graph: NeighborGraph
    node_rows: np.ndarray
    node_of_row: pd.Series
    corpus_share: float


def add_batch(state: ThemeState, corpus: Corpus, settings: GraphSettings) -> ThemeState:
    """Label the rows that `corpus` adds to the state's, and add their new themes.

    The new themes have no names yet.
    """
    batch = np.arange(state.corpus.n_rows, corpus.n_rows)
    if not len(batch) and (state.labels >= 0).all():
        return replace(state, corpus=corpus)
    if len(batch) > _MAX_GROWTH * state.corpus.n_rows:
        warn(
            f"This batch has {len(batch):,} new texts, and the themes were found in "
            f"{state.corpus.n_rows:,}, so they may be too coarse for it. Split them, "
            "or fit again on all the texts."
        )
    with_old_index = _append_rows(state, corpus)
    with_new_index, far_threshold = _index_batch(with_old_index, batch, settings)

    # The vote uses the old index, whose rows have labels.
    rows, nearby_themes = _vote_on_rows(with_old_index, batch, far_threshold, settings)
    subjects = pd.Series(-1, rows.index)
    if len(nearby_themes):
        nearby = rows[rows["theme"].isin(nearby_themes)]
        local = _local_graph(with_new_index, nearby, settings)
        rows = rows.assign(theme=_propagate_themes(rows, local))
        node_subjects = _find_subjects(with_new_index, rows, local)
        subjects = _extend_subjects(with_new_index, rows, local, node_subjects)
    subjects = _add_repeated_rows(subjects, rows, corpus, settings.min_size)

    labels = rows["theme"].mask(rows["is_unlabelled"], -1).to_numpy(copy=True)
    result = _add_themes(
        replace(with_new_index, labels=labels), rows, subjects, settings
    )
    return replace(result, vote_weights=_inherit_vote_weights(state, result.labels))


def _append_rows(state: ThemeState, corpus: Corpus) -> ThemeState:
    """Extend a state to a larger corpus. The new rows have no theme."""
    padding = 0, corpus.n_rows - state.corpus.n_rows
    return replace(
        state,
        corpus=corpus,
        labels=np.pad(state.labels, padding, constant_values=-1),
        is_fixed=np.pad(state.is_fixed, padding),
        is_founder=np.pad(state.is_founder, padding),
        vote_weights=np.pad(state.vote_weights, padding, constant_values=1),
    )


def _index_batch(
    state: ThemeState, batch: np.ndarray, settings: GraphSettings
) -> tuple[ThemeState, float]:
    """Index as much of the batch as there is room for, and refit the index.

    Also returns the density below which a row is far from all the others.
    """
    rows, params = state.indexed_rows, state.index_params
    if (room := MAX_NODES - len(rows)) > 0:
        # The index needs distinct embeddings. Skip the rows of the batch whose
        # embedding is already in the index, or occurs earlier in the batch.
        candidates = np.r_[rows, batch]
        distinct = find_distinct_rows(state.corpus.embeddings[candidates])
        first = group_duplicates(distinct.inverse)[0]
        new = candidates[first[first >= len(rows)]]
        rows = np.union1d(rows, new[evenly_spaced_rows(len(new), room)])
    index = build_index(
        state.corpus.vectors(rows),
        params.tolerance,
        settings.n_neighbors,
        settings.min_size,
        settings.n_jobs,
        params.tfidf_weight,
    )
    sample = evenly_spaced_rows(len(index), _THRESHOLD_SAMPLE)
    density = index.search(index.vectors.take(sample)).density
    threshold = outlier_threshold(density, index)
    state = replace(
        state,
        indexed_rows=rows,
        index_params=index.params,
        threshold=threshold if settings.allow_noise else -np.inf,
    )
    return state, isolation_threshold(density, index)


def _vote_on_rows(
    state: ThemeState, batch: np.ndarray, far_threshold: float, settings: GraphSettings
) -> tuple[pd.DataFrame, np.ndarray]:
    """Find the nearest theme of the batch's rows and of the earlier outliers.

    Returns the table `rows`, and the themes of the batch's neighbours.
    """
    labels, n_copies = state.labels, state.corpus.count_copies()
    rows = pd.DataFrame(
        {
            "theme": labels,
            "in_batch": np.isin(np.arange(len(labels)), batch),
            "is_unlabelled": labels < 0,
            "is_far": False,
            "is_fixed": state.is_fixed,
            "is_founder": state.is_founder,
        }
    )
    # If there are too many outliers, take those with the most copies, then the latest.
    outliers = np.flatnonzero(rows["is_unlabelled"] & ~rows["in_batch"])[::-1]
    outliers = outliers[np.argsort(-n_copies[outliers], kind="stable")][:_MAX_NOT_FIXED]
    queries = np.r_[batch, outliers]
    voters = state.indexed_rows[labels[state.indexed_rows] >= 0]
    index = state.neighbor_index(voters, settings.n_jobs)
    neighbors = index.search(state.corpus.vectors(queries))

    weights = state.vote_weights[voters]
    rows.loc[queries, "theme"] = vote(neighbors, labels[voters], weights)
    rows.loc[queries, "is_far"] = is_outlier(neighbors, far_threshold)
    rows.loc[batch, "is_unlabelled"] = False
    if settings.allow_noise and len(batch):
        rows.loc[batch, "is_unlabelled"] = _predict(state, batch, settings.n_jobs) < 0
    return rows, np.unique(labels[voters][neighbors.indices[: len(batch)]])


def _predict(state: ThemeState, rows: np.ndarray, n_jobs: int | None) -> np.ndarray:
    """Label rows as ``predict`` does, where the indexed outliers vote too."""
    index = state.neighbor_index(state.indexed_rows, n_jobs)
    return state.predict(index.search(state.corpus.vectors(rows)))


def _local_graph(
    state: ThemeState, rows: pd.DataFrame, settings: GraphSettings
) -> _LocalGraph:
    """Link the latest of these rows that are not fixed, and a sample of the rest."""
    not_fixed = rows.index[~rows["is_fixed"]][-_MAX_NOT_FIXED:]
    fixed = rows.index[rows["is_fixed"]]
    fixed = fixed[evenly_spaced_rows(len(fixed), MAX_NODES - len(not_fixed))]
    chosen = np.r_[fixed, not_fixed]
    distinct = find_distinct_rows(state.corpus.embeddings[chosen])
    first, nodes = group_duplicates(distinct.inverse)
    graph = neighbor_graph(state.neighbor_index(chosen[first], settings.n_jobs))
    corpus_share = float(np.isin(state.indexed_rows, rows.index).mean())
    return _LocalGraph(graph, chosen[first], pd.Series(nodes, chosen), corpus_share)


def _propagate_themes(rows: pd.DataFrame, local: _LocalGraph) -> np.ndarray:
    """Return each row's theme, refined by label propagation for the new rows."""
    nodes, themes = rows.loc[local.node_rows], rows["theme"].to_numpy(copy=True)
    is_known = ~(nodes["in_batch"] | nodes["is_unlabelled"]).to_numpy()
    propagated = propagate_labels(local.graph, themes[local.node_rows], is_known)
    new_nodes = local.node_of_row[rows["in_batch"]]
    themes[new_nodes.index] = propagated[new_nodes]
    return themes


def _find_subjects(
    state: ThemeState, rows: pd.DataFrame, local: _LocalGraph
) -> np.ndarray:
    """Return the new subject of each node of the graph, or -1."""
    graph, nodes = local.graph, rows.loc[local.node_rows].reset_index(names="row")
    # Rows are numbered batch by batch, so lower numbers came earlier.
    is_older = nodes.groupby("theme")["row"].rank(pct=True) <= 0.5
    nodes["is_older"] = is_older & ~(nodes["in_batch"] | nodes["is_unlabelled"])
    is_inlier = nodes["is_fixed"] | (graph.neighbors.density >= state.threshold)
    found = find_new_subjects(
        find_communities(graph), nodes[is_inlier], local.corpus_share
    )
    return found.reindex(nodes.index, fill_value=-1).to_numpy()


def _extend_subjects(
    state: ThemeState, rows: pd.DataFrame, local: _LocalGraph, node_subjects: np.ndarray
) -> pd.Series:
    """Return the new subject of each row, or -1.

    The graph may hold only a sample. So the other rows of the affected themes are
    labelled by vote, and a subject is dropped if it then has too many fixed rows.
    """
    subjects = np.full(len(rows), -1)
    if (node_subjects < 0).all():
        return pd.Series(subjects)
    subjects[local.node_of_row.index] = node_subjects[local.node_of_row]
    themes = rows["theme"][local.node_rows[node_subjects >= 0]]
    affected = rows[rows["theme"].isin(themes) | rows["is_far"]]
    if len(rest := affected.index.difference(local.node_of_row.index).to_numpy()):
        neighbors = local.graph.index.search(state.corpus.vectors(rest))
        weights = np.ones(len(node_subjects))
        subjects[rest] = predict_labels(
            neighbors, node_subjects, weights, state.threshold
        )
    groups = pd.Series(subjects)
    fixed = observed_and_expected(affected["is_fixed"], affected["theme"], groups)
    return groups.where(groups.isin(fixed.index[fixed["has_few"]]), -1)


def _add_repeated_rows(
    subjects: pd.Series, rows: pd.DataFrame, corpus: Corpus, min_size: int
) -> pd.Series:
    """Make a subject of each far row that has many copies, like an automatic reply."""
    far = np.flatnonzero(rows["is_far"] & (subjects < 0))
    if not len(far):
        return subjects
    n_copies = corpus.count_copies()
    groups = find_distinct_rows(corpus.embeddings[far]).inverse
    totals = np.bincount(groups, n_copies[far])[groups]
    is_repeated = totals >= min_repeats(n_copies, min_size)
    subjects = subjects.copy()
    subjects[far[is_repeated]] = subjects.max() + 1 + groups[is_repeated]
    return subjects


def _add_themes(
    state: ThemeState, rows: pd.DataFrame, subjects: pd.Series, settings: GraphSettings
) -> ThemeState:
    """Make a theme of the movable rows of each new subject.

    If an earlier batch has already made a theme of a subject, its rows join that theme.
    A subject is ignored if it is under `min_size`, or mostly set aside.
    """
    # For each theme that a batch added, the subject that most of its founders are in.
    founders = rows[rows["is_founder"] & ~rows["is_fixed"]]
    subject_of_theme = subjects[founders.index].groupby(founders["theme"]).agg(_mode)
    movable = subjects.mask(rows["is_fixed"] | rows["is_founder"], -1).to_numpy()
    n_copies, first_id = state.corpus.count_copies(), state.themes.next_id
    for subject in labels_by_size(movable, n_copies):
        members, labels = movable == subject, state.labels
        existing = subject_of_theme.index[subject_of_theme == subject]
        main_theme = _mode(labels[members])
        is_set_aside = main_theme >= 0 and main_theme not in state.theme_ids
        if len(existing):
            is_moved = members & ~np.isin(labels, existing)
            state = replace(state, labels=np.where(is_moved, existing[0], labels))
        elif n_copies[members].sum() >= settings.min_size and not is_set_aside:
            parent = _choose_parent(state, members, rows["theme"].to_numpy(), settings)
            state = _add_theme(state, members, parent)
    ids = list(range(first_id, state.themes.next_id))
    return replace(
        state, indexed_rows=index_themes(state.indexed_rows, state.labels, ids)
    )


def _choose_parent(
    state: ThemeState, members: np.ndarray, nearest: np.ndarray, settings: GraphSettings
) -> int:
    """Return the parent that most of a new theme's rows have, or -1 for a new one.

    If `n_parents` was given, outliers count for the parent of their `nearest` theme,
    and a new parent is made only if there is none.
    """
    if isinstance(settings.n_parents, str) or not state.parent_ids:
        return _mode(state.to_parents(state.labels[members]))
    parents = state.to_parents(nearest[members])
    return _mode(parents[parents >= 0]) if parents.max() >= 0 else state.parent_ids[0]


def _add_theme(state: ThemeState, members: np.ndarray, parent: int) -> ThemeState:
    """Make a theme of the marked rows. If `parent` is -1, it gets a new parent."""
    theme, parents = state.themes.next_id, state.parents
    if parent < 0:
        parent, parents = parents.next_id, replace(parents, next_id=parents.next_id + 1)
    return replace(
        state,
        labels=np.where(members, theme, state.labels),
        is_founder=state.is_founder | members,
        parent_of=state.parent_of | {theme: parent},
        themes=replace(state.themes, next_id=theme + 1),
        parents=parents,
    )


def _inherit_vote_weights(old: ThemeState, labels: np.ndarray) -> np.ndarray:
    """Return the vote weights. A row with a new label gets its theme's mean, or 1."""
    means = pd.Series(old.vote_weights).groupby(old.labels).mean()
    weights = means.reindex(labels, fill_value=1).to_numpy(np.float32, copy=True)
    unchanged = np.flatnonzero(labels[: len(old.labels)] == old.labels)
    weights[unchanged] = old.vote_weights[unchanged]
    return weights


def _mode(labels: np.ndarray | pd.Series) -> int:
    return int(pd.Series(labels).mode()[0])
