"""The coherence and diversity of topics' top words."""

import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.feature_extraction.text import CountVectorizer

from sktextsem._adapters import get_adapter
from sktextsem._core.documents import check_documents, is_documents
from sktextsem._core.groups import indicator_matrix
from sktextsem._core.limits import check_limit
from sktextsem._core.matrices import check_matrix
from sktextsem._core.meta import is_estimator
from sktextsem._core.parameters import check_flag, check_integer, check_option
from sktextsem._core.pipelines import FeatureNames, check_feature_names
from sktextsem._core.warnings import warn
from sktextsem._core.weights import check_same_words

MAX_WORDS = 2_000


def topic_coherence(
    topics: Any,
    X: Any,
    *,
    measure: str = "npmi",
    n_words: int = 10,
    average: bool = True,
    feature_names: FeatureNames = None,
) -> Any:
    """Score how often each topic's top words appear in the same documents.

    Higher is better. With ``D`` the number of documents, and ``D(a)`` and ``D(a, b)``
    the numbers that contain those words, a topic's score is a mean over pairs of words:

    - ``"npmi"``: ``log(D * D(a, b) / (D(a) * D(b))) / -log(D(a, b) / D)``. It is -1 for
      words that never co-occur, 0 for independent ones, and 1 for words that always do.
    - ``"umass"``: ``log((D(a, b) + 1) / D(a))``, where ``a`` ranks above ``b``.

    Parameters
    ----------
    topics : fitted estimator, Pipeline or search; matrix; or lists of words
        A model with word weights, a matrix of topics by words, or a list of words for
        each topic, best first. The lists may also be given as a dict, or as the table
        that ``top_words`` returns.
    X : documents, or a matrix of counts
        The corpus in which words are counted, in the form that the model takes as
        input. If `topics` is lists of words, X may be counts with named columns, or
        documents. Documents are then lower-cased and split at punctuation and spaces,
        without stemming.
    measure : {"npmi", "umass"}, default="npmi"
        The formula that scores a pair of words.
    n_words : int, default=10
        The number of top words, from 2 to 2,000.
    average : bool, default=True
        If True, return the mean over topics. If False, return each topic's score.
    feature_names : array-like of str, default=None
        The word of each column of X, if neither the model nor X provides it.

    Returns
    -------
    float, or ndarray of shape (n_topics,)
        The coherence. If a word does not occur in X, its pairs get the lowest score, -1
        for "npmi" or ``-log(D)`` for "umass", with a warning. A topic with fewer than
        two words also gets the lowest score, with a warning.

    See Also
    --------
    coherence_scorer : The same score as a scorer for ``GridSearchCV``.
    topic_diversity : Detects topics that repeat each other, which coherence does not.

    Examples
    --------
    >>> from sktextsem.metrics import topic_coherence
    >>> texts = ["tea milk", "tea milk", "tea cup", "cup bus"]
    >>> topic_coherence([["tea", "milk"], ["tea", "bus"]], texts, average=False)
    array([ 0.4150375, -1.       ])
    """
    check_flag("average", average)
    scores, absent, short = compute_coherences(
        topics, X, measure, n_words, feature_names
    )
    if short:
        warn(
            f"The topics at positions {short} have fewer than two words, and get the "
            "lowest score.",
            UserWarning,
        )
    if absent:
        warn(
            f"{len(absent):,} of the topics' words occur in no document of X, such as "
            f"{absent[0]!r}. Their pairs get the lowest score. Pass a larger corpus, "
            "preprocessed in the same way as the model's training data.",
            UserWarning,
        )
    return float(scores.mean()) if average else scores


def topic_diversity(topics: Any, n_words: int = 25) -> float:
    """Compute the share of distinct words among all topics' top words.

    It is 1 if no two topics share a word, and ``1 / n_topics`` if all are the same.

    Parameters
    ----------
    topics : fitted estimator, Pipeline or search; matrix; or lists of words
        As for :func:`topic_coherence`.
    n_words : int, default=25
        The number of top words.

    Returns
    -------
    float
        From 0 to 1.

    Examples
    --------
    >>> from sktextsem.metrics import topic_diversity
    >>> topic_diversity([["tea", "milk"], ["tea", "bus"]])
    0.75
    """
    check_integer("n_words", n_words)
    lists: Iterable[Iterable[object]] | None = _as_word_lists(topics, n_words)
    if lists is None:
        lists, _ = _top_word_columns(topics, n_words, None)
    words = [word for topic in lists for word in topic]
    return len(set(words)) / max(len(words), 1)


def compute_coherences(
    topics: Any, X: Any, measure: str, n_words: int, feature_names: FeatureNames
) -> tuple[np.ndarray, list[Any], list[int]]:
    """Compute each topic's coherence, without warnings.

    Also returns the top words that X lacks, and the positions of the topics that have
    fewer than two words.
    """
    check_option("measure", measure, ("npmi", "umass"))
    check_integer("n_words", n_words, 2)
    check_limit(n_words, MAX_WORDS, "words", "topic_coherence", "Lower n_words.")
    lists = _as_word_lists(topics, n_words)
    if lists is None:
        columns, presence, names = _read_model(topics, X, n_words, feature_names)
    else:
        columns, presence, names = _read_lists(lists, X, feature_names)
    scores = np.array([_score_topic(presence[:, topic], measure) for topic in columns])
    top = np.unique(np.concatenate(columns))
    absent = names[top[presence.getnnz(axis=0)[top] == 0]].tolist()
    return scores, absent, [i for i, topic in enumerate(columns) if len(topic) < 2]


