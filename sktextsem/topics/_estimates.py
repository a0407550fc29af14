"""Averaging a chain's states into estimates of topics and document proportions.

The averages are kept sparse, and are expanded into dense arrays on request.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from sktextsem._core.jit import kernel, readonly
from sktextsem._core.limits import check_fits
from sktextsem._core.matrices import csr_arrays
from sktextsem.topics._priors import PriorTable

# The size of a block of `CountSums`, as rows times topics. Changing it changes the
# checkpoint format.
_BLOCK_CELLS = 2**21
# The number of cells, as words times topics, that are converted to a dense array at a
# time.
_CHUNK_CELLS = 2**19

# The data, indices and indptr of a CSR matrix, each in the smallest dtype that fits.
Block = tuple[np.ndarray, np.ndarray, np.ndarray]


class CountSums:
    """The running sum of a chain's word-topic or document-topic counts.

    The sum is stored as sparse blocks of rows, so that `add` needs memory for a copy of
    only one block at a time.
    """

    def __init__(self, n_rows: int, n_topics: int) -> None:
        self.n_rows, self.n_topics = n_rows, n_topics
        size = _BLOCK_CELLS // n_topics
        self.rows = [(at, min(at + size, n_rows)) for at in range(0, n_rows, size)]
        empty = np.zeros(0, np.uint16)
        self.blocks: list[Block] = [
            (empty, empty, np.zeros(stop - start + 1, np.int32))
            for start, stop in self.rows
        ]

    def add(self, counts: sp.csr_matrix) -> None:
        """Add a table of counts."""
        indptr, indices, data = csr_arrays(counts, np.int32)
        for i, (start, stop) in enumerate(self.rows):
            old, topics, starts = self.blocks[i]
            capacity = len(old) + indptr[stop] - indptr[start] + 1
            new = (
                np.empty(capacity, np.int64),
                np.empty(capacity, np.uint16),
                starts.copy(),
            )
            before = (
                readonly(old, np.int64),
                readonly(topics, np.uint16),
                readonly(starts, np.int32),
            )
            _add_csr(*before, data, indices, indptr[start:], self.n_topics, *new)
            self.blocks[i] = _compact_block(*new)

    def export(self) -> Iterator[np.ndarray]:
        """Yield the sums as arrays, for a checkpoint."""
        for block in self.blocks:
            yield from block

    def restore(self, arrays: Iterator[np.ndarray]) -> None:
        """Load the sums from the arrays of `export`."""
        self.blocks = [(next(arrays), next(arrays), next(arrays)) for _ in self.rows]


def blocks_to_matrices(blocks: list[Block], n_topics: int) -> Iterator[sp.csr_matrix]:
    """Yield each block of sums as a CSR matrix of floats."""
    for sums, topics, starts in blocks:
        arrays = sums.astype(float), topics.astype(np.int32), starts.copy()
        yield sp.csr_matrix(arrays, shape=(len(starts) - 1, n_topics))


def _compact_block(sums: np.ndarray, topics: np.ndarray, starts: np.ndarray) -> Block:
    sums, topics = sums[: starts[-1]], topics[: starts[-1]]
    dtype = np.min_scalar_type(int(sums.max(initial=0)))
    return sums.astype(dtype), topics.astype(np.uint16), starts


@kernel
def _add_csr(
    old_sums: np.ndarray,
    old_topics: np.ndarray,
    old_starts: np.ndarray,
    data: np.ndarray,
    indices: np.ndarray,
    indptr: np.ndarray,
    n_topics: int,
    sums: np.ndarray,
    topics: np.ndarray,
    starts: np.ndarray,
) -> None:
    """Add two CSR matrices with unsorted indices, into `sums`, `topics` and `starts`.

    The output needs one spare cell, because the loop writes a cell before it knows
    whether to keep it.
    """
    pending, end = np.zeros(n_topics, np.int64), 0
    for row in range(len(starts) - 1):
        for cell in range(indptr[row], indptr[row + 1]):
            pending[np.uint16(indices[np.uint64(cell)])] = data[np.uint64(cell)]
        for cell in range(old_starts[row], old_starts[row + 1]):
            k = topics[np.uint64(end)] = old_topics[np.uint64(cell)]
            sums[np.uint64(end)], pending[k] = old_sums[np.uint64(cell)] + pending[k], 0
            end += 1
        for cell in range(indptr[row], indptr[row + 1]):
            k = topics[np.uint64(end)] = np.uint16(indices[np.uint64(cell)])
            sums[np.uint64(end)] = pending[k]
            end += pending[k] != 0
            pending[k] = 0
        starts[row + 1] = end


@dataclass(frozen=True)
class PseudoCounts:
    """The topics, as a word prior plus the mean word-topic counts.

    The prior is a number, a value for each word, or a table of topics by words.
    `totals` has each topic's prior and counts, summed over all words.
    """

    prior: float | np.ndarray
    counts: sp.csr_matrix
    totals: np.ndarray

    @classmethod
    def from_prior(
        cls, prior: float | np.ndarray, n_topics: int, n_words: int
    ) -> "PseudoCounts":
        """Create pseudo-counts that consist of the prior alone."""
        mass = np.sum(prior, axis=-1) if np.ndim(prior) else n_words * prior
        return cls(prior, sp.csr_matrix((n_words, n_topics)), np.full(n_topics, mass))

    @classmethod
    def unpack(cls, packed: tuple) -> "PseudoCounts":
        """Undo `pack`."""
        prior, totals, data, indices, indptr = packed
        shape = len(indptr) - 1, len(totals)
        return cls(prior, sp.csr_matrix((data, indices, indptr), shape=shape), totals)

    def pack(self) -> tuple:
        """Return plain arrays, so that a pickle names no private class."""
        counts = self.counts
        return self.prior, self.totals, counts.data, counts.indices, counts.indptr

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of topics and of words."""
        return self.counts.shape[::-1]

    def add_mean(
        self, sums: list[Block], n_states: int, rows: np.ndarray
    ) -> "PseudoCounts":
        """Return new pseudo-counts with the mean counts of `n_states` states added.

        `rows` maps each column of X to its row in `sums`, or to -1.
        """
        n_topics = len(self.totals)
        blank = sp.csr_matrix((1, n_topics))
        means = sp.vstack([*blocks_to_matrices(sums, n_topics), blank], format="csr")[
            rows
        ]
        means.data /= n_states
        totals = self.totals + np.ones(len(rows)) @ means
        return PseudoCounts(
            self.prior, self.counts + means if self.counts.nnz else means, totals
        )

    def for_words(self, columns: np.ndarray) -> np.ndarray:
        """Return the dense pseudo-counts of some words, as words by topics."""
        table = self.counts[columns].toarray()
        table += np.broadcast_to(self.prior, self.shape).T[columns]
        return table

    def toarray(self) -> np.ndarray:
        """Return all pseudo-counts, as a dense array of topics by words."""
        n_topics, n_words = self.shape
        _check_dense_size(n_topics, n_words, "words")
        table = np.empty(self.shape)
        for columns in self._chunks(np.arange(n_words)):
            table[:, columns[0] : columns[-1] + 1] = self.for_words(columns).T
        return table

    def to_prior_table(self, columns: np.ndarray) -> PriorTable:
        """Convert the pseudo-counts of some words into the prior of a new chain."""
        minima, excess = [], []
        for table in map(self.for_words, self._chunks(columns)):
            minima.append(table.min(axis=1))
            excess.append(sp.csr_matrix(table - minima[-1][:, None]))
        return PriorTable(np.concatenate(minima), sp.vstack(excess, format="csr"))

    def _chunks(self, columns: np.ndarray) -> Iterator[np.ndarray]:
        size = _CHUNK_CELLS // len(self.totals)
        return (columns[at : at + size] for at in range(0, len(columns), size))


def mean_proportions(sums: list[Block], n_states: int, prior: np.ndarray) -> np.ndarray:
    """Compute the documents' mean topic proportions from their summed counts."""
    n_documents = sum(len(starts) - 1 for *_, starts in sums)
    _check_dense_size(len(prior), n_documents, "documents")
    table, start = np.empty((n_documents, len(prior))), 0
    for block in blocks_to_matrices(sums, len(prior)):
        rows = block.toarray() / n_states + prior
        table[start : start + len(rows)] = rows / rows.sum(axis=1, keepdims=True)
        start += len(rows)
    return table


def _check_dense_size(n_topics: int, size: int, unit: str) -> None:
    """Raise if a dense array of topics by words or documents would be too large."""
    check_fits(
        8 * n_topics * size,
        f"An array of {n_topics:,} topics by {size:,} {unit}",
        "Use fewer topics or words, or transform the documents in batches.",
    )
