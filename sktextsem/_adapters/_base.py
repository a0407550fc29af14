"""The `Adapter` interface, and the records that its methods return."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import row_norms

from sktextsem._adapters._record import (
    LEVELS,
    Names,
    Passages,
    Themes,
    no_parents_error,
)
from sktextsem._adapters._steps import Step, get_family
from sktextsem._core.groups import indicator_matrix
from sktextsem._core.matrices import check_matrix
from sktextsem._core.parameters import check_option
from sktextsem._core.pipelines import FeatureNames, apply_steps, keeps_columns
from sktextsem._core.weights import normalize_rows, to_dense, top_columns
from sktextsem.encoders import choose_encoder, make_encoder
from sktextsem.text import ToneScale, count_words, encode_examples, scale_from_examples


class Parents(NamedTuple):
    """The parent (coarser) level of a model with two levels of themes.

    Attributes
    ----------
    ids : the parents' ids.
    parent_by_theme : the id of each theme's parent, indexed by the theme's id.
    names : the parents' names, by id.
    """

    ids: np.ndarray
    parent_by_theme: pd.Series
    names: Names

    def locate(self, theme_ids: np.ndarray) -> np.ndarray:
        """Return the position in `ids` of each theme's parent, or -1 if it has none."""
        parents = self.parent_by_theme.reindex(theme_ids, fill_value=-1)
        return pd.Index(self.ids).get_indexer(parents)


class WordWeights(NamedTuple):
    """The weight of each word in each theme.

    Attributes
    ----------
    ids : the id of each row.
    weights : a dense array of themes by words.
    vocabulary : the word of each column, if it is known.
    has_arbitrary_sign : whether a row and its negative are equivalent, as in PCA.
    of_parents : whether the rows are parents and not themes.
    """

    ids: np.ndarray
    weights: np.ndarray
    vocabulary: np.ndarray | None
    has_arbitrary_sign: bool = False
    of_parents: bool = False

    @property
    def is_non_negative(self) -> bool:
        """Whether the rows can be normalised to probability distributions."""
        return bool(self.weights.min(initial=0) >= 0)

    def probabilities(self, caller: str) -> np.ndarray:
        """Scale each row to sum to one.

        Raises an error that names `caller` if any weight is negative.
        """
        if not self.is_non_negative:
            raise ValueError(
                f"{caller} needs a model whose word weights are never negative, such "
                "as CollapsedGibbsLDA, GSDMM or NMF."
            )
        return normalize_rows(self.weights)

    def sum_by_parent(self, parents: Parents) -> "WordWeights":
        """Sum the weights of each parent's themes."""
        children = indicator_matrix(parents.locate(self.ids), len(parents.ids))
        return self._replace(
            ids=parents.ids, weights=children @ self.weights, of_parents=True
        )


class ToneFeatures(NamedTuple):
    """The embeddings of some passages, and the scale that gives their tone."""

    embeddings: np.ndarray
    scale: ToneScale


