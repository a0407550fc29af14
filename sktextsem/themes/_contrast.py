"""The default counting of words, and the reading of a linear model's word weights."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from sktextsem._core.languages import UNKNOWN_LANGUAGE, other_language
from sktextsem._core.warnings import warn
from sktextsem.text import WordCounter

_SCORES_PER_BLOCK = 2**20


def default_counter(documents: list[str]) -> WordCounter:
    """Give a counter of phrases, with the stop words of the texts' language."""
    language = other_language(documents)
    if language is None or language == UNKNOWN_LANGUAGE:  # then the counter warns
        return WordCounter(phrases=True)
    stop_words = f"english+{language}"
    warn(
        f"Much of this text seems to be in {language}, so its words were counted with "
        f"stop_words={stop_words!r}. To choose for yourself, give ThemeModel or "
        "TCREExplainer vectorizer=WordCounter(stop_words=..., phrases=True)."
    )
    return WordCounter(stop_words=stop_words, phrases=True)


def count_words(documents: list[str] | None) -> tuple[Any, Any]:
    """Give the documents' counts and vocabulary, or None twice without words."""
    if documents is None:
        return None, None
    counter = default_counter(documents)
    if not any(map(counter.build_analyzer(), documents)):
        return None, None
    return counter.fit_transform(documents), counter.get_feature_names_out()


def strongest_words(weights: np.ndarray, n_words: int) -> np.ndarray:
    """Give the positions of the largest positive weights; ties go to the first."""
    # Rounding makes ties of weights that are equal but for the order of a sum.
    rounded = np.round(weights / (np.abs(weights).max(initial=0) or 1), 9)
    order = np.argsort(-rounded, kind="stable")[:n_words]
    return order[rounded[order] > 0]


def likeliest_classes(
    counts: sp.csr_matrix, coef: np.ndarray, intercept: np.ndarray
) -> np.ndarray:
    """Give the row of `coef` that scores each document's words highest, in blocks."""
    by_word = np.ascontiguousarray(coef.T)
    best = np.empty(counts.shape[0], np.intp)
    n_rows = _SCORES_PER_BLOCK // len(coef)
    for start in range(0, len(best), n_rows):
        scores = counts[start : start + n_rows].sign() @ by_word
        scores += intercept
        best[start : start + n_rows] = scores.argmax(axis=1)
    return best
