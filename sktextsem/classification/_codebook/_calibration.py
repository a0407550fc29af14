"""Combining the scores of a document and of its passages into probabilities.

Two logistic regressions are fitted to the leave-one-out scores of the coded documents.
The first gives the probability of each code, given that some code applies, and is then
recalibrated. The second gives the probability that any code applies. With no coded
documents, both use the means of their priors as weights.

The second regression needs examples of documents without a code, and users seldom
supply any. So it also learns from synthetic negatives: copies of the coded documents,
scored as if their own codes were missing from the codebook.
"""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit, logit

from sktextsem.classification._codebook._scorer import (
    RowScores,
    log_closeness,
    prior_log_odds,
)
from sktextsem.classification._codebook._weights import WeightPrior, fit_weights

# In the order of the features in `gather_evidence`.
_CODE_WEIGHTS = WeightPrior(
    mean=np.array([0.0, 1, 0, 0, 0, 0]), sd=np.array([1.0, 0.5, 0.5, 0.5, 2, 2])
)
# In the order of `_any_code_features`. These weights correct the prior log odds.
_ANY_CODE_WEIGHTS = WeightPrior(mean=np.zeros(7), sd=np.array([4.0, 3, 3, 3, 3, 3, 3]))
# The share of documents on new subjects that is expected even if none has been seen.
_MIN_NEGATIVE_SHARE = 0.02
# The log odds of the codes are recalibrated by a linear spline with these knots. Most
# pairs of a document and a code have a probability near 0, and would dominate a single
# slope: a code that applies to 26% of the texts was then given 14%.
_KNOTS = np.array([-4.0, -2.0, 0.0])
_SPLINE_WEIGHTS = WeightPrior(
    mean=np.zeros(5), sd=np.array([0.5, 0.25, 0.25, 0.25, 0.25])
)
# For `_estimate_uncovered_share`: the share of synthetic negatives with which its
# classifier is trained, and the upper limit of its estimate.
_PROBE_SHARE, _MAX_NEGATIVE_SHARE = 0.3, 0.8
# `_estimate_uncovered_share` returns 0 unless its classifier's mean output is at least
# this much higher for synthetic negatives than for coded texts. The estimate divides by
# that difference, so a small one magnifies any bias in which texts were coded. Texts
# from `suggest` are ambiguous by design, and can give a difference of only 0.1.
_MIN_SEPARATION = 0.25
# The constants of `_initial_log_odds`, chosen on SemEval, Banking77, AG News and BBC. A
# passage's log odds for a code are lowered by `_SHORT_PENALTY` divided by the number of
# passages, capped at 0, and raised by `_PASSAGE_BONUS`. `_RANKING_WEIGHT` scales a
# penalty for codes that the whole document ranks below its best.
_PASSAGE_BONUS, _SHORT_PENALTY, _RANKING_WEIGHT = 2.0, 5.0, 0.2
_MIN_PROBABILITY = 1e-4


class Evidence(NamedTuple):
    """The features from which `Calibration` predicts, with a row for each document.

    Attributes
    ----------
    by_code : an array of documents by codes by features.
    cosines : the `RowScores.cosines` of each document, followed on the last axis by the
        highest ones of its passages.
    no_code_estimate : the `RowScores.no_code_estimate` of each document.
    best : each document's best code, by the scorer of whole documents.
    """

    by_code: np.ndarray
    cosines: np.ndarray
    no_code_estimate: np.ndarray
    best: np.ndarray

    def take(self, rows: np.ndarray | slice) -> "Evidence":
        return Evidence(*(field[rows] for field in self))


@dataclass(frozen=True)
class Calibration:
    """The logistic regressions.

    Attributes
    ----------
    code_weights, any_code_weights : the weights of the two regressions.
    spline_weights : those of `_spline_features`, which correct the log odds of the
        codes.
    shrinkage : a factor from 0 to 1 for each code. It scales `any_code_weights` for the
        documents whose best code it is, so a code with few coded documents relies more
        on the prior.
    """

    code_weights: np.ndarray
    spline_weights: np.ndarray
    any_code_weights: np.ndarray
    shrinkage: np.ndarray

    def predict(self, evidence: Evidence) -> np.ndarray:
        """Return the probability of each code, followed by that of no code."""
        prior, features = _any_code_features(evidence, self.shrinkage)
        has_code = expit(prior + features @ self.any_code_weights)[:, None]
        log_odds = evidence.by_code @ self.code_weights
        log_odds += _spline_features(log_odds) @ self.spline_weights
        return np.c_[has_code * expit(log_odds), 1 - has_code]


def gather_evidence(
    documents: RowScores, passages: RowScores, indptr: np.ndarray
) -> Evidence:
    """Make the features. `indptr` has each document's first passage, and the end."""
    highest = partial(np.maximum.reduceat, indices=indptr[:-1])
    as_whole = _clipped_logit(np.exp(documents.log_probabilities))
    in_passages = _clipped_logit(highest(passages.passage_probabilities()))
    by_code = [
        np.ones_like(as_whole),
        _initial_log_odds(as_whole, in_passages, np.diff(indptr)),
        as_whole,
        np.maximum(as_whole, in_passages),
        documents.estimates,
        highest(passages.estimates),
    ]
    return Evidence(
        np.stack(by_code, axis=2),
        np.concatenate([documents.cosines, highest(passages.cosines)], axis=2),
        documents.no_code_estimate,
        as_whole.argmax(axis=1),
    )


