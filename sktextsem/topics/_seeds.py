"""Building a topic-word prior from seed words."""

from collections.abc import Callable, Iterable, Mapping
from numbers import Integral
from typing import Any, Protocol

import numpy as np
import scipy.sparse as sp
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from sktextsem._core.documents import is_documents
from sktextsem._core.limits import check_fits
from sktextsem._core.matrices import check_counts
from sktextsem._core.meta import check_subestimator
from sktextsem._core.parameters import ParameterError, check_integer, check_number
from sktextsem._core.warnings import warn
from sktextsem.topics._priors import WORD_PRIOR_START

# The share of a seeded topic's prior that goes to its seed words. It is about the share
# that the top few words have in an ordinary topic.
_SEEDS_SHARE = 0.2


class Vectorizer(Protocol):
    """The methods of a fitted vectoriser that `seed_prior` uses."""

    def transform(self, X: Iterable[str]) -> sp.csr_matrix: ...

    def build_analyzer(self) -> Callable[[str], list[str]]: ...


def seed_prior(
    vectorizer: Vectorizer,
    X: Any,
    seeds: Mapping[int, Iterable[str]] | Mapping[str, Iterable[str]],
    *,
    n_components: int,
    strength: float | str = "auto",
) -> np.ndarray:
    """Make a `topic_word_prior` under which topics form around the words you name.

    Parameters
    ----------
    vectorizer : WordCounter or CountVectorizer
        The vectoriser that counts the words. Seeds pass through its analyzer, so they
        are lowercased and stemmed as the documents are. If it is not fitted, a clone is
        fitted to the documents in X.
    X : iterable of str, or matrix of shape (n_documents, n_features)
        The documents that the model will be fitted to, or their counts.
    seeds : dict of int to list of str
        The seed words or phrases of some topics, keyed by topic number. A number may be
        written as a string, as in JSON. If all keys are names instead, the topics are
        numbered from 0 in the order of the keys. A phrase that is not in the vocabulary
        is split into its words. A word that is not in the vocabulary gives a warning.
    n_components : int
        The model's number of topics. Topics without seeds get a uniform prior.
    strength : "auto" or float, default="auto"
        With "auto", a seeded topic's pseudo-counts sum to at most the mean number of
        tokens per topic. A fifth of that number goes to the seeds, and up to four
        fifths to words that occur with the seeds in X. If a number is given, it is the
        pseudo-count of each seed, and other words get none.

    Returns
    -------
    ndarray of shape (n_components, n_features)
        The prior of each word in each topic: its pseudo-count plus 0.01.

    Examples
    --------
    >>> from sktextsem import CollapsedGibbsLDA, WordCounter
    >>> from sktextsem.topics import seed_prior
    >>> texts = 10 * ["The courier lost both parcels", "My card was charged twice"]
    >>> counter = WordCounter(stemmer="english")
    >>> X = counter.fit_transform(texts)
    >>> prior = seed_prior(counter, X, {0: ["Cards"], 1: ["parcel"]}, n_components=2)
    >>> lda = CollapsedGibbsLDA(2, topic_word_prior=prior, random_state=0).fit(X)
    >>> lda.predict(counter.transform(["charged twice", "lost by the courier"]))
    array([0, 1])
    """
    check_subestimator(
        "vectorizer", vectorizer, ("build_analyzer",), "a text vectoriser"
    )
    check_integer("n_components", n_components)
    check_number("strength", strength, positive=True, also=["auto"])
    by_topic = _check_seeds(seeds, n_components)
    vectorizer, counts = _vectorize(vectorizer, X)
    check_fits(
        8 * int(n_components) * counts.shape[1],
        f"A prior of {n_components:,} topics by {counts.shape[1]:,} words",
        "Use fewer topics or a smaller vocabulary.",
    )
    prior = np.full((n_components, counts.shape[1]), WORD_PRIOR_START)
    for topic, words in by_topic.items():
        columns = _find_seed_columns(vectorizer, words, topic)
        if not isinstance(strength, str):
            prior[topic, columns] += strength
        elif columns:
            # The prior's total weight is the number of tokens in an average topic, so
            # that the seeded topic can compete with the others.
            prior[topic] += counts.sum() / n_components * _expand_seeds(counts, columns)
    return prior


