"""The fitted state of a ThemeModel, and the tables that are made from it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sktextsem._core.groups import map_labels, theme_shares
from sktextsem._naming import Phrases, distinctive_words
from sktextsem.cluster import (
    Clustering,
    IndexParams,
    NeighborIndex,
    Neighbors,
    Vectors,
    predict_labels,
)
from sktextsem.themes._corpus import Corpus
from sktextsem.themes._given_labels import GivenLabels
from sktextsem.themes._opinions import OpinionModel, find_overall_opinions

# A theme that is made after the fit gets this many rows in the index, even if the index
# is full. `predict` then finds 61% of a new subject's texts, against 43% with 10
# rows and 63% with all.
_INDEXED_PER_THEME = 50


@dataclass(frozen=True)
class Level:
    """The names and ids of the themes, or of the parents.

    Attributes
    ----------
    names : the name of each id.
    given : the ids that were named by the user or their `namer`.
    next_id : the lowest id that has never been used.
    """

    names: dict[int, str]
    given: list[int]
    next_id: int


@dataclass(frozen=True)
class ThemeState:
    """Everything that a ThemeModel has learned, except its fitted transformers.

    A state is never changed. An edit or a later batch makes a new one, which shares
    the arrays that stay the same.

    Attributes
    ----------
    corpus : the documents' hashes, embeddings and word counts.
    phrases : the phrases of the texts that could be names.
    labels : the theme of each row of the corpus, or -1 for an outlier. A theme that was
        set aside keeps its rows here, so that they attract new texts like them.
    parent_of : the parent of each theme. Themes that were set aside are not in it.
    themes, parents : their names and next ids.
    is_fixed : marks the rows that a fit or an edit placed, which never move.
    is_founder : marks the first rows of each theme that a batch added. They never move.
    indexed_rows : the rows that vote on new texts.
    vote_weights : the weight of each row's vote, for all rows of the corpus.
    index_params : the parameters with which the indexed rows are searched.
    threshold : the density below which a text is an outlier.
    opinions : the tone of passages, and what an overall opinion looks like.
    given_labels : the classifier of a model from ``from_labels``; otherwise None.
    """

    corpus: Corpus
    phrases: Phrases
    labels: np.ndarray
    parent_of: dict[int, int]
    themes: Level
    parents: Level
    is_fixed: np.ndarray
    is_founder: np.ndarray
    indexed_rows: np.ndarray
    vote_weights: np.ndarray
    index_params: IndexParams
    threshold: float
    opinions: OpinionModel
    given_labels: GivenLabels | None = None

    @property
    def theme_ids(self) -> list[int]:
        return sorted(self.parent_of)

    @property
    def parent_ids(self) -> list[int]:
        return sorted(set(self.parent_of.values()))

    def hide_set_aside(self, labels: np.ndarray) -> np.ndarray:
        """Replace the ids of themes that were set aside with -1, as users see them."""
        return np.where(np.isin(labels, self.theme_ids), labels, -1)

    def to_parents(self, labels: np.ndarray) -> np.ndarray:
        """Replace each theme's id with its parent's, or with -1 if it has none."""
        parents = pd.Series(self.parent_of, dtype=np.int64)
        return map_labels(parents.index.get_indexer(labels), parents)

    def row_labels(self, level: str = "theme") -> np.ndarray:
        """Return each row's "theme" or "parent", or -1, as users see it."""
        convert = self.to_parents if level == "parent" else self.hide_set_aside
        return convert(self.labels)

    def find_overall_opinions(self) -> list[int]:
        """List the themes that are overall opinions, even if they were set aside."""
        return find_overall_opinions(self.labels, self.corpus, self.opinions).tolist()

    def top_words(
        self, level: str, ids: list[int], n_words: int = 10
    ) -> list[list[str]]:
        """List the most distinctive words of some themes or parents."""
        counts, vocabulary = self.corpus.counts, self.corpus.vocabulary
        if not (len(vocabulary) and ids):
            return [[] for _ in ids]
        return distinctive_words(
            counts, vocabulary, self.row_labels(level), ids, n_words
        )

    def predict(self, neighbors: Neighbors) -> np.ndarray:
        """Label new rows by their neighbours among the indexed rows."""
        rows = self.indexed_rows
        labels, weights = self.labels[rows], self.vote_weights[rows]
        return predict_labels(neighbors, labels, weights, self.threshold)

    def correct_votes(
        self, voted: np.ndarray, vectors: Vectors, n_jobs: int | None
    ) -> np.ndarray:
        """Let the classifier of given labels, if there is one, relabel new rows."""
        if self.given_labels is None:
            return voted
        return self.given_labels.correct_votes(voted, vectors, self.labels, n_jobs)

    def neighbor_index(self, rows: np.ndarray, n_jobs: int | None) -> NeighborIndex:
        """Index some rows of the corpus."""
        return NeighborIndex(self.corpus.vectors(rows), self.index_params, n_jobs)


