"""The record of a model's themes and of their documents."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from itertools import count, pairwise

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.base import BaseEstimator

from sktextsem._core.groups import count_pairs, theme_shares
from sktextsem._core.parameters import check_option

LEVELS = ("theme", "parent")
Names = dict[Hashable, str]
# The approximate size of a block from `Themes.iter_share_blocks`, in array elements.
_CELLS_PER_BLOCK = 2**21


@dataclass(frozen=True)
class Passages:
    """The parts of the documents that each have one theme, in order.

    For most models, that is each whole document. Blanks and non-answers are left out.
    A passage with several codes is listed once for each.

    Attributes
    ----------
    documents : the position in X of each passage's document.
    theme_positions : its theme, as a position in ``Themes.ids``, or -1.
    features : its row of features. None stands for that of its document.
    cleaned : the documents as the model read them, if X was text.
    spans : each passage's start and end there. None stands for the whole document.
    axis_coordinates : what a ThemeModel keeps of each embedding besides its features.
    is_verdict : marks the passages of a theme of overall opinions, such as "Never
        again".
    """

    documents: np.ndarray
    theme_positions: np.ndarray
    features: np.ndarray | None = None
    cleaned: list[str] | None = None
    spans: np.ndarray | None = None
    axis_coordinates: np.ndarray | None = None
    is_verdict: np.ndarray | bool = False

    def list_texts(self) -> list[str]:
        """List the passages' texts, as the model read them."""
        assert self.cleaned is not None
        if self.spans is None:
            return [self.cleaned[document] for document in self.documents]
        spans = zip(self.documents.tolist(), self.spans.tolist())
        return [self.cleaned[document][start:end] for document, (start, end) in spans]


