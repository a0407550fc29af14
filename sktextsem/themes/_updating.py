"""Adding a later batch: labelling its rows, and making themes of its new subjects.

A *subject* is a group of rows that may become a theme. `add_batch` lists the steps.

Until its last step, the rows of the batch have the label -1 in the state, as the
earlier outliers do. The themes that they would get are kept apart, in `_NearestThemes`.
Fixed rows and founders (see `ThemeState`) never move. Fixed rows are also evidence
against a new subject, and founders are not, so that a subject can grow over batches.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from sktextsem._core.groups import labels_by_size, map_labels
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
    isolation_threshold,
    min_repeats,
    neighbor_graph,
    outlier_threshold,
    predict_labels,
    propagate_labels,
    vote,
)
from sktextsem.themes._corpus import Corpus
from sktextsem.themes._novelty import Nodes, find_new_subjects, observed_and_expected
from sktextsem.themes._state import (
    ThemeState,
    append_rows,
    index_themes,
    inherit_vote_weights,
)

# Of the nodes that are clustered again, at most this many are rows that are not fixed.
# The rest of `MAX_NODES` is left for fixed rows, against which novelty is tested.
_MAX_NOT_FIXED = 15_000
# A batch never moves fixed rows, so it cannot split a fitted theme, and gets coarser
# themes than a fit would give it. Warn if it is over this many times the corpus's size.
_MAX_GROWTH = 3
# The thresholds rest on quantiles, which a sample of this size gives well.
_THRESHOLD_SAMPLE = 2_000


class _NearestThemes(NamedTuple):
    """How the rows of the corpus relate to the themes that the model already has.

    Attributes
    ----------
    themes : each row's own theme or, if it has none, the one that its neighbours vote
        for. It is -1 for the outliers beyond `_MAX_NOT_FIXED`.
    density : each row's density among the rows that have a theme. It is infinite for
        those rows themselves, for their duplicates, and where `themes` is -1.
    near_batch : the ids of the themes that have a neighbour of the batch.
    """

    themes: np.ndarray
    density: np.ndarray
    near_batch: np.ndarray


class _LocalGraph(NamedTuple):
    """The graph of a batch and of the themes near it.

    Attributes
    ----------
    graph : the graph.
    node_rows : the row of the corpus for each node.
    node_of_row : the node of each row of the corpus, or -1. Equal rows share a node.
    corpus_share : the share of the model's indexed rows that are in those themes.
    """

    graph: NeighborGraph
    node_rows: np.ndarray
    node_of_row: np.ndarray
    corpus_share: float


def add_batch(state: ThemeState, corpus: Corpus, settings: GraphSettings) -> ThemeState:
    """Label the rows that `corpus` adds to the state's, and add their new themes.

    The new themes have no names yet.
    """
    batch = np.arange(state.corpus.n_rows, corpus.n_rows)
    if not len(batch) and (state.labels >= 0).all():
        return replace(state, corpus=corpus)
    _warn_if_large(len(batch), state.corpus.n_rows)
    earlier_labels = state.labels
    state = append_rows(state, corpus)

    # Compare the batch with the earlier rows, and only then add it to the index.
    inliers = _find_inliers(state, batch, settings)
    nearest = _find_nearest_themes(state, batch, settings.n_jobs)
    state, far_threshold = _index_batch(state, batch, settings)
    # Unlike outliers, far rows are also marked if `allow_noise` is False.
    is_far = nearest.density < far_threshold

    # Find new subjects in the graph of the batch, and among the repeated rows.
    themes, subjects = nearest.themes, np.full(corpus.n_rows, -1)
    if len(batch):
        local = _local_graph(state, np.isin(themes, nearest.near_batch), settings)
        themes = _propagate_themes(state, local, themes, batch)
        node_subjects = _find_subjects(state, local, themes, is_far, settings)
        subjects = _extend_subjects(state, local, themes, is_far, node_subjects)
    subjects = _add_repeated_rows(subjects, is_far, corpus, settings.min_size)

    # Label the batch, and then move the rows of each subject to a theme of their own.
    labels = state.labels.copy()
    labels[inliers] = state.correct_votes(
        themes[inliers], corpus.vectors(inliers), settings.n_jobs
    )
    state = _add_themes(replace(state, labels=labels), subjects, themes, settings)
    return inherit_vote_weights(state, earlier_labels)


def _warn_if_large(n_new: int, n_earlier: int) -> None:
    if n_new > _MAX_GROWTH * n_earlier:
        warn(
            f"This batch has {n_new:,} new texts, and the themes were found in "
            f"{n_earlier:,}, so they may be too coarse for it. Split them, "
            "or fit again on all the texts."
        )


def _find_inliers(
    state: ThemeState, batch: np.ndarray, settings: GraphSettings
) -> np.ndarray:
    """Return the rows of the batch to which ``predict`` would give a theme."""
    if not (settings.allow_noise and len(batch)):
        return batch
    index = state.neighbor_index(state.indexed_rows, settings.n_jobs)
    vectors = state.corpus.vectors(batch)
    voted = state.predict(index.search(vectors))
    return batch[state.correct_votes(voted, vectors, settings.n_jobs) >= 0]


def _find_nearest_themes(
    state: ThemeState, batch: np.ndarray, n_jobs: int | None
) -> _NearestThemes:
    """Find the nearest theme of the batch's rows and of the earlier outliers.

    Only rows that have a theme are searched. The search of `_find_inliers` would not
    do: it includes the outliers, which may be all the neighbours of a new subject.
    """
    labels, n_copies = state.labels, state.corpus.count_copies()
    # If there are too many outliers, take those with the most copies, then the latest.
    outliers = np.setdiff1d(np.flatnonzero(labels < 0), batch)[::-1]
    outliers = outliers[np.argsort(-n_copies[outliers], kind="stable")][:_MAX_NOT_FIXED]
    queries = np.r_[batch, outliers]
    voters = state.indexed_rows[labels[state.indexed_rows] >= 0]
    index = state.neighbor_index(voters, n_jobs)
    neighbors = index.search(state.corpus.vectors(queries))

    themes, density = labels.copy(), np.full(len(labels), np.inf, np.float32)
    themes[queries] = vote(neighbors, labels[voters], state.vote_weights[voters])
    density[queries] = np.where(neighbors.duplicate < 0, neighbors.density, np.inf)
    near_batch = np.unique(labels[voters][neighbors.indices[: len(batch)]])
    return _NearestThemes(themes, density, near_batch)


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
        earlier=params,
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


def _local_graph(
    state: ThemeState, is_near: np.ndarray, settings: GraphSettings
) -> _LocalGraph:
    """Link the latest marked rows that are not fixed, and a sample of the fixed."""
    not_fixed = np.flatnonzero(is_near & ~state.is_fixed)[-_MAX_NOT_FIXED:]
    fixed = np.flatnonzero(is_near & state.is_fixed)
    fixed = fixed[evenly_spaced_rows(len(fixed), MAX_NODES - len(not_fixed))]
    chosen = np.r_[fixed, not_fixed]
    distinct = find_distinct_rows(state.corpus.embeddings[chosen])
    first, nodes = group_duplicates(distinct.inverse)
    node_of_row = np.full(len(is_near), -1)
    node_of_row[chosen] = nodes
    # The search is exact, as no cell was fitted to the rows of a new subject.
    exact = replace(state, index_params=replace(state.index_params, n_candidates=0))
    graph = neighbor_graph(exact.neighbor_index(chosen[first], settings.n_jobs))
    corpus_share = float(is_near[state.indexed_rows].mean())
    return _LocalGraph(graph, chosen[first], node_of_row, corpus_share)


def _propagate_themes(
    state: ThemeState, local: _LocalGraph, themes: np.ndarray, batch: np.ndarray
) -> np.ndarray:
    """Return `themes`, with those of the batch refined by label propagation."""
    is_known = state.labels[local.node_rows] >= 0
    propagated = propagate_labels(local.graph, themes[local.node_rows], is_known)
    rows, themes = batch[local.node_of_row[batch] >= 0], themes.copy()
    themes[rows] = propagated[local.node_of_row[rows]]
    return themes


def _find_subjects(
    state: ThemeState,
    local: _LocalGraph,
    themes: np.ndarray,
    is_far: np.ndarray,
    settings: GraphSettings,
) -> np.ndarray:
    """Return the new subject of each node of the graph, or -1."""
    graph, rows = local.graph, local.node_rows
    # Rows are numbered batch by batch, so lower numbers came earlier.
    ranks = pd.Series(rows).groupby(themes[rows]).rank(pct=True).to_numpy()
    is_older = (ranks <= 0.5) & (state.labels[rows] >= 0)
    is_dense = graph.neighbors.density >= state.threshold
    tested = np.flatnonzero(state.is_fixed[rows] | is_dense)
    nodes = Nodes(
        ids=tested,
        themes=themes[rows[tested]],
        is_fixed=state.is_fixed[rows[tested]],
        is_founder=state.is_founder[rows[tested]],
        is_far=is_far[rows[tested]],
        is_older=is_older[tested],
    )
    subjects = np.full(len(rows), -1)
    communities = find_communities(graph, settings.markov_time_factor)
    subjects[tested] = find_new_subjects(communities, nodes, local.corpus_share)
    return subjects


def _extend_subjects(
    state: ThemeState,
    local: _LocalGraph,
    themes: np.ndarray,
    is_far: np.ndarray,
    node_subjects: np.ndarray,
) -> np.ndarray:
    """Return the new subject of each row, or -1.

    The graph may hold only a sample. So the other rows of the affected themes are
    labelled by vote, and a subject is dropped if it then has too many fixed rows.
    """
    subjects = map_labels(local.node_of_row, node_subjects)
    if (subjects < 0).all():
        return subjects
    is_affected = np.isin(themes, themes[local.node_rows[node_subjects >= 0]]) | is_far
    if len(rest := np.flatnonzero(is_affected & (local.node_of_row < 0))):
        neighbors = local.graph.index.search(state.corpus.vectors(rest))
        weights = np.ones(len(node_subjects))
        subjects[rest] = predict_labels(
            neighbors, node_subjects, weights, state.threshold
        )
    fixed = observed_and_expected(
        state.is_fixed[is_affected], themes[is_affected], subjects[is_affected]
    )
    return np.where(np.isin(subjects, fixed.index[fixed["has_few"]]), subjects, -1)


def _add_repeated_rows(
    subjects: np.ndarray, is_far: np.ndarray, corpus: Corpus, min_size: int
) -> np.ndarray:
    """Make a subject of each far row that has many copies, like an automatic reply."""
    far = np.flatnonzero(is_far & (subjects < 0))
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
    state: ThemeState,
    subjects: np.ndarray,
    nearest: np.ndarray,
    settings: GraphSettings,
) -> ThemeState:
    """Make a theme of the movable rows of each new subject.

    If an earlier batch has already made a theme of a subject, its rows join that theme.
    A subject is ignored if it is under `min_size`, or mostly set aside. `nearest` has
    each row's own or nearest theme.
    """
    # For each theme that a batch added, the subject that most of its founders are in.
    is_founder = state.is_founder & ~state.is_fixed
    founders = pd.Series(subjects[is_founder])
    subject_of_theme = founders.groupby(nearest[is_founder]).agg(_mode)
    movable = np.where(state.is_fixed | state.is_founder, -1, subjects)
    n_copies, first_id = state.corpus.count_copies(), state.themes.next_id
    for subject in labels_by_size(movable, n_copies):
        members, labels = movable == subject, state.labels
        existing = subject_of_theme.index[subject_of_theme == subject]
        main_theme = _mode(labels[members])
        is_set_aside = main_theme >= 0 and main_theme not in state.theme_ids
        size = state.corpus.documents.count_documents(np.where(members, 0, -1), 1)[0]
        if len(existing):
            is_moved = members & ~np.isin(labels, existing)
            state = replace(state, labels=np.where(is_moved, existing[0], labels))
        elif size >= settings.min_size and not is_set_aside:
            parent = _choose_parent(state, members, nearest, settings)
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


def _mode(labels: np.ndarray | pd.Series) -> int:
    return int(pd.Series(labels).mode()[0])
