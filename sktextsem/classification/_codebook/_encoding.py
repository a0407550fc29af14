"""Splitting documents into passages, and embedding both."""

import re
from collections.abc import Callable
from itertools import chain, compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from sktextsem._core.documents import is_blank
from sktextsem.classification._codebook._codes import Codebook
from sktextsem.classification._codebook._smoothing import Points, unit_rows
from sktextsem.text import passage_spans

#: Maps texts to embeddings of unit length, or to zeros.
Encode = Callable[[list[str]], np.ndarray]

# A name alone is unlike a text. Its mean embedding in these frames is 1 to 4 points
# more accurate. Multilingual encoders understand them beside a name in any language.
_FRAMES = ("{}", "about {}", "This is about {}.", "a question about {}")
_WORD_JOINS = re.compile(r"[_#]+|(?<=[a-z]{2})(?=[A-Z][a-z])")


class Split(NamedTuple):
    """Cleaned documents that are not blank, and their passages.

    Attributes
    ----------
    digests : the hash of each document before it was cleaned.
    texts : the documents.
    indptr : the first passage of each document, followed by the number of passages.
    spans : the start and end of each passage in its document.
    """

    digests: np.ndarray
    texts: list[str]
    indptr: np.ndarray
    spans: np.ndarray

    def passage_texts(self) -> list[str]:
        """List the passages. A document's only passage is the whole document."""
        sizes, spans = np.diff(self.indptr), self.spans.tolist()
        return [
            self.texts[document][slice(*span) if sizes[document] > 1 else slice(None)]
            for document, span in zip(passage_documents(self.indptr), spans)
        ]

    def embed(self, encode: Encode) -> tuple[np.ndarray, np.ndarray]:
        """Embed the documents and the passages, each distinct text once."""
        texts = np.array([*self.texts, *self.passage_texts()], dtype=object)
        rows, distinct = pd.factorize(texts)
        embeddings, n_documents = encode(distinct.tolist()), len(self.texts)
        return embeddings[rows[:n_documents]], embeddings[rows[n_documents:]]


class Documents(NamedTuple):
    """Documents as the scorers take them. They hold no text.

    Attributes
    ----------
    digests, spans : as in `Split`.
    n_passages : the number of each document's passages.
    is_non_answer : marks documents such as "N/A".
    whole, passages : the features of the documents, and of their passages.
    """

    digests: np.ndarray
    n_passages: np.ndarray
    is_non_answer: np.ndarray
    whole: Points
    passages: Points
    spans: np.ndarray

    @property
    def indptr(self) -> np.ndarray:
        """The first passage of each document, followed by the number of passages."""
        return np.r_[0, np.cumsum(self.n_passages)]

    def passage_rows(self, rows: np.ndarray) -> np.ndarray:
        """List the passages of some documents, in the order of those."""
        sizes = self.n_passages[rows]
        shifts = self.indptr[rows] - (np.cumsum(sizes) - sizes)
        return shifts.repeat(sizes) + np.arange(sizes.sum())

    def take(self, rows: np.ndarray) -> "Documents":
        passages = self.passage_rows(rows)
        return Documents(
            self.digests[rows],
            self.n_passages[rows],
            self.is_non_answer[rows],
            self.whole.take(rows),
            self.passages.take(passages),
            self.spans[passages],
        )

    def append(self, later: "Documents") -> "Documents":
        return Documents(
            np.r_[self.digests, later.digests],
            np.r_[self.n_passages, later.n_passages],
            np.r_[self.is_non_answer, later.is_non_answer],
            self.whole.append(later.whole),
            self.passages.append(later.passages),
            np.r_[self.spans, later.spans],
        )

    def find(self, digests: np.ndarray) -> np.ndarray:
        """Return the position of the document with each hash, or -1."""
        return pd.Index(self.digests).get_indexer(digests)


def split_documents(digests: np.ndarray, cleaned: list[str], language: str) -> Split:
    """Drop the blank documents, and find at least one passage in each of the others."""
    is_kept = np.array([not is_blank(text) for text in cleaned], bool)
    texts = list(compress(cleaned, is_kept))
    found = [passage_spans(text, language) or [(0, len(text))] for text in texts]
    spans = np.array(list(chain.from_iterable(found)), np.int64).reshape(-1, 2)
    return Split(digests[is_kept], texts, np.cumsum([0, *map(len, found)]), spans)


def passage_documents(indptr: np.ndarray) -> np.ndarray:
    """Return the document of each passage."""
    return np.arange(len(indptr) - 1).repeat(np.diff(indptr))


def embed_names(names: list[str], encode: Encode) -> np.ndarray:
    """Embed the names of codes. "card_arrival" and "CardArrival" are two words."""
    words = [" ".join(_WORD_JOINS.sub(" ", name).split()) for name in names]
    framed = encode([frame.format(name) for name in words for frame in _FRAMES])
    return unit_rows(framed.reshape(len(names), len(_FRAMES), -1).mean(axis=1))


def embed_codebook(codebook: Codebook, encode: Encode) -> np.ndarray:
    """Embed each code, and then each example phrase.

    A code gets the mean embedding of its definition and of its examples.
    """
    totals = embed_names(codebook.definitions, encode)
    examples = encode(codebook.examples)
    np.add.at(totals, codebook.example_codes, examples)
    return np.r_[unit_rows(totals), examples]
