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
from sktextsem._core.groups import count_pairs, indicator_matrix, map_labels
from sktextsem.text import encode_examples, restore_axes, scale_from_examples
from sktextsem.themes import ThemeModel, count_fitted_terms


class NamedThemes(Adapter):
    """ThemeModel, which has its own names, parents and words."""

    model: ThemeModel

    def assign(self, X: Any, blank: np.ndarray) -> Themes:
        state, batch, ids = self.model._state, self.model._encode(X), self._ids()
        corpus, documents, rows = state.corpus, batch.documents, batch.passage_rows
        row_labels = self.model._predict_rows(batch)
        row_positions = pd.Index(ids).get_indexer(row_labels)
        labels, positions = (
            map_labels(rows, row_labels),
            map_labels(rows, row_positions),
        )
        main = documents.main_labels(row_positions)

        features = _take_rows(corpus.embeddings, batch.embeddings, rows)
        centres = compute_centres(
            corpus.embeddings, self._row_positions(), len(ids), corpus.count_copies()
        )._replace(is_included=rows < corpus.n_rows)
        strength = silhouette_strength(features, positions, centres)
        kept, is_split = np.flatnonzero(rows >= 0), corpus.rules.unit == "passage"
        passages = Passages(
            documents=documents.passage_documents[kept],
            theme_positions=positions[kept],
            features=features[kept] if is_split else None,
            cleaned=batch.passages.document_texts,
            spans=batch.passages.spans[kept] if is_split else None,
            axis_coordinates=_take_rows(
                corpus.axis_coordinates, batch.axis_coordinates, rows[kept]
            ),
            is_verdict=np.isin(labels[kept], state.find_overall_opinions()),
        )
        if is_split:
            # A document has the mean features of the passages of its main theme, and
            # their highest strength.
            is_main = positions == main[documents.passage_documents]
            owners = np.where(is_main, documents.passage_documents, -1)
            features = compute_centres(features, owners, len(documents)).points
            strength = pd.Series(strength).groupby(owners).max().loc[0:].to_numpy()
        return Themes(
            self.model,
            ids,
            main,
            strength=strength,
            closeness=strength,
            is_blank=documents.is_blank,
            features=features,
            is_non_answer=documents.is_blank & documents.have_any(batch.is_non_answer),
            is_set_aside=documents.have_any((labels >= 0) & (positions < 0)),
            own_passages=passages,
            is_multilabel=is_split,
        )

    def encode_tone(self, themes: Themes) -> ToneFeatures:
        state, passages = self.model._state, themes.passages
        assert passages.axis_coordinates is not None
        embeddings = restore_axes(
            themes.passage_features(),
            passages.axis_coordinates,
            state.corpus.removed_axes,
        )
        # Near-copies share an embedding, but "1 star" and "5 stars" differ in tone.
        texts = passages.list_texts()
        if len(shared := np.flatnonzero(state.corpus.has_near_copy(texts))):
            embeddings[shared] = self.model._encode_phrases([texts[i] for i in shared])
        if state.corpus.rules.unit == "passage":
            return ToneFeatures(embeddings, state.opinions.tone)
        examples = encode_examples(self.model._encode_phrases)
        return ToneFeatures(embeddings, scale_from_examples(examples))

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

    def parents(self) -> Parents:
        parents, of_themes = self.model.parents_, self.model.themes_["parent"]
        return Parents(parents.index.to_numpy(), of_themes, parents["name"].to_dict())

    def _ids(self) -> np.ndarray:
        return self.model.themes_.index.to_numpy()

    def _row_positions(self) -> np.ndarray:
        """Return the theme of each row of the corpus, as a position in the ids."""
        return pd.Index(self._ids()).get_indexer(self.model._state.labels)


def _take_rows(known: np.ndarray, new: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Select rows of two stacked arrays, without stacking them. The row -1 is zeros."""
    values, is_new = known.take(rows, axis=0, mode="clip"), rows >= len(known)
    values[is_new], values[rows < 0] = new[rows[is_new] - len(known)], 0
    return values
