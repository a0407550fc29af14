"""Turning texts into `Documents`, with transformers that were fitted on a corpus."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator

from sktextsem._core.documents import MAX_CHARACTERS, is_blank
from sktextsem._core.hashing import digest_rows
from sktextsem._core.meta import fit_transformed
from sktextsem._core.parameters import Seed
from sktextsem._core.privacy import MIN_TEXTS, distinct_rows
from sktextsem._core.warnings import capture_warnings, warn
from sktextsem._core.weights import sublinear_tfidf
from sktextsem.classification._codebook._codes import Codebook
from sktextsem.classification._codebook._encoding import (
    Documents,
    Split,
    embed_codebook,
    split_into_passages,
)
from sktextsem.classification._codebook._scorer import Definitions, define_codes
from sktextsem.classification._codebook._smoothing import CorpusSample, sample_corpus
from sktextsem.cluster import Vectors
from sktextsem.encoders import choose_encoder, make_encoder, unit_embeddings
from sktextsem.text import (
    WordCounter,
    apply_cleaner,
    default_counter,
    detect_language_code,
    find_non_answers,
    fit_cleaner,
)

#: A fit encodes this many distinct documents, those with the lowest hashes, and any
#: others that are coded. That is enough to learn from, and bounds the memory.
MAX_DOCUMENTS = 20_000


@dataclass(frozen=True)
class CorpusState:
    """What was learned from the corpus alone.

    Attributes
    ----------
    language : the ISO 639-1 code of the language used for splitting sentences.
    idf : the inverse document frequency of each of the vectorizer's terms.
    whole, passages : the samples of whole documents, and of passages.
    """

    language: str
    idf: np.ndarray
    whole: CorpusSample
    passages: CorpusSample


class Featurizer(NamedTuple):
    """Fitted transformers, and documents that need not be encoded again.

    Attributes
    ----------
    cleaner, encoder, vectorizer : the transformers. There is no vectorizer if no word
        is in `MIN_TEXTS` distinct documents.
    corpus : what else was learned from the corpus.
    known : the documents that a fit encoded, or None after unpickling.
    n_jobs : the number of threads for finding neighbours.
    """

    cleaner: BaseEstimator | None
    encoder: BaseEstimator
    vectorizer: WordCounter | None
    corpus: CorpusState
    known: Documents | None
    n_jobs: int | None

    def transform(self, texts: list[str]) -> tuple[Documents, np.ndarray]:
        """Encode the distinct texts. Also return each text's row, or -1 if blank."""
        digests = digest_rows(texts)
        distinct, first = np.unique(digests, return_index=True)
        found = np.full(len(distinct), -1)
        if self.known is not None:
            found = self.known.find(distinct)
        new = [texts[row] for row in first[found < 0]]
        cleaned = _shorten(apply_cleaner(self.cleaner, new)) if new else []
        split = split_into_passages(distinct[found < 0], cleaned, self.corpus.language)
        documents = self.make_documents(split, *split.embed(self.encode, self.encode))
        if self.known is not None:
            documents = self.known.take(found[found >= 0]).append(documents)
        return documents, documents.find(digests)

    def encode(self, texts: list[str]) -> np.ndarray:
        """Embed texts as they are."""
        if not texts:
            return self.corpus.whole.embeddings[:0]
        return unit_embeddings(self.encoder.transform(texts))

    def encode_phrases(self, phrases: list[str]) -> np.ndarray:
        """Embed names or examples, without warnings that are meant for documents."""
        with capture_warnings():
            return self.encode(phrases)

    def define(self, codebook: Codebook) -> tuple[Definitions, Definitions]:
        """Adapt a codebook to the corpus's documents, and to its passages."""
        phrases = Vectors(
            embed_codebook(codebook, self.encode_phrases),
            self._tfidf([*codebook.definitions, *codebook.examples]),
        )
        codes = np.r_[np.arange(len(codebook.codes)), codebook.example_codes]
        return (
            define_codes(self.corpus.whole, phrases, codes, self.n_jobs),
            define_codes(self.corpus.passages, phrases, codes, self.n_jobs),
        )

    def make_documents(
        self, split: Split, whole: np.ndarray, passages: np.ndarray
    ) -> Documents:
        """Add the other features to the embeddings of split documents."""
        of_whole = Vectors(whole, self._tfidf(split.texts))
        of_passages = Vectors(passages, self._tfidf(split.passage_texts()))
        return Documents(
            digests=split.digests,
            keys=split.copy_keys(),
            n_passages=np.diff(split.indptr),
            is_non_answer=find_non_answers(split.texts),
            whole=self.corpus.whole.smooth(of_whole, self.n_jobs),
            passages=self.corpus.passages.smooth(of_passages, self.n_jobs),
            spans=split.spans,
        )

    def _tfidf(self, texts: list[str]) -> sp.csr_matrix:
        if self.vectorizer is None or not texts:
            return sp.csr_matrix((len(texts), len(self.corpus.idf)), dtype=np.float32)
        with capture_warnings():  # texts without a known word still have their meaning
            counts = sp.csr_matrix(self.vectorizer.transform(texts), dtype=np.float32)
        return sublinear_tfidf(counts, self.corpus.idf)


