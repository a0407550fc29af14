"""The distributions and counts that LDAvis needs, for `TopicBrowser` and export."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator
from sklearn.preprocessing import normalize

from sktextsem._adapters import Themes, get_adapter, read_themes
from sktextsem._core.groups import indicator_matrix
from sktextsem._core.weights import normalize_rows

_SMALLEST_PROBABILITY = 1e-30


class Topics(NamedTuple):
    """A model's word and topic distributions, and the word counts of the documents.

    `passage_counts` has the word counts of ``themes.passages``, or is None for a topic
    model.
    """

    themes: Themes
    vocabulary: np.ndarray
    topic_word: np.ndarray
    doc_topic: np.ndarray
    counts: sp.csr_matrix
    passage_counts: sp.csr_matrix | None

    @property
    def doc_lengths(self) -> np.ndarray:
        return np.asarray(self.counts.sum(axis=1)).ravel()


def read_topics(
    model: BaseEstimator, X: Any, n_words: int, feature_names: Any, names: Any = None
) -> Topics:
    """Read the distributions of a topic model.

    For a model with its own vectorizer, such as `ThemeModel` or `TCREExplainer`, a
    topic is the word distribution of one theme's documents or passages.
    """
    themes = read_themes(
        model, X, n_words=n_words, feature_names=feature_names, names=names
    )
    adapter, passage_counts = get_adapter(model), None
    if adapter.vectorizer() is not None:
        counts = sp.csr_matrix(adapter.word_counts(themes.documents))
        passages = themes.passages
        positions, n_themes = passages.theme_positions, len(themes.ids)
        counts = passage_counts = adapter.passage_word_counts(counts, passages)
        weights = (indicator_matrix(positions, n_themes) @ counts).toarray()
        # Weight each passage by its token count, so that LDAvis' expected counts equal
        # the observed ones. The lower limit gives a passage without known words a
        # nonzero weight.
        lengths = (
            np.asarray(counts.sum(axis=1), float).ravel().clip(_SMALLEST_PROBABILITY)
        )
        tokens = indicator_matrix(positions, n_themes, lengths).T
        # Only the words of the passages that have a theme count for a document.
        owners = np.where(positions >= 0, passages.documents, -1)
        by_document = indicator_matrix(owners, themes.n_documents)
        counts = by_document @ counts
        doc_topic = normalize(by_document @ tokens, "l1").toarray()
        vocabulary = adapter.require_word_weights().vocabulary
    elif themes.memberships is not None:
        table = adapter.require_word_weights(feature_names)
        weights, vocabulary = table.weights, table.vocabulary
        counts, doc_topic = themes.counts, themes.memberships
    else:
        raise ValueError(
            f"{type(adapter.model).__name__} has no word distributions. Pass a "
            "topic model, a ThemeModel, or a TCREExplainer fitted on documents."
        )
    if not counts.sum():
        raise ValueError("No document in X has a word that the model knows.")
    assert vocabulary is not None
    topic_word = normalize_rows(weights)
    return Topics(themes, vocabulary, topic_word, doc_topic, counts, passage_counts)


def to_ldavis(
    model: BaseEstimator, X: Any, *, feature_names: Any = None
) -> dict[str, list[Any]]:
    """Export a topic model to pyLDAvis or to R's LDAvis.

    Both renumber topics by size, from 1, unless told not to:
    ``pyLDAvis.prepare(**data, sort_topics=False, start_index=0)`` keeps the model's
    own numbers.

    Parameters
    ----------
    model : estimator
        A fitted topic model or :class:`~sktextsem.TCREExplainer`, or a Pipeline or
        search that holds one.
    X : iterable of str, or matrix
        The documents, in the form that `model` takes.
    feature_names : array-like of str, default=None
        The vocabulary, if `model` does not hold it.

    Returns
    -------
    dict of list
        The arguments of ``pyLDAvis.prepare``: ``topic_term_dists``,
        ``doc_topic_dists``, ``doc_lengths``, ``vocab`` and ``term_frequency``. They are
        plain lists, so :func:`json.dump` can write them for R. A probability of zero
        becomes 1e-30, since both programs take logarithms.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sktextsem import CollapsedGibbsLDA, WordCounter
    >>> from sktextsem.plotting import to_ldavis
    >>> texts = ["green tea tea", "night bus"]
    >>> model = make_pipeline(WordCounter(), CollapsedGibbsLDA(2, random_state=0))
    >>> data = to_ldavis(model.fit(texts), texts)
    >>> data["vocab"], data["term_frequency"]
    (['bus', 'green', 'night', 'tea'], [1.0, 1.0, 1.0, 2.0])
    """
    topics = read_topics(model, X, 0, feature_names)
    return {
        "topic_term_dists": _positive_rows(topics.topic_word),
        "doc_topic_dists": _positive_rows(topics.doc_topic),
        "doc_lengths": topics.doc_lengths.tolist(),
        "vocab": [str(word) for word in topics.vocabulary],
        "term_frequency": np.asarray(topics.counts.sum(axis=0)).ravel().tolist(),
    }


def _positive_rows(distributions: np.ndarray) -> list[Any]:
    return normalize_rows(np.maximum(distributions, _SMALLEST_PROBABILITY)).tolist()