def _initial_log_odds(
    as_whole: np.ndarray, in_passages: np.ndarray, n_passages: np.ndarray
) -> np.ndarray:
    """Combine the log odds of the codes, as is best before any document is coded.

    Passages add codes, but the best code of the whole document stays first. Ranking by
    passages would cost 2 points on Banking77, where they are often fragments of one
    question. For that reason, too, they count for less in a document that has few.
    """
    of_passages = np.minimum(in_passages - _SHORT_PENALTY / n_passages[:, None], 0)
    log_odds = np.maximum(as_whole, of_passages + _PASSAGE_BONUS)
    behind = log_expit(as_whole.max(axis=1, keepdims=True)) - log_expit(as_whole)
    highest = log_odds.max(axis=1, keepdims=True)
    return np.where(behind > 0, log_odds - _RANKING_WEIGHT * behind, highest)


def calibrate(coded: Evidence, indicator: np.ndarray, uncoded: Evidence) -> Calibration:
    """Fit to the leave-one-out evidence of the coded documents, and their codes."""
    has_code, sizes = indicator.sum(axis=1) > 0, indicator.sum(axis=0)
    loss = partial(_logistic_loss, indicator[has_code], 1, 0)
    code_weights = fit_weights(coded.by_code[has_code], loss, _CODE_WEIGHTS)
    log_odds = coded.by_code[has_code] @ code_weights
    loss = partial(_logistic_loss, indicator[has_code], 1, log_odds)
    spline_weights = fit_weights(_spline_features(log_odds), loss, _SPLINE_WEIGHTS)

    negatives = coded._replace(cosines=coded.cosines * ~indicator[:, :, None])
    negatives = negatives.take(has_code)
    share, shrinkage = 0.0, np.ones(len(sizes))
    if has_code.all():
        # Either the codebook covers the corpus, or the user has skipped the documents
        # that have no code. Only the uncoded documents can tell which.
        shrinkage = sizes / (sizes + 1)
        share = _estimate_uncovered_share(
            coded, negatives, uncoded.take(sizes[uncoded.best] > 0), shrinkage
        )
    share = max(share, _MIN_NEGATIVE_SHARE)
    weights = _fit_any_code(coded, has_code, negatives, share, shrinkage)
    return Calibration(code_weights, spline_weights, weights, shrinkage)


def _estimate_uncovered_share(
    coded: Evidence, negatives: Evidence, uncoded: Evidence, shrinkage: np.ndarray
) -> float:
    """Estimate the share of uncoded documents that are like the synthetic negatives.

    The mean output of a classifier of those is linear in that share. The estimate is
    lowered by its standard error, so that noise alone seldom raises it above 0.
    """
    if len(coded.best) < 2 or not len(uncoded.best):
        return 0.0
    weights = _fit_any_code(
        coded, np.ones(len(coded.best), bool), negatives, _PROBE_SHARE, shrinkage
    )
    features = (_any_code_features(e, shrinkage) for e in (coded, negatives, uncoded))
    low, high, mixed = (expit(-prior - x @ weights) for prior, x in features)
    if (separation := high.mean() - low.mean()) < _MIN_SEPARATION:
        return 0.0
    error = np.sqrt(low.var() / len(low) + mixed.var() / len(mixed))
    excess = mixed.mean() - low.mean() - error
    return float(np.clip(excess / separation, 0, _MAX_NEGATIVE_SHARE))


def _fit_any_code(
    coded: Evidence,
    has_code: np.ndarray,
    negatives: Evidence,
    negative_share: float,
    shrinkage: np.ndarray,
) -> np.ndarray:
    """Fit the regression of whether any code applies."""
    both = Evidence(*map(np.concatenate, zip(coded, negatives)))
    prior, features = _any_code_features(both, shrinkage)
    padding = 0, len(negatives.best)
    weights = np.pad(
        np.ones(len(has_code)),
        padding,
        constant_values=negative_share / (1 - negative_share),
    )
    loss = partial(_logistic_loss, np.pad(has_code, padding), weights, prior)
    return fit_weights(features, loss, _ANY_CODE_WEIGHTS)


def _any_code_features(
    evidence: Evidence, shrinkage: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the inputs of the regression that predicts whether any code applies.

    These are each document's prior log odds, which the regression takes as an offset,
    and its row of features.
    """
    cosines = evidence.cosines.max(axis=1)
    highest = cosines.max(axis=1)
    closeness = log_closeness(np.c_[highest, cosines])
    features = np.c_[np.ones(len(highest)), closeness, evidence.no_code_estimate]
    return prior_log_odds(highest), features * shrinkage[evidence.best, None]


def _spline_features(log_odds: np.ndarray) -> np.ndarray:
    """Make a basis of piecewise linear functions, with one slope between two knots."""
    edges = -np.inf, *_KNOTS, np.inf
    pieces = [
        log_odds.clip(low, high) - np.clip(0, low, high)
        for low, high in pairwise(edges)
    ]
    return np.stack([np.ones_like(log_odds), *pieces], axis=2)


def _logistic_loss(
    is_true: np.ndarray,
    weights: np.ndarray | float,
    offsets: np.ndarray | float,
    scores: np.ndarray,
) -> tuple[float, np.ndarray]:
    logits = scores + offsets
    losses = -log_expit(np.where(is_true, logits, -logits))
    return float(np.sum(weights * losses)), weights * (expit(logits) - is_true)


def _clipped_logit(probabilities: np.ndarray) -> np.ndarray:
    return logit(probabilities.clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY))
