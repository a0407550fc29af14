"""Scoring whole documents, or passages, from the prototypes and the coded texts.

A kernel ridge regression is fitted to the difference between the given codes and the
prototypes' output. So a text gets the prototypes' answer where no coded text is near,
and that of the coded texts where some are.

Codes are given to documents, and not to passages. Each code is therefore attributed to
the passages that score highest for it, and the regression is fitted again.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_softmax, softmax

from sktextsem.classification._codebook._encoding import passage_documents
from sktextsem.classification._codebook._prototypes import Prototypes, fit_prototypes
from sktextsem.classification._codebook._ridge import RidgeSolver, evaluate_kernel
from sktextsem.classification._codebook._smoothing import CorpusSample, Points
from sktextsem.classification._codebook._weights import WeightPrior, fit_weights
from sktextsem.cluster import Vectors

# Converts the prototypes' scores to probabilities.
_TEMPERATURE = 0.04
# The weights of the three `_logit_terms`.
_LOGIT_WEIGHTS = WeightPrior(mean=np.array([6.0, 3, 5]), sd=np.array([2.0, 1, 1.7]))
# How much of the prototypes' probability is in a code's regression estimate.
_PROTOTYPE_SHARE = 0.5
_N_ATTRIBUTIONS = 3
# A passage's part in its document's code falls by a factor of e for each step of this
# size by which its estimate is below that of the best passage.
_ATTRIBUTION_WIDTH = 0.1
# Before any text is coded, some code is as likely to apply as not at this cosine. The
# odds grow with this power of the inverse cosine distance.
_EVEN_COSINE, _ODDS_POWER = 0.25, 6.0
# The same for a passage's raw and smoothed cosines. In one field, smoothing brings most
# passages near some code, and a long document has many of them.
_EVEN_PASSAGE_COSINES = np.array([0.2, 0.55])


class Definitions(NamedTuple):
    """What the codebook says of the codes.

    Attributes
    ----------
    prototypes : the names, adapted to the corpus.
    phrases, indicator : the names and example phrases, and the code of each. They count
        as coded texts, so that the regression knows a code that no document has yet.
    """

    prototypes: Prototypes
    phrases: Points
    indicator: np.ndarray


class CodedRows(NamedTuple):
    """The rows of coded documents.

    Attributes
    ----------
    points : the rows.
    indptr : the first row of each document, followed by the number of rows.
    indicator : marks the codes of each document.
    """

    points: Points
    indptr: np.ndarray
    indicator: np.ndarray


class RowScores(NamedTuple):
    """What a `Scorer` says of some rows.

    Attributes
    ----------
    log_probabilities : of each code, if exactly one applies.
    estimates : the regression's estimate of each code's indicator.
    no_code_estimate : the same for the indicator that no code applies.
    cosines : with the name, core or coded text of each code that is nearest. The last
        axis has that of the raw embedding, and that of the smoothed one.
    """

    log_probabilities: np.ndarray
    estimates: np.ndarray
    no_code_estimate: np.ndarray
    cosines: np.ndarray

    def passage_probabilities(self) -> np.ndarray:
        """Return the probability of each code for a passage, which may have none."""
        closeness = log_closeness(self.cosines, _EVEN_PASSAGE_COSINES).max(axis=2)
        return np.exp(self.log_probabilities) * expit(_ODDS_POWER * closeness)


@dataclass(frozen=True)
class Scorer:
    """The fitted model of one kind of row: whole documents, or passages.

    Attributes
    ----------
    prototypes : what was learned without coded texts.
    landmarks, coef : the regression. It has a column for each code, one for no code,
        and then those of `_prior`.
    landmark_codes : marks the codes of each landmark.
    weights : those of the `_logit_terms`.
    """

    prototypes: Prototypes
    landmarks: Points
    coef: np.ndarray
    landmark_codes: np.ndarray
    weights: np.ndarray

    def score(self, points: Points) -> RowScores:
        """Score rows that the regression has not seen."""
        return self.combine(points, evaluate_kernel(points, self.landmarks) @ self.coef)

    def combine(
        self, points: Points, fitted: np.ndarray, is_left_out: np.ndarray | None = None
    ) -> RowScores:
        """Score rows, given the regression's output for them.

        `is_left_out` marks the landmarks with which each row must not be compared.
        """
        cosines = self.prototypes.cosines(points)
        for code, rows in enumerate(map(np.flatnonzero, self.landmark_codes.T)):
            found = points.cosines(
                self.landmarks.raw[rows], self.landmarks.smoothed[rows]
            )
            if is_left_out is not None:
                found[is_left_out[:, rows]] = 0
            nearest = self.prototypes.rescale(found.max(axis=1, initial=0))
            cosines[:, code] = np.maximum(cosines[:, code], nearest)
        prior = _prior(self.prototypes, points)
        logits, estimates = _logit_terms(prior, fitted), _estimate(prior, fitted)
        log_probabilities = log_softmax(logits @ self.weights, axis=1)
        return RowScores(
            log_probabilities, estimates[:, :-1], estimates[:, -1], cosines
        )


def define_codes(
    sample: CorpusSample, phrases: Vectors, codes: np.ndarray, n_jobs: int | None
) -> Definitions:
    """Adapt the codes to a corpus.

    `phrases` has a row for each code in order, and then any example phrases. `codes`
    has the code of each of those rows.
    """
    n_codes = codes.max() + 1
    return Definitions(
        fit_prototypes(phrases.embeddings[:n_codes], sample),
        sample.smooth(phrases, n_jobs),
        codes[:, None] == np.arange(n_codes),
    )


def fit_scorer(
    definitions: Definitions, coded: CodedRows, max_landmarks: int
) -> tuple[Scorer, RowScores]:
    """Fit to coded documents. Also score each one's rows without its own codes."""
    prototypes, n_rows = definitions.prototypes, len(coded.points)
    points = coded.points.append(definitions.phrases)
    indptr = np.r_[coded.indptr[:-1], np.arange(n_rows, len(points) + 1)]
    indicator = np.r_[coded.indicator, definitions.indicator]
    solver = RidgeSolver(points, indptr, max_landmarks)
    prior = _prior(prototypes, points)
    fitted_prior = solver.leave_one_out(prior)

    estimates = prior[:, : indicator.shape[1]]
    for _ in range(_N_ATTRIBUTIONS if len(points) > len(indicator) else 1):
        codes = _attribute(indicator, indptr, estimates)
        targets = np.c_[codes, 1 - codes.max(axis=1)]
        fitted = np.c_[solver.leave_one_out(targets), fitted_prior]
        estimates = _estimate(prior, fitted)[:, :-1]

    scorer = Scorer(
        prototypes,
        solver.landmarks,
        coef=solver.solve(np.c_[targets, prior]),
        landmark_codes=codes[solver.landmark_rows] > 0.5,
        weights=_fit_logit_weights(
            _logit_terms(prior, fitted)[:n_rows], codes[:n_rows]
        ),
    )
    documents = passage_documents(indptr)
    is_own = documents[:n_rows, None] == documents[solver.landmark_rows]
    return scorer, scorer.combine(coded.points, fitted[:n_rows], is_own)