def initial_state(
    corpus: Corpus,
    phrases: Phrases,
    clustering: Clustering,
    opinions: OpinionModel,
    theme_ids: np.ndarray | None = None,
) -> ThemeState:
    """Make a state without names. By default the clusters' numbers are the ids."""
    ids = np.arange(len(clustering.parents)) if theme_ids is None else theme_ids
    labels = map_labels(clustering.labels, ids)
    return ThemeState(
        corpus=corpus,
        phrases=phrases,
        labels=labels,
        parent_of=dict(zip(ids.tolist(), clustering.parents.tolist())),
        themes=Level({}, [], int(ids.max()) + 1),
        parents=Level({}, [], int(clustering.parents.max()) + 1),
        is_fixed=labels >= 0,
        is_founder=np.zeros(len(labels), bool),
        indexed_rows=clustering.indexed_rows,
        # Any row can be indexed later, so each gets the vote weight of its theme.
        vote_weights=clustering.vote_weights_of(clustering.labels),
        index_params=clustering.index_params,
        threshold=clustering.threshold,
        opinions=opinions,
    )


def index_themes(indexed: np.ndarray, labels: np.ndarray, ids: list[int]) -> np.ndarray:
    """Add some rows of each of these themes to the `indexed` rows."""
    rows = np.flatnonzero(np.isin(labels, ids))
    first = pd.Series(rows).groupby(labels[rows]).head(_INDEXED_PER_THEME)
    return np.union1d(indexed, first)


def inherit_vote_weights(state: ThemeState, earlier_labels: np.ndarray) -> ThemeState:
    """Give each row that has a new label the mean vote weight of its theme, or 1."""
    n_earlier = len(earlier_labels)
    means = pd.Series(state.vote_weights[:n_earlier]).groupby(earlier_labels).mean()
    weights = means.reindex(state.labels, fill_value=1).to_numpy(np.float32, copy=True)
    unchanged = np.flatnonzero(state.labels[:n_earlier] == earlier_labels)
    weights[unchanged] = state.vote_weights[unchanged]
    return replace(state, vote_weights=weights)


def append_rows(state: ThemeState, corpus: Corpus) -> ThemeState:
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


def make_table(state: ThemeState, level: str) -> pd.DataFrame:
    """Make ``themes_`` if `level` is "theme", or ``parents_`` if it is "parent"."""
    ids = state.theme_ids if level == "theme" else state.parent_ids
    names = (state.themes if level == "theme" else state.parents).names
    index = pd.Index(ids, dtype=np.int64, name=level)
    documents = state.corpus.documents
    sizes = documents.count_documents(
        index.get_indexer(state.row_labels(level)), len(ids)
    )
    table = pd.DataFrame(
        {
            "name": pd.Series([names[i] for i in ids], index, dtype=object),
            "size": pd.Series(sizes, index),
            "share": theme_shares(sizes, documents.is_blank),
            "words": pd.Series(state.top_words(level, ids), index, dtype=object),
        }
    )
    if level == "theme":
        table.insert(1, "parent", state.to_parents(index.to_numpy()))
    return table
