"""A sorting's first themes, found or given, and those that later batches add."""

import math

import numpy as np
import pandas as pd

from sktextsem._core.limits import check_fits
from sktextsem._core.threads import Map
from sktextsem._core.warnings import warn
from sktextsem.cluster._copies import find_distinct
from sktextsem.cluster._discovery import MAX_LANDMARKS, Request, assign, discover
from sktextsem.cluster._graph import Graph
from sktextsem.cluster._levels import by_size, group_clusters
from sktextsem.cluster._neighbors import geometry_of, vote
from sktextsem.cluster._novelty import MAX_CANDIDATES, Candidates, find_new_clusters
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
# A batch of more than this many times the earlier texts draws a warning.
_MOST_GROWTH = 3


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
    remedy = "Are these labels, or ids of the texts?"
    check_fits(40 * len(ids) ** 2, f"A tree over {len(ids):,} themes", remedy)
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
    earlier, copies = sorting["labels"], copies_of(pile)
    batch, noise = (
        np.arange(len(earlier), len(copies)),
        np.flatnonzero(earlier < 0)[::-1],
    )
    rows = np.r_[
        batch, noise[np.argsort(-copies[noise], kind="stable")][:MAX_CANDIDATES]
    ]
    if not len(rows):
        return sorting
    if len(batch) > _MOST_GROWTH * len(earlier):
        warn(
            f"This batch has {len(batch):,} new texts, and the themes were found in "
            f"{len(earlier):,}, so they may be too coarse for it. Split them, or fit "
            "on all the texts anew."
        )
    grown, threshold = _with_batch(sorting, pile, batch, _sized(request, pile), run)
    hosts = sorting["landmarks"][earlier[sorting["landmarks"]] >= 0]
    old = landmarks_at(pile, hosts, grown["geometry"])
    features, words = pile["features"][rows], compared_words(pile, pile["counts"][rows])
    among_old = old.search(features, words, run)
    voted = vote(among_old, earlier[hosts])
    assigned = voted
    if request.allow_noise:
        assigned = assign(among_old, earlier[hosts], sorting["threshold"])
    grown["labels"] = np.r_[earlier, assigned[: len(batch)]]

    candidates = Candidates(features, words, copies[rows], among_old)
    clusters = find_new_clusters(old, candidates, threshold, request.min_size, run)
    hosts_of = assigned if isinstance(request.n_parents, str) else voted
    for cluster in by_size(clusters, copies[rows]):
        members = clusters == cluster
        nearest = _commonest(assigned[members])
        if nearest < 0 or nearest in sorting["parent_of"]:  # and so is not set aside
            _add_theme(
                grown, rows[members], _commonest(parents_of(sorting, hosts_of[members]))
            )
    ids = list(range(sorting["next_theme"], grown["next_theme"]))
    grown["landmarks"] = covering(grown["landmarks"], grown["labels"], ids)
    return grown


def _with_batch(
    sorting: Sorting, pile: Pile, batch: np.ndarray, request: Request, run: Map
) -> tuple[Sorting, float]:
    """Give a copy with a batch among its landmarks, and the strays' threshold there."""
    grown = sorting.copy()
    rows = grown["landmarks"] = with_landmarks(sorting["landmarks"], batch)
    # The origin stays; a pile that began small can now afford more neighbours.
    wider = geometry_of(
        pile["features"][rows], 0, request.n_neighbors, request.min_size
    )
    geometry = grown["geometry"] = sorting["geometry"].copy()
    geometry["n_neighbors"], geometry["n_close"] = (
        wider["n_neighbors"],
        wider["n_close"],
    )
    threshold = threshold_of(landmarks_at(pile, rows, geometry), run)
    grown["threshold"] = threshold if request.allow_noise else -np.inf
    return grown, threshold


def _add_theme(sorting: Sorting, rows: np.ndarray, parent: int) -> None:
    """Make a theme of rows, in place. Under a `parent` of -1, it gets a new one."""
    if parent < 0:
        parent = sorting["next_parent"]
        sorting["next_parent"] += 1
    sorting["labels"][rows] = sorting["next_theme"]
    sorting["parent_of"] = sorting["parent_of"] | {sorting["next_theme"]: parent}
    sorting["next_theme"] += 1


def _commonest(labels: np.ndarray) -> int:
    return int(pd.Series(labels).mode()[0])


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
