"""Choosing a theme's quotations, by maximal marginal relevance."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import safe_sparse_dot

from sktextsem._core.privacy import digest_normalized
from sktextsem._core.templates import mask_fields
from sktextsem.text import stands_alone

# The lengths, in bytes of UTF-8, that suit a slide. Shorter ones say too little.
_SHORTEST, _LONGEST = 40, 200
# A passage's score is its cosine with the centre of its theme, less these penalties:
# for each flaw, for a neutral tone, and for its squared cosine with a chosen quotation.
# They were set by reading the results on reviews of clothes.
_FLAW_PENALTY, _DOUBT_PENALTY, _OVERLAP_PENALTY = 0.15, 0.6, 0.8
_SENTENCE_ENDS = tuple('.!?。！？।؟"”)')


class Candidates(NamedTuple):
    """The passages that could be quoted.

    Attributes
    ----------
    texts, cleaned : each as its document has it, and as the model read it.
    documents, features : the document and the features of each.
    clarity : from 0 to 1, how clearly each has the tone that is wanted.
    """

    texts: list[str]
    cleaned: list[str]
    documents: np.ndarray
    features: np.ndarray | sp.csr_matrix
    clarity: np.ndarray


def choose_quotations(
    candidates: Candidates, rows: np.ndarray, n_quotations: int
) -> list[int]:
    """Choose among the candidates at `rows`, at most one from each document."""
    if not len(rows):
        return []
    texts, cleaned, documents, features, clarity = candidates
    features, documents = normalize(features[rows]), documents[rows]
    centre = normalize(np.asarray(features.mean(axis=0)).reshape(1, -1))[0]
    flaws = np.array([_count_flaws(texts[row], cleaned[row]) for row in rows])
    scores = (
        features @ centre - _FLAW_PENALTY * flaws - _DOUBT_PENALTY * (1 - clarity[rows])
    )
    keys = digest_normalized(mask_fields(cleaned[row]) for row in rows)
    chosen: list[int] = []
    overlap = np.zeros(len(rows))
    while len(chosen) < n_quotations and np.isfinite(scores).any():
        best = np.argmax(scores - _OVERLAP_PENALTY * overlap**2)
        chosen.append(rows[best])
        scores[(documents == documents[best]) | (keys == keys[best])] = -np.inf
        cosines = safe_sparse_dot(features, features[[best]].T, dense_output=True)
        overlap = np.maximum(overlap, cosines[:, 0])
    return chosen


def _count_flaws(text: str, cleaned: str) -> float:
    """Count a quotation's flaws. Bad length, markup and open brackets count double."""
    length = max(len(text.encode()), 1)
    misfit = np.log2(max(_SHORTEST / length, length / _LONGEST, 1))
    has_markup = text != cleaned or "\n\n" in text.replace("\r", "")
    is_unbalanced = text.count("(") != text.count(")") or text.count('"') % 2
    is_sentence = not text[:1].islower() and text.endswith(_SENTENCE_ENDS)
    n_minor = (not is_sentence) + (not stands_alone(cleaned))
    return 2 * (misfit + has_markup + is_unbalanced) + n_minor
