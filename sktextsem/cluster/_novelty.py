"""New clusters in a later batch of rows.

A new subject is seldom far from all that is known: it is often the neighbour of an old
one, and its rows would pass for that one's outskirts. What gives it away is that they
keep to themselves. So the batch is linked together with the old rows around it, and
a community is new if old rows are missing from it.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.stats import binom

from sktextsem._core.threads import Map
from sktextsem.cluster._copies import find_distinct
from sktextsem.cluster._discovery import assign
from sktextsem.cluster._graph import Graph
from sktextsem.cluster._neighbors import Landmarks, Neighbors
from sktextsem.cluster._strays import is_repeated

MAX_CANDIDATES = 15_000
# How many of a row's neighbours are asked whether they are old.
_N_ASKED = 5
# Communities are tested in small pieces, or a new subject would hide in an old one's.
_PIECES_PACE = 0.7
# A new community has less than this part of the old neighbours that chance would give,
# and chance would leave it so few less often than this.
_MOST_OLD = 0.7
_SIGNIFICANCE = 0.05
# An old subject that has merely grown is short of old rows too. But its new rows are
# as close to the old as those are to each other, and not this many times as far.
_LEAST_DISTANCE = 1.25


class Candidates(NamedTuple):
    """Rows without a cluster: their features, words and copies, and old neighbours."""

    features: np.ndarray
    words: sp.csr_matrix
    copies: np.ndarray
    among_old: Neighbors


def find_new_clusters(
    old: Landmarks, new: Candidates, threshold: float, min_size: int, run: Map
) -> np.ndarray:
    """Give each candidate its new cluster, in no particular numbering, or -1.

    `old` are rows that have a cluster. Of many candidates, the first are clustered
    and label the rest. The cost is linear in the old rows.
    """
    distinct = find_distinct(new.features[:MAX_CANDIDATES])
    rows, n_new = distinct.rows, len(distinct.rows)
    copies = np.bincount(distinct.inverse, new.copies[:MAX_CANDIDATES])
    nearest_old = new.among_old.places[rows]
    around = np.unique(nearest_old[:, :_N_ASKED])
    old_features, old_words = old.take(around)
    joint = Landmarks(
        np.vstack([new.features[rows], old_features]),
        sp.vstack([new.words[rows], old_words], format="csr"),
        old.geometry,
    )
    graph = Graph.connect(joint, run)
    closeness = graph.neighbors.closeness[:n_new]
    hosts, host_of = np.unique(nearest_old[:, 0], return_inverse=True)
    of_hosts = old.search(*old.take(hosts), run).closeness
    members = pd.DataFrame(
        {
            "community": graph.communities[:n_new],
            "piece": graph.at_pace(_PIECES_PACE)[:n_new],
            "copies": copies,
            "n_unlike": new.among_old.closeness[rows] < threshold,
            "n_old": (graph.neighbors.places[:n_new, :_N_ASKED] >= n_new).mean(axis=1),
            "distance": 1 - new.among_old.closeness[rows],
            "usual_distance": 1 - of_hosts[host_of],
        }
    )
    by_chance = len(old.points) / (len(old.points) + n_new)
    found = _new_members(members[closeness >= threshold], by_chance, min_size)
    labels = found.reindex(members.index, fill_value=-1).to_numpy(copy=True)
    # Many copies of a text that is like no other are a cluster of their own.
    alone = np.flatnonzero(is_repeated(copies, min_size) & (closeness < threshold))
    labels[alone] = len(joint.points) + np.arange(len(alone))

    rest = slice(MAX_CANDIDATES, None)
    if not len(new.features[rest]):
        return labels[distinct.inverse]
    others = joint.search(new.features[rest], new.words[rest], run)
    voted = assign(others, np.r_[labels, np.full(len(around), -1)], threshold)
    return np.r_[labels[distinct.inverse], voted]


def _new_members(members: pd.DataFrame, by_chance: float, min_size: int) -> pd.Series:
    """Give the community of the rows that are in a new one.

    That is made of the pieces of a community that lack old rows, if one of those
    lacks more than chance explains. A piece whose rows are mostly unlike any old one
    needs no test, which it could not pass where old rows are few.
    """
    pieces = members.assign(n_rows=1).groupby("piece").transform("sum")
    is_apart = (pieces.n_old < _MOST_OLD * by_chance * pieces.n_rows) & (
        pieces.distance > _LEAST_DISTANCE * pieces.usual_distance
    )
    is_sure = binom.cdf(pieces.n_old.round(), pieces.n_rows, by_chance) < _SIGNIFICANCE
    is_unlike = pieces.n_unlike > pieces.n_rows / 2
    apart = members.assign(is_sure=is_sure | is_unlike)[is_apart | is_unlike]
    totals = apart.groupby("community")[["is_sure", "copies"]].transform("sum")
    return apart.community[(totals.is_sure > 0) & (totals.copies >= min_size)]
