"""Combining the scores of a document and of its passages into probabilities.

Two logistic regressions are fitted to the leave-one-out scores of the coded documents.
One gives the probability that any code applies, and the other that of each code if
some code does. Their priors are what is used before any document is coded.

Few coded documents have no code, and often none, yet later texts may be on new
subjects. So the first regression also learns from *decoys*: the coded documents as they
would score if their own codes were not in the codebook.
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
_MIN_DECOY_SHARE = 0.02
# The log odds of the codes are then bent at these points. Otherwise the many cells that
# are near 0 set the slope, and a code that applies to 26% of the texts is given 14%.
_KNOTS = np.array([-4.0, -2.0, 0.0])
_BEND_WEIGHTS = WeightPrior(
    mean=np.zeros(5), sd=np.array([0.5, 0.25, 0.25, 0.25, 0.25])
)
_MIN_PROBABILITY = 1e-4


class Evidence(NamedTuple):
    """What is known of some documents.

    Attributes
    ----------
    by_code : an array of documents by codes by features.
    cosines : the `RowScores.cosines` of each document, followed on the last axis by the
        highest ones of its passages.
    no_code_estimate : that of `RowScores`.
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
    """The two logistic regressions.

    Attributes
    ----------
    code_weights, any_code_weights : their weights.
    bend_weights : those of `_bend_features`, which correct the log odds of the codes.
    support : for each code, how much of the second one applies to its documents, from
        0 to 1. What it has learned may not hold for a code without coded documents.
    """

    code_weights: np.ndarray
    bend_weights: np.ndarray
    any_code_weights: np.ndarray
    support: np.ndarray

    def predict(self, evidence: Evidence) -> np.ndarray:
        """Return the probability of each code, followed by that of no code."""
        prior, features = _any_code_features(evidence, self.support)
        has_code = expit(prior + features @ self.any_code_weights)[:, None]
        log_odds = evidence.by_code @ self.code_weights
        log_odds += _bend_features(log_odds) @ self.bend_weights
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
    of_passages = np.minimum(in_passages + 2 - 5 / n_passages[:, None], 2)
    log_odds = np.maximum(as_whole, of_passages)
    behind = log_expit(as_whole.max(axis=1, keepdims=True)) - log_expit(as_whole)
    return np.where(behind > 0, log_odds - 0.2 * behind, log_odds.max(1, keepdims=True))


def calibrate(coded: Evidence, indicator: np.ndarray, uncoded: Evidence) -> Calibration:
    """Fit to the leave-one-out evidence of the coded documents, and their codes."""
    has_code, sizes = indicator.sum(axis=1) > 0, indicator.sum(axis=0)
    loss = partial(_logistic_loss, indicator[has_code], 1, 0)
    code_weights = fit_weights(coded.by_code[has_code], loss, _CODE_WEIGHTS)
    log_odds = coded.by_code[has_code] @ code_weights
    loss = partial(_logistic_loss, indicator[has_code], 1, log_odds)
    bend_weights = fit_weights(_bend_features(log_odds), loss, _BEND_WEIGHTS)

    decoys = coded._replace(cosines=coded.cosines * ~indicator[:, :, None])
    decoys, share, support = decoys.take(has_code), 0.0, np.ones(len(sizes))
    if has_code.all():
        # Either the codebook covers the corpus, or the user has skipped the documents
        # that have no code. Only the uncoded documents can tell which.
        support = sizes / (sizes + 1)
        share = _estimate_uncovered_share(
            coded, decoys, uncoded.take(sizes[uncoded.best] > 0), support
        )
    share = max(share, _MIN_DECOY_SHARE)
    weights = _fit_any_code(coded, has_code, decoys, share, support)
    return Calibration(code_weights, bend_weights, weights, support)


def _estimate_uncovered_share(
    coded: Evidence, decoys: Evidence, uncoded: Evidence, support: np.ndarray
) -> float:
    """Estimate the share of uncoded documents that are like the decoys.

    The mean output of a classifier of decoys is linear in that share. The estimate is
    lowered by its standard error, so that noise alone seldom raises it above 0.
    """
    if len(coded.best) < 2 or not len(uncoded.best):
        return 0.0
    weights = _fit_any_code(coded, np.ones(len(coded.best), bool), decoys, 0.3, support)
    features = (_any_code_features(e, support) for e in (coded, decoys, uncoded))
    low, high, mixed = (expit(-prior - x @ weights) for prior, x in features)
    error = np.sqrt(low.var() / len(low) + mixed.var() / len(mixed))
    excess = mixed.mean() - low.mean() - error
    return float(np.clip(excess / max(high.mean() - low.mean(), 0.1), 0, 0.8))


def _fit_any_code(
    coded: Evidence,
    has_code: np.ndarray,
    decoys: Evidence,
    decoy_share: float,
    support: np.ndarray,
) -> np.ndarray:
    """Fit the regression of whether any code applies."""
    both = Evidence(*map(np.concatenate, zip(coded, decoys)))
    prior, features = _any_code_features(both, support)
    padding = 0, len(decoys.best)
    weights = np.pad(
        np.ones(len(has_code)), padding, constant_values=decoy_share / (1 - decoy_share)
    )
    loss = partial(_logistic_loss, np.pad(has_code, padding), weights, prior)
    return fit_weights(features, loss, _ANY_CODE_WEIGHTS)


def _any_code_features(
    evidence: Evidence, support: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the prior log odds that any code applies, and the features."""
    cosines = evidence.cosines.max(axis=1)
    highest = cosines.max(axis=1)
    closeness = log_closeness(np.c_[highest, cosines])
    features = np.c_[np.ones(len(highest)), closeness, evidence.no_code_estimate]
    return prior_log_odds(highest), features * support[evidence.best, None]


def _bend_features(log_odds: np.ndarray) -> np.ndarray:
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