def log_closeness(
    cosines: np.ndarray, zero: np.ndarray | float = _EVEN_COSINE
) -> np.ndarray:
    """Return minus the log of the cosine distance, shifted to be 0 at `zero`."""
    return np.log((1.02 - zero) / (1.02 - cosines))


def prior_log_odds(cosines: np.ndarray) -> np.ndarray:
    """Return the log odds that a row has some code, from its highest cosine."""
    return _ODDS_POWER * log_closeness(cosines)


def _prior(prototypes: Prototypes, points: Points) -> np.ndarray:
    """Stack the prototypes' probability of each code, that of none, and the scores."""
    scores = prototypes.score(points)
    has_code = expit(prior_log_odds(prototypes.cosines(points).max(axis=(1, 2))))
    probabilities = softmax(scores / _TEMPERATURE, axis=1) * has_code[:, None]
    return np.c_[probabilities, 1 - has_code, scores]


def _logit_terms(prior: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """Stack the regression of the codes, and what it leaves of the two priors."""
    n_codes = prior.shape[1] // 2
    residuals = prior - fitted[:, n_codes + 1 :]
    terms = fitted[:, :n_codes], residuals[:, :n_codes], residuals[:, -n_codes:]
    return np.stack(terms, axis=2)


def _estimate(prior: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """Estimate the indicator of each code, followed by that of no code."""
    n_targets = fitted.shape[1] - prior.shape[1]
    residuals = prior[:, :n_targets] - fitted[:, n_targets : 2 * n_targets]
    return fitted[:, :n_targets] + _PROTOTYPE_SHARE * residuals


def _attribute(
    indicator: np.ndarray, indptr: np.ndarray, estimates: np.ndarray
) -> np.ndarray:
    """Give a document's code to its best row for that code, and in part to others."""
    sizes = np.diff(indptr)
    best = np.maximum.reduceat(estimates, indptr[:-1]).repeat(sizes, axis=0)
    return indicator.repeat(sizes, 0) * np.exp((estimates - best) / _ATTRIBUTION_WIDTH)


def _fit_logit_weights(terms: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Fit a softmax regression. A row with several codes has an equal part of each."""
    has_code = codes.max(axis=1) > 0.5
    parts = codes[has_code] / codes[has_code].sum(axis=1, keepdims=True)

    def loss(logits: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(logits, axis=1)
        return -np.vdot(parts, logs), np.exp(logs) - parts

    return fit_weights(terms[has_code], loss, _LOGIT_WEIGHTS)
