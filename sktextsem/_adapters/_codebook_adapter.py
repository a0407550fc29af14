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
from sktextsem._core.privacy import MIN_TEXTS
from sktextsem._naming import distinctive_words
from sktextsem.classification import CodebookClassifier, attribute_codes
from sktextsem.text import apply_cleaner, encode_examples, scale_from_examples


class CodesAdapter(Adapter):
    """CodebookClassifier. A code is a theme, and is its own id."""

    model: CodebookClassifier

    def assign(self, X: Any, blank: np.ndarray) -> Themes:
        state, texts = self.model._state, check_documents(X)
        distinct, rows = self.model._featurizer().transform(texts)
        scores = state.score(distinct)
        found = state.predict(distinct, scores, self.model.allow_none).take(rows)
        is_non_answer = found.is_non_answer & (found.best < 0)
        is_blank = found.is_blank | is_non_answer

        # Expand the distinct texts' passages to every input row that is not blank.
        kept = np.flatnonzero(~is_blank)
        sizes = distinct.n_passages[rows[kept]]
        passage_rows = distinct.passage_rows(rows[kept])
        listed, codes = attribute_codes(
            found.indicator[kept],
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
        # A document's strength is the probability of its best code. For a coded
        # document that is the held-out probability and not 1, so the typical ones rank
        # first.
        best = np.pad(scores.probabilities, ((0, 1), (0, 0)))[rows, found.best]
        strength = np.where(found.best >= 0, best, 0).astype(float)
        return Themes(
            self.model,
            self._ids(),
            found.best,
            strength=strength,
            closeness=strength,
            is_blank=is_blank,
            features=features,
            is_non_answer=is_non_answer,
            own_passages=passages,
            is_multilabel=True,
        )

    def encode_tone(self, themes: Themes) -> ToneFeatures:
        featurizer = self.model._featurizer()

        def encode(phrases: list[str]) -> np.ndarray:
            return featurizer.corpus.passages.center(featurizer.encode_phrases(phrases))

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
        # Treat the passages without a code as one more class. Words that are common in
        # them then do not count as distinctive of a code.
        n_codes = len(themes.ids)
        labels = np.where(words.codes < 0, n_codes, words.codes)
        listed = distinctive_words(
            words.has_word, vocabulary, labels, range(n_codes), n_words
        )
        return [pd.Index(vocabulary).get_indexer(its_words) for its_words in listed]

    def require_word_weights(self, *args: Any, **kwargs: Any) -> WordWeights:
        if self.model.vectorizer_ is None:
            raise ValueError(
                f"The codes have no words, as none is in {MIN_TEXTS} distinct texts."
            )
        return super().require_word_weights(*args, **kwargs)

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
