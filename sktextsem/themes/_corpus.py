"""What a ThemeModel keeps of its documents: hashes, embeddings and word counts.

No text is stored. `_batch` defines documents, passages and rows. Near-copies, which
differ only in fields such as numbers and dates, are separate rows with one embedding,
so that the clustering counts them as copies of one text.
"""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.base import BaseEstimator, clone

from sktextsem._core.hashing import digest_rows, group_duplicates
from sktextsem._core.matrices import check_matrix
from sktextsem._core.meta import fit_transformed
from sktextsem._core.privacy import (
    MIN_TEXTS,
    has_digit,
    no_rare_terms,
    track_rare_terms,
)
from sktextsem._core.templates import digest_templates
from sktextsem._core.warnings import capture_warnings, warn
from sktextsem._core.weights import sublinear_tfidf
from sktextsem.cluster import Vectors
from sktextsem.text import restore_axes
from sktextsem.themes._batch import Batch, DocumentRows, ReadingRules

# How WordCounter and scikit-learn's vectorizers report that they have no terms to keep.
_EMPTY_VOCABULARY = re.compile(
    "vocabulary is empty|empty vocabulary|no terms remain|max_df corresponds to <"
)


@dataclass(frozen=True)
class Corpus:
    """All the documents that a model has been fitted on.

    Attributes
    ----------
    rules : how documents are read.
    documents : the rows of each document, in order of arrival.
    digests : the hash of each row's text.
    templates : the same hash with the text's fields masked, or 0 if it has none.
    embeddings : each row's embedding, of unit length, without the `removed_axes`.
    removed_axes : the directions of opinions, and of the item that is reviewed. They
        are removed so that themes of passages are subjects. A model of whole texts has
        none.
    axis_coordinates : each row's coordinates on those axes.
    counts : each row's counts of the terms in `vocabulary`.
    vocabulary : the fitted vectorizer's terms, followed by those of later batches.
    idf : the weights of the fitted vectorizer's terms. Rows are compared by those only.
    hides_rare_terms : whether the vectorizer is the default one, so that a later term
        is stored only once `MIN_TEXTS` distinct texts have had it.
    rare_terms : hashes of the terms that have not got there yet.
    """

    rules: ReadingRules
    documents: DocumentRows
    digests: np.ndarray
    templates: np.ndarray
    embeddings: np.ndarray
    removed_axes: np.ndarray
    axis_coordinates: np.ndarray
    counts: sp.csr_matrix
    vocabulary: np.ndarray
    idf: np.ndarray
    hides_rare_terms: bool
    rare_terms: np.ndarray

    @property
    def n_rows(self) -> int:
        return len(self.digests)

    def count_copies(self) -> np.ndarray:
        """Count the documents that each row occurs in.

        A text that was added by ``assign`` is in no document, and gets a count of 1.
        """
        rows = np.arange(self.n_rows)
        return np.maximum(self.documents.count_documents(rows, self.n_rows), 1)

    def has_near_copy(self, texts: list[str]) -> np.ndarray:
        """Mark the texts that may have been given another text's embedding."""
        templates = digest_templates(texts)
        n_rows = (
            pd.Series(self.templates).value_counts().reindex(templates, fill_value=0)
        )
        is_known = np.isin(digest_rows(texts), self.digests)
        return (templates != 0) & (n_rows.to_numpy() > is_known)

    def full_embeddings(self) -> np.ndarray:
        """Return the embeddings with their parts along `removed_axes` restored."""
        return restore_axes(self.embeddings, self.axis_coordinates, self.removed_axes)

    def vectors(self, rows: np.ndarray | slice = slice(None)) -> Vectors:
        """Return the embeddings and tf-idf vectors of some rows, by default of all."""
        return Vectors(self.embeddings[rows], self.tfidf(self.counts[rows]))

    def tfidf(self, counts: sp.csr_matrix) -> sp.csr_matrix:
        """Convert counts to sublinear tf-idf vectors of unit length."""
        return sublinear_tfidf(counts[:, : len(self.idf)], self.idf)


