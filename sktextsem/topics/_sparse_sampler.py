"""The sparse LDA sampler's chains, which sweep word by word or document by document.

Both use the kernel of `_sparse_kernel`, whose cost per token grows with the number of
topics in the token's column. Word by word, that is the number of topics in a document,
which does not grow with the corpus. Document by document, it is the number of topics of
a word, which is often the smaller.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
import scipy.sparse as sp

from sktextsem._core.hashing import digest
from sktextsem._core.lanes import MASK_WIDTH, WIDTH
from sktextsem._core.matrices import csr_arrays
from sktextsem._core.random import random_bits
from sktextsem._core.threads import row_ranges
from sktextsem.topics._chain import LocalChain
from sktextsem.topics._priors import Priors, PriorTable
from sktextsem.topics._sparse_kernel import (
    GROUP_SIZE,
    Span,
    TopicLists,
    add_to_lists,
    count_rows,
    read_lists,
    sample_sparse,
)
from sktextsem.topics._tokens import (
    CHUNK_SIZE,
    Corpus,
    Vocabulary,
    partition_documents,
    sort_by_word,
    sort_documents,
)

# A draw from the prior bucket takes as long as reading this many entries of a topic
# list: about 70 ns against 0.45 ns, on the NIPS abstracts with 100 to 2,000 topics.
_PRIOR_DRAW_COST = 150


def choose_sparse_chain(
    corpus: Corpus,
    vocabulary: Vocabulary,
    priors: Priors,
    prior_table: PriorTable | None,
) -> type["SparseChain"]:
    """Choose the chain that is expected to be faster."""
    if prior_table is not None:
        return WordChain
    word_mass = priors.word * len(priors.document)
    by_document = _expected_cost(vocabulary.frequencies, word_mass)
    by_word = _expected_cost(np.diff(corpus.starts), priors.document.sum())
    return WordChain if by_word < by_document else DocumentChain


def _expected_cost(column_sums: np.ndarray, prior_sum: float) -> float:
    """Estimate the cost of a token, in entries of a topic list.

    As in a Chinese restaurant process, a column of n tokens whose prior sums to c has
    about ``c * log(1 + n / c)`` topics, and draws from its prior with probability
    ``c / (c + n)``.
    """
    lengths = prior_sum * np.log1p(column_sums / prior_sum)
    from_prior = prior_sum / (prior_sum + column_sums)
    return np.average(lengths + _PRIOR_DRAW_COST * from_prior, weights=column_sums)


class SparseChain(LocalChain[Span]):
    """A chain with tokens sorted by row and column, and a topic list for each column.

    Row r has the tokens from ``starts[r]`` up to ``starts[r + 1]``, and `columns` has
    each token's column. `column_sums` has the number of tokens that each list counts.
    The rows' counts are not stored, but recomputed from their tokens' topics.

    Until `start` has drawn its first topic, a token belongs to a placeholder topic,
    number `n_topics`, which has zero weight.
    """

    starts: np.ndarray
    columns: np.ndarray
    column_sums: np.ndarray

    def digest(self) -> str:
        return digest(self.n_documents, self.starts, self.columns)

    def start(self, priors: Priors, key: int) -> None:
        """Draw each token's initial topic, conditional on the tokens before it.

        Uniformly random initial topics would give each column a long list of topics.
        """
        self.assign(np.full(self.n_tokens, self.n_topics, np.uint16))
        self.advance(range(1), priors, random_bits(key, 0))

    def assign(self, topics: np.ndarray) -> None:
        self.topics = topics
        self._clear_counts()
        for start in range(0, self.n_tokens, self.chunk_size):
            tokens = slice(start, start + self.chunk_size)
            ones = np.ones(len(topics[tokens]), np.int32)
            self._add_counts(self.columns[tokens], topics[tokens], ones)

    def export(self) -> Iterator[np.ndarray]:
        # The order of each list affects later draws, so it is saved too.
        counts = self._column_counts()
        yield from (self.topics, counts.data, counts.indices, counts.indptr)

    def restore(self, parts: Iterator[np.ndarray]) -> None:
        self.topics, *counts = parts
        self._set_column_counts(*counts)

    @abstractmethod
    def _kernel_priors(self, priors: Priors) -> tuple:
        """Return `sample_sparse`'s arguments from `row_prior` to `column_prior`."""

    def _sampler(self, priors: Priors) -> Callable[[Span, np.ndarray, int], None]:
        padded = *self._kernel_priors(priors), self._pad(priors.mass, np.inf)

        def sample(span: Span, totals: np.ndarray, key: int) -> None:
            row = int(np.searchsorted(self.starts, span.start, "right")) - 1
            key = random_bits(random_bits(key, span.start), span.low)
            tokens = self.starts, self.columns, self.topics
            sample_sparse(*tokens, row, span, self.lists, totals, *padded, key)

        return sample

    def _split_block(self, rows: np.ndarray, columns: np.ndarray) -> list[Span]:
        """Split a block into spans, given the bounds of its rows and of its columns."""
        (first, last), (low, high) = self.starts[rows].tolist(), columns.tolist()
        # Only about 1 / n_parts of a span's tokens are in these columns.
        ends = [*range(first, last, self.chunk_size * self.n_parts), last]
        return [Span(start, stop, low, high) for start, stop in pairwise(ends)]

    def _pad(
        self, values: np.ndarray | float, padding: float = 0, dtype: type = np.float64
    ) -> np.ndarray:
        """Pad values for the topics to whole groups, with room for the placeholder."""
        size = (self.n_topics // GROUP_SIZE + 1) * GROUP_SIZE
        padded: np.ndarray = np.full(size, padding, dtype)
        padded[: self.n_topics] = values
        return padded

    def _clear_counts(self) -> None:
        # Leave a spare entry: a token's new topic is added before its old one is
        # removed.
        capacity = np.minimum(self.column_sums, self.n_topics + 1) // WIDTH + 1
        extents = np.zeros(2 * len(capacity), np.uint32)
        extents[::2] = np.cumsum(capacity) - capacity
        size = WIDTH * int(capacity.sum()) + MASK_WIDTH
        self.lists = TopicLists(
            extents, np.zeros(size, np.uint16), np.zeros(size, np.int32)
        )
        self.totals = self._pad(0, dtype=np.int32)

    def _add_counts(
        self, columns: np.ndarray, topics: np.ndarray, counts: np.ndarray
    ) -> None:
        add_to_lists(columns, topics, counts, self.lists)
        self.totals += np.bincount(topics, counts, len(self.totals)).astype(np.int32)

    def _set_column_counts(
        self, data: np.ndarray, indices: np.ndarray, indptr: np.ndarray
    ) -> None:
        self._clear_counts()
        for start, stop in row_ranges(indptr, self.chunk_size):
            cells, sizes = (
                slice(*indptr[[start, stop]]),
                np.diff(indptr[start : stop + 1]),
            )
            self._add_counts(
                np.repeat(np.arange(start, stop, dtype=np.uint32), sizes),
                indices[cells].astype(np.uint16),
                data[cells].astype(np.int32),
            )

    def _column_counts(self) -> sp.csr_matrix:
        indptr = np.append(0, np.cumsum(self.lists.extents[1::2], dtype=np.int64))
        table = np.empty(indptr[-1], np.int32), np.empty(indptr[-1], np.int32), indptr
        for start, stop in row_ranges(indptr, CHUNK_SIZE):
            read_lists(self.lists, start, stop, *table)
        return sp.csr_matrix(table, shape=(len(indptr) - 1, self.n_topics))

    def _row_counts(self) -> sp.csr_matrix:
        capacity = int(np.minimum(np.diff(self.starts), self.n_topics).sum())
        indptr = np.zeros(len(self.starts), np.int64)
        table = np.empty(capacity, np.int32), np.empty(capacity, np.int32), indptr
        for rows in row_ranges(self.starts, CHUNK_SIZE):
            count_rows(self.starts, self.topics, self.n_topics, *rows, *table)
        return sp.csr_matrix(table, shape=(len(indptr) - 1, self.n_topics))


class WordChain(SparseChain):
    """A sparse chain whose rows are words, and whose columns are documents.

    On a cluster, `other_counts` has the word-topic counts of the other row blocks. The
    kernel treats them as part of the prior.
    """

    def __init__(
        self,
        corpus: Corpus,
        vocabulary: Vocabulary,
        n_topics: int,
        prior_table: PriorTable | None,
    ) -> None:
        super().__init__(corpus, vocabulary, n_topics, prior_table)
        self.starts, self.columns = sort_by_word(corpus, vocabulary)
        self.column_sums = np.diff(corpus.starts)
        self.document_parts = partition_documents(corpus.starts, self.n_parts)
        self._free_word_counts()

    def word_counts(self) -> sp.csr_matrix:
        counts = self._row_counts()
        return counts + self.other_counts if self.other_counts.nnz else counts

    def set_word_counts(self, counts: sp.csr_matrix) -> None:
        # With the lists rebuilt, a sweep depends only on the topics, which are all that
        # a cluster's checkpoint holds.
        self.assign(self.topics)
        self.other_counts = counts - self._row_counts()
        self.totals[: self.n_topics] = counts.sum(axis=0)

    def _free_word_counts(self) -> None:
        shape = len(self.starts) - 1, self.n_topics
        self.other_counts = sp.csr_matrix(shape, dtype=np.int32)

    def document_counts(self) -> sp.csr_matrix:
        return self._column_counts()

    def _spans(self, documents: int, words: int) -> list[Span]:
        return self._split_block(
            self.vocabulary.part_starts[words : words + 2],
            self.document_parts[documents : documents + 2],
        )

    def _kernel_priors(self, priors: Priors) -> tuple:
        minima, pseudo_counts = np.zeros(len(self.starts) - 1), self.other_counts
        if table := self.prior_table:
            minima = table.minima
            pseudo_counts = (
                table.excess + pseudo_counts if pseudo_counts.nnz else table.excess
            )
        doc_prior = self._pad(priors.document, dtype=np.float32)
        return self._pad(priors.word), minima, csr_arrays(pseudo_counts), doc_prior


class DocumentChain(SparseChain):
    """A sparse chain whose rows are documents, and whose columns are words.

    The prior on words must be symmetric.
    """

    def __init__(
        self,
        corpus: Corpus,
        vocabulary: Vocabulary,
        n_topics: int,
        prior_table: None,
    ) -> None:
        super().__init__(corpus, vocabulary, n_topics, prior_table)
        self.starts = corpus.starts
        self.columns = sort_documents(self.starts, corpus.columns, vocabulary.word_ids)
        self.column_sums = vocabulary.frequencies
        self.document_parts = partition_documents(corpus.starts, self.n_parts)

    def word_counts(self) -> sp.csr_matrix:
        return self._column_counts()

    def set_word_counts(self, counts: sp.csr_matrix) -> None:
        self._set_column_counts(counts.data, counts.indices, counts.indptr)

    def _free_word_counts(self) -> None:
        del self.lists

    def document_counts(self) -> sp.csr_matrix:
        return self._row_counts()

    def _spans(self, documents: int, words: int) -> list[Span]:
        return self._split_block(
            self.document_parts[documents : documents + 2],
            self.vocabulary.part_starts[words : words + 2],
        )

    def _kernel_priors(self, priors: Priors) -> tuple:
        shifts = np.zeros(self.n_documents)
        pseudo_counts = csr_arrays(sp.csr_matrix((self.n_documents, self.n_topics)))
        word_prior = self._pad(priors.word, dtype=np.float32)
        return self._pad(priors.document), shifts, pseudo_counts, word_prior