def _score_topic(presence: sp.csc_matrix, measure: str) -> float:
    """Score one topic from a binary matrix of documents by its words, best first."""
    n_documents = presence.shape[0]
    lowest = -1.0 if measure == "npmi" else -np.log(n_documents)
    if presence.shape[1] < 2:
        return lowest
    cooccurrences = (presence.T @ presence).toarray()
    higher, lower = np.triu_indices(len(cooccurrences), 1)
    both = cooccurrences[higher, lower]
    first, second = cooccurrences[higher, higher], cooccurrences[lower, lower]
    with np.errstate(divide="ignore", invalid="ignore"):
        if measure == "umass":
            return np.where(first * second, np.log((both + 1) / first), lowest).mean()
        npmi = np.log(n_documents * both / (first * second)) / np.log(
            n_documents / both
        )
    return np.select([both == 0, both == n_documents], [lowest, 1.0], npmi).mean()


def _as_word_lists(topics: Any, n_words: int) -> list[list[str]] | None:
    """Return each topic's distinct top words, or None for a model or a matrix."""
    if is_estimator(topics) or sp.issparse(topics):
        return None
    if isinstance(topics, pd.DataFrame):
        topics = [column.dropna() for _, column in topics.items()]
    elif isinstance(topics, Mapping):
        topics = topics.values()
    rows = list(topics) if isinstance(topics, Iterable) else []
    if not rows or any(isinstance(r, str) or not isinstance(r, Iterable) for r in rows):
        raise ValueError(
            "topics must be a fitted model, a matrix of topics by words, or a list of "
            "words for each topic. For one topic, pass [words]."
        )
    if not any(isinstance(word, str) for row in rows for word in row):
        return None
    return [list(dict.fromkeys(map(str, row)))[:n_words] for row in rows]


def _top_word_columns(
    topics: Any, n_words: int, feature_names: FeatureNames
) -> tuple[list[np.ndarray], np.ndarray]:
    """Return the columns of each topic's top words, and a name for every column."""
    adapter = get_adapter(topics)
    themes = adapter.require_word_weights(feature_names, needs_vocabulary=False)
    if not len(themes.ids):
        raise ValueError(f"This {type(topics).__name__} has no themes to score.")
    top = adapter.top_word_columns(themes, n_words)
    columns = [words[row[words] > 0] for words, row in zip(top, themes.weights)]
    numbered = np.arange(themes.weights.shape[1])
    return columns, numbered if themes.vocabulary is None else themes.vocabulary


def _read_model(
    topics: Any, X: Any, n_words: int, feature_names: FeatureNames
) -> tuple[list[np.ndarray], sp.csc_matrix, np.ndarray]:
    """Read the topics of a model or a matrix, and find their words in X.

    Returns the columns of each topic's top words, the presence matrix (documents by
    words, with 1 where a document contains a word), and the word of each column.
    """
    columns, names = _top_word_columns(topics, n_words, feature_names)
    if is_estimator(topics):
        X = get_adapter(topics).word_counts(X)
    if is_documents(X) and names.dtype == object:
        return _read_lists([names[topic].tolist() for topic in columns], X, None)
    check_same_words("X", X, names)
    presence = _to_presence(X)
    if presence.shape[1] != len(names):
        raise ValueError(
            f"X has {presence.shape[1]:,} columns, but the topics have "
            f"{len(names):,} words."
        )
    return columns, presence, names


def _read_lists(
    lists: list[list[str]], X: Any, feature_names: FeatureNames
) -> tuple[list[np.ndarray], sp.csc_matrix, np.ndarray]:
    """Like `_read_model`, for word lists. A word that X lacks gets an empty column."""
    words = pd.Index(list(dict.fromkeys(word for topic in lists for word in topic)))
    if is_documents(X):
        presence = _find_in_texts(words, check_documents(X))
    else:
        presence = _to_presence(X)
        if feature_names is None:
            feature_names = getattr(X, "columns", None)
        names = None if feature_names is None else check_feature_names(feature_names)
        if names is None or len(names) != presence.shape[1]:
            raise ValueError(
                "To find words in counts, pass feature_names for X's "
                f"{presence.shape[1]:,} columns."
            )
        selection = indicator_matrix(words.get_indexer(names), len(words))
        presence = (presence @ selection.T).sign()
    return [words.get_indexer(topic) for topic in lists], presence, words.to_numpy()


def _find_in_texts(words: pd.Index, documents: list[str]) -> sp.csc_matrix:
    """Build the presence matrix of words or phrases, tokenized like the documents."""
    texts = [
        unicodedata.normalize("NFC", text.lower()) for text in [*words, *documents]
    ]
    # Python's \w leaves out combining marks, and so would split Hindi words.
    separators = {
        ord(character): " "
        for character in set().union(*texts)
        if unicodedata.category(character)[0] not in "LMN"
    }
    texts = [" ".join(text.translate(separators).split()) for text in texts]
    columns, phrases = pd.factorize(pd.Index(texts[: len(words)]))
    longest = max(phrase.count(" ") + 1 for phrase in phrases)
    counter = CountVectorizer(
        token_pattern=r"\S+", vocabulary=list(phrases), ngram_range=(1, longest)
    )
    return _to_presence(counter.transform(texts[len(words) :]))[:, columns]


def _to_presence(X: Any) -> sp.csc_matrix:
    return sp.csc_matrix(check_matrix(None, X, reset=True) > 0, dtype=np.float64)
