"""Reading the documents of one call: their passages, and the distinct ones among those.

A *document* is an entry of X, after cleaning. A *passage* is what gets one theme: a
whole document or, under ``unit="passage"``, a sentence or a clause. A *row* is a
distinct passage that is neither blank nor a non-answer. Rows are what is encoded and
clustered.
"""

from dataclasses import dataclass, field, replace
from itertools import chain, compress
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from sktextsem._core.documents import MAX_CHARACTERS, is_blank
from sktextsem._core.groups import count_pairs, map_labels
from sktextsem._core.hashing import digest_rows
from sktextsem._core.privacy import digest_normalized
from sktextsem._core.spreadsheet import escape_cell, unescape_cell
from sktextsem._core.templates import digest_templates
from sktextsem._core.warnings import warn
from sktextsem.encoders import unit_embeddings
from sktextsem.text import (
    detect_language_code,
    find_non_answers,
    passage_spans,
    remove_axes,
)

UNITS = ("text", "passage")


def _no_digests() -> np.ndarray:
    return np.zeros(0, np.uint64)


def _no_features() -> np.ndarray:
    return np.zeros((0, 0), np.float32)


@dataclass(frozen=True)
class ReadingRules:
    """How a model reads documents.

    Attributes
    ----------
    unit : one of `UNITS`.
    language : the ISO 639-1 code of the language used for splitting sentences.
    unsplit : the hashes of the documents to which the user gave a theme. Each is one
        passage, whatever the unit.
    skips_non_answers, max_characters : stored because models of earlier releases have
        other values.
    """

    unit: str
    language: str = "en"
    unsplit: np.ndarray = field(default_factory=_no_digests)
    skips_non_answers: bool = True
    max_characters: int = MAX_CHARACTERS

    def digest(self, documents: list[str]) -> np.ndarray:
        """Hash documents. If they are to be split, their spacing is ignored."""
        if self.unit == "text":
            return digest_rows(documents)
        return digest_rows(" ".join(text.split()) for text in documents)

    def with_unsplit(self, documents: list[str]) -> "ReadingRules":
        """Return rules under which these documents are not split."""
        if self.unit == "text":
            return self
        return replace(self, unsplit=np.union1d(self.unsplit, self.digest(documents)))


@dataclass(frozen=True)
class DocumentRows:
    """Which rows each document consists of. Every document has at least one passage.

    Attributes
    ----------
    digests : the hash of each document.
    passage_documents : the document of each passage, in ascending order.
    passage_rows : the row of each passage; -1 for a blank or a non-answer.
    """

    digests: np.ndarray
    passage_documents: np.ndarray
    passage_rows: np.ndarray

    def __len__(self) -> int:
        return len(self.digests)

    @property
    def is_blank(self) -> np.ndarray:
        """Marks the documents that have no row."""
        return ~self.have_any(self.passage_rows >= 0)

    def have_any(self, is_marked: np.ndarray) -> np.ndarray:
        """Mark the documents that have a marked passage."""
        return np.bincount(self.passage_documents, is_marked, len(self)) > 0

    def count_passages(self, row_labels: np.ndarray, n_labels: int) -> sp.csr_matrix:
        """Count the passages of each document that have each label from 0."""
        labels = map_labels(self.passage_rows, row_labels)
        return count_pairs(self.passage_documents, labels, (len(self), n_labels))

    def count_documents(self, row_labels: np.ndarray, n_labels: int) -> np.ndarray:
        """Count the documents that have each label from 0."""
        return self.count_passages(row_labels, n_labels).getnnz(axis=0).astype(np.int64)

    def main_labels(self, row_labels: np.ndarray) -> np.ndarray:
        """Return the label that most of each document's passages have, or -1.

        If labels tie, the one that the document mentions first wins.
        """
        labels = map_labels(self.passage_rows, row_labels)
        documents, labels = self.passage_documents[labels >= 0], labels[labels >= 0]
        pairs = pd.factorize(documents * (labels.max(initial=0) + 1) + labels)[0]
        order = np.lexsort((-np.bincount(pairs)[pairs], documents))
        winners = order[np.diff(documents[order], prepend=-1) > 0]
        main = np.full(len(self), -1)
        main[documents[winners]] = labels[winners]
        return main

    def append(self, later: "DocumentRows") -> "DocumentRows":
        return DocumentRows(
            np.r_[self.digests, later.digests],
            np.r_[self.passage_documents, len(self) + later.passage_documents],
            np.r_[self.passage_rows, later.passage_rows],
        )

    def replace_passages(self, other: "DocumentRows") -> "DocumentRows":
        """Give each document that is also in `other` the one row that it has there."""
        digests, first = np.unique(other.digests, return_index=True)
        found = pd.Index(digests).get_indexer(self.digests)[self.passage_documents]
        rows = np.where(
            found < 0, self.passage_rows, map_labels(found, other.passage_rows[first])
        )
        is_kept = (found < 0) | (np.diff(self.passage_documents, prepend=-1) > 0)
        return DocumentRows(
            self.digests, self.passage_documents[is_kept], rows[is_kept]
        )


