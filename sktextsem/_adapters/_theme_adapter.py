"""The adapter of ThemeModel."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.base import BaseEstimator

from sktextsem._adapters._assignment import assign_labels, compute_centres
from sktextsem._adapters._base import Adapter, Parents, WordWeights
from sktextsem._adapters._record import Names, Themes
from sktextsem._core.groups import indicator_matrix
from sktextsem.themes import ThemeModel, count_fitted_terms


class NamedThemes(Adapter):
    """ThemeModel, which has its own names, parents and words."""

    model: ThemeModel

    def assign(self, X: Any, blank: np.ndarray) -> Themes:
        corpus, batch = self.model._state.corpus, self.model._encode(X)
        rows, ids = batch.document_rows, self._ids()
        is_new = rows >= corpus.n_rows
        features = corpus.embeddings.take(rows, axis=0, mode="clip")
        features[is_new] = batch.embeddings[rows[is_new] - corpus.n_rows]
        features[rows < 0] = 0
        labels = self.model._predict_batch(batch)
        centres = compute_centres(
            corpus.embeddings, self._row_positions(), len(ids), corpus.count_copies()
        )._replace(is_included=~is_new)
        themes = assign_labels(
            self.model, ids, labels, features, rows < 0, reference=centres
        )
        is_set_aside = (labels >= 0) & ~np.isin(labels, ids)
        return replace(
            themes, is_non_answer=batch.is_non_answer, is_set_aside=is_set_aside
        )

    def feature_weights(self) -> WordWeights:
        corpus, ids = self.model._state.corpus, self._ids()
        n_copies = corpus.count_copies().astype(float)
        members = indicator_matrix(self._row_positions(), len(ids), n_copies)
        return WordWeights(ids, (members @ corpus.counts).toarray(), corpus.vocabulary)

    def top_word_columns(self, themes: WordWeights, n_words: int) -> list[np.ndarray]:
        state, level = self.model._state, "parent" if themes.of_parents else "theme"
        words = state.top_words(level, themes.ids.tolist(), n_words)
        vocabulary = pd.Index(state.corpus.vocabulary)
        return [vocabulary.get_indexer(listed) for listed in words]

    def word_counts(self, X: Any) -> sp.csr_matrix:
        corpus = self.model._state.corpus
        batch = self.model._prepare(self.step.model_input(X))
        # The empty text at the end is the row -1, which blank documents have.
        new = count_fitted_terms(corpus, self.model.vectorizer_, [*batch.texts, ""])
        return sp.vstack([corpus.counts, new], "csr")[batch.document_rows]

    def vectorizer(self) -> BaseEstimator:
        return self.model.vectorizer_

    def names(self) -> Names:
        return self.model.themes_["name"].to_dict()

    def generated_names(self, level: str) -> set[Hashable]:
        state = self.model._state
        given = (state.parents if level == "parent" else state.themes).given
        return self.names_at(level).keys() - given

    def parents(self) -> Parents:
        parents, of_themes = self.model.parents_, self.model.themes_["parent"]
        return Parents(parents.index.to_numpy(), of_themes, parents["name"].to_dict())

    def _ids(self) -> np.ndarray:
        return self.model.themes_.index.to_numpy()

    def _row_positions(self) -> np.ndarray:
        """Return the theme of each row of the corpus, as a position in the ids."""
        return pd.Index(self._ids()).get_indexer(self.model._state.labels)
