"""Scoring whole documents, or passages, from the prototypes and the coded texts.

A kernel ridge regression is fitted to the difference between the given codes and the
prototypes' output. So a text gets the prototypes' answer where no coded text is near,
and that of the coded texts where some are.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_softmax, softmax

from sktextsem._core.limits import check_fits
from sktextsem.classification._codebook._attribution import PROTOTYPE_SHARE, Attribution
from sktextsem.classification._codebook._encoding import passage_documents
from sktextsem.classification._codebook._prototypes import Prototypes, fit_prototypes
from sktextsem.classification._codebook._ridge import RidgeSolver, evaluate_kernel
from sktextsem.classification._codebook._smoothing import CorpusSample, Points
from sktextsem.classification._codebook._weights import WeightPrior, fit_weights
from sktextsem.cluster import Vectors

# Converts the prototypes' scores to probabilities.
_SCORE_TEMPERATURE = 0.04
# The weights of the three `_logit_terms`.
_LOGIT_WEIGHTS = WeightPrior(mean=np.array([6.0, 3, 5]), sd=np.array([2.0, 1, 1.7]))
# The prior for whether a text has any code depends on its cosine with the nearest code.
# The probability is 50% at `_EVEN_COSINE`, and the odds are proportional to the cosine
# distance raised to the power of minus `_ODDS_POWER`.
_EVEN_COSINE, _ODDS_POWER = 0.25, 6.0
# The raw and the smoothed cosine at which a passage is 50% likely to have a code. The
# second is higher, because in a corpus about one field smoothing brings most passages
# near some code, and a long document has many passages.
_EVEN_PASSAGE_COSINES = np.array([0.2, 0.55])
# This is added to a cosine distance, so that a distance of 0 gives finite odds.
_MIN_DISTANCE = 0.02
# About 25 float64 arrays of rows by codes are alive during a fit.
_BYTES_PER_CELL = 200


class _Outputs(NamedTuple):
    """Three arrays with a row for each text, or for each landmark.

    They are the targets of the regression, its coefficients, or its fitted values.

    Attributes
    ----------
    codes : a column for each code's indicator, and one for no code.
    probabilities : the same columns, for the prototypes' probabilities.
    scores : a column for the prototypes' score of each code.
    """

    codes: np.ndarray
    probabilities: np.ndarray
    scores: np.ndarray


class Definitions(NamedTuple):
    """The codes' names and example phrases, embedded and adapted to a corpus.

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
    """The output of a `Scorer`. Each array has a row for each text or passage.

    Attributes
    ----------
    log_probabilities : the log probability of each code, if exactly one applies.
    estimates : the regression's estimate of each code's indicator.
    no_code_estimate : the same for the indicator that no code applies.
    cosines : for each code, the highest cosine with its name, its centroid or one of
        its coded texts. The last axis has two entries: raw and smoothed embeddings.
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
    landmarks : the training rows with which the kernel compares new rows.
    code_coef, probability_coef, score_coef : the regression coefficients for the three
        arrays of `_Outputs`.
    landmark_codes : marks the codes of each landmark.
    weights : the weight of each of the three `_logit_terms`.
    """

    prototypes: Prototypes
    landmarks: Points
    code_coef: np.ndarray
    probability_coef: np.ndarray
    score_coef: np.ndarray
    landmark_codes: np.ndarray
    weights: np.ndarray

    def score(self, points: Points) -> RowScores:
        """Score rows that the regression has not seen."""
        kernel = evaluate_kernel(points, self.landmarks)
        coefs = self.code_coef, self.probability_coef, self.score_coef
        return self.combine(points, _Outputs(*(kernel @ coef for coef in coefs)))

    def combine(
        self, points: Points, fitted: _Outputs, is_left_out: np.ndarray | None = None
    ) -> RowScores:
        """Combine the regression's predictions with the prototypes' into final scores.

        `fitted` has the regression's predictions for `points`. `is_left_out` is a mask
        of rows by landmarks. It marks the pairs to ignore when finding each row's
        nearest coded text, so that a document is not compared with itself.
        """
        nearest = [
            _highest_by_code(
                self.landmarks.raw @ points.raw.T, self.landmark_codes, is_left_out
            ),
            _highest_by_code(
                self.landmarks.smoothed @ points.smoothed.T,
                self.landmark_codes,
                is_left_out,
            ),
        ]
        with_prototypes = self.prototypes.cosines(points)
        with_landmarks = self.prototypes.rescale(np.stack(nearest, axis=2))
        cosines = np.maximum(with_prototypes, with_landmarks)
        scores = self.prototypes.score(points)
        probabilities = _prototype_probabilities(scores, with_prototypes)
        logits = _logit_terms(fitted, probabilities, scores) @ self.weights
        estimates = fitted.codes + PROTOTYPE_SHARE * (
            probabilities - fitted.probabilities
        )
        return RowScores(
            log_softmax(logits, axis=1), estimates[:, :-1], estimates[:, -1], cosines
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
    job = f"Fitting {indicator.shape[1]:,} codes to {n_rows:,} texts or passages"
    check_fits(_BYTES_PER_CELL * len(points) * indicator.shape[1], job, "Use fewer.")

    solver = RidgeSolver(points, indptr, max_landmarks)
    scores = prototypes.score(points)
    probabilities = _prototype_probabilities(scores, prototypes.cosines(points))
    attribution = Attribution(solver, indptr, indicator, probabilities)
    targets = attribution.fit()
    held_out = _Outputs(
        attribution.cross_validate(),
        attribution.held_out_probabilities,
        solver.leave_one_out(scores),
    )
    terms = _logit_terms(held_out, probabilities, scores)
    scorer = Scorer(
        prototypes,
        solver.landmarks,
        code_coef=solver.solve(targets),
        probability_coef=solver.solve(probabilities),
        score_coef=solver.solve(scores),
        landmark_codes=targets[solver.landmark_rows, :-1] > 0.5,
        weights=_fit_logit_weights(terms[:n_rows], targets[:n_rows, :-1]),
    )
    documents = passage_documents(indptr)
    is_own = documents[:n_rows, None] == documents[solver.landmark_rows]
    of_coded = _Outputs(*(values[:n_rows] for values in held_out))
    return scorer, scorer.combine(coded.points, of_coded, is_own)


def log_closeness(
    cosines: np.ndarray, zero: np.ndarray | float = _EVEN_COSINE
) -> np.ndarray:
    """Return minus the log of the cosine distance, shifted to be 0 at `zero`."""
    return np.log((1 - zero + _MIN_DISTANCE) / (1 - cosines + _MIN_DISTANCE))


def prior_log_odds(cosines: np.ndarray) -> np.ndarray:
    """Return the log odds that a row has some code, from its highest cosine."""
    return _ODDS_POWER * log_closeness(cosines)


def any_code_probability(cosines: np.ndarray) -> np.ndarray:
    """Return the prior probability that each row has some code.

    `cosines` has the shape of `RowScores.cosines`.
    """
    return expit(prior_log_odds(cosines.max(axis=(1, 2))))


def _highest_by_code(
    cosines: np.ndarray, landmark_codes: np.ndarray, is_left_out: np.ndarray | None
) -> np.ndarray:
    """Find each row's highest cosine with a landmark of each code.

    `cosines` is landmarks by rows, and the result is rows by codes.
    """
    if is_left_out is not None:
        cosines[is_left_out.T] = 0
    return np.transpose(
        [cosines[own].max(axis=0, initial=0) for own in landmark_codes.T]
    )


def _prototype_probabilities(scores: np.ndarray, cosines: np.ndarray) -> np.ndarray:
    """Return each code's probability by the prototypes alone, then that of no code."""
    has_code = any_code_probability(cosines)
    probabilities = softmax(scores / _SCORE_TEMPERATURE, axis=1) * has_code[:, None]
    return np.c_[probabilities, 1 - has_code]


def _logit_terms(
    fitted: _Outputs, probabilities: np.ndarray, scores: np.ndarray
) -> np.ndarray:
    """Stack the fitted codes, and the residuals of the prototypes' two outputs."""
    residuals = probabilities - fitted.probabilities
    terms = fitted.codes[:, :-1], residuals[:, :-1], scores - fitted.scores
    return np.stack(terms, axis=2)


def _fit_logit_weights(terms: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Fit a softmax regression. A row with several codes has an equal part of each."""
    has_code = codes.max(axis=1) > 0.5
    parts = codes[has_code] / codes[has_code].sum(axis=1, keepdims=True)

    def loss(logits: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(logits, axis=1)
        return -np.vdot(parts, logs), np.exp(logs) - parts

    return fit_weights(terms[has_code], loss, _LOGIT_WEIGHTS)
