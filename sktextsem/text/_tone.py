"""The tone of a passage, from complaint to praise, as a linear score of its embedding.

The score starts from the examples in ``tone.ini``, is adapted to a corpus, and can then
be refitted to ratings. docs/benchmarks/passages.rst measures each step.
"""

from collections.abc import Callable
from configparser import ConfigParser
from dataclasses import dataclass
from importlib.resources import files
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.preprocessing import normalize

from sktextsem._core.groups import indicator_matrix

# The weight of what a corpus teaches, against the examples. From 2 to 8, it adds 2
# points of AUC on reviews of restaurants.
_CONTEXT_WEIGHT = 3.0
_MAX_CONTEXT_ROWS = 5_000
# The earlier score keeps at least the weight that this correlation with the ratings
# would give it. So ratings that say nothing about the texts leave the tone as it was.
_MIN_CORRELATION = 0.25
# With fewer rows than this, nothing is learned from them.
_MIN_ROWS = 20
_PENALTIES = np.geomspace(0.1, 1e4, 11)
# A theme explains half of what it could once this many documents complain of it.
_KNOWN_PENALTY = 5.0


class Examples(NamedTuple):
    """Embeddings of the examples.

    Attributes
    ----------
    praise, complaints : a row for each pair. That of a frame is its mean over subjects.
    opinions : for each frame of either tone, how far it moves a bare subject.
    verdicts, verdict_texts : overall opinions, such as "I love it" and "Never again".
    """

    praise: np.ndarray
    complaints: np.ndarray
    opinions: np.ndarray
    verdicts: np.ndarray
    verdict_texts: list[str]


@dataclass(frozen=True)
class ToneScale:
    """A linear score of embeddings: about -1 for a plain complaint and 1 for praise."""

    weights: np.ndarray
    intercept: float

    def score(self, embeddings: np.ndarray) -> np.ndarray:
        return embeddings @ self.weights.astype(embeddings.dtype) + self.intercept


def encode_examples(encode: Callable[[list[str]], np.ndarray]) -> Examples:
    """Embed the examples with `encode`, which returns rows of unit length."""
    parser = ConfigParser()
    parser.read_string((files(__package__) / "tone.ini").read_text("utf-8"))
    subjects = parser["examples"]["subjects"].split()
    frames, pairs, verdicts = (
        parser["examples"][key].strip().replace("\n", " | ").split(" | ")
        for key in ("frames", "pairs", "verdicts")
    )
    filled = [frame.format(word) for frame in ["The {}", *frames] for word in subjects]
    of_frames, of_pairs, of_verdicts = np.split(
        encode(filled + pairs + verdicts).astype(float),
        [len(filled), len(filled) + len(pairs)],
    )
    bare, *means = of_frames.reshape(1 + len(frames), len(subjects), -1).mean(axis=1)
    # Frames count three times, which gives them about the weight of the other pairs.
    both = np.vstack([*means * 3, of_pairs])
    return Examples(both[0::2], both[1::2], means - bare, of_verdicts, verdicts)


def scale_from_examples(examples: Examples) -> ToneScale:
    """Score along the line from the mean complaint to the mean praise."""
    return _calibrate((examples.praise - examples.complaints).mean(axis=0), examples)


def scale_from_corpus(
    examples: Examples, embeddings: np.ndarray, rows: np.ndarray, documents: np.ndarray
) -> ToneScale:
    """Adapt the examples' scale to a corpus, without ratings.

    The passages of a document tend to agree in tone. So a regression that predicts the
    score of a passage's neighbours learns how this corpus words praise and complaints.
    Passage i has the embedding ``embeddings[rows[i]]``, and is in ``documents[i]``.
    """
    scale = scale_from_examples(examples)
    scores = scale.score(embeddings)[rows]
    n_others = np.bincount(documents)[documents] - 1
    totals = np.bincount(documents, scores)[documents] - scores
    has_others = n_others > 0
    context = pd.Series(totals[has_others] / n_others[has_others])
    context = context.groupby(rows[has_others]).mean().head(_MAX_CONTEXT_ROWS)
    if len(context) < _MIN_ROWS:
        return scale
    learned = _fit_ridge(embeddings[context.index], context.to_numpy())
    return _calibrate(scale.weights + _CONTEXT_WEIGHT * learned, examples)


def scores_from_ratings(
    scale: ToneScale,
    embeddings: np.ndarray,
    documents: np.ndarray,
    ratings: np.ndarray,
    folds: np.ndarray,
    known: sp.csr_matrix,
) -> np.ndarray:
    """Score each passage by a scale that is refitted to the other folds' ratings.

    What `scale` and `known` leave unexplained of a rating is regressed on the mean
    embedding of its document's passages. The new scores get the mean and spread of the
    old, so that zero stays neutral.

    `embeddings` and `documents` have an entry for each passage. `ratings`, which may
    hold NaN, `folds` and `known` have one for each document. `known` marks the themes
    that it complains of or praises, by `scale`. Without that, a complaint that costs no
    stars would be learned as no complaint.
    """
    prior = scale.score(embeddings).astype(float)
    members = normalize(indicator_matrix(documents, len(ratings)), "l1")
    means = members.astype(embeddings.dtype) @ embeddings
    is_rated = ~np.isnan(ratings) & (members.getnnz(axis=1) > 0)
    scores = prior.copy()
    for fold in np.unique(folds[documents]):
        train = is_rated & (folds != fold)
        x, y = scale.score(means[train]).astype(float), ratings[train]
        if len(y) < _MIN_ROWS or not (np.ptp(y) and np.ptp(x)):
            continue
        x, y, spread = (x - x.mean()) / x.std(), (y - y.mean()) / y.std(), x.std()
        controls = sp.hstack([x[:, None], known[train]], "csr")
        residuals = y - Ridge(_KNOWN_PENALTY, tol=1e-8).fit(controls, y).predict(
            controls
        )
        weights = max(x @ y / len(y), _MIN_CORRELATION) / spread * scale.weights
        weights += _fit_ridge(means[train], residuals)
        new = embeddings @ weights.astype(embeddings.dtype)
        seen, held_out = train[documents], folds[documents] == fold
        standardized = (new[held_out] - new[seen].mean()) / new[seen].std()
        scores[held_out] = prior[seen].mean() + prior[seen].std() * standardized
    return scores


def _calibrate(weights: np.ndarray, examples: Examples) -> ToneScale:
    """Scale and shift a direction so that the examples' means score -1 and 1."""
    high, low = examples.praise.mean(0) @ weights, examples.complaints.mean(0) @ weights
    if high - low < 1e-9:  # the encoder knows no word of opinion
        return ToneScale(np.zeros_like(weights), 0.0)
    return ToneScale(2 * weights / (high - low), float((high + low) / (low - high)))


def _fit_ridge(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return RidgeCV(_PENALTIES).fit(X.astype(float), y).coef_
