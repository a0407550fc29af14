"""The adapter of CodebookClassifier."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.base import BaseEstimator

from sktextsem._adapters._base import Adapter, ToneFeatures, WordWeights
from sktextsem._adapters._record import Names, Passages, Themes
from sktextsem._core.documents import check_documents
from sktextsem._core.groups import indicator_matrix
from sktextsem._naming import distinctive_words
from sktextsem.classification import CodebookClassifier, attribute_codes
from sktextsem.text import apply_cleaner, encode_examples, scale_from_examples


class CodesAdapter(Adapter):
    """CodebookClassifier. A code is a theme, and is its own id."""

    model: CodebookClassifier

    def assign(self, X: Any, blank: np.ndarray) -> Themes:
        reader, state, texts = (
            self.model._reader(),
            self.model._state,
            check_documents(X),
        )
        distinct, rows = reader.read(texts)
        scores = state.model.score(distinct)
        answers = state.answer(
            distinct, scores.probabilities, self.model.allow_none
        ).take(rows)

        # From here on, each copy of a text that counts has its own passages.
        kept = np.flatnonzero(~answers.is_blank)
        sizes, passage_rows = (
            distinct.n_passages[rows[kept]],
            distinct.passage_rows(rows[kept]),
        )
        listed, codes = attribute_codes(
            answers.indicator[kept],
            scores.passage_probabilities[passage_rows],
            np.r_[0, np.cumsum(sizes)],
        )
        passages = Passages(
            documents=kept.repeat(sizes)[listed],
            theme_positions=codes,
            features=distinct.passages.raw[passage_rows[listed]],
            cleaned=apply_cleaner(self.model.cleaner_, texts),
            spans=distinct.spans[passage_rows[listed]],
        )
        features = np.pad(distinct.whole.raw, ((0, 1), (0, 0)))[rows]
        highest = answers.probabilities[np.arange(len(rows)), answers.best]
        # Coded documents all have the strength 1, so rank those by the model's own
        # score.
        own = np.pad(scores.probabilities, ((0, 1), (0, 0)))[rows, answers.best]
        return Themes(
            self.model,
            self._ids(),
            answers.best,
            strength=np.where(answers.best >= 0, highest, 0).astype(float),
            closeness=own,
            is_blank=answers.is_blank,
            features=features,
            is_non_answer=answers.is_blank & (rows >= 0),
            own_passages=passages,
            is_multilabel=True,
        )

    def encode_tone(self, themes: Themes) -> ToneFeatures:
        reader = self.model._reader()

        def encode(phrases: list[str]) -> np.ndarray:
            return reader.corpus.passages.center(reader.encode_phrases(phrases))

        scale = scale_from_examples(encode_examples(encode))
        return ToneFeatures(themes.passage_features(), scale)

    def feature_weights(self) -> WordWeights | None:
        if self.model.vectorizer_ is None:
            return None
        words, ids = self.model._state.words, self._ids()
        totals = indicator_matrix(words.codes, len(ids)) @ words.has_word
        return WordWeights(ids, totals.toarray(), self._vocabulary())

    def top_word_columns(self, themes: WordWeights, n_words: int) -> list[np.ndarray]:
        words, vocabulary = self.model._state.words, self._vocabulary()
        # Passages without a code get a label too, so that their words are not
        # distinctive.
        n_codes = len(themes.ids)
        labels = np.where(words.codes < 0, n_codes, words.codes)
        listed = distinctive_words(
            words.has_word, vocabulary, labels, range(n_codes), n_words
        )
        return [pd.Index(vocabulary).get_indexer(its_words) for its_words in listed]

    def word_counts(self, X: Any) -> sp.csr_matrix:
        texts = check_documents(self.step.model_input(X))
        return self._counter().transform(apply_cleaner(self.model.cleaner_, texts))

    def passage_word_counts(
        self, counts: sp.csr_matrix, passages: Passages
    ) -> sp.csr_matrix:
        if self.model.vectorizer_ is None:
            return super().passage_word_counts(counts, passages)
        return self._counter().transform(passages.list_texts())

    def vectorizer(self) -> BaseEstimator | None:
        return self.model.vectorizer_

    def names(self) -> Names:
        return dict(zip(self._ids().tolist(), self.model.get_feature_names_out()))

    def _ids(self) -> np.ndarray:
        return pd.Index(self.model.classes_.tolist()).to_numpy()

    def _counter(self) -> BaseEstimator:
        assert self.model.vectorizer_ is not None
        return self.model.vectorizer_

    def _vocabulary(self) -> np.ndarray:
        return self._counter().get_feature_names_out()
