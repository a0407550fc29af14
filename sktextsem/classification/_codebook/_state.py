"""The fitted state of a CodebookClassifier: its model, and the given codes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from sktextsem._core.groups import count_pairs, indicator_matrix
from sktextsem._core.warnings import warn
from sktextsem.classification._codebook._codes import Codebook
from sktextsem.classification._codebook._coding import Coding
from sktextsem.classification._codebook._encoding import Documents, passage_documents
from sktextsem.classification._codebook._featurizer import CorpusState
from sktextsem.classification._codebook._model import (
    MAX_CODED,
    MAX_CODED_PASSAGES,
    CodeModel,
    Scores,
    attribute_codes,
    choose_codes,
    fit_model,
)
from sktextsem.classification._codebook._scorer import Definitions

# A fit also scores at most this many uncoded documents and passages. They are used to
# estimate the share of documents without a code, and to find each code's words.
_MAX_UNCODED, _MAX_UNCODED_PASSAGES = 2_000, 5_000
# For the warning about a code that seems to have been added after the coding. A passage
# mentions its best code if its cosine with the name reaches the first number. The
# warning needs at least this number, and this share, of the coded documents to mention
# a code that none of them was given.
_MENTION_COSINE, _MIN_MENTIONS, _MIN_MENTION_SHARE = 0.15, 5, 0.05


class Predictions(NamedTuple):
    """The codes of some documents.

    Attributes
    ----------
    best : the position of each document's best code, or -1.
    indicator, probabilities : arrays of documents by codes.
    is_blank, is_non_answer : mark the empty documents, and those such as "N/A".
    """

    best: np.ndarray
    indicator: np.ndarray
    probabilities: np.ndarray
    is_blank: np.ndarray
    is_non_answer: np.ndarray

    def take(self, rows: np.ndarray) -> "Predictions":
        """Select documents. The row -1 stands for a blank one."""
        one_more_row = (0, 1), (0, 0)
        return Predictions(
            np.append(self.best, -1)[rows],
            np.pad(self.indicator, one_more_row)[rows],
            np.pad(self.probabilities, one_more_row)[rows],
            np.append(self.is_blank, True)[rows],
            np.append(self.is_non_answer, False)[rows],
        )


@dataclass(frozen=True)
class CodedDocuments:
    """The documents that the user has coded, without copies.

    Attributes
    ----------
    keys : their `Documents.keys`.
    indicator : their codes.
    held_out : their `Scores.probabilities`, from fits that did not see those codes.
    """

    keys: np.ndarray
    indicator: sp.csr_matrix
    held_out: np.ndarray

    def find(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the positions of the `keys` that are here, and their rows here."""
        rows = pd.Index(self.keys).get_indexer(keys)
        return np.flatnonzero(rows >= 0), rows[rows >= 0]


@dataclass(frozen=True)
class CodeWords:
    """The words that some passages have, and the code of each or -1."""

    has_word: sp.csr_matrix
    codes: np.ndarray


@dataclass(frozen=True)
class CodebookState:
    """The fitted state of a CodebookClassifier, without cleaner, encoder or counter.

    Attributes
    ----------
    corpus, model, coded, words : see their classes.
    is_for_non_answers : marks the codes that a text such as "N/A" may get: those that
        mean a non-answer themselves, and those that the user has given to one.
    """

    corpus: CorpusState
    model: CodeModel
    coded: CodedDocuments
    words: CodeWords
    is_for_non_answers: np.ndarray

    def score(self, documents: Documents) -> Scores:
        """Score documents. A coded one is scored as if it had not been coded."""
        scores = self.model.score(documents)
        positions, rows = self.coded.find(documents.keys)
        scores.probabilities[positions] = self.coded.held_out[rows]
        return scores

    def choose(
        self, documents: Documents, probabilities: np.ndarray, allow_none: bool
    ) -> Predictions:
        """Choose the codes of documents from their `Scores.probabilities` alone."""
        is_non_answer, probabilities = documents.is_non_answer, probabilities.copy()
        probabilities[is_non_answer, :-1] *= self.is_for_non_answers
        probabilities[is_non_answer, -1] = 1 - probabilities[is_non_answer, :-1].max(1)
        best, indicator = choose_codes(
            probabilities, self.model.threshold, allow_none | is_non_answer
        )
        is_blank = np.zeros(len(best), bool)
        return Predictions(
            best, indicator, probabilities[:, :-1], is_blank, is_non_answer
        )

    def predict(
        self, documents: Documents, scores: Scores, allow_none: bool
    ) -> Predictions:
        """Choose the codes of documents. A coded one keeps those that it was given."""
        found = self.choose(documents, scores.probabilities, allow_none)
        positions, rows = self.coded.find(documents.keys)
        given = self.coded.indicator[rows].toarray()
        likeliest = np.where(given, found.probabilities[positions], -1).argmax(axis=1)
        found.best[positions] = np.where(given.any(axis=1), likeliest, -1)
        found.indicator[positions] = found.probabilities[positions] = given
        return found


