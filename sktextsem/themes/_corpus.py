"""What a ThemeModel keeps of its documents: hashes, embeddings and word counts.

A *document* is an entry of X, after cleaning. A *row* is a distinct document that is
neither blank nor a non-answer. Rows are what is encoded and clustered, and no text is
stored. Near-copies, which differ only in fields such as numbers and dates, are separate
rows with one embedding, so that the clustering counts them as copies of one text.
"""

import re
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.base import BaseEstimator, clone
from sklearn.preprocessing import normalize

from sktextsem._core.documents import is_blank
from sktextsem._core.hashing import digest_rows
from sktextsem._core.matrices import check_dense, check_matrix
from sktextsem._core.meta import fit_transformed
from sktextsem._core.privacy import (
    MIN_TEXTS,
    digest_normalized,
    distinct_rows,
    has_digit,
    no_rare_terms,
    track_rare_terms,
)
from sktextsem._core.spreadsheet import escape_cell, unescape_cell
from sktextsem._core.templates import digest_templates
from sktextsem._core.warnings import capture_warnings, warn
from sktextsem.cluster import Vectors
from sktextsem.text import find_non_answers

# Only so many characters of a document are used, which is about 40 pages. That keeps a
# pasted log or attachment from taking minutes, and is within every encoder's limit.
MAX_CHARACTERS = 100_000

# How WordCounter and scikit-learn's vectorizers report that they have no terms to keep.
_EMPTY_VOCABULARY = re.compile(
    "vocabulary is empty|empty vocabulary|no terms remain|max_df corresponds to <"
)


@dataclass(frozen=True)
class Corpus:
    """All the documents that a model has been fitted on.

    Attributes
    ----------
    document_rows : the row of each document, in order of arrival, or -1.
    digests : the hash of each row's text.
    templates : the same hash with the text's fields masked, or 0 if it has none.
    embeddings : each row's embedding, of unit length.
    counts : each row's counts of the terms in `vocabulary`.
    vocabulary : the fitted vectorizer's terms, followed by those of later batches.
    idf : the weights of the fitted vectorizer's terms. Rows are compared by those only.
    hides_rare_terms : whether the vectorizer is the default one, so that a later term
        is stored only once `MIN_TEXTS` distinct texts have had it.
    rare_terms : hashes of the terms that have not got there yet.
    skips_non_answers, max_characters : how documents are read. They are stored because
        models of earlier releases have other values.
    """

    document_rows: np.ndarray
    digests: np.ndarray
    templates: np.ndarray
    embeddings: np.ndarray
    counts: sp.csr_matrix
    vocabulary: np.ndarray
    idf: np.ndarray
    hides_rare_terms: bool
    rare_terms: np.ndarray
    skips_non_answers: bool = True
    max_characters: int = MAX_CHARACTERS

    @property
    def n_rows(self) -> int:
        return len(self.digests)

    def count_copies(self) -> np.ndarray:
        """Count the documents of each row."""
        return np.bincount(self.document_rows + 1, minlength=self.n_rows + 1)[1:]

    def vectors(self, rows: np.ndarray | slice = slice(None)) -> Vectors:
        """Return the embeddings and tf-idf vectors of some rows, by default of all."""
        return Vectors(self.embeddings[rows], self.tfidf(self.counts[rows]))

    def tfidf(self, counts: sp.csr_matrix) -> sp.csr_matrix:
        """Convert counts to sublinear tf-idf vectors of unit length."""
        tfidf = counts[:, : len(self.idf)]
        tfidf.data = np.log1p(np.abs(tfidf.data)) * self.idf[tfidf.indices]
        tfidf.eliminate_zeros()
        return normalize(tfidf, copy=False) if min(tfidf.shape) else tfidf


