"""The tone of a model's passages, and which documents complain of which themes."""

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.base import BaseEstimator

from sktextsem._adapters import Themes, find_labeller, get_adapter
from sktextsem._core.groups import count_pairs
from sktextsem._core.hashing import digest_rows
from sktextsem._core.warnings import warn
from sktextsem.text import correct_by_ratings, score_polarity

#: The values of `classify_tones`. Any other passage is neutral, and gets 0.
TONE_CLASSES = {"negative": -1, "positive": 1}
# A passage is a complaint or praise if its tone is further than this from zero.
_NEUTRAL_TONE = 0.25


def score_tones(
    model: BaseEstimator, themes: Themes, ratings: np.ndarray | None
) -> np.ndarray:
    """Compute the tone of each passage. `ratings` come from `check_ratings`."""
    passages = themes.passages
    if passages.cleaned is None:
        raise ValueError(
            "Tone is read from the texts, so X must be documents and not a matrix. "
            "Pass a model that takes them, such as a ThemeModel or a whole Pipeline."
        )
    if not len(passages.documents):
        return np.zeros(0)
    embeddings, scale = get_adapter(find_labeller(model)).encode_tone(themes)
    scores = scale.score(embeddings, score_polarity(passages.list_texts()))
    if ratings is not None:
        _warn_if_reversed(scores, passages.documents, ratings)
        classes = classify_tones(np.tanh(scores))
        digests = digest_rows(passages.cleaned)
        marks = classes < 0, classes > 0
        controls = sp.hstack([mark_documents(themes, m) for m in marks], "csr")
        scores = correct_by_ratings(
            scores, embeddings, passages.documents, ratings, digests, controls
        )
    if not (scale.weights.any() or scores.any()):
        warn(
            "Every tone is 0, as the encoder knows none of the English examples from "
            "which tone is learned. Use a pretrained encoder, or pass more ratings."
        )
    return np.tanh(scores)


def classify_tones(tones: np.ndarray) -> np.ndarray:
    """Return -1 for each complaint, 1 for praise, and 0 for a neutral passage."""
    return (np.sign(tones) * (np.abs(tones) > _NEUTRAL_TONE)).astype(np.int8)


def mark_documents(themes: Themes, is_marked: np.ndarray) -> sp.csr_matrix:
    """Find the documents that have a marked passage of each theme.

    A last column is for the passages without a theme.
    """
    passages, n_columns = themes.passages, len(themes.ids) + 1
    columns = np.where(is_marked, passages.theme_positions % n_columns, -1)
    return count_pairs(passages.documents, columns, (themes.n_documents, n_columns)) > 0


def _warn_if_reversed(
    scores: np.ndarray, documents: np.ndarray, ratings: np.ndarray
) -> None:
    """Warn if the correlation of ratings with tone is four standard errors below 0."""
    means = pd.Series(scores).groupby(documents).mean()
    pairs = pd.DataFrame({"tone": means, "rating": ratings[means.index]}).dropna()
    if pairs.corr().iloc[0, 1] * np.sqrt(len(pairs)) < -4:
        warn(
            "Higher ratings are taken to be better, but here the texts that complain "
            "have the higher ones. If low is best, reverse the scale."
        )
