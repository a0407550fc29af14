"""What a fit has found, without its zeros, and the full arrays that it stands for."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from sktextsem._core.limits import check_fits
from sktextsem.topics._priors import WordPrior
from sktextsem.topics._sums import Block, matrices

# Words times topics that are written out in full at a time.
_PIECE_CELLS = 2**19


@dataclass(frozen=True)
class PseudoCounts:
    """Topics' words: a prior, plus the mean counts of words by topics.

    The prior is a number, a value for each word, or a table of topics by words.
    `totals` has each topic's sum of both.
    """

    prior: float | np.ndarray
    counts: sp.csr_matrix
    totals: np.ndarray

    @classmethod
    def of_prior(
        cls, prior: float | np.ndarray, n_topics: int, n_words: int
    ) -> "PseudoCounts":
        """Begin with a prior, and no counts."""
        mass = np.sum(prior, axis=-1) if np.ndim(prior) else n_words * prior
        return cls(prior, sp.csr_matrix((n_words, n_topics)), np.full(n_topics, mass))

    @classmethod
    def unpack(cls, packed: tuple) -> "PseudoCounts":
        """Undo `pack`."""
        prior, totals, data, indices, indptr = packed
        shape = len(indptr) - 1, len(totals)
        return cls(prior, sp.csr_matrix((data, indices, indptr), shape=shape), totals)

    def pack(self) -> tuple:
        """Give plain arrays, for an estimator to keep."""
        counts = self.counts
        return self.prior, self.totals, counts.data, counts.indices, counts.indptr

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of topics and of words."""
        return self.counts.shape[::-1]

    def plus(
        self, sums: list[Block], n_summed: int, rows: np.ndarray
    ) -> "PseudoCounts":
        """Add the mean of some sums. `rows` has each word's row in them, or -1."""
        n_topics = len(self.totals)
        blank = sp.csr_matrix((1, n_topics))
        means = sp.vstack([*matrices(sums, n_topics), blank], format="csr")[rows]
        means.data /= n_summed
        totals = self.totals + np.ones(len(rows)) @ means
        return PseudoCounts(
            self.prior, self.counts + means if self.counts.nnz else means, totals
        )

    def of_words(self, columns: np.ndarray) -> np.ndarray:
        """Write out some words' pseudo-counts, as words by topics."""
        table = self.counts[columns].toarray()
        table += np.broadcast_to(self.prior, self.shape).T[columns]
        return table

    def toarray(self) -> np.ndarray:
        """Write out all pseudo-counts, as topics by words."""
        n_topics, n_words = self.shape
        _check_table(n_topics, n_words, "words")
        table = np.empty(self.shape)
        for columns in self._pieces(np.arange(n_words)):
            table[:, columns[0] : columns[-1] + 1] = self.of_words(columns).T
        return table

    def as_prior(self, columns: np.ndarray) -> WordPrior:
        """Give the pseudo-counts of some words as the prior of a chain."""
        floors, excess = [], []
        for table in map(self.of_words, self._pieces(columns)):
            floors.append(table.min(axis=1))
            excess.append(sp.csr_matrix(table - floors[-1][:, None]))
        return WordPrior(np.concatenate(floors), sp.vstack(excess, format="csr"))

    def _pieces(self, columns: np.ndarray) -> Iterator[np.ndarray]:
        size = _PIECE_CELLS // len(self.totals)
        return (columns[at : at + size] for at in range(0, len(columns), size))


def proportions(sums: list[Block], n_summed: int, prior: np.ndarray) -> np.ndarray:
    """Write out documents' mean proportions, from the sums of their counts."""
    n_documents = sum(len(starts) - 1 for *_, starts in sums)
    _check_table(len(prior), n_documents, "documents")
    table, start = np.empty((n_documents, len(prior))), 0
    for block in matrices(sums, len(prior)):
        rows = block.toarray() / n_summed + prior
        table[start : start + len(rows)] = rows / rows.sum(axis=1, keepdims=True)
        start += len(rows)
    return table


def _check_table(n_topics: int, size: int, unit: str) -> None:
    """Refuse a full array of topics by words or documents that would not fit."""
    check_fits(
        8 * n_topics * size,
        f"An array of {n_topics:,} topics by {size:,} {unit}",
        "Use fewer topics or words, or transform the documents in batches.",
    )
