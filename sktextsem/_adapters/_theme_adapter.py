"""The adapter of ThemeModel."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.base import BaseEstimator

from sktextsem._adapters._assignment import compute_centres, silhouette_strength
from sktextsem._adapters._base import Adapter, Parents, ToneFeatures, WordWeights
from sktextsem._adapters._record import Names, Passages, Themes
from sktextsem._core.groups import count_pairs, indicator_matrix
from sktextsem.text import encode_examples, restore_axes, scale_from_examples
from sktextsem.themes import Batch, ThemeModel, count_fitted_terms


class NamedThemes(Adapter):
    """ThemeModel, which has its own names, parents and words."""

    model: ThemeModel

    def assign(self, X: Any, blank: np.ndarray) -> Themes:
        batch, ids = self.model._encode(X), self._ids()
        documents, labels = batch.documents, self.model._predict_rows(batch)
        positions = pd.Index(ids).get_indexer(labels)
        passages = self._assign_passages(batch, labels)
        main = documents.main_labels(positions)

        # A document stands where the passages of its main theme do, and is as strong as
        # the strongest of them.
        is_main = passages.theme_positions == main[passages.documents]
        owners = np.where(is_main, passages.documents, -1)
        features = compute_centres(passages.features, owners, len(documents)).points
        strength = np.zeros(len(documents))
        np.maximum.at(strength, owners[is_main], passages.strength[is_main])

        is_set_aside = np.append((labels >= 0) & (positions < 0), False)
        return Themes(
            self.model,
            ids,
            main,
            strength=strength,
            closeness=strength,
            is_blank=documents.is_blank,
            features=features,
            is_non_answer=documents.is_blank & documents.have_any(batch.is_non_answer),
            is_set_aside=documents.have_any(is_set_aside[batch.passage_rows]),
            own_passages=passages,
            is_multilabel=self.model._state.corpus.rules.unit == "passage",
        )

    def encode_tone(self, passages: Passages) -> ToneFeatures:
        state = self.model._state
        if state.corpus.rules.unit == "text":
            examples = encode_examples(self.model._encode_phrases)
            return ToneFeatures(passages.features, scale_from_examples(examples))
        assert passages.ignored is not None
        axes = state.corpus.ignored_axes
        embeddings = restore_axes(passages.features, passages.ignored, axes)
        return ToneFeatures(embeddings, state.opinions.tone)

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
        new = count_fitted_terms(corpus, self.model.vectorizer_, batch.texts)
        rows, documents = batch.passage_rows, batch.documents
        shape = len(documents), batch.n_known + len(batch.texts)
        n_copies = count_pairs(documents.passage_documents, rows, shape)
        return n_copies.astype(np.float32) @ sp.vstack([corpus.counts, new], "csr")

    def passage_word_counts(
        self, counts: sp.csr_matrix, passages: Passages
    ) -> sp.csr_matrix:
        corpus = self.model._state.corpus
        if corpus.rules.unit == "text":
            return super().passage_word_counts(counts, passages)
        return count_fitted_terms(corpus, self.model.vectorizer_, passages.list_texts())

    def vectorizer(self) -> BaseEstimator:
        return self.model.vectorizer_

    def names(self) -> Names:
        return self.model.themes_["name"].to_dict()

    def generated_names(self, level: str) -> set[Hashable]:
        state = self.model._state
        given = (state.parents if level == "parent" else state.themes).given
        return self.names_at(level).keys() - given

    def overall_opinions(self, level: str) -> list[int]:
        return self.model._state.find_overall_opinions(level)

    def parents(self) -> Parents:
        parents, of_themes = self.model.parents_, self.model.themes_["parent"]
        return Parents(parents.index.to_numpy(), of_themes, parents["name"].to_dict())

    def _assign_passages(self, batch: Batch, labels: np.ndarray) -> Passages:
        """Describe the passages that have a row. `labels` are those of the rows."""
        corpus, ids = self.model._state.corpus, self._ids()
        kept = np.flatnonzero(batch.passage_rows >= 0)
        rows = batch.passage_rows[kept]
        is_new = rows >= corpus.n_rows

        def take(known: np.ndarray, new: np.ndarray) -> np.ndarray:
            values = known.take(rows, axis=0, mode="clip")
            values[is_new] = new[rows[is_new] - corpus.n_rows]
            return values

        features = take(corpus.embeddings, batch.embeddings)
        centres = compute_centres(
            corpus.embeddings, self._row_positions(), len(ids), corpus.count_copies()
        )._replace(is_included=~is_new)
        positions = pd.Index(ids).get_indexer(labels[rows])
        return Passages(
            documents=batch.passages.documents[kept],
            theme_positions=positions,
            strength=silhouette_strength(features, positions, centres),
            features=features,
            cleaned=batch.passages.document_texts,
            spans=batch.passages.spans[kept],
            ignored=take(corpus.ignored, batch.ignored),
        )

    def _ids(self) -> np.ndarray:
        return self.model.themes_.index.to_numpy()

    def _row_positions(self) -> np.ndarray:
        """Return the theme of each row of the corpus, as a position in the ids."""
        return pd.Index(self._ids()).get_indexer(self.model._state.labels)