class SplitDocuments(NamedTuple):
    """Documents that have been split.

    Attributes
    ----------
    document_texts, document_digests : the documents, and their hashes.
    documents, spans, texts : each passage's document, its start and end there, and its
        text.
    """

    document_texts: list[str]
    document_digests: np.ndarray
    documents: np.ndarray
    spans: np.ndarray
    texts: list[str]


@dataclass(frozen=True)
class Batch:
    """The passages of one call, matched with the rows of a corpus.

    Attributes
    ----------
    passages : all of them.
    passage_rows : the row of each; -1 for a blank or a non-answer. New rows are
        numbered from `n_known`, after those of the corpus.
    is_non_answer : marks the passages that are non-answers, such as "N/A".
    n_known : the number of rows of the corpus.
    texts, digests, templates, embeddings, axis_coordinates : those of the new rows, as
        in `Corpus`. They are sorted by hash, so that no result depends on the order of
        the documents.
    sources : for each new row, a document that has it. The rule in `_core.privacy`
        counts those, so that the passages of one document count as one text.
    """

    passages: SplitDocuments
    passage_rows: np.ndarray
    is_non_answer: np.ndarray
    n_known: int
    texts: list[str]
    digests: np.ndarray
    templates: np.ndarray
    sources: np.ndarray
    embeddings: np.ndarray = field(default_factory=_no_features)
    axis_coordinates: np.ndarray = field(default_factory=_no_features)

    @property
    def documents(self) -> DocumentRows:
        passages = self.passages
        return DocumentRows(
            passages.document_digests, passages.documents, self.passage_rows
        )

    def list_sources(self) -> tuple[list[str], np.ndarray]:
        """Return the distinct source documents, and an index into them per new row."""
        positions, documents = pd.factorize(self.sources)
        return [self.passages.document_texts[i] for i in documents], positions

    def digest_sources(self) -> np.ndarray:
        """Return the `digest_normalized` of each new row's source."""
        sources, positions = self.list_sources()
        return digest_normalized(sources)[positions]

    def with_embeddings(self, encoded: object) -> "Batch":
        """Add an encoder's output for `texts`. A text encoded as zeros is a blank."""
        embeddings = unit_embeddings(encoded)
        is_kept = np.asarray(embeddings.any(axis=1))
        if is_kept.all():
            return replace(self, embeddings=embeddings)
        return replace(self._keep_rows(is_kept), embeddings=embeddings[is_kept])

    def project_out(self, axes: np.ndarray) -> "Batch":
        """Move each embedding's part along `axes` to `axis_coordinates`."""
        embeddings, axis_coordinates = remove_axes(self.embeddings, axes)
        return replace(self, embeddings=embeddings, axis_coordinates=axis_coordinates)

    def without_non_answers(self, is_exempt: np.ndarray | bool = False) -> "Batch":
        """Drop the new rows that are non-answers, except those of exempt passages."""
        # Indexed by row, with a last entry for the row -1.
        is_dropped = np.pad(find_non_answers(self.texts), (self.n_known, 1))
        is_dropped[self.passage_rows[np.flatnonzero(is_exempt)]] = False
        kept = self._keep_rows(~is_dropped[self.n_known : -1])
        return replace(kept, is_non_answer=is_dropped[self.passage_rows])

    def _keep_rows(self, is_kept: np.ndarray) -> "Batch":
        new_rows = np.where(is_kept, self.n_known + np.cumsum(is_kept) - 1, -1)
        renumbered = np.r_[np.arange(self.n_known), new_rows, -1]
        return replace(
            self,
            passage_rows=renumbered[self.passage_rows],
            texts=list(compress(self.texts, is_kept)),
            digests=self.digests[is_kept],
            templates=self.templates[is_kept],
            sources=self.sources[is_kept],
        )