def share_embeddings(batch: Batch, source: Batch | Corpus) -> None:
    """Make near-copies share an embedding, by changing the batch's in place.

    A row of the batch takes the embedding of the first row of `source` that has the
    same template. Rows without such a match keep their own.
    """
    templates, first = np.unique(source.templates, return_index=True)
    found = pd.Index(templates).get_indexer(batch.templates)
    rows = np.flatnonzero((found >= 0) & (batch.templates != 0))
    batch.embeddings[rows] = source.embeddings[first[found[rows]]]


def build_corpus(
    batch: Batch,
    rules: ReadingRules,
    vectorizer: BaseEstimator,
    removed_axes: np.ndarray,
    *,
    hides_rare_terms: bool,
) -> Corpus:
    """Fit the vectorizer on the first batch, and make a corpus of that batch."""
    batch = batch.project_out(removed_axes)
    share_embeddings(batch, batch)
    counts, vocabulary, n_texts = _fit_and_count(vectorizer, batch)
    idf = 1 + np.log(len(batch.texts) / np.maximum(n_texts, 1))
    # A term of only one text links it to no other, and would just shorten its vector.
    idf *= n_texts > 1
    return Corpus(
        rules=rules,
        documents=batch.documents,
        digests=batch.digests,
        templates=batch.templates,
        embeddings=batch.embeddings,
        removed_axes=removed_axes,
        axis_coordinates=batch.axis_coordinates,
        counts=counts,
        vocabulary=vocabulary,
        idf=idf.astype(np.float32),
        hides_rare_terms=hides_rare_terms,
        rare_terms=no_rare_terms(),
    )


def extend_corpus(
    corpus: Corpus, batch: Batch, vectorizer: BaseEstimator, *, adds_terms: bool = True
) -> Corpus:
    """Append a later batch, and by default add its new terms to the vocabulary."""
    documents = corpus.documents.append(batch.documents)
    if not batch.texts:
        return replace(corpus, documents=documents)
    share_embeddings(batch, batch)
    counts = sp.csr_matrix((len(batch.texts), 0), dtype=np.float32)
    terms, rare_terms = np.zeros(0, object), corpus.rare_terms
    if adds_terms:
        counts, terms, rare_terms = _count_later_terms(corpus, vectorizer, batch)
    n_fitted = len(corpus.idf)
    later = pd.Index(
        pd.unique(np.r_[corpus.vocabulary[n_fitted:], terms]), dtype=object
    )
    cells = counts.tocoo()
    positions = cells.row, later.get_indexer(terms)[cells.col]
    later_counts = sp.csr_matrix(
        (cells.data, positions), (len(batch.texts), len(later))
    )
    fitted_counts = count_fitted_terms(corpus, vectorizer, batch.texts)[:, :n_fitted]
    counts = sp.hstack([fitted_counts, later_counts], "csr")
    return replace(
        corpus,
        documents=documents,
        digests=np.r_[corpus.digests, batch.digests],
        templates=np.r_[corpus.templates, batch.templates],
        embeddings=np.vstack([corpus.embeddings, batch.embeddings]),
        axis_coordinates=np.vstack([corpus.axis_coordinates, batch.axis_coordinates]),
        counts=sp.vstack([_pad_columns(corpus.counts, counts.shape[1]), counts], "csr"),
        vocabulary=np.r_[corpus.vocabulary[:n_fitted], later.to_numpy(object)],
        rare_terms=rare_terms,
    )


def count_fitted_terms(
    corpus: Corpus, vectorizer: BaseEstimator, texts: list[str]
) -> sp.csr_matrix:
    """Count the fitted vectorizer's terms. The columns of later terms are empty."""
    n_terms = len(corpus.vocabulary)
    if not (len(corpus.idf) and texts):
        return sp.csr_matrix((len(texts), n_terms), dtype=np.float32)
    return _pad_columns(_check_counts(vectorizer.transform(texts)), n_terms)