def _check_seeds(seeds: object, n_topics: int) -> dict[int, list[str]]:
    """Validate `seeds`, and return the words by topic number."""
    example = "such as {0: ['refund', 'charge']}"
    if not isinstance(seeds, Mapping):
        raise ParameterError(f"seeds must be a dict, {example}; got {seeds!r:.60}.")
    if all(isinstance(key, str) and key.isdecimal() for key in seeds):  # as from JSON
        seeds = {int(key): words for key, words in seeds.items()}
    is_named = all(isinstance(key, str) for key in seeds)
    by_topic = {}
    for position, (key, words) in enumerate(seeds.items()):
        topic = position if is_named else key
        if not (isinstance(topic, Integral) and 0 <= int(topic) < n_topics):
            raise ParameterError(
                f"seeds has the topic {key!r}, but with n_components={n_topics} topics "
                f"are numbered from 0 to {n_topics - 1}."
            )
        is_list = isinstance(words, Iterable) and not isinstance(words, str)
        listed = list(words) if is_list else [None]
        if not all(isinstance(word, str) for word in listed):
            raise ParameterError(
                f"seeds must give each topic a list of strings, {example}; topic "
                f"{key!r} has {words!r:.60}."
            )
        by_topic[int(topic)] = list(map(str, listed))
    return by_topic


def _vectorize(vectorizer: Vectorizer, X: Any) -> tuple[Vectorizer, sp.csr_matrix]:
    """Return a fitted vectoriser, and the word counts of X."""
    try:
        n_words = vectorizer.transform([""]).shape[1]
    except NotFittedError:
        if not is_documents(X):
            raise
        fitted = clone(vectorizer)
        return fitted, check_counts(None, fitted.fit_transform(X), reset=True)
    X = vectorizer.transform(X) if is_documents(X) else X
    counts = check_counts(None, X, reset=True)
    if counts.shape[1] != n_words:
        raise ValueError(
            f"X has {counts.shape[1]:,} columns, but the vectoriser has {n_words:,} "
            "words. Pass the documents, or this vectoriser's counts of them."
        )
    return vectorizer, counts


def _find_seed_columns(
    vectorizer: Vectorizer, seeds: list[str], topic: int
) -> list[int]:
    """Find the columns of a topic's seeds, and warn about unknown seeds."""
    columns, missing = set(), []
    for seed in seeds:
        terms, unknown = _parse_seed(vectorizer, seed)
        columns.update(terms)
        if terms:
            missing += [f"{word!r} in {seed!r}" for word in unknown]
        else:
            missing.append(repr(seed))
    if missing:
        warn(
            f"These seeds of topic {topic} are not in the vocabulary: "
            f"{', '.join(missing)}. {'' if columns else 'The topic has no seed left. '}"
            "Check their spelling, and the vectoriser's stop words and thresholds.",
        )
    return sorted(columns)


def _parse_seed(vectorizer: Vectorizer, seed: str) -> tuple[list[int], list[str]]:
    """Return the columns of a seed's terms, and its words not in the vocabulary.

    A term that is part of a longer term is left out. To find which words make up a
    term, each word is dropped in turn, to see whether the vectoriser still finds the
    term. This works with any stemmer, phrase model or n-gram range.
    """
    words = seed.split()
    shortened = [" ".join(words[:i] + words[i + 1 :]) for i in range(len(words))]
    all_terms, *others = (
        set(row.indices.tolist()) for row in vectorizer.transform([seed, *shortened])
    )
    words_of_term = {
        term: {i for i, found in enumerate(others) if term not in found}
        for term in all_terms
    }
    terms = [
        term
        for term in all_terms
        if not any(
            set() < words_of_term[term] < other for other in words_of_term.values()
        )
    ]
    used, analyzer = set().union(*words_of_term.values()), vectorizer.build_analyzer()
    unused = [word for i, word in enumerate(words) if i not in used]
    return terms, [
        word
        for word in unused
        if analyzer(word) and not vectorizer.transform([word]).nnz
    ]


def _expand_seeds(counts: sp.csr_matrix, seeds: list[int]) -> np.ndarray:
    """Distribute a topic's prior over its seeds and the words that occur with them.

    A word is included if its count in the documents that contain a seed is more than
    one standard error above the count expected from its rate in the other documents. No
    such word gets more than half the share of a seed.

    A prior on the seeds alone would penalise these related words. If that prior were
    weak, the topic would drift away from a rare subject. If it were strong, the topic
    would contain only the seeds.
    """
    has_seed = (counts[:, seeds].getnnz(axis=1) > 0).astype(float)
    inside, outside = counts.T @ has_seed, counts.T @ (1 - has_seed)
    expected = outside * inside.sum() / max(outside.sum(), 1)
    excess = np.maximum(inside - expected - np.sqrt(inside), 0)
    excess[seeds] = 0
    each_seed = _SEEDS_SHARE / len(seeds)
    shares = np.minimum(
        (1 - _SEEDS_SHARE) * excess / (excess.sum() or 1), each_seed / 2
    )
    shares[seeds] = each_seed
    return shares
