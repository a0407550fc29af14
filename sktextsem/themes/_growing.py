"""A sorting's first themes, found or given, and those that later batches add."""

import math

import numpy as np
import pandas as pd

from sktextsem._core.threads import Map
from sktextsem._core.warnings import warn
from sktextsem.cluster._copies import find_distinct
from sktextsem.cluster._discovery import MAX_LANDMARKS, Request, assign, discover
from sktextsem.cluster._graph import Graph
from sktextsem.cluster._levels import by_size, group_clusters
from sktextsem.cluster._neighbors import geometry_of, vote
from sktextsem.cluster._novelty import Candidates, find_new_clusters
from sktextsem.cluster._sample import evenly
from sktextsem.themes._pile import Pile, compared_words, copies_of
from sktextsem.themes._sorting import (
    Sorting,
    covering,
    landmarks_at,
    new_sorting,
    parents_of,
    threshold_of,
    with_landmarks,
)

_FEWEST_NEIGHBORS = 10


def _sized(request: Request, pile: Pile) -> Request:
    """Take fewer neighbours in a small pile, where a theme has few texts."""
    n_neighbors = max(math.isqrt(len(pile["digests"])) // 3, _FEWEST_NEIGHBORS)
    return request._replace(n_neighbors=min(n_neighbors, request.n_neighbors))


def find_themes(
    pile: Pile, request: Request, seed: int, run: Map, verbose: bool
) -> Sorting:
    """Cluster the pile."""
    request = _sized(request, pile)
    words = compared_words(pile, pile["counts"])
    found = discover(
        pile["features"], words, copies_of(pile), request, seed, run, verbose
    )
    request.warn_if_unmet(found.parents)
    parent_of = dict(enumerate(found.parents.tolist()))
    return new_sorting(
        found.labels, parent_of, found.landmarks, found.geometry, found.threshold
    )


def adopt_themes(
    pile: Pile, text_labels: np.ndarray, request: Request, run: Map
) -> Sorting:
    """Take each text's theme as given, and find their parents.

    Only rows with a theme become landmarks: the others may just not have been read.
    """
    labels, request = _row_labels(pile, text_labels), _sized(request, pile)
    rows = np.flatnonzero(labels >= 0)
    if not len(rows):
        raise ValueError("No text that is not blank has a label, so there is no theme.")
    ids = np.unique(labels[rows]).tolist()
    rows = covering(rows[evenly(len(rows), MAX_LANDMARKS)], labels, ids)
    features = pile["features"][rows]
    tolerance = find_distinct(features).tolerance
    geometry = geometry_of(features, tolerance, request.n_neighbors, request.min_size)
    graph = Graph.connect(landmarks_at(pile, rows, geometry), run)
    positions = np.searchsorted(ids, labels[rows])
    parents = group_clusters(graph, positions, request.n_parents, run)
    parents = pd.Index(by_size(parents, np.bincount(positions))).get_indexer(parents)
    request._replace(n_clusters="auto").warn_if_unmet(parents)
    threshold = threshold_of(graph.landmarks, run) if request.allow_noise else -np.inf
    return new_sorting(
        labels, dict(zip(ids, parents.tolist())), rows, geometry, threshold
    )


def take_in(sorting: Sorting, pile: Pile, request: Request, run: Map) -> Sorting:
    """Label the rows that the pile has gained, and make themes of what is new."""
    request = _sized(request, pile)
    n_earlier, earlier = len(sorting["labels"]), sorting["labels"]
    batch = np.arange(n_earlier, len(pile["features"]))
    rows = np.r_[batch, np.flatnonzero(earlier < 0)[::-1]]
    features, words = pile["features"][rows], compared_words(pile, pile["counts"][rows])
    hosts = sorting["landmarks"][earlier[sorting["landmarks"]] >= 0]
    old = landmarks_at(pile, hosts, sorting["geometry"])
    among_old, copies = old.search(features, words, run), copies_of(pile)[rows]

    grown = sorting.copy()
    grown["landmarks"] = with_landmarks(sorting["landmarks"], batch)
    sample = pile["features"][grown["landmarks"]]
    # The origin stays; a pile that began small can now afford more neighbours.
    wider = geometry_of(sample, 0.0, request.n_neighbors, request.min_size)
    grown["geometry"] = sorting["geometry"].copy()
    grown["geometry"].update(
        {"n_neighbors": wider["n_neighbors"], "n_close": wider["n_close"]}
    )
    old.geometry = grown["geometry"]
    threshold = threshold_of(
        landmarks_at(pile, grown["landmarks"], grown["geometry"]), run
    )
    grown["threshold"] = threshold if request.allow_noise else -np.inf

    candidates = Candidates(features, words, copies, among_old)
    clusters = find_new_clusters(old, candidates, threshold, request.min_size, run)
    parts = pd.Index(by_size(clusters, copies)).get_indexer(clusters)
    ids = list(range(sorting["next_theme"], sorting["next_theme"] + parts.max() + 1))
    assigned = assign(among_old, earlier[hosts], sorting["threshold"])
    grown["labels"] = np.r_[earlier, assigned[: len(batch)]]
    grown["labels"][rows[parts >= 0]] = sorting["next_theme"] + parts[parts >= 0]
    grown["next_theme"] += len(ids)
    grown["landmarks"] = covering(grown["landmarks"], grown["labels"], ids)

    # A new theme goes under the parent that its texts would have had, if any.
    if not isinstance(request.n_parents, str):
        assigned = vote(among_old, earlier[hosts])
    wanted, grown["parent_of"] = (
        parents_of(sorting, assigned),
        dict(sorting["parent_of"]),
    )
    for part, theme in enumerate(ids):
        parent = int(pd.Series(wanted[parts == part]).mode()[0])
        if parent < 0:
            parent, grown["next_parent"] = (
                grown["next_parent"],
                grown["next_parent"] + 1,
            )
        grown["parent_of"][theme] = parent
    return grown


def _row_labels(pile: Pile, text_labels: np.ndarray) -> np.ndarray:
    """Give each row the label that most of its copies have."""
    texts = pd.DataFrame({"row": pile["rows"], "label": text_labels})
    tally = texts[(texts >= 0).all(axis=1)].groupby(["row", "label"]).size()
    winners = tally.sort_values(ascending=False, kind="stable").reset_index()
    winners = winners.drop_duplicates("row")
    labels = np.full(len(pile["digests"]), -1)
    labels[winners["row"]] = winners["label"]
    overruled = np.flatnonzero(
        (pile["rows"] >= 0) & (text_labels >= 0) & (labels[pile["rows"]] != text_labels)
    )
    if len(overruled):
        warn(
            f"{len(overruled):,} texts, the first at position {overruled[0]}, have a "
            "copy with another label. Equal texts share a theme, so each took the "
            "label that most of its copies have."
        )
    return labels