@dataclass(frozen=True)
class Batch:
    """The documents of one call, matched with the rows of a corpus.

    Attributes
    ----------
    document_rows : the row of each document; -1 for a blank or a non-answer. New rows
        are numbered from `n_known`, after those of the corpus.
    is_non_answer : marks the documents that are non-answers, such as "N/A".
    n_known : the number of rows of the corpus.
    texts, digests, templates, embeddings : those of the new rows. They are sorted by
        hash, so that no result depends on the order of the documents.
    """

    document_rows: np.ndarray
    is_non_answer: np.ndarray
    n_known: int
    texts: list[str]
    digests: np.ndarray
    templates: np.ndarray
    embeddings: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), np.float32))

    def with_embeddings(self, encoded: object) -> "Batch":
        """Add an encoder's output for `texts`. A text encoded as zeros is a blank."""
        embeddings = unit_embeddings(encoded)
        is_kept = np.asarray(embeddings.any(axis=1))
        if is_kept.all():
            return replace(self, embeddings=embeddings)
        return replace(self._keep_rows(is_kept), embeddings=embeddings[is_kept])

    def without_non_answers(self, is_exempt: np.ndarray | bool = False) -> "Batch":
        """Drop the new rows that are non-answers, except those of exempt documents."""
        # Indexed by row, with a last entry for the row -1.
        is_dropped = np.pad(find_non_answers(self.texts), (self.n_known, 1))
        is_dropped[self.document_rows[np.flatnonzero(is_exempt)]] = False
        kept = self._keep_rows(~is_dropped[self.n_known : -1])
        return replace(kept, is_non_answer=is_dropped[self.document_rows])

    def _keep_rows(self, is_kept: np.ndarray) -> "Batch":
        new_rows = np.where(is_kept, self.n_known + np.cumsum(is_kept) - 1, -1)
        renumbered = np.r_[np.arange(self.n_known), new_rows, -1]
        return replace(
            self,
            document_rows=renumbered[self.document_rows],
            texts=list(compress(self.texts, is_kept)),
            digests=self.digests[is_kept],
            templates=self.templates[is_kept],
        )


def deduplicate(documents: list[str], corpus: Corpus | None = None) -> Batch:
    """Find the distinct documents that are not blank and not yet in the corpus."""
    documents = _shorten(documents, corpus.max_characters if corpus else MAX_CHARACTERS)
    digests = digest_rows(documents)
    rows, n_known = np.full(len(documents), -1), 0
    if corpus is not None:
        known, n_known = pd.Index(corpus.digests), corpus.n_rows
        rows = known.get_indexer(digests)
        # A model made from an exported sheet knows its texts as the export wrote them.
        missed = np.flatnonzero(rows < 0)
        exported = (unescape_cell(escape_cell(documents[i])) for i in missed)
        rows[missed] = known.get_indexer(digest_rows(exported))
    is_new = (rows < 0) & ~np.fromiter(map(is_blank, documents), bool, len(documents))
    new_digests, first, inverse = np.unique(
        digests[is_new], return_index=True, return_inverse=True
    )
    rows[is_new] = n_known + inverse
    texts = [documents[i] for i in np.flatnonzero(is_new)[first]]
    is_non_answer, templates = np.zeros(len(documents), bool), digest_templates(texts)
    return Batch(rows, is_non_answer, n_known, texts, new_digests, templates)


def share_embeddings(batch: Batch, source: Batch | Corpus) -> None:
    """Make near-copies share an embedding, by changing the batch's in place.

    A row of the batch takes the embedding of the first row of `source` that has the
    same template. Rows without such a match keep their own.
    """
    templates, first = np.unique(source.templates, return_index=True)
    found = pd.Index(templates).get_indexer(batch.templates)
    rows = np.flatnonzero((found >= 0) & (batch.templates != 0))
    batch.embeddings[rows] = source.embeddings[first[found[rows]]]


def unit_embeddings(encoded: object) -> np.ndarray:
    """Validate an encoder's output and normalise its rows, in place if possible."""
    X = check_dense(None, encoded, reset=False, dtype=np.float32)
    return normalize(X, copy=not (X.flags.owndata and X.flags.writeable))