def fit_featurizer(
    texts: list[str],
    cleaner: str | BaseEstimator | None,
    encoder: str | BaseEstimator | None,
    n_jobs: int | None,
    random_state: Seed,
    verbose: bool,
) -> Featurizer:
    """Fit the transformers on a corpus, and encode up to `MAX_DOCUMENTS` of it."""
    fitted_cleaner, cleaned = fit_cleaner(cleaner, texts, random_state)
    digests, first = np.unique(digest_rows(texts), return_index=True)
    cleaned = _shorten([cleaned[row] for row in first[:MAX_DOCUMENTS]])
    if all(map(is_blank, cleaned)):
        raise ValueError("Every document in X is blank, so there is nothing to code.")
    language = detect_language_code(cleaned)
    split = split_into_passages(digests[:MAX_DOCUMENTS], cleaned, language)

    model = choose_encoder(encoder, split.texts, verbose)
    fitted_encoder = make_encoder(model, n_jobs, random_state, verbose)
    # Fit the encoder on whole documents only. If passages were included, an encoder
    # that counts words would see every word twice, which would defeat its `min_df`.
    whole, passages = split.embed(
        lambda X: unit_embeddings(fit_transformed(fitted_encoder, X)),
        lambda X: unit_embeddings(fitted_encoder.transform(X)),
    )
    vectorizer, idf = _fit_vectorizer(split.texts, n_jobs)
    corpus = CorpusState(
        language, idf, sample_corpus(whole, n_jobs), sample_corpus(passages, n_jobs)
    )
    featurizer = Featurizer(
        fitted_cleaner, fitted_encoder, vectorizer, corpus, None, n_jobs
    )
    return featurizer._replace(known=featurizer.make_documents(split, whole, passages))


def _fit_vectorizer(
    texts: list[str], n_jobs: int | None
) -> tuple[WordCounter | None, np.ndarray]:
    """Learn the terms that may be stored, and their inverse document frequencies."""
    distinct = [texts[row] for row in distinct_rows(texts)]
    counter = default_counter(distinct).set_params(min_df=MIN_TEXTS, n_jobs=n_jobs)
    try:
        with capture_warnings():
            n_texts = counter.fit_transform(distinct).getnnz(axis=0)
    except ValueError as error:
        if "vocabulary is empty" not in str(error):
            raise
        return None, np.zeros(0, np.float32)
    return counter, (1 + np.log(len(distinct) / n_texts.clip(1))).astype(np.float32)


def _shorten(texts: list[str]) -> list[str]:
    if n_long := sum(len(text) > MAX_CHARACTERS for text in texts):
        warn(
            f"Only the first {MAX_CHARACTERS:,} characters of a document are used, "
            f"and X has {n_long:,} longer ones. Split them if the rest matters."
        )
    return [text[:MAX_CHARACTERS] for text in texts]