def fit_state(
    corpus: CorpusState,
    documents: Documents,
    definitions: tuple[Definitions, Definitions],
    codebook: Codebook,
    coded: Documents,
    coding: Coding,
) -> CodebookState:
    """Fit to the `coded` documents, and to the others among `documents`.

    `coded` has no copies. The rows of `coding` are its rows, or -1 for a blank
    document.
    """
    indicator = _merge_copies(coding, len(coded.keys))
    says_something = ~coded.is_non_answer | indicator.any(axis=1)
    trained = _first_by_hash(coded, says_something, MAX_CODED, MAX_CODED_PASSAGES)
    training = coded.take(trained)
    is_uncoded = ~np.isin(documents.keys, coded.keys) & ~documents.is_non_answer
    sample = _first_by_hash(documents, is_uncoded, _MAX_UNCODED, _MAX_UNCODED_PASSAGES)
    uncoded = documents.take(sample)
    _warn_of_overlooked_codes(codebook, definitions[1], training, indicator[trained])
    model, scores = fit_model(definitions, training, indicator[trained], uncoded)

    held_out = np.empty((len(indicator), indicator.shape[1] + 1), np.float32)
    held_out[trained], of_uncoded = np.split(scores.probabilities, [len(trained)])
    others = np.setdiff1d(np.arange(len(indicator)), trained)
    held_out[others] = model.score(coded.take(others)).probabilities

    scored = training.append(uncoded)
    _, found = choose_codes(of_uncoded, model.threshold, allow_none=True)
    passages, codes = attribute_codes(
        np.r_[indicator[trained], found], scores.passage_probabilities, scored.indptr
    )
    return CodebookState(
        corpus,
        model,
        CodedDocuments(coded.keys, sp.csr_matrix(indicator), held_out),
        CodeWords(scored.passages.tfidf[passages] > 0, codes),
        codebook.is_non_answer | indicator[coded.is_non_answer].any(axis=0),
    )


def measure_agreement(
    state: CodebookState, coded: Documents, coding: Coding, allow_none: bool
) -> pd.DataFrame:
    """Compare the codes that were given with held-out predictions.

    A measure whose denominator is 0 is NaN.
    """
    found = state.choose(coded, state.coded.held_out, allow_none).take(coding.rows)
    given = coding.indicator[~found.is_blank]
    predicted = sp.csr_matrix(found.indicator[~found.is_blank])
    n_given, n_predicted, n_both = (
        pd.Series(matrix.getnnz(axis=0), dtype=np.int64)
        for matrix in (given, predicted, given.multiply(predicted))
    )
    return pd.DataFrame(
        {
            "precision": n_both / n_predicted,
            "recall": n_both / n_given,
            "f1": 2 * n_both / (n_given + n_predicted),
            "support": n_given,
        }
    )


def _warn_of_overlooked_codes(
    codebook: Codebook,
    definitions: Definitions,
    coded: Documents,
    indicator: np.ndarray,
) -> None:
    """Warn of a code that many coded documents seem to have, but none was given."""
    prototypes, documents = definitions.prototypes, passage_documents(coded.indptr)
    best = prototypes.score(coded.passages).argmax(axis=1)
    cosines = prototypes.cosines(coded.passages)[np.arange(len(best)), best, 0]
    best[cosines < _MENTION_COSINE] = -1
    n_mentions = count_pairs(documents, best, indicator.shape).getnnz(axis=0)
    n_mentions[indicator.any(axis=0)] = 0
    if n_mentions.max() >= max(_MIN_MENTIONS, _MIN_MENTION_SHARE * len(indicator)):
        warn(
            f"No text is coded {codebook.codes[n_mentions.argmax()]!r}, although "
            f"{n_mentions.max()} coded texts seem to mention it. The model learns "
            "from them not to give that code. If it was added after they were coded, "
            "check them again."
        )


def _merge_copies(coding: Coding, n_documents: int) -> np.ndarray:
    """Give a document each code that half of its copies have, or else the commonest."""
    copies = indicator_matrix(coding.rows, n_documents)
    votes = (copies @ coding.indicator).toarray()
    votes_for_none = copies @ (coding.indicator.getnnz(axis=1) == 0)
    most = np.maximum(votes.max(axis=1), votes_for_none)
    return votes >= np.minimum(copies.getnnz(axis=1) / 2, most)[:, None]


def _first_by_hash(
    documents: Documents, is_wanted: np.ndarray, max_documents: int, max_passages: int
) -> np.ndarray:
    """Sample the marked documents, whatever their order, within two limits."""
    order = np.argsort(documents.digests)
    rows = order[is_wanted[order]][:max_documents]
    return rows[np.cumsum(documents.n_passages[rows]) <= max_passages]
