"""Splitting documents into passages, and embedding both."""

import math
import re
from itertools import chain, compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from sktextsem._core.documents import Encode, is_blank
from sktextsem._core.hashing import digest_rows, group_duplicates
from sktextsem.classification._codebook._codes import Codebook
from sktextsem.classification._codebook._smoothing import Points, normalize_rows
from sktextsem.text import passage_spans

# A bare name is embedded unlike a sentence. Averaging its embeddings in these templates
# raises accuracy by 1 to 4 points. With a multilingual encoder, the English templates
# also work for names in other languages.
_FRAMES = ("{}", "about {}", "This is about {}.", "a question about {}")
_WORD_JOINS = re.compile(r"[_#]+|(?<=[a-z]{2})(?=[A-Z][a-z])")
# Beyond this many passages of one document, adjacent ones are joined. Leaving a
# document out of the regression takes time in the cube of their number.
_MAX_PASSAGES = 250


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
        """Return the text of every passage.

        If a document has only one passage, its whole text is returned in place of the
        span, so that the passage can share the document's embedding.
        """
        sizes, spans = np.diff(self.indptr), self.spans.tolist()
        return [
            self.texts[document][slice(*span) if sizes[document] > 1 else slice(None)]
            for document, span in zip(passage_documents(self.indptr), spans)
        ]

    def embed(
        self, encode_documents: Encode, encode: Encode
    ) -> tuple[np.ndarray, np.ndarray]:
        """Embed the documents and then the passages, each distinct text once.

        Both functions must give rows of unit length, or zeros.
        """
        texts = np.array([*self.texts, *self.passage_texts()], dtype=object)
        rows, distinct = pd.factorize(texts)
        documents, passages = np.split(rows, [len(self.texts)])
        n_distinct = documents.max(initial=-1) + 1
        embeddings = encode_documents(distinct[:n_distinct].tolist())
        if n_distinct < len(distinct):
            embeddings = np.r_[embeddings, encode(distinct[n_distinct:].tolist())]
        return embeddings[documents], embeddings[passages]

    def copy_keys(self) -> np.ndarray:
        """Hash the cleaned documents, without case, spacing and final punctuation."""
        return digest_rows(
            " ".join(text.casefold().split()).rstrip(".!? ") for text in self.texts
        )


class Documents(NamedTuple):
    """Documents as the scorers take them. They hold no text.

    Attributes
    ----------
    digests, spans : as in `Split`.
    keys : the `Split.copy_keys`. Documents with one key are copies, and share codes.
    n_passages : the number of each document's passages.
    is_non_answer : marks documents such as "N/A".
    whole, passages : the features of the documents, and of their passages.
    """

    digests: np.ndarray
    keys: np.ndarray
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
            self.keys[rows],
            self.n_passages[rows],
            self.is_non_answer[rows],
            self.whole.take(rows),
            self.passages.take(passages),
            self.spans[passages],
        )

    def append(self, later: "Documents") -> "Documents":
        return Documents(
            np.r_[self.digests, later.digests],
            np.r_[self.keys, later.keys],
            np.r_[self.n_passages, later.n_passages],
            np.r_[self.is_non_answer, later.is_non_answer],
            self.whole.append(later.whole),
            self.passages.append(later.passages),
            np.r_[self.spans, later.spans],
        )

    def without_copies(self) -> tuple["Documents", np.ndarray]:
        """Keep the copy with the lowest hash. Also return each document's new row."""
        order = np.argsort(self.digests)
        kept = order[group_duplicates(self.keys[order])[0]]
        return self.take(kept), pd.Index(self.keys[kept]).get_indexer(self.keys)

    def find(self, digests: np.ndarray) -> np.ndarray:
        """Return the position of the document with each hash, or -1."""
        return pd.Index(self.digests).get_indexer(digests)


def split_into_passages(
    digests: np.ndarray, cleaned: list[str], language: str
) -> Split:
    """Drop the blank documents, and find at least one passage in each of the others."""
    is_kept = np.array([not is_blank(text) for text in cleaned], bool)
    texts = list(compress(cleaned, is_kept))
    found = [_find_passages(text, language) for text in texts]
    spans = np.array(list(chain.from_iterable(found)), np.int64).reshape(-1, 2)
    return Split(digests[is_kept], texts, np.cumsum([0, *map(len, found)]), spans)


def _find_passages(text: str, language: str) -> list[tuple[int, int]]:
    spans = passage_spans(text, language) or [(0, len(text))]
    step = math.ceil(len(spans) / _MAX_PASSAGES)
    groups = (spans[start : start + step] for start in range(0, len(spans), step))
    return [(group[0][0], group[-1][1]) for group in groups]


def passage_documents(indptr: np.ndarray) -> np.ndarray:
    """Return the document of each passage."""
    return np.arange(len(indptr) - 1).repeat(np.diff(indptr))


def embed_names(names: list[str], encode: Encode) -> np.ndarray:
    """Embed the names of codes. "card_arrival" and "CardArrival" are two words."""
    words = [" ".join(_WORD_JOINS.sub(" ", name).split()) for name in names]
    framed = encode([frame.format(name) for name in words for frame in _FRAMES])
    return normalize_rows(framed.reshape(len(names), len(_FRAMES), -1).mean(axis=1))


def embed_codebook(codebook: Codebook, encode: Encode) -> np.ndarray:
    """Embed each code, and then each example phrase.

    A code gets the mean embedding of its definition and of its examples.
    """
    totals = embed_names(codebook.definitions, encode)
    examples = encode(codebook.examples)
    np.add.at(totals, codebook.example_codes, examples)
    return np.r_[normalize_rows(totals), examples]