def fit_rules(unit: str, documents: list[str]) -> ReadingRules:
    """Make the rules for a corpus."""
    return ReadingRules(
        unit, "en" if unit == "text" else detect_language_code(documents)
    )


def split_documents(documents: list[str], rules: ReadingRules) -> SplitDocuments:
    """Divide the documents into passages. A blank or a non-answer is one passage."""
    if rules.unit == "text":
        texts = _shorten(documents, rules.max_characters)
        ends = np.fromiter(map(len, texts), np.int64, len(texts))
        spans = np.c_[np.zeros_like(ends), ends]
        return SplitDocuments(
            texts, digest_rows(texts), np.arange(len(texts)), spans, texts
        )
    digests = rules.digest(documents)
    is_whole = np.isin(digests, rules.unsplit) | find_non_answers(documents)
    found = [
        ([] if whole else _find_answers(text, rules.language))
        or [(0, min(len(text), MAX_CHARACTERS))]
        for text, whole in zip(documents, is_whole)
    ]
    texts = [
        " ".join(text[start:end].split())
        for text, its_spans in zip(documents, found)
        for start, end in its_spans
    ]
    owners = np.arange(len(documents)).repeat(list(map(len, found)))
    spans = np.array(list(chain.from_iterable(found)), np.int64).reshape(-1, 2)
    return SplitDocuments(documents, digests, owners, spans, texts)


def _find_answers(text: str, language: str) -> list[tuple[int, int]]:
    """Find the passages of a text, without those such as "No comment."."""
    spans = passage_spans(text, language)
    return list(compress(spans, ~find_non_answers([text[a:b] for a, b in spans])))


def deduplicate(passages: SplitDocuments, known: np.ndarray | None = None) -> Batch:
    """Give each passage a row, so that equal passages share one.

    `known` has the hashes of the rows that a corpus already has. Any other passage gets
    a new row, unless it is blank.
    """
    texts, document_digests = passages.texts, passages.document_digests
    is_whole = texts is passages.document_texts
    digests = document_digests if is_whole else digest_rows(texts)
    rows, n_known = np.full(len(texts), -1), 0
    if known is not None:
        index, n_known = pd.Index(known), len(known)
        rows = index.get_indexer(digests)
        # A model made from an exported sheet knows its texts as the export wrote them.
        missed = np.flatnonzero(rows < 0)
        exported = (unescape_cell(escape_cell(texts[i])) for i in missed)
        rows[missed] = index.get_indexer(digest_rows(exported))
    new = np.flatnonzero((rows < 0) & ~np.fromiter(map(is_blank, texts), bool))
    # Sorted, so that a row's source does not depend on the order of the documents.
    new = new[np.argsort(document_digests[passages.documents[new]], kind="stable")]
    digests, first, inverse = np.unique(
        digests[new], return_index=True, return_inverse=True
    )
    rows[new] = n_known + inverse
    distinct = [texts[i] for i in new[first]]
    return Batch(
        passages=passages,
        passage_rows=rows,
        is_non_answer=np.zeros(len(texts), bool),
        n_known=n_known,
        texts=distinct,
        digests=digests,
        templates=digest_templates(distinct),
        sources=passages.documents[new[first]],
    )


def _shorten(documents: list[str], limit: int) -> list[str]:
    """Cut documents to `limit` characters, with a warning if any is longer."""
    if too_long := [i for i, text in enumerate(documents) if len(text) > limit]:
        warn(
            f"Only the first {limit:,} characters of a document are used. X has "
            f"{len(too_long):,} longer ones, the first at position {too_long[0]}. "
            "Split them into parts if the rest matters."
        )
    return [text[:limit] for text in documents]
