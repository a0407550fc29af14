"""The fitted state of a CodebookClassifier: its model, and the given codes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from sktextsem._core.groups import indicator_matrix
from sktextsem.classification._codebook._codes import Codebook, Coding
from sktextsem.classification._codebook._encoding import Documents
from sktextsem.classification._codebook._model import (
    MAX_CODED,
    MAX_CODED_PASSAGES,
    CodeModel,
    attribute_codes,
    choose_codes,
    fit_model,
)
from sktextsem.classification._codebook._reading import CorpusState
from sktextsem.classification._codebook._scorer import Definitions
from sktextsem.text import find_non_answers

# A fit also scores uncoded documents up to these numbers, for the share of documents
# that have no code, and for the words of each code.
_MAX_UNCODED, _MAX_UNCODED_PASSAGES = 2_000, 5_000


class Answers(NamedTuple):
    """The codes of some documents.

    Attributes
    ----------
    best : the position of each document's best code, or -1.
    indicator, probabilities : arrays of documents by codes.
    is_blank : marks the documents that do not count towards shares.
    """

    best: np.ndarray
    indicator: np.ndarray
    probabilities: np.ndarray
    is_blank: np.ndarray

    def take(self, rows: np.ndarray) -> "Answers":
        """Select documents. The row -1 stands for a blank one."""
        one_more_row = (0, 1), (0, 0)
        return Answers(
            np.append(self.best, -1)[rows],
            np.pad(self.indicator, one_more_row)[rows],
            np.pad(self.probabilities, one_more_row)[rows],
            np.append(self.is_blank, True)[rows],
        )


@dataclass(frozen=True)
class CodedDocuments:
    """The distinct documents that the user has coded.

    Attributes
    ----------
    digests : their hashes.
    indicator : their codes.
    held_out : their `Scores.probabilities`, from fits that did not see those codes.
    """

    digests: np.ndarray
    indicator: sp.csr_matrix
    held_out: np.ndarray

    def find(self, digests: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the positions of the `digests` that are here, and their rows here."""
        rows = pd.Index(self.digests).get_indexer(digests)
        return np.flatnonzero(rows >= 0), rows[rows >= 0]


@dataclass(frozen=True)
class CodeWords:
    """The words that some passages have, and the code of each or -1."""

    has_word: sp.csr_matrix
    codes: np.ndarray


@dataclass(frozen=True)
class CodebookState:
    """Everything that a CodebookClassifier has learned, except its transformers.

    Attributes
    ----------
    corpus, model, coded, words : see their classes.
    codes_non_answers : whether the codebook has a place for answers such as "don't
        know". If not, they get no code and do not count towards shares.
    """

    corpus: CorpusState
    model: CodeModel
    coded: CodedDocuments
    words: CodeWords
    codes_non_answers: bool

    def answer(
        self,
        documents: Documents,
        probabilities: np.ndarray,
        allow_none: bool,
        held_out: bool = False,
    ) -> Answers:
        """Choose codes, from the `Scores.probabilities` of the documents.

        A document that the user has coded gets those codes. With `held_out`, it gets
        what a fit without it would give.
        """
        probabilities, (coded, rows) = (
            probabilities.copy(),
            self.coded.find(documents.digests),
        )
        probabilities[coded] = self.coded.held_out[rows]
        is_blank = documents.is_non_answer & (not self.codes_non_answers)
        probabilities[is_blank] = 0
        best, indicator = choose_codes(probabilities, self.model.threshold, allow_none)
        of_codes = probabilities[:, :-1]
        if not held_out:
            given = self.coded.indicator[rows].toarray()
            likeliest = np.where(given, of_codes[coded], -1).argmax(axis=1)
            is_kept = given.any(axis=1) | allow_none
            best[coded[is_kept]] = np.where(given.any(axis=1), likeliest, -1)[is_kept]
            indicator[coded[is_kept]], of_codes[coded] = given[is_kept], given
        return Answers(best, indicator, of_codes, is_blank)


def fit_state(
    corpus: CorpusState,
    documents: Documents,
    definitions: tuple[Definitions, Definitions],
    codebook: Codebook,
    coded: Documents,
    coding: Coding,
) -> CodebookState:
    """Fit to the `coded` documents, and to the others among `documents`.

    The rows of `coding` are rows of `coded`, or -1 for a blank document.
    """
    indicator = _merge_copies(coding, len(coded.digests))
    phrases = [*map(str, codebook.codes), *codebook.examples]
    codes_non_answers = bool(
        indicator[coded.is_non_answer].any()
        or find_non_answers([p for p in phrases if any(map(str.isalpha, p))]).any()
    )

    def select(
        among: Documents, is_wanted: np.ndarray | bool, *limits: int
    ) -> np.ndarray:
        is_wanted = is_wanted & (codes_non_answers | ~among.is_non_answer)
        return _first_by_hash(among, is_wanted, *limits)

    trained = select(coded, True, MAX_CODED, MAX_CODED_PASSAGES)
    is_uncoded = coded.find(documents.digests) < 0
    uncoded = documents.take(
        select(documents, is_uncoded, _MAX_UNCODED, _MAX_UNCODED_PASSAGES)
    )
    training = coded.take(trained)
    model, scores = fit_model(definitions, training, indicator[trained], uncoded)

    held_out = np.empty((len(indicator), indicator.shape[1] + 1), np.float32)
    held_out[trained] = scores.probabilities[: len(trained)]
    others = np.setdiff1d(np.arange(len(indicator)), trained)
    held_out[others] = model.score(coded.take(others)).probabilities
    given = CodedDocuments(coded.digests, sp.csr_matrix(indicator), held_out)

    scored = training.append(uncoded)
    found = choose_codes(scores.probabilities[len(trained) :], model.threshold, True)[1]
    passages, codes = attribute_codes(
        np.r_[indicator[trained], found], scores.passage_probabilities, scored.indptr
    )
    words = CodeWords(scored.passages.tfidf[passages] > 0, codes)
    return CodebookState(corpus, model, given, words, codes_non_answers)


def _merge_copies(coding: Coding, n_documents: int) -> np.ndarray:
    """Give each distinct document the codes that its copies have most often."""
    copies = indicator_matrix(coding.rows, n_documents)
    votes = (copies @ coding.indicator).toarray()
    votes_for_none = copies @ (coding.indicator.getnnz(axis=1) == 0)
    most = np.maximum(votes.max(axis=1), votes_for_none)
    return 2 * votes > most[:, None]


def _first_by_hash(
    documents: Documents, is_wanted: np.ndarray, max_documents: int, max_passages: int
) -> np.ndarray:
    """Sample the marked documents, whatever their order, within two limits."""
    order = np.argsort(documents.digests)
    rows = order[is_wanted[order]][:max_documents]
    return rows[np.cumsum(documents.n_passages[rows]) <= max_passages]
