"""The graph of distinct rows, with its communities."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import normalize

from sktextsem._core.threads import Map
from sktextsem.cluster._communities import Walk, find_communities, joined, walk_on
from sktextsem.cluster._neighbors import Landmarks, Neighbors, graph_of, mean_step
from sktextsem.cluster._shapeless import join_shapeless

# Up to this many rows, the walk is described step by step.
_ROWS_AT_UNIT_PACE = 1_500
# The chance of leaving a community between two descriptions is kept below this.
_MOST_LEAVING = 0.4
_SLOWEST_PACE = 1 / 16
_DIFFUSION_STEPS = 10
# Groups of rows lie apart if less than this share of their flow runs between them.
APART = 0.01


class Graph:
    """The links between landmarks, and what follows from them."""

    def __init__(self, landmarks: Landmarks, neighbors: Neighbors) -> None:
        self.landmarks, self.neighbors = landmarks, neighbors
        self.links = graph_of(neighbors)

    @classmethod
    def connect(
        cls,
        landmarks: Landmarks,
        run: Map,
        advance: Callable[[int], object] = lambda n_rows: None,
    ) -> "Graph":
        """Search for the neighbours of each landmark."""
        found = landmarks.search(landmarks.features, landmarks.words, run, advance)
        return cls(landmarks, found)

    @cached_property
    def _unchecked(self) -> np.ndarray:
        return find_communities(walk_on(self.links))

    @cached_property
    def atoms(self) -> np.ndarray:
        """A number for each row. Rows that share one are never told apart."""
        return join_shapeless(
            self.landmarks.features, walk_on(self.links), self._unchecked
        )

    @cached_property
    def finest(self) -> np.ndarray:
        """Each row's community, when every step of the walk is described."""
        is_unchanged = self.atoms.max() + 1 == len(self.atoms)
        return self._unchecked if is_unchanged else self.at_pace(1.0)

    @cached_property
    def pace(self) -> float:
        """The steps of the walk for each description, at the level of themes.

        More texts on the same subjects lie closer together, so a step covers less
        ground, and each wording of a subject would be a community. The pace makes up
        for that, as far as the walk still stays in its communities.
        """
        leaving = self.share_cut(self.finest)
        by_size = np.sqrt(len(self.finest) / _ROWS_AT_UNIT_PACE)
        return float(max(min(by_size, _MOST_LEAVING / max(leaving, 1e-9)), 1.0))

    @cached_property
    def communities(self) -> np.ndarray:
        """Each row's community at the level of themes."""
        return self.finest if self.pace == 1 else self.at_pace(self.pace)

    def at_pace(self, pace: float) -> np.ndarray:
        """Find communities, which are the finer the lower the pace."""
        return find_communities(joined(walk_on(self.links, pace), self.atoms))[
            self.atoms
        ]

    def communities_within(self, groups: np.ndarray) -> np.ndarray:
        """Find communities at the level of themes, of which none spans two groups."""
        cells = self.links.tocoo()
        inside = groups[cells.row] == groups[cells.col]
        kept = cells.data[inside], (cells.row[inside], cells.col[inside])
        links = sp.csr_matrix(kept, shape=cells.shape)
        pairs, atoms = np.unique([groups, self.atoms], axis=1, return_inverse=True)
        walk = joined(walk_on(links, self.pace), atoms.ravel())
        return find_communities(walk, pairs[0])[atoms.ravel()]

    def at_least(self, n_communities: int) -> np.ndarray:
        """Give the communities of themes, or finer ones if those are too few."""
        labels, pace = self.communities, self.pace
        while labels.max() + 1 < n_communities and pace > _SLOWEST_PACE:
            pace /= 1.5
            labels = self.at_pace(pace)
        return labels

    def share_cut(self, labels: np.ndarray) -> float:
        """Give the share of the links' weight that runs between groups of rows."""
        return float(joined(walk_on(self.links), labels).links.sum())

    def between(self, labels: np.ndarray) -> Walk:
        """Give the flow between groups of rows, with all neighbours counting alike."""
        step = mean_step(self.neighbors)
        return joined(walk_on(step + step.T), labels)

    def centers(self, labels: np.ndarray) -> np.ndarray:
        """Give the mean of each group, after two steps of averaging over neighbours.

        That takes away much of what is particular to a row, and keeps its subject.
        """
        step, rows = mean_step(self.neighbors), np.flatnonzero(labels >= 0)
        shares = 1 / np.bincount(labels[rows])[labels[rows]]
        shape = labels.max() + 1, len(labels)
        means = sp.csr_matrix((shares, (labels[rows], rows)), shape, np.float32)
        return means @ step @ step @ self.landmarks.points

    def diffused(self) -> np.ndarray:
        """Give each row the direction of the mean of where a lazy walk from it ends."""
        points = self.landmarks.points
        step = normalize(self.links + sp.identity(len(points)) / 2, "l1")
        step = step.astype(points.dtype)
        for _ in range(_DIFFUSION_STEPS):
            points = step @ points
        return normalize(points)


def modularity(places: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> float:
    """Give the share of neighbours in a row's own cluster, less that by chance."""
    together = (labels[places] == labels[:, None]).mean(axis=1)
    shares = np.bincount(labels, weights) / weights.sum()
    return float(np.average(together, weights=weights) - shares @ shares)