def build_corpus(
    batch: Batch, vectorizer: BaseEstimator, *, hides_rare_terms: bool
) -> Corpus:
    """Fit the vectorizer on the first batch, and make a corpus of that batch."""
    share_embeddings(batch, batch)
    counts, vocabulary, n_texts = _fit_and_count(vectorizer, batch.texts)
    idf = 1 + np.log(len(batch.texts) / np.maximum(n_texts, 1))
    # A term of only one text links it to no other, and would just shorten its vector.
    idf *= n_texts > 1
    return Corpus(
        document_rows=batch.document_rows,
        digests=batch.digests,
        templates=batch.templates,
        embeddings=batch.embeddings,
        counts=counts,
        vocabulary=vocabulary,
        idf=idf.astype(np.float32),
        hides_rare_terms=hides_rare_terms,
        rare_terms=no_rare_terms(),
    )


def extend_corpus(corpus: Corpus, batch: Batch, vectorizer: BaseEstimator) -> Corpus:
    """Append a later batch, and add its new terms to the vocabulary."""
    document_rows = np.r_[corpus.document_rows, batch.document_rows]
    if not batch.texts:
        return replace(corpus, document_rows=document_rows)
    share_embeddings(batch, batch)
    counts, terms, rare_terms = _count_later_terms(corpus, vectorizer, batch.texts)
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
        document_rows=document_rows,
        digests=np.r_[corpus.digests, batch.digests],
        templates=np.r_[corpus.templates, batch.templates],
        embeddings=np.vstack([corpus.embeddings, batch.embeddings]),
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


def _shorten(documents: list[str], limit: int) -> list[str]:
    if too_long := [i for i, text in enumerate(documents) if len(text) > limit]:
        warn(
            f"Only the first {limit:,} characters of a document are used. X has "
            f"{len(too_long):,} longer ones, the first at position {too_long[0]}. "
            "Split them into parts if the rest matters."
        )
    return [text[:limit] for text in documents]


def _count_later_terms(
    corpus: Corpus, vectorizer: BaseEstimator, texts: list[str]
) -> tuple[sp.csr_matrix, np.ndarray, np.ndarray]:
    """Count the terms that the fitted vectorizer lacks and that may be stored.

    Returns the counts, the terms, and the corpus's next `rare_terms`.
    """
    counter, rare_terms = clone(vectorizer), corpus.rare_terms
    if corpus.hides_rare_terms:
        counter.set_params(min_df=1)
    with capture_warnings():  # the first fit has given them already
        counts, terms, n_texts = _fit_and_count(counter, texts)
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
            digest_normalized(texts)[uses.row[is_tracked]],
        )
        is_kept &= ~is_rare | np.isin(hashes, common)
    return counts[:, np.flatnonzero(is_kept)], terms[is_kept], rare_terms


def _fit_and_count(
    vectorizer: BaseEstimator, texts: list[str]
) -> tuple[sp.csr_matrix, np.ndarray, np.ndarray]:
    """Fit a vectorizer, and count the terms of all texts.

    It is fitted on texts that differ in more than case and punctuation, so that such
    variants do not help a term past ``min_df``. Returns the counts, the terms, of which
    there may be none, and the number of those distinct texts that have each term.
    """
    rows = distinct_rows(texts)
    try:
        counts = _check_counts(fit_transformed(vectorizer, [texts[i] for i in rows]))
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
    if len(variants := np.setdiff1d(np.arange(len(texts)), rows)):
        rest = _check_counts(vectorizer.transform([texts[i] for i in variants]))
        counts = sp.vstack([counts, rest], "csr")[np.argsort(np.r_[rows, variants])]
    return counts, terms, n_texts


def _check_counts(counts: object) -> sp.csr_matrix:
    return sp.csr_matrix(check_matrix(None, counts, reset=False), dtype=np.float32)


def _pad_columns(counts: sp.csr_matrix, n_columns: int) -> sp.csr_matrix:
    cells = counts.data, counts.indices, counts.indptr
    return sp.csr_matrix(cells, shape=(counts.shape[0], n_columns))
