"""Filtering rare words out of pages that omit the texts; see `_core.privacy`."""

from dataclasses import replace
from itertools import islice
from typing import Any

from sklearn.base import BaseEstimator

from sktextsem._adapters._families import get_adapter
from sktextsem._adapters._record import Themes
from sktextsem._adapters._steps import find_labeller
from sktextsem._core.hashing import digest_rows, group_duplicates
from sktextsem._core.pipelines import FeatureNames
from sktextsem._core.privacy import MIN_TEXTS, distinct_rows, normalize_text
from sktextsem._naming import find_public_names
from sktextsem.text import WordCounter


class PublicWords:
    """Keeps the words and names that occur in at least `MIN_TEXTS` distinct documents.

    The filter counts the words of X rather than trusting the model's vocabulary, which
    can contain rare words if the user supplied the vectorizer or the model was fitted
    with an earlier release.

    Attributes
    ----------
    terms : the terms of the model's vocabulary that may be shown.
    """

    #: Callers request this many times more words than they show, so that enough remain
    #: after filtering.
    OVERSAMPLING = 3

    def __init__(
        self,
        model: BaseEstimator,
        X: Any,
        documents: list[str] | None,
        feature_names: FeatureNames,
    ) -> None:
        self._adapter = get_adapter(find_labeller(model))
        rows = distinct_rows(documents or [])
        texts = [] if documents is None else [documents[row] for row in rows]
        self._texts = texts
        self._normalized_texts = list(map(normalize_text, texts))
        counter = WordCounter(stop_words=None, min_length=1)
        self._tokenize, self._rare_words = counter.build_analyzer(), set()
        if any(map(self._tokenize, texts)):
            is_rare = counter.fit_transform(texts).getnnz(axis=0) < MIN_TEXTS
            self._rare_words = set(counter.get_feature_names_out()[is_rare])

        self.terms: set[str] = set()
        if counted := self._adapter.count_words(X, documents, feature_names):
            counts, vocabulary = counted
            if documents is None:
                rows, _ = group_duplicates(digest_rows(counts))
            common = vocabulary[(counts[rows] > 0).getnnz(axis=0) >= MIN_TEXTS]
            # A frequent stem can be displayed as a spelling that is itself rare.
            self.terms = set(filter(self._has_no_rare_word, map(str, common)))

    def restrict(self, themes: Themes, n_words: int, level: str = "theme") -> Themes:
        """Remove rare words, and generated names that contain a rare phrase."""
        names = self._adapter.names_at(level)
        private = {
            (id_, names[id_])
            for id_ in self._adapter.generated_names(level)
            if not all(map(self._is_common_phrase, names[id_].split(", ")))
        }
        # A headline such as "card not arrived" is in no text word for word.
        headlines = find_public_names({name for _, name in private}, self._texts)
        private = {pair for pair in private if pair[1] not in headlines}
        return replace(
            themes,
            names=dict(pair for pair in themes.names.items() if pair not in private),
            words=[
                [word for word in words if str(word) in self.terms][:n_words]
                for words in themes.words
            ],
            parents=themes.parents and self.restrict(themes.parents, n_words, "parent"),
        )

    def _has_no_rare_word(self, phrase: str) -> bool:
        return self._rare_words.isdisjoint(self._tokenize(phrase))

    def _is_common_phrase(self, phrase: str) -> bool:
        normalized = normalize_text(phrase)
        matches = (1 for text in self._normalized_texts if normalized in text)
        is_common = sum(islice(matches, MIN_TEXTS)) == MIN_TEXTS
        return is_common and self._has_no_rare_word(phrase)