class Adapter:
    """A uniform interface to one family of fitted models.

    A subclass implements `assign`, and overrides the methods that follow it where the
    default does not suit its models. The remaining methods are built on those, and also
    handle the Pipeline steps before the model.

    The base class is used directly for a model that has no themes, such as a regressor.

    Attributes
    ----------
    step : the model and the Pipeline steps around it.
    model : the fitted model.
    is_topic_model : whether a theme is a distribution over words, and a document is a
        mixture of themes.
    """

    is_topic_model = False

    def __init__(self, step: Step) -> None:
        self.step, self.model = step, step.model

    # Methods for a subclass to override.

    def assign(self, X: Any, blank: np.ndarray) -> Themes:
        """Assign each row of X, the model's own input, to a theme.

        Rows marked in `blank` must get no theme. `read_themes` adds the words, names
        and parents to the result.
        """
        raise ValueError(
            f"{type(self.model).__name__} finds no themes. Pass a topic model, a "
            "decomposition, a clusterer, a classifier or a TCREExplainer."
        )

    def feature_weights(self) -> WordWeights | None:
        """Return each theme's weights for the model's input columns, if it has any.

        The result's `vocabulary` is None unless the model has its own vectorizer.
        """
        if not hasattr(self.model, "coef_"):
            return None
        weights = to_dense(self.model.coef_)
        return WordWeights(np.arange(len(weights)), weights, None)

    def top_word_columns(self, themes: WordWeights, n_words: int) -> list[np.ndarray]:
        """Return the columns of each theme's top words, best first."""
        return [top_columns(row, row, n_words) for row in themes.weights]

    def vectorizer(self) -> BaseEstimator | None:
        """Return the model's own fitted vectorizer, if it counts words itself."""
        return None

    def names(self) -> Names:
        """Return the model's own names for its themes."""
        return {}

    def generated_names(self, level: str) -> set[Hashable]:
        """Return the ids of the themes whose names were generated from the texts."""
        return set()

    def parents(self) -> Parents | None:
        """Return the parent level, or None if the model has only one level."""
        return None

    def encode_tone(self, themes: Themes) -> ToneFeatures:
        """Embed passages for their tone, by default with the default encoder."""
        texts = themes.passages.list_texts()
        encoder = make_encoder(choose_encoder(None, texts), None, None, False).fit(
            texts
        )

        def encode(texts: list[str]) -> np.ndarray:
            return normalize(np.asarray(encoder.transform(texts)))

        return ToneFeatures(encode(texts), scale_from_examples(encode_examples(encode)))

    def passage_word_counts(
        self, counts: sp.csr_matrix, passages: Passages
    ) -> sp.csr_matrix:
        """Count the words of each passage, given the `counts` of the documents."""
        return counts[passages.documents]

    # Methods for callers.

    def assign_documents(self, X: Any, blank: np.ndarray | None) -> Themes:
        """Assign each row of X, the Pipeline's input, to a theme.

        If the model's input is word counts, a row of zeros is also treated as blank.
        """
        word_step = self.step.word_step()
        X = word_step.model_input(X)
        if blank is None:
            blank = np.zeros(X.shape[0] if hasattr(X, "shape") else len(X), bool)
        if word_step.family == "topics" or sp.issparse(X):
            blank = blank | (row_norms(check_matrix(None, X, reset=True)) == 0)
        return self.assign(apply_steps(self.step.steps_after_words(), X), blank)

    def encode_labels(
        self, labels: np.ndarray, level: str
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the ids at `level`, and each label's position among them, or -1."""
        ids = unique_cluster_ids(labels)
        positions = pd.Index(ids).get_indexer(labels)
        if level == "theme":
            return ids, positions
        parents = self.require_parents()
        return parents.ids, np.append(parents.locate(ids), -1)[positions]

    def word_counts(self, X: Any) -> Any:
        """Transform X, the Pipeline's input, to the matrix whose columns are words."""
        if (vectorizer := self.vectorizer()) is None:
            return self.step.word_step().model_input(X)
        return vectorizer.transform(self.step.model_input(X))

    def count_words(
        self,
        X: Any,
        documents: list[str] | None,
        feature_names: FeatureNames,
        min_texts: int = 1,
    ) -> tuple[sp.csr_matrix, np.ndarray] | None:
        """Return the counts of X and their vocabulary, or None if there are no words.

        The model's vocabulary is used if it has one. Otherwise a new vocabulary is
        built from `documents`, the texts of X, with the words that occur in at least
        `min_texts` distinct texts.
        """
        vocabulary = None
        if self.vectorizer() is None:
            vocabulary = self.step.find_vocabulary(feature_names)
        if vocabulary is None and (weights := self.find_word_weights(feature_names)):
            vocabulary = weights.vocabulary
        if vocabulary is None:
            counts, vocabulary = count_words(documents, min_texts)
        else:
            counts = self.word_counts(X)
        if counts is None:
            return None
        return sp.csr_matrix(check_matrix(None, counts, reset=True)), vocabulary

    def find_word_weights(
        self, feature_names: FeatureNames = None
    ) -> WordWeights | None:
        """Map `feature_weights` back through the Pipeline to words, if possible."""
        themes = self.feature_weights()
        if themes is None or themes.vocabulary is not None:
            return themes
        weights = themes.weights
        for step in reversed(self.step.steps_after_words()):
            if hasattr(step, "inverse_transform"):
                weights = to_dense(step.inverse_transform(weights))
            elif get_family(step) == "topics":
                weights = weights @ normalize_rows(step.components_)
            elif not keeps_columns(step):
                return None
        vocabulary = self.step.find_vocabulary(feature_names)
        if vocabulary is not None and len(vocabulary) != weights.shape[1]:
            raise ValueError(
                f"The vocabulary has {len(vocabulary):,} words, but "
                f"{type(self.model).__name__} has {weights.shape[1]:,} columns. A step "
                "between them changes the columns without naming them: pass "
                "feature_names=."
            )
        return themes._replace(weights=weights, vocabulary=vocabulary)

    def require_word_weights(
        self,
        feature_names: FeatureNames = None,
        *,
        needs_vocabulary: bool = True,
        level: str = "theme",
    ) -> WordWeights:
        """Return the word weights at `level`, or raise an error if there are none."""
        check_option("level", level, LEVELS)
        themes = self.find_word_weights(feature_names)
        if themes is None:
            raise ValueError(
                f"{type(self.model).__name__} has no weights for words. Explain its "
                "labels with TCREExplainer().fit(documents, labels), and pass that "
                "instead."
            )
        if needs_vocabulary and themes.vocabulary is None:
            themes = themes._replace(vocabulary=self.require_vocabulary(feature_names))
        if level == "parent":
            return themes.sum_by_parent(self.require_parents())
        return themes

    def require_vocabulary(self, feature_names: FeatureNames = None) -> np.ndarray:
        """Return the Pipeline's vocabulary, or raise an error if it has none."""
        return self.step.require_vocabulary(feature_names)

    def names_at(self, level: str) -> Names:
        """Return the model's own names for its themes, or for their parents."""
        return self.require_parents().names if level == "parent" else self.names()

    def require_parents(self) -> Parents:
        """Return the parent level, or raise an error if the model has none."""
        parents = self.parents()
        if parents is None:
            raise no_parents_error(self.model)
        return parents


def unique_cluster_ids(*labellings: ArrayLike) -> np.ndarray:
    """Return the sorted distinct labels, without the negative ones that mark noise."""
    distinct = {label for labels in labellings for label in pd.unique(np.ravel(labels))}
    ids = sorted(label for label in distinct if isinstance(label, str) or label >= 0)
    return np.asarray(pd.Index(np.array(ids).tolist())) if ids else np.zeros(0, int)
