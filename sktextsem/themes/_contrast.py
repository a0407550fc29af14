"""Words for a model that weighs none: those by which its themes' documents differ."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from sktextsem._core.matrices import check_matrix
from sktextsem._core.weights import top_columns
from sktextsem.text import WordCounter


def count_words(documents: list[str] | None) -> tuple[Any, Any]:
    """Give the documents' counts and vocabulary, or None twice without words."""
    if documents is None:
        return None, None
    counter = WordCounter()
    if not any(map(counter.build_analyzer(), documents)):
        return None, None
    return counter.fit_transform(documents), counter.get_feature_names_out()


def contrasting_words(
    counts: Any, vocabulary: Any, positions: np.ndarray, n_themes: int, n_words: int
) -> list[list[str]]:
    """Rank each theme's words by ``p * log(p / q)``; a lone theme's by ``p``.

    `p` is the share of a theme's documents that hold a word, and `q` that of the rest.
    `positions` gives each document's theme, or -1.
    """
    if counts is None:
        return [[] for _ in range(n_themes)]
    holds = sp.csr_matrix(check_matrix(None, counts, reset=True) > 0)
    everywhere = holds[positions >= 0].getnnz(axis=0)
    n_placed = np.count_nonzero(positions >= 0)
    words = []
    for position in range(n_themes):
        members = holds[positions == position]
        inside, size = members.getnnz(axis=0), members.shape[0]
        p = (inside + 0.5) / (size + 1)
        q = (everywhere - inside + 0.5) / (n_placed - size + 1)
        scores = inside * np.log(p / q) if size < n_placed else inside
        words.append(vocabulary[top_columns(scores, scores > 0, n_words)].tolist())
    return words


def strongest_words(weights: np.ndarray, n_words: int) -> np.ndarray:
    """Give the positions of the largest positive weights; ties go to the first."""
    # Rounding makes ties of weights that are equal but for the order of a sum.
    rounded = np.round(weights / (np.abs(weights).max(initial=0) or 1), 9)
    order = np.argsort(-rounded, kind="stable")[:n_words]
    return order[rounded[order] > 0]