@dataclass(frozen=True)
class Themes:
    """A model's themes, and the theme of each document.

    Tables and pages identify a theme by its id. Do not use an id as an array index: ids
    can have gaps or be strings.

    Attributes
    ----------
    model : the step that assigned the documents.
    ids : the id of each theme. The outlier label -1 is not included.
    theme_positions : each document's theme, as a position in `ids`, or -1 if it has
        none. Of several themes, this is the main one.
    strength : from 0 to 1, how clearly a document belongs to its theme; see
        `label_documents`. It is 0 for a document without a theme.
    closeness : breaks ties between documents of equal strength; higher is more typical.
    is_blank : marks the documents that say nothing, and so do not count towards shares:
        those that are empty, are non-answers, or have no word that the model knows.
    features : a dense or CSR row for each document, for drawing maps.
    metric : the distance between rows of `features`.
    memberships : for a topic model, each document's topic proportions.
    strength_is_share : whether `strength` is the largest of a row's `memberships`.
    counts : for a topic model, the word counts of the documents.
    documents : X, if it was text.
    index : the pandas index of X, if it had one.
    words : the top words of each theme, in the order of `ids`.
    names : maps a theme's id to its name, for the themes that have one.
    parents : the `Themes` record of the parent level, if the model has one.
    parent_positions : each theme's parent, as a position in ``parents.ids``, or -1 if
        it has none.
    is_non_answer, is_set_aside : mark the documents that a ThemeModel gave no theme for
        one of these reasons.
    own_passages : the passages of a model that cleans or splits documents. Read them
        through `passages`, which every model has.
    is_multilabel : whether the model can give a document several themes.
    """

    model: BaseEstimator
    ids: np.ndarray
    theme_positions: np.ndarray
    strength: np.ndarray
    closeness: np.ndarray
    is_blank: np.ndarray
    features: np.ndarray | sp.csr_matrix
    metric: str = "euclidean"
    memberships: np.ndarray | None = None
    strength_is_share: bool = False
    counts: sp.csr_matrix | None = None
    documents: list[str] | None = None
    index: pd.Index | None = None
    words: list[list[str]] = field(default_factory=list)
    names: Names = field(default_factory=dict)
    parents: "Themes | None" = None
    parent_positions: np.ndarray | None = None
    is_non_answer: np.ndarray | bool = False
    is_set_aside: np.ndarray | bool = False
    own_passages: Passages | None = None
    is_multilabel: bool = False

    @property
    def passages(self) -> Passages:
        """The passages of all the documents."""
        if self.own_passages is not None:
            return self.own_passages
        rows = self.nonblank_rows
        return Passages(rows, self.theme_positions[rows], cleaned=self.documents)

    def passage_features(self) -> np.ndarray | sp.csr_matrix:
        """Return a row of features for each passage."""
        passages = self.passages
        if passages.features is None:
            return self.features[passages.documents]
        return passages.features

    @property
    def passage_counts(self) -> sp.csr_matrix:
        """The number of each document's passages in each theme."""
        shape, own = (self.n_documents, len(self.ids)), self.own_passages
        if own is None:
            return count_pairs(np.arange(shape[0]), self.theme_positions, shape)
        return count_pairs(own.documents, own.theme_positions, shape)

    @property
    def n_documents(self) -> int:
        """The number of documents, including blank ones."""
        return len(self.theme_positions)

    @property
    def document_index(self) -> pd.Index:
        """The index for a table with a row for each document."""
        if self.index is None:
            return pd.RangeIndex(self.n_documents, name="document")
        return self.index

    @property
    def labels(self) -> np.ndarray:
        """The id of each document's theme, or -1."""
        return self.ids_and_none[self.theme_positions]

    @property
    def statuses(self) -> np.ndarray:
        """For each document, "theme", or the reason why it has none."""
        conditions: dict[str, np.ndarray | bool] = {
            "theme": self.theme_positions >= 0,
            "no answer": self.is_non_answer,
            "blank": self.is_blank,
            "set aside": self.is_set_aside,
        }
        codes = np.select([*conditions.values()], range(len(conditions)), -1)
        return np.array([*conditions, "no theme"], dtype=object)[codes]

    @property
    def sizes(self) -> np.ndarray:
        """The number of documents that have each theme."""
        return self.passage_counts.getnnz(axis=0).astype(np.int64)

    @property
    def nonblank_rows(self) -> np.ndarray:
        """The positions of the documents that count towards shares."""
        return np.flatnonzero(~self.is_blank)

    @property
    def shares(self) -> np.ndarray:
        """Each theme's share of the non-blank documents, for all tables and plots.

        For a topic model this is the mean topic proportion.
        """
        totals = self.sizes
        if self.memberships is not None:
            totals = self.memberships[self.nonblank_rows].sum(axis=0)
        return theme_shares(totals, self.is_blank)

    @property
    def outlier_share(self) -> float:
        """The share of documents that have no theme and are not blank."""
        is_outlier = (self.theme_positions < 0) & ~self.is_blank
        return float(theme_shares(is_outlier.sum(), self.is_blank))

    @property
    def ids_and_none(self) -> np.ndarray:
        """`ids`, followed by the label for no theme (-1, or lower if -1 is a class)."""
        dtype = self.ids.dtype if self.ids.dtype.kind in "if" else object
        none = next(n for n in count(-1, -1) if n not in self.ids.tolist())
        return np.append(self.ids.astype(dtype), np.array([none], dtype))

    @property
    def parent_ids(self) -> np.ndarray:
        """The id of each theme's parent, or -1."""
        if self.parents is None:
            return np.full(len(self.ids), -1)
        return self.parents.ids_and_none[self.parent_positions]

    def at_level(self, level: str) -> "Themes":
        """Return this record for "theme", or that of its parents for "parent"."""
        check_option("level", level, LEVELS)
        if level == "theme":
            return self
        if self.parents is None:
            raise no_parents_error(self.model)
        return self.parents

    def members(self) -> list[np.ndarray]:
        """List each theme's documents, by their positions in X."""
        by_theme = self.passage_counts.tocsc()
        return [by_theme.indices[a:b] for a, b in pairwise(by_theme.indptr)]

    def iter_share_blocks(self, rows: np.ndarray) -> Iterator[np.ndarray]:
        """Yield dense blocks of documents by themes, a few themes at a time.

        A cell is a topic proportion, or 1 or 0 for other models. Blocks are in Fortran
        order, which makes sums over documents much faster.
        """
        n_themes = len(self.ids)
        step = max(_CELLS_PER_BLOCK // max(len(rows), 1), 1)
        has_theme = (self.passage_counts[rows] > 0).tocsc()
        for start in range(0, n_themes or 1, step):
            block = np.arange(start, min(start + step, n_themes))
            if self.memberships is None:
                yield has_theme[:, block].astype(float).toarray(order="F")
            else:
                yield np.asfortranarray(self.memberships[np.ix_(rows, block)], float)


def no_parents_error(model: BaseEstimator) -> ValueError:
    """Make the error for a request for the parents of a model that has none."""
    return ValueError(
        f"This {type(model).__name__} has one level of themes, and no parents. "
        "ThemeModel and GraphClustering find both."
    )
