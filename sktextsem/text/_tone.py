"""The tone of a passage, from complaint to praise.

Its score is a linear function of its embedding, plus the polarity of its words. The
linear part starts from the examples in ``tone.ini`` and is adapted to a corpus. Ratings
can then correct the scores. docs/benchmarks/passages.rst measures each step.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.preprocessing import normalize

from sktextsem._core.groups import indicator_matrix
from sktextsem.text._resources import read_ini

# The weights of the words' polarity and of the corpus regression, relative to the
# examples' direction. On reviews of restaurants, AUC is flat from half to twice these
# values.
_POLARITY_WEIGHT, _CONTEXT_WEIGHT = 1.5, 2.0
# A correction is divided by the correlation of the ratings with the earlier scores.
# This floor keeps ratings that say nothing from magnifying noise.
_MIN_CORRELATION = 0.25
# A regression is skipped under `_MIN_ROWS` rows, and uses at most `_MAX_ROWS`.
_MIN_ROWS, _MAX_ROWS = 20, 8_000
_N_FOLDS = 5
_PENALTIES = np.geomspace(0.1, 1e4, 11)
# The ridge penalty of the controls. It halves the coefficient of a control that is set
# for only five documents.
_CONTROL_PENALTY = 5.0


class Examples(NamedTuple):
    """Embeddings of the examples.

    Attributes
    ----------
    praise, complaints : a row for each pair of examples. For a frame such as "The {}
        was good", the row is the mean over the nouns that fill it.
    opinions : for each frame, its embedding minus that of the noun alone.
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

    def score(
        self, embeddings: np.ndarray, polarities: np.ndarray | float = 0
    ) -> np.ndarray:
        """Score passages by their embeddings and, if given, their polarities."""
        linear = embeddings @ self.weights.astype(embeddings.dtype) + self.intercept
        return linear.astype(float) + _POLARITY_WEIGHT * polarities


def encode_examples(encode: Callable[[list[str]], np.ndarray]) -> Examples:
    """Embed the examples with `encode`, which returns rows of unit length."""
    parser = read_ini("tone.ini")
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
    examples: Examples,
    embeddings: np.ndarray,
    polarities: np.ndarray,
    rows: np.ndarray,
    documents: np.ndarray,
) -> ToneScale:
    """Adapt the examples' scale to a corpus, without ratings.

    The passages of a document tend to agree in tone. So a regression that predicts the
    score of a passage's neighbours learns how this corpus words praise and complaints.
    Passage i has the embedding and polarity at ``rows[i]``, and is in ``documents[i]``.
    """
    scale = scale_from_examples(examples)
    scores = scale.score(embeddings, polarities)[rows]
    n_others = np.bincount(documents)[documents] - 1
    totals = np.bincount(documents, scores)[documents] - scores
    has_others = n_others > 0
    context = pd.Series(totals[has_others] / n_others[has_others])
    context = context.groupby(rows[has_others]).mean().head(_MAX_ROWS)
    if len(context) < _MIN_ROWS:
        return scale
    learned = _fit_ridge(embeddings[context.index], context.to_numpy())
    return _calibrate(scale.weights + _CONTEXT_WEIGHT * learned, examples)


def correct_by_ratings(
    scores: np.ndarray,
    embeddings: np.ndarray,
    documents: np.ndarray,
    ratings: np.ndarray,
    digests: np.ndarray,
    controls: sp.csr_matrix,
) -> np.ndarray:
    """Correct each passage's score by what the ratings of other documents teach.

    The part of a rating that the scores and the `controls` do not explain is regressed
    on the mean embedding of the document's passages. That is cross-fitted: a passage is
    corrected by the regression on the other folds.

    Ratings show how much a complaint matters, and not only that it is one. Two things
    keep a harmless complaint from being scored as praise. The `controls` give each
    theme its own cost, and the correction is weighted by ``1 - tanh(score)**2``, which
    is small for a clear tone.

    Parameters
    ----------
    scores, embeddings, documents : those of each passage.
    ratings : each document's rating, or NaN.
    digests : each document's hash. It decides the fold, so that copies share one.
    controls : for each document, the themes that it complains of and that it praises.
    """
    members = normalize(indicator_matrix(documents, len(ratings)), "l1")
    rated = np.flatnonzero(~np.isnan(ratings) & (members.getnnz(axis=1) > 0))
    rated = rated[np.argsort(digests[rated], kind="stable")]
    folds, corrections = digests % _N_FOLDS, np.zeros(len(scores))
    for fold in np.unique(folds[documents]):
        train = rated[folds[rated] != fold][:_MAX_ROWS]
        x, y = members[train] @ scores, ratings[train]
        if len(train) < _MIN_ROWS or not np.ptp(y):
            continue
        spread = x.std() or 1.0
        x, y = (x - x.mean()) / spread, (y - y.mean()) / y.std()
        known = sp.hstack([x[:, None], controls[train]], "csr")
        residuals = y - Ridge(_CONTROL_PENALTY, tol=1e-8).fit(known, y).predict(known)
        means = members[train].astype(embeddings.dtype) @ embeddings
        # Convert from standard deviations of the rating to units of the score.
        unit = spread / max(x @ y / len(y), _MIN_CORRELATION)
        learned = embeddings @ (unit * _fit_ridge(means, residuals)).astype(means.dtype)
        held_out = folds[documents] == fold
        corrections[held_out] = learned[held_out] - np.median(
            learned[members[train].indices]
        )
    return scores + corrections * (1 - np.tanh(scores) ** 2)


def _calibrate(weights: np.ndarray, examples: Examples) -> ToneScale:
    """Scale and shift a direction so that the examples' means score -1 and 1."""
    high, low = examples.praise.mean(0) @ weights, examples.complaints.mean(0) @ weights
    if high - low < 1e-9:  # the encoder knows no word of opinion
        return ToneScale(np.zeros_like(weights), 0.0)
    return ToneScale(2 * weights / (high - low), float((high + low) / (low - high)))


def _fit_ridge(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return RidgeCV(_PENALTIES).fit(X.astype(float), y).coef_
