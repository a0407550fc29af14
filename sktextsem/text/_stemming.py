"""Snowball stemming, and the choice of a stemmer for text of unknown language."""

from collections.abc import Sequence

import numpy as np
import Stemmer

# Stemmers are compared on this many of the most frequent words.
_N_COMPARED = 1_000
# Any stemmer merges a few words by accident, so another stemmer is chosen only if it
# merges more words than the English stemmer by this factor.
_MARGIN = 1.25


def stem_words(words: Sequence[str], stemmer: str) -> list[str]:
    """Stem lower-case words with the Snowball stemmer of that name."""
    # Threads cannot share a Stemmer, so each call creates one. The 0 turns off the
    # Stemmer's cache, which makes stemming slower here.
    return Stemmer.Stemmer(stemmer, 0).stemWords(words)


def choose_stemmer(words: Sequence[str], counts: np.ndarray) -> str:
    """Choose the stemmer that merges the largest number of frequent words."""
    by_count = sorted(zip((-counts).tolist(), words))
    frequent = list({word for _, word in by_count[:_N_COMPARED]})
    n_merged = {
        name: len(frequent) - len(set(stem_words(frequent, name)))
        for name in Stemmer.algorithms()
    }
    best = max(n_merged, key=n_merged.__getitem__)
    return best if n_merged[best] > _MARGIN * (n_merged["english"] + 1) else "english"


def group_by_stem(
    vocabulary: Sequence[str] | np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, list[frozenset[str]]]:
    """Group the terms that have the same stems, in any order.

    `counts` has the frequency of each term, which serves to choose the stemmer.
    Returns the group of each term, and the stems of each group.
    """
    terms = [str(term).lower().replace("-", " ").split() for term in vocabulary]
    single = [i for i, words in enumerate(terms) if len(words) == 1]
    stemmer = choose_stemmer([terms[i][0] for i in single], counts[single])
    words = list({word for term in terms for word in term})
    stem_of = dict(zip(words, stem_words(words, stemmer)))
    groups: dict[frozenset[str], int] = {}
    group_of_term = [
        groups.setdefault(frozenset(map(stem_of.__getitem__, term)), len(groups))
        for term in terms
    ]
    return np.array(group_of_term, int), list(groups)