def _count_later_terms(
    corpus: Corpus, vectorizer: BaseEstimator, batch: Batch
) -> tuple[sp.csr_matrix, np.ndarray, np.ndarray]:
    """Count the terms that the fitted vectorizer lacks and that may be stored.

    Returns the counts, the terms, and the corpus's next `rare_terms`.
    """
    counter, rare_terms = clone(vectorizer), corpus.rare_terms
    if corpus.hides_rare_terms:
        counter.set_params(min_df=1)
    with capture_warnings():  # the first fit has given them already
        counts, terms, n_texts = _fit_and_count(counter, batch)
        # A term is new if the fitted vectorizer finds nothing in it. That also rules
        # out other forms of a fitted word, and phrases that would count it twice.
        fitted = count_fitted_terms(corpus, vectorizer, terms.tolist())
    is_kept = fitted.getnnz(axis=1) == 0
    if corpus.hides_rare_terms:
        is_stored = pd.Index(terms).isin(corpus.vocabulary[len(corpus.idf) :])
        is_rare = is_kept & (n_texts < MIN_TEXTS) & ~is_stored
        hashes, uses = digest_rows(terms), counts.tocoo()
        is_tracked = (is_rare & ~has_digit(terms))[uses.col]
        common, rare_terms = track_rare_terms(
            rare_terms,
            hashes[uses.col[is_tracked]],
            batch.digest_sources()[uses.row[is_tracked]],
        )
        is_kept &= ~is_rare | np.isin(hashes, common)
    return counts[:, np.flatnonzero(is_kept)], terms[is_kept], rare_terms


def _fit_and_count(
    vectorizer: BaseEstimator, batch: Batch
) -> tuple[sp.csr_matrix, np.ndarray, np.ndarray]:
    """Fit a vectorizer, and count the terms of a batch's new rows.

    It is fitted on documents that differ in more than case and punctuation, so that
    neither such variants nor the passages of one document help a term past ``min_df``.
    Returns the counts, the terms, of which there may be none, and the number of those
    distinct documents that have each term.
    """
    texts, rows = batch.texts, group_duplicates(batch.digest_sources())[0]
    documents = [batch.passages.document_texts[i] for i in batch.sources[rows]]
    try:
        counts = _check_counts(fit_transformed(vectorizer, documents))
    except ValueError as error:
        if not _EMPTY_VOCABULARY.search(str(error)):
            raise
        warn(
            "The themes are based on meaning alone, and have no words. By default a "
            f"word must occur in {MIN_TEXTS} distinct texts. The vectorizer says: "
            f"{error}"
        )
        counts = sp.csr_matrix((len(texts), 0), dtype=np.float32)
        return counts, np.zeros(0, object), np.zeros(0, int)
    terms = np.asarray(vectorizer.get_feature_names_out(), dtype=object)
    n_texts = counts.getnnz(axis=0)
    # A row that is a whole document has been counted already.
    is_whole = np.array([texts[i] == text for i, text in zip(rows, documents)], bool)
    if len(others := np.setdiff1d(np.arange(len(texts)), rows[is_whole])):
        rest = _check_counts(vectorizer.transform([texts[i] for i in others]))
        order = np.argsort(np.r_[rows[is_whole], others])
        counts = sp.vstack([counts[is_whole], rest], "csr")[order]
    return counts, terms, n_texts


def _check_counts(counts: object) -> sp.csr_matrix:
    return sp.csr_matrix(check_matrix(None, counts, reset=False), dtype=np.float32)


def _pad_columns(counts: sp.csr_matrix, n_columns: int) -> sp.csr_matrix:
    cells = counts.data, counts.indices, counts.indptr
    return sp.csr_matrix(cells, shape=(counts.shape[0], n_columns))
