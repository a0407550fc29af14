"""Fitting the two scorers and their calibration, and choosing codes by the result."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from sktextsem._core.threads import row_ranges
from sktextsem.classification._codebook._calibration import (
    Calibration,
    Evidence,
    calibrate,
    gather_evidence,
)
from sktextsem.classification._codebook._encoding import Documents, passage_documents
from sktextsem.classification._codebook._scorer import (
    CodedRows,
    Definitions,
    RowScores,
    Scorer,
    fit_scorer,
)

# The regressions use at most this many coded documents, and passages of them. With 100
# codes, that needs about 3 GB.
MAX_CODED, MAX_CODED_PASSAGES = 25_000, 100_000
# The time of a fit grows with the square of the number of landmarks. Passages only add
# to the scores of whole documents, so they get fewer.
MAX_DOCUMENT_LANDMARKS, _MAX_PASSAGE_LANDMARKS = 4_000, 1_000
# The calibration has few weights, which this many documents determine well.
_MAX_CALIBRATION_DOCUMENTS = 3_000
# The threshold is estimated with this many extra correct predictions as a prior, which
# keeps it near 0.5 while few documents are coded.
_N_PRIOR_CODES = 20
# Documents are scored in blocks of about this many documents and passages.
BLOCK_ROWS = 4_000


class Scores(NamedTuple):
    """The model's predictions for some documents, before any threshold is applied.

    Attributes
    ----------
    probabilities : of each code for each document, followed by that of no code.
    passage_probabilities : of each code for each passage, before calibration.
    """

    probabilities: np.ndarray
    passage_probabilities: np.ndarray


@dataclass(frozen=True)
class CodeModel:
    """Everything that maps encoded documents to codes.

    Attributes
    ----------
    whole, passages : the scorers of whole documents, and of passages.
    calibration : turns their scores into probabilities.
    threshold : the probability from which a document gets a code besides its best one.
    """

    whole: Scorer
    passages: Scorer
    calibration: Calibration
    threshold: float

    def score(self, documents: Documents) -> Scores:
        """Score documents as if none of them had been coded."""
        n_codes, indptr = len(self.calibration.shrinkage), documents.indptr
        scores = Scores(
            np.empty((len(indptr) - 1, n_codes + 1), np.float32),
            np.empty((indptr[-1], n_codes), np.float32),
        )
        for start, stop in row_ranges(indptr, BLOCK_ROWS):
            block = documents.take(np.arange(start, stop))
            evidence, passages = _score_block(self.whole, self.passages, block)
            scores.probabilities[start:stop] = self.calibration.predict(evidence)
            rows = slice(indptr[start], indptr[stop])
            scores.passage_probabilities[rows] = passages.passage_probabilities()
        return scores


def fit_model(
    definitions: tuple[Definitions, Definitions],
    coded: Documents,
    indicator: np.ndarray,
    uncoded: Documents,
) -> tuple[CodeModel, Scores]:
    """Fit to the coded documents, whose codes `indicator` marks.

    `definitions` has those for whole documents, and those for passages. Also returns
    the scores of the coded documents, each without its own codes, followed by those of
    the `uncoded` ones.
    """
    one_row_each = np.arange(len(indicator) + 1)
    whole, whole_scores = fit_scorer(
        definitions[0],
        CodedRows(coded.whole, one_row_each, indicator),
        MAX_DOCUMENT_LANDMARKS,
    )
    passages, passage_scores = fit_scorer(
        definitions[1],
        CodedRows(coded.passages, coded.indptr, indicator),
        _MAX_PASSAGE_LANDMARKS,
    )
    evidence = gather_evidence(whole_scores, passage_scores, coded.indptr)
    uncoded_evidence, uncoded_passages = _score_block(whole, passages, uncoded)

    some = slice(_MAX_CALIBRATION_DOCUMENTS)
    calibration = calibrate(evidence.take(some), indicator[some], uncoded_evidence)
    held_out = calibration.predict(evidence)
    scores = Scores(
        np.r_[held_out, calibration.predict(uncoded_evidence)].astype(np.float32),
        np.r_[
            passage_scores.passage_probabilities(),
            uncoded_passages.passage_probabilities(),
        ],
    )
    threshold = _fit_threshold(held_out, indicator)
    return CodeModel(whole, passages, calibration, threshold), scores


def choose_codes(
    probabilities: np.ndarray, threshold: float, allow_none: np.ndarray | bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return each document's best code or -1, and an indicator of all its codes."""
    of_codes, of_none = probabilities[:, :-1], probabilities[:, -1]
    best, highest = of_codes.argmax(axis=1), of_codes.max(axis=1)
    has_code = (highest > 0) & ((of_none < 0.5) | np.logical_not(allow_none))
    indicator = (of_codes >= threshold) | (
        best[:, None] == np.arange(of_codes.shape[1])
    )
    return np.where(has_code, best, -1), indicator & has_code[:, None]


def attribute_codes(
    indicator: np.ndarray, probabilities: np.ndarray, indptr: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Find the passages that show each of the documents' codes.

    A passage has its likeliest code, if its document has that too. Each code of a
    document also goes to its likeliest passage, which can then have several.

    Returns a passage and a code for each such pair, in order. A passage without a code
    is listed with -1.
    """
    documents, best = passage_documents(indptr), probabilities.argmax(axis=1)
    rows = np.arange(len(best))
    has_code = np.zeros(probabilities.shape, bool)
    has_code[rows, best] = probabilities[rows, best] > 1 - probabilities.sum(axis=1)
    likeliest = (
        pd.DataFrame(probabilities).groupby(documents).idxmax().to_numpy(np.intp)
    )
    has_code[likeliest, np.arange(probabilities.shape[1])] = True
    has_code &= indicator[documents]
    passages, codes = np.nonzero(np.c_[~has_code.any(axis=1), has_code])
    return passages, codes - 1


def _score_block(
    whole: Scorer, passages: Scorer, documents: Documents
) -> tuple[Evidence, RowScores]:
    passage_scores = passages.score(documents.passages)
    whole_scores = whole.score(documents.whole)
    evidence = gather_evidence(whole_scores, passage_scores, documents.indptr)
    return evidence, passage_scores


def _fit_threshold(probabilities: np.ndarray, indicator: np.ndarray) -> float:
    """Return half of the micro F1, which is the threshold that maximises it.

    That holds for calibrated probabilities (Lipton et al., 2014).
    """
    predicted = choose_codes(probabilities, 0.5, allow_none=True)[1]
    n_both = np.count_nonzero(predicted & indicator) + _N_PRIOR_CODES
    return float(n_both / (predicted.sum() + indicator.sum() + 2 * _N_PRIOR_CODES))
