"""An interactive page for reading topics, in the style of LDAvis."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import rel_entr
from sklearn.base import BaseEstimator

from sktextsem._adapters import N_NAMING_WORDS, PublicWords
from sktextsem._core.columns import check_same_index
from sktextsem._core.limits import check_limit
from sktextsem._core.parameters import check_flag, check_integer, check_number
from sktextsem._core.weights import top_columns
from sktextsem.inspection import make_top_documents_table
from sktextsem.metrics import jensen_shannon_distances
from sktextsem.plotting._columns import read_columns
from sktextsem.plotting._content import (
    describe_documents,
    describe_themes,
    select_documents,
)
from sktextsem.plotting._layout import principal_coordinates
from sktextsem.plotting._ldavis import Topics, read_topics
from sktextsem.plotting._page import Content, Page, pluralize
from sktextsem.plotting._word_uses import (
    count_word_uses,
    find_word_uses,
    index_word_uses,
)

MAX_TOPICS = 1000

_SLIDER_STOPS = np.linspace(0, 1, 101)
_TOTAL_AREA = 0.2  # of all circles, in the unit square
_LABEL_RADIUS = 0.028  # the space that a small circle keeps free for its label
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


class TopicBrowser(Page):
    """A page with a map of topics, their words by relevance, and their top documents.

    It shows the same views as LDAvis (Sievert and Shirley, 2014), keeps the model's own
    topic numbers, and can search for topics, words and texts. Make one with
    :meth:`from_estimator`. It displays in a notebook, and :meth:`save` writes it as one
    HTML file. It needs no optional dependency.

    Attributes
    ----------
    topics_ : DataFrame
        A row for each topic, indexed by its id: its ``share``, as in
        :func:`~sktextsem.inspection.summarize`, and its circle's ``x``, ``y`` and
        ``radius`` in the unit square.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sktextsem import CollapsedGibbsLDA, WordCounter
    >>> from sktextsem.plotting import TopicBrowser
    >>> texts = ["green tea", "black tea", "night bus", "school bus"] * 5
    >>> model = make_pipeline(WordCounter(), CollapsedGibbsLDA(2, random_state=0))
    >>> page = TopicBrowser.from_estimator(model.fit(texts), texts)
    >>> page
    <TopicBrowser: 2 topics in 20 documents, over 6 words>
    >>> page.save("topics.html")  # doctest: +SKIP
    """

    _name = "topic_browser"
    topics_: pd.DataFrame

    @classmethod
    def from_estimator(
        cls,
        model: BaseEstimator,
        X: Any,
        *,
        titles: Any = None,
        metadata: Any = None,
        names: Any = None,
        show_text: bool = True,
        title: str = "Topic browser",
        n_words: int = 30,
        n_documents: int = 10,
        relevance_weight: float = 0.6,
        feature_names: Any = None,
    ) -> "TopicBrowser":
        """Make the page from a fitted model of at most 1,000 topics.

        Parameters
        ----------
        model : estimator
            A fitted topic model, or a Pipeline or search that holds one. For a
            :class:`~sktextsem.ThemeModel` or a :class:`~sktextsem.TCREExplainer`, a
            topic is the word distribution of one theme's documents or passages.
        X : iterable of str, or matrix
            The documents, in the form that `model` takes.
        titles : array-like of shape (n_documents,), default=None
            Shown above each text. A pandas index must be that of X.
        metadata : DataFrame, dict of columns or one column, default=None
            Further values for each document, shown with its text. A column
            that equals X is dropped.
        names : list or dict, default=None
            The topics' names: in order, or by id. By default the model's own, or else
            a distinct phrase from each topic's texts.
        show_text : bool, default=True
            If False, the HTML file and this object omit the texts, and any word or
            generated name that occurs in fewer than three distinct documents. They keep
            the titles and metadata that do not repeat the texts, and the names that you
            gave. The search then covers only the words that the bars can show.
        title : str, default="Topic browser"
            The page's heading.
        n_words : int, default=30
            The number of bars.
        n_documents : int, default=10
            The number of top documents for each topic. The page holds the other
            documents too, for its search, unless this is 0 or `show_text` is False.
        relevance_weight : float, default=0.6
            The initial value of the slider, from 0 (lift) to 1 (probability).
        feature_names : array-like of str, default=None
            The vocabulary, if `model` does not hold it.

        Returns
        -------
        TopicBrowser
            The page.
        """
        check_flag("show_text", show_text)
        check_integer("n_words", n_words)
        check_integer("n_documents", n_documents, 0)
        check_number("relevance_weight", relevance_weight, high=1)
        check_same_index(X=X, titles=titles, metadata=metadata)
        X = list(X) if isinstance(X, Iterator) else X
        n_naming_words = (
            N_NAMING_WORDS if show_text else PublicWords.OVERSAMPLING * N_NAMING_WORDS
        )
        topics = read_topics(model, X, n_naming_words, feature_names, names)
        themes, n_topics = topics.themes, len(topics.topic_word)
        check_limit(n_topics, MAX_TOPICS, "topics", "TopicBrowser", "Use top_words.")
        is_public = None
        if not show_text:
            public = PublicWords(model, X, themes.documents, feature_names)
            themes = public.restrict(themes, N_NAMING_WORDS)
            is_public = pd.Index(topics.vocabulary).astype(str).isin(public.terms)
        entries = describe_themes(themes, show_text, "Topic")["themes"]
        top = make_top_documents_table(themes, n_documents)
        # Knowing all the words of a document is nearly the same as having its text.
        holds_all = show_text and n_documents > 0
        rows = np.unique(top["document"])
        if holds_all:
            rows = np.union1d(rows, select_documents(themes, seed=0))
        columns = read_columns(themes, titles, metadata, show_text)
        # This page has no date filters, so ambiguous dates are harmless. Mark every
        # column as categorical so that they do not raise an error.
        columns = [column._replace(categories=[]) for column in columns]
        shares, uses = themes.shares, find_word_uses(topics)

        page = cls()
        page.topics_ = pd.DataFrame(
            _place_circles(topics.topic_word, shares),
            index=pd.Index(themes.ids, name="theme"),
            columns=["x", "y", "radius"],
        ).assign(share=shares)
        circles = page.topics_.round(5).to_dict("records")
        for entry, circle, id_, size in zip(entries, circles, themes.ids, themes.sizes):
            top_rows = np.searchsorted(rows, top["document"][top["theme"] == id_])
            entry |= circle | {"size": int(size), "topRows": top_rows}
        page._title = str(title)
        page._subtitle = (
            f"{pluralize(n_topics, 'topic')} in "
            f"{pluralize(themes.n_documents, 'document')}, "
            f"over {pluralize(len(topics.vocabulary), 'word')}"
        )
        page._content = {
            "themes": entries,
            "documents": describe_documents(themes, rows, columns),
            "outlierShare": themes.outlier_share,
            "terms": _describe_terms(
                topics, None if holds_all else uses, n_words, is_public
            ),
            "wordIndex": index_word_uses(topics, uses, rows) if holds_all else None,
            "shareOf": "documents",
            "hasEveryWord": bool(show_text),
            "nWords": int(n_words),
            "relevanceWeight": float(relevance_weight),
        }
        return page


def _place_circles(topic_word: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Compute the x, y and radius of each topic's circle, within the unit square.

    Areas are proportional to `shares`. The centres come from classical MDS of the
    Jensen-Shannon distances, and are then pushed apart until no circles overlap.
    """
    is_empty = ~topic_word.any(axis=1, keepdims=True)
    # Adding `is_empty` turns each all-zero topic into a uniform distribution.
    distances = jensen_shannon_distances(topic_word + is_empty)
    centres = principal_coordinates(-0.5 * distances**2)
    centres *= 0.8 / max(np.ptp(centres, axis=0).max(), 1e-3)
    # The shares add up to more than 1 if documents have several themes.
    radii = np.sqrt(_TOTAL_AREA * shares / max(shares.sum(), 1) / np.pi)
    clearance = (
        np.maximum(radii, min(_LABEL_RADIUS, 0.25 / np.sqrt(len(radii)))) + 0.004
    )
    _push_apart(centres, clearance)
    low = (centres - clearance[:, None]).min(axis=0)
    high = (centres + clearance[:, None]).max(axis=0)
    side = max((high - low).max(), 1.0)
    return np.column_stack([(centres - (low + high) / 2) / side + 0.5, radii / side])


