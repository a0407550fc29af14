"""The scorer of whole documents as a classifier of embeddings, for ThemeModel."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from sklearn.utils import gen_batches

from sktextsem.classification._codebook._model import (
    BLOCK_ROWS,
    MAX_CODED,
    MAX_DOCUMENT_LANDMARKS,
)
from sktextsem.classification._codebook._scorer import (
    CodedRows,
    Scorer,
    any_code_probability,
    define_codes,
    fit_scorer,
)
from sktextsem.classification._codebook._smoothing import CorpusSample, sample_corpus
from sktextsem.cluster import Vectors


@dataclass(frozen=True)
class SingleLabelClassifier:
    """Gives each embedding one of some classes, which are numbered from 0."""

    sample: CorpusSample
    scorer: Scorer

    def predict(
        self, vectors: Vectors, n_jobs: int | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the likeliest class of each row, and whether it is over 50% likely."""
        classes = np.empty(len(vectors.embeddings), np.intp)
        is_sure = np.empty(len(classes), bool)
        for rows in gen_batches(len(classes), BLOCK_ROWS):
            scores = self.scorer.score(self.sample.smooth(vectors.take(rows), n_jobs))
            classes[rows] = scores.log_probabilities.argmax(axis=1)
            highest = np.exp(scores.log_probabilities.max(axis=1))
            is_sure[rows] = any_code_probability(scores.cosines) * highest > 0.5
        return classes, is_sure


def fit_single_label(
    vectors: Vectors, classes: np.ndarray, names: np.ndarray, n_jobs: int | None
) -> SingleLabelClassifier:
    """Fit to rows in random order, each with a class or -1 if it has not been read.

    `names` has an embedding of each class's name.
    """
    sample = sample_corpus(vectors.embeddings, n_jobs)
    rows = np.flatnonzero(classes >= 0)[:MAX_CODED]
    coded = CodedRows(
        sample.smooth(vectors.take(rows), n_jobs),
        np.arange(len(rows) + 1),
        classes[rows, None] == np.arange(len(names)),
    )
    no_words = sp.csr_matrix(
        (len(names), coded.points.tfidf.shape[1]), dtype=np.float32
    )
    definitions = define_codes(
        sample, Vectors(names, no_words), np.arange(len(names)), n_jobs
    )
    scorer, _ = fit_scorer(definitions, coded, MAX_DOCUMENT_LANDMARKS)
    return SingleLabelClassifier(sample, scorer)
