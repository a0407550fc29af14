"""Each theme's words in each group of documents, such as a year or a source."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.special import betainc, xlogy
from scipy.stats import false_discovery_control
from sklearn.base import BaseEstimator
from sklearn.utils import gen_batches

from sktextsem._adapters import Adapter, Themes, find_labeller, get_adapter, read_themes
from sktextsem._core.columns import check_groups, check_same_index
from sktextsem._core.groups import indicator_matrix
from sktextsem._core.hashing import group_duplicates
from sktextsem._core.limits import check_fits
from sktextsem._core.parameters import check_integer
from sktextsem._core.pipelines import FeatureNames, check_input
from sktextsem._core.weights import normalize_rows, top_columns
from sktextsem.text import choose_stemmer, stem_words

# A theme's candidate words are this many of its most frequent, or 3 * n_words if more.
_N_CANDIDATES = 2000
_FALSE_DISCOVERY_RATE = 0.05
# Rarer words are not tested: they can hardly be significant, and would raise the
# q-values of the others.
_MIN_COUNT_TO_TEST = 5


class _GroupCounts(NamedTuple):
    """One theme's counts of its candidate words, by group.

    A document that contains a word contributes the probability that this theme produced
    the word, however often it occurs. For a cluster's document that is 1.

    Attributes
    ----------
    columns : the vocabulary column of each candidate.
    sums : groups by candidates; the sum of the documents' contributions.
    squares : groups by candidates; the sum of their squares.
    dispersion : each candidate's sampling variance divided by its mean.
    """

    columns: np.ndarray
    sums: np.ndarray
    squares: np.ndarray
    dispersion: np.ndarray

    def expected(self) -> np.ndarray:
        """Compute `sums` as expected if all groups had the same word frequencies."""
        sizes = self.sums.sum(axis=1, keepdims=True)
        return _safe_divide(sizes, sizes.sum()) * self.sums.sum(axis=0)

    def discounted(self) -> np.ndarray:
        """Subtract a typical document from `sums`, so a word of one document gets 0."""
        return (self.sums - _safe_divide(self.squares, self.sums)).clip(0)


def top_words_by_group(
    model: BaseEstimator,
    X: Any,
    groups: Any,
    n_words: int = 10,
    *,
    feature_names: FeatureNames = None,
    level: str = "theme",
) -> pd.DataFrame:
    """List each theme's words in each group of documents, such as a year or a source.

    A group with little of a theme gets the theme's overall words, and no word is listed
    because of a single document. See :doc:`/guide/trends`.

    Parameters
    ----------
    model : fitted estimator, Pipeline or search
        A topic model, clusterer, classifier or :class:`~sktextsem.TCREExplainer`.
    X : documents, or a matrix
        The input of `model`.
    groups : array-like of shape (n_rows,)
        Each document's group. A pandas index must be that of X.
    n_words : int, default=10
        The maximum number of words in a list.
    feature_names : array-like of str, default=None
        The vocabulary, if the model has no vectorizer before it.
    level : {"theme", "parent"}, default="theme"
        The level to describe, for a model with two levels.

    Returns
    -------
    DataFrame
        A row for each theme and group, with the groups in sorted or time order:

        - ``theme`` and ``group``;
        - ``size``: how many of the group's documents the theme has, which for a
          topic is the sum of its proportions;
        - ``words``: the theme's top words in the group, or none if ``size`` is 0;
        - ``distinctive``: the words that the theme uses significantly more in this
          group than in the others, at a false discovery rate of 5%. There may be none.

    Examples
    --------
    >>> from sktextsem import TCREExplainer, WordCounter
    >>> from sktextsem.inspection import top_words_by_group
    >>> texts = ["phone dial"] * 20 + ["phone screen"] * 20 + ["bus fare"] * 40
    >>> explainer = TCREExplainer(vectorizer=WordCounter())
    >>> explainer = explainer.fit(texts, ["calls"] * 40 + ["travel"] * 40)
    >>> years = ([1990] * 20 + [2020] * 20) * 2
    >>> top_words_by_group(explainer, texts, years, n_words=2)
        theme  group  size            words distinctive
    0   calls   1990  20.0    [phone, dial]      [dial]
    1   calls   2020  20.0  [phone, screen]    [screen]
    2  travel   1990  20.0      [bus, fare]          []
    3  travel   2020  20.0      [bus, fare]          []
    """
    check_integer("n_words", n_words)
    check_same_index(X=X, groups=groups)
    adapter = get_adapter(find_labeller(model))
    X = check_input(adapter.step.first, X)
    themes = read_themes(model, X, n_words=0, level=level)
    codes, names = check_groups("groups", groups, themes.is_blank)
    n_candidates = max(_N_CANDIDATES, 3 * n_words)
    check_fits(
        len(names) * (100.0 * n_candidates + 20 * n_words * len(themes.ids)),
        f"Counting the words of {len(themes.ids):,} themes in {len(names):,} groups",
        "Use fewer groups, for example years in place of dates.",
    )
    counts, vocabulary, topics = _read_words(adapter, themes, X, feature_names)
    # A word counts only for the theme of the passage that it is in.
    passages = themes.passages
    has_theme = passages.theme_positions >= 0
    rows, positions = passages.documents[has_theme], passages.theme_positions[has_theme]
    counts = adapter.passage_word_counts(counts, passages)[has_theme]
    # The passages of one document and theme are taken together.
    first, pairs = group_duplicates(rows * len(themes.ids) + positions)
    presence = sp.csr_matrix(indicator_matrix(pairs) @ counts > 0, dtype=float)
    rows, positions, codes = rows[first], positions[first], codes[rows[first]]
    if themes.memberships is None:
        document_frequency = presence.getnnz(axis=0)
        stems = _number_stems(vocabulary, document_frequency)
    else:
        # By Bayes' rule, p(topic | word, document) is the product of the topic's share,
        # its probability of the word, and this 1 / p(word | document).
        likelihoods = _word_likelihoods(presence, themes.memberships, rows, topics)
        presence.data = _safe_divide(presence.data, likelihoods)
        stems = np.arange(len(vocabulary))

    def list_words(columns: np.ndarray, scores: np.ndarray) -> list[str]:
        ranked = columns[top_columns(scores, scores > 0, 3 * n_words)]
        is_new_stem = ~pd.Index(stems[ranked]).duplicated()
        return vocabulary[ranked[is_new_stem][:n_words]].tolist()

    table = []
    for position, topic in enumerate(topics):
        if themes.memberships is None:
            shares = (positions == position).astype(float)
        else:
            shares = themes.memberships[rows, position].astype(float)
        theme = _count_by_group(
            presence, shares, topic, codes, len(names), n_candidates
        )
        varies, is_overused = _test_differences(theme)
        scores = _shrink_frequencies(theme, varies)
        if themes.memberships is None:
            scores = _contrast_with_other_themes(scores, theme, document_frequency)
        lift = _safe_divide(theme.sums, theme.expected())
        overuse = is_overused * xlogy(theme.sums, lift)
        sizes = np.bincount(codes, shares, len(names))
        for size, group_scores, group_overuse in zip(sizes, scores, overuse):
            words = list_words(theme.columns, group_scores * (size > 0))
            table.append((size, words, list_words(theme.columns, group_overuse)))
    frame = pd.DataFrame(table, columns=["size", "words", "distinctive"])
    frame.insert(0, "theme", themes.ids.repeat(len(names)))
    frame.insert(1, "group", names[np.tile(np.arange(len(names)), len(themes.ids))])
    return frame


def _read_words(
    adapter: Adapter, themes: Themes, X: Any, feature_names: FeatureNames
) -> tuple[sp.csr_matrix, np.ndarray, np.ndarray]:
    """Return the counts of X, their vocabulary, and each theme's word probabilities.

    For a model that is not a topic model, the probabilities are all 1.
    """
    if adapter.is_topic_model:
        adapter.require_vocabulary(feature_names)
    counted = adapter.count_words(X, themes.documents, feature_names)
    if counted is None:
        if themes.documents is None:
            adapter.require_vocabulary(feature_names)
        raise ValueError("These documents have no words but stop words.")
    counts, vocabulary = counted
    if not adapter.is_topic_model:
        ones = np.broadcast_to(1.0, (len(themes.ids), len(vocabulary)))
        return counts, vocabulary, ones
    weights = adapter.require_word_weights(feature_names)
    return counts, vocabulary, weights.probabilities("top_words_by_group")


def _number_stems(vocabulary: np.ndarray, document_frequency: np.ndarray) -> np.ndarray:
    """Return a number for each word, equal for words with the same stem."""
    words = [str(word).lower() for word in vocabulary]
    stems = stem_words(words, choose_stemmer(words, document_frequency))
    return pd.Index(stems).factorize()[0]


def _word_likelihoods(
    presence: sp.csr_matrix,
    memberships: np.ndarray,
    rows: np.ndarray,
    topics: np.ndarray,
) -> np.ndarray:
    """Compute ``memberships[rows] @ topics`` at the stored cells of `presence` only."""
    cell_rows = rows.repeat(np.diff(presence.indptr))
    by_word, likelihoods = np.ascontiguousarray(topics.T), np.empty(presence.nnz)
    for cells in gen_batches(max(presence.nnz, 1), max(2**18 // len(topics), 1)):
        pairs = memberships[cell_rows[cells]], by_word[presence.indices[cells]]
        likelihoods[cells] = np.einsum("ij,ij->i", *pairs)
    return likelihoods


def _count_by_group(
    presence: sp.csr_matrix,
    shares: np.ndarray,
    topic: np.ndarray,
    codes: np.ndarray,
    n_groups: int,
    n_candidates: int,
) -> _GroupCounts:
    """Sum ``shares[document] * presence[document, word] * topic[word]`` by group."""
    rows = np.flatnonzero(shares)
    parts = presence[rows]
    parts.data *= shares[rows].repeat(np.diff(parts.indptr)) * topic[parts.indices]
    totals = np.bincount(parts.indices, parts.data, len(topic))
    columns = np.sort(top_columns(totals, totals, n_candidates))
    parts = parts[:, columns]
    members = indicator_matrix(codes[rows], n_groups)
    sums, squares = ((members @ part).toarray() for part in (parts, parts.power(2)))
    totals = totals[columns]
    # The counts vary less than Poisson counts if the contributions are fractions, or if
    # most documents contain the word. The floor of 0.5 allows for the variation in the
    # documents' lengths and shares.
    absent_share = 1 - _safe_divide(totals, shares.sum())
    dispersion = np.maximum(absent_share * squares.sum(axis=0) / totals, 0.5)
    return _GroupCounts(columns, sums, squares, dispersion)


def _test_differences(counts: _GroupCounts) -> tuple[np.ndarray, np.ndarray]:
    """Mark the words whose frequency differs among groups, and the groups above it.

    Each group's count of a word gets a binomial test, and Simes' method combines the
    groups into one p-value for the word.
    """
    sizes, totals = counts.sums.sum(axis=1), counts.sums.sum(axis=0)
    varies, is_above = np.zeros(len(totals), bool), np.zeros(counts.sums.shape, bool)
    groups, words = np.flatnonzero(sizes), np.flatnonzero(totals >= _MIN_COUNT_TO_TEST)
    if len(groups) < 2 or not len(words):
        return varies, is_above
    cells, share = np.ix_(groups, words), sizes[groups, None] / sizes.sum()
    inside = counts.sums[cells] / counts.dispersion[words]
    outside = (inside.sum(axis=0) - inside).clip(0)
    upper_tail = betainc(inside + 1e-9, outside + 1, share)
    lower_tail = betainc(outside + 1e-9, inside + 1, 1 - share)
    p_by_group = np.minimum(2 * np.minimum(upper_tail, lower_tail), 1)
    p_by_word = false_discovery_control(p_by_group).min(axis=0)
    varies[words] = false_discovery_control(p_by_word) <= _FALSE_DISCOVERY_RATE
    is_above[cells] = 2 * upper_tail <= _FALSE_DISCOVERY_RATE
    return varies, varies & is_above & (counts.discounted() > counts.expected())


def _shrink_frequencies(counts: _GroupCounts, varies: np.ndarray) -> np.ndarray:
    """Shrink each group's word frequencies towards the theme's overall frequencies.

    Small groups are shrunk most. The amount is Bühlmann's credibility factor, from the
    variance between groups beyond sampling noise. That variance is estimated separately
    for each word that `varies`, and pooled for the others.
    """
    sizes = counts.sums.sum(axis=1, keepdims=True)
    total, n_groups = sizes.sum(), np.count_nonzero(sizes)
    overall = _safe_divide(counts.sums.sum(axis=0), total)
    noise = counts.dispersion * overall
    between = _safe_divide((counts.sums - counts.expected()) ** 2, sizes).sum(axis=0)
    ratios = between / noise
    ratios[~varies] = _safe_divide(between[~varies].sum(), noise[~varies].sum())
    signal = sizes * np.maximum(ratios - (n_groups - 1), 0)
    credibility = _safe_divide(
        signal, signal + total - _safe_divide((sizes**2).sum(), total)
    )
    # The mass removed by discounting is spread by the overall frequencies.
    discounted = counts.discounted()
    removed = _safe_divide(counts.sums - discounted, sizes).sum(axis=1, keepdims=True)
    own = _safe_divide(discounted, sizes) + removed * overall
    # A word that a group lacks is weighted by the probability of that lack by chance.
    p_zero = np.exp(-counts.expected() / counts.dispersion)
    weights = np.where(counts.sums > 0, 1, p_zero)
    return weights * (credibility * own + (1 - credibility) * overall)


def _contrast_with_other_themes(
    frequencies: np.ndarray, counts: _GroupCounts, document_frequency: np.ndarray
) -> np.ndarray:
    """Score words by ``p * log(p / q)``, with ``q`` the frequency outside the theme.

    Unlike a topic's, a cluster's most frequent words are often common to all clusters.
    This is the formula of `_naming._distinctive`, for other inputs. That one takes
    counts of documents and smooths them. Here ``p`` is a group's share of word uses,
    which has already been shrunk, and which has no count behind it.
    """
    outside = document_frequency.astype(float)
    outside[counts.columns] -= counts.sums.sum(axis=0)
    if not outside.any():
        return frequencies
    q = normalize_rows(outside[None] + 0.5)[0, counts.columns]
    return xlogy(frequencies, frequencies / q)


def _safe_divide(numerator: np.ndarray, denominator: np.ndarray | float) -> np.ndarray:
    """Divide, with a result of 0 where `denominator` is 0."""
    return numerator / np.where(denominator > 0, denominator, np.inf)