def _push_apart(centres: np.ndarray, radii: np.ndarray) -> None:
    """Move overlapping circles away from each other, in place."""
    # Points are complex numbers. Jitter them along a tiny spiral, because equal
    # centres would have no direction in which to move apart.
    steps = np.arange(len(centres))
    points = centres @ [1, 1j] + 1e-4 * np.sqrt(steps) * np.exp(
        1j * _GOLDEN_ANGLE * steps
    )
    needed = radii[:, None] + radii
    for _ in range(300):
        offsets = points[:, None] - points
        apart = np.abs(offsets) + np.eye(len(points))
        overlap = np.maximum(needed - apart, 0)
        if overlap.max() < 1e-3:
            break
        points += 0.4 * (offsets * (overlap / apart)).sum(axis=1)
    centres[:] = np.column_stack([points.real, points.imag])


def _describe_terms(
    topics: Topics,
    uses: pd.DataFrame | None,
    n_words: int,
    is_public: np.ndarray | None,
) -> Content:
    """Compute the data for the bar charts and the word search.

    As in LDAvis, a term's corpus count is its expected count under the model, so that
    its bar for a topic is never longer than its bar for the corpus. `is_public` marks
    the terms that may be shown. If it is given, the result includes only those of them
    that can appear in a bar chart.

    Returns
    -------
    dict
        ``words`` and ``totals`` have each term's text and corpus count. A page
        without a word index needs ``uses``, from `count_word_uses`. ``useNoun`` says
        what a use is. ``salient`` lists the terms to show while no topic is chosen.
        ``topics`` has each topic's `_candidate_terms`, with their expected counts, log
        probabilities and log lifts.
    """
    topic_word, vocabulary = topics.topic_word, topics.vocabulary
    topic_tokens = topics.doc_lengths @ topics.doc_topic
    expected = topic_word * topic_tokens[:, None]
    totals = expected.sum(axis=0)
    marginal = totals / totals.sum()
    topic_given_word = expected / np.where(totals > 0, totals, 1.0)
    prior = topic_tokens[:, None] / topic_tokens.sum()
    saliency = marginal * rel_entr(topic_given_word, prior).sum(axis=0)
    if saliency.max() < 1e-12:  # there is one topic, or all are equal
        saliency = marginal
    if is_public is not None:
        marginal = marginal * is_public  # terms with a zero marginal are skipped
    salient = top_columns(saliency, marginal, n_words)

    candidates = [_candidate_terms(row, marginal, n_words) for row in topic_word]
    used = np.unique(np.concatenate([salient, *candidates]))
    if is_public is None:
        used = np.arange(len(vocabulary))
    return {
        "words": [str(word) for word in vocabulary[used]],
        "totals": _round_significant(totals[used]),
        "uses": None if uses is None else count_word_uses(uses, used, len(topic_word)),
        "useNoun": "text",
        "salient": np.searchsorted(used, salient).tolist(),
        "topics": [
            {
                "terms": np.searchsorted(used, words).tolist(),
                "counts": _round_significant(counts[words]),
                "logProbability": np.log(row[words]).round(9).tolist(),
                "logLift": np.log(row[words] / marginal[words]).round(9).tolist(),
            }
            for row, counts, words in zip(topic_word, expected, candidates)
        ],
    }


def _candidate_terms(
    topic: np.ndarray, marginal: np.ndarray, n_words: int
) -> np.ndarray:
    """Find the terms in a topic's top `n_words` at any relevance slider position."""
    words = np.flatnonzero((topic > 0) & (marginal > 0))
    if len(words) <= n_words:
        return words
    logs = np.log([topic[words], topic[words] / marginal[words]])
    # Skip the terms that `n_words` others exceed in both probability and lift.
    strong = np.argpartition(logs.sum(axis=0), -n_words)[-n_words:]
    may_rank = (logs >= logs[:, strong].min(axis=1, keepdims=True)).any(axis=0)
    words, (probability, lift) = words[may_rank], logs[:, may_rank]
    leading = [
        top_columns(weight * probability + (1 - weight) * lift, topic[words], n_words)
        for weight in _SLIDER_STOPS
    ]
    return words[np.unique(leading)]


def _round_significant(values: np.ndarray) -> list[float]:
    return [float(f"{value:.6g}") for value in values]
